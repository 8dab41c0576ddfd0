//! Judges GREEN: the head's tests must all have run, and all pass but those that were broken already.

use super::Findings;
use super::baseline::Baseline;
use super::causes;
use super::judge::Judge;
use super::wording::{named, quoted_list, reproduce, why_unfinished, with_detail, withheld};
use crate::evidence::left_out;
use lazy_regex::regex;
use yoke_core::domain::tdd::{Exit, Reading, State, Suite, Test};
use yoke_core::domain::text::{one_line, tail};
use yoke_core::domain::{Finding, Message};
use yoke_core::rules::{self, Rule};

impl Judge<'_> {
    /// Why these runs say nothing about the change.
    pub(super) fn why_unusable(&self, suite: &Suite) -> Option<String> {
        let command = self.command();
        if !suite.lists_every_failure() {
            return Some(left_out(&format!("the tests that failed in `{command}`")));
        }
        let failures: Vec<&Test> = suite.tests.iter().filter(|t| t.fails_in_green()).collect();
        let all_were_broken = failures
            .iter()
            .all(|test| self.baseline(test, suite) == Baseline::Failed);
        if failures.is_empty() || !all_were_broken || suite.green.ran_nothing() {
            return None;
        }
        let names_a_test = failures.iter().any(|test| !test.name.is_empty());
        if names_a_test && shows_a_passing_test(suite) || suite.green.passed > 0 {
            return None;
        }

        let exit = suite.green.exit;
        let said = one_line(tail(suite.green.output.trim_end(), 300));
        let reason = if names_a_test {
            format!(
                "`{command}` shows no test that passes, on the base or the head ({exit}: {said}); give the tests what they need, or mend them"
            )
        } else {
            format!(
                "`{command}` runs no test on the base or the head ({exit}: {said}); install what it needs, or correct the command"
            )
        };
        Some(match withheld(suite) {
            Some(hint) => format!("{reason}. {hint}"),
            None => reason,
        })
    }

    pub(super) fn judge_green(&self, suite: &Suite, out: &mut Findings) {
        let mut findings = Vec::new();
        if let Some(finding) = self.judge_whole_run(suite) {
            findings.push(finding);
        } else {
            findings.extend(self.judge_tests(suite));
            findings.extend(self.retried(suite));
            findings.extend(self.judge_unrun_tests(suite));
        }
        for mut finding in findings {
            finding.reproduce = Some(reproduce(&self.diff.stack.folder, self.command()));
            out.findings.push(finding);
        }
        if let Some(hint) = withheld(suite) {
            let command = self.command();
            out.note(format!("`{command}` fails on the base too. {hint}."));
        }
    }

    /// A fault that leaves no point in going through the tests.
    fn judge_whole_run(&self, suite: &Suite) -> Option<Finding> {
        let (run, command) = (&suite.green, self.command());
        let folder = &self.diff.stack.folder;
        if run.exit == Exit::TimedOut {
            let limit = self.input.policy.tests.timeout.as_secs();
            let text = format!(
                "`{command}` did not end within {limit} s. Mend the test that hangs, or raise `tdd.timeout` on the base."
            );
            return Some(self.about_this_push(rules::TDD_TIMEOUT, suite, text));
        }
        if suite.green_is_unfinished() && run.exit == Exit::Code(0) {
            let text = format!(
                "`{command}` ended before it had reported on every test. Remove what makes it exit early."
            );
            let finding = Finding::new(rules::TDD_EARLY_EXIT, Message::keyed(folder, text));
            return Some(with_detail(finding, &gaps_and_output(suite)));
        }
        if run.ran_nothing() || lost_its_runner(suite) {
            let text = format!("`{command}` ran no tests. Add some, or let them run again.");
            let finding = Finding::new(rules::TDD_NO_TESTS, Message::keyed(folder, text));
            return Some(with_detail(finding, &run.output));
        }
        None
    }

    /// Tests of one file that fail in the same words have one cause.
    fn judge_tests(&self, suite: &Suite) -> Vec<Finding> {
        let mut judged = Vec::new();
        for test in &suite.tests {
            judged.extend(self.judge_test(test, suite).map(|finding| (test, finding)));
        }
        let cause = |(test, finding): &(&Test, Finding)| {
            let complaint = complaint(&test.message)?.to_owned();
            Some((finding.rule.clone(), finding.path.clone(), complaint))
        };
        let mut findings = Vec::new();
        for group in causes::grouped(judged, cause) {
            let alike = group
                .into_iter()
                .map(|(test, finding)| (test.id(), finding));
            findings.extend(causes::folded(alike.collect()));
        }
        findings
    }

    fn retried(&self, suite: &Suite) -> Option<Finding> {
        if suite.retried.is_empty() {
            return None;
        }
        let text = format!(
            "Flaky: {} failed, and passed when the runner tried again. It is not held against this change.",
            quoted_list(&suite.retried, 10)
        );
        let key = format!("retried {}", self.diff.stack.folder);
        Some(Finding::new(rules::TDD_FLAKY, Message::keyed(key, text)))
    }

    fn judge_test(&self, test: &Test, suite: &Suite) -> Option<Finding> {
        let name = named(test);
        if !test.fails_in_green() {
            if ![test.green, test.kept, test.red].contains(&Some(State::Flaky)) {
                return None;
            }
            let text = format!(
                "Flaky: {name} failed, and passed on a retry. It is not held against this change."
            );
            return Some(self.about_test(rules::TDD_FLAKY, test, text));
        }
        let (rule, text) = match self.baseline(test, suite) {
            // That is reported as the tests that did not run, and is held against the change.
            Baseline::Failed if test.is_command() && suite.green_is_unfinished() => return None,
            Baseline::Failed => (
                rules::TDD_BROKEN,
                format!(
                    "Broken: {name} fails with and without this change, and is not held against it."
                ),
            ),
            Baseline::Passed | Baseline::Absent | Baseline::Unknown => (
                rules::TDD_NOT_GREEN,
                format!("With this change, {name} fails. Make it pass."),
            ),
            Baseline::NotComparable(dependency) => (
                rules::TDD_NOT_GREEN,
                format!(
                    "With this change, {name} fails. {} Make it pass.",
                    dependency.explanation()
                ),
            ),
        };
        Some(self.about_test(rule, test, text))
    }

    /// A failure that stops the run leaves the tests behind it unknown, whoever is to blame for it.
    fn judge_unrun_tests(&self, suite: &Suite) -> Option<Finding> {
        if !suite.green_is_unfinished() {
            return None;
        }
        let blames_the_command = suite.tests.iter().any(|test| {
            test.is_command()
                && test.fails_in_green()
                && self.baseline(test, suite) != Baseline::Failed
        });
        if blames_the_command {
            return None;
        }
        let text = format!(
            "`{}` did not report on every test ({}), so the rest may fail unseen. Mend or skip what stops the run.",
            self.command(),
            why_unfinished(&suite.green, &suite.green_gaps)
        );
        Some(self.about_this_push(rules::TDD_EARLY_EXIT, suite, text))
    }

    /// Whoever waives tests that did not run has read this head only, so the id ends with the push.
    fn about_this_push(&self, rule: Rule, suite: &Suite, text: String) -> Finding {
        let key = format!("{} {}", self.diff.stack.folder, self.input.change.head);
        let finding = Finding::new(rule, Message::keyed(key, text));
        with_detail(finding, &suite.green.output)
    }
}

/// The first line of a test's failure that names an error.
fn complaint(message: &str) -> Option<&str> {
    let names_an_error = regex!(r"^E\s|(Error|Exception|panic)\b.*: ");
    message.lines().find(|line| names_an_error.is_match(line))
}

fn gaps_and_output(suite: &Suite) -> String {
    let mut text = String::new();
    for gap in suite.green_gaps.iter().take(5) {
        if !gap.subject.is_empty() {
            text += &format!("{gap}\n");
        }
    }
    text + &suite.green.output
}

/// Whether anything shows that some test passes on the head.
pub(crate) fn shows_a_passing_test(suite: &Suite) -> bool {
    let passed_on_retry = suite.tests.iter().any(|t| t.green == Some(State::Flaky));
    if suite.green.passed > 0 || passed_on_retry {
        return true;
    }
    // A runner that Yoke cannot read names only its failures.
    suite.green.reading == Reading::ExitStatus
        && (suite.red_tests().next().is_some() || mentions_a_pass(&suite.green.output))
}

fn mentions_a_pass(output: &str) -> bool {
    let pass = regex!(
        r"(?im)\b[1-9]\d* (tests? )?(pass|ok\b|succe)|\bpass(ed|es)?: *[1-9]|^\W*(ok|pass(ed)?)\b[^:=\n]*$|\b(ok|passed)\W*$"
    );
    let none = regex!(r"(?i)\b(0|no|none|not) (tests? )?(pass|ok\b)");
    if output
        .lines()
        .any(|line| pass.is_match(line) && !none.is_match(line))
    {
        return true;
    }
    let totals =
        regex!(r"(?i)\b(\d+) (?:tests|runs|examples|specs)\b.*?\b(\d+) fail.*?(?:\b(\d+) error|$)");
    output
        .lines()
        .filter_map(|line| totals.captures(line))
        .any(|found| {
            let [all, failed, errors] = [1, 2, 3].map(|group| match found.get(group) {
                Some(digits) => digits
                    .as_str()
                    .parse::<u32>()
                    .map_or(u64::from(u32::MAX), u64::from),
                None => 0,
            });
            all > failed + errors
        })
}

/// Whether the change swapped a runner that reports its tests for a command that mentions none.
fn lost_its_runner(suite: &Suite) -> bool {
    let counts_tests =
        regex!(r"(?i)[1-9][0-9]* (tests?|pass|examples?|specs?|runs?)|pass\w*:? +[1-9]");
    let old_runner_reported = matches!(&suite.kept, Some(kept) if kept.reading == Reading::ByTest);
    old_runner_reported
        && suite.green.reading == Reading::ExitStatus
        && suite.green.succeeded()
        && !counts_tests.is_match(&suite.green.output)
}

#[cfg(test)]
mod tests {
    use super::mentions_a_pass;

    #[test]
    fn an_unknown_runner_may_say_that_a_test_passed() {
        for output in [
            "3 passed, 1 failed",
            "PASS price",
            "price ... ok",
            "Failed: 1, Passed: 4",
            "5 tests, 1 failure",
        ] {
            assert!(mentions_a_pass(output), "{output}");
        }
        for output in [
            "WRONG price",
            "not ok",
            "0 passed, 2 failed",
            "Passed: 0",
            "2 tests, 2 failures",
            "3 runs, 1 failures, 2 errors",
        ] {
            assert!(!mentions_a_pass(output), "{output}");
        }
    }
}
