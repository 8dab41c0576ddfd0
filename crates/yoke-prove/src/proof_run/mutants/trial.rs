//! Runs tests on one mutant, and makes sure that a failure is its doing.

use super::plan::{Fault, Planned};
use crate::command::Purpose;
use crate::proof_run::ProofRun;
use crate::proof_run::lookup::picking;
use crate::run_result::RunResult;
use crate::runner::Tests;
use crate::workspace::Tree;
use anyhow::Result;
use lazy_regex::regex_is_match;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};
use yoke_checks::tdd::selection::Selection;
use yoke_core::domain::reach::{MutantKind, MutantOutcome};
use yoke_core::domain::tdd::Exit;
use yoke_lang::report::{Outcome, Status, TestId};

/// A run is taken for endless once it lasts this many times as long as without the mutant, and then some.
const ENDLESS_FACTOR: u32 = 3;
const ENDLESS_MARGIN: Duration = Duration::from_secs(2);

pub(super) enum Verdict {
    Settled(MutantOutcome),
    /// The picked tests pass, and the others were not run.
    MissedBySome,
    /// The time ran out, or a failure may have another cause.
    Open,
}

pub(super) struct Trials<'p, 'a, 'r> {
    proof: &'p mut ProofRun<'a, 'r>,
    started: Instant,
    time: Duration,
    /// Whether a test passes on the head when it is picked alone.
    passes_alone: BTreeMap<TestId, bool>,
    /// The longest that picked tests have taken to finish.
    slowest_pick: Option<Duration>,
    time_outs: usize,
    /// Whether any failure will do for the mutant that is being tried.
    stops_early: bool,
}

impl<'p, 'a, 'r> Trials<'p, 'a, 'r> {
    pub(super) fn new(proof: &'p mut ProofRun<'a, 'r>, time: Duration) -> Self {
        Self {
            proof,
            started: Instant::now(),
            time,
            passes_alone: BTreeMap::new(),
            slowest_pick: None,
            time_outs: 0,
            stops_early: true,
        }
    }

    pub(super) fn judge(&mut self, planned: &Planned, selection: &Selection) -> Result<Verdict> {
        if self.time_left().is_zero() || matches!(planned.fault, Fault::Unplanned) {
            return Ok(Verdict::Open);
        }
        let Some(tree) = planned.tree(&self.proof.trees.head) else {
            return Ok(Verdict::Settled(MutantOutcome::NotViable));
        };
        let mutant = &planned.mutant;
        tracing::info!(path = mutant.path, line = mutant.start, kind = ?mutant.kind, "trying a mutant");
        let is_undoing = mutant.kind == MutantKind::UndoHunk;
        self.stops_early = !is_undoing;
        let result = self.run(&tree, selection)?;
        let is_caught = if result.run.exit == Exit::TimedOut {
            self.is_endless(planned, &tree, selection)?
        } else if let Some((id, outcome)) = self.new_failure(&result, is_undoing) {
            self.fails_for_the_mutant(id, outcome, &tree, selection)?
        } else if let Some((_, outcome)) = self.new_failure(&result, false) {
            // The other hunks need this one, which shows nothing of what the change does.
            return Ok(Verdict::Settled(if lacks_a_name(outcome) {
                MutantOutcome::NotViable
            } else {
                MutantOutcome::Survived
            }));
        } else {
            return Ok(self.without_a_failed_test(&result));
        };
        Ok(if is_caught {
            Verdict::Settled(MutantOutcome::Caught)
        } else {
            Verdict::Open
        })
    }

    fn without_a_failed_test(&self, result: &RunResult) -> Verdict {
        let green = &self.proof.green;
        if !result.lists_every_test() || result.failures().any(|(id, _)| !green.fails(id)) {
            // A name that is new in each run hides whether its test passed before.
            if result
                .failures()
                .any(|(id, _)| id.is_named() && !green.fails(id))
            {
                return Verdict::Open;
            }
            return Verdict::Settled(MutantOutcome::NotViable);
        }
        match (result.run.passed, result.narrowed) {
            (0, _) => Verdict::Open,
            (_, true) => Verdict::MissedBySome,
            (_, false) => Verdict::Settled(MutantOutcome::Survived),
        }
    }

    /// A named test that passed in GREEN; at best one that is known to pass alone, which saves a run.
    /// Against an undone hunk, only one counts that misses what the change does.
    fn new_failure<'x>(
        &self,
        result: &'x RunResult,
        is_undoing: bool,
    ) -> Option<(&'x TestId, &'x Outcome)> {
        let green = &self.proof.green;
        let new = result.failures().filter(|(id, outcome)| {
            id.is_named()
                && green.has_status(id, Status::Passed)
                && (!is_undoing || (self.may_be_red(id) && !lacks_a_name(outcome)))
        });
        new.min_by_key(|(id, _)| self.passes_alone.get(id) != Some(&true))
    }

    /// Whether it fails on the old source, or stands in a file that does not load there.
    fn may_be_red(&self, id: &TestId) -> bool {
        let Some(red) = &self.proof.red else {
            return false;
        };
        match red.result.outcomes.get(id) {
            Some(outcome) => outcome.failed(),
            None => red.result.failures().any(|(other, _)| !other.is_named()),
        }
    }

    /// It must fail a second time, and pass without the mutant among the same tests.
    fn fails_for_the_mutant(
        &mut self,
        id: &TestId,
        failure: &Outcome,
        tree: &Tree,
        selection: &Selection,
    ) -> Result<bool> {
        let alone = picking([failure]);
        if self.passes_alone.get(id) != Some(&false) && self.run(tree, &alone)?.fails(id) {
            if !self.passes_alone.contains_key(id) {
                let trees = self.proof.trees;
                let passes = self
                    .run(&trees.head, &alone)?
                    .has_status(id, Status::Passed);
                self.passes_alone.insert(id.clone(), passes);
            }
            if self.passes_alone[id] {
                return Ok(true);
            }
        }
        // It may need the tests before it. Among all of them, GREEN shows that it passes.
        Ok(*selection == Selection::All && self.run(tree, selection)?.fails(id))
    }

    /// The run may only have met a slow build or a busy machine. So the same tests must end without
    /// the mutant, and run out of time with it once more.
    fn is_endless(
        &mut self,
        planned: &Planned,
        tree: &Tree,
        selection: &Selection,
    ) -> Result<bool> {
        if self.time_left().is_zero() {
            return Ok(false);
        }
        self.time_outs += 1;
        let harmless = planned.harmless_tree(&self.proof.trees.head, self.time_outs);
        let plain = self.run(&harmless, selection)?;
        if !plain.lists_every_test() || plain.run.passed == 0 {
            return Ok(false);
        }
        let again = self.run(tree, selection)?;
        Ok(again.run.exit == Exit::TimedOut
            && duration(&again) >= duration(&plain) * 2 + ENDLESS_MARGIN)
    }

    fn time_left(&self) -> Duration {
        self.time.saturating_sub(self.started.elapsed())
    }

    fn run(&mut self, tree: &Tree, selection: &Selection) -> Result<RunResult> {
        let whole = duration(&self.proof.green);
        let usual = match selection {
            Selection::All => whole,
            Selection::Only(_) => self.slowest_pick.unwrap_or(whole),
        };
        let tests = Tests {
            purpose: Purpose::Mutant {
                // A test that is broken already would stop the run before the others.
                stops_early: self.stops_early && self.proof.green.run.succeeded(),
            },
            limit: Some(
                self.time_left()
                    .min(usual * ENDLESS_FACTOR + ENDLESS_MARGIN),
            ),
            ..self.proof.tests
        };
        let result = self.proof.runner.again("mutant", tests, tree, selection)?;
        if *selection != Selection::All
            && result.run.passed > 0
            && result.run.exit != Exit::TimedOut
        {
            self.slowest_pick = self.slowest_pick.max(Some(duration(&result)));
        }
        Ok(result)
    }
}

/// What a compiler would have refused before any test ran.
fn lacks_a_name(failure: &Outcome) -> bool {
    regex_is_match!(
        r"\b(NameError|UnboundLocalError|ReferenceError)\b|\w is not defined",
        &failure.message
    )
}

fn duration(result: &RunResult) -> Duration {
    Duration::from_millis(result.run.millis)
}
