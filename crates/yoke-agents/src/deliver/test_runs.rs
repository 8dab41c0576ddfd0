//! Runs the tests on what an agent left, and finds the test command of a project that has none yet.

use super::Delivery;
use super::attempt::Checked;
use anyhow::Result;
use lazy_regex::regex;
use yoke_checks::CheckInput;
use yoke_checks::tdd::baseline::ChangedDependency;
use yoke_core::change::{Oid, Snapshot};
use yoke_core::domain::tdd::{Exit, Reading, Run};
use yoke_core::domain::text::tail;
use yoke_core::input;
use yoke_core::policy::stacks::{Stack, TestConfig, binding_path};
use yoke_plans::work::some_of;
use yoke_prove::TestRun;

const MAX_OUTPUT: usize = 4000;

impl Delivery<'_> {
    /// Whether the base names no test command, so that the gate would prove nothing.
    pub(super) fn lacks_stack(&self) -> Result<bool> {
        Ok(self.project.present()?.policy.tests.stacks.is_empty())
    }

    /// Adds a `stack.json` to the work tree of a project that has none, once its files tell the stack.
    pub(super) fn adopt_stack(&self) -> Result<()> {
        let files = Snapshot::of_folder(&self.work_tree.folder);
        if files.has(&binding_path())? || !self.lacks_stack()? {
            return Ok(());
        }
        // A manifest that does not parse tells nothing; the agent is told that no runner was found.
        let Ok(mut proposal) = yoke_prove::init::propose(&files, None) else {
            return Ok(());
        };
        if let Some(command) = &self.runner.config().verify.command
            && !command.trim().is_empty()
        {
            if proposal.binding.source_file_glob.is_empty() {
                proposal.binding = yoke_lang::any_language();
            }
            proposal.binding.test_command.clone_from(command);
        }
        if proposal.binding.test_command.is_empty() {
            return Ok(());
        }
        proposal.write(&self.work_tree.folder)
    }

    /// The change up to `commit`. Where the base has no stack, it takes the one that the change brings.
    pub(super) fn input_with_stack(&self, commit: Oid) -> Result<CheckInput> {
        let mut input = self.input_for(commit)?;
        if input.policy.tests.stacks.is_empty() {
            let brought = input.change.after.bytes(&binding_path(), input::MAX_FILE)?;
            let source = input.policy.source.edited([(binding_path(), brought)]);
            input.policy.tests = TestConfig::load(
                &source,
                &input.policy.settings.tdd,
                &yoke_lang::KnownLanguages,
            )?;
        }
        Ok(input)
    }

    /// RED: some test fails that did not before, and not for a mistake in the test itself.
    pub(super) fn fails(&self, commit: Oid) -> Result<Checked> {
        let input = self.input_with_stack(commit)?;
        if input.policy.tests.stacks.is_empty() {
            return Ok(Checked::Refused(
                include_str!("prompts/no-runner.md").replace("{{path}}", &binding_path()),
            ));
        }
        let mut failing = Vec::new();
        for stack in yoke_checks::tdd::affected(&input) {
            let tested = self.run_tests(&input, commit, stack)?;
            let doubt = self.doubt_about_set_up(&tested);
            let TestRun {
                run,
                failed,
                failed_in_set_up,
                ..
            } = tested;
            if let Some(fault) = unusable(&run).or_else(|| broken_test(&run)) {
                return Ok(Checked::Refused(with_output(&fault, &run)));
            }
            if let Some(doubt) = doubt
                && !self.failed_before(&input, stack, &failed_in_set_up)?
            {
                return Ok(Checked::Refused(doubt));
            }
            if may_be_red(&run, &failed) && !self.failed_before(&input, stack, &failed)? {
                failing.push(run);
            }
        }
        let refusal = "No new test fails: your tests already pass, so they cannot show that the work is done. \
                       Test the behaviour that is still missing.";
        if failing.is_empty() {
            return Ok(Checked::Refused(refusal.into()));
        }
        Ok(Checked::Accepted(failing))
    }

    /// GREEN: every test passes, but for those that fail on the base too.
    pub(super) fn passes(&self, commit: Oid) -> Result<Checked> {
        let input = self.input_with_stack(commit)?;
        let mut runs = Vec::new();
        for stack in yoke_checks::tdd::affected(&input) {
            let tested = self.run_tests(&input, commit, stack)?;
            if let Some(fault) = unusable(&tested.run) {
                return Ok(Checked::Refused(with_output(&fault, &tested.run)));
            }
            let is_green = tested.run.succeeded() || self.is_excused(&input, stack, &tested)?;
            let TestRun { run, failed, .. } = tested;
            if !is_green {
                let what = if failed.is_empty() {
                    run.exit.to_string()
                } else {
                    some_of(&failed)
                };
                return Ok(Checked::Refused(with_output(
                    &format!("The tests fail: {what}."),
                    &run,
                )));
            }
            runs.push(run);
        }
        Ok(Checked::Accepted(runs))
    }

    /// As at the gate, an old failure excuses only on a base that has its own dependencies.
    fn is_excused(&self, input: &CheckInput, stack: &Stack, tested: &TestRun) -> Result<bool> {
        if !may_be_excused(tested) || ChangedDependency::find(input, &stack.folder)?.is_some() {
            return Ok(false);
        }
        self.failed_before(input, stack, &tested.failed)
    }

    /// Whether the runner named the failures, and the base has them all.
    pub(super) fn failed_before(
        &self,
        input: &CheckInput,
        stack: &Stack,
        failed: &[String],
    ) -> Result<bool> {
        if failed.is_empty() || self.lacks_stack()? {
            return Ok(false);
        }
        let before = self.run_tests(input, input.change.merge_base, stack)?;
        Ok(failed.iter().all(|name| before.failed.contains(name)))
    }

    pub(super) fn run_tests(
        &self,
        input: &CheckInput,
        commit: Oid,
        stack: &Stack,
    ) -> Result<TestRun> {
        yoke_prove::run_tests(&input.change.repo, commit, &input.policy, stack, &|line| {
            self.say(line)
        })
    }
}

/// Where the runner names its tests, a failure outside them is a lint step's or the like.
fn may_be_red(run: &Run, failed: &[String]) -> bool {
    !run.succeeded() && (run.reading != Reading::ByTest || !failed.is_empty())
}

/// An old failure must not cover for tests that did not run, or for a run in which none passes.
fn may_be_excused(tested: &TestRun) -> bool {
    match tested.run.reading {
        Reading::ByTest => tested.is_whole && tested.run.passed > 0,
        // Such a runner names only its failures. The gate looks for a pass in what it prints.
        Reading::ExitStatus => tested.is_whole,
        Reading::Unfinished => false,
    }
}

/// Why a run shows neither a pass nor a failure.
fn unusable(run: &Run) -> Option<String> {
    let fault = match run.exit {
        Exit::TimedOut => "did not end in time",
        _ if run.ran_nothing() && run.failed == 0 => "ran no tests",
        _ => return None,
    };
    Some(format!("`{}` {fault}.", run.command))
}

/// Why a failure is the test's own. Code that is missing is a right reason.
fn broken_test(run: &Run) -> Option<String> {
    if regex!(r"(?m)^(?:/\S+/)?sh: (?:line )?\d+: [^/\s]+: (?:command )?not found")
        .is_match(&run.output)
        && run.did_not_start()
    {
        return Some(format!("`{}` could not start.", run.command));
    }
    if !run
        .output
        .lines()
        .any(yoke_lang::idioms::reports_syntax_error)
    {
        return None;
    }
    Some("The tests fail on a syntax error, and not for want of the work.".to_owned())
}

pub(super) fn with_output(fault: &str, run: &Run) -> String {
    format!(
        "{fault}\n\n{}",
        yoke_core::output::escape::fenced("text", tail(&run.output, MAX_OUTPUT))
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failing(reading: Reading, passed: usize, is_whole: bool) -> TestRun {
        let run = Run {
            command: String::new(),
            exit: Exit::Code(1),
            millis: 0,
            reading,
            passed,
            failed: 1,
            skipped: 0,
            output: String::new(),
        };
        let failed = vec!["old".to_owned()];
        TestRun {
            run,
            failed,
            is_whole,
            failed_in_set_up: Vec::new(),
            failed_to_load: Vec::new(),
        }
    }

    #[test]
    fn an_old_failure_is_excused_only_in_a_whole_run_with_a_pass() {
        assert!(may_be_excused(&failing(Reading::ByTest, 1, true)));
        assert!(!may_be_excused(&failing(Reading::ByTest, 0, true)));
        assert!(!may_be_excused(&failing(Reading::ByTest, 1, false)));
        assert!(!may_be_excused(&failing(Reading::Unfinished, 1, true)));
    }

    #[test]
    fn a_failure_outside_the_tests_is_red_only_for_an_unknown_runner() {
        let named = failing(Reading::ByTest, 1, true);
        assert!(may_be_red(&named.run, &named.failed));
        assert!(!may_be_red(&named.run, &[]));
        assert!(may_be_red(&failing(Reading::ExitStatus, 0, false).run, &[]));
    }
}
