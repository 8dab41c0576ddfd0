//! Whether two runs failed for one reason. A test is known by its identity; the failure of a file
//! or of the command has only what it printed.

use super::lookup::is_command;
use crate::run_result::RunResult;
use lazy_regex::regex;
use std::collections::HashMap;
use yoke_core::domain::run_gap::GapKind;
use yoke_lang::report::{Outcome, Status, TestId, leaf};

/// Past this many new tests, their titles are not told from complaints, which can only blame more.
const MAX_NEW_TITLES: usize = 500;

/// Whether two failures of one test have the same message, times and addresses aside.
pub(super) fn reads_alike(one: &Outcome, other: &Outcome) -> bool {
    let varying = regex!(r"0x[0-9a-f]+|[\d.]+ ?m?s\b|duration_ms: \S+");
    varying.replace_all(&one.message, "") == varying.replace_all(&other.message, "")
}

/// Whether `id`, which fails in both runs, fails in more ways on the head: a test in a further
/// subtest, a unit or the command with a further complaint. An old one must not cover for a new one.
pub(super) fn is_new(id: &TestId, head: &RunResult, base: &RunResult) -> bool {
    let (Some(on_head), Some(on_base)) = (head.outcomes.get(id), base.outcomes.get(id)) else {
        return true;
    };
    if id.is_named() {
        return !on_base.fails_wherever(on_head);
    }
    // Where nothing passes there is nothing to cover for, and the command is what needs mending.
    if head.run.passed == 0 {
        return false;
    }
    let new_titles: Vec<&str> = head
        .outcomes
        .iter()
        .filter(|(id, test)| test.status == Status::Passed && !base.outcomes.contains_key(id))
        .map(|(id, _)| leaf(&id.name))
        .take(MAX_NEW_TITLES)
        .collect();
    let has_new_gap = head
        .gaps
        .iter()
        .any(|gap| gap.kind == GapKind::ErrorOutsideTests && !base.gaps.contains(gap));
    (has_new_gap && is_command(id))
        || has_more_complaints(&on_head.message, &on_base.message, &new_titles)
}

/// `new_titles` are those of tests that pass, whose lines may well speak of errors.
fn has_more_complaints(head: &str, base: &str, new_titles: &[&str]) -> bool {
    let mut known: HashMap<String, usize> = HashMap::new();
    for line in base.lines().filter(|line| is_complaint(line)) {
        *known.entry(without_numbers(line)).or_default() += 1;
    }
    for line in head.lines().filter(|line| is_complaint(line)) {
        match known.get_mut(&without_numbers(line)) {
            Some(count) if *count > 0 => *count -= 1,
            _ if new_titles.iter().any(|title| line.contains(title)) => {}
            _ => return true,
        }
    }
    false
}

fn is_complaint(line: &str) -> bool {
    regex!(r"(?i)error|fail|exception|panic|unhandled|reject|problem|^\S+:\d+:").is_match(line)
}

/// Line numbers, counts and times shift with any change, and padding with them.
fn without_numbers(line: &str) -> String {
    regex!(r"0x[0-9a-f]+|yoke-\w+|\.tmp\w+|[\d.\s=_-]+")
        .replace_all(line, "")
        .into_owned()
}

#[cfg(test)]
mod tests {
    use super::has_more_complaints;

    const OLD: &str = "3 passed in 0.1s\nError: no socket\n  at a.js:3\n";

    #[test]
    fn an_old_error_on_another_line_is_not_new() {
        let head = "ok - rejects a bad price\n4 passed in 0.25s\nError: no socket\n  at a.js:14\n";
        assert!(!has_more_complaints(head, OLD, &["rejects a bad price"]));
    }

    #[test]
    fn a_further_error_is_new_though_it_reads_like_the_old_one() {
        for further in ["TypeError: x is null", "Error: no socket", "a.py:1:1: F401"] {
            assert!(has_more_complaints(&format!("{OLD}{further}"), OLD, &[]));
        }
    }
}
