//! Reading commands, answering them, and the ones that hold or release a pull request.

use crate::story::{BRANCH, STATE, Story, TASK, THEIRS, source};
use yoke_testkit::cloverleaf::{self, reference, task};
use yoke_testkit::github::Method;

#[test]
fn a_quoted_command_does_nothing_and_a_real_one_may_be_untidy() {
    let story = Story::planned();
    let pr = story.propose().gate();
    let quoted = [
        "> /yoke approve",
        "> They wrote\n/yoke approve",
        "`/yoke approve`",
        "```\n/yoke approve\n```",
        "    /yoke approve",
        "<!--\n/yoke approve\n-->",
        "<pre>\n\n/yoke approve\n\n</pre>",
        "Please /yoke approve",
        "/yokes approve",
    ];
    quoted
        .iter()
        .for_each(|text| _ = story.comment(1, "ada", text));
    pr.is_settled()
        .hears("ada", "Fine.\r\n\r\n  /YOKE \t Approve\r\nthanks")
        .accepted()
        .is_green();
}

#[test]
fn a_mistyped_command_gets_one_reply_and_no_commit() {
    let story = Story::planned();
    let pr = story.propose().gate();
    let record = story.tip(STATE);
    pr.hears("ada", "/yoke aprove")
        .refused("/yoke approve")
        .is_settled();
    pr.hears("ada", "/yoke reject")
        .refused("reason")
        .hears("ada", "/yoke waive\n/yoke reopen why")
        .refused("nothing to reopen");
    pr.hears("ada", "/yoke waive 0123456789 why")
        .refused("No finding")
        .awaits_approval();
    assert_eq!(story.tip(STATE), record);
}

#[test]
fn anyone_may_ask_for_status_and_help() {
    let story = Story::planned();
    let pr = story
        .propose()
        .gate()
        .hears("rita", "/yoke status")
        .accepted()
        .replied("Passed");
    pr.hears("rita", "/yoke help")
        .accepted()
        .replied("extend-scope")
        .is_settled();
}

#[test]
fn a_comment_that_holds_no_command_or_is_yokes_own_costs_nothing() {
    let story = Story::planned();
    let pr = story.propose().gate();
    for id in [story.comment(1, "ada", "Nice."), pr.summaries()[0].id] {
        assert_eq!(story.deliver(&story.comment_event(id)).writes(), [""; 0]);
    }
}

#[test]
fn a_command_whose_event_was_dropped_is_heard_by_the_next_run() {
    let story = Story::planned();
    let pr = story.propose().gate();
    story.comment(1, "ada", "/yoke approve");
    story.comment(1, "bob", "/yoke revoke");
    pr.approved_by("olga")
        .has_status("success", "olga")
        .omits("`ada`");
    assert_eq!(story.told(TASK), ["pass", "approve", "revoke", "approve"]);
}

#[test]
fn a_review_s_text_can_hold_a_change_and_any_other_command_there_is_answered() {
    let story = Story::planned();
    let pr = story.propose().gate();
    story.review_saying(1, "ada", "COMMENTED", "/yoke approve");
    pr.gate()
        .awaits_approval()
        .replied("in a comment")
        .is_settled();
    pr.approved_by("ada").is_green();
    let text = format!("/yoke reject it has {}", story.leak());
    story.review_saying(1, "bob", "COMMENTED", &text);
    pr.gate().is_bounced("hold/rejected").is_settled();
    pr.approved_by("bob").is_green();
}

#[test]
fn a_forged_reply_does_not_silence_a_command() {
    let story = Story::planned();
    let pr = story.propose().gate().approved_by("ada");
    let revoke = story.comment(1, "bob", "/yoke revoke");
    pr.hears("agent", &format!("<!-- yoke:reply {revoke} -->\nDone."))
        .gate()
        .awaits_approval();
}

#[test]
fn a_waiver_lifts_one_finding_and_follows_it_through_a_rebase() {
    let story = Story::planned();
    let pr = story.propose_on(BRANCH, &[(THEIRS, "// mine\n")]).gate();
    let waive = format!(
        "/yoke waive {} agreed with DEMO-002",
        pr.id_of("scope/contested")
    );
    pr.hears("agent", &waive)
        .refused("own pull request")
        .hears("rita", &waive)
        .refused("write permission");
    pr.hears("ada", &waive)
        .accepted()
        .awaits_approval()
        .shows("waived by `ada`");
    story.rebase(1);
    pr.gate()
        .awaits_approval()
        .pushes(&[("other/c.rs", "// more\n")])
        .is_bounced("scope/contested");
    assert_eq!(
        story.told(TASK),
        ["bounce", "waive", "pass", "pass", "bounce"]
    );
}

#[test]
fn a_waiver_stays_with_its_pull_request() {
    let story = Story::planned();
    let pr = story.propose_on(BRANCH, &[(THEIRS, "// mine\n")]).gate();
    pr.hears(
        "ada",
        &format!("/yoke waive {} fine", pr.id_of("scope/contested")),
    )
    .awaits_approval();
    story.close(1);
    story
        .propose_on("yoke/DEMO-001", &[(THEIRS, "// far worse\n")])
        .gate()
        .is_bounced("scope/contested");
}

#[test]
fn a_rejection_outlives_a_push_and_its_comment_until_its_giver_approves() {
    let story = Story::planned();
    let pr = story
        .propose()
        .gate()
        .hears("bob", "/yoke reject wrong approach")
        .accepted();
    story.delete_comment(pr.last_comment().id);
    pr.changes("// again")
        .is_bounced("hold/rejected")
        .shows("wrong approach");
    pr.approved_by("ada")
        .is_bounced("hold/rejected")
        .approved_by("bob")
        .is_green();
}

#[test]
fn an_agent_may_escalate_its_own_pull_request_and_no_other() {
    let story = Story::planned();
    let pr = story
        .propose_on("eve:fix", &[("x.md", "x\n")])
        .gate()
        .hears("mallory", "/yoke escalate boo")
        .refused("write");
    pr.hears("eve", "/yoke escalate the task contradicts itself")
        .accepted()
        .is_escalated("hold/escalated");
    pr.hears("eve", "/yoke reopen never mind")
        .refused("write")
        .hears("ada", "/yoke reopen clarified")
        .awaits_approval();

    let bots = story.propose_on(BRANCH, &[("src/a.rs", "// all new\n")]);
    story.edit(2, |pull| pull.author = "coder[bot]".into());
    bots.hears("coder[bot]", "/yoke escalate impossible")
        .is_escalated("hold/escalated");
    assert_eq!(story.item("tasks", TASK)["status"], "escalated");
}

#[test]
fn an_escalation_outlives_a_force_push_an_approval_and_a_waiver() {
    let story = Story::bare();
    let pr = story
        .propose_on("pr", &[("src/k.rs", &story.leak())])
        .gate()
        .is_escalated("secret/");
    pr.hears(
        "ada",
        &format!("/yoke waive {} a test key", pr.id_of("secret/")),
    )
    .refused("reopen");
    pr.start_over(&[("src/k.rs", "// clean\n")])
        .gate()
        .approved_by("olga")
        .is_escalated("hold/escalated");
    pr.hears("olga", "/yoke override hurry")
        .refused("no outage")
        .hears("agent", "/yoke reopen done")
        .refused("own");
    pr.hears("ada", "/yoke reopen the key is revoked")
        .accepted()
        .approved_by("ada")
        .is_green();
}

#[test]
fn an_escalation_follows_the_task_the_branch_and_the_change_and_nothing_else() {
    let story = Story::planned();
    story.propose().gate().hears("ada", "/yoke escalate stop");
    story
        .propose_on("topic", &[("t.md", "t\n")])
        .gate()
        .hears("ada", "/yoke escalate stop");
    story.set_branch("copy", "topic");
    story.close(1);
    story.close(2);
    story
        .propose_on("yoke/DEMO-001", &[("src/a.rs", "// other\n")])
        .gate()
        .is_escalated("hold/escalated");
    story
        .propose_on("topic", &[("t.md", "other\n")])
        .gate()
        .is_escalated("hold/escalated");
    story
        .pr(story.open("agent", "copy", "Innocent"))
        .gate()
        .is_escalated("hold/escalated");
    story
        .propose_on("eve:topic", &[("u.md", "u\n")])
        .gate()
        .awaits_approval();
}

#[test]
fn an_escalation_is_not_shed_by_closing_before_any_run_heard_it() {
    let story = Story::bare();
    let pr = story.propose().gate();
    story.comment(1, "ada", "/yoke escalate stop");
    story.close(1);
    pr.gate();
    story
        .pr(story.open("agent", BRANCH, "Again"))
        .gate()
        .is_escalated("hold/escalated");
}

#[test]
fn a_reopening_sets_aside_only_the_blockers_that_were_on_show() {
    let story = Story::bare();
    let pr = story
        .propose_on("pr", &[("src/k.rs", &story.leak())])
        .gate();
    story.comment(1, "ada", "/yoke reopen it is revoked");
    pr.pushes(&[("src/l.rs", &story.leak())])
        .is_escalated("secret/")
        .has_status("failure", "1 blocker");
    pr.hears("ada", "/yoke reopen so is that").awaits_approval();
}

#[test]
fn an_escalated_task_stays_so_and_its_successor_takes_over_the_pull_request() {
    let story = Story::planned();
    let pr = story
        .propose()
        .gate()
        .hears("agent", "/yoke escalate impossible")
        .is_escalated("hold/escalated");
    let supersedes = serde_json::json!({ "relationships": [{ "type": "supersedes", "target": reference(TASK) }] });
    let (path, text) = cloverleaf::file(&cloverleaf::with(
        task("DEMO-003", &["src/a.rs"]),
        supersedes,
    ));
    story.push("main", "Plan again", &[(&path, &text)]);
    pr.hears("ada", "/yoke reopen planned again")
        .awaits_approval()
        .shows("DEMO-003");
    pr.approved_by("ada").merged_by("ada", Method::Merge);
    assert_eq!(
        [TASK, "DEMO-003"].map(|id| story.item("tasks", id)["status"].clone()),
        ["escalated", "merged"]
    );
}

#[test]
fn an_admin_overrides_an_outage_for_one_head_and_the_trail_says_so() {
    let story = Story::planned().with("approval: broken\n");
    let pr = story
        .propose()
        .gate()
        .has_status("error", "")
        .hears("ada", "/yoke override down")
        .refused("admin");
    pr.hears("olga", "/yoke override down")
        .accepted()
        .has_status("success", "Overridden")
        .is_settled();
    pr.changes("// more")
        .has_status("error", "")
        .hears("olga", "/yoke override still down")
        .merged_by("ada", Method::Merge);
    assert_eq!(story.told("PR-1").last().unwrap(), "merge overridden");
}

#[test]
fn an_override_does_not_reach_a_head_that_was_pushed_after_it() {
    let story = Story::planned().with("approval: broken\n");
    let pr = story.propose().gate();
    story.comment(1, "olga", "/yoke override down");
    pr.changes("// evil")
        .has_status("error", "")
        .refused("present commit");
}

#[test]
fn extending_the_scope_lifts_the_warning_at_once() {
    let story = Story::planned().with("scope:\n  extension: error\n");
    let pr = story
        .propose()
        .pushes(&[("src/c.rs", &source(&[]))])
        .is_bounced("scope/extension");
    pr.hears("agent", "/yoke extend-scope src/c.rs needed")
        .refused("own pull request");
    pr.hears("ada", "/yoke extend-scope src/c.rs docs/c.md needed too")
        .accepted()
        .awaits_approval()
        .is_settled();
    assert_eq!(
        story.item("tasks", TASK)["scope"]["files_touched"],
        serde_json::json!(["docs/c.md", "src/a.rs", "src/c.rs"])
    );
}

#[test]
fn a_secret_in_a_reason_is_neither_repeated_nor_stored() {
    let story = Story::planned();
    let pr = story
        .propose()
        .gate()
        .hears("ada", &format!("/yoke escalate I saw {}", story.leak()));
    pr.is_escalated("hold/escalated");
}
