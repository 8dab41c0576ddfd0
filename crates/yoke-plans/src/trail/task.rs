//! What the lines of a record mean for a Cloverleaf task: its status, events, feedback and classes.

use super::draft::{Actor, Draft};
use super::entry::Feedback;
use super::{Entry, Event, RecordedCommand, Route, planning};
use crate::source::cloverleaf::{Item, MERGED_MARK, progress};
use crate::work::Progress;
use anyhow::Result;
use serde_json::{Value, json};
use yoke_core::domain::council::CouncilResult;
use yoke_core::domain::{Finding, Verdict, short};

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
    let place = place(entry);
    match &entry.event {
        Event::Verdict { .. } if repeats(earlier, entry) => {}
        Event::Verdict {
            verdict,
            findings,
            feedback,
            council,
            ..
        } => {
            write_feedback(draft, &task.id, feedback, findings)?;
            for result in council
                .iter()
                .filter(|result| is_advisory(result) && result.gate.starts_with("task."))
            {
                draft.feedback(&task.id, "c", &advice(result))?;
            }
            let next = match verdict {
                Verdict::Pass => "council",
                Verdict::Bounce => "implementing",
                Verdict::Escalate => "escalated",
            };
            if draft.walk(task, "council", &place)? {
                draft.walk(task, next, &format!("{}: {place}", verdict.name()))?;
            }
        }
        Event::Command {
            by,
            own,
            command: RecordedCommand::Escalate { reason, .. },
            ..
        } => {
            // An author may be an agent under its owner's login, so only others count as people.
            let actor = if *own || !is_person(by) {
                Actor::agent(if by.is_empty() { "yoke" } else { by })
            } else {
                Actor::human(by)
            };
            draft.step(task, "escalated", &actor, reason)?;
        }
        Event::Merge {
            route: Route::Bypassed,
            ..
        } => {}
        Event::Merge {
            approvers, route, ..
        } => {
            let note = match route {
                Route::Overridden => format!("overridden by an admin: {place}"),
                _ if approvers.is_empty() => format!("merged with no approval: {place}"),
                _ => place,
            };
            if let Some(person) = merger(entry)
                && draft.walk(task, "final-gate", &note)?
            {
                for approver in approvers.iter().filter(|approver| is_person(approver)) {
                    draft.decision(task, "approve", approver, &note)?;
                }
                draft.step(task, "merged", &Actor::human(person), &note)?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// Whether `entry` only says again what the last verdict said, as after an outage. That is no new round.
fn repeats(earlier: &[Entry], entry: &Entry) -> bool {
    fn gist(line: &Entry) -> Option<impl PartialEq + '_> {
        let Event::Verdict {
            verdict, feedback, ..
        } = &line.event
        else {
            return None;
        };
        Some((line.pr, &line.head, &line.fingerprint, verdict, feedback))
    }
    earlier.iter().rev().find_map(gist) == gist(entry)
}

/// Completes what a merged task was the last part of.
pub(super) fn conclude(draft: &mut Draft, task: &Item) -> Result<()> {
    if task.is_merged() {
        planning::complete_above(draft, task)
    } else {
        Ok(())
    }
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
            set_security_verdict(task, council)?;
        }
        Event::Command {
            command: RecordedCommand::ExtendScope { files, .. },
            ..
        } => drop(task.extend_scope(files)?),
        Event::Merge { route, commit, .. } if *route != Route::Bypassed => {
            // The branch may have brought its own copy of the task, with its own claims.
            set_security_verdict(task, &[])?;
            let own = || earlier.iter().filter(|line| line.pr == entry.pr);
            for line in own().filter(|line| matches!(line.event, Event::Command { .. })) {
                annotate(task, &[], line)?;
            }
            let judged = own().rfind(|line| {
                matches!(line.event, Event::Verdict { .. }) && line.fingerprint == entry.fingerprint
            });
            if let Some(
                line @ Entry {
                    event: Event::Verdict { findings, .. },
                    ..
                },
            ) = judged
            {
                annotate(task, &[], line)?;
                let outside = findings
                    .iter()
                    .filter(|finding| finding.rule == "scope/extension");
                task.extend_scope(
                    &outside
                        .filter_map(|finding| finding.path.clone())
                        .collect::<Vec<_>>(),
                )?;
            }
            if merger(entry).is_none() {
                task.set(MERGED_MARK, commit.as_ref().unwrap_or(&entry.head).as_str())?;
            }
        }
        _ => {}
    }
    Ok(())
}

fn set_security_verdict(task: &mut Item, council: &[CouncilResult]) -> Result<()> {
    let security = council
        .iter()
        .filter(|result| !is_advisory(result))
        .find_map(|result| result.security.as_ref());
    let verdict = match security {
        Some(security) if security.gating_verdict_set == Some(Verdict::Pass) => Some("pass"),
        Some(security) => ["bounce", "escalate"]
            .into_iter()
            .find(|name| security.member_verdict == *name),
        None => None,
    };
    if verdict.is_some() || !task.value["security_review_verdict"].is_null() {
        task.set("/security_review_verdict", verdict)?;
    }
    Ok(())
}

/// The person who answers for a merge: the first approver, else whoever merged.
fn merger(entry: &Entry) -> Option<&str> {
    let Event::Merge {
        by,
        by_bot,
        approvers,
        ..
    } = &entry.event
    else {
        return None;
    };
    approvers
        .iter()
        .chain((!by_bot).then_some(by))
        .map(String::as_str)
        .find(|login| is_person(login))
}

pub(super) fn is_person(login: &str) -> bool {
    !login.is_empty() && !login.ends_with("[bot]")
}

pub(super) fn is_advisory(result: &CouncilResult) -> bool {
    result.mode.as_deref() == Some("advisory")
}

/// Where an entry happened, as an event's reason.
fn place(entry: &Entry) -> String {
    let pull = entry.pr.map_or_else(
        || "local change".to_owned(),
        |number| format!("pull request #{number}"),
    );
    if entry.head.is_empty() {
        pull
    } else {
        format!("{pull} at {}", short(&entry.head))
    }
}

fn write_feedback(
    draft: &mut Draft,
    task: &str,
    feedback: &[Feedback],
    findings: &[Finding],
) -> Result<()> {
    for said in feedback {
        let own = findings
            .iter()
            .filter(|finding| said.findings.contains(&finding.id));
        draft.feedback(
            task,
            &prefix(&said.member),
            &envelope(said.verdict, &said.summary, own.map(finding).collect()),
        )?;
    }
    Ok(())
}

/// An advisory council's feedback.
pub(super) fn advice(result: &CouncilResult) -> Value {
    envelope(result.final_verdict, &result.rationale, Vec::new())
}

fn envelope(verdict: Verdict, summary: &str, findings: Vec<Value>) -> Value {
    let summary = if summary.is_empty() {
        verdict.name()
    } else {
        summary
    };
    json!({"verdict": verdict, "summary": summary, "findings": findings})
}

fn finding(finding: &Finding) -> Value {
    let message = if finding.message.is_empty() {
        &finding.rule
    } else {
        &finding.message
    };
    let mut value = json!({"severity": finding.severity, "message": message, "rule": finding.rule});
    if let Some(path) = &finding.path {
        value["location"]["file"] = path.as_str().into();
        if let Some(line) = finding.line.filter(|line| *line > 0) {
            value["location"]["line"] = line.into();
        }
    }
    if let Some(suggestion) = &finding.suggestion {
        value["suggestion"] = suggestion.as_str().into();
    }
    value["metadata"]["id"] = finding.id.as_str().into();
    if let Some(quote) = finding
        .excerpt
        .as_deref()
        .filter(|_| finding.rule.split('/').next() == Some("review"))
    {
        value["metadata"]["quote"] = quote.into();
    }
    if let Some(person) = &finding.waived_by {
        value["metadata"]["waived_by"] = person.as_str().into();
    }
    value
}

/// A custom member's id is its prefix, made safe for a file name and kept apart from the number.
fn prefix(member: &str) -> String {
    if ["reviewer", "security", "ui", "qa"].contains(&member) {
        return member[..1].to_owned();
    }
    let safe = |c: char| {
        if c.is_ascii_alphanumeric() || c == '_' {
            c.to_ascii_lowercase()
        } else {
            '-'
        }
    };
    let name: String = member.chars().take(40).map(safe).collect();
    if name.ends_with(|c: char| !c.is_ascii_digit()) {
        name
    } else {
        name + "-"
    }
}
