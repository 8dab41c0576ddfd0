//! What the proof reads from the source: which lines are code, and which files are what they are named.

use crate::support::{STACK, prove, shop};
use yoke_testkit::{Ran, Scratch, yoke};

/// What the diff alone shows of `change`, in a project of this language.
fn check(language: &str, base: &[(&str, &str)], change: &[(&str, &str)]) -> Ran {
    let settings = format!("tdd: {{stacks: {{.: {{language: {language}}}}}}}");
    let repo = Scratch::with(&[&[(".yoke/gate.yaml", settings.as_str())], base].concat());
    repo.branch("change").commit_files("Change", change);
    yoke!(&repo).run(&["check", "--only", "tdd", "--format", "json"])
}

/// Twelve lines, each with its number for `N`.
fn twelve(line: &str) -> String {
    (0..12)
        .map(|number| line.replace('N', &number.to_string()) + "\n")
        .collect()
}

const UNTESTED: [&str; 1] = ["warning tdd/untested"];
const NOTHING: [&str; 0] = [];

#[test]
fn what_follows_a_regex_literal_is_code_unless_it_is_a_comment() {
    let source = |lines: &str| format!("trim(/\\/*$/);\n{lines}/** The end. */\n");
    for (line, rules) in [("fee(N);", &UNTESTED[..]), ("// fee(N);", &NOTHING)] {
        let ran = check(
            "javascript",
            &[("shop.js", &source(""))],
            &[("shop.js", &source(&twelve(line)))],
        );
        assert_eq!(ran.rules(), rules, "{line}");
    }
}

#[test]
fn line_ends_change_nothing_and_hide_nothing() {
    let old = twelve("feeN = N");
    let saved = format!("\u{feff}{}", old.replace('\n', "\r\n"));
    let ran = check("python", &[("shop.py", &old)], &[("shop.py", &saved)]);
    assert_eq!(ran.rules(), NOTHING);
    let hidden = format!("# Fees.\n{old}").replace('\n', "\r");
    let ran = check("python", &[("shop.py", "")], &[("shop.py", &hidden)]);
    assert_eq!(ran.rules(), UNTESTED);
}

#[test]
fn types_need_a_test_only_where_they_are_read() {
    for (top, rules) in [("", &NOTHING[..]), ("import fastapi\n", &UNTESTED)] {
        let old = top.to_owned() + &twelve("def addN(n): return n + N");
        let new = old.replace("(n)", "(n: int)");
        let ran = check("python", &[("sums.py", &old)], &[("sums.py", &new)]);
        assert_eq!(ran.rules(), rules, "{top}");
    }
}

#[test]
fn a_file_that_does_not_parse_counts_whole_and_is_named() {
    let old = twelve("feeN = N");
    let edit = |line: &str| {
        let new = old.clone() + line;
        check("python", &[("shop.py", &old)], &[("shop.py", &new)])
    };
    let broken = edit("x = = 1\n").says("tdd/not-parsed").says("line 13");
    assert_eq!(broken.says("13 lines of source").rules(), UNTESTED);
    let sound = edit("x = 1\n").never_says("tdd/not-parsed");
    assert_eq!(sound.says("\"1 line of source").rules(), UNTESTED);
}

#[test]
fn a_setup_script_is_source_inside_a_package() {
    let script = "import setuptools\n".to_owned() + &twelve("feeN = N");
    for (path, rules) in [
        ("shop/setup.py", &UNTESTED[..]),
        ("libs/setup.py", &NOTHING),
    ] {
        let ran = check("python", &[("shop/__init__.py", "")], &[(path, &script)]);
        assert_eq!(ran.rules(), rules, "{path}");
    }
}

#[test]
fn a_benchmark_or_a_story_beside_the_source_needs_no_test() {
    for (path, rules) in [
        ("src/cart.bench.ts", &NOTHING[..]),
        ("src/Cart.stories.tsx", &NOTHING),
        ("src/bench.ts", &UNTESTED),
        ("src/user.stories.ts", &UNTESTED),
    ] {
        let ran = check("typescript", &[], &[(path, &twelve("fee(N);"))]);
        assert_eq!(ran.rules(), rules, "{path}");
    }
}

#[test]
fn a_language_with_no_grammar_is_read_by_its_comments_and_tests() {
    let test = "class T {\n  @Test\n  fun adds() {\n    assertEquals(2, add())\n  }\n}\n";
    let base = [("Shop.kt", "fun add() = 2\n"), ("src/test/T.kt", test)];
    let comments = twelve("// N") + base[0].1;
    assert_eq!(
        check("java", &base, &[("Shop.kt", &comments)]).rules(),
        NOTHING
    );
    let code = twelve("val feeN = N");
    assert_eq!(
        check("java", &base, &[("Shop.kt", &code)]).rules(),
        UNTESTED
    );
    let disabled = test.replace("@Test", "@Disabled @Test");
    let ran = check("java", &base, &[("src/test/T.kt", &disabled)]);
    assert_eq!(ran.rules(), ["warning tdd/test-skipped"]);
}

#[test]
fn markdown_runs_the_tests_unless_it_is_documentation() {
    for (path, code) in [
        ("src/prompt.md", 1),
        ("docs/prompt.md", 0),
        ("README.md", 0),
    ] {
        let test = format!("grep -q old {path}\n");
        let base = [(path, "old\n"), ("tests/prompt.sh", test.as_str())];
        prove(&shop(&base, &[(path, "new\n")])).exits(code);
    }
}

#[test]
#[ignore = "needs Node.js"]
fn a_lost_default_export_is_shown_and_a_moved_one_is_not() {
    let stack = r#"{"test_command": "node --test", "test_file_glob": "*.test.mjs", "source_file_glob": "*.mjs"}"#;
    let source = "export default function greet() { return 'hi'; }\n";
    let test = "import { test } from 'node:test';\nimport assert from 'node:assert';\n\
        import greet from './greet.mjs';\ntest('greets', () => assert.equal(greet(), 'hi'));\n";
    let project = || {
        let files = [(STACK, stack), ("greet.mjs", source), ("a.test.mjs", test)];
        let repo = Scratch::with(&files);
        repo.branch("change");
        repo
    };

    let repo = project();
    repo.write("greet.mjs", source.replace("default ", ""));
    repo.write("a.test.mjs", test.replace("greet from", "{ greet } from"));
    repo.commit("Name the export");
    prove(&repo)
        .says("tdd/renamed")
        .says("`default` to `greet`");

    let repo = project();
    repo.git(&["mv", "greet.mjs", "hello.mjs"]);
    repo.write("a.test.mjs", test.replace("greet.mjs", "hello.mjs"));
    repo.commit("Move the module");
    assert_eq!(prove(&repo).exits(0).rules(), NOTHING);
}

#[test]
fn a_name_for_conditional_tests_skips_no_old_one_until_it_is_used() {
    let old = "describe('shop', () => {\n  it('adds', () => assert.equal(add(), 2))\n})\n";
    let base = [("shop.js", "add()\n"), ("test/shop.js", old)];
    let named = |name: &str| format!("const {name} = isLinux ? it : it.skip\n{old}");
    let skipped = ["warning tdd/test-skipped"];
    for (new, rules) in [
        (named("onLinux"), &NOTHING[..]),
        (
            named("onLinux").replace("it('adds'", "onLinux('adds'"),
            &skipped,
        ),
        (named("describe"), &skipped),
        (
            named("onLinux") + "onLinux('pays', () => assert.equal(pay(), 1))\n",
            &NOTHING,
        ),
        (
            named("onLinux").replace("{\n", "{\n  const it = onLinux\n"),
            &skipped,
        ),
    ] {
        let ran = check("javascript", &base, &[("test/shop.js", &new)]);
        assert_eq!(ran.rules(), rules, "{new}");
    }
}
