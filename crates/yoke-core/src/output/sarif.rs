//! SARIF 2.1.0.

use super::escape::url_path;
use crate::domain::{Finding, Outcome, Report, Severity};
use crate::policy::SETTINGS;
use crate::rules;
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SarifResult<'a> {
    rule_id: &'a str,
    level: &'static str,
    message: Value,
    partial_fingerprints: Value,
    properties: Value,
    locations: [Value; 1],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    suppressions: Vec<Value>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation {
    artifact_location: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    region: Option<Region>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    start_line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    end_line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    start_column: Option<u32>,
}

pub fn render(report: &Report) -> Value {
    let mut descriptors = BTreeMap::new();
    for finding in report.findings() {
        descriptors
            .entry(&finding.rule)
            .or_insert_with(|| descriptor(finding));
    }
    let mut failures = Vec::new();
    for check in &report.checks {
        if let Outcome::CouldNotRun { reason } = &check.outcome {
            let text = format!("{}: {reason}", check.name);
            failures.push(json!({"level": "error", "message": {"text": text}}));
        }
    }
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "yoke",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(descriptors.into_values()),
            }},
            "invocations": [{
                "executionSuccessful": report.failure().is_none(),
                "toolExecutionNotifications": failures,
            }],
            "columnKind": "unicodeCodePoints",
            "results": Vec::from_iter(report.findings().map(result)),
        }],
    })
}

/// What SARIF says of the rule of `finding`.
fn descriptor(finding: &Finding) -> Value {
    let (severity, description, page) = match rules::named(&finding.rule) {
        Some(rule) => (rule.severity, rule.description, rule.page),
        // Only the scanner has rules that are not in the table.
        None => (
            finding.severity,
            "A credential, known by its format.",
            "rules/secret.md",
        ),
    };
    json!({
        "id": finding.rule,
        "shortDescription": {"text": description},
        "fullDescription": {"text": description},
        "help": {"text": format!("{description} The remedy is in Yoke's manual, in docs/{page}.")},
        "defaultConfiguration": {"level": level(severity)},
    })
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Info => "note",
        Severity::Warning => "warning",
        Severity::Error | Severity::Blocker => "error",
    }
}

fn result(finding: &Finding) -> SarifResult<'_> {
    // Brackets would make a link of the text between them.
    let text = finding.message.replace('[', "\\[").replace(']', "\\]");
    let mut result = SarifResult {
        rule_id: &finding.rule,
        level: level(finding.severity),
        message: json!({"text": text}),
        partial_fingerprints: json!({"yoke/v1": finding.id}),
        properties: json!({"severity": finding.severity}),
        locations: [json!({"physicalLocation": location(finding)})],
        suppressions: Vec::new(),
    };
    if let Some(by) = &finding.waived_by {
        let justification = format!("waived by {by}");
        result
            .suppressions
            .push(json!({"kind": "external", "justification": justification}));
    }
    result
}

/// GitHub refuses a whole upload for one result with no location. So a finding that is in no file,
/// such as a secret in a commit's message, is shown at Yoke's settings.
fn location(finding: &Finding) -> PhysicalLocation {
    let Some(path) = &finding.path else {
        return PhysicalLocation {
            artifact_location: json!({"uri": SETTINGS}),
            region: Some(Region {
                start_line: 1,
                end_line: None,
                start_column: None,
            }),
        };
    };
    PhysicalLocation {
        artifact_location: json!({"uri": url_path(path)}),
        region: finding.line.map(|start_line| Region {
            start_line,
            end_line: finding.end_line,
            start_column: finding.column,
        }),
    }
}
