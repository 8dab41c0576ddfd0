//! What the prove job measured of the changed lines: which ones tests run, and which mutants they catch.

use serde::{Deserialize, Serialize};

/// The measurements of one stack.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LineEvidence {
    /// The changed source files in GREEN. A file that is not listed is unknown.
    pub head: Vec<FileReach>,
    /// The files that lost or changed lines, under the base's tests on the base, by their old paths.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub base: Vec<FileReach>,
    /// Every mutant that was planned, those that the time did not allow included.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mutants: Vec<Mutant>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileReach {
    /// From the repository's root.
    pub path: String,
    #[serde(flatten)]
    pub reach: Reach,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "reach", rename_all = "kebab-case")]
pub enum Reach {
    /// The lines on which a statement starts, in order. A line in neither list has none of its own.
    Measured {
        /// Run by a passing test, or while the tests were loaded.
        run: Vec<u32>,
        not_run: Vec<u32>,
        /// Those of `run` that are known to be run by none but the tests that the change adds.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        run_by_new_tests: Vec<u32>,
    },
    Unknown {
        reason: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mutant {
    pub path: String,
    pub kind: MutantKind,
    /// The first and the last of the head's lines that it replaces. Where it only puts removed
    /// lines back, they go before `start`, and `end` is `start - 1`.
    pub start: u32,
    pub end: u32,
    /// What stands in place of those lines: cut short if it is long, secrets masked.
    pub replacement: String,
    pub outcome: MutantOutcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MutantKind {
    /// A changed function does nothing.
    EmptyFunction,
    /// A hunk is as it was on the base. That this survives is no warning: a refactor does.
    UndoHunk,
    /// A file that the source loads, such as SQL or a template, is as it was on the base.
    UndoFile,
    Condition,
    Operator,
    Constant,
    DropCall,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MutantOutcome {
    /// A test that passed in GREEN failed, or never ended.
    Caught,
    Survived,
    /// It does not compile or load, which proves nothing.
    NotViable,
    /// The time ran out before it was tried.
    Untried,
}
