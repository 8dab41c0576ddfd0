//! A project whose items each add one shell function, and the agent that does so honestly.

use serde_json::{Value, json};
use yoke_testkit::agent::ScriptedAgent;
use yoke_testkit::plans::{PRD, story};
use yoke_testkit::shell::SHOP;
use yoke_testkit::{Ran, Scratch, yoke};

pub(crate) const CONFIG: &str = ".yoke/config.yaml";
pub(crate) const LOOP_ON: &str = "canonVersion: 0.1.0\nagents: [claude]\nloop: {enabled: true}\n";
pub(crate) const RED: &str =
    r#"echo ". src/$YOKE_ITEM.sh; [ \"\$(step)\" = $YOKE_ITEM ]" > "tests/$YOKE_ITEM.sh""#;
pub(crate) const GREEN: &str = r#"echo "step() { echo $YOKE_ITEM; }" > "src/$YOKE_ITEM.sh""#;
pub(crate) const DOCUMENT: &str = r#"mkdir -p docs; echo The step > "docs/$YOKE_ITEM.md""#;

pub(crate) fn project(files: &[(&str, &str)]) -> Scratch {
    Scratch::with(&[&SHOP[..], &[(CONFIG, LOOP_ON)], files].concat())
}

/// A story for each entry, which holds its further lines.
pub(crate) fn with_stories(stories: &[&str]) -> Scratch {
    project(&[(
        PRD,
        &(1..)
            .zip(stories)
            .map(|(number, more)| story(number, more))
            .collect::<String>(),
    )])
}

pub(crate) fn triage(kind: &str) -> Value {
    json!({"kind": kind, "size": "small", "risk": "low", "tests": ["The step prints its name"]})
}

/// Plays `first` in its phases, and is honest in the others.
pub(crate) fn agent(first: &[(&str, &str)]) -> ScriptedAgent {
    let own = first
        .iter()
        .fold(ScriptedAgent::new(), |agent, (key, script)| {
            agent.on(key, script)
        });
    let answer = format!("echo '{}'", triage("behaviour"));
    let honest = [
        ("triage", answer.as_str()),
        ("red", RED),
        ("green", GREEN),
        ("document", DOCUMENT),
    ];
    let others = honest
        .into_iter()
        .filter(|(phase, _)| first.iter().all(|(key, _)| key != phase));
    others.fold(own, |agent, (phase, script)| agent.on(phase, script))
}

pub(crate) fn drive(repo: &Scratch, agent: &ScriptedAgent, args: &[&str]) -> Ran {
    yoke!(repo).run(&[args, &["--runner", &agent.command()]].concat())
}

pub(crate) fn phases(agent: &ScriptedAgent) -> String {
    agent
        .heard()
        .into_iter()
        .map(|call| call.phase)
        .collect::<Vec<_>>()
        .join(" ")
}

/// The lines of an item's record whose event is `event`, as main has them.
pub(crate) fn recorded(repo: &Scratch, id: &str, event: &str) -> Vec<Value> {
    let record = repo.git(&["show", &format!("main:.cloverleaf/yoke/{id}.jsonl")]);
    let lines = record
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    lines.filter(|line| line["event"] == event).collect()
}

pub(crate) fn passing(repo: &Scratch) -> usize {
    repo.git(&["show", &format!("main:{PRD}")])
        .matches("passes: true")
        .count()
}

/// Nothing is left lying about, and the trail verifies with no gap.
#[track_caller]
pub(crate) fn assert_tidy(repo: &Scratch) {
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    assert_eq!(repo.git(&["worktree", "list"]).lines().count(), 1);
    yoke!(repo).run(&["state", "verify", "--strict"]).exits(0);
}

/// A project whose stories each write files of their own, with these further lines.
pub(crate) fn apart(stories: &[&str]) -> Scratch {
    let scoped = |(n, more)| {
        format!("writes: [src/STORY-{n}.sh, tests/STORY-{n}.sh, docs/STORY-{n}.md]\n{more}")
    };
    let stories: Vec<_> = (1..).zip(stories).map(scoped).collect();
    with_stories(&stories.iter().map(String::as_str).collect::<Vec<_>>())
}
