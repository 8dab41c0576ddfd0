//! The entry point on payloads that GitHub really sent, and on broken ones.

use crate::story::{BRANCH, Story, TASK, THEIRS, tasks};
use serde_json::{Value, json};
use yoke_testkit::github::{Event, Method, Options};

/// A real payload with these values replaced. The rest still describes some other repository's
/// pull request, which the gate must not believe.
fn real(name: &str, changes: &[(&str, Value)]) -> Event {
    let text = std::fs::read(yoke_testkit::shared(&format!("github/events/{name}.json"))).unwrap();
    let mut payload: Value = serde_json::from_slice(&text).unwrap();
    for (pointer, value) in changes {
        *payload.pointer_mut(pointer).unwrap() = value.clone();
    }
    Event {
        name: name.split('.').next().unwrap().to_owned(),
        payload,
    }
}

#[test]
#[ignore = "needs ../shared"]
fn real_payloads_take_a_pull_request_from_opened_to_merged() {
    let story = Story::set(
        Options {
            tls: true,
            ..Options::default()
        },
        &tasks(),
    );
    let pr = story.propose_on(BRANCH, &[(THEIRS, "// mine\n")]);
    let this = [("/pull_request/number", json!(1))];
    let refused = || assert!(story.merge(1, "ada", Method::Merge).is_err());
    refused();

    story.deliver(&real("pull_request.opened", &this));
    pr.is_bounced("scope/contested");
    refused();

    pr.start_over(&[("src/a.rs", "// fixed\n")]);
    story.deliver(&real("pull_request.synchronize", &this));
    story.review(1, "bob", "COMMENTED");
    story.deliver(&real("pull_request_review.submitted", &this));
    story.deliver(&real(
        "issue_comment.created.on-pr",
        &[
            ("/issue/number", json!(1)),
            ("/comment/body", json!(pr.approval())),
        ],
    ));
    pr.awaits_approval();
    refused();

    story.comment(1, "ada", "/yoke approve");
    story.deliver(&real(
        "issue_comment.created.on-pr",
        &[
            ("/issue/number", json!(1)),
            ("/comment/body", json!("/yoke approve")),
        ],
    ));
    story.merge(1, "ada", Method::Merge).unwrap();
    story.deliver(&real("pull_request.closed.merged", &this));
    assert_eq!(
        story.told(TASK),
        ["bounce", "pass", "approve", "merge approved"]
    );
    assert!(yoke_testkit::cloverleaf::assert_valid_tree(&story.git_dir(), "main") >= 12);
    story.verify();
}

#[test]
#[ignore = "needs ../shared"]
fn every_other_real_payload_wakes_what_it_should() {
    let story = Story::set(
        Options {
            default_branch: "master",
            ..Options::default()
        },
        &tasks(),
    );
    let pr = story.propose();
    assert_eq!(
        story
            .deliver(&real("issue_comment.created", &[]))
            .requests
            .len(),
        0
    );
    let unseen = story.save();
    let head = json!(pr.head());
    let wakers = [
        real(
            "workflow_run.completed",
            &[("/workflow_run/head_sha", head.clone())],
        ),
        real(
            "workflow_run.completed.no-pull-requests",
            &[("/workflow_run/head_sha", head.clone())],
        ),
        real("check_run.rerequested", &[("/check_run/head_sha", head)]),
        real("push", &[]),
    ];
    for event in wakers {
        story.restore(&unseen);
        story.deliver(&event);
        pr.awaits_approval();
    }

    pr.approved_by("ada");
    let group = story.enqueue(&[1]).unwrap();
    let named = [
        ("/merge_group/head_sha", json!(group.head)),
        (
            "/merge_group/head_ref",
            json!(format!("refs/heads/{}", group.branch)),
        ),
    ];
    story.deliver(&real("merge_group.checks_requested", &named));
    assert_eq!(story.status(&group.head, "yoke").unwrap().state, "success");

    story.close(1);
    story.deliver(&real(
        "pull_request.closed",
        &[("/pull_request/number", json!(1))],
    ));
    assert_eq!(story.told(TASK).last().unwrap(), "closed");
}

#[test]
fn a_payload_in_no_shape_is_a_clear_error_and_an_unknown_event_is_none() {
    let story = Story::bare();
    for name in [
        "pull_request",
        "issue_comment",
        "workflow_run",
        "merge_group",
        "push",
    ] {
        for payload in [
            json!({}),
            json!([]),
            json!({ "pull_request": { "number": "1" } }),
        ] {
            story
                .attempt(&Event {
                    name: name.into(),
                    payload,
                })
                .ran
                .exits(2)
                .says("GITHUB_EVENT_PATH");
        }
    }
    assert_eq!(
        story
            .deliver(&story.event("star", json!({})))
            .requests
            .len(),
        0
    );
}
