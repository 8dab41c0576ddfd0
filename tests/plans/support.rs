//! Short ways to set a repository up, edit it and judge it.

use serde_json::Value;
use yoke_testkit::cloverleaf::{self, borrowed};
use yoke_testkit::{Ran, Scratch, yoke};

pub(crate) use yoke_testkit::plans::{INDEX, PRD, folder, passing, plan, plan_path, story};

pub(crate) const NOTHING: [&str; 0] = [];

pub(crate) fn repository(files: &[(String, String)]) -> Scratch {
    Scratch::with(&borrowed(files))
}

/// A folder with these files, and no git.
pub(crate) fn on_disk(files: &[(String, String)]) -> Scratch {
    let scratch = Scratch::folder();
    for (path, text) in files {
        scratch.write(path, text);
    }
    scratch
}

pub(crate) fn with_stories(stories: &[String]) -> Scratch {
    Scratch::with(&[(PRD, &stories.concat())])
}

pub(crate) fn with_tasks(tasks: &[Value]) -> Scratch {
    repository(&cloverleaf::tree(
        &[tasks, &[cloverleaf::rfc(cloverleaf::RFC, "approved")]].concat(),
    ))
}

/// Replaces the first `from` in a file, which must hold one.
#[track_caller]
pub(crate) fn edit(scratch: &Scratch, path: &str, from: &str, to: &str) {
    let text = scratch.read(path);
    assert!(text.contains(from), "{path} holds no {from:?}");
    scratch.write(path, text.replacen(from, to, 1));
}

/// The checks that concern plans, as JSON.
pub(crate) fn check_with(scratch: &Scratch, args: &[&str]) -> Ran {
    yoke!(scratch).run(
        &[
            &[
                "check",
                "--format",
                "json",
                "--only",
                "policy,work,prd,plan,scope",
            ],
            args,
        ]
        .concat(),
    )
}

pub(crate) fn check(scratch: &Scratch) -> Ran {
    check_with(scratch, &[])
}

/// Commits what is on disk, with a file of code beside it, and judges the branch.
pub(crate) fn commit_and_check(scratch: &Scratch) -> Ran {
    scratch.commit_files("Work", &[("work.txt", "work\n")]);
    check(scratch)
}

/// The one finding of this rule.
#[track_caller]
pub(crate) fn finding(ran: &Ran, rule: &str) -> Value {
    let found: Vec<_> = ran
        .findings()
        .into_iter()
        .filter(|finding| finding["rule"] == rule)
        .collect();
    assert_eq!(found.len(), 1, "expected one {rule} in:\n{}", ran.text());
    found[0].clone()
}

/// The text of the line on disk that a finding points at.
#[track_caller]
pub(crate) fn line_of(scratch: &Scratch, finding: &Value) -> String {
    let text = scratch.read(finding["path"].as_str().unwrap());
    let line = finding["line"]
        .as_u64()
        .unwrap_or_else(|| panic!("no line in {finding}"));
    text.lines()
        .nth(line as usize - 1)
        .unwrap_or_default()
        .to_owned()
}

/// An edit that breaks a rule: (text, its replacement, the rule, part of the message, part of the line named).
pub(crate) type Fault<'a> = (&'a str, &'a str, &'a str, &'a str, &'a str);

/// Makes each edit to `path` in turn. `command` must pass before it, and report the fault after it.
#[track_caller]
pub(crate) fn assert_faults(scratch: &Scratch, command: &[&str], path: &str, faults: &[Fault]) {
    let run = || yoke!(scratch).run(&[command, &["--format", "json"]].concat());
    run().exits(0);
    let clean = scratch.read(path);
    let mut missed = Vec::new();
    for (from, to, rule, message, line) in faults {
        edit(scratch, path, from, to);
        let ran = run();
        let fits = |finding: &Value| {
            (finding["rule"] == *rule && finding["severity"] == "error")
                && finding["message"].as_str().unwrap().contains(message)
                && line_of(scratch, finding).contains(line)
        };
        if ran.code != 1 || !ran.findings().iter().any(fits) {
            missed.push(format!(
                "{to:?} should give {rule}, {message:?}, at {line:?}, but gave:\n{}",
                ran.text()
            ));
        }
        scratch.write(path, &clean);
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}

/// Makes each edit to `path` in turn. `command` must still pass.
#[track_caller]
pub(crate) fn assert_allowed(
    scratch: &Scratch,
    command: &[&str],
    path: &str,
    edits: &[(&str, &str)],
) {
    let clean = scratch.read(path);
    let mut refused = Vec::new();
    for (from, to) in edits {
        edit(scratch, path, from, to);
        let ran = yoke!(scratch).run(command);
        if ran.code != 0 {
            refused.push(format!("{to:?} should pass, but gave:\n{}", ran.text()));
        }
        scratch.write(path, &clean);
    }
    assert!(refused.is_empty(), "{}", refused.join("\n"));
}

/// Each finding as `severity rule`, the notes too, sorted.
pub(crate) fn with_notes(ran: &Ran) -> Vec<String> {
    let named = |found: &Value| {
        ["severity", "rule"]
            .map(|key| found[key].as_str().unwrap())
            .join(" ")
    };
    let mut all: Vec<_> = ran.findings().iter().map(named).collect();
    all.sort();
    all
}
