//! An objection is not lost with the findings that carried it.

use crate::gate::{for_task, gate};
use crate::support::*;
use serde_json::{Value, json};
use yoke_testkit::github::GitHub;
use yoke_testkit::model::{Model, Reply, finding, objects, passes, says};

const WORDS: &str = "The name goes into the query unescaped.";
const RECORD: &str = ".cloverleaf/yoke/DEMO-001.jsonl";

fn misquotes(severity: &str) -> Reply {
    objects(severity, CART, "db.run(query + name)", WORDS)
}

/// `member` gives `reply`. Everyone else passes, the chair too.
fn only_from(member: &'static str, reply: Reply) -> Model {
    Model::start(move |asked| {
        if asked.seat == member {
            reply.clone()
        } else {
            passes()
        }
    })
}

fn council_of_three(aggregation: &Value) -> String {
    let members = json!([own("a"), own("b"), {"member": "security"}]);
    only(json!({"rounds": [members], "aggregation": aggregation}))
}

#[test]
fn no_vote_or_chair_passes_a_dropped_escalation_or_security_objection() {
    let rules = json!(["any-veto", "unanimous", "majority", "weighted", "chair", {"quorum": 1}]);
    for aggregation in rules.as_array().unwrap() {
        let repo = before_council(json!({}), &council_of_three(aggregation));
        for (member, severity, expected, rule) in [
            ("security", "warning", "bounce", "error review/dropped"),
            ("security", "blocker", "escalate", "blocker review/dropped"),
            ("a", "blocker", "escalate", "blocker review/dropped"),
            ("a", "error", "pass", "warning review/dropped"),
        ] {
            let ran = check(&repo, &only_from(member, misquotes(severity))).says(WORDS);
            let story = format!("{aggregation}: {severity} from {member}");
            assert_eq!(verdict(&ran), expected, "{story}");
            assert_eq!(ran.rules(), [rule], "{story}");
        }
        assert_eq!(verdict(&check(&repo, &Model::passing())), "pass");
    }
}

#[test]
fn a_milder_finding_beside_an_objection_does_not_turn_it_into_a_pass() {
    let repo = task(high_security(), &[]);
    let remark = finding("info", CART, FAULT, "A flat discount.");
    let lost = finding("error", CART, "db.run(name)", WORDS);
    let idle = finding("info", CART, "db.run(name)", WORDS);
    for (member, given, findings, expected) in [
        ("security", "bounce", json!([remark, lost]), "bounce"),
        ("security", "pass", json!([lost]), "bounce"),
        ("security", "bounce", json!([remark]), "bounce"),
        ("reviewer", "escalate", json!([remark]), "escalate"),
        ("reviewer", "bounce", json!([remark]), "pass"),
        ("security", "pass", json!([idle]), "pass"),
    ] {
        let answer = json!({"verdict": given, "summary": "See these.", "findings": findings});
        let ran = check(&repo, &only_from(member, says(answer.clone())));
        assert_eq!(verdict(&ran), expected, "{member}: {answer}");
    }
}

#[test]
fn a_second_call_cannot_refute_what_it_cannot_find() {
    let model = Model::start(|asked| match asked.seat.as_str() {
        "security" => misquotes("error"),
        "verifier" => says(json!({"refuted": true, "reason": "No such line."})),
        _ => passes(),
    });
    let ran = check(&task(high_security(), &[]), &model);
    assert_eq!(verdict(&ran), "bounce");
}

#[test]
fn a_recorded_objection_blocks_until_a_maintainer_waives_it() {
    let council = council_of_three(&json!("chair"));
    let hub = for_task(json!({}), &[(COUNCIL, &council)]);
    let first = only_from("security", misquotes("error"));
    assert_eq!(verdict(&gate(&hub, |yoke| first.offer(yoke))), "bounce");

    let later = Model::passing();
    let again = gate(&hub, |yoke| later.offer(yoke)).says(WORDS);
    assert_eq!(verdict(&again), "bounce");
    assert_eq!(later.asked().len(), 0);

    let id = again.findings()[0]["id"].as_str().unwrap().to_owned();
    hub.set_role("olga", "admin");
    hub.comment(1, "olga", &format!("/yoke waive {id} There is no query."));
    assert_eq!(verdict(&gate(&hub, |yoke| later.offer(yoke))), "pass");
}

fn record(hub: &GitHub) -> Vec<Value> {
    let text = hub.trail_file(RECORD).unwrap();
    let lines = text.lines().map(serde_json::from_str);
    lines.collect::<Result<_, _>>().unwrap()
}

#[test]
fn a_pass_that_format_1_recorded_over_dropped_findings_is_asked_for_again() {
    let hub = for_task(high_security(), &[]);
    let passing = Model::passing();
    assert_eq!(verdict(&gate(&hub, |yoke| passing.offer(yoke))), "pass");
    let mut text = String::new();
    for mut line in record(&hub) {
        if line["opinion"]["member"] == "security" {
            line["opinion"]["remarks"] =
                json!(["Dropped 1 finding that cited something not in the change."]);
        }
        text += &format!("{line}\n");
    }
    hub.push("yoke/state", "Record", &[(RECORD, &text)]);

    let model = only_from("security", misquotes("error"));
    for _ in 0..2 {
        let ran = gate(&hub, |yoke| model.offer(yoke)).says(WORDS);
        assert_eq!(verdict(&ran), "bounce");
        // The second is the question about its quote.
        assert_eq!(model.seats(), ["security", "security"]);
    }
}

#[test]
fn opinions_have_the_keys_and_ids_that_format_1_recorded() {
    let council = council_of_three(&json!("chair"));
    let hub = for_task(json!({}), &[(COUNCIL, &council)]);
    let model = voting(&[("security", "error")]);
    gate(&hub, |yoke| model.offer(yoke));
    let mut recorded = Vec::new();
    for line in record(&hub) {
        if let Some(key) = line["opinion"]["key"].as_str() {
            let id = line["opinion"]["findings"][0]["id"].as_str().unwrap_or("-");
            recorded.push(format!("{} {id}", &key[..16]));
        }
    }
    assert_eq!(
        recorded,
        [
            "7ca1e2408ff5b126 -",
            "7c589d5220c4b6b6 -",
            "8391f87cce8bd63d 683dbf0154",
            "4788ee072f1bad3c -"
        ]
    );
}
