//! Decides which runs one command needs, and makes them. The evidence that it gives holds facts;
//! `yoke_checks::tdd` says what they mean.

mod base_reach;
mod completion;
mod green;
mod head_reach;
mod kept;
mod lines;
mod lookup;
mod mutants;
mod red;
mod same_failure;
mod silenced;
mod skipped;
mod suite;

pub(crate) use completion::Request;
pub(crate) use lines::{MAX_LINE_EVIDENCE, keep_within};

use crate::cause::Causes;
use crate::run_result::RunResult;
use crate::runner::{Runner, Tests};
use crate::workspace::Tree;
use anyhow::Result;
use lines::ChangedSource;
use std::collections::BTreeSet;
use std::rc::Rc;
use yoke_checks::CheckInput;
use yoke_checks::tdd::baseline::ChangedDependency;
use yoke_checks::tdd::selection::Selection;
use yoke_checks::tdd::stack_diff::StackDiff;
use yoke_core::domain::tdd::{Exit, Reading, Run, Suite};
use yoke_lang::report::TestId;

pub(crate) struct Trees {
    pub base: Rc<Tree>,
    pub head: Rc<Tree>,
}

/// One run of a command that has no stack, from the repository's root.
pub(crate) fn run_once(
    runner: &mut Runner,
    label: &str,
    command: &str,
    tree: &Rc<Tree>,
) -> Result<Run> {
    let result = runner.run(label, Tests::plain("", command), tree, &Selection::All)?;
    let mut run = result.run.clone();
    // The evidence has only the run here, so that must show what it left unknown.
    if !result.gaps.is_empty() && run.succeeded() {
        run.reading = Reading::Unfinished;
    }
    Ok(run)
}

/// The runs of one command.
pub(crate) struct ProofRun<'a, 'r> {
    runner: &'a mut Runner<'r>,
    input: &'a CheckInput,
    tests: Tests<'a>,
    trees: &'a Trees,
    causes: Causes,
    /// Whether the base runs with its own dependencies.
    base_is_comparable: bool,
    green: Rc<RunResult>,
    red: Option<red::RedRun>,
    kept: Option<Rc<RunResult>>,
    base: Option<Rc<RunResult>>,
    /// The failures that a retry did not repeat.
    flaky_in_green: BTreeSet<TestId>,
    flaky_in_kept: BTreeSet<TestId>,
}

impl<'a, 'r> ProofRun<'a, 'r> {
    /// GREEN, RED and KEPT of one stack, as far as they can differ, and then the line proof.
    pub(crate) fn stack(
        runner: &'a mut Runner<'r>,
        input: &'a CheckInput,
        trees: &'a Trees,
        diff: &'a StackDiff<'a>,
    ) -> Result<Suite> {
        let tests = Tests::of(diff.stack);
        let sources = ChangedSource::all(diff);
        let targets = Vec::from_iter(sources.iter().filter_map(ChangedSource::on_head));
        let mut early = head_reach::run_green(runner, diff.stack, &trees.head, &targets)?;
        let mut proof = Self::start(runner, input, trees, tests, "green")?;
        proof.tell_flaky_from_probes(&mut early, &targets)?;
        proof.causes = Causes::of(diff);
        // Every further run would hang as long, and the change cannot pass in any case.
        if proof.green.run.exit != Exit::TimedOut {
            proof.explain_failures()?;
            proof.run_red(diff)?;
            proof.run_kept(diff)?;
        }
        Ok(Suite {
            lines: proof.measure_lines(diff, &sources, &targets, early)?,
            ..proof.suite(Some(diff))
        })
    }

    /// A QA rule's command on the head, and on the base if it fails.
    pub(crate) fn qa_rule(
        runner: &'a mut Runner<'r>,
        input: &'a CheckInput,
        trees: &'a Trees,
        tests: Tests<'a>,
    ) -> Result<Suite> {
        let mut proof = Self::start(runner, input, trees, tests, "qa")?;
        if proof.green.run.exit != Exit::TimedOut {
            proof.explain_failures()?;
        }
        Ok(proof.suite(None))
    }

    fn start(
        runner: &'a mut Runner<'r>,
        input: &'a CheckInput,
        trees: &'a Trees,
        tests: Tests<'a>,
        label: &str,
    ) -> Result<Self> {
        let green = Request {
            label,
            tests,
            tree: &trees.head,
            selection: &Selection::All,
        }
        .run(runner)?;
        Ok(Self {
            runner,
            input,
            tests,
            trees,
            causes: Causes::default(),
            base_is_comparable: ChangedDependency::find(input, tests.folder)?.is_none(),
            green,
            red: None,
            kept: None,
            base: None,
            flaky_in_green: BTreeSet::new(),
            flaky_in_kept: BTreeSet::new(),
        })
    }

    /// Runs `selection` on `tree`, unless an earlier run has the answer.
    fn run(
        &mut self,
        label: &str,
        tree: &Rc<Tree>,
        selection: &Selection,
    ) -> Result<Rc<RunResult>> {
        let tests = self.tests;
        Request {
            label,
            tests,
            tree,
            selection,
        }
        .run(self.runner)
    }

    /// Runs `selection` on `tree` once more, whatever earlier runs said.
    fn repeat(&mut self, tree: &Rc<Tree>, selection: &Selection) -> Result<RunResult> {
        let (label, tests) = ("retry", self.tests);
        Request {
            label,
            tests,
            tree,
            selection,
        }
        .repeat(self.runner)
    }

    /// Runs `selection` on the base, and adds that to what is known of the base.
    fn run_base(&mut self, selection: &Selection) -> Result<Rc<RunResult>> {
        if let Some(known) = &self.base
            && !known.narrowed
        {
            return Ok(Rc::clone(known));
        }
        let trees = self.trees;
        let mut base = self.run("base", &trees.base, selection)?;
        if let Some(known) = &self.base
            && base.narrowed
        {
            let mut both = RunResult::clone(known);
            both.add_unreported(&base);
            base = Rc::new(both);
        }
        self.base = Some(Rc::clone(&base));
        Ok(base)
    }
}
