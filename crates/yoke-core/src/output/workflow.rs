//! Annotations as workflow commands in a runner's log, for a token that cannot post them.

use crate::domain::lines::LineProof;
use crate::domain::text::{clip, printable};
use crate::domain::{Finding, Report, Severity, Side};

/// A runner shows no more of each level.
const MAX_PER_LEVEL: usize = 10;

pub fn annotations(report: &Report) -> String {
    let (mut errors, mut warnings) = (Vec::new(), Vec::new());
    for finding in report.findings().filter(|finding| finding.stands()) {
        match finding.severity {
            Severity::Blocker | Severity::Error => errors.push(annotation("error", finding)),
            Severity::Warning => warnings.push(annotation("warning", finding)),
            Severity::Info => {}
        }
    }
    errors.truncate(MAX_PER_LEVEL);
    warnings.truncate(MAX_PER_LEVEL);
    errors.concat() + &warnings.concat() + &lines_to_read(report)
}

fn lines_to_read(report: &Report) -> String {
    let mut passages = report.lines().map(LineProof::to_read).unwrap_or_default();
    passages.retain(|passage| passage.side == Side::New);
    let mut notices = String::new();
    for passage in passages.iter().take(MAX_PER_LEVEL) {
        let span = &passage.span;
        notices += &format!(
            "::notice {},line={},endLine={},title=To read::{}\n",
            property("file", &span.path),
            span.start,
            span.end,
            super::lines::reason(passage)
        );
    }
    notices
}

fn annotation(level: &str, finding: &Finding) -> String {
    let mut properties = Vec::new();
    if let Some(path) = &finding.path {
        properties.push(property("file", path));
    }
    // A runner counts lines in the head, so a line of any other version would mark the wrong one.
    if let Some(line) = finding.line
        && finding.side == Side::New
        && finding.commit.is_none()
    {
        properties.push(format!("line={line}"));
    }
    properties.push(property("title", &finding.rule));
    let message = data(&clip(&finding.message, 4000));
    format!("::{level} {}::{message}\n", properties.join(","))
}

fn property(name: &str, value: &str) -> String {
    format!(
        "{name}={}",
        data(value).replace(':', "%3A").replace(',', "%2C")
    )
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A")
}
