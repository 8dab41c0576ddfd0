//! Scans every blob and message that a ref reaches, each once.

use super::Site;
use super::progress::{OnProgress, Progress};
use crate::detect::Setting;
use crate::{Findings, Scan, Unscanned};
use anyhow::{Context, Result, anyhow};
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
        let read = |(index, count): (&str, &str)| {
            Some(Self {
                index: index.parse().ok()?,
                count: count.parse().ok()?,
            })
        };
        let shard = text
            .split_once('/')
            .and_then(read)
            .filter(|shard| (1..=shard.count).contains(&shard.index));
        shard.ok_or("write I/N with I from 1 to N, such as 2/4")
    }
}

struct Blob {
    id: Oid,
    /// Each path that it has had, with the commit that put it there.
    places: Vec<(String, Oid)>,
}

impl Site {
    pub fn history(&self, shard: Option<Shard>, report: OnProgress) -> Result<CheckResult> {
        let (repo, shard) = (
            self.repo("--history")?,
            shard.unwrap_or(Shard { index: 1, count: 1 }),
        );
        let mut findings = Findings::new(&self.scanner);
        let commits = all_commits(repo).context("cannot list the commits")?;
        let blobs = self.blobs(repo, &commits, shard, &mut findings, report)?;
        let scans = self.scan_blobs(repo, &blobs, report)?;
        let mut reported = HashSet::new();
        for (blob, scan) in blobs.iter().zip(scans).filter(|(_, scan)| !scan.is_empty()) {
            for (path, commit) in &blob.places {
                // Later versions of a file repeat what the first one leaked.
                let key =
                    |secret: &crate::Secret| (path, secret.value_digest.clone(), secret.allowed_by);
                let mut fresh = scan.clone();
                fresh
                    .secrets
                    .retain(|secret| !reported.contains(&key(secret)));
                reported.extend(fresh.secrets.iter().map(key));
                findings.file(path, &fresh, Some(commit.to_string()));
            }
        }
        for (name, message) in tag_messages(repo, shard).context("cannot read the tags")? {
            findings.in_text(
                &format!("The message of tag `{}`", self.scanner.mask(&name)),
                &message,
                None,
            );
        }
        if repo.git().is_shallow() {
            let cut = Unscanned::failed(
                "",
                "the clone is shallow, so run `git fetch --unshallow` for the older history",
            );
            findings.file(".git", &cut.into(), None);
        }
        findings.note(format!(
            "Scanned {} in {}.",
            count(blobs.len(), "blob"),
            count(commits.len(), "commit")
        ));
        Ok(findings.section())
    }

    /// Lists the shard's blobs, oldest first, and scans messages and names on the way.
    fn blobs(
        &self,
        repo: &Repo,
        commits: &[Oid],
        shard: Shard,
        findings: &mut Findings,
        report: OnProgress,
    ) -> Result<Vec<Blob>> {
        let progress = Progress::new(report, "reading commits", commits.len());
        let (mut blobs, mut positions, mut names) = (Vec::new(), HashMap::new(), HashSet::new());
        for id in commits {
            progress.step();
            let commit = repo.commit(*id)?;
            if shard.holds(*id) {
                let place = format!("The message of commit {}", short(&id.to_string()));
                findings.in_text(&place, &commit.message, Some(id.to_string()));
            }
            for entry in repo
                .deltas(commit.parents.first().copied(), *id)?
                .into_iter()
                .filter_map(|delta| delta.new)
            {
                let wanted = entry.kind != EntryKind::Submodule
                    && shard.holds(entry.id)
                    && self.covers(&entry.path);
                if !wanted || findings.skips(&entry.path) {
                    continue;
                }
                if names.insert(entry.path.clone()) {
                    findings.in_name(&entry.path, Some(id.to_string()));
                }
                let position = *positions.entry(entry.id).or_insert_with(|| {
                    blobs.push(Blob {
                        id: entry.id,
                        places: Vec::new(),
                    });
                    blobs.len() - 1
                });
                let places = &mut blobs[position].places;
                // A blob under very many names is an empty file or a licence; a repeat there costs nothing.
                if places
                    .iter()
                    .rev()
                    .take(64)
                    .all(|(path, _)| *path != entry.path)
                {
                    places.push((entry.path, *id));
                }
            }
        }
        Ok(blobs)
    }

    fn scan_blobs(&self, repo: &Repo, blobs: &[Blob], report: OnProgress) -> Result<Vec<Scan>> {
        let progress = Progress::new(report, "scanning blobs", blobs.len());
        let folder = repo.git().path().to_owned();
        let scan = |repo: &mut Result<Repo>, blob: &Blob| {
            progress.step();
            let strictest = blob
                .places
                .iter()
                .map(|(path, _)| path.as_str())
                .min_by_key(|path| Setting::of(path));
            let repo = repo.as_ref().map_err(|error| anyhow!("{error:#}"))?;
            self.scanner
                .scan_blob(repo, strictest.unwrap_or_default(), blob.id)
        };
        // One handle has one lock, so each worker opens its own.
        blobs
            .par_iter()
            .with_min_len(64)
            .map_init(|| Repo::discover(&folder), scan)
            .collect()
    }
}

/// Oldest first.
fn all_commits(repo: &Repo) -> Result<Vec<Oid>> {
    let head = repo.resolve("HEAD").ok();
    let git = repo.git();
    let mut walk = git.revwalk()?;
    walk.set_sorting(git2::Sort::TOPOLOGICAL | git2::Sort::TIME | git2::Sort::REVERSE)?;
    walk.push_glob("refs/*")?;
    head.map(|head| walk.push(head)).transpose()?;
    Ok(walk.collect::<Result<_, _>>()?)
}

fn tag_messages(repo: &Repo, shard: Shard) -> Result<Vec<(String, String)>> {
    let (git, mut ids) = (repo.git(), Vec::new());
    git.tag_foreach(|id, _| {
        ids.push(id);
        true
    })?;
    let tags = ids
        .into_iter()
        .filter(|id| shard.holds(*id))
        .filter_map(|id| git.find_tag(id).ok());
    let text = |bytes| input::decode(bytes).into_owned();
    let tags: Vec<_> = tags.collect();
    Ok(tags
        .iter()
        .map(|tag| {
            (
                text(tag.name_bytes()),
                text(tag.message_bytes().unwrap_or_default()),
            )
        })
        .collect())
}
