//! What a run of a test command left unknown. A run with a gap says nothing of the tests that it
//! did not report, however well the others fared.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RunGap {
    pub kind: GapKind,
    /// The package, file, report or command that it concerns. Empty for the run as a whole.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub subject: String,
    /// What happened, as a clause for people, with secrets masked.
    pub reason: String,
}

impl RunGap {
    pub fn new(kind: GapKind, subject: &str, reason: impl Into<String>) -> Self {
        Self {
            kind,
            subject: subject.to_owned(),
            reason: reason.into(),
        }
    }
}

impl std::fmt::Display for RunGap {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.subject.is_empty() {
            f.write_str(&self.reason)
        } else {
            write!(f, "`{}`: {}", self.subject, self.reason)
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GapKind {
    /// Some tests may not have run: a panic, an exit, fail-fast, a time-out, or `a && b` without `b`.
    StoppedEarly,
    /// Something failed that no test accounts for, such as an unhandled rejection.
    ErrorOutsideTests,
    /// A report is missing, cut short, too large or not in its format.
    UnreadableReport,
}
