//! What counts as RED: a named test that fails for want of the change, every time.

use crate::support::{
    SHOP, STACK, TAX, go, node, project, prove, prove_with, python, rust, shop, stack,
};
use yoke_testkit::Scratch;

/// A step that fails until the shop has a tax.
const STYLE: (&str, &str) = (
    "style.sh",
    "grep -q tax src/shop.sh || ! echo style: src/shop.sh",
);

/// The shop's source with a tax, and enough further code to need a test.
fn much_code() -> String {
    let rates: String = (0..12).map(|n| format!("rate{n}=1\n")).collect();
    format!("{}{rates}", TAX[0].1)
}

#[test]
fn the_report_names_the_test_that_is_red() {
    prove(&shop(&[], &TAX))
        .exits(0)
        .says("Red without this change, and green with it: `tax`.")
        .never_says("do not build or load");
}

#[test]
fn the_report_says_when_red_is_only_a_build_that_fails() {
    let manifest = ("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n");
    let change = [
        ("src/lib.rs", "pub fn tax() -> u8 { 2 }\n"),
        (
            "tests/tax.rs",
            "#[test]\nfn tax() { assert_eq!(shop::tax(), 2); }\n",
        ),
    ];
    let repo = project(
        "rust",
        "cargo test",
        &[manifest, ("src/lib.rs", "")],
        &change,
    );
    prove_with(rust(&repo))
        .exits(0)
        .says("those tests do not build or load");
}

#[test]
fn a_step_beside_the_tests_is_not_red() {
    let code = much_code();
    for command in ["sh run.sh && sh style.sh", "sh style.sh && sh run.sh"] {
        let repo = shop(
            &[(STACK, &stack(command)), STYLE],
            &[("src/shop.sh", &code)],
        );
        assert_eq!(prove(&repo).exits(1).rules(), ["error tdd/untested"]);
    }
    let command = stack("sh run.sh && sh style.sh");
    let tested = shop(
        &[(STACK, &command), STYLE],
        &[("src/shop.sh", &code), TAX[1]],
    );
    assert!(prove(&tested).exits(0).rules().is_empty());
}

#[test]
fn where_no_test_can_be_read_the_exit_status_is_red() {
    let binding = stack("sh style.sh").replace("FAIL", "");
    let repo = shop(
        &[(STACK, &binding), STYLE],
        &[("src/shop.sh", &much_code())],
    );
    assert!(prove(&repo).exits(0).rules().is_empty());
}

#[test]
fn an_old_test_that_fails_by_chance_is_not_red() {
    // GREEN is the first run, and RED the second.
    for fails_when in ["-eq 2", "-ge 2"] {
        let notes = Scratch::folder();
        let runs = notes.path().join("runs").display().to_string();
        let test = format!("echo >> {runs}; ! test $(wc -l < {runs}) {fails_when}");
        let repo = shop(
            &[("tests/luck.sh", &test)],
            &[("src/shop.sh", &much_code())],
        );
        let rules = prove(&repo).exits(1).rules();
        assert_eq!(rules, ["error tdd/untested", "warning tdd/flaky"]);
    }
}

#[test]
fn an_old_test_that_the_change_mends_is_red() {
    let repo = shop(&[TAX[1], SHOP[2]], &[("src/shop.sh", &much_code())]);
    assert!(prove(&repo).exits(0).says("`tax`").rules().is_empty());
}

#[test]
#[ignore = "needs Node.js"]
fn a_new_test_is_red_though_a_lint_step_fails_before_it() {
    let old = "const test = require('node:test');\ntest('one', () => {});\n";
    let new = "const test = require('node:test');\ntest('two', () => require('assert').equal(require('./shop').two, 2));\n";
    let base = [
        ("shop.js", "var one;\n"),
        ("one.test.js", old),
        ("style.sh", "! grep -H var shop.js"),
    ];
    let command = "sh style.sh && node --test";
    let source = ("shop.js", "exports.two = 2;\n");
    let honest = project(
        "javascript",
        command,
        &base,
        &[source, ("two.test.js", new)],
    );
    assert!(prove(&honest).exits(0).says("`two`").rules().is_empty());
    let idle = old
        .replace("{}", "{ require('./shop'); }")
        .replace("one", "two");
    let cheat = project(
        "javascript",
        command,
        &base,
        &[source, ("two.test.js", &idle)],
    );
    assert_eq!(
        prove(&cheat).exits(1).rules(),
        ["error tdd/no-red", "warning shortcut/empty-test"]
    );
}

#[test]
#[ignore = "needs Go"]
fn a_finding_of_go_vet_is_not_red() {
    let source =
        "package shop\nimport \"fmt\"\nfunc Name() string { return fmt.Sprintf(\"%d\", \"a\") }\n";
    let test = "package shop\nimport \"testing\"\nfunc TestName(t *testing.T) { Name() }\n";
    let base = [
        ("go.mod", "module shop\ngo 1.21\n"),
        ("shop.go", source),
        ("shop_test.go", test),
    ];
    let repo = project(
        "go",
        "go test ./...",
        &base,
        &[("shop.go", &source.replace("%d", "%s"))],
    );
    // The old test reaches the line, which is left to read.
    let report = prove_with(go(&repo))
        .never_says("Red without this change")
        .json();
    assert_eq!(report["lines"][0]["state"], "reached");
}

#[test]
#[ignore = "needs pytest"]
fn a_new_test_that_crashes_the_runner_without_the_change_is_red() {
    let base = [
        ("shop.py", "import os\n\ndef total():\n    os.abort()\n"),
        ("test_one.py", "def test_one():\n    assert True\n"),
    ];
    let change = [
        ("shop.py", "def total():\n    return 1\n"),
        (
            "test_total.py",
            "import shop\n\ndef test_total():\n    assert shop.total() == 1\n",
        ),
    ];
    let repo = project("python", "pytest -q", &base, &change);
    let ran = prove_with(python(&repo))
        .exits(0)
        .says("test_total.py::test_total");
    assert!(ran.rules().is_empty());
}

#[test]
#[ignore = "needs Node.js"]
fn a_new_test_that_is_skipped_is_named_where_red_is_missing() {
    let settings = "tdd: {stacks: {.: {language: javascript, test-command: node --test}}}";
    let old = "const test = require('node:test');\ntest('runs', () => {});\n";
    for is_skipped in [true, false] {
        let repo = Scratch::with(&[(".yoke/gate.yaml", settings), ("a.test.js", old)]);
        let new = format!("{old}test('pays', (t) => {{ if ({is_skipped}) t.skip(); }});\n");
        let change = [
            ("a.test.js", new.as_str()),
            ("shop.js", "exports.fee = 1;\n"),
        ];
        repo.branch("change").commit_files("Add a fee", &change);
        let ran = prove(&repo).exits(1).says("tdd/no-red");
        if is_skipped {
            ran.says("The runner skipped");
        } else {
            ran.never_says("The runner skipped");
        }
    }
}

#[test]
#[ignore = "needs pytest"]
fn new_logic_that_only_new_tests_run_needs_them_to_check_it() {
    let old = "def double(n):\n    return sum([n, n])\n";
    let new = "def double(n):\n    return n * 2\n";
    let test = |body: &str| format!("import shop\ndef test_double():\n    {body}\n");
    let (idle, checking) = (
        test("assert shop.double(3) or shop"),
        test("assert shop.double(3) == 6"),
    );
    let other = "def test_other():\n    assert len('a') == 1\n";
    let settings = "tdd: {mutation-seconds: 600, stacks: {.: {language: python}}}";
    for (old_test, new_test, is_blocked) in [
        (other, &idle, true),
        (other, &checking, false),
        // An old test runs the line, so it is left to read.
        (&idle.replace("test_double", "test_old"), &idle, false),
    ] {
        let base = [
            (".yoke/gate.yaml", settings),
            ("shop.py", old),
            ("test_old.py", old_test),
        ];
        let change = [("shop.py", new), ("test_new.py", new_test)];
        let rules = prove_with(python(&project("python", "pytest -q", &base, &change))).rules();
        assert_eq!(
            rules.contains(&"error tdd/no-red".to_owned()),
            is_blocked,
            "{rules:?}"
        );
    }
}

#[test]
#[ignore = "needs pytest"]
fn what_an_old_test_catches_does_not_vouch_for_a_new_branch() {
    let old = "def price(n, kind):\n    return n\n";
    let new = old.replace(":\n", ":\n    if kind == 'vip':\n        n = n - 5\n");
    let base = [
        (
            ".yoke/gate.yaml",
            "tdd: {mutation-seconds: 600, stacks: {.: {language: python}}}",
        ),
        ("shop.py", old),
        (
            "test_old.py",
            "import shop\ndef test_plain():\n    assert shop.price(7, '') == 7\n",
        ),
    ];
    let idle = "import shop\ndef test_vip():\n    assert shop.price(50, 'vip') > 0\n";
    let repo = project(
        "python",
        "pytest -q",
        &base,
        &[("shop.py", &new), ("test_new.py", idle)],
    );
    prove_with(python(&repo))
        .exits(1)
        .says("tdd/no-red")
        .says("Only new tests run");
}

#[test]
#[ignore = "needs pytest"]
fn what_a_new_test_catches_in_one_function_does_not_vouch_for_another() {
    let old = "def fee(n):\n    return max(n, 2)\n\ndef price(n, kind):\n    return n\n";
    let rewritten = old.replace(
        "return max(n, 2)",
        "if n < 2:\n        return 2\n    return n",
    );
    let base = [
        (
            ".yoke/gate.yaml",
            "tdd: {mutation-seconds: 600, stacks: {.: {language: python}}}",
        ),
        ("shop.py", old),
        (
            "test_old.py",
            "import shop\ndef test_plain():\n    assert shop.price(7, '') == 7\n",
        ),
    ];
    let checks = "import shop\ndef test_fee():\n    assert [shop.fee(1), shop.fee(3)] == [2, 3]\n";
    let judge = |source: &str, tests: &str| {
        let change = [("shop.py", source), ("test_new.py", tests)];
        prove_with(python(&project("python", "pytest -q", &base, &change)))
    };
    judge(&rewritten, checks).exits(0);

    let vip = "kind):\n    if kind == 'vip':\n        n = n - 5\n";
    let idle = format!("{checks}def test_vip():\n    assert shop.price(50, 'vip') > 0\n");
    judge(&rewritten.replace("kind):\n", vip), &idle)
        .exits(1)
        .says("Only new tests run");
}

#[test]
#[ignore = "needs pytest"]
fn an_idle_call_hides_neither_behind_a_wrapped_line_nor_in_an_old_test() {
    let old = "def one():\n    return 1\n\ndef fee(n):\n    return round(\n        n * 2,\n    )\n";
    let test = "import shop\ndef test_one():\n    assert shop.one() == 1\n";
    let base = [("shop.py", old), ("test_shop.py", test)];
    let new = old.replace("n * 2", "n * 2 + 100");
    for call in [
        "def test_fee():\n    assert shop.fee(3) != -1\n",
        "    shop.fee(3)\n",
    ] {
        let tests = format!("{test}{call}");
        let change = [("shop.py", new.as_str()), ("test_shop.py", &tests)];
        prove_with(python(&project("python", "pytest -q", &base, &change)))
            .exits(1)
            .says("Only new tests run");
    }
}

#[test]
#[ignore = "needs Jest"]
fn what_a_new_test_catches_in_one_callback_does_not_vouch_for_another() {
    let old = "const routes = new Map();\nroutes.set('half', (n) => {\n  return Math.floor(n / 2);\n});\n\
        routes.set('fee', (n) => {\n  return n * 2;\n});\nmodule.exports = routes;\n";
    let new = old
        .replace("Math.floor(n / 2)", "n >> 1")
        .replace("n * 2", "n * 2 + 100");
    let tests = "const routes = require('./routes');\n\
        test('half', () => { expect(routes.get('half')(8)).toBe(4); });\n\
        test('fee', () => { expect(routes.get('fee')(3)).not.toBe(-1); });\n";
    let settings =
        "tdd: {mutation-seconds: 600, stacks: {.: {language: javascript, test-command: npx jest}}}";
    let base = [
        (".yoke/gate.yaml", settings),
        ("package.json", "{}"),
        ("routes.js", old),
        (
            "old.test.js",
            "test('one', () => { expect(1).toBe(1); });\n",
        ),
    ];
    let change = [("routes.js", new.as_str()), ("new.test.js", tests)];
    prove_with(node(&project("javascript", "npx jest", &base, &change)))
        .exits(1)
        .says("Only new tests run");
}
