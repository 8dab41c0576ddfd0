//! What a single line does, by the idioms that the languages list.

use crate::language::{Idioms, LANGUAGES};
use regex::bytes::{Regex, RegexBuilder};
use std::sync::LazyLock;

/// The idioms are ASCII, and compile several times faster without Unicode.
fn any_of(flags: &str, list: fn(&Idioms) -> &'static [&'static str]) -> Regex {
    let lists = LANGUAGES.iter().map(|language| list(&language.idioms));
    let patterns: Vec<_> = lists.flatten().copied().collect();
    RegexBuilder::new(&format!("(?{flags}){}", patterns.join("|")))
        .unicode(false)
        .build()
        .expect("fixed patterns")
}

/// Whether the line asks if a test runner is there.
pub fn detects_runner(line: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| any_of("x", |idioms| idioms.detects_runner));
    PATTERN.is_match(line.as_bytes())
}

/// Whether the line lets a run succeed when tests fail or none ran.
pub fn ignores_failures(line: &str) -> bool {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| any_of("xi", |idioms| idioms.ignores_failures));
    PATTERN.is_match(line.as_bytes())
}

/// Whether the line ends the process with success.
pub fn exits_with_success(line: &str) -> bool {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| any_of("x", |idioms| idioms.exits_with_success));
    PATTERN.is_match(line.as_bytes())
}

/// Whether the line checks something in a documentation example.
pub fn is_example_check(line: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| any_of("x", |idioms| idioms.example_check));
    PATTERN.is_match(line.trim().as_bytes())
}
