//! The files that one run sees: a commit, with some taken from another.

use anyhow::{Result, bail};
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use yoke_core::change::{Entry, EntryKind, Oid, Repo};

#[derive(Clone, PartialEq, Eq)]
pub struct Tree(BTreeMap<PathBuf, Leaf>);

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Leaf {
    pub kind: EntryKind,
    pub content: Content,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Content {
    Blob(Oid),
    Text(String),
}

pub(super) fn path_of(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}

impl Tree {
    pub fn of(repo: &Repo, commit: Oid) -> Result<Self> {
        let mut tree = Self(BTreeMap::new());
        for entry in repo
            .deltas(None, commit)?
            .into_iter()
            .filter_map(|delta| delta.new)
        {
            let plain = |part: Component| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
            if !path_of(&entry.raw_path).components().all(plain) {
                bail!(
                    "the path `{}` leads out of the checkout or into `.git`; remove it from the commit",
                    entry.path
                );
            }
            tree.put(&entry);
        }
        Ok(tree)
    }

    /// `entry` must come from a commit that [`Tree::of`] has accepted.
    pub fn put(&mut self, entry: &Entry) {
        self.0.insert(
            path_of(&entry.raw_path),
            Leaf {
                kind: entry.kind,
                content: Content::Blob(entry.id),
            },
        );
    }

    /// Puts `text` at the place of `entry`.
    pub fn write(&mut self, entry: &Entry, text: String) {
        self.0.insert(
            path_of(&entry.raw_path),
            Leaf {
                kind: EntryKind::File,
                content: Content::Text(text),
            },
        );
    }

    pub fn remove(&mut self, entry: &Entry) {
        self.0.remove(&path_of(&entry.raw_path));
    }

    pub(super) fn leaves(&self) -> impl Iterator<Item = (&Path, &Leaf)> {
        self.0.iter().map(|(path, leaf)| (path.as_path(), leaf))
    }
}
