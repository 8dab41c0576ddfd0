//! Whether a change is what `git revert` makes of the commits that its messages name.
//!
//! The revert is made again here, in memory, and compared byte for byte. The same lines in another
//! order, place or file are another program.

use crate::CheckInput;
use anyhow::{Context, Result, bail, ensure};
use git2::MergeFileInput;
use lazy_regex::regex;
use std::collections::{BTreeMap, BTreeSet};
use yoke_core::change::{Change, Entry, EntryKind, MAX_DIFF_FILE, Oid, Repo};
use yoke_core::policy::stacks::Role;

const MAX_REVERTED: usize = 20;

/// A file's kind and the id of its content. `None` stands for no file.
type FileVersion = Option<(EntryKind, Oid)>;

/// Picks files by their paths.
type Wanted<'a> = &'a dyn Fn(&str) -> bool;

pub(super) fn is_revert(input: &CheckInput) -> bool {
    // A revert is an excuse, so whatever cannot be shown to be one is none.
    match repeats_the_revert(input) {
        Ok(is_revert) => is_revert,
        Err(error) => {
            tracing::debug!("not taken for a revert: {error:#}");
            false
        }
    }
}

fn repeats_the_revert(input: &CheckInput) -> Result<bool> {
    let bears_on_tests = |path: &str| input.policy.tests.role(path) != Role::Inert;
    let change = &input.change;
    let Some(reverted) = revert_again(change, &bears_on_tests)? else {
        return Ok(false);
    };
    Ok(reverted.versions == Files::of(&change.repo, change.head, &bears_on_tests)?.versions)
}

/// The files that the revert changes, of any role. Empty unless the head has every one of them as
/// the revert leaves it: a part of a revert is a change of its own.
pub(crate) fn reverted_files(input: &CheckInput) -> BTreeSet<Vec<u8>> {
    exactly_reverted(&input.change).unwrap_or_else(|error| {
        tracing::debug!("not taken for a revert: {error:#}");
        BTreeSet::new()
    })
}

fn exactly_reverted(change: &Change) -> Result<BTreeSet<Vec<u8>>> {
    let reverted = revert_again(change, &|_| true)?.context("no commit is named")?;
    let base = Files::of(&change.repo, change.merge_base, &|_| true)?;
    let head = Files::of(&change.repo, change.head, &|_| true)?;
    let mut paths = BTreeSet::new();
    for path in base.versions.keys().chain(reverted.versions.keys()) {
        let wanted = reverted.version(path);
        if wanted != base.version(path) {
            ensure!(
                head.version(path) == wanted,
                "a file differs from the revert"
            );
            paths.insert(path.clone());
        }
    }
    Ok(paths)
}

/// The `wanted` files of the merge base, with the named commits undone. `None` if none is named.
fn revert_again<'a>(change: &'a Change, wanted: Wanted) -> Result<Option<Files<'a>>> {
    let commits = reverted_commits(change)?;
    if commits.is_empty() {
        return Ok(None);
    }
    let files_of = |commit| Files::of(&change.repo, commit, wanted);
    let mut files = files_of(change.merge_base)?;
    for commit in commits {
        let parents = change.repo.commit(commit)?.parents;
        let parent = *parents.first().context("a first commit has no parent")?;
        files.undo(&files_of(commit)?, &files_of(parent)?)?;
    }
    Ok(Some(files))
}

/// The commits that the messages name, newest first.
fn reverted_commits(change: &Change) -> Result<Vec<Oid>> {
    let mut commits: Vec<Oid> = Vec::new();
    for commit in &change.commits {
        for found in regex!(r"This reverts commit ([0-9a-f]{40})").captures_iter(&commit.message) {
            let id = found[1].parse()?;
            ensure!(commits.len() < MAX_REVERTED, "too many commits are named");
            change.repo.fetch_history(change.merge_base, id)?;
            ensure!(
                change.repo.contains(change.merge_base, id),
                "{id} is not on the base"
            );
            if !commits.contains(&id) {
                let first_ancestor = commits
                    .iter()
                    .position(|other| change.repo.contains(id, *other));
                commits.insert(first_ancestor.unwrap_or(commits.len()), id);
            }
        }
    }
    Ok(commits)
}

/// Some files of a commit.
struct Files<'a> {
    repo: &'a Repo,
    versions: BTreeMap<Vec<u8>, (EntryKind, Oid)>,
    /// The results of merges, which are in no repository.
    merged: BTreeMap<Oid, Vec<u8>>,
}

impl<'a> Files<'a> {
    fn of(repo: &'a Repo, commit: Oid, wanted: Wanted) -> Result<Self> {
        let mut versions = BTreeMap::new();
        for delta in repo.deltas(None, commit)? {
            let Some(Entry {
                path,
                raw_path,
                kind,
                id,
            }) = delta.new
            else {
                continue;
            };
            if wanted(&path) {
                versions.insert(raw_path, (kind, id));
            }
        }
        Ok(Self {
            repo,
            versions,
            merged: BTreeMap::new(),
        })
    }

    fn version(&self, path: &[u8]) -> FileVersion {
        self.versions.get(path).copied()
    }

    /// Takes back the step from `before` to `after`.
    fn undo(&mut self, after: &Self, before: &Self) -> Result<()> {
        let added = after.versions.keys();
        let removed = before
            .versions
            .keys()
            .filter(|path| after.version(path).is_none());
        for path in added.chain(removed) {
            let (from, to) = (after.version(path), before.version(path));
            if from == to {
                continue;
            }
            match self.merge(path, from, to)? {
                Some(version) => self.versions.insert(path.clone(), version),
                None => self.versions.remove(path),
            };
        }
        Ok(())
    }

    /// The file at `path` with the step from `from` to `to` applied to it.
    fn merge(&mut self, path: &[u8], from: FileVersion, to: FileVersion) -> Result<FileVersion> {
        let now = self.version(path);
        if now == from || now == to {
            return Ok(to);
        }
        let name = String::from_utf8_lossy(path);
        let (Some((kind, now)), Some((old_kind, from)), Some((new_kind, to))) = (now, from, to)
        else {
            bail!("{name} was added, moved or deleted since");
        };
        let (from, now, to) = (
            self.content(&name, from)?,
            self.content(&name, now)?,
            self.content(&name, to)?,
        );
        let merged = git2::merge_file(
            MergeFileInput::new().content(&from),
            MergeFileInput::new().content(&now),
            MergeFileInput::new().content(&to),
            None,
        )?;
        ensure!(merged.is_automergeable(), "{name} has a conflict");
        let id = Oid::hash_object(git2::ObjectType::Blob, merged.content())?;
        self.merged.insert(id, merged.content().to_vec());
        Ok(Some((if kind == old_kind { new_kind } else { kind }, id)))
    }

    fn content(&self, name: &str, id: Oid) -> Result<Vec<u8>> {
        match self.merged.get(&id) {
            Some(content) => Ok(content.clone()),
            None => self.repo.blob(name, id, MAX_DIFF_FILE),
        }
    }
}
