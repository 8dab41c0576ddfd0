//! The gate's decision: from [`Facts`] to a state and to new lines for the record, with no I/O.
//!
//! For an open pull request the caller applies the new [`commands`], runs the council if
//! [`council_request`] asks for it, and calls [`decide`]. For any other there is [`merge`].

mod approval;
mod approved_version;
pub mod commands;
mod enforced;
pub mod facts;
mod holds;
pub mod merge;
mod overrides;
mod pending;
mod people;
mod record;
mod refusal;
pub(crate) mod reply;
pub(crate) mod risk;
mod source;
pub mod syntax;
#[cfg(test)]
mod tests;
pub(crate) mod unattended;
mod version;
mod waivers;

pub use approval::verified_author;
pub use pending::pending_commands;
pub use source::Post;

use approval::Outcome;
use facts::{CommandEntry, Facts};
use record::Unfinished;
use version::Likeness;
use waivers::Waivers;
use yoke_core::domain::council::Opinion;
use yoke_core::domain::{CheckResult, Decision, GateState, Report, Verdict};
use yoke_council::{CouncilRun, Memory};
use yoke_plans::trail::{Event, RecordedCommand};

// Each of these completes "waiting for …".
const DRAFT: &str = "the draft to be marked ready";
const INVITATION: &str =
    "a maintainer to comment `/yoke review`, since this comes from an outsider's fork";
const HOLD: &str = "the hold to be lifted";

/// The checks' results and what the council should remember. `None` if the checks did not pass, so
/// that no model is paid.
pub fn council_request(facts: &Facts) -> Option<(Vec<CheckResult>, Memory)> {
    let report = Report::of(checks(facts));
    if !report.passed() {
        return None;
    }
    let memory = Memory {
        opinions: recorded_opinions(facts),
        waived: Waivers::of(facts).into_map(),
        hold: reason_not_to_pay(facts, &report).map(str::to_owned),
    };
    Some((report.checks, memory))
}

fn recorded_opinions(facts: &Facts) -> Vec<Opinion> {
    let mut opinions: Vec<Opinion> = Vec::new();
    for entry in facts.lines() {
        // `/yoke review` pays for another try.
        if CommandEntry::of(entry).is_some_and(|given| *given.command == RecordedCommand::Review) {
            for opinion in &mut opinions {
                opinion.failure = None;
            }
        }
        let Event::Opinion { opinion } = &entry.event else {
            continue;
        };
        let mut opinion = Opinion::clone(opinion);
        // The council knows a change by its fingerprint, and would take a moved edit for the one
        // that it has read. Such an opinion still counts towards the budget.
        if entry.fingerprint == facts.fingerprint && facts.likeness_to(entry) != Likeness::Same {
            opinion.key.clear();
        }
        opinions.push(opinion);
    }
    opinions
}

/// What must happen before a model is called. Recorded opinions count meanwhile.
fn reason_not_to_pay(facts: &Facts, checks: &Report) -> Option<&'static str> {
    if facts.pull.draft {
        return Some(DRAFT);
    }
    let is_invited = facts
        .commands()
        .iter()
        .any(|given| *given.command == RecordedCommand::Review);
    if facts.is_from_outsider() && !is_invited {
        return Some(INVITATION);
    }
    if holds::check(facts, &checks.checks).is_some() {
        return Some(HOLD);
    }
    None
}

/// Decides, and adds to `facts` the lines that the record lacks. Deciding again adds nothing.
pub fn decide(facts: &mut Facts, council: &CouncilRun) -> Decision {
    for opinion in &council.fresh {
        let opinion = Box::new(opinion.clone());
        facts.remember(facts.entry(Event::Opinion { opinion }));
    }
    let report = report(facts, council);

    // An objection that is known says more than whatever could not be checked beside it.
    let stopped = if let Some(state) = objection(facts, &report) {
        record::add_verdict(facts, &report, council);
        Some(state)
    } else if let Some(unfinished) = unfinished(facts, &report) {
        record::add_hold(facts, &unfinished);
        Some(unfinished.state())
    } else {
        record::add_verdict(facts, &report, council);
        None
    };
    let mut outcome = match stopped {
        Some(state) => Outcome {
            state,
            remarks: Vec::new(),
        },
        None => approval::decide(facts, &report),
    };
    overrides::apply(facts, &report, &mut outcome);
    if !outcome.state.is_green() {
        outcome.remarks.extend(commands::postponed(facts));
    }

    tracing::info!(
        pull = facts.pull.number,
        head = facts.pull.head.as_str(),
        state = <&str>::from(&outcome.state),
        "decided"
    );
    Decision {
        head: facts.pull.head.clone(),
        advisory: enforced::is_advisory(facts, &report),
        report,
        state: outcome.state,
        remarks: outcome.remarks,
        outline: facts.outline.clone(),
    }
}

/// The deterministic checks, with the waivers applied.
fn checks(facts: &Facts) -> Vec<CheckResult> {
    let mut checks = Waivers::of(facts).apply_to_all(&facts.checks);
    checks.extend(facts.unknown_owners());
    checks
}

/// The holds, then the checks, then the council.
fn report(facts: &Facts, council: &CouncilRun) -> Report {
    let mut checks = checks(facts);
    checks.extend_from_slice(&council.checks);
    yoke_checks::criteria::add_judgements(&mut checks);
    if let Some(holds) = holds::check(facts, &checks) {
        checks.insert(0, holds);
    }
    Report {
        task: facts.task.clone(),
        checks,
    }
}

fn objection(facts: &Facts, report: &Report) -> Option<GateState> {
    match report.verdict() {
        // A leak is a leak, even in a draft.
        Verdict::Escalate => Some(GateState::Escalated),
        // A draft is unfinished, so its errors are shown and not held against it.
        Verdict::Bounce if facts.pull.draft => None,
        Verdict::Bounce => Some(GateState::Bounced),
        Verdict::Pass => None,
    }
}

fn unfinished(facts: &Facts, report: &Report) -> Option<Unfinished> {
    if facts.pull.draft {
        let reason = DRAFT.to_owned();
        return Some(Unfinished::Waiting { reason });
    }
    if let Some((check, reason)) = report.failure() {
        return Some(Unfinished::CouldNotRun {
            check: check.to_owned(),
            reason: reason.to_owned(),
        });
    }
    let reason = report.waiting_for()?.to_owned();
    Some(Unfinished::Waiting { reason })
}
