//! What one run of a test command told.

use std::collections::BTreeMap;
use yoke_core::domain::run_gap::RunGap;
use yoke_core::domain::tdd::Run;
use yoke_lang::report::{Outcome, TestId};

#[derive(Clone)]
pub(crate) struct RunResult {
    pub run: Run,
    /// If the command failed and no test accounts for it, that is listed under `TestId::default()`.
    pub outcomes: BTreeMap<TestId, Outcome>,
    /// Whether only some tests were asked for.
    pub narrowed: bool,
    /// Whether its runner can leave out a test that stopped it.
    pub can_skip: bool,
    /// What the run left unknown.
    pub gaps: Vec<RunGap>,
    /// The variables that Yoke has and kept from the command, which `tdd.env` could pass on.
    pub withheld: Vec<String>,
    /// The tests that passed only when the runner tried them again.
    pub retried: Vec<String>,
}

impl RunResult {
    /// Whether this run holds a different test with the same unit and name. Such a test is shown
    /// as [`TestId::spelled_out`]; any other keeps its short name, which finding ids rest on.
    pub(crate) fn has_namesake(&self, id: &TestId) -> bool {
        let first = TestId {
            unit: id.unit.clone(),
            name: id.name.clone(),
            ..TestId::default()
        };
        self.outcomes
            .range(first..)
            .take_while(|(other, _)| other.unit == id.unit && other.name == id.name)
            .any(|(other, _)| other != id)
    }
}
