//! Which agent runs each phase, and what it is allowed and given.

use crate::support::{CONFIG, GREEN, LOOP_ON, agent, drive, passing, with_stories};
use yoke_testkit::{Scratch, random, yoke};

fn configured(more: &str) -> Scratch {
    let repo = with_stories(&[""]);
    repo.commit_files("Settings", &[(CONFIG, &format!("{LOOP_ON}{more}"))]);
    repo
}

#[test]
fn each_phase_has_its_own_agent_model_and_effort_and_is_sandboxed() {
    let settings =
        "runner:\n  model: small\n  phases:\n    green: {agent: codex, model: big, effort: high}\n";
    let (repo, agent) = (configured(settings), agent(&[]));
    agent.path_as("codex");
    let run = |more: &[&str]| {
        yoke!(&repo)
            .env("PATH", agent.path_as("claude"))
            .run(&[&["run", "STORY-1", "--only"], more].concat())
    };
    for phase in [
        &["triage"][..],
        &["red"],
        &["green"],
        &["document", "--unsafe", "--model", "other"],
    ] {
        run(phase).exits(0);
    }
    let expected = [
        "--permission-mode plan --model small",
        "--permission-mode auto --model small",
        "--approve-for-me --model big --config model_reasoning_effort=high -",
        "--dangerously-skip-permissions --model other",
    ];
    let heard = agent.heard();
    assert_eq!(heard.len(), expected.len());
    for (call, flags) in heard.iter().zip(expected) {
        assert!(
            call.arguments.trim_end().ends_with(flags) && !call.arguments.contains("STORY-1"),
            "{call:?}"
        );
    }
}

#[test]
fn an_agent_gets_no_token_for_the_forge() {
    let (repo, token) = (with_stories(&[""]), random(30));
    let agent = agent(&[("green", &format!("env > \"$AGENT_HOME/env\"; {GREEN}"))]);
    yoke!(&repo)
        .env("GITHUB_TOKEN", &token)
        .run(&["run", "STORY-1", "--runner", &agent.command()])
        .exits(0);
    let env = std::fs::read_to_string(agent.home().join("env")).unwrap();
    assert!(env.contains("YOKE_PHASE=green") && !env.contains(&token));
}

#[test]
fn a_mistyped_phase_is_named() {
    let repo = configured("runner: {phases: {gren: {model: big}}}\n");
    drive(&repo, &agent(&[]), &["run", "STORY-1"])
        .exits(2)
        .says("did you mean `green`?");
}

#[test]
fn the_verify_and_completion_commands_must_pass() {
    let repo = configured("verify: {command: 'test ! -e src/STORY-1.sh'}\n");
    drive(&repo, &agent(&[("rescue", "true")]), &["loop"])
        .exits(1)
        .says("test ! -e");
    assert_eq!(passing(&repo), 0);
    drive(
        &configured("completion: {command: 'test -e missing'}\n"),
        &agent(&[]),
        &["loop"],
    )
    .exits(1)
    .says("is not complete");
    drive(
        &configured("completion: {command: 'test -e src/STORY-1.sh'}\n"),
        &agent(&[]),
        &["loop"],
    )
    .exits(0);
}
