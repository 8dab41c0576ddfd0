//! The test runners that Yoke reads test by test. A further one costs a file here and a row in
//! its language's `runners`.

mod call;
pub(crate) mod cargo;
pub(crate) mod go;
pub(crate) mod gradle;
pub(crate) mod jest;
pub(crate) mod maven;
mod measuring;
pub(crate) mod mocha;
pub(crate) mod node;
mod other_steps;
pub(crate) mod phpunit;
mod picks;
pub(crate) mod pytest;
pub(crate) mod rspec;
pub(crate) mod unittest;
pub(crate) mod vitest;

pub use call::Call;
pub use measuring::may_be_swayed_by_probes;
pub use other_steps::{StepKind, inspect_launchers};
pub use picks::{PickedFile, Picks};

use crate::language::LANGUAGES;
use crate::report::{ReportError, TestReport};
use crate::shell::quoted;
use regex::Regex;
use std::path::{Path, PathBuf};
use yoke_core::input;

pub fn runners() -> impl Iterator<Item = &'static Runner> {
    let presets = LANGUAGES.iter().flat_map(|language| &language.preset);
    presets.flat_map(|preset| preset.runners).copied()
}

pub struct Runner {
    pub name: &'static str,
    /// The test command of a stack whose decision record names this runner.
    pub usual_command: Option<&'static str>,
    /// The programs that a call may start with. Any other, such as `docker`, may start the runner
    /// where its report cannot be fetched from.
    pub(crate) launchers: &'static [&'static str],
    /// Whether this word of the call starts the runner's tests.
    pub(crate) is_named_by: fn(&str, &Call) -> bool,
    /// Makes it report test by test, and go on after a failure.
    pub instrument: fn(&mut Call, &ReportFiles),
    /// After `instrument`, for a mutant: leaves out what takes time and decides no test's result.
    pub lighten: fn(&mut Call),
    /// After that: makes it stop at the first failure.
    pub hurry: fn(&mut Call),
    pub source: Source,
    /// The flags that stop it at a failure.
    pub(crate) fail_fast_flags: &'static [&'static str],
    /// How the user's own flags for picking tests start. Yoke's would undo them.
    pub(crate) filter_flags: &'static [&'static str],
    /// Leaves out the tests that are not picked, if it can, and says whether it did.
    pub(crate) pick: fn(&mut Call, &Picks, &Project) -> bool,
    /// Leaves out the named tests. Only a runner that one test can stop needs it.
    pub skip: Option<fn(&mut Call, &[String])>,
    /// Adds what only the output or the settings tell: that it stopped early, or failed outside its tests.
    pub inspect: fn(&Ending, &mut TestReport),
    /// A program that it loads, to be written to [`ReportFiles::helper`].
    pub helper: Option<&'static str>,
    /// Makes it write JUnit XML when a script starts it out of sight.
    pub ask_unseen: Option<fn(&Path) -> Variable>,
    /// Turns the output that `instrument` asks for back into what people know.
    pub plain_output: Option<fn(&str) -> String>,
}

/// What most runners have in common.
const USUAL: Runner = Runner {
    name: "",
    usual_command: None,
    launchers: &[],
    is_named_by: |_, _| false,
    instrument: |_, _| {},
    lighten: |_| {},
    hurry: |_| {},
    source: Source::JunitFiles,
    fail_fast_flags: &[],
    filter_flags: &[],
    pick: |_, _, _| false,
    skip: None,
    inspect: |_, _| {},
    helper: None,
    ask_unseen: None,
    plain_output: None,
};

/// Programs that start any other.
const WRAPPERS: &[&str] = &["env", "exec", "nice", "timeout", "cross-env"];
const PYTHON_LAUNCHERS: &[&str] = &[
    "python", "pytest", "py.test", "uv", "poetry", "pdm", "pipenv", "coverage",
];
const NODE_LAUNCHERS: &[&str] = &[
    "npx", "pnpm", "yarn", "bunx", "node", "tsx", "c8", "nyc", "jest", "vitest", "mocha", "_mocha",
];

/// Where a runner's results are.
#[derive(Clone, Copy)]
pub enum Source {
    /// In [`ReportFiles::report`]. The reader gets its text, then the runner's output.
    File(fn(&str, &str) -> Result<TestReport, ReportError>),
    /// In its standard output. The reader gives `None` if they are not there.
    Stdout(fn(&str) -> Option<TestReport>),
    /// In its standard error, which a pipe leaves alone.
    Stderr(fn(&str) -> Option<TestReport>),
    /// In JUnit XML, wherever in the checkout it puts that.
    JunitFiles,
}

pub struct Variable {
    pub name: &'static str,
    pub value: String,
}

/// The files that one call may use, outside the checkout.
pub struct ReportFiles {
    pub report: PathBuf,
    pub helper: PathBuf,
}

impl ReportFiles {
    fn quoted_report(&self) -> String {
        quoted(&self.report.to_string_lossy())
    }

    fn quoted_helper(&self) -> String {
        quoted(&self.helper.to_string_lossy())
    }
}

/// The folder that a runner starts in.
pub struct Project(pub PathBuf);

impl Project {
    /// Whether one of these settings files may hold `pattern`. One that cannot be read may.
    fn may_set(&self, files: &[&str], pattern: &Regex) -> bool {
        for name in files {
            match input::read_file(name, &self.0.join(name), input::MAX_FILE) {
                Ok(Some(bytes)) if pattern.is_match(&input::decode(&bytes)) => return true,
                Ok(_) => {}
                Err(_) => return true,
            }
        }
        false
    }
}

/// How a call ended.
pub struct Ending<'a> {
    pub output: &'a str,
    /// Whether the command or a test failed.
    pub failed: bool,
    /// Whether Yoke does not know the program, which may have started any runner.
    pub is_unseen: bool,
    pub project: &'a Project,
}

impl Ending<'_> {
    /// A run that passed can print anything, as when its tests test a runner.
    fn failed_saying(&self, pattern: &Regex) -> bool {
        self.failed && pattern.is_match(self.output)
    }
}

impl Runner {
    /// The runner whose tests `call` starts.
    pub fn of(call: &Call) -> Option<&'static Self> {
        if call.has_any(&["--no-run", "--list", "--collect-only", "--version", "add"]) {
            return None;
        }
        let first = call.programs().next()?;
        // `python3.12` is `python`.
        let first = first
            .strip_prefix("python")
            .map_or(first, |_version| "python");
        let is_near =
            WRAPPERS.contains(&first) || runners().any(|runner| runner.launchers.contains(&first));
        if !is_near {
            return None;
        }
        for word in call.programs() {
            // What follows is a package's name, as in `uv pip install pytest`.
            if word == "install" {
                return None;
            }
            for runner in runners() {
                if (runner.is_named_by)(word, call) {
                    return Some(runner);
                }
            }
        }
        None
    }

    pub fn stops_at_a_failure(&self, call: &Call) -> bool {
        call.has_flag(self.fail_fast_flags)
    }

    /// Makes `call` run only `picks`, and says whether it could. If not, it runs all.
    pub fn narrow(&self, call: &mut Call, picks: &Picks, project: &Project) -> bool {
        // With pnpm's `--filter`, the runner starts in another folder.
        if call.has_word_starting(self.filter_flags) || call.has_word_starting(&["--filter"]) {
            return false;
        }
        (self.pick)(call, picks, project)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn instrumented(line: &str) -> Option<String> {
        let mut call = Call::of(line);
        let files = ReportFiles {
            report: "R".into(),
            helper: "H".into(),
        };
        (Runner::of(&call)?.instrument)(&mut call, &files);
        Some(call.to_string())
    }

    #[test]
    fn a_runner_is_found_behind_its_launchers() {
        for (line, name) in [
            ("A=1 uv run python3.12 -m pytest", Some("pytest")),
            ("python3 -m unittest", Some("unittest")),
            ("./mvnw -q install", Some("Maven")),
            ("npx c8 node --test", Some("node:test")),
            ("vendor/bin/phpunit", Some("PHPUnit")),
            ("docker run app pytest", None),
            ("uv pip install pytest", None),
            ("cargo test --no-run", None),
            ("cargo nextest run test", None),
        ] {
            let found = Runner::of(&Call::of(line)).map(|runner| runner.name);
            assert_eq!(found, name, "{line}");
        }
    }

    #[test]
    fn a_picked_file_narrows_a_call_with_filters_and_never_widens_it() {
        let picks = Picks {
            files: vec![PickedFile {
                path: Some("./src/a.js".into()),
                names: Vec::new(),
                whole: true,
            }],
            spares_other_files: false,
        };
        for (line, kept) in [
            ("vitest src", Some("vitest")),
            (
                "npx vitest run lib src --silent",
                Some("npx vitest run --silent"),
            ),
            ("jest src --ci", Some("jest --ci")),
            ("jest --ci src", Some("jest --ci src")),
            ("jest -c unit.json", Some("jest -c unit.json")),
            ("vitest run --dir src", Some("vitest run --dir src")),
            ("vitest run unit", None),
            ("vitest related src", None),
            ("jest --ci unit", None),
            ("jest 'unit/.*'", None),
            ("bundle exec rspec spec/unit", None),
            ("npx -p jest jest src", None),
        ] {
            let mut call = Call::of(line);
            let runner = Runner::of(&call).unwrap();
            let is_narrowed = runner.narrow(&mut call, &picks, &Project(".".into()));
            let wanted = kept.map_or(line.to_owned(), |kept| format!("{kept} ./src/a.js"));
            assert_eq!((is_narrowed, call.to_string()), (kept.is_some(), wanted));
        }
    }

    #[test]
    fn fail_fast_is_switched_off() {
        for (line, wanted) in [
            ("cargo test -q -- x", "cargo test --no-fail-fast -- x"),
            ("go test -failfast .", "go test . -json -failfast=false"),
            ("python -m unittest -f", "python -m unittest -v"),
            ("python -m unittest -bf", "python -m unittest -b -v"),
            ("jest --bail 2 a", "jest a --bail=0 --json --outputFile=R"),
            ("jest -b a", "jest a --bail=0 --json --outputFile=R"),
            ("phpunit --stop-on-failure", "phpunit --log-junit R"),
            ("gradle test --fail-fast", "gradle test --continue"),
        ] {
            assert_eq!(instrumented(line).unwrap(), wanted);
        }
    }
}
