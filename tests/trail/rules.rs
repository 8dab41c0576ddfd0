//! A negative test for each of the Standard's rules, through `yoke state verify`.

use crate::support::*;
use serde_json::{Value, json};
use yoke_testkit::cloverleaf::{PROJECT_PATH, RFC, plan, reference, rfc, task, with};

/// A tree of `items` under a drafted RFC has this one finding.
#[track_caller]
fn breaks(items: &[Value], rule: &str, message: &str) {
    let project = Project::with(&[&[rfc(RFC, "drafting")], items].concat());
    let ran = project
        .verify()
        .exits(rule.starts_with("error").into())
        .says(message);
    assert_eq!(ran.rules(), [rule]);
}

fn drafted(tasks: &[Value], edges: &[(&str, &str)]) -> Value {
    plan(PLAN, "drafting", tasks, edges)
}

fn pair() -> [Value; 2] {
    [task(ONE, &[]), task(TWO, &[])]
}

/// A task in `status`, with these events.
fn lived(status: &str, events: &[Value]) -> Project {
    let project = Project::with(&[rfc(RFC, "drafting"), in_status(task(ONE, &[]), status)]);
    project.put_files(&event_files(ONE, 1, events));
    project
}

#[test]
fn a_whole_tree_has_no_finding() {
    let project = lived("council", &walk(ONE, &TO_COUNCIL));
    project.put(&drafted(
        &[task("DEMO-003", &[]), task("DEMO-004", &[])],
        &[("DEMO-003", "DEMO-004")],
    ));
    project
        .write(".cloverleaf/tasks/README.md", "Notes")
        .write(".cloverleaf/projects/DEMO.meta.json", "{}");
    project
        .ok("state verify --strict")
        .says("Checked 3 items, 4 events");
}

#[test]
fn schema_faults_are_listed_together_each_at_its_line() {
    let broken = with(
        task(ONE, &[]),
        json!({"risk_class": "medium", "acceptance_criteria": [], "scop": {}}),
    );
    let project = Project::with(&[rfc(RFC, "drafting"), broken]);
    let text = project.read(".cloverleaf/tasks/DEMO-001.json");
    let line = text
        .lines()
        .position(|line| line.contains("medium"))
        .unwrap()
        + 1;
    project
        .run("state verify")
        .exits(1)
        .says("it must be one of: low, high")
        .says(&format!("DEMO-001.json:{line}"))
        .says("`acceptance_criteria` is empty")
        .says("did you mean `scope`?");
}

#[test]
fn id_pattern() {
    breaks(
        &[task("DEMO-x", &[])],
        "error plan/id-pattern",
        "does not fit `DEMO-<number>`",
    );
    let project = Project::with(&[rfc(RFC, "drafting"), task("DEMO-1", &[])]);
    project.write(
        PROJECT_PATH,
        r#"{"key": "DEMO", "name": "Demo", "id_pattern": "^DEMO-\\d{3}$"}"#,
    );
    project
        .verify()
        .exits(1)
        .says("`DEMO-1` does not fit the project's pattern");
    project.write(
        PROJECT_PATH,
        r#"{"key": "OTHER", "name": "Demo", "id_pattern": "("}"#,
    );
    project
        .verify()
        .exits(1)
        .says("`key` must be `DEMO`")
        .says("no usable regular expression");
}

#[test]
fn an_id_must_be_its_files_name_and_should_be_unique() {
    let project = Project::with(&[rfc(RFC, "drafting")]);
    project.write(
        ".cloverleaf/tasks/DEMO-002.json",
        task(ONE, &[]).to_string(),
    );
    project.verify().exits(1).says("`id` must be `DEMO-002`");
    breaks(
        &[task(RFC, &[])],
        "warning plan/duplicate-id",
        "is also the id of",
    );
    let taken = with(task(ONE, &[]), json!({"title": "Other work"}));
    breaks(
        &[taken, drafted(&pair(), &[])],
        "error plan/duplicate-id",
        "would not create this task",
    );
}

#[test]
fn cross_project_ref() {
    let elsewhere = json!({"project": "ELSE", "id": "ELSE-1"});
    let foreign = with(task(ONE, &[]), json!({"context": {"rfc": elsewhere}}));
    breaks(
        std::slice::from_ref(&foreign),
        "error plan/cross-project-ref",
        "`ELSE` is not declared",
    );
    let project = Project::with(&[foreign]);
    project.write(
        ".cloverleaf/projects/ELSE.json",
        r#"{"key": "ELSE", "name": "Else"}"#,
    );
    project.ok("state verify --strict");

    let event = with(
        step(ONE, "pending", "tactical-plan", "agent"),
        json!({"work_item_id": {"project": "ELSE", "id": ONE}}),
    );
    assert_eq!(
        lived("tactical-plan", &[event]).violations(),
        ["plan/cross-project-ref"]
    );
}

#[test]
fn missing_references() {
    let orphan = with(task(ONE, &[]), json!({"parent": reference("DEMO-404")}));
    breaks(
        &[orphan],
        "error plan/missing-reference",
        "`DEMO-404` has no file",
    );
    breaks(
        &[related(task(ONE, &[]), "blocks", "DEMO-404")],
        "warning plan/missing-reference",
        "has no file",
    );
}

#[test]
fn dag_acyclic() {
    breaks(
        &[drafted(&pair(), &[(ONE, TWO), (TWO, ONE)])],
        "error plan/dag-acyclic",
        "DEMO-001, DEMO-002",
    );
    breaks(
        &[drafted(&pair(), &[(ONE, ONE)])],
        "error plan/dag-acyclic",
        "a cycle through DEMO-001",
    );
}

#[test]
fn plan_tasks_match_dag() {
    let rule = "error plan/tasks-match-dag";
    breaks(
        &[with(
            drafted(&pair(), &[]),
            json!({"tasks": [task(ONE, &[])]}),
        )],
        rule,
        "is not in `tasks`",
    );
    breaks(
        &[with(drafted(&pair()[..1], &[]), json!({"tasks": pair()}))],
        rule,
        "is not in `task_dag.nodes`",
    );
    breaks(
        &[drafted(&pair(), &[(ONE, "DEMO-404")])],
        rule,
        "is in an edge but is no node",
    );
}

#[test]
fn tasks_that_share_a_file_need_an_order() {
    let tasks = [
        task(ONE, &["a.rs"]),
        task(TWO, &[]),
        task("DEMO-003", &["./a.rs"]),
    ];
    breaks(
        &[drafted(&tasks, &[])],
        "warning plan/overlap-edge",
        "both touch `a.rs`",
    );
    Project::with(&[
        rfc(RFC, "drafting"),
        drafted(&tasks, &[(ONE, TWO), (TWO, "DEMO-003")]),
    ])
    .ok("state verify --strict");
}

#[test]
fn relationship_mirror() {
    let [one, two] = pair();
    let blocks = related(one, "blocks", TWO);
    breaks(
        &[blocks.clone(), two.clone()],
        "error plan/relationship-mirror",
        "give it `is_blocked_by`",
    );
    Project::with(&[
        rfc(RFC, "drafting"),
        blocks,
        related(two, "is_blocked_by", ONE),
    ])
    .ok("state verify --strict");
}

#[test]
fn status_by_type() {
    breaks(
        &[in_status(task(ONE, &[]), "approved")],
        "error plan/status-by-type",
        "must be one of: pending",
    );
    breaks(
        &[plan(PLAN, "merged", &pair(), &[])],
        "error plan/status-by-type",
        "must be one of: drafting",
    );
}

#[test]
fn status_transition_legality() {
    let wrong = |status, events: &[Value], message| {
        lived(status, events)
            .verify()
            .exits(1)
            .says("state/illegal-transition")
            .says(message);
    };
    wrong(
        "merged",
        &[step(ONE, "pending", "merged", "human")],
        "no edge from `pending` to `merged`",
    );
    wrong(
        "merged",
        &[step(ONE, "final-gate", "merged", "agent")],
        "for the actor `agent`",
    );
    wrong(
        "tactical-plan",
        &[step(ONE, "pending", "tactical-plan", "system")],
        "for the actor `system`",
    );
    wrong(
        "pending",
        &[step(ONE, "pending", "escalated", "agent")],
        "no way leads there",
    );
    let as_spike = with(
        step(ONE, "pending", "running", "agent"),
        json!({"work_item_type": "spike"}),
    );
    wrong("pending", &[as_spike], "is no spike");
}

#[test]
fn a_missing_event_is_a_gap_which_fails_only_a_strict_run() {
    let project = lived("council", &walk(ONE, &TO_COUNCIL[..3]));
    project
        .ok("state verify")
        .says("no event says how `DEMO-001` went from `implementing` to `council`");
    project.run("state verify --strict").exits(1);
}

#[test]
fn gate_decision_validity() {
    for (event, message) in [
        (
            decision(ONE, "final_approval_gate", "split", "human"),
            "admits approve, reject, escalate",
        ),
        (
            decision(ONE, "final_approval_gate", "approve", "agent"),
            "only a person decides",
        ),
        (
            decision(ONE, "rfc_strategy_gate", "approve", "human"),
            "is no RFC",
        ),
    ] {
        assert_eq!(
            lived("pending", &[event]).verify().says(message).rules(),
            ["error state/gate-decision"]
        );
    }
}

#[test]
fn security_gate() {
    let edge = json!({"from": "pending", "to": "merged", "security_gate": true});
    let states =
        json!({"initial": ["pending"], "terminal": ["merged"], "all": ["pending", "merged"]});
    let project = lived("merged", &[step(ONE, "pending", "merged", "human")]);
    project.write(
        "machine.json",
        json!({"type": "task", "states": states, "transitions": [edge]}).to_string(),
    );
    let judged = |fields: Value| {
        project.put(&with(in_status(task(ONE, &[]), "merged"), fields));
        project
            .run("state verify --machine machine.json --format json")
            .rules()
    };
    assert_eq!(
        judged(json!({"security_class": "high"})),
        ["error state/security-gate"]
    );
    assert_eq!(
        judged(json!({"security_class": "high", "security_review_verdict": "bounce"})),
        ["error state/security-gate"]
    );
    assert!(
        judged(json!({"security_class": "high", "security_review_verdict": "pass"})).is_empty()
    );
    assert!(judged(json!({"security_class": "low"})).is_empty());
}

#[test]
fn a_copied_event_broken_feedback_and_a_damaged_record_are_violations() {
    let asked = decision(ONE, "per_task_plan_review", "approve", "human");
    let project = lived("pending", &[asked.clone(), asked]);
    project.write(
        ".cloverleaf/feedback/DEMO-001-r1.json",
        r#"{"verdict": "bounce"}"#,
    );
    project.write(
        ".cloverleaf/yoke/DEMO-001.jsonl",
        "{\"v\":1,\"at\":\"2026-04-17T09:00:00Z\",\"event\":\"closed\"}\n{\"v\":1,\n",
    );
    assert_eq!(
        project.violations(),
        ["plan/schema", "state/duplicate-event", "state/record"]
    );
    project.run("state verify").says("DEMO-001.jsonl:2");
}
