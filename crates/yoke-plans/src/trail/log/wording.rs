//! The lines of a record, in words.

use crate::trail::entry::Ruling;
use crate::trail::{Entry, Event, RecordedCommand, Route};
use yoke_core::domain::text::{clip, count};
use yoke_core::domain::{Evidence, Finding, Severity, join_logins};

/// An entry in one line.
pub(in crate::trail) fn headline(entry: &Entry) -> String {
    let at = if entry.head.is_empty() {
        String::new()
    } else {
        format!(" at {}", entry.head.short())
    };
    match &entry.event {
        Event::Verdict { verdict, .. } => format!("{}{at}", verdict.name()),
        Event::Hold { reason, .. } => format!("held: {reason}"),
        Event::Opinion { opinion, .. } => format!(
            "{} ({}) said {}",
            opinion.member,
            opinion.model,
            opinion.verdict.name()
        ),
        Event::Evidence { run, evidence, .. } => {
            format!("evidence of {} from run {run}{at}", subject(evidence))
        }
        Event::Command {
            by,
            own: true,
            command,
            ..
        } => format!("{by} (the author) {}", action(command, &at)),
        Event::Command { by, command, .. } => format!("{by} {}", action(command, &at)),
        Event::PlanDecision {
            item, decision, by, ..
        } => format!("{by} decided on {item}: {}", decision.name()),
        Event::Merge {
            commit,
            by,
            approvers,
            route,
            ..
        } => {
            let how = match route {
                Route::Approved => format!("approved by {}", join_logins(approvers, ", ")),
                Route::Unattended => "with no approval asked for".to_owned(),
                Route::Overridden => "on an admin's override".to_owned(),
                Route::Bypassed => "BYPASSING the gate".to_owned(),
            };
            match commit {
                Some(commit) => format!("merged by {by} as {}, {how}", commit.short()),
                None => format!("merged by {by}, {how}"),
            }
        }
        Event::Author { by, .. } => format!("{by} is one of the authors"),
        Event::Issue(version) => match &version.by {
            Some(by) => format!("#{} is the plan, on the word of {by}", version.issue),
            None => format!("#{} is no plan", version.issue),
        },
        Event::Closed => "closed without a merge".to_owned(),
        Event::Unknown => "something that a later release of Yoke recorded".to_owned(),
    }
}

fn subject(evidence: &Evidence) -> &'static str {
    match (&evidence.tests, &evidence.ui) {
        (Some(_), Some(_)) => "tests and pages",
        (Some(_), None) => "tests",
        (None, Some(_)) => "pages",
        (None, None) => "nothing to run",
    }
}

/// `at` names the head, for the commands that are about one.
fn action(command: &RecordedCommand, at: &str) -> String {
    match command {
        RecordedCommand::Approve => format!("approved{at}"),
        RecordedCommand::Revoke => "revoked their approval".to_owned(),
        RecordedCommand::Reject { reason, .. } => format!("rejected it: {reason}"),
        RecordedCommand::Revise { reason, .. } => format!("asked for a revision: {reason}"),
        RecordedCommand::Escalate { reason, .. } => format!("escalated it: {reason}"),
        RecordedCommand::Waive {
            finding,
            rule,
            reason,
            ..
        } => format!("waived {rule} ({finding}): {reason}"),
        RecordedCommand::Reopen { reason, .. } => format!("reopened it: {reason}"),
        RecordedCommand::Override { reason, .. } => format!("overrode the gate{at}: {reason}"),
        RecordedCommand::ExtendScope { files, reason, .. } => {
            format!("extended the scope by {}: {reason}", files.join(", "))
        }
        RecordedCommand::Review => "asked for a new review".to_owned(),
        RecordedCommand::ApproveBaselines { files, .. } => {
            format!("approved {}", count(files.len(), "baseline"))
        }
        RecordedCommand::Unknown => "gave a command that had no effect".to_owned(),
    }
}

/// The lines that are shown below an entry's headline.
pub(super) fn details(entry: &Entry) -> Vec<String> {
    match &entry.event {
        Event::Verdict {
            findings,
            tokens,
            switched_off,
            unattended,
            ..
        } => {
            let notable = findings
                .iter()
                .filter(|finding| finding.severity > Severity::Info);
            let mut lines: Vec<_> = notable.map(finding_line).collect();
            if let Some(off) = switched_off {
                lines.push(format!("{} switched off", count(off.get(), "finding")));
            }
            lines.extend(unattended.as_ref().map(Ruling::sentence));
            if tokens.total() > 0 {
                lines.push(format!("{} tokens so far", tokens.total()));
            }
            lines
        }
        Event::Opinion { opinion, .. } if !opinion.summary.is_empty() => {
            vec![clip(&opinion.summary, 240)]
        }
        Event::PlanDecision { comment, .. } if !comment.is_empty() => vec![comment.clone()],
        _ => Vec::new(),
    }
}

fn finding_line(finding: &Finding) -> String {
    let mut line = format!("{} {}", finding.severity.name(), finding.rule);
    if let Some(place) = finding.place() {
        line += &format!(" {place}");
    }
    if let Some(person) = &finding.waived_by {
        line += &format!(" (waived by {person})");
    }
    format!("{line}: {}", clip(&finding.message, 160))
}
