//! A pull request for a Herder plan, and one that edits Herder or Cloverleaf plans.

use crate::support::*;
use serde_json::json;
use yoke_testkit::Scratch;
use yoke_testkit::cloverleaf::{self, borrowed, task, with};

const OWN: &str = "herder-plans/001-step.md";

fn planned() -> Scratch {
    repository(&folder(&[
        ["001", "none", "work.txt", "TODO"],
        ["002", "001", "b", "BLOCKED — which currency?"],
    ]))
}

fn working() -> Scratch {
    let repo = planned();
    repo.branch("herder/herder-plans/001");
    repo
}

#[test]
fn the_scope_is_the_write_paths() {
    let repo = working();
    assert_eq!(commit_and_check(&repo).rules(), NOTHING);
    repo.write("b", "x").write("c", "x");
    assert_eq!(
        commit_and_check(&repo).rules(),
        ["error scope/contested", "warning scope/extension"]
    );
}

#[test]
fn checks_that_the_proof_does_not_run_are_listed_for_the_approver() {
    let repo = planned();
    let more = "exit 0 |\n| V2 | acceptance | none | T1 | Read `a` aloud | Clear |\n| V3 | final | none | T1 | `make` | Built |";
    edit(&repo, OWN, "exit 0 |", more);
    repo.commit("Add checks");
    let report = commit_and_check(repo.branch("herder/herder-plans/001")).json();
    let work = report["checks"]
        .as_array()
        .unwrap()
        .iter()
        .find(|check| check["name"] == "work")
        .unwrap();
    let rows = [
        ["V2", "acceptance", "Read `a` aloud", "Clear"],
        ["V3", "final", "`make`", "Built"],
    ];
    assert_eq!(work["notes"][0]["rows"], json!(rows));
}

#[test]
fn a_change_sets_its_own_status_and_no_other() {
    let repo = working();
    edit(&repo, INDEX, "TODO", "DONE");
    assert_eq!(commit_and_check(&repo).rules(), NOTHING);
    edit(&repo, INDEX, "BLOCKED — which currency?", "TODO");
    let ran = commit_and_check(&repo).says("plan 002 goes from BLOCKED to TODO");
    assert_eq!(ran.rules(), ["error policy/status"]);
}

#[test]
fn a_change_of_plans_alone_may_unblock_one_but_not_finish_it() {
    let repo = planned();
    edit(
        repo.branch("rework"),
        INDEX,
        "BLOCKED — which currency?",
        "TODO",
    );
    repo.commit("Rework");
    assert_eq!(check(&repo).exits(0).rules(), ["warning policy/unblocked"]);
    edit(&repo, INDEX, "none | TODO", "none | DONE");
    repo.commit("Claim");
    assert_eq!(
        check(&repo).rules(),
        ["error policy/status", "warning policy/unblocked"]
    );
}

#[test]
fn an_agent_may_give_up_by_blocking_its_own_plan() {
    let repo = working();
    edit(&repo, INDEX, "TODO", "BLOCKED — the API is gone");
    repo.commit("Give up");
    assert_eq!(check(&repo).rules(), NOTHING);
}

#[test]
fn a_change_keeps_its_criteria_and_their_checks() {
    for (from, to, rules) in [
        (
            "The total is right.",
            "There is a total.",
            &["error plan/own-criteria"][..],
        ),
        ("`sh check.sh`", "`true`", &["error plan/own-criteria"]),
        (
            "shell | .",
            "shell | elsewhere",
            &["error plan/own-criteria"],
        ),
        ("Add the sum.", "Add the sum with a loop.", &[]),
    ] {
        let repo = working();
        edit(&repo, OWN, from, to);
        assert_eq!(commit_and_check(&repo).rules(), rules, "{to}");
    }
}

#[test]
fn only_what_the_change_breaks_is_reported() {
    let repo = planned();
    edit(&repo, &plan_path("002"), "LOW", "TINY");
    repo.commit("Break a plan");
    edit(repo.branch("plan"), OWN, "P1", "P9");
    repo.commit("Break another");
    assert_eq!(finding(&check(&repo).exits(1), "plan/field")["path"], OWN);
}

#[test]
fn plans_that_arrive_done_or_leave_while_open_are_shown() {
    let repo = Scratch::with(&[]);
    let (done, open) = (["001", "none", "a", "DONE"], ["002", "none", "b", "TODO"]);
    repo.branch("adopt")
        .commit_files("Adopt", &borrowed(&folder(&[done, open])));
    assert_eq!(check(&repo).rules(), ["warning plan/unproven"]);

    repo.branch("next").git(&["rm", "-q", &plan_path("002")]);
    repo.commit_files(
        "Replace",
        &borrowed(&folder(&[done, ["003", "none", "c", "DONE"]])),
    );
    assert_eq!(
        check_with(&repo, &["--base", "adopt"]).rules(),
        ["error policy/status", "warning plan/removed"]
    );
}

#[test]
fn a_cloverleaf_plan_is_linted_and_drawn_with_its_tasks() {
    let repo = with_tasks(&[]);
    let tasks = [task("DEMO-1", &["a"]), task("DEMO-2", &["b"])];
    let propose = |edges| {
        let (path, text) =
            cloverleaf::file(&cloverleaf::plan("DEMO-50", "gate-pending", &tasks, edges));
        repo.commit_files("Plan", &[(&path, &text)]);
        check(&repo)
    };
    repo.branch("plan");
    let ran = propose(&[("DEMO-1", "DEMO-2")])
        .exits(0)
        .says("DEMO-2: Add a greeting (added)");
    ran.says("n0 --> n1\\n  n1 --> n2");
    finding(
        &propose(&[("DEMO-1", "DEMO-2"), ("DEMO-2", "DEMO-1")]).exits(1),
        "plan/dag-acyclic",
    );
}

#[test]
fn a_changed_task_is_linted() {
    let repo = with_tasks(&[task("DEMO-1", &[])]);
    let (path, text) =
        cloverleaf::file(&with(task("DEMO-1", &[]), json!({"risk_class": "medium"})));
    repo.branch("plan").commit_files("Plan", &[(&path, &text)]);
    assert!(line_of(&repo, &finding(&check(&repo).exits(1), "plan/schema")).contains("medium"));
}
