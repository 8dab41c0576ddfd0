//! Starting and ending the site.

use crate::support::{REVIEW_UI, equipped, review, site, touch};
use serde_json::json;
use std::process::Command;
use yoke_testkit::{Scratch, live_key, yoke};

/// Whether the process whose id is in `file` still runs. A zombie does not.
fn runs(folder: &Scratch, file: &str) -> bool {
    let state = Command::new("ps")
        .args(["-o", "stat=", "-p", folder.read(file).trim()])
        .output()
        .unwrap()
        .stdout;
    state.first().is_some_and(|letter| *letter != b'Z')
}

#[test]
fn a_change_outside_the_front_end_starts_nothing() {
    let repo = site(json!({"devCommand": "exit 1"}));
    repo.branch("change")
        .commit_files("Write", &[("docs/a.md", "a")]);
    yoke!(&repo)
        .run(&["review", "ui"])
        .exits(0)
        .says("nothing to check");
}

#[test]
fn without_node_the_member_could_not_run() {
    let repo = touch(site(json!({})));
    yoke!(&repo)
        .env("PATH", repo.path())
        .run(&["review", "ui"])
        .exits(2)
        .says("Node.js is not on PATH");
}

#[test]
#[ignore = "needs Node.js"]
fn a_command_that_fails_is_reported_with_the_end_of_its_log() {
    let repo = touch(site(json!({"installCommand": "seq 9000; exit 3"})));
    assert_eq!(
        review(&repo)
            .exits(1)
            .says("status 3")
            .says("9000")
            .never_says("1234")
            .rules(),
        ["error ui/install-failed"]
    );

    let key = live_key();
    let repo = touch(site(
        json!({"devCommand": "echo \"<b>cannot bind</b> with $SAMPLE\"; exit 1"}),
    ));
    let ran = equipped(&repo)
        .env("SAMPLE", &key)
        .run(REVIEW_UI)
        .exits(1)
        .says("cannot bind")
        .never_says(&key);
    assert_eq!(ran.rules(), ["blocker ui/no-server"]);
    let (report, evidence) = (
        repo.read(".git/yoke/ui/ui-report.html"),
        repo.read(".git/yoke/ui/evidence.json"),
    );
    assert!(
        report.contains("&lt;b&gt;cannot bind")
            && !report.contains(&key)
            && !evidence.contains(&key)
    );
}

#[test]
#[ignore = "needs Node.js"]
fn a_server_that_never_answers_is_ended_with_its_children() {
    let pids = Scratch::folder();
    let command = "sleep 600 & echo $! > \"$PIDS/child\"; echo warming up; wait";
    let repo = touch(site(
        json!({"devCommand": command, "startTimeoutSeconds": 2}),
    ));
    equipped(&repo)
        .env("PIDS", pids.path())
        .run(REVIEW_UI)
        .exits(1)
        .says("within 2 seconds")
        .says("warming up");
    assert!(!runs(&pids, "child"));
}

#[test]
#[ignore = "needs Node.js and Chromium"]
fn two_runs_at_once_do_not_collide_and_leave_nothing_behind() {
    let pids = Scratch::folder();
    let command = "node server.mjs & echo $! > \"$PIDS/$RUN\"; wait";
    let settings = json!({"installCommand": "touch installed", "devCommand": command, "visualDiff": {"enabled": false}});
    let repo = touch(site(settings));
    // The head is what runs, not the work tree.
    repo.write("server.mjs", "throw 1");
    let start = |run| {
        equipped(&repo)
            .env("PIDS", pids.path())
            .env("RUN", run)
            .run(REVIEW_UI)
            .exits(0)
    };
    std::thread::scope(|scope| {
        ["a", "b"]
            .map(|run| scope.spawn(move || start(run)))
            .map(|run| run.join().unwrap())
    });
    assert!(!runs(&pids, "a") && !runs(&pids, "b"));
    assert_eq!(repo.git(&["status", "--porcelain"]), "M server.mjs");
}

#[test]
#[ignore = "needs Node.js"]
fn a_missing_browser_escalates_with_the_command_that_installs_it() {
    let ran = review(&touch(site(json!({"browsers": ["webkit"]}))))
        .exits(1)
        .says("install --with-deps webkit");
    assert_eq!(ran.json()["verdict"], "escalate");
}
