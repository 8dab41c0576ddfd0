//! Commits and merges on local branches, keeping a checkout of them in step.

use crate::{Committed, NewCommit};
use anyhow::{Result, bail};
use git2::build::CheckoutBuilder;
use git2::{ErrorCode, Index, IndexEntry, IndexTime, Repository, Signature};
use std::path::Path;
use yoke_core::change::{Oid, Repo};
use yoke_core::domain::PullRequest;

pub(super) fn commit(repo: &Repo, new: &NewCommit) -> Result<Committed> {
    let git = repo.git();
    let parent = new.parent.map(|id| git.find_commit(id)).transpose()?;
    let mut index = Index::new()?;
    if let Some(parent) = &parent {
        index.read_tree(&parent.tree()?)?;
    }
    for (path, bytes) in new.files {
        let mode = index
            .get_path(Path::new(path), 0)
            .map_or(0o100644, |old| old.mode);
        let never = IndexTime::new(0, 0);
        let (id, path) = (git.blob(bytes)?, path.clone().into_bytes());
        index.add(&IndexEntry {
            ctime: never,
            mtime: never,
            dev: 0,
            ino: 0,
            mode,
            uid: 0,
            gid: 0,
            file_size: 0,
            id,
            flags: 0,
            flags_extended: 0,
            path,
        })?;
    }
    let (tree, author) = (git.find_tree(index.write_tree_to(&git)?)?, signature(&git)?);
    let id = git.commit(
        None,
        &author,
        &author,
        new.message,
        &tree,
        &parent.iter().collect::<Vec<_>>(),
    )?;
    advance(&git, new.branch, new.parent.filter(|_| !new.create), id)
}

/// Like `git merge --no-ff`.
pub(super) fn merge(repo: &Repo, pull: &PullRequest) -> Result<Oid> {
    let git = repo.git();
    let (base, head) = (
        git.find_commit(Oid::from_str(&pull.base_commit)?)?,
        git.find_commit(Oid::from_str(&pull.head)?)?,
    );
    let (branch, mut index) = (
        &pull.proposal.branch,
        git.merge_commits(&base, &head, None)?,
    );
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
    let (tree, author) = (git.find_tree(index.write_tree_to(&git)?)?, signature(&git)?);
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
    if git.refname_to_id(&name).ok() != old {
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

/// The work tree that has this branch checked out.
fn checkout_of(git: &Repository, name: &str) -> Result<Option<Repository>> {
    let main = Repository::open(git.commondir())?;
    let linked = std::fs::read_dir(git.commondir().join("worktrees"))
        .into_iter()
        .flatten()
        .flatten();
    let linked = linked.filter_map(|entry| Repository::open(entry.path()).ok());
    let holds = |tree: &Repository| {
        let head = tree.find_reference("HEAD");
        tree.workdir().is_some_and(Path::exists)
            && head.is_ok_and(|head| head.symbolic_target_bytes() == Some(name.as_bytes()))
    };
    Ok(std::iter::once(main).chain(linked).find(holds))
}
