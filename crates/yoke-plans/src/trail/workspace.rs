//! The trail as a local command sees it: the files on disk, with the state branch laid over them.

use super::Trail;
use super::history::{self, Growth};
use super::verify::{self, Machine, Verified};
use crate::source::cloverleaf::ROOT;
use crate::work::Writes;
use anyhow::{Context, Result};
use std::path::PathBuf;
use yoke_core::change::{Oid, Repo, Snapshot};
use yoke_core::domain::Finding;
use yoke_core::input;
use yoke_core::policy::Policy;

pub struct Workspace {
    pub root: PathBuf,
    pub policy: Policy,
    pub trail: Trail,
    /// `None` outside a git repository.
    repo: Option<Repo>,
    /// The commit that is read in place of the files on disk.
    commit: Option<Oid>,
    _lock: Option<std::fs::File>,
}

impl Workspace {
    /// Around the current folder; with `revision`, as that commit has it.
    pub fn read(revision: Option<&str>) -> Result<Self> {
        Self::open(revision, false)
    }

    /// For a command that writes. It waits for any other, so that two never take one id or number.
    pub fn edit() -> Result<Self> {
        Self::open(None, true)
    }

    fn open(revision: Option<&str>, lock: bool) -> Result<Self> {
        let here = std::env::current_dir().context("the current folder is gone")?;
        let repo = if revision.is_some() {
            Some(Repo::here()?)
        } else {
            Repo::here().ok()
        };
        let root = match &repo {
            Some(repo) if revision.is_none() => repo.root()?,
            _ => here
                .ancestors()
                .find(|folder| folder.join(ROOT).is_dir())
                .unwrap_or(&here)
                .to_owned(),
        };
        // Where folders cannot be locked, commands simply do not wait.
        let _lock = lock
            .then(|| {
                std::fs::File::open(&root)
                    .ok()
                    .filter(|folder| folder.lock().is_ok())
            })
            .flatten();
        let commit = repo
            .as_ref()
            .zip(revision)
            .map(|(repo, revision)| repo.resolve(revision))
            .transpose()?;
        let files = match repo.as_ref().zip(commit) {
            Some((repo, commit)) => repo.snapshot(commit)?,
            None => Snapshot::of_folder(&root),
        };
        let policy = Policy::load(&files, &yoke_lang::KnownLanguages)?;
        let state = repo
            .as_ref()
            .and_then(|repo| Some(repo.snapshot(state_tip(repo, &policy)?)))
            .transpose()?;
        let trail = Trail::open(&policy, &files, state.as_ref())?;
        Ok(Self {
            root,
            policy,
            trail,
            repo,
            commit,
            _lock,
        })
    }

    pub fn files(&self) -> &Snapshot {
        self.trail.view()
    }

    /// The name that git knows the user by.
    pub fn user(&self) -> Option<String> {
        let configured = || {
            self.repo
                .as_ref()?
                .git()
                .config()
                .ok()?
                .get_string("user.name")
                .ok()
        };
        input::variable_value("GIT_AUTHOR_NAME")
            .or_else(configured)
            .filter(|name| !name.trim().is_empty())
    }

    /// Writes to disk, and gives the paths. An item that has moved on the state branch cannot be
    /// written without the events that moved it, so then the state branch is folded in as well.
    pub fn write(&self, writes: Writes) -> Result<Vec<String>> {
        let mut all = self.trail.unfolded();
        if !writes.keys().any(|path| all.contains_key(path)) {
            all.clear();
        }
        all.extend(writes);
        // By path, events come before their items: an interruption leaves no status without its event.
        all.into_iter()
            .map(|(path, bytes)| input::write_atomic(&self.root.join(&path), bytes).map(|()| path))
            .collect()
    }

    /// [`verify::verify`], and the history of this branch and of the state branch.
    pub fn verify(&self, machines: &[Machine], since: &[String]) -> Result<Verified> {
        let mut verified = verify::verify(self.files(), machines)?;
        let unchecked = |why: &str| {
            Finding::warning(
                "state/history",
                format!("history was not checked in full: {why}"),
            )
        };
        let Some(repo) = &self.repo else {
            verified
                .findings
                .push(unchecked("this is no git repository"));
            return Ok(verified);
        };
        if repo.git().is_shallow() {
            verified.findings.push(unchecked(
                "the clone is shallow; run `git fetch --unshallow`",
            ));
        }
        let since = since
            .iter()
            .map(|revision| repo.resolve(revision))
            .collect::<Result<Vec<_>>>()?;
        let head = self.commit.or_else(|| repo.resolve("HEAD").ok());
        let state = state_tip(repo, &self.policy)
            .filter(|tip| head.is_none_or(|head| !repo.contains(head, *tip)));
        for (tip, growth) in [(head, Growth::AtTheEnd), (state, Growth::Anywhere)] {
            if let Some(tip) = tip {
                verified
                    .findings
                    .extend(history::rewrites(repo, tip, &since, growth)?);
            }
        }
        if let (Some(head), None) = (head, self.commit) {
            verified.findings.extend(history::uncommitted(
                &repo.snapshot(head)?,
                self.trail.base(),
            )?);
        }
        Ok(verified)
    }
}

fn state_tip(repo: &Repo, policy: &Policy) -> Option<Oid> {
    repo.branch_tip(policy.settings.state_branch())
}
