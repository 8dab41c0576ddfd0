//! What the gate found, as plain text for an agent: no escapes, tags or colours.

use yoke_core::domain::{Finding, Report, Severity};
use yoke_core::output::escape::fenced;

pub(crate) fn plain(report: &Report) -> String {
    let mut findings: Vec<_> = report.findings().collect();
    findings.retain(|finding| finding.stands() && finding.severity > Severity::Info);
    // A check may bounce a change on findings that are only notes.
    if findings.is_empty() {
        findings = report.findings().collect();
    }
    listed(&findings)
}

/// Fenced, since a finding may quote the change or a model.
pub(crate) fn listed(findings: &[&Finding]) -> String {
    let text: String = findings.iter().copied().map(paragraph).collect();
    fenced("text", text.trim_end())
}

fn paragraph(finding: &Finding) -> String {
    let place = finding.place().map(|place| format!(" at {place}"));
    let mut text = format!(
        "{} {}{}: {}\n",
        finding.severity.name(),
        finding.rule,
        place.unwrap_or_default(),
        finding.message
    );
    for (label, more) in [
        ("The line: ", &finding.excerpt),
        ("", &finding.detail),
        ("Suggestion: ", &finding.suggestion),
        ("To reproduce: ", &finding.reproduce),
    ] {
        if let Some(more) = more {
            text += &format!("{label}{}\n", more.trim_end());
        }
    }
    text + "\n"
}
