use crate::run_result::RunResult;
use crate::runner::{Runner, Tests};
use crate::workspace::Tree;
use anyhow::Result;
use std::rc::Rc;
use yoke_checks::tdd::selection::Selection;

pub(super) fn run(
    runner: &mut Runner,
    label: &str,
    tests: Tests,
    tree: &Rc<Tree>,
    selection: &Selection,
) -> Result<Rc<RunResult>> {
    runner.run(label, tests, tree, selection)
}
pub(super) fn repeat(
    runner: &mut Runner,
    label: &str,
    tests: Tests,
    tree: &Tree,
    selection: &Selection,
) -> Result<RunResult> {
    runner.again(label, tests, tree, selection)
}
