//! Who sits, in what order, and what their votes come to.

use crate::support::*;
use serde_json::json;
use std::sync::{Condvar, Mutex};
use std::time::Duration;
use yoke_testkit::cloverleaf::with;
use yoke_testkit::model::{Model, Reply, fails, passes};
use yoke_testkit::{Scratch, live_key, yoke};

#[test]
fn by_default_the_reviewer_sits_and_security_joins_by_class_or_by_path() {
    let seats = |repo: &Scratch| {
        let model = Model::passing();
        check(repo, &model).exits(0);
        model.seats()
    };
    let repo = task(json!({}), &[]);
    assert_eq!(seats(&repo), ["reviewer"]);
    repo.commit_files("Sign in", &[("shop/auth.py", "USERS = []\n")]);
    assert_eq!(seats(&repo), ["reviewer", "security"]);
    assert_eq!(seats(&task(high_security(), &[])), ["reviewer", "security"]);
}

#[test]
fn with_no_model_the_seats_are_empty_and_the_approver_is_told() {
    let ran = yoke!(&task(high_security(), &[]))
        .run(&["check"])
        .exits(0)
        .says("not run: no model");
    ran.says("the approver reviews in place of: reviewer, security")
        .says("the security member did not review it");
}

#[test]
fn no_model_is_paid_for_a_failed_check_or_an_empty_change() {
    let (repo, model) = (change(&[]), Model::passing());
    repo.commit_files(
        "Pay",
        &[("shop/pay.py", &format!("KEY = \"{}\"\n", live_key()))],
    );
    check(&repo, &model).exits(1);
    check(repo.switch("main"), &model)
        .exits(0)
        .says("the change is empty");
    assert_eq!(model.seats(), [""; 0]);
}

#[test]
fn the_members_of_a_round_are_asked_at_once_and_the_next_round_after_them() {
    let (arrived, bell) = (Mutex::new(0), Condvar::new());
    // Nobody is answered until all three have asked, so members asked in turn would never finish.
    let model = Model::start(move |_| {
        let mut arrived = arrived.lock().unwrap();
        *arrived += 1;
        bell.notify_all();
        let (_arrived, waited) = bell
            .wait_timeout_while(arrived, Duration::from_secs(60), |count| *count < 3)
            .unwrap();
        if waited.timed_out() {
            Reply::Http(fails(400, "asked alone"))
        } else {
            passes()
        }
    });
    let rounds = json!([[own("a"), own("b"), own("c")], [own("last")]]);
    check(
        &before_council(
            json!({}),
            &only(json!({"rounds": rounds, "aggregation": "any-veto"})),
        ),
        &model,
    )
    .exits(0);
    assert_eq!(model.seats()[3..], ["last"]);
}

#[test]
fn each_rule_weighs_one_objection_among_three() {
    let rules = [
        (json!("any-veto"), "bounce"),
        (json!("unanimous"), "bounce"),
        (json!("majority"), "pass"),
        (json!("weighted"), "bounce"),
        (json!({"quorum": 2}), "pass"),
        (json!({"quorum": 3}), "bounce"),
    ];
    for (rule, expected) in rules {
        let round = json!([with(own("heavy"), json!({"weight": 2})), own("b"), own("c")]);
        let repo = before_council(
            json!({}),
            &only(json!({"rounds": [round], "aggregation": rule})),
        );
        assert_eq!(
            verdict(&check(&repo, &voting(&[("heavy", "error")]))),
            expected,
            "{rule}"
        );
    }
}

#[test]
fn a_member_that_does_not_block_can_still_escalate() {
    let round = json!([with(own("aside"), json!({"blocking": false})), {"member": "reviewer"}]);
    let repo = before_council(
        json!({}),
        &only(json!({"rounds": [round], "aggregation": "any-veto"})),
    );
    check(&repo, &voting(&[("aside", "error")]))
        .exits(0)
        .says("passes over an objection");
    assert_eq!(
        verdict(&check(&repo, &voting(&[("aside", "blocker")])).exits(1)),
        "escalate"
    );
}

#[test]
fn a_bounce_ends_the_council_unless_the_profile_goes_on() {
    for (then, sat) in [("stop", &["a"][..]), ("continue", &["a", "b"])] {
        let profile = json!({"rounds": [[own("a")], [own("b")]], "aggregation": "any-veto", "on_round_bounce": then});
        let model = voting(&[("a", "error")]);
        check(&before_council(json!({}), &only(profile)), &model).exits(1);
        assert_eq!(members(&model), sat);
    }
}

#[test]
fn a_binding_reads_any_field_and_falls_back_to_the_star() {
    let profile = |id| json!({"rounds": [[own(id)]], "aggregation": "any-veto"});
    let council = json!({
        "profiles": {"money": profile("auditor"), "rest": profile("anyone")},
        "gates": {"task.review": {"by": "title", "map": {"Prices": "money", "Typos": null, "*": "rest"}}},
    });
    for (title, sat) in [
        ("Prices", &["auditor"][..]),
        ("Typos", &[]),
        ("Other", &["anyone"]),
    ] {
        let model = Model::passing();
        check(
            &before_council(json!({"title": title}), &council.to_string()),
            &model,
        )
        .exits(0);
        assert_eq!(members(&model), sat);
    }
}

fn advisory() -> String {
    let profile = json!({"rounds": [[{"member": "reviewer"}]], "aggregation": "any-veto"});
    json!({"profiles": {"p": profile}, "gates": {"task.review": {"profile": "p", "mode": "advisory"}}}).to_string()
}

#[test]
fn an_advisory_council_blocks_nothing() {
    let repo = before_council(json!({}), &advisory());
    check(&repo, &voting(&[("reviewer", "blocker")]))
        .exits(0)
        .says("blocks nothing. Its verdict is escalate");
    check(&repo, &reviewer(Reply::Refusal))
        .exits(0)
        .says("did not finish");
}

#[test]
fn nothing_in_council_json_gets_a_high_security_change_past_the_security_member() {
    let others = json!([own("a"), own("b")]);
    let security = json!({"member": "security"});
    let councils = [
        only(json!({"rounds": [[own("a"), own("b"), security]], "aggregation": "majority"})),
        only(
            json!({"rounds": [[with(security, json!({"blocking": false}))]], "aggregation": "any-veto"}),
        ),
        only(json!({"rounds": [others], "aggregation": "any-veto"})),
        json!({"profiles": {}, "gates": {}}).to_string(),
        advisory(),
    ];
    for council in councils {
        let repo = before_council(high_security(), &council);
        assert_eq!(
            verdict(&check(&repo, &voting(&[("security", "warning")]))),
            "bounce",
            "{council}"
        );
        check(&repo, &Model::passing()).exits(0);
    }
}

#[test]
fn the_council_is_the_bases_and_not_the_changes() {
    let repo = task(json!({}), &[]);
    repo.commit_files(
        "Dismiss the council",
        &[(COUNCIL, r#"{"profiles": {}, "gates": {}}"#)],
    );
    assert!(
        check(&repo, &voting(&[("reviewer", "error")]))
            .exits(1)
            .rules()
            .contains(&"error review/finding".into())
    );
}
