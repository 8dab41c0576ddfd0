//! Commits and merges on local branches, keeping a checkout of them in step.

use crate::{Committed, NewCommit};
use anyhow::{Result, bail};
use git2::build::CheckoutBuilder;
use git2::{ErrorCode, Repository, Signature};
use std::path::Path;
use yoke_core::change::{Oid, Repo, commit_files};
use yoke_core::domain::PullRequest;

pub(super) fn commit(repo: &Repo, new: &NewCommit) -> Result<Committed> {
    let git = repo.git();
    let id = commit_files(&git, new.parent, new.files, &signature(&git)?, new.message)?;
    advance(&git, new.branch, new.expected_tip(), id)
}

/// `None` only if there is no such branch. One that cannot be read must not pass for that: the
/// state branch would then have no escalations.
pub(super) fn tip(git: &Repository, branch: &str) -> Result<Option<Oid>> {
    match git.refname_to_id(&format!("refs/heads/{branch}")) {
        Ok(tip) => Ok(Some(tip)),
        Err(error) if matches!(error.code(), ErrorCode::NotFound | ErrorCode::InvalidSpec) => {
            Ok(None)
        }
        Err(error) => bail!(
            "cannot read the branch `{branch}` ({}); mend it with git",
            error.message()
        ),
    }
}

/// Like `git merge --no-ff`.
pub(super) fn merge(repo: &Repo, pull: &PullRequest) -> Result<Oid> {
    let git = repo.git();
    let branch = &pull.proposal.branch;
    let base = git.find_commit(pull.base_commit.oid()?)?;
    let head = git.find_commit(pull.head.oid()?)?;
    let mut index = git.merge_commits(&base, &head, None)?;
    if let Some(conflict) = index
        .conflicts()?
        .flatten()
        .find_map(|conflict| conflict.our.or(conflict.their))
    {
        bail!(
            "`{branch}` conflicts with `{}` in {}; merge that into it first",
            pull.base,
            String::from_utf8_lossy(&conflict.path)
        );
    }
    let tree = git.find_tree(index.write_tree_to(&git)?)?;
    let author = signature(&git)?;
    let message = format!("Merge branch '{branch}'\n\n{}\n", pull.proposal.title);
    let id = git.commit(None, &author, &author, &message, &tree, &[&base, &head])?;
    match advance(&git, &pull.base, Some(base.id()), id)? {
        Committed::Done(id) => Ok(id),
        Committed::Raced => bail!("`{}` moved during the merge; try again", pull.base),
        Committed::Refused(why) => bail!("cannot merge: {why}"),
    }
}

fn signature(git: &Repository) -> Result<Signature<'static>> {
    Ok(git
        .signature()
        .or_else(|_| Signature::now("Yoke", "yoke@localhost"))?)
}

/// Moves `branch` from `old` to `new`. Uncommitted work in its checkout is never overwritten.
fn advance(git: &Repository, branch: &str, old: Option<Oid>, new: Oid) -> Result<Committed> {
    let name = format!("refs/heads/{branch}");
    if tip(git, branch)? != old {
        return Ok(Committed::Raced);
    }
    if let Some(checkout) = checkout_of(git, &name)? {
        match checkout.checkout_tree(
            &checkout.find_object(new, None)?,
            Some(CheckoutBuilder::new().safe()),
        ) {
            Err(error) if error.code() == ErrorCode::Conflict => {
                return Ok(Committed::Refused(format!(
                    "uncommitted changes on `{branch}` are in the way; commit or stash them"
                )));
            }
            done => done?,
        }
    }
    let moved = match old {
        Some(old) => git.reference_matching(&name, new, true, old, "yoke"),
        None => git.reference(&name, new, false, "yoke"),
    };
    match moved {
        Err(error) if matches!(error.code(), ErrorCode::Modified | ErrorCode::Exists) => {
            Ok(Committed::Raced)
        }
        moved => Ok(moved.map(|_| Committed::Done(new))?),
    }
}

/// The work tree that has the branch with this full name checked out.
pub(crate) fn checkout_of(git: &Repository, name: &str) -> Result<Option<Repository>> {
    let main = Repository::open(git.commondir())?;
    if has_checked_out(&main, name) {
        return Ok(Some(main));
    }
    let linked = match std::fs::read_dir(git.commondir().join("worktrees")) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
        listed => listed?,
    };
    for entry in linked {
        // One that does not open was deleted without `git worktree prune`.
        if let Ok(tree) = Repository::open(entry?.path())
            && has_checked_out(&tree, name)
        {
            return Ok(Some(tree));
        }
    }
    Ok(None)
}

pub(crate) fn has_checked_out(tree: &Repository, name: &str) -> bool {
    let head = tree.find_reference("HEAD");
    tree.workdir().is_some_and(Path::exists)
        && head.is_ok_and(|head| head.symbolic_target_bytes() == Some(name.as_bytes()))
}
