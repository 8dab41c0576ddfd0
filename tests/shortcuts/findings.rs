//! What holds for every rule, through the binary.

use serde_json::Value;
use yoke_testkit::{Scratch, yoke};

const QUIET: &str =
    "def load():\n    try:\n        return read()\n    except Exception:\n        pass\n";

fn findings(repo: &Scratch) -> Vec<Value> {
    let ran = yoke!(repo).run(&["check", "--only", "shortcut", "--format", "json"]);
    ran.exits(0).findings()
}

#[test]
fn an_id_survives_a_push_that_leaves_its_finding_the_same() {
    let repo = Scratch::with(&[("shop.py", "")]);
    repo.branch("change")
        .commit_files("Load", &[("shop.py", QUIET)]);
    let first = findings(&repo).remove(0);
    assert_eq!(
        (&first["severity"], &first["line"]),
        (&"warning".into(), &4.into())
    );

    let moved = format!("import os\n\n{}", QUIET.replace("    ", "  "));
    repo.commit_files("Reformat", &[("shop.py", &moved)]);
    let second = findings(&repo).remove(0);
    assert_eq!((&second["id"], &second["line"]), (&first["id"], &6.into()));

    repo.commit_files(
        "Save",
        &[("shop.py", &(moved + &QUIET.replace("load", "save")))],
    );
    let joined = findings(&repo);
    assert_eq!(joined.len(), 1);
    assert_ne!(joined[0]["id"], first["id"]);
    assert!(
        joined[0]["message"]
            .as_str()
            .unwrap()
            .ends_with("See also line 11.")
    );
}

#[test]
fn code_that_moves_to_another_file_is_not_new_and_a_copy_is() {
    let repo = Scratch::with(&[("shop.py", &format!("RATE = 1\n{QUIET}"))]);
    repo.branch("change")
        .commit_files("Copy", &[("store.py", QUIET)]);
    assert_eq!(findings(&repo).len(), 1);
    repo.commit_files("Move", &[("shop.py", "RATE = 1\n")]);
    assert!(findings(&repo).is_empty());
}

#[test]
fn line_ends_and_a_byte_order_mark_hide_nothing() {
    let repo = Scratch::with(&[("shop.py", "")]);
    let saved = format!("\u{feff}{}", QUIET.replace('\n', "\r\n"));
    repo.branch("change")
        .commit_files("Load", &[("shop.py", &saved)]);
    assert_eq!(findings(&repo)[0]["line"], 4);
}

#[test]
fn a_file_that_is_not_read_is_named() {
    let repo = Scratch::with(&[("shop.py", "")]);
    let large = format!("{QUIET}#{}\n", " ".repeat(3 << 20));
    repo.branch("change")
        .commit_files("Load", &[("shop.py", &large)]);
    let ran = yoke!(&repo).run(&["check", "--only", "shortcut"]);
    ran.says("was not read for shortcuts: it is larger than 2 MiB");
}
