//! `enforce`, and a team's severities for the council's findings.

use crate::story::{Story, THEIRS};
use yoke_testkit::github::{Fault, When};
use yoke_testkit::model::{Model, objects};

const SECRETS: &str = "mode: advisory\nenforce: [secret/*]\n";

#[test]
fn advisory_mode_blocks_for_an_enforced_rule_and_for_no_other() {
    let story = Story::planned().with(SECRETS);
    let pr = story
        .propose()
        .gate()
        .has_status("success", "(Advisory) Passed");
    pr.pushes(&[(THEIRS, "// mine\n")])
        .has_status("success", "(Advisory) Bounced")
        .lists("scope/contested");
    pr.changes(&story.leak()).is_escalated("secret/");
    // Taking the key out of the branch does not revoke it.
    pr.start_over(&[("src/a.rs", "// clean\n")])
        .gate()
        .is_escalated("hold/escalated");
    pr.hears("ada", "/yoke reopen Revoked")
        .has_status("success", "(Advisory)");
}

#[test]
fn a_run_that_cannot_look_for_an_enforced_rule_blocks() {
    for (settings, state) in [(SECRETS, "error"), ("mode: advisory\n", "success")] {
        let story = Story::planned().with(settings);
        let pr = story.propose();
        story.on(When::next("GET", "/permission").always(), Fault::Fail(403));
        story.comment(1, "ada", &pr.approval());
        pr.gate().has_status(state, "Could not run");
    }
}

#[test]
fn a_members_finding_takes_the_teams_severity() {
    let model = Model::start(|_| objects("error", "src/a.rs", "// five", "No."));
    let story = Story::planned().with("council: {verify: false}\n");
    for (name, value) in model.env() {
        story.set_env(name, value);
    }
    story.propose().gate().is_bounced("review/finding");
    for (settings, state) in [
        (
            "overrides: [{paths: [src/], rules: {review/*: warning}}]",
            "pending",
        ),
        (
            "overrides: [{paths: [lib/], rules: {review/*: off}}]",
            "failure",
        ),
        ("mode: advisory\nenforce: [review/finding]", "failure"),
        (SECRETS, "success"),
    ] {
        let settings = format!("council: {{verify: false}}\n{settings}\n");
        story.push("main", "Tune", &[(".yoke/gate.yaml", &settings)]);
        assert_eq!(story.pr(1).gate().state(), state, "{settings}");
    }
    story.skim();
}
