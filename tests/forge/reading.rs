//! What the client reads, and what that costs.

use crate::support::*;
use serde_json::json;
use yoke_core::domain::{CommitSha, Permission, ReviewState};
use yoke_forge::{PullQuery, StatusState};
use yoke_testkit::github::{Fault, GitHub, Method, Options, Protection, When};
use yoke_testkit::http::{Response, Server};

#[test]
fn each_read_costs_one_request_and_what_cannot_change_is_asked_once() {
    let hub = with_pull();
    let forge = connect(&hub);
    assert!(hub.take_log().is_empty());
    let pull = forge.pull(1).unwrap();
    assert_eq!(
        (pull.head.clone(), pull.fork, pull.merge, pull.open),
        (hub.head(1).into(), None, None, true)
    );
    forge.post_comment(1, "Summary").unwrap();
    assert_eq!(forge.default_branch().unwrap(), "main");
    assert!(forge.comments(1).unwrap()[0].mine);
    forge.reviews(1).unwrap();
    forge.inline_comments(1).unwrap();
    forge.statuses(&pull.head).unwrap();
    forge.check_runs(&pull.head).unwrap();
    forge
        .workflow_runs(".github/workflows/prove.yml", &pull.head)
        .unwrap();
    forge
        .fetch_range(Some(1), tip(&*forge, "main").unwrap(), oid(&pull.head))
        .unwrap();
    assert_eq!(api_requests(&hub), 8);
    for login in ["ada", "ADA"] {
        forge.permission(&login.into()).unwrap();
        forge.branch_rules("main").unwrap();
    }
    assert_eq!(api_requests(&hub), 3);
}

#[test]
fn every_list_is_read_to_its_last_page() {
    let hub = with_pull();
    hub.state().page_limit = 2;
    let (forge, head) = (connect(&hub), CommitSha::from(hub.head(1)));
    for n in 0..5 {
        hub.comment(1, "ada", &format!("Comment {n}"));
        hub.review(1, "bob", "COMMENTED");
        hub.start_run("prove.yml", "pull_request", "work");
        hub.push(&format!("other-{n}"), "More", &[("b.txt", "b\n")]);
        hub.open("ada", &format!("other-{n}"), "More");
        forge
            .post_review(1, &head, "Findings", &[inline(1, 1)])
            .unwrap();
        let context = format!("context-{n}");
        forge
            .set_status(
                &head,
                &yoke_forge::Status {
                    context,
                    ..status(StatusState::Pending)
                },
            )
            .unwrap();
        forge
            .put_check_run(
                &head,
                None,
                &yoke_forge::CheckRun {
                    name: n.to_string(),
                    ..check_run(0)
                },
            )
            .unwrap();
    }
    assert_eq!(forge.comments(1).unwrap().last().unwrap().body, "Comment 4");
    assert_eq!(forge.reviews(1).unwrap().len(), 10);
    assert_eq!(forge.inline_comments(1).unwrap().len(), 5);
    assert_eq!(forge.statuses(&head).unwrap().len(), 5);
    assert_eq!(forge.check_runs(&head).unwrap().unwrap().len(), 5);
    assert_eq!(forge.find_pulls(&PullQuery::Open).unwrap().len(), 6);
    let runs = forge.workflow_runs("prove.yml", &head).unwrap().unwrap();
    assert!(runs.len() == 5 && runs[0].id > runs[4].id && runs[0].conclusion.is_none());

    (2..=6).for_each(|number| hub.close(number));
    let closed = forge.find_pulls(&PullQuery::Closed(3)).unwrap();
    assert_eq!(
        closed.iter().map(|pull| pull.number).collect::<Vec<_>>(),
        [6, 5, 4]
    );
}

#[test]
fn a_list_that_cannot_be_read_whole_is_an_error() {
    let hub = with_pull();
    hub.state().page_limit = 1;
    for _ in 0..2 {
        hub.comment(1, "ada", "Hello");
    }
    hub.on(When::next("GET", "page=2"), Fault::Fail(404));
    fails(connect(&hub).comments(1), "HTTP 404");

    // The link names another host. Only its query is used, so the token stays with the forge.
    let stranger = Server::start(|_| Some(Response::json(200, &json!([]))));
    let endless = Response::json(200, &json!([])).header(
        "link",
        format!("<{}/x?page=2>; rel=\"next\"", stranger.url()),
    );
    hub.on(
        When::next("GET", "/comments").always(),
        Fault::Reply(endless),
    );
    fails(connect(&hub).comments(1), "more than 100 pages");
}

#[test]
fn pull_requests_are_found_by_branch_and_commit_and_show_their_merge() {
    let hub = with_pull();
    hub.push("eve:fix/a&b#c", "Fork", &[("b.txt", "b\n")]);
    hub.open("eve", "eve:fix/a&b#c", "Fork");
    let forge = connect(&hub);
    let found = forge
        .find_pulls(&PullQuery::Branch {
            owner: "eve".into(),
            branch: "fix/a&b#c".into(),
        })
        .unwrap();
    assert_eq!(
        (found.len(), found[0].fork.as_deref()),
        (1, Some("eve/widgets"))
    );
    hub.edit(2, |pull| pull.fork_deleted = true);
    assert!(forge.pull(2).unwrap().fork.is_some());
    // GitHub sends null for a deleted fork, though its own description forbids that.
    assert!(
        hub.take_violations()
            .iter()
            .all(|violation| violation.contains("reply/head/repo"))
    );

    let merged = hub.merge(1, "olga", Method::Squash).unwrap();
    assert_eq!(
        forge
            .find_pulls(&PullQuery::Commit(merged.as_str().into()))
            .unwrap()[0]
            .number,
        1
    );
    let merge = forge.pull(1).unwrap().merge.unwrap();
    assert_eq!(
        (merge.commit, merge.by.unwrap().login),
        (Some(merged.into()), "olga".into())
    );
    fails(forge.pull(99), "check the repository and the number");
}

#[test]
fn edits_bots_pending_reviews_and_roles_are_told_apart() {
    let hub = with_pull();
    let edited = hub.comment(1, "ada", "Looks fine");
    hub.edit_comment(edited, "/yoke approve");
    hub.comment(1, "helper[bot]", "/yoke approve");
    hub.review(1, "ada", "PENDING");
    let dismissed = hub.review(1, "bob", "APPROVED");
    hub.dismiss(dismissed);
    hub.review(1, "olga", "CHANGES_REQUESTED");
    let forge = connect(&hub);
    let comments: Vec<_> = forge
        .comments(1)
        .unwrap()
        .iter()
        .map(|each| (each.edited, each.author.bot))
        .collect();
    assert_eq!(comments, [(true, false), (false, true)]);
    let reviews: Vec<_> = forge
        .reviews(1)
        .unwrap()
        .iter()
        .map(|review| review.state)
        .collect();
    assert_eq!(
        reviews,
        [ReviewState::Dismissed, ReviewState::ChangesRequested]
    );

    hub.set_role("mia", "maintain");
    hub.set_role("tom", "triage");
    let permissions =
        ["olga", "mia", "tom", "stranger"].map(|login| forge.permission(&login.into()).unwrap());
    assert_eq!(
        permissions,
        [
            Permission::Admin,
            Permission::Write,
            Permission::Read,
            Permission::None
        ]
    );
    // The forge says that this is no user. Any other 404 leaves the permission unknown.
    assert_eq!(forge.permission(&"ghost".into()).unwrap(), Permission::None);
    hub.on(When::next("GET", "/permission"), Fault::Fail(404));
    fails(forge.permission(&"ada".into()), "HTTP 404");
}

#[test]
fn branch_rules_come_from_rulesets_and_classic_protection() {
    let hub = with_pull();
    hub.protect(
        "main",
        Protection {
            up_to_date: true,
            merge_queue: true,
            ..Protection::requiring("yoke")
        },
    );
    hub.protect(
        "work",
        Protection {
            classic: true,
            ..Protection::requiring("build")
        },
    );
    let forge = connect(&hub);
    let rules = forge.branch_rules("main").unwrap();
    assert_eq!(
        (rules.required_statuses, rules.up_to_date, rules.merge_queue),
        (vec!["yoke".into()], true, true)
    );
    let rules = forge.branch_rules("work").unwrap();
    assert_eq!(
        (rules.required_statuses, rules.up_to_date, rules.merge_queue),
        (vec!["build".into()], false, false)
    );
    assert!(
        forge
            .branch_rules("yoke/state")
            .unwrap()
            .required_statuses
            .is_empty()
    );
}

#[test]
fn the_clock_is_the_forges() {
    let hub = with_pull();
    hub.wait(86_400);
    let forge = connect(&hub);
    forge.pull(1).unwrap();
    assert_eq!(forge.now().as_second(), hub.state().clock);
}

#[test]
fn one_enterprise_address_gives_the_other() {
    let hub = GitHub::start_with(
        Options {
            enterprise: true,
            default_branch: "trunk",
            ..Options::default()
        },
        &[],
    );
    let with_slash = format!("{}/", hub.server_url());
    for variables in [
        &[("GITHUB_SERVER_URL", "")][..],
        &[("GITHUB_API_URL", ""), ("GITHUB_SERVER_URL", &with_slash)],
    ] {
        let forge = try_connect(&hub, variables).unwrap();
        assert_eq!(forge.default_branch().unwrap(), "trunk");
        assert_eq!(
            tip(&*forge, "trunk").map(|id| id.to_string()),
            hub.tip("trunk")
        );
    }
}

#[test]
fn bad_settings_are_named_and_never_echoed() {
    let (hub, secret) = (GitHub::start(&[]), yoke_testkit::random(20));
    let cases = [
        (
            "GITHUB_SERVER_URL",
            format!("http://me:{secret}@127.0.0.1:1"),
            "GITHUB_SERVER_URL holds a login",
        ),
        (
            "GITHUB_API_URL",
            secret.clone(),
            "GITHUB_API_URL is not a web address",
        ),
        (
            "GITHUB_TOKEN",
            format!("{secret}\n{secret}"),
            "copy it again",
        ),
        ("GITHUB_TOKEN", String::new(), "set GITHUB_TOKEN"),
        (
            "HTTPS_PROXY",
            format!("socks5://me:{secret}@127.0.0.1:1"),
            "HTTPS_PROXY is not an HTTP proxy",
        ),
        ("YOKE_HTTP_TIMEOUT", "0".into(), "a number of seconds"),
        ("YOKE_RATE_LIMIT_WAIT", "NaN".into(), "a number of seconds"),
        ("YOKE_APP_PRIVATE_KEY", secret.clone(), "without its id"),
    ];
    for (name, value, expected) in cases {
        let error = fails(try_connect(&hub, &[(name, &value)]), expected);
        assert!(!format!("{error:?}").contains(&secret));
    }
    assert!(hub.log().is_empty());
}
