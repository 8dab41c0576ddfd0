//! What a pull request may and may not do to `.cloverleaf/`, through `yoke check`.

use crate::support::*;
use serde_json::{Value, json};
use yoke_testkit::cloverleaf::{RFC, plan, rfc, task, with};

const RECORD: &str = ".cloverleaf/yoke/DEMO-002.jsonl";
const LINE: &str = "{\"v\":1,\"at\":\"2026-04-17T09:00:00Z\",\"pr\":1,\"event\":\"closed\"}\n";
const EVENT: &str = ".cloverleaf/events/DEMO-002-001-status.json";
const FEEDBACK: &str = ".cloverleaf/feedback/DEMO-002-r1.json";

fn one() -> Value {
    task(ONE, &["one.txt"])
}

fn two() -> Value {
    in_status(task(TWO, &["two.txt"]), "council")
}

/// On `branch`, off a main where the second task is at the council.
fn on(branch: &str) -> Project {
    let project = Project::with(&[rfc(RFC, "approved"), one(), two()]);
    project.put_files(&event_files(TWO, 1, &walk(TWO, &TO_COUNCIL)));
    project
        .write(RECORD, LINE)
        .write(FEEDBACK, r#"{"verdict": "bounce", "summary": "No."}"#)
        .commit("Trail");
    project.branch(branch);
    // A change that names a task and does no work gets a warning of its own.
    for (id, file) in [(ONE, "one.txt"), (TWO, "two.txt")] {
        if branch.ends_with(id) {
            project.write(file, "Work\n");
        }
    }
    project
}

/// The branch of the first task.
fn own() -> Project {
    on("cloverleaf/DEMO-001")
}

#[track_caller]
fn refused(project: &Project, rule: &str, message: &str) {
    assert_eq!(
        project.check().exits(1).says(message).rules(),
        [format!("error {rule}")]
    );
}

#[track_caller]
fn allowed(project: &Project) {
    assert_eq!(project.check().exits(0).rules(), [""; 0]);
}

#[test]
fn the_trail_may_not_lose_anything() {
    for path in [RECORD, EVENT, FEEDBACK] {
        refused(own().remove(path), "policy/trail-rewritten", "is deleted");
    }
    for (path, old, new) in [
        (RECORD, "2026", "2025"),
        (EVENT, "someone", "other"),
        (FEEDBACK, "No.", "Yes."),
    ] {
        let project = own();
        project.write(path, project.read(path).replace(old, new));
        refused(&project, "policy/trail-rewritten", "is rewritten");
    }
}

#[test]
fn the_trail_may_be_reformatted() {
    let project = own();
    project
        .write(RECORD, LINE.replace('\n', "\r\n"))
        .write(EVENT, project.read(EVENT).replace("  ", "\t"));
    allowed(&project);
}

#[test]
fn only_yoke_writes_its_record() {
    for (path, text) in [
        (RECORD, LINE.repeat(2)),
        (".cloverleaf/yoke/DEMO-001.jsonl", LINE.to_owned()),
    ] {
        let project = own();
        project.write(path, text);
        refused(
            &project,
            "policy/trail-rewritten",
            "lines that Yoke did not write",
        );
    }
    let marked = with(one(), json!({"extensions": {"yoke.merged": "abc"}}));
    refused(
        own().put(&marked),
        "policy/trail-rewritten",
        "only Yoke writes",
    );
}

#[test]
fn a_pull_request_cannot_speak_for_a_person() {
    let forged = "policy/forged-decision";
    let approval = decision(ONE, "final_approval_gate", "approve", "human");
    refused(
        own().put_files(&event_files(ONE, 1, &[approval])),
        forged,
        "says that someone decided",
    );
    refused(
        own().put(&in_status(one(), "rejected")),
        forged,
        "from `pending` to `rejected`",
    );
    refused(
        on("idea").put(&rfc("DEMO-200", "approved")),
        forged,
        "from `drafting` to `approved`",
    );
    refused(
        on("idea").put(&rfc(RFC, "abandoned")),
        forged,
        "to `abandoned`",
    );

    let project = on("idea");
    project.ok("rfc new Idea");
    project
        .ok("rfc approve DEMO-101")
        .says("Commit this on the default branch");
    refused(&project, forged, "says that ada decided on DEMO-101");
}

#[test]
fn an_agent_cannot_take_a_persons_edge_or_a_missing_one() {
    let illegal = "policy/illegal-transition";
    let approval = decision(ONE, "final_approval_gate", "approve", "agent");
    refused(
        own().put_files(&event_files(ONE, 1, &[approval])),
        illegal,
        "only a person decides",
    );
    refused(
        own().put_files(&event_files(ONE, 1, &walk(ONE, &["final-gate", "merged"]))),
        illegal,
        "has no edge",
    );
    refused(
        on("cloverleaf/DEMO-002").put(&in_status(two(), "pending")),
        illegal,
        "no way leads there",
    );
    refused(
        on("idea").put(&rfc(RFC, "drafting")),
        illegal,
        "no way leads there",
    );
}

#[test]
fn new_events_must_follow_the_old_ones() {
    let adding = |series, number, event: Value| {
        let project = on("cloverleaf/DEMO-002");
        project
            .put(&in_status(two(), event["to_status"].as_str().unwrap()))
            .put_files(&event_files(series, number, &[event]));
        project
    };
    let (illegal, bounce) = (
        "policy/illegal-transition",
        step(TWO, "council", "implementing", "agent"),
    );
    allowed(&adding(TWO, 5, bounce.clone()));
    refused(
        &adding(TWO, 0, bounce.clone()),
        illegal,
        "name it .cloverleaf/events/DEMO-002-005-status.json",
    );
    refused(&adding("DEMO", 9, bounce), illegal, "does not come after");

    let project = on("cloverleaf/DEMO-002");
    project.put_files(&event_files(
        TWO,
        5,
        &walk(TWO, &["review", "automated-gates"]),
    ));
    refused(&project, illegal, "is on the 0.8 machine");

    let project = on("cloverleaf/DEMO-002");
    let old: Value = serde_json::from_str(&project.read(EVENT)).unwrap();
    let twin = with(
        decision(TWO, "per_task_plan_review", "approve", "agent"),
        json!({"event_id": old["event_id"]}),
    );
    refused(
        project.put_files(&event_files(TWO, 5, &[twin])),
        illegal,
        "has the `event_id` of",
    );
}

#[test]
fn another_items_progress_is_not_its_to_change() {
    let other = "policy/other-item";
    refused(
        own().put(&in_status(two(), "merged")),
        other,
        "sets the status `merged` on DEMO-002",
    );
    refused(
        own().put(&in_status(task("DEMO-003", &[]), "merged")),
        other,
        "DEMO-003",
    );
    refused(
        own().put(&with(two(), json!({"security_review_verdict": "pass"}))),
        other,
        "claims a security pass",
    );
    refused(
        own().put_files(&event_files(TWO, 5, &walk(TWO, &["council", "final-gate"]))),
        other,
        "adds an event",
    );
    refused(
        own().put(&rfc(RFC, "completed")),
        other,
        "a task under it is open",
    );

    let project = own();
    project.write(
        ".cloverleaf/feedback/DEMO-002-r2.json",
        r#"{"verdict": "pass"}"#,
    );
    refused(&project, other, "adds feedback for DEMO-002");
}

#[test]
fn started_work_cannot_be_removed_and_unstarted_work_is_pointed_out() {
    refused(
        own().remove(".cloverleaf/tasks/DEMO-002.json"),
        "policy/trail-rewritten",
        "supersede it instead",
    );
    let ran = on("tidy")
        .remove(".cloverleaf/tasks/DEMO-001.json")
        .check()
        .exits(0);
    assert_eq!(ran.rules(), ["warning policy/item-removed"]);
}

#[test]
fn a_branch_may_carry_its_own_tasks_progress() {
    let project = own();
    project
        .put(&in_status(one(), "council"))
        .put_files(&event_files(ONE, 1, &walk(ONE, &TO_COUNCIL)));
    project
        .write(
            ".cloverleaf/feedback/DEMO-001-r1.json",
            r#"{"verdict": "pass"}"#,
        )
        .write("one.txt", "Hello");
    allowed(&project);
    allowed(own().put(&in_status(one(), "merged")));
}

#[test]
fn all_that_the_planning_commands_write_before_a_decision_passes() {
    let project = on("idea");
    project.ok("rfc new Idea --unknown Why?");
    project.ok("rfc spike DEMO-101 Why?");
    project.ok("rfc findings DEMO-102 Because --recommendation Go");
    project.ok("rfc advance DEMO-101 gate-pending");
    project.write(
        ".git/plan.json",
        r#"{"tasks": [{"title": "Do it", "acceptance_criteria": ["Done"]}]}"#,
    );
    project.ok("rfc plan .git/plan.json --rfc DEMO-101");
    project.ok("task new Later --needs DEMO-001");
    allowed(&project);
}

#[test]
fn a_change_is_linted_for_what_it_breaks_and_not_for_what_was_broken() {
    let project = Project::with(&[
        rfc(RFC, "approved"),
        with(one(), json!({"risk_class": "medium"})),
    ]);
    project.branch("idea");
    allowed(project.put(&task(TWO, &[])));
    let tasks = [task("DEMO-003", &[])];
    refused(
        project.put(&plan(PLAN, "drafting", &tasks, &[("DEMO-003", "DEMO-003")])),
        "plan/dag-acyclic",
        "cycle",
    );

    let project = on("idea");
    project.write(
        ".cloverleaf/tasks/DEMO-003.json",
        "{\n  \"id\": \"DEMO-003\",\n}\n",
    );
    refused(&project, "plan/schema", "not valid JSON");
    let project = own();
    project.write(".cloverleaf/events/DEMO-001-001-status.json", "{");
    refused(&project, "plan/schema", "not valid JSON");
}

#[test]
fn a_task_cannot_soften_what_it_is_judged_by() {
    refused(
        own().put(&with(one(), json!({"acceptance_criteria": ["It runs"]}))),
        "plan/own-criteria",
        "It greets by name",
    );
    allowed(own().put(&with(
        one(),
        json!({"acceptance_criteria": ["It greets by name", "It is polite"]}),
    )));

    let project = Project::with(&[
        rfc(RFC, "approved"),
        with(one(), json!({"risk_class": "high"})),
    ]);
    project.branch("idea");
    assert_eq!(
        project.put(&one()).check().exits(0).rules(),
        ["warning plan/class-lowered"]
    );
}

#[test]
fn finished_work_and_open_dependencies_stop_a_change() {
    let rules = |items: &[Value]| {
        let project = Project::with(&[&[rfc(RFC, "approved")], items].concat());
        project
            .branch("cloverleaf/demo-1")
            .write("one.txt", "Hello");
        project.check().rules()
    };
    let ordered = plan(PLAN, "approved", &[one(), two()], &[(TWO, ONE)]);
    assert_eq!(
        rules(&[in_status(one(), "merged")]),
        ["error work/finished"]
    );
    assert_eq!(
        rules(&[one(), related(two(), "supersedes", ONE)]),
        ["error work/finished"]
    );
    assert_eq!(
        rules(&[one(), related(two(), "blocks", ONE)]),
        ["error work/dependency"]
    );
    assert_eq!(
        rules(&[one(), two(), ordered.clone()]),
        ["error work/dependency"]
    );
    assert_eq!(
        rules(&[one(), in_status(two(), "merged"), ordered]),
        [""; 0]
    );
}

const SECOND: &str = ".cloverleaf/tasks/DEMO-002.json";

/// On a branch off a main where `path` has been cut short.
fn with_damaged(path: &str) -> Project {
    let project = on("old");
    project.switch("main").write(path, "{").commit("Damage");
    project.branch("mend");
    project
}

#[test]
fn a_broken_task_can_be_mended_only_to_the_status_of_its_events() {
    allowed(with_damaged(SECOND).put(&two()));
    let reset = in_status(two(), "pending");
    refused(
        with_damaged(SECOND).put(&reset),
        "policy/other-item",
        "sets the status `pending`",
    );
}

#[test]
fn a_broken_task_that_was_worked_on_cannot_be_removed() {
    refused(
        with_damaged(SECOND).remove(SECOND),
        "policy/trail-rewritten",
        "removes the task DEMO-002",
    );
    let untouched = ".cloverleaf/tasks/DEMO-001.json";
    let project = with_damaged(untouched);
    assert_eq!(
        project.remove(untouched).check().rules(),
        ["warning policy/item-removed"]
    );
}

#[test]
fn a_broken_event_cannot_be_mended_into_a_decision() {
    let project = with_damaged(EVENT);
    project.write(
        EVENT,
        step(TWO, "pending", "tactical-plan", "agent").to_string(),
    );
    allowed(&project);
    project.write(
        EVENT,
        decision(TWO, "final_approval_gate", "approve", "human").to_string(),
    );
    refused(
        &project,
        "policy/forged-decision",
        "says that someone decided",
    );
}

#[test]
fn a_damaged_line_of_any_record_may_have_been_an_escalation() {
    let project = on("fix");
    project.run("state log 1").exits(0);
    let other = ".cloverleaf/yoke/PR-2.jsonl";
    let start = "{\"v\":1,\"at\":\"2026-04-17T09:00:00Z\",\"pr\":2,\"event\":";
    project.write(other, format!("{start}\"opinion\",\"opi"));
    project.run("state log 1").exits(0);
    project.write(other, format!("{start}\"verdict\",\"verdict\":\"esca"));
    project.run("state log 1").exits(2).says("PR-2.jsonl:1");
}
