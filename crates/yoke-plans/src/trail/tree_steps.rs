//! Follows one folder through history, and tells which files each commit takes from it or replaces.
//!
//! The trail's folders are flat and only grow, so parsing each version anew would cost the square of
//! the history. Here a version is kept as runs of git's own bytes, and a run that the next version
//! still has is passed over with one comparison.

use anyhow::{Context, Result};
use git2::{Odb, Oid};

/// The size, in bytes, from which a run takes no more entries.
const RUN: usize = 4096;
const ID_BYTES: usize = 20;

#[derive(Default)]
pub(super) struct FollowedFolder {
    /// `None` where there is no such folder.
    tree: Option<Oid>,
    /// Each holds whole entries.
    runs: Vec<Vec<u8>>,
}

/// A regular file that a version has, and the next has otherwise or not at all.
pub(super) struct Replaced {
    pub name: String,
    pub old: Oid,
    /// `None` if no regular file was found in its place.
    pub new: Option<Oid>,
}

/// An entry of a tree: `MODE NAME\0ID`.
#[derive(Clone, Copy, PartialEq)]
struct Entry<'a> {
    bytes: &'a [u8],
    name: &'a [u8],
}

impl FollowedFolder {
    pub(super) fn step_to(&mut self, objects: &Odb, tree: Option<Oid>) -> Result<Vec<Replaced>> {
        let mut replaced = Vec::new();
        if tree == self.tree {
            return Ok(replaced);
        }
        self.tree = tree;
        let object = tree.map(|id| objects.read(id)).transpose();
        let object = object.context("a folder is missing from this clone; fetch it in full")?;
        let mut rest = object.as_ref().map_or(&[][..], |object| object.data());
        for run in std::mem::take(&mut self.runs) {
            if let Some(after) = rest.strip_prefix(run.as_slice()) {
                self.runs.push(run);
                rest = after;
                continue;
            }
            let mut old_rest = run.as_slice();
            while let Some(old) = Entry::first_of(old_rest)? {
                old_rest = &old_rest[old.bytes.len()..];
                let new = self.take_through(&mut rest, Some(old.name))?;
                if new != Some(old) {
                    replaced.extend(old.replaced_by(new));
                }
            }
        }
        self.take_through(&mut rest, None)?;
        Ok(replaced)
    }

    /// Keeps the entries of `rest` up to the one called `last`, or all, and gives that one.
    fn take_through<'a>(
        &mut self,
        rest: &mut &'a [u8],
        last: Option<&[u8]>,
    ) -> Result<Option<Entry<'a>>> {
        while let Some(entry) = Entry::first_of(rest)?
            && last.is_none_or(|last| entry.name <= last)
        {
            *rest = &rest[entry.bytes.len()..];
            match self.runs.last_mut() {
                Some(run) if run.len() < RUN => run.extend_from_slice(entry.bytes),
                _ => self.runs.push(entry.bytes.to_vec()),
            }
            if last == Some(entry.name) {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }
}

impl<'a> Entry<'a> {
    fn first_of(tree: &'a [u8]) -> Result<Option<Self>> {
        if tree.is_empty() {
            return Ok(None);
        }
        let entry = Self::parse(tree).context("a git tree is damaged; run `git fsck`")?;
        Ok(Some(entry))
    }

    fn parse(tree: &'a [u8]) -> Option<Self> {
        let (space, end) = (memchr::memchr(b' ', tree)?, memchr::memchr(0, tree)?);
        Some(Self {
            bytes: tree.get(..end + 1 + ID_BYTES)?,
            name: tree.get(space + 1..end)?,
        })
    }

    /// The id of its content, if it is a regular file.
    fn file(self) -> Option<Oid> {
        let id = &self.bytes[self.bytes.len() - ID_BYTES..];
        if !self.bytes.starts_with(b"100") {
            return None;
        }
        Oid::from_bytes(id).ok()
    }

    fn replaced_by(self, new: Option<Self>) -> Option<Replaced> {
        Some(Replaced {
            name: String::from_utf8_lossy(self.name).into_owned(),
            old: self.file()?,
            new: new.and_then(Self::file),
        })
    }
}
