//! A partial clone: its objects are fetched when they are first read, or in a batch ahead of that.
//!
//! In a whole clone, everything here does nothing.

use super::{Commit, Entry, EntryKind, Repo};
use anyhow::{Context, Result, anyhow, bail};
use git2::{OdbLookupFlags, Oid};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// Where a partial clone gets what it lacks. Each method stores the objects in `repo`, and may be
/// called from any thread.
pub trait ObjectSource: Send + Sync {
    fn fetch_blobs(&self, repo: &Repo, blobs: &BTreeSet<Oid>) -> Result<()>;
    /// The commits, and all of their folders.
    fn fetch_trees(&self, repo: &Repo, commits: &BTreeSet<Oid>) -> Result<()>;
    /// Enough history for the true merge base, and the commits that `head` has and `base` lacks.
    fn fetch_range(&self, repo: &Repo, base: Oid, head: Oid) -> Result<()>;
}

#[derive(Default)]
pub(super) struct Partial {
    source: OnceLock<Box<dyn ObjectSource>>,
    /// Why a fetch failed. Its lock also keeps two threads from fetching the same objects.
    failure: Mutex<Option<String>>,
}

impl Partial {
    fn failure(&self) -> MutexGuard<'_, Option<String>> {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Repo {
    /// Makes this a partial clone. A repository keeps the first source that it is given.
    pub fn fetch_on_demand(&self, source: impl ObjectSource + 'static) {
        self.partial().source.get_or_init(|| Box::new(source));
    }

    pub fn is_partial(&self) -> bool {
        self.partial().source.get().is_some()
    }

    /// Fetches these blobs in one request, where reading them would take one each.
    pub fn prefetch_blobs(&self, blobs: impl IntoIterator<Item = Oid>) -> Result<()> {
        self.fetch_missing(blobs, Self::missing_objects, |source, missing| {
            source.fetch_blobs(self, missing)
        })
    }

    /// Likewise for the content of these entries.
    pub fn prefetch<'a>(&self, entries: impl IntoIterator<Item = &'a Entry>) -> Result<()> {
        let files = entries
            .into_iter()
            .filter(|entry| entry.kind != EntryKind::Submodule);
        self.prefetch_blobs(files.map(|entry| entry.id))
    }

    /// Likewise for the folders of these commits.
    pub(super) fn prefetch_trees(&self, commits: impl IntoIterator<Item = Oid>) -> Result<()> {
        self.fetch_missing(commits, Self::missing_trees, |source, missing| {
            source.fetch_trees(self, missing)
        })
    }

    /// Fetches the history that shows whether `tip` contains `commit`. A failure is not remembered,
    /// since `commit` may be one that never existed.
    pub fn fetch_history(&self, tip: Oid, commit: Oid) -> Result<()> {
        match self.partial().source.get() {
            Some(source) => source.fetch_range(self, tip, commit),
            None => Ok(()),
        }
    }

    /// Fails if a fetch has. A reader may take an error for a fault of its file, and go on without
    /// it. So whoever gives a verdict or writes a record asks here first.
    pub fn ensure_all_was_fetched(&self) -> Result<()> {
        match &*self.partial().failure() {
            Some(why) => bail!("{why}"),
            None => Ok(()),
        }
    }

    /// For work that starts afresh, and uses nothing that was read before.
    pub fn forget_failed_fetch(&self) {
        *self.partial().failure() = None;
    }

    /// What each commit holds beyond all of its parents, and what that replaces. A merge of the base
    /// so costs nothing for the files that it merely takes over.
    pub(super) fn prefetch_written(&self, commits: &[Commit]) -> Result<()> {
        if !self.is_partial() {
            return Ok(());
        }
        let mut entries = Vec::new();
        for commit in commits {
            let mut parents: Vec<_> = commit.parents.iter().copied().map(Some).collect();
            if parents.is_empty() {
                parents.push(None);
            }
            let mut by_path: BTreeMap<Vec<u8>, Vec<_>> = BTreeMap::new();
            for parent in &parents {
                for delta in self.deltas(*parent, commit.id)? {
                    if let Some(new) = &delta.new {
                        by_path.entry(new.raw_path.clone()).or_default().push(delta);
                    }
                }
            }
            by_path.retain(|_, deltas| deltas.len() == parents.len());
            for delta in by_path.into_values().flatten() {
                entries.extend(delta.old.into_iter().chain(delta.new));
            }
        }
        self.prefetch(&entries)
    }

    fn fetch_missing(
        &self,
        ids: impl IntoIterator<Item = Oid>,
        missing_among: fn(&Self, BTreeSet<Oid>) -> Result<BTreeSet<Oid>>,
        fetch: impl FnOnce(&dyn ObjectSource, &BTreeSet<Oid>) -> Result<()>,
    ) -> Result<()> {
        let Some(source) = self.partial().source.get() else {
            return Ok(());
        };
        let ids = ids.into_iter().collect();
        let mut failure = self.partial().failure();
        let missing = missing_among(self, ids)?;
        if missing.is_empty() {
            return Ok(());
        }
        // Each further file would wait through the same retries.
        if let Some(why) = &*failure {
            bail!("{why}");
        }
        let fetched = fetch(&**source, &missing).and_then(|()| {
            self.git().odb()?.refresh()?;
            match missing_among(self, missing)?.first() {
                Some(id) => Err(anyhow!("the server did not send {id}; try again")),
                None => Ok(()),
            }
        });
        let fetched = fetched.context("cannot fetch the files that are to be read");
        if let Err(error) = &fetched {
            *failure = Some(format!("{error:#}"));
        }
        fetched
    }

    fn missing_objects(&self, mut ids: BTreeSet<Oid>) -> Result<BTreeSet<Oid>> {
        let git = self.git();
        let objects = git.odb()?;
        // Otherwise each miss would list the packs again.
        ids.retain(|id| !objects.exists_ext(*id, OdbLookupFlags::NO_REFRESH));
        Ok(ids)
    }

    /// A tree always comes with the trees inside it, so the root tells. A commit that is not here is
    /// not asked for: it may be one that a force push removed, and its reader gets an error.
    fn missing_trees(&self, mut commits: BTreeSet<Oid>) -> Result<BTreeSet<Oid>> {
        let git = self.git();
        commits.retain(|id| {
            git.find_commit(*id)
                .is_ok_and(|found| found.tree().is_err())
        });
        Ok(commits)
    }
}
