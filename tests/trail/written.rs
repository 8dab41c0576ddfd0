//! What the gate writes for a Cloverleaf task.

use crate::support::*;
use serde_json::{Value, json};
use yoke_testkit::cloverleaf::{RFC, assert_valid_tree, borrowed, file, plan, rfc, task};
use yoke_testkit::github::Method;
use yoke_testkit::live_key;
use yoke_testkit::model::{Model, objects, passes};

const REVIEWED: [&str; 4] = [
    "tactical-plan:yoke",
    "implementing:yoke",
    "documenting:yoke",
    "council:yoke",
];
const MERGED: [&str; 3] = [
    "final-gate:yoke",
    "approve@final_approval_gate:ada",
    "merged:ada",
];

fn feedback(hub: &Hosted, name: &str) -> Value {
    hub.open_item("feedback", name)
}

fn bounced_mended_and_merged() -> Hosted {
    let hub = Hosted::with(&sample());
    let pull = hub.propose(
        "cloverleaf/DEMO-001",
        &[("one.txt", "hello\n"), ("two.txt", "mine\n")],
    );
    assert_eq!(hub.open_item("tasks", ONE)["status"], "implementing");
    hub.set_branch("cloverleaf/DEMO-001", "main");
    hub.push(
        "cloverleaf/DEMO-001",
        "Mend",
        &[("one.txt", "hello\n"), ("extra.txt", "more\n")],
    );
    hub.gate(pull);
    assert_eq!(hub.open_item("tasks", ONE)["status"], "council");
    hub.land(pull);
    hub
}

#[test]
fn a_task_is_bounced_rests_at_the_council_and_merges() {
    let hub = bounced_mended_and_merged();
    assert_eq!(
        hub.story(ONE),
        [&REVIEWED[..], &REVIEWED[1..], &MERGED].concat()
    );
    assert_eq!(
        feedback(&hub, "DEMO-001-gate1")["findings"][0]["rule"],
        "scope/contested"
    );
    assert_eq!(
        hub.item("tasks", ONE),
        in_status(task(ONE, &["extra.txt", "one.txt"]), "merged")
    );
    assert_eq!(
        hub.item("rfcs", RFC)["status"],
        "approved",
        "the other task is open"
    );
    hub.assert_whole(ONE);

    let tip = hub.tip("main");
    hub.gate(1);
    assert_eq!(hub.tip("main"), tip);
}

fn escalated() -> Hosted {
    let hub = Hosted::with(&sample());
    let key = live_key();
    hub.propose(
        "cloverleaf/DEMO-001",
        &[("one.txt", &format!("key = \"{key}\"\n"))],
    );
    assert!(
        hub.trail_paths()
            .iter()
            .all(|path| !hub.trail_file(path).unwrap().contains(&key[12..]))
    );
    let pull = hub.work_on(TWO, "two.txt");
    hub.say(pull, "ada", "/yoke escalate This needs a design first");
    hub
}

#[test]
fn an_escalation_names_who_made_it() {
    let hub = escalated();
    assert_eq!(hub.story(ONE)[4..], ["escalated:yoke"]);
    assert_eq!(hub.story(TWO)[4..], ["escalated:ada"]);
    hub.assert_whole("DEMO-00");
}

fn reviewed_by_the_council() -> Hosted {
    let hub = Hosted::with(&[rfc(RFC, "approved"), task(ONE, &["auth/login.txt"])]);
    let model = Model::start(|asked| match asked.seat.as_str() {
        "reviewer" if asked.earlier == 0 => {
            objects("error", "auth/login.txt", "helo there", "It is misspelt.")
        }
        _ => passes(),
    });
    hub.push(
        "cloverleaf/DEMO-001",
        "Work",
        &[("auth/login.txt", "helo there\n")],
    );
    let pull = hub.open("agent", "cloverleaf/DEMO-001", "Work");
    hub.gate_with(model.offer(hub.yoke()), pull);
    hub.push(
        "cloverleaf/DEMO-001",
        "Mend",
        &[("auth/login.txt", "hello there\n")],
    );
    hub.gate_with(model.offer(hub.yoke()), pull);
    hub.comment(pull, "ada", &format!("/yoke approve {}", hub.head(pull)));
    hub.gate_with(model.offer(hub.yoke()), pull);
    hub.merge(pull, "bob", Method::Squash).unwrap();
    hub.gate(pull);
    hub
}

#[test]
fn each_members_word_is_kept_as_feedback_and_the_security_class_is_raised() {
    let hub = reviewed_by_the_council();
    let first = feedback(&hub, "DEMO-001-r1");
    assert_eq!(
        (&first["verdict"], &first["findings"][0]["location"]["file"]),
        (&json!("bounce"), &json!("auth/login.txt"))
    );
    assert_eq!(
        [
            &feedback(&hub, "DEMO-001-r2")["verdict"],
            &feedback(&hub, "DEMO-001-s1")["verdict"]
        ],
        ["pass"; 2]
    );
    let task = hub.open_item("tasks", ONE);
    assert_eq!(
        [
            &task["status"],
            &task["security_class"],
            &task["security_review_verdict"]
        ],
        ["merged", "high", "pass"]
    );
}

fn merged_by(who: &str) -> Hosted {
    let hub = Hosted::with(&[rfc(RFC, "approved"), task(ONE, &["one.md"])]);
    hub.push(
        "main",
        "Settings",
        &[(".yoke/gate.yaml", "approval:\n  required: on-risk\n")],
    );
    let pull = hub.work_on(ONE, "one.md");
    hub.set_role(who, "write");
    hub.merge(pull, who, Method::Merge).unwrap();
    hub.gate(pull);
    hub
}

#[test]
fn a_merge_with_no_approval_invents_none() {
    assert_eq!(
        merged_by("bob").story(ONE)[4..],
        ["final-gate:yoke", "merged:bob"]
    );

    let hub = merged_by("robot[bot]");
    assert_eq!(
        hub.story(ONE),
        REVIEWED,
        "only a person may take the edge to `merged`"
    );
    assert!(hub.item("tasks", ONE)["extensions"]["yoke.merged"].is_string());
    assert_eq!(hub.item("rfcs", RFC)["status"], "completed");
    hub.read(&["status"]).says("0 open");
    hub.assert_whole(ONE);
}

#[test]
fn a_merge_past_the_gate_is_only_in_yokes_record() {
    let hub = Hosted::with(&sample());
    let pull = hub.work_on(ONE, "one.txt");
    hub.bypass(pull, "olga", Method::Merge).unwrap();
    hub.gate(pull);
    assert_eq!(hub.story(ONE), REVIEWED);
    hub.read(&["log", ONE])
        .says("merged by olga")
        .says("BYPASSING the gate");
}

#[test]
fn a_branch_that_carries_its_events_meets_no_conflict() {
    for hub in [
        Hosted::with(&sample()),
        Hosted::with_state_branch(&sample()),
    ] {
        let mut files = event_files(ONE, 1, &walk(ONE, &TO_COUNCIL));
        let mut claimed = in_status(task(ONE, &["one.txt"]), "council");
        claimed["security_review_verdict"] = "pass".into();
        files.extend([file(&claimed), ("one.txt".into(), "hello\n".into())]);
        let pull = hub.propose("cloverleaf/DEMO-001", &borrowed(&files));
        assert!(hub.story(ONE).is_empty());
        hub.land(pull);
        assert_eq!(
            hub.story(ONE)[3..],
            [&["council:someone"][..], &MERGED].concat()
        );
        let task = hub.cloned().ok("task show DEMO-001 --format json").json();
        assert_eq!(
            task["security_review_verdict"],
            Value::Null,
            "no security member sat"
        );
        hub.assert_whole(ONE);
    }
}

#[test]
fn a_task_that_calls_itself_merged_still_gets_its_events() {
    for hub in [
        Hosted::with(&sample()),
        Hosted::with_state_branch(&sample()),
    ] {
        let pull = hub.propose(
            "cloverleaf/DEMO-001",
            &borrowed(&[file(&in_status(task(ONE, &["one.txt"]), "merged"))]),
        );
        hub.land(pull);
        assert_eq!(hub.story(ONE), [&REVIEWED[..], &MERGED].concat());
        hub.assert_whole(ONE);
    }
}

#[test]
fn the_last_merge_completes_the_plan_and_then_the_rfc() {
    let items = sample();
    let hub = Hosted::with(
        &[
            &items[..],
            &[plan(PLAN, "approved", &items[1..], &[(ONE, TWO)])],
        ]
        .concat(),
    );
    hub.land(hub.work_on(ONE, "one.txt"));
    assert_eq!(hub.item("plans", PLAN)["status"], "approved");
    hub.land(hub.work_on(TWO, "two.txt"));
    assert_eq!(
        [hub.story(PLAN), hub.story(RFC)],
        [["completed:yoke"], ["completed:yoke"]]
    );
}

#[test]
#[ignore = "needs ../shared"]
fn every_file_that_yoke_writes_is_valid_under_the_real_schemas() {
    let hubs = [
        bounced_mended_and_merged(),
        escalated(),
        reviewed_by_the_council(),
        merged_by("robot[bot]"),
        crate::decisions::revised_and_approved(),
    ];
    let mut hosted = 0;
    for hub in &hubs {
        // Open work is on the state branch.
        for branch in ["main", "yoke/state"] {
            hosted += assert_valid_tree(&hub.git_dir(), branch);
        }
    }
    let local = assert_valid_tree(crate::discovery::whole_life().path(), "main");
    assert!(hosted > 70 && local > 30, "{hosted} and {local} documents");
}
