//! The report for a terminal. It always holds colour codes; the output stream strips them where
//! they are not wanted.

use super::summary;
use crate::domain::text::{clip, count, one_line, printable};
use crate::domain::{
    CheckResult, Decision, Finding, GateState, Note, Outcome, Report, ReportVerdict, Severity,
    Verdict, short,
};
use anstyle::{AnsiColor, Style};
use std::collections::BTreeMap;

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const CAUTION: Style = AnsiColor::Yellow.on_default().bold();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

/// `text`, made printable, in `style`.
pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", printable(text))
}

pub fn render(report: &Report) -> String {
    body(report) + &verdict_line(report)
}

/// The findings, then the gate's decision on pull request `number`.
pub fn decision(decision: &Decision, number: u64) -> String {
    body(&decision.report) + &state_line(decision, number)
}

/// Where pull request `number` stands, and the next step.
pub fn state_line(decision: &Decision, number: u64) -> String {
    let style = match decision.state {
        GateState::Escalated | GateState::Bounced | GateState::CouldNotRun { .. } => BAD,
        GateState::Waiting { .. } | GateState::NeedsApproval { .. } => CAUTION,
        _ => GOOD,
    };
    let headline = paint(style, &one_line(&summary::headline(decision)));
    let remarks: String = decision
        .remarks
        .iter()
        .map(|remark| printable(&one_line(remark)) + "\n")
        .collect();
    let next = printable(&one_line(&summary::next_step(decision)));
    format!("Pull request {number}: {headline}\n{remarks}Next: {next}\n")
}

fn body(report: &Report) -> String {
    let mut out: String = report
        .findings()
        .map(|found| finding(found) + "\n")
        .collect();
    out.extend(
        report
            .checks
            .iter()
            .flat_map(|result| &result.notes)
            .map(|shown| note(shown) + "\n"),
    );
    out.extend(report.lines().map(super::lines::text));
    out.extend(switched_off(&report.checks).map(|off| note(&off) + "\n"));
    // With one check that ran, its line would only repeat the verdict.
    if !matches!(&report.checks[..], [only] if only.verdict().is_some()) {
        let width = report
            .checks
            .iter()
            .map(|result| result.name.chars().count())
            .max()
            .unwrap_or(0);
        out.extend(report.checks.iter().map(|result| check_line(result, width)));
        out.push('\n');
    }
    out
}

/// How many findings of which rules the settings switched off.
pub fn switched_off(checks: &[CheckResult]) -> Option<Note> {
    let mut by_rule: BTreeMap<&str, usize> = BTreeMap::new();
    for tuned in checks.iter().flat_map(|result| &result.tuned) {
        for (rule, findings) in &tuned.off {
            *by_rule.entry(rule).or_default() += findings;
        }
    }
    if by_rule.is_empty() {
        return None;
    }
    let text = format!(
        "Switched off by the settings: {} of `{}`.",
        count(by_rule.values().sum(), "finding"),
        Vec::from_iter(by_rule.keys().copied()).join("`, `")
    );
    Some(Note::Text { text })
}

pub fn finding(finding: &Finding) -> String {
    let style = match finding.severity {
        Severity::Blocker | Severity::Error => BAD,
        Severity::Warning => CAUTION,
        Severity::Info => BOLD,
    };
    let label = paint(
        style,
        &format!("{}[{}]", finding.severity.name(), one_line(&finding.rule)),
    );
    let waived = finding
        .waived_by
        .as_ref()
        .map_or(String::new(), |by| format!(", waived by {by}"));
    let id = paint(DIM, &format!("({}{waived})", finding.id));
    let mut out = format!("{label}: {} {id}\n", printable(&one_line(&finding.message)));
    if let Some(place) = finding.place() {
        let column = finding
            .column
            .map_or(String::new(), |column| format!(":{column}"));
        let commit = finding.commit.as_ref().map_or(String::new(), |commit| {
            format!(" in commit {}", short(commit))
        });
        out += &format!(
            "  --> {}{column}{}\n",
            printable(&place).replace('\n', "\\n"),
            printable(&commit)
        );
    }
    if let Some(excerpt) = &finding.excerpt {
        let number = finding.line.map_or(String::new(), |line| line.to_string());
        out += &format!(
            "{} {}\n",
            paint(DIM, &format!("{number:>5} |")),
            printable(&clip(excerpt, 240)).replace('\n', " ")
        );
    }
    let extras = [
        ("", &finding.detail),
        ("suggestion: ", &finding.suggestion),
        ("reproduce: ", &finding.reproduce),
        ("fingerprint: ", &finding.fingerprint),
    ];
    for (label, text) in extras {
        for line in text.iter().flat_map(|text| text.lines()) {
            out += &format!("{} {label}{}\n", paint(DIM, "      ="), printable(line));
        }
    }
    out
}

pub fn note(note: &Note) -> String {
    match note {
        Note::Text { text } => printable(text) + "\n",
        Note::Link { title, url } => printable(&format!("{title}: {url}\n")),
        Note::Mermaid { title, source } => {
            format!("{}\n{}\n", paint(BOLD, title), printable(source.trim_end()))
        }
        Note::Table {
            title,
            header,
            rows,
        } => format!("{}\n{}", paint(BOLD, title), table(header, rows)),
    }
}

/// Aligned columns under a header.
pub fn table(header: &[impl AsRef<str>], rows: &[Vec<String>]) -> String {
    let mut cells = vec![Vec::from_iter(header.iter().map(cell))];
    for row in rows {
        cells.push(row.iter().map(cell).collect());
    }
    let mut widths = Vec::new();
    for row in &cells {
        widths.resize(widths.len().max(row.len()), 0);
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().max(*width);
        }
    }
    let mut out = String::new();
    for (index, row) in cells.iter().enumerate() {
        let mut line = String::new();
        for (cell, width) in row.iter().zip(&widths) {
            line += &format!("  {cell:width$}");
        }
        if index == 0 {
            out += &paint(DIM, line.trim_end());
        } else {
            out += line.trim_end();
        }
        out.push('\n');
    }
    out
}

fn cell(text: impl AsRef<str>) -> String {
    printable(&clip(&one_line(text.as_ref()), 100))
}

fn check_line(result: &CheckResult, width: usize) -> String {
    let (style, mark, said) = match &result.outcome {
        Outcome::Ran {
            verdict: Verdict::Pass,
        } => (GOOD, "✓", tally(&result.findings)),
        Outcome::Ran { .. } => (BAD, "✗", tally(&result.findings)),
        Outcome::NotRun { reason } => (DIM, "-", format!("not run: {reason}")),
        Outcome::Waiting { reason } => (CAUTION, "…", format!("waiting for {reason}")),
        Outcome::CouldNotRun { reason } => (BAD, "!", format!("could not run: {reason}")),
    };
    format!(
        "{} {}\n",
        paint(style, mark),
        printable(format!("{:width$}  {}", result.name, one_line(&said)).trim_end())
    )
}

/// "1 error, 2 warnings", of the findings that stand.
pub fn tally<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let standing: Vec<_> = findings
        .into_iter()
        .filter(|finding| finding.stands())
        .collect();
    let nouns = [
        (Severity::Blocker, "blocker"),
        (Severity::Error, "error"),
        (Severity::Warning, "warning"),
        (Severity::Info, "note"),
    ];
    let counts = nouns.map(|(severity, noun)| {
        (
            standing
                .iter()
                .filter(|finding| finding.severity == severity)
                .count(),
            noun,
        )
    });
    counts
        .iter()
        .filter(|(n, _)| *n > 0)
        .map(|(n, noun)| count(*n, noun))
        .collect::<Vec<_>>()
        .join(", ")
}

fn verdict_line(report: &Report) -> String {
    let (style, word) = match report.overall() {
        ReportVerdict::Pass => (GOOD, "✓ pass"),
        ReportVerdict::Bounce => (BAD, "✗ bounce"),
        ReportVerdict::Escalate => (BAD, "✗ escalate"),
        ReportVerdict::Pending => (CAUTION, "… pending"),
        ReportVerdict::Error => (BAD, "! could not run"),
    };
    let task = report
        .task
        .as_ref()
        .map_or(String::new(), |task| format!(" {}", printable(task)));
    let tally = tally(report.findings());
    format!(
        "{}{task}{}{tally}\n",
        paint(style, word),
        if tally.is_empty() { "" } else { ": " }
    )
}
