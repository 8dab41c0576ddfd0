//! `yoke state verify` holds that history was only ever appended to.

use crate::support::*;
use yoke_testkit::Scratch;

const RECORD: &str = ".cloverleaf/yoke/DEMO-001.jsonl";
const EVENT: &str = ".cloverleaf/events/DEMO-001-001-status.json";

fn line(reason: &str) -> String {
    format!(
        "{{\"v\":1,\"at\":\"2026-04-17T09:00:00Z\",\"event\":\"hold\",\"reason\":\"{reason}\"}}\n"
    )
}

fn recorded() -> Project {
    let project = Project::with(&sample());
    project.ok("task advance DEMO-001 council");
    project
        .write(RECORD, line("first") + &line("second"))
        .commit("Record");
    project
}

#[test]
fn appending_and_changing_line_ends_lose_nothing() {
    let project = recorded();
    project.write(
        RECORD,
        (project.read(RECORD) + &line("third")).replace('\n', "\r\n"),
    );
    project
        .write(EVENT, project.read(EVENT).replace('\n', "\r\n"))
        .commit("More");
    project.ok("state verify");
}

#[test]
fn a_dropped_edited_or_reordered_line_is_a_violation() {
    for text in [
        line("first"),
        line("first") + &line("other"),
        line("second") + &line("first"),
    ] {
        let project = recorded();
        project.write(RECORD, text);
        project.verify().exits(1).says("rewritten in the work tree");
        let commit = project.commit("Tidy");
        let found = project.verify().exits(1).findings();
        assert!(
            found
                .iter()
                .any(|found| found["rule"] == "state/rewritten" && found["commit"] == *commit)
        );
    }
}

#[test]
fn a_deletion_is_remembered_after_the_file_is_restored_until_it_is_accepted() {
    let project = recorded();
    let text = project.read(EVENT);
    let deleted = project.remove(EVENT).commit("Tidy");
    project.write(EVENT, text).commit("Restore");
    project
        .verify()
        .exits(1)
        .says("this file was deleted")
        .says(&format!("--since {}", &deleted[..12]));
    project.ok(&format!("state verify --since {deleted}"));
}

#[test]
fn a_rewrite_that_arrives_by_a_merge_is_seen() {
    let project = recorded();
    project
        .branch("side")
        .write(EVENT, project.read(EVENT).replace("\"yoke\"", "\"other\""))
        .commit("Edit");
    project
        .switch("main")
        .git(&["merge", "--no-ff", "-m", "Merge", "side"]);
    assert_eq!(project.violations(), ["state/rewritten"]);
}

#[test]
fn the_state_branch_is_held_to_it_too() {
    let project = Project::with(&sample());
    project.git(&["switch", "-q", "--orphan", "yoke/state"]);
    project
        .write(RECORD, line("first") + &line("second"))
        .commit("Record");
    project.switch("main");
    project.ok("state verify").says("1 record");
    project
        .switch("yoke/state")
        .write(RECORD, line("second"))
        .commit("Tidy");
    project.switch("main");
    assert_eq!(project.violations(), ["state/rewritten"]);
}

#[test]
fn history_that_cannot_be_seen_is_said_to_be_unchecked() {
    let (project, shallow) = (recorded(), Project(Scratch::folder()));
    shallow.git(&[
        "clone",
        "-q",
        "--depth=1",
        &format!("file://{}", project.path().display()),
        ".",
    ]);
    shallow.ok("state verify").says("the clone is shallow");
    std::fs::remove_dir_all(shallow.path().join(".git")).unwrap();
    shallow
        .ok("state verify")
        .says("this is no git repository")
        .says("4 events");
}

#[test]
fn one_loss_among_many_files_is_found_even_if_it_was_undone() {
    let project = recorded();
    let path = |n: usize| format!(".cloverleaf/yoke/PR-{n}.jsonl");
    for round in 0..3 {
        for n in (round..600).step_by(3) {
            project.write(path(n), line("first"));
        }
        project.commit("More");
    }
    project.ok("state verify");
    for (n, text) in [
        (0, line("other")),
        (301, String::new()),
        (99, line("other")),
    ] {
        project.write(path(n), text);
    }
    project.git(&["mv", &path(450), &format!("{}.bak", path(450))]);
    project.commit("Lose some");
    project.git(&["revert", "--no-edit", "HEAD"]);
    let said = project.run("state verify").exits(1);
    [0, 99, 301, 450]
        .iter()
        .fold(said, |said, n| said.says(&path(*n)))
        .never_says(&path(1));
}
