//! Measures whether the base's tests ran the lines that the change takes out.

use super::head_reach::with_coverage_file;
use super::lines::{ChangedSource, picking_by_name};
use super::{ProofRun, Request};
use crate::reach::{Measured, ProbedRun, Reachers, Target};
use anyhow::Result;
use yoke_checks::tdd::selection::Selection;
use yoke_checks::tdd::stack_diff::StackDiff;
use yoke_core::domain::tdd::Reading;

impl ProofRun<'_, '_> {
    /// The tests that run the same functions on the head are tried first. Only to show that a line
    /// is not run takes all of them.
    pub(super) fn measure_base(
        &mut self,
        diff: &StackDiff,
        sources: &[ChangedSource],
        head: &[Measured],
    ) -> Result<Vec<Measured>> {
        let targets = Vec::from_iter(sources.iter().filter_map(ChangedSource::on_base));
        if targets.is_empty() {
            return Ok(Vec::new());
        }
        let whole = Request {
            label: "reach on the base",
            tests: self.tests,
            tree: &self.trees.base,
            selection: &Selection::All,
        };
        if let Some(name) = &diff.stack.coverage {
            return Ok(with_coverage_file(self.runner, whole, diff.stack, name, &targets)?.1);
        }
        let selection = &picking_by_name(&likely_tests(sources, head).tests);
        let mut probed = ProbedRun::make(self.runner, Request { selection, ..whole }, &targets)?;
        if probed.result.as_ref().is_some_and(|result| result.narrowed) {
            if runs_every_changed_line(&probed, &targets) {
                for statements in probed
                    .files
                    .iter_mut()
                    .flat_map(|file| &mut file.statements)
                {
                    // The tests that were left out may run the others.
                    statements.retain(|statement| statement.run_by.is_some());
                }
                return Ok(probed.files);
            }
            probed = ProbedRun::make(self.runner, whole, &targets)?;
        }
        let Some(result) = &probed.result else {
            return Ok(probed.files);
        };
        let is_sound = match result.run.reading {
            Reading::ExitStatus => result.run.succeeded(),
            _ => result.lists_every_test() && result.run.failed == 0,
        };
        let has_enough = result.run.passed > 0 && runs_every_changed_line(&probed, &targets);
        if is_sound || has_enough {
            return Ok(probed.files);
        }
        Ok(probed.doubted("not all tests pass on the base with Yoke's probes in the source"))
    }
}

fn likely_tests(sources: &[ChangedSource], head: &[Measured]) -> Reachers {
    let mut likely = Reachers::default();
    for source in sources {
        let Some(measured) = head.iter().find(|file| file.path == source.file.new.path) else {
            continue;
        };
        for edit in source.shrinking_edits() {
            // Outside a function, the lines run when any test loads the file.
            let around = measured.reachers_around(edit.new.start);
            let near = around.filter(|found| !found.tests.is_empty());
            likely.add(
                &near
                    .or_else(|| measured.reachers(&(1..=u32::MAX)))
                    .unwrap_or_default(),
            );
        }
    }
    likely
}

fn runs_every_changed_line(probed: &ProbedRun, targets: &[Target]) -> bool {
    probed.files.iter().zip(targets).all(|(file, target)| {
        let Ok(statements) = &file.statements else {
            return false;
        };
        let is_missed = statements.iter().any(|statement| {
            let mut changed = target.changed.range(statement.lines.clone());
            statement.run_by.is_none() && changed.next().is_some()
        });
        !is_missed
            && statements
                .iter()
                .any(|statement| statement.run_by.is_some())
    })
}
