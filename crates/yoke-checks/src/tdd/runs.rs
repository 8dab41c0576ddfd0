//! Judges one stack's GREEN and RED runs.

use super::outline::Block;
use super::survey::{File, StackDiff};
use super::{Findings, diff, excuses, reproduce, unproven};
use crate::CheckInput;
use lazy_regex::regex;
use yoke_core::domain::tdd::{Exit, Reading, State, Suite, Test};
use yoke_core::domain::text::{clip, count, one_line, tail};
use yoke_core::domain::{Finding, Severity, digest};

pub(super) struct Judge<'a> {
    pub case: &'a CheckInput,
    pub survey: &'a StackDiff<'a>,
    /// `None` when nothing was run.
    pub suite: Option<&'a Suite>,
    pub reverted: bool,
}

pub(super) fn failed(state: Option<State>) -> bool {
    state.is_some_and(State::is_failure)
}

/// "`a::b`", or "`a::b` and 3 more".
pub(super) fn named(test: &Test) -> String {
    let id = if test.unit.is_empty() && test.name.is_empty() {
        test.id()
    } else {
        format!("`{}`", clip(&test.id(), 200))
    };
    if test.more == 0 {
        id
    } else {
        format!("{id} and {} more", test.more)
    }
}

pub(super) fn with_detail(mut finding: Finding, detail: &str) -> Finding {
    finding.detail = Some(clip(detail.trim_end(), 4000)).filter(|detail| !detail.is_empty());
    finding
}

/// The one of `blocks` that the runner calls `test`.
pub(super) fn locate<'a>(
    blocks: impl Iterator<Item = (&'a File<'a>, &'a Block)>,
    test: &Test,
) -> Option<(&'a File<'a>, &'a Block)> {
    let in_file = |file: &File| {
        test.file
            .as_deref()
            .is_none_or(|path| file.change.paths().any(|own| own == path))
    };
    let matching = blocks.filter(|(file, block)| in_file(file) && block.is_named_by(&test.name));
    matching.max_by_key(|(_, block)| block.name.len())
}

/// Whether the change swapped a runner that reports its tests for a command that mentions none.
fn is_gutted(suite: &Suite) -> bool {
    let counts_tests =
        regex!(r"(?i)[1-9][0-9]* (tests?|pass|examples?|specs?|runs?)|pass\w*:? +[1-9]");
    suite.green.reading == Reading::ExitStatus
        && suite.green.succeeded()
        && suite
            .kept
            .as_ref()
            .is_some_and(|kept| kept.reading == Reading::ByTest)
        && !counts_tests.is_match(&suite.green.output)
}

impl<'a> Judge<'a> {
    pub(super) fn new(
        case: &'a CheckInput,
        survey: &'a StackDiff<'a>,
        suite: Option<&'a Suite>,
    ) -> Self {
        Self {
            case,
            survey,
            suite,
            reverted: excuses::is_revert(case),
        }
    }

    pub(super) fn judge(&self, out: &mut Findings) {
        let mut reported = Vec::new();
        if let Some(suite) = self.suite {
            if let Some(reason) = self.unusable(suite) {
                out.gaps.push(reason);
                return;
            }
            self.green(suite, out);
            if suite.green.exit == Exit::TimedOut {
                return;
            }
            reported = self.kept(suite, out);
        }
        self.red(out);
        let weakened = diff::weakened(self.survey);
        self.silenced(&weakened, out);
        out.findings.extend(
            weakened
                .into_iter()
                .filter(|(name, _)| !reported.contains(name))
                .map(|(_, found)| found),
        );
    }

    /// Why these runs say nothing about the change.
    fn unusable(&self, suite: &Suite) -> Option<String> {
        let command = &self.survey.stack.binding.test_command;
        let failures: Vec<_> = suite
            .tests
            .iter()
            .filter(|test| failed(test.green))
            .collect();
        let nothing_starts = suite.green.passed == 0
            && !failures.is_empty()
            && failures
                .iter()
                .all(|test| test.name.is_empty() && failed(test.base));
        let listed = suite
            .tests
            .iter()
            .filter(|test| failed(test.green) || test.green == Some(State::Flaky));
        let accounted = listed
            .map(|test| test.more.saturating_add(1))
            .fold(0, usize::saturating_add);
        if nothing_starts && !suite.green.ran_nothing() {
            let said = one_line(tail(suite.green.output.trim_end(), 300));
            Some(format!(
                "`{command}` runs no test on the base or the head ({}: {said}); install what it needs, or correct the command",
                suite.green.exit
            ))
        } else if accounted
            < suite
                .green
                .failed
                .max(usize::from(suite.green.exit != Exit::Code(0)))
        {
            Some(unproven(&format!("the tests that failed in `{command}`")))
        } else {
            None
        }
    }

    pub(super) fn placed(&self, finding: Finding, test: &Test) -> Finding {
        let finding = match (locate(self.survey.new_tests(), test), &test.file) {
            (Some((file, block)), _) => finding.at(&file.new.path, block.line),
            (None, Some(path)) if self.case.change.after.exists(path) => finding.in_file(path),
            _ => finding,
        };
        with_detail(
            finding.keyed(format!("{} {}", self.survey.stack.folder, test.id())),
            &test.message,
        )
    }

    fn green(&self, suite: &Suite, out: &mut Findings) {
        let (run, stack) = (&suite.green, self.survey.stack);
        let command = &stack.binding.test_command;
        let whole = |finding: Finding| with_detail(finding.keyed(&stack.folder), &run.output);
        let mut findings = Vec::new();
        if run.exit == Exit::TimedOut {
            let limit = self.case.policy.tests.timeout.as_secs();
            let message = format!(
                "`{command}` did not end within {limit} s. Mend the test that hangs, or raise `tdd.timeout` on the base."
            );
            findings.push(whole(Finding::error("tdd/timeout", message)));
        } else if run.reading == Reading::Unfinished && run.exit == Exit::Code(0) {
            let message = format!(
                "`{command}` ended before it had reported on every test. Remove what makes it exit early."
            );
            findings.push(whole(Finding::error("tdd/early-exit", message)));
        } else if run.ran_nothing() || is_gutted(suite) {
            findings.push(whole(Finding::error(
                "tdd/no-tests",
                format!("`{command}` ran no tests. Add some, or let them run again."),
            )));
        } else {
            for test in &suite.tests {
                let name = named(test);
                let finding = if test.green == Some(State::Flaky) || test.kept == Some(State::Flaky)
                {
                    Finding::warning(
                        "tdd/flaky",
                        format!(
                            "Flaky: {name} failed, and passed on a retry. It is not held against this change."
                        ),
                    )
                } else if failed(test.green) && failed(test.base) {
                    Finding::warning(
                        "tdd/broken",
                        format!(
                            "Broken: {name} fails with and without this change, and is not held against it."
                        ),
                    )
                } else if failed(test.green) {
                    Finding::error(
                        "tdd/not-green",
                        format!("With this change, {name} fails. Make it pass."),
                    )
                } else {
                    continue;
                };
                findings.push(self.placed(finding, test));
            }
        }
        findings
            .iter_mut()
            .for_each(|finding| finding.reproduce = Some(reproduce(&stack.folder, command)));
        out.findings.extend(findings);
    }

    fn red(&self, out: &mut Findings) {
        let lines = self.survey.source_lines();
        let Some(largest) = self
            .survey
            .files
            .iter()
            .max_by_key(|file| file.source_lines)
            .filter(|_| lines > 0)
        else {
            return;
        };
        let tests = self.suite.map_or(&[][..], |suite| &suite.tests);
        let turned = |test: &&Test| {
            matches!(test.red, Some(State::Failed | State::Missing))
                && test.green == Some(State::Passed)
        };
        if self.suite.is_some_and(|suite| suite.red.is_some())
            && tests.iter().any(|test| turned(&test))
        {
            return;
        }
        if let Some(reason) = excuses::no_red(self.case, self.reverted).or_else(|| self.removal()) {
            let message = format!(
                "{} of source changed with no failing test, since {reason}.",
                count(lines, "line")
            );
            out.findings
                .push(Finding::info("tdd/red-not-needed", message));
            return;
        }
        if self.suite.is_some_and(|suite| suite.red.is_none()) {
            out.gaps.push(unproven("the RED run"));
            return;
        }
        let finding = if let Some(test) = tests
            .iter()
            .find(|test| test.red == Some(State::Broken) && !failed(test.base))
        {
            let message = format!(
                "Without this change, {} fails only from a syntax error, a broken fixture or a wrong import. Make it fail on what the change does.",
                named(test)
            );
            self.placed(Finding::error("tdd/wrong-red", message), test)
        } else if !self.survey.offers_tests() {
            self.untested(lines, largest)
        } else if self.suite.is_none()
            || tests
                .iter()
                .any(|test| failed(test.red) && failed(test.green) && !failed(test.base))
        {
            // Nothing was run, or the new test fails on the head too, which is reported as that.
            return;
        } else {
            let message = "No new or changed test fails without the source change, so nothing shows that it works. Add a test that does, or declare `Kind: refactor`.";
            let finding = Finding::error("tdd/no-red", message).keyed(self.source_digest());
            match self.survey.fresh().first() {
                Some((file, block)) => finding.at(&file.new.path, block.line),
                None => finding.in_file(largest.change.path()),
            }
        };
        out.findings.push(finding);
    }

    /// No new test can need code that is gone. The old tests that miss it are judged in KEPT.
    fn removal(&self) -> Option<String> {
        let added: usize = self.survey.files.iter().map(|file| file.new_lines).sum();
        let missed = |test: &Test| failed(test.kept) && test.green == Some(State::Absent);
        let gone = |(file, old): (&File, &Block)| {
            file.new
                .outline
                .tests
                .iter()
                .all(|new| new.name != old.name)
        };
        let unloaded =
            |test: &Test| test.kept == Some(State::Missing) && self.survey.old_tests().any(gone);
        let mostly = added <= self.case.policy.settings.tdd.untested_lines
            && added * 2 < self.survey.source_lines();
        (mostly
            && self
                .suite?
                .tests
                .iter()
                .any(|test| missed(test) || unloaded(test)))
        .then(|| "the change removes code along with its tests".to_owned())
    }

    fn untested(&self, lines: usize, largest: &File) -> Finding {
        let small =
            lines <= self.case.policy.settings.tdd.untested_lines || self.survey.adds_doc_test();
        let message = format!(
            "{} of source changed, and no test fails without that. Add a test, or declare `Kind: refactor` if behaviour is the same.",
            count(lines, "line")
        );
        let finding = Finding::old(
            "tdd/untested",
            if small {
                Severity::Warning
            } else {
                Severity::Error
            },
            message,
        );
        let mut finding = finding
            .in_file(largest.change.path())
            .keyed(self.source_digest());
        if let Some((side, line)) = largest.change.first_changed_line() {
            (finding.side, finding.line) = (side, Some(line));
        }
        finding
    }

    /// A waiver is for this source change, and not for what a later push adds to it.
    fn source_digest(&self) -> String {
        digest(
            self.survey
                .files
                .iter()
                .filter(|file| file.source_lines > 0)
                .map(|file| &file.change.digest),
        )
    }
}
