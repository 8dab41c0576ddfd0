//! New tests that pass whatever the result is.

use super::files::{Files, Version};
use super::reading::{is_constant, line_around, occurrences};
use super::sighting::{Sighting, quoted};
use lazy_regex::regex;
use std::collections::HashMap;
use yoke_core::rules::SHORTCUT_EMPTY_TEST;
use yoke_lang::syntax::{Form, Mark, Shape, Token, TokenKind};
use yoke_lang::{Block, idioms};

pub(super) fn find(files: &Files) -> Vec<Sighting> {
    let mut found = Vec::new();
    let mut helpers = HashMap::new();
    for (changed, test) in files.new_tests() {
        let file = &changed.new;
        let code = without_name(test);
        if let Some(source) = source_read_as_text(files, test, &code) {
            let text = format!(
                "The new test {} reads {} as text, and does not run it. Call the code, and check its result.",
                quoted(&test.name),
                quoted(source)
            );
            found.push(Sighting::of_test(SHORTCUT_EMPTY_TEST, file, test, text));
            continue;
        }
        let idle = idle_checks(file, test, &code);
        if can_fail(test, &code, &idle) || asks_only_to_run(test) {
            continue;
        }
        let mut called = regex!(r"([A-Za-z_][A-Za-z0-9_]*)!?\(")
            .captures_iter(&code)
            .map(|call| call[1].to_owned());
        if called.any(|name| {
            *helpers
                .entry(name)
                .or_insert_with_key(|name| is_checking_helper(files, name))
        }) {
            continue;
        }
        let problem = match idle.first() {
            Some(check) => format!(
                "only asserts {}, which holds for a wrong result too",
                quoted(file.text_of(&check.bytes))
            ),
            None if checks_unseen(&changed.old) => continue,
            None => "asserts nothing".to_owned(),
        };
        let text = format!(
            "The new test {} {problem}. Compare the result with the value that it should have.",
            quoted(&test.name)
        );
        found.push(Sighting::of_test(SHORTCUT_EMPTY_TEST, file, test, text));
    }
    found
}

/// The changed source file that the test opens.
fn source_read_as_text<'a>(files: &'a Files, test: &Block, code: &str) -> Option<&'a str> {
    if !regex!(
        r"(?i-u)read_?(text|file|to_string)|\bopen\(|include_str!|File\.read|file_get_contents"
    )
    .is_match(code)
    {
        return None;
    }
    let sources = files
        .changed
        .iter()
        .filter(|file| file.new.may_hold_product());
    let mut paths = sources.map(|file| file.new.path.as_str());
    paths.find(|path| {
        test.code
            .values()
            .any(|value| value.trim_start_matches(['.', '/']) == *path)
    })
}

/// The test's code, each offset where it was. A name such as `test_check_total` checks nothing.
fn without_name(test: &Block) -> String {
    let mut code = test.code.without_literals();
    let is_identifier = !test.code.values().any(|value| value == test.name);
    if is_identifier && let Some(&at) = occurrences(&code, &test.name).first() {
        // Its start stays, since some languages tell an example from a test by that.
        let kept = test
            .name
            .floor_char_boundary(if test.name.starts_with("Example") {
                7
            } else {
                4
            });
        code.replace_range(
            at + kept..at + test.name.len(),
            &" ".repeat(test.name.len() - kept),
        );
    }
    code
}

fn can_fail(test: &Block, code: &str, idle: &[&Shape]) -> bool {
    // A property fails by what it returns. A helper does not, so only the test's own heading counts.
    if regex!(r"\A[^{]*\bfn [^{]*\) -> (bool|TestResult) \{").is_match(code) {
        return true;
    }
    idioms::ways_to_fail(code).any(|at| {
        !idle
            .iter()
            .any(|check| check.bytes.contains(&(test.bytes.start + at)))
    })
}

/// Whether all that it claims is that nothing is thrown. Running is then its assertion.
fn asks_only_to_run(test: &Block) -> bool {
    regex!(r"(?i-u)(not|n'?t|no|never|without)[ _]?(throw|rais|panic|crash|error|exception|fail|hang|deadlock)|compiles|race").is_match(&test.name)
        || regex!(r"@(pytest\.)?fixture").is_match(&test.text)
}

/// Whether most tests of the file have no assertion to be seen, as when a harness makes them.
fn checks_unseen(old: &Version) -> bool {
    let tests = &old.outline().tests;
    let silent = tests
        .iter()
        .filter(|test| !can_fail(test, &without_name(test), &[]));
    silent.count() * 2 > tests.len()
}

/// Whether the tests' own helpers define `name`, in a file whose helpers assert.
fn is_checking_helper(files: &Files, name: &str) -> bool {
    files.head().any(|file| {
        let may_define = file.may_hold_tests()
            && occurrences(&file.text, name).into_iter().any(|at| {
                idioms::defined_name(line_around(&file.text, at)) == Some(name)
                    || regex!(r"^\s*(private|protected|public|static|async|macro_rules!) ")
                        .is_match(line_around(&file.text, at))
            });
        may_define && {
            let helpers = file.outline().rest.without_literals();
            !occurrences(&helpers, name).is_empty()
                && idioms::ways_to_fail(&helpers).next().is_some()
        }
    })
}

/// The test's assertions that a wrong result meets too.
fn idle_checks<'a>(file: &'a Version, test: &Block, code: &str) -> Vec<&'a Shape> {
    let is_inside = |shape: &&Shape| test.bytes.contains(&shape.bytes.start);
    let checks: Vec<_> = file.shapes(Form::Check).filter(is_inside).collect();
    let weak: Vec<_> = file.shapes(Form::Weak).filter(is_inside).collect();
    let vacuous = test.code.lines_with(Mark::Vacuous);
    let mut idle = Vec::new();
    for check in &checks {
        let line = test
            .text
            .get(..check.bytes.start - test.bytes.start)
            .unwrap_or_default()
            .matches('\n')
            .count() as u32
            + 1;
        let is_always_true = vacuous.contains(&line)
            && regex!(r"(?i-u)(or|\|\|) +true").is_match(file.text_of(&check.bytes));
        let is_weak = weak
            .iter()
            .any(|weak| check.bytes.contains(&weak.bytes.start));
        if is_always_true
            || is_weak
            || compares_no_result(file, check, |name| {
                is_local_constant(test, code, &checks, name)
            })
        {
            idle.push(*check);
        }
    }
    idle
}

/// Whether it compares constants, or a thing with itself.
fn compares_no_result(
    file: &Version,
    check: &Shape,
    is_local_constant: impl Fn(&str) -> bool,
) -> bool {
    // `assert False` and `assert.fail()` mark a place that must not be reached.
    let body = file.code(&check.body);
    if regex!(r"(?i-u)\bfalse\b|fail|\bis\b|same|^0$").is_match(&body.without_literals()) {
        return false;
    }
    let is_whole_statement = check.body == check.bytes;
    let (mut operands, mut depth) = (Vec::<Token>::new(), 0);
    for token in body.tokens() {
        match (token.kind, token.text) {
            (TokenKind::Punctuation, "(") => depth += 1,
            (TokenKind::Punctuation, ")") => depth -= 1,
            (TokenKind::Punctuation | TokenKind::Comment, _) => {}
            // The assertion's own name, its matchers, and Go's `t`.
            (TokenKind::Word, _)
                if is_whole_statement
                    && depth == 0
                    && (token.at == 0 || body[..token.at].ends_with(['.', '>', ':'])) => {}
            (TokenKind::Word, "t") if body.starts_with("(t,") => {}
            _ => operands.push(token),
        }
    }
    let texts: Vec<_> = operands.iter().map(|token| token.text).collect();
    let (left, right) = texts.split_at(texts.len() / 2);
    left == right
        || operands
            .iter()
            .all(|token| is_constant(*token) || is_local_constant(token.text))
}

/// Whether the test sets `name` to a constant, and uses it in its assertions only.
fn is_local_constant(test: &Block, code: &str, checks: &[&Shape], name: &str) -> bool {
    let mut places = occurrences(code, name);
    places.retain(|at| {
        !checks
            .iter()
            .any(|check| check.bytes.contains(&(test.bytes.start + at)))
    });
    let &[at] = places.as_slice() else {
        return false;
    };
    regex!(r#"^ *:?= *([0-9.]+|"|[tT]rue) *;? *\n"#).is_match(&code[at + name.len()..])
}
