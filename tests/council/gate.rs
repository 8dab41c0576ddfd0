//! What the gate makes of the council: the security guarantee on record, and advice on plans.

use crate::support::*;
use serde_json::{Value, json};
use yoke_testkit::cloverleaf::{self, RFC, borrowed};
use yoke_testkit::github::{GitHub, Method, REPO};
use yoke_testkit::model::{Model, Reply, objects, passes};
use yoke_testkit::{Ran, Yoke, yoke};

/// One run of the gate on pull request 1.
pub(crate) fn gate(hub: &GitHub, offer: impl FnOnce(Yoke) -> Yoke) -> Ran {
    let folder = hub.git_dir();
    let yoke = offer(
        hub.point(yoke!(folder.parent().unwrap()))
            .env("GITHUB_TOKEN", hub.token()),
    );
    let ran = yoke
        .run(&["gate", "--repo", REPO, "--pr", "1", "--format", "json"])
        .exits(0);
    if yoke_testkit::descriptions::are_given() {
        cloverleaf::assert_valid_tree(&folder, "main");
        if hub.tip("yoke/state").is_some() {
            cloverleaf::assert_valid_tree(&folder, "yoke/state");
        }
    }
    ran
}

fn opened(
    base: &[(String, String)],
    more: &[(&str, &str)],
    branch: &str,
    files: &[(&str, &str)],
) -> GitHub {
    let hub = GitHub::start(
        &[
            &borrowed(base)[..],
            &[(CART, BEFORE), (OWN_PROMPT, "Look.")],
            more,
        ]
        .concat(),
    );
    hub.push(branch, "Work", files);
    hub.open("agent", branch, "Work");
    hub
}

pub(crate) fn for_task(fields: Value, more: &[(&str, &str)]) -> GitHub {
    opened(&plan(fields), more, "cloverleaf/DEMO-001", &[(CART, AFTER)])
}

#[track_caller]
fn file(hub: &GitHub, path: &str) -> Value {
    let text = hub.trail_file(&format!(".cloverleaf/{path}"));
    serde_json::from_str(&text.unwrap_or_else(|| panic!("no {path} in {:?}", hub.trail_paths())))
        .unwrap()
}

/// The council results of the task's last verdict.
fn results(hub: &GitHub) -> Value {
    let record = hub.trail_file(".cloverleaf/yoke/DEMO-001.jsonl").unwrap();
    let mut lines = record
        .lines()
        .rev()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    lines.find(|line| line["council"].is_array()).unwrap()["council"].take()
}

#[test]
fn the_security_block_says_what_really_happened() {
    let stories: [(Option<&[_]>, _, _, _); 5] = [
        (Some(&[]), "pass", json!("pass"), "passed the change"),
        (None, "absent", Value::Null, "no model is set up"),
        (
            Some(&[("security", "warning")]),
            "bounce",
            Value::Null,
            "objected",
        ),
        (
            Some(&[("reviewer", "error")]),
            "absent",
            Value::Null,
            "a bounce in an earlier round",
        ),
        (
            Some(&[("reviewer", "blocker")]),
            "absent",
            Value::Null,
            "an escalation ended",
        ),
    ];
    for (votes, member, gating, basis) in stories {
        let (hub, model) = (for_task(high_security(), &[]), votes.map(voting));
        gate(&hub, |yoke| {
            model.iter().fold(yoke, |yoke, model| model.offer(yoke))
        });
        let security = &results(&hub)[0]["security"];
        assert_eq!(
            (&security["member_verdict"], &security["gating_verdict_set"]),
            (&json!(member), &gating)
        );
        assert!(
            security["basis"].as_str().unwrap().contains(basis),
            "{security}"
        );
        assert_eq!(
            file(&hub, "tasks/DEMO-001.json")["security_review_verdict"] == "pass",
            gating == "pass"
        );
        assert_eq!(
            hub.comments(1)[0]
                .body
                .contains("the security member did not review it"),
            votes.is_none()
        );
    }
}

#[test]
fn a_members_feedback_is_a_cloverleaf_envelope_with_its_quote() {
    let (hub, model) = (for_task(json!({}), &[]), voting(&[("reviewer", "error")]));
    gate(&hub, |yoke| model.offer(yoke));
    let found = &file(&hub, "feedback/DEMO-001-r1.json")["findings"][0];
    assert_eq!(found["location"], json!({"file": CART, "line": 3}));
    assert_eq!(found["metadata"]["quote"], format!("    {FAULT}"));

    hub.push(
        "cloverleaf/DEMO-001",
        "Try again",
        &[(CART, &AFTER.replace("return price", "return max(price, 0)"))],
    );
    gate(&hub, |yoke| model.offer(yoke));
    let again = model
        .asked()
        .into_iter()
        .rfind(|asked| asked.seat == "reviewer")
        .unwrap()
        .text;
    let earlier = again.split_once("## Your earlier review").unwrap().1;
    assert!(
        earlier.contains("The discount is 10, not 10%.")
            && earlier.contains("+    return max(price, 0)"),
        "{earlier}"
    );
}

#[test]
fn in_the_gate_a_key_without_a_model_or_a_local_program_is_no_pass() {
    let (hub, model) = (for_task(json!({}), &[]), Model::passing());
    for (name, cause) in [
        ("", "no model is named"),
        ("claude", "the gate runs no local program"),
    ] {
        assert_eq!(
            verdict(&gate(&hub, |yoke| model.offer(yoke).env("YOKE_MODEL", name)).says(cause)),
            "error"
        );
    }
}

/// A council with one member, `adviser`, at `gate` alone.
fn advice_at(gate: &str, kind: &str) -> String {
    let member = cloverleaf::with(own("adviser"), json!({"kind": kind}));
    json!({"profiles": {"p": {"rounds": [[member]], "aggregation": "any-veto"}}, "gates": {gate: "p"}}).to_string()
}

#[test]
fn the_final_gates_council_advises_and_cannot_escalate() {
    let hub = for_task(
        json!({}),
        &[(COUNCIL, &advice_at("task.final_gate", "code"))],
    );
    let model = voting(&[("adviser", "blocker")]);
    let ran = gate(&hub, |yoke| model.offer(yoke)).says("blocks nothing. Its verdict is escalate");
    assert_eq!(verdict(&ran), "pass");
    assert_eq!(
        (&results(&hub)[0]["mode"], &results(&hub)[0]["walk"]),
        (&json!("advisory"), &json!(["final-gate"]))
    );
    assert_eq!(file(&hub, "tasks/DEMO-001.json")["status"], "council");
}

#[test]
fn a_new_rfc_or_plan_is_put_before_its_council_whose_advice_is_recorded_at_the_merge() {
    let proposals = [
        (
            "rfc.strategy_gate",
            "rfc",
            cloverleaf::rfc("DEMO-200", "gate-pending"),
            "Nobody is greeted.",
        ),
        (
            "plan.task_batch",
            "plan",
            cloverleaf::plan(
                "DEMO-200",
                "gate-pending",
                &[cloverleaf::task("DEMO-201", &[])],
                &[],
            ),
            "It greets by name",
        ),
    ];
    for (at, kind, item, quote) in proposals {
        let (base, (path, text)) = (
            cloverleaf::tree(&[cloverleaf::rfc(RFC, "approved")]),
            cloverleaf::file(&item),
        );
        let hub = opened(
            &base,
            &[(COUNCIL, &advice_at(at, kind))],
            "proposal",
            &[(&path, &text)],
        );
        let model = Model::start(move |asked| match asked.seat.as_str() {
            "adviser" => objects("error", &path, quote, "Too vague to check."),
            _ => passes(),
        });
        assert_eq!(
            verdict(&gate(&hub, |yoke| model.offer(yoke)).says("adviser (DEMO-200)")),
            "pass"
        );
        assert!(hub.comments(1)[0].body.contains("Too vague to check."));

        hub.comment(1, "ada", "/yoke approve");
        assert_eq!(
            gate(&hub, |yoke| model.offer(yoke)).json()["mergeable"],
            true
        );
        hub.merge(1, "ada", Method::Merge).unwrap();
        gate(&hub, |yoke| model.offer(yoke));
        assert_eq!(file(&hub, "feedback/DEMO-200-c1.json")["verdict"], "bounce");
        assert_eq!(
            file(&hub, &format!("{kind}s/DEMO-200.json"))["status"],
            "approved"
        );
        assert_eq!(members(&model), ["adviser"]);
    }
}

#[test]
fn a_prds_new_stories_go_before_the_plans_council_which_blocks_nothing_even_by_failing() {
    const PRD: &str = ".yoke/prd.yaml";
    let story = |id, title| {
        format!(
            "- {{id: {id}, title: {title}, priority: 1, acceptance: [It works], passes: false}}\n"
        )
    };
    let old = story("STORY-1", "Older");
    let repo = change(&[
        (PRD, &old),
        (COUNCIL, &advice_at("plan.task_batch", "plan")),
        (OWN_PROMPT, "Look."),
    ]);
    let idle = Model::passing();
    check(&repo, &idle).exits(0);
    idle.offer(yoke!(&repo))
        .run(&["review", "adviser"])
        .exits(2)
        .says("this change edits none");
    assert_eq!(idle.seats(), [""; 0]);

    repo.commit_files("Plan more", &[(PRD, &(old + &story("STORY-2", "Newer")))]);
    let model = Model::start(|_| Reply::Refusal);
    assert_eq!(
        section(&check(&repo, &model).exits(0), "adviser (.yoke/prd.yaml)")["state"],
        "could-not-run"
    );
    let told = model.asked().remove(0).text;
    assert!(
        told.contains("\"title\": \"Newer\"")
            && !told.contains("\"title\": \"Older\"")
            && !told.contains(FAULT),
        "{told}"
    );
}
