//! A report as a checklist for the terminal, with a line for each check whether or not it found anything.

use super::text::{BAD, BOLD, CAUTION, DIM, GOOD, paint};
use crate::domain::text::{count, one_line, printable};
use crate::domain::{CheckResult, Finding, Note, Outcome, Report, Severity, Verdict};

pub fn render(found: &Report) -> String {
    found.checks.iter().map(check_lines).collect::<String>() + &conclusion(found)
}

fn check_lines(result: &CheckResult) -> String {
    let worst = result.findings.iter().map(|finding| finding.severity).max();
    let (style, mark, said) = match (&result.outcome, result.notes.first()) {
        (Outcome::CouldNotRun { reason }, _) => {
            (BAD, "!", format!("could not be checked: {reason}"))
        }
        (Outcome::NotRun { reason }, _) => (DIM, "-", reason.clone()),
        (
            Outcome::Ran {
                verdict: Verdict::Pass,
            },
            Some(Note::Text { text }),
        ) if worst == Some(Severity::Warning) => (CAUTION, "✓", text.clone()),
        (
            Outcome::Ran {
                verdict: Verdict::Pass,
            },
            Some(Note::Text { text }),
        ) => (GOOD, "✓", text.clone()),
        _ => (BAD, "✗", String::new()),
    };
    let line = printable(format!("{:12} {}", result.name, one_line(&said)).trim_end());
    format!(
        "{} {line}\n{}",
        paint(style, mark),
        result.findings.iter().map(finding).collect::<String>()
    )
}

fn finding(finding: &Finding) -> String {
    let label = match finding.severity {
        Severity::Info => paint(BOLD, "note"),
        Severity::Warning => paint(CAUTION, "warning"),
        Severity::Error | Severity::Blocker => paint(BAD, "error"),
    };
    let place = finding
        .place()
        .map_or(String::new(), |place| format!("{place}: "));
    // A command stands at the margin, so that it can be pasted.
    let command = finding.detail.as_ref().map_or(String::new(), |command| {
        format!("\n{}\n", printable(command))
    });
    format!(
        "    {label}: {}\n{command}",
        printable(&one_line(&format!("{place}{}", finding.message)))
    )
}

fn conclusion(found: &Report) -> String {
    let unchecked: Vec<_> = found
        .checks
        .iter()
        .filter(|result| result.verdict().is_none())
        .map(|result| result.name.as_str())
        .collect();
    let unchecked = if unchecked.is_empty() {
        String::new()
    } else {
        format!(" Not checked: {}.", unchecked.join(", "))
    };
    let tally = format!(
        "{}, {}.",
        count(number_of(found, Severity::Error), "error"),
        count(number_of(found, Severity::Warning), "warning")
    );
    format!(
        "\n{}{unchecked}\n",
        paint(if found.passed() { GOOD } else { BAD }, &tally)
    )
}

fn number_of(report: &Report, severity: Severity) -> usize {
    report
        .findings()
        .filter(|finding| finding.severity == severity)
        .count()
}
