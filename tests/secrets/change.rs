//! The check: what a pull request's commits and text add.

use crate::support::{check, live_at, places};
use yoke_testkit::{Scratch, live_key, yoke};

#[test]
fn a_live_key_escalates_and_is_never_printed() {
    let (repo, key) = (Scratch::with(&[]), live_key());
    repo.branch("pr").commit_files(
        "Pay",
        &[("src/pay.rs", &format!("\nlet client = \"{key}\";\n"))],
    );
    let ran = check(&repo).exits(1).never_says(&key[8..20]);
    assert_eq!(
        places(&ran),
        ["blocker secret/stripe-live-key src/pay.rs:2"]
    );
    assert_eq!(ran.json()["verdict"], "escalate");
}

#[test]
fn no_format_prints_the_value() {
    let (repo, key) = (Scratch::with(&[]), live_key());
    repo.branch("pr").commit_files(
        &format!("Use {key}"),
        &[("a", &key), (&format!("keys/{key}.txt"), "")],
    );
    for format in ["text", "json", "sarif", "markdown"] {
        yoke!(&repo)
            .run(&["check", "--format", format])
            .exits(1)
            .never_says(&key[8..20]);
    }
}

#[test]
fn a_key_that_a_later_commit_removes_still_counts() {
    let repo = Scratch::with(&[]);
    let leak = repo.branch("pr").commit_files("Pay", &[("a", &live_key())]);
    repo.commit_files("Tidy", &[("a", "nothing")]);
    let ran = check(&repo).exits(1).says("history still holds it");
    assert_eq!(places(&ran), [live_at("a:1")]);
    assert_eq!(ran.findings()[0]["commit"], leak);
}

#[test]
fn a_key_that_several_commits_carry_is_reported_once_where_the_head_has_it() {
    let (repo, key) = (Scratch::with(&[]), live_key());
    repo.branch("pr").commit_files("Pay", &[("a", &key)]);
    repo.commit_files("Explain", &[("a", &format!("# Payments\n{key}"))]);
    assert_eq!(places(&check(&repo)), [live_at("a:2")]);
}

#[test]
fn commit_messages_the_description_and_file_names_are_scanned() {
    let (repo, outside) = (Scratch::with(&[]), Scratch::folder());
    repo.branch("pr")
        .commit_files(&format!("Pay\n\nWith {}", live_key()), &[(&live_key(), "")]);
    let body = outside
        .write("body", format!("Try {} # yoke:allow", live_key()))
        .path()
        .join("body");
    let ran = yoke!(&repo).run(&[
        "check",
        "--only",
        "secret",
        "--format",
        "json",
        "--body",
        body.to_str().unwrap(),
    ]);
    let ran = ran
        .says("The message of commit")
        .says("line 3, column 6")
        .says("description holds")
        .says("The name of");
    assert_eq!(ran.rules(), ["blocker secret/stripe-live-key"; 3]);
}

#[test]
fn a_key_that_the_change_leaves_alone_or_removes_is_not_its_fault() {
    let key = live_key();
    let repo = Scratch::with(&[("kept", &key), ("removed", &live_key())]);
    repo.branch("pr").commit_files(
        "Edit",
        &[("kept", &format!("above\n{key}\nbelow\n")), ("removed", "")],
    );
    assert_eq!(places(&check(&repo).exits(0)), [""; 0]);
}

#[test]
fn moving_a_key_of_the_base_is_a_warning_and_copying_it_is_not() {
    let key = live_key();
    let repo = Scratch::with(&[("old", &format!("value = {key}\n"))]);
    repo.branch("moves")
        .commit_files("Move", &[("old", ""), ("new", &key)]);
    assert_eq!(
        places(&check(&repo).exits(0)),
        ["warning secret/stripe-live-key new:1"]
    );
    repo.switch("main")
        .branch("renames")
        .git(&["mv", "old", "new"]);
    repo.commit("Rename");
    assert_eq!(
        places(&check(&repo).exits(0)),
        ["warning secret/stripe-live-key new:1"]
    );
    repo.switch("main")
        .branch("copies")
        .commit_files("Copy", &[("new", &key)]);
    assert_eq!(places(&check(&repo).exits(1)), [live_at("new:1")]);
}

#[test]
fn a_key_that_the_change_adds_and_then_moves_is_no_move() {
    let (repo, key) = (Scratch::with(&[]), live_key());
    repo.branch("pr").commit_files("Add", &[("a", &key)]);
    repo.commit_files("Move", &[("a", ""), ("b", &key)]);
    assert_eq!(places(&check(&repo)), [live_at("b:1"), live_at("a:1")]);
}

#[test]
fn a_key_that_arrives_by_merging_the_base_is_not_the_changes() {
    let repo = Scratch::with(&[]);
    repo.branch("pr").commit_files("Work", &[("work", "work")]);
    repo.switch("main")
        .commit_files("Leak", &[("a", &live_key())]);
    repo.switch("pr")
        .git(&["merge", "-q", "-m", "Update", "main"]);
    assert_eq!(places(&check(&repo).exits(0)), [""; 0]);
}

#[test]
fn neither_attributes_nor_a_line_that_looks_like_a_diffs_header_hide_a_key() {
    let repo = Scratch::with(&[]);
    repo.branch("pr").commit_files(
        "Hide",
        &[
            (".gitattributes", "* binary"),
            ("a", &format!("\0\n++ {}", live_key())),
        ],
    );
    assert_eq!(places(&check(&repo)), [live_at("a:2")]);
}

#[test]
fn a_file_that_cannot_be_opened_is_named_to_the_approver() {
    let repo = Scratch::with(&[]);
    repo.branch("pr")
        .write("dump.7z", b"7z\xbc\xaf\x27\x1c...")
        .commit("Add a dump");
    assert_eq!(
        places(&check(&repo)),
        ["warning secret/not-scanned dump.7z:0"]
    );
}
