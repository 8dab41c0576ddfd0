//! `approval.unattended` and `work.exempt`: each condition that only the gate can see, both ways.

use crate::story::{Pr, Story};
use serde_json::{Value, json};
use yoke_testkit::github::{Fault, Method, When};
use yoke_testkit::model::Model;

const DOCS: &str = "approval:\n  unattended:\n    - {name: docs, changes: [docs]}\n";
const BY_RENOVATE: &str =
    "approval:\n  unattended:\n    - {name: bot, authors: ['Renovate[bot]'], changes: [docs]}\n";
const RENOVATE: &str = "renovate[bot]";
const GUIDE: (&str, &str) = ("docs/guide.md", "# Guide\n");

fn guide(story: &Story) -> Pr<'_> {
    story.propose_on("guide", &[GUIDE]).gate()
}

fn guide_by<'a>(story: &'a Story, login: &str) -> Pr<'a> {
    story.pushing_as(login, || story.push("guide", "Work", &[GUIDE]));
    story.pr(story.open(login, "guide", "Add a guide")).gate()
}

fn ruling(story: &Story) -> Value {
    let record = story.record("PR-1");
    let verdict = record.iter().rfind(|line| line["event"] == "verdict");
    verdict.unwrap()["unattended"].clone()
}

#[test]
fn the_summary_and_the_record_name_the_rule_or_what_kept_the_nearest_from_applying() {
    let settings = format!("{DOCS}    - {{name: bumps, changes: [patch-bump]}}\n");
    let story = Story::bare().with(&settings);
    let pr = guide(&story)
        .is_green()
        .shows("by the rule `docs`")
        .is_settled();
    assert_eq!(ruling(&story), json!({ "rule": "docs" }));

    pr.pushes(&[("run.sh", "true\n")])
        .awaits_approval()
        .shows("The nearest rule, `docs`, does not apply: `run.sh` is not of the kind `docs`")
        .is_settled();
    assert_eq!(
        ruling(&story)["obstacle"],
        "`run.sh` is not of the kind `docs`"
    );

    pr.start_over(&[GUIDE])
        .gate()
        .is_green()
        .merged_by("ada", Method::Squash);
    assert_eq!(story.told("PR-1").last().unwrap(), "merge unattended");
    story.verify();
}

#[test]
fn a_rule_that_the_change_itself_brings_does_not_count() {
    let story = Story::bare();
    let pr = story.propose_on("guide", &[GUIDE, (".yoke/gate.yaml", DOCS)]);
    pr.gate().awaits_approval().lists("policy/settings");
}

#[test]
fn every_author_must_match_whether_person_or_bot() {
    for settings in [
        BY_RENOVATE.to_owned(),
        format!("{BY_RENOVATE}  author: write\n"),
    ] {
        for pusher in ["ada", "claude[bot]", "github-actions[bot]"] {
            let story = Story::bare().with(&settings);
            let pr = guide_by(&story, RENOVATE).is_green().gate().is_green();
            story.pushing_as(pusher, || {
                story.push("guide", "More", &[("docs/b.md", "b\n")])
            });
            pr.gate().awaits_approval().shows("another author");
            // A later push by the bot does not hide theirs.
            story.pushing_as(RENOVATE, || {
                story.push("guide", "More", &[("docs/c.md", "c\n")])
            });
            pr.gate().awaits_approval().is_settled();
        }
    }
    let story = Story::bare().with(BY_RENOVATE);
    story.pushing_as(RENOVATE, || story.push("guide", "Work", &[GUIDE]));
    let opened_by_another = story.pr(story.open("agent", "guide", "Add a guide"));
    opened_by_another.gate().awaits_approval();
}

#[test]
fn updating_the_branch_makes_nobody_an_author() {
    let story = Story::bare().with(BY_RENOVATE);
    let pr = guide_by(&story, RENOVATE);
    story.push("main", "Other work", &[("b.txt", "b\n")]);
    story.pushing_as("ada", || story.update_branch(1));
    pr.gate().is_green();
}

#[test]
fn authors_who_cannot_be_told_match_nothing() {
    let story = Story::bare().with(BY_RENOVATE);
    story.on(When::next("GET", "/activity").always(), Fault::Fail(403));
    let pr = guide_by(&story, RENOVATE).awaits_approval();
    pr.shows("not all of its authors are known");
    story.heal();
    pr.gate().is_green();
}

#[test]
fn whatever_a_person_held_back_needs_a_person() {
    for command in ["revoke", "revise Say more", "reject No", "escalate Stop"] {
        let story = Story::bare().with(DOCS);
        let pr = guide(&story)
            .is_green()
            .hears("ada", &format!("/yoke {command}"));
        assert_ne!(pr.state(), "success", "{command}");
        if command.starts_with("reject") || command.starts_with("escalate") {
            pr.hears("ada", "/yoke reopen Dealt with");
        }
        pr.pushes(&[("docs/b.md", "b\n")])
            .awaits_approval()
            .shows("held back");
        pr.approved_by("ada").is_green();
    }
    let story = Story::bare().with(DOCS);
    let pr = guide(&story);
    let review = story.review(1, "ada", "CHANGES_REQUESTED");
    pr.gate().awaits_approval().shows("`ada` requested changes");
    story.dismiss(review);
    pr.gate().is_green();
}

#[test]
fn an_outsiders_fork_needs_a_person_and_a_writers_does_not() {
    let story = Story::bare().with(DOCS);
    story.set_role("stranger", "read");
    let outsider = story.propose_on("stranger:guide", &[GUIDE]).gate();
    outsider.awaits_approval().shows("outsider's fork");
    story
        .propose_on("ada:other", &[("docs/b.md", "b\n")])
        .gate()
        .is_green();
}

#[test]
fn a_warning_needs_a_person_even_once_it_is_waived() {
    let story = Story::bare().with(&format!(
        "{DOCS}work: {{required: true}}\nrules: {{work/required: warning}}\n"
    ));
    let pr = guide(&story)
        .awaits_approval()
        .shows("it has the warning `work/required`");
    let waiver = format!("/yoke waive {} Fine", pr.id_of("work/required"));
    pr.hears("ada", &waiver).awaits_approval();

    let story = story.with(&format!(
        "{DOCS}work: {{required: true}}\nrules: {{work/required: off}}\n"
    ));
    story
        .pr(1)
        .gate()
        .is_green()
        .shows("Switched off by the settings: 1 finding");
    assert_eq!(story.record("PR-1").last().unwrap()["switched_off"], 1);
}

#[test]
fn a_leak_needs_a_person_however_it_is_tuned() {
    for settings in [DOCS, "approval: {required: on-risk}\n"] {
        for level in ["off", "info"] {
            let story = Story::bare().with(&format!("{settings}rules: {{secret/*: {level}}}\n"));
            let pr = guide(&story).is_green();
            pr.pushes(&[("docs/keys.md", &story.leak())])
                .awaits_approval();
        }
    }
}

#[test]
fn a_council_that_is_set_up_must_have_run() {
    let council = r#"{"profiles": {"own": {"rounds": [[{"member": "reviewer"}]], "aggregation": "any-veto"}}, "gates": {"task.review": "own"}}"#;
    let story = Story::bare().with(DOCS);
    story.push(
        "main",
        "Add a council",
        &[(".cloverleaf/config/council.json", council)],
    );
    let pr = guide(&story)
        .awaits_approval()
        .shows("`council` did not run");
    let model = Model::passing();
    for (name, value) in model.env() {
        story.set_env(name, value);
    }
    pr.gate().is_green();
}

#[test]
fn an_exempt_author_needs_no_work_item_until_someone_else_pushes() {
    let story =
        Story::bare().with("work: {required: true, exempt: {authors: ['renovate[bot]']}}\n");
    let pr = guide_by(&story, RENOVATE)
        .awaits_approval()
        .shows("work.exempt.authors")
        .is_settled();
    story.pushing_as("claude[bot]", || {
        story.push("guide", "More", &[("a.txt", "a\n")])
    });
    pr.gate().is_bounced("work/required");
}
