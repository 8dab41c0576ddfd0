//! Prove runs as GitHub shows them: in lists that lag, waiting for a click, or not at all.

use crate::evidence::{WORKFLOW, honest, prove, tested};
use crate::story::{BRANCH, Story, TASK};

fn finish(story: &Story, run: u64, evidence: &[u8]) {
    story.upload(run, "yoke-evidence", &[("evidence.json", evidence)]);
    story.finish_run(run, "success");
    story.deliver(&story.run_event(run));
}

#[test]
fn the_run_that_the_event_names_counts_however_the_list_lags() {
    let story = tested();
    let pr = honest(&story);
    let evidence = prove(pr);
    let start = story.save();
    for is_listed_as_running in [false, true] {
        story.restore(&start);
        story.freeze_run_lists();
        let run = story.start_run(WORKFLOW, "pull_request", BRANCH);
        if is_listed_as_running {
            story.freeze_run_lists();
        }
        finish(&story, run, &evidence);
        pr.awaits_approval();
    }
}

#[test]
fn a_list_that_shows_an_earlier_attempt_does_not_keep_its_evidence() {
    let story = tested();
    let evidence = String::from_utf8(prove(honest(&story))).unwrap();
    let run = story.start_run(WORKFLOW, "pull_request", BRANCH);
    finish(&story, run, evidence.as_bytes());
    story.freeze_run_lists();
    finish(
        &story,
        run,
        evidence.replace("FAIL", "FAIL again").as_bytes(),
    );
    assert_eq!(story.told(TASK), ["evidence", "pass", "evidence"]);
}

#[test]
fn a_named_run_of_another_workflow_or_head_counts_for_nothing() {
    let story = tested();
    let pr = honest(&story);
    let earlier = story.start_run(WORKFLOW, "pull_request", BRANCH);
    story.push(BRANCH, "More", &[("greet.sh", "echo 'hello'\n")]);
    let evidence = prove(pr);
    story.state().indexed_runs = Some(Vec::new());
    finish(&story, earlier, &evidence);
    for workflow in ["mine.yml", "yoke-prove.yml@mine.yml"] {
        finish(
            &story,
            story.start_run(workflow, "pull_request", BRANCH),
            &evidence,
        );
        pr.has_status("pending", "has not run");
    }
}

#[test]
fn a_pull_request_from_before_yoke_is_told_to_push_even_after_a_review() {
    let story = tested();
    let pr = honest(&story);
    story.sweep();
    pr.has_status("pending", "Waiting for a push")
        .shows("before Yoke came");
    let edit = story.start_run(WORKFLOW, "pull_request", BRANCH);
    story.finish_run(edit, "skipped");
    story.deliver(&story.run_event(edit));
    pr.has_status("pending", "Waiting for a push");
}

#[test]
fn copilots_pull_request_waits_for_the_click_and_for_another_approver() {
    let story = tested();
    let pr = honest(&story);
    story.edit(1, |pull| pull.author = "Copilot".into());
    story.start_copilot(1, "ada", "copilot-swe-agent");
    let run = story.start_run(WORKFLOW, "pull_request", BRANCH);
    story.finish_run(run, "action_required");
    story.deliver(&story.run_event(run));
    pr.has_status("pending", "Approve and run workflows")
        .is_settled();

    finish(&story, run, &prove(pr));
    pr.approved_by("ada").awaits_approval();
    pr.approved_by("bob").is_green();
    story.skim();
}

#[test]
fn only_an_app_leaves_its_check_run_in_progress_and_no_earlier_verdict_stays() {
    for (is_app, conclusion) in [(true, None), (false, Some("action_required"))] {
        let story = Story::planned();
        if is_app {
            story.use_app();
        }
        let pr = story.propose().gate().approved_by("ada").is_green();
        story.edit(1, |pull| pull.draft = true);
        pr.gate().is_settled();
        let run = story.check_run(&pr.head(), "yoke / verdict").unwrap();
        assert_eq!(run.conclusion.as_deref(), conclusion);
    }
}
