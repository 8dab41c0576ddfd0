//! Runs a pull request's code, and reports what happened as [`Evidence`]. `yoke_checks` judges it.

mod cause;
mod command;
pub mod event;
mod gather;
pub mod init;
mod mixed_trees;
mod proof_run;
mod reach;
mod record;
mod report_files;
mod run_result;
mod runner;
pub mod ui;
mod variables;
mod workspace;

pub use record::decision_records;
pub use runner::Progress;
pub use workspace::Workspace;

use anyhow::Result;
use proof_run::{ProofRun, Trees};
use runner::{Runner, Tests};
use std::path::Path;
use std::rc::Rc;
use workspace::Tree;
use yoke_checks::CheckInput;
use yoke_checks::tdd::selection::Selection;
use yoke_checks::tdd::stack_diff::StackDiff;
use yoke_core::change::{Oid, Repo};
use yoke_core::domain::shard::Shard;
use yoke_core::domain::tdd::{Run, Suite, TestEvidence, UnrunStack, Verified};
use yoke_core::domain::{Evidence, evidence};
use yoke_core::input;
use yoke_core::policy::Policy;
use yoke_core::policy::stacks::{QaRule, Stack};
use yoke_core::process::check_interrupt;
use yoke_lang::report::Status;
use yoke_secrets::Scanner;

/// Which commands to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parts {
    /// The test proof and the `verify` commands.
    Tdd,
    Qa,
    Both,
}

/// Everything that the gate needs for this change. It goes into the folder `out`, with the UI's images.
pub fn prove(input: &CheckInput, out: &Path, progress: Progress) -> Result<Evidence> {
    prove_shard(input, Shard::WHOLE, out, progress)
}

/// One job's share of [`prove`].
pub fn prove_shard(
    input: &CheckInput,
    shard: Shard,
    out: &Path,
    progress: Progress,
) -> Result<Evidence> {
    let evidence = Evidence {
        ui: if shard.is_first() {
            ui::run(input, out)?
        } else {
            None
        },
        shards: shard.mark(),
        ..run_share(input, Parts::Both, shard, progress)?
    };
    input::write_atomic(&out.join(evidence::FILE), serde_json::to_vec(&evidence)?)?;
    Ok(evidence)
}

/// Evidence of the tests alone. It writes nothing.
pub fn prove_tests(input: &CheckInput, parts: Parts, progress: Progress) -> Result<Evidence> {
    run_share(input, parts, Shard::WHOLE, progress)
}

fn run_share(
    input: &CheckInput,
    parts: Parts,
    shard: Shard,
    progress: Progress,
) -> Result<Evidence> {
    let mut evidence = yoke_checks::evidence::blank(input);
    let (mut stacks, mut commands, mut rules) = (Vec::new(), Vec::new(), Vec::new());
    if parts != Parts::Qa {
        stacks.extend(yoke_checks::tdd::affected(input));
        commands = yoke_checks::tdd::verify_commands(input);
    }
    if parts != Parts::Tdd {
        rules = yoke_checks::qa::rules(input);
    }
    for (position, stack) in std::mem::take(&mut stacks).into_iter().enumerate() {
        if shard.takes(position) {
            stacks.push(stack);
        } else {
            // A rule with this stack's command shares the runs that another shard makes.
            let command = stack.binding.test_command.trim();
            rules.retain(|rule| rule.folder != stack.folder || rule.command.trim() != command);
        }
    }
    if !shard.is_first() {
        commands.clear();
        rules.clear();
    }
    if stacks.is_empty() && commands.is_empty() && rules.is_empty() {
        return Ok(evidence);
    }

    let change = &input.change;
    let trees = Trees {
        base: Rc::new(Tree::of(&change.repo, change.merge_base)?),
        head: Rc::new(Tree::of(&change.repo, change.head)?),
    };
    let mut prover = Prover {
        runner: runner(&change.repo, change.head, &input.policy, progress)?,
        input,
        trees,
        tests: TestEvidence::default(),
    };
    prover.prove_stacks(&stacks)?;
    prover.run_qa_rules(&rules)?;
    prover.verify(&commands)?;
    let mut tests = prover.tests;
    tests.missing = prover.runner.workspace.missing_for_evidence(input);
    evidence.tests = Some(tests);
    Ok(evidence)
}

struct Prover<'a> {
    runner: Runner<'a>,
    input: &'a CheckInput,
    trees: Trees,
    tests: TestEvidence,
}

impl Prover<'_> {
    /// A stack that cannot be run must not take with it the evidence that another one fails.
    fn prove_stacks(&mut self, stacks: &[&Stack]) -> Result<()> {
        let mut first_error = None;
        let mut allowance = proof_run::MAX_LINE_EVIDENCE;
        for stack in stacks {
            match self.prove_stack(stack) {
                Ok(mut suite) => {
                    if let Some(lines) = &mut suite.lines {
                        proof_run::keep_within(lines, &mut allowance)?;
                    }
                    self.tests.stacks.push(suite);
                }
                Err(error) => {
                    check_interrupt()?;
                    tracing::info!(folder = stack.folder, "the stack could not be run");
                    self.tests.unrun.push(UnrunStack {
                        folder: stack.folder.clone(),
                        reason: self.runner.scanner.mask(&format!("{error:#}")),
                    });
                    first_error.get_or_insert(error);
                }
            }
        }
        match first_error {
            Some(error) if self.tests.stacks.is_empty() => Err(error),
            _ => Ok(()),
        }
    }

    fn prove_stack(&mut self, stack: &Stack) -> Result<Suite> {
        let diff = StackDiff::of(self.input, stack)?;
        ProofRun::stack(&mut self.runner, self.input, &self.trees, &diff)
    }

    fn run_qa_rules(&mut self, rules: &[&QaRule]) -> Result<()> {
        for rule in rules {
            let is_a_stacks_command = self.tests.stacks.iter().any(|suite| {
                suite.folder == rule.folder && suite.command.trim() == rule.command.trim()
            });
            if !is_a_stacks_command {
                let command = Tests::plain(&rule.folder, &rule.command);
                let suite = ProofRun::qa_rule(&mut self.runner, self.input, &self.trees, command)?;
                self.tests.qa.push(suite);
            }
        }
        Ok(())
    }

    /// All on the head, then all on the base, which saves a build for each command.
    fn verify(&mut self, commands: &[&str]) -> Result<()> {
        let runner = &mut self.runner;
        for &command in commands {
            self.tests.verify.push(Verified {
                command: command.to_owned(),
                before: None,
                after: proof_run::run_once(runner, "verify", command, &self.trees.head)?,
            });
        }
        for verified in &mut self.tests.verify {
            if verified.after.succeeded() {
                let (command, base) = (&verified.command, &self.trees.base);
                verified.before =
                    Some(proof_run::run_once(runner, "verify before", command, base)?);
            }
        }
        Ok(())
    }
}

/// What one run of a stack's tests showed.
pub struct TestRun {
    pub run: Run,
    /// The names of the tests and files that failed.
    pub failed: Vec<String>,
    /// Whether those are all that went wrong: every test ran, and nothing failed beside them.
    pub is_whole: bool,
    /// Those of them whose fixture or set-up raised.
    pub failed_in_set_up: Vec<String>,
    /// The files among them that did not load or compile.
    pub failed_to_load: Vec<String>,
}

/// One run of a stack's tests on a commit.
pub fn run_tests(
    repo: &Repo,
    commit: Oid,
    policy: &Policy,
    stack: &Stack,
    progress: Progress,
) -> Result<TestRun> {
    let mut runner = runner(repo, commit, policy, progress)?;
    let tree = Tree::of(repo, commit)?;
    let result = runner.again("tests", Tests::of(stack), &tree, &Selection::All)?;
    let (mut names, mut failed_in_set_up, mut failed_to_load) =
        (Vec::new(), Vec::new(), Vec::new());
    for (id, outcome) in result.failures() {
        let (unit, name) = result.shown_as(id);
        let name = format!("{unit}::{name}").trim_matches(':').to_owned();
        if name.is_empty() {
            continue;
        }
        match outcome.status {
            Status::Unstarted if outcome.name.is_empty() => failed_to_load.push(name.clone()),
            Status::Unstarted => failed_in_set_up.push(name.clone()),
            _ => {}
        }
        names.push(name);
    }
    Ok(TestRun {
        is_whole: result.gaps.is_empty() && names.len() == result.failures().count(),
        run: result.run,
        failed: names,
        failed_in_set_up,
        failed_to_load,
    })
}

fn runner<'a>(
    repo: &Repo,
    commit: Oid,
    policy: &Policy,
    progress: Progress<'a>,
) -> Result<Runner<'a>> {
    Ok(Runner::new(
        Workspace::at(repo, commit, &policy.tests)?,
        Scanner::new(&policy.secrets)?,
        &policy.tests,
        progress,
    ))
}
