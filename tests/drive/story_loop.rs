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

#[test]
fn json_streams_each_status_and_nothing_else() {
    let (repo, agent) = (with_stories(&[""]), agent(&[]));
    let flags = [
        "loop",
        "run",
        ".",
        "--isolate",
        "--json",
        "--on-ambiguity=abort",
    ];
    let ran = drive(&repo, &agent, &flags)
        .exits(0)
        .says("Complete: 1 of 1");
    let lines = ran
        .stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap());
    let events: Vec<Value> = lines.collect();
    assert_eq!(
        (&events[0]["state"], &events[0]["story"]),
        (&json!("running"), &json!("STORY-1"))
    );
    let mut last = status(&repo);
    last["type"] = json!("status");
    assert_eq!(events.last(), Some(&last));
    assert!(agent.prompts("green")[0].contains("do not guess: stop"));
}

#[test]
fn with_review_nothing_merges_that_no_reviewer_passed() {
    let (repo, agent) = (with_stories(&[""]), agent(&[]));
    drive(&repo, &agent, &["loop", "--review"])
        .exits(2)
        .says("--reviewer");
    assert!(agent.heard().is_empty());

    let verdict = json!({"verdict": "pass", "summary": "It is sound.", "findings": []});
    let reviewer = yoke_testkit::agent::ScriptedAgent::new().answers("", &verdict);
    let run = |flag: &str| {
        let yoke = yoke!(&repo)
            .env("PATH", reviewer.path_as("codex"))
            .env("YOKE_MODEL", "none");
        yoke.run(&["loop", flag, "--runner", &agent.command()])
    };
    run("--review").exits(1).says("no reviewer gave one");
    assert_eq!((passing(&repo), reviewer.heard().len()), (0, 0));
    run("--reviewer=codex").exits(0);
    assert!(reviewer.heard()[0].arguments.contains("read-only"));
}

#[test]
fn context_init_overwrites_nothing_and_its_pages_reach_the_agent() {
    let (repo, agent) = (with_stories(&[""]), agent(&[]));
    let context = |action| yoke!(&repo).run(&["context", action]).exits(0);
    context("status").says("PROJECT.md: missing");
    let decisions = "# Decisions\n\n## Use sh\n\n## Prices are in cents\n";
    repo.write(".yoke/context/DECISIONS.md", decisions);
    context("init")
        .says("Wrote .yoke/context/PROJECT.md")
        .says("Kept .yoke/context/DECISIONS.md");
    context("status")
        .says("the last is \"Prices are in cents\"")
        .never_says("missing");
    repo.commit("Context");
    drive(&repo, &agent, &["run", "STORY-1", "--only", "triage"]).exits(0);
    assert!(agent.prompts("triage")[0].contains(decisions));
}
