//! Gradle.

use super::picks::each_after;
use super::{Call, Ending, Picks, Project, Runner, Source, USUAL};
use crate::report::TestReport;
use lazy_regex::regex;

pub(crate) static GRADLE: Runner = Runner {
    name: "Gradle",
    usual_command: Some("gradle test"),
    launchers: &["gradle", "gradlew"],
    is_named_by,
    instrument: |call, _| {
        call.remove(&["--fail-fast"]);
        call.push("--continue");
    },
    source: Source::JunitFiles,
    fail_fast_flags: &["--fail-fast"],
    filter_flags: &["--tests"],
    pick,
    inspect,
    ..USUAL
};

fn is_named_by(word: &str, call: &Call) -> bool {
    matches!(word, "gradle" | "gradlew") && call.has_any(&["test", "check"])
}

fn pick(call: &mut Call, picks: &Picks, _: &Project) -> bool {
    let Some(names) = picks.identifiers() else {
        return false;
    };
    call.push(each_after("--tests '*.'", &names));
    true
}

fn inspect(ending: &Ending, report: &mut TestReport) {
    if !ending.failed_saying(regex!(r"(?m)^FAILURE: Build ")) {
        return;
    }
    if regex!(r"Test Executor \d+' finished with non-zero exit").is_match(ending.output) {
        report.stopped_early("", "the JVM ended before its tests did");
    }
    let scripts = ["build.gradle", "build.gradle.kts"];
    if ending.project.may_set(&scripts, regex!(r"failFast\W+true")) {
        report.stopped_early("", "`failFast` stops Gradle at the first failure");
    }
    if regex!(r"Compilation (failed|error)").is_match(ending.output) && !report.outcomes.is_empty()
    {
        report.error_outside_tests("", "a project does not compile");
    }
}
