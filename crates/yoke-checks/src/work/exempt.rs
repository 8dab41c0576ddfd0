//! `work.exempt`: the changes that need no work item.

use crate::CheckInput;
use crate::kinds::Kinds;
use yoke_core::domain::lines::LineProof;
use yoke_core::domain::{CheckResult, Note, Outcome, Verdict};
use yoke_core::rules;

/// Takes `work/required` out of `result`, if the change is exempt.
pub(crate) fn excuse(input: &CheckInput, lines: Option<&LineProof>, result: &mut CheckResult) {
    let findings = &mut result.findings;
    let Some(index) = findings
        .iter()
        .position(|it| it.rule == rules::WORK_REQUIRED.name)
    else {
        return;
    };
    let exempt = &input.policy.settings.work.exempt;
    let key = if input.is_only_by(&exempt.authors) {
        "authors"
    } else if Kinds::new(input, lines).cover(&exempt.changes) {
        "changes"
    } else {
        if input.authors.is_none() && !exempt.authors.is_empty() {
            findings[index].message +=
                "; `work.exempt.authors` does not count, since its authors are not known";
        }
        return;
    };
    findings.remove(index);
    result.outcome = Outcome::Ran {
        verdict: Verdict::of(&result.findings),
    };
    let text = format!("It needs no work item, by `work.exempt.{key}`.");
    result.notes.push(Note::Text { text });
}
