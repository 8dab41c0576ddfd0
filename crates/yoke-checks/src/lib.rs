//! The deterministic checks: functions from a [`CheckInput`] to findings.

pub mod cloverleaf;
pub mod evidence;
mod input;
mod masking;
mod own_rules;
pub mod plan;
pub mod policy;
pub mod prd;
pub mod qa;
pub mod scope;
pub mod secret;
pub mod tdd;
pub mod ui;
pub mod work;

pub use input::{CheckInput, Range};
pub use masking::mask;

use anyhow::Result;
use yoke_core::domain::CheckResult;

/// `None` is a dormant check: nothing in the repository or the change wakes it.
pub type Check = fn(&CheckInput) -> Result<Option<CheckResult>>;

/// In the order shown. The approver sees changes to the policy first.
pub const CHECKS: [(&str, Check); 7] = [
    ("policy", policy::check),
    ("secret", secret::check),
    ("work", work::check),
    ("prd", prd::check),
    ("plan", plan::check),
    ("scope", scope::check),
    ("tdd", tdd::check),
];

/// Runs the checks that `wanted` names. One that fails is reported as such and stops no other.
pub fn run(case: &CheckInput, wanted: impl Fn(&str) -> bool) -> Vec<CheckResult> {
    let section = |(name, check): &(&str, Check)| {
        check(case)
            .unwrap_or_else(|error| Some(CheckResult::could_not_run(*name, format!("{error:#}"))))
    };
    let mut sections: Vec<_> = CHECKS
        .iter()
        .filter(|(name, _)| wanted(name))
        .filter_map(section)
        .collect();
    if let Some(policy) = sections
        .iter_mut()
        .find(|section| section.name == "policy" && section.verdict().is_some())
    {
        policy.add(own_rules::findings(case));
    }
    masking::mask(case, sections)
}
