//! Tells when two findings say the same.

use crate::citations::{CitedFinding, MAX_MESSAGE};
use std::cmp::Reverse;
use yoke_core::domain::Finding;
use yoke_core::domain::text::clip;
use yoke_core::rules;

/// One member's claims, the worst first, each once.
pub(crate) fn distinct(mut findings: Vec<CitedFinding>) -> Vec<CitedFinding> {
    findings.sort_by_key(|cited| Reverse(cited.finding.severity));
    let mut distinct: Vec<CitedFinding> = Vec::new();
    for cited in findings {
        let mut earlier = distinct.iter().map(|kept| &kept.finding);
        if !earlier.any(|kept| is_same_claim(kept, &cited.finding)) {
            distinct.push(cited);
        }
    }
    distinct
}

/// Word for word, since a claim that is only alike may be true where the other is not.
pub(crate) fn is_same_claim(a: &Finding, b: &Finding) -> bool {
    a.id == b.id && a.message == b.message
}

/// One member's findings, the worst first, with one for each place and complaint.
pub(crate) fn merge(mut findings: Vec<CitedFinding>) -> Vec<CitedFinding> {
    findings.sort_by_key(|cited| Reverse(cited.finding.severity));
    let mut merged: Vec<CitedFinding> = Vec::new();
    for cited in findings {
        let new = &cited.finding;
        let mut earlier = merged.iter_mut().map(|kept| &mut kept.finding);
        let Some(kept) = earlier.find(|kept| kept.id == new.id || repeats(kept, new)) else {
            merged.push(cited);
            continue;
        };
        if !kept.message.contains(&new.message) && !alike(&kept.message, &new.message) {
            let both = format!("{} Also: {}", kept.message, new.message);
            kept.message = clip(&both, 2 * MAX_MESSAGE);
        }
    }
    merged
}

/// Whether two members' findings are so alike that one waiver should serve both.
pub(crate) fn can_share_id(a: &Finding, b: &Finding) -> bool {
    is_shareable(a) && is_shareable(b) && a.severity == b.severity && repeats(a, b)
}

/// What running the code showed is no opinion, and a dropped objection binds its own member.
fn is_shareable(finding: &Finding) -> bool {
    let opinions = [
        rules::REVIEW_FINDING,
        rules::REVIEW_SECURITY,
        rules::REVIEW_CRITERION,
        rules::REVIEW_OBJECTION,
    ];
    opinions.iter().any(|rule| rule.name == finding.rule)
}

/// Whether two findings say much the same of the same place.
fn repeats(a: &Finding, b: &Finding) -> bool {
    let lines_overlap = a.line <= b.end_line.or(b.line) && b.line <= a.end_line.or(a.line);
    // With no file, the excerpt is the criterion that the finding is about.
    let same_place = a.path == b.path && (a.path.is_some() || a.excerpt == b.excerpt);
    same_place && a.side == b.side && lines_overlap && alike(&a.message, &b.message)
}

fn alike(a: &str, b: &str) -> bool {
    strsim::sorensen_dice(&a.to_lowercase(), &b.to_lowercase()) >= 0.7
}

#[cfg(test)]
mod tests {
    use super::*;
    use yoke_core::domain::Message;
    use yoke_core::rules::Rule;

    fn at(rule: Rule, line: u32, text: &str) -> Finding {
        Finding::new(rule, Message::keyed(text, text)).at("a.py", line)
    }

    #[test]
    fn only_the_same_complaint_at_the_same_place_shares_an_id() {
        let rule = rules::REVIEW_FINDING;
        let first = at(rule, 3, "The discount is flat.");
        assert!(can_share_id(&first, &at(rule, 3, "the discount is flat")));
        assert!(!can_share_id(&first, &at(rule, 4, "The discount is flat.")));
        assert!(!can_share_id(&first, &at(rule, 3, "Totals go below 0.")));
    }

    #[test]
    fn a_dropped_objection_never_takes_another_members_waiver() {
        let dropped = at(rules::REVIEW_DROPPED, 3, "Injection.");
        assert!(!can_share_id(&dropped, &dropped));
    }
}
