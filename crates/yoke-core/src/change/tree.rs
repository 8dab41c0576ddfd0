//! Compares two git trees.
//!
//! libgit2's own diff opens every subtree. This one skips those with equal ids, so its cost follows
//! the change and not the repository.

use anyhow::{Context, Result, bail};
use git2::{Oid, Repository};
use std::collections::BTreeMap;
use std::fmt::Write;

/// Past these a tree is refused: a few objects can describe billions of files.
const MAX_ENTRIES: usize = 2_000_000;
const MAX_DEPTH: usize = 256;
const TREE_MODE: i32 = 0o040000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Executable,
    Symlink,
    Submodule,
}

/// Anything in a tree but a folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// From the root. A byte that is not UTF-8 is written `\xNN`.
    pub path: String,
    /// The path's exact bytes.
    pub raw_path: Vec<u8>,
    pub kind: EntryKind,
    /// A blob, or a submodule's commit.
    pub id: Oid,
}

/// One path that differs. At least one side is present.
#[derive(Clone, Debug)]
pub struct Delta {
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

impl Delta {
    pub fn sides(&self) -> impl Iterator<Item = &Entry> {
        self.old.iter().chain(&self.new)
    }
}

impl Entry {
    pub(super) fn new(raw_path: Vec<u8>, mode: i32, id: Oid) -> Option<Self> {
        let kind = match mode {
            TREE_MODE => return None,
            0o100755 => EntryKind::Executable,
            0o120000 => EntryKind::Symlink,
            0o160000 => EntryKind::Submodule,
            _ => EntryKind::File,
        };
        let mut path = String::with_capacity(raw_path.len());
        for chunk in raw_path.utf8_chunks() {
            path.push_str(chunk.valid());
            for byte in chunk.invalid() {
                let _ = write!(path, "\\x{byte:02x}");
            }
        }
        Some(Self {
            path,
            raw_path,
            kind,
            id,
        })
    }

    pub fn is_file(&self) -> bool {
        matches!(self.kind, EntryKind::File | EntryKind::Executable)
    }
}

pub(super) fn compare(git: &Repository, old: Option<Oid>, new: Option<Oid>) -> Result<Vec<Delta>> {
    let mut walk = Walk {
        git,
        deltas: Vec::new(),
        visited: 0,
    };
    walk.folder(b"", [old, new], 0)?;
    Ok(walk.deltas)
}

struct Walk<'a> {
    git: &'a Repository,
    deltas: Vec<Delta>,
    visited: usize,
}

impl Walk<'_> {
    fn folder(&mut self, prefix: &[u8], trees: [Option<Oid>; 2], depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            bail!("folders nest more than {MAX_DEPTH} deep; flatten them");
        }
        let mut names: BTreeMap<Vec<u8>, [Option<(i32, Oid)>; 2]> = BTreeMap::new();
        for (side, id) in trees.into_iter().enumerate() {
            let Some(id) = id else { continue };
            let tree = self
                .git
                .find_tree(id)
                .context("a folder is missing from this clone; fetch it in full")?;
            self.visited += tree.len();
            if self.visited > MAX_ENTRIES {
                bail!(
                    "more than {MAX_ENTRIES} files and folders would have to be compared; split the change"
                );
            }
            for entry in &tree {
                let slot = &mut names.entry(entry.name_bytes().to_vec()).or_default()[side];
                // Tools disagree on which of two entries with one name counts.
                if slot.replace((entry.filemode(), entry.id())).is_some() {
                    bail!("git tree {id} lists one name twice; commit that folder again");
                }
            }
        }
        for (name, sides) in names.into_iter().filter(|(_, [old, new])| old != new) {
            let path = [prefix, &name].concat();
            let [old, new] =
                sides.map(|side| side.and_then(|(mode, id)| Entry::new(path.clone(), mode, id)));
            if old.is_some() || new.is_some() {
                self.deltas.push(Delta { old, new });
            }
            let folders = sides.map(|side| {
                side.filter(|(mode, _)| *mode == TREE_MODE)
                    .map(|(_, id)| id)
            });
            if folders != [None, None] {
                self.folder(&[&path[..], b"/"].concat(), folders, depth + 1)?;
            }
        }
        Ok(())
    }
}
