//! Runs the head's tests on the base's source, and makes sure that a failure there is for want of
//! the change: not a lint step, and not chance.

use super::ProofRun;
use super::lookup::{is_command, picking};
use crate::mixed_trees;
use crate::run_result::RunResult;
use crate::runner::Tests;
use crate::workspace::Tree;
use anyhow::Result;
use lazy_regex::regex;
use std::collections::BTreeMap;
use std::rc::Rc;
use yoke_checks::tdd::selection::Selection;
use yoke_checks::tdd::stack_diff::StackDiff;
use yoke_core::domain::tdd::{Exit, Reading, State, Test};
use yoke_core::policy::stacks::Role;
use yoke_lang::report::{Outcome, Status, TestId, leaf};

/// How many failures of old tests are repeated. One that lasts is enough.
const MAX_REPEATED: usize = 20;

pub(super) struct RedRun {
    pub result: Rc<RunResult>,
    /// The failures that go into the evidence. Those of a linter, and those of old tests that were
    /// not repeated, are left out.
    pub failures: BTreeMap<TestId, RedFailure>,
}

pub(super) struct RedFailure {
    pub state: State,
    pub outcome: Outcome,
}

impl ProofRun<'_, '_> {
    pub(super) fn run_red(&mut self, diff: &StackDiff) -> Result<()> {
        let Some(new_tests) = diff.red() else {
            return Ok(());
        };
        let tree = Rc::new(mixed_trees::red(diff, &self.trees.base));
        let mut red = self.try_red(diff, &tree, &new_tests)?;
        if red.result.narrowed && self.turned_green(&red, diff).is_empty() {
            let mut whole = self.try_red(diff, &tree, &Selection::All)?;
            // A test that has been seen to pass without the change gets no second chance.
            red.failures
                .retain(|_, failure| failure.state == State::Flaky);
            whole.failures.append(&mut red.failures);
            red = whole;
        }
        let never_reached_the_tests = red.result.is_unfinished()
            && red.result.run.passed + red.result.run.failed == 0
            && matches!(red.result.run.exit, Exit::Code(_));
        if never_reached_the_tests
            && diff.offers_tests()
            && self.turned_green(&red, diff).is_empty()
            && let Some(forced) = self.force_red(diff, &tree)?
        {
            red = forced;
        }
        self.red = Some(red);
        Ok(())
    }

    /// A script before the tests, such as a style check, may fail on the base's source. The tests
    /// are then run in spite of it. `None` if that shows no RED.
    fn force_red(&mut self, diff: &StackDiff, tree: &Rc<Tree>) -> Result<Option<RedRun>> {
        let tests = Tests {
            forced: true,
            ..self.tests
        };
        let result = self.runner.again("red", tests, tree, &Selection::All)?;
        // The script may be a build, without which tests fail for no fault of the base.
        let mut failures = BTreeMap::new();
        for (id, outcome) in result.failures().filter(|(id, _)| !is_command(id)) {
            if id.is_named() && !is_new_test(outcome, diff) {
                if !self.green.fails(id) {
                    return Ok(None);
                }
            } else if let Some(failure) = self.read_failure(id, outcome, diff) {
                failures.insert(id.clone(), failure);
            }
        }
        let red = RedRun {
            result: Rc::new(result),
            failures,
        };
        if red.result.run.passed == 0 || self.turned_green(&red, diff).is_empty() {
            return Ok(None);
        }
        Ok(Some(red))
    }

    fn try_red(
        &mut self,
        diff: &StackDiff,
        tree: &Rc<Tree>,
        selection: &Selection,
    ) -> Result<RedRun> {
        let result = self.run("red", tree, selection)?;
        let mut failures = BTreeMap::new();
        for (id, outcome) in result.failures() {
            if let Some(failure) = self.read_failure(id, outcome, diff) {
                failures.insert(id.clone(), failure);
            }
        }
        failures.append(&mut self.crashed_new_tests(&result, diff));
        let mut red = RedRun { result, failures };

        let mut by_chance = self.turned_green(&red, diff);
        let turned = by_chance.len();
        by_chance.retain(|id| may_fail_by_chance(id, &red, diff));
        let repeated = if by_chance.len() < turned {
            0
        } else {
            by_chance.len().min(MAX_REPEATED)
        };
        for id in by_chance.split_off(repeated) {
            red.failures.remove(&id);
        }
        self.confirm(by_chance, &mut red, tree)?;
        Ok(red)
    }

    /// `None` for a failure that says nothing of the code's behaviour.
    fn read_failure(&self, id: &TestId, outcome: &Outcome, diff: &StackDiff) -> Option<RedFailure> {
        if is_linter(id, outcome) {
            return None;
        }
        let mut failure = RedFailure {
            state: self.causes.state(outcome),
            outcome: outcome.clone(),
        };
        // Some runners write no report if a test file cannot load. The output must then name one.
        let names_tests = self.green.run.reading != Reading::ExitStatus;
        if is_command(id) && names_tests && failure.state == State::Missing {
            failure.outcome.file = test_file_named_in(&outcome.message, diff);
            if failure.outcome.file.is_none() {
                failure.state = State::Failed;
            }
        }
        Some(failure)
    }

    /// The failures of `red` that count as RED, if they last.
    fn turned_green(&self, red: &RedRun, diff: &StackDiff) -> Vec<TestId> {
        let mut turned = Vec::new();
        for (id, failure) in &red.failures {
            let test = Test {
                unit: id.unit.clone(),
                name: id.name.clone(),
                red: Some(failure.state),
                green: Some(self.state_in_green(id, &failure.outcome, &red.result, Some(diff))),
                ..Test::default()
            };
            if test.is_red(self.green.run.reading) {
                turned.push(id.clone());
            }
        }
        turned
    }

    /// A test for an endless loop or a crash takes the runner down with it, and gets no result. It
    /// is named all the same, if only new tests can be the cause.
    fn crashed_new_tests(&self, red: &RunResult, diff: &StackDiff) -> BTreeMap<TestId, RedFailure> {
        let mut crashed = BTreeMap::new();
        if !has_crashed(red) {
            return crashed;
        }
        for (id, outcome) in &self.green.outcomes {
            if outcome.status != Status::Passed || red.outcomes.contains_key(id) {
                continue;
            }
            if is_new_test(outcome, diff) {
                let mut outcome = outcome.clone();
                outcome.status = Status::Failed;
                outcome.message.clone_from(&red.run.output);
                let state = State::Failed;
                crashed.insert(id.clone(), RedFailure { state, outcome });
            } else if !red.narrowed {
                return BTreeMap::new();
            }
        }
        crashed
    }

    /// Repeats `suspects` without the change and then with it, and marks as flaky each one that
    /// does not come out as it did before.
    fn confirm(
        &mut self,
        mut suspects: Vec<TestId>,
        red: &mut RedRun,
        tree: &Rc<Tree>,
    ) -> Result<()> {
        let trees = self.trees;
        // The run on the head catches what began to fail after GREEN, such as a server that went down.
        for (tree, must_fail) in [(tree, true), (tree, true), (&trees.head, false)] {
            if suspects.is_empty() {
                break;
            }
            let outcomes = suspects.iter().filter_map(|id| red.failures.get(id));
            let selection = picking(outcomes.map(|failure| &failure.outcome));
            let mut retry = self.repeat(tree, &selection)?;
            // A test that passes without the change is settled. One that the runner could not
            // pick, or that needs an earlier test in order to pass, takes a whole run.
            let is_unsettled = suspects
                .iter()
                .any(|id| !holds(&retry, id, must_fail) && !retry.has_status(id, Status::Passed));
            if retry.narrowed && is_unsettled {
                retry = self.repeat(tree, &Selection::All)?;
            }
            for id in suspects.extract_if(.., |id| !holds(&retry, id, must_fail)) {
                tracing::info!(unit = id.unit, name = id.name, "its RED did not last");
                if let Some(failure) = red.failures.get_mut(&id) {
                    failure.state = State::Flaky;
                }
            }
        }
        Ok(())
    }
}

fn holds(retry: &RunResult, id: &TestId, must_fail: bool) -> bool {
    if must_fail {
        retry.fails(id)
    } else if id.is_named() && retry.run.reading != Reading::ExitStatus {
        retry.clears(id)
    } else {
        !retry.fails(id)
    }
}

/// A new test was written to fail, and a file that lacks code fails each time. Anything else may
/// have nothing to do with the change.
fn may_fail_by_chance(id: &TestId, red: &RedRun, diff: &StackDiff) -> bool {
    let Some(failure) = red.failures.get(id) else {
        return false;
    };
    if id.is_named() {
        !is_new_test(&failure.outcome, diff)
    } else {
        failure.state != State::Missing
    }
}

/// Whether the base has no such test. An edited test is an old one.
pub(super) fn is_new_test(outcome: &Outcome, diff: &StackDiff) -> bool {
    for file in &diff.files {
        if !super::lookup::may_be_in(outcome, &file.new.path) {
            continue;
        }
        let [old, new] = [&file.old, &file.new].map(|version| {
            let mut tests = version.outline.tests.iter();
            tests.any(|block| block.is_named_by(&outcome.name))
        });
        // A runner of scripts names each test after its file.
        let is_new_script = file.old.role.is_none()
            && file.new.role == Some(Role::Test)
            && (outcome.file.is_some() || stem(&file.new.path) == stem(&outcome.name));
        if (new && !old) || is_new_script {
            return true;
        }
    }
    false
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.split_once('.').map_or(name, |(stem, _)| stem)
}

/// The test file that `output` speaks of, from the repository's root.
fn test_file_named_in(output: &str, diff: &StackDiff) -> Option<String> {
    for word in regex!(r"[\w@./-]+\.\w+").find_iter(output) {
        let word = word.as_str();
        for file in diff.files.iter().filter(|file| file.touches_tests()) {
            if file.new.role != Some(Role::Manifest) && file_name(&file.new.path) == file_name(word)
            {
                return Some(file.new.path.clone());
            }
        }
        if diff.stack.role(word) == Role::Test && !word.contains("node_modules/") {
            return Some(word.trim_start_matches(['.', '/']).to_owned());
        }
    }
    None
}

/// Whether the runner reports a linter's finding as a test's failure, or as a failed build.
fn is_linter(id: &TestId, outcome: &Outcome) -> bool {
    if id.is_named() {
        let tool = regex!(
            r"(?i)^(flake-?8|ruff|mypy(-status)?|pylint|black|isort|py(code|doc)style|pyflakes|eslint|prettier)(::|$)"
        );
        return tool.is_match(&id.name) || tool.is_match(leaf(&id.name));
    }
    // A compiler's own error has a code, or a heading without brackets, and does count.
    let lint = regex!(r"(?m)^# \[|`#\[deny\(|implied by `-D warnings`");
    let compile_error = regex!(r"(?m)^error\[E\d+\]|^# \S+ \[\S+\.test\]");
    !is_command(id) && lint.is_match(&outcome.message) && !compile_error.is_match(&outcome.message)
}

fn has_crashed(red: &RunResult) -> bool {
    let crash = regex!(r"stack overflow|SIG(ABRT|SEGV)|(?i:fatal (\w+ )?error):|test timed out");
    match red.run.exit {
        _ if !red.is_unfinished() => false,
        Exit::TimedOut | Exit::Signal | Exit::Code(129..=159) => true,
        Exit::Code(_) => red
            .failures()
            .any(|(_, outcome)| crash.is_match(&outcome.message)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lints(name: &str, message: &str) -> bool {
        let id = TestId {
            unit: "shop".into(),
            name: name.into(),
            ..TestId::default()
        };
        is_linter(&id, &Outcome::new("shop", name, Status::Failed, message))
    }

    #[test]
    fn a_linter_is_no_test_though_the_runner_lists_it() {
        assert!(lints("flake-8::FLAKE8", ""));
        assert!(lints("ruff::format", ""));
        assert!(lints("", "# shop\n# [shop]\n./a.go:5:2: wrong format"));
        assert!(!lints("test_black_friday", ""));
        assert!(!lints(
            "",
            "# shop [shop.test]\n./a_test.go:5:2: undefined: Tax"
        ));
    }
}
