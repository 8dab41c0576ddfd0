//! An admin's override. It covers what could not be checked, never what was checked and failed.

use super::approval::{Outcome, commands_in_force, requests_for_changes, verified_author};
use super::facts::{CommandEntry, Facts};
use super::holds;
use super::record::CHECKS_MEMBER;
use super::refusal::Refusal;
use super::version::{Likeness, Version};
use super::waivers::Waivers;
use jiff::Timestamp;
use yoke_core::domain::{Finding, GateState, Report, Severity, Verdict};
use yoke_plans::trail::{Event, RecordedCommand};

/// The version that an override written at `time` is about.
pub(super) fn overridable_version(facts: &Facts, time: Timestamp) -> Result<Version, Refusal> {
    let shown = match facts.shown_at(time) {
        Some(shown) if shown.head == facts.pull.head => shown,
        _ => return Err(Refusal::HeadNotShown),
    };
    if !matches!(shown.event, Event::Hold { .. }) {
        return Err(Refusal::NoOutage);
    }
    // The council's errors are not known yet, so `apply` looks again.
    let checks = Report::of(Waivers::of(facts).apply_to_all(&facts.checks));
    match checks.findings().find(|finding| is_open_error(finding)) {
        Some(error) => Err(refusal_for(error)),
        None => Ok(Version::of(shown)),
    }
}

/// Turns `outcome` green if an admin overrode this head, and nothing speaks against that.
pub(super) fn apply(facts: &Facts, report: &Report, outcome: &mut Outcome) {
    // When the outage ends in a pass, the override stays in the approval's place.
    let is_undecided = matches!(
        outcome.state,
        GateState::CouldNotRun { .. } | GateState::Waiting { .. } | GateState::NeedsApproval { .. }
    );
    if !is_undecided || facts.pull.draft || !requests_for_changes(facts).is_empty() {
        return;
    }
    let commands = commands_in_force(facts);
    let Some(given) = commands.iter().rfind(|given| is_valid(facts, given)) else {
        return;
    };
    let by = given.by.to_owned();
    let error = report.findings().find(|finding| is_open_error(finding));
    match error.or_else(|| error_hidden_by_outage(facts, report)) {
        Some(error) => {
            let why = refusal_for(error);
            let remark = format!("The override by `{by}` does not count. {why}");
            outcome.remarks.push(remark);
        }
        None => outcome.state = GateState::Overridden { by },
    }
}

fn is_valid(facts: &Facts, given: &CommandEntry) -> bool {
    let entry = given.entry;
    // Without a fingerprint the change could not be read, and the override is of the commit alone.
    matches!(given.command, RecordedCommand::Override { .. })
        && entry.head == facts.pull.head
        && (entry.fingerprint.is_empty() || entry.fingerprint == facts.fingerprint)
        && verified_author(facts, given).is_some_and(|admin| facts.require_admin(admin).is_ok())
}

fn is_open_error(finding: &Finding) -> bool {
    finding.severity >= Severity::Error && finding.stands()
}

fn refusal_for(error: &Finding) -> Refusal {
    Refusal::OpenError {
        rule: error.rule.clone(),
        id: error.id.clone(),
    }
}

/// An error in this change's last verdict, from a check or a member that could not judge it again.
fn error_hidden_by_outage<'a>(facts: &'a Facts, report: &Report) -> Option<&'a Finding> {
    let last = facts.verdict_entries().rfind(|entry| {
        matches!(entry.event, Event::Verdict { .. })
            && facts.likeness_to(entry) != Likeness::Different
    })?;
    let Event::Verdict {
        verdict: Verdict::Bounce | Verdict::Escalate,
        findings,
        feedback,
        ..
    } = &last.event
    else {
        return None;
    };
    let waivers = Waivers::of(facts);
    for said in feedback {
        if has_judged_again(facts, report, &said.member) {
            continue;
        }
        for finding in findings {
            // Holds are worked out from the record, so no outage hides one.
            if said.findings.contains(&finding.id)
                && is_open_error(finding)
                && !holds::is_hold(finding)
                && waivers.lifted_by(finding).is_none()
            {
                return Some(finding);
            }
        }
    }
    None
}

fn has_judged_again(facts: &Facts, report: &Report, member: &str) -> bool {
    if member == CHECKS_MEMBER {
        let checks = Report::of(facts.checks.clone());
        return checks.failure().is_none() && checks.waiting_for().is_none();
    }
    let mut results = report.checks.iter();
    results.any(|result| result.name.as_str() == member && result.verdict().is_some())
}
