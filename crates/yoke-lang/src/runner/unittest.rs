//! Python's unittest, which reports in its verbose output.

use super::picks::each_after;
use super::{Call, PYTHON_LAUNCHERS, Picks, Project, ReportFiles, Runner, Source, USUAL};
use crate::report::{Outcome, Status, TestReport, merge_same_test};
use lazy_regex::regex;

pub(crate) static UNITTEST: Runner = Runner {
    name: "unittest",
    usual_command: Some("python -m unittest"),
    launchers: PYTHON_LAUNCHERS,
    is_named_by: |word, _| word == "unittest",
    instrument,
    hurry: |call| call.push("-f"),
    source: Source::Stderr(read),
    fail_fast_flags: &["-f", "--failfast", "-vf", "-fv", "-bf", "-fb"],
    filter_flags: &["-k"],
    pick,
    ..USUAL
};

fn instrument(call: &mut Call, _: &ReportFiles) {
    call.remove(&["-f", "--failfast"]);
    // Short flags can be joined, as in `-bf`.
    let words: Vec<String> = call.texts().map(str::to_owned).collect();
    for (index, word) in words.iter().enumerate() {
        if regex!(r"^-[bcqv]*f[bcqv]*$").is_match(word) {
            call.replace(index, word.replace('f', ""));
        }
    }
    call.push("-v");
}

fn pick(call: &mut Call, picks: &Picks, _: &Project) -> bool {
    let Some(names) = picks.identifiers() else {
        return false;
    };
    call.push(each_after("-k ", &names));
    true
}

/// A script may start unittest several times. Each of its runs ends with a count.
fn read(output: &str) -> Option<TestReport> {
    let mut runs: Vec<&str> = regex!(r"(?m)^Ran \d+ tests? in ").split(output).collect();
    let unfinished = outcomes(runs.pop()?);
    if runs.is_empty() && unfinished.is_empty() {
        return None;
    }
    let mut report = TestReport::default();
    for run in runs {
        report.outcomes.extend(outcomes(run));
    }
    if !unfinished.is_empty() {
        report.outcomes.extend(unfinished);
        report.broke_off("", "unittest ended in the middle of its tests");
    }
    Some(report)
}

fn outcomes(output: &str) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    // A test's own output can follow the dots, so it passed unless it is among the failures below.
    let started =
        regex!(r"(?m)^([\w.]+) \(([\w.]+)\)(?:\n.*?)? \.\.\. ?(skipped|expected failure)?");
    for test in started.captures_iter(output) {
        let status = match test.get(3) {
            Some(_) => Status::Skipped,
            None => Status::Passed,
        };
        outcomes.push(outcome(&test[1], &test[2], status, ""));
    }
    let heading = regex!(r"^(?:FAIL|ERROR|UNEXPECTED SUCCESS): ([\w.]+) \(([\w.]+)\)(.*)");
    for section in regex!(r"(?m)^={70}\n").split(output).skip(1) {
        if let Some(test) = heading.captures(section) {
            let message = section.split(&"-".repeat(70)).nth(1).unwrap_or("");
            let mut failure = outcome(&test[1], &test[2], Status::Failed, message);
            // The parameters of a subtest, without the addresses that differ from run to run.
            let parameters = regex!(r"0x[0-9a-f]+|/tmp/[\w./-]+").replace_all(&test[3], "");
            failure.failed_parts.insert(parameters.trim().to_owned());
            outcomes.push(failure);
        }
    }
    merge_same_test(outcomes)
}

/// `dotted` is the class's path, to which newer Pythons add the method.
fn outcome(method: &str, dotted: &str, status: Status, message: &str) -> Outcome {
    // A module that cannot be imported is reported as a test of the loader.
    if dotted.starts_with("unittest.loader.") {
        let module = dotted.splitn(4, '.').nth(3).unwrap_or(method);
        let status = match status {
            Status::Failed => Status::Unstarted,
            _ => Status::Skipped,
        };
        return Outcome::new(module, "", status, message).in_file(&file_of(module));
    }
    let class_path = dotted.strip_suffix(&format!(".{method}")).unwrap_or(dotted);
    let (module, class) = class_path.rsplit_once('.').unwrap_or((class_path, ""));
    let is_set_up = method.starts_with("setUp");
    let status = match status {
        Status::Failed if is_set_up || message.contains(", in setUp\n") => Status::Unstarted,
        other => other,
    };
    let outcome = if is_set_up {
        Outcome::new(module, "", status, message).at(class)
    } else {
        Outcome::new(module, &format!("{class}::{method}"), status, message)
    };
    outcome.in_file(&file_of(module))
}

fn file_of(module: &str) -> String {
    format!("{}.py", module.replace('.', "/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const STARTED: &str = "test_a (shop.Cart.test_a) ... ok\n";
    const RAN: &str = "Ran 1 test in 0.001s\n";

    #[test]
    fn every_run_must_reach_its_count() {
        let whole = read(&format!("{STARTED}{RAN}")).unwrap();
        assert_eq!(whole.lines(), ["Passed shop|Cart::test_a"]);
        assert!(!whole.unfinished);
        assert!(
            read(&format!("{STARTED}{RAN}{STARTED}"))
                .unwrap()
                .unfinished
        );
    }

    #[test]
    fn each_failed_subtest_is_a_part() {
        let rule = "=".repeat(70);
        let failure = format!("{rule}\nFAIL: test_a (shop.Cart.test_a)");
        let report = read(&format!("{STARTED}{failure} (n=1)\n{failure} (n=2)\n{RAN}")).unwrap();
        assert_eq!(report.lines(), ["Failed shop|Cart::test_a"]);
        let parts: Vec<_> = report.outcomes[0].failed_parts.iter().collect();
        assert_eq!(parts, ["(n=1)", "(n=2)"]);
    }
}
