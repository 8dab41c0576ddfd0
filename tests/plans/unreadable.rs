//! A plan that cannot be read never lets through what it would have stopped, and stops nothing else.

use crate::support::*;
use serde_json::json;
use yoke_testkit::Scratch;
use yoke_testkit::cloverleaf::{self, task, with};

const RIVAL: &str = ".cloverleaf/tasks/DEMO-2.json";
const STOPPED: [&str; 1] = ["error work/unreadable"];

/// The findings for a new branch off main that writes `path`.
fn write_on(repo: &Scratch, branch: &str, path: &str) -> Vec<String> {
    repo.git(&["switch", "-q", "-C", branch, "main"]);
    repo.commit_files("Work", &[(path, "work\n")]);
    check(repo).rules()
}

/// Cuts the file on main just before `mark`.
fn cut(repo: &Scratch, path: &str, mark: &str) {
    let text = repo.switch("main").read(path);
    repo.commit_files("Cut", &[(path, &text[..text.find(mark).unwrap()])]);
}

fn with_rival(fields: serde_json::Value) -> Scratch {
    let repo = with_tasks(&[
        task("DEMO-1", &["mine"]),
        with(task("DEMO-2", &["theirs"]), fields),
    ]);
    repo.commit_files("Plan", &[(PRD, &story(1, "writes: [story]"))]);
    repo
}

#[test]
fn a_task_that_is_cut_short_may_own_any_file_and_come_before_any_task() {
    let repo = with_rival(json!({}));
    cut(&repo, RIVAL, "theirs");
    assert_eq!(write_on(&repo, "fix", "theirs"), STOPPED);
    assert_eq!(write_on(&repo, "cloverleaf/DEMO-1", "mine"), STOPPED);
    assert_eq!(
        write_on(&repo, "yoke/STORY-1", "story"),
        ["warning work/unreadable"]
    );
}

#[test]
fn touching_the_broken_task_does_not_free_its_files() {
    let repo = with_rival(json!({}));
    let whole = repo.read(RIVAL);
    cut(&repo, RIVAL, "theirs");
    repo.branch("mend").commit_files("Mend", &[(RIVAL, &whole)]);
    assert_eq!(check(&repo).rules(), NOTHING);
    let elsewhere = whole.replace("theirs", "other");
    repo.commit_files("Work", &[(RIVAL, &elsewhere), ("theirs", "work\n")]);
    assert_eq!(check(&repo).rules(), STOPPED);
}

#[test]
fn a_task_with_an_unknown_status_keeps_its_own_files_and_no_others() {
    let repo = with_rival(json!({"status": "paused"}));
    assert_eq!(write_on(&repo, "fix", "theirs"), STOPPED);
    assert_eq!(write_on(&repo, "fix", "other"), ["warning work/unreadable"]);
}

#[test]
fn a_scope_of_the_wrong_shape_is_not_an_empty_one() {
    for scope in [
        json!("theirs"),
        json!({"files_touched": "theirs"}),
        json!({"files": ["theirs"]}),
    ] {
        let repo = with_rival(json!({"scope": scope}));
        assert_eq!(write_on(&repo, "fix", "theirs"), STOPPED, "{scope}");
        assert_eq!(
            write_on(&repo, "cloverleaf/DEMO-2", "other"),
            ["error work/invalid-plan"]
        );
    }
    let finished = with_rival(json!({"scope": "theirs", "status": "merged"}));
    assert_eq!(write_on(&finished, "fix", "theirs"), NOTHING);
}

#[test]
fn criteria_of_the_wrong_shape_stop_only_their_own_task() {
    let repo = with_rival(json!({"acceptance_criteria": "It works"}));
    assert_eq!(
        write_on(&repo, "cloverleaf/DEMO-2", "theirs"),
        ["error work/invalid-plan"]
    );
    assert_eq!(write_on(&repo, "cloverleaf/DEMO-1", "mine"), NOTHING);
}

#[test]
fn a_cloverleaf_plan_that_is_cut_short_may_hold_an_order_and_owns_no_file() {
    let repo = with_rival(json!({}));
    let plan = format!(
        "{{\"id\": \"DEMO-101\", \"parent_rfc\": \"{}",
        cloverleaf::RFC
    );
    repo.commit_files("Plan", &[(".cloverleaf/plans/DEMO-101.json", &plan)]);
    assert_eq!(write_on(&repo, "cloverleaf/DEMO-1", "mine"), STOPPED);
    assert_eq!(write_on(&repo, "fix", "other"), ["warning work/unreadable"]);
}

#[test]
fn a_story_that_has_lost_its_writes_may_own_any_file() {
    let stories = [story(1, "writes: [mine]"), story(2, "writes: theirs")];
    let repo = with_stories(&stories);
    assert_eq!(write_on(&repo, "fix", "theirs"), STOPPED);
    assert_eq!(write_on(&repo, "yoke/STORY-1", "mine"), NOTHING);

    let repo = with_stories(&[story(1, "writes: [mine]"), story(2, "writes: [theirs]")]);
    cut(&repo, PRD, "    - Step 2");
    assert_eq!(write_on(&repo, "fix", "theirs"), STOPPED);
}

#[test]
fn a_herder_plan_keeps_its_files_whatever_is_cut() {
    let plans = folder(&[
        ["001", "none", "mine", "TODO"],
        ["002", "none", "theirs", "TODO"],
    ]);
    let repo = repository(&plans);
    cut(&repo, &plan_path("002"), "## Boundaries");
    assert_eq!(write_on(&repo, "fix", "theirs"), STOPPED);
    assert_eq!(write_on(&repo, "herder/herder-plans/001", "mine"), NOTHING);

    for mark in ["| [002]", "| Title"] {
        let repo = repository(&plans);
        cut(&repo, INDEX, mark);
        assert_eq!(write_on(&repo, "fix", "theirs"), STOPPED);
        assert_eq!(write_on(&repo, "fix", "other"), ["warning work/unreadable"]);
    }
}

#[test]
fn a_write_path_that_herder_refuses_still_guards_what_it_names() {
    let repo = repository(&folder(&[["001", "none", "src/", "TODO"]]));
    assert_eq!(write_on(&repo, "fix", "src/a.rs"), STOPPED);
    assert_eq!(write_on(&repo, "fix", "other"), NOTHING);
}

#[test]
fn mending_the_prd_keeps_what_passed_and_makes_nothing_else_pass() {
    let first = passing(&story(1, ""));
    let repo = with_stories(&[first.clone(), story(2, "writes: [unclosed")]);
    repo.branch("mend")
        .commit_files("Mend", &[(PRD, &(first.clone() + &story(2, "")))]);
    assert_eq!(check(&repo).rules(), ["warning prd/unproven"]);
    repo.commit_files("Claim", &[(PRD, &(first + &passing(&story(2, ""))))]);
    check(&repo).exits(1).says("STORY-2 is marked as passing");
}

#[test]
fn mending_the_index_keeps_what_was_done_and_completes_nothing_else() {
    let repo = repository(&folder(&[
        ["001", "none", "a", "DONE"],
        ["002", "none", "b", "TODO"],
    ]));
    let whole = repo.read(INDEX);
    repo.commit_files("Break", &[(INDEX, &whole.replace("Priority", "Prio"))]);
    repo.branch("mend").commit_files("Mend", &[(INDEX, &whole)]);
    assert_eq!(check(&repo).rules(), ["warning plan/unproven"]);
    repo.commit_files("Claim", &[(INDEX, &whole.replace("TODO", "DONE"))]);
    assert_eq!(check(&repo).rules(), ["error plan/unproven"]);
}
