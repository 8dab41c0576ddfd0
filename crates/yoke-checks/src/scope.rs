//! Keeps a change out of files that other open work owns, and shows where it leaves its own plan.

use super::CheckInput;
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use yoke_core::domain::{CheckName, CheckResult, Finding, Message, Severity, Side};
use yoke_core::policy::work::Extension;
use yoke_core::{message, rules};
use yoke_plans::trail::Event;
use yoke_plans::work::scope::{self, Buckets, Contested};
use yoke_plans::work::{Progress, Source, WorkItem, some_of};

pub fn check(input: &CheckInput) -> Result<Option<CheckResult>> {
    if input.work.items.is_empty() {
        return Ok(None);
    }
    let item = own_item(input);
    let buckets = buckets(input)?;
    let mut findings = Vec::new();
    for contested in &buckets.contested {
        findings.push(located(
            input,
            &contested.file,
            owned_by_other(contested, item),
        ));
    }
    if !is_planned(item) {
        findings.extend(backlog_notes(input, &buckets.extension)?);
    }
    // The scope as the plan has it: extending an empty one must not make all other files strays.
    if let Some(planned) = input.item().and_then(|item| input.work.get(&item.id))
        && !planned.scope.is_empty()
    {
        for file in &buckets.extension {
            findings.push(located(input, file, outside_scope(input, planned)));
        }
    }
    // An entry that is not understood matters only for a file that no other entry has settled.
    if !buckets.extension.is_empty() {
        for owner in item.into_iter().chain(scope::rivals(&input.work, item)) {
            // A feature's entries are found in prose, and nobody wrote them as patterns.
            if owner.source.is_feature() {
                continue;
            }
            let misspelt = owner
                .scope
                .iter()
                .filter_map(|entry| scope::misspelt(&owner.id, entry));
            for mut finding in misspelt {
                // An issue is in no file.
                if !owner.path.is_empty() {
                    finding = finding.in_file(&owner.path);
                }
                findings.push(finding);
            }
        }
    }
    Ok(Some(CheckResult::ran(CheckName::SCOPE, findings)))
}

/// The changed files by their owners. Work that nobody has started owns none against unplanned work.
pub(super) fn buckets(input: &CheckInput) -> Result<Buckets> {
    buckets_of(input, input.change.paths().collect())
}

/// What the check would say if the change went on to edit `path`, and other work owns it.
pub fn contested(input: &CheckInput, path: &str) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for contested in buckets_of(input, BTreeSet::from([path]))?.contested {
        findings.push(owned_by_other(&contested, own_item(input)).in_file(path));
    }
    Ok(findings)
}

fn buckets_of(input: &CheckInput, paths: BTreeSet<&str>) -> Result<Buckets> {
    let item = own_item(input);
    let mut rivals = Vec::new();
    for rival in scope::rivals(&input.work, item) {
        // Only the records of the few that list a changed file are read.
        if !scope::covered_by_any(rival.owns(), &paths).is_empty()
            && (is_planned(item) || is_started(input, rival)?)
        {
            rivals.push(rival);
        }
    }
    scope::buckets_among(&input.work, item, &rivals, &input.policy.source, paths)
}

/// A bare report of a bug is no plan, so its fix is a hotfix.
fn is_planned(item: Option<&WorkItem>) -> bool {
    item.is_some_and(|it| {
        it.source != Source::Issue || !it.scope.is_empty() || !it.criteria.is_empty()
    })
}

/// A story's file says nothing of its start, so a pull request that is still open counts too.
fn is_started(input: &CheckInput, item: &WorkItem) -> Result<bool> {
    if item.progress != Progress::Pending {
        return Ok(true);
    }
    let mut is_open_by_pull = BTreeMap::new();
    for entry in input.trail.record(&item.id)? {
        is_open_by_pull.insert(entry.pr, entry.event != Event::Closed);
    }
    Ok(is_open_by_pull.into_values().any(|is_open| is_open))
}

/// One note for each item of the backlog that lists some of `unowned`.
fn backlog_notes(input: &CheckInput, unowned: &[String]) -> Result<Vec<Finding>> {
    let paths = unowned.iter().map(String::as_str);
    let listed = scope::buckets(&input.work, None, &input.policy.source, paths)?.contested;
    let mut files_by_owner: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for Contested { file, owner } in listed {
        files_by_owner.entry(owner).or_default().push(file);
    }
    let mut notes = Vec::new();
    for (owner, files) in files_by_owner {
        let text = format!(
            "{owner}, which nobody has started, plans to change {}; add `Task: {owner}` to the body if this is that work",
            some_of(&files)
        );
        let note = Finding::new(rules::SCOPE_BACKLOG, Message::keyed(owner, text));
        notes.push(located(input, &files[0], note));
    }
    Ok(notes)
}

/// The item that the change names. One with a broken plan binds nothing, but its files are no rival's.
fn own_item(input: &CheckInput) -> Option<&WorkItem> {
    match input.binding.spoiled.first() {
        Some(spoiled) => input.work.get(&spoiled.id),
        None => input.item(),
    }
}

fn owned_by_other(Contested { owner, .. }: &Contested, item: Option<&WorkItem>) -> Finding {
    let remedy = match item {
        Some(item) => format!("have a maintainer extend the scope of {}", item.id),
        None => format!("add `Task: {owner}` to the body if this is that work"),
    };
    let text = format!("{owner} is open and owns this file; leave it to {owner}, or {remedy}");
    Finding::new(rules::SCOPE_CONTESTED, Message::keyed(owner, text))
}

fn outside_scope(input: &CheckInput, item: &WorkItem) -> Finding {
    let severity = match input.policy.settings.scope.extension {
        Extension::Warning => Severity::Warning,
        Extension::Error => Severity::Error,
    };
    let message = message!(
        "scope-extension",
        "this file is outside the scope of {id}; undo the edit, or have a maintainer extend the scope",
        id = item.id
    );
    Finding::new(rules::SCOPE_EXTENSION, message).with_severity(severity)
}

/// Points `finding` at the first changed line of `path`, on the side where that name exists.
pub(super) fn located(input: &CheckInput, path: &str, finding: Finding) -> Finding {
    let mut finding = finding.in_file(path);
    let Some(file) = input.change.file(path) else {
        return finding;
    };
    if file.new.as_ref().is_none_or(|new| new.path != path) {
        finding.side = Side::Old;
    }
    // The old name of a renamed file has no lines in the diff.
    if file.path() == path
        && let Some((side, line)) = file.first_changed_line()
    {
        finding.side = side;
        finding.line = Some(line);
    }
    finding
}
