//! What runners say about each test, and the formats that several of them share.

pub mod coverage;
pub(crate) mod jest;
pub mod junit;
pub mod tap;
mod test_id;

pub use test_id::TestId;

use lazy_regex::regex;
use std::collections::{BTreeMap, BTreeSet};
use yoke_core::domain::run_gap::{GapKind, RunGap};
use yoke_core::domain::text::clip;

/// The size limit of one report, and of a command's output.
pub const MAX_REPORT: usize = 64 << 20;
const MAX_MESSAGE: usize = 32 << 10;

/// In order, so that the worst of two results is their maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Skipped,
    Passed,
    /// It did not load or compile, or its fixture raised.
    Unstarted,
    Failed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub unit: String,
    /// Groups are joined by ` > ` or `::`. Empty for a unit as a whole.
    pub name: String,
    /// See [`TestId::place`].
    pub place: String,
    /// As the runner wrote it.
    pub file: Option<String>,
    pub status: Status,
    pub message: String,
    /// The parts of this test that failed, for runners that name a part only when it fails, such as
    /// unittest's subtests.
    pub failed_parts: BTreeSet<String>,
}

impl Outcome {
    pub fn new(unit: &str, name: &str, status: Status, message: &str) -> Self {
        Self {
            unit: unit.to_owned(),
            name: name.to_owned(),
            place: String::new(),
            file: None,
            status,
            message: clip(message.trim(), MAX_MESSAGE),
            failed_parts: BTreeSet::new(),
        }
    }

    pub(crate) fn in_file(mut self, file: &str) -> Self {
        self.file = Some(file.to_owned());
        self
    }

    pub(crate) fn at(mut self, place: &str) -> Self {
        place.clone_into(&mut self.place);
        self
    }

    /// Puts it inside `outer`, such as a project or a folder.
    pub fn nest_in(&mut self, outer: &str) {
        if self.place.is_empty() {
            outer.clone_into(&mut self.place);
        } else if !outer.is_empty() {
            self.place = format!("{outer}::{}", self.place);
        }
    }

    pub fn failed(&self) -> bool {
        matches!(self.status, Status::Unstarted | Status::Failed)
    }

    /// Whether this failure is all that went wrong in `other`, a result of the same test.
    pub fn fails_wherever(&self, other: &Self) -> bool {
        self.failed() && other.failed_parts.is_subset(&self.failed_parts)
    }

    /// Its identity, if it is the first of its kind in a run.
    pub fn first_id(&self) -> TestId {
        TestId {
            unit: self.unit.clone(),
            name: self.name.clone(),
            place: self.place.clone(),
            repeat: 0,
        }
    }
}

#[derive(Debug, Default)]
pub struct TestReport {
    /// In an order that is the same in every run, as tests that are alike are told apart by it.
    pub outcomes: Vec<Outcome>,
    pub gaps: Vec<RunGap>,
    /// The runner began more tests than it reported.
    pub unfinished: bool,
}

impl TestReport {
    pub fn of(outcomes: Vec<Outcome>) -> Self {
        Self {
            outcomes,
            ..Self::default()
        }
    }

    pub fn has_failure(&self) -> bool {
        self.outcomes.iter().any(Outcome::failed)
    }

    pub fn has_error_outside_tests(&self) -> bool {
        self.gaps
            .iter()
            .any(|gap| gap.kind == GapKind::ErrorOutsideTests)
    }

    /// Some runners list each attempt of a test. Call this only if the command succeeded: it drops the
    /// failures if every one was followed by a last attempt that passed, and names those tests.
    pub fn drop_retried_failures(&mut self) -> Vec<String> {
        let mut attempts: BTreeMap<TestId, Vec<Status>> = BTreeMap::new();
        for outcome in &self.outcomes {
            let statuses = attempts.entry(outcome.first_id()).or_default();
            statuses.push(outcome.status);
        }
        let mut retried = Vec::new();
        for (id, statuses) in attempts {
            let is_failure = |status: &Status| *status > Status::Passed;
            match &statuses[..] {
                all if !all.iter().any(is_failure) => {}
                [earlier @ .., Status::Passed]
                    if id.is_named() && earlier.iter().all(is_failure) =>
                {
                    retried.push(id.name);
                }
                // The command succeeds whatever its tests do, so its status shows nothing.
                _ => return Vec::new(),
            }
        }
        self.outcomes.retain(|outcome| !outcome.failed());
        retried
    }

    pub fn append(&mut self, other: Self) {
        self.outcomes.extend(other.outcomes);
        self.gaps.extend(other.gaps);
        self.unfinished |= other.unfinished;
    }

    pub fn stopped_early(&mut self, subject: &str, reason: &str) {
        let gap = RunGap::new(GapKind::StoppedEarly, subject, reason);
        self.gaps.push(gap);
    }

    /// Like [`Self::stopped_early`], for a runner that did not even end in its own way.
    pub fn broke_off(&mut self, subject: &str, reason: &str) {
        self.unfinished = true;
        self.stopped_early(subject, reason);
    }

    pub fn error_outside_tests(&mut self, subject: &str, reason: &str) {
        let gap = RunGap::new(GapKind::ErrorOutsideTests, subject, reason);
        self.gaps.push(gap);
    }

    pub fn unreadable(&mut self, subject: &str, error: &ReportError) {
        self.unfinished = true;
        let gap = RunGap::new(GapKind::UnreadableReport, subject, error.to_string());
        self.gaps.push(gap);
    }
}

/// Why a report tells nothing.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReportError {
    #[error("no report was written")]
    Missing,
    #[error("the report is larger than {} MiB", MAX_REPORT >> 20)]
    TooLarge,
    #[error("the report is cut short")]
    Cut,
    #[error("the report is not JUnit XML: its root is `{0}`")]
    OtherXml(String),
    #[error("the report cannot be read: {0}")]
    Malformed(String),
}

impl From<serde_json::Error> for ReportError {
    fn from(error: serde_json::Error) -> Self {
        if error.is_eof() {
            Self::Cut
        } else {
            Self::Malformed(error.to_string())
        }
    }
}

/// Makes one outcome of those with the same id. Only for a runner whose ids are unique, where they
/// are the phases, parts or attempts of one test.
pub(crate) fn merge_same_test(outcomes: Vec<Outcome>) -> Vec<Outcome> {
    let mut tests: BTreeMap<TestId, Outcome> = BTreeMap::new();
    for outcome in outcomes {
        let Some(known) = tests.get_mut(&outcome.first_id()) else {
            tests.insert(outcome.first_id(), outcome);
            continue;
        };
        known.failed_parts.extend(outcome.failed_parts);
        if outcome.status > known.status {
            known.status = outcome.status;
            known.message = outcome.message;
        }
    }
    tests.into_values().collect()
}

/// Nests each outcome that shares its id in the text beside it. That text is too unsteady, or too
/// often missing, to be part of every id.
pub fn separate_namesakes(outcomes: Vec<(Outcome, String)>) -> Vec<Outcome> {
    let mut qualifiers: BTreeMap<TestId, BTreeSet<String>> = BTreeMap::new();
    for (outcome, qualifier) in &outcomes {
        let known = qualifiers.entry(outcome.first_id()).or_default();
        known.insert(qualifier.clone());
    }
    let mut separated = Vec::new();
    for (mut outcome, qualifier) in outcomes {
        if qualifiers[&outcome.first_id()].len() > 1 {
            outcome.nest_in(&qualifier);
        }
        separated.push(outcome);
    }
    separated
}

/// The test's own name, as its source has it: without groups, parameters or subtests.
pub fn leaf(name: &str) -> &str {
    if let Some(parent) = regex!(r"^(Test|Fuzz|Example)\w*/").find(name) {
        return parent.as_str().trim_end_matches('/');
    }
    if let Some(found) = regex!(r"^(?:\w+::)*(\w+)(?:$|\[|\(| with data set )").captures(name)
        && let Some(function) = found.get(1)
    {
        return function.as_str();
    }
    name.rsplit(" > ").next().unwrap_or(name)
}

#[cfg(test)]
impl TestReport {
    /// One line for each outcome, then one for each gap.
    pub(crate) fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for outcome in &self.outcomes {
            let (unit, name) = outcome.first_id().spelled_out();
            lines.push(format!("{:?} {unit}|{name}", outcome.status));
        }
        for gap in &self.gaps {
            lines.push(format!("{:?} {}", gap.kind, gap.subject).trim().to_owned());
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_leaf_has_no_groups_or_parameters() {
        assert_eq!(leaf("TestPrice/with_tax"), "TestPrice");
        assert_eq!(leaf("Cart::test_total[1-2]"), "test_total");
        assert_eq!(leaf("cart > adds up"), "adds up");
    }

    #[test]
    fn a_broken_part_does_not_cover_another() {
        let mut old = Outcome::new("cart", "total", Status::Failed, "");
        old.failed_parts.insert("(n=1)".into());
        let mut new = old.clone();
        assert!(old.fails_wherever(&new));
        new.failed_parts.insert("(n=2)".into());
        assert!(!old.fails_wherever(&new));
    }
}
