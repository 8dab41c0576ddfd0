//! Gets a run past a test that stops it. A panic ends a whole package, so the rest of that package
//! is run without the tests that failed.

use super::lookup::is_command;
use crate::run_result::RunResult;
use crate::runner::{Runner, Tests};
use crate::workspace::Tree;
use anyhow::Result;
use std::collections::BTreeSet;
use std::rc::Rc;
use yoke_checks::tdd::selection::Selection;
use yoke_core::domain::run_gap::GapKind;
use yoke_core::domain::tdd::{Exit, Reading};
use yoke_lang::report::TestId;

/// Past this many further runs, the tests that are left stay unknown.
const MAX_FURTHER_RUNS: usize = 10;

/// What to run, and on which files.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub label: &'a str,
    pub tests: Tests<'a>,
    pub tree: &'a Rc<Tree>,
    pub selection: &'a Selection,
}

impl Request<'_> {
    /// An earlier run of the same request may answer it.
    pub(super) fn run(self, runner: &mut Runner) -> Result<Rc<RunResult>> {
        let result = runner.run(self.label, self.tests, self.tree, self.selection)?;
        if !result.is_unfinished() {
            return Ok(result);
        }
        Ok(Rc::new(self.complete(runner, RunResult::clone(&result))?))
    }

    /// No earlier run answers it.
    pub(crate) fn repeat(self, runner: &mut Runner) -> Result<RunResult> {
        let result = runner.again(self.label, self.tests, self.tree, self.selection)?;
        self.complete(runner, result)
    }

    fn complete(self, runner: &mut Runner, mut result: RunResult) -> Result<RunResult> {
        if !result.is_unfinished() || result.run.exit == Exit::TimedOut {
            return Ok(result);
        }
        let mut runs_left = if result.can_skip { MAX_FURTHER_RUNS } else { 0 };
        // One unit at a time, since a name that is skipped is skipped in all of them.
        for unit in stopped_units(&result) {
            let mut skipped = Vec::new();
            while runs_left > 0 && is_stopped(&result, &unit) {
                let failed = innermost_failures(&result, &unit);
                if failed == skipped {
                    break;
                }
                skipped = failed;
                runs_left -= 1;
                let tests = Tests {
                    skipped: &skipped,
                    ..self.tests
                };
                let label = format!("{}, the rest", self.label);
                let rest = runner.again(&label, tests, self.tree, self.selection)?;
                add_rest(&mut result, rest, &unit);
            }
        }

        // Once the rest has run, the tests that failed account for the exit status.
        if !result.is_unfinished() && !result.failed_outside_tests() {
            result.outcomes.remove(&TestId::default());
        }
        Ok(result)
    }
}

fn stopped_units(result: &RunResult) -> BTreeSet<String> {
    let gaps = result.gaps.iter();
    gaps.filter(|gap| gap.kind == GapKind::StoppedEarly)
        .map(|gap| gap.subject.clone())
        .collect()
}

fn is_stopped(result: &RunResult, unit: &str) -> bool {
    let mut gaps = result.gaps.iter();
    gaps.any(|gap| gap.kind == GapKind::StoppedEarly && gap.subject == unit)
}

/// A test fails with its subtests, and to skip it would skip those that have yet to run.
fn innermost_failures(result: &RunResult, unit: &str) -> Vec<String> {
    let mut names = BTreeSet::new();
    for (id, _) in result.failures() {
        if id.unit == unit && id.is_named() {
            names.insert(id.name.as_str());
        }
    }
    let parents: BTreeSet<&str> = names
        .iter()
        .flat_map(|name| name.match_indices('/').map(|(at, _)| &name[..at]))
        .collect();
    names
        .difference(&parents)
        .map(|name| name.to_string())
        .collect()
}

/// Takes what `rest` tells of `unit`. Its gap closes only if `rest` ran it to the end.
fn add_rest(result: &mut RunResult, mut rest: RunResult, unit: &str) {
    let failed_as_a_whole = rest
        .failures()
        .any(|(id, _)| !id.is_named() && id.unit == unit);
    let has_other_gap = rest.unrun().any(|gap| {
        let is_of_a_unit = rest.outcomes.keys().any(|id| id.unit == gap.subject);
        gap.subject.is_empty() || !is_of_a_unit
    });
    if failed_as_a_whole || has_other_gap || rest.run.reading == Reading::ExitStatus {
        return;
    }
    rest.outcomes
        .retain(|id, _| id.unit == unit && !is_command(id));
    result.add_unreported(&rest);
    result.run.millis = result.run.millis.saturating_add(rest.run.millis);
    if !is_stopped(&rest, unit) {
        result
            .gaps
            .retain(|gap| gap.kind != GapKind::StoppedEarly || gap.subject != unit);
        if result.unrun().next().is_none() {
            result.run.reading = Reading::ByTest;
        }
    }
}
