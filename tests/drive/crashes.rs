//! `kill -9` at any moment, and a full disk at any step: the next run needs no person, and nothing is lost.

use crate::interruptions::start;
use crate::support::{agent, apart, assert_tidy, drive, passing, recorded, with_stories};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use yoke_testkit::process::{eventually, hanging, has_ended, signal};
use yoke_testkit::{Scratch, Yoke, yoke};

/// A number from the environment, for a longer run than the tests' own.
fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |value| value.parse().unwrap())
}

#[track_caller]
fn assert_landed_once(repo: &Scratch, stories: usize) {
    let merges = repo.git(&["rev-list", "--first-parent", "--merges", "main"]);
    assert_eq!((passing(repo), merges.lines().count()), (stories, stories));
    for id in (1..=stories).map(|number| format!("STORY-{number}")) {
        assert_eq!(recorded(repo, &id, "merge").len(), 1, "{id}");
        assert_eq!(
            repo.read(&format!("src/{id}.sh")),
            format!("step() {{ echo {id}; }}\n")
        );
        assert_eq!(repo.read(&format!("docs/{id}.md")), "The step\n");
    }
    assert_tidy(repo);
}

#[test]
fn killed_at_any_moment_the_loop_lands_each_story_once() {
    let mut random = fastrand::Rng::with_seed(setting("YOKE_SEED", 9));
    let (temporary, agent) = (Scratch::folder(), agent(&[]));
    let project = || apart(&["", "", "needs: [STORY-1]"]);
    let started = Instant::now();
    drive(&project(), &agent, &["loop"]).exits(0);
    let whole_run = started.elapsed();

    let mut kills = 0;
    while kills < setting("YOKE_KILLS", 8) {
        let repo = project();
        for round in 0.. {
            let mut command = yoke!(&repo).env("TMPDIR", temporary.path()).command;
            command
                .args(["loop", "--runner", &agent.command()])
                .stdin(Stdio::null());
            let mut running = command
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap();
            // Each run may live a little longer than the last, so that even a slow machine gets to the end.
            let longest = whole_run.mul_f64(0.15 + 0.005 * f64::from(round));
            std::thread::sleep(longest.mul_f64(random.f64()) + Duration::from_millis(5));
            running.kill().unwrap();
            let ended = running.wait_with_output().unwrap();
            match ended.status.code() {
                None => kills += 1,
                Some(0) => break,
                Some(_) => panic!("after {kills} kills: {ended:?}"),
            }
        }
        assert_landed_once(&repo, 3);
        assert_eq!(temporary.path().read_dir().unwrap().count(), 0);
    }
    println!("{kills} kills");
}

#[test]
fn a_kill_or_a_closed_terminal_ends_the_agent_and_the_tests() {
    for (name, in_the_tests) in [("KILL", false), ("KILL", true), ("HUP", false)] {
        let (repo, notes) = (with_stories(&[""]), Scratch::folder());
        let hang = format!("trap '' TERM\n{}", hanging(notes.path()));
        let script = match in_the_tests {
            true => yoke_testkit::agent::writing(&[("tests/hang.sh", &hang)]),
            false => hang,
        };
        let agent = agent(&[("red", &script)]);
        // The tests may run under `nohup`, whose choice Yoke respects.
        let mut command = Yoke::new("env", &repo).env("TMPDIR", notes.path()).command;
        command
            .arg("--default-signal=HUP")
            .arg(yoke!(&repo).command.get_program());
        command
            .args(["loop", "--runner", &agent.command()])
            .stderr(Stdio::null());
        let mut running = command.spawn().unwrap();
        assert!(eventually(|| notes.path().join("id").exists()));
        signal(name, running.id());
        running.wait().unwrap();
        assert!(has_ended(notes.path()), "{name}");
    }
}

#[test]
fn a_sweep_takes_only_the_folders_of_dead_runs() {
    let (repo, temporary) = (with_stories(&[""]), Scratch::folder());
    let folders = ["yoke-dead-scratch", "yoke-live-scratch", "yoke-demo-kept"];
    for folder in folders {
        temporary.write(format!("{folder}/file"), "");
    }
    let live = std::fs::File::open(temporary.path().join(folders[1])).unwrap();
    live.lock().unwrap();
    let agent = agent(&[]);
    let run = [
        "run",
        "STORY-1",
        "--only",
        "triage",
        "--runner",
        &agent.command(),
    ];
    yoke!(&repo)
        .env("TMPDIR", temporary.path())
        .run(&run)
        .exits(0);
    assert_eq!(
        folders.map(|folder| temporary.path().join(folder).exists()),
        [false, true, true]
    );
}

#[test]
fn a_half_made_merge_is_undone_and_an_edit_made_since_is_kept() {
    let (repo, agent) = (with_stories(&[""]), agent(&[]));
    repo.commit_files(
        "Filter",
        &[(".gitattributes", "tests/STORY-* filter=kill\n")],
    );
    drive(&repo, &agent, &["run", "STORY-1"]).exits(0);
    // In the user's work tree the filter kills Yoke, and then fails the checkout half way.
    let filter = "if [ -d .git ]; then kill -9 $(cat .git/pid); exit 1; fi; cat";
    repo.git(&["config", "filter.kill.smudge", filter]);
    repo.git(&["config", "filter.kill.clean", "cat"]);
    repo.git(&["config", "filter.kill.required", "true"]);
    let mut running = start(&repo, &agent, &["loop"]);
    repo.write(".git/pid", running.id().to_string());
    assert_eq!(running.wait().unwrap().code(), None);
    assert_eq!(repo.git(&["status", "--short", "src"]), "?? src/STORY-1.sh");

    repo.git(&["config", "filter.kill.smudge", "cat"]);
    repo.write("src/STORY-1.sh", "mine");
    drive(&repo, &agent, &["loop"])
        .exits(0)
        .says("undid a half-made update of `main`, and kept");
    let saved = repo.git(&["for-each-ref", "--format=%(refname)", "refs/yoke/saved"]);
    assert_eq!(
        repo.git(&["show", &format!("{saved}:src/STORY-1.sh")]),
        "mine"
    );
    assert_landed_once(&repo, 1);
}

#[test]
fn a_merge_that_cannot_move_the_branch_leaves_the_work_tree_as_it_was() {
    let (repo, agent) = (with_stories(&[""]), agent(&[]));
    drive(&repo, &agent, &["run", "STORY-1"]).exits(0);
    drive(
        repo.write(".git/refs/heads/main.lock", ""),
        &agent,
        &["loop"],
    )
    .exits(1)
    .says("main.lock");
    assert_eq!(repo.git(&["status", "--short"]), "");
    std::fs::remove_file(repo.path().join(".git/refs/heads/main.lock")).unwrap();
    drive(&repo, &agent, &["loop"]).exits(0);
    assert_landed_once(&repo, 1);
}

/// Counts its calls, and at `$STEP` leaves the disk only `$FREE` bytes.
const FILLING_GIT: &str = r#"#!/bin/sh
echo >> "$YOKE_DISK_NOTES/calls"
if [ "$(wc -l < "$YOKE_DISK_NOTES/calls")" = "$STEP" ]; then
  cat /dev/zero > "$TMPDIR/filler" 2>/dev/null; truncate -s "-$FREE" "$TMPDIR/filler"
fi
PATH=${PATH#*:} exec git "$@"
"#;

#[test]
#[ignore = "needs root for `unshare --mount`"]
fn a_full_disk_at_any_step_costs_nothing_but_another_run() {
    if let Some(notes) = std::env::var_os("YOKE_DISK_NOTES") {
        return fill_the_disk_at_each_step(Path::new(&notes));
    }
    // This test runs itself again, with a small disk of its own as its temporary folder.
    let (disk, notes) = (Scratch::folder(), Scratch::folder());
    notes.write("git", FILLING_GIT);
    std::fs::set_permissions(notes.path().join("git"), PermissionsExt::from_mode(0o755)).unwrap();
    let mount = r#"mount -t tmpfs -o size=8m none "$TMPDIR" && exec "$@""#;
    let mut again = Command::new("unshare");
    again
        .args(["--mount", "sh", "-c", mount, "sh"])
        .arg(std::env::current_exe().unwrap());
    again.args(["--ignored", "--nocapture", "crashes::a_full_disk"]);
    assert!(
        again
            .env("TMPDIR", disk.path())
            .env("YOKE_DISK_NOTES", notes.path())
            .status()
            .unwrap()
            .success()
    );
    assert!(notes.path().join("calls").exists());
}

fn fill_the_disk_at_each_step(notes: &Path) {
    let mut random = fastrand::Rng::with_seed(setting("YOKE_SEED", 9));
    let (disk, stride) = (std::env::temp_dir(), setting("YOKE_DISK_STRIDE", 8));
    let path = format!("{}:{}", notes.display(), std::env::var("PATH").unwrap());
    let (mut runs, mut stopped) = (0, 0);
    for step in (1..).step_by(stride as usize) {
        let (repo, agent) = (with_stories(&[""]), agent(&[]));
        std::fs::write(notes.join("calls"), "").unwrap();
        // With a little room left, the write that fails is a later one of the step.
        let free = 4096 * random.u64(0..4);
        println!("step {step}, {free} bytes free");
        let filled = yoke!(&repo)
            .env("PATH", &path)
            .env("TMPDIR", &disk)
            .env("YOKE_DISK_NOTES", notes);
        let filled = filled
            .env("STEP", step.to_string())
            .env("FREE", free.to_string());
        let first = filled
            .run(&["loop", "--runner", &agent.command()])
            .never_says("panicked");
        if std::fs::remove_file(disk.join("filler")).is_err() {
            break;
        }
        runs += 1;
        stopped += usize::from(first.code != 0);
        let second = drive(&repo, &agent, &["loop"]);
        assert_eq!(second.code, 0, "{}\n{}", first.text(), second.text());
        assert_landed_once(&repo, 1);
    }
    println!("{runs} steps, {stopped} of which stopped the run");
    assert!(stopped > 0);
}
