//! Judges a change to the PRD: what it breaks, and what it claims.

use super::CheckInput;
use super::plan::criteria;
use anyhow::Result;
use std::collections::HashSet;
use yoke_core::domain::{CheckName, CheckResult, Finding, Message, digest};
use yoke_core::{message, rules};
use yoke_plans::source::prd::{self, PATH, Prd, Story};
use yoke_plans::work::{Progress, Source, introduced, some_of};

pub fn check(input: &CheckInput) -> Result<Option<CheckResult>> {
    if !input
        .change
        .paths()
        .any(|path| prd::FILES.contains(&path) || path == prd::CONFIG)
    {
        return Ok(None);
    }
    let (before, after) = match (
        Prd::load(&input.change.before)?,
        Prd::load(&input.change.after)?,
    ) {
        (None, None) => return Ok(None),
        (before, after) => (before.unwrap_or_default(), after.unwrap_or_default()),
    };
    let mut findings = introduced(before.problems.findings(), after.problems.findings());
    if before.stories.is_empty() {
        // A new project starts with an empty list.
        findings.retain(|finding| finding.rule != rules::PRD_NO_STORIES.name);
    }
    // A PRD that cannot be read claims nothing, and the lint has refused it.
    if after.unreadable.is_none() {
        findings.extend(claims(input, &before, &after));
        findings.extend(own_criteria(input, &before, &after));
        findings.extend(removed(input, &before, &after));
    }
    Ok(Some(CheckResult::ran(CheckName::PRD, findings)))
}

/// Stories that the change marks as passing without being their work.
fn claims(input: &CheckInput, before: &Prd, after: &Prd) -> Vec<Finding> {
    let allowed = may_pass(input, before);
    let mut findings = Vec::new();
    let mut unproven = Vec::new();
    for story in &after.stories {
        let id = &story.item.id;
        if !story.passes() || allowed.contains(id) {
            continue;
        }
        // A first PRD may record work from before Yoke. An unreadable one is no first PRD: only what
        // its text still shows as passing is left to the approver.
        let is_for_the_approver = match &before.unreadable {
            Some(old) => old.passing.contains(id),
            None => before.stories.is_empty(),
        };
        if is_for_the_approver {
            unproven.push(id);
        } else {
            let message = message!(
                "prd-other-story",
                "{id} is marked as passing, but this change is not its work; set `passes: false` again",
                id
            );
            findings
                .push(Finding::new(rules::PRD_OTHER_STORY, message).at(PATH, story.passes_line));
        }
    }
    if !unproven.is_empty() {
        let text = format!(
            "the PRD arrives with {} passing, which nothing has proven; check that",
            some_of(&unproven)
        );
        findings.push(
            Finding::new(rules::PRD_UNPROVEN, Message::keyed(digest(&unproven), text))
                .in_file(PATH),
        );
    }
    findings
}

/// The stories that passed before or by the trail, and the change's own.
fn may_pass<'a>(input: &'a CheckInput, before: &'a Prd) -> HashSet<&'a String> {
    let known = input
        .work
        .items
        .iter()
        .chain(before.stories.iter().map(|story| &story.item));
    let mut ids: HashSet<_> = known
        .filter(|item| item.progress == Progress::Done)
        .map(|item| &item.id)
        .collect();
    ids.extend(input.item().map(|item| &item.id));
    // A story that the change both adds and names is its own, though nothing binds the two.
    if let [named] = &input.binding.missing[..] {
        ids.insert(&named.id);
    }
    ids
}

fn own_criteria(input: &CheckInput, before: &Prd, after: &Prd) -> Vec<Finding> {
    let Some(own) = input.item().filter(|item| item.source == Source::Prd) else {
        return Vec::new();
    };
    let (old, new) = (story(before, &own.id), story(after, &own.id));
    let lost = criteria::lost(
        rules::PRD_OWN_CRITERIA,
        own,
        old.map(|story| &story.item),
        new.map(|story| &story.item),
    );
    let line = new.map_or(1, |story| story.line);
    lost.into_iter()
        .map(|finding| finding.at(PATH, line))
        .collect()
}

fn story<'a>(prd: &'a Prd, id: &str) -> Option<&'a Story> {
    prd.stories.iter().find(|story| story.item.id == id)
}

/// Open stories that leave the PRD, and with it the gate's protection.
fn removed(input: &CheckInput, before: &Prd, after: &Prd) -> Option<Finding> {
    let mut accounted_for: HashSet<_> = after.stories.iter().map(|story| &story.item.id).collect();
    // The removal of the change's own story is an error of its own.
    accounted_for.extend(input.item().map(|own| &own.id));
    let open = before
        .stories
        .iter()
        .filter(|story| !story.passes())
        .map(|story| &story.item.id);
    let ids: Vec<_> = open.filter(|id| !accounted_for.contains(id)).collect();
    if ids.is_empty() {
        return None;
    }
    let text = format!(
        "the change removes {}, still open; check that this work is given up",
        some_of(&ids)
    );
    Some(Finding::new(rules::PRD_REMOVED, Message::keyed(digest(&ids), text)).in_file(PATH))
}
