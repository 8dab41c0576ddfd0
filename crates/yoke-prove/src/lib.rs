//! Runs a pull request's code, and reports what happened as [`Evidence`]. `checks` judges it.

mod cause;
mod command;
pub mod detect;
pub mod event;
pub mod init;
mod mixes;
mod record;
mod run_result;
mod runner;
mod suite;
pub mod ui;
mod workspace;

pub use runner::Progress;
pub use workspace::Workspace;

use anyhow::Result;
use runner::{Runner, Tests};
use std::path::Path;
use std::rc::Rc;
use suite::{Trees, Trial};
use workspace::Tree;
use yoke_checks::CheckInput;
use yoke_checks::tdd::selection::Selection;
use yoke_checks::tdd::survey::StackDiff;
use yoke_core::change::{Oid, Repo};
use yoke_core::domain::tdd::{Run, TestEvidence, Verified};
use yoke_core::domain::{Evidence, evidence};
use yoke_core::input;
use yoke_core::policy::Policy;
use yoke_core::policy::tests::Stack;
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
pub fn prove(case: &CheckInput, out: &Path, progress: Progress) -> Result<Evidence> {
    let evidence = Evidence {
        ui: ui::run(case, out)?,
        ..prove_tests(case, Parts::Both, progress)?
    };
    input::write_atomic(&out.join(evidence::FILE), serde_json::to_vec(&evidence)?)?;
    Ok(evidence)
}

/// Evidence of the tests alone. It writes nothing.
pub fn prove_tests(case: &CheckInput, parts: Parts, progress: Progress) -> Result<Evidence> {
    let (tdd, qa) = (parts != Parts::Qa, parts != Parts::Tdd);
    let stacks: Vec<_> = yoke_checks::tdd::affected(case).filter(|_| tdd).collect();
    let commands = if tdd {
        yoke_checks::tdd::verify_commands(case)
    } else {
        Vec::new()
    };
    let rules = if qa {
        yoke_checks::qa::rules(case)
    } else {
        Vec::new()
    };
    let blank = yoke_checks::evidence::blank(case);
    if stacks.is_empty() && commands.is_empty() && rules.is_empty() {
        return Ok(blank);
    }
    let change = &case.change;
    let [base, head] =
        [change.merge_base, change.head].map(|commit| Tree::of(&change.repo, commit).map(Rc::new));
    let trees = Trees {
        base: base?,
        head: head?,
    };
    let mut runner = runner(&change.repo, change.head, &case.policy, progress)?;
    let mut tests = TestEvidence::default();
    for stack in stacks {
        let survey = StackDiff::of(case, stack)?;
        let mut trial = Trial::begin(&mut runner, Tests::of(stack), &trees, Some(&survey))?;
        trial.prove(case)?;
        tests.stacks.push(trial.suite());
    }
    for rule in rules {
        if tests.qa_rule(&rule.folder, &rule.command).is_none() {
            tests.qa.push(
                Trial::begin(
                    &mut runner,
                    Tests::plain(&rule.folder, &rule.command),
                    &trees,
                    None,
                )?
                .suite(),
            );
        }
    }
    // All on one side, then all on the other, saves a build for each command.
    for command in commands {
        let after = runner
            .run(
                "verify",
                Tests::plain("", command),
                &trees.head,
                &Selection::All,
            )?
            .run
            .clone();
        tests.verify.push(Verified {
            command: command.to_owned(),
            before: None,
            after,
        });
    }
    for verified in tests
        .verify
        .iter_mut()
        .filter(|verified| verified.after.succeeded())
    {
        let before = runner.run(
            "verify before",
            Tests::plain("", &verified.command),
            &trees.base,
            &Selection::All,
        )?;
        verified.before = Some(before.run.clone());
    }
    tests.missing = runner.workspace.account_for_missing(case, &tests)?;
    Ok(Evidence {
        tests: Some(tests),
        ..blank
    })
}

/// One run of a stack's tests on a commit, with the names of those that failed.
pub fn run_tests(
    repo: &Repo,
    commit: Oid,
    policy: &Policy,
    stack: &Stack,
    progress: Progress,
) -> Result<(Run, Vec<String>)> {
    let mut runner = runner(repo, commit, policy, progress)?;
    let ran = runner.again(
        "tests",
        Tests::of(stack),
        &Tree::of(repo, commit)?,
        &Selection::All,
    )?;
    let failed = ran.outcomes.values().filter(|outcome| outcome.failed());
    let names = failed.map(|outcome| {
        format!("{}::{}", outcome.unit, outcome.name)
            .trim_matches(':')
            .to_owned()
    });
    Ok((ran.run, names.filter(|name| !name.is_empty()).collect()))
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
        progress,
    ))
}
