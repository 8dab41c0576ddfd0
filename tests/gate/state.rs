//! Where the trail goes, and that nothing in it is lost or doubled.

use crate::story::{BRANCH, STATE, Story, TASK, THEIRS, source, tasks};
use yoke_testkit::cloverleaf::{self, task};
use yoke_testkit::github::{Fault, Method, Options, Protection, When};
use yoke_testkit::yoke;

fn strict() -> Protection {
    Protection {
        pull_request: true,
        ..Protection::requiring("yoke")
    }
}

#[test]
fn rules_that_a_state_commit_would_break_or_upset_send_it_to_the_state_branch() {
    let up_to_date = Protection {
        up_to_date: true,
        ..Protection::requiring("yoke")
    };
    let other_status = Protection {
        statuses: vec!["yoke".into(), "ci".into()],
        classic: true,
        ..Protection::default()
    };
    for rule in [
        strict(),
        Protection {
            classic: true,
            ..strict()
        },
        up_to_date,
        other_status,
    ] {
        let story = Story::planned();
        story.protect("main", rule);
        let main = story.tip("main");
        story
            .propose()
            .gate()
            .approved_by("ada")
            .is_green()
            .is_settled();
        assert_eq!(story.tip("main"), main);
        assert_eq!(story.told(TASK), ["pass", "approve"]);
    }
}

#[test]
fn the_state_branch_holds_escalations_and_finished_work_as_main_would() {
    let story = Story::planned();
    story.protect("main", strict());
    story
        .propose()
        .gate()
        .approved_by("ada")
        .merged_by("ada", Method::Squash);
    story
        .propose_on("yoke/DEMO-001", &[("src/a.rs", "// again\n")])
        .gate()
        .is_bounced("work/");
    let pr = story
        .propose_on("leak", &[("k.rs", &story.leak())])
        .gate()
        .is_escalated("secret/");
    pr.start_over(&[("k.rs", "// clean\n")])
        .gate()
        .is_escalated("hold/escalated");
    story.verify();
}

#[test]
fn a_fold_passes_the_gate_and_a_doctored_one_does_not() {
    let story = Story::planned();
    story.protect("main", strict());
    story
        .propose()
        .gate()
        .approved_by("ada")
        .merged_by("ada", Method::Squash);
    let clone = story.checkout();
    clone.git(&["config", "user.name", "Ada"]);
    clone.git(&["config", "user.email", "ada@example.invalid"]);
    yoke!(&clone)
        .run(&["state", "fold", "--branch", "fold"])
        .exits(0);
    clone.git(&["push", "-q", "origin", "fold", "fold:doctored"]);

    let path = ".cloverleaf/yoke/DEMO-001.jsonl";
    let doctored = story
        .file("fold", path)
        .unwrap()
        .replace("\"ada\"", "\"olga\"");
    story
        .propose_on("doctored", &[(path, &doctored)])
        .gate()
        .is_bounced("policy/");
    let fold = story
        .pr(story.open("bob", "fold", "Fold the trail"))
        .gate()
        .awaits_approval();
    fold.approved_by("ada").merged_by("ada", Method::Squash);
    assert!(
        story
            .file("main", ".cloverleaf/tasks/DEMO-001.json")
            .unwrap()
            .contains("\"merged\"")
    );
    story.verify();
    story.skim();
}

#[test]
fn a_pull_request_cannot_write_its_own_approval_into_the_trail() {
    let story = Story::planned();
    let pr = story.propose().gate();
    story.rebase(1);
    let path = ".cloverleaf/yoke/DEMO-001.jsonl";
    let mut line = story.record(TASK).pop().unwrap();
    line = cloverleaf::with(
        line,
        serde_json::json!({
            "event": "command", "command": "approve", "by": "ada", "source": "comment/1", "said_at": "2030-01-01T00:00:00Z",
        }),
    );
    pr.pushes(&[(
        path,
        &format!("{}{line}\n", story.file(STATE, path).unwrap()),
    )])
    .is_bounced("policy/");
    story.skim();
}

#[test]
fn the_settings_may_name_the_state_branch() {
    let story = Story::planned().with("state-branch: records\n");
    let main = story.tip("main");
    story.propose().gate().approved_by("ada").is_green();
    assert_eq!((story.tip("main"), story.tip(STATE)), (main, None));
    assert_eq!(
        story
            .file("records", ".cloverleaf/yoke/DEMO-001.jsonl")
            .unwrap()
            .lines()
            .count(),
        2
    );
}

#[test]
fn an_app_writes_signed_commits_to_a_protected_main_and_can_be_pinned() {
    let story = Story::planned();
    story.protect(
        "main",
        Protection {
            pinned_to_app: true,
            app_bypasses: true,
            ..strict()
        },
    );
    let app = story.use_app();
    let pr = story
        .propose()
        .gate()
        .approved_by("ada")
        .is_green()
        .is_settled();
    assert_eq!(story.status(&pr.head(), "yoke").unwrap().author, app);
    pr.merged_by("ada", Method::Merge);
    assert_eq!(story.folds(), ["cloverleaf: DEMO-001 merged"]);
    let tip = story.tip("main").unwrap();
    assert!(
        story
            .state()
            .signed
            .iter()
            .any(|commit| commit.to_string() == tip)
    );
}

#[test]
fn when_main_moves_during_the_commit_both_changes_survive() {
    let story = Story::planned();
    let pr = story.propose();
    story.on(
        When::next("PATCH", "/git/refs/heads/main"),
        Fault::before(|hub| _ = hub.push("main", "Meanwhile", &[("x.md", "x\n")])),
    );
    pr.gate().approved_by("ada").merged_by("ada", Method::Merge);
    assert_eq!((story.heal(), story.folds().len()), (0, 1));
    assert!(story.file("main", "x.md").is_some());
    assert_eq!(story.told(TASK), ["pass", "approve", "merge approved"]);
}

#[test]
fn a_lost_race_is_decided_again_by_the_new_policy() {
    let story = Story::planned();
    let pr = story.propose().gate();
    let tighten = Fault::before(|hub| {
        _ = hub.push(
            "main",
            "Two",
            &[(".yoke/gate.yaml", "approval:\n  count: 2\n")],
        )
    });
    story.on(When::next("PATCH", "/git/refs/"), tighten);
    pr.approved_by("ada").has_status("pending", "1 more");
}

#[test]
fn if_state_cannot_be_written_the_status_is_not_green() {
    let forever_moving = Fault::before(|hub| _ = hub.push(STATE, "Meanwhile", &[]));
    for (target, fault) in [
        ("/git/trees", Fault::Fail(422)),
        ("/git/commits", Fault::Fail(403)),
        ("/git/commits", forever_moving),
    ] {
        let story = Story::planned();
        let pr = story.propose().gate();
        story.on(When::next("POST", target).always(), fault);
        story.comment(1, "ada", "/yoke approve");
        story.attempt(&pr.event());
        pr.has_status("error", "");
        assert_eq!(pr.reactions(), [""; 0]);
        story.heal();
        pr.gate().is_green().accepted();
    }
}

#[test]
fn a_revocation_that_cannot_be_written_still_takes_green_away() {
    let story = Story::planned();
    let pr = story.propose().gate().approved_by("ada");
    story.on(When::next("POST", "/git/trees").always(), Fault::Fail(422));
    story.attempt(&story.comment_event(story.comment(1, "bob", "/yoke revoke")));
    assert_ne!(pr.state(), "success");
}

#[test]
fn a_trail_that_has_vanished_could_not_run() {
    let story = Story::bare();
    let pr = story
        .propose_on("pr", &[("k.rs", &story.leak())])
        .gate()
        .is_escalated("secret/");
    let tip = story.tip(STATE).unwrap();
    story.delete_branch(STATE);
    pr.start_over(&[("k.rs", "// clean\n")])
        .gate()
        .has_status("error", "")
        .shows(STATE);
    pr.approved_by("ada").gate().has_status("error", "");
    story.set_branch(STATE, &tip);
    pr.gate().is_escalated("hold/escalated");
}

#[test]
fn a_trail_that_was_wound_back_could_not_run() {
    let story = Story::bare();
    let pr = story.propose().gate().approved_by("ada");
    let before = story.tip(STATE).unwrap();
    pr.hears("bob", "/yoke revoke");
    story.delete_comment(pr.last_comment().id);
    story.set_branch(STATE, &before);
    pr.gate().has_status("error", "");
}

#[test]
fn a_late_event_for_an_older_head_changes_nothing() {
    let story = Story::planned();
    let pr = story.propose();
    let late = pr.event();
    pr.pushes(&[(THEIRS, "// mine\n")])
        .is_bounced("scope/contested");
    assert_eq!(story.deliver(&late).writes(), [""; 0]);
}

#[test]
fn a_slow_run_for_an_older_head_never_overwrites_the_newer_verdict() {
    let story = Story::planned();
    let pr = story.propose().gate();
    story.comment(1, "ada", "/yoke approve");
    let (start, event) = (story.save(), pr.event());
    for n in 1..=story.deliver(&event).requests.len() {
        story.restore(&start);
        story.overtake(When::nth(n), &event, || {
            story.push(BRANCH, "More", &[(THEIRS, "// mine\n")]);
            story.launch(&pr.event());
        });
        pr.is_bounced("scope/contested").shows("Bounced");
        assert_eq!(
            story.told(TASK).last().unwrap(),
            "bounce",
            "overtaken at request {n}"
        );
        assert_eq!(story.item("tasks", TASK)["status"], "implementing");
    }
}

#[test]
fn a_slow_run_never_leaves_green_over_a_revocation() {
    let story = Story::planned();
    let pr = story.propose().gate();
    story.comment(1, "ada", "/yoke approve");
    let (start, event) = (story.save(), pr.event());
    for n in 1..=story.deliver(&event).requests.len() {
        story.restore(&start);
        story.overtake(When::nth(n), &event, || {
            let revoke = story.comment(1, "bob", "/yoke revoke");
            story.launch(&story.comment_event(revoke));
            story.delete_comment(revoke);
        });
        assert_eq!(pr.state(), "pending", "overtaken at request {n}");
    }
}

#[test]
fn a_slow_run_never_leaves_pending_over_an_approval() {
    let story = Story::planned();
    let pr = story.propose();
    let (start, event) = (story.save(), pr.event());
    for n in 1..=story.deliver(&event).requests.len() {
        story.restore(&start);
        story.overtake(When::nth(n), &event, || {
            _ = story.launch(&story.comment_event(story.comment(1, "ada", &pr.approval())))
        });
        assert_eq!(pr.state(), "success", "overtaken at request {n}");
        assert_eq!(pr.summaries().len(), 1, "overtaken at request {n}");
        pr.shows("approved");
    }
}

#[test]
fn the_sweep_finds_merges_commands_and_pull_requests_that_woke_nothing() {
    let story = Story::planned();
    story.propose().gate().approved_by("ada");
    story
        .merge(1, "github-actions[bot]", Method::Squash)
        .unwrap();
    let commanded = story.propose_on("docs", &[("x.md", "x\n")]).gate();
    story.comment(2, "ada", "/yoke approve");
    let unseen = story.propose_on("eve:fix", &[("y.md", "y\n")]);
    story.sweep();
    assert_eq!(story.told(TASK).last().unwrap(), "merge approved");
    commanded.is_green();
    unseen.awaits_approval();
    assert_eq!(story.sweep().writes(), [""; 0]);
}

#[test]
fn the_sweep_is_capped_and_reaches_every_pull_request_in_turn() {
    let story = Story::bare();
    let prs: Vec<_> = (0..30)
        .map(|n| story.propose_on(&format!("b{n}"), &[(&format!("{n}.md"), "x\n")]))
        .collect();
    for _ in 0..3 {
        assert!(story.sweep().api_requests() <= 600);
        story.wait(3600);
    }
    prs.iter().for_each(|pr| _ = pr.awaits_approval());
}

#[test]
fn the_sweep_leaves_alone_what_merged_before_yoke_came() {
    let story = Story::bare();
    story.propose();
    story.bypass(1, "olga", Method::Merge).unwrap();
    story.wait(90 * 86_400);
    assert_eq!(story.sweep().writes(), [""; 0]);
}

#[test]
fn twenty_gates_racing_on_one_branch_lose_no_event() {
    let ids: Vec<_> = (10..30).map(|n| format!("DEMO-0{n}")).collect();
    let more = ids
        .iter()
        .map(|id| cloverleaf::file(&task(id, &[&format!("src/{id}.rs")])));
    let story = Story::set(
        Options::default(),
        &tasks().into_iter().chain(more).collect::<Vec<_>>(),
    );
    let open = |id: &String| {
        story.propose_on(
            &format!("cloverleaf/{id}"),
            &[(&format!("src/{id}.rs"), &source(&[]))],
        )
    };
    let prs: Vec<_> = ids.iter().map(open).collect();
    prs.iter()
        .for_each(|pr| _ = story.comment(pr.number, "ada", &pr.approval()));
    // How many races are lost depends on the machine's load.
    story.state().hourly_limit = Some(5000);
    std::thread::scope(|scope| {
        prs.iter()
            .for_each(|pr| _ = scope.spawn(|| story.launch(&pr.event()).0.exits(0)))
    });
    println!(
        "{} requests",
        story
            .take_log()
            .iter()
            .filter(|request| request.api)
            .count()
    );
    for (pr, id) in prs.iter().zip(&ids) {
        pr.is_green();
        let mut told = story.told(id);
        told.sort();
        assert_eq!(told, ["approve", "pass"]);
        assert_eq!(story.item("tasks", id)["status"], "council");
    }
    assert_eq!(story.commits(None, STATE).len(), 20);
    story.verify();
}

#[test]
fn gates_racing_on_one_pull_request_record_it_once() {
    let story = Story::under_way();
    let pr = story.propose_on("pr", &[("k.rs", &story.leak()), (THEIRS, "// mine\n")]);
    story.comment(1, "ada", "/yoke help");
    std::thread::scope(|scope| {
        (0..4).for_each(|_| _ = scope.spawn(|| story.launch(&pr.event()).0.exits(0)))
    });
    pr.gate().is_escalated("secret/").replied("/yoke approve");
    assert_eq!(story.told("PR-1"), ["escalate"]);
    assert_eq!(pr.inline().len(), 1);
}

#[test]
fn a_run_overtaken_at_any_request_leaves_one_summary_one_reply_and_one_thread() {
    let story = Story::under_way();
    let pr = story.propose_on("pr", &[("k.rs", &story.leak()), (THEIRS, "// mine\n")]);
    story.comment(1, "ada", "/yoke help");
    let (start, event) = (story.save(), pr.event());
    for (n, request) in (1..).zip(story.deliver(&event).requests) {
        story.restore(&start);
        story.overtake(When::nth(n), &event, || _ = story.launch(&event));
        // A thread is doubled if the other run comes between the look and the write; the next run deletes it.
        if request.is_write() && request.target.ends_with("/reviews") {
            pr.gate();
        }
        assert_eq!(
            (pr.summaries().len(), pr.replies().len(), pr.inline().len()),
            (1, 1, 1),
            "overtaken at {request}"
        );
    }
    story.skim();
}

#[test]
fn the_sweep_leaves_half_of_the_tokens_allowance_for_events() {
    let story = Story::bare();
    let prs: Vec<_> = (0..6)
        .map(|n| story.propose_on(&format!("b{n}"), &[(&format!("{n}.md"), "x\n")]))
        .collect();
    story.state().hourly_limit = Some(100);
    story.sweep();
    assert_eq!(prs[0].state(), "none");
    prs[0].gate().awaits_approval();
}

#[test]
fn binding_an_escalated_pull_request_to_a_task_escalates_it_once() {
    let story = Story::planned();
    let pr = story.propose_on("pr", &[("notes.md", "Notes\n")]);
    pr.gate().hears("ada", "/yoke escalate stuck");
    story.edit(1, |pull| pull.body = format!("Task: {TASK}"));
    pr.gate().is_escalated("hold/").is_settled();
    pr.hears("ada", "/yoke reopen fine").awaits_approval();
    story.skim();
}
