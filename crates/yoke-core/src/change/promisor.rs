//! A user's partial clone: `git` fetches what it lacks, as it would for itself.

use super::{ObjectSource, Oid, Repo};
use crate::process::{Job, holds_credential};
use anyhow::Result;
use std::collections::BTreeSet;

/// The remote that has promised the objects.
pub(super) struct Promisor(String);

impl Promisor {
    /// `None` for a whole clone. If the settings cannot be read, a missing object is an error later.
    pub(super) fn of(repo: &Repo) -> Option<Self> {
        let git = repo.git();
        let config = git.config().ok()?;
        let mut entries = config.entries(Some(r"^remote\..*\.promisor$")).ok()?;
        while let Some(Ok(entry)) = entries.next() {
            let key = String::from_utf8_lossy(entry.name_bytes());
            if config.get_bool(&key).unwrap_or(false) {
                let remote = key.strip_prefix("remote.")?.strip_suffix(".promisor")?;
                return Some(Self(remote.to_owned()));
            }
        }
        None
    }

    /// Changes no ref.
    fn fetch(&self, repo: &Repo, objects: &BTreeSet<Oid>) -> Result<()> {
        let folder = repo.git().path().to_owned();
        let ids: String = objects.iter().map(|id| format!("{id}\n")).collect();
        // Told which commits are here, the server would take their files to be here too.
        Job::new("git", &folder)
            .args([
                "-c",
                "fetch.negotiationAlgorithm=noop",
                "fetch",
                "--quiet",
                "--stdin",
            ])
            .args(["--no-tags", "--no-write-fetch-head", "--no-auto-gc"])
            .args([
                "--recurse-submodules=no",
                "--filter=blob:none",
                "--",
                &self.0,
            ])
            // The fetch is the user's own, so git gets their credentials.
            .keep_env(holds_credential)
            .env("GIT_TERMINAL_PROMPT", "0")
            .input(ids)
            .run()?
            .output("git fetch")
            .map(drop)
    }
}

impl ObjectSource for Promisor {
    fn fetch_blobs(&self, repo: &Repo, blobs: &BTreeSet<Oid>) -> Result<()> {
        self.fetch(repo, blobs)
    }

    fn fetch_trees(&self, repo: &Repo, commits: &BTreeSet<Oid>) -> Result<()> {
        let mut trees = BTreeSet::new();
        for id in commits {
            trees.insert(repo.git().find_commit(*id)?.tree_id());
        }
        self.fetch(repo, &trees)
    }

    /// A filter leaves out no commit.
    fn fetch_range(&self, _: &Repo, _: Oid, _: Oid) -> Result<()> {
        Ok(())
    }
}
