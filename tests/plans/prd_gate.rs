//! A pull request that edits the PRD.

use crate::support::*;
use serde_json::{Value, json};
use yoke_testkit::{Ran, Scratch};

/// On the branch of the first of two stories.
fn working() -> Scratch {
    let repo = with_stories(&[story(1, ""), story(2, "")]);
    repo.branch("yoke/STORY-1");
    repo
}

fn notes(ran: &Ran) -> Value {
    ran.json()["checks"]
        .as_array()
        .unwrap()
        .iter()
        .find(|check| check["name"] == "plan")
        .unwrap()["notes"]
        .clone()
}

#[test]
fn a_change_may_mark_its_own_story_as_passing_and_no_other() {
    let repo = working();
    repo.write(PRD, passing(&story(1, "")) + &story(2, ""));
    let ran = commit_and_check(&repo).exits(0);
    assert_eq!((ran.findings(), notes(&ran)), (vec![], Value::Null));

    repo.write(PRD, passing(&repo.read(PRD)));
    let claim = finding(
        &commit_and_check(&repo)
            .exits(1)
            .says("STORY-2 is marked as passing"),
        "prd/other-story",
    );
    assert_eq!(
        (&claim["severity"], &claim["line"]),
        (&json!("error"), &json!(14))
    );
    assert_eq!(
        check(repo.branch("unbound")).rules(),
        ["error prd/other-story"; 2]
    );
}

#[test]
fn a_new_story_cannot_arrive_as_passing_but_a_whole_prd_can_with_a_warning() {
    let repo = working();
    repo.write(PRD, repo.read(PRD) + &passing(&story(3, "")));
    assert_eq!(commit_and_check(&repo).rules(), ["error prd/other-story"]);

    let adopting = Scratch::with(&[]);
    adopting.branch("adopt").write(PRD, repo.read(PRD));
    assert_eq!(
        commit_and_check(&adopting).rules(),
        ["warning prd/unproven"]
    );
}

#[test]
fn reopening_another_story_is_an_error() {
    let repo = with_stories(&[story(1, ""), passing(&story(2, ""))]);
    edit(
        repo.branch("yoke/STORY-1"),
        PRD,
        "passes: true",
        "passes: false",
    );
    assert_eq!(
        commit_and_check(&repo)
            .says("STORY-2 no longer passes")
            .rules(),
        ["error policy/status"]
    );
}

#[test]
fn a_change_keeps_the_criteria_that_it_is_judged_by() {
    let criterion = "    - Step 1 prints its name\n";
    for (from, to, rules) in [
        (criterion, "", &["error prd/own-criteria"][..]),
        (
            criterion,
            "    - Step 1 prints something\n",
            &["error prd/own-criteria"],
        ),
        (&story(1, ""), "", &["error prd/own-criteria"]),
        (
            criterion,
            "    - Step 1 is fast\n    - \"Step 1 prints\n      its name\"\n",
            &[],
        ),
        ("Step 2 prints its name", "Step 2 prints something", &[]),
    ] {
        let repo = working();
        edit(&repo, PRD, from, to);
        assert_eq!(commit_and_check(&repo).rules(), rules, "{to}");
    }
}

#[test]
fn a_change_keeps_the_commands_of_its_criteria() {
    let proven = story(1, "").replace(
        "Step 1 prints its name",
        "{id: name, text: It prints, verify: [pytest -k name]}",
    );
    let repo = with_stories(&[proven]);
    edit(
        repo.branch("yoke/STORY-1"),
        PRD,
        "-k name",
        "--collect-only -k name",
    );
    assert_eq!(commit_and_check(&repo).rules(), ["error prd/own-criteria"]);
}

#[test]
fn only_what_the_change_breaks_is_reported() {
    let repo = with_stories(&[story(1, ""), story(2, "needs: [STORY-8]")]);
    repo.branch("plan")
        .write(PRD, format!("# Moves every line down.\n{}", repo.read(PRD)));
    assert_eq!(commit_and_check(&repo).rules(), NOTHING);
    repo.write(PRD, repo.read(PRD) + &story(3, "needs: [STORY-9]"));
    assert_eq!(
        line_of(
            &repo,
            &finding(&commit_and_check(&repo).exits(1), "prd/needs")
        ),
        "  needs: [STORY-9]"
    );
    repo.write(PRD, "- id: [");
    assert_eq!(commit_and_check(&repo).rules(), ["error prd/syntax"]);
}

#[test]
fn removing_open_stories_is_a_warning() {
    let repo = with_stories(&[passing(&story(1, "")), story(2, ""), story(3, "")]);
    repo.branch("plan").write(PRD, story(3, ""));
    assert_eq!(
        commit_and_check(&repo)
            .says("removes STORY-2, still open")
            .rules(),
        ["warning prd/removed"]
    );
}

#[test]
fn the_approver_gets_a_table_and_a_graph_of_what_changed() {
    let repo = with_stories(&[
        story(1, "writes: [a]"),
        story(2, ""),
        passing(&story(3, "")),
    ]);
    let stories = [
        story(1, "writes: [b]"),
        story(2, ""),
        story(4, "needs: [STORY-2]\nwrites: [b]"),
    ];
    repo.branch("plan")
        .commit_files("Plan", &[(PRD, &stories.concat())]);
    let ran = check(&repo);
    assert_eq!(ran.rules(), ["warning plan/overlap"]);
    let rows = [
        ["STORY-1", "changed", "writes +b, -a"],
        ["STORY-4", "added", "Add step 4"],
        ["STORY-3", "removed", "Add step 3"],
    ];
    assert_eq!(notes(&ran)[0]["rows"], json!(rows));
    let graph = notes(&ran)[1]["source"].as_str().unwrap().to_owned();
    assert!(
        graph.contains("n2[\"STORY-4: Add step 4 (added)\"]:::added")
            && graph.contains("n1 --> n2"),
        "{graph}"
    );
    yoke_testkit::yoke!(&repo)
        .run(&["check", "--only", "plan", "--format", "markdown"])
        .says("```mermaid\nflowchart LR");
}

#[test]
fn a_large_graph_is_cut_to_the_change_and_its_neighbours() {
    let repo = with_stories(&(1..=60).map(|number| story(number, "")).collect::<Vec<_>>());
    repo.branch("plan").commit_files(
        "Plan",
        &[(PRD, &(repo.read(PRD) + &story(61, "needs: [STORY-7]")))],
    );
    assert_eq!(
        notes(&check(&repo))[1]["title"],
        "The plans after this change (2 of 61 items)"
    );
}
