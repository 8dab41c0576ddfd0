//! `go test`, which reports in JSON events.

use super::picks::any_of;
use super::{Call, Picks, Project, ReportFiles, Runner, Source, USUAL};
use crate::report::{Outcome, Status, TestReport};
use crate::shell::quoted;
use lazy_regex::regex;
use serde::Deserialize;
use std::collections::BTreeMap;

pub(crate) static GO: Runner = Runner {
    name: "go test",
    launchers: &["go"],
    is_named_by,
    instrument,
    lighten: |call| call.push("-vet=off"),
    hurry: |call| call.push("-failfast=true"),
    source: Source::Stdout(read),
    fail_fast_flags: FAIL_FAST,
    filter_flags: &["-run", "--run", "-test.run"],
    pick,
    skip: Some(skip),
    plain_output: Some(plain_output),
    ..USUAL
};

const FAIL_FAST: &[&str] = &["-failfast", "--failfast", "-test.failfast"];

fn is_named_by(word: &str, call: &Call) -> bool {
    word == "go" && call.has_any(&["test"]) && !call.has_any(&["-args", "-c", "install"])
}

fn instrument(call: &mut Call, _: &ReportFiles) {
    call.remove(FAIL_FAST);
    // `GOFLAGS` may switch it on too.
    call.push("-json -failfast=false");
}

fn pick(call: &mut Call, picks: &Picks, _: &Project) -> bool {
    let Some(names) = picks.identifiers() else {
        return false;
    };
    // Each package costs a link, even with no test to run.
    if let Some(index) = call.position("./...")
        && let Some(paths) = picks.paths()
    {
        let mut folders = Vec::new();
        for path in paths {
            folders.push(path.rsplit_once('/').map_or(".", |(folder, _)| folder));
        }
        folders.dedup();
        call.replace(index, folders.join(" "));
    }
    call.push(format!(
        "-run {}",
        quoted(&format!("^({})$", any_of(&names)))
    ));
    true
}

fn skip(call: &mut Call, names: &[String]) {
    // A second `-skip` would undo the user's own. The run then stops as it did before.
    if call.has_flag(&["-skip", "--skip", "-test.skip"]) {
        return;
    }
    // Go matches each level of a subtest's name on its own.
    let mut patterns = Vec::new();
    for name in names {
        let levels: Vec<_> = name
            .split('/')
            .map(|level| format!("^{}$", any_of(&[level])))
            .collect();
        patterns.push(levels.join("/"));
    }
    call.push(format!("-skip {}", quoted(&patterns.join("|"))));
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: Action,
    #[serde(default)]
    package: String,
    #[serde(default)]
    test: String,
    #[serde(default)]
    output: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Action {
    Run,
    Pass,
    Fail,
    Skip,
    #[serde(other)]
    Other,
}

impl Event {
    /// `None` for a line that something else printed.
    fn parse(line: &str) -> Option<Self> {
        if !line.starts_with('{') {
            return None;
        }
        serde_json::from_str(line).ok()
    }
}

/// What `go test` would have printed without `-json`.
fn plain_output(output: &str) -> String {
    let mut plain = String::new();
    for line in output.lines() {
        let text = match Event::parse(line) {
            Some(event) => event.output,
            None => format!("{line}\n"),
        };
        if !text.starts_with("=== ") {
            plain += &text;
        }
    }
    plain
}

/// One run of a test, or of a package.
#[derive(Default)]
struct Attempt {
    status: Option<Status>,
    output: String,
}

impl Attempt {
    fn add(&mut self, event: &Event) {
        match event.action {
            Action::Pass => self.status = self.status.max(Some(Status::Passed)),
            Action::Fail => self.status = Some(Status::Failed),
            Action::Skip => self.status = self.status.max(Some(Status::Skipped)),
            _ if event.output.starts_with("=== ") => {}
            _ => self.output += &event.output,
        }
    }

    fn failed(&self) -> bool {
        self.status == Some(Status::Failed)
    }
}

#[derive(Default)]
struct Package {
    whole: Attempt,
    /// A name runs twice if the package and its `_test` package both have it, or with `-count`.
    tests: BTreeMap<String, Vec<Attempt>>,
    /// Whether the test program printed its last line, which a panic or an exit leaves out.
    ended: bool,
}

fn read(output: &str) -> Option<TestReport> {
    let mut packages: BTreeMap<String, Package> = BTreeMap::new();
    let mut build_output = String::new();
    for line in output.lines() {
        match Event::parse(line) {
            Some(event) if !event.package.is_empty() => {
                let package = packages.entry(event.package.clone()).or_default();
                package.add(&event);
            }
            _ => build_output += &plain_output(line),
        }
        // Before Go 1.24, a failed build is not an event.
        if let Some(found) = regex!(r"^FAIL\s+(\S+) \[(build|setup) failed\]").captures(line) {
            packages.entry(found[1].to_owned()).or_default().whole = Attempt {
                status: Some(Status::Failed),
                output: line.to_owned(),
            };
        }
    }
    if packages.is_empty() {
        return None;
    }
    let mut report = TestReport::default();
    for (name, package) in &packages {
        package.add_to(name, &build_output, &mut report);
    }
    Some(report)
}

impl Package {
    fn add(&mut self, event: &Event) {
        self.ended |= matches!(event.output.as_str(), "PASS\n" | "FAIL\n") && event.test.is_empty();
        if event.test.is_empty() {
            return self.whole.add(event);
        }
        let attempts = self.tests.entry(event.test.clone()).or_default();
        if event.action == Action::Run || attempts.is_empty() {
            attempts.push(Attempt::default());
        }
        if let Some(attempt) = attempts.last_mut() {
            attempt.add(event);
        }
    }

    fn has_failed_subtest(&self, parent: &str) -> bool {
        let prefix = format!("{parent}/");
        self.tests
            .range(prefix.clone()..)
            .take_while(|(name, _)| name.starts_with(&prefix))
            .any(|(_, attempts)| attempts.iter().any(Attempt::failed))
    }

    fn add_to(&self, package: &str, build_output: &str, report: &mut TestReport) {
        let mut has_failed_test = false;
        let mut unfinished = false;
        for (name, attempts) in &self.tests {
            for attempt in attempts {
                has_failed_test |= attempt.failed();
                // A parent fails with its subtests. It counts only if it has a message of its own.
                let only_sums_up = attempt.failed()
                    && self.has_failed_subtest(name)
                    && !regex!(r"\.go:\d+: ").is_match(&attempt.output);
                match attempt.status {
                    None => unfinished |= !name.starts_with("Benchmark"),
                    Some(_) if only_sums_up => {}
                    Some(status) => {
                        let outcome = Outcome::new(package, name, status, &attempt.output);
                        report.outcomes.push(outcome);
                    }
                }
            }
        }
        if self.whole.failed() && !has_failed_test {
            let message = format!("{build_output}{}", self.whole.output);
            let outcome = Outcome::new(package, "", Status::Unstarted, &message);
            report.outcomes.push(outcome);
        }
        if unfinished || self.whole.status.is_none() {
            report.broke_off(package, "the test program ended in the middle of a test");
        } else if has_failed_test && !self.ended {
            let reason = "a panic or an exit ended it, so any tests after that did not run";
            report.stopped_early(package, reason);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each event is an action, a test and an output.
    fn lines(events: &[(&str, &str, &str)]) -> Vec<String> {
        let mut output = String::new();
        for (action, test, text) in events {
            let event =
                serde_json::json!({"Action": action, "Package": "p", "Test": test, "Output": text});
            output += &format!("{event}\n");
        }
        read(&output).unwrap().lines()
    }

    const END: [(&str, &str, &str); 2] = [("output", "", "FAIL\n"), ("fail", "", "")];

    #[test]
    fn a_panic_is_told_from_a_plain_failure() {
        let failure = ("fail", "TestA", "");
        assert_eq!(lines(&[failure, END[0], END[1]]), ["Failed p|TestA"]);
        assert_eq!(
            lines(&[failure, END[1]]),
            ["Failed p|TestA", "StoppedEarly p"]
        );
    }

    #[test]
    fn a_name_that_runs_twice_is_two_tests() {
        let run = ("run", "TestA", "");
        let (fail, pass) = (("fail", "TestA", ""), ("pass", "TestA", ""));
        assert_eq!(
            lines(&[run, fail, run, pass, END[0], END[1]]),
            ["Failed p|TestA", "Passed p|TestA"]
        );
    }

    #[test]
    fn a_failed_subtest_does_not_hide_its_parents_own_failure() {
        let (child, parent) = (("fail", "TestA/x", ""), ("fail", "TestA", ""));
        let own = ("output", "TestA", "    a_test.go:9: wrong\n");
        assert_eq!(
            lines(&[child, parent, END[0], END[1]]),
            ["Failed p|TestA/x"]
        );
        assert_eq!(
            lines(&[child, own, parent, END[0], END[1]]),
            ["Failed p|TestA", "Failed p|TestA/x"]
        );
    }
}
