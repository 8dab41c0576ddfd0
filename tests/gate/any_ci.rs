//! `yoke gate --evidence` and `prove.required`: the proof where no prove workflow runs.

use crate::story::{Pr, Story};
use yoke_testkit::shell::SHOP;
use yoke_testkit::{Scratch, yoke};

const REQUIRED: &str = "prove:\n  required: true\n";
const WAITS: &str = "evidence of `yoke prove`";
const TAX: [(&str, &str); 2] = [
    ("src/shop.sh", "price() { echo 10; }\ntax() { echo 2; }\n"),
    ("tests/tax.sh", ". src/shop.sh; [ \"$(tax)\" = 2 ]\n"),
];

fn shop(settings: &str) -> Story {
    let story = Story::bare().with(settings);
    story.push("main", "Add tests", &SHOP);
    story
}

fn prove(pr: Pr, base: &str) -> Scratch {
    let (clone, out) = (pr.story.checkout(), Scratch::folder());
    clone.switch(&pr.branch());
    let folder = out.path().to_str().unwrap();
    yoke!(&clone)
        .run(&["prove", "--base", base, "--out", folder])
        .exits(0);
    out
}

fn give<'a>(pr: Pr<'a>, evidence: &Scratch) -> Pr<'a> {
    let folder = evidence.path().to_str().unwrap();
    pr.story
        .gate(pr.number, &["--evidence", folder])
        .ran
        .exits(0);
    pr.story.skim();
    pr
}

#[test]
fn each_head_is_pending_until_its_own_evidence_is_recorded() {
    let story = shop(REQUIRED);
    let pr = story.propose_on("tax", &[TAX[0], ("tests/tax.sh", "false\n")]);
    pr.gate().has_status("pending", "Waiting").shows(WAITS);
    give(pr, &prove(pr, "origin/main")).is_bounced("tdd/");

    pr.pushes(&TAX).has_status("pending", "Waiting");
    let evidence = prove(pr, "origin/main");
    give(pr, &evidence).awaits_approval();
    // Later runs have no folder, and go by the record.
    pr.approved_by("ada").is_green().is_settled();
    let recorded = story.record("PR-1");
    give(pr, &evidence).is_green();
    assert_eq!(story.record("PR-1"), recorded);

    // The approval outlives a rebase, and the evidence does not.
    story.push("main", "Other", &[("notes.txt", "Hello\n")]);
    story.rebase(pr.number);
    pr.gate().has_status("pending", "Waiting");
}

#[test]
fn only_a_change_that_needs_evidence_waits_and_only_if_the_base_says_so() {
    let story = shop(REQUIRED);
    let notes = story.propose_on("notes", &[("notes.md", "Hello\n")]);
    notes.gate().awaits_approval();
    let lifts = story.propose_on("lift", &[TAX[0], TAX[1], (".yoke/gate.yaml", "{}\n")]);
    lifts.gate().has_status("pending", "Waiting");
    story.skim();

    let story = shop("{}\n");
    story
        .propose_on("tax", &TAX)
        .gate()
        .awaits_approval()
        .omits(WAITS);
}

#[test]
fn evidence_for_another_head_base_or_settings_is_refused() {
    let story = shop("{}\n");
    let pr = story.propose_on("tax", &TAX);
    let first = prove(pr, "origin/main");
    let command = SHOP[0].1.replace("sh run.sh", "sh ./run.sh");
    story.push("main", "Run otherwise", &[(SHOP[0].0, &command)]);
    give(pr, &first)
        .has_status("error", "")
        .shows("test settings");

    story.push("tax", "More", &[("notes.md", "Hello\n")]);
    give(pr, &first)
        .has_status("error", "")
        .shows("for the head");
    give(pr, &prove(pr, "HEAD~"))
        .has_status("error", "")
        .shows("for the merge base");
    give(pr, &prove(pr, "origin/main")).awaits_approval();
}

#[test]
fn a_folder_without_sound_evidence_is_an_error_before_anything_is_asked() {
    let story = shop(REQUIRED);
    let pr = story.propose_on("tax", &TAX);
    let folder = Scratch::folder();
    let arguments = ["--evidence", folder.path().to_str().unwrap()];
    for (text, words) in [
        (None, "evidence.json does not exist"),
        (Some("{\"version\": 1"), "is not evidence"),
        (Some("{\"version\": 99}"), "has version 99"),
    ] {
        if let Some(text) = text {
            folder.write("evidence.json", text);
        }
        let run = story.gate(pr.number, &arguments);
        assert_eq!(run.requests.len(), 0);
        run.ran.exits(2).says(words);
    }
}

#[test]
fn the_revert_of_a_commit_from_long_ago_is_known_for_one() {
    let story = shop(REQUIRED);
    let reverted = story.push("main", "Add the tax", &TAX);
    for day in 0..40 {
        story.push("main", "Note", &[("notes.md", &day.to_string())]);
    }
    let edits = [
        (SHOP[2].0.to_owned(), Some((0o100644, SHOP[2].1.into()))),
        (TAX[1].0.to_owned(), None),
    ];
    let message = format!("Revert\n\nThis reverts commit {reverted}.");
    story.push_edits("revert", &message, &edits);
    let pr = story.pr(story.open("agent", "revert", "Revert"));
    give(pr, &prove(pr, "origin/main"))
        .awaits_approval()
        .shows("reverts earlier commits");
}
