//! Jest.

use super::call::is_number;
use super::picks::{CallForm, any_of};
use super::{Call, NODE_LAUNCHERS, ReportFiles, Runner, Source, USUAL};
use crate::report::jest::Report;
use crate::report::{ReportError, TestReport};
use crate::shell::quoted;
use lazy_regex::regex;

pub(crate) static JEST: Runner = Runner {
    name: "Jest",
    usual_command: Some("npx jest --ci"),
    launchers: NODE_LAUNCHERS,
    is_named_by: |word, _| FORM.programs.contains(&word),
    instrument,
    // It has no `hurry`, since with `--bail` it writes no report.
    lighten: |call| call.remove(&["--coverage"]),
    source: Source::File(read),
    fail_fast_flags: FAIL_FAST,
    filter_flags: &["-t", "--testNamePattern", "--test-name-pattern"],
    pick: |call, picks, _| picks.by_name_and_file(call, &FORM, by_name),
    ..USUAL
};

const FORM: CallForm = CallForm {
    programs: &["jest", "jest.js"],
    subcommands: &[],
    flags_with_value: &["--config", "-c", "--rootDir", "--env", "--maxWorkers", "-w"],
};
const FAIL_FAST: &[&str] = &["--bail", "-b"];

fn instrument(call: &mut Call, files: &ReportFiles) {
    call.remove_with_value(FAIL_FAST, is_number);
    let report = files.quoted_report();
    call.push(format!("--bail=0 --json --outputFile={report}"));
}

fn by_name(names: &[&str]) -> String {
    let pattern = quoted(&any_of(names));
    format!("--coverage=false --testNamePattern={pattern}")
}

fn read(text: &str, output: &str) -> Result<TestReport, ReportError> {
    let mut parsed = Report::parse(text)?;
    name_projects(&mut parsed, output);
    let mut failed_outside = Vec::new();
    for file in &parsed.files {
        let message = file.message.as_deref().unwrap_or("");
        if file.has_failed_test() && message.contains("Test suite failed to run") {
            failed_outside.push(file.path.clone());
        }
    }
    let mut report = parsed.into_report();
    for path in failed_outside {
        report.error_outside_tests(&path, "the file also failed outside its tests");
    }
    Ok(report)
}

/// Jest prints `PASS project path` for each file, in the report's order.
fn name_projects(report: &mut Report, output: &str) {
    let heading = regex!(r"(?m)^ ?(?:PASS|FAIL) +(.*?) *(\S+)(?: \([^()]*\))?$");
    let mut headings = heading.captures_iter(output).peekable();
    for file in &mut report.files {
        // A file whose tests are all skipped has no heading.
        let name = file.path.rsplit('/').next().unwrap_or(&file.path);
        if let Some(found) = headings.next_if(|found| found[2].ends_with(name)) {
            file.project = found[1].to_owned();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(status: &str, message: &str) -> serde_json::Value {
        serde_json::json!({"name": "x.js", "status": status, "message": message,
            "assertionResults": [{"title": "works", "status": status}]})
    }

    #[test]
    fn one_file_in_two_projects_is_two_tests() {
        let text = serde_json::json!({"testResults": [file("passed", ""), file("failed", "")]});
        let report = read(&text.to_string(), "PASS a b ./x.js\nFAIL c ./x.js (6 s)\n").unwrap();
        assert_eq!(
            report.lines(),
            ["Failed c::x.js|works", "Passed a b::x.js|works"]
        );
    }

    #[test]
    fn a_failed_test_does_not_hide_a_failed_hook() {
        let text = serde_json::json!({"testResults": [file("failed", "Test suite failed to run")]});
        assert_eq!(
            read(&text.to_string(), "").unwrap().lines(),
            ["Failed x.js|works", "ErrorOutsideTests x.js"]
        );
    }
}
