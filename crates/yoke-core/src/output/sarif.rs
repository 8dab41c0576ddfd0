//! SARIF 2.1.0.

use crate::domain::{Finding, Outcome, Report, Severity};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use std::collections::BTreeSet;

const URI: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

pub fn render(judgement: &Report) -> Value {
    let rules: BTreeSet<_> = judgement
        .findings()
        .map(|finding| finding.rule.as_str())
        .collect();
    let failures = judgement.sections.iter().filter_map(|section| match &section.outcome {
        Outcome::CouldNotRun { reason } => {
            Some(json!({"level": "error", "message": {"text": format!("{}: {reason}", section.name)}}))
        }
        _ => None,
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "yoke",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.iter().map(|id| json!({"id": id})).collect::<Vec<_>>(),
            }},
            "invocations": [{
                "executionSuccessful": judgement.failure().is_none(),
                "toolExecutionNotifications": failures.collect::<Vec<_>>(),
            }],
            "columnKind": "unicodeCodePoints",
            "results": judgement.findings().map(result).collect::<Vec<_>>(),
        }],
    })
}

fn result(finding: &Finding) -> Value {
    let level = match finding.severity {
        Severity::Info => "note",
        Severity::Warning => "warning",
        Severity::Error | Severity::Blocker => "error",
    };
    let mut result = json!({
        "ruleId": finding.rule,
        "level": level,
        // Brackets would make a link of the text between them.
        "message": {"text": finding.message.replace('[', "\\[").replace(']', "\\]")},
        "partialFingerprints": {"yoke/v1": finding.id},
        "properties": {"severity": finding.severity},
    });
    if let Some(path) = &finding.path {
        let mut place =
            json!({"artifactLocation": {"uri": utf8_percent_encode(path, URI).to_string()}});
        let region = [
            ("startLine", finding.line),
            ("endLine", finding.end_line),
            ("startColumn", finding.column),
        ];
        for (key, value) in region
            .into_iter()
            .filter(|(_, value)| value.is_some() && finding.line.is_some())
        {
            place["region"][key] = json!(value);
        }
        result["locations"] = json!([{"physicalLocation": place}]);
    }
    if let Some(by) = &finding.waived_by {
        result["suppressions"] =
            json!([{"kind": "external", "justification": format!("waived by {by}")}]);
    }
    result
}
