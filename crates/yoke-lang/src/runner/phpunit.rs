//! PHPUnit.

use super::picks::any_of;
use super::{Call, Ending, Picks, Project, ReportFiles, Runner, Source, USUAL};
use crate::report::{TestReport, junit};
use crate::shell::quoted;
use lazy_regex::regex;

pub(crate) static PHPUNIT: Runner = Runner {
    name: "PHPUnit",
    launchers: &["php", "phpunit", "phpunit.phar"],
    is_named_by: |word, _| matches!(word, "phpunit" | "phpunit.phar"),
    instrument,
    source: Source::File(|text, _| junit::read(text)),
    fail_fast_flags: FAIL_FAST,
    filter_flags: &["--filter"],
    pick,
    inspect,
    ..USUAL
};

const FAIL_FAST: &[&str] = &[
    "--stop-on-defect",
    "--stop-on-deprecation",
    "--stop-on-error",
    "--stop-on-failure",
    "--stop-on-incomplete",
    "--stop-on-notice",
    "--stop-on-risky",
    "--stop-on-skipped",
    "--stop-on-warning",
];
const SETTINGS: &[&str] = &["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"];

fn instrument(call: &mut Call, files: &ReportFiles) {
    call.remove(FAIL_FAST);
    call.push(format!("--log-junit {}", files.quoted_report()));
}

fn pick(call: &mut Call, picks: &Picks, _: &Project) -> bool {
    let Some(names) = picks.identifiers() else {
        return false;
    };
    let pattern = format!("/::({})\\b/", any_of(&names));
    call.push(format!("--filter {}", quoted(&pattern)));
    true
}

/// Most versions have no flag that undoes the setting. The progress line shows a run that got through.
fn inspect(ending: &Ending, report: &mut TestReport) {
    if ending.failed_saying(regex!(r"(?m)^PHPUnit \d"))
        && !ending.output.contains("(100%)")
        && ending
            .project
            .may_set(SETTINGS, regex!(r#"stopOn\w+\s*=\s*["']true"#))
    {
        let reason = "a `stopOn…` setting stops PHPUnit at the first failure";
        report.stopped_early("", reason);
    }
}
