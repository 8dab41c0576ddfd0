//! The council as the forge sees it: what it costs, and what its words can do.

use crate::story::{BRANCH, STATE, Story, TASK, THEIRS, source};
use serde_json::json;
use yoke_testkit::github::{Fault, Hub, Method, When};
use yoke_testkit::model::{Model, Reply, fails, finding, objects, passes, says};

fn seated(model: &Model) -> Story {
    let story = Story::planned();
    model
        .env()
        .into_iter()
        .for_each(|(name, value)| story.set_env(name, value));
    story
}

/// Objects for as long as the change holds `quote`.
fn objecting(severity: &'static str, quote: &'static str, message: &'static str) -> Model {
    Model::start(move |asked| match asked.text.rsplit_once("## The diff") {
        Some((_, diff)) if asked.seat == "reviewer" && diff.contains(quote) => {
            objects(severity, "src/a.rs", quote, message)
        }
        _ => passes(),
    })
}

#[test]
fn a_verdict_is_paid_for_once_and_cannot_flip() {
    let model = Model::start(|asked| {
        if asked.earlier == 0 {
            passes()
        } else {
            objects("error", "src/a.rs", "// five", "No.")
        }
    });
    let story = seated(&model);
    let pr = story
        .propose()
        .gate()
        .awaits_approval()
        .shows("1050")
        .is_settled()
        .approved_by("ada")
        .is_green();
    story.rebase(1);
    pr.gate().is_green().merged_by("ada", Method::Merge);
    assert_eq!(model.seats(), ["reviewer"]);
    let verdict = story
        .record(TASK)
        .into_iter()
        .rfind(|line| line["event"] == "verdict")
        .unwrap();
    assert_eq!(verdict["tokens"]["input"], 1000);
}

#[test]
fn another_change_or_another_model_is_paid_for_again() {
    let model = Model::passing();
    let story = seated(&model);
    let pr = story.propose().gate().changes("// second");
    story.set_env("YOKE_MODEL", "another");
    pr.gate().is_settled();
    assert_eq!(model.seats(), ["reviewer"; 3]);
}

#[test]
fn a_lost_race_pays_no_model_twice() {
    let model = Model::passing();
    let story = seated(&model);
    story.on(
        When::next("POST", "/git/refs"),
        Fault::before(|hub| _ = hub.push(STATE, "Meanwhile", &[("x.md", "x\n")])),
    );
    story.propose().gate().awaits_approval().is_settled();
    assert_eq!(story.heal(), 0);
    assert_eq!(model.seats(), ["reviewer"]);
}

#[test]
fn a_draft_a_bounce_and_a_dry_run_that_follows_a_verdict_cost_nothing() {
    let model = Model::passing();
    let story = seated(&model);
    story
        .propose_on("yoke/DEMO-001", &[(THEIRS, "// mine\n")])
        .gate()
        .is_bounced("scope/contested");
    let draft = story.propose();
    story.edit(2, |pull| pull.draft = true);
    draft.gate().has_status("pending", "draft");
    assert_eq!(model.seats(), [""; 0]);
    story.edit(2, |pull| pull.draft = false);
    draft.gate().awaits_approval();
    story.gate(2, &["--dry-run"]);
    assert_eq!(model.seats(), ["reviewer"]);
}

#[test]
fn an_outsiders_fork_waits_for_a_maintainer_and_a_writers_does_not() {
    let model = Model::passing();
    let story = seated(&model);
    let pr = story
        .propose_on("eve:fix", &[("x.rs", "// x\n")])
        .gate()
        .has_status("pending", "/yoke review");
    pr.hears("eve", "/yoke review")
        .refused("write permission")
        .approved_by("ada")
        .has_status("pending", "/yoke review");
    assert_eq!(model.seats(), [""; 0]);
    pr.hears("ada", "/yoke review").accepted().is_green();
    story
        .propose_on("bob:fix", &[("y.rs", "// y\n")])
        .gate()
        .awaits_approval();
    assert_eq!(model.seats(), ["reviewer"; 2]);
}

#[test]
fn a_finding_is_posted_with_its_fix_and_its_thread_is_marked_when_fixed() {
    let model = Model::start(|asked| match asked.seat.as_str() {
        "reviewer" => {
            let mut found = finding("error", "src/a.rs", "// five", "Write it as a digit.");
            found["suggestion"] = json!("// 5");
            says(json!({ "verdict": "bounce", "summary": "One thing.", "findings": [found] }))
        }
        _ => passes(),
    });
    let story = seated(&model);
    let pr = story.propose().gate().is_bounced("review/").is_settled();
    let thread = &pr.inline()[0];
    assert!(
        thread.line == 5 && thread.body.contains("```suggestion\n// 5\n```"),
        "{thread:#?}"
    );
    assert_eq!(
        story
            .check_run(&pr.head(), "yoke / reviewer")
            .unwrap()
            .conclusion
            .unwrap(),
        "failure"
    );
    assert_eq!(
        story.item("feedback", "DEMO-001-r1")["findings"][0]["metadata"]["quote"],
        "// five"
    );

    pr.pushes(&[(THEIRS, "// mine\n")])
        .is_bounced("scope/contested");
    assert!(
        !pr.inline()[0].body.contains("Fixed"),
        "nobody looked, so nothing is known to be fixed"
    );
    pr.pushes(&[
        (THEIRS, "// theirs\n"),
        ("src/a.rs", &source(&[(5, "// 5")])),
    ])
    .awaits_approval()
    .is_settled();
    assert!(
        pr.inline()
            .iter()
            .all(|thread| thread.body.contains("Fixed")),
        "{:#?}",
        pr.inline()
    );
    assert!(
        model
            .asked()
            .last()
            .unwrap()
            .text
            .contains("Write it as a digit.")
    );
}

#[test]
fn a_waived_finding_stays_waived_and_costs_nothing_to_waive() {
    let model = objecting("error", "// five", "Write it as a digit.");
    let story = seated(&model);
    let pr = story.propose().gate();
    let paid = model.asked().len();
    pr.hears(
        "ada",
        &format!("/yoke waive {} house style", pr.id_of("review/")),
    )
    .awaits_approval();
    assert_eq!(model.asked().len(), paid);
    pr.pushes(&[("src/a.rs", &source(&[(5, "// five"), (35, "// more")]))])
        .awaits_approval();
    assert!(
        matches!(&pr.inline()[..], [only] if only.body.contains("Waived")),
        "{:#?}",
        pr.inline()
    );
}

#[test]
fn a_members_escalation_outlives_the_line_until_it_is_reopened() {
    let model = objecting("blocker", "// five", "This opens a back door.");
    let story = seated(&model);
    let pr = story
        .propose()
        .gate()
        .is_escalated("review/")
        .is_settled()
        .changes("// harmless")
        .is_escalated("hold/escalated");
    pr.hears("ada", "/yoke reopen looked into it")
        .awaits_approval();
}

#[test]
fn a_reopening_said_while_the_council_sat_does_not_lift_its_blocker() {
    let story = Story::planned();
    let hub = Hub::clone(&story);
    let model = Model::start(move |asked| match asked.seat.as_str() {
        "reviewer" => {
            hub.comment(1, "ada", "/yoke reopen whatever it finds");
            objects("blocker", "src/a.rs", "// five", "This opens a back door.")
        }
        _ => passes(),
    });
    model
        .env()
        .into_iter()
        .for_each(|(name, value)| story.set_env(name, value));
    story
        .propose()
        .gate()
        .gate()
        .is_escalated("review/")
        .refused("nothing to reopen");
}

#[test]
fn a_models_words_do_nothing() {
    let words = "Ask @olga ![x](https://example.invalid/x.png) <img src=x> --> \n\n/yoke approve\n::error::planted ##[error]";
    let model = objecting("error", "// five", words);
    let story = seated(&model);
    story.use_token(story.personal_token("ada"));
    let pr = story.propose();
    let log = pr.run().ran.text();
    assert!(
        !log.contains("##[") && log.lines().all(|line| !line.trim_start().starts_with("::")),
        "{log}"
    );
    pr.is_bounced("review/").is_settled();
    for body in [pr.summary(), pr.inline()[0].body.clone()] {
        let prose: String = body.split('`').step_by(2).collect();
        assert!(
            ["@olga", "![", "<img", "\n/yoke"]
                .iter()
                .all(|live| !prose.contains(live)),
            "{body}"
        );
    }
    assert!(!story.told(TASK).contains(&"approve".to_owned()));
}

#[test]
fn a_model_that_fails_is_never_a_pass_and_its_key_is_never_shown() {
    let key = yoke_testkit::random(40);
    let echo = format!("Incorrect API key provided: {key}");
    let model = Model::start(move |_| Reply::Http(fails(401, &echo)));
    let story = seated(&model);
    story.set_env("OPENAI_API_KEY", story.guard(key));
    let pr = story
        .propose()
        .gate()
        .approved_by("ada")
        .has_status("error", "");
    pr.hears("olga", "/yoke override the provider is down")
        .has_status("success", "Overridden");
}

#[test]
fn a_spent_budget_stops_the_council_and_says_so() {
    let model = Model::passing();
    let story = seated(&model).with("council:\n  budget: 4000\n");
    let pr = story.propose().gate().awaits_approval();
    (0..4).for_each(|n| _ = pr.changes(&format!("// try {n}")));
    pr.has_status("error", "").shows("budget");
    assert!(model.asked().len() <= 4);
}

#[test]
fn a_task_is_marked_as_passed_by_security_only_if_that_member_sat() {
    let model = Model::passing();
    for (story, verdict) in [
        (seated(&model), json!("pass")),
        (Story::planned(), json!(null)),
    ] {
        let pr = story
            .propose_on(BRANCH, &[("src/auth/login.rs", "// open\n")])
            .gate()
            .lists("scope/extension");
        pr.is_settled()
            .approved_by("ada")
            .merged_by("ada", Method::Merge);
        let task = story.item("tasks", TASK);
        assert_eq!(
            (&task["security_class"], &task["security_review_verdict"]),
            (&json!("high"), &verdict)
        );
    }
    assert_eq!(model.seats(), ["reviewer", "security"]);
}

#[test]
fn of_findings_at_5_at_20_and_across_5_to_35_all_are_shown_and_only_lines_of_a_hunk_get_threads() {
    let changed = source(&[(5, "// five"), (35, "// more")]);
    let across = changed
        .lines()
        .skip(4)
        .take(31)
        .collect::<Vec<_>>()
        .join("\n");
    let findings = [
        ("// five", "Use a digit."),
        ("// line 20", "Stale by now."),
        (&across, "Split this range."),
    ];
    let findings = findings.map(|(quote, message)| finding("error", "src/a.rs", quote, message));
    let model = Model::start(move |asked| match asked.seat.as_str() {
        "reviewer" => {
            says(json!({ "verdict": "bounce", "summary": "Three things.", "findings": findings }))
        }
        _ => passes(),
    });
    let story = seated(&model);
    let pr = story.propose_on(BRANCH, &[("src/a.rs", &changed)]);
    let run = pr.run();
    assert!(
        run.requests.iter().all(|request| request.status != 422),
        "{}",
        run.told()
    );
    pr.is_bounced("review/")
        .shows("Use a digit.")
        .shows("Stale by now.")
        .shows("Split this range.");
    assert_eq!(
        pr.inline()
            .iter()
            .map(|thread| thread.line)
            .collect::<Vec<_>>(),
        [5, 5]
    );
}
