//! What a single line does, by the idioms that the languages list.

use crate::language::{Idioms, LANGUAGES};
use regex::bytes::{Regex, RegexBuilder};
use std::ops::Range;
use std::sync::LazyLock;

/// The idioms are ASCII, and compile several times faster without Unicode.
fn any_of(flags: &str, list: fn(&Idioms) -> &'static [&'static str]) -> Regex {
    between("", flags, list, "")
}

fn between(
    before: &str,
    flags: &str,
    list: fn(&Idioms) -> &'static [&'static str],
    after: &str,
) -> Regex {
    let lists = LANGUAGES.iter().map(|language| list(&language.idioms));
    let patterns: Vec<_> = lists.flatten().copied().collect();
    RegexBuilder::new(&format!("{before}(?{flags}:{}){after}", patterns.join("|")))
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

/// Whether the line changes something that outlives the test that does it.
pub fn changes_global_state(line: &str) -> bool {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| any_of("x", |idioms| idioms.changes_global_state));
    PATTERN.is_match(line.as_bytes())
}

/// Whether the line only opens or closes a group of tests, or is a remark.
pub fn only_groups_tests(line: &str) -> bool {
    static OPENS: LazyLock<Regex> = LazyLock::new(|| any_of("x", |idioms| idioms.opens_group));
    // A build constraint or an annotation looks like a remark, and decides which tests run.
    if line.contains("+build") || line.contains('@') {
        return false;
    }
    OPENS.is_match(line.as_bytes())
        || lazy_regex::regex!(r"^\s*([)}\];]+|end|(# |// ).*)$").is_match(line)
}

/// The name that the line defines or assigns to.
pub fn defined_name(line: &str) -> Option<&str> {
    let definition = lazy_regex::regex!(
        r"(?x) ^\s* (?: (?:(?:pub|public|private|protected|static|async|export)\s+)*
        (?:def|fn|func(?:\s*\([^)]*\))?|function|class|struct|type|const|let|var)\s+(\w+) | (\w+)\s*=[^=] )"
    );
    let found = definition.captures(line)?;
    Some(found.get(1).or(found.get(2))?.as_str())
}

/// The name that the line gives to a single test which may be skipped: `const onLinux = isLinux ? it : it.skip`.
pub fn conditional_test_name(line: &str) -> Option<&str> {
    let definition = lazy_regex::regex!(
        r"^\s*const (\w+) = [!\w.]+ \? (it : it\.skip|test : test\.skip|it\.skip : it|test\.skip : test);?\s*$"
    );
    Some(definition.captures(line)?.get(1)?.as_str())
}

/// Whether this line of a runner's output reports a syntax error.
pub fn reports_syntax_error(line: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| any_of("x", |idioms| idioms.syntax_error));
    // Runners put `#` or `E` before what they quote.
    let line = line.trim_start_matches([' ', '\t', '#', 'E']);
    // Node calls an export that is missing a syntax error.
    !line.contains("export")
        && PATTERN
            .find(line.as_bytes())
            .is_some_and(|found| found.start() == 0)
}

/// Whether the line of a failure says that some code is not there.
pub fn says_code_is_missing(line: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| any_of("x", |idioms| idioms.lacks_code));
    PATTERN.is_match(line.as_bytes())
}

/// Whether the command starts a linter, a formatter or a type checker.
pub(crate) fn starts_checker(command: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| any_of("x", |idioms| idioms.checkers));
    PATTERN.find(command.as_bytes()).is_some_and(|found| {
        found.start() == 0 && matches!(command.as_bytes().get(found.end()), None | Some(b' '))
    })
}

/// Where `code`, which has no comments or strings, can make a test fail.
pub fn ways_to_fail(code: &str) -> impl Iterator<Item = usize> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| any_of("x", |idioms| idioms.can_fail));
    PATTERN
        .find_iter(code.as_bytes())
        .map(|found| found.start())
}

/// The calls that only log in `code`, which has no comments or strings.
pub fn log_calls(code: &str) -> impl Iterator<Item = Range<usize>> {
    const OWNERS: &str = r"(?:\$?\w+(?:\.|->|::))*\b";
    const ARGUMENTS: &str = r#"(?:\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)| "[^\n]*)"#;
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| between(OWNERS, "x", |idioms| idioms.logs, ARGUMENTS));
    PATTERN
        .find_iter(code.as_bytes())
        .map(|found| found.range())
}

/// Whether the word only returns, or spells a constant.
pub fn is_plain_word(word: &str) -> bool {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| between("^", "x", |idioms| idioms.plain_words, "$"));
    PATTERN.is_match(word.as_bytes())
}

/// Whether a handler for errors of this name takes nearly all of them.
pub fn is_any_error(name: &str) -> bool {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| between("^", "x", |idioms| idioms.any_error, "$"));
    PATTERN.is_match(name.as_bytes())
}

/// Whether an error of this name only answers a question.
pub fn is_routine_error(name: &str) -> bool {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| between("", "x", |idioms| idioms.routine_error, "$"));
    PATTERN.is_match(name.as_bytes())
}
