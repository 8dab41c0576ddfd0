//! `cargo test`, which reports in its output.

use super::picks::each_after;
use super::{Call, Ending, Picks, Project, ReportFiles, Runner, Source, USUAL};
use crate::report::{Outcome, Status, TestReport};
use lazy_regex::regex;
use std::collections::BTreeMap;

pub(crate) static CARGO: Runner = Runner {
    name: "cargo test",
    launchers: &["cargo"],
    is_named_by,
    instrument,
    hurry: |call| call.remove(&["--no-fail-fast"]),
    source: Source::Stdout(read),
    fail_fast_flags: &["--fail-fast"],
    filter_flags: &["--exact"],
    pick,
    inspect,
    ..USUAL
};

fn is_named_by(word: &str, call: &Call) -> bool {
    word == "cargo"
        && call.has_any(&["test"])
        && !call.has_any(&["nextest", "run", "clippy", "build", "install"])
}

fn instrument(call: &mut Call, _: &ReportFiles) {
    // Quiet output names no tests.
    call.remove(&["-q", "--quiet", "--fail-fast", "--no-fail-fast"]);
    match call.position("--") {
        Some(index) => call.insert(index, "--no-fail-fast"),
        None => call.push("--no-fail-fast"),
    }
}

fn pick(call: &mut Call, picks: &Picks, _: &Project) -> bool {
    let Some(names) = picks.identifiers() else {
        return false;
    };
    if call.position("--").is_none() {
        call.push("--");
    }
    call.push(each_after("", &names));
    true
}

fn inspect(ending: &Ending, report: &mut TestReport) {
    // Only with `--no-fail-fast` does Cargo count the targets that failed. Documentation tests come last.
    let counted = regex!(r"(?m)^error: \d+ targets? failed").is_match(ending.output);
    if ending.failed_saying(regex!(r"(?m)^error: test failed, to rerun")) && !counted {
        let reason = "without `--no-fail-fast`, Cargo stops at the first target that fails";
        report.stopped_early("", reason);
    }
}

/// One test program.
#[derive(Default)]
struct Target<'a> {
    unit: &'a str,
    /// Its root file, which tells a library from the binary of the same name.
    place: String,
    /// By name, and by line for documentation tests, of which one item can have several.
    tests: BTreeMap<(&'a str, u32), Test>,
    /// How many times it said `running`, less how many times `test result`.
    open: isize,
    counted_failures: usize,
    /// Whether Cargo said that it failed.
    failed: bool,
}

struct Test {
    status: Status,
    output: String,
}

fn read(output: &str) -> Option<TestReport> {
    let mut targets: Vec<Target> = Vec::new();
    let mut target = Target::default();
    let mut times_seen: BTreeMap<(&str, String), usize> = BTreeMap::new();
    let mut speaker = None;
    for line in output.lines() {
        let Some(mut next) = Target::from_heading(line) else {
            target.add_line(line, &mut speaker);
            continue;
        };
        // Packages of one workspace may each have a `tests/it.rs`. Cargo runs them in a fixed order.
        let times = times_seen
            .entry((next.unit, next.place.clone()))
            .or_default();
        *times += 1;
        if *times > 1 {
            next.place += &format!(" ({times})");
        }
        targets.push(std::mem::replace(&mut target, next));
        speaker = None;
    }
    targets.push(target);

    let mut report = TestReport::default();
    for target in &targets {
        target.add_to(&mut report);
    }
    if output.contains("error: could not compile")
        && let Some(error) = regex!(r"(?m)^error(\[E\d+\])?: ").find(output)
    {
        let errors = &output[error.start()..];
        let build = Outcome::new("build", "", Status::Unstarted, errors);
        report.outcomes.push(build);
    } else if !regex!(r"(?m)^running \d+ tests?$").is_match(output) {
        return None;
    }
    Some(report)
}

/// A test's name and line, from `name` or `name (line 3)`.
fn test_key(text: &str) -> (&str, u32) {
    if let Some(found) = regex!(r" \(line (\d+)\)$").captures(text)
        && let Ok(line) = found[1].parse()
    {
        return (&text[..text.len() - found[0].len()], line);
    }
    (text, 0)
}

impl<'a> Target<'a> {
    fn from_heading(line: &'a str) -> Option<Self> {
        let program =
            regex!(r"^\s+Running (?:unittests )?(.*?) ?\(.*?([\w-]+)-[0-9a-f]{16}(?:\.exe)?\)$");
        let (place, unit) = match program.captures(line) {
            Some(found) => (found.get(1)?.as_str(), found.get(2)?.as_str()),
            None if regex!(r"^\s+Doc-tests \S+$").is_match(line) => ("", line.trim()),
            None => return None,
        };
        Some(Self {
            unit,
            place: place.to_owned(),
            ..Self::default()
        })
    }

    /// `speaker` is the failed test whose captured output is being shown.
    fn add_line(&mut self, line: &'a str, speaker: &mut Option<(&'a str, u32)>) {
        let result = regex!(
            r"^test (.+?)(?: - (?:should panic|compile(?: fail)?))? \.\.\. (?:(ignored)|(FAILED))?"
        );
        if let Some(heading) = line.strip_prefix("---- ")
            && let Some(name) = heading.strip_suffix(" stdout ----")
        {
            *speaker = Some(test_key(name));
        } else if line == "failures:" || line == "successes:" {
            *speaker = None;
        } else if let Some(key) = speaker
            && let Some(test) = self.tests.get_mut(key)
        {
            test.output += line;
            test.output.push('\n');
        } else if regex!(r"^running \d+ tests?$").is_match(line) {
            self.open += 1;
        } else if line.starts_with("test result: ") {
            self.open -= 1;
            if let Some(found) = regex!(r"(\d+) failed").captures(line) {
                self.counted_failures += found[1].parse().unwrap_or(1);
            }
        } else if regex!(r"^error: (doc)?test failed, to rerun").is_match(line) {
            self.failed = true;
        } else if let Some(found) = result.captures(line)
            && let Some(name) = found.get(1)
        {
            // With `--nocapture`, a test's own output stands where its result would.
            let status = match (found.get(2), found.get(3)) {
                (Some(_), _) => Status::Skipped,
                (_, Some(_)) => Status::Failed,
                _ => Status::Passed,
            };
            let test = self.tests.entry(test_key(name.as_str())).or_insert(Test {
                status,
                output: String::new(),
            });
            test.status = test.status.max(status);
        } else if let Some(name) = line.strip_prefix("    ")
            && let Some(test) = self.tests.get_mut(&test_key(name))
        {
            // The closing list of failures.
            test.status = Status::Failed;
        }
    }

    fn add_to(&self, report: &mut TestReport) {
        let mut failures = 0;
        for ((name, _), test) in &self.tests {
            failures += usize::from(test.status == Status::Failed);
            let outcome = Outcome::new(self.unit, name, test.status, &test.output);
            report.outcomes.push(outcome.at(&self.place));
        }
        if self.open > 0 {
            report.broke_off(self.unit, "the program ended before its tests did");
        } else if failures < self.counted_failures || (self.failed && failures == 0) {
            report.error_outside_tests(self.unit, "it failed, and named no test for that");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(root: &str, result: &str) -> String {
        format!(
            "     Running {root} (target/debug/deps/shop-0123456789abcdef)\n\
             running 1 test\ntest works ... {result}\ntest result: done\n"
        )
    }

    #[test]
    fn namesakes_in_two_targets_stay_apart() {
        let output = target("unittests src/lib.rs", "FAILED")
            + &target("unittests src/main.rs", "ok")
            + &target("unittests src/main.rs", "ok");
        assert_eq!(
            read(&output).unwrap().lines(),
            [
                "Failed src/lib.rs::shop|works",
                "Passed src/main.rs::shop|works",
                "Passed src/main.rs (2)::shop|works"
            ]
        );
    }

    #[test]
    fn two_examples_of_one_item_stay_apart_in_the_order_of_their_lines() {
        let output = "   Doc-tests shop\nrunning 2 tests\ntest src/lib.rs - f (line 10) ... ok\n\
            test src/lib.rs - f (line 9) ... FAILED\ntest result: FAILED. 1 passed; 1 failed\n";
        let name = "Doc-tests shop|src/lib.rs - f";
        assert_eq!(
            read(output).unwrap().lines(),
            [format!("Failed {name}"), format!("Passed {name}")]
        );
    }

    #[test]
    fn a_target_that_fails_in_no_test_is_a_gap() {
        let output = target("tests/it.rs", "ok") + "error: test failed, to rerun pass `--test it`";
        assert_eq!(read(&output).unwrap().lines()[1], "ErrorOutsideTests shop");
    }
}
