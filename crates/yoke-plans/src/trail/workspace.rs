//! The trail as a local command sees it: the files on disk, with the state branch laid over them.

use super::Trail;
use super::board::{Board, board};
use super::history::{self, Growth};
use super::reverts::Reverts;
use super::verify::{self, Machine, Verified};
use crate::source::cloverleaf::ROOT;
use crate::work::Writes;
use anyhow::{Context, Result};
use std::fs::File;
use std::path::{Path, PathBuf};
use yoke_core::change::{Oid, Repo, Snapshot};
use yoke_core::domain::Finding;
use yoke_core::policy::Policy;
use yoke_core::{input, message, rules};

pub struct Workspace {
    pub root: PathBuf,
    pub policy: Policy,
    pub trail: Trail,
    /// `None` outside a git repository.
    repo: Option<Repo>,
    /// The commit that is read in place of the files on disk.
    commit: Option<Oid>,
    _lock: Option<File>,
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

    fn open(revision: Option<&str>, for_writing: bool) -> Result<Self> {
        let here = std::env::current_dir().context("the current folder is gone")?;
        let (repo, commit) = match revision {
            Some(revision) => {
                let repo = Repo::here()?;
                let commit = repo.resolve(revision)?;
                (Some(repo), Some(commit))
            }
            // Cloverleaf's files are of use without git too.
            None => (Repo::here().ok(), None),
        };
        let root = match (&repo, commit) {
            (Some(repo), None) => repo.root()?,
            _ => here
                .ancestors()
                .find(|folder| folder.join(ROOT).is_dir())
                .unwrap_or(&here)
                .to_owned(),
        };
        let _lock = if for_writing { lock(&root) } else { None };
        let files = match (&repo, commit) {
            (Some(repo), Some(commit)) => repo.snapshot(commit)?,
            _ => Snapshot::of_folder(&root),
        };
        let policy = Policy::load(&files, &yoke_lang::KnownLanguages)?;
        let mut state = None;
        if let Some(repo) = &repo
            && let Some(tip) = policy.settings.state_tip(repo)?
        {
            state = Some(repo.snapshot(tip)?);
        }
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
        let name = match input::variable_value("GIT_AUTHOR_NAME") {
            Some(name) => name,
            None => self
                .repo
                .as_ref()?
                .git()
                .config()
                .ok()?
                .get_string("user.name")
                .ok()?,
        };
        if name.trim().is_empty() {
            None
        } else {
            Some(name)
        }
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
        for (path, bytes) in &all {
            input::write_atomic(&self.root.join(path), bytes)?;
        }
        tracing::info!(files = all.len(), "wrote to the trail");
        Ok(all.into_keys().collect())
    }

    pub fn board(&self) -> Result<Board> {
        let mut reverts = None;
        if let Some(repo) = &self.repo
            && let Some(head) = self.head(repo)?
        {
            reverts = Some(Reverts::in_history(repo, head)?);
        }
        board(&self.trail, &self.policy, reverts.as_ref())
    }

    fn head(&self, repo: &Repo) -> Result<Option<Oid>> {
        match self.commit {
            Some(commit) => Ok(Some(commit)),
            None if has_no_commit(repo) => Ok(None),
            None => repo.resolve("HEAD").map(Some),
        }
    }

    /// [`verify::verify`], and the history of this branch and of the state branch.
    pub fn verify(&self, machines: &[Machine], since: &[String]) -> Result<Verified> {
        let mut verified = verify::verify(self.files(), machines)?;
        verified.findings.extend(self.verify_history(since)?);
        Ok(verified)
    }

    fn verify_history(&self, since: &[String]) -> Result<Vec<Finding>> {
        let Some(repo) = &self.repo else {
            let message = message!(
                "state-no-repository",
                "history was not checked in full: this is no git repository"
            );
            return Ok(vec![Finding::new(rules::STATE_HISTORY, message)]);
        };
        let mut findings = Vec::new();
        if repo.git().is_shallow() {
            let message = message!(
                "state-shallow",
                "history was not checked in full: the clone is shallow; run `git fetch --unshallow`, or check out with `fetch-depth: 0`"
            );
            findings.push(Finding::new(rules::STATE_HISTORY, message));
        }
        let since: Vec<_> = since
            .iter()
            .map(|revision| repo.resolve(revision))
            .collect::<Result<_>>()?;
        let head = self.head(repo)?;
        if let Some(head) = head {
            findings.extend(history::rewrites(repo, head, &since, Growth::AtTheEnd)?);
        }
        // Where the head contains the state branch, its commits have been walked already.
        if let Some(tip) = self.policy.settings.state_tip(repo)?
            && head.is_none_or(|head| !repo.contains(head, tip))
        {
            findings.extend(history::rewrites(repo, tip, &since, Growth::Anywhere)?);
        }
        if let (Some(head), None) = (head, self.commit) {
            findings.extend(history::uncommitted(
                &repo.snapshot(head)?,
                self.trail.base(),
            )?);
        }
        Ok(findings)
    }
}

/// Where folders cannot be locked, commands simply do not wait.
fn lock(root: &Path) -> Option<File> {
    let folder = File::open(root).ok()?;
    folder.lock().ok()?;
    Some(folder)
}

fn has_no_commit(repo: &Repo) -> bool {
    repo.git()
        .head()
        .is_err_and(|error| error.code() == git2::ErrorCode::UnbornBranch)
}
