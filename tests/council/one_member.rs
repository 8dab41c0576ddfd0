//! `yoke review MEMBER`.

use crate::support::*;
use serde_json::json;
use yoke_testkit::model::Model;
use yoke_testkit::{Scratch, yoke};

const QA_RULES: &str = ".cloverleaf/config/qa-rules.json";

#[test]
fn any_member_gives_its_opinion_without_a_seat_and_nothing_is_written() {
    let (repo, model) = (task(json!({}), &[]), voting(&[("security", "warning")]));
    let state = || {
        [
            &["status", "--porcelain", "--ignored"][..],
            &["for-each-ref"],
            &["count-objects"],
        ]
        .map(|args| repo.git(args))
    };
    let before = state();
    let ran = model
        .offer(yoke!(&repo))
        .run(&["review", "security", "--model", "other"])
        .exits(1);
    ran.says("warning[review/security]")
        .says("shop/cart.py:3")
        .says("Tokens used: 2100");
    assert_eq!(members(&model), ["security"]);
    assert_eq!(model.asked()[0].request.json()["model"], "other");
    assert_eq!(state(), before);
}

#[test]
fn an_unknown_member_or_a_missing_model_is_explained() {
    let repo = change(&[]);
    yoke!(&repo)
        .run(&["review", "reveiwer"])
        .exits(2)
        .says("did you mean `reviewer`?");
    yoke!(&repo)
        .run(&["review", "reviewer"])
        .exits(2)
        .says("needs a model; pass --model");
}

#[test]
fn qa_and_ui_say_when_they_have_nothing_to_check() {
    let repo = change(&[]);
    for member in ["qa", "ui"] {
        yoke!(&repo)
            .run(&["review", member])
            .exits(0)
            .says("not run: nothing to check in this change");
    }
}

fn with_qa_rule(command: &str) -> Scratch {
    let rules =
        json!({"rules": [{"cwd": ".", "match": ["**/*.py"], "command": command}]}).to_string();
    let council = only(json!({"rounds": [[own("qa")]], "aggregation": "any-veto"}));
    change(&[
        (QA_RULES, &rules),
        (COUNCIL, &council),
        (OWN_PROMPT, "Are these rules enough? {{qa_rules}}"),
    ])
}

#[test]
fn qa_runs_its_rules_and_a_prompt_adds_an_opinion_only_to_a_run_that_passed() {
    let (passing, failing) = (
        with_qa_rule("grep -q price shop/cart.py"),
        with_qa_rule("! grep -q 10 shop/cart.py"),
    );
    let model = voting(&[("qa", "error")]);
    yoke!(&passing)
        .run(&["review", "qa"])
        .exits(0)
        .says("QA rules");
    model
        .offer(yoke!(&failing))
        .run(&["review", "qa"])
        .exits(1)
        .says("qa/failed");
    assert_eq!(model.seats(), [""; 0]);
    model
        .offer(yoke!(&passing))
        .run(&["review", "qa"])
        .exits(1)
        .says("review/finding");
    assert!(model.asked()[0].text.contains("qa: pass"));
    // `yoke check` runs nothing, and a model's word does not replace the run.
    assert_eq!(
        section(&check(&passing, &Model::passing()), "qa")["state"],
        "not-run"
    );
}
