//! `yoke task`

use crate::support::*;
use serde_json::json;
use yoke_testkit::cloverleaf::{PROJECT_PATH, RFC, plan, rfc, task};

#[test]
fn the_first_task_needs_no_set_up() {
    let project = Project::empty();
    let id = project.ok("task new Greet --format json").json()["id"]
        .as_str()
        .unwrap()
        .to_owned();
    assert!(id.ends_with("-001"), "{id}");
    project.ok("state verify --strict");
    project
        .ok(&format!("task show {}", id.to_lowercase()))
        .says("Greet")
        .says("pending")
        .never_says("RFC-000");
}

#[test]
fn classes_are_inferred_unless_they_are_given() {
    let project = Project::with(&sample());
    let classes = |words: &str| {
        let task = project
            .ok(&format!("task new {words} --format json"))
            .json();
        [&task["risk_class"], &task["security_class"]]
            .map(|class| class.as_str().unwrap().to_owned())
    };
    assert_eq!(classes(r#""Build the totals""#), ["low", "low"]);
    assert_eq!(classes(r#""Fix the layout""#), ["high", "low"]);
    assert_eq!(
        classes(r#"Tidy --criterion "The password is hashed""#),
        ["low", "high"]
    );
    assert_eq!(classes("Tidy --file .env"), ["low", "high"]);
    assert_eq!(
        classes(r#""A password page" --risk low --security low"#),
        ["low", "low"]
    );
}

#[test]
fn an_id_is_never_used_twice() {
    let project = Project::with(&[
        rfc(RFC, "approved"),
        plan(PLAN, "drafting", &[task("DEMO-102", &[])], &[]),
    ]);
    project.ok("task new First").says("DEMO-103");
    project.ok("task advance DEMO-103 council");
    project
        .remove(".cloverleaf/tasks/DEMO-103.json")
        .ok("task new Second")
        .says("DEMO-104");

    std::thread::scope(|threads| {
        (0..6).for_each(|_| drop(threads.spawn(|| project.ok("task new Racing"))))
    });
    assert_eq!(
        std::fs::read_dir(project.path().join(".cloverleaf/tasks"))
            .unwrap()
            .count(),
        7
    );
}

#[test]
fn ids_follow_the_projects_pattern_and_settings() {
    let new_id = |pattern: &str| {
        let project = Project::with(&[]);
        project.write(
            PROJECT_PATH,
            json!({"key": "DEMO", "name": "Demo", "id_pattern": pattern}).to_string(),
        );
        project.write(
            ".cloverleaf/config/discovery.json",
            r#"{"projectId": "DEMO", "idStart": 40}"#,
        );
        project.run("task new Work")
    };
    new_id(r"^DEMO-\d{5}$").exits(0).says("DEMO-00040");
    new_id("^[0-9a-f-]{36}$").exits(0);
    new_id("^ticket$")
        .exits(2)
        .says("does not fit the project's pattern");
}

#[test]
fn mistakes_are_explained_and_write_nothing() {
    let project = Project::with(&sample());
    for (line, message) in [
        (r#"task new " ""#, "the title is empty"),
        ("task new Work --rfc DEMO-404", "there is no RFC `DEMO-404`"),
        (
            "task new Work --needs DEMO-404",
            "there is no task `DEMO-404`",
        ),
        (
            "task new Work --file ../outside",
            "is no path in the repository",
        ),
        ("task new Work --project a/b", "is no project key"),
        (r#"task new Work --criterion """#, "is empty; fill it in"),
        ("task show ../rfcs/DEMO-100", "there is no task"),
        ("task advance DEMO-001 done", "is no task status"),
        (
            r#"task extend-scope DEMO-001 a.rs --reason " ""#,
            "the reason is empty",
        ),
    ] {
        project.run(line).exits(2).says(message);
    }
    project.assert_untouched();
}

#[test]
fn a_finished_task_goes_nowhere() {
    let project = Project::with(&sample());
    project.ok("task advance DEMO-001 rejected --reason Unwanted");
    assert_eq!(
        project.story(ONE)[4..],
        [
            "final-gate:yoke",
            "reject@final_approval_gate:ada",
            "rejected:ada"
        ]
    );
    project
        .run("task advance DEMO-001 council")
        .exits(2)
        .says("start a new one that supersedes it");
    project
        .run("task extend-scope DEMO-001 a.rs --reason Why")
        .exits(2)
        .says("is rejected");
}

#[test]
fn extending_a_scope_saves_the_sorted_union_and_an_audit_line() {
    let project = Project::with(&sample());
    project
        .ok("task extend-scope DEMO-001 ./b.rs one.txt a.rs --reason Moved")
        .says("Added 2 paths");
    assert_eq!(
        project.item("tasks", ONE)["scope"]["files_touched"],
        json!(["a.rs", "b.rs", "one.txt"])
    );
    let audit = project.read(".cloverleaf/runs/plan/DEMO-001/audit.jsonl");
    assert!(
        audit.ends_with(
            "\"kind\":\"extend-scope\",\"task_id\":\"DEMO-001\",\"files\":[\"b.rs\",\"a.rs\"],\"reason\":\"Moved\"}\n"
        ),
        "{audit}"
    );
}

#[test]
fn scope_sorts_a_change_into_three_buckets_by_the_bases_scopes() {
    let project = Project::with(&sample());
    project
        .branch("cloverleaf/DEMO-001")
        .write("one.txt", "1")
        .write("two.txt", "2")
        .write("new.txt", "3");
    project
        .put(&task(ONE, &["one.txt", "two.txt"]))
        .commit("Work");
    let buckets = json!({"contested": [{"file": "two.txt", "owner": TWO}], "own": ["one.txt"], "extension": ["new.txt"]});
    assert_eq!(project.ok("task scope").json(), buckets);
    project
        .run("task scope DEMO-404")
        .exits(2)
        .says("no usable work item");
}
