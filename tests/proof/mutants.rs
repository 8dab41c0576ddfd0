//! Reach and mutants with each real runner, and what never counts as caught.

use crate::measuring::{Files, reach, suite};
use crate::support::{Tools, go, node, plain, python, rust};
use serde_json::{Value, json};

/// Ample for a busy machine. Only a mutant that never ends uses it.
const SECONDS: u32 = 600;

fn mutants(suite: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for mutant in suite["lines"]["mutants"].as_array().unwrap() {
        let [kind, outcome] = ["kind", "outcome"].map(|key| mutant[key].as_str().unwrap());
        lines.push(format!(
            "{}-{} {kind} {outcome}",
            mutant["start"], mutant["end"]
        ));
    }
    lines
}

/// The change adds a limit on the lines 3 to 5 of `source`, and a test that is far past it, and so
/// misses a shift. No test runs the lines 6 and 9.
fn caps_a_total(tools: Tools, stack: &str, base: Files, source: (&str, &str), test: (&str, &str)) {
    let mut old: Vec<_> = source.1.split_inclusive('\n').collect();
    old.drain(2..5);
    let old = old.concat();
    let base = [base, &[(source.0, old.as_str())]].concat();
    let suite = suite(tools, stack, SECONDS, &base, &[source, test]);
    let reach = reach(&suite, "head");
    let has = |list: usize, line: u32| {
        reach[list]
            .as_array()
            .is_some_and(|lines| lines.contains(&json!(line)))
    };
    assert!(
        has(0, 3) && has(0, 4) && has(1, 6) && has(1, 9),
        "{suite:#}"
    );
    let mutants = mutants(&suite);
    assert!(
        mutants[0].ends_with(" empty-function caught"),
        "{mutants:?}"
    );
    assert_eq!(
        mutants[1..],
        [
            "3-5 undo-hunk caught",
            "3-3 condition survived",
            "4-4 constant caught"
        ]
    );
}

const PYTHON: &str = "'Sums'\ndef total(n):\n    if n > 100:\n        return 7\n\n    return n\n\ndef spare():\n    return 1\n";
const SCRIPT: &str = "'use strict';\nexport function total(n) {\n  if (n > 100) {\n    return 7;\n  }\n  return n;\n}\n\
    export function spare() {\n  return 1;\n}\n";
const MODULES: (&str, &str) = ("package.json", r#"{"type": "module"}"#);

#[test]
#[ignore = "needs pytest"]
fn pytest() {
    let test = (
        "test_shop.py",
        "from shop import total\ndef test_cap():\n    assert total(200) == 7\n",
    );
    caps_a_total(python, "language: python", &[], ("shop.py", PYTHON), test);
}

#[test]
#[ignore = "needs Python"]
fn unittest() {
    let test = "import shop, unittest\nclass Cap(unittest.TestCase):\n    def test_cap(self):\n        \
        self.assertEqual(shop.total(200), 7)\n";
    let stack = "language: python, test-command: python -m unittest";
    caps_a_total(
        python,
        stack,
        &[],
        ("shop.py", PYTHON),
        ("test_shop.py", test),
    );
}

#[test]
#[ignore = "needs Jest"]
fn jest() {
    let source = SCRIPT.replace("export ", "") + "exports.total = total;\n";
    let test =
        "jest.mock('fs');\ntest('caps', () => expect(require('./shop').total(200)).toBe(7));\n";
    let stack = "language: javascript, test-command: jest";
    caps_a_total(
        node,
        stack,
        &[("package.json", "{}")],
        ("shop.js", &source),
        ("shop.test.js", test),
    );
}

#[test]
#[ignore = "needs Vitest"]
fn vitest_with_typescript() {
    let source = SCRIPT.replace("(n)", "(n: number): number");
    let test = "import { expect, it } from 'vitest';\nimport { total } from './shop';\n\
        it('caps', () => expect(total(200)).toBe(7));\n";
    let stack = "language: typescript, test-command: vitest run";
    caps_a_total(
        node,
        stack,
        &[MODULES],
        ("shop.ts", &source),
        ("shop.test.ts", test),
    );
}

const ASSERTS: &str = "import assert from 'node:assert';\nimport { total } from '../shop.js';\n\
    it('caps', () => assert.equal(total(200), 7));\n";

#[test]
#[ignore = "needs Mocha"]
fn mocha() {
    let stack = "language: javascript, test-command: mocha";
    caps_a_total(
        node,
        stack,
        &[MODULES],
        ("shop.js", SCRIPT),
        ("test/shop.js", ASSERTS),
    );
}

#[test]
#[ignore = "needs Node.js"]
fn node_test() {
    let test = format!("import {{ it }} from 'node:test';\n{ASSERTS}");
    let stack = "language: javascript, test-command: node --test";
    caps_a_total(
        plain,
        stack,
        &[MODULES],
        ("shop.js", SCRIPT),
        ("test/shop.js", &test),
    );
}

#[test]
#[ignore = "needs Go"]
fn go_test() {
    let source = "package shop\nfunc Total(n int) int {\n\tif n > 100 {\n\t\treturn 7\n\t}\n\treturn n\n}\n\
        func Spare() int {\n\treturn 1\n}\n";
    let test = "package shop\nimport \"testing\"\nfunc TestCap(t *testing.T) {\n\tif Total(200) != 7 {\n\t\tt.Fail()\n\t}\n}\n";
    let module = ("go.mod", "module example.test/shop\n\ngo 1.21\n");
    caps_a_total(
        go,
        "language: go",
        &[module],
        ("shop.go", source),
        ("shop_test.go", test),
    );
}

#[test]
fn cargo_with_no_std_and_no_warnings() {
    let source = "#![no_std] #![deny(warnings)]\npub fn total(n: u32) -> u32 {\n    if n > 100 {\n        return 7;\n    }\n    n\n}\n\
        pub fn spare() -> u32 {\n    1\n}\n";
    let test = "#[test]\nfn caps() {\n    assert_eq!(shop::total(200), 7);\n}\n";
    let manifest =
        "[package]\nname = \"shop\"\nedition = \"2024\"\n[lib]\ndoctest = false\ntest = false\n";
    caps_a_total(
        rust,
        "language: rust",
        &[("Cargo.toml", manifest)],
        ("src/lib.rs", source),
        ("tests/cap.rs", test),
    );
}

const UNITTEST: &str = "language: python, test-command: python -m unittest";

/// A module of tests, each with one line.
fn tests(bodies: &[&str]) -> String {
    let mut text = "import os, shop, unittest\nclass Shop(unittest.TestCase):\n".to_owned();
    for (number, body) in bodies.iter().enumerate() {
        text += &format!("    def test_{number}(self): {body}\n");
    }
    text
}

fn python_mutants(old: &str, new: &str, bodies: &[&str]) -> Vec<String> {
    let base = [("shop.py", old), ("test_shop.py", &tests(bodies))];
    mutants(&suite(
        python,
        UNITTEST,
        SECONDS,
        &base,
        &[("shop.py", new)],
    ))
}

const PRICE: [&str; 2] = [
    "def price():\n    return 'a'\n",
    "def price():\n    return 'b'\n",
];
const UNNOTICED: [&str; 2] = ["1-2 empty-function survived", "2-2 undo-hunk untried"];

#[test]
#[ignore = "needs Python"]
fn a_test_that_is_broken_or_needs_another_catches_nothing() {
    let broken = ["shop.price()", "shop.price(); self.fail()"];
    assert_eq!(python_mutants(PRICE[0], PRICE[1], &broken), UNNOTICED);
    let in_order = ["shop.ready = True", "shop.price(); shop.ready"];
    assert_eq!(
        python_mutants(PRICE[0], PRICE[1], &in_order),
        UNNOTICED[..1]
    );
    // A test that is broken already has the hunk undone, too.
    let with_red = [in_order[0], in_order[1], "self.fail()"];
    let both = ["1-2 empty-function survived", "2-2 undo-hunk survived"];
    assert_eq!(python_mutants(PRICE[0], PRICE[1], &with_red), both);
}

#[test]
#[ignore = "needs Python"]
fn a_refactor_gets_only_the_mutants_that_could_raise_a_warning() {
    let old = "def price():\n    return max(3, 4)\n";
    let checks = ["assert shop.price() == 4"];
    let reworded = python_mutants(old, &old.replace("3, 4", "[3, 4]"), &checks);
    assert_eq!(reworded, ["1-2 empty-function caught"]);
    let swapped = python_mutants(old, &old.replace("3, 4", "4, 3"), &checks);
    assert_eq!(swapped[1..], ["2-2 constant caught"]);
    let new_value = python_mutants(old, &old.replace('3', "2"), &checks);
    assert_eq!(new_value[1..], ["2-2 constant survived"]);
}

#[test]
#[ignore = "needs Python"]
fn bytecode_lasts_only_for_files_that_stay_as_they_are() {
    // Each version has the same size, and is written within the same second as the last.
    let source = |price: u8| format!("import rates\ndef price():\n    return {price}\n");
    let log = "open('../log', 'a').write(str(os.path.exists(rates.__cached__) and os.path.getmtime(rates.__cached__)) + ' ')";
    let test = |price: u8| {
        let same = "assert len(set(open('../log').read().split())) == 1";
        tests(&[&format!(
            "import rates; {log}; {same}; assert shop.price() == {price}"
        )])
    };
    let base = [
        ("shop.py", &*source(1)),
        ("rates.py", ""),
        ("test_shop.py", &test(1)),
    ];
    let change = [("shop.py", &*source(2)), ("test_shop.py", &test(2))];
    let found = mutants(&suite(python, UNITTEST, SECONDS, &base, &change));
    assert_eq!(
        found,
        [
            "2-3 empty-function caught",
            "3-3 undo-hunk caught",
            "3-3 constant caught"
        ]
    );
}

#[test]
#[ignore = "needs Python"]
fn a_module_that_is_a_link_is_compiled_anew_for_each_mutant() {
    let source = |sum: &str| format!("def price(n):\n{sum}    return n\n");
    let base = [
        ("real/shop.py", &*source("")),
        ("test_shop.py", &tests(&["shop.price(1)"])),
    ];
    let repo = crate::support::project("python", "python -m unittest", &base, &[]);
    repo.switch("main");
    std::os::unix::fs::symlink("real/shop.py", repo.path().join("shop.py")).unwrap();
    let settings = format!("tdd: {{mutation-seconds: {SECONDS}, stacks: {{.: {{{UNITTEST}}}}}}}");
    repo.commit_files("Link", &[(".yoke/gate.yaml", &settings)]);
    // Each mutant has the size of the last, and every second one goes unnoticed.
    let change = [
        (
            "real/shop.py",
            &*source(&"    n = n + 3\n    m = n + 6\n".repeat(3)),
        ),
        (
            "test_shop.py",
            &tests(&["shop.price(1)", "assert shop.price(1) == 10"]),
        ),
    ];
    repo.branch("sums").commit_files("Add", &change);
    let report = crate::support::prove_with(python(&repo)).json();
    let states = report["lines"]
        .as_array()
        .unwrap()
        .iter()
        .map(|span| &span["state"]);
    assert_eq!(Vec::from_iter(states), ["pinned", "unpinned"].repeat(3));
}

#[test]
#[ignore = "needs Python"]
fn a_failure_that_does_not_repeat_catches_nothing() {
    // It fails the first time that it meets a mutant. Its mark is outside the checkout, and so lasts.
    let once = "shop.price() or os.path.exists('../mark') or os.mkdir('../mark') or self.fail()";
    assert_eq!(python_mutants(PRICE[0], PRICE[1], &[once])[0], UNNOTICED[0]);
}

#[test]
#[ignore = "needs Python"]
fn a_test_that_gets_the_result_from_a_cache_catches_it_too() {
    let [old, new] = PRICE.map(|text| format!("import functools\n@functools.cache\n{text}"));
    let found = python_mutants(&old, &new, &["shop.price()", "assert shop.price()"]);
    assert_eq!(found[0], "3-4 empty-function caught");
}

#[test]
#[ignore = "needs Python"]
fn an_endless_loop_is_caught_and_so_is_a_line_put_back() {
    let old = "def down(n):\n    n = 0\n    while n:\n        n = n\n    return 'end'\n";
    let new = "def down(n):\n    while n:\n        n //= 2\n    return 'end'\n";
    let found = python_mutants(
        old,
        new,
        &[
            "assert shop.down(1)",
            "self.assertRaises(TypeError, shop.down, 'a')",
        ],
    );
    assert_eq!(
        found[..3],
        [
            "1-4 empty-function caught",
            "2-1 undo-hunk caught",
            "3-3 undo-hunk caught"
        ]
    );
}

#[test]
#[ignore = "needs Python"]
fn a_data_file_is_undone_if_the_source_names_it() {
    let source = (
        "shop.py",
        "A, B = open('a.sql').read(), open('b.sql').read()\n",
    );
    let old = [("a.sql", "1"), ("b.sql", "1"), ("c.sql", "1"), source];
    let test = tests(&["assert shop.A == '2'"]);
    let new = [
        ("a.sql", "2"),
        ("b.sql", "2"),
        ("c.sql", "2"),
        ("test_shop.py", &test),
    ];
    let suite = suite(python, UNITTEST, SECONDS, &old, &new);
    assert_eq!(
        mutants(&suite),
        ["1-1 undo-file caught", "1-1 undo-file survived"]
    );
}

#[test]
#[ignore = "needs Python"]
fn a_mutant_that_does_not_load_proves_nothing_and_zero_seconds_try_none() {
    let test = tests(&["assert tax()"]).replace("import os", "from shop import tax; import os");
    let new = [
        ("shop.py", "def tax():\n    return 'a'\n"),
        ("test_shop.py", &test),
    ];
    let found = mutants(&suite(python, UNITTEST, SECONDS, &[], &new));
    assert_eq!(
        found,
        ["1-2 empty-function caught", "1-2 undo-hunk not-viable"]
    );
    assert_eq!(
        suite(python, UNITTEST, 0, &[], &new)["lines"]["mutants"],
        Value::Null
    );
}
