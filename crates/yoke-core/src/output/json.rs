//! The JSON report.

use crate::domain::{CheckResult, Report};
use serde_json::{Value, json};

pub fn render(judgement: &Report) -> Value {
    json!({
        "verdict": super::verdict_name(judgement),
        "task": judgement.task,
        "findings": judgement.findings().collect::<Vec<_>>(),
        "checks": judgement.sections.iter().map(check).collect::<Vec<_>>(),
    })
}

/// A section that names its findings by id.
fn check(section: &CheckResult) -> Value {
    let mut check = json!(CheckResult {
        findings: Vec::new(),
        outcome: section.outcome.clone(),
        name: section.name.clone(),
        notes: section.notes.clone(),
        role: section.role,
        decisive: section.decisive
    });
    check["findings"] = section
        .findings
        .iter()
        .map(|finding| finding.id.as_str())
        .collect();
    check
}
