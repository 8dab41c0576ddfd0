//! Maven, with Surefire.

use super::{Call, Ending, Picks, Project, Runner, Source, USUAL};
use crate::report::TestReport;
use crate::shell::quoted;
use lazy_regex::regex;

pub(crate) static MAVEN: Runner = Runner {
    name: "Maven",
    launchers: &["mvn", "mvnw"],
    is_named_by,
    instrument: |call, _| {
        call.remove(FAIL_FAST);
        call.push("--fail-at-end");
    },
    source: Source::JunitFiles,
    fail_fast_flags: FAIL_FAST,
    filter_flags: &["-Dtest"],
    pick,
    inspect,
    ..USUAL
};

const FAIL_FAST: &[&str] = &["-ff", "--fail-fast", "-Dsurefire.skipAfterFailureCount"];

fn is_named_by(word: &str, call: &Call) -> bool {
    matches!(word, "mvn" | "mvnw") && call.has_any(&["test", "verify", "package", "install"])
}

fn pick(call: &mut Call, picks: &Picks, _: &Project) -> bool {
    let Some(names) = picks.identifiers() else {
        return false;
    };
    call.push(format!(
        "-Dtest={}",
        quoted(&format!("*#{}", names.join("+")))
    ));
    call.push("-DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false");
    true
}

fn inspect(ending: &Ending, report: &mut TestReport) {
    if !ending.failed_saying(regex!(r"\[ERROR\] Failed to execute goal")) {
        return;
    }
    let output = ending.output;
    // `-q` leaves out the summary, and with it all sign of the modules that were skipped.
    let has_later_modules = output.contains(" -rf :") && !output.contains("Reactor Summary");
    if has_later_modules || regex!(r"(?m)\. SKIPPED$").is_match(output) {
        let reason = "Maven skips the modules that depend on one that failed";
        report.stopped_early("", reason);
    }
    if output.contains("The forked VM terminated without properly saying goodbye") {
        report.stopped_early("", "the JVM ended before its tests did");
    }
    let stops = regex!(r"skipAfterFailureCount>\s*[1-9]");
    if ending.project.may_set(&["pom.xml"], stops) {
        report.stopped_early("", "`skipAfterFailureCount` stops Surefire after a failure");
    }
    if output.contains("COMPILATION ERROR") && !report.outcomes.is_empty() {
        report.error_outside_tests("", "a module does not compile");
    }
}
