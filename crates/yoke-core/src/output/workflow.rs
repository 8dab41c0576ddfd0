//! Annotations as workflow commands in a runner's log, for a token that cannot post them.

use crate::domain::text::{clip, printable};
use crate::domain::{Finding, Report, Severity, Side};

/// A runner shows no more of each level.
const MAX_PER_LEVEL: usize = 10;

pub fn annotations(judgement: &Report) -> String {
    let level = |wanted: fn(Severity) -> bool, name: &'static str| {
        let findings = judgement
            .findings()
            .filter(move |finding| finding.stands() && wanted(finding.severity));
        findings
            .take(MAX_PER_LEVEL)
            .map(move |finding| annotation(name, finding))
    };
    level(|severity| severity >= Severity::Error, "error")
        .chain(level(|severity| severity == Severity::Warning, "warning"))
        .collect()
}

fn annotation(level: &str, finding: &Finding) -> String {
    let line = finding
        .line
        .filter(|_| finding.side == Side::New && finding.commit.is_none());
    let properties = [
        ("file", finding.path.clone()),
        ("line", line.map(|line| line.to_string())),
        ("title", Some(finding.rule.clone())),
    ];
    let property = |(name, value): (&str, Option<String>)| {
        Some(format!(
            "{name}={}",
            data(&value?).replace(':', "%3A").replace(',', "%2C")
        ))
    };
    let properties: Vec<_> = properties.into_iter().filter_map(property).collect();
    format!(
        "::{level} {}::{}\n",
        properties.join(","),
        data(&clip(&finding.message, 4000))
    )
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A")
}
