//! What outlives a push: escalations and rejections, until someone lifts them.

use super::facts::{CommandEntry, Facts};
use super::refusal::Refusal;
use super::version::Likeness;
use jiff::Timestamp;
use yoke_core::domain::{CheckName, CheckResult, Finding, Message, Severity, Verdict};
use yoke_core::rules::{self, Rule};
use yoke_plans::trail::{Entry, Event, RecordedCommand};

/// One reason why a pull request is held.
struct Hold {
    rule: Rule,
    /// What a reopening lists to lift it: a blocker's id, a command's source, or `task/<id>`.
    key: String,
    since: Timestamp,
    text: String,
}

/// Whether a finding only repeats an earlier decision.
pub(super) fn is_hold(finding: &Finding) -> bool {
    [
        rules::HOLD_ESCALATED,
        rules::HOLD_REJECTED,
        rules::HOLD_REVISE,
    ]
    .iter()
    .any(|rule| rule.name == finding.rule)
}

/// The holds as a check of their own, but for the blockers that `present` already shows.
pub(super) fn check(facts: &Facts, present: &[CheckResult]) -> Option<CheckResult> {
    let mut findings = Vec::new();
    for hold in holds(facts) {
        let mut shown = present.iter().flat_map(|check| &check.findings);
        if !shown.any(|found| found.id == hold.key && found.severity == Severity::Blocker) {
            findings.push(Finding::new(hold.rule, Message::keyed(hold.key, hold.text)));
        }
    }
    if findings.is_empty() {
        return None;
    }
    Some(CheckResult::ran(CheckName::HOLD, findings))
}

/// What a reopening written at `time` lifts: only what its giver could have seen.
pub(super) fn liftable(facts: &Facts, time: Timestamp) -> Result<Vec<String>, Refusal> {
    let mut keys = Vec::new();
    for hold in holds(facts) {
        if hold.since <= time {
            keys.push(hold.key);
        }
    }
    if keys.is_empty() {
        return Err(Refusal::NothingToReopen);
    }
    Ok(keys)
}

/// The rules of the blockers for which it is still escalated.
pub(super) fn escalating_rules(facts: &Facts) -> Vec<&str> {
    let holds = escalations(facts);
    let mut rules = Vec::new();
    for (_, entry) in &facts.history {
        let Event::Verdict { findings, .. } = &entry.event else {
            continue;
        };
        for finding in findings {
            if holds.iter().any(|hold| hold.key == finding.id) {
                rules.push(finding.rule.as_str());
            }
        }
    }
    rules
}

fn holds(facts: &Facts) -> Vec<Hold> {
    let mut holds = escalations(facts);
    holds.extend(rejections(facts));
    holds
}

/// The escalations that reach this pull request and have not been lifted, each once.
fn escalations(facts: &Facts) -> Vec<Hold> {
    let own_record = facts.record();
    let mut holds = Vec::new();
    let mut is_item_explained = false;
    for (record, entry) in &facts.history {
        // Of several issues only the first has the record, and naming another must shed nothing.
        let is_same_item = *record == own_record
            || facts.issue_records.contains(record)
            || entry
                .pr
                .is_some_and(|number| facts.pulls_on_its_issues.contains(&number));
        let found = escalations_in(facts, entry, is_same_item);
        is_item_explained |=
            is_same_item && (!found.is_empty() || carried_escalation_over(facts, entry));
        holds.extend(found);
    }
    // Unless the record shows why the item is escalated, another tool did it.
    if facts.task_escalated && !is_item_explained {
        holds.push(Hold {
            rule: rules::HOLD_ESCALATED,
            key: item_key(facts),
            since: Timestamp::MIN,
            text: format!("`{own_record}` is escalated."),
        });
    }

    let entries = facts.history.iter().map(|(_, entry)| entry);
    let commands: Vec<_> = entries.filter_map(CommandEntry::of).collect();
    holds.retain(|hold| !commands.iter().any(|given| lifts(facts, given, hold)));
    holds.sort_by(|one, other| (&one.key, one.since).cmp(&(&other.key, other.since)));
    holds.dedup_by(|later, first| later.key == first.key);
    holds
}

fn item_key(facts: &Facts) -> String {
    format!("task/{}", facts.record())
}

/// Whether this verdict escalated the item for holds that the pull request had before it was bound
/// to it, and not because the item was escalated already.
fn carried_escalation_over(facts: &Facts, entry: &Entry) -> bool {
    let Event::Verdict {
        verdict: Verdict::Escalate,
        findings,
        ..
    } = &entry.event
    else {
        return false;
    };
    let item_hold = Finding::new(rules::HOLD_ESCALATED, Message::keyed(item_key(facts), ""));
    facts.owns(entry) && findings.iter().all(|finding| finding.id != item_hold.id)
}

fn lifts(facts: &Facts, given: &CommandEntry, escalation: &Hold) -> bool {
    let RecordedCommand::Reopen { findings, .. } = given.command else {
        return false;
    };
    // On this pull request, the same blocker is the one that was seen, however often it was
    // recorded since. A reopening elsewhere lifts only what came before it.
    findings.contains(&escalation.key) && (facts.owns(given.entry) || given.at >= escalation.since)
}

/// The escalations in one line of any record, if they reach this pull request.
fn escalations_in(facts: &Facts, entry: &Entry, is_same_item: bool) -> Vec<Hold> {
    let Some(branch) = escalated_branch(&entry.event) else {
        return Vec::new();
    };
    // Where the edit is made does not matter here: moving it must not shed the escalation.
    let is_same_change = !entry.fingerprint.is_empty() && entry.fingerprint == facts.fingerprint;
    if !(facts.owns(entry) || is_same_item || is_same_change || branch == facts.branch()) {
        return Vec::new();
    }
    let place = match entry.pr {
        Some(number) if number != facts.pull.number => format!(" in pull request {number}"),
        _ => String::new(),
    };

    let mut holds = Vec::new();
    if let Event::Verdict { findings, .. } = &entry.event {
        for finding in findings {
            if finding.severity == Severity::Blocker && finding.stands() && !is_hold(finding) {
                holds.push(earlier_blocker(finding, entry.at, &place));
            }
        }
    } else if let Some(given) = CommandEntry::of(entry)
        && let RecordedCommand::Escalate { reason, .. } = given.command
    {
        let text = format!("`{}` escalated this{place}: {reason}", given.by);
        holds.push(hold_by_command(rules::HOLD_ESCALATED, &given, text));
    }
    holds
}

/// The branch that `event` escalated, if it is an escalation.
fn escalated_branch(event: &Event) -> Option<&str> {
    match event {
        Event::Verdict {
            verdict: Verdict::Escalate,
            branch,
            ..
        }
        | Event::Command {
            command: RecordedCommand::Escalate { branch, .. },
            ..
        } => Some(branch),
        _ => None,
    }
}

fn earlier_blocker(blocker: &Finding, since: Timestamp, place: &str) -> Hold {
    let file = match &blocker.path {
        Some(path) => format!(" in `{path}`"),
        None => String::new(),
    };
    let Finding { rule, message, .. } = blocker;
    Hold {
        rule: rules::HOLD_ESCALATED,
        key: blocker.id.clone(),
        since,
        text: format!("Escalated earlier{place} for `{rule}`{file}: {message}"),
    }
}

fn hold_by_command(rule: Rule, given: &CommandEntry, text: String) -> Hold {
    Hold {
        rule,
        key: given.source.to_string(),
        since: given.at,
        text,
    }
}

/// The rejections and requests to revise that have not been lifted.
fn rejections(facts: &Facts) -> Vec<Hold> {
    let commands = facts.commands();
    let mut holds = Vec::new();
    for (index, given) in commands.iter().enumerate() {
        let by = given.by;
        let hold = match given.command {
            RecordedCommand::Reject { reason } => {
                let text = format!("`{by}` rejected this: {reason}");
                hold_by_command(rules::HOLD_REJECTED, given, text)
            }
            // A change that cannot be read is not known to have been revised.
            RecordedCommand::Revise { reason }
                if facts.likeness_to(given.entry) != Likeness::Different =>
            {
                let text = format!("`{by}` asked for a revision: {reason}");
                hold_by_command(rules::HOLD_REVISE, given, text)
            }
            _ => continue,
        };
        let is_lifted = commands[index + 1..]
            .iter()
            .any(|later| match later.command {
                RecordedCommand::Approve => later.by == by,
                RecordedCommand::Reopen { findings, .. } => findings.contains(&hold.key),
                _ => false,
            });
        if !is_lifted {
            holds.push(hold);
        }
    }
    holds
}
