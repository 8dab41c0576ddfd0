//! What running tests, `verify` commands and QA rules showed: facts, with no verdict. Nothing here
//! depends on a declaration, so an edited pull request body is judged on the same evidence.

use super::reach::LineEvidence;
use super::run_gap::RunGap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TestEvidence {
    /// One for each affected stack.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stacks: Vec<Suite>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub verify: Vec<Verified>,
    /// One for each QA rule that has a command of its own; the others share a run in `stacks`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub qa: Vec<Suite>,
    /// The submodules and files in Git LFS that the clone lacked, and the runs did without.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<super::missing::Missing>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unrun: Vec<UnrunStack>,
}

/// A stack whose runs could not be made, though those of another were.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnrunStack {
    pub folder: String,
    /// Secrets masked.
    pub reason: String,
}

/// The runs of one command.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suite {
    /// Empty for the repository's root.
    pub folder: String,
    pub command: String,
    /// The head's tests on the head's source.
    pub green: Run,
    /// The head's tests on the base's source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub red: Option<Run>,
    /// The base's tests on the head's source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kept: Option<Run>,
    /// The base's tests on the base's source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<Run>,
    /// Only the tests that failed in some run, or stopped running.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<Test>,
    /// What kept tests of GREEN from running, or from being reported.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub green_gaps: Vec<RunGap>,
    /// The same for KEPT.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kept_gaps: Vec<RunGap>,
    /// The variables that the command did not get. Listed only if it fails on the base and the head.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub withheld: Vec<String>,
    /// The tests of GREEN that failed, and passed when the runner itself tried them again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub retried: Vec<String>,
    /// The change's new tests that GREEN reported as passed: the lines that name them, by file.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub new_passing: BTreeMap<String, Vec<u32>>,
    /// `None` where nothing was measured, as in the evidence of earlier releases.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lines: Option<LineEvidence>,
}

impl Suite {
    /// Whether GREEN leaves some tests unknown.
    pub fn green_is_unfinished(&self) -> bool {
        self.green.reading == Reading::Unfinished || !self.green_gaps.is_empty()
    }

    /// Whether KEPT was run, and leaves some tests unknown.
    pub fn kept_is_unfinished(&self) -> bool {
        let broke_off = matches!(&self.kept, Some(run) if run.reading == Reading::Unfinished);
        broke_off || !self.kept_gaps.is_empty()
    }

    /// Whether GREEN ran every test and had no failure, in them or beside them.
    pub fn green_succeeded(&self) -> bool {
        self.green.succeeded()
            && !self.green_is_unfinished()
            && !self.tests.iter().any(Test::fails_in_green)
    }

    /// The tests that fail without the change and pass with it.
    pub fn red_tests(&self) -> impl Iterator<Item = &Test> {
        self.tests
            .iter()
            .filter(|test| test.is_red(self.green.reading))
    }

    /// Whether [`Self::tests`] lists every failure that GREEN counted or its exit status implies.
    pub fn lists_every_failure(&self) -> bool {
        let mut listed = 0usize;
        for test in &self.tests {
            if test.fails_in_green() || test.green == Some(State::Flaky) {
                listed = listed.saturating_add(test.more).saturating_add(1);
            }
        }
        listed >= self.green.failed && (listed > 0 || self.green.exit == Exit::Code(0))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// As it was run, but for the flags that make the runner write a report.
    pub command: String,
    pub exit: Exit,
    pub millis: u64,
    pub reading: Reading,
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    /// The end of the output, secrets masked.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
}

impl Run {
    pub fn succeeded(&self) -> bool {
        self.exit == Exit::Code(0) && self.failed == 0 && self.reading != Reading::Unfinished
    }

    /// Whether the runner said that it had no test to run.
    pub fn ran_nothing(&self) -> bool {
        self.reading == Reading::ByTest && self.passed + self.failed == 0
    }

    /// Whether the shell could not find or start the program.
    pub fn did_not_start(&self) -> bool {
        matches!(self.exit, Exit::Code(126 | 127)) && self.passed == 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Exit {
    Code(i32),
    Signal,
    TimedOut,
}

impl std::fmt::Display for Exit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exit status {code}"),
            Self::Signal => f.write_str("ended by a signal"),
            Self::TimedOut => f.write_str("timed out"),
        }
    }
}

/// How much a run told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reading {
    ByTest,
    /// The runner ended before it had reported on every test.
    Unfinished,
    /// An unknown runner: only its exit status and its `red_confirm` lines count.
    ExitStatus,
}

/// One test through all runs. A state is `None` where that run was not made, or left the test out on purpose.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Test {
    /// The file, package or class that the runner puts it in.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub unit: String,
    /// Empty for a unit that failed as a whole. With an empty unit too, it is the command that failed.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// From the repository's root, where the runner names it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// How many more tests of this unit had the same states, and are not listed.
    #[serde(skip_serializing_if = "is_zero")]
    pub more: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub red: Option<State>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub green: Option<State>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept: Option<State>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<State>,
    /// Why it failed, secrets masked.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Test {
    /// The name that people know it by.
    pub fn id(&self) -> String {
        match (self.unit.as_str(), self.name.as_str()) {
            ("", "") => "the test command".into(),
            (only, "") | ("", only) => only.into(),
            (unit, name) => format!("{unit}::{name}"),
        }
    }

    /// Whether this stands for the command as a whole: a failure that no test or file accounts for.
    pub fn is_command(&self) -> bool {
        self.unit.is_empty() && self.name.is_empty()
    }

    pub fn fails_in_red(&self) -> bool {
        self.red.is_some_and(State::is_failure)
    }

    pub fn fails_in_green(&self) -> bool {
        self.green.is_some_and(State::is_failure)
    }

    pub fn fails_in_kept(&self) -> bool {
        self.kept.is_some_and(State::is_failure)
    }

    /// Whether it fails for want of the change. `reading` is how much GREEN told.
    pub fn is_red(&self, reading: Reading) -> bool {
        if self.green != Some(State::Passed) {
            return false;
        }
        match self.red {
            Some(State::Missing) => true,
            // Where the runner names its tests, a failure outside them is a lint step, a coverage
            // threshold or the like.
            Some(State::Failed) => !self.is_command() || reading == Reading::ExitStatus,
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Passed,
    /// It ran, and an assertion or the code under test raised.
    Failed,
    /// It wanted code that the change adds or takes away: an import, a name, a signature.
    Missing,
    /// It could not start for another reason, such as a syntax error or a broken fixture.
    Broken,
    /// It failed, and passed on a retry.
    Flaky,
    Skipped,
    /// The run did not report it.
    Absent,
}

impl State {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Missing | Self::Broken)
    }
}

/// A criterion's command, on both sides of the change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verified {
    pub command: String,
    /// Left out when `after` failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<Run>,
    pub after: Run,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn turned(name: &str, red: State) -> Test {
        Test {
            name: name.into(),
            red: Some(red),
            green: Some(State::Passed),
            ..Test::default()
        }
    }

    #[test]
    fn the_command_is_red_only_where_no_test_can_be_named() {
        assert!(turned("test_tax", State::Failed).is_red(Reading::ByTest));
        assert!(turned("", State::Failed).is_red(Reading::ExitStatus));
        assert!(!turned("", State::Failed).is_red(Reading::ByTest));
    }

    #[test]
    fn an_accident_is_not_red() {
        for state in [State::Broken, State::Flaky, State::Skipped, State::Absent] {
            assert!(!turned("test_tax", state).is_red(Reading::ByTest));
        }
    }
}
