//! Holds a change to the work item that it names.

mod exempt;
mod features;
mod issues;
mod missing;
mod unreadable;

pub(crate) use exempt::excuse;
pub use issues::NamedIssue;

use super::CheckInput;
use anyhow::Result;
use yoke_core::domain::{
    CheckName, CheckResult, Finding, Message, Note, Outcome, Severity, Verdict,
};
use yoke_core::{message, rules};
use yoke_plans::source::herder;
use yoke_plans::work::{Progress, Source, Spoiled, Work, WorkItem, some_of};

pub fn check(input: &CheckInput) -> Result<Option<CheckResult>> {
    // `files` is empty only when the two trees are equal: a change that cannot be listed is an error.
    let is_empty = input.change.files.is_empty();
    let only_plans = !is_empty && only_plans(input);

    let mut findings = input.binding.findings.clone();
    findings.extend(issues::conflict(input));
    findings.extend(missing::findings(input, only_plans)?);
    for spoiled in &input.binding.spoiled {
        findings.push(invalid_plan(spoiled, only_plans));
    }
    let is_refused = findings
        .iter()
        .any(|finding| finding.severity >= Severity::Error);
    let unread = issues::unread(input);
    match input.item() {
        Some(item) => {
            findings.extend(obstacles(&input.work, item));
            if only_plans && !item.progress.is_finished() && !item.source.is_feature() {
                findings.extend(completed_by_plans_alone(input, item)?);
            }
        }
        // Its item may be among those issues.
        None if unread.is_some() => {}
        // A change that names an item wrongly has been told so already.
        None if input.policy.settings.work.required && !only_plans && !is_refused => {
            let message = message!(
                "work-required",
                "this repository requires a work item; add a `Task: ID` line to the pull request's body, with an id from `yoke plan ready`"
            );
            let or_issue = match input.policy.settings.work.issues {
                true => ", or `Closes #N` for an issue that is a plan",
                false => "",
            };
            findings.push(Finding::new(
                rules::WORK_REQUIRED,
                message.followed_by(or_issue),
            ));
        }
        None => {}
    }
    findings.extend(features::findings(input, only_plans)?);
    findings.extend(unreadable::finding(input, only_plans)?);
    if is_empty {
        let message = message!(
            "work-empty",
            "the change is empty: its files equal those of the merge base; commit the work, or close it"
        );
        findings.push(Finding::new(rules::WORK_EMPTY, message));
    }
    let mut notes = Vec::from_iter(input.item().and_then(WorkItem::manual_checks));
    notes.extend(crate::criteria::table(input)?);
    notes.extend_from_slice(&input.binding.notes);
    let mut result = CheckResult::ran(CheckName::WORK, findings).with_notes(notes);
    match unread {
        Some(reason) if result.verdict() == Some(Verdict::Pass) => {
            result.outcome = Outcome::NotRun { reason };
        }
        Some(reason) => result.notes.push(Note::Text {
            text: format!("Also, {reason}."),
        }),
        None => {}
    }
    Ok(Some(result))
}

/// Plans and records have to reach the base somehow, and no work item can ask for them.
pub(super) fn only_plans(input: &CheckInput) -> bool {
    let others: Vec<_> = input
        .change
        .paths()
        .filter(|path| !input.work.is_plan_file(path))
        .collect();
    if others.is_empty() {
        return true;
    }
    // A fold also brings pictures, which are no plan files.
    let folded = super::policy::folded(input);
    others.into_iter().all(|path| folded.contains(path))
}

fn invalid_plan(Spoiled { id, flaw }: &Spoiled, only_plans: bool) -> Finding {
    // A change of plans alone may be the one that mends it.
    let (severity, remedy) = if only_plans {
        (Severity::Warning, "this change counts as unbound")
    } else {
        (Severity::Error, "mend it in a pull request of its own")
    };
    let text = format!(
        "the plan of {id} is broken on the base, so {remedy}: {}",
        flaw.error
    );
    let message = Message::keyed(format!("{id}{}", flaw.error.problem), text);
    Finding::new(rules::WORK_INVALID_PLAN, message).with_severity(severity)
}

/// What keeps the item from being worked on now. An escalation is the gate's to judge.
fn obstacles(work: &Work, item: &WorkItem) -> Vec<Finding> {
    if let Some(message) = why_finished(work, item) {
        return vec![Finding::new(rules::WORK_FINISHED, message)];
    }
    let mut findings = Vec::new();
    if item.progress == Progress::Blocked {
        let message = message!(
            "work-blocked",
            "{noun} {id} is {status}; settle that, and let this change take it out of that status",
            noun = item.source.noun(),
            id = item.id,
            status = item.status
        );
        findings.push(Finding::new(rules::WORK_BLOCKED, message));
    }
    let delivered = work.delivered();
    for need in item
        .needs
        .iter()
        .filter(|need| !delivered.contains(need.as_str()))
    {
        let state = match work.get(need) {
            Some(other) if other.progress == Progress::Rejected => {
                "was rejected; change the plan".to_owned()
            }
            Some(other) => format!("is not done ({}); merge that first", other.status),
            None if item.source == Source::Issue => "is still open; close that first".to_owned(),
            None => "is not on the base; merge its plan and its work first".to_owned(),
        };
        // A waiver outlasts the other item's progress.
        let message = Message::keyed(
            format!("{} {need}", item.id),
            format!("{} depends on {need}, which {state}", item.id),
        );
        findings.push(Finding::new(rules::WORK_DEPENDENCY, message));
    }
    findings
}

fn why_finished(work: &Work, item: &WorkItem) -> Option<Message> {
    let (noun, id) = (item.source.noun(), &item.id);
    if item.progress.is_finished() {
        return Some(message!(
            "work-finished",
            "{noun} {id} is finished ({status}); plan further work as a new {noun}",
            noun,
            id,
            status = item.status
        ));
    }
    let successors = work.successors().remove(id.as_str())?;
    let ids: Vec<_> = successors.iter().map(|successor| &successor.id).collect();
    Some(message!(
        "work-superseded",
        "{noun} {id} is superseded by {successors}; name that in a `Task:` line",
        noun,
        id,
        successors = some_of(&ids)
    ))
}

/// "DEMO-1: widen the scope" is a natural title for an edit to a plan, and it binds the change to DEMO-1.
fn completed_by_plans_alone(input: &CheckInput, item: &WorkItem) -> Result<Option<Finding>> {
    // The merge leaves a plan as it is if the change blocks or rejects it.
    let statuses = herder::statuses(&input.change.after, &input.work.plan_dir)?;
    if statuses
        .iter()
        .any(|row| row.id == item.id && row.status.needs_reason())
    {
        return Ok(None);
    }
    let message = message!(
        "work-plans-only",
        "the change edits only plans, yet its merge completes {id}; unless that work is done, take {id} out of the title, the branch's name and any `Task:` line",
        id = item.id
    );
    Ok(Some(Finding::new(rules::WORK_PLANS_ONLY, message)))
}
