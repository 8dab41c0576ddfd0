//! What the lines of a record mean for a Cloverleaf task: its status, events, feedback and classes.

use super::draft::{Actor, Draft};
use super::entry::Feedback;
use super::feedback::{self, ADVISORY_PREFIX, Envelope, is_advisory};
use super::{Entry, Event, RecordedCommand, Route};
use crate::source::cloverleaf::{
    Decision, Item, ItemStatus, MERGED_MARK, SECURITY_VERDICT, progress,
};
use crate::work::Progress;
use anyhow::Result;
use yoke_core::domain::council::CouncilResult;
use yoke_core::domain::{CommitSha, Fingerprint, Login, Verdict};
use yoke_core::rules;

/// Carries `entry` over to `task`. `earlier` is the record before it.
pub(super) fn apply(
    draft: &mut Draft,
    task: &mut Item,
    earlier: &[Entry],
    entry: &Entry,
) -> Result<()> {
    if !is_open(task) {
        return Ok(());
    }
    annotate(task, earlier, entry)?;
    draft.save(task)?;
    match &entry.event {
        Event::Verdict { .. } if repeats_last_verdict(earlier, entry) => {}
        Event::Verdict {
            verdict,
            findings,
            feedback,
            council,
            ..
        } => {
            for said in feedback {
                draft.add_feedback(
                    &task.id,
                    &feedback::prefix(&said.member),
                    &Envelope::of_member(said, findings),
                )?;
            }
            for result in council {
                if is_advisory(result) && result.gate.starts_with("task.") {
                    draft.add_feedback(&task.id, ADVISORY_PREFIX, &Envelope::of_advice(result))?;
                }
            }
            follow_verdict(draft, task, *verdict, &place(entry))?;
        }
        Event::Command {
            by,
            own,
            command: RecordedCommand::Escalate { reason, .. },
            ..
        } => {
            let actor = if by.is_empty() {
                Actor::yoke()
            } else if *own || !is_person(by) {
                // An author may be an agent under its owner's login, so only others count as people.
                Actor::agent(by)
            } else {
                Actor::human(by)
            };
            draft.step(task, ItemStatus::Escalated, &actor, reason)?;
        }
        Event::Merge {
            approvers, route, ..
        } if *route != Route::Bypassed => {
            follow_merge(draft, task, entry, approvers, *route)?;
        }
        _ => {}
    }
    Ok(())
}

/// Every verdict is given at the council, so the task goes there first.
fn follow_verdict(draft: &mut Draft, task: &mut Item, verdict: Verdict, place: &str) -> Result<()> {
    let next = match verdict {
        Verdict::Pass => ItemStatus::Council,
        Verdict::Bounce => ItemStatus::Implementing,
        Verdict::Escalate => ItemStatus::Escalated,
    };
    if draft.walk(task, ItemStatus::Council, place)? {
        draft.walk(task, next, &format!("{}: {place}", verdict.name()))?;
    }
    Ok(())
}

fn follow_merge(
    draft: &mut Draft,
    task: &mut Item,
    merge: &Entry,
    approvers: &[Login],
    route: Route,
) -> Result<()> {
    // Only a person may take the last edge. Without one, the task has got its mark instead.
    let Some(person) = responsible_person(merge) else {
        return Ok(());
    };
    let place = place(merge);
    let note = match route {
        Route::Overridden => format!("overridden by an admin: {place}"),
        _ if approvers.is_empty() => format!("merged with no approval: {place}"),
        _ => place,
    };
    if draft.walk(task, ItemStatus::FinalGate, &note)? {
        for approver in approvers.iter().filter(|approver| is_person(approver)) {
            draft.add_decision(task, Decision::Approve, approver, &note)?;
        }
        draft.step(task, ItemStatus::Merged, &Actor::human(person), &note)?;
    }
    Ok(())
}

/// What makes two verdicts one round.
#[derive(PartialEq)]
struct Round<'a> {
    pr: Option<u64>,
    head: &'a CommitSha,
    fingerprint: &'a Fingerprint,
    verdict: Verdict,
    feedback: &'a [Feedback],
}

impl<'a> Round<'a> {
    fn of(entry: &'a Entry) -> Option<Self> {
        let Event::Verdict {
            verdict, feedback, ..
        } = &entry.event
        else {
            return None;
        };
        Some(Self {
            pr: entry.pr,
            head: &entry.head,
            fingerprint: &entry.fingerprint,
            verdict: *verdict,
            feedback,
        })
    }
}

/// Whether `entry` only says again what the last verdict said, as after an outage. That is no new round.
fn repeats_last_verdict(earlier: &[Entry], entry: &Entry) -> bool {
    earlier.iter().rev().find_map(Round::of) == Round::of(entry)
}

pub(super) fn is_open(task: &Item) -> bool {
    matches!(progress(task), Progress::Pending | Progress::Active)
}

/// Sets the fields that no event carries. Doing it twice changes nothing more.
pub(super) fn annotate(task: &mut Item, earlier: &[Entry], entry: &Entry) -> Result<()> {
    match &entry.event {
        Event::Verdict {
            council,
            high_security,
            ..
        } => {
            if *high_security {
                task.set("/security_class", "high")?;
            }
            set_security_verdict(task, security_verdict(council))?;
        }
        Event::Command {
            command: RecordedCommand::ExtendScope { files, .. },
            ..
        } => {
            task.extend_scope(files)?;
        }
        Event::Merge { commit, .. } if entry.completes() => {
            annotate_afresh(task, earlier, entry)?;
            if responsible_person(entry).is_none() {
                task.set(MERGED_MARK, commit.as_deref().unwrap_or(&entry.head))?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// The branch may have brought its own copy of the task, with its own claims. So at the merge, the
/// fields are set again from the record.
fn annotate_afresh(task: &mut Item, earlier: &[Entry], merge: &Entry) -> Result<()> {
    set_security_verdict(task, None)?;
    let mut last_verdict = None;
    for line in earlier.iter().filter(|line| line.pr == merge.pr) {
        match &line.event {
            Event::Command { .. } => annotate(task, &[], line)?,
            Event::Verdict { findings, .. } if line.fingerprint == merge.fingerprint => {
                last_verdict = Some((line, findings))
            }
            _ => {}
        }
    }
    if let Some((line, findings)) = last_verdict {
        annotate(task, &[], line)?;
        // The files that it changed outside its scope were accepted with the merge.
        let strays = findings
            .iter()
            .filter(|finding| finding.rule == rules::SCOPE_EXTENSION.name);
        task.extend_scope(&Vec::from_iter(
            strays.filter_map(|finding| finding.path.clone()),
        ))?;
    }
    Ok(())
}

/// A pass counts only where the council itself recorded it as the gating verdict.
fn security_verdict(council: &[CouncilResult]) -> Option<Verdict> {
    let security = council
        .iter()
        .filter(|result| !is_advisory(result))
        .find_map(|result| result.security.as_ref())?;
    if security.gating_verdict_set == Some(Verdict::Pass) {
        return Some(Verdict::Pass);
    }
    [Verdict::Bounce, Verdict::Escalate]
        .into_iter()
        .find(|verdict| security.member_verdict == verdict.name())
}

fn set_security_verdict(task: &mut Item, verdict: Option<Verdict>) -> Result<()> {
    // A task that never had the field does not gain a `null`.
    if verdict.is_some() || task.fields().get(SECURITY_VERDICT).is_some() {
        task.set(SECURITY_VERDICT, verdict.map(Verdict::name))?;
    }
    Ok(())
}

/// The person who answers for a merge: the first approver, else whoever merged.
fn responsible_person(entry: &Entry) -> Option<&Login> {
    let Event::Merge {
        by,
        by_bot,
        approvers,
        ..
    } = &entry.event
    else {
        return None;
    };
    match approvers.iter().find(|login| is_person(login)) {
        Some(approver) => Some(approver),
        None if !by_bot && is_person(by) => Some(by),
        None => None,
    }
}

pub(super) fn is_person(login: &Login) -> bool {
    !login.is_empty() && !login.ends_with("[bot]")
}

/// Where an entry happened, as an event's reason.
fn place(entry: &Entry) -> String {
    let mut place = match entry.pr {
        Some(number) => format!("pull request #{number}"),
        None => "local change".to_owned(),
    };
    if !entry.head.is_empty() {
        place += &format!(" at {}", entry.head.short());
    }
    place
}
