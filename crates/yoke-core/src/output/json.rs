//! The JSON report.

use crate::domain::{CheckResult, Finding, Note, Outcome, Report, ReportVerdict};
use serde::Serialize;

#[derive(Serialize)]
pub struct JsonReport<'a> {
    pub verdict: ReportVerdict,
    task: Option<&'a str>,
    findings: Vec<&'a Finding>,
    checks: Vec<JsonCheck<'a>>,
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
    JsonReport {
        verdict: report.overall(),
        task: report.task.as_deref(),
        findings: report.findings().collect(),
        checks: report.checks.iter().map(check).collect(),
    }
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
