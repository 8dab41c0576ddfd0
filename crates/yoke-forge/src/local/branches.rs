//! Commits and merges on local branches, keeping a checkout of them in step.

use crate::{Committed, NewCommit};
use anyhow::{Result, bail};
use git2::{Repository, Signature};
use yoke_core::change::{Moved, Oid, Repo, commit_files};
use yoke_core::domain::PullRequest;

pub(super) fn commit(repo: &Repo, new: &NewCommit) -> Result<Committed> {
    let git = repo.git();
    let id = commit_files(&git, new.parent, new.files, &signature(&git)?, new.message)?;
    drop(git);
    advance(repo, new.branch, new.expected_tip(), id)
}

/// Like `git merge --no-ff`. A merge that was made just before a crash is not made again.
pub(super) fn merge(repo: &Repo, pull: &PullRequest) -> Result<Oid> {
    let (base, head) = (pull.base_commit.oid()?, pull.head.oid()?);
    if repo.try_contains(base, head)? {
        for commit in repo.commits(head, base, usize::MAX)? {
            if commit.parents.get(1) == Some(&head) {
                return Ok(commit.id);
            }
        }
    }
    match advance(repo, &pull.base, Some(base), merge_commit(repo, pull)?)? {
        Committed::Done(id) => Ok(id),
        Committed::Raced => bail!("`{}` moved during the merge; try again", pull.base),
        Committed::Refused(why) => bail!("cannot merge: {why}"),
    }
}

/// On no branch yet.
fn merge_commit(repo: &Repo, pull: &PullRequest) -> Result<Oid> {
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
    Ok(git.commit(None, &author, &author, &message, &tree, &[&base, &head])?)
}

fn signature(git: &Repository) -> Result<Signature<'static>> {
    Ok(git
        .signature()
        .or_else(|_| Signature::now("Yoke", "yoke@localhost"))?)
}

fn advance(repo: &Repo, branch: &str, old: Option<Oid>, new: Oid) -> Result<Committed> {
    Ok(match repo.move_branch(branch, old, new)? {
        Moved::Done => Committed::Done(new),
        Moved::Raced => Committed::Raced,
        Moved::Blocked => Committed::Refused(format!(
            "uncommitted changes on `{branch}` are in the way; commit or stash them"
        )),
    })
}
