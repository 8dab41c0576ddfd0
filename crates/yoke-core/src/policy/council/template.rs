//! The `{{name}}` tokens of a prompt.

use regex::{Captures, Regex};
use std::sync::LazyLock;

pub const MEMBER_TOKENS: [&str; 11] = [
    "task",
    "taskId",
    "branch",
    "base_branch",
    "repo_root",
    "diff",
    "test_rules",
    "qa_rules",
    "affected_routes",
    "ui_review_config",
    "preview_port",
];
pub const CHAIR_TOKENS: [&str; 6] = [
    "task",
    "taskId",
    "branch",
    "base_branch",
    "repo_root",
    "member_verdicts",
];

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{ *([A-Za-z_][A-Za-z0-9_]*) *\}\}").expect("a fixed pattern"));

/// Each token's offset and name.
pub fn tokens(prompt: &str) -> impl Iterator<Item = (usize, &str)> {
    TOKEN
        .captures_iter(prompt)
        .filter_map(|found| found.get(1))
        .map(|name| (name.start(), name.as_str()))
}

/// Fills in one pass, so that a token inside a value stays text.
pub fn fill(prompt: &str, value: impl Fn(&str) -> String) -> String {
    TOKEN
        .replace_all(prompt, |found: &Captures| value(&found[1]))
        .into_owned()
}
