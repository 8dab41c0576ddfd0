//! Which statements of the changed files the tests run, and which tests those are.

pub(crate) mod coverage_file;
mod hits;
mod probed_run;

pub(crate) use probed_run::ProbedRun;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use yoke_checks::tdd::stack_diff::Version;
use yoke_core::change::Entry;
use yoke_core::domain::reach::{FileReach, Reach};

/// One version of a changed source file.
pub(crate) struct Target<'a> {
    pub entry: &'a Entry,
    pub version: &'a Version,
    /// Its lines whose code the change is about.
    pub changed: BTreeSet<u32>,
}

/// What one run showed of a [`Target`].
pub(crate) struct Measured {
    pub path: String,
    /// In the order of the text; or why they are not known.
    pub statements: Result<Vec<Statement>, String>,
}

pub(crate) struct Statement {
    pub lines: RangeInclusive<u32>,
    /// The innermost function that holds it, where that is known.
    pub function: Option<RangeInclusive<u32>>,
    /// `None` if no passing test runs it.
    pub run_by: Option<Reachers>,
    /// Whether each time that it ran, it was for one of those tests.
    pub knows_its_tests: bool,
}

/// The passing tests that run some code.
#[derive(Clone, Default)]
pub(crate) struct Reachers {
    pub tests: BTreeSet<TestName>,
    /// Whether others may run it too, or depend on what it did while the tests were loaded.
    pub has_more: bool,
}

/// A test as a runner picks it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TestName {
    /// From the repository's root. Empty if it is not known.
    pub file: String,
    pub name: String,
}

impl Reachers {
    pub(crate) fn unknown() -> Self {
        Self {
            tests: BTreeSet::new(),
            has_more: true,
        }
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.tests.extend(other.tests.iter().cloned());
        self.has_more |= other.has_more;
    }
}

impl Measured {
    pub(crate) fn unknown(targets: &[Target], reason: &str) -> Vec<Self> {
        let unknown = |target: &Target| Self {
            path: target.entry.path.clone(),
            statements: Err(reason.to_owned()),
        };
        targets.iter().map(unknown).collect()
    }

    /// A line with several statements is run only if each of them is.
    pub(crate) fn evidence(&self, is_new: impl Fn(&TestName) -> bool) -> FileReach {
        let reach = match &self.statements {
            Ok(statements) => {
                let (mut run, mut not_run) = (BTreeSet::new(), BTreeSet::new());
                let mut run_by_new_tests = BTreeSet::new();
                for statement in statements {
                    if let Some(reachers) = &statement.run_by
                        && statement.knows_its_tests
                        && reachers.tests.iter().all(&is_new)
                    {
                        run_by_new_tests.insert(*statement.lines.start());
                    }
                    match statement.run_by {
                        Some(_) => run.insert(*statement.lines.start()),
                        None => not_run.insert(*statement.lines.start()),
                    };
                }
                Reach::Measured {
                    run: run.difference(&not_run).copied().collect(),
                    run_by_new_tests: run_by_new_tests.difference(&not_run).copied().collect(),
                    not_run: not_run.into_iter().collect(),
                }
            }
            Err(reason) => Reach::Unknown {
                reason: reason.clone(),
            },
        };
        FileReach {
            path: self.path.clone(),
            reach,
        }
    }

    /// The tests that run any of `lines`. `None` if none does, or if the file was not measured.
    pub(crate) fn reachers(&self, lines: &RangeInclusive<u32>) -> Option<Reachers> {
        let statements = self.statements.as_ref().ok()?;
        let mut inside = Vec::from_iter(statements);
        inside.retain(|statement| lines.contains(statement.lines.start()));
        if inside.is_empty() {
            let mut outwards = statements.iter().rev();
            return match outwards.find(|statement| statement.lines.contains(lines.start())) {
                Some(continued) => continued.run_by.clone(),
                // A declaration, which any test may depend on.
                None => Some(Reachers::unknown()),
            };
        }
        let mut all: Option<Reachers> = None;
        for reachers in inside
            .iter()
            .filter_map(|statement| statement.run_by.as_ref())
        {
            all.get_or_insert_default().add(reachers);
        }
        all
    }

    /// The tests that come by the place before `line`: those of its function, if it is in one.
    pub(crate) fn reachers_around(&self, line: u32) -> Option<Reachers> {
        let statements = self.statements.as_ref().ok()?;
        let functions = statements
            .iter()
            .filter_map(|statement| statement.function.as_ref());
        let around =
            functions.filter(|function| *function.start() < line && line <= function.end() + 1);
        match around.max_by_key(|function| function.start()) {
            Some(function) => self.reachers(&(function.start() + 1..=*function.end())),
            None => Some(Reachers::unknown()),
        }
    }
}
