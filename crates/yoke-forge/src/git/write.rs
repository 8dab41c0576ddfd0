//! Moves a branch by compare-and-swap, and finds out what became of the attempt.

use super::{Mirror, reference};
use crate::{Committed, NewCommit};
use anyhow::{Context, Result};
use git2::{Repository, Signature};
use std::cell::Cell;
use std::collections::BTreeSet;
use std::path::Path;
use yoke_core::change::{Oid, commit_files};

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
        // What was written without a file that should have been read could lose that file's content.
        self.repo.ensure_all_was_fetched()?;
        let http = &self.http;
        let lost_a_reply = Cell::new(false);
        http.once(
            || {
                let Some(reason) = update()? else {
                    return Ok(Committed::Done(new));
                };
                if let Some(outcome) = self.outcome(commit, new, lost_a_reply.get())? {
                    return Ok(outcome);
                }
                // A rival may hold the branch's lock and not have moved it yet.
                http.pause(1)?;
                let outcome = self.outcome(commit, new, lost_a_reply.get())?;
                Ok(outcome.unwrap_or(Committed::Refused(reason)))
            },
            || {
                lost_a_reply.set(true);
                self.outcome(commit, new, true)
            },
        )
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
        if tip == commit.expected_tip() {
            return Ok(None);
        }
        let landed = match tip {
            // Another run may have built on this commit already.
            Some(tip) if tip != new && maybe_landed => {
                match commit.parent {
                    Some(parent) => self.fetch_range(parent, tip)?,
                    None => self.fetch_whole_history(tip)?,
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
        let git = self.repo.git();
        let new = commit_files(&git, commit.parent, commit.files, author, commit.message)
            .context("cannot build the state commit")?;
        let pack = pack(&git, new, commit.files.keys()).context("cannot pack the state commit")?;
        // Finding out what became of the push needs the repository too.
        drop(git);
        self.move_branch(commit, new, &|| {
            self.remote()?
                .push(&name, commit.expected_tip(), new, &pack)
        })
    }
}

/// A pack of just what the commit adds: itself, its files, and the folders above them.
fn pack<'a>(
    git: &Repository,
    commit: Oid,
    paths: impl Iterator<Item = &'a String>,
) -> Result<Vec<u8>> {
    let tree = git.find_commit(commit)?.tree()?;
    let mut objects = BTreeSet::from([commit, tree.id()]);
    for path in paths.flat_map(|path| Path::new(path).ancestors()) {
        if !path.as_os_str().is_empty() {
            objects.insert(tree.get_path(path)?.id());
        }
    }
    let mut builder = git.packbuilder()?;
    for id in objects {
        builder.insert_object(id, None)?;
    }
    let mut pack = git2::Buf::new();
    builder.write_buf(&mut pack)?;
    Ok(pack.to_vec())
}
