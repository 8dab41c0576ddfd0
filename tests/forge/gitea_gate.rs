//! The whole gate on a real Gitea with branch protection.

use crate::gitea_server::{Repository, eventually};
use serde_json::Value;
use yoke_testkit::cloverleaf::{task, tree};
use yoke_testkit::{Ran, Scratch, live_key, yoke};

pub(crate) fn gate(repo: &Repository, number: u64) -> Ran {
    gate_on(repo, "--pr", number)
}

pub(crate) fn gate_on(repo: &Repository, flag: &str, number: u64) -> Ran {
    let folder = Scratch::folder();
    let yoke = yoke!(&folder)
        .env("GITHUB_SERVER_URL", &repo.gitea.url)
        .env("GITHUB_TOKEN", repo.gitea.token("gate"));
    let ran = yoke.run(&[
        "gate",
        "--forge",
        "gitea",
        "--repo",
        &repo.name,
        flag,
        &number.to_string(),
    ]);
    ran.exits(0)
        .never_says(repo.gitea.token("gate"))
        .never_says("Could not")
}

fn list(repo: &Repository, path: &str) -> Vec<Value> {
    repo.api("owner", "GET", path, Value::Null)
        .as_array()
        .unwrap()
        .clone()
}

pub(crate) fn state(repo: &Repository, head: &str) -> Value {
    repo.api(
        "owner",
        "GET",
        &format!("/commits/{head}/status"),
        Value::Null,
    )["state"]
        .take()
}

pub(crate) fn file(repo: &Repository, branch: &str, path: &str) -> String {
    let forge = repo.connect("owner");
    let (_, bytes) =
        crate::support::file(&*forge, crate::support::tip(&*forge, branch).unwrap(), path).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[track_caller]
fn merge_is_refused(repo: &Repository, number: u64) {
    let reason = repo.merge(number, "squash").unwrap_err();
    assert!(reason.contains("status checks"), "{reason}");
}

#[test]
#[ignore = "needs Gitea"]
fn the_merge_is_refused_then_approved_allowed_and_recorded() {
    let repo = Repository::create("story");
    let files = tree(&[task("DEMO-001", &["a.txt"])]);
    repo.add(
        "main",
        "main",
        &Vec::from_iter(
            files
                .iter()
                .map(|(path, text)| (path.as_str(), text.as_str())),
        ),
    );
    repo.protect(true);
    let head = repo.add("main", "cloverleaf/DEMO-001", &[("a.txt", "a\n")]);
    let number = repo.open("cloverleaf/DEMO-001", "Add a");
    merge_is_refused(&repo, number);

    gate(&repo, number);
    assert_eq!(state(&repo, &head), "pending");
    merge_is_refused(&repo, number);

    repo.comment(number, "agent", &format!("/yoke approve {head}"));
    gate(&repo, number);
    merge_is_refused(&repo, number);

    repo.comment(number, "owner", &format!("/yoke approve {head}"));
    gate(&repo, number);
    assert_eq!(state(&repo, &head), "success");

    let everything = || {
        (
            list(&repo, "/issues/1/comments"),
            file(&repo, "yoke/state", ".cloverleaf/yoke/DEMO-001.jsonl"),
        )
    };
    let before = everything();
    gate(&repo, number);
    assert_eq!(everything(), before, "a second run changes nothing");
    assert_eq!(
        before
            .0
            .iter()
            .filter(|comment| comment["user"]["login"] == "gate")
            .count(),
        2,
        "a summary, a refusal"
    );

    repo.merge(number, "squash").unwrap();
    eventually("the merge shows", || {
        (repo.api("owner", "GET", "/pulls/1", Value::Null)["merged"] == true).then_some(())
    });
    gate(&repo, number);
    let task: Value =
        serde_json::from_str(&file(&repo, "main", ".cloverleaf/tasks/DEMO-001.json")).unwrap();
    assert_eq!(task["status"], "merged");
    let record = file(&repo, "main", ".cloverleaf/yoke/DEMO-001.jsonl");
    let last = record.lines().last().unwrap();
    assert!(
        last.contains("\"merge\"") && last.contains("owner") && !last.contains("bypass"),
        "{record}"
    );
}

#[test]
#[ignore = "needs Gitea"]
fn a_secret_gets_no_inline_comment_and_a_review_approves_where_main_takes_no_push() {
    let repo = Repository::create("locked");
    repo.add("main", "main", &[(".cloverleaf/README.md", "The trail.\n")]);
    repo.protect(false);
    let key = live_key();
    let leaky = repo.add(
        "main",
        "leaky",
        &[("pay.py", &format!("import os\nkey = \"{key}\"\n"))],
    );
    let number = repo.open("leaky", "Pay");
    for _ in 0..2 {
        gate(&repo, number).never_says(&key);
    }
    assert_eq!(state(&repo, &leaky), "failure");
    merge_is_refused(&repo, number);
    // Gitea would keep the hunk of an inline comment, and the key with it.
    assert_eq!(list(&repo, "/pulls/1/reviews").len(), 0);
    assert!(!file(&repo, "yoke/state", ".cloverleaf/yoke/PR-1.jsonl").contains(&key));

    let head = repo.add("main", "clean", &[("notes.txt", "Notes\n")]);
    let number = repo.open("clean", "Notes");
    gate(&repo, number);
    repo.api(
        "owner",
        "POST",
        "/pulls/2/reviews",
        serde_json::json!({ "event": "APPROVED", "commit_id": head }),
    );
    gate(&repo, number);
    repo.merge(number, "merge").unwrap();
}

#[test]
#[ignore = "needs Gitea"]
fn a_push_makes_an_author_and_update_branch_does_not() {
    let repo = Repository::create("authors");
    repo.add("main", "work", &[("a.txt", "a\n")]);
    let number = repo.open("work", "Work");
    // The timeline gets its second page.
    for _ in 0..50 {
        repo.comment(number, "agent", "Chatter");
    }
    let forge = repo.connect("gate");
    let owner_approves_after = |pushes: usize| {
        let head = eventually("the push is in the timeline", || {
            let pull = forge.pull(number).unwrap();
            let log = forge.pushes(&pull).unwrap().unwrap().newest_first;
            (log.len() == pushes && log[0].after == pull.head.oid().unwrap()).then_some(pull.head)
        });
        gate(&repo, number);
        repo.comment(number, "owner", &format!("/yoke approve {head}"));
        gate(&repo, number);
        state(&repo, &head)
    };

    repo.add("main", "main", &[("b.txt", "b\n")]);
    eventually("the branch can be updated", || {
        let path = format!("/repos/{}/pulls/{number}/update", repo.name);
        let (status, _) = repo.gitea.call("owner", "POST", &path, Value::Null);
        (status == 200).then_some(())
    });
    assert_eq!(owner_approves_after(2), "success");

    let file = serde_json::json!({ "branch": "work", "content": "Ywo=" });
    repo.api("owner", "POST", "/contents/c.txt", file);
    assert_eq!(owner_approves_after(3), "pending");
}

#[test]
#[ignore = "needs Gitea"]
fn settings_extend_another_repository_and_a_rule_lets_documentation_merge() {
    let (policy, repo) = (Repository::create("policy"), Repository::create("extends"));
    let shared = "approval:\n  unattended:\n    - {name: docs, changes: [docs]}\n";
    let commit = policy.add("main", "team", &[(".yoke/gate.yaml", shared)]);
    let own = format!("extends: {}@team\n", policy.name);
    repo.add("main", "main", &[(".yoke/gate.yaml", &own)]);
    let head = repo.add("main", "guide", &[("docs/guide.md", "# Guide\n")]);
    let number = repo.open("guide", "Add a guide");
    gate(&repo, number)
        .says("by the rule `docs`")
        .says(&commit[..12]);
    assert_eq!(state(&repo, &head), "success");
}
