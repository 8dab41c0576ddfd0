//! State commits on GitHub: compare-and-swap, races and protection.

use crate::support::*;
use serde_json::json;
use yoke_forge::{Committed, NewCommit, StatusState};
use yoke_testkit::github::{Fault, GitHub, Protection, When};
use yoke_testkit::http::Response;

#[test]
fn bytes_modes_and_other_files_survive_a_commit() {
    let hub = GitHub::start(&[]);
    let edit = |path: &str, mode| (path.to_owned(), Some((mode, b"README.md".to_vec())));
    hub.push_edits(
        "main",
        "Modes",
        &[edit("run.sh", 0o100755), edit("link", 0o120000)],
    );
    let forge = connect(&hub);
    let files: [(&str, &[u8]); 5] = [
        ("run.sh", b"new\n"),
        ("link", b"plain\n"),
        ("a/é b.json", "\u{feff}{}\r\n".as_bytes()),
        ("a/empty", b""),
        ("a/image.png", b"\x89PNG\0\xff"),
    ];
    let done = commit(&*forge, "main", tip(&*forge, "main"), &files).unwrap();
    assert_eq!(
        api_requests(&hub),
        4,
        "one blob, the tree, the commit and the ref"
    );
    let new = tip(&*forge, "main").unwrap();
    assert_eq!(done, Committed::Done(new));
    for (path, bytes) in files {
        let mode = if path == "run.sh" { 0o100755 } else { 0o100644 };
        assert_eq!(file(&*forge, new, path), Some((mode, bytes.to_vec())));
    }
    assert!(file(&*forge, new, "README.md").is_some() && hub.state().signed.contains(&new));
}

#[test]
fn a_lost_race_is_told_from_protection_by_the_branch_and_not_by_the_words() {
    let refusal = |words: &str| Fault::Reply(Response::json(422, &json!({ "message": words })));
    let hub = GitHub::start(&[]);
    let forge = connect(&hub);
    let parent = tip(&*forge, "main");
    hub.on(
        When::next("PATCH", "/git/refs"),
        refusal("Update is not a fast forward"),
    );
    assert!(matches!(
        commit(&*forge, "main", parent, &[("log", b"1")]).unwrap(),
        Committed::Refused(_)
    ));

    let theirs = hub.push("main", "Meanwhile", &[("b.txt", "b\n")]);
    hub.on(
        When::next("PATCH", "/git/refs"),
        refusal("Protected branch update failed"),
    );
    for _ in 0..2 {
        assert_eq!(
            commit(&*forge, "main", parent, &[("log", b"1")]).unwrap(),
            Committed::Raced
        );
    }
    assert_eq!(
        commit(&*forge, "main", None, &[("log", b"1")]).unwrap(),
        Committed::Raced
    );
    assert_eq!(hub.tip("main"), Some(theirs));
}

#[test]
fn a_commit_that_landed_unheard_and_was_built_on_is_done() {
    for branch in ["main", "yoke/state"] {
        let hub = GitHub::start(&[]);
        let forge = connect(&hub);
        let parent = tip(&*forge, branch);
        hub.on(
            When::next(if parent.is_some() { "PATCH" } else { "POST" }, "/git/refs"),
            Fault::LoseReply,
        );
        let build_on = move |hub: &yoke_testkit::github::Hub| {
            drop(hub.push(branch, "Next", &[("b.txt", "b\n")]))
        };
        hub.on(
            When::next("POST", "git-upload-pack"),
            Fault::before(build_on),
        );
        let done = commit(&*forge, branch, parent, &[("log", b"1")]).unwrap();
        let commits = hub.commits(None, branch);
        assert_eq!(done, Committed::Done(oid(&commits[commits.len() - 2].0)));
    }
}

#[test]
fn a_commit_that_was_lost_while_another_landed_has_raced() {
    let hub = GitHub::start(&[]);
    let forge = connect(&hub);
    let parent = tip(&*forge, "main");
    hub.push("main", "Meanwhile", &[("b.txt", "b\n")]);
    hub.on(When::next("PATCH", "/git/refs"), Fault::Drop);
    assert_eq!(
        commit(&*forge, "main", parent, &[("log", b"1")]).unwrap(),
        Committed::Raced
    );
}

#[test]
fn a_required_status_is_set_before_the_branch_moves() {
    for classic in [false, true] {
        let hub = GitHub::start(&[]);
        hub.protect(
            "main",
            Protection {
                classic,
                ..Protection::requiring("yoke")
            },
        );
        let forge = connect(&hub);
        let parent = tip(&*forge, "main");
        let refused = commit(&*forge, "main", parent, &[("log", b"1")]).unwrap();
        assert!(
            matches!(refused, Committed::Refused(reason) if reason.contains("Required status check"))
        );

        let (files, green) = (
            [("log".to_owned(), b"1".to_vec())].into(),
            status(StatusState::Success),
        );
        let new = NewCommit {
            branch: "main",
            parent,
            create: false,
            message: "M",
            files: &files,
            status: Some(&green),
        };
        assert_eq!(
            forge.commit(&new).unwrap(),
            Committed::Done(oid(&hub.tip("main").unwrap()))
        );
    }
}

#[test]
fn racing_clients_lose_nothing() {
    let hub = GitHub::start(&[]);
    let handle = (*hub).clone();
    race(6, "yoke/state", || connect(&handle));
}
