//! The line that a decision adds to the record: a verdict, or a hold while there is none.

use super::facts::Facts;
use super::unattended;
use std::cmp::Reverse;
use std::num::NonZeroUsize;
use yoke_core::domain::council::Tokens;
use yoke_core::domain::text::{clip, one_line};
use yoke_core::domain::{CheckName, Finding, GateState, Outcome, Report, Severity, Verdict};
use yoke_council::CouncilRun;
use yoke_plans::trail::Event;
use yoke_plans::trail::entry::{Feedback, Ruling};

/// The name under which the deterministic checks give feedback, beside the council's members.
pub(super) const CHECKS_MEMBER: &str = "gate";
/// A verdict's line keeps this many findings, and every blocker.
const MAX_FINDINGS: usize = 100;
const MAX_REASON: usize = 500;
const MAX_MESSAGE: usize = 1000;

/// Why there is no verdict yet.
pub(super) enum Unfinished {
    Waiting { reason: String },
    CouldNotRun { check: CheckName, reason: String },
}

impl Unfinished {
    pub(super) fn state(&self) -> GateState {
        match self {
            Self::Waiting { reason } => GateState::Waiting {
                reason: reason.clone(),
            },
            Self::CouldNotRun { check, reason } => GateState::CouldNotRun {
                reason: format!("{check}: {reason}"),
            },
        }
    }

    fn stored(&self) -> String {
        let text = match self {
            Self::Waiting { reason } => format!("waiting for {reason}"),
            Self::CouldNotRun { check, reason } => format!("{}{reason}", outage_prefix(check)),
        };
        clip(&text, MAX_REASON)
    }

    /// Each run words an outage differently, so one line does for all those of one check.
    fn is_stored_as(&self, stored: &str) -> bool {
        match self {
            Self::Waiting { .. } => stored == self.stored(),
            Self::CouldNotRun { check, .. } => stored.starts_with(&outage_prefix(check)),
        }
    }
}

fn outage_prefix(check: &CheckName) -> String {
    format!("could not run {check}: ")
}

/// Records that there is no verdict, unless the record already ends on that.
pub(super) fn add_hold(facts: &mut Facts, unfinished: &Unfinished) {
    if let Some(Event::Hold { reason }) = last_word(facts)
        && unfinished.is_stored_as(reason)
    {
        return;
    }
    let reason = unfinished.stored();
    facts.remember(facts.entry(Event::Hold { reason }));
}

/// Records the report's verdict, unless the record already ends on it.
pub(super) fn add_verdict(facts: &mut Facts, report: &Report, council: &CouncilRun) {
    let event = verdict_event(facts, report, council);
    if last_word(facts).and_then(Gist::of) != Gist::of(&event) {
        facts.remember(facts.entry(event));
    }
}

/// What the record last said of the pull request's state, if that was about this head and text.
fn last_word(facts: &Facts) -> Option<&Event> {
    let last = facts.lines().rfind(|entry| {
        matches!(
            entry.event,
            Event::Verdict { .. } | Event::Hold { .. } | Event::Closed
        )
    })?;
    let is_current = last.head == facts.pull.head && last.fingerprint == facts.fingerprint;
    is_current.then_some(&last.event)
}

/// A verdict without its wording, its line numbers and its cost.
#[derive(PartialEq)]
struct Gist<'a> {
    verdict: Verdict,
    high_security: bool,
    findings: Vec<FindingGist<'a>>,
    members: Vec<(&'a str, Verdict)>,
    switched_off: Option<NonZeroUsize>,
    unattended: Option<&'a Ruling>,
}

#[derive(PartialEq)]
struct FindingGist<'a> {
    id: &'a str,
    severity: Severity,
    stands: bool,
}

impl<'a> Gist<'a> {
    fn of(event: &'a Event) -> Option<Self> {
        let Event::Verdict {
            verdict,
            findings,
            feedback,
            high_security,
            switched_off,
            unattended,
            ..
        } = event
        else {
            return None;
        };
        let findings = findings.iter().map(|finding| FindingGist {
            id: &finding.id,
            severity: finding.severity,
            stands: finding.stands(),
        });
        let members = feedback
            .iter()
            .map(|said| (said.member.as_str(), said.verdict));
        Some(Self {
            verdict: *verdict,
            high_security: *high_security,
            findings: findings.collect(),
            members: members.collect(),
            switched_off: *switched_off,
            unattended: unattended.as_ref(),
        })
    }
}

fn verdict_event(facts: &Facts, report: &Report, council: &CouncilRun) -> Event {
    let findings = findings_to_keep(report);
    let mut not_run = Vec::new();
    for result in &report.checks {
        if let Outcome::NotRun { reason } = &result.outcome {
            not_run.push(format!("{}: {reason}", result.name));
        }
    }
    let mut tokens = Tokens::default();
    for entry in facts.lines() {
        if let Event::Opinion { opinion } = &entry.event {
            tokens += opinion.tokens;
        }
    }
    Event::Verdict {
        verdict: report.verdict(),
        branch: facts.branch(),
        feedback: all_feedback(report, council, &findings),
        findings: findings.into_iter().map(without_details).collect(),
        not_run,
        council: council.results.clone(),
        high_security: facts.high_security,
        tokens,
        switched_off: NonZeroUsize::new(report.switched_off()),
        unattended: if report.passed() {
            unattended::ruling(facts, report)
        } else {
            None
        },
    }
}

/// The worst first. A later run finds an escalation by its blockers, so none of those is cut.
fn findings_to_keep(report: &Report) -> Vec<&Finding> {
    let mut findings: Vec<_> = report.findings().collect();
    findings.sort_by_key(|finding| (!finding.stands(), Reverse(finding.severity), &finding.id));
    findings.dedup_by_key(|finding| &finding.id);
    let blockers = findings
        .iter()
        .take_while(|finding| finding.severity == Severity::Blocker)
        .count();
    findings.truncate(MAX_FINDINGS.max(blockers));
    findings
}

fn without_details(finding: &Finding) -> Finding {
    let mut kept = finding.clone();
    kept.detail = None;
    kept.also.clear();
    kept.message = clip(&finding.message, MAX_MESSAGE);
    // A member's quote is part of its feedback. Other excerpts can be read from the commit.
    if !finding.rule.starts_with("review/") {
        kept.excerpt = None;
    }
    kept
}

/// One item for the checks if they did not pass, and one for each member that gave a verdict.
fn all_feedback(report: &Report, council: &CouncilRun, kept: &[&Finding]) -> Vec<Feedback> {
    let mut all = Vec::new();
    // The report ends with the council's results.
    let checks = &report.checks[..report.checks.len() - council.checks.len()];
    let findings: Vec<_> = checks.iter().flat_map(|check| &check.findings).collect();
    let verdict = Verdict::of(findings.iter().copied());
    if verdict != Verdict::Pass {
        all.push(feedback(CHECKS_MEMBER, verdict, "", &findings, kept));
    }
    for member in &council.checks {
        if !member.decisive
            && let Some(verdict) = member.verdict()
        {
            let summary = council.summaries.get(&member.name);
            let summary = summary.map_or("", String::as_str);
            let findings: Vec<_> = member.findings.iter().collect();
            all.push(feedback(&member.name, verdict, summary, &findings, kept));
        }
    }
    all
}

/// Without a `summary`, the worst of `findings` speaks. Only those among `kept` are listed.
fn feedback(
    member: &str,
    verdict: Verdict,
    summary: &str,
    findings: &[&Finding],
    kept: &[&Finding],
) -> Feedback {
    let worst = findings
        .iter()
        .max_by_key(|finding| (finding.stands(), finding.severity));
    let summary = match worst {
        _ if !summary.is_empty() => summary,
        Some(worst) => &worst.message,
        None => "No findings.",
    };
    let mut ids = Vec::new();
    for recorded in kept {
        if findings.iter().any(|finding| finding.id == recorded.id) {
            ids.push(recorded.id.clone());
        }
    }
    Feedback {
        member: member.to_owned(),
        verdict,
        summary: clip(&one_line(summary), MAX_REASON),
        findings: ids,
    }
}
