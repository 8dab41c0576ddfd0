//! What Yoke posts for each verdict, and how little it asks of the API.

use crate::story::{BRANCH, Pr, Story, TASK, THEIRS, source};
use serde_json::Value;
use yoke_testkit::github::{Fault, Method, When};

fn verdict_run(pr: Pr) -> Option<String> {
    pr.story
        .check_run(&pr.head(), "yoke / verdict")
        .expect("no verdict run")
        .conclusion
}

#[test]
fn a_pull_request_is_bounced_fixed_approved_and_merged() {
    let story = Story::planned();
    let pr = story
        .propose()
        .pushes(&[(THEIRS, "// mine now\n")])
        .is_bounced("scope/contested")
        .shows("DEMO-002");
    assert_eq!(verdict_run(pr).unwrap(), "failure");
    assert!(story.may_merge(1).is_err());
    assert_eq!(story.item("tasks", TASK)["status"], "implementing");

    pr.pushes(&[(THEIRS, "// theirs\n")])
        .awaits_approval()
        .shows(&pr.approval())
        .omits("scope/contested");
    assert_eq!(verdict_run(pr).unwrap(), "action_required");
    assert!(story.may_merge(1).is_err());
    assert_eq!(story.item("tasks", TASK)["status"], "council");

    pr.hears("ada", "/yoke approve")
        .accepted()
        .has_status("success", "ada");
    assert_eq!(verdict_run(pr).unwrap(), "success");

    pr.merged_by("bob", Method::Merge).is_settled();
    assert_eq!(
        story.told(TASK),
        ["bounce", "pass", "approve", "merge approved"]
    );
    assert_eq!(story.item("tasks", TASK)["status"], "merged");
    let trail = story.paths(None, "main");
    let gate = trail
        .iter()
        .find(|path| path.ends_with("-gate.json"))
        .unwrap();
    let decision: Value = serde_json::from_str(&story.file("main", gate).unwrap()).unwrap();
    assert_eq!(
        decision["approver"],
        serde_json::json!({ "kind": "human", "id": "ada" })
    );
    assert!(
        trail
            .iter()
            .any(|path| path.starts_with(".cloverleaf/feedback/DEMO-001-"))
    );
    assert_eq!(story.folds(), ["cloverleaf: DEMO-001 merged"]);
    story.verify();
}

#[test]
fn with_no_set_up_the_scan_and_the_approval_work() {
    let story = Story::bare();
    let main = story.tip("main");
    story
        .propose()
        .gate()
        .awaits_approval()
        .omits("no model")
        .approved_by("ada")
        .is_green();
    story
        .propose_on("leak", &[("src/k.rs", &story.leak())])
        .gate()
        .is_escalated("secret/");
    assert_eq!(story.tip("main"), main);
    assert_eq!(story.told("PR-1"), ["pass", "approve"]);
}

#[test]
fn the_summary_opens_with_the_verdict_and_the_next_step_and_is_edited_in_place() {
    let story = Story::planned();
    let pr = story.propose().gate();
    let (id, summary) = (pr.summaries()[0].id, pr.summary());
    let lines: Vec<_> = summary
        .lines()
        .skip(1)
        .filter(|line| !line.is_empty())
        .collect();
    assert!(
        lines[0].contains("Passed") && lines[1].contains(&pr.approval()),
        "{summary}"
    );
    assert!(summary.len() < 1000, "{summary}");
    pr.pushes(&[(THEIRS, "// mine\n")])
        .is_bounced("scope/contested");
    assert_eq!(pr.summaries()[0].id, id);

    story.delete_comment(id);
    pr.gate().shows("Bounced");
}

#[test]
fn the_job_gets_a_summary_and_outputs() {
    let story = Story::planned();
    let run = story.propose_on(BRANCH, &[(THEIRS, "// mine\n")]).run();
    story.pr(1).is_bounced("scope/contested");
    assert_eq!(
        [run.output("verdict"), run.output("task")],
        ["bounce", TASK]
    );
    let report: Value = serde_json::from_str(&run.runner.read(&run.output("report"))).unwrap();
    assert_eq!(report["findings"][0]["rule"], "scope/contested");
    assert!(run.runner.read("summary").contains("scope/contested"));
}

#[test]
fn a_finding_is_annotated_and_commented_on_once() {
    let story = Story::planned();
    let pr = story
        .propose_on(BRANCH, &[(THEIRS, "// theirs\n// mine\n")])
        .gate()
        .is_bounced("scope/contested");
    let annotations: Vec<_> = story
        .state()
        .check_runs
        .iter()
        .flat_map(|run| run.annotations.clone())
        .collect();
    assert_eq!(annotations.len(), 1, "{annotations:#?}");
    assert_eq!(
        (&annotations[0]["path"], &annotations[0]["start_line"]),
        (&THEIRS.into(), &2.into())
    );

    pr.pushes(&[("notes.md", "More.\n")]);
    story.rebase(1);
    pr.gate().is_settled();
    let threads: Vec<_> = pr
        .inline()
        .into_iter()
        .filter(|comment| comment.body.contains("scope/contested"))
        .collect();
    assert!(
        matches!(&threads[..], [only] if only.path == THEIRS && only.line == 2),
        "{threads:#?}"
    );
}

#[test]
fn annotations_go_fifty_at_a_time() {
    let story = Story::bare();
    let leaks: Vec<_> = (0..120).map(|_| story.leak()).collect();
    story
        .propose_on("pr", &[("src/keys.rs", &leaks.join("\n"))])
        .gate()
        .is_escalated("secret/")
        .is_settled();
    assert_eq!(
        story
            .state()
            .check_runs
            .iter()
            .map(|run| run.annotations.len())
            .sum::<usize>(),
        120
    );
    assert_eq!(story.state().reviews.len(), 0);
}

#[test]
fn a_report_too_long_to_post_is_cut_and_says_so() {
    let story = Story::planned();
    let paths: Vec<_> = (0..2000)
        .map(|n| format!("other/{}{n}.rs", "é".repeat(100)))
        .collect();
    let files: Vec<_> = paths.iter().map(|path| (path.as_str(), "// x\n")).collect();
    let pr = story.propose_on(BRANCH, &files);
    let run = pr.run();
    pr.is_bounced("scope/contested").shows("left out");
    assert!(
        run.requests.iter().all(|request| request.status != 422),
        "{}",
        run.told()
    );
    assert!(run.api_requests() < 50, "{}", run.told());
    assert_eq!(
        pr.summary().matches("<details>").count(),
        pr.summary().matches("</details>").count()
    );
    let state = story.state();
    assert_eq!((state.reviews.len(), state.inline.len()), (1, 30));
}

#[test]
fn the_verdict_is_published_whatever_happens_to_the_review() {
    let story = Story::planned();
    story.on(When::next("POST", "/reviews"), Fault::Fail(422));
    story
        .propose_on(BRANCH, &[(THEIRS, "// mine\n")])
        .gate()
        .is_bounced("scope/contested");
    assert_eq!(story.heal(), 0);
}

#[test]
fn a_finding_outside_the_diff_stays_in_the_summary() {
    let story = Story::under_way();
    story.push(
        "pr",
        "Leak",
        &[("src/a.rs", &source(&[(20, &story.leak())]))],
    );
    let pr = story.propose_on(
        "pr",
        &[
            ("src/a.rs", &source(&[(5, &story.leak()), (35, "// more")])),
            (THEIRS, "// theirs\n// mine\n"),
        ],
    );
    let run = pr.run();
    pr.shows("src/a.rs:5").shows("src/a.rs:20");
    assert_eq!(
        pr.inline()
            .iter()
            .map(|comment| comment.line)
            .collect::<Vec<_>>(),
        [2]
    );
    assert!(
        run.requests.iter().all(|request| request.status != 422),
        "{}",
        run.told()
    );
}

#[test]
fn yokes_own_comment_is_found_on_the_second_page() {
    let story = Story::planned();
    let pr = story.propose();
    (0..100).for_each(|n| _ = story.comment(1, "rita", &format!("Remark {n}")));
    pr.gate()
        .is_settled()
        .approved_by("ada")
        .is_green()
        .shows("approved");
}

#[test]
fn another_persons_copy_of_the_summary_is_left_alone() {
    let story = Story::planned();
    let pr = story.propose().gate();
    let copy = pr.summary();
    story.delete_comment(pr.summaries()[0].id);
    pr.hears("ada", &copy)
        .awaits_approval()
        .pushes(&[(THEIRS, "// mine\n")])
        .is_bounced("scope/contested");
    assert_eq!(pr.last_comment().body, copy);
}

#[test]
fn a_first_verdict_takes_25_requests_at_most_and_an_idle_run_10_with_no_write() {
    for story in [Story::planned(), Story::bare()] {
        let passing = story.propose();
        let leaking = story.propose_on("leak", &[("src/k.rs", &story.leak())]);
        for pr in [passing, leaking] {
            let first = pr.run();
            println!("first: {} requests", first.api_requests());
            assert!(first.api_requests() <= 25, "{}", first.told());
        }
        leaking.is_escalated("secret/");
        let idle = |pr: Pr| {
            let run = pr.run();
            println!("idle: {} requests", run.api_requests());
            assert!(
                run.api_requests() <= 10 && run.writes().is_empty(),
                "{}",
                run.told()
            );
        };
        [passing, leaking].into_iter().for_each(idle);
        idle(passing.approved_by("ada").is_green());
    }
}

#[test]
fn a_dry_run_says_the_verdict_and_writes_nothing() {
    let story = Story::planned();
    let pr = story.propose_on(BRANCH, &[(THEIRS, "// mine\n")]);
    story.comment(1, "ada", "/yoke help");
    let run = story.gate(1, &["--dry-run"]);
    assert_eq!(run.writes(), [""; 0]);
    run.ran.says("scope/contested");
    story.gate(1, &[]).ran.exits(0);
    pr.is_bounced("scope/contested").replied("/yoke approve");
}

#[test]
fn an_unknown_pull_request_or_a_bad_token_is_a_clear_error() {
    let story = Story::bare();
    story.gate(7, &[]).ran.exits(2).says("7");
    story.propose();
    story.use_token(yoke_testkit::random(40));
    story.gate(1, &[]).ran.exits(2).says("token");
}

#[test]
fn advisory_mode_reports_the_same_and_blocks_nothing() {
    let story = Story::planned().with("mode: advisory\n");
    let pr = story
        .propose_on(BRANCH, &[(THEIRS, "// mine\n")])
        .gate()
        .lists("scope/contested");
    pr.has_status("success", "Advisory")
        .merged_by("ada", Method::Merge);
    assert_eq!(story.told(TASK), ["bounce", "merge bypassed"]);
}

#[test]
fn settings_come_from_the_base_and_not_from_the_pull_request() {
    let story = Story::planned();
    let pr = story.propose().pushes(&[(
        ".yoke/gate.yaml",
        "mode: advisory\napproval:\n  author: write\n",
    )]);
    pr.awaits_approval()
        .lists("policy/")
        .approved_by("agent")
        .refused("own pull request")
        .awaits_approval();
    story.skim();
}

#[test]
fn broken_settings_stop_everything_but_the_pull_request_that_mends_them() {
    let story = Story::planned().with("aproval: {}\n");
    story
        .propose()
        .gate()
        .has_status("error", "")
        .shows(".yoke/gate.yaml")
        .approved_by("ada")
        .refused("could not be read")
        .has_status("error", "");
    let mend = story
        .propose_on("mend", &[(".yoke/gate.yaml", "approval: {}\n")])
        .gate()
        .awaits_approval();
    mend.lists("policy/")
        .approved_by("ada")
        .is_green()
        .merged_by("ada", Method::Squash);
    story.pr(1).gate().approved_by("ada").is_green();
}

#[test]
fn a_pull_requests_text_cannot_issue_a_workflow_command_or_mention_anyone() {
    let story = Story::planned();
    let path = "other/x\n::error::planted ##[error]planted @olga <img src=x>.rs";
    let pr = story.propose_on(BRANCH, &[(path, "// x\n")]);
    story.edit(1, |pull| {
        pull.body = "::set-output name=verdict::pass".into()
    });
    for token in [story.read_only_token(), story.token()] {
        story.use_token(token);
        let log = story.attempt(&pr.event()).ran.text();
        assert!(
            !log.contains("##[")
                && log
                    .lines()
                    .all(|line| !line.trim_start().starts_with("::error::planted")),
            "{log}"
        );
    }
    let prose: String = pr
        .is_bounced("scope/contested")
        .summary()
        .split('`')
        .step_by(2)
        .collect();
    assert!(
        !prose.contains("@olga") && !prose.contains("<img"),
        "{}",
        pr.summary()
    );
}

#[test]
fn a_thread_is_resolved_while_its_finding_is_fixed() {
    let story = Story::planned();
    story.state().page_limit = 1;
    let both = [(THEIRS, "// mine\n"), ("other/c.rs", "// mine\n")];
    let pr = story.propose_on(BRANCH, &both).gate();
    let threads = pr.inline();
    let resolved = || Vec::from_iter(story.state().resolved.clone());
    assert_eq!((threads.len(), resolved()), (2, vec![]));

    pr.start_over(&both[..1]).gate().is_settled();
    assert_eq!(resolved(), [threads[1].id]);
    pr.pushes(&both[1..]);
    assert_eq!(resolved(), [0; 0]);

    story.on(When::next("POST", "/graphql").always(), Fault::Fail(403));
    pr.start_over(&[("src/a.rs", "// only\n")]);
    pr.run().ran.says("Could not post the inline findings");
    pr.awaits_approval();
    assert!(
        pr.inline()
            .iter()
            .all(|thread| thread.body.contains("Fixed"))
    );
}
