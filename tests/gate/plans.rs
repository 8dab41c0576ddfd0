//! What a merge does to the plan: completion flags, and decisions on RFCs and plans.

use crate::story::{STATE, Story, TASK, source, tasks};
use serde_json::Value;
use yoke_testkit::cloverleaf::{self, RFC, file, plan, rfc, task};
use yoke_testkit::github::{Method, Options};

const PRD: &str = ".yoke/prd.yaml";
const STORIES: &str = "# The plan\r\n- id: STORY-1\r\n  title: Greet\r\n  priority: 1\r\n  acceptance: [It greets, By name]\r\n  \
    passes:   false  # not yet\r\n- id: STORY-2\r\n  title: Part\r\n  priority: 2\r\n  acceptance: [It parts, By name]\r\n  \
    needs: [STORY-1]\r\n  passes: false\r\n";

fn with(path: &str, text: &str) -> Vec<(String, String)> {
    vec![(path.to_owned(), text.to_owned())]
}

#[test]
fn a_merge_sets_its_storys_flag_and_changes_nothing_else() {
    let story = Story::set(Options::default(), &[tasks(), with(PRD, STORIES)].concat());
    let pr = story
        .propose_on("yoke/STORY-1", &[("x.md", "x\n")])
        .gate()
        .approved_by("ada");
    assert_eq!(story.file("main", PRD).unwrap(), STORIES);
    pr.merged_by("ada", Method::Squash);
    assert_eq!(
        story.file("main", PRD).unwrap(),
        STORIES.replacen("false", "true", 1)
    );
}

#[test]
fn a_story_finished_on_the_state_branch_frees_those_that_need_it() {
    let story = Story::set(Options::default(), &with(PRD, STORIES));
    let second = story
        .propose_on("yoke/STORY-2", &[("y.md", "y\n")])
        .gate()
        .is_bounced("work/");
    story
        .propose_on("yoke/STORY-1", &[("x.md", "x\n")])
        .gate()
        .approved_by("ada")
        .merged_by("ada", Method::Squash);
    assert!(story.tip(STATE).is_some());
    second.awaits_approval();
}

#[test]
fn a_pull_request_may_set_its_own_flag_and_no_other() {
    let story = Story::set(Options::default(), &[tasks(), with(PRD, STORIES)].concat());
    let pr = story
        .propose_on("yoke/STORY-1", &[(PRD, &STORIES.replace("false", "true"))])
        .gate()
        .is_bounced("prd/");
    let own = STORIES.replacen("false", "true", 1);
    pr.pushes(&[(PRD, &own)])
        .approved_by("ada")
        .merged_by("ada", Method::Merge);
    assert_eq!(story.file("main", PRD).unwrap(), own);
    assert_eq!(story.told("STORY-1").last().unwrap(), "merge approved");
}

#[test]
#[ignore = "needs ../shared"]
fn a_merge_marks_its_herder_plan_done_in_that_cell_alone() {
    let read = |entry: std::io::Result<std::fs::DirEntry>| {
        let entry = entry.unwrap();
        (
            format!("herder-plans/{}", entry.file_name().display()),
            std::fs::read_to_string(entry.path()).unwrap(),
        )
    };
    let plans = std::fs::read_dir(yoke_testkit::shared("herder/herder-plans"))
        .unwrap()
        .map(read);
    let story = Story::set(
        Options::default(),
        &tasks().into_iter().chain(plans).collect::<Vec<_>>(),
    );
    let index = story.file("main", "herder-plans/README.md").unwrap();
    let pr = story.propose_on(
        "herder/herder-plans/002",
        &[("src/orders/api.ts", "// empty\n")],
    );
    pr.gate()
        .approved_by("ada")
        .merged_by("ada", Method::Squash);
    assert_eq!(
        story.file("main", "herder-plans/README.md").unwrap(),
        index.replacen("TODO", "DONE", 1)
    );
}

#[test]
fn a_pull_request_that_carries_its_tasks_events_never_conflicts_with_yokes() {
    let story = Story::planned();
    let (path, text) = file(&cloverleaf::with(
        task(TASK, &["src/a.rs"]),
        serde_json::json!({ "status": "tactical-plan" }),
    ));
    let event = serde_json::json!({
        "event_id": "0b0e8d0c-5a55-4c0e-9d57-3f3b1d1f6a01", "event_type": "status_transition",
        "occurred_at": "2026-01-01T00:00:00.000Z", "work_item_id": cloverleaf::reference(TASK), "work_item_type": "task",
        "from_status": "pending", "to_status": "tactical-plan", "actor": { "kind": "agent", "id": "implementer" },
    });
    let (code, event) = (source(&[(5, "// five")]), event.to_string());
    let files = [
        ("src/a.rs", &code[..]),
        (&path, &text),
        (".cloverleaf/events/DEMO-001-001-status.json", &event),
    ];
    story
        .propose_on("cloverleaf/DEMO-001", &files)
        .gate()
        .approved_by("ada")
        .merged_by("ada", Method::Merge);
    assert_eq!(story.item("tasks", TASK)["status"], "merged");
    story.verify();
}

/// Who decided what at each gate of an item.
fn decisions(story: &Story, id: &str) -> Vec<String> {
    let events = story
        .paths(None, "main")
        .into_iter()
        .filter(|path| path.contains(id) && path.ends_with("-gate.json"));
    let events = events
        .map(|path| serde_json::from_str::<Value>(&story.file("main", &path).unwrap()).unwrap());
    events
        .map(|event| {
            format!(
                "{} {} {}",
                event["gate"], event["decision"], event["approver"]["id"]
            )
            .replace('"', "")
        })
        .collect()
}

#[test]
fn revising_and_approving_an_rfc_are_its_gates_decisions_recorded_at_the_merge() {
    let story = Story::planned();
    let (path, text) = file(&rfc("DEMO-200", "gate-pending"));
    let pr = story
        .propose_on("rfc", &[(&path, &text)])
        .gate()
        .hears("bob", "/yoke revise say why")
        .is_bounced("hold/revise");
    pr.pushes(&[(
        &path,
        &text.replace("Greet them.", "Greet them, to be kind."),
    )])
    .awaits_approval()
    .approved_by("ada");
    assert_eq!(decisions(&story, "DEMO-200"), [""; 0]);
    pr.merged_by("olga", Method::Merge);
    assert_eq!(
        decisions(&story, "DEMO-200"),
        [
            "rfc_strategy_gate revise bob",
            "rfc_strategy_gate approve ada"
        ]
    );
    assert_eq!(story.item("rfcs", "DEMO-200")["status"], "approved");
    story.verify();
}

#[test]
fn an_approved_plan_makes_its_tasks_and_their_last_merge_completes_it() {
    let story = Story::set(
        Options::default(),
        &cloverleaf::tree(&[rfc(RFC, "approved")]),
    );
    let batch = [task("DEMO-011", &["a.md"]), task("DEMO-012", &["b.md"])];
    let (path, text) = file(&plan(
        "DEMO-010",
        "gate-pending",
        &batch,
        &[("DEMO-011", "DEMO-012")],
    ));
    story
        .propose_on("plan", &[(&path, &text)])
        .gate()
        .shows("```mermaid")
        .approved_by("ada")
        .merged_by("ada", Method::Merge);
    assert_eq!(
        decisions(&story, "DEMO-010"),
        ["task_batch_gate approve ada"]
    );

    let second = story
        .propose_on("cloverleaf/DEMO-012", &[("b.md", "b\n")])
        .gate()
        .is_bounced("work/");
    story
        .propose_on("cloverleaf/DEMO-011", &[("a.md", "a\n")])
        .gate()
        .approved_by("ada")
        .merged_by("ada", Method::Merge);
    assert_eq!(story.item("plans", "DEMO-010")["status"], "approved");
    second.approved_by("ada").merged_by("ada", Method::Merge);
    assert_eq!(
        [
            story.item("plans", "DEMO-010")["status"].clone(),
            story.item("rfcs", RFC)["status"].clone()
        ],
        ["completed"; 2]
    );
    story.verify();
}

#[test]
fn a_plan_needs_a_person_and_a_bypass_approves_none() {
    let story = Story::planned().with("approval:\n  required: on-risk\n");
    let (path, text) = file(&rfc("DEMO-200", "gate-pending"));
    let pr = story
        .propose_on("rfc", &[(&path, &text)])
        .gate()
        .awaits_approval()
        .hears("bob", "/yoke reject no");
    story.bypass(1, "olga", Method::Merge).unwrap();
    pr.gate();
    assert_eq!(
        decisions(&story, "DEMO-200"),
        ["rfc_strategy_gate reject bob"]
    );
    assert_eq!(story.item("rfcs", "DEMO-200")["status"], "rejected");
    story.verify();
}

#[test]
fn a_tick_may_merge_unattended_and_a_new_task_may_not() {
    let list = "specs/001-guide/tasks.md";
    let story = Story::set(
        Options::default(),
        &with(list, "- [ ] T001 Write docs/a.md\n"),
    )
    .with("approval: {required: on-risk}\n");
    story
        .propose_on(
            "work",
            &[(list, "- [x] T001 Write docs/a.md\n"), ("docs/a.md", "a\n")],
        )
        .gate()
        .is_green()
        .pushes(&[(
            list,
            "- [x] T001 Write docs/a.md\n- [ ] T002 Change other/b.rs\n",
        )])
        .awaits_approval();
}
