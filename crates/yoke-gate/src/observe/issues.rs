//! Binds a pull request to its issues, and puts their texts on record.

use crate::decide::facts::Facts;
use crate::issues::{Read, standing};
use anyhow::Result;
use yoke_checks::CheckInput;
use yoke_core::domain::Note;
use yoke_core::domain::issue::Issue;
use yoke_forge::Forge;
use yoke_plans::source::issues::{IssueVersion, Standing};
use yoke_plans::trail::Event;
use yoke_secrets::Scanner;

/// Gives the versions for the record. `look_up_authors` is called only if there is an issue to weigh.
pub(super) fn bind(
    forge: &dyn Forge,
    input: &mut CheckInput,
    facts: &mut Facts,
    look_up_authors: impl FnOnce(&mut Facts),
) -> Result<Vec<IssueVersion>> {
    let mut versions = Vec::new();
    if !input.needs_issues() {
        return Ok(versions);
    }
    let linked = forge.linked_issues(facts.pull.number).unwrap_or_else(|error| {
        // The cause is only logged: its wording changes from run to run.
        tracing::warn!("cannot read which issues are linked: {error:#}");
        let text = "Issues that were linked by hand could not be read, so only those that the pull request's text names count.".to_owned();
        input.binding.notes.push(Note::Text { text });
        Vec::new()
    });
    let read = Read::named_by(input, &linked, forge)?;
    facts.issues.clone_from(&read.issues);
    if !read.issues.is_empty() {
        look_up_authors(facts);
    }
    let mut standings = Vec::new();
    for issue in &read.issues {
        let standing = standing(issue, &input.trail, |who| {
            if !who.bot {
                let permission = forge.permission(&who.login)?;
                facts
                    .people
                    .permissions
                    .insert(who.login.clone(), permission);
            }
            facts.objection_to_planner(who)
        })?;
        versions.push(version(issue, &standing));
        standings.push(standing);
    }
    read.bind(input, standings)?;
    facts.issue_records.clone_from(&input.binding.issues);
    if !facts.issue_records.is_empty() {
        for (pull, version) in input.trail.issue_versions()? {
            if version.by.is_some() && facts.issue_records.contains(&format!("#{}", version.issue))
            {
                facts.pulls_on_its_issues.extend(pull);
            }
        }
    }
    Ok(versions)
}

fn version(issue: &Issue, standing: &Standing) -> IssueVersion {
    IssueVersion {
        issue: issue.number,
        digest: issue.digest(),
        title: issue.title.clone(),
        text: issue.body.clone(),
        blockers: issue.blockers.clone(),
        closed_blockers: issue.closed_blockers.clone(),
        label: issue.label.as_ref().map(|label| label.id.clone()),
        labelled: standing.labelled,
        by: standing.voucher.clone().ok(),
    }
}

/// Adds a line for each version that this pull request's record does not end on.
pub(super) fn record(versions: Vec<IssueVersion>, facts: &mut Facts, scanner: &Scanner) {
    for mut version in versions {
        version.title = scanner.mask(&version.title);
        version.text = scanner.mask(&version.text);
        let last = facts.lines().rev().find_map(|entry| match &entry.event {
            Event::Issue(last) if last.issue == version.issue => Some(last),
            _ => None,
        });
        if last != Some(&version) {
            facts.remember(facts.entry(Event::Issue(version)));
        }
    }
}

/// Whether the issues that a run has `seen` still read the same.
pub(crate) fn are_unchanged(forge: &dyn Forge, seen: &[Issue], label: &str) -> Result<bool> {
    let numbers: Vec<_> = seen.iter().map(|issue| issue.number).collect();
    let gist = |issue: &Issue| {
        (
            issue.digest(),
            issue.open,
            issue.label.clone(),
            issue.blockers.clone(),
        )
    };
    let now = forge.issues(&numbers, label)?;
    Ok(now.iter().map(gist).eq(seen.iter().map(gist)))
}
