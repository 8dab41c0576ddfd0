//! From `yoke init` to a merge, with the token that the written workflow grants and nothing more.

use crate::support::*;
use yoke_testkit::github::{Event, GitHub, Method, Protection};
use yoke_testkit::{Scratch, yoke};

/// The `permissions` of the workflow's job, as the stand-in names scopes.
fn token(github: &GitHub, workflow: &str) -> String {
    let workflow: serde_json::Value = serde_saphyr::from_str(workflow).unwrap();
    let granted = workflow["jobs"]["gate"]["permissions"].as_object().unwrap();
    let scopes: Vec<_> = granted
        .iter()
        .map(|(name, level)| format!("{}:{}", name.replace('-', "_"), level.as_str().unwrap()))
        .collect();
    github.token_with(&scopes.iter().map(String::as_str).collect::<Vec<_>>())
}

fn deliver(github: &GitHub, workflow: &str, event: Event) {
    assert!(
        workflow.contains(&format!("\n  {}:", event.name)),
        "the workflow does not run on {}",
        event.name
    );
    let runner = Scratch::folder();
    runner.write("event.json", event.payload.to_string());
    let yoke = github
        .point(yoke!(&runner))
        .env("INPUT_GITHUB-TOKEN", token(github, workflow))
        .env("INPUT_MODEL", "");
    yoke.env("GITHUB_EVENT_NAME", event.name)
        .env("GITHUB_EVENT_PATH", "event.json")
        .run(&["action"])
        .exits(0);
}

fn status(github: &GitHub, number: u64) -> String {
    github.status(&github.head(number), "yoke").unwrap().state
}

#[test]
fn the_pair_waits_for_evidence_and_an_approval_and_keeps_its_record_where_the_doctor_said() {
    let repo = Scratch::with(&[("sum.sh", "echo 1\n"), ("test/sum.sh", "true\n")]);
    let stack = [
        "--language",
        "sh",
        "--test-command",
        "sh test/sum.sh",
        "--test-files",
        "test/*",
        "--source-files",
        "*.sh",
    ];
    yoke!(&repo)
        .run(&[&["tdd", "init", "--yes"], &stack[..]].concat())
        .exits(0);
    init(&repo).says("Add the steps that install");
    repo.commit("Add Yoke");
    let (github, workflow) = (published(&repo), repo.read(GATE));
    protect(&github, "main", Protection::requiring("yoke"));
    as_admin(&github, &repo)
        .run(&["doctor"])
        .exits(0)
        .says("goes to `main`");

    github.push(
        "two",
        "Say two",
        &[
            ("sum.sh", "echo 2\n"),
            ("test/sum.sh", "test \"$(sh sum.sh)\" = 2\n"),
        ],
    );
    let number = github.open("agent", "two", "Say two");
    let run = github.start_run("yoke-prove.yml", "pull_request", "two");
    deliver(&github, &workflow, github.run_event(run));
    assert_eq!(status(&github, number), "pending");

    let runner = Scratch::folder();
    runner.git(&[
        "clone",
        "-q",
        "--branch",
        "two",
        &github.git_dir().display().to_string(),
        ".",
    ]);
    yoke!(&runner).run(&["prove", "--out", "evidence"]).exits(0);
    github.upload(
        run,
        "yoke-evidence",
        &[(
            "evidence.json",
            runner.read("evidence/evidence.json").as_bytes(),
        )],
    );
    github.finish_run(run, "success");
    deliver(&github, &workflow, github.run_event(run));
    assert_eq!(status(&github, number), "pending");

    deliver(
        &github,
        &workflow,
        github.comment_event(github.comment(number, "ada", "/yoke approve")),
    );
    assert_eq!(status(&github, number), "success");
    let before = github.tip("main").unwrap();
    github.merge(number, "ada", Method::Squash).unwrap();
    deliver(&github, &workflow, github.push_event("main", &before));
    assert!(github.file("main", ".cloverleaf/yoke/PR-1.jsonl").is_some());
}

#[test]
fn the_short_workflow_gives_a_first_verdict_with_nothing_else_set_up() {
    let github = GitHub::start(&[(GATE, ALONE)]);
    github.push("docs", "Explain", &[("README.md", "# Shop\n")]);
    let number = github.open("agent", "docs", "Explain");
    deliver(
        &github,
        ALONE,
        github.pull_event("pull_request", "opened", number),
    );
    assert_eq!(status(&github, number), "pending");
    deliver(
        &github,
        ALONE,
        github.comment_event(github.comment(number, "ada", "/yoke approve")),
    );
    assert_eq!(status(&github, number), "success");
}
