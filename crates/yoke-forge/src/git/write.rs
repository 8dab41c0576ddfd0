//! Moves a branch by compare-and-swap, and finds out what became of the attempt.

use super::{Mirror, WHOLE, reference};
use crate::{Committed, NewCommit};
use anyhow::{Context, Result};
use git2::build::TreeUpdateBuilder;
use git2::{FileMode, Repository, Signature, Tree};
use std::cell::Cell;
use std::collections::BTreeSet;
use std::path::Path;
use yoke_core::change::Oid;

impl Mirror {
    /// Runs `update`, which tries once to move the branch to `new` and gives the reason if the forge
    /// refuses. Forges word a lost race and a protected branch in many ways, so the branch itself is
    /// asked which it was.
    pub(crate) fn move_branch(
        &self,
        commit: &NewCommit<'_>,
        new: Oid,
        update: &dyn Fn() -> Result<Option<String>>,
    ) -> Result<Committed> {
        let http = &self.remote.http;
        let lost = Cell::new(false);
        let attempt = || {
            let Some(reason) = update()? else {
                return Ok(Committed::Done(new));
            };
            if let Some(outcome) = self.outcome(commit, new, lost.get())? {
                return Ok(outcome);
            }
            // A rival may hold the branch's lock and not have moved it yet.
            http.pause(1)?;
            Ok(self
                .outcome(commit, new, lost.get())?
                .unwrap_or(Committed::Refused(reason)))
        };
        http.once(attempt, || {
            lost.set(true);
            self.outcome(commit, new, true)
        })
    }

    /// `None` while the branch is where it was.
    fn outcome(
        &self,
        commit: &NewCommit<'_>,
        new: Oid,
        maybe_landed: bool,
    ) -> Result<Option<Committed>> {
        let tip = self
            .refs(&[reference(commit.branch)?])?
            .into_values()
            .next();
        if tip == expected(commit) {
            return Ok(None);
        }
        let landed = match tip {
            Some(tip) if tip != new && maybe_landed => {
                match commit.parent {
                    Some(parent) => self.fetch_range(parent, tip)?,
                    None => self.fetch(&BTreeSet::from([tip]), WHOLE)?,
                }
                self.repo.contains(tip, new)
            }
            _ => tip == Some(new),
        };
        Ok(Some(if landed {
            Committed::Done(new)
        } else {
            Committed::Raced
        }))
    }

    /// Makes the commit here and pushes it, for a forge whose API has no compare-and-swap.
    pub(crate) fn push(&self, commit: &NewCommit<'_>, author: &Signature<'_>) -> Result<Committed> {
        let name = reference(commit.branch)?;
        let (new, pack) =
            pack(&self.repo.git(), commit, author).context("cannot build the state commit")?;
        self.move_branch(commit, new, &|| {
            self.remote.push(&name, expected(commit), new, &pack)
        })
    }
}

fn expected(commit: &NewCommit<'_>) -> Option<Oid> {
    commit.parent.filter(|_| !commit.create)
}

/// An executable file stays one. Anything else becomes a plain file: written as a link, the content
/// would be taken for its target.
pub(crate) fn file_mode(tree: Option<&Tree<'_>>, path: &str) -> FileMode {
    match tree.and_then(|tree| tree.get_path(Path::new(path)).ok()) {
        Some(entry) if entry.filemode() == i32::from(FileMode::BlobExecutable) => {
            FileMode::BlobExecutable
        }
        _ => FileMode::Blob,
    }
}

/// The new commit, and a pack of just what it adds.
fn pack(
    git: &Repository,
    commit: &NewCommit<'_>,
    author: &Signature<'_>,
) -> Result<(Oid, Vec<u8>)> {
    let parent = commit
        .parent
        .map(|parent| git.find_commit(parent))
        .transpose()?;
    let before = match &parent {
        Some(parent) => parent.tree()?,
        None => git.find_tree(git.treebuilder(None)?.write()?)?,
    };
    let mut update = TreeUpdateBuilder::new();
    for (path, bytes) in commit.files {
        update.upsert(
            path.as_str(),
            git.blob(bytes)?,
            file_mode(Some(&before), path),
        );
    }
    let tree = git.find_tree(update.create_updated(git, &before)?)?;
    let new = git.commit(
        None,
        author,
        author,
        commit.message,
        &tree,
        &Vec::from_iter(&parent),
    )?;

    let mut objects = BTreeSet::from([new, tree.id()]);
    for path in commit
        .files
        .keys()
        .flat_map(|path| Path::new(path).ancestors())
    {
        if !path.as_os_str().is_empty() {
            objects.insert(tree.get_path(path)?.id());
        }
    }
    let (mut builder, mut pack) = (git.packbuilder()?, git2::Buf::new());
    for id in objects {
        builder.insert_object(id, None)?;
    }
    builder.write_buf(&mut pack)?;
    Ok((new, pack.to_vec()))
}
