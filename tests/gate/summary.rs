//! What the summary comment offers its reader, and what `yoke report` makes of the record.

use crate::story::{BRANCH, Story, THEIRS};
use yoke_testkit::github::Method;
use yoke_testkit::yoke;

/// The command that the summary offers for pasting.
fn offered(summary: &str) -> String {
    let (_, rest) = summary.split_once("To accept it: `").unwrap();
    rest.split('`').next().unwrap().replace("REASON", "agreed")
}

#[test]
fn a_pass_lists_the_files_and_the_new_dependencies() {
    let story = Story::bare();
    let manifest = |more: &str| format!(r#"{{"dependencies": {{"ms": "^2.0.0"{more}}}}}"#);
    story.push("main", "Add a manifest", &[("package.json", &manifest(""))]);
    let files = [
        ("package.json", &*manifest(r#", "left-pad": "^1.3.0""#)),
        ("docs/a b.md", "Hello\n"),
    ];
    let pr = story.propose_on("pad", &files).gate();
    pr.shows("**2 files changed**, +2 −1")
        .shows(&format!("/blob/{}/docs/a%20b.md>)", pr.head()))
        .shows("**New dependencies:** `left-pad` in `package.json`\n");
}

#[test]
fn the_way_out_can_be_pasted_and_a_merge_asks_for_nothing() {
    let story = Story::planned();
    story.set_env("GITHUB_ACTION_REPOSITORY", "acme/yoke");
    story.set_env("GITHUB_ACTION_REF", "v1");
    let pr = story.propose_on(BRANCH, &[(THEIRS, "// mine\n")]).gate();
    pr.shows("/acme/yoke/blob/v1/docs/rules/scope.md#")
        .shows("/other/b.rs#L1-L1>)");
    pr.hears("ada", &offered(&pr.summary())).awaits_approval();
    pr.approved_by("ada")
        .shows("Merge it")
        .omits("/yoke approve");
    pr.merged_by("ada", Method::Merge)
        .shows("**Merged.**")
        .omits("Merge it");
    story.skim();
}

#[test]
fn an_escalation_is_labelled_and_mentioned_once_and_offers_no_approval() {
    let story =
        Story::bare().with("escalation: {mention: [acme/security, '@ada'], label: needs a person}");
    let pr = story.propose().gate();
    let labels = || story.pull(pr.number).labels;
    assert_eq!(labels(), [""; 0]);
    for _ in 0..2 {
        pr.hears("bob", "/yoke escalate who asked?")
            .replied("@acme/security @ada");
        pr.omits("/yoke approve").gate().is_settled();
        assert_eq!(labels(), ["needs a person"]);
        pr.hears("ada", "/yoke reopen we did").awaits_approval();
        assert_eq!(labels(), [""; 0]);
    }
}

#[test]
fn the_report_and_the_board_read_what_the_gate_recorded() {
    let story = Story::planned();
    let pr = story.propose_on(BRANCH, &[(THEIRS, "// mine\n")]).gate();
    pr.hears("ada", &format!("/yoke waive {} agreed", pr.id_of("scope/")));
    pr.approved_by("ada").merged_by("ada", Method::Merge);
    let leak = story
        .propose_on("leak", &[("src/k.rs", &story.leak())])
        .gate();
    leak.start_over(&[("src/k.rs", "// none\n")]).gate();
    leak.hears("ada", "/yoke reopen the key is revoked");
    story.skim();

    let clone = story.checkout();
    let report = |format| {
        yoke!(&clone)
            .run(&["report", "--since", "all", "--format", format])
            .exits(0)
    };
    let figures = report("json").json();
    assert_eq!([&figures["pull_requests"], &figures["stopped"]], [2, 2]);
    assert_eq!(
        figures["by_author"][0]["author"],
        story.pull(pr.number).author
    );
    assert_eq!(figures["merged"]["approved"], 1);
    assert_eq!(figures["waivers"][0]["title"], story.pull(pr.number).title);
    let setting = "overrides: [{paths: [other/], rules: {scope/contested: warning}}]";
    assert_eq!(figures["most_waived"][0]["setting"], setting);
    report("text").says("█").says("scope/contested");
    report("markdown").says("xychart-beta").says("pie showData");
    yoke!(&clone)
        .run(&["state", "status"])
        .says("open, leak caught");

    // The suggested setting does what it says.
    let story = Story::planned().with(setting);
    story
        .propose_on(BRANCH, &[(THEIRS, "// mine\n")])
        .gate()
        .awaits_approval();
    story.skim();
}
