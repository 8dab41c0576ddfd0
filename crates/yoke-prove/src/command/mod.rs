//! Turns a test command into the line that is run. Its runners get the flags that make them report
//! test by test, and its steps say when they start. A step that is not understood runs as written.

mod marks;
mod scripts;
mod unseen;

pub(crate) use marks::{Marks, Transcript};

use anyhow::Result;
use std::path::Path;
use yoke_checks::tdd::selection::Selection;
use yoke_lang::runner::{
    Call, PickedFile, Picks, Project, ReportFiles, Runner, Source, StepKind,
    may_be_swayed_by_probes,
};
use yoke_lang::shell::{self, Joint, Step};

/// Past this many names, picking them saves little and strains the command line.
const MAX_PICKED: usize = 200;
/// How deep one script may call another.
const MAX_SCRIPT_DEPTH: usize = 4;

/// Where a command runs, and which tests it is asked for.
pub(crate) struct Setting<'a> {
    pub root: &'a Path,
    /// From the checkout's root.
    pub folder: &'a str,
    /// An empty folder outside the checkout.
    pub reports: &'a Path,
    pub selection: &'a Selection,
    /// The tests to leave out, where the runner can.
    pub skipped: &'a [String],
    /// Whether the tests run though a step before them fails that Yoke does not know.
    pub forced: bool,
    pub purpose: Purpose,
}

/// What a run is for. Only one for the verdict needs the command's linters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Verdict,
    Reach,
    Mutant { stops_early: bool },
}

pub(crate) struct Prepared {
    pub line: String,
    /// The same without what Yoke added to read it, for people.
    pub shown: String,
    /// In the order in which they run, with those of the package scripts that were opened.
    pub steps: Vec<PlannedStep>,
    pub marks: Marks,
    /// Whether some tests are left out.
    pub narrowed: bool,
}

pub(crate) struct PlannedStep {
    /// As it is written.
    pub text: String,
    pub step: Step,
    pub kind: StepKind,
    pub files: ReportFiles,
    /// Whether the line prints a mark before it starts.
    pub is_marked: bool,
    /// Whether a failure inside it can keep tests from running, out of Yoke's sight.
    pub may_stop_unseen: bool,
}

impl PlannedStep {
    pub(crate) fn runner(&self) -> Option<&'static Runner> {
        match self.kind {
            StepKind::Runner(runner) => Some(runner),
            _ => None,
        }
    }

    /// Whether no test needs it. A type checker may also be the build.
    fn only_checks(&self) -> bool {
        let checks = lazy_regex::regex!(
            r"lint|noEmit|coverage|(?-u:\b)(prettier|ruff|flake8|mypy|pyright|black|isort|xo|standard|biome|tsd|clippy|fmt|vet|staticcheck)(?-u:\b)"
        );
        matches!(self.kind, StepKind::Checker) && checks.is_match(&self.text)
    }

    /// Whether it may run though an earlier step failed. `npm test && npm publish` must still stop.
    fn is_harmless(&self) -> bool {
        let program = self.step.words.first().map(|word| word.text.as_str());
        matches!(self.kind, StepKind::Runner(_) | StepKind::Checker)
            || matches!(program, Some("cd" | "echo"))
    }
}

/// The steps of a command, with the text before each and after the last.
#[derive(Default)]
struct Layout {
    steps: Vec<PlannedStep>,
    before: Vec<String>,
    pending: String,
}

impl Layout {
    fn append(&mut self, inner: Self) {
        for (step, before) in inner.steps.into_iter().zip(inner.before) {
            self.pending += &before;
            self.push(step);
        }
        self.pending += &inner.pending;
    }

    fn push(&mut self, step: PlannedStep) {
        self.before.push(std::mem::take(&mut self.pending));
        self.steps.push(step);
    }

    /// Whether the line can safely go on when step `index` fails, so that the later tests run too.
    fn goes_on_after(&self, index: usize, forced: bool) -> bool {
        let (own, later) = (&self.steps[index], &self.steps[index + 1..]);
        let is_forced = forced && matches!(own.kind, StepKind::Unknown);
        (matches!(own.kind, StepKind::Runner(_) | StepKind::Checker) || is_forced)
            && !own.step.diverted
            && !own.step.optional
            && own.step.joint != Joint::Pipe
            && !later.is_empty()
            && self.steps.iter().any(|step| step.runner().is_some())
            && later
                .iter()
                .all(|next| next.step.joint == Joint::And && next.is_harmless())
    }
}

impl Setting<'_> {
    pub(crate) fn prepare(&self, command: &str) -> Result<Prepared> {
        let mut layout = self.lay_out(command, 0);
        let marks = Marks::new(self.reports);
        let picks = self.picks();
        let (mut line, mut shown) = (String::new(), String::new());
        let mut narrowed = false;
        for index in 0..layout.steps.len() {
            let goes_on = layout.goes_on_after(index, self.forced);
            let planned = &mut layout.steps[index];
            planned.is_marked &= index > 0;
            planned.files = self.files(index);
            let (mut to_run, mut to_show) = (planned.text.clone(), planned.text.clone());
            if self.purpose != Purpose::Verdict && planned.only_checks() {
                to_run = "true".into();
            } else if let Some(runner) = planned.runner() {
                let mut plain = Call::new(planned.step.words.clone());
                let mut call = plain.clone();
                (runner.instrument)(&mut call, &planned.files);
                if let Purpose::Mutant { stops_early } = self.purpose {
                    (runner.lighten)(&mut call);
                    if stops_early {
                        (runner.hurry)(&mut call);
                    }
                }
                if let Some(helper) = runner.helper {
                    std::fs::write(&planned.files.helper, helper)?;
                }
                // The picked paths start from the command's own folder.
                if let Some(picks) = &picks
                    && planned.step.folder.as_deref() == Some("")
                    && runner.narrow(&mut plain, picks, &self.project(&planned.step))
                {
                    narrowed = runner.narrow(&mut call, picks, &self.project(&planned.step));
                }
                if let Some(skip) = runner.skip
                    && !self.skipped.is_empty()
                {
                    skip(&mut call, self.skipped);
                }
                (to_run, to_show) = (call.to_string(), plain.to_string());
            }
            if goes_on {
                to_run = marks.going_on(index, &to_run);
            }
            if planned.is_marked {
                to_run = marks.starting(index, &to_run);
            }
            line += &format!("{}{to_run}", layout.before[index]);
            shown += &format!("{}{to_show}", layout.before[index]);
        }
        line += &layout.pending;
        shown += &layout.pending;
        if !narrowed {
            command.clone_into(&mut shown);
        }
        Ok(Prepared {
            line,
            shown,
            steps: layout.steps,
            marks,
            narrowed,
        })
    }

    /// Whether `command` may look at more than what the source does, as a linter or a coverage
    /// threshold would. A run with probes then says nothing of one without.
    pub(crate) fn may_judge_the_text(&self, command: &str) -> bool {
        let steps = self.lay_out(command, 0).steps;
        steps.iter().any(|planned| {
            let call = Call::new(planned.step.words.clone());
            match planned.kind {
                StepKind::Runner(_) => may_be_swayed_by_probes(&call, &self.project(&planned.step)),
                StepKind::Chore => call.arguments().next() != Some("cd"),
                StepKind::Checker | StepKind::Unknown => true,
            }
        })
    }

    /// The folder that `step` runs in, or the command's own if that is not known.
    pub(crate) fn project(&self, step: &Step) -> Project {
        let inner = step.folder.as_deref().unwrap_or("");
        Project(self.root.join(self.folder).join(inner))
    }

    fn files(&self, index: usize) -> ReportFiles {
        ReportFiles {
            report: self.reports.join(format!("{index}.report")),
            helper: self.reports.join(format!("{index}.mjs")),
        }
    }

    fn lay_out(&self, line: &str, depth: usize) -> Layout {
        // A mark succeeds, which would change what `$?` or a bare `exit` gives after a `;`.
        let reads_status = lazy_regex::regex!(r"(?m)\$\{?\?|PIPESTATUS|\bexit\s*($|[;)}])");
        let reads_status = reads_status.is_match(line);
        let mut layout = Layout::default();
        let mut done = 0;
        for step in shell::steps(line) {
            layout.pending += &line[done..step.range.start];
            done = step.range.end;
            if let Some(opened) = self.open_script(&step, depth) {
                layout.append(opened);
                continue;
            }
            let is_marked = match step.joint {
                Joint::And => true,
                Joint::Sequence => !reads_status,
                Joint::Or | Joint::Pipe => false,
            };
            let inside = unseen::look_inside(&step, line, &self.project(&step));
            layout.push(PlannedStep {
                text: line[step.range.clone()].to_owned(),
                kind: readable(inside.kind, &step),
                files: self.files(0),
                is_marked,
                may_stop_unseen: inside.may_stop_early,
                step,
            });
        }
        layout.pending += &line[done..];
        layout
    }

    /// The package script that `step` calls, to run in its place, if it holds a known runner.
    fn open_script(&self, step: &Step, depth: usize) -> Option<Layout> {
        if depth >= MAX_SCRIPT_DEPTH || step.diverted || step.folder.as_deref() != Some("") {
            return None;
        }
        let script = scripts::called_by(step, &self.project(step))?;
        if !script.runs_without_its_manager || self.root.join(".pnp.cjs").exists() {
            return None;
        }
        let mut layout = Layout::default();
        // One group, so that a `||` before the call holds for all its hooks.
        let is_grouped = script.lines.len() > 1;
        layout.pending += if is_grouped { "( " } else { "" };
        for (index, line) in script.lines.iter().enumerate() {
            let mut inner = self.lay_out(line, depth + 1);
            if let Some(first) = inner.steps.first_mut() {
                first.step.joint = if index == 0 { step.joint } else { Joint::And };
                first.is_marked = first.step.joint != Joint::Pipe;
            }
            for planned in &mut inner.steps {
                planned.step.optional |= step.optional;
            }
            layout.pending += if index == 0 { "( " } else { " && ( " };
            layout.append(inner);
            // A comment at the script's end would swallow the bracket.
            layout.pending += if line.contains('#') { "\n)" } else { " )" };
        }
        layout.pending += if is_grouped { " )" } else { "" };
        if layout.steps.iter().all(|step| step.runner().is_none()) {
            return None;
        }
        Some(layout)
    }

    fn picks(&self) -> Option<Picks> {
        let Selection::Only(selected) = self.selection else {
            return None;
        };
        let mut files = Vec::new();
        let mut size = 0;
        for (path, picked) in selected {
            size += picked.names.len() + 1;
            let path = match Path::new(path).strip_prefix(self.folder) {
                Ok(inside) if self.root.join(path).is_file() => {
                    Some(format!("./{}", inside.display()))
                }
                _ => None,
            };
            files.push(PickedFile {
                path,
                names: picked.names.iter().cloned().collect(),
                whole: picked.whole,
            });
        }
        (size <= MAX_PICKED).then_some(Picks {
            files,
            spares_other_files: self.purpose != Purpose::Verdict,
        })
    }
}

/// A runner whose results go into a pipe or a file cannot be read, and counts as unknown.
fn readable(kind: StepKind, step: &Step) -> StepKind {
    match kind {
        StepKind::Runner(runner) if step.diverted && matches!(runner.source, Source::Stdout(_)) => {
            StepKind::Unknown
        }
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prepared(command: &str, files: &[(&str, &str)]) -> Prepared {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            std::fs::write(root.path().join(name), text).unwrap();
        }
        let setting = Setting {
            root: root.path(),
            folder: "",
            reports: root.path(),
            selection: &Selection::All,
            skipped: &[],
            forced: false,
            purpose: Purpose::Verdict,
        };
        setting.prepare(command).unwrap()
    }

    fn goes_on(command: &str) -> bool {
        prepared(command, &[]).line.contains("|| echo")
    }

    #[test]
    fn a_failure_is_passed_over_only_for_tests_and_checks() {
        assert!(goes_on("pytest a && pytest b"));
        assert!(goes_on("eslint . && jest && tsc"));
        assert!(!goes_on("pytest && ./deploy"));
        assert!(!goes_on("pytest a && pytest b && ./deploy"));
        assert!(!goes_on("./build && pytest"));
        assert!(!goes_on("pytest a && pytest b || ./alert"));
    }

    #[test]
    fn no_mark_comes_between_a_command_and_its_status() {
        let line = "sh a; status=$?; sh b; exit $status";
        assert_eq!(prepared(line, &[]).line, line);
    }

    #[test]
    fn a_package_script_is_opened_with_its_hooks() {
        let package =
            r#"{"scripts": {"pretest": "npm run lint", "lint": "eslint .", "test": "jest # all"}}"#;
        let prepared = prepared("npm test", &[("package.json", package)]);
        let steps: Vec<_> = prepared.steps.iter().map(|step| &step.text).collect();
        assert_eq!(steps, ["npm run lint", "jest"]);
        assert!(matches!(prepared.steps[0].kind, StepKind::Checker));
        assert!(!shell::steps(&prepared.line)[0].words.is_empty());
    }

    #[test]
    fn scripts_that_can_skip_tests_are_known() {
        let package = r#"{"scripts": {"two": "ava a && ava b", "one": "xo && ava"}}"#;
        let makefile =
            "all: unit\n\t@pytest b\nunit:\n\tpytest a\none: build\n\tpytest\nbuild:\n\t./build\n";
        let files = [
            ("package.json", package),
            ("Makefile", makefile),
            ("strict.sh", "#!/bin/sh -e\npytest a\npytest b\n"),
            ("lax.sh", "pytest a\npytest b\n"),
            ("fast.sh", "go test -json -failfast ./...\n"),
            ("loop.sh", "for t in t/*; do sh $t || exit 1; done\n"),
        ];
        for (command, wanted) in [
            ("npm run two", true),
            ("npm run one", false),
            ("make", true),
            ("make -j2 unit", false),
            ("make one", false),
            ("./strict.sh", true),
            ("sh lax.sh", false),
            ("bash -e lax.sh", true),
            ("sh fast.sh", true),
            ("sh loop.sh", true),
            ("sh -c 'pytest a && pytest b'", true),
        ] {
            let found = prepared(command, &files).steps[0].may_stop_unseen;
            assert_eq!(found, wanted, "{command}");
        }
    }
}
