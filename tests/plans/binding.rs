//! Which work item a change is for, and whether that item may be worked on.

use crate::support::*;
use serde_json::{Value, json};
use yoke_testkit::cloverleaf::{self, reference, task, with};
use yoke_testkit::{Ran, Scratch};

const REQUIRED: (&str, &str) = (".yoke/gate.yaml", "work:\n  required: true\n");

/// Judges a new branch off main with one commit of code.
fn propose(repo: &Scratch, branch: &str, message: &str) -> Ran {
    repo.git(&["switch", "-q", "-C", branch, "main"]);
    repo.commit_files(message, &[("work.txt", "work\n")]);
    check(repo)
}

fn with_status(id: &str, status: &str) -> Value {
    with(task(id, &[]), json!({"status": status}))
}

fn related(id: &str, relation: &str, target: &str) -> Value {
    with(
        task(id, &[]),
        json!({"relationships": [{"type": relation, "target": reference(target)}]}),
    )
}

fn all_kinds() -> Scratch {
    let mut files = cloverleaf::tree(&[task("DEMO-001", &[]), task("DEMO-002", &[])]);
    files.extend(folder(&[["004", "none", "work.txt", "TODO"]]));
    files.push((
        PRD.into(),
        story(3, "") + &story(30, "") + &story(5, "").replace("STORY-5", "'log in: fast'"),
    ));
    repository(&files)
}

#[test]
fn a_branch_or_a_task_line_binds_each_kind_of_item() {
    let repo = all_kinds();
    for (branch, message, bound) in [
        ("cloverleaf/DEMO-001", "Work", json!("DEMO-001")),
        ("cloverleaf/demo-1", "Work", json!("DEMO-001")),
        ("yoke/STORY-3", "Work", json!("STORY-3")),
        ("yoke/STORY-30-and-more", "Work", json!("STORY-30")),
        ("yoke/log-in--fast", "Work", json!("log in: fast")),
        ("herder/herder-plans/004", "Work", json!("004")),
        ("ann/demo-2-greeting", "Work", json!("DEMO-002")),
        ("fix", "Work\n\nTask: story-03", json!("STORY-3")),
        (
            "fix",
            "Work\n\n**Task:** [DEMO-002](https://example.invalid)",
            json!("DEMO-002"),
        ),
        ("fix", "Work\n\nTask: 4", json!("004")),
        ("fix", "Work\n\n> Task: DEMO-001\n\nTask: none", Value::Null),
        ("bump/4", "Work", Value::Null),
        ("ann/JIRA-7", "Work", Value::Null),
        ("herder/herder-plans/integration", "Work", Value::Null),
    ] {
        let ran = propose(&repo, branch, message);
        assert_eq!(ran.json()["task"], bound, "{branch}, {message}");
        ran.never_says("\"work/");
    }
}

#[test]
fn two_different_ids_conflict_unless_the_flag_decides() {
    let repo = all_kinds();
    assert_eq!(
        propose(&repo, "cloverleaf/DEMO-001", "Work\n\nTask: demo-1").json()["task"],
        "DEMO-001"
    );
    let ran = propose(&repo, "cloverleaf/DEMO-001", "Work\n\nTask: STORY-3").exits(1);
    assert_eq!(finding(&ran, "work/conflict")["severity"], "error");
    ran.says("STORY-3 in a `Task:` line, DEMO-001 in the branch's name");
    assert_eq!(
        check_with(&repo, &["--task", "4"]).exits(0).json()["task"],
        "004"
    );
}

#[test]
fn an_exact_id_wins_and_a_loose_one_must_fit_only_one() {
    let repo = with_tasks(&[task("DEMO-8", &[]), task("DEMO-008", &[])]);
    assert_eq!(
        propose(&repo, "cloverleaf/DEMO-8", "Work").exits(0).json()["task"],
        "DEMO-8"
    );
    assert_eq!(
        propose(&repo, "cloverleaf/DEMO-08", "Work").rules(),
        ["error work/ambiguous"]
    );
}

#[test]
fn an_unknown_id_is_an_error_only_where_work_is_planned() {
    let repo = with_tasks(&[task("DEMO-001", &[])]);
    let ran = propose(&repo, "cloverleaf/DEMO-011", "Work")
        .exits(1)
        .says("did you mean DEMO-001?");
    assert_eq!(ran.rules(), ["error work/unknown"]);
    assert_eq!(
        propose(&repo, "fix", "Work\n\nTask: DEMO-100").rules(),
        ["warning work/not-a-task"]
    );

    let unplanned = Scratch::with(&[]);
    assert_eq!(
        propose(&unplanned, "fix", "Work\n\nTask: JIRA-7")
            .exits(0)
            .rules(),
        NOTHING
    );
    assert_eq!(
        check_with(&unplanned, &["--task", "JIRA-7"]).rules(),
        ["error work/unknown"]
    );
}

#[test]
fn an_item_that_the_change_itself_defines_binds_nothing() {
    let repo = with_stories(&[story(1, "")]);
    repo.branch("yoke/STORY-2")
        .write(PRD, story(1, "") + &story(2, ""));
    let ran = commit_and_check(&repo);
    assert_eq!(
        (ran.rules(), &ran.json()["task"]),
        (vec!["warning work/new-item".into()], &Value::Null)
    );

    repo.switch("main")
        .commit_files("Require items", &[REQUIRED]);
    assert_eq!(
        check(repo.switch("yoke/STORY-2")).rules(),
        ["error work/required", "warning work/new-item"]
    );
}

#[test]
fn finished_work_takes_no_more_changes() {
    let repo = with_tasks(&[
        with_status("DEMO-1", "merged"),
        with_status("DEMO-2", "rejected"),
        task("DEMO-3", &[]),
        related("DEMO-4", "supersedes", "DEMO-3"),
    ]);
    repo.commit_files("Plan", &[(PRD, &passing(&story(1, "")))]);
    for (branch, said) in [
        ("cloverleaf/DEMO-1", "is finished (merged)"),
        ("cloverleaf/DEMO-2", "is finished (rejected)"),
        ("cloverleaf/DEMO-3", "is superseded by DEMO-4"),
        ("yoke/STORY-1", "is finished (passes)"),
    ] {
        assert_eq!(
            propose(&repo, branch, "Work").says(said).rules(),
            ["error work/finished"]
        );
    }
    assert_eq!(
        propose(&repo, "cloverleaf/DEMO-3", "Work\n\nTask: DEMO-4")
            .exits(0)
            .json()["task"],
        "DEMO-4"
    );
}

#[test]
fn a_task_that_supersedes_an_escalated_one_takes_over_its_branch() {
    let repo = with_tasks(&[
        with_status("DEMO-1", "escalated"),
        related("DEMO-2", "supersedes", "DEMO-1"),
    ]);
    assert_eq!(
        propose(&repo, "cloverleaf/DEMO-1", "Work").exits(0).json()["task"],
        "DEMO-2"
    );
}

#[test]
fn a_dependency_must_be_done_on_the_base() {
    let tasks = [
        task("DEMO-1", &[]),
        task("DEMO-2", &[]),
        related("DEMO-3", "is_blocked_by", "DEMO-1"),
    ];
    let plan = cloverleaf::plan("DEMO-50", "approved", &tasks[..2], &[("DEMO-1", "DEMO-2")]);
    let repo = with_tasks(&[&tasks[..], &[plan]].concat());
    for branch in ["cloverleaf/DEMO-2", "cloverleaf/DEMO-3"] {
        let ran =
            propose(&repo, branch, "Work").says("depends on DEMO-1, which is not done (pending)");
        assert_eq!(ran.rules(), ["error work/dependency"]);
    }
    let (path, merged) = cloverleaf::file(&with_status("DEMO-1", "merged"));
    repo.switch("main")
        .commit_files("Merge DEMO-1", &[(&path, &merged)]);
    check(repo.switch("cloverleaf/DEMO-2")).exits(0);
}

#[test]
fn a_change_cannot_free_itself_of_a_dependency() {
    let repo = with_stories(&[story(1, ""), story(2, "needs: [STORY-1]")]);
    edit(repo.branch("yoke/STORY-2"), PRD, "[STORY-1]", "[]");
    assert_eq!(commit_and_check(&repo).rules(), ["error work/dependency"]);
}

#[test]
fn a_blocked_plan_warns_and_a_rejected_dependency_never_satisfies() {
    let repo = repository(&folder(&[
        ["001", "none", "a", "REJECTED — no"],
        ["002", "001", "work.txt", "TODO"],
        ["003", "none", "work.txt", "BLOCKED — which currency?"],
    ]));
    propose(&repo, "herder/herder-plans/002", "Work")
        .exits(1)
        .says("001, which was rejected");
    let ran = propose(&repo, "herder/herder-plans/003", "Work").says("which currency?");
    assert_eq!(ran.rules(), ["warning work/blocked"]);
}

#[test]
fn required_work_bounces_unbound_code_but_lets_plans_in() {
    let repo = Scratch::with(&[REQUIRED, (PRD, &story(1, ""))]);
    assert_eq!(
        propose(&repo, "fix", "Work").exits(1).rules(),
        ["error work/required"]
    );
    propose(&repo, "yoke/STORY-1", "Work").exits(0);
    repo.switch("main")
        .branch("plan")
        .commit_files("Plan", &[(PRD, &(story(1, "") + &story(2, "")))]);
    assert_eq!(check(&repo).exits(0).rules(), NOTHING);
}

#[test]
fn an_edit_to_a_plan_is_told_that_naming_the_item_would_complete_it() {
    let repo = with_stories(&[story(1, "writes: [a]")]);
    edit(repo.branch("yoke/STORY-1"), PRD, "[a]", "[a, b]");
    repo.commit("Widen the scope");
    assert_eq!(check(&repo).rules(), ["warning work/plans-only"]);
    assert_eq!(check(repo.branch("widen")).rules(), NOTHING);
}

#[test]
fn a_broken_story_stops_its_own_work_and_no_other() {
    let repo = with_stories(&[story(1, "needs: [STORY-9]"), story(2, "")]);
    let ran = propose(&repo, "yoke/STORY-1", "Work").says(".yoke/prd.yaml:8");
    assert_eq!(ran.rules(), ["error work/invalid-plan"]);
    assert_eq!(propose(&repo, "yoke/STORY-2", "Work").rules(), NOTHING);
}

#[test]
fn an_unreadable_prd_is_never_silent_and_can_be_mended() {
    let repo = with_stories(&[story(1, "writes: [unclosed")]);
    assert_eq!(
        propose(&repo, "yoke/STORY-1", "Work").rules(),
        ["error work/invalid-plan"]
    );
    assert_eq!(
        propose(&repo, "fix", "Work").rules(),
        ["error work/unreadable"]
    );
    repo.commit_files("Mend", &[(PRD, &story(1, ""))]);
    assert_eq!(check(&repo).rules(), ["error work/unreadable"]);
    repo.switch("main")
        .branch("mend")
        .commit_files("Mend", &[(PRD, &story(1, ""))]);
    assert_eq!(check(&repo).rules(), NOTHING);
}

#[test]
fn an_id_that_two_formats_share_binds_neither() {
    let repo = with_tasks(&[task("DEMO-1", &[])]);
    repo.commit_files("Plan", &[(PRD, &story(1, "").replace("STORY-1", "DEMO-1"))]);
    propose(&repo, "cloverleaf/DEMO-1", "Work")
        .exits(1)
        .says("is also the id of .cloverleaf/tasks/DEMO-1.json");
}
