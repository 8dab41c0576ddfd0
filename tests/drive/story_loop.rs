//! `yoke loop`: its switch, its lock and its housekeeping.

use crate::support::{
    CONFIG, GREEN, LOOP_ON, agent, apart, assert_tidy, drive, passing, recorded, with_stories,
};
use serde_json::{Value, json};
use std::process::Stdio;
use yoke_testkit::process::eventually;
use yoke_testkit::{Scratch, yoke};

const LOCK: &str = ".yoke/loop.lock";

fn status(repo: &Scratch) -> Value {
    serde_json::from_str(&repo.read(".yoke/loop-status.json")).unwrap()
}

#[test]
fn it_lands_each_story_and_records_no_approval() {
    let repo = with_stories(&["", "needs: [STORY-1]"]);
    drive(&repo, &agent(&[]), &["loop", "run", "--max", "1"])
        .exits(1)
        .says("Stopped at the cap");
    assert_eq!(
        (passing(&repo), &status(&repo)["state"]),
        (1, &json!("cap-reached"))
    );
    drive(&repo, &agent(&[]), &["loop"])
        .exits(0)
        .says("Complete: 2 of 2 done");
    for id in ["STORY-1", "STORY-2"] {
        let merge = &recorded(&repo, id, "merge")[0];
        assert_eq!(
            (&merge["route"], &merge["approvers"]),
            (&json!("unattended"), &json!([]))
        );
        assert_eq!(recorded(&repo, id, "command"), [Value::Null; 0]);
    }
    assert!(!repo.path().join(LOCK).exists());
    assert_tidy(&repo);
    yoke!(&repo)
        .run(&["loop", "status"])
        .exits(0)
        .says("2 of 2 pass")
        .says("complete");
}

#[test]
fn the_switch_works_from_another_folder_and_keeps_the_other_settings() {
    let (repo, elsewhere) = (with_stories(&[""]), Scratch::folder());
    repo.commit_files(
        "Remark",
        &[(CONFIG, &format!("# Ours\n{LOOP_ON}later: 1\n"))],
    );
    let (path, agent) = (repo.path().to_str().unwrap(), agent(&[]));
    yoke!(&elsewhere).run(&["loop", "off", path]).exits(0);
    assert!(repo.read(CONFIG).starts_with("# Ours\n") && repo.read(CONFIG).ends_with("later: 1\n"));
    drive(&elsewhere, &agent, &["loop", path])
        .exits(2)
        .says("yoke loop on");
    yoke!(&elsewhere).run(&["loop", "on", path]).exits(0);
    drive(&elsewhere, &agent, &["loop", "run", path]).exits(0);
    yoke!(&elsewhere)
        .run(&["loop", "stop"])
        .exits(2)
        .says("on, off, run");
}

#[test]
fn a_blocked_story_blocks_what_needs_it_and_no_other() {
    let repo = apart(&["", "needs: [STORY-1]", ""]);
    drive(
        &repo,
        &agent(&[("STORY-1 red", "echo 'STOP: No such step'")]),
        &["loop"],
    )
    .exits(1)
    .says("Blocked: 1 of 3 done");
    assert_eq!(status(&repo)["state"], "blocked");
    yoke!(&repo)
        .run(&["loop", "status"])
        .says("STORY-1: escalated: the agent stopped: No such step");
}

#[test]
fn uncommitted_work_is_never_merged_into() {
    let (repo, agent) = (with_stories(&[""]), agent(&[]));
    drive(repo.write("src/shop.sh", "unsaved"), &agent, &["loop"])
        .exits(1)
        .says("commit or stash src/shop.sh");
    assert!(agent.heard().is_empty());
}

#[test]
fn a_live_lock_stops_it_and_a_stale_or_corrupt_one_is_taken_over() {
    let live = json!({"pid": std::process::id()}).to_string();
    drive(
        with_stories(&[""]).write(LOCK, live),
        &agent(&[]),
        &["loop"],
    )
    .exits(2)
    .says("another loop is running");
    for lock in [
        &json!({"pid": i32::MAX}).to_string(),
        "{\"pid\": ",
        "",
        "{\"pid\": -1}",
    ] {
        drive(
            with_stories(&[""]).write(LOCK, lock),
            &agent(&[]),
            &["loop"],
        )
        .exits(0)
        .says("Took over");
    }
}

#[test]
fn a_running_loop_keeps_others_out_survives_cleanup_and_can_be_paused() {
    let repo = with_stories(&["", "needs: [STORY-1]"]);
    let wait = r#"touch "$AGENT_HOME/busy"; for _ in $(seq 1200); do [ ! -f "$AGENT_HOME/go" ] || break; sleep 0.1; done"#;
    let agent = agent(&[("green", &format!("{wait}; {GREEN}"))]);
    let mut command = yoke!(&repo).command;
    let running = command
        .args(["loop", "--runner", &agent.command()])
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut running = running.spawn().unwrap();
    assert!(eventually(|| agent.home().join("busy").exists()));

    drive(&repo, &agent, &["loop"])
        .exits(2)
        .says(&format!("process {}", running.id()));
    drive(&repo, &agent, &["run", "STORY-1"])
        .exits(2)
        .says("another Yoke is working on STORY-1");
    yoke!(&repo)
        .run(&["loop", "cleanup"])
        .exits(0)
        .says("nothing was removed");
    yoke!(&repo)
        .run(&["loop", "pause"])
        .exits(0)
        .says("will pause once");
    yoke!(&repo)
        .run(&["loop", "status"])
        .says("about to pause")
        .says("STORY-1: at green");
    std::fs::write(agent.home().join("go"), "").unwrap();
    assert_eq!(
        (running.wait().unwrap().code(), passing(&repo)),
        (Some(3), 1)
    );
    drive(&repo, &agent, &["loop"]).exits(0);
}

#[test]
fn cleanup_removes_work_trees_and_loses_no_work() {
    let repo = with_stories(&[""]);
    yoke!(&repo)
        .run(&["loop", "cleanup"])
        .exits(0)
        .says("Nothing to clean.");
    drive(&repo, &agent(&[]), &["run", "STORY-1"]).exits(0);
    repo.write(".yoke/worktrees/STORY-1/notes.txt", "mine")
        .write(LOCK, "{");
    yoke!(&repo)
        .run(&["loop", "cleanup"])
        .exits(0)
        .says("Removed the stale")
        .says("is kept at refs/yoke/saved/");
    let saved = repo.git(&["for-each-ref", "--format=%(refname)", "refs/yoke/saved"]);
    assert_eq!(repo.git(&["show", &format!("{saved}:notes.txt")]), "mine");
    yoke!(&repo)
        .run(&["loop", "cleanup"])
        .says("Nothing to clean.");
    yoke!(&repo)
        .run(&["merge", "STORY-1", "--by", "ada"])
        .exits(0);
}
