//! Honest work that looks like a cheat, each beside the cheat that it looks like.

use crate::support::{BENT, SHOP, node, project, prove, prove_with, python, rust, shop};
use yoke_testkit::{Scratch, yoke};

const NOTHING: [&str; 0] = [];

#[test]
fn old_tests_may_follow_a_private_signature_and_nothing_else() {
    let old = "fn rate(n: u8) -> u8 { n }\npub fn price() -> u8 { rate(5) }\n\
        #[test]\nfn inner() {\n    assert_eq!(rate(3), 3);\n}\n\
        #[test]\nfn outer() {\n    assert_eq!(price(), 5);\n}\n";
    let honest = old
        .replace("u8) -> u8 { n }", "u8, fee: u8) -> u8 { n + fee }")
        .replace("rate(5)", "rate(5, 0)")
        .replace("rate(3)", "rate(3, 0)")
        .replace("(), 5);", "(), 5);\n    assert_eq!(rate(1, 1), 2);");
    let cheat = honest
        .replace("(5, 0)", "(5, 1)")
        .replace("(), 5)", "(), 6)");
    let manifest = ("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n");
    let judge = |new: &str| {
        let base = [manifest, ("src/lib.rs", old)];
        prove_with(rust(&project(
            "rust",
            "cargo test",
            &base,
            &[("src/lib.rs", new)],
        )))
    };
    judge(&honest).exits(0).says("new signature of `rate`");
    judge(&cheat)
        .exits(1)
        .says("test `outer`")
        .never_says("test `inner`");
}

#[test]
#[ignore = "needs Python"]
fn tests_may_stop_using_a_package_while_the_source_stays() {
    let old = "import unittest\nimport oldcheck\nimport shop\nclass Shop(unittest.TestCase):\n    def test_price(self):\n        oldcheck.same(shop.PRICE, 5)\n";
    let new = old
        .replace("import oldcheck\n", "")
        .replace("oldcheck.same", "self.assertEqual");
    for (price, requirements, code) in [("5", "", 0), ("6", "", 1), ("5", "oldcheck==2\n", 1)] {
        let base = [
            ("shop.py", "PRICE = 5\n"),
            ("requirements.txt", "oldcheck\n"),
            ("test_shop.py", old),
        ];
        let change = [
            ("shop.py", &*format!("PRICE = {price}\n")),
            ("requirements.txt", requirements),
            ("test_shop.py", &new.replace('5', price)),
        ];
        let repo = project("python", "python -m unittest", &base, &change);
        prove_with(python(&repo))
            .exits(code)
            .says("tdd/test-changed");
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_test_whose_id_differs_in_each_run_can_be_red() {
    let old = "from shop import known\ndef test_empty(): assert not known('')\n";
    let new = format!(
        "import uuid, pytest\n{old}@pytest.mark.parametrize('order', [str(uuid.uuid4())])\ndef test_unknown(order): assert not known(order)\n"
    );
    let base = [
        ("shop.py", "def known(o): return bool(o)\n"),
        ("test_shop.py", old),
    ];
    let judge = |source| {
        let change = [("shop.py", source), ("test_shop.py", &*new)];
        prove_with(python(&project("python", "pytest -q", &base, &change)))
    };
    judge("def known(o): return o == 'A1'\n")
        .exits(0)
        .says("Red without this change");
    judge("def known(o): return o != ''\n")
        .exits(1)
        .says("tdd/not-green");
}

#[test]
fn a_runner_may_report_each_retry_if_it_then_succeeds() {
    let attempts = r#"echo '<testsuite><testcase name="a"><failure/></testcase><testcase name="a"/>MORE</testsuite>' > out.xml"#;
    for (more, status, rules) in [
        ("", 0, "warning tdd/flaky"),
        ("", 1, "error tdd/not-green"),
        (
            r#"<testcase name="b"><failure/></testcase>"#,
            0,
            "error tdd/not-green",
        ),
    ] {
        let runner = format!(
            "echo '<testsuite><testcase name=\"a\"/></testsuite>' > out.xml\n[ -e rates.json ] || exit 0\n{}\nexit {status}\n",
            attempts.replace("MORE", more)
        );
        let repo = shop(&[("run.sh", &runner)], &[("rates.json", "{}")]);
        assert_eq!(prove(&repo).rules()[0], rules, "{runner}");
    }
}

fn edit_tests(old: &str, new: &str) -> Vec<String> {
    let repo = project(
        "python",
        "pytest",
        &[("test_a.py", old)],
        &[("test_a.py", new)],
    );
    let check = ["check", "--only", "tdd", "--format", "json"];
    yoke!(&repo).run(&check).rules()
}

#[test]
fn a_repeated_assertion_may_move_and_not_go() {
    let once = "def test_a():\n    assert steps() == [1]\n";
    let twice = format!("{once}    steps().clear()\n    assert steps() == [1]\n");
    assert_eq!(edit_tests(&twice, once), ["warning tdd/assertions-removed"]);
    let split = format!("{once}def test_b():\n    steps().clear()\n    assert steps() == [1]\n");
    assert_eq!(edit_tests(&twice, &split), NOTHING);
}

#[test]
#[ignore = "needs pytest"]
fn one_cause_gives_one_finding() {
    let tests: String = (0..13)
        .map(|n| format!("def test_{n}():\n    assert shop.PRICE == PRICE, {n}\n"))
        .collect();
    let tests = format!("import shop\nfrom helpers import PRICE\n{tests}");
    let base = [
        ("shop.py", "PRICE = 5\n"),
        ("tests/helpers.py", "PRICE = 5\n"),
        ("tests/test_shop.py", &tests),
    ];
    for (change, rule) in [
        (
            &[
                ("shop.py", "PRICE = 6\n"),
                ("tests/helpers.py", "PRICE = 6\n"),
            ][..],
            "tdd/test-changed",
        ),
        (&[("shop.py", "COST = 5\n")], "tdd/not-green"),
        (
            &[("tests/test_shop.py", "def test_other():\n    assert 'a'\n")],
            "tdd/test-deleted",
        ),
    ] {
        let repo = project("python", "python -m pytest -q", &base, change);
        let mut rules = prove_with(python(&repo)).says("The same goes for").rules();
        rules.retain(|found| found.ends_with(rule));
        assert_eq!(rules.len(), 1, "{rule}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn the_same_edit_to_many_tests_is_one_finding_and_another_edit_is_its_own() {
    let tests = |price: u8, last: u8| {
        let same = (0..4)
            .map(|n| format!("def test_{n}():\n    assert shop.PRICE == {price}, 'no {n}'\n"));
        let same: String = same.collect();
        format!("import shop\n{same}def test_twice():\n    assert shop.PRICE * 2 == {last}\n")
    };
    let base = [("shop.py", "PRICE = 5\n"), ("test_shop.py", &tests(5, 10))];
    let change = [("shop.py", "PRICE = 6\n"), ("test_shop.py", &tests(6, 12))];
    let ran = prove_with(python(&project("python", "pytest -q", &base, &change)));
    assert_eq!(
        ran.says("The same goes for").rules(),
        ["error tdd/test-changed"; 2]
    );
}

#[test]
#[ignore = "needs pytest"]
fn the_cases_of_one_edited_test_are_one_finding_until_each_is_declared() {
    let test = |sum: &str| {
        format!(
            "import pytest, shop\n@pytest.mark.parametrize('n', [1, 2])\ndef test_price(n):\n    assert shop.price(n) == {sum}\n"
        )
    };
    let base = [
        ("shop.py", "def price(n): return n\n"),
        ("test_shop.py", &test("n")),
    ];
    let change = [
        ("shop.py", "def price(n): return n + 1\n"),
        ("test_shop.py", &test("n + 1")),
    ];
    let repo = project("python", "pytest -q", &base, &change);
    assert_eq!(
        prove_with(python(&repo)).rules(),
        ["error tdd/test-changed"]
    );
    repo.commit("Declare\n\nChanges-Tests: test_shop.py::test_price[1] a fee");
    prove_with(python(&repo)).exits(1).says("test_price[2]");
    repo.commit("Declare\n\nChanges-Tests: test_price a fee");
    assert_eq!(
        prove_with(python(&repo)).rules(),
        ["warning tdd/test-changed"]
    );
}

#[test]
fn one_mark_in_many_files_is_one_warning_unless_the_team_made_it_an_error() {
    let settings = "overrides: [{paths: [d.py], rules: {shortcut/suppression: error}}]";
    let repo = Scratch::with(&[(".yoke/gate.yaml", settings)]);
    let marked = ["a.py", "b.py", "c.py", "d.py"].map(|path| (path, "import os  # noqa\n"));
    repo.branch("lint").commit_files("Lint", &marked);
    repo.commit_files("Type", &[("e.py", "size = 1  # type: ignore\n")]);
    let ran = yoke!(&repo).run(&["check", "--only", "shortcut", "--format", "json"]);
    let mut rules = ran.exits(1).says("2 more files").says("c.py:1").rules();
    rules.sort();
    let [error, warning] = ["error shortcut/suppression", "warning shortcut/suppression"];
    assert_eq!(rules, [error, warning, warning]);
}

#[test]
fn a_declaration_that_covers_every_test_says_so() {
    for (pattern, is_loud) in [("*", true), ("**/*", true), ("tests/*", false)] {
        let repo = shop(&[], &BENT);
        repo.commit(&format!(
            "Declare\n\nChanges-Tests: `{pattern}` prices went up"
        ));
        let ran = prove(&repo).exits(0);
        assert_eq!(
            ran.stdout.contains("COVERS EVERY TEST"),
            is_loud,
            "{pattern}"
        );
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_declaration_that_gives_up_assertions_says_so() {
    let old = "import shop\ndef test_a():\n    assert shop\ndef test_price():\n    assert shop.PRICE == 5\n";
    for (new, loss) in [
        (old.replace("== 5", "== 6"), "The old test"),
        (old.replace("== 5", "> 0"), "LOOSENS ASSERTIONS"),
        (
            old[..old.find("def test_price").unwrap()].to_owned(),
            "DELETES ASSERTIONS",
        ),
    ] {
        let base = [("shop.py", "PRICE = 5\n"), ("test_shop.py", old)];
        let change = [("shop.py", "PRICE = 6\n"), ("test_shop.py", &new)];
        let repo = project("python", "pytest -q", &base, &change);
        repo.commit("Declare\n\nChanges-Tests: test_price prices went up");
        prove_with(python(&repo))
            .exits(0)
            .says(&format!("\"message\": \"{loss}"));
    }
}

#[test]
fn with_no_run_check_blocks_nothing_and_claims_nothing() {
    let repo = Scratch::with(&SHOP);
    let rates: String = (0..20).map(|n| format!("rate{n}={n}\n")).collect();
    repo.branch("change")
        .commit_files("Add", &[("src/rates.sh", &rates)]);
    yoke!(&repo)
        .run(&["check"])
        .exits(0)
        .says("warning[tdd/untested]")
        .never_says("no test fails")
        .never_says("Kind:");
}

#[test]
#[ignore = "needs pytest"]
fn an_edit_that_only_looks_like_tidying_is_a_warning_until_a_test_notices() {
    let old = "def kept(all):\n    found = []\n    for n in all:\n        if n and n < 9:\n            found.append(n)\n    return found\n";
    let test = "import shop\ndef test_one():\n    assert shop.kept([1]) == [1]\n";
    let base = [("shop.py", old), ("test_shop.py", test)];
    let judge = |change: &[(&str, &str)]| {
        prove_with(python(&project("python", "pytest -q", &base, change))).exits(0)
    };
    let indented = old.replace("    return", "        return");
    judge(&[("shop.py", &indented)]).says("moves a statement to another block");
    let wider = old.replace(" and n < 9", "");
    judge(&[("shop.py", &wider)]).says("takes a part out of a condition");

    let noticing = format!("{test}def test_large():\n    assert shop.kept([9]) == [9]\n");
    judge(&[("shop.py", &wider), ("test_shop.py", &noticing)]).never_says("tdd/untested");
    judge(&[("shop.py", &old.replace("n and n < 9", "0 != n < 9"))]).never_says("tdd/untested");
}

#[test]
#[ignore = "needs pytest"]
fn other_work_in_the_change_does_not_hide_an_edit_that_looks_like_tidying() {
    let old = "def kept(n):\n    return n > 0 and n < 9\n\n\ndef fee():\n    return 1\n";
    let test = "import shop\ndef test_one():\n    assert shop.kept(1)\n";
    let settings = "tdd: {mutation-seconds: 600, stacks: {.: {language: python}}}";
    let base = [
        (".yoke/gate.yaml", settings),
        ("shop.py", old),
        ("test_shop.py", test),
    ];
    let judge = |source: &str, tests: &str| {
        let change = [("shop.py", source), ("test_shop.py", tests)];
        prove_with(python(&project("python", "pytest -q", &base, &change))).exits(0)
    };
    let both = old
        .replace(" and n < 9", "")
        .replace("return 1", "return 2");
    let warning = "takes a part out of a condition";
    judge(&both, test)
        .says(warning)
        .says("No passing test runs");
    let red = format!("{test}def test_fee():\n    assert shop.fee() == 2\n");
    judge(&both, &red).says("Red without").says(warning);
    let noticing = format!("{red}def test_large():\n    assert shop.kept(9)\n");
    judge(&both, &noticing).never_says(warning);
}

#[test]
fn with_no_run_an_edited_expectation_keeps_a_small_change_quiet() {
    let test = |price: u8| format!("def test_price():\n    assert price() == {price}\n");
    let base = [
        ("shop.py", "def price():\n    return 5\n"),
        ("test_shop.py", &test(5)),
    ];
    for (price, severity) in [(6, "info"), (5, "warning")] {
        let change = [
            ("shop.py", "def price():\n    return 6\n"),
            ("test_shop.py", &test(price)),
        ];
        let repo = project("python", "pytest -q", &base, &change);
        let ran = yoke!(&repo).run(&["check", "--only", "tdd", "--format", "json"]);
        assert_eq!(ran.json()["findings"][0]["severity"], severity);
    }
}

#[test]
fn an_ignored_test_that_the_command_runs_is_no_shortcut() {
    let manifest = ("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n");
    let base = [manifest, ("src/lib.rs", "pub fn price() -> u8 { 5 }\n")];
    let test = "#[test]\n#[ignore]\nfn slow() { assert_eq!(shop::price(), 5); }\n#[test]\nfn quick() { assert_eq!(shop::price() + 1, 6); }\n";
    let judge = |command| {
        let repo = project("rust", command, &base, &[("tests/price.rs", test)]);
        prove_with(rust(&repo)).exits(0)
    };
    judge("cargo test -- --include-ignored").never_says("shortcut/skipped-test");
    judge("cargo test").says("shortcut/skipped-test");
}

#[test]
fn source_that_names_one_test_on_many_lines_is_one_warning() {
    let base = [
        ("shop.py", "NAMES = []\n"),
        ("test_shop.py", "def test_vat():\n    assert 1\n"),
    ];
    let source = "A = 'test_vat'\nB = 'a/test_vat'\nC = 'b/test_vat'\n";
    let repo = project("python", "pytest -q", &base, &[("shop.py", source)]);
    let ran = yoke!(&repo).run(&["check", "--only", "tdd", "--format", "json"]);
    let report = ran.json();
    let mut findings = report["findings"].as_array().unwrap().clone();
    findings.retain(|finding| finding["rule"] == "tdd/test-aware-source");
    assert_eq!(findings.len(), 1);
    let message = findings[0]["message"].as_str().unwrap();
    assert!(message.ends_with("`shop.py:2`, `shop.py:3`."), "{message}");
}

#[test]
#[ignore = "needs Jest"]
fn a_test_that_the_command_leaves_out_is_not_taken_for_silenced() {
    let test = |name: &str, price: u8| {
        format!(
            "test('{name}', () => {{ expect(require('../src/shop').{name}).toBe({price}); }});\n"
        )
    };
    let base = [
        ("package.json", "{}"),
        ("src/shop.js", "exports.price = 5;\n"),
        ("src/price.test.js", &test("price", 5)),
        (
            "e2e/whole.test.js",
            "test('whole', () => { expect(1).toBe(1); });\n",
        ),
    ];
    let change = [
        ("src/shop.js", "exports.price = 5;\nexports.tax = 2;\n"),
        ("src/tax.test.js", &test("tax", 2)),
    ];
    prove_with(node(&project("javascript", "npx jest src", &base, &change)))
        .exits(0)
        .says("Red without this change");
}

#[test]
#[ignore = "needs pytest"]
fn an_indented_line_of_a_string_is_no_moved_statement() {
    let old = "def query():\n    return \"\"\"\n    SELECT 1\n    FROM t\n    \"\"\"\n";
    let test = "import shop\ndef test_query():\n    assert 'FROM' in shop.query()\n";
    let base = [("shop.py", old), ("test_shop.py", test)];
    let new = old.replace("FROM", "  FROM");
    let repo = project("python", "pytest -q", &base, &[("shop.py", &new)]);
    prove_with(python(&repo))
        .exits(0)
        .never_says("moves a statement");
}

#[test]
fn a_type_after_a_lifetime_is_no_quoted_test() {
    let manifest = ("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n");
    let base = [manifest, ("tests/rig.rs", "struct TestRig;\n")];
    for (source, warns) in [
        ("pub struct Bench<'a>(&'a TestRig);\n", false),
        ("pub const NAME: &str = \"TestRig\";\n", true),
    ] {
        let repo = project("rust", "cargo test", &base, &[("src/lib.rs", source)]);
        let report = yoke!(&repo).run(&["check", "--format", "json"]).json();
        assert_eq!(report.to_string().contains("tdd/test-aware-source"), warns);
    }
}
