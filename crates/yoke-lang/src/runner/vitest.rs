//! Vitest.

use super::call::is_number;
use super::picks::{CallForm, any_of};
use super::{Call, Ending, NODE_LAUNCHERS, ReportFiles, Runner, Source, USUAL};
use crate::report::jest::Report;
use crate::report::{ReportError, TestReport};
use crate::shell::quoted;
use lazy_regex::regex;

pub(crate) static VITEST: Runner = Runner {
    name: "Vitest",
    usual_command: Some("npx vitest run"),
    launchers: NODE_LAUNCHERS,
    is_named_by: |word, _| FORM.programs.contains(&word),
    instrument,
    lighten: |call| call.remove(&["--coverage"]),
    hurry,
    source: Source::File(read),
    fail_fast_flags: &["--bail"],
    filter_flags: &["-t", "--testNamePattern", "--test-name-pattern"],
    // The arguments of `related` are source files, and no filters.
    pick: |call, picks, _| {
        !call.has_any(&["related"]) && picks.by_name_and_file(call, &FORM, by_name)
    },
    inspect,
    helper: Some(include_str!("vitest.mjs")),
    plain_output: Some(plain_output),
    ..USUAL
};

const FORM: CallForm = CallForm {
    programs: &["vitest", "vitest.mjs"],
    subcommands: &["run", "watch", "dev"],
    flags_with_value: &[
        "--config",
        "-c",
        "--dir",
        "--root",
        "-r",
        "--reporter",
        "--project",
        "--environment",
        "--mode",
        "--pool",
    ],
};

fn instrument(call: &mut Call, files: &ReportFiles) {
    call.remove_with_value(&["--bail"], is_number);
    call.push("--bail=0");
    call.push("--reporter=default --reporter=json");
    call.push(format!("--reporter={}", files.quoted_helper()));
    call.push(format!("--outputFile.json={}", files.quoted_report()));
}

fn hurry(call: &mut Call) {
    call.remove(&["--bail"]);
    call.push("--bail=1");
}

fn by_name(names: &[&str]) -> String {
    format!("--testNamePattern={}", quoted(&any_of(names)))
}

/// The line that `vitest.mjs` prints.
fn projects_line() -> &'static regex::Regex {
    regex!(r"(?m)^Yoke projects: (.*)\n?")
}

fn plain_output(output: &str) -> String {
    projects_line().replace_all(output, "").into_owned()
}

fn read(text: &str, output: &str) -> Result<TestReport, ReportError> {
    let mut parsed = Report::parse(text)?;
    if let Some(found) = projects_line().captures(output) {
        let projects: Vec<String> = serde_json::from_str(&found[1])?;
        for (file, project) in parsed.files.iter_mut().zip(projects) {
            file.project = project;
        }
    }
    let mut report = parsed.into_report();

    // The JSON has no place for a group's failed hook; it shows only if no test of the file failed.
    if let Some(failed_suites) =
        regex!(r"(?s)⎯ Failed Suites \d+ ⎯(.*?)⎯ Failed Tests \d+ ⎯").captures(output)
    {
        let mut hidden = Vec::new();
        for outcome in &report.outcomes {
            if outcome.failed() && !outcome.name.is_empty() {
                hidden.push(outcome.unit.clone());
            }
        }
        hidden.dedup();
        for path in hidden {
            if names_file(&failed_suites[1], &path) {
                report.error_outside_tests(&path, "the file also failed outside its tests");
            }
        }
    }
    Ok(report)
}

/// The output has paths from the project's folder, and the report from the repository's root.
fn names_file(section: &str, path: &str) -> bool {
    let heading = regex!(r"(?m)^ FAIL .*? (\S+) [>\[]");
    heading
        .captures_iter(section)
        .any(|found| path.ends_with(&found[1]))
}

fn inspect(ending: &Ending, report: &mut TestReport) {
    if ending.failed_saying(regex!(r"Vitest caught \d+ unhandled error")) {
        report.error_outside_tests("", "Vitest caught an unhandled error");
    }
}
