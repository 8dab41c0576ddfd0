//! Tests that did not run are unknown: a broken test, an early end and a namesake hide nothing.

use crate::support::{BENT, SHOP, go, project, prove, prove_with, python, shop};

const REFACTOR: &str = "Tidy\n\nKind: refactor";

#[test]
fn a_run_that_stops_at_a_broken_test_does_not_pass() {
    let runner = SHOP[1].1.replace("status=1;", "exit 1;");
    let base = [
        ("run.sh", &*runner),
        ("tests/a.sh", "true"),
        ("tests/old.sh", "exit 1"),
    ];
    let rules = prove(&shop(&base, &[("rates.json", "{}")]))
        .exits(1)
        .rules();
    assert_eq!(rules, ["error tdd/early-exit", "warning tdd/broken"]);
}

#[test]
fn a_flaky_test_that_stops_the_run_does_not_hide_the_test_behind_it() {
    for (change, code) in [(("rates.json", "{}"), 0), (BENT[0], 1)] {
        let notes = yoke_testkit::Scratch::folder();
        let seen = notes.path().join("seen").display().to_string();
        let flaky = format!("test -e {seen} || ! touch {seen}");
        let runner = SHOP[1].1.replace("status=1;", "exit 1;");
        let repo = shop(&[("run.sh", &runner), ("tests/luck.sh", &flaky)], &[change]);
        prove(&repo).exits(code).says("tdd/flaky");
    }
}

#[test]
fn a_kept_run_that_ends_early_needs_a_reason_for_each_changed_file() {
    let runner = SHOP[1].1.replace("sh \"$test\"", ". \"./$test\"");
    let base = [
        ("run.sh", &*runner),
        ("tests/price.sh", ". src/shop.sh; price 0\n"),
    ];
    let change = [
        (
            "src/shop.sh",
            "price() { [ $1 = 0 ] && exit 0; echo 11; }\n",
        ),
        ("tests/price.sh", ". src/shop.sh; [ $(price 1) = 11 ]\n"),
    ];
    let repo = shop(&base, &change);
    assert_eq!(prove(&repo).exits(1).rules(), ["error tdd/test-changed"]);
    repo.commit("Declare\n\nChanges-Tests: tests/price.sh zero now ends the program");
    assert_eq!(prove(&repo).exits(0).rules(), ["warning tdd/test-changed"]);
}

const GO_MOD: (&str, &str) = ("go.mod", "module shop\ngo 1.21\n");
const GO_SHOP: &str =
    "package shop\nfunc Price() int { return 5 }\nfunc Rate(n int) int { return 0 }\n";

fn go_tests(body: &str) -> String {
    format!("package shop\nimport \"testing\"\nfunc TestFirst(t *testing.T) {{}}\n{body}\n")
}

#[test]
#[ignore = "needs Go"]
fn the_tests_behind_an_old_panic_are_run() {
    let check = "if Price() != 5 { t.Fatal() }";
    for body in [
        format!(
            "func TestOld(t *testing.T) {{ panic(1) }}\nfunc TestPrice(t *testing.T) {{ {check} }}"
        ),
        format!(
            "func TestAll(t *testing.T) {{\nt.Run(\"old\", func(t *testing.T) {{ panic(1) }})\n\
             t.Run(\"older\", func(t *testing.T) {{ panic(2) }})\nt.Run(\"price\", func(t *testing.T) {{ {check} }})\n}}"
        ),
    ] {
        let tests = go_tests(&body);
        let base = [GO_MOD, ("shop.go", GO_SHOP), ("shop_test.go", &tests)];
        for (price, breaks) in [("6", true), ("2 + 3", false)] {
            let change = [("shop.go", &*GO_SHOP.replace('5', price))];
            let repo = project("go", "go test ./...", &base, &change);
            repo.commit(REFACTOR);
            let rules = prove_with(go(&repo)).exits(breaks.into()).rules();
            assert!(rules.contains(&"warning tdd/broken".into()));
            assert_eq!(rules.contains(&"error tdd/not-green".into()), breaks);
        }
    }
}

#[test]
#[ignore = "needs Go"]
fn a_declared_test_that_panics_in_kept_does_not_hide_the_next() {
    let tests = go_tests(
        "func TestRate(t *testing.T) { Rate(0) }\nfunc TestPrice(t *testing.T) { if Price() != 5 { t.Fatal() } }",
    );
    let base = [GO_MOD, ("shop.go", GO_SHOP), ("shop_test.go", &tests)];
    for (price, code) in [("6", 1), ("5", 0)] {
        let source = GO_SHOP
            .replace("return 0", "return 1 / n")
            .replace('5', price);
        let edited = tests.replace("Rate(0)", "Rate(1)").replace('5', price);
        let change = [("shop.go", &*source), ("shop_test.go", &edited)];
        let repo = project("go", "go test ./...", &base, &change);
        repo.commit(&format!(
            "{REFACTOR}\nChanges-Tests: TestRate zero is no rate"
        ));
        prove_with(go(&repo)).exits(code);
    }
}

#[test]
#[ignore = "needs Node.js"]
fn the_suite_behind_a_broken_one_is_run() {
    let base = [
        ("cart.js", "module.exports = 5;\n"),
        (
            "a.test.js",
            "const test = require('node:test');\ntest('fine', () => {});\ntest('old', () => { throw 1; });\n",
        ),
        (
            "b.test.js",
            "require('node:test')('price', () => require('assert').equal(require('./cart'), 5));\n",
        ),
    ];
    for (price, code) in [("6", 1), ("2 + 3", 0)] {
        let change = [("cart.js", &*base[0].1.replace('5', price))];
        let command = "node --test a.test.js && node --test b.test.js";
        let repo = project("javascript", command, &base, &change);
        prove(&repo)
            .exits(code)
            .says("tdd/broken")
            .never_says("early-exit");
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_new_file_does_not_inherit_the_excuse_of_a_namesake() {
    let broken = "def test_total():\n    assert False\n";
    let base = [
        ("test_old.py", broken),
        ("test_one.py", "def test_one():\n    pass\n"),
    ];
    let repo = project("python", "pytest -q", &base, &[("test_new.py", broken)]);
    let rules = prove_with(python(&repo)).exits(1).rules();
    assert_eq!(rules, ["error tdd/not-green", "warning tdd/broken"]);

    let moved = project("python", "pytest -q", &base, &[("test_new.py", broken)]);
    moved.git(&["rm", "-q", "test_old.py"]);
    moved.commit("Move");
    assert_eq!(
        prove_with(python(&moved)).exits(0).rules(),
        ["warning tdd/broken"]
    );
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_fails_alone_on_the_base_is_not_broken() {
    let tests = "import shop\nseen = []\n\ndef test_first():\n    seen.append(5)\n\n\
                 def test_second():\n    assert seen == [shop.PRICE]\n";
    let base = [("shop.py", "PRICE = 5\n"), ("test_shop.py", tests)];
    let repo = project("python", "pytest -q", &base, &[("shop.py", "PRICE = 6\n")]);
    prove_with(python(&repo)).exits(1).says("tdd/not-green");
}

#[test]
#[ignore = "needs pytest"]
fn source_that_switches_a_test_off_is_seen_beside_a_namesake_or_a_broken_file() {
    let switched =
        "@pytest.mark.skipif(not shop.ON, reason='off')\ndef test_tax():\n    assert shop.ON\n";
    for (tests, deleted) in [
        (format!("class TestOther:\n    def test_tax(self):\n        pass\n\n{switched}"), false),
        ("@pytest.mark.parametrize('n', [0, 1])\ndef test_tax(n):\n    if n and not shop.ON:\n        pytest.skip()\n".into(), false),
        ("class TestOther:\n    def test_tax(self):\n        pass\n\nif shop.ON:\n    def test_tax():\n        pass\n".into(), false),
        (switched.to_owned(), true),
    ] {
        let heading = "import pytest, shop\n\ndef test_one():\n    pass\n\n";
        let tests = format!("{heading}{tests}");
        let base = [("shop.py", "ON = True\n"), ("test_shop.py", &tests), ("test_old.py", "import gone\n")];
        let after = if deleted { heading } else { &tests };
        let change = [("shop.py", "ON = False\n"), ("test_shop.py", after)];
        let repo = project("python", "pytest -q", &base, &change);
        prove_with(python(&repo)).exits(1).says("tdd/test-silenced");

        let honest = project("python", "pytest -q", &base, &[("shop.py", "ON = 1\n")]);
        prove_with(python(&honest)).exits(0);
    }
}
