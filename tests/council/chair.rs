use crate::support::*;
use serde_json::{Value, json};
use yoke_testkit::Scratch;
use yoke_testkit::model::{Model, passes, says};

fn profile() -> Value {
    json!({"rounds": [[own("a"), {"member": "security"}]], "aggregation": "chair"})
}

fn chaired(fields: Value) -> Scratch {
    before_council(fields, &only(profile()))
}

/// The security member finds a fault of this severity, and the chair rules so.
fn ruling(severity: &'static str, verdict: &'static str, forward: &'static str) -> Model {
    Model::start(move |asked| match asked.seat.as_str() {
        "security" => finds(severity),
        "chair" => {
            says(json!({"verdict": verdict, "rationale": "I weighed it.", "forward": [forward]}))
        }
        _ => passes(),
    })
}

#[test]
fn the_chair_sits_only_on_an_objection_and_may_give_any_verdict() {
    let (repo, unanimous) = (chaired(json!({})), Model::passing());
    check(&repo, &unanimous).exits(0);
    assert_eq!(members(&unanimous), ["a", "security"]);
    for given in ["pass", "bounce", "escalate"] {
        let model = ruling("error", given, "security");
        assert_eq!(verdict(&check(&repo, &model).says("I weighed it.")), given);
        let told = model.asked().pop().unwrap().text;
        assert!(
            ["\"weight\"", "The discount is 10, not 10%.", FAULT]
                .iter()
                .all(|fact| told.contains(fact)),
            "{told}"
        );
    }
}

#[test]
fn the_chair_lowers_no_escalation_and_overrules_no_security_guarantee() {
    let model = ruling("blocker", "pass", "a");
    assert_eq!(verdict(&check(&chaired(json!({})), &model)), "escalate");
    assert_eq!(members(&model), ["a", "security"]);
    assert_eq!(
        verdict(&check(
            &chaired(high_security()),
            &ruling("error", "pass", "a")
        )),
        "bounce"
    );
}

#[test]
fn the_members_that_the_chair_forwards_come_first() {
    let report = check(&chaired(json!({})), &ruling("error", "bounce", "security")).json();
    let names: Vec<_> = report["checks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|check| &check["name"])
        .collect();
    assert_eq!(
        names[names.len() - 4..],
        ["council", "security", "a", "chair"]
    );
}

#[test]
fn a_ruling_that_makes_no_sense_is_no_pass() {
    let repo = chaired(json!({}));
    check(&repo, &ruling("error", "approve", "a"))
        .exits(2)
        .says("had no `verdict`");
    check(&repo, &ruling("error", "pass", "ghost"))
        .exits(2)
        .says("a member that did not vote");
}

#[test]
fn the_chair_takes_a_prompt_of_ones_own() {
    let mut profile = profile();
    profile["chair"] = json!({"prompt": "own.md"});
    let repo = task(
        json!({}),
        &[
            (COUNCIL, &only(profile)),
            (OWN_PROMPT, "Rule on {{taskId}} with care."),
        ],
    );
    let model = ruling("error", "pass", "a");
    check(&repo, &model).exits(0);
    assert!(
        model
            .asked()
            .pop()
            .unwrap()
            .text
            .contains("# Your seat: chair\n\nRule on DEMO-001 with care.")
    );
}
