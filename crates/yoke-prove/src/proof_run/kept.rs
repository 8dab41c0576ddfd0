//! Runs the base's tests on the head's source.

use super::ProofRun;
use super::green::filled_in;
use super::lookup::{may_be_in, written_names};
use crate::mixed_trees;
use crate::run_result::RunResult;
use crate::workspace::Tree;
use anyhow::Result;
use std::collections::HashMap;
use std::rc::Rc;
use yoke_checks::tdd::selection::Selection;
use yoke_checks::tdd::stack_diff::StackDiff;
use yoke_core::domain::tdd::{Exit, Reading, State};
use yoke_core::policy::stacks::Role;
use yoke_lang::report::{Outcome, Status};

impl ProofRun<'_, '_> {
    pub(super) fn run_kept(&mut self, diff: &StackDiff) -> Result<()> {
        let tree = Rc::new(mixed_trees::kept(diff, &self.trees.head));
        let has_silenced = self.find_silenced_in_green(diff)?;
        let selection = match diff.kept() {
            // Only the old tests can tell whether the source or the tests' own change stopped them.
            _ if has_silenced && tree != self.trees.head => Selection::All,
            Some(selection) => selection,
            None => return Ok(()),
        };
        let mut kept = self.run("kept", &tree, &selection)?;
        if kept.narrowed && !self.has_new_unit_failure(&kept) && leaves_out(&kept, &selection) {
            kept = self.run("kept", &tree, &Selection::All)?;
        }
        kept = self.retry_kept(kept, &tree)?;
        if self.fails_for_want_of_tests(&kept, diff)? {
            let mut empty = RunResult::clone(&kept);
            empty.outcomes.clear();
            empty.gaps.clear();
            if empty.run.reading == Reading::Unfinished {
                empty.run.reading = Reading::ByTest;
            }
            kept = Rc::new(empty);
        }
        self.find_silenced_in_kept(&kept, diff)?;
        self.kept = Some(kept);
        Ok(())
    }

    /// Whether a file or the command fails in `run` and not in GREEN. That is reported, and explains
    /// the tests that `run` lacks. One that is broken in both explains nothing.
    pub(super) fn has_new_unit_failure(&self, run: &RunResult) -> bool {
        run.failures()
            .any(|(id, _)| !id.is_named() && !self.green.fails(id))
    }

    /// Tries again if an old test fails that the head does not, since it may only be flaky.
    fn retry_kept(&mut self, kept: Rc<RunResult>, tree: &Rc<Tree>) -> Result<Rc<RunResult>> {
        let mut suspects = Vec::new();
        for (id, outcome) in kept.failures() {
            let lasts_in_green = self.green.fails(id) && !self.flaky_in_green.contains(id);
            if !lasts_in_green && self.causes.state(outcome) == State::Failed {
                suspects.push(id.clone());
            }
        }
        if suspects.is_empty() || kept.run.exit == Exit::TimedOut {
            return Ok(kept);
        }
        let retry = self.repeat(tree, &Selection::All)?;
        suspects.retain(|id| retry.clears(id));
        self.flaky_in_kept.extend(suspects);
        if kept.is_unfinished() {
            return Ok(filled_in(&kept, &retry));
        }
        Ok(kept)
    }

    /// Many runners fail when they find no test, which is all that a project's first test leaves for KEPT.
    fn fails_for_want_of_tests(&mut self, kept: &RunResult, diff: &StackDiff) -> Result<bool> {
        if kept.run.passed + kept.run.failed > 0 || kept.failures().next().is_none() {
            return Ok(false);
        }
        // Under new dependencies the base may find no tests though it has some.
        if kept.run.ran_nothing() && self.base_is_comparable {
            let trees = self.trees;
            let base = self.run("base", &trees.base, &Selection::All)?;
            return Ok(base.run.ran_nothing());
        }
        if diff.old_tests().next().is_some() {
            return Ok(false);
        }
        let paths = self.input.change.before.walk(&diff.stack.folder)?;
        Ok(paths.iter().all(|path| diff.stack.role(path) != Role::Test))
    }
}

/// Whether `run` lacks a test that `selection` asks for. A namesake in another file does not do.
fn leaves_out(run: &RunResult, selection: &Selection) -> bool {
    let Selection::Only(files) = selection else {
        return false;
    };
    let mut by_name: HashMap<&str, Vec<&Outcome>> = HashMap::new();
    for outcome in run.outcomes.values() {
        for name in written_names(&outcome.name) {
            by_name.entry(name).or_default().push(outcome);
        }
    }
    for (path, picked) in files {
        for name in &picked.names {
            let mut outcomes = by_name.get(name.as_str()).cloned().unwrap_or_default();
            outcomes.retain(|outcome| may_be_in(outcome, path));
            if outcomes.is_empty() || outcomes.iter().any(|test| test.status == Status::Skipped) {
                return true;
            }
        }
    }
    false
}
