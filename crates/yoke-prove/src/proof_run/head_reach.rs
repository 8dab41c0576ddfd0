//! Measures which changed lines GREEN runs, without letting that decide any test's result.

use super::lookup::is_command;
use super::{ProofRun, Request};
use crate::reach::coverage_file::CoverageFile;
use crate::reach::{Measured, ProbedRun, Target};
use crate::run_result::RunResult;
use crate::runner::{Runner, Tests};
use crate::workspace::Tree;
use anyhow::Result;
use std::rc::Rc;
use yoke_checks::tdd::selection::Selection;
use yoke_core::domain::tdd::{Exit, Reading};
use yoke_core::domain::text::clip;
use yoke_core::policy::stacks::Stack;

/// What is known of reach once GREEN has been run.
pub(super) enum Early {
    FromFile(Vec<Measured>),
    Probed(ProbedRun),
    Nothing,
}

/// Runs GREEN and measures it at once, where that can be done. The runner keeps the result.
///
/// With probes, only a run that passes stands for GREEN, and only if they cannot have helped it.
pub(super) fn run_green(
    runner: &mut Runner,
    stack: &Stack,
    head: &Rc<Tree>,
    targets: &[Target],
) -> Result<Early> {
    let request = Request {
        label: "green",
        tests: Tests::of(stack),
        tree: head,
        selection: &Selection::All,
    };
    if targets.is_empty() {
        return Ok(Early::Nothing);
    }
    if let Some(name) = &stack.coverage {
        let (result, files) = with_coverage_file(runner, request, stack, name, targets)?;
        runner.remember(request.tests, head, request.selection, Rc::new(result));
        return Ok(Early::FromFile(files));
    }
    if runner.may_judge_the_text(request.tests, head)? {
        return Ok(Early::Nothing);
    }
    let probed = ProbedRun::make(runner, request, targets)?;
    if let Some(result) = &probed.result
        && result.run.succeeded()
        && result.gaps.is_empty()
    {
        runner.remember(request.tests, head, request.selection, Rc::clone(result));
    }
    Ok(Early::Probed(probed))
}

pub(super) fn with_coverage_file(
    runner: &mut Runner,
    request: Request,
    stack: &Stack,
    name: &str,
    targets: &[Target],
) -> Result<(RunResult, Vec<Measured>)> {
    runner.workspace.lay(request.tree)?;
    let root = &runner.workspace.root().to_owned();
    let file = CoverageFile { root, stack, name };
    let before = file.modified();
    let result = runner.again(
        request.label,
        request.tests,
        request.tree,
        request.selection,
    )?;
    let files = file.measure(targets, &result, before);
    Ok((result, files))
}

impl ProofRun<'_, '_> {
    /// A test failed with the probes and passes without them. If it now passes with them too, it is
    /// flaky, and that first run is GREEN after all.
    pub(super) fn tell_flaky_from_probes(
        &mut self,
        early: &mut Early,
        targets: &[Target],
    ) -> Result<()> {
        if let Early::Probed(probed) = early
            && let Some(first) = probed.result.clone()
            && !first.run.succeeded()
            && first.run.exit != Exit::TimedOut
            && self.green.run.succeeded()
        {
            *probed = self.probe_head(targets)?;
            if probed
                .result
                .as_ref()
                .is_some_and(|second| second.run.succeeded())
            {
                self.green = first;
            }
        }
        Ok(())
    }

    /// One entry for each of `targets`.
    pub(super) fn measure_head(
        &mut self,
        early: Early,
        targets: &[Target],
    ) -> Result<Vec<Measured>> {
        if self.green.run.exit == Exit::TimedOut || self.green.is_unfinished() {
            return Ok(Measured::unknown(
                targets,
                "the tests did not run to their end",
            ));
        }
        let probed = match early {
            Early::FromFile(files) => return Ok(files),
            Early::Probed(probed) => probed,
            Early::Nothing => self.probe_head(targets)?,
        };
        Ok(
            match probed
                .result
                .as_ref()
                .and_then(|result| self.disagreement(result))
            {
                Some(reason) => probed.doubted(&reason),
                None => probed.files,
            },
        )
    }

    fn probe_head(&mut self, targets: &[Target]) -> Result<ProbedRun> {
        let request = Request {
            label: "reach",
            tests: self.tests,
            tree: &self.trees.head,
            selection: &Selection::All,
        };
        ProbedRun::make(self.runner, request, targets)
    }

    /// Why the hits of `probed` do not tell what GREEN ran. A coverage threshold that it trips is no reason.
    fn disagreement(&self, probed: &RunResult) -> Option<String> {
        let green = &self.green;
        if green.run.reading == Reading::ExitStatus {
            return match (green.run.succeeded(), probed.run.succeeded()) {
                (true, true) => None,
                (true, false) => {
                    Some("the test command fails with Yoke's probes in the source".into())
                }
                (false, _) => Some("the test command fails, and names no test".into()),
            };
        }
        for (id, _) in probed.failures().chain(green.failures()) {
            if !is_command(id)
                && !self.flaky_in_green.contains(id)
                && probed.fails(id) != green.fails(id)
            {
                let test = if id.is_named() { &id.name } else { &id.unit };
                let test = clip(&self.runner.scanner.mask(test), 200);
                return Some(format!(
                    "`{test}` comes out differently with Yoke's probes in the source"
                ));
            }
        }
        if green.run.passed == 0 {
            return Some("no test passes".into());
        }
        let lacks_tests = !probed.lists_every_test() || probed.run.passed < green.run.passed;
        lacks_tests.then(|| "not all tests run with Yoke's probes in the source".into())
    }
}
