//! What the gate does when GitHub fails it. `histories` tries each request in turn.

use crate::story::{STATE, Story, TASK, THEIRS};
use std::time::Duration;
use yoke_testkit::github::{Fault, When};

#[test]
fn a_write_whose_reply_was_lost_happens_once() {
    for fault in [Fault::LoseReply, Fault::FailAfter(502)] {
        let story = Story::planned();
        let pr = story.propose().changes("// first");
        story.delete_comment(pr.summaries()[0].id);
        story.comment(1, "ada", "/yoke status");
        for (method, target) in [
            ("PATCH", "/git/refs/"),
            ("POST", "/reviews"),
            ("POST", "/check-runs"),
        ] {
            story.on(When::next(method, target), fault.clone());
        }
        story.on(When::next("POST", "/issues/1/comments").times(2), fault);
        pr.pushes(&[("src/a.rs", &story.leak()), (THEIRS, "// mine\n")])
            .is_escalated("secret/")
            .replied("Escalated")
            .is_settled();
        assert_eq!(story.heal(), 0);
        assert_eq!(story.told(TASK), ["pass", "escalate"]);
        assert_eq!(
            (pr.inline().len(), story.commits(None, STATE).len()),
            (1, 2)
        );
    }
}

#[test]
fn a_short_rate_limit_is_waited_out() {
    let story = Story::planned();
    story.on(When::next("GET", "/pulls/1"), Fault::RateLimit(1));
    story.on(
        When::next("POST", "/issues/1/comments"),
        Fault::SecondaryLimit(Some(1)),
    );
    story.propose().gate().awaits_approval().shows("Passed");
    assert_eq!(story.heal(), 0);
}

#[test]
fn a_long_rate_limit_ends_the_run_and_says_so() {
    let story = Story::planned();
    let pr = story.propose();
    story.state().hourly_limit = Some(2);
    let run = story.attempt(&pr.event());
    assert!(
        run.requests
            .iter()
            .filter(|request| request.status == 403)
            .count()
            == 1,
        "{}",
        run.told()
    );
    run.ran.exits(2).says("rate limit");
    assert_eq!(pr.state(), "none");
}

#[test]
fn what_could_not_be_read_is_never_green() {
    let story = Story::planned();
    let pr = story.propose().gate().approved_by("ada");
    let green = story.save();
    for target in [
        "/issues/1/comments",
        "/pulls/1/reviews",
        "/permission",
        "/info/refs",
    ] {
        story.restore(&green);
        story.on(When::next("GET", target).always(), Fault::Fail(400));
        story.attempt(&pr.event());
        assert_eq!(pr.state(), "error", "{target}");
        story.heal();
        pr.gate().is_green();
    }
}

#[test]
fn the_status_is_posted_even_if_nothing_else_can_be() {
    let story = Story::planned();
    let pr = story.propose().gate().approved_by("ada");
    for (method, target) in [
        ("PATCH", "/issues/comments"),
        ("POST", "/check-runs"),
        ("PATCH", "/check-runs"),
        ("POST", "/reactions"),
    ] {
        story.on(When::next(method, target).always(), Fault::Fail(422));
    }
    story.attempt(&story.comment_event(story.comment(1, "bob", "/yoke reject no")));
    assert_eq!(pr.state(), "failure");
}

#[test]
fn a_status_that_cannot_be_posted_fails_the_job() {
    let story = Story::planned();
    let pr = story.propose();
    story.on(
        When::next("POST", &format!("/statuses/{}", pr.head())).always(),
        Fault::Fail(422),
    );
    story.attempt(&pr.event()).ran.exits(2);
}

#[test]
fn a_green_status_that_lands_after_a_rejection_is_taken_back_by_its_own_run() {
    let story = Story::planned();
    let pr = story.propose().gate();
    let approved = story.comment_event(story.comment(1, "ada", &pr.approval()));
    story.set_env("YOKE_HTTP_TIMEOUT", "2");
    let green = When::next("POST", &format!("/statuses/{}", pr.head()));
    story.overtake(green, &approved, || {
        // Longer than any other request is awaited.
        std::thread::sleep(Duration::from_secs(3));
        story.set_env("YOKE_HTTP_TIMEOUT", "12");
        pr.hears("bob", "/yoke reject no").is_bounced("hold/");
    });
    let statuses = story.state().statuses.clone();
    let on_head = statuses.iter().filter(|status| status.commit == pr.head());
    let states: Vec<_> = on_head.map(|status| &status.state).collect();
    assert_eq!(states, ["pending", "failure", "success", "failure"]);
}
