//! Findings, checks and notes as Markdown, within a forge's size limit.

use super::escape::{block, cell, code, inline};
use super::links;
use super::text::{switched_off, tally};
use crate::domain::outline::Links;
use crate::domain::text::{clip, count};
use crate::domain::{CheckResult, Finding, Note, Outcome, Report, Severity, Verdict, short};
use crate::rules;

/// GitHub takes 65,535 bytes. The rest is room for the heading and the closing lines.
const MAX_BODY: usize = 56_000;
/// This many findings show at once; the others are folded away.
const MAX_OPEN: usize = 10;
const MAX_ROWS: usize = 100;
/// The rules whose findings show a diff.
const WITH_DIFF: [rules::Rule; 5] = [
    rules::TDD_TEST_CHANGED,
    rules::TDD_TEST_SKIPPED,
    rules::TDD_TEST_DELETED,
    rules::TDD_ASSERTIONS_REMOVED,
    rules::TDD_UNPINNED,
];

/// What a pull request's page can offer beside each finding. The default offers nothing.
#[derive(Default)]
pub(super) struct Offers {
    pub links: Links,
    pub waivers: bool,
    /// Whether the change has a work item whose scope could grow.
    pub scope: bool,
}

pub fn render(report: &Report) -> String {
    let task = report
        .task
        .as_ref()
        .map_or(String::new(), |task| format!(" · {}", code(task)));
    let lines = report.lines().map(super::lines::markdown);
    let body = body_after(
        lines.unwrap_or_default(),
        &report.checks,
        &Offers::default(),
    );
    format!("### Yoke: {}{task}\n\n{body}", report.overall())
}

/// What matters first, then one line for all checks, then the rest folded away.
pub fn body(checks: &[CheckResult]) -> String {
    body_after(String::new(), checks, &Offers::default())
}

pub(super) fn body_after(opening: String, checks: &[CheckResult], offers: &Offers) -> String {
    let mut findings: Vec<_> = checks.iter().flat_map(|result| &result.findings).collect();
    // Among warnings the checks' order stays, which puts the policy's first.
    findings.sort_by_key(|finding| (!finding.stands(), std::cmp::Reverse(finding.severity)));
    let weighty = findings
        .iter()
        .take_while(|finding| finding.stands() && finding.severity > Severity::Info)
        .count();
    let (open, folded) = findings.split_at(weighty.min(MAX_OPEN));
    let off = switched_off(checks);
    let notes = checks.iter().flat_map(|result| &result.notes).chain(&off);
    let (short_notes, long_notes): (Vec<_>, Vec<_>) =
        notes.partition(|note| matches!(note, Note::Text { .. } | Note::Link { .. }));

    let mut page = Page { text: opening };
    let mut left_out = page.add_all(open.iter().map(|finding| item(finding, offers)));
    page.add(format!("\n{}\n\n", overview(checks)));
    let mut notes_left_out = page.add_all(short_notes.into_iter().chain(long_notes).map(note));
    if !folded.is_empty() {
        page.text += &format!(
            "<details><summary>{}</summary>\n\n",
            count(folded.len(), "more finding")
        );
        left_out += page.add_all(folded.iter().map(|finding| item(finding, offers)));
        page.text += "\n</details>\n\n";
    }
    for (left, noun) in [(&mut left_out, "finding"), (&mut notes_left_out, "note")] {
        if *left > 0 {
            page.text += &format!(
                "{} left out for length. `yoke check` prints them all.\n\n",
                count(*left, noun)
            );
        }
    }
    page.text.trim_start().to_owned()
}

/// Takes whole pieces only, so that no fence or character is ever cut.
struct Page {
    text: String,
}

impl Page {
    fn add(&mut self, piece: String) -> bool {
        let fits = self.text.len() + piece.len() <= MAX_BODY;
        if fits {
            self.text += &piece;
        }
        fits
    }

    /// How many pieces did not fit.
    fn add_all(&mut self, pieces: impl Iterator<Item = String>) -> usize {
        pieces
            .map(|piece| self.add(piece))
            .filter(|fitted| !fitted)
            .count()
    }
}

fn icon(severity: Severity) -> &'static str {
    match severity {
        Severity::Blocker => "🛑",
        Severity::Error => "❌",
        Severity::Warning => "⚠️",
        Severity::Info => "ℹ️",
    }
}

/// The message with its rule and id, on one line.
fn sentence(finding: &Finding, links: &Links) -> String {
    let waived = finding
        .waived_by
        .as_ref()
        .map_or(String::new(), |by| format!(" · waived by {}", code(by)));
    let (rule, id) = (links::rule(&finding.rule, links), code(&finding.id));
    format!(
        "{} <sub>{rule} {id}{waived}</sub>",
        inline(&clip(&finding.message, 1500))
    )
}

/// The longer material of a finding, as code blocks.
fn extras(finding: &Finding) -> String {
    let language = if shows_diff(finding) { "diff" } else { "text" };
    let detail = finding
        .detail
        .as_ref()
        .map(|detail| block(language, &clip(detail, 3000)));
    let reproduce = finding
        .reproduce
        .as_ref()
        .map(|command| block("sh", &clip(command, 1000)));
    let fingerprint = finding
        .fingerprint
        .as_ref()
        .map(|print| format!("Fingerprint for the baseline: {}\n", code(print)));
    [detail, reproduce, fingerprint]
        .into_iter()
        .flatten()
        .collect()
}

fn shows_diff(finding: &Finding) -> bool {
    finding.detail.is_some() && WITH_DIFF.iter().any(|rule| rule.name == finding.rule)
}

/// The command by which a maintainer lets an error through. A warning needs none.
fn way_out(finding: &Finding, offers: &Offers) -> Option<String> {
    let is_hold = finding.rule.starts_with("hold/");
    if !offers.waivers || !finding.stands() || finding.severity != Severity::Error || is_hold {
        return None;
    }
    let is_stray =
        [rules::SCOPE_CONTESTED.name, rules::SCOPE_EXTENSION.name].contains(&&*finding.rule);
    Some(match &finding.path {
        // Any other path would need quoting, and a waiver does as well.
        Some(path) if is_stray && offers.scope && is_plain_path(path) => {
            format!("/yoke extend-scope {path} REASON")
        }
        _ => format!("/yoke waive {} REASON", finding.id),
    })
}

fn is_plain_path(path: &str) -> bool {
    path.len() <= 300
        && path
            .chars()
            .all(|c| c.is_alphanumeric() || "/._-".contains(c))
}

/// A finding on its own, as in an inline comment.
pub fn paragraph(finding: &Finding, links: &Links) -> String {
    format!(
        "{} {}\n\n{}",
        icon(finding.severity),
        sentence(finding, links),
        extras(finding)
    )
}

fn item(finding: &Finding, offers: &Offers) -> String {
    let mut item = format!(
        "- {} {}{}",
        icon(finding.severity),
        place(finding, &offers.links),
        sentence(finding, &offers.links)
    );
    if let Some(command) = way_out(finding, offers) {
        item += &format!("<br>To accept it: {}", code(&command));
    }
    item.push('\n');
    let extras = extras(finding);
    if !extras.is_empty() {
        // A diff is the very thing to read, so it starts unfolded.
        let open = if shows_diff(finding) { " open" } else { "" };
        let folded = format!("<details{open}><summary>Details</summary>\n\n{extras}\n</details>");
        item.extend(folded.lines().map(|line| format!("  {line}\n")));
    }
    item
}

fn place(finding: &Finding, links: &Links) -> String {
    let (Some(path), Some(place)) = (&finding.path, finding.place()) else {
        return String::new();
    };
    if let Some(commit) = &finding.commit {
        return format!("{} in {}: ", code(&clip(&place, 300)), code(short(commit)));
    }
    // A link to a line that holds a key would make it easier to find.
    let urls = match rules::is_about_a_secret(&finding.rule) {
        true => None,
        false => links.files.as_ref(),
    };
    let lines = finding
        .line
        .map(|line| (line, finding.end_line.unwrap_or(line)));
    links::file(&place, urls, finding.side, path, lines) + ": "
}

/// The checks that ran on one line, then one line for each reason why others did not.
fn overview(checks: &[CheckResult]) -> String {
    let mut ran = Vec::new();
    let mut others: Vec<(String, Vec<String>)> = Vec::new();
    for result in checks {
        let name = inline(&clip(&result.name, 60));
        let why = match &result.outcome {
            Outcome::Ran { verdict } => {
                ran.push(format!(
                    "{} {name}",
                    if *verdict == Verdict::Pass {
                        "✓"
                    } else {
                        "✗"
                    }
                ));
                continue;
            }
            Outcome::NotRun { reason } => format!("not run: {reason}"),
            Outcome::Waiting { reason } => format!("waiting for {reason}"),
            Outcome::CouldNotRun { reason } => format!("could not run: {reason}"),
        };
        match others.iter_mut().find(|(known, _)| *known == why) {
            Some((_, names)) => names.push(name),
            None => others.push((why, vec![name])),
        }
    }
    let others = others
        .iter()
        .map(|(why, names)| format!("{} — {}", names.join(", "), inline(&clip(why, 600))));
    std::iter::once(ran.join(" · "))
        .filter(|line| !line.is_empty())
        .chain(others)
        .collect::<Vec<_>>()
        .join("<br>")
}

/// A check's result in a few words.
pub fn title(result: &CheckResult) -> String {
    let tally = tally(&result.findings);
    if tally.is_empty() {
        "No findings".into()
    } else {
        tally
    }
}

pub fn note(note: &Note) -> String {
    match note {
        Note::Text { text } => format!("{}\n\n", inline(&clip(text, 2000))),
        Note::Link { title, url } => match url::Url::parse(url) {
            Ok(url) if url.scheme().starts_with("http") => {
                format!("[{}](<{url}>)\n\n", inline(title))
            }
            _ => format!("{}: {}\n\n", inline(title), code(url)),
        },
        Note::Mermaid { title, source } => {
            format!("**{}**\n\n{}\n", inline(title), block("mermaid", source))
        }
        Note::Table {
            title,
            header,
            rows,
        } => {
            let shown: String = rows.iter().take(MAX_ROWS).map(|cells| row(cells)).collect();
            let rest = rows.len().saturating_sub(MAX_ROWS);
            let rest = if rest > 0 {
                format!("{} left out.\n\n", count(rest, "more row"))
            } else {
                String::new()
            };
            format!(
                "**{}**\n\n{}|{}\n{shown}\n{rest}",
                inline(title),
                row(header),
                "---|".repeat(header.len())
            )
        }
    }
}

fn row(cells: &[String]) -> String {
    let cells: Vec<_> = cells.iter().map(|text| cell(&clip(text, 400))).collect();
    format!("| {} |\n", cells.join(" | "))
}
