//! Every way in which a pull request arrives and leaves.

use crate::story::{BRANCH, Story, TASK, THEIRS, source, tasks};
use yoke_testkit::github::{Method, Options, Protection, When};

const PROVE: &str = "yoke-prove.yml";

#[test]
fn a_fork_is_found_from_its_workflow_run_which_names_no_pull_request() {
    let story = Story::planned();
    let namesake = story.propose_on("fix", &[("y.md", "y\n")]);
    let pr = story.propose_on("eve:fix", &[("x.md", "x\n")]);
    let run = story.start_run(PROVE, "pull_request", "eve:fix");
    story.deliver(&story.run_event(run));
    assert_eq!(namesake.state(), "none");
    pr.awaits_approval()
        .approved_by("eve")
        .refused("write")
        .approved_by("ada")
        .merged_by("ada", Method::Squash);
    assert_eq!(story.told("PR-2"), ["pass", "approve", "merge approved"]);
}

#[test]
fn a_pull_request_whose_fork_was_deleted_is_still_judged() {
    let story = Story::planned();
    let pr = story.propose_on("eve:fix", &[("k.rs", &story.leak())]);
    story.edit(1, |pull| pull.fork_deleted = true);
    pr.gate().is_escalated("secret/");
    // GitHub sends null here, which its own description does not allow.
    assert!(
        story
            .take_violations()
            .iter()
            .all(|violation| violation.contains("head/repo: null"))
    );
}

#[test]
fn dependabot_passes_alone_when_the_settings_allow_and_an_outsider_does_not() {
    let story = Story::planned().with("approval:\n  required: on-risk\n");
    let branch = "dependabot/cargo/serde-1.0.230";
    story.push(branch, "Bump serde", &[("Cargo.lock", "version = 4\n")]);
    let pr = story.pr(story.open(
        "dependabot[bot]",
        branch,
        "Bump serde from 1.0.229 to 1.0.230",
    ));
    story.deliver(&story.run_event(story.start_run(PROVE, "pull_request", branch)));
    pr.is_green()
        .merged_by("github-actions[bot]", Method::Squash);
    assert_eq!(story.told("PR-1"), ["pass", "merge unattended"]);
    story
        .propose_on("eve:docs", &[("x.md", "x\n")])
        .gate()
        .awaits_approval();
}

#[test]
fn a_read_only_token_reports_through_the_job() {
    let story = Story::planned();
    story.use_token(story.read_only_token());
    let pr = story.propose_on("eve:fix", &[("src/k.rs", &story.leak())]);
    let run = story.attempt(&story.pull_event("pull_request", "opened", 1));
    assert!(run.runner.read("summary").contains("secret/"));
    assert_eq!(run.output("verdict"), "escalate");
    run.ran.exits(1).says("::error file=src/k.rs,line=1");
    assert_eq!(pr.state(), "none");

    let clean = story.propose_on("eve:docs", &[("x.md", "x\n")]);
    assert_eq!(story.attempt(&clean.event()).output("verdict"), "pass");
}

#[test]
fn a_token_that_lacks_one_permission_is_told_which() {
    let story = Story::planned();
    let pr = story.propose().gate();
    story.use_token(story.token_with(&[
        "contents:read",
        "statuses:write",
        "checks:write",
        "pull_requests:write",
        "actions:read",
    ]));
    story.comment(1, "ada", "/yoke approve");
    story.attempt(&pr.event());
    pr.has_status("error", "").shows("contents: write");
}

#[test]
fn a_personal_token_works_without_check_runs_and_its_owner_can_still_command() {
    let story = Story::planned();
    story.use_token(story.personal_token("ada"));
    story
        .propose()
        .gate()
        .awaits_approval()
        .approved_by("ada")
        .is_green()
        .is_settled();
}

#[test]
fn a_draft_is_pending_until_it_is_ready_but_its_leak_escalates() {
    let story = Story::planned();
    let pr = story.propose();
    story.edit(1, |pull| pull.draft = true);
    pr.gate()
        .approved_by("ada")
        .has_status("pending", "draft")
        .is_settled();
    assert!(story.check_run(&pr.head(), "yoke / verdict").is_none());
    story.edit(1, |pull| pull.draft = false);
    pr.gate().is_green();
    story.edit(1, |pull| pull.draft = true);
    pr.gate()
        .has_status("pending", "draft")
        .changes(&story.leak())
        .is_escalated("secret/");
}

#[test]
fn a_changed_title_or_body_binds_it_anew_and_voids_the_approval() {
    let story = Story::planned();
    let pr = story.propose_on("topic", &[(THEIRS, "// mine\n")]);
    story.edit(1, |pull| pull.title = "DEMO-001: greet".into());
    pr.gate().is_bounced("scope/contested");
    story.edit(1, |pull| {
        (pull.title, pull.body) = ("Greet".into(), "Task: DEMO-002".into())
    });
    pr.gate().approved_by("ada").is_green();
    story.edit(1, |pull| pull.body = "Task: DEMO-999".into());
    pr.gate().is_bounced("work/");
}

#[test]
fn green_on_an_untrusted_base_does_not_come_along_when_it_is_retargeted() {
    let story = Story::planned();
    story.push(
        "lax",
        "Loosen",
        &[
            (".yoke/gate.yaml", "mode: advisory\n"),
            (THEIRS, "// smuggled\n"),
        ],
    );
    story.set_branch(BRANCH, "lax");
    let pr = story.propose();
    story.edit(1, |pull| pull.base = "lax".into());
    pr.gate();
    assert_eq!(
        story.status(&pr.head(), "yoke (lax)").unwrap().state,
        "pending"
    );
    pr.approved_by("ada");
    assert_eq!(
        story.status(&pr.head(), "yoke (lax)").unwrap().state,
        "success"
    );

    story.edit(1, |pull| pull.base = "main".into());
    assert!(story.may_merge(1).is_err());
    pr.gate().is_bounced("scope/contested");
    story.skim();
}

#[test]
fn a_listed_branch_is_trusted_with_its_own_policy() {
    let story = Story::planned().with("branches: [release/*]\n");
    story.push(
        "release/1",
        "Stricter",
        &[(".yoke/gate.yaml", "approval:\n  count: 2\n")],
    );
    story.set_branch(BRANCH, "release/1");
    let pr = story.propose();
    story.edit(1, |pull| pull.base = "release/1".into());
    pr.gate()
        .approved_by("ada")
        .has_status("pending", "1 more")
        .approved_by("bob")
        .is_green();
}

#[test]
fn a_stacked_pull_request_keeps_its_approval_when_the_one_below_merges() {
    let story = Story::planned();
    let below = story.propose().gate().approved_by("ada");
    story.set_branch("cloverleaf/DEMO-002", BRANCH);
    let above = story.propose_on("cloverleaf/DEMO-002", &[(THEIRS, "// its own\n")]);
    story.edit(2, |pull| pull.base = BRANCH.into());
    above.gate().omits("scope/").approved_by("ada");
    assert_eq!(above.state(), "none");

    below.merged_by("ada", Method::Merge);
    story.edit(2, |pull| pull.base = "main".into());
    above.gate().is_green().merged_by("ada", Method::Merge);
    assert_eq!(story.item("tasks", "DEMO-002")["status"], "merged");
}

#[test]
fn a_merge_into_an_untrusted_branch_completes_nothing() {
    let story = Story::planned();
    story.set_branch("side", "main");
    let pr = story.propose();
    story.edit(1, |pull| pull.base = "side".into());
    pr.gate().approved_by("ada");
    story.merge(1, "ada", Method::Merge).unwrap();
    pr.gate();
    assert_ne!(story.item("tasks", TASK)["status"], "merged");
}

#[test]
fn of_two_for_one_task_each_needs_its_own_approval_and_only_one_finishes_it() {
    let story = Story::planned();
    let first = story.propose().gate();
    let second = story
        .propose_on(
            "yoke/DEMO-001",
            &[("src/a.rs", &source(&[(35, "// else")]))],
        )
        .gate();
    second.approved_by("bob").is_green();
    first
        .gate()
        .awaits_approval()
        .approved_by("ada")
        .merged_by("ada", Method::Merge);
    story.sweep();
    second.is_bounced("work/");
    story.verify();
}

#[test]
fn of_two_with_one_head_the_worse_verdict_wins() {
    let story = Story::planned();
    let good = story
        .propose_on("cloverleaf/DEMO-002", &[(THEIRS, "// its own\n")])
        .gate()
        .approved_by("ada")
        .is_green();
    story.set_branch(BRANCH, &good.head());
    let bad = story
        .pr(story.open("agent", BRANCH, "The same"))
        .gate()
        .is_bounced("scope/contested");
    good.gate().has_status("failure", "").is_settled();
    bad.is_settled();
    story.close(2);
    bad.gate();
    good.is_green();
}

#[test]
fn a_twin_gets_its_green_back_when_the_other_moves_on() {
    let story = Story::planned();
    let good = story
        .propose_on("cloverleaf/DEMO-002", &[(THEIRS, "// its own\n")])
        .gate()
        .approved_by("ada");
    story.set_branch(BRANCH, &good.head());
    let bad = story
        .pr(story.open("agent", BRANCH, "The same"))
        .gate()
        .is_bounced("scope/contested");
    bad.pushes(&[("x.md", "x\n")])
        .is_bounced("scope/contested")
        .lists("scope/extension");
    good.is_green();
}

#[test]
fn a_twin_that_no_run_has_seen_does_not_borrow_green() {
    let story = Story::planned();
    let good = story
        .propose_on("cloverleaf/DEMO-002", &[(THEIRS, "// its own\n")])
        .gate();
    story.set_branch("eve:twin", &good.head());
    story.open("eve", "eve:twin", "DEMO-001: the same");
    good.approved_by("ada");
    assert!(story.may_merge(2).is_err());
    story.skim();
}

#[test]
fn closing_and_reopening_keeps_the_verdict_and_the_approval() {
    let story = Story::planned();
    let pr = story.propose().gate().approved_by("ada");
    story.close(1);
    pr.gate().is_settled();
    story.reopen(1);
    pr.gate().is_green().merged_by("ada", Method::Merge);
    assert_eq!(
        story.told(TASK),
        ["pass", "approve", "closed", "pass", "merge approved"]
    );
}

#[test]
fn each_kind_of_merge_is_recorded_once() {
    for method in [Method::Merge, Method::Squash, Method::Rebase] {
        let story = Story::planned();
        story.push(
            BRANCH,
            "First",
            &[("src/a.rs", &source(&[(5, "// draft")]))],
        );
        story
            .propose()
            .gate()
            .approved_by("ada")
            .merged_by("bob", method);
        assert_eq!(story.told(TASK), ["pass", "approve", "merge approved"]);
        let merge = story.record(TASK).pop().unwrap();
        assert_eq!(
            (&merge["by"], &merge["commit"]),
            (&"bob".into(), &story.pull(1).merged.unwrap().0.into())
        );
        assert_eq!(story.item("tasks", TASK)["status"], "merged");
        story.pr(1).is_settled();
    }
}

#[test]
fn a_merge_that_bypassed_the_gate_is_recorded_as_such() {
    let story = Story::planned();
    let approved_earlier = story.propose().gate().approved_by("ada");
    story.push(
        BRANCH,
        "More",
        &[("src/a.rs", &source(&[(5, "// unseen")]))],
    );
    story.bypass(1, "olga", Method::Squash).unwrap();
    approved_earlier.gate();
    assert_eq!(story.told(TASK), ["pass", "approve", "merge bypassed"]);
    assert_eq!(story.record(TASK)[2]["approvers"], serde_json::json!([]));

    let unseen = story.propose_on("cloverleaf/DEMO-002", &[(THEIRS, "// its own\n")]);
    story.bypass(2, "olga", Method::Merge).unwrap();
    unseen.gate().approved_by("ada");
    assert_eq!(story.told("DEMO-002"), ["merge bypassed"]);
    story.verify();
}

#[test]
fn the_default_branch_may_have_any_name_on_an_enterprise_server_over_tls() {
    let story = Story::set(
        Options {
            start: None,
            tls: true,
            enterprise: true,
            default_branch: "dev/trunk",
        },
        &tasks(),
    );
    story
        .propose()
        .gate()
        .approved_by("ada")
        .merged_by("ada", Method::Merge);
    assert_eq!(story.told(TASK), ["pass", "approve", "merge approved"]);
    assert_eq!((story.tip("main"), story.folds().len()), (None, 1));
}

#[test]
fn requests_and_fetches_go_through_the_proxy() {
    let story = Story::planned();
    let proxy = story.proxy();
    let pr = story.propose();
    story.set_env("HTTP_PROXY", proxy.url());
    let run = pr.run();
    assert!(
        run.requests.iter().all(|request| request.proxied),
        "{}",
        run.told()
    );
    story.set_env("NO_PROXY", "127.0.0.1");
    assert!(
        pr.awaits_approval()
            .run()
            .requests
            .iter()
            .all(|request| !request.proxied)
    );
}

fn queued() -> Story {
    let story = Story::planned();
    story.protect(
        "main",
        Protection {
            merge_queue: true,
            ..Protection::requiring("yoke")
        },
    );
    story.propose().gate().approved_by("ada");
    story
        .propose_on("cloverleaf/DEMO-002", &[(THEIRS, "// its own\n")])
        .gate()
        .approved_by("ada");
    story
}

#[test]
fn a_merge_group_is_green_when_each_pull_request_in_it_is() {
    let story = queued();
    let group = story.enqueue(&[1, 2]).unwrap();
    assert!(story.land_group(&group, "ada").is_err());
    story.deliver(&story.group_event(&group));
    story.land_group(&group, "ada").unwrap();
    story.deliver(&story.push_event("main", &group.base_commit));
    for id in [TASK, "DEMO-002"] {
        assert_eq!(story.told(id), ["pass", "approve", "merge approved"]);
    }
}

#[test]
fn a_merge_group_is_not_green_when_an_earlier_one_in_it_was_revoked() {
    let story = queued();
    let group = story.enqueue(&[1, 2]).unwrap();
    story.comment(1, "bob", "/yoke revoke");
    story.deliver(&story.run_event(story.start_run(PROVE, "merge_group", &group.branch)));
    assert_ne!(story.status(&group.head, "yoke").unwrap().state, "success");
}

#[test]
fn a_revocation_takes_green_from_the_merge_group_too() {
    let story = queued();
    let group = story.enqueue(&[1, 2]).unwrap();
    story.deliver(&story.group_event(&group));
    story.pr(1).hears("bob", "/yoke revoke").awaits_approval();
    assert!(story.land_group(&group, "ada").is_err());
}

#[test]
fn a_branch_that_only_looks_like_a_merge_group_gets_no_green() {
    let story = queued();
    let mut group = story.enqueue(&[1]).unwrap();
    group.head = story.push(
        &group.branch,
        "Merge pull request #1",
        &[("src/evil.rs", "// evil\n")],
    );
    story.attempt(&story.run_event(story.start_run(PROVE, "pull_request", &group.branch)));
    story.attempt(&story.run_event(story.start_run(PROVE, "push", &group.branch)));
    assert!(
        story
            .status(&group.head, "yoke")
            .is_none_or(|status| status.state != "success")
    );
}

#[test]
fn a_revocation_during_the_groups_own_run_is_not_missed() {
    let story = queued();
    let group = story.enqueue(&[1, 2]).unwrap();
    let posting = When::next("POST", &format!("/statuses/{}", group.head));
    story.overtake(posting, &story.group_event(&group), || {
        _ = story.pr(1).hears("bob", "/yoke revoke")
    });
    assert!(story.land_group(&group, "ada").is_err());
}

#[test]
fn a_revocation_leaves_the_groups_ahead_of_it_green() {
    let story = queued();
    let (ahead, behind) = (
        story.enqueue(&[1]).unwrap(),
        story.enqueue(&[1, 2]).unwrap(),
    );
    story.deliver(&story.group_event(&ahead));
    story.deliver(&story.group_event(&behind));
    story.pr(2).hears("bob", "/yoke revoke");
    assert!(story.land_group(&behind, "ada").is_err());
    story.land_group(&ahead, "ada").unwrap();
}

#[test]
fn a_merge_group_that_holds_a_commit_of_no_pull_request_gets_no_green() {
    let story = queued();
    let mut group = story.enqueue(&[1]).unwrap();
    let stray = story.push("stray", "Smuggle", &[("src/evil.rs", "// evil\n")]);
    group.branch = format!("gh-readonly-queue/main/pr-1-{stray}");
    group.head = story.push_merge("stray", BRANCH, &[]);
    story
        .attempt(&story.group_event(&group))
        .ran
        .exits(2)
        .says("no queued pull request");
    assert_eq!(story.status(&group.head, "yoke").unwrap().state, "error");
}
