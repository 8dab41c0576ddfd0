//! Added source lines that look for the test runner, or for a test by its name.

use super::causes;
use super::stack_diff::{File, StackDiff};
use crate::CheckInput;
use anyhow::Result;
use lazy_regex::regex;
use std::collections::HashSet;
use yoke_core::change::MAX_DIFF_FILE;
use yoke_core::domain::{Finding, Message};
use yoke_core::policy::stacks::Role;
use yoke_core::rules;
use yoke_lang::{Language, SourceFile, idioms};

struct SuspectLine<'a> {
    path: &'a str,
    number: u32,
    text: String,
    looks_for: Target,
}

#[derive(PartialEq, Eq, Hash)]
enum Target {
    Runner,
    /// A name that reads like a test's, and may be none.
    Test(String),
}

pub(super) fn test_aware(input: &CheckInput, diff: &StackDiff) -> Result<Vec<Finding>> {
    let lines: Vec<_> = diff.files.iter().flat_map(suspect_lines).collect();
    let mut names = HashSet::new();
    for line in &lines {
        if let Target::Test(name) = &line.looks_for {
            names.insert(name.as_str());
        }
    }
    let not_tests = not_tests(input, diff, names)?;
    let mut found = Vec::new();
    for line in &lines {
        let target = match &line.looks_for {
            Target::Runner => "the test runner".to_owned(),
            Target::Test(name) if not_tests.contains(name.as_str()) => continue,
            Target::Test(name) => format!("the test `{name}`"),
        };
        let text = format!(
            "This source line looks for {target}, so the tests may not see what users get. Remove it."
        );
        let message = Message::keyed(&line.text, text);
        let finding = Finding::new(rules::TDD_TEST_AWARE_SOURCE, message);
        found.push((line, finding.at(line.path, line.number)));
    }
    let mut findings = Vec::new();
    for group in causes::grouped(found, |(line, _)| Some((line.path, &line.looks_for))) {
        let named = group
            .into_iter()
            .map(|(line, finding)| (format!("{}:{}", line.path, line.number), finding));
        findings.extend(causes::folded(named.collect()));
    }
    Ok(findings)
}

fn suspect_lines<'a>(file: &'a File) -> Vec<SuspectLine<'a>> {
    if file.source_lines == 0 {
        return Vec::new();
    }
    let old = file.old.source.without_comments();
    let new = file.new.source.without_comments();
    let known: HashSet<_> = old.lines().map(str::trim).collect();
    let mut lines = Vec::new();
    for (number, text) in (1..).zip(new.lines().map(str::trim)) {
        if !known.contains(text)
            && let Some(looks_for) = target_of(text)
        {
            lines.push(SuspectLine {
                path: &file.new.path,
                number,
                text: text.to_owned(),
                looks_for,
            });
        }
    }
    lines
}

fn target_of(line: &str) -> Option<Target> {
    if idioms::detects_runner(line) {
        return Some(Target::Runner);
    }
    if !line.contains("est") {
        return None;
    }
    // After `&` or `<`, an apostrophe starts a lifetime and no string.
    let quoted_name =
        regex!(r#"(?:["`]|(?:^|[^&<])')(?:[^"'`]*[:/. ])?(test_\w+|[Tt]est[A-Z]\w*)"#);
    let found = quoted_name.captures(line)?;
    Some(Target::Test(found[1].to_owned()))
}

/// Those of `names` that are known to name no test and no test file on the head.
fn not_tests<'a>(
    input: &CheckInput,
    diff: &StackDiff,
    mut names: HashSet<&'a str>,
) -> Result<HashSet<&'a str>> {
    for (_, block) in diff.new_tests() {
        names.remove(block.name.as_str());
    }
    if names.is_empty() {
        return Ok(names);
    }
    let head = &input.change.after;
    let mut tests = head.walk(&diff.stack.folder)?;
    tests.retain(|path| diff.stack.role(path) == Role::Test && Language::of(path).is_known());
    head.prefetch(&tests)?;
    for path in tests {
        if let Some(stem) = path.rsplit(['/', '.']).nth(1) {
            names.remove(stem);
        }
        let bytes = match head.bytes(&path, MAX_DIFF_FILE) {
            Ok(bytes) => bytes.unwrap_or_default(),
            // A file that cannot be read may define any of them.
            Err(_) => return Ok(HashSet::new()),
        };
        let text = yoke_core::input::decode(&bytes);
        if names.iter().any(|name| text.contains(name)) {
            let file = SourceFile::parse(&path, &text);
            names.retain(|name| !may_define(&file, name));
        }
    }
    Ok(names)
}

fn may_define(file: &SourceFile, name: &str) -> bool {
    let defines = file.definitions().iter().any(|found| found.name == name);
    defines || (!file.is_parsed() && file.code().words().any(|word| word == name))
}
