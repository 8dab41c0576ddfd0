//! Checks through git that records, events and feedback were only ever added to.

use super::record::{self, MAX_RECORD, Record};
use crate::source::cloverleaf::{EVENTS, FEEDBACK, ROOT, stem_in};
use anyhow::Result;
use serde_json::Value;
use yoke_core::change::{Oid, Repo, Snapshot};
use yoke_core::domain::{Finding, short};
use yoke_core::input;

/// How a record may grow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Growth {
    AtTheEnd,
    /// On the state branch, lines that the base gained meanwhile come to stand between its own.
    Anywhere,
}

/// Whether `path` is a record, an event or a feedback file.
pub fn is_history(path: &str) -> bool {
    record::named_id(path).is_some()
        || [EVENTS, FEEDBACK]
            .iter()
            .any(|folder| stem_in(folder, path).is_some())
}

/// Whether `new` still says all that `old` said. Layout and line ends may differ.
pub fn preserves(path: &str, old: &[u8], new: &[u8], growth: Growth) -> bool {
    if old == new {
        return true;
    }
    if record::named_id(path).is_none() {
        let parse = |bytes| serde_json::from_str::<Value>(&input::decode(bytes)).ok();
        // A file that was never readable said nothing, and may be mended.
        return parse(old).is_none_or(|old| Some(old) == parse(new));
    }
    let (Ok(old), Ok(new)) = (
        Record::of(path, old.to_vec()),
        Record::of(path, new.to_vec()),
    ) else {
        return false;
    };
    let mut kept = new.lines().map(|(_, line)| line);
    old.lines().all(|(_, line)| match growth {
        Growth::AtTheEnd => kept.next() == Some(line),
        Growth::Anywhere => kept.any(|later| later == line),
    })
}

/// What happened to `path` between two views, if it lost anything.
pub fn loss(
    before: &Snapshot,
    after: &Snapshot,
    path: &str,
    growth: Growth,
) -> Option<&'static str> {
    let old = before.bytes(path, MAX_RECORD).ok()??;
    match after.bytes(path, MAX_RECORD) {
        Ok(None) => Some("deleted"),
        Ok(Some(new)) if preserves(path, &old, &new, growth) => None,
        _ => Some("rewritten"),
    }
}

/// The losses along the first parents of `tip`, back to the start or to what one of `since` contains.
pub fn rewrites(repo: &Repo, tip: Oid, since: &[Oid], growth: Growth) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for (parent, commit) in state_changes(repo, tip, since)? {
        let (before, after) = (repo.snapshot(parent)?, repo.snapshot(commit)?);
        for old in repo
            .deltas(Some(parent), commit)?
            .into_iter()
            .filter_map(|delta| delta.old)
            .filter(|old| is_history(&old.path))
        {
            let Some(what) = loss(&before, &after, &old.path, growth) else {
                continue;
            };
            let commit = commit.to_string();
            // Cloverleaf 0.6 wrote each round's feedback over the last.
            let mut finding = if what == "rewritten"
                && old.path.starts_with(FEEDBACK)
                && !before.exists(record::FOLDER)
            {
                Finding::warning(
                    "state/gap",
                    "this feedback was overwritten, as Cloverleaf 0.6 did with each round",
                )
            } else {
                let remedy = format!(
                    "find out why, restore it, and from then on verify with `--since {}`",
                    short(&commit)
                );
                Finding::error("state/rewritten", format!("this file was {what}; {remedy}"))
            };
            finding.commit = Some(commit);
            findings.push(finding.in_file(old.path));
        }
    }
    Ok(findings)
}

/// The losses that are on disk and not yet committed.
pub fn uncommitted(head: &Snapshot, disk: &Snapshot) -> Result<Vec<Finding>> {
    let lost = |path: String| {
        let what = loss(head, disk, &path, Growth::AtTheEnd)?;
        Some(
            Finding::error(
                "state/rewritten",
                format!("this file was {what} in the work tree; put it back with `git restore`"),
            )
            .in_file(path),
        )
    };
    Ok(head
        .walk(ROOT)?
        .into_iter()
        .filter(|path| is_history(path))
        .filter_map(lost)
        .collect())
}

/// Each commit that changes `.cloverleaf/`, after its first parent; the oldest first.
fn state_changes(repo: &Repo, tip: Oid, since: &[Oid]) -> Result<Vec<(Oid, Oid)>> {
    let git = repo.git();
    let mut walk = git.revwalk()?;
    walk.simplify_first_parent()?;
    walk.push(tip)?;
    since.iter().try_for_each(|commit| walk.hide(*commit))?;
    let state =
        |commit: &git2::Commit| anyhow::Ok(commit.tree()?.get_name(ROOT).map(|entry| entry.id()));
    let mut changes = Vec::new();
    for id in walk {
        let commit = git.find_commit(id?)?;
        // A shallow clone's oldest commit has no parent to compare with.
        let Ok(parent) = commit.parent(0) else {
            continue;
        };
        if state(&parent)?.is_some() && state(&parent)? != state(&commit)? {
            changes.push((parent.id(), commit.id()));
        }
    }
    changes.reverse();
    Ok(changes)
}
