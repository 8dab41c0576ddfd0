//! Cloverleaf's feedback files, made from what the checks and the council said.

use super::entry::Feedback;
use serde::Serialize;
use yoke_core::domain::council::CouncilResult;
use yoke_core::domain::{Finding, Severity, Verdict};

/// The prefix of an advisory council's files.
pub(super) const ADVISORY_PREFIX: &str = "c";

/// A feedback file, with its fields in Cloverleaf's order.
#[derive(Serialize)]
pub(super) struct Envelope<'a> {
    verdict: Verdict,
    summary: &'a str,
    findings: Vec<StoredFinding<'a>>,
}

#[derive(Serialize)]
struct StoredFinding<'a> {
    severity: Severity,
    message: &'a str,
    rule: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<Location<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    suggestion: Option<&'a str>,
    metadata: Metadata<'a>,
}

#[derive(Serialize)]
struct Location<'a> {
    file: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
}

#[derive(Serialize)]
struct Metadata<'a> {
    id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    quote: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    waived_by: Option<&'a str>,
}

impl<'a> Envelope<'a> {
    /// `findings` are all those of the verdict.
    pub(super) fn of_member(said: &'a Feedback, findings: &'a [Finding]) -> Self {
        let own = findings
            .iter()
            .filter(|finding| said.findings.contains(&finding.id));
        Self::new(
            said.verdict,
            &said.summary,
            own.map(StoredFinding::of).collect(),
        )
    }

    pub(super) fn of_advice(result: &'a CouncilResult) -> Self {
        Self::new(result.final_verdict, &result.rationale, Vec::new())
    }

    fn new(verdict: Verdict, summary: &'a str, findings: Vec<StoredFinding<'a>>) -> Self {
        // The Standard allows no empty summary beside an objection.
        let summary = if summary.is_empty() {
            verdict.name()
        } else {
            summary
        };
        Self {
            verdict,
            summary,
            findings,
        }
    }
}

impl<'a> StoredFinding<'a> {
    fn of(finding: &'a Finding) -> Self {
        // Another rule's excerpt may be the line of a secret, which does not belong on the trail.
        let is_of_review = finding.rule.split('/').next() == Some("review");
        let line = finding.line.filter(|line| *line > 0);
        Self {
            severity: finding.severity,
            message: if finding.message.is_empty() {
                &finding.rule
            } else {
                &finding.message
            },
            rule: &finding.rule,
            location: finding.path.as_deref().map(|file| Location { file, line }),
            suggestion: finding.suggestion.as_deref(),
            metadata: Metadata {
                id: &finding.id,
                quote: if is_of_review {
                    finding.excerpt.as_deref()
                } else {
                    None
                },
                waived_by: finding.waived_by.as_deref(),
            },
        }
    }
}

pub(super) fn is_advisory(result: &CouncilResult) -> bool {
    result.mode.as_deref() == Some("advisory")
}

/// The prefix of a member's files: Cloverleaf's letter, or else its id, made safe for a file's name.
pub(super) fn prefix(member: &str) -> String {
    if ["reviewer", "security", "ui", "qa"].contains(&member) {
        return member[..1].to_owned();
    }
    let mut name = String::new();
    for c in member.chars().take(40) {
        name.push(if c.is_ascii_alphanumeric() || c == '_' {
            c.to_ascii_lowercase()
        } else {
            '-'
        });
    }
    // The file's number follows, and must be told from the name.
    if !name.ends_with(|c: char| !c.is_ascii_digit()) {
        name.push('-');
    }
    name
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_prefix_is_safe_and_ends_in_no_digit() {
        assert_eq!(
            ["security", "../Perf", "gpt4", ""].map(super::prefix),
            ["s", "---perf", "gpt4-", "-"]
        );
    }
}
