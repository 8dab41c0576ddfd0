//! Makes one finding of a value that stands in many places: it is one key to revoke.

use std::collections::HashMap;
use yoke_core::domain::{Finding, OtherPlace};

/// The message names this many, and `also` has them all.
const MAX_NAMED: usize = 5;

/// Call it after the team's severities are applied, which may differ from file to file.
pub fn join_places(findings: &mut Vec<Finding>) {
    let mut groups: Vec<Vec<Finding>> = Vec::new();
    let mut places = HashMap::new();
    for finding in findings.drain(..) {
        // The remedy differs for a value that is moved, exempted or only in history.
        let kind = (
            finding.value_digest.clone(),
            finding.severity,
            finding.message.clone(),
        );
        let index = match finding.value_digest.is_empty() {
            true => groups.len(),
            false => *places.entry(kind).or_insert(groups.len()),
        };
        groups.resize_with(groups.len().max(index + 1), Vec::new);
        groups[index].push(finding);
    }
    for mut others in groups {
        let first = others.remove(0);
        findings.push(if others.is_empty() {
            first
        } else {
            joined(first, others)
        });
    }
}

fn joined(first: Finding, others: Vec<Finding>) -> Finding {
    let named: Vec<_> = others
        .iter()
        .take(MAX_NAMED)
        .filter_map(Finding::place)
        .collect();
    let words = match others.len() - named.len() {
        0 => format!(" It is also at `{}`.", named.join("`, `")),
        more => format!(" It is also at `{}` and {more} more.", named.join("`, `")),
    };
    let mut finding = first.with_others(&others, &words);
    for other in others {
        finding.also.push(OtherPlace {
            path: other.path,
            line: other.line,
            column: other.column,
            commit: other.commit,
            fingerprint: other.fingerprint,
        });
    }
    finding
}
