//! Work that nobody has started blocks no unplanned change.

use crate::support::*;
use serde_json::json;
use yoke_testkit::Scratch;
use yoke_testkit::cloverleaf::{task, with};

const RECORD: &str = ".cloverleaf/yoke/STORY-1.jsonl";

fn line(event: &str) -> String {
    format!("{{\"v\":1,\"at\":\"2026-04-17T09:00:00Z\",\"pr\":1,{event}}}\n")
}

fn hotfix(repo: &Scratch, branch: &str) -> Vec<String> {
    repo.git(&["switch", "-q", "-C", branch, "main"]);
    repo.commit_files("Fix", &[("src/a.rs", "fixed\n")]);
    let rules = with_notes(&check(repo));
    repo.switch("main");
    rules
}

#[test]
fn a_story_owns_its_files_only_while_a_pull_request_is_open_for_it() {
    let repo = with_stories(&[story(1, "writes: [src]"), story(2, "")]);
    assert_eq!(hotfix(&repo, "fix"), ["info scope/backlog"]);
    assert_eq!(hotfix(&repo, "yoke/STORY-2"), ["error scope/contested"]);
    let held = line(r#""event":"hold","reason":"waiting""#);
    repo.commit_files("Begin", &[(RECORD, &held)]);
    assert_eq!(hotfix(&repo, "fix"), ["error scope/contested"]);
    repo.commit_files(
        "Give up",
        &[(RECORD, &(held + &line(r#""event":"closed""#)))],
    );
    assert_eq!(hotfix(&repo, "fix"), ["info scope/backlog"]);
}

#[test]
fn the_backlog_does_not_shield_a_file_from_started_or_unreadable_work() {
    let started = with(task("DEMO-2", &["src"]), json!({"status": "implementing"}));
    let repo = with_tasks(&[task("DEMO-1", &["src/a.rs"]), started]);
    assert_eq!(hotfix(&repo, "fix"), ["error scope/contested"]);
    repo.commit_files("Cut", &[(".cloverleaf/tasks/DEMO-2.json", "{")]);
    assert_eq!(
        hotfix(&repo, "fix"),
        ["error work/unreadable", "info scope/backlog"]
    );
}

#[test]
fn the_branch_of_a_revert_does_not_name_the_work_that_it_undoes() {
    let repo = with_stories(&[passing(&story(1, "writes: [src]"))]);
    assert_eq!(hotfix(&repo, "ann/STORY-1"), ["error work/finished"]);
    assert_eq!(hotfix(&repo, "revert-12-yoke/STORY-1"), NOTHING);
}
