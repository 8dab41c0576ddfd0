//! Judges RED: changed source needs a test that fails without it.

use super::Findings;
use super::baseline::Baseline;
use super::exemptions::RedExemption;
use super::judge::Judge;
use super::stack_diff::File;
use super::wording::{named, quoted_list};
use crate::evidence::left_out;
use yoke_core::domain::tdd::{Reading, State, Suite, Test};
use yoke_core::domain::text::count;
use yoke_core::domain::{Finding, Message, Severity, digest};
use yoke_core::rules;

/// How many of the tests that are RED the report names.
const MAX_NAMED: usize = 3;

impl Judge<'_> {
    /// `suite` is `None` where only the diff can be judged.
    pub(super) fn judge_red(&self, suite: Option<&Suite>, out: &mut Findings) {
        let lines = self.diff.source_lines();
        let Some(largest) = self.diff.files.iter().max_by_key(|file| file.source_lines) else {
            return;
        };
        if lines == 0 {
            return;
        }
        if let Some(note) = suite.and_then(name_red_tests) {
            out.note(note);
            return;
        }
        if let Some(exemption) = self.red_exemption(suite) {
            let finding = Finding::new(rules::TDD_RED_NOT_NEEDED, exemption.message(lines));
            out.findings.push(finding);
            return;
        }
        let Some(suite) = suite else {
            if !self.diff.offers_tests() {
                out.findings.push(self.untested(largest));
            }
            return;
        };
        if suite.red.is_none() {
            out.gaps.push(left_out("the RED run"));
        } else if let Some(test) = suite.tests.iter().find(|t| self.is_wrong_red(t, suite)) {
            let text = format!(
                "Without this change, {} fails only from a syntax error, a broken fixture or a wrong import. Make it fail on what the change does.",
                named(test)
            );
            out.findings
                .push(self.about_test(rules::TDD_WRONG_RED, test, text));
        } else if !self.diff.offers_tests() {
            out.findings.push(self.untested(largest));
        } else if !suite.tests.iter().any(|t| self.is_not_yet_green(t, suite)) {
            out.findings.push(self.no_red(suite, largest));
            let mut skipped = suite
                .tests
                .iter()
                .filter(|t| t.green == Some(State::Skipped));
            if let Some(test) = skipped.find(|test| self.on_head(test).is_some()) {
                out.note(format!(
                    "The runner skipped {}, so it cannot be red. Give it what it needs to run; git-ignored files go in `tdd.carry`.",
                    named(test)
                ));
            }
        }
    }

    fn red_exemption(&self, suite: Option<&Suite>) -> Option<RedExemption> {
        if let Some(declared) = RedExemption::declared(self.input) {
            Some(declared)
        } else if self.is_revert {
            Some(RedExemption::Revert)
        } else if suite.is_some_and(|suite| self.removes_code_with_its_tests(suite)) {
            Some(RedExemption::Removal)
        } else {
            None
        }
    }

    /// No new test can need code that is gone. The old tests that miss it are judged in KEPT.
    fn removes_code_with_its_tests(&self, suite: &Suite) -> bool {
        let added: usize = self.diff.files.iter().map(|file| file.new_lines).sum();
        let limit = self.input.policy.settings.tdd.untested_lines;
        if added > limit || added * 2 >= self.diff.source_lines() {
            return false;
        }
        let deletes_a_test = self.diff.old_tests().any(|(file, old)| {
            let remaining = &file.new.outline.tests;
            remaining.iter().all(|new| new.name != old.name)
        });
        suite.tests.iter().any(|test| {
            (test.fails_in_kept() && test.green == Some(State::Absent))
                || (test.kept == Some(State::Missing) && deletes_a_test)
        })
    }

    fn is_wrong_red(&self, test: &Test, suite: &Suite) -> bool {
        // With no new test, a failure outside the tests is a lint step's, and nobody's attempt at RED.
        let is_other_step = test.is_command()
            && suite.green.reading != Reading::ExitStatus
            && !self.diff.offers_tests();
        test.red == Some(State::Broken)
            && !is_other_step
            && !matches!(
                self.baseline(test, suite),
                Baseline::Failed | Baseline::NotComparable(_)
            )
    }

    /// A new test that fails on the head too is an error of GREEN, and needs no second finding.
    fn is_not_yet_green(&self, test: &Test, suite: &Suite) -> bool {
        if !test.fails_in_red() || !test.fails_in_green() {
            return false;
        }
        match self.baseline(test, suite) {
            Baseline::Passed | Baseline::Absent | Baseline::Unknown => true,
            Baseline::Failed | Baseline::NotComparable(_) => false,
        }
    }

    fn no_red(&self, suite: &Suite, largest: &File) -> Finding {
        let text = "No new or changed test fails without the source change, so nothing shows that it works. Add a test that does, or declare `Kind: refactor`.";
        let mut message = Message::keyed(self.source_digest(), text);
        if fails_outside_tests(suite) {
            message = message.followed_by(OUTSIDE_TESTS);
        }
        let finding = Finding::new(rules::TDD_NO_RED, message);
        match self.diff.fresh().first() {
            Some((file, block)) => finding.at(&file.new.path, block.line),
            None => finding.in_file(largest.change.path()),
        }
    }

    fn untested(&self, largest: &File) -> Finding {
        let lines = self.diff.source_lines();
        let text = format!(
            "{} of source changed, and no test fails without that. Add a test, or declare `Kind: refactor` if behaviour is the same.",
            count(lines, "line")
        );
        let message = Message::keyed(self.source_digest(), text);
        let mut finding = Finding::new(rules::TDD_UNTESTED, message).in_file(largest.change.path());
        if lines <= self.input.policy.settings.tdd.untested_lines || self.diff.adds_doc_test() {
            finding = finding.with_severity(Severity::Warning);
        }
        if let Some((side, line)) = largest.change.first_changed_line() {
            finding.side = side;
            finding.line = Some(line);
        }
        finding
    }

    /// A waiver is for this source change, and not for what a later push adds to it.
    fn source_digest(&self) -> String {
        let sources = self.diff.files.iter().filter(|file| file.source_lines > 0);
        digest(sources.map(|file| &file.change.digest))
    }
}

const OUTSIDE_TESTS: &str =
    " The command does fail without the change, but outside any test, which does not count.";

fn fails_outside_tests(suite: &Suite) -> bool {
    suite
        .tests
        .iter()
        .any(|test| test.is_command() && test.fails_in_red())
}

/// The note that says what the proof rests on; `None` if no test is RED.
fn name_red_tests(suite: &Suite) -> Option<String> {
    suite.red.as_ref()?;
    let mut names = Vec::new();
    let mut unlisted = 0usize;
    for test in suite.red_tests() {
        unlisted = unlisted.saturating_add(test.more);
        match &test.file {
            Some(file) if test.is_command() => names.push(file.clone()),
            None if test.is_command() => names.push(suite.command.clone()),
            _ => names.push(test.id()),
        }
    }
    if names.is_empty() {
        return None;
    }
    let shown = names.len().min(MAX_NAMED);
    let list = quoted_list(&names[..shown], MAX_NAMED);
    Some(match unlisted.saturating_add(names.len() - shown) {
        0 => format!("Red without this change, and green with it: {list}."),
        more => format!("Red without this change, and green with it: {list} and {more} more."),
    })
}
