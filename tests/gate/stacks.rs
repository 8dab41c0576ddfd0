//! GitHub's own stacks, each layer of which is held to the trunk's rules.

use crate::story::{BRANCH, Pr, Story, THEIRS, source};
use yoke_testkit::github::{Fault, Method, When};

const UPPER: &str = "cloverleaf/DEMO-002";

fn stack(story: &Story) -> [Pr<'_>; 2] {
    let lower = story.propose();
    story.set_branch(UPPER, BRANCH);
    let upper = story.propose_on(UPPER, &[(THEIRS, "// its own\n")]);
    story.edit(2, |pull| pull.base = BRANCH.into());
    for number in [1, 2] {
        story.edit(number, |pull| pull.trunk = Some("main".into()));
    }
    upper.gate();
    [lower.gate(), upper]
}

#[test]
fn each_layer_gets_the_trunks_status_and_completes_its_item() {
    let story = Story::planned();
    let [lower, upper] = stack(&story);
    lower.approved_by("ada");
    upper.awaits_approval().omits("scope/");
    assert!(story.may_merge(2).is_err());
    upper.approved_by("ada").is_green().is_settled();
    for layer in [lower, upper] {
        story.merge(layer.number, "ada", Method::Merge).unwrap();
        layer.gate();
    }
    assert_eq!(story.item("tasks", "DEMO-002")["status"], "merged");
    story.verify();
}

#[test]
fn a_layer_is_green_only_while_the_one_below_is() {
    let story = Story::planned();
    let [lower, upper] = stack(&story);
    upper
        .approved_by("ada")
        .has_status("pending", "layer below");
    lower.approved_by("ada");
    upper.is_green();
    lower.hears("bob", "/yoke revoke");
    upper.has_status("pending", "layer below");
}

#[test]
fn a_layer_that_holds_an_older_version_of_the_one_below_is_not_green() {
    let story = Story::planned();
    let [lower, upper] = stack(&story);
    upper.approved_by("ada");
    let mended = source(&[(5, "// mended")]);
    lower
        .pushes(&[("src/a.rs", &mended)])
        .approved_by("ada")
        .is_green();
    upper.has_status("pending", "rebase");
    story.rebase(2);
    upper.gate().is_green();
}

#[test]
fn a_layer_that_leaves_its_stack_loses_the_status() {
    let story = Story::planned();
    let [lower, upper] = stack(&story);
    lower.approved_by("ada");
    upper.approved_by("ada").is_green();
    story.edit(2, |pull| pull.trunk = None);
    upper.gate().has_status("pending", "trusted");
}

#[test]
fn a_stack_on_an_untrusted_trunk_gets_no_yoke() {
    let story = Story::planned();
    story.set_branch("side", "main");
    let [_, upper] = stack(&story);
    story.edit(2, |pull| pull.trunk = Some("side".into()));
    upper.approved_by("ada");
    assert_ne!(upper.state(), "success");
    assert!(story.status(&upper.head(), "yoke (side)").is_some());
}

#[test]
fn in_advisory_mode_a_layer_waits_while_the_one_below_breaks_an_enforced_rule() {
    let story = Story::planned().with("mode: advisory\nenforce: [hold/*]\n");
    let [lower, upper] = stack(&story);
    upper.gate().has_status("success", "(Advisory)");
    lower.hears("bob", "/yoke reject No").is_bounced("hold/");
    upper.gate().has_status("pending", "layer below");
}

#[test]
fn a_layer_loses_its_green_when_the_run_for_the_one_below_fails() {
    let story = Story::planned();
    let [lower, upper] = stack(&story);
    lower.approved_by("ada");
    upper.approved_by("ada").is_green();
    story.on(
        When::next("GET", "/pulls/1/reviews").always(),
        Fault::Fail(404),
    );
    story.attempt(&lower.event());
    lower.has_status("error", "");
    upper.has_status("pending", "layer below");
}
