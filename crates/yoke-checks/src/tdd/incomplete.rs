//! Judges runs that had to do without a submodule or a file in Git LFS.
//!
//! Many projects have some that no test needs. So one leaves the proof open only where it could
//! decide the verdict, and is otherwise named.

use super::Findings;
use crate::CheckInput;
use yoke_core::domain::missing::Missing;
use yoke_core::domain::tdd::{State, TestEvidence};
use yoke_core::policy::stacks::Role;
use yoke_plans::work::some_of;

pub(super) fn judge(input: &CheckInput, tests: &TestEvidence, out: &mut Findings) {
    let Some(first) = tests.missing.first() else {
        return;
    };
    if let Some(touched) = tests
        .missing
        .iter()
        .find(|missing| is_touched(input, missing))
    {
        out.gaps
            .push(format!("the change cannot be laid out, since {touched}"));
    } else if has_failure_on_both_sides(tests) {
        out.gaps.push(format!(
            "tests fail on the base too, perhaps because {first}"
        ));
    } else {
        let mut paths: Vec<_> = tests.missing.iter().map(Missing::path).collect();
        paths.dedup();
        out.note(format!(
            "The tests ran without {}, which the clone lacks. If they need it, check out with submodules and Git LFS.",
            some_of(&paths)
        ));
    }
}

/// Whether the change alters `missing`, and tests could tell.
pub fn is_touched(input: &CheckInput, missing: &Missing) -> bool {
    let mut changed = input.change.paths();
    changed.any(|path| missing.is_at(path) && input.policy.tests.role(path) != Role::Inert)
}

fn has_failure_on_both_sides(tests: &TestEvidence) -> bool {
    let suites = tests.stacks.iter().chain(&tests.qa);
    suites.flat_map(|suite| &suite.tests).any(|test| {
        test.green.is_some_and(State::is_failure) && test.base.is_some_and(State::is_failure)
    })
}
