//! The `{{name}}` tokens of a prompt.

use regex::{Captures, Regex};
use std::sync::LazyLock;

pub(super) const MEMBER_TOKENS: [&str; 11] = [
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
pub(super) const CHAIR_TOKENS: [&str; 6] = [
    "task",
    "taskId",
    "branch",
    "base_branch",
    "repo_root",
    "member_verdicts",
];

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{ *([A-Za-z_][A-Za-z0-9_]*) *\}\}").expect("a fixed pattern"));

pub struct Token<'a> {
    pub name: &'a str,
    pub(super) offset: usize,
}

pub fn tokens(prompt: &str) -> impl Iterator<Item = Token<'_>> {
    let names = TOKEN.captures_iter(prompt).filter_map(|found| found.get(1));
    names.map(|name| Token {
        name: name.as_str(),
        offset: name.start(),
    })
}

/// Fills in one pass, so that a token inside a value stays text.
pub fn fill(prompt: &str, value: impl Fn(&str) -> String) -> String {
    TOKEN
        .replace_all(prompt, |found: &Captures| value(&found[1]))
        .into_owned()
}
