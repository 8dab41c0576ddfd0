//! Added lines that let a test run succeed whatever the tests say.

use crate::CheckInput;
use lazy_regex::regex;
use std::cell::LazyCell;
use std::collections::HashSet;
use yoke_core::change::{FileChange, Hunk};
use yoke_core::domain::{Finding, Message};
use yoke_core::policy::stacks::Role;
use yoke_core::rules;
use yoke_lang::{SourceFile, idioms};

pub(super) fn ignored_failures(input: &CheckInput) -> Vec<Finding> {
    let mut findings = Vec::new();
    for file in &input.change.files {
        let role = input.policy.tests.role(file.path());
        let is_skipped = role == Role::Source || (role == Role::Inert && !is_workflow(file));
        if !is_skipped {
            findings.extend(in_file(input, file, role));
        }
    }
    findings
}

fn in_file(input: &CheckInput, file: &FileChange, role: Role) -> Vec<Finding> {
    let moved: HashSet<_> = file.removed().map(|line| line.text.trim()).collect();
    let code = LazyCell::new(|| lines_of_code(input, file.path()));
    let mut findings = Vec::new();
    for hunk in file.hunks() {
        let in_test_step = is_workflow(file) && mentions_tests(hunk);
        for line in &hunk.lines {
            let (None, Some(number)) = (line.old, line.new) else {
                continue;
            };
            let text = line.text.trim();
            if moved.contains(text) || !lets_failures_pass(text, role, in_test_step) {
                continue;
            }
            // A test may well quote such a line. If the file cannot be read, the line counts as it stands.
            if role == Role::Test
                && let Some(code) = code.get((number as usize).saturating_sub(1))
                && !lets_failures_pass(code.trim(), role, in_test_step)
            {
                continue;
            }
            let message = Message::keyed(
                text,
                "This line lets a test run succeed when tests fail or none ran. Remove it.",
            );
            let finding = Finding::new(rules::TDD_FAILURES_IGNORED, message);
            findings.push(finding.at(file.path(), number));
        }
    }
    findings
}

/// The lines of the head's file without comments and strings; none if it cannot be read.
fn lines_of_code(input: &CheckInput, path: &str) -> Vec<String> {
    let Ok(Some(text)) = input.change.after.text(path) else {
        return Vec::new();
    };
    let code = SourceFile::parse(path, &text).code().without_literals();
    code.lines().map(str::to_owned).collect()
}

/// `line` is trimmed.
fn lets_failures_pass(line: &str, role: Role, in_test_step: bool) -> bool {
    if line.starts_with('#') || line.starts_with("//") {
        return false;
    }
    idioms::ignores_failures(line)
        || (matches!(role, Role::Test | Role::Runner) && idioms::exits_with_success(line))
        || (in_test_step
            && regex!(r"^[ \t-]*(continue-on-error|allow_failure):[ \t]*true").is_match(line))
}

fn is_workflow(file: &FileChange) -> bool {
    file.path().ends_with(".yml") || file.path().ends_with(".yaml")
}

fn mentions_tests(hunk: &Hunk) -> bool {
    let word = regex!(r"(?i-u)test|spec|jest|tox");
    hunk.lines.iter().any(|line| word.is_match(&line.text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_counts_by_where_it_stands() {
        assert!(lets_failures_pass("pytest || true", Role::Manifest, false));
        assert!(!lets_failures_pass(
            "# pytest || true",
            Role::Manifest,
            false
        ));
        assert!(lets_failures_pass("os.Exit(0)", Role::Test, false));
        assert!(!lets_failures_pass("os.Exit(0)", Role::Other, false));
        assert!(lets_failures_pass(
            "continue-on-error: true",
            Role::Inert,
            true
        ));
        assert!(!lets_failures_pass(
            "continue-on-error: true",
            Role::Inert,
            false
        ));
    }
}
