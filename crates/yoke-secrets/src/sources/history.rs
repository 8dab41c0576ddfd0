//! Scans every blob and message that a ref reaches, each once.

use super::ScanTarget;
use super::progress::{OnProgress, Progress};
use crate::detect::Purpose;
use crate::{Findings, Scan, Unscanned};
use anyhow::{Context, Result, bail};
use git2::{FileMode, ObjectType};
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};
use yoke_core::change::{EntryKind, Oid, Repo};
use yoke_core::domain::text::count;
use yoke_core::domain::{CheckResult, short};
use yoke_core::input;

/// One of several parts of a history, which together hold each object exactly once.
#[derive(Clone, Copy)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    fn holds(self, id: Oid) -> bool {
        id.as_bytes()
            .first_chunk()
            .is_some_and(|head| u32::from_be_bytes(*head) % self.count == self.index - 1)
    }
}

impl std::str::FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Some((index, count)) = text.split_once('/')
            && let (Ok(index), Ok(count)) = (index.parse(), count.parse())
            && (1..=count).contains(&index)
        {
            return Ok(Self { index, count });
        }
        Err("write I/N with I from 1 to N, such as 2/4")
    }
}

/// The blobs to scan, oldest first.
#[derive(Default)]
struct Blobs {
    list: Vec<Blob>,
    positions: HashMap<Oid, usize>,
    names: HashSet<String>,
}

struct Blob {
    id: Oid,
    places: Vec<Place>,
}

/// A path that a blob has had.
struct Place {
    path: String,
    /// The commit that put it there. `None` where a ref names the blob or its tree directly.
    commit: Option<Oid>,
}

impl Blobs {
    /// Also scans the path, the first time that it is seen.
    fn add(&mut self, id: Oid, place: Place, findings: &mut Findings) {
        if self.names.insert(place.path.clone()) {
            findings.in_name(&place.path, place.commit_name());
        }
        let position = *self.positions.entry(id).or_insert(self.list.len());
        if position == self.list.len() {
            let places = Vec::new();
            self.list.push(Blob { id, places });
        }
        let places = &mut self.list[position].places;
        // A blob under very many names is an empty file or a licence; a repeat there costs nothing.
        let mut latest = places.iter().rev().take(64);
        if !latest.any(|known| known.path == place.path) {
            places.push(place);
        }
    }
}

impl Place {
    fn commit_name(&self) -> Option<String> {
        self.commit.map(|commit| commit.to_string())
    }
}

impl ScanTarget {
    pub fn history(&self, shard: Option<Shard>, report: OnProgress) -> Result<CheckResult> {
        let repo = self.repo("--history")?;
        let shard = shard.unwrap_or(Shard { index: 1, count: 1 });
        let mut findings = Findings::new(&self.scanner);
        let commits = all_commits(repo).context("cannot list the commits")?;

        let mut blobs = Blobs::default();
        let progress = Progress::new(report, "reading commits", commits.len());
        for id in &commits {
            progress.step();
            self.read_commit(repo, *id, shard, &mut blobs, &mut findings)?;
        }
        for (id, path) in blobs_outside_commits(repo).context("cannot read the refs")? {
            if shard.holds(id) && self.covers(&path) && !findings.skips(&path) {
                blobs.add(id, Place { path, commit: None }, &mut findings);
            }
        }
        let blobs = blobs.list;
        tracing::info!(
            commits = commits.len(),
            blobs = blobs.len(),
            "scanning history for secrets"
        );
        let scans = self.scan_blobs(repo, &blobs, report)?;
        report_first_leaks(&blobs, &scans, &mut findings);
        self.scan_tags(repo, shard, &mut findings)
            .context("cannot read the tags")?;

        if repo.git().is_shallow() {
            let reason = "the clone is shallow, so run `git fetch --unshallow` for the older history, or check out with `fetch-depth: 0`";
            findings.file(".git", &Unscanned::failed("", reason).into(), None);
        }
        findings.note(format!(
            "Scanned {} in {}.",
            count(blobs.len(), "blob"),
            count(commits.len(), "commit")
        ));
        Ok(findings.into_result())
    }

    /// Scans a commit's message, and adds the blobs that it brings.
    fn read_commit(
        &self,
        repo: &Repo,
        id: Oid,
        shard: Shard,
        blobs: &mut Blobs,
        findings: &mut Findings,
    ) -> Result<()> {
        let commit = repo.commit(id)?;
        if shard.holds(id) {
            let place = format!("The message of commit {}", short(&id.to_string()));
            findings.in_text(&place, &commit.message, Some(id.to_string()));
        }
        for delta in repo.deltas(commit.parents.first().copied(), id)? {
            if let Some(entry) = delta.new
                && entry.kind != EntryKind::Submodule
                && shard.holds(entry.id)
                && self.covers(&entry.path)
                && !findings.skips(&entry.path)
            {
                let place = Place {
                    path: entry.path,
                    commit: Some(id),
                };
                blobs.add(entry.id, place, findings);
            }
        }
        Ok(())
    }

    fn scan_blobs(&self, repo: &Repo, blobs: &[Blob], report: OnProgress) -> Result<Vec<Scan>> {
        let progress = Progress::new(report, "scanning blobs", blobs.len());
        repo.prefetch_blobs(blobs.iter().map(|blob| blob.id))?;
        let folder = repo.git().path().to_owned();
        // One handle has one lock, so each worker opens its own.
        let scans = blobs.par_iter().with_min_len(64).map_init(
            || Repo::discover(&folder),
            |repo, blob| {
                progress.step();
                match repo {
                    Ok(repo) => self.scanner.scan_blob(repo, strictest_path(blob), blob.id),
                    Err(error) => bail!("{error:#}"),
                }
            },
        );
        scans.collect()
    }

    fn scan_tags(&self, repo: &Repo, shard: Shard, findings: &mut Findings) -> Result<()> {
        let git = repo.git();
        let mut ids = Vec::new();
        git.tag_foreach(|id, _| {
            ids.push(id);
            true
        })?;
        for id in ids {
            // A lightweight tag is no object of its own, and has no message.
            if shard.holds(id)
                && let Some(tag) = git.find_object(id, None)?.as_tag()
            {
                let name = self.scanner.mask(&input::decode(tag.name_bytes()));
                let message = input::decode(tag.message_bytes().unwrap_or_default());
                findings.in_text(&format!("The message of tag `{name}`"), &message, None);
            }
        }
        Ok(())
    }
}

/// A blob that was ever outside the tests is judged as it is there.
fn strictest_path(blob: &Blob) -> &str {
    let paths = blob.places.iter().map(|place| place.path.as_str());
    paths
        .min_by_key(|path| Purpose::of(path))
        .unwrap_or_default()
}

/// Later versions of a file repeat what the first one leaked, so each value is reported once for a path.
fn report_first_leaks(blobs: &[Blob], scans: &[Scan], findings: &mut Findings) {
    let mut reported = HashSet::new();
    for (blob, scan) in blobs.iter().zip(scans) {
        if scan.is_empty() {
            continue;
        }
        for place in &blob.places {
            let mut fresh = Scan {
                secrets: Vec::new(),
                unscanned: scan.unscanned.clone(),
            };
            let mut keys = Vec::new();
            for secret in &scan.secrets {
                let key = (&place.path, &secret.value_digest, secret.allowed_by);
                if !reported.contains(&key) {
                    fresh.secrets.push(secret.clone());
                    keys.push(key);
                }
            }
            reported.extend(keys);
            findings.file(&place.path, &fresh, place.commit_name());
        }
    }
}

/// Oldest first.
fn all_commits(repo: &Repo) -> Result<Vec<Oid>> {
    let git = repo.git();
    let mut walk = git.revwalk()?;
    walk.set_sorting(git2::Sort::TOPOLOGICAL | git2::Sort::TIME | git2::Sort::REVERSE)?;
    walk.push_glob("refs/*")?;
    // A detached head is under no ref.
    if git.head_detached()? {
        walk.push_head()?;
    }
    Ok(walk.collect::<Result<_, _>>()?)
}

/// A tag may name a blob or a tree, which no commit need hold. Gives each such blob with its path
/// in the tree, or with the ref's name.
fn blobs_outside_commits(repo: &Repo) -> Result<Vec<(Oid, String)>> {
    let git = repo.git();
    let mut blobs = Vec::new();
    for reference in git.references()? {
        let reference = reference?;
        // A symbolic ref adds nothing, and may name a branch that is gone.
        if reference.target().is_none() {
            continue;
        }
        let object = reference.peel(ObjectType::Any)?;
        if let Some(tree) = object.as_tree() {
            for delta in git.diff_tree_to_tree(None, Some(tree), None)?.deltas() {
                let file = delta.new_file();
                if file.mode() != FileMode::Commit {
                    let path = String::from_utf8_lossy(file.path_bytes().unwrap_or_default());
                    blobs.push((file.id(), path.into_owned()));
                }
            }
        } else if object.kind() == Some(ObjectType::Blob) {
            let name = String::from_utf8_lossy(reference.name_bytes());
            blobs.push((object.id(), name.into_owned()));
        }
    }
    Ok(blobs)
}
