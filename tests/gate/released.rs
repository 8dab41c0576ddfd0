//! What a released Yoke stored still opens, and still counts. See `fixtures/released/README.md`.

use crate::story::{BRANCH, Pr, STATE, Story, TASK, THEIRS};
use serde_json::Value;
use yoke_testkit::cloverleaf::{RFC, rfc, task, tree};
use yoke_testkit::github::{Method, Options};
use yoke_testkit::manual::read;
use yoke_testkit::model::Model;
use yoke_testkit::shell::SHOP;
use yoke_testkit::{Scratch, root};

const FIXTURE: &str = "fixtures/released/v1";
const WORKFLOW: &str = "yoke-prove.yml";

/// The repository as it was. The fixture names its commits, so nothing here may change.
fn repository(model: &Model) -> Story {
    let options = Options {
        start: Some(1_790_000_000),
        ..Options::default()
    };
    let plans = [
        rfc(RFC, "approved"),
        task(TASK, &["src/", "tests/"]),
        task("DEMO-002", &["other/"]),
    ];
    let story = Story::set(options, &tree(&plans));
    let set_up = [
        (".github/workflows/yoke-prove.yml", "name: prove\n"),
        (".yoke/gate.yaml", "state-branch: yoke/state\n"),
    ];
    story.push("main", "Add tests", &[&SHOP[..], &set_up].concat());
    for (name, value) in model.env() {
        story.set_env(name, value);
    }
    story
}

/// Raises a price and edits its test to match, strays out of scope, and adds a task that is unsound.
fn propose(story: &Story) -> Pr<'_> {
    let files = [
        ("src/shop.sh", "price() { echo 11; }\n"),
        ("tests/price.sh", ". src/shop.sh; [ \"$(price)\" = 11 ]\n"),
        (THEIRS, "// mine\n"),
        (
            ".yoke/prd.yaml",
            "- id: S1\n  title: No criteria\n  priority: 1\n  passes: false\n",
        ),
    ];
    story.propose_on(BRANCH, &files)
}

fn upload(pr: Pr, evidence: &[u8]) {
    let run = pr.story.start_run(WORKFLOW, "pull_request", BRANCH);
    pr.story
        .upload(run, "yoke-evidence", &[("evidence.json", evidence)]);
    pr.story.finish_run(run, "success");
}

/// Puts the stored trail on `branch`, and the people's comments back under their ids.
fn restore(story: &Story, branch: &str) {
    let files = Scratch::with(&[]);
    files
        .copy(&root().join(FIXTURE).join("trail"), ".cloverleaf")
        .commit("Copy");
    let listed = files.git(&["ls-files", ".cloverleaf"]);
    let edits: Vec<_> = listed
        .lines()
        .map(|path| {
            (
                path.to_owned(),
                Some((0o100644, files.read(path).into_bytes())),
            )
        })
        .collect();
    story.set_branch(branch, "main");
    story.push_edits(branch, "Record", &edits);

    let comments: Vec<Value> =
        serde_json::from_str(&read(&format!("{FIXTURE}/comments.json"))).unwrap();
    for comment in comments {
        story.state().last_id = comment["id"].as_u64().unwrap() - 1;
        story.state().clock = comment["at"].as_i64().unwrap() - 1;
        story.comment(1, "ada", comment["body"].as_str().unwrap());
    }
    story.wait(3600);
}

#[test]
fn a_stored_trail_keeps_its_evidence_waivers_review_and_approval() {
    carries_on_from(STATE);
    carries_on_from("main");
}

fn carries_on_from(branch: &str) {
    let model = Model::passing();
    let story = repository(&model);
    let pr = propose(&story);
    restore(&story, branch);
    let stored = story.stored("yoke/DEMO-001.jsonl").unwrap();

    pr.gate()
        .is_green()
        .lists("tdd/test-changed")
        .lists("scope/")
        .lists("prd/");
    assert_eq!(
        model.seats(),
        [""; 0],
        "the recorded review was paid for again"
    );
    pr.merged_by("ada", Method::Merge);
    story.skim();
    assert!(
        story
            .stored("yoke/DEMO-001.jsonl")
            .unwrap()
            .starts_with(&stored)
    );
    assert_eq!(story.told(TASK).last().unwrap(), "merge approved");
    story.verify();
}

#[test]
fn what_was_stored_does_not_cover_another_change() {
    let model = Model::passing();
    let story = repository(&model);
    let pr = propose(&story);
    restore(&story, STATE);
    pr.pushes(&[("src/shop.sh", "price() { echo 12; }\n")]);
    story.skim();
    assert_ne!(pr.state(), "success");
}

#[test]
fn stored_evidence_is_accepted_as_an_artifact() {
    let model = Model::passing();
    let story = repository(&model);
    let pr = propose(&story);
    upload(pr, read(&format!("{FIXTURE}/evidence.json")).as_bytes());
    pr.gate().is_bounced("tdd/test-changed");
    story.skim();
}
