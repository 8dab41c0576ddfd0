//! Runs one command on one tree, and says what came of it.

use super::command::{Prepared, Purpose, Setting};
use super::gather::{Gathered, Gatherer};
use super::report_files::{Search, from_root};
use super::run_result::RunResult;
use super::variables::Variables;
use super::workspace::{Tree, Workspace};
use anyhow::Result;
use lazy_regex::regex;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, SystemTime};
use yoke_checks::tdd::selection::Selection;
use yoke_core::domain::run_gap::{GapKind, RunGap};
use yoke_core::domain::tdd::{Exit, Reading, Run};
use yoke_core::domain::text::{clip, one_line, tail};
use yoke_core::policy::globs::Globs;
use yoke_core::policy::stacks::{Stack, TestConfig};
use yoke_core::process::{End, Finished};
use yoke_lang::report::{MAX_REPORT, Outcome, Status, TestId, TestReport};
use yoke_lang::runner::runners;
use yoke_secrets::Scanner;

/// Takes each line of progress, without its line end.
pub type Progress<'a> = &'a dyn Fn(&str);

/// A command, and how to read it if no runner is known.
#[derive(Clone, Copy)]
pub(crate) struct Tests<'a> {
    pub folder: &'a str,
    pub command: &'a str,
    pub red_confirm: &'a str,
    pub report: Option<&'a Globs>,
    /// As in [`Setting`]. Only [`Runner::again`] takes account of these and the limit.
    pub skipped: &'a [String],
    pub forced: bool,
    pub purpose: Purpose,
    /// Takes the place of the settings' time limit.
    pub limit: Option<Duration>,
}

impl<'a> Tests<'a> {
    pub(crate) fn of(stack: &'a Stack) -> Self {
        Self {
            red_confirm: &stack.binding.red_confirm,
            report: stack.report.as_ref(),
            ..Self::plain(&stack.folder, &stack.binding.test_command)
        }
    }

    pub(crate) fn plain(folder: &'a str, command: &'a str) -> Self {
        Self {
            folder,
            command,
            red_confirm: "",
            report: None,
            skipped: &[],
            forced: false,
            purpose: Purpose::Verdict,
            limit: None,
        }
    }

    fn setting(self, root: &'a Path, reports: &'a Path, selection: &'a Selection) -> Setting<'a> {
        Setting {
            root,
            folder: self.folder,
            reports,
            selection,
            skipped: self.skipped,
            forced: self.forced,
            purpose: self.purpose,
        }
    }
}

struct EarlierRun {
    tree: Rc<Tree>,
    folder: String,
    command: String,
    selection: Selection,
    result: Rc<RunResult>,
}

pub(crate) struct Runner<'a> {
    pub workspace: Workspace,
    pub scanner: Scanner,
    variables: Variables,
    progress: Progress<'a>,
    earlier: Vec<EarlierRun>,
}

/// A run that has ended, before its results are sorted out.
struct Ended {
    gathered: Gathered,
    exit: Exit,
    elapsed: Duration,
    /// The end of the output, as it would be without Yoke's flags.
    output: String,
}

impl<'a> Runner<'a> {
    pub(crate) fn new(
        workspace: Workspace,
        scanner: Scanner,
        config: &TestConfig,
        progress: Progress<'a>,
    ) -> Self {
        Self {
            workspace,
            scanner,
            variables: Variables::of_this_process(&config.env),
            progress,
            earlier: Vec::new(),
        }
    }

    /// Like [`Self::again`], unless an earlier run already has the answer.
    pub(crate) fn run(
        &mut self,
        label: &str,
        tests: Tests,
        tree: &Rc<Tree>,
        selection: &Selection,
    ) -> Result<Rc<RunResult>> {
        let command = tests.command.trim();
        for run in &self.earlier {
            let covers = !run.result.narrowed || run.selection == *selection;
            if run.folder == tests.folder && run.command == command && covers && run.tree == *tree {
                tracing::debug!(label, "an earlier run has the answer");
                return Ok(Rc::clone(&run.result));
            }
        }
        let result = Rc::new(self.again(label, tests, tree, selection)?);
        self.remember(tests, tree, selection, Rc::clone(&result));
        Ok(result)
    }

    /// Lets `result` answer a later [`Self::run`].
    pub(crate) fn remember(
        &mut self,
        tests: Tests,
        tree: &Rc<Tree>,
        selection: &Selection,
        result: Rc<RunResult>,
    ) {
        self.earlier.push(EarlierRun {
            tree: Rc::clone(tree),
            folder: tests.folder.to_owned(),
            command: tests.command.trim().to_owned(),
            selection: selection.clone(),
            result,
        });
    }

    /// See [`Setting::may_judge_the_text`].
    pub(crate) fn may_judge_the_text(&mut self, tests: Tests, tree: &Tree) -> Result<bool> {
        self.workspace.lay(tree)?;
        let (root, reports) = (self.workspace.root(), self.workspace.beside(""));
        let setting = tests.setting(root, &reports, &Selection::All);
        Ok(setting.may_judge_the_text(tests.command))
    }

    pub(crate) fn say(&self, line: &str) {
        (self.progress)(line);
    }

    pub(crate) fn again(
        &mut self,
        label: &str,
        tests: Tests,
        tree: &Tree,
        selection: &Selection,
    ) -> Result<RunResult> {
        self.workspace.lay(tree)?;
        let root = self.workspace.root();
        // A change may add or delete the whole folder.
        std::fs::create_dir_all(root.join(tests.folder))?;
        let reports = tempfile::tempdir_in(self.workspace.beside(""))?;
        let setting = tests.setting(root, reports.path(), selection);
        let prepared = setting.prepare(tests.command)?;
        let unseen_report = reports.path().join("unseen.xml");

        let started = SystemTime::now();
        let finished = self.execute(label, tests, &prepared, &unseen_report)?;
        let output = without_colour(&finished.stdout).replace("\r\n", "\n");
        let transcript = prepared.marks.read(&from_root(&output, root));
        let gatherer = Gatherer {
            setting: &setting,
            prepared: &prepared,
            transcript: &transcript,
            search: Search {
                root,
                folder: tests.folder,
                promised: tests.report,
                started,
            },
            unseen_report: &unseen_report,
            shell_failed: !finished.succeeded(),
            output_is_cut: finished.cut,
        };
        let exit = match (finished.end, transcript.passed_over.values().next()) {
            (End::TimedOut | End::Silent, _) => Exit::TimedOut,
            (End::Signal, _) => Exit::Signal,
            // The command as it is written would have ended at the first step that failed.
            (End::Exit(_), Some(&code)) | (End::Exit(code), None) => Exit::Code(code),
        };
        let ended = Ended {
            gathered: gatherer.gather(),
            exit,
            elapsed: finished.elapsed,
            output: plain_output(tail(&self.variables.mask(&transcript.output), 256 << 10)),
        };
        let result = self.conclude(tests, &prepared, ended);
        let run = &result.run;
        tracing::info!(
            label, %exit, reading = ?run.reading, run.passed, run.failed, run.skipped,
            gaps = result.gaps.len(), run.millis, "the test command ended"
        );
        Ok(result)
    }

    fn execute(
        &self,
        label: &str,
        tests: Tests,
        prepared: &Prepared,
        unseen_report: &Path,
    ) -> Result<Finished> {
        let shown = clip(&one_line(&self.mask(&prepared.shown)), 160);
        let folder = tests.folder;
        if matches!(tests.purpose, Purpose::Mutant { .. }) {
            // One line of progress stands for all of them.
        } else if folder.is_empty() {
            (self.progress)(&format!("{label}: {shown}"));
        } else {
            (self.progress)(&format!("{label}: {shown} (in {folder})"));
        }
        tracing::info!(label, folder, command = shown, "running a test command");
        tracing::debug!(line = self.mask(&prepared.line), "with Yoke's flags");

        let mut job = self
            .workspace
            .job(&prepared.line, folder)
            .keep_env(|name| self.variables.passes(name))
            .merged()
            .max_output(MAX_REPORT);
        if tests.limit.is_some() {
            job = job.limit(tests.limit);
        }
        if prepared.steps.iter().all(|step| step.runner().is_none()) {
            for runner in runners() {
                if let Some(ask) = runner.ask_unseen {
                    let variable = ask(unseen_report);
                    job = job.env(variable.name, variable.value);
                }
            }
        }
        let mut next_notice = Duration::from_secs(10);
        job.spawn()?.wait(|elapsed| {
            if elapsed >= next_notice {
                let seconds = next_notice.as_secs();
                (self.progress)(&format!("{label}: still running after {seconds} s"));
                next_notice += next_notice.min(Duration::from_secs(60));
            }
        })
    }

    fn conclude(&self, tests: Tests, prepared: &Prepared, ended: Ended) -> RunResult {
        let (exit, output) = (ended.exit, ended.output);
        let Gathered {
            mut report,
            is_by_test,
        } = ended.gathered;
        if exit == Exit::TimedOut {
            report.broke_off("", "the command ran out of time");
        } else if exit == Exit::Signal {
            report.stopped_early("", "a signal ended the command");
        }
        let reading = if !is_by_test {
            Reading::ExitStatus
        } else if report.unfinished {
            Reading::Unfinished
        } else {
            Reading::ByTest
        };
        if reading == Reading::ExitStatus && exit != Exit::Code(0) {
            report.outcomes = confirmed_failures(tests.red_confirm, &output);
        }
        let mut retried = Vec::new();
        if exit == Exit::Code(0) {
            retried = report.drop_retried_failures();
        }
        let mut run = Run {
            command: clip(&self.mask(&prepared.shown), 1000),
            exit,
            millis: u64::try_from(ended.elapsed.as_millis()).unwrap_or(u64::MAX),
            reading,
            passed: 0,
            failed: 0,
            skipped: 0,
            output: self.ending(&output, if exit == Exit::Code(0) { 400 } else { 2000 }),
        };
        for outcome in &report.outcomes {
            match outcome.status {
                Status::Passed => run.passed += 1,
                Status::Skipped => run.skipped += 1,
                Status::Failed | Status::Unstarted => run.failed += 1,
            }
        }
        // Leaving tests out may well trip a coverage threshold.
        let excused = prepared.narrowed && reading == Reading::ByTest;
        let is_unexplained = run.failed == 0 || reading == Reading::Unfinished;
        if (exit != Exit::Code(0) && !excused && is_unexplained) || report.has_error_outside_tests()
        {
            add_command_failure(&run, tests, &output, &mut report);
        }
        RunResult {
            run,
            outcomes: self.identified(report.outcomes, tests.folder),
            narrowed: prepared.narrowed,
            can_skip: prepared
                .steps
                .iter()
                .filter_map(|step| step.runner())
                .any(|runner| runner.skip.is_some()),
            gaps: self.masked_gaps(report.gaps),
            withheld: self.variables.withheld.clone(),
            retried: retried
                .iter()
                .map(|name| clip(&self.mask(name), 300))
                .collect(),
        }
    }

    /// Gives each outcome an id of its own, so that none can hide another.
    fn identified(&self, outcomes: Vec<Outcome>, folder: &str) -> BTreeMap<TestId, Outcome> {
        let mut times_seen: BTreeMap<TestId, usize> = BTreeMap::new();
        let mut identified = BTreeMap::new();
        for mut outcome in outcomes {
            outcome.message = self.variables.mask(&without_colour(&outcome.message));
            // A parameter in a name can be the value of a variable.
            outcome.name = self.variables.mask(&outcome.name);
            if let Some(file) = outcome.file.take() {
                outcome.file = path_from_root(self.workspace.root(), folder, &file);
            }
            let mut id = outcome.first_id();
            let times = times_seen.entry(id.clone()).or_default();
            id.repeat = *times;
            *times += 1;
            identified.insert(id, outcome);
        }
        identified
    }

    fn masked_gaps(&self, mut gaps: Vec<RunGap>) -> Vec<RunGap> {
        gaps.sort();
        gaps.dedup();
        for gap in &mut gaps {
            gap.subject = clip(&self.mask(&gap.subject), 300);
            gap.reason = clip(&self.mask(&gap.reason), 300);
        }
        gaps
    }

    fn mask(&self, text: &str) -> String {
        self.scanner.mask(&self.variables.mask(text))
    }

    /// The last whole lines of `text`. It is masked first, as half a secret is no longer known for one.
    pub(crate) fn ending(&self, text: &str, max: usize) -> String {
        let masked = self.scanner.mask(text.trim_end());
        let end = tail(&masked, max);
        match end.split_once('\n') {
            Some((_cut_line, rest)) if end.len() < masked.len() => rest.to_owned(),
            _ => end.to_owned(),
        }
    }
}

fn without_colour(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

fn plain_output(output: &str) -> String {
    let mut plain = output.to_owned();
    for runner in runners() {
        if let Some(make_plain) = runner.plain_output {
            plain = make_plain(&plain);
        }
    }
    plain
}

/// Lists the command itself as a failure, since no test accounts for its exit status.
fn add_command_failure(run: &Run, tests: Tests, output: &str, report: &mut TestReport) {
    let cannot_tell = run.reading == Reading::ExitStatus && tests.red_confirm.is_empty();
    let has_started = cannot_tell || run.passed > 0 || !matches!(run.exit, Exit::Code(_));
    let status = if has_started {
        Status::Failed
    } else {
        Status::Unstarted
    };
    let message = format!("{}\n({})", tail(output, 16 << 10), run.exit);
    report.outcomes.push(Outcome::new("", "", status, &message));
    if run.reading == Reading::ByTest && report.gaps.is_empty() {
        let reason = format!(
            "the command failed ({}), and no test accounts for that",
            run.exit
        );
        let gap = RunGap::new(GapKind::ErrorOutsideTests, "", reason);
        report.gaps.push(gap);
    }
}

/// For an unknown runner, each line with `red_confirm` stands for a failed test.
fn confirmed_failures(red_confirm: &str, output: &str) -> Vec<Outcome> {
    let duration = regex!(r"\(?[\d.]+ ?(ms|s|seconds)\b\)?");
    let mut failures = Vec::new();
    for line in output.lines() {
        if !red_confirm.is_empty() && line.contains(red_confirm) {
            let name = clip(duration.replace_all(line, "").trim(), 200);
            failures.push(Outcome::new("", &name, Status::Failed, tail(output, 2000)));
        }
    }
    failures
}

/// A runner's path starts from its own folder or from the root. `None` if no such file is there.
fn path_from_root(root: &Path, folder: &str, file: &str) -> Option<String> {
    let file = file.trim_start_matches("./");
    if file.starts_with('/') || file.contains("..") {
        return None;
    }
    let nested = format!("{folder}/{file}");
    [nested.trim_start_matches('/'), file]
        .into_iter()
        .find(|path| root.join(path).is_file())
        .map(str::to_owned)
}
