//! The state branch, and `yoke state fold`.

use crate::support::*;
use serde_json::json;
use yoke_testkit::Ran;
use yoke_testkit::cloverleaf::{borrowed, file, task, with};
use yoke_testkit::github::{GitHub, Protection, REPO};

fn one_merged() -> Hosted {
    let hub = Hosted::with_state_branch(&sample());
    hub.land(hub.work_on(ONE, "one.txt"));
    assert_eq!(hub.item("tasks", ONE)["status"], "pending");
    hub
}

fn fold(hub: &Hosted) -> Ran {
    hub.yoke().run(&["state", "fold", "--repo", REPO]).exits(0)
}

#[test]
fn a_clone_reads_through_the_state_branch_and_folds_it_once() {
    let clone = one_merged().cloned();
    let story = clone.story(ONE);
    clone
        .ok("state status --all")
        .says("merged by bob")
        .says("`yoke state fold` brings it over");
    clone.ok("state fold").says("Folded 9 files into main");
    clone.assert_untouched();
    assert_eq!(
        (
            clone.item("tasks", ONE)["status"].as_str(),
            clone.story(ONE)
        ),
        (Some("merged"), story)
    );
    clone.ok("state verify").never_says(ONE);
    clone.ok("state fold").says("Nothing to fold");
    clone.ok("state status").never_says("yoke state fold");
}

#[test]
fn a_fold_keeps_what_main_has_edited_since() {
    let hub = one_merged();
    let renamed = with(task(ONE, &["one.txt"]), json!({"title": "A better title"}));
    hub.push("main", "Rename", &borrowed(&[file(&renamed)]));
    fold(&hub).says("Folded");
    assert_eq!(hub.item("tasks", ONE), in_status(renamed, "merged"));
    hub.assert_whole(ONE);
}

#[test]
fn work_goes_on_after_a_fold_and_nothing_is_doubled() {
    let hub = Hosted::with_state_branch(&sample());
    let pull = hub.work_on(ONE, "two.txt");
    fold(&hub);
    hub.set_branch("cloverleaf/DEMO-001", "main");
    hub.push("cloverleaf/DEMO-001", "Mend", &[("one.txt", "hello\n")]);
    hub.gate(pull);
    hub.land(pull);
    fold(&hub);
    let count = |folder: &str| {
        hub.paths(None, "main")
            .iter()
            .filter(|path| path.contains(folder))
            .count()
    };
    assert_eq!((count("/events/"), count("/feedback/")), (10, 1));
    hub.assert_whole(ONE);
    fold(&hub).says("Nothing to fold");
}

#[test]
fn where_main_has_moved_the_task_itself_the_history_stays_one_legal_walk() {
    let hub = Hosted::with_state_branch(&sample());
    hub.work_on(ONE, "one.txt");
    let mut files = event_files(ONE, 1, &walk(ONE, &TO_COUNCIL[..3]));
    files.push(file(&in_status(task(ONE, &["one.txt"]), "implementing")));
    hub.push("main", "By another tool", &borrowed(&files));
    fold(&hub);
    assert_eq!(
        hub.story(ONE),
        [
            "tactical-plan:someone",
            "implementing:someone",
            "documenting:yoke",
            "council:yoke"
        ]
    );
    hub.assert_whole(ONE);
}

#[test]
fn a_protected_main_takes_the_fold_by_a_pull_request_that_passes() {
    let hub = Hosted::with(&sample());
    hub.protect(
        "main",
        Protection {
            statuses: vec!["yoke".into()],
            pull_request: true,
            ..Protection::default()
        },
    );
    hub.land(hub.work_on(ONE, "one.txt"));
    fold(&hub).says("The fold waits in").says("/pull/2");
    fold(&hub).says("/pull/2");
    assert_eq!(hub.gate(2).rules(), [""; 0]);
    hub.land(2);
    assert_eq!(hub.item("tasks", ONE)["status"], "merged");
    hub.assert_whole(ONE);
    fold(&hub).says("Nothing to fold");
}

#[test]
fn a_fold_that_says_more_than_the_state_branch_is_refused() {
    let clone = one_merged().cloned();
    clone
        .ok("state fold --branch fold")
        .says("git push origin fold");
    clone.switch("fold");
    assert_eq!(clone.check().exits(0).rules(), [""; 0]);
    let approval = ".cloverleaf/events/DEMO-001-006-gate.json";
    clone.write(
        approval,
        clone.read(approval).replace("\"ada\"", "\"olga\""),
    );
    assert_eq!(
        clone.check().exits(1).rules(),
        ["error policy/forged-decision"]
    );
}

#[test]
fn a_fold_overwrites_no_edit_on_disk() {
    let clone = one_merged().cloned();
    let (edited, tip) = (task(ONE, &["mine.txt"]), clone.git(&["rev-parse", "main"]));
    clone
        .put(&edited)
        .run("state fold")
        .exits(2)
        .says("commit or stash");
    assert_eq!(
        (clone.item("tasks", ONE), clone.git(&["rev-parse", "main"])),
        (edited, tip)
    );
}

#[test]
fn a_repository_with_no_plans_gains_only_the_record() {
    let hub = Hosted(GitHub::start(&[]));
    fold(&hub).says("there is no branch yoke/state");
    hub.land(hub.propose("fix", &[("a.txt", "a\n")]));
    fold(&hub);
    assert_eq!(
        hub.paths(None, "main"),
        [".cloverleaf/yoke/PR-1.jsonl", "README.md", "a.txt"]
    );
}
