//! Brings the state branch to the default branch, in a clone or through a forge.

use super::{Committed, Forge, NewCommit, PullQuery, state_commit};
use anyhow::{Context, Result, bail};
use git2::Signature;
use yoke_core::change::{Moved, Oid, Repo, commit_files};
use yoke_core::domain::short;
use yoke_core::policy::Policy;
use yoke_core::policy::gate::own_state_branch;
use yoke_plans::trail::record::Record;
use yoke_plans::trail::{Event, Trail};
use yoke_plans::work::Writes;

const TITLE: &str = "Fold Yoke's trail into the default branch";
/// Not under `yoke/`, where a branch's name would bind it to a story.
const BRANCH_PREFIX: &str = "fold-yoke-state-";
const ATTEMPTS: usize = 5;

pub enum Folded {
    /// There is no state branch of this name.
    NoState(String),
    UpToDate,
    Committed {
        branch: String,
        commit: Oid,
        files: usize,
    },
    /// Protection refused a commit, for this reason, so a pull request holds the fold.
    Proposed {
        url: String,
        reason: String,
    },
}

/// Commits to the local default branch, or to the new branch `onto`, which starts from it.
pub fn locally(repo: &Repo, onto: Option<&str>) -> Result<Folded> {
    let default = repo
        .default_branch()
        .context("there is no default branch to fold into; create `main`")?;
    let base = repo.base(None)?;
    let policy = Policy::load(&repo.snapshot(base)?, &yoke_lang::KnownLanguages)?;
    let name = policy.settings.state_branch_in(repo)?;
    let Some(state) = repo.branch_tip(name)? else {
        return Ok(Folded::NoState(name.to_owned()));
    };
    let files = unfolded(repo, &policy, base, state)?;
    if files.is_empty() {
        return Ok(Folded::UpToDate);
    }
    let branch = onto.unwrap_or(&default).to_owned();
    let reference = format!("refs/heads/{branch}");
    if branch.contains('\0') || !git2::Reference::is_valid_name(&reference) {
        bail!("git does not allow the branch name `{branch}`; choose another");
    }
    let old = repo.resolve(&reference).ok();
    if old.is_some() && branch != default {
        bail!("the branch `{branch}` exists; name a new one");
    }
    let git = repo.git();
    let author = match git.signature() {
        Ok(person) => person,
        Err(_) => Signature::now("Yoke", "yoke@users.noreply.invalid")?,
    };
    let message = message(state);
    let commit = commit_files(&git, Some(base), &files, &author, &message)?;
    drop(git);
    match repo.move_branch(&branch, old, commit)? {
        Moved::Done => {}
        Moved::Raced => bail!("`{branch}` moved during the fold; try again"),
        Moved::Blocked => bail!(
            "the work tree cannot take the fold; commit or stash your edits to `.cloverleaf/` and the plans, or fold with `--branch NAME`"
        ),
    }
    Ok(Folded::Committed {
        branch,
        commit,
        files: files.len(),
    })
}

/// Commits to the default branch, with the status `context` that its protection may require, or else
/// opens a pull request.
pub fn remotely(forge: &dyn Forge, context: &str) -> Result<Folded> {
    let default = forge.default_branch()?;
    for _ in 0..ATTEMPTS {
        let base = *forge
            .fetch_branches(&[&default])?
            .get(&default)
            .context("the default branch has no commit")?;
        let policy = Policy::load(&forge.repo().snapshot(base)?, &yoke_lang::KnownLanguages)?;
        let name = match &policy.settings.state_branch {
            Some(chosen) => chosen.as_str(),
            None => own_state_branch(|name| Ok(forge.fetch_branches(&[name])?.contains_key(name)))?,
        };
        let Some(&state) = forge.fetch_branches(&[name])?.get(name) else {
            return Ok(Folded::NoState(name.to_owned()));
        };
        let files = unfolded(forge.repo(), &policy, base, state)?;
        if files.is_empty() {
            return Ok(Folded::UpToDate);
        }
        let message = message(state);
        let new = NewCommit {
            branch: &default,
            parent: Some(base),
            create: false,
            message: &message,
            files: &files,
            status: None,
        };
        match state_commit::commit(forge, &new, context)? {
            Committed::Done(commit) => {
                return Ok(Folded::Committed {
                    branch: default,
                    commit,
                    files: files.len(),
                });
            }
            // Each fold by pull request leaves a record of its own, which can wait for the next.
            Committed::Refused(_) if are_records_of_folds(&files) => {
                return Ok(Folded::UpToDate);
            }
            Committed::Refused(reason) => {
                return Ok(Folded::Proposed {
                    url: propose(forge, &new, state)?,
                    reason,
                });
            }
            Committed::Raced => {}
        }
    }
    bail!("`{default}` moved {ATTEMPTS} times while the fold was being made; try again")
}

/// False in doubt, which costs only a pull request.
fn are_records_of_folds(files: &Writes) -> bool {
    for (path, bytes) in files {
        let Ok(record) = Record::of(path, bytes.clone()) else {
            return false;
        };
        let Ok(entries) = record.entries(|_| true) else {
            return false;
        };
        let is_of_a_fold = entries.iter().any(|entry| {
            matches!(&entry.event, Event::Verdict { branch, .. } if branch.starts_with(BRANCH_PREFIX))
        });
        if !is_of_a_fold {
            return false;
        }
    }
    true
}

/// Opens a pull request for the `refused` commit, unless an earlier fold's is still open. Gives its URL.
fn propose(forge: &dyn Forge, refused: &NewCommit, state: Oid) -> Result<String> {
    let open = forge.find_pulls(&PullQuery::Open)?;
    if let Some(pull) = open
        .into_iter()
        .find(|pull| pull.fork.is_none() && pull.proposal.branch.starts_with(BRANCH_PREFIX))
    {
        return Ok(pull.url);
    }
    let branch = format!("{BRANCH_PREFIX}{}", short(&state.to_string()));
    let new = NewCommit {
        branch: &branch,
        create: true,
        ..*refused
    };
    // A branch that exists is from a run that ended before it opened the pull request.
    if let Committed::Refused(reason) = forge.commit(&new)? {
        bail!(
            "the branch `{branch}` was refused as well ({reason}); fold in a clone with `yoke state fold --branch NAME`"
        );
    }
    let body = "This brings the records, events and statuses on Yoke's state branch to the default branch. \
                The gate's policy check holds it to what that branch says.";
    Ok(forge.open_pull(&branch, refused.branch, TITLE, body)?.url)
}

fn unfolded(repo: &Repo, policy: &Policy, base: Oid, state: Oid) -> Result<Writes> {
    Ok(Trail::open(policy, &repo.snapshot(base)?, Some(&repo.snapshot(state)?))?.unfolded())
}

/// It has no `[skip ci]`, which would silence a pull request or a tag that is made at the commit.
fn message(state: Oid) -> String {
    format!("{TITLE}\n\nFrom the state branch at {state}.\n")
}
