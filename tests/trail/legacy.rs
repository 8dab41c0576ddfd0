//! Trees from Cloverleaf 0.6 open whole, are judged by their own machine, and carry on under 0.8.

use crate::support::*;
use std::collections::BTreeSet;
use yoke_testkit::cloverleaf::{RFC, assert_valid, borrowed, rfc, task, tree};
use yoke_testkit::github::GitHub;
use yoke_testkit::shared;

/// A task that 0.6 left at `automated-gates`, with its events under the project's counter.
fn old_files() -> Vec<(String, String)> {
    let way = [
        "pending",
        "tactical-plan",
        "implementing",
        "documenting",
        "review",
        "automated-gates",
    ];
    let items = [
        rfc(RFC, "drafting"),
        in_status(task(ONE, &["one.txt"]), "automated-gates"),
        task(TWO, &[]),
    ];
    [tree(&items), event_files("DEMO", 1, &walk(ONE, &way))].concat()
}

#[test]
fn an_old_task_carries_on_through_the_gate() {
    let hub = Hosted(GitHub::start(&borrowed(&old_files())));
    assert_eq!(
        hub.read(&["verify", "--format", "json"]).exits(0).rules(),
        ["warning plan/old-status"]
    );
    assert!(
        hub.story(TWO).is_empty(),
        "`DEMO-002-status.json` is the second event, and not about DEMO-002"
    );
    hub.land(hub.work_on(ONE, "one.txt"));
    assert_eq!(
        hub.story(ONE)[4..6],
        ["automated-gates:someone", "final-gate:yoke"]
    );
    hub.read(&["verify", "--strict"]).exits(0);
}

#[test]
fn a_task_that_is_written_loses_its_old_status() {
    let project = Project::empty();
    project
        .put_files(&old_files())
        .ok("task extend-scope DEMO-001 a.rs --reason Needed");
    assert_eq!(project.item("tasks", ONE)["status"], "council");
    project.ok("state verify --strict");
}

#[test]
fn old_events_are_held_to_the_old_machine_and_cannot_follow_new_ones() {
    let project = Project::empty();
    project.put_files(&old_files()).put_files(&event_files(
        "DEMO",
        6,
        &walk(ONE, &["automated-gates", "review"]),
    ));
    project
        .verify()
        .exits(1)
        .says("no edge from `automated-gates` to `review`");

    let project = Project::with(&[rfc(RFC, "drafting"), in_status(task(ONE, &[]), "council")]);
    let way = [&TO_COUNCIL[..], &["implementing", "documenting", "review"]].concat();
    project
        .put_files(&event_files(ONE, 1, &walk(ONE, &way)))
        .verify()
        .exits(1)
        .says("already on the 0.8 machine");
}

fn real() -> Project {
    let project = Project::empty();
    project
        .copy(&shared("cloverleaf/real-0.6"), "")
        .commit("Cloverleaf 0.6");
    project
}

#[test]
#[ignore = "needs ../shared"]
fn the_real_tree_opens_whole_and_its_known_gaps_are_warnings() {
    let project = real();
    project
        .ok("state verify")
        .says("Checked 20 items, 130 events, 2 feedback files");
    let rules = BTreeSet::from_iter(project.verify().rules());
    assert_eq!(
        Vec::from_iter(rules),
        ["warning plan/missing-reference", "warning state/gap"]
    );
    project
        .ok("state status")
        .says("CLV-008")
        .says("3 open, 17 finished");
    project
        .ok("state log CLV-001")
        .says("automated-gates → merged");
    project.ok("rfc show CLV-15").says("CLV-20");
    project.ok("rfc tasks CLV-9").says("CLV-20  merged");
    project.assert_untouched();
}

#[test]
#[ignore = "needs ../shared"]
fn changes_to_the_real_tree_get_the_right_verdicts() {
    let project = real();
    let judged = |branch: &str, change: &dyn Fn()| {
        project
            .switch("main")
            .branch(branch)
            .write("notes.txt", branch);
        change();
        project.check().rules()
    };
    let edit = |path: &str, old: &str, new: &str| {
        let path = format!(".cloverleaf/{path}.json");
        project.write(&path, project.read(&path).replace(old, new));
    };
    assert_eq!(judged("cloverleaf/CLV-008", &|| ()), [""; 0]);
    assert_eq!(
        judged("cloverleaf/clv-8-again", &|| drop(
            project.ok("task advance CLV-008 council")
        )),
        [""; 0]
    );
    assert_eq!(
        judged("plan", &|| drop(
            project.ok("task new More --rfc CLV-9").says("CLV-21")
        )),
        [""; 0]
    );
    assert_eq!(judged("cloverleaf/CLV-16", &|| ()), ["error work/finished"]);
    assert_eq!(judged("cloverleaf/CLV-99", &|| ()), ["error work/unknown"]);
    assert_eq!(
        judged("other", &|| edit(
            "tasks/CLV-008",
            "\"implementing\"",
            "\"merged\""
        )),
        ["error policy/other-item"]
    );
    assert_eq!(
        judged("past", &|| edit(
            "events/CLV-006-gate",
            "\"approve\"",
            "\"escalate\""
        )),
        ["error policy/trail-rewritten"]
    );
    assert_eq!(
        judged("typo", &|| edit("tasks/CLV-001", "\"low\"", "\"lowest\"")),
        ["error plan/schema"]
    );
}

#[test]
#[ignore = "needs ../shared"]
fn a_rewrite_of_the_real_plan_changes_only_its_status() {
    let project = real();
    project.ok("rfc advance CLV-15 completed");
    project.ok("rfc advance CLV-9 completed");
    assert_eq!(
        project.git(&["diff", "--numstat"]),
        "1\t1\t.cloverleaf/plans/CLV-15.json\n1\t1\t.cloverleaf/rfcs/CLV-9.json"
    );
    project.ok("state verify");
}

#[test]
#[ignore = "needs ../shared"]
fn the_real_trees_open_task_merges_under_the_new_machine() {
    let project = real();
    let files: Vec<_> = project
        .git(&["ls-files"])
        .lines()
        .map(|path| (path.to_owned(), project.read(path)))
        .collect();
    let hub = Hosted(GitHub::start(&borrowed(&files)));
    let start = hub.tip("main").unwrap();
    hub.land(hub.work_on("CLV-008", "notes.txt"));
    assert_eq!(hub.item("tasks", "CLV-008")["status"], "merged");
    hub.read(&["verify"])
        .exits(0)
        .never_says("how `CLV-008` went");
    let written = hub.paths(Some(&start), "main");
    assert!(
        written
            .iter()
            .map(|path| assert_valid(path, hub.file("main", path).unwrap().as_bytes()))
            .sum::<usize>()
            >= 6
    );
}
