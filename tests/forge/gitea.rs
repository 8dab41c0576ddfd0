//! The client against a real Gitea, whose pages hold three items.

use crate::gitea_server::{Repository, eventually};
use crate::support::*;
use serde_json::{Value, json};
use yoke_core::change::Change;
use yoke_core::domain::{CommitSha, Login, Permission, ReviewState};
use yoke_forge::{Committed, PullQuery, Reaction, ReadOnly, StatusState};

#[test]
#[ignore = "needs Gitea"]
fn comments_reviews_and_statuses_are_posted_and_read_back() {
    let repo = Repository::create("conversation");
    let head = CommitSha::from(repo.add("main", "work", &[("a.txt", "one\ntwo\nthree\n")]));
    repo.open("work", "WIP: Add a");
    let forge = repo.connect("gate");
    let pull = forge.pull(1).unwrap();
    assert_eq!(
        (
            &pull.head,
            pull.draft,
            pull.fork,
            pull.default_branch.as_str()
        ),
        (&head, true, None, "main")
    );

    let summary = forge.post_comment(1, "Summary").unwrap();
    let copies = [0; 4].map(|_| repo.comment(1, "agent", "Summary"));
    // Gitea's times are whole seconds.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    for _ in 0..2 {
        forge.react(copies[0], Reaction::Accepted).unwrap();
    }
    let reactions = repo.api(
        "owner",
        "GET",
        &format!("/issues/comments/{}/reactions", copies[0]),
        Value::Null,
    );
    assert_eq!(reactions.as_array().unwrap().len(), 1);
    forge.edit_comment(summary.id, "Edited").unwrap();
    let comments: Vec<_> = forge
        .comments(1)
        .unwrap()
        .into_iter()
        .map(|each| (each.mine, each.edited))
        .collect();
    assert_eq!(
        comments,
        [
            (true, true),
            (false, false),
            (false, false),
            (false, false),
            (false, false)
        ]
    );

    forge
        .post_review(1, &head, "Findings", &[inline(1, 1), inline(2, 3)])
        .unwrap();
    let review = |login, event| {
        let comments = json!([{ "path": "a.txt", "new_position": 1, "body": "Theirs" }]);
        repo.api(
            login,
            "POST",
            "/pulls/1/reviews",
            json!({ "event": event, "body": "Words", "comments": comments }),
        )
    };
    review("agent", "COMMENT");
    let held = review("owner", "REQUEST_CHANGES");
    assert_eq!(
        forge.reviews(1).unwrap()[2].state,
        ReviewState::ChangesRequested
    );
    repo.api(
        "owner",
        "POST",
        &format!("/pulls/1/reviews/{}/dismissals", held["id"]),
        json!({ "message": "Done" }),
    );
    review("owner", "APPROVED");
    review("agent", "PENDING");
    let reviews = forge.reviews(1).unwrap();
    let states: Vec<_> = reviews.iter().map(|review| review.state).collect();
    assert_eq!(
        states,
        [
            ReviewState::Commented,
            ReviewState::Commented,
            ReviewState::Dismissed,
            ReviewState::Approved
        ]
    );
    assert_eq!(reviews[3].commit.as_ref(), Some(&head));

    let first = forge
        .inline_comments(1)
        .unwrap()
        .into_iter()
        .find(|each| each.body == "About line 1")
        .unwrap();
    forge.edit_inline_comment(first.id, "Resolved").unwrap();
    let posted = repo.api(
        "owner",
        "GET",
        &format!("/pulls/1/reviews/{}/comments", reviews[0].id),
        Value::Null,
    );
    let place = |each: &Value| format!("{} {}", each["position"], each["body"]);
    let mut posted: Vec<_> = posted.as_array().unwrap().iter().map(place).collect();
    posted.sort();
    assert_eq!(posted, [r#"1 "Resolved""#, r#"3 "About line 2""#]);
    assert_eq!(forge.inline_comments(1).unwrap().len(), 2);

    assert_eq!(forge.statuses(&head).unwrap(), []);
    for state in [
        StatusState::Pending,
        StatusState::Success,
        StatusState::Error,
        StatusState::Failure,
    ] {
        forge.set_status(&head, &status(state)).unwrap();
    }
    assert_eq!(
        forge.statuses(&head).unwrap(),
        [status(StatusState::Failure)]
    );
}

#[test]
#[ignore = "needs Gitea"]
fn permissions_and_teams_are_read_and_refusals_name_the_remedy() {
    let repo = Repository::create("people");
    let forge = repo.connect("gate");
    let permissions = ["owner", "gate", "agent", "stranger"]
        .map(|login| forge.permission(&login.into()).unwrap());
    assert_eq!(
        permissions,
        [
            Permission::Admin,
            Permission::Admin,
            Permission::Write,
            Permission::None
        ]
    );
    fails(
        repo.connect("agent").permission(&"owner".into()),
        "make the token's account one",
    );

    assert_eq!(
        repo.gitea
            .call("owner", "POST", "/orgs", json!({ "username": "acme" }))
            .0,
        201
    );
    let team = json!({ "name": "Core", "permission": "write", "units": ["repo.code"] });
    let team = repo.gitea.call("owner", "POST", "/orgs/acme/teams", team).1["id"].take();
    repo.gitea.call(
        "owner",
        "PUT",
        &format!("/teams/{team}/members/gate"),
        Value::Null,
    );
    assert_eq!(forge.team("@acme/core").unwrap(), ["gate"].map(Login::from));
    fails(forge.team("acme/missing"), "there is no team");

    repo.api(
        "owner",
        "PUT",
        "/collaborators/agent",
        json!({ "permission": "read" }),
    );
    let reader = repo.connect("agent");
    let main = tip(&*reader, "main");
    assert!(
        fails(
            reader.set_status(&main.unwrap().into(), &status(StatusState::Success)),
            "403"
        )
        .is::<ReadOnly>()
    );
    assert!(
        fails(
            commit(&*reader, "main", main, &[("log", b"1")]),
            "write access"
        )
        .is::<ReadOnly>()
    );
}

#[test]
#[ignore = "needs Gitea"]
fn a_merged_pull_request_keeps_its_range_after_its_branch_is_gone() {
    let repo = Repository::create("merged");
    let head = CommitSha::from(repo.add("main", "work", &[("a.txt", "a\n")]));
    let forge = repo.connect("gate");
    for _ in 0..2 {
        assert_eq!(
            forge
                .open_pull("work", "main", "Add a", "Body")
                .unwrap()
                .number,
            1
        );
    }
    repo.add("main", "main", &[("b.txt", "b\n")]);
    repo.merge(1, "merge").unwrap();
    let pull = eventually("the merge shows", || {
        Some(forge.pull(1).unwrap()).filter(|pull| pull.merge.is_some())
    });
    assert_eq!(
        (&pull.head, pull.proposal.branch.as_str(), pull.open),
        (&head, "work", false)
    );
    let (base, merge) = (oid(&pull.base_commit), pull.merge.unwrap());
    forge.fetch_range(Some(1), base, oid(&head)).unwrap();
    assert_eq!(
        Vec::from_iter(
            Change::between(forge.repo(), base, oid(&head))
                .unwrap()
                .paths()
        ),
        ["a.txt"]
    );
    assert_eq!(merge.by.unwrap().login.as_str(), "owner");

    // The branch's name is used again.
    repo.add("main", "work", &[("c.txt", "c\n")]);
    let branch = PullQuery::Branch {
        owner: "owner".into(),
        branch: "work".into(),
    };
    for query in [
        PullQuery::Commit(merge.commit.unwrap()),
        PullQuery::Closed(5),
        branch,
    ] {
        assert_eq!(
            Vec::from_iter(
                forge
                    .find_pulls(&query)
                    .unwrap()
                    .iter()
                    .map(|pull| &pull.head)
            ),
            [&head]
        );
    }
}

#[test]
#[ignore = "needs Gitea"]
fn a_forks_head_is_fetched_from_the_base_repository() {
    let repo = Repository::create("forked");
    repo.api("agent", "POST", "/forks", json!({}));
    let fork = Repository {
        gitea: repo.gitea.clone(),
        name: "agent/forked".into(),
    };
    let head = CommitSha::from(fork.add("main", "work", &[("a.txt", "a\n")]));
    repo.open("agent:work", "Add a");
    let forge = repo.connect("gate");
    let found = forge
        .find_pulls(&PullQuery::Branch {
            owner: "agent".into(),
            branch: "work".into(),
        })
        .unwrap();
    assert_eq!(
        (&found[0].head, found[0].fork.as_deref()),
        (&head, Some("agent/forked"))
    );
    let base = tip(&*forge, "main").unwrap();
    forge.fetch_range(Some(1), base, oid(&head)).unwrap();
    assert_eq!(
        Vec::from_iter(
            Change::between(forge.repo(), base, oid(&head))
                .unwrap()
                .paths()
        ),
        ["a.txt"]
    );
}

#[test]
#[ignore = "needs Gitea"]
fn state_commits_race_safely_and_meet_protection() {
    let repo = Repository::create("state");
    for branch in ["main", "yoke/state"] {
        race(4, branch, || repo.connect("gate"));
    }
    let forge = repo.connect("gate");
    let files: [(&str, &[u8]); 2] = [("a/b/é.png", b"\0\xff"), ("a/c.json", b"{}\r\n")];
    let Committed::Done(new) = commit(&*forge, "main", tip(&*forge, "main"), &files).unwrap()
    else {
        panic!()
    };
    let reader = repo.connect("agent");
    assert_eq!(tip(&*reader, "main"), Some(new));
    assert_eq!(file(&*reader, new, files[0].0).unwrap().1, files[0].1);
    assert!(file(&*reader, new, "README.md").is_some());

    repo.protect(false);
    assert_eq!(
        forge.branch_rules("main").unwrap().required_statuses,
        ["yoke"]
    );
    let refused = commit(&*forge, "main", tip(&*forge, "main"), &[("log", b"1")]).unwrap();
    assert!(
        matches!(&refused, Committed::Refused(reason) if reason.contains("protected branch")),
        "{refused:?}"
    );
}
