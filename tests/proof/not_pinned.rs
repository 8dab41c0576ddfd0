//! Lines that one tested edit must not carry along as pinned, each beside a change that does pin them.

use crate::measuring::Files;
use crate::support::{prove_with, python};
use yoke_testkit::Scratch;

/// The lines of `shop.py` that are left to read: added ones, and removed ones with a minus.
fn to_read(old: &str, new: &str, tests: Files) -> Vec<i64> {
    let settings = "tdd: {mutation-seconds: 600, stacks: {.: {language: python}}}";
    let old_test = "import shop\ndef test_old():\n    assert shop.old(5)\n";
    let repo = Scratch::with(&[
        (".yoke/gate.yaml", settings),
        ("shop.py", old),
        ("test_old.py", old_test),
    ]);
    repo.branch("change")
        .commit_files("Change", &[&[("shop.py", new)], tests].concat());
    let report = prove_with(python(&repo)).exits(0).json();
    let mut open = Vec::new();
    for (key, sign) in [("lines", 1), ("removed_lines", -1)] {
        for span in report[key].as_array().unwrap() {
            if span["state"] != "pinned" && span["state"] != "inert" {
                let [start, end] = ["start", "end"].map(|end| span[end].as_i64().unwrap());
                open.extend((start..=end).map(|line| line * sign));
            }
        }
    }
    open
}

fn test(assertions: &str) -> String {
    format!("import shop\ndef test_new():\n    assert {assertions}\n")
}

#[test]
#[ignore = "needs pytest"]
fn each_removed_statement_needs_a_test_of_its_own() {
    let old = "def old(n):\n    if n < 0:\n        raise ValueError\n    if n > 9:\n        raise KeyError\n    return n\n";
    let tests = [("test_new.py", &*test("shop.old(-1) == -1"))];
    let one_gone = old.replace("    if n < 0:\n        raise ValueError\n", "");
    assert_eq!(to_read(old, &one_gone, &tests), [0; 0]);
    assert_eq!(
        to_read(old, "def old(n):\n    return n\n", &tests),
        [-2, -3, -4, -5]
    );
}

#[test]
#[ignore = "needs pytest"]
fn a_guard_that_as_many_lines_replace_is_still_missed() {
    let old = "def old(n):\n    if n < 0:\n        raise ValueError\n    return n\n";
    let new = "def old(n):\n    n += 1\n    n *= 2\n    return n\n";
    assert_eq!(
        to_read(old, new, &[("test_new.py", &test("shop.old(2) == 6"))]),
        [-3]
    );
}

#[test]
#[ignore = "needs pytest"]
fn hunks_that_only_need_each_other_are_not_pinned_by_a_test_of_something_else() {
    let old = "def old(n):\n    size = hex(n)\n    n = None\n    return size\n";
    let new = "def old(n):\n    width = oct(n)\n    n = None\n    return width\n";
    let others = [
        ("tax.py", "def tax():\n    return 2\n"),
        (
            "test_tax.py",
            "import tax\ndef test_tax():\n    assert tax.tax() == 2\n",
        ),
    ];
    assert_eq!(to_read(old, new, &others), [2, 4]);
}

#[test]
#[ignore = "needs pytest"]
fn a_swapped_import_is_as_weak_as_its_weakest_use() {
    let body = "def old(n):\n    return floor(n)\n\n\ndef half(n):\n    return n\n";
    let old = format!("from math import floor\n{body}");
    let new = format!(
        "from math import ceil as floor\n{}",
        body.replace("return n\n", "return floor(n / 2)\n")
    );
    let tests = [(
        "test_new.py",
        &*test("shop.half(3) == 2 and shop.half(8) == 4"),
    )];
    assert_eq!(to_read(&old, &new, &tests), [1]);
}

#[test]
#[ignore = "needs pytest"]
fn an_arm_on_lines_of_its_own_is_pinned_only_if_a_test_takes_it() {
    let old = "def old(n):\n    return n\n";
    let new = "def old(n):\n    return n * 2 if n else max(\n        n,\n        str,\n    )\n";
    assert_eq!(
        to_read(old, new, &[("test_new.py", &test("shop.old(3) == 6"))]),
        [3, 4, 5]
    );
}
