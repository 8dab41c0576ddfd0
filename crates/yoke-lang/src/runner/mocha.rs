//! Mocha.

use super::picks::any_of;
use super::{Call, NODE_LAUNCHERS, Picks, Project, ReportFiles, Runner, Source, USUAL};
use crate::report::{ReportError, TestReport, junit};
use crate::shell::quoted;
use lazy_regex::regex;

pub(crate) static MOCHA: Runner = Runner {
    name: "Mocha",
    launchers: NODE_LAUNCHERS,
    is_named_by: |word, _| matches!(word, "mocha" | "_mocha" | "mocha.js"),
    instrument,
    hurry,
    source: Source::File(read),
    fail_fast_flags: FAIL_FAST,
    filter_flags: &["-g", "-f", "--grep", "--fgrep"],
    pick,
    ..USUAL
};

const FAIL_FAST: &[&str] = &["--bail", "-b"];
const SETTINGS: &[&str] = &[
    ".mocharc.js",
    ".mocharc.cjs",
    ".mocharc.json",
    ".mocharc.jsonc",
    ".mocharc.yaml",
    ".mocharc.yml",
    "package.json",
];

fn instrument(call: &mut Call, files: &ReportFiles) {
    call.remove(FAIL_FAST);
    call.push("--no-bail");
    call.push("--no-color --reporter xunit --reporter-options");
    call.push(format!("output={}", files.quoted_report()));
}

fn hurry(call: &mut Call) {
    call.remove(&["--no-bail"]);
    call.push("--bail");
}

fn pick(call: &mut Call, picks: &Picks, project: &Project) -> bool {
    let Some(names) = picks.names() else {
        return false;
    };
    if project.may_set(SETTINGS, regex!("grep")) {
        return false;
    }
    call.push(format!(
        "--grep={}",
        quoted(&format!("({})", any_of(&names)))
    ));
    true
}

fn read(text: &str, _output: &str) -> Result<TestReport, ReportError> {
    let mut report = junit::read(text)?;
    // Mocha lists these as tests, and leaves out the tests that they kept from running.
    let stops = regex!(r#"^("(before all|before each|after each)" hook|Uncaught error outside)"#);
    let mut stopped = Vec::new();
    for outcome in &report.outcomes {
        if outcome.failed() && stops.is_match(&outcome.name) {
            stopped.push(outcome.unit.clone());
        }
    }
    for group in stopped {
        let reason = "a hook failed, or an error went uncaught, so the tests after it did not run";
        report.stopped_early(&group, reason);
    }
    Ok(report)
}
