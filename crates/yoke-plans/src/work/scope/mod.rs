//! Sorts changed files by who owns them.

mod attributes;
mod entry;

pub use entry::{check_spelling, covered_by_any, misspelt};
pub(crate) use entry::{covered, normal};

use super::{CONTEXT, Work, WorkItem};
use anyhow::Result;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use yoke_core::change::Snapshot;

/// Each list is sorted by path.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Buckets {
    pub contested: Vec<Contested>,
    pub own: Vec<String>,
    pub extension: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Contested {
    pub file: String,
    pub owner: String,
}

/// Sorts `paths` for a change bound to `item`, or to nothing. `base` gives the `.gitattributes`.
/// Plans and Cloverleaf's own files are in no bucket.
pub fn buckets<'a>(
    work: &Work,
    item: Option<&WorkItem>,
    base: &Snapshot,
    paths: impl IntoIterator<Item = &'a str>,
) -> Result<Buckets> {
    buckets_among(work, item, &rivals(work, item), base, paths)
}

/// [`buckets`], where only `rivals` contest a file.
pub fn buckets_among<'a>(
    work: &Work,
    item: Option<&WorkItem>,
    rivals: &[&WorkItem],
    base: &Snapshot,
    paths: impl IntoIterator<Item = &'a str>,
) -> Result<Buckets> {
    let mut left: BTreeSet<&str> = paths
        .into_iter()
        .filter(|path| can_be_owned(work, path))
        .collect();
    let mut buckets = Buckets::default();
    if let Some(item) = item {
        buckets.own = take(&mut left, &item.scope)
            .into_iter()
            .map(str::to_owned)
            .collect();
    }
    for (path, owner) in claim(&mut left, rivals) {
        if attributes::merges_by_union(base, path)? {
            left.insert(path);
        } else {
            buckets.contested.push(Contested {
                file: path.to_owned(),
                owner: owner.to_owned(),
            });
        }
    }
    buckets.extension = left.into_iter().map(str::to_owned).collect();
    Ok(buckets)
}

/// The open items other than `item` that have a scope, by id.
pub fn rivals<'a>(work: &'a Work, item: Option<&WorkItem>) -> Vec<&'a WorkItem> {
    let mut rivals = work.open();
    rivals.retain(|rival| !rival.owns().is_empty() && item.is_none_or(|item| item.id != rival.id));
    rivals.sort_by_key(|rival| &rival.id);
    rivals
}

fn can_be_owned(work: &Work, path: &str) -> bool {
    let is_lesson = path
        .strip_prefix(CONTEXT)
        .is_some_and(|rest| rest.starts_with("/lessons/") && rest.ends_with(".md"));
    !is_lesson && !path.starts_with(".cloverleaf/") && !work.is_plan_file(path)
}

/// Removes from `paths` those that a rival owns, and gives each with its owner's id.
fn claim<'a, 'w>(
    paths: &mut BTreeSet<&'a str>,
    rivals: &[&'w WorkItem],
) -> BTreeMap<&'a str, &'w str> {
    let mut owners = BTreeMap::new();
    // An owner that lists the very file has a better claim than one that lists its folder.
    for rival in rivals {
        for entry in rival.owns() {
            if let Some(path) = paths.take(normal(entry).as_str()) {
                owners.insert(path, rival.id.as_str());
            }
        }
    }
    for rival in rivals {
        for path in take(paths, rival.owns()) {
            owners.insert(path, rival.id.as_str());
        }
    }
    owners
}

/// Removes from `paths` those that `scope` covers, and gives them.
fn take<'a>(paths: &mut BTreeSet<&'a str>, scope: &[String]) -> BTreeSet<&'a str> {
    let covered = covered_by_any(scope, paths);
    for path in &covered {
        paths.remove(path);
    }
    covered
}
