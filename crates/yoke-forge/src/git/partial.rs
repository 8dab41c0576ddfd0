//! Fetching from a server that has `filter`: bare commits for the history, folders for the commits
//! that are compared, and only the blobs that are read.

use super::graph::{Graph, Walk};
use super::history;
use super::remote::{Fetch, Remote, Without};
use crate::http::Http;
use anyhow::{Result, ensure};
use git2::Repository;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use yoke_core::change::{MAX_COMMITS, ObjectSource, Oid, Repo};
use yoke_core::input;

/// The ids in one request, which then has 2.5 MB.
const MAX_WANTS: usize = 50_000;
/// The server reads all the folders of each commit that it is told of, so it is told of few.
const MAX_HAVES: usize = 16;

/// Shared by the mirror and its [`Repo`], which is read from several threads.
#[derive(Clone)]
pub(super) struct PartialClone(Arc<Mutex<Fetcher>>);

pub(super) struct Fetcher {
    http: Http,
    url: String,
    /// The mirror keeps it fresh, since only its own thread can renew an App's.
    pub token: String,
    graph: Graph,
    /// As last written.
    grafts: String,
    /// Commits whose folders are here, which the server then need not send again.
    haves: BTreeSet<Oid>,
    /// Pairs of a base and an ancestor of it, between which every commit is here.
    connected: BTreeSet<(Oid, Oid)>,
}

impl PartialClone {
    pub(super) fn new(remote: &Remote) -> Self {
        Self(Arc::new(Mutex::new(Fetcher {
            http: remote.http.sibling(),
            url: remote.url.to_owned(),
            token: remote.token.clone(),
            graph: Graph::default(),
            grafts: String::new(),
            haves: BTreeSet::new(),
            connected: BTreeSet::new(),
        })))
    }

    pub(super) fn fetcher(&self) -> MutexGuard<'_, Fetcher> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ObjectSource for PartialClone {
    fn fetch_blobs(&self, repo: &Repo, blobs: &BTreeSet<Oid>) -> Result<()> {
        let fetcher = self.fetcher();
        for batch in Vec::from_iter(blobs.iter().copied()).chunks(MAX_WANTS) {
            let request = Fetch {
                wants: batch.iter().copied().collect(),
                without: Some(Without::Blobs),
                ..Fetch::default()
            };
            fetcher.store(repo, &request)?;
        }
        Ok(())
    }

    fn fetch_trees(&self, repo: &Repo, commits: &BTreeSet<Oid>) -> Result<()> {
        self.fetcher().fetch_trees(repo, commits.clone())
    }

    fn fetch_range(&self, repo: &Repo, base: Oid, head: Oid) -> Result<()> {
        self.fetcher().fetch_range(repo, base, head)
    }
}

impl Fetcher {
    /// The server is asked what the head has and the base lacks, and then what the base has gained
    /// since each commit at which the two meet. A skewed date can make it send more than that, but
    /// never less, and the merge base is then worked out from the commits themselves.
    fn fetch_range(&mut self, repo: &Repo, base: Oid, head: Oid) -> Result<()> {
        self.fetch_trees(repo, [base].into())?;
        let in_base = self.graph.ancestors(base);
        let mut walk = self.graph.walk(head, &in_base);
        if walk.stops.iter().any(|stop| !in_base.contains(stop)) {
            self.fetch_commits(repo, [head].into(), Some(base))?;
            walk = self.graph.walk(head, &in_base);
        }
        // A second root could be anywhere in the base's past.
        if walk.has_root {
            self.fetch_whole_history(repo, base)?;
        }
        for meeting in walk.stops {
            self.connect(repo, base, meeting)?;
        }

        let Walk { own, stops, .. } = self.graph.walk(head, &self.graph.ancestors(base));
        let mut compared = BTreeSet::from([head]);
        compared.extend(self.graph.parents(head));
        // A longer change is refused unread.
        if own.len() <= MAX_COMMITS {
            compared.extend(own);
        }
        compared.extend(stops);
        self.fetch_trees(repo, compared)?;
        // Only now is a head that the base contains sure to be here, and to name its parents.
        self.fetch_trees(repo, self.graph.parents(head).iter().copied().collect())
    }

    /// Fetches every commit of `base` that descends from its ancestor `meeting`.
    fn connect(&mut self, repo: &Repo, base: Oid, meeting: Oid) -> Result<()> {
        let older = self.graph.ancestors(meeting);
        let is_done = older.iter().any(|id| self.connected.contains(&(base, *id)));
        if !is_done {
            let wants = &self.graph.edge(base) - &older;
            self.fetch_commits(repo, wants, Some(meeting))?;
        }
        ensure!(
            self.graph.ancestors(base).contains(&meeting),
            history::SHALLOW_FORGE
        );
        self.connected.insert((base, meeting));
        Ok(())
    }

    pub(super) fn fetch_whole_history(&mut self, repo: &Repo, tip: Oid) -> Result<()> {
        self.fetch_commits(repo, self.graph.edge(tip), None)?;
        ensure!(self.graph.edge(tip).is_empty(), history::SHALLOW_FORGE);
        Ok(())
    }

    /// `wants` and their ancestors, with no files, except for `until` and its ancestors.
    fn fetch_commits(
        &mut self,
        repo: &Repo,
        wants: BTreeSet<Oid>,
        until: Option<Oid>,
    ) -> Result<()> {
        let request = Fetch {
            wants,
            haves: until.into_iter().collect(),
            without: Some(Without::TreesAndBlobs),
            ..Fetch::default()
        };
        self.store_commits(repo, &request)
    }

    pub(super) fn fetch_trees(&mut self, repo: &Repo, commits: BTreeSet<Oid>) -> Result<()> {
        let mut wants = commits;
        // A commit that was made here has its folders, and is not yet in the graph.
        wants.retain(|id| !self.graph.has(*id) || !has_tree(repo, *id));
        // Calling the haves shallow keeps the server from counting on their ancestors' folders.
        let request = Fetch {
            wants,
            depth: Some(1),
            haves: self.haves.clone(),
            shallow: self.haves.clone(),
            without: Some(Without::Blobs),
        };
        self.store_commits(repo, &request)?;
        for commit in request.wants {
            ensure!(
                has_tree(repo, commit),
                "the forge did not send the commit {commit}; run the gate again"
            );
            if self.haves.len() < MAX_HAVES {
                self.haves.insert(commit);
            }
        }
        Ok(())
    }

    fn store_commits(&mut self, repo: &Repo, request: &Fetch) -> Result<()> {
        if request.wants.is_empty() {
            return Ok(());
        }
        let writer = self.store(repo, request)?;
        self.graph.update(&writer.odb()?, &request.wants)?;
        let grafts = self.graph.grafts();
        if grafts != self.grafts {
            input::write_atomic(&writer.path().join("info/grafts"), &grafts)?;
            self.grafts = grafts;
            history::reopen(repo)?;
        }
        Ok(())
    }

    /// Writes through a handle of its own, which it gives back, so that readers need not wait.
    fn store(&self, repo: &Repo, request: &Fetch) -> Result<Repository> {
        let remote = Remote {
            http: &self.http,
            url: &self.url,
            token: self.token.clone(),
        };
        let writer = Repository::open_bare(repo.git().path())?;
        remote.fetch(request, &writer.odb()?)?;
        Ok(writer)
    }
}

fn has_tree(repo: &Repo, commit: Oid) -> bool {
    let git = repo.git();
    git.find_commit(commit)
        .and_then(|found| found.tree())
        .is_ok()
}
