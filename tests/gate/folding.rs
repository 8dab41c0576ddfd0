//! The default branch gets one commit for each merge, and no other.

use crate::story::{BRANCH, Pr, STATE, Story, TASK, THEIRS, tasks};
use yoke_testkit::github::{Fault, Method, Options, Protection, When};
use yoke_testkit::yoke;

const RECORD: &str = ".cloverleaf/yoke/DEMO-001.jsonl";

fn land(pr: Pr) -> Pr {
    pr.gate().approved_by("ada").merged_by("ada", Method::Merge)
}

fn docs<'a>(story: &'a Story, name: &str) -> Pr<'a> {
    story.propose_on(name, &[(&format!("{name}.md"), "Text\n")])
}

fn green_on_tip(story: &Story) -> bool {
    let status = story.status(&story.tip("main").unwrap(), "yoke");
    status.is_some_and(|status| status.state == "success")
}

/// A pull request from `main` into `production`, which lacks one commit.
fn promotion(story: &Story) -> Pr<'_> {
    if story.tip("production").is_none() {
        story.set_branch("production", "main");
    }
    story.push("main", "A feature", &[("feature.md", "Done\n")]);
    let number = story.open("agent", "main", "Release");
    story.edit(number, |pull| pull.base = "production".into());
    story.pr(number)
}

#[test]
fn a_merge_brings_its_record_and_closed_work_along_and_leaves_open_work() {
    let story = Story::planned();
    let closed = docs(&story, "closed").gate();
    story.close(closed.number);
    closed.gate();
    let open = story.propose_on("cloverleaf/DEMO-002", &[(THEIRS, "// its own\n")]);
    open.gate().approved_by("ada");
    assert_eq!(story.folds(), [""; 0]);

    land(story.propose()).is_settled();
    assert_eq!(story.folds(), ["cloverleaf: DEMO-001 merged"]);
    assert_eq!(story.file("main", RECORD).unwrap().lines().count(), 3);
    let paths = story.paths(None, "main").join("\n");
    assert!(paths.contains("PR-1.jsonl"), "{paths}");
    assert_eq!(paths.matches("DEMO-002").count(), 1, "{paths}");
    let task = |id: &str| {
        story
            .file("main", &format!(".cloverleaf/tasks/{id}.json"))
            .unwrap()
    };
    assert!(task(TASK).contains("\"merged\"") && task("DEMO-002").contains("\"pending\""));
    assert!(!green_on_tip(&story));

    open.is_settled()
        .is_green()
        .merged_by("ada", Method::Squash);
    assert!(task("DEMO-002").contains("\"merged\""));
    story.verify();
}

#[test]
fn a_branch_that_requires_no_status_gets_none() {
    let story = Story::planned();
    story.state().protection.clear();
    land(story.propose());
    assert_eq!(story.folds().len(), 1);
    assert!(story.status(&story.tip("main").unwrap(), "yoke").is_none());
}

#[test]
fn the_sweep_takes_back_a_green_that_a_dying_run_left() {
    let story = Story::planned();
    let pr = story.propose().gate().approved_by("ada");
    story.merge(1, "ada", Method::Merge).unwrap();
    story.on(When::next("PATCH", "/heads/main"), Fault::KillAfter);
    story.attempt(&pr.event());
    assert!(green_on_tip(&story));
    story.sweep();
    assert!(!green_on_tip(&story));
}

#[test]
fn an_approved_pull_request_is_up_to_date_under_either_kind_of_protection() {
    for classic in [false, true] {
        let story = Story::planned();
        let rule = Protection {
            up_to_date: true,
            classic,
            ..Protection::requiring("yoke")
        };
        story.protect("main", rule);
        land(story.propose());
        assert_eq!(story.folds().len(), 1);
    }
}

#[test]
fn a_record_that_was_refused_goes_with_the_next_merge() {
    let story = Story::planned();
    let rule = Protection {
        pull_request: true,
        ..Protection::requiring("yoke")
    };
    story.protect("main", rule);
    let pr = story.propose().gate().approved_by("ada");
    story.merge(1, "ada", Method::Merge).unwrap();
    pr.run().ran.says("The record waits there for `main`");
    pr.is_settled();
    assert_eq!(story.file("main", RECORD), None);

    story.protect("main", Protection::requiring("yoke"));
    land(docs(&story, "next"));
    assert_eq!(story.file("main", RECORD).unwrap().lines().count(), 3);
    story.verify();
}

#[test]
fn a_promotion_carries_the_trail_and_holds_the_default_branch_still() {
    let story = Story::planned().with("branches: [production]\n");
    story.set_branch("production", "main");
    land(story.propose());
    let release = promotion(&story);
    let head = release.head();
    release.gate().awaits_approval().is_settled();
    assert_eq!(release.head(), head);

    land(docs(&story, "meanwhile"));
    assert_eq!(story.folds().len(), 1);
    land(release);
    land(docs(&story, "later"));
    assert_eq!(story.folds().len(), 2);
    assert!(story.file("main", ".cloverleaf/yoke/PR-3.jsonl").is_some());
    story.verify();
}

#[test]
fn with_the_record_on_the_default_branch_a_promotion_settles_and_borrows_no_green() {
    let story = Story::planned().with("state-branch: main\nbranches: [production]\n");
    story.propose().gate().approved_by("ada").is_green();
    assert_eq!((story.folds().len(), story.tip(STATE)), (2, None));
    assert!(!green_on_tip(&story));

    let release = promotion(&story);
    let head = release.head();
    release.gate().awaits_approval().is_settled();
    release.approved_by("ada").is_green();
    assert_eq!(release.head(), head);

    // Other work's record moves its head.
    docs(&story, "other").gate();
    assert_ne!(release.head(), head);
    assert_ne!(release.state(), "success");
}

#[test]
fn never_and_a_chosen_state_branch_leave_the_default_branch_alone() {
    for (settings, folds) in [
        ("state-fold: never\n", 0),
        ("state-branch: yoke/state\n", 0),
        ("state-branch: records\nstate-fold: merge\n", 1),
    ] {
        let story = Story::planned().with(settings);
        land(story.propose());
        story.wait(2 * 86_400);
        story.sweep();
        assert_eq!(story.folds().len(), folds, "{settings}");
        story.verify();
    }
}

#[test]
fn daily_writes_once_on_the_day_after_by_a_sweep_or_a_merge() {
    let midnight = Options {
        start: Some(20_000 * 86_400),
        ..Options::default()
    };
    let story = Story::set(midnight, &tasks()).with("state-fold: daily\n");
    land(story.propose());
    land(docs(&story, "one"));
    story.sweep();
    assert_eq!(story.folds(), [""; 0]);

    story.wait(86_400);
    story.sweep();
    land(docs(&story, "two"));
    story.sweep();
    assert_eq!(story.folds(), ["cloverleaf: the day's record"]);
    assert!(story.file("main", RECORD).is_some());

    story.wait(86_400);
    land(docs(&story, "three"));
    story.sweep();
    assert_eq!(story.folds().len(), 2);
    assert!(story.file("main", ".cloverleaf/yoke/PR-3.jsonl").is_some());
    story.verify();
}

#[test]
fn a_trail_that_began_on_the_default_branch_carries_on() {
    let story = Story::planned().with("state-branch: main\n");
    let pr = story.propose().gate().approved_by("ada");
    story.push("main", "The usual way", &[(".yoke/gate.yaml", "{}\n")]);
    pr.gate().is_green().changes("// other").awaits_approval();
    land(pr);
    assert_eq!(
        story.told(TASK),
        ["pass", "approve", "pass", "approve", "merge approved"]
    );
    story.verify();
}

#[test]
fn beside_a_branch_called_yoke_the_record_has_another_branch_and_keeps_it() {
    let story = Story::planned();
    docs(&story, "yoke").gate().approved_by("ada").is_green();
    let pr = story.propose().gate().hears("ada", "/yoke escalate stuck");
    assert!(story.file("yoke.state", RECORD).is_some());

    story.close(1);
    story.delete_branch("yoke");
    story.push(BRANCH, "More", &[("src/a.rs", "// other\n")]);
    pr.gate().is_escalated("hold/");
    assert_eq!(story.tip(STATE), None);
    let clone = story.checkout();
    yoke!(&clone).run(&["state", "log", TASK]).says("stuck");
    story.skim();
}

#[test]
fn a_trail_that_began_on_the_state_branch_still_counts_once_the_default_branch_takes_it() {
    let story = Story::planned();
    let held = story.propose().gate().hears("bob", "/yoke escalate stop");
    let open = docs(&story, "open").gate().approved_by("ada");
    story.close(held.number);
    held.gate();
    story.push(
        "main",
        "The old way",
        &[(".yoke/gate.yaml", "state-branch: main\n")],
    );
    open.gate().is_green();
    story
        .pr(story.open("agent", BRANCH, "Again"))
        .gate()
        .is_escalated("hold/escalated");
    assert!(story.file("main", RECORD).unwrap().contains("stop"));
}

#[test]
fn a_promotion_is_not_bound_by_the_finished_work_that_it_carries() {
    let story = Story::planned().with("branches: [production]\n");
    story.set_branch("production", "main");
    for task in ["DEMO-001", "DEMO-002"] {
        story.push(
            "main",
            &format!("Work\n\nTask: {task}"),
            &[("notes.md", task)],
        );
    }
    promotion(&story).gate().awaits_approval().omits("work/");
}
