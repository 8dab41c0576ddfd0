//! Finds out which failures of GREEN are the change's doing.

use super::ProofRun;
use super::lookup::picking;
use super::same_failure;
use crate::run_result::RunResult;
use anyhow::Result;
use std::rc::Rc;
use yoke_checks::tdd::selection::Selection;

impl ProofRun<'_, '_> {
    /// Runs the failed tests on the base, and tries again those that the base does not excuse.
    pub(super) fn explain_failures(&mut self) -> Result<()> {
        let green = Rc::clone(&self.green);
        if green.failures().next().is_none() {
            return Ok(());
        }
        let mut base = self.run_base(&picking(green.failures().map(|(_, outcome)| outcome)))?;
        if base.narrowed && fails_otherwise(&green, &base) {
            // A test that needs an earlier one fails alone, though the base is sound.
            base = self.run_base(&Selection::All)?;
        }
        let all_are_excused = green
            .failures()
            .all(|(id, _)| base.fails(id) && !same_failure::is_new(id, &green, &base));
        if self.base_is_comparable && all_are_excused {
            return Ok(());
        }

        // Alone, a test that another one spoils would pass and look flaky; so all run again.
        let trees = self.trees;
        let retry = self.repeat(&trees.head, &Selection::All)?;
        for (id, _) in green.failures() {
            if retry.clears(id) {
                tracing::info!(unit = id.unit, name = id.name, "passed on a retry");
                self.flaky_in_green.insert(id.clone());
            }
        }
        self.green = filled_in(&green, &retry);

        // For the same reason, a test that passes alone on the base may be broken there too.
        let needs_whole_base = self.green.failures().any(|(id, _)| {
            let is_from_retry = !green.outcomes.contains_key(id);
            let passes_alone = base.outcomes.contains_key(id) && !base.fails(id);
            !self.flaky_in_green.contains(id) && (is_from_retry || passes_alone)
        });
        if needs_whole_base {
            self.run_base(&Selection::All)?;
        }
        Ok(())
    }
}

/// Whether some test fails in both runs, with another message.
fn fails_otherwise(green: &RunResult, base: &RunResult) -> bool {
    green
        .failures()
        .any(|(id, on_head)| match base.outcomes.get(id) {
            Some(on_base) => on_base.failed() && !same_failure::reads_alike(on_head, on_base),
            None => false,
        })
}

/// A flaky test may have stopped the `first` run. The retry then tells of the tests behind it.
pub(super) fn filled_in(first: &Rc<RunResult>, retry: &RunResult) -> Rc<RunResult> {
    let was_stopped = first.is_unfinished();
    if !was_stopped
        && !retry
            .failures()
            .any(|(id, _)| !first.outcomes.contains_key(id))
    {
        return Rc::clone(first);
    }
    let mut filled = RunResult::clone(first);
    filled.add_unreported(retry);
    if was_stopped && !retry.is_unfinished() {
        filled.run.reading = retry.run.reading;
        filled.gaps.clone_from(&retry.gaps);
    }
    Rc::new(filled)
}
