//! Makes one warning of those that say the same of many files, as after a sweep for a linter.

use crate::tdd::causes::{MIN_FOLDED, grouped};
use yoke_core::domain::text::count;
use yoke_core::domain::{Finding, Severity};
use yoke_core::rules::{SHORTCUT_SUPPRESSION, TDD_UNTESTED};

/// The team's severities must have been applied, since they go file by file.
pub(crate) fn fold(findings: Vec<Finding>) -> Vec<Finding> {
    let mut alike = grouped(findings.iter().enumerate().collect(), |(_, it)| cause(it));
    alike.retain(|group| group.len() >= MIN_FOLDED);
    let mut kept: Vec<_> = findings.iter().cloned().map(Some).collect();
    for group in alike {
        let others: Vec<_> = group
            .iter()
            .filter_map(|(index, _)| kept[*index].take())
            .collect();
        kept[group[0].0] = joined(&others);
    }
    kept.into_iter().flatten().collect()
}

fn cause(finding: &Finding) -> Option<(&str, &str)> {
    let may_repeat =
        [TDD_UNTESTED.name, SHORTCUT_SUPPRESSION.name].contains(&finding.rule.as_str());
    // A finding's further lines may hold other marks, so one that lists any stays as it is.
    let is_whole = !finding.message.contains("See also");
    (may_repeat && is_whole && finding.severity == Severity::Warning && !finding.is_provisional)
        .then_some((&finding.rule, &finding.message))
}

fn joined(group: &[Finding]) -> Option<Finding> {
    let (first, others) = group.split_first()?;
    let words = format!(" The same goes for {}.", count(others.len(), "more file"));
    let mut places = Vec::new();
    for finding in group {
        places.extend(finding.detail.clone().or(finding.place()));
    }
    let mut joined = first.clone().with_others(others, &words);
    joined.detail = Some(places.join("\n"));
    Some(joined)
}
