//! Judges a change to the PRD: what it breaks, and what it claims.

use super::CheckInput;
use super::plan::{criteria_kept, introduced};
use anyhow::Result;
use std::collections::HashSet;
use yoke_core::domain::{CheckResult, Finding};
use yoke_plans::source::prd::{self, PATH, Prd, Story};
use yoke_plans::work::{Progress, Source, some_of};

pub fn check(case: &CheckInput) -> Result<Option<CheckResult>> {
    if !case
        .change
        .paths()
        .any(|path| prd::FILES.contains(&path) || path == prd::CONFIG)
    {
        return Ok(None);
    }
    let (before, after) = match (
        Prd::load(&case.change.before)?,
        Prd::load(&case.change.after)?,
    ) {
        (None, None) => return Ok(None),
        (before, after) => (before.unwrap_or_default(), after.unwrap_or_default()),
    };
    let mut findings = introduced(before.problems.findings(), after.problems.findings());
    if before.stories.is_empty() {
        // A new project starts with an empty list.
        findings.retain(|finding| finding.rule != "prd/no-stories");
    }
    if after.unreadable.is_none() {
        findings.extend(claims(case, &before, &after));
        findings.extend(own_story(case, &before, &after));
        findings.extend(dropped(case, &before, &after));
    }
    Ok(Some(CheckResult::ran("prd", findings)))
}

fn passes(story: &Story) -> bool {
    story.item.progress == Progress::Done
}

/// Stories that the change marks as passing without being their work.
fn claims(case: &CheckInput, before: &Prd, after: &Prd) -> Vec<Finding> {
    let recorded = case
        .work
        .items
        .iter()
        .filter(|item| item.progress == Progress::Done);
    let passed = before
        .stories
        .iter()
        .filter(|story| passes(story))
        .map(|story| &story.item);
    let mut allowed: HashSet<_> = recorded
        .chain(passed)
        .chain(case.item())
        .map(|item| item.id.as_str())
        .collect();
    // A story that the change both adds and names is its own, though nothing binds the two.
    if let [named] = &case.binding.missing[..] {
        allowed.insert(&named.id);
    }
    let claimed = after
        .stories
        .iter()
        .filter(|story| passes(story) && !allowed.contains(story.item.id.as_str()));
    if before.stories.is_empty() {
        let ids: Vec<_> = claimed.map(|story| &story.item.id).collect();
        let message = format!(
            "the PRD arrives with {} passing, which nothing has proven; check that",
            some_of(&ids)
        );
        let finding = Finding::warning("prd/unproven", message)
            .in_file(PATH)
            .keyed(yoke_core::domain::digest(&ids));
        return Vec::from_iter((!ids.is_empty()).then_some(finding));
    }
    let claim = |Story {
                     item, passes_line, ..
                 }: &Story| {
        let id = &item.id;
        let message = format!(
            "{id} is marked as passing, but this change is not its work; set `passes: false` again"
        );
        Finding::error("prd/other-story", message).at(PATH, *passes_line)
    };
    claimed.map(claim).collect()
}

fn own_story(case: &CheckInput, before: &Prd, after: &Prd) -> Vec<Finding> {
    let Some(own) = case.item().filter(|item| item.source == Source::Prd) else {
        return Vec::new();
    };
    let [old, new] =
        [before, after].map(|prd| prd.stories.iter().find(|story| story.item.id == own.id));
    let lost = criteria_kept(
        "prd/own-criteria",
        own,
        old.map(|story| &story.item),
        new.map(|story| &story.item),
    );
    lost.into_iter()
        .map(|finding| finding.at(PATH, new.map_or(1, |story| story.line)))
        .collect()
}

/// Open stories that leave the PRD, and with it the gate's protection.
fn dropped(case: &CheckInput, before: &Prd, after: &Prd) -> Option<Finding> {
    let kept: HashSet<_> = after.stories.iter().map(|story| &story.item.id).collect();
    let open = before
        .stories
        .iter()
        .filter(|story| !passes(story))
        .map(|story| &story.item.id);
    let ids: Vec<_> = open
        .filter(|id| !kept.contains(id) && case.item().is_none_or(|own| own.id != **id))
        .collect();
    let message = format!(
        "the change removes {}, still open; check that this work is given up",
        some_of(&ids)
    );
    (!ids.is_empty()).then(|| {
        Finding::warning("prd/removed", message)
            .in_file(PATH)
            .keyed(yoke_core::domain::digest(&ids))
    })
}
