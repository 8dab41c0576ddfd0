//! The files that one run sees: a commit, with some taken from another.

use anyhow::{Result, bail};
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use yoke_core::change::{Entry, EntryKind, Oid, Repo};

#[derive(Clone)]
pub struct Tree {
    /// The commit that it started from, which gives a checkout its history.
    commit: Oid,
    /// Whether it may differ from that commit.
    edited: bool,
    leaves: BTreeMap<PathBuf, Leaf>,
}

/// Two trees with the same files need only one run.
impl PartialEq for Tree {
    fn eq(&self, other: &Self) -> bool {
        self.leaves == other.leaves
    }
}

impl Eq for Tree {}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Leaf {
    pub kind: EntryKind,
    pub content: Content,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Content {
    /// A blob, or a submodule's commit.
    Object(Oid),
    Text(String),
}

fn path_of(entry: &Entry) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(&entry.raw_path).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(&entry.raw_path).into_owned().into();
}

fn stays_inside(path: &Path) -> bool {
    path.components()
        .all(|part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git")))
}

impl Tree {
    pub fn of(repo: &Repo, commit: Oid) -> Result<Self> {
        let mut tree = Self {
            commit,
            edited: false,
            leaves: BTreeMap::new(),
        };
        for delta in repo.deltas(None, commit)? {
            let Some(entry) = delta.new else { continue };
            if !stays_inside(&path_of(&entry)) {
                bail!(
                    "the path `{}` leads out of the checkout or into `.git`; remove it from the commit",
                    entry.path
                );
            }
            tree.put(&entry);
        }
        tree.edited = false;
        Ok(tree)
    }

    /// `entry` must come from a commit that [`Tree::of`] has accepted.
    pub fn put(&mut self, entry: &Entry) {
        self.insert(entry, entry.kind, Content::Object(entry.id));
    }

    /// Puts `text` at the place of `entry`.
    pub fn write(&mut self, entry: &Entry, text: String) {
        let kind = match entry.kind {
            EntryKind::Executable => EntryKind::Executable,
            _ => EntryKind::File,
        };
        self.insert(entry, kind, Content::Text(text));
    }

    pub fn remove(&mut self, entry: &Entry) {
        self.edited = true;
        self.leaves.remove(&path_of(entry));
    }

    fn insert(&mut self, entry: &Entry, kind: EntryKind, content: Content) {
        self.edited = true;
        self.leaves.insert(path_of(entry), Leaf { kind, content });
    }

    pub(super) fn commit(&self) -> Oid {
        self.commit
    }

    pub(super) fn is_edited(&self) -> bool {
        self.edited
    }

    /// By path from the root. Where a mix has a file and a folder of one name, the folder wins: a
    /// link there would lead the files below it out of the checkout.
    pub(super) fn leaves(&self) -> BTreeMap<&Path, &Leaf> {
        let mut leaves = BTreeMap::new();
        let mut sorted = self.leaves.iter().peekable();
        while let Some((path, leaf)) = sorted.next() {
            if sorted
                .peek()
                .is_none_or(|(next, _)| !next.starts_with(path))
            {
                leaves.insert(path.as_path(), leaf);
            }
        }
        leaves
    }
}
