//! `yoke state status` and `yoke state log`.

use crate::support::*;
use yoke_testkit::cloverleaf::plan;

#[test]
fn the_log_says_why_a_change_merged() {
    let items = sample();
    let hub = Hosted::with(&[&items[..], &[plan(PLAN, "approved", &items[1..], &[])]].concat());
    let pull = hub.work_on(ONE, "two.txt");
    let finding = hub
        .gate(pull)
        .findings()
        .into_iter()
        .find(|finding| finding["rule"] == "scope/contested")
        .unwrap();
    let policy = hub.tip("main").unwrap();
    hub.say(
        pull,
        "olga",
        &format!(
            "/yoke waive {} Agreed with its owner",
            finding["id"].as_str().unwrap()
        ),
    );
    hub.land(pull);

    for name in [ONE, "demo-1", "1", "#1", "PR-1"] {
        hub.read(&["log", name])
            .exits(0)
            .says("It greets by name")
            .says("DEMO-101 (approved)")
            .says("Why it merged")
            .says("merged by bob")
            .says("approved by ada")
            .says(&format!("pass at {}", &hub.head(pull)[..12]))
            .says("olga waived scope/contested")
            .says("no model")
            .says(&format!("commit {}", &policy[..12]));
    }
    hub.read(&["log", "2"])
        .exits(2)
        .says("no item or pull request `2`");
}

#[test]
fn the_board_shows_open_work_and_what_last_happened_to_it() {
    let hub = Hosted::with(&sample());
    hub.land(hub.work_on(ONE, "one.txt"));
    hub.work_on(TWO, "two.txt");
    let unbound = hub.propose("fix", &[("a.txt", "a\n")]);
    hub.close(unbound);
    hub.gate(unbound);

    hub.read(&["status"])
        .exits(0)
        .says("#2  pass at")
        .says("2 open, 2 finished")
        .never_says(ONE);
    let board = hub.read(&["status", "--format", "json"]).json();
    let rows: Vec<_> = board["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| [&row["id"], &row["status"]])
        .collect();
    assert_eq!(
        rows,
        [
            ["DEMO-100", "approved"],
            [ONE, "merged"],
            [TWO, "council"],
            ["PR-3", "closed"]
        ]
    );
}

#[test]
fn with_no_work_the_board_says_how_to_start() {
    let project = Project::empty();
    project.ok("state status").says("yoke task new");
    project.ok("state verify").says("Checked 0 items");
    project.ok("state fold").says("Nothing to fold");
}
