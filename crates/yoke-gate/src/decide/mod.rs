//! The decision core for an open pull request. It does no I/O.

pub(crate) mod approval;
pub mod command;
pub mod commands;
pub mod facts;
mod holds;
pub mod merge;
pub(crate) mod reply;
pub(crate) mod risk;

use facts::Facts;
use holds::SetAside;
use std::cmp::Reverse;
use yoke_core::domain::council::Tokens;
use yoke_core::domain::text::{clip, one_line};
use yoke_core::domain::{CheckResult, Decision, Finding, GateState, Outcome, Report, Verdict};
use yoke_core::policy::gate::Mode;
use yoke_council::{CouncilRun, Memory};
use yoke_plans::trail::entry::Feedback;
use yoke_plans::trail::{Event, RecordedCommand};

/// A verdict's line keeps this many findings, and every blocker.
const MAX_RECORDED: usize = 100;

/// What the council needs in order to sit; `None` if the checks did not pass, so that no model is paid.
pub fn council_request(facts: &Facts) -> Option<(Vec<CheckResult>, Memory)> {
    let set_aside = SetAside::of(facts);
    let checks = Report::of(checks(facts, &set_aside));
    if !checks.passed() {
        return None;
    }
    let invited = || {
        facts
            .spoken()
            .iter()
            .any(|spoken| *spoken.said == RecordedCommand::Review)
    };
    let hold = if facts.pull.draft {
        Some(DRAFT)
    } else if facts.by_outsider() && !invited() {
        Some("a maintainer to comment `/yoke review`, since this comes from an outsider's fork")
    } else {
        holds::section(facts, &checks.sections).map(|_| "the hold to be lifted")
    };
    let opinions = facts.lines().filter_map(|entry| match &entry.event {
        Event::Opinion { opinion } => Some(opinion.clone()),
        _ => None,
    });
    Some((
        checks.sections,
        Memory {
            opinions: opinions.collect(),
            waived: set_aside.all(),
            hold: hold.map(str::to_owned),
        },
    ))
}

const DRAFT: &str = "the draft to be marked ready";

fn checks(facts: &Facts, set_aside: &SetAside) -> Vec<CheckResult> {
    facts
        .checks
        .iter()
        .map(|section| set_aside.apply(section.clone()))
        .collect()
}

/// Decides, and adds to `facts` the lines that the record lacks. Deciding again adds nothing.
pub fn decide(facts: &mut Facts, sitting: &CouncilRun) -> Decision {
    for opinion in &sitting.fresh {
        facts.remember(facts.entry(Event::Opinion {
            opinion: opinion.clone(),
        }));
    }
    let mut sections = checks(facts, &SetAside::of(facts));
    sections.extend(sitting.sections.iter().cloned());
    sections.splice(..0, holds::section(facts, &sections));
    let judgement = Report {
        task: facts.task.clone(),
        sections,
    };

    let unfinished = match (judgement.failure(), judgement.waiting_for()) {
        _ if facts.pull.draft => Some(GateState::Waiting {
            reason: DRAFT.into(),
        }),
        (Some((name, reason)), _) => Some(GateState::CouldNotRun {
            reason: format!("{name}: {reason}"),
        }),
        (None, reason) => reason.map(|reason| GateState::Waiting {
            reason: reason.into(),
        }),
    };
    // A draft is unfinished, so its errors are shown and not held against it. A leak is a leak.
    let stopped = match judgement.verdict() {
        Verdict::Escalate => Some(GateState::Escalated),
        Verdict::Bounce if !facts.pull.draft => Some(GateState::Bounced),
        _ => unfinished,
    };
    let event = match &stopped {
        Some(GateState::Waiting { reason }) => Event::Hold {
            reason: clip(&format!("waiting for {reason}"), 500),
        },
        Some(GateState::CouldNotRun { reason }) => Event::Hold {
            reason: clip(&format!("could not run {reason}"), 500),
        },
        _ => verdict_line(facts, &judgement, sitting),
    };
    if !is_last_line(facts, &event) {
        facts.remember(facts.entry(event));
    }

    let (standing, remarks) = stopped.map_or_else(
        || approval::standing(facts, &judgement),
        |standing| (standing, Vec::new()),
    );
    let outage = matches!(
        standing,
        GateState::CouldNotRun { .. } | GateState::Waiting { .. } | GateState::NeedsApproval { .. }
    );
    let overrider = approval::overrider(facts)
        .filter(|_| outage && !facts.pull.draft && !approval::changes_requested(facts));
    let standing = overrider.map_or(standing, |by| GateState::Overridden { by });
    Decision {
        head: facts.pull.head.clone(),
        judgement,
        standing,
        advisory: facts.mode == Mode::Advisory,
        remarks,
    }
}

/// Whether the record already ends on this. Wording may differ, as between two outages of one kind.
fn is_last_line(facts: &Facts, event: &Event) -> bool {
    let states = |event: &Event| {
        matches!(
            event,
            Event::Verdict { .. } | Event::Hold { .. } | Event::Closed
        )
    };
    let Some(last) = facts.lines().rfind(|entry| states(&entry.event)) else {
        return false;
    };
    let gist = |event: &Event| match event {
        Event::Hold { reason } => reason.split(':').take(1).map(str::to_owned).collect(),
        Event::Verdict {
            verdict,
            findings,
            feedback,
            high_security,
            ..
        } => {
            let findings = findings
                .iter()
                .map(|found| format!("{} {:?} {}", found.id, found.severity, found.stands()));
            let members = feedback
                .iter()
                .map(|said| format!("{} {:?}", said.member, said.verdict));
            findings
                .chain(members)
                .chain([format!("{verdict:?} {high_security}")])
                .collect()
        }
        _ => Vec::new(),
    };
    last.head == facts.pull.head
        && last.fingerprint == facts.fingerprint
        && gist(&last.event) == gist(event)
}

fn verdict_line(facts: &Facts, judgement: &Report, sitting: &CouncilRun) -> Event {
    let mut findings: Vec<_> = judgement.findings().collect();
    findings.sort_by_key(|finding| (!finding.stands(), Reverse(finding.severity), &finding.id));
    findings.dedup_by_key(|finding| &finding.id);
    let blockers = findings
        .iter()
        .take_while(|finding| finding.severity.verdict() == Verdict::Escalate)
        .count();
    findings.truncate(MAX_RECORDED.max(blockers));

    let not_run = judgement
        .sections
        .iter()
        .filter_map(|section| match &section.outcome {
            Outcome::NotRun { reason } => Some(format!("{}: {reason}", section.name)),
            _ => None,
        });
    let mut tokens = Tokens::default();
    for entry in facts.lines() {
        if let Event::Opinion { opinion } = &entry.event {
            tokens += opinion.tokens;
        }
    }
    Event::Verdict {
        verdict: judgement.verdict(),
        branch: facts.branch(),
        feedback: feedback(judgement, sitting, &findings),
        findings: findings.into_iter().map(brief).collect(),
        not_run: not_run.collect(),
        council: sitting.results.clone(),
        high_security: facts.high_security,
        tokens,
    }
}

fn brief(finding: &Finding) -> Finding {
    let mut brief = finding.clone();
    brief.detail = None;
    // A member's quote is part of its feedback; other excerpts can be read from the commit.
    brief
        .excerpt
        .take_if(|_| !finding.rule.starts_with("review/"));
    brief.message = clip(&finding.message, 1000);
    brief
}

/// One item for the checks if they did not pass, and one for each member that sat.
fn feedback(judgement: &Report, sitting: &CouncilRun, recorded: &[&Finding]) -> Vec<Feedback> {
    let said = |member: &str, verdict, summary: Option<&String>, findings: Vec<&Finding>| {
        let fallback = || {
            findings
                .iter()
                .max_by_key(|found| (found.stands(), found.severity))
                .map(|found| &found.message)
        };
        let summary = summary
            .filter(|summary| !summary.is_empty())
            .or_else(fallback);
        let kept = recorded
            .iter()
            .filter(|kept| findings.iter().any(|found| found.id == kept.id));
        Feedback {
            member: member.to_owned(),
            verdict,
            summary: summary.map_or_else(
                || "No findings.".into(),
                |summary| clip(&one_line(summary), 500),
            ),
            findings: kept.map(|found| found.id.clone()).collect(),
        }
    };
    let (checks, council) = judgement
        .sections
        .split_at(judgement.sections.len() - sitting.sections.len());
    let objections: Vec<_> = checks
        .iter()
        .flat_map(|section| &section.findings)
        .collect();
    let verdict = Verdict::of(objections.iter().copied());
    let gate = (verdict != Verdict::Pass).then(|| said("gate", verdict, None, objections));
    let members = council
        .iter()
        .filter(|section| !section.decisive)
        .filter_map(|member| {
            Some(said(
                &member.name,
                member.verdict()?,
                sitting.summaries.get(&member.name),
                member.findings.iter().collect(),
            ))
        });
    gate.into_iter().chain(members).collect()
}
