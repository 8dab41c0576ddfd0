//! Judges a change to the Herder plans: what it breaks, and what it claims.

use crate::CheckInput;
use anyhow::Result;
use std::collections::HashSet;
use yoke_core::change::Snapshot;
use yoke_core::domain::{Finding, Message, Severity, digest};
use yoke_core::input::{self, InputError};
use yoke_core::rules;
use yoke_plans::source::herder::{Folder, INDEX, Status};
use yoke_plans::work::{Progress, introduced, some_of};

pub(super) fn findings(input: &CheckInput) -> Result<Vec<Finding>> {
    let before = Folder::load(&input.change.before, &input.work.plan_dir)?.unwrap_or_default();
    let after = Folder::load(&input.change.after, &input.work.plan_dir)?.unwrap_or_default();
    let index = format!("{}/{INDEX}", input.work.plan_dir);
    let mut findings = introduced(lint(&before), lint(&after));
    // Where the old index has rows, the policy check compares each status with its old one.
    if before.plans.is_empty() {
        findings.extend(
            unproven(input, &before, &after, &index)?.map(|finding| finding.in_file(&index)),
        );
    }
    findings.extend(removed(input, &before, &after).map(|finding| finding.in_file(&index)));
    Ok(findings)
}

fn lint(folder: &Folder) -> Vec<Finding> {
    [folder.problems.findings(), folder.length_issues()].concat()
}

/// Plans that arrive as DONE. A first folder may record work from before Yoke.
fn unproven(
    input: &CheckInput,
    before: &Folder,
    after: &Folder,
    index: &str,
) -> Result<Option<Finding>> {
    let mut ids = Vec::new();
    for plan in &after.plans {
        let is_on_record = input
            .work
            .get(&plan.id)
            .is_some_and(|item| item.progress == Progress::Done);
        if plan.status == Status::Done && !is_on_record {
            ids.push(&plan.id);
        }
    }
    if ids.is_empty() {
        return Ok(None);
    }
    let text = format!(
        "the plans arrive with {} DONE, which nothing has proven; check that",
        some_of(&ids)
    );
    let finding = Finding::new(rules::PLAN_UNPROVEN, Message::keyed(digest(&ids), text));
    // Plans whose index could not be read are no first folder. Only what its text still shows as DONE
    // is left to the approver.
    if !before.unindexed.is_empty() {
        let old_index = lenient_text(&input.change.before, index)?;
        let done: Vec<_> = old_index
            .lines()
            .filter(|line| line.contains(Status::Done.name()))
            .collect();
        if !ids.iter().all(|id| {
            done.iter()
                .any(|line| first_number(line) == id.parse().ok())
        }) {
            return Ok(Some(finding.with_severity(Severity::Error)));
        }
    }
    Ok(Some(finding))
}

/// Empty for a file that is missing, too large or a link.
fn lenient_text(files: &Snapshot, path: &str) -> Result<String> {
    match files.bytes(path, input::MAX_FILE) {
        Ok(bytes) => Ok(input::decode(&bytes.unwrap_or_default()).into_owned()),
        Err(error) if error.is::<InputError>() => Ok(String::new()),
        Err(error) => Err(error),
    }
}

fn first_number(line: &str) -> Option<u32> {
    line.split(|c: char| !c.is_ascii_digit())
        .find(|digits| !digits.is_empty())?
        .parse()
        .ok()
}

/// Open plans that leave the folder, and with it the gate's protection.
fn removed(input: &CheckInput, before: &Folder, after: &Folder) -> Option<Finding> {
    let mut accounted_for: HashSet<_> = after.plans.iter().map(|plan| &plan.id).collect();
    // A plan that has lost only its row, and the change's own, have errors of their own.
    accounted_for.extend(&after.unindexed);
    accounted_for.extend(input.item().map(|own| &own.id));
    let open = before
        .plans
        .iter()
        .filter(|plan| !plan.status.progress().is_finished());
    let ids: Vec<_> = open
        .map(|plan| &plan.id)
        .filter(|id| !accounted_for.contains(id))
        .collect();
    if ids.is_empty() {
        return None;
    }
    let text = format!(
        "the change removes plan {}, still open; check that this work is given up",
        some_of(&ids)
    );
    Some(Finding::new(
        rules::PLAN_REMOVED,
        Message::keyed(digest(&ids), text),
    ))
}
