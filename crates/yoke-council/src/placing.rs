//! Asks a member once about the claims whose quotes are not in the code.

use crate::answer::{self, Claim, WrittenAnswer};
use crate::citations::Citations;
use crate::conversation::{ModelClient, Question, Retry};
use crate::provider::Turn;
use crate::review::{FEW_LOOK_UPS, MAX_CLAIMS};
use crate::schema::strict_schema;
use serde_json::json;
use yoke_core::domain::Severity;
use yoke_core::domain::text::clip;

const MAX_ASKED: usize = 10;
const REQUEST: &str = "The quotes of those findings are not in the code. Answer in the same form with only those \
    findings, in the same order, each with its file and one line of that file copied exactly.";

/// Gives each such claim the place that the member names then. Nothing else of a claim changes, and
/// none is withdrawn.
pub(crate) fn ask_again(
    client: &ModelClient,
    question: &Question,
    citations: &Citations,
    claims: &mut [Claim],
) {
    let mut lost: Vec<_> = claims
        .iter_mut()
        .take(MAX_CLAIMS)
        .filter(|claim| claim.severity > Severity::Info && citations.cite(claim).is_none())
        .take(MAX_ASKED)
        .collect();
    if lost.is_empty() {
        return;
    }
    let mut findings = Vec::new();
    for claim in &lost {
        findings.push(json!({
            "location": {"file": clip(&claim.file, 300), "line": claim.line},
            "quote": clip(&claim.quote, 500),
            "message": clip(&claim.message, 1000),
        }));
    }
    let said = json!({"findings": findings}).to_string();
    let again = Question {
        later: vec![Turn::Assistant(said), Turn::User(REQUEST.to_owned())],
        look_ups: question.look_ups.min(FEW_LOOK_UPS),
        ..question.clone()
    };
    let schema = strict_schema::<WrittenAnswer>();
    // After a failure they are shown as unverified.
    let Ok(answer) = client.ask(&again, schema, Retry::Never, answer::read_member_answer) else {
        return;
    };
    let is_in_order = answer.claims.len() == lost.len();
    for (index, claim) in lost.iter_mut().enumerate() {
        let mut again = answer.claims.iter();
        let mut same = again.find(|it| it.message == claim.message);
        if is_in_order {
            same = same.or(answer.claims.get(index));
        }
        if let Some(same) = same
            && !same.quote.trim().is_empty()
        {
            claim.file.clone_from(&same.file);
            claim.quote.clone_from(&same.quote);
            claim.line = same.line;
            claim.suggestion.clone_from(&same.suggestion);
        }
    }
}
