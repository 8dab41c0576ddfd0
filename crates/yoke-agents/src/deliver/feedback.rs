//! What the gate found, as plain text for an agent: no escapes, tags or colours.

use yoke_core::domain::{Finding, Report, Severity};
use yoke_core::output::escape::fenced;

/// Fenced, since a finding may quote the change or a model.
pub(super) fn plain(report: &Report) -> String {
    let mut text = String::new();
    for finding in report.findings() {
        if finding.stands() && finding.severity > Severity::Info {
            text += &paragraph(finding);
        }
    }
    // A check may bounce a change on findings that are only notes.
    if text.is_empty() {
        text = report.findings().map(paragraph).collect();
    }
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
