//! Runs one command on one tree, and gathers what it reported.

use super::command::{Prepared, Setting, quoted};
use super::run_result::RunResult;
use super::workspace::{Tree, Workspace};
use anyhow::Result;
use lazy_regex::regex;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, SystemTime};
use yoke_checks::tdd::selection::Selection;
use yoke_core::domain::run_gap::{GapKind, RunGap};
use yoke_core::domain::tdd::{Exit, Reading, Run};
use yoke_core::domain::text::{clip, one_line, tail};
use yoke_core::input;
use yoke_core::policy::globs::Globs;
use yoke_core::policy::tests::Stack;
use yoke_core::process::{End, Finished};
use yoke_lang::report::{self as reports, Format, MAX_REPORT, Outcome, Status, TestId, TestReport};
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
}

impl<'a> Tests<'a> {
    pub(crate) fn of(stack: &'a Stack) -> Self {
        let (binding, report) = (&stack.binding, stack.report.as_ref());
        Self {
            folder: &stack.folder,
            command: &binding.test_command,
            red_confirm: &binding.red_confirm,
            report,
        }
    }

    pub(crate) fn plain(folder: &'a str, command: &'a str) -> Self {
        Self {
            folder,
            command,
            red_confirm: "",
            report: None,
        }
    }
}

/// A run so far, with its tree, folder, command and selection.
type Done = (Rc<Tree>, [String; 2], Selection, Rc<RunResult>);

pub(crate) struct Runner<'a> {
    pub workspace: Workspace,
    pub scanner: Scanner,
    progress: Progress<'a>,
    done: Vec<Done>,
}

impl<'a> Runner<'a> {
    pub(crate) fn new(workspace: Workspace, scanner: Scanner, progress: Progress<'a>) -> Self {
        Self {
            workspace,
            scanner,
            progress,
            done: Vec::new(),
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
        let what = [tests.folder, tests.command.trim()].map(str::to_owned);
        let known = self.done.iter().find(|(known, command, picked, ran)| {
            *command == what && (!ran.narrowed || picked == selection) && known == tree
        });
        if let Some((.., ran)) = known {
            return Ok(Rc::clone(ran));
        }
        let ran = Rc::new(self.again(label, tests, tree, selection)?);
        self.done
            .push((Rc::clone(tree), what, selection.clone(), Rc::clone(&ran)));
        Ok(ran)
    }

    pub(crate) fn again(
        &mut self,
        label: &str,
        tests: Tests,
        tree: &Tree,
        selection: &Selection,
    ) -> Result<RunResult> {
        self.workspace.lay(tree)?;
        let (root, reports) = (
            self.workspace.root(),
            tempfile::tempdir_in(self.workspace.beside(""))?,
        );
        let prepared = Setting {
            root,
            folder: tests.folder,
            reports: reports.path(),
            selection,
        }
        .prepare(tests.command);
        let place = if tests.folder.is_empty() {
            String::new()
        } else {
            format!(" (in {})", tests.folder)
        };
        (self.progress)(&format!(
            "{label}: {}{place}",
            clip(&one_line(&self.scanner.mask(&prepared.shown)), 160)
        ));
        // A change may add or delete the whole folder.
        std::fs::create_dir_all(root.join(tests.folder))?;
        let mut job = self
            .workspace
            .job(&prepared.line, tests.folder)
            .merged()
            .max_output(MAX_REPORT);
        let hidden = reports.path().join("hidden.xml");
        if prepared.reports.is_empty() {
            // A script or `make` may start pytest out of sight.
            let own = input::variable_value("PYTEST_ADDOPTS").unwrap_or_default();
            let flags = format!(
                "{own} {} --junitxml={}",
                reports::PYTEST_FLAGS,
                quoted(&hidden.to_string_lossy())
            );
            job = job.env("PYTEST_ADDOPTS", flags);
        }
        let (started, mut next) = (SystemTime::now(), Duration::from_secs(10));
        let finished = job.spawn()?.wait(|elapsed| {
            if elapsed >= next {
                (self.progress)(&format!(
                    "{label}: still running after {} s",
                    next.as_secs()
                ));
                next += next.min(Duration::from_secs(60));
            }
        })?;
        let output = anstream::adapter::strip_str(&finished.stdout)
            .to_string()
            .replace("\r\n", "\n");
        let reader = Reader {
            root,
            tests,
            output: &output,
            started,
        };
        Ok(self.conclude(
            &reader,
            reader.gather(&prepared, &hidden),
            prepared,
            &finished,
        ))
    }

    fn conclude(
        &self,
        reader: &Reader,
        report: Option<TestReport>,
        prepared: Prepared,
        finished: &Finished,
    ) -> RunResult {
        let exit = match finished.end {
            End::Exit(code) => Exit::Code(code),
            End::Signal => Exit::Signal,
            End::TimedOut | End::Silent => Exit::TimedOut,
        };
        let output = reports::go_output(tail(reader.output, 256 << 10))
            .replace(&format!("{}/", reader.root.display()), "");
        let reading = match &report {
            Some(report) if report.unfinished || exit == Exit::TimedOut => Reading::Unfinished,
            Some(_) => Reading::ByTest,
            None => Reading::ExitStatus,
        };
        let listed = report.map_or_else(
            || reader.confirmed(finished.succeeded(), &output),
            |report| report.outcomes,
        );
        let mut outcomes: BTreeMap<TestId, Outcome> = BTreeMap::new();
        for mut outcome in listed {
            outcome.file = outcome.file.and_then(|file| reader.resolve(&file));
            let key = TestId {
                unit: outcome.unit.clone(),
                name: outcome.name.clone(),
                ..TestId::default()
            };
            if outcomes
                .get(&key)
                .is_none_or(|known| known.status < outcome.status)
            {
                outcomes.insert(key, outcome);
            }
        }
        let count = |status: &[Status]| {
            outcomes
                .values()
                .filter(|outcome| status.contains(&outcome.status))
                .count()
        };
        let [passed, failed, skipped] = [
            &[Status::Passed][..],
            &[Status::Failed, Status::Unstarted],
            &[Status::Skipped],
        ]
        .map(count);
        // Leaving tests out may well trip a coverage threshold.
        let excused = prepared.narrowed && reading == Reading::ByTest;
        if exit != Exit::Code(0) && !excused && (failed == 0 || reading == Reading::Unfinished) {
            let unexplained = reading == Reading::ExitStatus && reader.tests.red_confirm.is_empty();
            let ran = unexplained || passed > 0 || !matches!(exit, Exit::Code(_));
            let status = if ran {
                Status::Failed
            } else {
                Status::Unstarted
            };
            outcomes.insert(
                TestId::default(),
                Outcome::new(
                    "",
                    "",
                    status,
                    &format!("{}\n({exit})", tail(&output, 16 << 10)),
                ),
            );
        }
        let run = Run {
            command: clip(&self.scanner.mask(&prepared.shown), 1000),
            exit,
            millis: u64::try_from(finished.elapsed.as_millis()).unwrap_or(u64::MAX),
            reading,
            passed,
            failed,
            skipped,
            output: self.ending(&output, if finished.succeeded() { 400 } else { 2000 }),
        };
        let mut gaps = Vec::new();
        if reading == Reading::Unfinished {
            let reason = "the runner ended before it had reported on every test";
            gaps.push(RunGap::new(GapKind::StoppedEarly, "", reason));
        }
        RunResult {
            run,
            gaps,
            withheld: Vec::new(),
            outcomes,
            narrowed: prepared.narrowed,
        }
    }

    /// The last whole lines of `text`. It is masked first, as half a secret is no longer known for one.
    pub(crate) fn ending(&self, text: &str, max: usize) -> String {
        let masked = self.scanner.mask(text.trim_end());
        let end = tail(&masked, max);
        if end.len() < masked.len() {
            end.split_once('\n').map_or(end, |(_, rest)| rest)
        } else {
            end
        }
        .to_owned()
    }
}

struct Reader<'a> {
    root: &'a Path,
    tests: Tests<'a>,
    output: &'a str,
    started: SystemTime,
}

impl Reader<'_> {
    /// `None` if no runner is known, and none shows in the output or in a file.
    fn gather(&self, prepared: &Prepared, hidden: &Path) -> Option<TestReport> {
        let mut formats = prepared.reports.clone();
        formats.dedup();
        let mut parts: Vec<_> = formats
            .iter()
            .map(|(format, file)| self.read(*format, file.as_deref()))
            .collect();
        if parts.is_empty() {
            let verbose = |report: &TestReport| !report.outcomes.is_empty();
            let printed = [Format::Cargo, Format::Go, Format::Tap, Format::Unittest].into_iter();
            let printed = printed
                .filter_map(|format| self.read(format, None))
                .filter(verbose);
            let written = self
                .read(Format::Found, None)
                .or_else(|| self.read(Format::Junit, Some(hidden)));
            parts = written.into_iter().chain(printed).map(Some).collect();
        }
        let none = regex!(
            r"(?im)\bno test(s| files) (found|ran|executed|to run)\b|^\W*(ran )?0 (tests|passing|examples|runs)\b"
        );
        let (said_none, stopped) = (
            none.is_match(self.output),
            self.output.contains("! _pytest.outcomes.Exit"),
        );
        if parts.is_empty() {
            let said_some =
                regex!(r"(?i)\b[1-9]\d* (tests?|pass|fail|examples?|runs?)").is_match(self.output);
            // A report that the settings promise and the command did not write.
            let unfinished = self.tests.report.is_some() && !said_none;
            return (unfinished || (said_none && !said_some)).then_some(TestReport {
                outcomes: Vec::new(),
                unfinished,
            });
        }
        let unfinished = stopped
            || parts
                .iter()
                .any(|part| part.as_ref().map_or(!said_none, |part| part.unfinished));
        Some(TestReport {
            outcomes: parts
                .into_iter()
                .flatten()
                .flat_map(|part| part.outcomes)
                .collect(),
            unfinished,
        })
    }

    fn read(&self, format: Format, file: Option<&Path>) -> Option<TestReport> {
        let from_file = |file: &Path| {
            let bytes = input::read_file("report", file, MAX_REPORT).ok()??;
            let mut report = reports::read(format, &input::decode(&bytes), self.root)?;
            let plain = |text: &str| anstream::adapter::strip_str(text).to_string();
            report
                .outcomes
                .iter_mut()
                .for_each(|outcome| outcome.message = plain(&outcome.message));
            Some(report)
        };
        match (format, file) {
            (_, Some(file)) => from_file(file),
            (Format::Found, None) => {
                let reports: Vec<_> = self
                    .written_reports()
                    .iter()
                    .filter_map(|file| from_file(file))
                    .collect();
                let outcomes = |reports: Vec<TestReport>| {
                    reports
                        .into_iter()
                        .flat_map(|report| report.outcomes)
                        .collect()
                };
                (!reports.is_empty()).then(|| TestReport {
                    outcomes: outcomes(reports),
                    unfinished: false,
                })
            }
            _ => reports::read(format, self.output, self.root),
        }
    }

    /// The XML files that the run wrote in the checkout.
    fn written_reports(&self) -> Vec<PathBuf> {
        let folder = self.root.join(self.tests.folder);
        let mut walker = ignore::WalkBuilder::new(&folder);
        walker.standard_filters(false).filter_entry(|entry| {
            ![".git", "node_modules", "vendor"]
                .iter()
                .any(|name| entry.file_name() == *name)
        });
        let files = walker
            .build()
            .flatten()
            .map(ignore::DirEntry::into_path)
            .filter(|file| {
                let relative = file.strip_prefix(&folder).unwrap_or(file).to_string_lossy();
                self.tests
                    .report
                    .map_or(relative.ends_with(".xml"), |report| {
                        report.matches(&relative)
                    })
            });
        // File times come from a coarser clock than `started`.
        let since = self.started - Duration::from_millis(20);
        let fresh = |file: &PathBuf| {
            file.metadata()
                .and_then(|file| file.modified())
                .is_ok_and(|at| at >= since)
        };
        let committed = git2::Repository::open(self.root)
            .and_then(|git| git.index())
            .ok();
        let is_committed = |file: &Path| {
            committed
                .as_ref()
                .zip(file.strip_prefix(self.root).ok())
                .is_some_and(|(index, path)| index.get_path(path, 0).is_some())
        };
        files
            .filter(|file| fresh(file) && !is_committed(file))
            .collect()
    }

    /// For an unknown runner, each line with `red_confirm` stands for a failed test.
    fn confirmed(&self, succeeded: bool, output: &str) -> Vec<Outcome> {
        let marker = self.tests.red_confirm;
        let lines = output
            .lines()
            .filter(|line| !succeeded && !marker.is_empty() && line.contains(marker));
        let timeless = |line| {
            clip(
                regex!(r"\(?[\d.]+ ?(ms|s|seconds)\b\)?")
                    .replace_all(line, "")
                    .trim(),
                200,
            )
        };
        lines
            .map(|line| Outcome::new("", &timeless(line), Status::Failed, tail(output, 2000)))
            .collect()
    }

    /// A runner's path, from the repository's root.
    fn resolve(&self, file: &str) -> Option<String> {
        let file = file.trim_start_matches("./");
        let nested = format!("{}/{file}", self.tests.folder)
            .trim_start_matches('/')
            .to_owned();
        let plain = !file.starts_with('/') && !file.contains("..");
        [nested, file.to_owned()]
            .into_iter()
            .find(|path| plain && self.root.join(path).is_file())
    }
}
