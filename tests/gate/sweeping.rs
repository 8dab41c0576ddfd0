//! Which other pull requests a merge or a push has judged again, and what a spent allowance does.

use crate::story::{Pr, Run, Story, TASK, THEIRS, source};
use serde_json::json;
use yoke_testkit::cloverleaf::{file, reference, task, with};
use yoke_testkit::github::{Event, Method};

fn looked_at(run: &Run, pr: Pr) -> bool {
    run.told()
        .contains(&format!("/issues/{}/comments", pr.number))
}

fn push(story: &Story, files: &[(&str, &str)]) -> Run {
    let before = story.tip("main").unwrap();
    story.push("main", "Direct", files);
    story.deliver(&story.push_event("main", &before))
}

/// Leaves that many of the hour's requests.
fn spend(story: &Story, left: usize) {
    story.state().hour.1 = 1000 - left;
}

#[test]
fn a_push_sweeps_only_if_it_changes_the_policy_or_the_plans() {
    let story = Story::planned();
    let pr = story.propose().gate().approved_by("ada").is_green();
    let run = push(&story, &[("src/else.rs", "// else\n")]);
    assert!(
        run.api_requests() <= 3 && !looked_at(&run, pr),
        "{}",
        run.told()
    );

    let (path, text) = file(&task("DEMO-003", &["new/"]));
    assert!(looked_at(&push(&story, &[(&path, &text)]), pr));
    push(&story, &[(".yoke/gate.yaml", "approval:\n  count: 2\n")]);
    pr.has_status("pending", "1 more");

    let before = story.tip("main").unwrap();
    story.push("main", "Forced", &[("x.md", "x\n")]);
    let mut event: Event = story.push_event("main", &before);
    event.payload["before"] = json!("0".repeat(40));
    assert!(looked_at(&story.deliver(&event), pr));
}

#[test]
fn an_apps_own_commit_starts_no_sweep() {
    let story = Story::planned();
    let other = story.propose_on("docs", &[("x.md", "x\n")]).gate();
    let pr = story.propose().gate().approved_by("ada");
    let merge = story.merge(2, "ada", Method::Merge).unwrap();
    pr.gate();
    assert!(!looked_at(
        &story.deliver(&story.push_event("main", &merge)),
        other
    ));
}

#[test]
fn a_merge_judges_those_that_share_or_need_its_item_or_its_files_and_no_others() {
    let story = Story::planned();
    let needs =
        json!({ "relationships": [{ "type": "is_blocked_by", "target": reference(TASK) }] });
    let (path, text) = file(&with(task("DEMO-003", &["new/"]), needs));
    story.push("main", "Plan", &[(&path, &text)]);
    let late = source(&[(35, "// else")]);
    let twin = story.propose_on("yoke/DEMO-001", &[("src/a.rs", &late)]);
    twin.gate().approved_by("ada").is_green();
    let dependant = story.propose_on("cloverleaf/DEMO-003", &[("new/a.md", "a\n")]);
    dependant.gate().is_bounced("work/");
    let stray = [(THEIRS, "// its own\n"), ("src/a.rs", &late[..])];
    let stray = story.propose_on("cloverleaf/DEMO-002", &stray);
    stray.gate().is_bounced("scope/contested");
    let bystander = story.propose_on("docs", &[("x.md", "x\n")]).gate();

    let pr = story.propose().gate().approved_by("ada");
    story.merge(pr.number, "ada", Method::Merge).unwrap();
    let run = story.deliver(&pr.event());
    twin.is_bounced("work/");
    dependant.awaits_approval();
    stray.omits("scope/contested");
    assert!(!looked_at(&run, bystander));
    story.skim();
}

#[test]
fn out_of_requests_it_says_so_and_the_failed_job_starts_the_catching_up() {
    let story = Story::planned();
    let green = story.propose().gate().approved_by("ada").is_green();
    let unseen = story.propose_on("docs", &[("x.md", "x\n")]);
    spend(&story, 20);
    let revoke = story.comment_event(story.comment(1, "bob", "/yoke revoke"));
    story.attempt(&revoke).ran.exits(2).says("rate limit until");
    green.has_status("pending", "allowance, which is used up until");
    spend(&story, 0);
    story
        .attempt(&unseen.event())
        .ran
        .exits(2)
        .says("rate limit");

    // The job waits out the hour's last seconds.
    spend(&story, 20);
    let failed = story.failed_job_event();
    let (start, now) = {
        let state = story.state();
        (state.hour.0, state.clock)
    };
    story.wait(start + 3600 - 2 - now);
    story.deliver(&failed);
    green.awaits_approval();
    unseen.awaits_approval();
    assert_eq!(story.told(TASK), ["pass", "approve", "revoke"]);
}

#[test]
fn a_spent_allowance_blocks_nothing_in_advisory_mode() {
    let story = Story::planned().with("mode: advisory\n");
    let pr = story.propose();
    spend(&story, 20);
    story.attempt(&pr.event()).ran.exits(2);
    pr.has_status("success", "Advisory");
}
