//! The workflows of an earlier release, and the App's hold on the record.

use crate::support::*;
use serde_json::{Value, json};
use yoke_testkit::github::Protection;
use yoke_testkit::manual::read;
use yoke_testkit::{Scratch, yoke};

fn offers_newer(repo: &Scratch) -> bool {
    let rules = yoke!(repo).run(&["doctor", "--format", "json"]).rules();
    rules.iter().any(|rule| rule == "warning doctor/outdated")
}

#[test]
fn the_doctor_offers_newer_workflows_until_each_is_there() {
    let repo = installed();
    let delete = |path| std::fs::remove_file(repo.path().join(path)).unwrap();
    assert!(!offers_newer(&repo));
    delete(SWEEP);
    assert!(offers_newer(&repo));

    repo.write(GATE, read("fixtures/released/v1/workflows/yoke.yml"));
    repo.write(PROVE, read("fixtures/released/v1/workflows/yoke-prove.yml"));
    init(&repo).says("in place already");
    yoke!(&repo).run(&["doctor"]).says("60 quiet days");
    for path in [GATE, PROVE] {
        assert!(offers_newer(&repo));
        delete(path);
        init(&repo);
    }
    assert!(!offers_newer(&repo));
}

#[test]
fn with_an_app_the_ruleset_lets_only_it_write_the_record() {
    let ran = yoke!(&installed())
        .run(&["init", "--app-id", "4242"])
        .exits(0);
    let (_, body) = ran.stdout.rsplit_once("<<'JSON'").unwrap();
    let ruleset: Value = serde_json::from_str(body.trim_end_matches("JSON\n")).unwrap();
    assert_eq!(ruleset["bypass_actors"][0]["actor_id"], 4242);
    assert_eq!(ruleset["rules"][3], json!({ "type": "update" }));
    assert_eq!(
        ruleset["conditions"]["ref_name"]["include"],
        json!(["refs/heads/yoke/state", "refs/heads/yoke.state"])
    );
}

#[test]
fn unattended_merges_on_a_branch_that_others_can_write_are_warned_of() {
    let repo = installed();
    edit(&repo, SETTINGS, "required: always", "required: on-risk");
    let github = published(&repo);
    let doctor = || as_admin(&github, &repo).run(&["doctor"]);
    doctor().says("merge without a person");
    let only_the_app = Protection {
        restricts_updates: true,
        ..Protection::default()
    };
    protect(&github, "yoke/state", only_the_app);
    doctor()
        .never_says("merge without a person")
        .never_says("can add lines");
}
