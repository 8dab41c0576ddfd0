//! The steps of a test command that are not a known runner.

use super::{Call, Ending, Runner};
use crate::report::TestReport;
use crate::shell::Step;
use lazy_regex::regex;

#[derive(Clone, Copy)]
pub enum StepKind {
    Runner(&'static Runner),
    /// A linter, formatter or type checker. It runs no test, and is safe to run after a failure.
    Checker,
    /// It neither tests nor checks: `cd`, `rm`, an upload of coverage.
    Chore,
    /// Anything else, which may run tests.
    Unknown,
}

impl StepKind {
    pub fn of(step: &Step) -> Self {
        let call = Call::new(step.words.clone());
        if let Some(runner) = Runner::of(&call) {
            return Self::Runner(runner);
        }
        let words = call.programs().collect::<Vec<_>>().join(" ");
        let launcher = regex!(
            r"^(npx|bunx|yarn|python[\d.]* -m|(pnpm|bundle) exec|(uv|poetry|pdm|pipenv) run) "
        );
        let words = launcher.replace(&words, "");
        let chore = regex!(
            r"(?x) ^( cd | echo | printf | set | true | : | exit | test | which | command\ -v | \. | source | trap
            | rm | rimraf | mkdir | cp | mv | cat | tee | touch | sleep | codecov | coveralls
            | coverage\ (xml|html|lcov|combine|erase) | (nyc|c8)\ report )(\ |$)"
        );
        if crate::idioms::starts_checker(&words) {
            Self::Checker
        } else if step.is_declaration || chore.is_match(&words) {
            Self::Chore
        } else {
            Self::Unknown
        }
    }

    pub fn may_run_tests(self) -> bool {
        matches!(self, Self::Runner(_) | Self::Unknown)
    }
}

/// Notes what the programs that start several test commands say when they give up.
pub fn inspect_launchers(ending: &Ending, report: &mut TestReport) {
    let gave_up = regex!(
        r#"(?m)ERR_PNPM_RECURSIVE_\w+_FIRST_FAIL|^ERROR: ".+" exited with \d+\.|^lerna ERR! .* exited \d+ in "#
    );
    if ending.failed_saying(gave_up) {
        report.stopped_early("", "the scripts after the first that failed did not run");
    }
}
