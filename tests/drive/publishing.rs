//! `yoke run --pr`, against the GitHub stand-in.

use crate::support::{agent, drive, with_stories};
use yoke_testkit::github::{GitHub, REPO};
use yoke_testkit::{random, yoke};

#[test]
fn it_pushes_the_branch_and_opens_one_pull_request_that_the_gate_binds() {
    let (github, repo, agent) = (GitHub::start(&[]), with_stories(&[""]), agent(&[]));
    repo.git(&[
        "remote",
        "add",
        "origin",
        github.git_dir().to_str().unwrap(),
    ]);
    repo.git(&["push", "-qf", "origin", "main"]);
    let as_agent = || {
        github
            .point(yoke!(&repo))
            .env("GITHUB_TOKEN", github.personal_token("agent"))
    };
    for _ in 0..2 {
        as_agent()
            .run(&["run", "STORY-1", "--pr", "--runner", &agent.command()])
            .exits(0)
            .says("/pull/1");
    }
    assert_eq!(github.state().pulls.len(), 1);
    assert_eq!(
        github.paths(Some("main"), &github.head(1)),
        ["docs/STORY-1.md", "src/STORY-1.sh", "tests/STORY-1.sh"]
    );
    as_agent()
        .run(&[
            "gate",
            "--repo",
            REPO,
            "--pr",
            "1",
            "--dry-run",
            "--format",
            "json",
        ])
        .exits(0)
        .says("\"task\": \"STORY-1\"");
}

#[test]
fn no_agent_is_paid_when_the_pull_request_could_not_be_opened() {
    let (repo, agent) = (with_stories(&[""]), agent(&[]));
    drive(&repo, &agent, &["run", "STORY-1", "--pr"])
        .exits(2)
        .says("pass --repo");
    repo.git(&[
        "remote",
        "add",
        "origin",
        "http://127.0.0.1:9/acme/shop.git",
    ]);
    let with_token = yoke!(&repo).env("GITHUB_TOKEN", random(30));
    with_token
        .run(&["run", "STORY-1", "--pr", "--runner", &agent.command()])
        .exits(2)
        .says("set GITHUB_SERVER_URL");
    assert!(agent.heard().is_empty());
}
