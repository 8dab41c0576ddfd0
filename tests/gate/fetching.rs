//! The gate has no checkout. It fetches what it needs, and never takes a missing commit for a clean one.

use crate::story::{BRANCH, Story, TASK, THEIRS, source};
use yoke_testkit::github::{Edit, Fault, Logged, When};

fn file(path: &str, text: &str) -> Edit {
    (path.to_owned(), Some((0o100644, text.into())))
}

#[test]
fn the_pull_request_is_not_blamed_for_what_the_base_did_since() {
    let story = Story::planned();
    let pr = story.propose();
    let stale = pr.event();
    story.push("main", "Leak", &[(THEIRS, &story.leak())]);
    (0..300).for_each(|n| _ = story.push("main", "Busy", &[("log", &n.to_string())]));
    story.deliver(&stale);
    pr.awaits_approval();
    story.update_branch(1);
    pr.gate().awaits_approval();
}

#[test]
fn a_secret_is_found_in_any_of_251_commits() {
    for leaking in [0, 249] {
        let story = Story::bare();
        for n in 0..250 {
            story.push(
                "pr",
                "Step",
                &[(
                    "k.rs",
                    &if n == leaking {
                        story.leak()
                    } else {
                        format!("// {n}\n")
                    },
                )],
            );
        }
        story
            .propose_on("pr", &[("k.rs", "// clean\n")])
            .gate()
            .is_escalated("secret/");
    }
}

#[test]
fn a_secret_is_found_in_the_last_of_3001_files_and_of_20001_lines() {
    let story = Story::bare();
    let mut files: Vec<_> = (0..3000)
        .map(|n| file(&format!("many/{n:04}.txt"), "x\n"))
        .collect();
    files.push(file(
        "many/last.rs",
        &format!("{}{}\n", "// x\n".repeat(20_000), story.leak()),
    ));
    story.push_edits("pr", "Many", &files);
    story
        .pr(story.open("agent", "pr", "Many"))
        .gate()
        .is_escalated("secret/")
        .shows("many/last.rs:20001");
}

#[test]
fn a_secret_that_came_by_a_second_parent_or_in_the_merge_itself_is_found() {
    for in_merge in [false, true] {
        let story = Story::bare();
        let pr = story.propose();
        let leak = story.leak();
        story.push(
            "side",
            "Side",
            &[("k.rs", if in_merge { "// side\n" } else { &leak })],
        );
        story.push_merge(
            BRANCH,
            "side",
            &[file("k.rs", if in_merge { &leak } else { "// side\n" })],
        );
        pr.pushes(&[("k.rs", "// clean\n")]).is_escalated("secret/");
    }
}

#[test]
fn a_force_push_that_removed_the_before_commit_is_judged_afresh() {
    let story = Story::planned();
    let pr = story.propose().gate().approved_by("ada");
    let mut event = pr
        .start_over(&[("src/a.rs", &source(&[(5, "// amended")]))])
        .event();
    event.payload["before"] = "1".repeat(40).into();
    story.deliver(&event);
    pr.awaits_approval();
}

#[test]
fn a_rename_a_deletion_and_an_odd_name_reach_the_forge_as_they_are() {
    let story = Story::planned();
    let edits = [
        (THEIRS.to_owned(), None),
        file("src/b.rs", "// theirs\n"),
        file("other/é x.rs", &story.leak()),
    ];
    story.push_edits(BRANCH, "Move", &edits);
    let pr = story.pr(story.open("agent", BRANCH, "Move"));
    let run = pr.run();
    pr.lists("scope/").lists("secret/").shows(THEIRS);
    assert!(
        run.requests.iter().all(|request| request.status != 422),
        "{}",
        run.told()
    );
    assert!(
        story
            .state()
            .check_runs
            .iter()
            .flat_map(|run| &run.annotations)
            .any(|note| note["path"] == "other/é x.rs")
    );
}

#[test]
fn an_empty_pull_request_is_not_green_by_itself() {
    let story = Story::planned().with("approval:\n  required: on-risk\n");
    let pr = story.propose_on(BRANCH, &[]).gate().shows("empty");
    assert_ne!(pr.state(), "success");
}

#[test]
fn a_failed_fetch_could_not_run_and_takes_no_green_for_granted() {
    let story = Story::planned();
    let pr = story.propose().gate().approved_by("ada");
    story.push(BRANCH, "More", &[("src/a.rs", "// unseen\n")]);
    story.on(
        When::next("POST", "git-upload-pack").always(),
        Fault::Fail(404),
    );
    story.attempt(&pr.event());
    pr.has_status("error", "");
    story.heal();
    pr.gate().awaits_approval();
}

#[test]
fn whichever_fetch_fails_nothing_passes_and_nothing_is_recorded() {
    let story = Story::planned().with("approval:\n  required: on-risk\n");
    let pr = story.propose_on(BRANCH, &[(THEIRS, "// mine\n")]);
    let clean = story.gate(pr.number, &["--dry-run"]).requests;
    let is_fetch = |request: &&Logged| request.method == "POST" && !request.api;
    let fetches = clean.iter().filter(is_fetch).count();
    assert!(fetches >= 6, "{fetches}");
    for skip in 0..fetches {
        let when = When::next("POST", "git-upload-pack").skip(skip);
        story.on(when, Fault::Fail(404));
        story.attempt(&pr.event());
        if skip + 1 < fetches {
            assert_eq!(pr.state(), "error", "fetch {skip}: {}", pr.summary());
        } else {
            // The last one is for writing the record, when the change has been judged.
            pr.is_bounced("scope/contested").shows("HTTP 404");
        }
        let told = story.told(TASK);
        assert!(told.iter().all(|line| line == "hold"), "{skip}: {told:?}");
    }
    pr.gate().is_bounced("scope/contested");
}

#[test]
fn files_that_no_check_reads_are_not_fetched_unless_the_server_has_no_filter() {
    for has_filter in [true, false] {
        let story = Story::planned();
        if !has_filter {
            story.switch_filter_off();
        }
        story.push(
            "main",
            "Add",
            &[("film.txt", &yoke_testkit::random(400_000))],
        );
        let pr = story.propose();
        story.push(
            "main",
            "Edit",
            &[("film.txt", &yoke_testkit::random(400_000))],
        );
        story.update_branch(pr.number);
        let fetched = pr.run().fetched();
        assert_eq!(fetched < 20_000, has_filter, "{fetched}");
        pr.awaits_approval().approved_by("ada").is_green();
    }
}

#[test]
fn odd_branch_names_work() {
    let story = Story::planned();
    for branch in ["feat/é#1&x=%2F+y", "eve:main", "eve:yoke/state"] {
        let pr = story.propose_on(branch, &[("x.md", branch)]);
        story.deliver(&story.run_event(story.start_run("yoke-prove.yml", "pull_request", branch)));
        pr.awaits_approval();
    }
}

#[test]
fn a_deletion_is_commented_on_the_left_side() {
    let story = Story::planned();
    story.push_edits(
        BRANCH,
        "Delete",
        &[
            (THEIRS.to_owned(), None),
            file("src/a.rs", &source(&[(5, &story.leak())])),
        ],
    );
    let pr = story.pr(story.open("agent", BRANCH, "Delete"));
    let run = pr.run();
    pr.lists("scope/contested").lists("secret/");
    let review = run
        .requests
        .iter()
        .find(|request| request.is_write() && request.target.ends_with("/reviews"))
        .unwrap();
    let threads = review.body["comments"].as_array().unwrap();
    assert!(
        threads
            .iter()
            .any(|thread| thread["path"] == THEIRS && thread["side"] == "LEFT"),
        "{threads:#?}"
    );
    // The key gets none.
    assert_eq!(pr.inline().len(), 1);
}
