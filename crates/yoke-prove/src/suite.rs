//! Decides which runs one command needs, makes them, and follows each test through them.

use super::cause::Causes;
use super::mixes;
use super::run_result::RunResult;
use super::runner::{Runner, Tests};
use super::workspace::Tree;
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;
use yoke_checks::CheckInput;
use yoke_checks::tdd::lex::Language;
use yoke_checks::tdd::outline::{Block, Outline};
use yoke_checks::tdd::selection::{Picked, Selection};
use yoke_checks::tdd::survey::StackDiff;
use yoke_core::change::MAX_DIFF_FILE;
use yoke_core::domain::tdd::{Exit, Reading, State, Suite, Test};
use yoke_core::domain::text::clip;
use yoke_core::input;
use yoke_core::policy::tests::Role;
use yoke_lang::report::{Outcome, Status, TestId, leaf};

/// Past this many tests of one unit with the same states, the rest are only counted.
const MAX_LISTED: usize = 25;
/// Past this many tests, no more messages are kept.
const MAX_MESSAGES: usize = 30;

pub(crate) struct Trees {
    pub base: Rc<Tree>,
    pub head: Rc<Tree>,
}

pub(crate) struct Trial<'a, 'r> {
    runner: &'a mut Runner<'r>,
    tests: Tests<'a>,
    trees: &'a Trees,
    survey: Option<&'a StackDiff<'a>>,
    causes: Causes,
    green: Rc<RunResult>,
    red: Option<Rc<RunResult>>,
    kept: Option<Rc<RunResult>>,
    base: Option<Rc<RunResult>>,
    /// The failures that a retry did not repeat, in GREEN and in KEPT.
    flaky: [BTreeSet<TestId>; 2],
}

impl RunResult {
    fn failures(&self) -> impl Iterator<Item = (&TestId, &Outcome)> {
        self.outcomes.iter().filter(|(_, outcome)| outcome.failed())
    }

    /// This run's word on a test. If its unit is not there, the test may have moved with it.
    fn find(&self, key: &TestId) -> Option<&Outcome> {
        self.outcomes.get(key).or_else(|| {
            let has_unit = self
                .outcomes
                .range(
                    TestId {
                        unit: key.unit.clone(),
                        ..TestId::default()
                    }..,
                )
                .next()
                .is_some_and(|(other, _)| other.unit == key.unit);
            let moved = || {
                self.outcomes
                    .values()
                    .filter(|outcome| outcome.name == key.name)
                    .max_by_key(|outcome| outcome.status)
            };
            (!has_unit && !key.name.is_empty()).then(moved).flatten()
        })
    }

    fn fails(&self, key: &TestId) -> bool {
        self.find(key).is_some_and(Outcome::failed)
    }

    /// Whether a second run clears the failure of `key`.
    fn clears(&self, key: &TestId) -> bool {
        let by_name = self.run.reading != Reading::ExitStatus && !key.name.is_empty();
        if by_name {
            self.outcomes
                .get(key)
                .is_some_and(|outcome| outcome.status == Status::Passed)
        } else {
            self.run.succeeded()
        }
    }

    /// The own names of the tests that ran, with those of the groups that hold them.
    fn names(&self) -> HashSet<&str> {
        let ran = self
            .outcomes
            .values()
            .filter(|outcome| outcome.status != Status::Skipped);
        ran.flat_map(|outcome| {
            outcome
                .name
                .split(" > ")
                .chain(outcome.name.split(['/', ':']))
                .chain([leaf(&outcome.name)])
        })
        .collect()
    }
}

/// The tests of `outcomes`, by name.
fn picking<'a>(outcomes: impl Iterator<Item = &'a Outcome>) -> Selection {
    let mut files: BTreeMap<String, Picked> = BTreeMap::new();
    for outcome in outcomes {
        if outcome.name.is_empty() {
            return Selection::All;
        }
        files
            .entry(outcome.file.clone().unwrap_or_default())
            .or_default()
            .names
            .insert(leaf(&outcome.name).to_owned());
    }
    Selection::Only(files)
}

impl<'a, 'r> Trial<'a, 'r> {
    /// Runs GREEN, and finds out which of its failures are the change's doing.
    pub(crate) fn begin(
        runner: &'a mut Runner<'r>,
        tests: Tests<'a>,
        trees: &'a Trees,
        survey: Option<&'a StackDiff<'a>>,
    ) -> Result<Self> {
        let green = runner.run(
            if survey.is_some() { "green" } else { "qa" },
            tests,
            &trees.head,
            &Selection::All,
        )?;
        let causes = survey.map(Causes::of).unwrap_or_default();
        let mut trial = Self {
            runner,
            tests,
            trees,
            survey,
            causes,
            green,
            red: None,
            kept: None,
            base: None,
            flaky: Default::default(),
        };
        if trial.green.failures().next().is_some() && trial.green.run.exit != Exit::TimedOut {
            trial.blame()?;
        }
        Ok(trial)
    }

    fn blame(&mut self) -> Result<()> {
        let green = Rc::clone(&self.green);
        let failing = picking(green.failures().map(|(_, outcome)| outcome));
        let mut base = self
            .runner
            .run("base", self.tests, &self.trees.base, &failing)?;
        let new: Vec<_> = green
            .failures()
            .filter(|(key, _)| !base.fails(key))
            .collect();
        if !new.is_empty() {
            // Alone, a test that another one spoils would pass and look flaky; so all run again.
            let retry =
                self.runner
                    .again("retry", self.tests, &self.trees.head, &Selection::All)?;
            self.flaky[0] = new
                .iter()
                .map(|(key, _)| (*key).clone())
                .filter(|key| retry.clears(key))
                .collect();
            if new
                .iter()
                .any(|(key, _)| !self.flaky[0].contains(*key) && base.find(key).is_some())
            {
                base = self
                    .runner
                    .run("base", self.tests, &self.trees.base, &Selection::All)?;
            }
        }
        self.base = Some(base);
        Ok(())
    }

    /// Runs RED and KEPT, as far as they can differ from GREEN.
    pub(crate) fn prove(&mut self, case: &CheckInput) -> Result<()> {
        let Some(survey) = self.survey else {
            return Ok(());
        };
        if self.green.run.exit == Exit::TimedOut {
            return Ok(());
        }
        if let Some(first) = survey.red() {
            let tree = Rc::new(mixes::red(survey, &self.trees.base));
            let mut red = self.runner.run("red", self.tests, &tree, &first)?;
            let turned = |(key, outcome): (&TestId, &Outcome)| {
                self.causes.state(outcome) != State::Broken
                    && self.on_head(key, outcome) == State::Passed
            };
            if !red.failures().any(turned) {
                red = self.runner.run("red", self.tests, &tree, &Selection::All)?;
            }
            self.red = Some(red);
        }
        let stopped = self.stopped(case, survey)?;
        let tree = Rc::new(mixes::kept(survey, &self.trees.head));
        match survey.kept() {
            // Only the old tests can tell whether the source or the tests' own change stopped them.
            _ if stopped && tree != self.trees.head => self.keep(&tree, &Selection::All)?,
            Some(selection) => self.keep(&tree, &selection)?,
            None => {}
        }
        self.excuse_having_no_old_tests(case, survey)
    }

    /// Many runners fail when they find no test, which is all that a project's first test leaves for KEPT.
    fn excuse_having_no_old_tests(&mut self, case: &CheckInput, survey: &StackDiff) -> Result<()> {
        let is_empty = |kept: &Rc<RunResult>| {
            kept.run.passed + kept.run.failed == 0 && kept.failures().next().is_some()
        };
        let Some(kept) = self.kept.clone().filter(is_empty) else {
            return Ok(());
        };
        let had_none = match kept.run.ran_nothing() {
            true => self
                .runner
                .run("base", self.tests, &self.trees.base, &Selection::All)?
                .run
                .ran_nothing(),
            false => {
                survey.old_tests().next().is_none()
                    && case
                        .change
                        .before
                        .walk(&survey.stack.folder)?
                        .iter()
                        .all(|path| survey.stack.role(path) != Role::Test)
            }
        };
        if had_none {
            self.kept = Some(Rc::new(RunResult {
                outcomes: BTreeMap::new(),
                ..(*kept).clone()
            }));
        }
        Ok(())
    }

    fn keep(&mut self, tree: &Rc<Tree>, selection: &Selection) -> Result<()> {
        let mut kept = self.runner.run("kept", self.tests, tree, selection)?;
        let unloaded = kept.failures().any(|(key, _)| key.name.is_empty());
        if let Selection::Only(files) = selection {
            let ran = kept.names();
            if !unloaded
                && files
                    .values()
                    .flat_map(|picked| &picked.names)
                    .any(|name| !ran.contains(name.as_str()))
            {
                kept = self.runner.run("kept", self.tests, tree, &Selection::All)?;
            }
        }
        let doubtful = |(key, outcome): &(&TestId, &Outcome)| {
            !self.green.fails(key) && self.causes.state(outcome) == State::Failed
        };
        let doubtful: Vec<_> = kept
            .failures()
            .filter(doubtful)
            .map(|(key, _)| key.clone())
            .collect();
        if !doubtful.is_empty() && kept.run.exit != Exit::TimedOut {
            let retry = self
                .runner
                .again("retry", self.tests, tree, &Selection::All)?;
            self.flaky[1] = doubtful
                .into_iter()
                .filter(|key| retry.clears(key))
                .collect();
        }
        self.kept = Some(kept);
        Ok(())
    }

    /// Whether a test that the head still has, and did not run, passes on the base.
    fn stopped(&mut self, case: &CheckInput, survey: &StackDiff) -> Result<bool> {
        let green = Rc::clone(&self.green);
        if green.run.reading != Reading::ByTest
            || green.run.passed == 0
            || survey.source_lines() == 0
        {
            return Ok(false);
        }
        let ran = green.names();
        let mut idle: Vec<(String, Block)> = Vec::new();
        for path in case.change.after.walk(&survey.stack.folder)? {
            // A Rust test cannot skip itself, and each look at the base would cost a build.
            let language = Language::of(&path);
            let owned = case
                .policy
                .tests
                .stack_of(&path)
                .is_some_and(|owner| owner.folder == survey.stack.folder);
            if owned
                && survey.stack.role(&path) == Role::Test
                && !matches!(language, Language::Rust | Language::Unknown)
            {
                let bytes = case
                    .change
                    .after
                    .bytes(&path, MAX_DIFF_FILE)
                    .ok()
                    .flatten()
                    .unwrap_or_default();
                let blocks = Outline::of(language, &input::decode(&bytes))
                    .tests
                    .into_iter();
                idle.extend(
                    blocks
                        .filter(|block| !block.dynamic && !ran.contains(block.name.as_str()))
                        .map(|block| (path.clone(), block)),
                );
            }
        }
        let Some(idle) = Selection::of(idle.iter().map(|(path, block)| (path.as_str(), block)))
        else {
            return Ok(false);
        };
        let selection = match (
            &self.base,
            idle,
            picking(green.failures().map(|(_, outcome)| outcome)),
        ) {
            (None, idle, _) => idle,
            (Some(_), Selection::Only(mut idle), Selection::Only(failing)) => {
                failing.into_iter().for_each(|(path, picked)| {
                    idle.entry(path).or_default().names.extend(picked.names)
                });
                Selection::Only(idle)
            }
            _ => Selection::All,
        };
        let base = self
            .runner
            .run("base", self.tests, &self.trees.base, &selection)?;
        let stopped = self.no_longer_run(&base).next().is_some();
        self.base = Some(base);
        Ok(stopped)
    }

    /// The tests that passed in `other`, are still written down, and did not run in GREEN.
    fn no_longer_run<'o>(
        &self,
        other: &'o RunResult,
    ) -> impl Iterator<Item = (&'o TestId, &'o Outcome)> {
        let ran = self.green.names();
        let blocks = |pick: fn(&'a StackDiff<'a>) -> Vec<&'a Block>| {
            self.survey.map(pick).unwrap_or_default()
        };
        let before = blocks(|survey| survey.old_tests().map(|(_, block)| block).collect());
        let after = blocks(|survey| survey.new_tests().map(|(_, block)| block).collect());
        let comparable = self.green.run.reading == Reading::ByTest
            && self.green.failures().all(|(key, _)| !key.name.is_empty());
        other.outcomes.iter().filter(move |(_, outcome)| {
            let named = |block: &&Block| block.is_named_by(&outcome.name);
            // A made-up name, or that of a documentation test, comes and goes with the code.
            let rewritten = || {
                (before.iter().any(named) && !after.iter().any(named))
                    || (before.iter().any(|block| block.dynamic) && !before.iter().any(named))
                    || outcome.unit.starts_with("Doc-tests")
            };
            comparable
                && outcome.status == Status::Passed
                && !ran.contains(leaf(&outcome.name))
                && !rewritten()
        })
    }

    /// How a test, or a unit that failed as a whole elsewhere, fares in GREEN.
    fn on_head(&self, key: &TestId, elsewhere: &Outcome) -> State {
        let green = &self.green;
        match green.find(key) {
            Some(_) if self.flaky[0].contains(key) => State::Flaky,
            Some(outcome) => self.causes.state(outcome),
            None if green.run.reading == Reading::ExitStatus => State::Passed,
            None if !key.name.is_empty() => State::Absent,
            None => {
                // A file that merely loads on the head proves nothing: a new test in it must pass.
                let fresh = self.survey.map(StackDiff::fresh).unwrap_or_default();
                let here = fresh.iter().filter(|(file, _)| {
                    elsewhere
                        .file
                        .as_ref()
                        .is_none_or(|path| *path == file.new.path)
                });
                let here: Vec<_> = here.collect();
                let mut passed = green
                    .outcomes
                    .values()
                    .filter(|outcome| outcome.status == Status::Passed);
                let stands_for = |outcome: &Outcome| {
                    // JUnit may report a display name in place of the method's.
                    here.iter().any(|(file, block)| {
                        block.dynamic
                            || file.language == Language::Java
                            || block.is_named_by(&outcome.name)
                    })
                };
                if passed.any(|outcome| here.is_empty() || stands_for(outcome)) {
                    State::Passed
                } else {
                    State::Absent
                }
            }
        }
    }

    pub(crate) fn suite(&self) -> Suite {
        let mut subjects: BTreeMap<&TestId, &Outcome> = BTreeMap::new();
        // Later ones replace earlier ones, and the message that a finding shows is GREEN's, else KEPT's.
        subjects.extend(
            [&self.base, &self.kept]
                .into_iter()
                .flatten()
                .flat_map(|ran| self.no_longer_run(ran)),
        );
        subjects.extend(
            [self.red.as_ref(), self.kept.as_ref(), Some(&self.green)]
                .into_iter()
                .flatten()
                .flat_map(|ran| ran.failures()),
        );
        let mut alike: BTreeMap<_, Vec<Test>> = BTreeMap::new();
        for (key, outcome) in subjects {
            let test = self.test(key, outcome);
            // Tests that only went from red to green need no more than a sample, whatever their units.
            let turned =
                test.green == Some(State::Passed) && !test.kept.is_some_and(State::is_failure);
            let listed = alike
                .entry((
                    !test.green.is_some_and(State::is_failure),
                    test.kept.is_none(),
                    (!turned).then(|| test.unit.clone()),
                    [test.red, test.green, test.kept, test.base],
                ))
                .or_default();
            match listed.get_mut(MAX_LISTED) {
                Some(last) => last.more += 1,
                None => listed.push(test),
            }
        }
        let mut tests: Vec<_> = alike.into_values().flatten().collect();
        for (index, test) in tests.iter_mut().enumerate() {
            test.message = if index < MAX_MESSAGES {
                self.gist(&test.message)
            } else {
                String::new()
            };
        }
        let run = |ran: &Option<Rc<RunResult>>| ran.as_ref().map(|ran| ran.run.clone());
        Suite {
            folder: self.tests.folder.to_owned(),
            command: self.tests.command.to_owned(),
            green: self.green.run.clone(),
            red: run(&self.red),
            kept: run(&self.kept),
            base: run(&self.base),
            tests,
        }
    }

    fn test(&self, key: &TestId, outcome: &Outcome) -> Test {
        let state = |ran: &Option<Rc<RunResult>>| {
            let ran = ran.as_ref()?;
            let found = ran
                .find(key)
                .filter(|found| !ran.narrowed || found.status != Status::Skipped);
            found
                .map(|found| self.causes.state(found))
                .or((!ran.narrowed).then_some(State::Absent))
        };
        let masked = |text: &str| clip(&self.runner.scanner.mask(text), 300);
        Test {
            unit: masked(&key.unit),
            name: masked(&key.name),
            file: outcome.file.clone(),
            more: 0,
            red: state(&self.red),
            green: Some(self.on_head(key, outcome)),
            kept: if self.flaky[1].contains(key) {
                Some(State::Flaky)
            } else {
                state(&self.kept)
            },
            base: state(&self.base),
            message: if outcome.failed() {
                outcome.message.clone()
            } else {
                String::new()
            },
        }
    }

    /// Python says what went wrong at the end of a failure, and the others at its start.
    fn gist(&self, message: &str) -> String {
        if message.contains(".py") || message.ends_with(')') && message.contains("\n(") {
            return self.runner.ending(message, 700);
        }
        let lines = message.lines().filter(|line| {
            !line.trim().is_empty() && !line.contains("node_modules/") && !line.contains("node:")
        });
        clip(
            &self
                .runner
                .scanner
                .mask(&lines.collect::<Vec<_>>().join("\n")),
            700,
        )
    }
}
