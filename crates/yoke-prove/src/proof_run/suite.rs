//! Follows each test through the runs, and writes that down as evidence.

use super::ProofRun;
use super::lookup::may_be_in;
use super::same_failure;
use crate::run_result::RunResult;
use std::collections::BTreeMap;
use yoke_checks::tdd::stack_diff::StackDiff;
use yoke_core::domain::run_gap::RunGap;
use yoke_core::domain::tdd::{Reading, State, Suite, Test};
use yoke_core::domain::text::clip;
use yoke_lang::report::{Outcome, Status, TestId};

/// Past this many tests of one unit with the same states, the rest are only counted.
const MAX_LISTED: usize = 25;
/// Past this many tests, no more messages are kept.
const MAX_MESSAGES: usize = 30;
const MAX_MESSAGE: usize = 700;
const MAX_NAME: usize = 300;
const MAX_GAPS: usize = 10;
/// Past this many new tests, the rest are not looked up, and so not shown to pass.
const MAX_NEW: usize = 500;

/// A test that is worth listing, and the run that has most to say of it.
struct Subject<'a> {
    outcome: &'a Outcome,
    origin: &'a RunResult,
}

/// What the tests that one row may count have in common. The fields' order is that of the evidence,
/// where the head's failures come first, since only the first tests keep their messages.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    passes_in_green: bool,
    is_outside_kept: bool,
    /// `None` for the tests that only went from red to green, of which a sample is enough.
    unit: Option<String>,
    states: [Option<State>; 4],
}

impl Likeness {
    fn of(test: &Test) -> Self {
        let only_turned = test.green == Some(State::Passed)
            && !test.fails_in_kept()
            && test.kept != Some(State::Skipped);
        Self {
            passes_in_green: !test.fails_in_green(),
            is_outside_kept: test.kept.is_none(),
            unit: if only_turned {
                None
            } else {
                Some(test.unit.clone())
            },
            states: [test.red, test.green, test.kept, test.base],
        }
    }
}

impl ProofRun<'_, '_> {
    /// `diff` is `None` for a QA rule.
    pub(super) fn suite(&self, diff: Option<&StackDiff>) -> Suite {
        let mut alike: BTreeMap<Likeness, Vec<Test>> = BTreeMap::new();
        for (id, subject) in self.subjects(diff) {
            let test = self.follow(id, &subject, diff);
            let listed = alike.entry(Likeness::of(&test)).or_default();
            match listed.get_mut(MAX_LISTED) {
                Some(last) => last.more += 1,
                None => listed.push(test),
            }
        }
        let mut tests: Vec<Test> = alike.into_values().flatten().collect();
        for (index, test) in tests.iter_mut().enumerate() {
            if index < MAX_MESSAGES {
                test.message = self.gist(&test.message);
            } else {
                test.message.clear();
            }
        }
        let fails_on_both_sides = tests
            .iter()
            .any(|test| test.fails_in_green() && test.base.is_some_and(State::is_failure));
        Suite {
            folder: self.tests.folder.to_owned(),
            command: self.tests.command.to_owned(),
            green: self.green.run.clone(),
            red: self.red.as_ref().map(|red| red.result.run.clone()),
            kept: self.kept.as_ref().map(|kept| kept.run.clone()),
            base: self.base.as_ref().map(|base| base.run.clone()),
            tests,
            green_gaps: unrun(&self.green),
            kept_gaps: self.kept.as_deref().map(unrun).unwrap_or_default(),
            withheld: if fails_on_both_sides {
                self.green.withheld.clone()
            } else {
                Vec::new()
            },
            retried: self
                .green
                .retried
                .iter()
                .take(MAX_LISTED)
                .cloned()
                .collect(),
            new_passing: diff.map(|diff| self.new_passing(diff)).unwrap_or_default(),
            lines: None,
        }
    }

    /// A test that the runner never collects is in no report, so only a reported pass shows that it ran.
    fn new_passing(&self, diff: &StackDiff) -> BTreeMap<String, Vec<u32>> {
        let mut passing: BTreeMap<String, Vec<u32>> = BTreeMap::new();
        for (file, block) in diff.fresh().into_iter().take(MAX_NEW) {
            let path = &file.new.path;
            let mut reported = self.green.outcomes.values().filter(|outcome| {
                may_be_in(outcome, path) && !block.dynamic && block.is_named_by(&outcome.name)
            });
            let has_passed = |outcome: &Outcome| outcome.status == Status::Passed;
            if reported.next().is_some_and(has_passed) && reported.all(has_passed) {
                passing.entry(path.clone()).or_default().push(block.line);
            }
        }
        passing
    }

    /// Each test that failed somewhere or stopped running. A later entry replaces an earlier one,
    /// so the message that a finding shows is GREEN's, else KEPT's.
    fn subjects(&self, diff: Option<&StackDiff>) -> BTreeMap<&TestId, Subject<'_>> {
        let mut subjects = BTreeMap::new();
        if let Some(diff) = diff {
            for (id, outcome) in self.skips_to_list(diff) {
                let origin = &*self.green;
                subjects.insert(id, Subject { outcome, origin });
            }
            if let Some(origin) = &self.base {
                for (id, outcome) in self.not_run_in_kept(diff) {
                    subjects.insert(id, Subject { outcome, origin });
                }
            }
            for origin in self.base.iter().chain(&self.kept) {
                for (id, outcome) in self.no_longer_run(origin, diff) {
                    subjects.insert(id, Subject { outcome, origin });
                }
            }
        }
        if let Some(red) = &self.red {
            for (id, failure) in &red.failures {
                let (outcome, origin) = (&failure.outcome, &*red.result);
                subjects.insert(id, Subject { outcome, origin });
            }
        }
        for origin in self.kept.iter().chain([&self.green]) {
            for (id, outcome) in origin.failures() {
                // A test that moved, and fails there too, is listed at its new place.
                let on_head = self.green.counterpart(id, origin, diff);
                if !matches!(on_head, Some((moved, now)) if moved != id && now.failed()) {
                    subjects.insert(id, Subject { outcome, origin });
                }
            }
        }
        subjects
    }

    fn follow(&self, id: &TestId, subject: &Subject, diff: Option<&StackDiff>) -> Test {
        let Subject { outcome, origin } = *subject;
        let (unit, name) = if self.green.has_namesake(id) {
            id.spelled_out()
        } else {
            origin.shown_as(id)
        };
        let mut test = Test {
            unit: clip(&self.runner.scanner.mask(&unit), MAX_NAME),
            name: clip(&self.runner.scanner.mask(&name), MAX_NAME),
            file: outcome.file.clone(),
            green: Some(self.state_in_green(id, outcome, origin, diff)),
            ..Test::default()
        };
        if outcome.failed() {
            test.message.clone_from(&outcome.message);
        }
        if let Some(red) = &self.red {
            test.red = match red.failures.get(id) {
                Some(failure) => Some(failure.state),
                None => self
                    .state_in(&red.result, id, origin, diff)
                    .filter(|state| !state.is_failure()),
            };
        }
        if self.flaky_in_kept.contains(id) {
            test.kept = Some(State::Flaky);
        } else if let Some(kept) = &self.kept {
            test.kept = self.state_in(kept, id, origin, diff);
        }
        if let Some(base) = &self.base {
            let fails_anew = self.green.fails(id)
                && base.fails(id)
                && same_failure::is_new(id, &self.green, base);
            test.base = if fails_anew {
                Some(State::Absent)
            } else {
                self.state_in(base, id, origin, diff)
            };
        }
        test
    }

    /// `None` if `run` left the test out on purpose.
    fn state_in(
        &self,
        run: &RunResult,
        id: &TestId,
        origin: &RunResult,
        diff: Option<&StackDiff>,
    ) -> Option<State> {
        match run.counterpart(id, origin, diff) {
            Some((_, found)) if run.narrowed && found.status == Status::Skipped => None,
            Some((_, found)) => Some(self.causes.state(found)),
            None if run.narrowed => None,
            None => Some(State::Absent),
        }
    }

    /// How GREEN has the test or unit `id`, which came out as `outcome` in the run `origin`.
    pub(super) fn state_in_green(
        &self,
        id: &TestId,
        outcome: &Outcome,
        origin: &RunResult,
        diff: Option<&StackDiff>,
    ) -> State {
        match self.green.counterpart(id, origin, diff) {
            Some((own_id, _)) if self.flaky_in_green.contains(own_id) => State::Flaky,
            Some((_, found)) => self.causes.state(found),
            // A runner that Yoke cannot read names only what fails.
            None if self.green.run.reading == Reading::ExitStatus => State::Passed,
            None if !id.is_named() && self.unit_passes(outcome, diff) => State::Passed,
            None => State::Absent,
        }
    }

    /// A file that merely loads on the head proves nothing. A test in it must pass, and a new one
    /// if it has any.
    fn unit_passes(&self, unit: &Outcome, diff: Option<&StackDiff>) -> bool {
        let mut new_tests = diff.map(StackDiff::fresh).unwrap_or_default();
        new_tests.retain(|(file, _)| may_be_in(unit, &file.new.path));
        let mut passed = self.green.outcomes.values().filter(|test| {
            let is_inside = unit.unit.is_empty()
                || test.unit == unit.unit
                || unit.file.as_ref().is_none_or(|path| may_be_in(test, path));
            test.status == Status::Passed && is_inside
        });
        if new_tests.is_empty() {
            return passed.next().is_some();
        }
        passed.any(|test| {
            new_tests.iter().any(|(file, block)| {
                // JUnit may report a display name in place of the method's.
                block.dynamic || file.language.has_display_names() || block.is_named_by(&test.name)
            })
        })
    }

    /// Python says what went wrong at the end of a failure, and the others at its start.
    fn gist(&self, message: &str) -> String {
        let ends_with_exit_status = message.ends_with(')') && message.contains("\n(");
        if message.contains(".py") || ends_with_exit_status {
            return self.runner.ending(message, MAX_MESSAGE);
        }
        let mut lines: Vec<&str> = message.lines().collect();
        lines.retain(|line| {
            !line.trim().is_empty() && !line.contains("node_modules/") && !line.contains("node:")
        });
        clip(&self.runner.scanner.mask(&lines.join("\n")), MAX_MESSAGE)
    }
}

fn unrun(run: &RunResult) -> Vec<RunGap> {
    run.unrun().take(MAX_GAPS).cloned().collect()
}
