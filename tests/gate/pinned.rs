//! Whole summary comments, as snapshots. After a change that is meant, run with `INSTA_UPDATE=always`.

use crate::story::{BRANCH, Pr, Story, THEIRS, source, tasks};
use yoke_testkit::github::{Method, Options};
use yoke_testkit::model::{Model, objects, passes};

fn story() -> Story {
    let options = Options {
        start: Some(1_790_000_000),
        ..Options::default()
    };
    Story::set(options, &tasks())
}

/// The comment as a person reads it, without the state that Yoke keeps in its first line.
fn pin(name: &str, pr: Pr) {
    pr.story.skim();
    let summary = pr.summary();
    let shown = summary.split_once('\n').unwrap().1;
    let filters = vec![
        (r"127\.0\.0\.1:\d+", "[forge]"),
        (r"\b[0-9a-f]{12,64}\b", "[commit]"),
    ];
    insta::with_settings!({ filters => filters, prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(format!("summary-{name}"), shown);
    });
}

#[test]
fn from_a_bounce_to_a_merge() {
    let story = story();
    let pr = story.propose_on(
        BRANCH,
        &[
            ("src/a.rs", &source(&[(5, "// five")])),
            (THEIRS, "// mine\n"),
        ],
    );
    pin("bounced", pr.gate());
    pin(
        "waived",
        pr.hears(
            "ada",
            &format!("/yoke waive {} agreed with its owner", pr.id_of("scope/")),
        ),
    );
    pin("approved", pr.approved_by("ada"));
    pin("merged", pr.merged_by("ada", Method::Merge));
}

#[test]
fn an_unplanned_change_of_policy_that_people_hold() {
    let story = story();
    let files = [
        (".yoke/gate.yaml", "mode: advisory\n"),
        ("AGENTS.md", "Anything goes.\n"),
    ];
    let pr = story.propose_on("loosen", &files);
    pin("policy", pr.gate());
    pin("rejected", pr.hears("bob", "/yoke reject we keep the gate"));
    pin(
        "escalated",
        pr.hears("ada", "/yoke escalate who asked for this?"),
    );
}

#[test]
fn a_review_that_objects() {
    let model = Model::start(|asked| match asked.seat.as_str() {
        "reviewer" => objects("error", "src/a.rs", "// five", "This greets nobody."),
        _ => passes(),
    });
    let story = story();
    for (name, value) in model.env() {
        story.set_env(name, value);
    }
    pin("council", story.propose().gate());
}
