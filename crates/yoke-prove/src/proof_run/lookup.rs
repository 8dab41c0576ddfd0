//! Finds a test of one run in another.

use crate::run_result::RunResult;
use lazy_regex::regex;
use std::collections::BTreeMap;
use yoke_checks::tdd::selection::{Picked, Selection};
use yoke_checks::tdd::stack_diff::StackDiff;
use yoke_core::domain::run_gap::{GapKind, RunGap};
use yoke_core::domain::tdd::Reading;
use yoke_lang::report::{Outcome, Status, TestId, leaf};

impl RunResult {
    pub(crate) fn failures(&self) -> impl Iterator<Item = (&TestId, &Outcome)> {
        self.outcomes.iter().filter(|(_, outcome)| outcome.failed())
    }

    /// The gaps that leave tests unknown. An error outside the tests is a failure of the command.
    pub(super) fn unrun(&self) -> impl Iterator<Item = &RunGap> {
        let gaps = self.gaps.iter();
        gaps.filter(|gap| gap.kind != GapKind::ErrorOutsideTests)
    }

    pub(super) fn is_unfinished(&self) -> bool {
        self.run.reading == Reading::Unfinished || self.unrun().next().is_some()
    }

    pub(super) fn failed_outside_tests(&self) -> bool {
        let mut gaps = self.gaps.iter();
        gaps.any(|gap| gap.kind == GapKind::ErrorOutsideTests)
    }

    /// Whether it names its tests, and got to the end of them.
    pub(super) fn lists_every_test(&self) -> bool {
        self.run.reading == Reading::ByTest && !self.is_unfinished()
    }

    /// The unit and the name to show for `id`.
    pub(crate) fn shown_as(&self, id: &TestId) -> (String, String) {
        if self.has_namesake(id) {
            id.spelled_out()
        } else {
            (id.unit.clone(), id.name.clone())
        }
    }

    pub(super) fn fails(&self, id: &TestId) -> bool {
        self.outcomes.get(id).is_some_and(Outcome::failed)
    }

    pub(super) fn has_status(&self, id: &TestId, status: Status) -> bool {
        matches!(self.outcomes.get(id), Some(outcome) if outcome.status == status)
    }

    /// Whether this run, a retry, shows that the failure of `id` does not last.
    pub(super) fn clears(&self, id: &TestId) -> bool {
        if id.is_named() && self.run.reading != Reading::ExitStatus {
            self.has_status(id, Status::Passed)
        } else {
            self.run.succeeded()
        }
    }

    /// What this run says of `id`, a test of the run `origin`, or of the test that it moved to.
    ///
    /// A name alone never identifies a test. The other one must be the only one of that name that
    /// `origin` lacks, `id`'s unit must be gone from here, and the change must touch its file.
    pub(super) fn counterpart(
        &self,
        id: &TestId,
        origin: &RunResult,
        diff: Option<&StackDiff>,
    ) -> Option<(&TestId, &Outcome)> {
        if let Some(found) = self.outcomes.get_key_value(id) {
            return Some(found);
        }
        if let Some(found) = self.under_another_parameter(id, origin) {
            return Some(found);
        }
        let diff = diff?;
        if !id.is_named() || self.has_unit_of(id) || !moves_tests(diff) {
            return None;
        }
        let mut candidates = self.outcomes.iter().filter(|(other, outcome)| {
            other.name == id.name
                && !origin.outcomes.contains_key(other)
                && may_be_changed(outcome, diff)
        });
        match (candidates.next(), candidates.next()) {
            (Some(only), None) => Some(only),
            _ => None,
        }
    }

    /// A name may hold a value that is new in each run, such as a time or a UUID. Its test passes here
    /// if this run has as many such names that `origin` lacks, and all of them pass.
    fn under_another_parameter(
        &self,
        id: &TestId,
        origin: &RunResult,
    ) -> Option<(&TestId, &Outcome)> {
        let (here, there) = (self.lookalikes(id, origin)?, origin.lookalikes(id, self)?);
        let all_pass = here.iter().all(|(_, test)| test.status == Status::Passed);
        if !all_pass || here.len() != there.len() {
            return None;
        }
        here.first().copied()
    }

    /// The tests that `other` lacks, and whose names differ from `id`'s only in values. `None` if its
    /// name has no value, or too many start like it.
    fn lookalikes(&self, id: &TestId, other: &RunResult) -> Option<Vec<(&TestId, &Outcome)>> {
        const MAX_LOOKALIKES: usize = 200;
        let value = regex!(r"\[.*\]|[[:xdigit:]-]{8,}|\d[\d.:T-]{2,}");
        let start = &id.name[..value.find(&id.name)?.start()];
        let first = TestId {
            unit: id.unit.clone(),
            name: start.to_owned(),
            ..TestId::default()
        };
        let mut found: Vec<_> = self
            .outcomes
            .range(first..)
            .take_while(|(own, _)| own.unit == id.unit && own.name.starts_with(start))
            .take(MAX_LOOKALIKES + 1)
            .collect();
        if found.len() > MAX_LOOKALIKES {
            return None;
        }
        let steady = value.replace_all(&id.name, "*");
        found.retain(|(own, _)| {
            own.place == id.place
                && !other.outcomes.contains_key(own)
                && value.replace_all(&own.name, "*") == steady
        });
        Some(found)
    }

    fn has_unit_of(&self, id: &TestId) -> bool {
        let first = TestId {
            unit: id.unit.clone(),
            ..TestId::default()
        };
        self.outcomes
            .range(first..)
            .take_while(|(other, _)| other.unit == id.unit)
            .any(|(other, _)| other.place == id.place)
    }

    /// Takes from `other` the tests of which this run says nothing.
    pub(super) fn add_unreported(&mut self, other: &RunResult) {
        for (id, outcome) in &other.outcomes {
            // Some runners list the tests that were not asked for as skipped.
            let is_known = match self.outcomes.get(id) {
                Some(known) => known.status != Status::Skipped || !self.narrowed,
                None => false,
            };
            if !is_known {
                self.outcomes.insert(id.clone(), outcome.clone());
            }
        }
        self.recount();
    }

    pub(super) fn recount(&mut self) {
        let run = &mut self.run;
        (run.passed, run.failed, run.skipped) = (0, 0, 0);
        for (id, outcome) in &self.outcomes {
            match outcome.status {
                _ if is_command(id) => {}
                Status::Passed => run.passed += 1,
                Status::Skipped => run.skipped += 1,
                Status::Failed | Status::Unstarted => run.failed += 1,
            }
        }
    }
}

pub(super) fn is_command(id: &TestId) -> bool {
    *id == TestId::default()
}

/// Whether the change takes a test, or a whole test file, from where it was.
fn moves_tests(diff: &StackDiff) -> bool {
    diff.files.iter().any(|file| {
        let is_gone = file.old.role.is_some() && file.old.path != file.new.path;
        is_gone || !file.disturbed().is_empty()
    })
}

/// Whether the change touches the file of `outcome`, or the runner does not name that file.
pub(super) fn may_be_changed(outcome: &Outcome, diff: &StackDiff) -> bool {
    let Some(path) = &outcome.file else {
        return true;
    };
    diff.files
        .iter()
        .any(|file| file.change.paths().any(|changed| changed == path))
}

/// Whether `outcome` is of a test in the file `path`, or the runner does not name its file.
pub(super) fn may_be_in(outcome: &Outcome, path: &str) -> bool {
    outcome.file.as_ref().is_none_or(|file| file == path)
}

/// Each name that the source may give the test `name`: its own, and those of the groups that hold it.
pub(super) fn written_names(name: &str) -> impl Iterator<Item = &str> {
    name.split(" > ")
        .chain(name.split(['/', ':']))
        .chain([leaf(name)])
}

/// The tests of `outcomes`, by name. Only a whole run repeats the failure of a unit.
pub(super) fn picking<'a>(outcomes: impl IntoIterator<Item = &'a Outcome>) -> Selection {
    let mut files: BTreeMap<String, Picked> = BTreeMap::new();
    for outcome in outcomes {
        if outcome.name.is_empty() {
            return Selection::All;
        }
        let file = outcome.file.clone().unwrap_or_default();
        let picked = files.entry(file).or_default();
        picked.names.insert(leaf(&outcome.name).to_owned());
    }
    Selection::Only(files)
}
