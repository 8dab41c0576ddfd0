//! Judges RED: changed source needs a test that fails without it, or passing tests that run it.

use super::Findings;
use super::baseline::Baseline;
use super::exemptions::RedExemption;
use super::judge::Judge;
use super::lines::{FileLines, StackLines};
use super::untested::{self, Runs};
use super::wording::{named, quoted_list};
use crate::evidence::left_out;
use yoke_core::domain::tdd::{Reading, State, Suite, Test};
use yoke_core::domain::{Finding, Severity, Side};
use yoke_core::policy::tuning::Level;
use yoke_core::rules;

/// How many of the tests that are RED the report names.
const MAX_NAMED: usize = 3;

impl Judge<'_> {
    /// `suite` is `None` where only the diff can be judged.
    pub(super) fn judge_red(&self, suite: Option<&Suite>, lines: &StackLines, out: &mut Findings) {
        if self.diff.source_lines() == 0 {
            return;
        }
        if let Some(note) = suite.and_then(name_red_tests) {
            out.note(note);
            out.findings.extend(self.unreached(lines, 0));
            out.findings.extend(untested::unnoticed(lines, true));
        } else if let Some(exemption) = self.red_exemption(suite) {
            out.findings.push(self.red_not_needed(&exemption));
            let mut unreached = self.unreached(lines, 0);
            if matches!(exemption, RedExemption::Removal) {
                // KEPT has told the approver that this code goes.
                unreached.retain(|finding| finding.side == Side::New);
            }
            out.findings.extend(unreached);
        } else if let Some(suite) = suite {
            self.judge_without_red(suite, lines, out);
        } else if !self.diff.offers_tests() {
            let runs = if self.input.evidence.is_none() && self.input.expects_evidence {
                Runs::Awaited
            } else {
                Runs::None
            };
            out.findings.extend(self.unmeasured(lines, runs));
        }
    }

    fn judge_without_red(&self, suite: &Suite, lines: &StackLines, out: &mut Findings) {
        let unexcused = self.unexcused(lines);
        let unreached = self.unreached(lines, unexcused);
        let found_before = out.findings.len();
        self.find_cause(suite, lines, unreached.clone(), out);
        // One finding stands for the untested lines only while the team lets it block.
        let is_said = out.findings[found_before..]
            .iter()
            .any(|it| it.rule == rules::TDD_UNTESTED.name);
        if !is_said && suite.red.is_some() && !out.findings.iter().any(|it| self.stands_in(it)) {
            out.findings
                .extend(self.unmeasured(lines, Runs::WithoutRed));
            out.findings.extend(unreached);
        }
        // While a test fails on the head, it may yet turn out to notice.
        if suite.red.is_some() && !self.awaits_green(suite) {
            out.findings.extend(untested::unnoticed(lines, false));
        }
    }

    fn awaits_green(&self, suite: &Suite) -> bool {
        self.diff.offers_tests() && suite.tests.iter().any(|t| self.is_not_yet_green(t, suite))
    }

    fn stands_in(&self, finding: &Finding) -> bool {
        let (rule, policy) = (&finding.rule, &self.input.policy);
        let sources = self.diff.files.iter().map(|file| Some(file.change.path()));
        let mut paths = sources.chain([finding.subject()]);
        let is_lowered = paths.any(
            |path| matches!(policy.tuning.level(rule, path), Some(level) if level < Level::Error),
        );
        let enforced = &policy.settings.enforce;
        let is_let_by = enforced
            .iter()
            .any(|it| it.matches(rules::TDD_UNTESTED.name))
            && !enforced.iter().any(|it| it.matches(rule));
        finding.severity == Severity::Error && !is_lowered && !is_let_by
    }

    fn find_cause(
        &self,
        suite: &Suite,
        lines: &StackLines,
        unreached: Vec<Finding>,
        out: &mut Findings,
    ) {
        let unexcused = self.unexcused(lines);
        if suite.red.is_none() {
            out.gaps.push(left_out("the RED run"));
        } else if let Some(test) = suite.tests.iter().find(|t| self.is_wrong_red(t, suite)) {
            let text = format!(
                "Without this change, {} fails only from a syntax error, a broken fixture or a wrong import. Make it fail on what the change does.",
                named(test)
            );
            out.findings
                .push(self.about_test(rules::TDD_WRONG_RED, test, text));
        } else if self.awaits_green(suite) {
            // GREEN reports that test, and what it runs is known only once it passes.
        } else if self.offers_tests_in_vain(lines) || lines.rests_on_idle_tests() {
            out.findings.push(self.no_red(suite, lines));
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
        } else if let Some(unmeasured) = self.unmeasured(lines, Runs::WithoutRed) {
            if let Some(kind) = self.declared_kind()
                && lines.sum(FileLines::unknown) > self.limit()
                && unexcused + lines.sum(FileLines::unreached_logic) <= self.limit()
            {
                let exemption = RedExemption::DeclaredKind(kind);
                out.findings.push(self.red_not_needed(&exemption));
            }
            out.findings.push(unmeasured);
            out.findings.extend(unreached);
        } else if unreached.is_empty() {
            out.findings
                .push(self.red_not_needed(&RedExemption::Reached));
        } else {
            out.findings.extend(unreached);
        }
    }

    /// Whether tests come with lines that they neither need nor are shown to run.
    fn offers_tests_in_vain(&self, lines: &StackLines) -> bool {
        let unexcused = self.unexcused(lines);
        let unproven = unexcused + lines.sum(FileLines::unreached_logic);
        if unproven > self.limit() {
            // Lines that are known to be unreached get an error of their own, which points at them.
            unexcused > 0 && self.diff.offers_tests()
        } else {
            // A small change is a warning, and an old test that is tidied beside it leaves it one.
            unproven > 0 && self.diff.adds_a_test()
        }
    }

    fn red_not_needed(&self, exemption: &RedExemption) -> Finding {
        let message = exemption.message(self.diff.source_lines());
        Finding::new(rules::TDD_RED_NOT_NEEDED, message)
    }

    fn red_exemption(&self, suite: Option<&Suite>) -> Option<RedExemption> {
        if let Some(item) = self.input.item().filter(|item| !item.needs_red) {
            Some(RedExemption::MechanicalWork(item.id.clone()))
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
        if added > self.limit() || added * 2 >= self.diff.source_lines() {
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

    fn no_red(&self, suite: &Suite, lines: &StackLines) -> Finding {
        let text = "No new or changed test fails without the source change, so nothing shows that it works. Add a test that does.";
        let mut message = self.about_source(lines, text.into());
        if fails_outside_tests(suite) {
            message = message.followed_by(OUTSIDE_TESTS);
        }
        if !self.offers_tests_in_vain(lines) {
            message = message.followed_by(ONLY_NEW_TESTS);
        }
        let mut finding = Finding::new(rules::TDD_NO_RED, message);
        let largest = self.diff.files.iter().max_by_key(|file| file.source_lines);
        if let Some((file, block)) = self.diff.fresh().first() {
            finding = finding.at(&file.new.path, block.line);
        } else if let Some(largest) = largest {
            finding = finding.in_file(largest.change.path());
        }
        finding.formerly_keyed(&self.released_key())
    }
}

const ONLY_NEW_TESTS: &str = " Only new tests run some of the new logic, and no mutant shows that they check it. For a refactor, merge those tests first.";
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
    let mut note = match unlisted.saturating_add(names.len() - shown) {
        0 => format!("Red without this change, and green with it: {list}."),
        more => format!("Red without this change, and green with it: {list} and {more} more."),
    };
    // The list then names a file, a package or only the build, and no test.
    let never_starts = |test: &Test| test.name.is_empty() && test.red == Some(State::Missing);
    if suite.red_tests().all(never_starts) {
        note += " Without the change, those tests do not build or load.";
    }
    Some(note)
}
