//! Issues as plans, on a real Gitea.

use crate::gitea_gate::{file, gate, gate_on, state};
use crate::gitea_server::{Repository, eventually};
use serde_json::{Value, json};

const PLAN: &str = "## Acceptance criteria\n- [ ] There is an a\n\n## Files\n- a.txt\n";

#[test]
#[ignore = "needs Gitea"]
fn an_issue_is_taken_to_a_merge_and_a_changed_text_needs_the_label_again() {
    let repo = Repository::create("issues");
    let owner = |method, path: &str, body| repo.api("owner", method, path, body);
    repo.add(
        "main",
        "main",
        &[(".yoke/gate.yaml", "work: {issues: true, required: true}\n")],
    );
    repo.protect(true);
    let label = owner(
        "POST",
        "/labels",
        json!({ "name": "yoke-plan", "color": "#00aabb" }),
    )["id"]
        .take();
    owner("POST", "/issues", json!({ "title": "Add a", "body": PLAN }));
    owner("POST", "/issues", json!({ "title": "Decide" }));
    owner(
        "POST",
        "/issues/1/dependencies",
        json!({ "owner": "owner", "repo": "issues", "index": 2 }),
    );
    let head = repo.add("main", "work", &[("a.txt", "a\n")]);
    let pull = repo.open("work", "Fixes #1");
    let approve = || {
        repo.comment(pull, "owner", &format!("/yoke approve {head}"));
        gate(&repo, pull);
        assert_eq!(state(&repo, &head), "success");
    };
    let edit = |text: &str| {
        repo.api(
            "agent",
            "PATCH",
            "/issues/1",
            json!({ "body": format!("{PLAN}{text}") }),
        )
    };
    let put_label_anew = |who| {
        repo.api(who, "DELETE", "/issues/1/labels", Value::Null);
        repo.api(
            who,
            "POST",
            "/issues/1/labels",
            json!({ "labels": [label] }),
        );
    };

    gate(&repo, pull)
        .says("#1 depends on #2")
        .says("There is an a");
    owner("PATCH", "/issues/2", json!({ "state": "closed" }));
    put_label_anew("owner");
    gate(&repo, pull);
    approve();

    edit("- b.txt\n");
    gate_on(&repo, "--issue", 1).says("changed since it was recorded");
    assert_eq!(state(&repo, &head), "failure");
    let second = repo.add("main", "again", &[("b.txt", "b\n")]);
    gate(&repo, repo.open("again", "Closes #1"));
    assert_eq!(
        state(&repo, &second),
        "failure",
        "a new pull request forgets nothing"
    );
    put_label_anew("agent");
    gate(&repo, pull).says("one of this pull request's authors");
    put_label_anew("owner");
    gate(&repo, pull);
    assert_eq!(state(&repo, &head), "pending");
    // Gitea's times are whole seconds, and the approval must follow the verdict on the new text.
    std::thread::sleep(std::time::Duration::from_secs(1));
    approve();

    repo.merge(pull, "squash").unwrap();
    eventually("the issue closes", || {
        (owner("GET", "/issues/1", Value::Null)["state"] == "closed").then_some(())
    });
    gate(&repo, pull);
    let record = file(&repo, "yoke/state", &yoke_plans::trail::record::path("#1"));
    assert!(
        record.contains("b.txt") && record.contains(r#""route":"approved""#),
        "{record}"
    );
}
