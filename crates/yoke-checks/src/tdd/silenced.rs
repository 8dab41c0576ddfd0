//! Judges the old tests that passed and no longer run, though the diff may not show it.

use super::Findings;
use super::exemptions::ChangeExemption;
use super::judge::Judge;
use super::weakened::Weakened;
use super::wording::named;
use yoke_core::domain::tdd::{Reading, State, Suite, Test};
use yoke_core::domain::text::count;
use yoke_core::domain::{Finding, Severity};
use yoke_core::rules;

impl Judge<'_> {
    /// `weakened` is what the diff shows, by the name of each test.
    pub(super) fn judge_silenced(&self, suite: &Suite, weakened: &[Weakened], out: &mut Findings) {
        let fails_to_load = suite
            .tests
            .iter()
            .any(|test| test.name.is_empty() && test.fails_in_kept() && !test.fails_in_green());
        let kept_lists_every_test = !fails_to_load
            && !suite.kept_is_unfinished()
            && matches!(&suite.kept, Some(run) if run.reading == Reading::ByTest);
        for test in &suite.tests {
            if is_silenced_by_source(test, kept_lists_every_test) {
                out.findings.push(self.silenced(test));
            } else if did_not_run(test.green)
                && test.kept == Some(State::Passed)
                && !self.diff_shows(test, weakened)
            {
                let text = format!(
                    "The test {} would pass, but no longer runs. Let it run again.",
                    named(test)
                );
                out.findings
                    .push(self.about_test(rules::TDD_TEST_SKIPPED, test, text));
            }
        }
        self.judge_skips_after_a_bump(suite, out);
    }

    /// The base cannot be run with its old dependencies, so no run shows what it skipped.
    fn judge_skips_after_a_bump(&self, suite: &Suite, out: &mut Findings) {
        let Some(dependency) = &self.changed_dependency else {
            return;
        };
        let path = dependency.path();
        let mut suspects = suite.tests.iter().filter(|test| is_only_skipped(test));
        if let Some(first) = suspects.next() {
            let mut shown = first.clone();
            for other in suspects {
                shown.more = shown.more.saturating_add(other.more).saturating_add(1);
            }
            let text = format!(
                "The run skipped {}, and the skip names a package that this change adds or updates. Check that `{path}` is not the cause.",
                named(&shown)
            );
            let finding = self.about_test(rules::TDD_TEST_SILENCED, first, text);
            out.findings.push(finding.with_severity(Severity::Warning));
        } else if suite.green.skipped > 0 {
            out.note(format!(
                "The run skipped {}. Every run has the dependencies of this change's `{path}`, so none shows what was skipped before.",
                count(suite.green.skipped, "test")
            ));
        }
    }

    fn silenced(&self, test: &Test) -> Finding {
        let id = test.id();
        let mut names = vec![test.unit.clone()];
        names.extend(test.file.clone());
        // One test's name must not declare the others that its row counts.
        if test.more == 0 {
            names.push(id.clone());
        }
        let exemption = ChangeExemption::of(self.input, self.is_revert, &names);
        let pattern = match &test.file {
            Some(file) => file,
            None if test.more > 0 => &test.unit,
            None => &id,
        };
        let text = format!(
            "The old test {} passed on the base, and the new code keeps it from running. {}",
            named(test),
            exemption.sentence(pattern)
        );
        self.about_test(rules::TDD_TEST_SILENCED, test, text)
            .with_severity(exemption.severity())
    }

    fn diff_shows(&self, test: &Test, weakened: &[Weakened]) -> bool {
        let Some(old) = self.on_base(test) else {
            return false;
        };
        weakened.iter().any(|found| match found.test.as_deref() {
            None | Some("") => found.finding.path.as_ref() == Some(&old.file.new.path),
            Some(name) => name == old.block.name,
        })
    }
}

/// Under new dependencies, a test that neither passed nor failed in any run is in the evidence only
/// because its skip names a changed package.
fn is_only_skipped(test: &Test) -> bool {
    let others = [test.red, test.kept, test.base];
    test.green == Some(State::Skipped)
        && others
            .into_iter()
            .all(|state| state.is_none() || did_not_run(state))
}

fn did_not_run(state: Option<State>) -> bool {
    matches!(state, Some(State::Skipped | State::Absent))
}

/// KEPT has the old test as it was, so where that does not run it, the source is the cause.
fn is_silenced_by_source(test: &Test, kept_lists_every_test: bool) -> bool {
    if test.base != Some(State::Passed) {
        return false;
    }
    match test.kept {
        Some(State::Skipped) => true,
        Some(State::Absent) if kept_lists_every_test => true,
        Some(State::Absent) | None => did_not_run(test.green),
        Some(_) => false,
    }
}
