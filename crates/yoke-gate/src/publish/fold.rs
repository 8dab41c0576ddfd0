//! When the record leaves the state branch for the default branch, and how much of it.
//!
//! Each commit there outdates the open pull requests and may start a deployment, so it is made only
//! when a merge has just moved the branch, or once a day.

use anyhow::Result;
use jiff::tz::TimeZone;
use std::collections::BTreeSet;
use yoke_checks::TrustedBase;
use yoke_core::domain::PullRequest;
use yoke_core::policy::gate::StateFold;
use yoke_forge::Forge;
use yoke_plans::trail::{Event, Trail};
use yoke_plans::work::Writes;

/// `has_merged` says whether a merge has just moved the default branch.
pub(crate) fn is_due(
    forge: &dyn Forge,
    base: &TrustedBase,
    trail: &Trail,
    has_merged: bool,
) -> Result<bool> {
    match base.state_fold {
        StateFold::Never => Ok(false),
        StateFold::Merge => Ok(has_merged),
        // A fold takes every merge, so none from an earlier day is left for a second one.
        StateFold::Daily => {
            let today = TimeZone::UTC.to_datetime(forge.now()).date();
            Ok(trail.unfolded_lines()?.iter().any(|(_, line)| {
                matches!(line.event, Event::Merge { .. })
                    && TimeZone::UTC.to_datetime(line.at).date() < today
            }))
        }
    }
}

/// Why the default branch should take no commit now.
pub(crate) fn obstacle(
    forge: &dyn Forge,
    base: &TrustedBase,
    open: &[PullRequest],
) -> Result<Option<String>> {
    if let Some(pull) = open.iter().find(|pull| pull.is_from_default_branch()) {
        return Ok(Some(format!(
            "it is the head of pull request {}",
            pull.number
        )));
    }
    if forge.branch_rules(&base.default_branch)?.merge_queue {
        return Ok(Some("a commit would upset its merge queue".into()));
    }
    Ok(None)
}

/// All that waits on the state branch, but for the work of `open` pull requests, and then `new`.
pub(crate) fn files(
    base: &TrustedBase,
    trail: &Trail,
    open: &[PullRequest],
    new: &Writes,
) -> Result<Writes> {
    let open: BTreeSet<_> = open.iter().map(|pull| pull.number).collect();
    let lines = trail.unfolded_lines()?;
    let mut held = BTreeSet::new();
    for (record, line) in &lines {
        if line.pr.is_some_and(|number| open.contains(&number)) {
            held.insert(record.clone());
        }
    }
    // Two pull requests can share a record, and the one that merged has finished the item.
    for (record, line) in &lines {
        if matches!(line.event, Event::Merge { .. }) {
            held.remove(record);
        }
    }
    held.retain(|id| !new.contains_key(&yoke_plans::trail::record::path(id)));

    let mut files = trail.unfolded_without(&base.policy, &held)?;
    // A file that builds on held work cannot go without it.
    let all = trail.unfolded();
    if new.keys().any(|path| all.get(path) != files.get(path)) {
        files = all;
    }
    files.extend(new.clone());
    Ok(files)
}
