//! Commands on a pull request that adds an RFC or a plan are Discovery's gate decisions.

use crate::support::*;
use serde_json::json;
use yoke_testkit::cloverleaf::{RFC, borrowed, file, plan, rfc, task, with};
use yoke_testkit::github::Method;
use yoke_testkit::model::Model;

fn the_plan() -> (String, String) {
    file(&plan(
        PLAN,
        "drafting",
        &[task(ONE, &["one.txt"]), task(TWO, &["two.txt"])],
        &[(ONE, TWO)],
    ))
}

/// With an advisory council on the RFC's gate.
pub(crate) fn revised_and_approved() -> Hosted {
    let hub = Hosted::with(&[]);
    let profile = json!({"aggregation": "any-veto", "rounds": [[{"member": "critic", "kind": "rfc", "prompt": "critic.md"}]]});
    let council =
        json!({"profiles": {"strategy": profile}, "gates": {"rfc.strategy_gate": "strategy"}})
            .to_string();
    let settings = [
        (".cloverleaf/config/council.json", &*council),
        (".cloverleaf/prompts/critic.md", "Judge {{task}}"),
    ];
    hub.push("main", "Settings", &settings);
    let model = Model::passing();
    let gate = |pull| hub.gate_with(model.offer(hub.yoke()), pull);

    hub.push("idea", "Propose", &borrowed(&[file(&rfc(RFC, "drafting"))]));
    let pull = hub.open("agent", "idea", "Propose");
    gate(pull);
    hub.comment(pull, "ada", "/yoke revise Say who is greeted");
    assert_eq!(gate(pull).json()["verdict"], "bounce");
    hub.push(
        "idea",
        "Revise",
        &borrowed(&[file(&with(
            rfc(RFC, "drafting"),
            json!({"solution": "Greet guests."}),
        ))]),
    );
    gate(pull);
    hub.comment(pull, "ada", &format!("/yoke approve {}", hub.head(pull)));
    gate(pull);
    assert_eq!(
        hub.trail_file(".cloverleaf/events/DEMO-100-001-status.json"),
        None,
        "decisions wait for the merge"
    );
    hub.merge(pull, "bob", Method::Merge).unwrap();
    gate(pull);
    hub
}

#[test]
fn a_revision_and_an_approval_are_recorded_at_the_merge() {
    let hub = revised_and_approved();
    let gate = ["planning:yoke", "gate-pending:yoke"];
    let (revised, approved) = (
        ["revise@rfc_strategy_gate:ada", "drafting:ada"],
        ["approve@rfc_strategy_gate:ada", "approved:ada"],
    );
    assert_eq!(hub.story(RFC), [gate, revised, gate, approved].concat());
    hub.read(&["log", RFC]).says("Say who is greeted");
    let advice: Vec<_> = hub
        .paths(None, "main")
        .into_iter()
        .filter(|path| path.contains("feedback"))
        .collect();
    assert_eq!(advice, [".cloverleaf/feedback/DEMO-100-c1.json"]);
    hub.read(&["verify", "--strict"]).exits(0);
}

#[test]
fn an_approved_plan_creates_tasks_that_can_be_worked_on() {
    for hub in [Hosted::with(&[]), Hosted::with_state_branch(&[])] {
        hub.land(hub.propose(
            "idea",
            &borrowed(&[file(&rfc(RFC, "drafting")), the_plan()]),
        ));
        assert_eq!(
            hub.story(PLAN),
            [
                "gate-pending:yoke",
                "approve@task_batch_gate:ada",
                "approved:ada"
            ]
        );
        let early = hub.work_on(TWO, "two.txt");
        assert_eq!(hub.gate(early).rules(), ["error work/dependency"]);
        hub.land(hub.work_on(ONE, "one.txt"));
        hub.gate(early);
        hub.land(early);
        assert_eq!(hub.story(RFC).last().unwrap(), "completed:yoke");
        hub.read(&["verify", "--strict"]).exits(0);
    }
}

#[test]
fn a_rejected_plan_that_is_merged_anyway_creates_no_task() {
    let hub = Hosted::with(&[rfc(RFC, "approved")]);
    let pull = hub.propose("idea", &borrowed(&[the_plan()]));
    hub.say(pull, "ada", "/yoke reject Too large");
    hub.bypass(pull, "olga", Method::Merge).unwrap();
    hub.gate(pull);
    assert_eq!(
        hub.story(PLAN),
        [
            "gate-pending:yoke",
            "reject@task_batch_gate:ada",
            "rejected:ada"
        ]
    );
    assert_eq!(hub.file("main", ".cloverleaf/tasks/DEMO-001.json"), None);
}

#[test]
fn a_plan_that_nobody_approved_stays_undecided() {
    let hub = Hosted::with(&[rfc(RFC, "approved")]);
    hub.push(
        "main",
        "Settings",
        &[(".yoke/gate.yaml", "approval:\n  required: on-risk\n")],
    );
    let pull = hub.propose("idea", &borrowed(&[the_plan()]));
    assert_eq!(
        hub.status(&hub.head(pull), "yoke").unwrap().state,
        "pending"
    );
    hub.bypass(pull, "olga", Method::Merge).unwrap();
    hub.gate(pull);
    assert_eq!(hub.item("plans", PLAN)["status"], "drafting");
}
