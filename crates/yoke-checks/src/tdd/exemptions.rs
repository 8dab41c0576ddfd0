//! The honest routes: why a change needs no failing test, and why an old test may change.

use crate::CheckInput;
use regex::Regex;
use yoke_core::domain::text::{clip, count, one_line};
use yoke_core::domain::{Message, Severity};
use yoke_core::message;

/// Past this many `Changes-Tests:` lines, the rest declare nothing.
const MAX_DECLARATIONS: usize = 200;

/// Why changed source needs no test that fails without it.
pub(super) enum RedExemption {
    /// Passing tests run every changed line.
    Reached,
    /// A `Kind:` line, for reshaped code whose reach is unknown.
    DeclaredKind(&'static str),
    /// The id of a work item that changes no behaviour.
    MechanicalWork(String),
    Revert,
    Removal,
}

impl RedExemption {
    pub(super) fn message(&self, source_lines: usize) -> Message {
        let lines = count(source_lines, "line");
        match self {
            Self::Reached => message!(
                "tdd-red-not-needed-reached",
                "{lines} of source changed with no failing test. Passing tests run each changed statement, and allow the change.",
                lines
            ),
            Self::DeclaredKind(kind) => message!(
                "tdd-red-not-needed-declared",
                "{lines} of source changed with no failing test. That is only a warning, since the code is reshaped and the author declares `Kind: {kind}`.",
                lines,
                kind
            ),
            Self::MechanicalWork(item) => message!(
                "tdd-red-not-needed-mechanical",
                "{lines} of source changed with no failing test, since {item} is work that changes no behaviour.",
                lines,
                item
            ),
            Self::Revert => message!(
                "tdd-red-not-needed-revert",
                "{lines} of source changed with no failing test, since it reverts earlier commits.",
                lines
            ),
            Self::Removal => message!(
                "tdd-red-not-needed-removal",
                "{lines} of source changed with no failing test, since the change removes code along with its tests.",
                lines
            ),
        }
    }
}

/// Whether an old test may change.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum ChangeExemption<'a> {
    Declared {
        reason: &'a str,
        covers_all: bool,
    },
    /// The old test imports this package, which the change stops installing.
    DroppedPackage(String),
    Revert,
    DeclaredWithoutReason,
    None,
}

impl<'a> ChangeExemption<'a> {
    /// `names` are all that the test can be declared by.
    pub(super) fn of(input: &'a CheckInput, is_revert: bool, names: &[String]) -> Self {
        let mut found = Self::None;
        for line in input
            .declarations
            .changes_tests
            .iter()
            .take(MAX_DECLARATIONS)
        {
            if !covers(&line.pattern, names) {
                continue;
            }
            if !line.reason.is_empty() {
                return Self::Declared {
                    reason: &line.reason,
                    covers_all: covers_all(&line.pattern),
                };
            }
            found = Self::DeclaredWithoutReason;
        }
        if is_revert { Self::Revert } else { found }
    }

    pub(super) fn severity(&self) -> Severity {
        match self {
            Self::Declared { .. } | Self::DroppedPackage(_) | Self::Revert => Severity::Warning,
            Self::DeclaredWithoutReason | Self::None => Severity::Error,
        }
    }

    /// Says why the test may change, or how to declare it with `pattern`.
    pub(super) fn sentence(&self, pattern: &str) -> String {
        match self {
            Self::Declared { reason, covers_all } => {
                let who = if *covers_all {
                    "THE DECLARATION COVERS EVERY TEST, with `*`"
                } else {
                    "The author declares it"
                };
                format!("{who}: {}", clip(&one_line(reason), 300))
            }
            Self::DroppedPackage(name) => format!(
                "It needs `{}`, which is no longer installed, and no source changed.",
                clip(name, 100)
            ),
            Self::Revert => "It goes with the commit that this change reverts.".into(),
            Self::DeclaredWithoutReason => {
                "Its `Changes-Tests:` line gives no reason; add one after the pattern.".into()
            }
            Self::None => {
                let word = if pattern.contains(char::is_whitespace) {
                    format!("\"{pattern}\"")
                } else {
                    pattern.to_owned()
                };
                format!(
                    "Mend the code, or, if behaviour is meant to change, put `Changes-Tests: {} REASON` in the body or a commit.",
                    clip(&word, 200)
                )
            }
        }
    }
}

/// Whether `pattern` is wildcards and no name, as `*`, `**/*` and `*::*` are.
fn covers_all(pattern: &str) -> bool {
    pattern.contains('*') && !pattern.contains(char::is_alphanumeric)
}

/// Whether `pattern` is one of `names`, or a folder or group that holds one. `*` stands for any text.
fn covers(pattern: &str, names: &[String]) -> bool {
    let pattern = pattern
        .trim_start_matches("./")
        .trim_end_matches(['/', ':', ','])
        .replace("**/", "*");
    let pieces: Vec<_> = pattern.split('*').map(regex::escape).collect();
    let whole = format!(r"(^|/|::| > ){}($|/|::| > |\[)", pieces.join(".*"));
    // A pattern too large to compile declares nothing.
    let Ok(whole) = Regex::new(&whole) else {
        return false;
    };
    names
        .iter()
        .any(|name| !name.is_empty() && whole.is_match(name))
}

#[cfg(test)]
mod tests {
    use super::covers;

    #[test]
    fn a_pattern_covers_whole_parts_of_a_name() {
        let names = ["tests/test_cart.py::test_discount[2]".to_owned()];
        for pattern in ["test_discount", "./tests/", "tests/**/*.py", "*discount"] {
            assert!(covers(pattern, &names), "{pattern}");
        }
        for pattern in ["test_disc", "discount", "test", "test_cart"] {
            assert!(!covers(pattern, &names), "{pattern}");
        }
    }
}
