//! Finds the merged work that a later commit reverts, by what `git revert` and the forges write.

use super::{Entry, Event};
use anyhow::Result;
use lazy_regex::regex;
use std::collections::HashMap;
use yoke_core::change::{Oid, Repo};

/// How far back a revert is looked for.
const MAX_COMMITS: usize = 20_000;

/// Each with the commit that reverts it. A revert that was itself reverted is left out.
pub(super) struct Reverts {
    repo: Repo,
    commits: HashMap<Oid, Oid>,
    pulls: HashMap<u64, Oid>,
}

impl Reverts {
    pub(super) fn in_history(repo: &Repo, tip: Oid) -> Result<Self> {
        let git = repo.git();
        let mut walk = git.revwalk()?;
        walk.set_sorting(git2::Sort::TOPOLOGICAL)?;
        walk.push(tip)?;
        let mut reverts = Self {
            repo: repo.clone(),
            commits: HashMap::new(),
            pulls: HashMap::new(),
        };
        // Newest first, so that a commit's own revert is known when it is reached.
        for id in walk.take(MAX_COMMITS) {
            let commit = git.find_commit(id?)?;
            let message = String::from_utf8_lossy(commit.message_bytes());
            let as_pull = pull_number(&message).and_then(|number| reverts.pulls.get(&number));
            if let Some(&by) = reverts.commits.get(&commit.id()).or(as_pull) {
                // A merge's revert takes back all that the merge brought.
                reverts.commits.insert(commit.id(), by);
                for brought in brought_by(&git, &commit)? {
                    reverts.commits.insert(brought, by);
                }
                continue;
            }
            for found in regex!(r"This reverts commit ([0-9a-f]{40})").captures_iter(&message) {
                reverts.commits.insert(found[1].parse()?, commit.id());
            }
            for found in regex!(r"(?m)^Reverts \S*#([0-9]{1,18})\b").captures_iter(&message) {
                reverts.pulls.insert(found[1].parse()?, commit.id());
            }
        }
        Ok(reverts)
    }

    /// The commit that reverts the merge which `entry` records, or one of its commits.
    pub(super) fn of(&self, entry: &Entry) -> Option<Oid> {
        let Event::Merge { commit, .. } = &entry.event else {
            return None;
        };
        if let Some(by) = entry.pr.and_then(|number| self.pulls.get(&number)) {
            return Some(*by);
        }
        if self.commits.is_empty() {
            return None;
        }
        let ends = commit.iter().chain([&entry.head]);
        let mut own: Vec<_> = ends.filter_map(|commit| commit.oid().ok()).collect();
        // A clone may lack the merge. This is only shown, and decides nothing.
        let git = self.repo.git();
        if let Some(merge) = own.first().and_then(|id| git.find_commit(*id).ok()) {
            own.extend(brought_by(&git, &merge).unwrap_or_default());
        }
        own.iter().find_map(|id| self.commits.get(id).copied())
    }
}

/// The commits that a merge commit brings to its first parent.
fn brought_by(git: &git2::Repository, merge: &git2::Commit) -> Result<Vec<Oid>> {
    if merge.parent_count() < 2 {
        return Ok(Vec::new());
    }
    let mut walk = git.revwalk()?;
    walk.push(merge.id())?;
    walk.hide(merge.parent_id(0)?)?;
    Ok(walk.collect::<Result<_, _>>()?)
}

/// The pull request that a commit merges or squashes, as a forge words it.
fn pull_number(message: &str) -> Option<u64> {
    let subject = message.lines().next()?;
    let found = regex!(r"^Merge pull request #([0-9]+)|\(#([0-9]+)\)$").captures(subject)?;
    found.get(1).or(found.get(2))?.as_str().parse().ok()
}
