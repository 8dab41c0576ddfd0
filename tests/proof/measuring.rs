//! Which changed lines the tests run, and that measuring it decides nothing.

use crate::support::{Tools, node, plain, python};
use serde_json::{Value, json};
use yoke_testkit::Scratch;

pub(crate) type Files<'a> = &'a [(&'a str, &'a str)];

/// The evidence of a change to one stack, whose settings are `stack`.
pub(crate) fn suite(tools: Tools, stack: &str, seconds: u32, base: Files, change: Files) -> Value {
    let settings = format!("tdd: {{mutation-seconds: {seconds}, stacks: {{.: {{{stack}}}}}}}");
    let fixed = [
        (".yoke/gate.yaml", settings.as_str()),
        (".gitignore", "node_modules\n"),
    ];
    let repo = Scratch::with(&[&fixed, base].concat());
    repo.branch("change").commit_files("Change", change);
    tools(&repo).run(&["prove"]).exits(0);
    let evidence: Value =
        serde_json::from_str(&repo.read(".git/yoke/evidence/evidence.json")).unwrap();
    evidence["tests"]["stacks"][0].clone()
}

/// The lines that ran and those that did not, or why they are unknown.
pub(crate) fn reach(suite: &Value, side: &str) -> Value {
    let file = &suite["lines"][side][0];
    match file.get("reason") {
        Some(reason) => reason.clone(),
        None => json!([file["run"], file["not_run"]]),
    }
}

const PYTEST: &str = "language: python, test-command: pytest";
const OLD: (&str, &str) = ("shop.py", "def price():\n    return 10\n");
const NEW: (&str, &str) = (
    "shop.py",
    "def price():\n    return 10\ndef tax():\n    return 2\n",
);
const PRICE_TEST: (&str, &str) = (
    "test_price.py",
    "import shop\ndef test_price():\n    assert shop.price() == 10\n",
);
const TAX_TEST: (&str, &str) = (
    "test_tax.py",
    "import shop\ndef test_tax():\n    assert shop.tax() == 2\n",
);

#[test]
#[ignore = "needs pytest"]
fn a_line_that_only_a_failing_test_runs_is_not_reached() {
    for mark in ["", "@pytest.mark.xfail\n"] {
        let test =
            format!("import pytest, shop\n{mark}def test_tax():\n    assert shop.tax() == 3\n");
        let suite = suite(
            python,
            PYTEST,
            0,
            &[OLD, PRICE_TEST],
            &[NEW, ("test_tax.py", &test)],
        );
        assert_eq!(reach(&suite, "head"), json!([[1, 2, 3], [4]]), "{mark}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_sub_process_with_no_environment_is_measured() {
    let test = "import subprocess, sys\ndef test_tax():\n    \
        subprocess.run([sys.executable, '-S', '-c', 'import shop; assert shop.tax() == 2'], env={}, check=True)\n";
    let suite = suite(python, PYTEST, 0, &[OLD], &[NEW, ("test_tax.py", test)]);
    assert_eq!(reach(&suite, "head"), json!([[1, 3, 4], [2]]));
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_reads_the_source_keeps_its_result() {
    let short = (
        "test_style.py",
        "def test_short():\n    assert len(open('shop.py').read()) < 99\n",
    );
    let suite = suite(python, PYTEST, 300, &[OLD, short], &[NEW, TAX_TEST]);
    assert_eq!(
        (&suite["green"]["passed"], &suite["green"]["failed"]),
        (&json!(2), &json!(0))
    );
    assert_eq!(
        reach(&suite, "head"),
        "`test_short` comes out differently with Yoke's probes in the source"
    );
    assert_eq!(suite["lines"]["mutants"], Value::Null);
}

#[test]
#[ignore = "needs pytest"]
fn a_linter_sees_the_source_as_it_is() {
    let stack = "language: python, test-command: python -m flake8 && pytest";
    let linter = ("flake8.py", "assert len(open('shop.py').read()) < 99\n");
    let suite = suite(python, stack, 0, &[OLD, linter], &[NEW, TAX_TEST]);
    assert_eq!(suite["green"]["exit"], json!({"code": 0}));
    assert_eq!(reach(&suite, "head"), json!([[1, 3, 4], [2]]));
}

#[test]
#[ignore = "needs Jest"]
fn probes_neither_trip_a_coverage_threshold_nor_help_over_it() {
    let source = "exports.a = 1;\nexports.b = 2;\nexports.tax = () => {\n  return 2;\n};\n";
    let test = "test('a', () => expect(require('./shop').a).toBe(1));\n";
    // Three of four statements run, and with probes more than four in five.
    for (threshold, code) in [(r#""statements": 76"#, 1), (r#""statements": -1"#, 0)] {
        let package = format!(
            r#"{{"jest": {{"collectCoverage": true, "coverageThreshold": {{"global": {{{threshold}}}}}}}}}"#
        );
        let base = [
            ("package.json", package.as_str()),
            ("shop.js", "exports.a = 1;\n"),
            ("shop.test.js", test),
        ];
        let suite = suite(
            node,
            "language: javascript, test-command: jest",
            0,
            &base,
            &[("shop.js", source)],
        );
        assert_eq!(suite["green"]["exit"], json!({"code": code}), "{threshold}");
        assert_eq!(
            reach(&suite, "head"),
            json!([[1, 2, 3], [4]]),
            "{threshold}"
        );
    }
}

#[test]
#[ignore = "needs pytest"]
fn the_base_is_measured_only_for_lines_that_go() {
    let guarded = "def price(free=False):\n    if free:\n        return 0\n    return 10\n";
    let unguarded = ("shop.py", "def price(free=False):\n    return 10\n");
    let removed = suite(
        python,
        PYTEST,
        0,
        &[("shop.py", guarded), PRICE_TEST],
        &[unguarded],
    );
    assert_eq!(reach(&removed, "base"), json!([[1, 2, 4], [3]]));
    let added = suite(python, PYTEST, 0, &[OLD, PRICE_TEST], &[NEW]);
    assert_eq!(added["lines"]["base"], Value::Null);
}

#[test]
fn another_stack_needs_a_coverage_file_that_its_run_writes() {
    let lcov = "SF:src/shop.sh\nDA:1,1\nDA:2,0\nend_of_record\n";
    let base = [("src/shop.sh", "a=1\n"), ("kept.info", lcov)];
    for (coverage, wanted) in [
        (", coverage: made.info", json!([[1], [2]])),
        (
            ", coverage: kept.info",
            json!("`kept.info`: the test command did not write it"),
        ),
        (
            "",
            json!(
                "Yoke has no probes for this language; name a file in the stack's `coverage` setting"
            ),
        ),
    ] {
        let stack = format!(
            "test-command: cp kept.info made.info, test-file-glob: t/*, source-file-glob: src/*{coverage}"
        );
        let suite = suite(plain, &stack, 0, &base, &[("src/shop.sh", "a=1\nb=2\n")]);
        assert_eq!(reach(&suite, "head"), wanted);
    }
}
