//! The JSON report.

use crate::domain::lines::LineSpan;
use crate::domain::{CheckName, CheckResult, Finding, Note, Outcome, Report, ReportVerdict};
use serde::Serialize;
use std::num::NonZeroUsize;

#[derive(Serialize)]
pub struct JsonReport<'a> {
    pub verdict: ReportVerdict,
    task: Option<&'a str>,
    findings: Vec<&'a Finding>,
    checks: Vec<JsonCheck<'a>>,
    /// Left out where the test proof did not judge the lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    lines: Option<&'a [LineSpan]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    removed_lines: Option<&'a [LineSpan]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    switched_off: Option<NonZeroUsize>,
}

/// A check's result that names its findings by id.
#[derive(Serialize)]
struct JsonCheck<'a> {
    name: &'a str,
    #[serde(flatten)]
    outcome: &'a Outcome,
    decisive: bool,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    notes: &'a [Note],
    findings: Vec<&'a str>,
}

pub fn render(report: &Report) -> JsonReport<'_> {
    let (lines, removed_lines) = match report.lines() {
        Some(proof) => (Some(&proof.added[..]), Some(&proof.removed[..])),
        None if report.checks.iter().any(is_idle_proof) => (Some(&[][..]), Some(&[][..])),
        None => (None, None),
    };
    JsonReport {
        verdict: report.overall(),
        task: report.task.as_deref(),
        findings: report.findings().collect(),
        checks: report.checks.iter().map(check).collect(),
        lines,
        removed_lines,
        switched_off: NonZeroUsize::new(report.switched_off()),
    }
}

/// Whether this is the test proof of a change that touches no stack.
fn is_idle_proof(result: &CheckResult) -> bool {
    result.name == CheckName::TDD && matches!(result.outcome, Outcome::NotRun { .. })
}

fn check(result: &CheckResult) -> JsonCheck<'_> {
    JsonCheck {
        name: &result.name,
        outcome: &result.outcome,
        decisive: result.decisive,
        notes: &result.notes,
        findings: Vec::from_iter(result.findings.iter().map(|finding| finding.id.as_str())),
    }
}
