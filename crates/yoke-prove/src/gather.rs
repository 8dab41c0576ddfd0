//! Gathers what the steps of one run reported, and notes what they left unknown.

use super::command::{PlannedStep, Prepared, Setting, Transcript};
use super::report_files::{self, Search};
use lazy_regex::regex;
use std::collections::BTreeSet;
use std::path::Path;
use yoke_core::domain::run_gap::{GapKind, RunGap};
use yoke_core::domain::text::{clip, one_line};
use yoke_lang::report::{MAX_REPORT, ReportError, TestReport, junit};
use yoke_lang::runner::{Ending, Runner, Source, StepKind, inspect_launchers, runners};
use yoke_lang::shell::Joint;

pub(crate) struct Gatherer<'a> {
    pub setting: &'a Setting<'a>,
    pub prepared: &'a Prepared,
    pub transcript: &'a Transcript,
    pub search: Search<'a>,
    /// Where a runner that was started out of sight was asked to write JUnit XML.
    pub unseen_report: &'a Path,
    /// Whether the shell ended with a status other than 0.
    pub shell_failed: bool,
    /// Whether the start of the output was dropped.
    pub output_is_cut: bool,
}

pub(crate) struct Gathered {
    pub report: TestReport,
    /// False if no runner is known, and none shows in the output or in a file.
    pub is_by_test: bool,
}

impl Gatherer<'_> {
    pub(crate) fn gather(&self) -> Gathered {
        let has_runner = self.steps().any(|(_, step)| step.runner().is_some());
        let found = if has_runner {
            Some(self.read_known_runners())
        } else {
            self.read_unseen_runners()
        };
        let is_by_test = found.is_some();
        let mut report = found.unwrap_or_default();
        // Leaving tests out may well trip a coverage threshold.
        let command_failed = self.shell_failed || !self.transcript.passed_over.is_empty();
        let failed = report.has_failure() || (command_failed && !self.prepared.narrowed);
        for (index, step) in self.steps() {
            if self.may_have_run(index) {
                self.inspect(index, step, failed, &mut report);
            } else {
                note_skipped(step, failed, &mut report);
            }
        }
        Gathered { report, is_by_test }
    }

    fn steps(&self) -> impl Iterator<Item = (usize, &PlannedStep)> {
        self.prepared.steps.iter().enumerate()
    }

    fn may_have_run(&self, index: usize) -> bool {
        let step = &self.prepared.steps[index];
        // `exec > log` hides the marks, and so does an output that is cut.
        !step.is_marked || self.transcript.has_started(index) || step.files.report.exists()
    }

    fn has_failed(&self, index: usize) -> bool {
        let later = &self.prepared.steps[index + 1..];
        let is_last = (1..=later.len()).all(|offset| !self.may_have_run(index + offset));
        self.transcript.passed_over.contains_key(&index) || (self.shell_failed && is_last)
    }

    fn read_known_runners(&self) -> TestReport {
        let mut all = TestReport::default();
        // Steps with no mark between them share their output, and all share the checkout.
        let mut already_read = BTreeSet::new();
        let mut failed_in_no_test = Vec::new();
        for (index, step) in self.steps() {
            if !self.may_have_run(index) {
                continue;
            }
            let Some(runner) = step.runner() else {
                let ends_a_pipe = step.step.joint == Joint::Pipe;
                if self.has_failed(index) && !matches!(step.kind, StepKind::Chore) && !ends_a_pipe {
                    failed_in_no_test.push(step);
                }
                continue;
            };
            let source = match runner.source {
                Source::File(_) => ("file", index),
                Source::JunitFiles => ("checkout", 0),
                _ => (runner.name, self.transcript.section_of(index)),
            };
            if !already_read.insert(source) {
                continue;
            }
            let mut report = self.read_runner(index, step, runner);
            if self.has_failed(index) && !report.has_failure() && !report.unfinished {
                failed_in_no_test.push(step);
            }
            for outcome in &mut report.outcomes {
                outcome.nest_in(step.step.folder.as_deref().unwrap_or(""));
            }
            all.append(report);
        }

        // A step that Yoke does not know may be the one that writes the promised reports.
        let has_unknown = self
            .steps()
            .any(|(_, step)| matches!(step.kind, StepKind::Unknown));
        if has_unknown
            && self.search.promised.is_some()
            && !already_read.contains(&("checkout", 0))
            && let Some(promised) = self.search.read()
        {
            all.append(promised);
        }
        if !self.prepared.narrowed {
            for step in failed_in_no_test {
                all.error_outside_tests(&subject(step), "it failed, and no test accounts for that");
            }
        }
        all
    }

    fn read_runner(&self, index: usize, step: &PlannedStep, runner: &Runner) -> TestReport {
        let output = self.transcript.output_of(index);
        let read = match runner.source {
            Source::File(read) => report_files::text(&step.files.report, self.setting.root)
                .and_then(|text| read(&text, output)),
            Source::Stdout(_) | Source::Stderr(_) if self.output_is_cut => Err(output_too_long()),
            Source::Stdout(read) | Source::Stderr(read) => read(output).ok_or(ReportError::Missing),
            Source::JunitFiles => self.search.read().ok_or(ReportError::Missing),
        };
        let mut empty = TestReport::default();
        match read {
            Ok(report) => return report,
            Err(ReportError::Missing) if says_it_has_no_tests(output) => {}
            // As the second in `pytest || pytest --lf`. The first has then reported, or failed to.
            Err(ReportError::Missing) if step.step.optional && self.has_runner_before(index) => {}
            Err(error) => empty.unreadable(runner.name, &error),
        }
        empty
    }

    fn has_runner_before(&self, index: usize) -> bool {
        let earlier = &self.prepared.steps[..index];
        earlier.iter().any(|step| step.runner().is_some())
    }

    /// A script or `make` may start any runner.
    fn read_unseen_runners(&self) -> Option<TestReport> {
        let output = &self.transcript.output;
        let mut reports = Vec::new();
        match self.search.read().or_else(|| self.read_unseen_report()) {
            Some(written) => reports.push(written),
            None if self.search.promised.is_some() && !says_it_has_no_tests(output) => {
                let mut missing = TestReport::default();
                missing.unreadable("report", &ReportError::Missing);
                reports.push(missing);
            }
            None => {}
        }
        for runner in runners() {
            // Without its verbose flag a runner may print its counts, and name no test.
            if let Source::Stdout(read) | Source::Stderr(read) = runner.source
                && let Some(mut printed) = read(output)
                && !printed.outcomes.is_empty()
            {
                if self.output_is_cut {
                    printed.unreadable(runner.name, &output_too_long());
                }
                reports.push(printed);
            }
        }
        if reports.is_empty() {
            let counts_some = regex!(r"(?i)\b[1-9]\d* (tests?|pass|fail|examples?|runs?)");
            if says_it_has_no_tests(output) && !counts_some.is_match(output) {
                return Some(TestReport::default());
            }
            return None;
        }
        let mut all = TestReport::default();
        for report in reports {
            all.append(report);
        }
        Some(all)
    }

    fn read_unseen_report(&self) -> Option<TestReport> {
        let text = report_files::text(self.unseen_report, self.setting.root);
        match text.and_then(|text| junit::read(&text)) {
            Ok(report) => Some(report),
            Err(ReportError::Missing) => None,
            Err(error) => {
                let mut report = TestReport::default();
                report.unreadable("", &error);
                Some(report)
            }
        }
    }

    fn inspect(&self, index: usize, step: &PlannedStep, failed: bool, report: &mut TestReport) {
        let ending = Ending {
            output: self.transcript.output_of(index),
            failed,
            is_unseen: step.runner().is_none(),
            project: &self.setting.project(&step.step),
        };
        match step.kind {
            StepKind::Runner(runner) => (runner.inspect)(&ending, report),
            StepKind::Unknown => {
                for runner in runners() {
                    (runner.inspect)(&ending, report);
                }
                inspect_launchers(&ending, report);
            }
            StepKind::Checker | StepKind::Chore => {}
        }
        if failed && step.may_stop_unseen {
            let reason = "it stops at the first failure, so later tests may not have run";
            report.stopped_early(&subject(step), reason);
        }
    }
}

fn note_skipped(step: &PlannedStep, failed: bool, report: &mut TestReport) {
    if step.step.optional || !step.kind.may_run_tests() {
        return;
    }
    let gap = RunGap::new(
        GapKind::StoppedEarly,
        &subject(step),
        "the command ended before this part of it ran",
    );
    if step.runner().is_some() {
        // With no failed test to explain it, the run never reached its tests.
        report.unfinished |= !report.has_failure();
        report.gaps.push(gap);
    } else if failed {
        report.gaps.push(gap);
    }
}

fn subject(step: &PlannedStep) -> String {
    clip(&one_line(&step.text), 200)
}

fn output_too_long() -> ReportError {
    let limit = MAX_REPORT >> 20;
    ReportError::Malformed(format!("it is in the output, which is over {limit} MiB"))
}

fn says_it_has_no_tests(output: &str) -> bool {
    regex!(
        r"(?im)\bno test(s| files) (found|ran|executed|to run)\b|^\W*(ran )?0 (tests|passing|examples|runs)\b"
    )
    .is_match(output)
}
