//! pytest.

use super::{
    Call, Ending, PYTHON_LAUNCHERS, Picks, Project, ReportFiles, Runner, Source, USUAL, Variable,
};
use crate::report::junit::{self, Case};
use crate::report::{Outcome, Status, TestReport};
use crate::shell::quoted;
use lazy_regex::regex;
use std::collections::BTreeMap;
use std::path::Path;
use yoke_core::domain::run_gap::{GapKind, RunGap};
use yoke_core::input;

pub(crate) static PYTEST: Runner = Runner {
    name: "pytest",
    usual_command: Some("pytest -q"),
    launchers: PYTHON_LAUNCHERS,
    is_named_by: |word, _| matches!(word, "pytest" | "py.test"),
    instrument,
    // Its own kind of traceback parses the source of each frame.
    lighten: |call| call.push("--tb=native"),
    hurry: |call| call.push("--maxfail=1"),
    source: Source::File(|text, _| junit::read(text)),
    filter_flags: &["-k"],
    pick,
    inspect,
    ask_unseen: Some(ask_unseen),
    ..USUAL
};

/// This family of JUnit names each test's file. The last `--maxfail` wins, also over `-x`.
const FLAGS: &str = "-o junit_family=xunit1 --continue-on-collection-errors --maxfail=0";
const SETTINGS: &[&str] = &["pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini"];

fn instrument(call: &mut Call, files: &ReportFiles) {
    call.remove(&["--sw", "--stepwise", "--sw-skip", "--stepwise-skip"]);
    call.push(format!("{FLAGS} --junitxml={}", files.quoted_report()));
}

fn ask_unseen(report: &Path) -> Variable {
    let name = "PYTEST_ADDOPTS";
    let own = input::variable_value(name).unwrap_or_default();
    let report = quoted(&report.to_string_lossy());
    let value = format!("{own} {FLAGS} --junitxml={report}");
    Variable { name, value }
}

fn pick(call: &mut Call, picks: &Picks, project: &Project) -> bool {
    let Some(names) = picks.identifiers() else {
        return false;
    };
    if project.may_set(SETTINGS, regex!(r#"[\s"'=]-k\b"#)) {
        return false;
    }
    call.push(format!("-k {}", quoted(&names.join(" or "))));
    // Collecting the other files can take longer than the tests. A path in the call would add to these.
    if picks.spares_other_files
        && let Some(paths) = picks.paths()
        && !names_a_path(call, project)
    {
        call.push(paths.join(" "));
    }
    true
}

fn names_a_path(call: &Call, project: &Project) -> bool {
    let after_pytest = call.texts().skip_while(|word| !word.ends_with("test"));
    let mut words = after_pytest.skip(1).filter(|word| !word.starts_with('-'));
    words.any(|word| project.0.join(word).exists())
}

fn inspect(ending: &Ending, report: &mut TestReport) {
    // `pytest.exit` can choose the status 0.
    if ending.output.contains("! _pytest.outcomes.Exit") {
        report.broke_off("", "`pytest.exit` ended the run");
    }
    let stopped = regex!(r"(?m)^!+ (stopping after \d+ failures|[\w.]*Interrupt(ed)?\b.*) !+$");
    if ending.failed_saying(stopped) {
        report.stopped_early("", "pytest stopped before its last test");
    }
    if ending.failed_saying(regex!(r"(?m)^INTERNALERROR> ")) {
        report.stopped_early("", "pytest had an internal error");
    }
    // Each session that a script starts writes over the report of the one before.
    let failed_session = regex!(r"(?m)^=* ?(\d+ \w+, )*\d+ (failed|errors?)\b.* in [\d.]+s\b");
    let any_session = regex!(r"(?m)^=* ?\d+ (failed|passed|skipped|errors?)\b.* in [\d.]+s\b");
    if ending.is_unseen
        && let Some(first_failed) = failed_session.find(ending.output)
        && ending.failed
        && any_session.is_match(&ending.output[first_failed.end()..])
    {
        let reason = "pytest ran several times, and only the last report was kept";
        let gap = RunGap::new(GapKind::UnreadableReport, "pytest", reason);
        report.gaps.push(gap);
    }
}

pub(crate) fn wrote(case: &Case) -> bool {
    let in_python = case.file.as_ref().is_some_and(|file| file.ends_with(".py"));
    in_python || case.suite == "pytest" || case.summary.starts_with("collection ")
}

/// pytest's ids are unique. It lists a test again for a subtest, a rerun or a failed teardown.
pub(crate) fn outcomes(cases: &[&Case]) -> Vec<Outcome> {
    let mut failures = BTreeMap::new();
    let mut outcomes = Vec::new();
    for case in cases {
        let mut outcome = outcome(case);
        if outcome.failed() {
            // The report does not name subtests, so only their number can be compared.
            let count: &mut usize = failures.entry(outcome.first_id()).or_default();
            for _ in 0..case.failures {
                *count += 1;
                outcome.failed_parts.insert(count.to_string());
            }
        }
        outcomes.push(outcome);
    }
    outcomes
}

fn outcome(case: &Case) -> Outcome {
    let mut outcome = case.outcome().at("");
    let unstarted =
        case.summary == "collection failure" || case.summary.starts_with("failed on setup");
    if outcome.failed() && unstarted {
        outcome.status = Status::Unstarted;
    }
    if case.summary.starts_with("collection ") {
        outcome.unit = case.file.clone().unwrap_or_else(|| case.name.clone());
        outcome.name.clear();
    } else if let Some(file) = &case.file
        && let Some(module) = file.strip_suffix(".py")
        // The class is the module's dotted path, then the classes in it.
        && let Some(classes) = case.class.strip_prefix(&module.replace('/', "."))
    {
        let path = format!("{}::{}", classes.replace('.', "::"), case.name);
        outcome.unit.clone_from(file);
        outcome.name = path.trim_start_matches(':').to_owned();
    }
    outcome
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_that_is_listed_twice_is_one_test_with_each_failure() {
        let case = "<testcase classname='t.a.Outer.Inner' name='test_x[1]' file='t/a.py'>";
        let text = format!(
            "<testsuite>{case}<failure/><failure/></testcase>{case}<error/></testcase></testsuite>"
        );
        let report = junit::read(&text).unwrap();
        assert_eq!(report.lines(), ["Failed t/a.py|Outer::Inner::test_x[1]"]);
        assert_eq!(report.outcomes[0].failed_parts.len(), 3);
    }
}
