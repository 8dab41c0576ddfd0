//! An approval holds for the exact change that its giver saw, and for nothing else.

use crate::story::{BRANCH, Story, TASK, THEIRS, source};
use yoke_testkit::github::{Fault, When};

#[test]
fn a_push_after_the_approval_needs_a_new_one() {
    let story = Story::planned();
    let pr = story.propose().gate().approved_by("ada").is_green();
    pr.changes("// five ")
        .awaits_approval()
        .shows("earlier version")
        .approved_by("ada")
        .is_green();
}

#[test]
fn an_approval_survives_a_rebase_and_an_update_that_change_nothing() {
    let story = Story::planned();
    let pr = story.propose().gate().approved_by("ada");
    story.push(
        "main",
        "Elsewhere",
        &[
            (
                "src/a.rs",
                &format!("// new first line\n{}", source(&[(30, "// thirty")])),
            ),
            ("x", "x"),
        ],
    );
    story.rebase(1);
    pr.gate().is_green();
    story.push("main", "Again", &[("y", "y")]);
    story.update_branch(1);
    pr.gate().is_green();
}

#[test]
fn it_does_not_survive_a_rebase_that_changes_the_context() {
    let story = Story::planned();
    let pr = story.propose().gate().approved_by("ada");
    story.push(
        "main",
        "Close by",
        &[("src/a.rs", &source(&[(7, "// seven")]))],
    );
    story.rebase(1);
    pr.gate().awaits_approval();
}

#[test]
fn nor_a_changed_mode_a_smuggled_merge_or_a_new_declaration() {
    let story = Story::planned();
    let pr = story.propose().gate().approved_by("ada");
    let approved = pr.head();
    let text = source(&[(5, "// five")]).into_bytes();
    story.push_edits(
        BRANCH,
        "Mode",
        &[("src/a.rs".into(), Some((0o100755, text)))],
    );
    pr.gate().awaits_approval();

    story.set_branch(BRANCH, &approved);
    story.push_merge(
        BRANCH,
        "main",
        &[(
            "src/a.rs".into(),
            Some((0o100644, source(&[(5, "// evil")]).into_bytes())),
        )],
    );
    pr.gate().awaits_approval();

    story.set_branch(BRANCH, &approved);
    pr.gate().is_green();
    story.edit(1, |pull| pull.body = "Reworded, and no more.".into());
    pr.gate().is_green();
    story.edit(1, |pull| pull.body = "Kind: refactor".into());
    pr.gate().awaits_approval();
}

#[test]
fn a_secret_in_the_history_of_an_equal_change_still_escalates() {
    let story = Story::planned();
    let pr = story.propose().gate().approved_by("ada");
    story.push(
        BRANCH,
        "Leak",
        &[("src/a.rs", &source(&[(5, &story.leak())]))],
    );
    pr.changes("// five").is_escalated("secret/");
}

#[test]
fn a_backdated_push_between_the_comment_and_its_run_stays_unapproved() {
    for named in [false, true] {
        let story = Story::planned();
        let pr = story.propose().gate();
        let event = story.comment_event(story.comment(
            1,
            "ada",
            &if named {
                pr.approval()
            } else {
                "/yoke approve".into()
            },
        ));
        let evil = (
            "src/a.rs".into(),
            Some((0o100644, source(&[(5, "// evil")]).into_bytes())),
        );
        story.push_dated(BRANCH, "Tidy", &[evil], 1_000_000_000);
        story.deliver(&event);
        pr.awaits_approval().refused(&pr.approval()).is_settled();
    }
}

#[test]
fn a_bare_approval_counts_only_when_exactly_one_version_had_passed() {
    let story = Story::planned();
    let pr = story.propose();
    pr.hears("ada", "/yoke approve")
        .refused(&pr.approval())
        .awaits_approval();
    pr.changes("// second")
        .hears("ada", "/yoke approve")
        .refused(&pr.approval())
        .awaits_approval();
    pr.approved_by("ada").accepted().is_green();
}

#[test]
fn a_named_commit_may_be_approved_before_the_gate_has_run() {
    let story = Story::planned();
    story
        .propose()
        .approved_by("ada")
        .accepted()
        .is_green()
        .is_settled();
}

#[test]
fn the_commit_must_be_long_enough_and_this_pull_requests() {
    let story = Story::planned();
    let pr = story.propose().gate();
    pr.hears("ada", &format!("/yoke approve {}", &pr.head()[..11]))
        .refused("12 digits");
    pr.hears(
        "ada",
        &format!("/yoke approve {}", story.tip("main").unwrap()),
    )
    .refused("not a head");
    pr.hears("ada", "/yoke approve once the tests are in")
        .refused("Only a commit")
        .awaits_approval();
    pr.hears(
        "ada",
        &format!("/yoke approve {}", pr.head().to_uppercase()),
    )
    .is_green();
}

#[test]
fn an_approval_does_not_pass_a_bounce() {
    let story = Story::planned();
    story
        .propose_on(BRANCH, &[(THEIRS, "// mine\n")])
        .gate()
        .approved_by("olga")
        .is_bounced("scope/contested");
}

#[test]
fn an_edited_or_deleted_comment_does_not_count() {
    let story = Story::planned();
    let pr = story.propose().gate();
    story.edit_comment(story.comment(1, "ada", "Looks odd."), &pr.approval());
    pr.gate().refused("edited").awaits_approval();

    pr.approved_by("ada").is_green();
    story.edit_comment(pr.last_comment().id, &format!("{}\nThanks.", pr.approval()));
    pr.gate().awaits_approval().approved_by("ada").is_green();
    story.delete_comment(pr.last_comment().id);
    pr.gate().awaits_approval();
}

#[test]
fn permission_is_looked_up_at_each_run_and_association_means_nothing() {
    let story = Story::planned();
    story
        .state()
        .associations
        .insert("rita".into(), "MEMBER".into());
    story.set_role("tom", "triage");
    story.set_role("max", "maintain");
    story.set_role("helper[bot]", "write");
    let pr = story.propose().gate();
    for who in ["rita", "tom", "stranger"] {
        pr.approved_by(who).refused("write permission");
    }
    pr.approved_by("helper[bot]")
        .refused("bot")
        .approved_by("ghost")
        .awaits_approval();
    story.skim();
    pr.approved_by("max").is_green();
    story.set_role("max", "read");
    pr.gate().awaits_approval();
}

#[test]
fn a_refused_approval_does_not_wake_when_its_giver_is_promoted() {
    let story = Story::planned();
    let pr = story
        .propose()
        .gate()
        .approved_by("rita")
        .refused("write permission");
    story.set_role("rita", "write");
    pr.gate().awaits_approval();
}

#[test]
fn authors_approve_their_own_work_only_as_the_settings_allow() {
    for (setting, role, allowed) in [
        ("never", "admin", false),
        ("admin", "write", false),
        ("admin", "admin", true),
        ("write", "write", true),
    ] {
        let story = Story::planned().with(&format!("approval:\n  author: {setting}\n"));
        story.set_role("agent", role);
        let pr = story.propose().gate().approved_by("Agent");
        if allowed {
            pr.is_green();
            assert_eq!(story.record(TASK).last().unwrap()["own"], true);
        } else {
            pr.refused("own pull request").awaits_approval();
        }
    }
}

#[test]
fn a_review_approves_until_it_is_dismissed() {
    let story = Story::planned();
    let pr = story
        .propose()
        .gate()
        .reviewed_by("rita", "APPROVED")
        .reviewed_by("ada", "COMMENTED");
    pr.reviewed_by("ada", "PENDING").awaits_approval();
    let review = story.review(1, "ada", "APPROVED");
    pr.gate().has_status("success", "ada").is_settled();
    story.dismiss(review);
    pr.gate().awaits_approval();
}

#[test]
fn a_request_for_changes_holds_across_pushes_until_its_giver_relents() {
    let story = Story::planned();
    let pr = story
        .propose()
        .gate()
        .approved_by("ada")
        .reviewed_by("rita", "CHANGES_REQUESTED")
        .is_green();
    pr.reviewed_by("bob", "CHANGES_REQUESTED")
        .has_status("pending", "bob")
        .shows("dismisses their review");
    pr.changes("// better")
        .approved_by("ada")
        .reviewed_by("bob", "COMMENTED")
        .has_status("pending", "bob");
    pr.reviewed_by("bob", "APPROVED").is_green();
}

#[test]
fn a_review_that_github_moves_to_a_later_commit_does_not_approve_it() {
    for recorded in [true, false] {
        let story = Story::planned();
        let pr = story.propose().gate();
        story.review(1, "ada", "APPROVED");
        if recorded {
            pr.gate().is_green();
        }
        story.push(BRANCH, "Tidy", &[("src/a.rs", &source(&[(5, "// evil")]))]);
        story.rebase(1);
        pr.gate().awaits_approval().is_settled();
    }
}

#[test]
fn a_review_survives_a_clean_rebase_once_it_is_recorded() {
    for recorded in [true, false] {
        let story = Story::planned();
        let pr = story.propose().gate();
        story.review(1, "ada", "APPROVED");
        if recorded {
            pr.gate();
        }
        story.rebase(1);
        // A review that GitHub moved before any run saw it may have been of a version that is gone.
        if recorded {
            pr.gate().is_green()
        } else {
            pr.gate().awaits_approval().shows("does not count")
        }
        .is_settled();
    }
}

#[test]
fn a_revocation_outlives_its_deleted_comment() {
    let story = Story::planned();
    let pr = story
        .propose()
        .gate()
        .approved_by("ada")
        .reviewed_by("olga", "APPROVED");
    pr.hears("rita", "/yoke revoke")
        .refused("write permission")
        .is_green();
    pr.hears("bob", "/yoke revoke").accepted().awaits_approval();
    story.delete_comment(pr.last_comment().id);
    story.rebase(1);
    pr.gate().awaits_approval().approved_by("ada").is_green();
}

#[test]
fn a_revocation_that_lands_as_green_is_posted_is_caught_by_the_second_look() {
    let story = Story::bare();
    let pr = story.propose().gate();
    let revoke = Fault::before(|hub| _ = hub.comment(1, "bob", "/yoke revoke"));
    story.on(
        When::next("POST", &format!("/statuses/{}", pr.head())),
        revoke,
    );
    pr.approved_by("ada").awaits_approval();
    assert_eq!(story.heal(), 0);
}

#[test]
fn a_revocation_takes_green_from_an_earlier_head_that_is_pushed_back() {
    let story = Story::planned();
    let pr = story.propose().gate().approved_by("ada").is_green();
    let approved = pr.head();
    story.rebase(1);
    pr.gate()
        .is_green()
        .hears("ada", "/yoke revoke")
        .awaits_approval();
    // Between this push and its run, only the old status stands between the agent and the merge.
    story.set_branch(BRANCH, &approved);
    assert!(story.may_merge(1).is_err());
}

#[test]
fn a_comment_whose_update_time_moved_without_an_edit_still_counts() {
    let story = Story::planned();
    let pr = story.propose().gate();
    story.comment(1, "ada", &pr.approval());
    story.state().comments.last_mut().unwrap().updated_at += 1;
    pr.gate().accepted().is_green().is_settled();

    let refusal = serde_json::json!({ "errors": [{ "type": "RATE_LIMITED", "message": "Later" }] });
    story.on(
        When::next("POST", "/graphql").always(),
        Fault::Reply(yoke_testkit::http::Response::json(200, &refusal)),
    );
    pr.gate().has_status("error", "Later");
    story.heal();
    pr.gate().is_green();
}

#[test]
fn a_hold_that_is_edited_into_a_comment_counts_once_and_from_then_on() {
    for earlier in ["Looks odd.", "/yoke revok", "/yoke status", "/yoke review"] {
        let story = Story::planned();
        let pr = story.propose().gate().hears("bob", earlier);
        let id = pr.last_comment().id;
        pr.approved_by("ada").is_green();
        story.edit_comment(id, "/yoke revoke");
        pr.gate()
            .awaits_approval()
            .is_settled()
            .approved_by("ada")
            .is_green();
        story.edit_comment(id, "/yoke revoke\nIt was too early.");
        pr.gate().is_green();
        assert_eq!(
            story
                .told(TASK)
                .iter()
                .filter(|line| *line == "revoke")
                .count(),
            1,
            "{earlier}"
        );
        story.skim();
    }
}

#[test]
fn an_edit_gives_a_refused_command_no_second_chance() {
    let story = Story::planned();
    let pr = story
        .propose()
        .gate()
        .hears("ada", "/yoke aprove")
        .refused("new comment");
    story.edit_comment(pr.last_comment().id, &pr.approval());
    pr.is_settled()
        .awaits_approval()
        .approved_by("ada")
        .hears("rita", "/yoke revok")
        .refused("no command");
    story.edit_comment(pr.last_comment().id, "/yoke revoke");
    pr.is_settled().is_green();
}
