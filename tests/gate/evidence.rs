//! The gate takes evidence only from the expected workflow's run on this head, and keeps what it took.

use crate::story::{BRANCH, Pr, Story, TASK};
use serde_json::json;
use yoke_testkit::cloverleaf::{RFC, rfc, task, tree};
use yoke_testkit::github::Options;
use yoke_testkit::{Scratch, yoke};

pub(crate) const WORKFLOW: &str = "yoke-prove.yml";
const WORKFLOW_PATH: &str = ".github/workflows/yoke-prove.yml";
const STACK: &str = ".forgeplan/tdd/stack.json";
const GREETS: &str = "[ \"$(sh greet.sh)\" = hello ] || { echo FAIL; exit 1; }\n";

fn stack(command: &str) -> String {
    json!({
        "language": "shell", "test_command": command, "test_file_glob": "tests/*.sh", "source_file_glob": "*.sh",
        "red_confirm": "FAIL", "lint_command": "",
    })
    .to_string()
}

const RUN_ALL: &str = "for test in tests/*.sh; do sh $test || exit 1; done";

pub(crate) fn tested() -> Story {
    let owned = ["greet.sh", "tests/", WORKFLOW_PATH];
    let story = Story::set(
        Options::default(),
        &tree(&[rfc(RFC, "approved"), task(TASK, &owned)]),
    );
    let files = [
        (STACK, &stack(RUN_ALL)[..]),
        (WORKFLOW_PATH, "name: prove\n"),
        ("greet.sh", "true\n"),
        ("tests/old.sh", "true\n"),
    ];
    story.push("main", "Add tests", &files);
    story
}

pub(crate) fn honest(story: &Story) -> Pr<'_> {
    story.propose_on(
        BRANCH,
        &[("greet.sh", "echo hello\n"), ("tests/greets.sh", GREETS)],
    )
}

/// What the real `yoke prove` makes of the present head.
pub(crate) fn prove(pr: Pr) -> Vec<u8> {
    let (clone, out) = (pr.story.checkout(), Scratch::folder());
    clone.switch(&pr.branch());
    yoke!(&clone).run(&[
        "prove",
        "--base",
        "origin/main",
        "--out",
        out.path().to_str().unwrap(),
    ]);
    out.read("evidence.json").into_bytes()
}

/// A whole run of a workflow, whose end wakes the gate.
fn ran<'a>(pr: Pr<'a>, workflow: &str, event: &str, evidence: &[u8]) -> Pr<'a> {
    let run = pr.story.start_run(workflow, event, &pr.branch());
    pr.story
        .upload(run, "yoke-evidence", &[("evidence.json", evidence)]);
    pr.story.finish_run(run, "success");
    pr.story.deliver(&pr.story.run_event(run));
    pr
}

fn proved(pr: Pr) -> Pr {
    ran(pr, WORKFLOW, "pull_request", &prove(pr))
}

#[test]
fn the_gate_waits_while_the_prove_job_runs_and_then_accepts_its_evidence() {
    let story = tested();
    let pr = honest(&story);
    let run = story.start_run(WORKFLOW, "pull_request", BRANCH);
    story.deliver(&story.run_event(run));
    pr.approved_by("ada")
        .has_status("pending", "evidence")
        .is_settled();
    assert!(story.check_run(&pr.head(), "yoke / verdict").is_none());

    story.upload(run, "yoke-evidence", &[("evidence.json", &prove(pr))]);
    story.finish_run(run, "success");
    story.deliver(&story.run_event(run));
    pr.is_green();
    assert_eq!(story.told(TASK), ["hold", "approve", "evidence", "pass"]);
    let again = story.deliver(&story.run_event(run));
    assert!(
        again.api_requests() <= 10 && again.writes().is_empty(),
        "{}",
        again.told()
    );
}

#[test]
fn waiting_for_evidence_and_the_first_verdict_take_at_most_25_requests_each() {
    let story = tested();
    let evidence = prove(honest(&story));
    let run = story.start_run(WORKFLOW, "pull_request", BRANCH);
    let waiting = story.deliver(&story.run_event(run));
    story.upload(run, "yoke-evidence", &[("evidence.json", &evidence)]);
    story.finish_run(run, "success");
    for run in [waiting, story.deliver(&story.run_event(run))] {
        println!("{} requests", run.api_requests());
        assert!(run.api_requests() <= 25, "{}", run.told());
    }
    story.pr(1).awaits_approval();
}

#[test]
fn a_job_that_is_run_again_brings_new_evidence() {
    let story = tested();
    let pr = honest(&story);
    let evidence = String::from_utf8(prove(pr)).unwrap();
    let run = story.start_run(WORKFLOW, "pull_request", BRANCH);
    for evidence in [evidence.clone(), evidence.replace("FAIL", "FAIL again")] {
        story.upload(
            run,
            "yoke-evidence",
            &[("evidence.json", evidence.as_bytes())],
        );
        story.finish_run(run, "success");
        story.deliver(&story.run_event(run));
    }
    assert_eq!(story.told(TASK), ["evidence", "pass", "evidence"]);
}

#[test]
fn on_risk_passes_a_source_change_alone_only_if_its_tests_ran() {
    let story = tested().with("approval:\n  required: on-risk\n");
    proved(honest(&story)).has_status("success", "low-risk");

    let story = tested().with("approval:\n  required: on-risk\n");
    story.push_edits("main", "No proof", &[(WORKFLOW_PATH.into(), None)]);
    honest(&story)
        .gate()
        .awaits_approval()
        .shows("no evidence shows");
}

#[test]
fn a_waiver_of_a_time_out_ends_with_the_push() {
    let story = tested().with("tdd:\n  timeout: 1\n");
    let pr = story.propose_on(
        BRANCH,
        &[("greet.sh", "sleep 600\n"), ("tests/greets.sh", GREETS)],
    );
    proved(pr).is_bounced("tdd/timeout");
    let waiver = format!("/yoke waive {} a slow runner", pr.id_of("tdd/timeout"));
    pr.hears("ada", &waiver).awaits_approval().is_settled();
    story.push(BRANCH, "More", &[("greet.sh", "sleep 601\n")]);
    proved(pr).is_bounced("tdd/timeout");
}

#[test]
fn an_override_does_not_pass_a_failing_test_beside_a_stack_that_cannot_start() {
    for (shop, passes) in [("exit 1\n", false), ("true # still\n", true)] {
        let stacks = json!({ "tdd": { "stacks": {
            "api": { "language": "python", "test-command": "sh shop.txt" },
            "web": { "language": "javascript", "test-command": "no-such-runner" },
        }}});
        let story = Story::bare().with(&stacks.to_string());
        let base = [
            (WORKFLOW_PATH, "name: prove\n"),
            ("api/shop.txt", "true\n"),
            ("web/a.css", "a {}\n"),
        ];
        story.push("main", "Add stacks", &base);
        let pr = story.propose_on("work", &[("api/shop.txt", shop), ("web/a.css", "b {}\n")]);
        assert_ne!(proved(pr).state(), "success");
        pr.hears("olga", "/yoke override the web runner is down");
        assert_eq!(pr.state() == "success", passes, "{}", pr.summary());
        story.skim();
    }
}

#[test]
fn evidence_of_a_failing_test_bounces() {
    let story = tested();
    let pr = story.propose_on(
        BRANCH,
        &[("greet.sh", "echo bye\n"), ("tests/greets.sh", GREETS)],
    );
    proved(pr).is_bounced("tdd/").shows(RUN_ALL);
    story.skim();
}

#[test]
fn a_job_that_died_or_never_started_is_named_with_its_remedy() {
    let story = tested();
    let pr = honest(&story)
        .gate()
        .approved_by("ada")
        .has_status("pending", "Waiting for a push")
        .shows("has not run");
    let run = story.start_run(WORKFLOW, "pull_request", BRANCH);
    story.finish_run(run, "timed_out");
    story.deliver(&story.run_event(run));
    pr.has_status("error", "").shows("re-run");
    proved(pr).is_green();
}

#[test]
fn evidence_for_another_head_or_other_settings_or_in_no_shape_is_refused() {
    let story = tested();
    let pr = honest(&story);
    let earlier = prove(pr);
    story.push(BRANCH, "Break it", &[("greet.sh", "echo bye\n")]);
    ran(pr, WORKFLOW, "pull_request", &earlier)
        .has_status("error", "")
        .shows("for the head");
    for junk in [&b"{}"[..], b"\xff\xfe\0", &b"[".repeat(100_000)] {
        ran(pr, WORKFLOW, "pull_request", junk).has_status("error", "");
    }

    story.push(BRANCH, "Mend it", &[("greet.sh", "echo hello\n")]);
    proved(pr).awaits_approval();
    story.push(
        "main",
        "Another command",
        &[(STACK, &stack(&format!("true; {RUN_ALL}")))],
    );
    pr.gate().has_status("error", "").shows("settings");
}

#[test]
fn evidence_from_another_workflow_or_event_is_not_even_read() {
    let story = tested();
    let pr = honest(&story);
    let evidence = prove(pr);
    ran(pr, "mine.yml", "pull_request", &evidence).has_status("pending", "has not run");
    ran(pr, WORKFLOW, "workflow_dispatch", &evidence).has_status("pending", "has not run");
    ran(pr, WORKFLOW, "pull_request", &evidence).awaits_approval();
}

#[test]
fn a_pull_request_that_edits_the_prove_workflow_needs_a_waiver_for_each_edit() {
    let story = tested();
    let pr = honest(&story);
    story.push(
        BRANCH,
        "Edit",
        &[(WORKFLOW_PATH, "name: prove\n# faster\n")],
    );
    proved(pr).is_bounced("policy/prove-workflow");
    pr.hears(
        "ada",
        &format!(
            "/yoke waive {} I read it",
            pr.id_of("policy/prove-workflow")
        ),
    )
    .awaits_approval();
    story.push(
        BRANCH,
        "Edit",
        &[(WORKFLOW_PATH, "name: prove\n# forged\n")],
    );
    proved(pr)
        .is_bounced("policy/prove-workflow")
        .lists("policy/workflow");
}

#[test]
fn recorded_evidence_outlives_its_artifact_a_moving_main_and_runs_that_upload_nothing() {
    let story = tested();
    let pr = proved(honest(&story)).awaits_approval();
    story.expire_artifacts();
    story.push("main", "Elsewhere", &[("x.md", "x\n")]);
    let edit = story.start_run(WORKFLOW, "pull_request", BRANCH);
    story.deliver(&story.run_event(edit));
    story.finish_run(edit, "success");
    story.deliver(&story.run_event(edit));
    pr.awaits_approval().approved_by("ada").is_green();

    story.rebase(1);
    story.start_run(WORKFLOW, "pull_request", BRANCH);
    pr.gate().has_status("pending", "evidence");
    proved(pr).is_green();
}

#[test]
fn evidence_that_expired_unrecorded_asks_for_a_new_run() {
    let story = tested();
    let pr = honest(&story);
    let run = story.start_run(WORKFLOW, "pull_request", BRANCH);
    story.upload(run, "yoke-evidence", &[("evidence.json", &prove(pr))]);
    story.finish_run(run, "success");
    story.expire_artifacts();
    pr.gate().has_status("error", "").shows("expired");
}

#[test]
fn nothing_is_awaited_for_docs_or_where_the_base_has_no_prove_workflow() {
    let story = tested();
    story
        .propose_on("docs", &[("x.md", "x\n")])
        .gate()
        .awaits_approval();
    story.push_edits("main", "No workflow", &[(WORKFLOW_PATH.into(), None)]);
    honest(&story).gate().awaits_approval().shows("not run");
}

#[test]
fn a_secret_in_a_tests_output_is_neither_posted_nor_stored() {
    let story = tested();
    let pr = story.propose_on(
        BRANCH,
        &[
            ("greet.sh", "echo bye\n"),
            ("tests/greets.sh", "echo FAIL MARK; exit 1\n"),
        ],
    );
    let evidence = String::from_utf8(prove(pr)).unwrap();
    assert!(evidence.contains("MARK"));
    let leaking = evidence.replace("MARK", &story.guard(yoke_testkit::live_key()));
    ran(pr, WORKFLOW, "pull_request", leaking.as_bytes()).is_bounced("tdd/");
    story.skim();
}

#[test]
fn a_newer_run_counts_even_if_its_own_event_was_lost() {
    let story = tested();
    let pr = proved(honest(&story));
    let mut evidence: serde_json::Value = serde_json::from_slice(&prove(pr)).unwrap();
    evidence["tests"]["stacks"][0]["green"]["exit"] = "timed-out".into();
    let run = story.start_run(WORKFLOW, "pull_request", BRANCH);
    story.upload(
        run,
        "yoke-evidence",
        &[("evidence.json", evidence.to_string().as_bytes())],
    );
    story.finish_run(run, "success");
    pr.approved_by("ada")
        .has_status("error", "the evidence leaves out");
}
