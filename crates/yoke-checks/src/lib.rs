//! The deterministic checks: functions from a [`CheckInput`] to findings.

pub mod cloverleaf;
pub mod criteria;
pub mod evidence;
mod input;
pub mod kinds;
mod masking;
mod own_rules;
pub mod plan;
pub mod policy;
pub mod prd;
pub mod qa;
mod repeats;
pub mod scope;
pub mod secret;
pub mod settings;
pub mod shards;
pub mod shortcut;
pub mod tdd;
mod trusted_base;
pub mod ui;
pub mod work;

pub use input::{CheckInput, Range};
pub use masking::mask;
pub use trusted_base::{Tips, TrustedBase};

use anyhow::Result;
use yoke_core::domain::{CheckName, CheckResult, Note};

/// `None` is a check that does not apply: the repository has not set it up, or the change gives it nothing to judge.
pub type Check = fn(&CheckInput) -> Result<Option<CheckResult>>;

/// In the order shown. The approver sees changes to the policy first.
pub const CHECKS: [(CheckName, Check); 8] = [
    (CheckName::POLICY, policy::check),
    (CheckName::SECRET, secret::check),
    (CheckName::WORK, work::check),
    (CheckName::PRD, prd::check),
    (CheckName::PLAN, plan::check),
    (CheckName::SCOPE, scope::check),
    (CheckName::TDD, tdd::check),
    (CheckName::SHORTCUT, shortcut::check),
];

/// Runs the checks that `wanted` names. One that fails is reported as such and stops no other.
pub fn run(input: &CheckInput, wanted: impl Fn(&CheckName) -> bool) -> Vec<CheckResult> {
    let mut results = Vec::new();
    for (name, check) in CHECKS {
        if !wanted(&name) {
            continue;
        }
        let mut result = match check(input) {
            Ok(Some(result)) => result,
            Ok(None) => continue,
            Err(error) => CheckResult::could_not_run(name.clone(), format!("{error:#}")),
        };
        if name == CheckName::POLICY && result.verdict().is_some() {
            result.add(own_rules::findings(input));
        }
        tracing::info!(check = name.as_str(), outcome = ?result.outcome, findings = result.findings.len(), "checked");
        results.push(result);
    }
    apply_settings(input, &mut results);
    masking::mask(input, results)
}

/// What a team has set for its findings: exemptions, then severities.
fn apply_settings(input: &CheckInput, results: &mut [CheckResult]) {
    let lines = results.iter().find_map(|result| result.lines.clone());
    for result in results.iter_mut() {
        if result.name == CheckName::WORK {
            work::excuse(input, lines.as_ref(), result);
        }
        input.policy.tuning.apply_to(result);
        result.findings = repeats::fold(std::mem::take(&mut result.findings));
    }
    if let Some(first) = results.first_mut()
        && let Some(extended) = &input.policy.extended
        && let Some(text) = extended.note()
    {
        first.notes.push(Note::Text { text });
    }
}
