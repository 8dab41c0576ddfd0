//! RFCs, spikes and plans, made and decided locally.

use crate::support::*;
use serde_json::{Value, json};
use yoke_testkit::cloverleaf::{RFC, plan, rfc, task};

fn brief(title: &str, files: &[&str]) -> Value {
    json!({"title": title, "acceptance_criteria": ["It works"], "scope": {"files_touched": files}})
}

fn save(project: &Project, plan: &Value) -> yoke_testkit::Ran {
    project.write(".git/plan.json", format!("{plan:#}"));
    project.run("rfc plan .git/plan.json --rfc DEMO-100")
}

fn edges(plan: &Value) -> Vec<String> {
    let edge = |edge: &Value| {
        format!(
            "{} {}",
            edge["from"]["id"].as_str().unwrap(),
            edge["to"]["id"].as_str().unwrap()
        )
    };
    plan["task_dag"]["edges"]
        .as_array()
        .unwrap()
        .iter()
        .map(edge)
        .collect()
}

/// From nothing to a completed RFC.
pub(crate) fn whole_life() -> Project {
    let project = Project::empty();
    project
        .ok(r#"rfc new "Greet people" --project demo --unknown "In which language?""#)
        .says("DEMO-001 (RFC)");
    project.ok(r#"rfc spike demo-1 "In which language?""#);
    project.ok("rfc findings DEMO-002 English --recommendation Start");
    project
        .ok("rfc revise DEMO-001 --comment Shorter")
        .says("DEMO-001 is drafting");
    project.ok("rfc approve DEMO-001");
    project.write(
        ".git/plan.json",
        json!({"tasks": [brief("Hello", &["a.rs"]), brief("Goodbye", &["a.rs"])]}).to_string(),
    );
    project
        .ok("rfc plan .git/plan.json --rfc DEMO-001")
        .says("DEMO-004 → DEMO-005");
    project
        .ok("rfc approve DEMO-003 --by bob")
        .says("Wrote .cloverleaf/tasks/DEMO-005.json");
    project.ok("task advance DEMO-004 merged");
    assert_eq!(project.item("plans", "DEMO-003")["status"], "approved");
    project.ok("task advance DEMO-005 merged");
    project.commit("Done");
    project
}

#[test]
fn an_idea_goes_through_all_four_machines() {
    let project = whole_life();
    project.ok("state verify --strict").says("Checked 5 items");
    let gate = ["planning:yoke", "gate-pending:yoke"];
    let revised = ["revise@rfc_strategy_gate:ada", "drafting:ada"];
    let approved = [
        "approve@rfc_strategy_gate:ada",
        "approved:ada",
        "completed:yoke",
    ];
    assert_eq!(
        project.story("DEMO-001"),
        [
            &["spike-in-flight:yoke"][..],
            &gate,
            &revised,
            &gate,
            &approved
        ]
        .concat()
    );
    assert_eq!(
        project.story("DEMO-002"),
        ["running:yoke", "completed:yoke"]
    );
    assert_eq!(
        project.story("DEMO-003"),
        [
            "gate-pending:yoke",
            "approve@task_batch_gate:bob",
            "approved:bob",
            "completed:yoke"
        ]
    );
    project.ok("rfc show DEMO-002").says("English");
    project
        .ok("rfc tasks DEMO-001")
        .says("DEMO-001 is completed")
        .says("DEMO-005  merged");
    project
        .run("rfc spike DEMO-001 More")
        .exits(2)
        .says("takes no more work");
    project.ok("task new Hotfix --rfc DEMO-001");
    project.ok("state verify");
}

#[test]
fn saving_adds_overlap_edges_from_the_lower_id_as_a_string() {
    let project = Project::with(&[rfc(RFC, "approved")]);
    let tasks = [
        task("DEMO-9", &["./a.rs", "b.rs"]),
        task("DEMO-10", &["a.rs"]),
        task("DEMO-11", &["b.rs"]),
    ];
    save(
        &project,
        &plan(PLAN, "approved", &tasks, &[("DEMO-11", "DEMO-9")]),
    )
    .exits(0);
    let saved = project.item("plans", PLAN);
    assert_eq!(edges(&saved), ["DEMO-11 DEMO-9", "DEMO-10 DEMO-9"]);
    assert_eq!(saved["status"], "drafting", "a file cannot approve itself");
    project.commit("Plan");
    project
        .ok("rfc plan .cloverleaf/plans/DEMO-101.json")
        .says("Nothing had to be written");
    project.assert_untouched();
}

#[test]
fn a_plan_with_a_cycle_or_a_fault_is_not_saved() {
    let project = Project::with(&[rfc(RFC, "approved")]);
    let shared = [task(ONE, &["a.rs"]), task(TWO, &["a.rs"])];
    save(&project, &plan(PLAN, "drafting", &shared, &[(TWO, ONE)]))
        .exits(2)
        .says("form a cycle")
        .says("both touch `a.rs`");
    let after = |position: u32| json!({"title": "Work", "acceptance_criteria": ["It works"], "after": [position]});
    save(&project, &json!({"tasks": [after(2), after(1)]}))
        .exits(2)
        .says("remove one of the edges");
    save(&project, &json!({"tasks": [after(7)]}))
        .exits(2)
        .says("plan.json:8: `after` holds 7");
    save(&project, &json!({"tasks": [{"title": "Work"}]}))
        .exits(2)
        .says("`tasks[0].acceptance_criteria` is missing");
    save(&project, &json!([]))
        .exits(2)
        .says("a plan needs `tasks`");
    project.assert_untouched();
}

#[test]
fn approval_creates_only_the_missing_tasks_and_none_with_progress() {
    let tasks = [task(ONE, &[]), in_status(task(TWO, &[]), "merged")];
    let project = Project::with(&[
        rfc(RFC, "approved"),
        plan(PLAN, "gate-pending", &tasks, &[]),
    ]);
    project.ok("rfc approve DEMO-101");
    assert_eq!(project.item("tasks", TWO)["status"], "pending");
    project.ok("task advance DEMO-001 council");
    project
        .remove(".cloverleaf/tasks/DEMO-002.json")
        .ok("rfc approve DEMO-101")
        .says("DEMO-002.json");
    assert_eq!(project.item("tasks", ONE)["status"], "council");
    project
        .run("rfc reject DEMO-101")
        .exits(2)
        .says("is approved already");
    project
        .run("rfc plan .cloverleaf/plans/DEMO-101.json")
        .exits(2)
        .says("cannot be saved over");
}

#[test]
fn a_rejected_plan_creates_nothing_and_can_be_saved_again() {
    let drafted = plan(PLAN, "drafting", &[task(ONE, &[])], &[]);
    let project = Project::with(&[rfc(RFC, "approved"), drafted.clone()]);
    project
        .ok("rfc revise DEMO-101 --comment Smaller")
        .says("is gate-pending");
    project
        .ok("rfc reject DEMO-101 --comment No")
        .says("is rejected");
    assert!(!project.path().join(".cloverleaf/tasks").exists());
    save(&project, &drafted).exits(0);
    assert_eq!(project.story(PLAN).last().unwrap(), "drafting:yoke");
    assert!(project.violations().is_empty());
}

#[test]
fn a_broken_plan_or_one_for_a_rejected_rfc_cannot_be_approved() {
    let tasks = [task(ONE, &[])];
    let project = Project::with(&[
        rfc(RFC, "approved"),
        plan(PLAN, "drafting", &tasks, &[(ONE, ONE)]),
    ]);
    project.run("rfc approve DEMO-101").exits(2).says("cycle");
    project.assert_untouched();
    let project = Project::with(&[rfc(RFC, "rejected"), plan(PLAN, "drafting", &tasks, &[])]);
    project
        .run("rfc approve DEMO-101")
        .exits(2)
        .says("DEMO-100, which is rejected");
}

#[test]
fn a_decision_needs_a_person() {
    let project = Project::with(&[rfc(RFC, "drafting")]);
    yoke_testkit::yoke!(&project.0)
        .run(&["rfc", "approve", RFC])
        .exits(2)
        .says("--by");
    yoke_testkit::yoke!(&project.0)
        .run(&["rfc", "advance", RFC, "abandoned"])
        .exits(2)
        .says("only a person");
    project.assert_untouched();
    project.ok("rfc advance DEMO-100 abandoned");
    assert_eq!(project.story(RFC), ["abandoned:ada"]);
}

#[test]
fn an_rfc_completes_when_nothing_is_in_flight_and_something_was_delivered() {
    let project = Project::with(&[rfc(RFC, "approved")]);
    project
        .run("rfc advance DEMO-100 completed")
        .exits(2)
        .says("nothing under it has been delivered");
    for item in sample() {
        project.put(&item);
    }
    project.ok("task advance DEMO-001 merged");
    project
        .run("rfc advance DEMO-100 completed")
        .exits(2)
        .says("a task under it is open");
    project.ok("task advance DEMO-002 escalated");
    let summary = json!({
        "inflight_plans": 0, "inflight_standalone": 0, "delivered_plans": 0, "delivered_standalone": 1,
        "can_auto_advance_rfc": true,
    });
    assert_eq!(
        project.ok("rfc tasks DEMO-100 --format json").json()["summary"],
        summary
    );
    project.ok("rfc advance DEMO-100 completed");
}

#[test]
fn a_task_that_supersedes_an_escalated_one_completes_its_plan() {
    let project = Project::with(&[
        rfc(RFC, "approved"),
        plan(PLAN, "drafting", &[task(ONE, &[])], &[]),
    ]);
    project.ok("rfc approve DEMO-101");
    project.ok("task advance DEMO-001 escalated");
    project
        .run("rfc advance DEMO-101 completed")
        .exits(2)
        .says("DEMO-001 has not merged");
    project.ok("task new Again --supersedes DEMO-001");
    project.ok("task advance DEMO-102 merged");
    assert_eq!(
        [
            &project.item("plans", PLAN)["status"],
            &project.item("rfcs", RFC)["status"]
        ],
        ["completed"; 2]
    );
}
