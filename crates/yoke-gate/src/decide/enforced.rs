//! Whether advisory mode lets a change by, or `enforce` blocks it even so.

use super::facts::Facts;
use super::holds;
use yoke_core::domain::{CheckName, CheckResult, Finding, Outcome, Report, Severity, Verdict};
use yoke_core::policy::gate::Mode;

/// The families whose findings come from the council's members.
const COUNCIL: [&str; 3] = ["review", "qa", "ui"];

pub(crate) fn is_advisory(facts: &Facts, report: &Report) -> bool {
    if facts.mode != Mode::Advisory {
        return false;
    }
    if report.passed() {
        return true;
    }
    let is_blocked = report.checks.iter().any(|result| blocks(facts, result))
        // No push lifts an escalation, so taking a leak out of the branch must not either.
        || holds::escalating_rules(facts).iter().any(|rule| enforces(facts, rule))
        || (was_council_skipped(report) && reaches_any(facts, &COUNCIL));
    !is_blocked
}

fn blocks(facts: &Facts, result: &CheckResult) -> bool {
    // A member can object with a warning, as the security member does.
    let objects = !result.decisive && result.verdict() != Some(Verdict::Pass);
    let least = if objects {
        Severity::Warning
    } else {
        Severity::Error
    };
    let counts = |finding: &Finding| finding.stands() && finding.severity >= least;
    if result
        .findings
        .iter()
        .any(|it| counts(it) && enforces(facts, &it.rule))
    {
        return true;
    }
    // What could not be checked may break an enforced rule.
    let is_unfinished = matches!(
        result.outcome,
        Outcome::Waiting { .. } | Outcome::CouldNotRun { .. }
    );
    is_unfinished && result.decisive && may_hide_an_enforced_rule(facts, &result.name)
}

fn may_hide_an_enforced_rule(facts: &Facts, check: &CheckName) -> bool {
    if *check == CheckName::CHANGE || *check == CheckName::TRAIL {
        !facts.enforce.is_empty()
    } else if *check == CheckName::EVIDENCE {
        reaches_any(facts, &["tdd", "qa", "ui"])
    } else if *check == CheckName::COUNCIL {
        reaches_any(facts, &COUNCIL)
    } else {
        reaches_any(facts, &[check.as_str()])
    }
}

/// The council is convened only once the checks pass.
fn was_council_skipped(report: &Report) -> bool {
    let mut checks = report.checks.iter();
    checks.all(|result| result.name != CheckName::COUNCIL)
}

fn enforces(facts: &Facts, rule: &str) -> bool {
    facts.enforce.iter().any(|pattern| pattern.matches(rule))
}

fn reaches_any(facts: &Facts, families: &[&str]) -> bool {
    let mut patterns = facts.enforce.iter();
    patterns.any(|pattern| families.iter().any(|family| pattern.reaches(family)))
}
