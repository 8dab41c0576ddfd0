//! What one run tells: a test that is broken on the base must hide no other failure. Each project
//! here has such a test, and is proven with a change that breaks something and one that does not.

use crate::support::{Tools, go, node, plain, prove, prove_with, python, rust, shop};
use yoke_testkit::{Ran, Scratch, random};

type Files<'a> = &'a [(&'a str, &'a str)];

struct Project<'a> {
    tools: Tools,
    language: &'a str,
    command: &'a str,
    /// The file that a change edits. It holds the price, `5`, once.
    source: (&'a str, &'a str),
    files: Files<'a>,
}

impl Project<'_> {
    fn prove_with_price(&self, price: &str) -> Ran {
        let stack = serde_json::json!({"language": self.language, "test-command": self.command});
        let settings = serde_json::json!({"tdd": {"stacks": {".": stack}}}).to_string();
        let own = [
            (".yoke/gate.yaml", &*settings),
            (".gitignore", "node_modules\nCargo.lock\n"),
            self.source,
        ];
        let repo = Scratch::with(&[&own, self.files].concat());
        let (path, text) = self.source;
        repo.branch("change").commit_files(
            "Change\n\nKind: refactor",
            &[(path, &text.replace('5', price))],
        );
        prove_with((self.tools)(&repo))
    }

    /// A new price is blamed, with the words `named`, and the same price passes.
    fn hides_nothing(&self, named: &str) {
        self.prove_with_price("6")
            .exits(1)
            .says("tdd/not-green")
            .says(named);
        self.prove_with_price("(2 + 3)").exits(0).says("tdd/broken");
    }

    /// A new price does not pass, and the report says `why` tests are unknown.
    fn stops_early(&self, why: &str) {
        self.prove_with_price("6").exits(1).says(why);
    }
}

fn script<'a>(tools: Tools, command: &'a str, files: Files<'a>) -> Project<'a> {
    Project {
        tools,
        language: "javascript",
        command,
        source: ("src/price.js", "exports.price = () => 5;\n"),
        files,
    }
}

fn in_python<'a>(command: &'a str, files: Files<'a>) -> Project<'a> {
    Project {
        tools: python,
        language: "python",
        command,
        source: ("shop.py", "PRICE = 5\n"),
        files,
    }
}

const NODE: &str = "const test = require('node:test'), { equal } = require('assert');
const { price } = require('../src/price.js');\n";

#[test]
#[ignore = "needs Node.js"]
fn node_tests_of_one_name_stay_apart() {
    let broken = format!("{NODE}test('works', () => equal(1, 2));\ntest('fine', () => {{}});\n");
    let checks = "test('works', () => equal(price(), 5));\n";
    let files = [
        ("test/a.js", &*broken),
        ("test/b.js", &format!("{NODE}{checks}")),
    ];
    script(plain, "node --test", &files).hides_nothing("test/b.js::works");
    script(
        plain,
        "node --test test/a.js && node --test test/b.js",
        &files,
    )
    .hides_nothing("test/b.js::works");
    script(plain, "node --test", &[("test/a.js", &(broken + checks))]).hides_nothing("works (2)");
}

#[test]
#[ignore = "needs Node.js"]
fn a_broken_node_test_hides_no_late_error_and_no_exit() {
    let broken = format!("{NODE}test('old', () => equal(1, 2));\n");
    let late = "test('late', () => { setTimeout(() => equal(price(), 5), 20); });\n";
    script(
        plain,
        "node --test",
        &[("test/a.js", &format!("{broken}{late}"))],
    )
    .hides_nothing("the test command");
    let exits = "test('fine', () => {});\ntest('exits', async () => {
        await new Promise((done) => setTimeout(done, 100));
        if (price() !== 5) process.exit(1);\n});\n";
    script(
        plain,
        "node --test",
        &[("test/a.js", &format!("{broken}{exits}"))],
    )
    .hides_nothing("the test command");
}

#[test]
#[ignore = "needs Node.js"]
fn a_part_of_the_command_that_never_ran_is_unknown() {
    let broken = format!("{NODE}test('old', () => equal(1, 2));\ntest('fine', () => {{}});\n");
    let package = r#"{"scripts": {"test": "node --test", "posttest": "node check.js"}}"#;
    let files = [
        ("test/a.js", &*broken),
        (
            "check.js",
            "process.exit(require('./src/price.js').price() - 5);\n",
        ),
        ("package.json", package),
        ("all.sh", "set -e\nnode --test\nnode check.js\n"),
    ];
    script(plain, "npm test", &files).stops_early("`node check.js`: the command ended before");
    script(plain, "sh all.sh", &files).stops_early("`sh all.sh`: it stops at the first failure");
    script(plain, "node --test; node check.js", &files).hides_nothing("the test command");
}

#[test]
#[ignore = "needs Jest"]
fn jests_projects_stay_apart_and_its_bail_is_off() {
    let package = r#"{"jest": {"bail": 1, "projects": [
        {"displayName": "old", "globals": {"WANTED": 0}},
        {"displayName": "new", "globals": {"WANTED": 5}}]}}"#;
    let test = "test('fine', () => {});
        test('works', () => expect(require('../src/price.js').price()).toBe(WANTED));\n";
    let files = [("package.json", package), ("test/a.test.js", test)];
    script(node, "jest --bail -i", &files).hides_nothing("new::test/a.test.js::works");
}

const VITEST: &str = "import { afterAll, describe, expect, test } from 'vitest';
import { price } from '../src/price.js';\ntest('fine', () => {});\n";

#[test]
#[ignore = "needs Vitest"]
fn vitests_projects_stay_apart_and_its_bail_is_off() {
    let config = "export default { test: { bail: 1, projects: [
        { test: { name: 'old', env: { WANTED: '0' } } },
        { test: { name: 'new', env: { WANTED: '5' } } }] } };\n";
    let test = format!("{VITEST}test('works', () => expect(price()).toBe(+process.env.WANTED));\n");
    let files = [("vitest.config.mjs", config), ("test/a.test.js", &test)];
    script(node, "vitest run --bail 1", &files).hides_nothing("new::test/a.test.js::works");
}

#[test]
#[ignore = "needs Vitest"]
fn a_broken_vitest_test_hides_no_error_outside_the_tests() {
    for outside in [
        "test('leaks', () => { if (price() !== 5) Promise.reject(Error('lost')); });\n",
        "describe('cart', () => { afterAll(() => expect(price()).toBe(5)); test('a', () => {}); });\n",
    ] {
        let test = format!("{VITEST}test('old', () => expect(1).toBe(2));\n{outside}");
        script(node, "vitest run", &[("test/a.test.js", &test)]).hides_nothing("the test command");
    }
}

#[test]
#[ignore = "needs Mocha"]
fn mocha_goes_on_after_a_test_and_not_after_a_hook() {
    let checks = "it('fine', () => {});
        it('works', () => require('assert').equal(require('../src/price.js').price(), 5));\n";
    let files = [
        ("test/a.js", "it('works', () => { throw Error('old'); });\n"),
        ("test/b.js", checks),
    ];
    script(node, "mocha -b", &files).hides_nothing("test/b.js::Mocha Tests::works");
    let hooked = format!("afterEach(() => {{ throw Error('old'); }});\n{checks}");
    script(node, "mocha", &[("test/a.js", &hooked)]).stops_early("a hook failed");
}

const UNITTEST: &str = "import unittest, shop
class Shop(unittest.TestCase):
    def test_fine(self): pass
    def test_old(self): self.fail()
    def test_prices(self):
        for wanted in [0, 5]:
            with self.subTest(wanted=wanted):
                self.assertEqual(shop.PRICE, wanted)
";

#[test]
#[ignore = "needs pytest"]
fn a_broken_subtest_hides_no_other_and_fail_fast_is_off() {
    let files = [("test_shop.py", UNITTEST)];
    in_python("python -m unittest -f", &files).hides_nothing("test_prices");
    in_python("pytest -x", &files).hides_nothing("test_prices");
}

#[test]
#[ignore = "needs pytest"]
fn pytest_out_of_sight_says_what_it_left_out() {
    let tests = [
        (
            "test_a.py",
            "def test_fine(): pass\ndef test_old(): assert False\n",
        ),
        (
            "test_b.py",
            "import shop\ndef test_price(): assert shop.PRICE == 5\n",
        ),
    ];
    for (line, why) in [
        ("pytest", None),
        ("pytest -x", Some("pytest stopped before its last test")),
        (
            "pytest test_b.py; pytest test_a.py",
            Some("only the last report"),
        ),
    ] {
        let files = [tests[0], tests[1], ("all.sh", line)];
        let project = in_python("sh all.sh", &files);
        match why {
            Some(why) => project.stops_early(why),
            None => project.hides_nothing("test_price"),
        }
    }
}

#[test]
#[ignore = "needs Go"]
fn go_goes_on_after_a_failure_and_tells_its_two_packages_apart() {
    let inner = "package shop\nimport \"testing\"\nfunc TestFine(t *testing.T) {}
        func TestPrice(t *testing.T) { t.Fatal(\"old\") }\n";
    let outer = "package shop_test\nimport (\"shop\"; \"testing\")
        func TestPrice(t *testing.T) { if shop.Price != 5 { t.Fatal(\"new\") } }\n";
    let project = Project {
        tools: go,
        language: "go",
        command: "GOFLAGS=-failfast go test -failfast ./...",
        source: ("shop.go", "package shop\n\nconst Price = 5\n"),
        files: &[
            ("go.mod", "module shop\ngo 1.22\n"),
            ("a_test.go", inner),
            ("b_test.go", outer),
        ],
    };
    project.hides_nothing("TestPrice (2)");
}

#[test]
fn cargos_targets_stay_apart() {
    let binary = "fn main() {}\n#[test]\nfn fine() {}\n#[test]\nfn works() { panic!() }\n";
    let library = "pub const PRICE: u8 = 5;\n#[test]\nfn works() { assert_eq!(PRICE, 1 + 4) }\n";
    let project = Project {
        tools: rust,
        language: "rust",
        command: "cargo test",
        source: ("src/lib.rs", library),
        files: &[
            ("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n"),
            ("src/main.rs", binary),
        ],
    };
    project.hides_nothing("src/lib.rs::shop::works");
}

#[test]
#[ignore = "needs RSpec"]
fn rspec_goes_on_whatever_its_settings_say() {
    let spec = "require_relative '../shop'
        RSpec.configure { |config| config.fail_fast = true }
        describe('shop') { it('works') { raise }; it('fine') {}; it('works') { expect(PRICE).to eq(5) } }\n";
    let project = Project {
        tools: plain,
        language: "ruby",
        command: "rspec --fail-fast",
        source: ("shop.rb", "PRICE = 5\n"),
        files: &[("spec/shop_spec.rb", spec)],
    };
    project.hides_nothing("works (2)");
}

#[test]
#[ignore = "needs PHPUnit"]
fn phpunit_goes_on_or_says_that_it_stopped() {
    let test = r"<?php require __DIR__ . '/../shop.php';
        class ShopTest extends PHPUnit\Framework\TestCase {
            function testFine() { $this->assertTrue(true); }
            function testOld() { $this->fail(); }
            function testPrice() { $this->assertSame(5, PRICE); }
        }";
    let files = [
        ("tests/ShopTest.php", test),
        ("phpunit.xml", r#"<phpunit stopOnFailure="true"/>"#),
    ];
    let mut project = Project {
        tools: plain,
        language: "php",
        command: "phpunit --stop-on-failure tests",
        source: ("shop.php", "<?php const PRICE = 5;\n"),
        files: &files[..1],
    };
    project.hides_nothing("testPrice");
    project.files = &files;
    project.stops_early("stops PHPUnit at the first failure");
}

#[test]
fn tests_get_the_variables_that_the_base_names_and_no_value_is_shown() {
    let (password, settings) = (random(12), ".yoke/gate.yaml");
    let allowed = (settings, "tdd: {env: [DB_PASSWORD]}");
    let test = (
        "tests/db.sh",
        "echo \"using $DB_PASSWORD\"; test -n \"$DB_PASSWORD\"",
    );
    let repo = shop(&[allowed], &[test]);
    prove_with(plain(&repo).env("DB_PASSWORD", &password)).exits(0);
    plain(&repo)
        .env("DB_PASSWORD", &password)
        .run(&["prove"])
        .never_says(&password);
    let evidence = repo.read(".git/yoke/evidence/evidence.json");
    assert!(evidence.contains("using $DB_PASSWORD") && !evidence.contains(&password));

    let asks_for_itself = shop(&[], &[allowed, test]);
    prove_with(plain(&asks_for_itself).env("DB_PASSWORD", &password)).exits(1);
    prove(&shop(&[(settings, "tdd: {env: [GITHUB_TOKEN]}")], &[test]))
        .exits(2)
        .says("belongs to Yoke or its job");
}
