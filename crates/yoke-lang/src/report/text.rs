//! The runners that report in their output: unittest, cargo test, go test and TAP.

use super::{Outcome, Status, TestReport};
use lazy_regex::regex;
use serde::Deserialize;
use std::collections::BTreeMap;

pub(super) fn unittest(output: &str) -> Option<TestReport> {
    let place = |method: &str, dotted: &str, status, message: &str| {
        if dotted.starts_with("unittest.loader.") {
            let module = dotted.splitn(4, '.').nth(3).unwrap_or(method);
            let status = if status == Status::Failed {
                Status::Unstarted
            } else {
                Status::Skipped
            };
            return Outcome::new(module, "", status, message)
                .in_file(Some(&format!("{}.py", module.replace('.', "/"))));
        }
        let class = dotted
            .strip_suffix(method)
            .and_then(|class| class.strip_suffix('.'))
            .unwrap_or(dotted);
        let (module, class) = class.rsplit_once('.').unwrap_or((class, ""));
        let fixture = status == Status::Failed
            && (method.starts_with("setUp") || message.contains(", in setUp\n"));
        let status = if fixture { Status::Unstarted } else { status };
        let name = if method.starts_with("setUp") {
            String::new()
        } else {
            format!("{class}::{method}")
        };
        Outcome::new(module, &name, status, message)
            .in_file(Some(&format!("{}.py", module.replace('.', "/"))))
    };
    let started =
        regex!(r"(?m)^([\w.]+) \(([\w.]+)\)(?:\n.*?)? \.\.\. ?(skipped|expected failure)?")
            .captures_iter(output);
    let mut outcomes: Vec<_> = started
        .map(|test| {
            place(
                &test[1],
                &test[2],
                if test.get(3).is_some() {
                    Status::Skipped
                } else {
                    Status::Passed
                },
                "",
            )
        })
        .collect();
    for section in regex!(r"(?m)^={70}\n").split(output).skip(1) {
        if let Some(test) =
            regex!(r"^(?:FAIL|ERROR|UNEXPECTED SUCCESS): ([\w.]+) \(([\w.]+)\)").captures(section)
        {
            let message = section.split(&"-".repeat(70)).nth(1).unwrap_or("");
            outcomes.push(place(&test[1], &test[2], Status::Failed, message));
        }
    }
    let finished = regex!(r"(?m)^Ran \d+ tests? in ").is_match(output);
    (finished || !outcomes.is_empty()).then_some(TestReport {
        outcomes,
        unfinished: !finished,
    })
}

pub(super) fn cargo(output: &str) -> Option<TestReport> {
    let heading =
        regex!(r"^\s+(?:Running .*[(/]([\w-]+)-[0-9a-f]{16}(?:\.exe)?\)|(Doc-tests \S+))$");
    let result = regex!(
        r"^test (.+?)(?: \(line \d+\))?(?: - (?:should panic|compile(?: fail)?))? \.\.\. (?:(ignored)|(FAILED))?"
    );
    let said = regex!(r"^---- (.+?)(?: \(line \d+\))? stdout ----$");
    let mut tests: BTreeMap<(&str, &str), (Status, String)> = BTreeMap::new();
    let (mut unit, mut speaker, mut open, mut seen) = ("", None, 0, false);
    for line in output.lines() {
        if let Some(found) = heading.captures(line) {
            unit = found
                .get(1)
                .or(found.get(2))
                .map_or("", |name| name.as_str());
        } else if let Some(name) = said.captures(line).and_then(|found| found.get(1)) {
            // With `--nocapture`, a test's own output stands where its result would.
            speaker = Some(name.as_str());
        } else if line == "failures:" || line == "successes:" {
            speaker = None;
        } else if let Some(test) = speaker.and_then(|name| tests.get_mut(&(unit, name))) {
            test.1 += &format!("{line}\n");
        } else if regex!(r"^running \d+ tests?$").is_match(line) {
            (open, seen) = (open + 1, true);
        } else if line.starts_with("test result: ") {
            open -= 1;
        } else if let Some((found, name)) = result
            .captures(line)
            .and_then(|found| found.get(1).map(|name| (found, name)))
        {
            let status = [(2, Status::Skipped), (3, Status::Failed)]
                .into_iter()
                .find(|(group, _)| found.get(*group).is_some());
            let test = tests
                .entry((unit, name.as_str()))
                .or_insert((Status::Skipped, String::new()));
            test.0 = test
                .0
                .max(status.map_or(Status::Passed, |(_, status)| status));
        } else if let Some(test) = line
            .strip_prefix("    ")
            .and_then(|name| tests.get_mut(&(unit, name)))
        {
            // The closing list of failures.
            test.0 = Status::Failed;
        }
    }
    let mut outcomes: Vec<_> = tests
        .iter()
        .map(|((unit, name), (status, said))| Outcome::new(unit, name, *status, said))
        .collect();
    if let Some(error) = regex!(r"(?m)^error(\[E\d+\])?: ")
        .find(output)
        .filter(|_| output.contains("error: could not compile"))
    {
        outcomes.push(Outcome::new(
            "build",
            "",
            Status::Unstarted,
            &output[error.start()..],
        ));
        seen = true;
    }
    seen.then_some(TestReport {
        outcomes,
        unfinished: open > 0,
    })
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct GoEvent {
    action: String,
    package: String,
    test: String,
    output: String,
}

fn go_event(line: &str) -> Option<GoEvent> {
    line.starts_with('{')
        .then(|| serde_json::from_str(line).ok())
        .flatten()
        .filter(|event: &GoEvent| !event.action.is_empty())
}

/// What `go test` would have printed without `-json`.
pub fn go_output(output: &str) -> String {
    let plain = output
        .lines()
        .map(|line| go_event(line).map_or_else(|| format!("{line}\n"), |event| event.output));
    plain.filter(|line| !line.starts_with("=== ")).collect()
}

pub(super) fn go(output: &str) -> Option<TestReport> {
    let mut tests: BTreeMap<(String, String), (Option<Status>, String)> = BTreeMap::new();
    let mut build = String::new();
    for line in output.lines() {
        let Some(event) = go_event(line).filter(|event| !event.package.is_empty()) else {
            build += &go_output(line);
            // Before Go 1.24, a failed build is not an event.
            if let Some(found) = regex!(r"^FAIL\s+(\S+) \[(build|setup) failed\]").captures(line) {
                tests.insert(
                    (found[1].into(), String::new()),
                    (Some(Status::Failed), line.into()),
                );
            }
            continue;
        };
        let test = tests.entry((event.package, event.test)).or_default();
        match event.action.as_str() {
            "pass" => test.0 = test.0.max(Some(Status::Passed)),
            "fail" => test.0 = Some(Status::Failed),
            "skip" => test.0 = test.0.max(Some(Status::Skipped)),
            _ if !event.output.starts_with("=== ") => test.1 += &event.output,
            _ => {}
        }
    }
    let mut report = TestReport::default();
    for ((package, name), (status, said)) in &tests {
        let prefix = if name.is_empty() {
            String::new()
        } else {
            format!("{name}/")
        };
        let below = tests.range((package.clone(), prefix.clone())..);
        let mut below =
            below.take_while(|((own, inner), _)| own == package && inner.starts_with(&prefix));
        match status {
            // A parent fails with its subtests, and a package with its tests.
            Some(Status::Failed)
                if below.any(|((_, inner), test)| inner != name && test.0 == *status) => {}
            Some(Status::Failed) if name.is_empty() => {
                report.outcomes.push(Outcome::new(
                    package,
                    "",
                    Status::Unstarted,
                    &format!("{build}{said}"),
                ));
            }
            Some(status) if !name.is_empty() => report
                .outcomes
                .push(Outcome::new(package, name, *status, said)),
            None if !name.is_empty() && !name.starts_with("Benchmark") => report.unfinished = true,
            _ => {}
        }
    }
    (!tests.is_empty()).then_some(report)
}

/// TAP, with the nesting and the YAML blocks of node:test.
pub(super) fn tap(output: &str) -> Option<TestReport> {
    let point = regex!(r"^( *)(not )?ok \d+(?: -)? ?(.*?)( # (?i:SKIP|TODO).*)?$");
    let lines: Vec<_> = output[regex!(r"(?m)^TAP version \d+$").find(output)?.start()..]
        .lines()
        .collect();
    let (mut outcomes, mut groups, mut comments) = (Vec::new(), Vec::<&str>::new(), String::new());
    let mut yaml_until = 0;
    for (index, line) in lines.iter().enumerate() {
        let depth = (line.len() - line.trim_start().len()) / 4;
        if index < yaml_until {
            continue;
        } else if let Some(name) = line.trim_start().strip_prefix("# Subtest: ") {
            groups.truncate(depth);
            groups.push(name);
        } else if let Some(comment) = line.strip_prefix("# ") {
            comments += &format!("{comment}\n");
        } else if let Some(found) = point.captures(line) {
            let rest = &lines[index + 1..];
            let has_yaml = rest.first().is_some_and(|line| line.trim() == "---");
            let end = format!("{}  ...", &found[1]);
            let length = if has_yaml {
                rest.iter()
                    .position(|line| *line == end)
                    .unwrap_or(rest.len())
            } else {
                0
            };
            let yaml = rest[..length].join("\n");
            yaml_until = index + 1 + length;
            let name = groups
                .iter()
                .take(depth)
                .copied()
                .chain([&found[3]])
                .collect::<Vec<_>>()
                .join(" > ");
            let file = regex!(r"location: '(.*):\d+:\d+'")
                .captures(&yaml)
                .map(|place| place[1].to_owned());
            let is_file = depth == 0 && regex!(r"^\S+\.[cm]?[jt]sx?$").is_match(&name);
            let is_group =
                yaml.contains("type: 'suite'") || yaml.contains("failureType: 'subtestsFailed'");
            let status = match (found.get(4), found.get(2)) {
                (Some(_), _) => Status::Skipped,
                (None, Some(_))
                    if yaml.contains("'hookFailed'") || yaml.contains("'cancelledByParent'") =>
                {
                    Status::Unstarted
                }
                (None, Some(_)) => Status::Failed,
                (None, None) => Status::Passed,
            };
            let said = std::mem::take(&mut comments);
            if is_file && status == Status::Failed {
                outcomes
                    .push(Outcome::new(&name, "", Status::Unstarted, &said).in_file(Some(&name)));
            } else if !is_file
                && (!is_group || (status > Status::Passed && !yaml.contains("'subtestsFailed'")))
            {
                let error = yaml.find("error:").map_or(&*yaml, |at| &yaml[at..]);
                outcomes.push(
                    Outcome::new("", &name.replace("\\#", "#"), status, error)
                        .in_file(file.as_deref()),
                );
            }
        }
    }
    Some(TestReport {
        outcomes,
        unfinished: !lines.iter().any(|line| regex!(r"^1\.\.\d+").is_match(line)),
    })
}
