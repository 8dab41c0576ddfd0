//! What the reviewer's answers come to for each acceptance criterion.

use crate::answer::{CriterionAnswer, MemberAnswer};
use crate::citations::{Citations, CitedFinding};
use crate::review::MAX_REASON;
use std::collections::BTreeMap;
use yoke_core::domain::Severity;
use yoke_core::domain::council::{Assessment, Met, Opinion};
use yoke_plans::work::Criterion;

const EARLIER: &str = "At an earlier push: ";

/// Answers every criterion in `opinion`, and gives a finding for each that is not met.
pub(crate) fn assess(
    citations: &Citations,
    answers: &[(usize, MemberAnswer)],
    opinion: &mut Opinion,
) -> Vec<CitedFinding> {
    // Over the parts of a split diff, the first of the greatest answers holds.
    let mut decisive: BTreeMap<&str, (usize, &CriterionAnswer)> = BTreeMap::new();
    for (part, answer) in answers {
        for said in &answer.criteria {
            let Some(Criterion { id, .. }) = citations.criterion(&said.name) else {
                continue;
            };
            let (kept_part, kept) = decisive.entry(id).or_insert((*part, said));
            if said.status > kept.status {
                *kept_part = *part;
                *kept = said;
            }
        }
    }

    let mut unmet = Vec::new();
    for criterion in citations.criteria {
        let mut assessment = Assessment {
            id: criterion.id.clone(),
            status: Met::Unknown,
            reason: String::new(),
        };
        if let Some(&(part, said)) = decisive.get(criterion.id.as_str()) {
            assessment.status = said.status;
            assessment.reason = citations.sanitizer.line(&said.reason, MAX_REASON);
            if said.status == Met::No {
                let cited = citations.unmet(criterion, Severity::Error, &said.reason);
                unmet.push(CitedFinding { part, ..cited });
            }
        }
        opinion.criteria.push(assessment);
    }
    unmet
}

/// A follow-up does not show the code that met a criterion, so there "cannot tell" is no news.
pub(crate) fn keep_met(earlier: &Opinion, opinion: &mut Opinion) {
    for now in &mut opinion.criteria {
        if now.status == Met::Unknown
            && let Some(then) = earlier.criteria.iter().find(|then| then.id == now.id)
            && then.status == Met::Yes
        {
            now.status = Met::Yes;
            let reason = then.reason.trim_start_matches(EARLIER);
            now.reason = format!("{EARLIER}{reason}");
        }
    }
}
