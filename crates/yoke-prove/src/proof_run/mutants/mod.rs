//! Puts faults into the changed lines, one at a time, and sees whether a test notices.

mod data_files;
mod plan;
mod trial;

use super::ProofRun;
use super::lines::{ChangedSource, MAX_PICKED, picking_by_name};
use crate::reach::{Measured, TestName};
use anyhow::Result;
use plan::Planned;
use std::time::Duration;
use trial::{Trials, Verdict};
use yoke_checks::tdd::selection::Selection;
use yoke_checks::tdd::stack_diff::StackDiff;
use yoke_core::domain::reach::{Mutant, MutantKind, MutantOutcome};
use yoke_core::domain::tdd::Reading;
use yoke_core::domain::text::{clip, count};

const MIN_DEFAULT_TIME: Duration = Duration::from_secs(30);
const MAX_REPLACEMENT: usize = 400;
/// As many survivors as a report shows are tried against all tests.
const MAX_CONFIRMED: usize = 5;

impl ProofRun<'_, '_> {
    pub(super) fn try_mutants(
        &mut self,
        diff: &StackDiff,
        sources: &[ChangedSource],
        head: &[Measured],
    ) -> Result<Vec<Mutant>> {
        let one_run = Duration::from_millis(self.green.run.millis);
        let time = self.input.policy.tests.mutation_time;
        let time = time.unwrap_or(one_run.max(MIN_DEFAULT_TIME));
        // Without named tests, a failure cannot be told from a build that broke.
        if time.is_zero() || self.green.run.reading != Reading::ByTest || self.green.run.passed == 0
        {
            return Ok(Vec::new());
        }
        let mut planned = plan::of_sources(sources, head, self.has_failure_in_red());
        planned.extend(data_files::undone(self.input, diff)?);
        if planned.is_empty() {
            return Ok(Vec::new());
        }
        planned.sort_by_key(Planned::stage);
        add_new_tests(&mut planned, diff);
        let (number, seconds) = (count(planned.len(), "mutant"), time.as_secs());
        self.runner
            .say(&format!("mutants: {number}, for at most {seconds} s"));

        let mut trials = Trials::new(self, time);
        let unsettled = try_with_their_tests(&mut trials, &mut planned)?;
        try_with_all_tests(&mut trials, &mut planned, &unsettled)?;

        let mut mutants = Vec::new();
        for Planned { mut mutant, .. } in planned {
            mutant.replacement = clip(
                &self.runner.scanner.mask(&mutant.replacement),
                MAX_REPLACEMENT,
            );
            mutants.push(mutant);
        }
        Ok(mutants)
    }

    fn has_failure_in_red(&self) -> bool {
        let red = self.red.as_ref();
        red.is_some_and(|red| red.result.failures().next().is_some())
    }
}

/// Where it is not known which tests matter, those that came with the change are the likeliest.
fn add_new_tests(planned: &mut [Planned], diff: &StackDiff) {
    let mut new_tests = Vec::new();
    for (file, block) in diff.fresh().into_iter().filter(|(_, block)| !block.dynamic) {
        new_tests.push(TestName {
            file: file.new.path.clone(),
            name: block.name.clone(),
        });
    }
    for reachers in planned.iter_mut().map(|one| &mut one.reachers) {
        reachers.has_more |= reachers.tests.len() > MAX_PICKED;
        if reachers.has_more {
            let room = MAX_PICKED.saturating_sub(new_tests.len());
            let known = std::mem::take(&mut reachers.tests).into_iter().take(room);
            reachers.tests = known
                .chain(new_tests.iter().take(MAX_PICKED).cloned())
                .collect();
        }
    }
}

/// Gives the places of the mutants that other tests may still catch.
fn try_with_their_tests(trials: &mut Trials, planned: &mut [Planned]) -> Result<Vec<usize>> {
    let mut unsettled = Vec::new();
    for index in 0..planned.len() {
        let mut verdict = Verdict::Open;
        if !planned[index].reachers.tests.is_empty() && !is_explained(planned, index) {
            verdict = trials.judge(
                &planned[index],
                &picking_by_name(&planned[index].reachers.tests),
            )?;
        }
        let Planned {
            mutant, reachers, ..
        } = &mut planned[index];
        match verdict {
            Verdict::Settled(outcome) => mutant.outcome = outcome,
            Verdict::MissedBySome if !reachers.has_more => {
                mutant.outcome = MutantOutcome::Survived;
                unsettled.push(index);
            }
            Verdict::MissedBySome | Verdict::Open => unsettled.push(index),
        }
    }
    Ok(unsettled)
}

/// A test can depend on a line that it does not run, as when an earlier one fills a cache. So a
/// survivor that would be a warning meets all tests too.
fn try_with_all_tests(
    trials: &mut Trials,
    planned: &mut [Planned],
    unsettled: &[usize],
) -> Result<()> {
    let mut confirmed = 0;
    for &index in unsettled {
        let mutant = &planned[index].mutant;
        let has_survived = mutant.outcome == MutantOutcome::Survived;
        let is_not_shown = mutant.kind == MutantKind::UndoHunk || confirmed == MAX_CONFIRMED;
        if (has_survived && is_not_shown) || is_explained(planned, index) {
            continue;
        }
        confirmed += usize::from(has_survived);
        if let Verdict::Settled(outcome) = trials.judge(&planned[index], &Selection::All)?
            && !(has_survived && outcome == MutantOutcome::NotViable)
        {
            planned[index].mutant.outcome = outcome;
        }
    }
    Ok(())
}

/// Whether it lies in a function that no test misses when it does nothing at all.
fn is_explained(planned: &[Planned], index: usize) -> bool {
    let own = &planned[index].mutant;
    planned[..index].iter().any(|Planned { mutant, .. }| {
        mutant.kind == MutantKind::EmptyFunction
            && mutant.outcome == MutantOutcome::Survived
            && mutant.path == own.path
            && (mutant.start <= own.start && own.end <= mutant.end)
    })
}
