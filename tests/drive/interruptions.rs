//! A run that is killed, or stopped with Ctrl-C.

use crate::support::{
    DOCUMENT, GREEN, RED, agent, assert_tidy, drive, recorded, triage, with_stories,
};
use crate::walking::planned;
use std::process::{Child, Stdio};
use yoke_testkit::agent::ScriptedAgent;
use yoke_testkit::process::{eventually, hanging, has_ended, signal};
use yoke_testkit::{Scratch, terminal, yoke};

pub(crate) fn start(repo: &Scratch, agent: &ScriptedAgent, args: &[&str]) -> Child {
    let mut command = yoke!(repo).command;
    command.args(args).args(["--runner", &agent.command()]);
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

/// Shell lines that, the first time, wait until the test has killed Yoke.
fn stall(notes: &Scratch) -> String {
    let notes = notes.path().display();
    format!(
        "if mkdir {notes}/reached 2>/dev/null; then for _ in $(seq 1200); do [ -d {notes}/reached ] && [ ! -f {notes}/killed ] || exit 1; sleep 0.1; done; fi"
    )
}

#[test]
#[ignore = "needs util-linux's script"]
fn killed_at_each_phase_run_plan_resumes_and_finishes() {
    let answer = format!("echo '{}'", triage("behaviour"));
    for phase in ["triage", "red", "green", "refactor", "document", "review"] {
        let (repo, notes) = (planned(), Scratch::folder());
        let mut scripts = [
            ("triage", answer.as_str()),
            ("red", RED),
            ("green", GREEN),
            ("refactor", "true"),
            ("document", DOCUMENT),
        ]
        .map(|(name, script)| {
            (
                name,
                if name == phase {
                    format!("{script}; {}", stall(&notes))
                } else {
                    script.into()
                },
            )
        });
        if phase == "review" {
            // Only the gate's proof runs the tests once the documenter has been.
            scripts[1].1 = format!(
                "echo '[ ! -d docs ] || {{ {}; }}' > tests/stall.sh; {RED}",
                stall(&notes)
            );
        }
        let agent = agent(
            &scripts
                .each_ref()
                .map(|(name, script)| (*name, script.as_str())),
        );
        let args = ["run-plan", "DEMO-101", "--refactor", "--by", "ada"];
        let mut first = start(&repo, &agent, &args);
        assert!(
            eventually(|| notes.path().join("reached").exists()),
            "{phase}"
        );
        first.kill().unwrap();
        first.wait().unwrap();
        notes.write("killed", "");

        let mut second = terminal!(
            &repo,
            &[&args[..], &["--runner", &agent.command()]].concat()
        );
        second
            .answers("Approve DEMO-001", "y")
            .answers("Approve DEMO-002", "y")
            .sees("2 of 2 done")
            .exits(0);
        let repeated = usize::from(phase != "review");
        assert_eq!(
            agent.heard().len(),
            10 + repeated,
            "{phase}: only the phase that was cut short is done again"
        );
        assert_eq!(recorded(&repo, "DEMO-001", "merge").len(), 1, "{phase}");
        yoke!(&repo).run(&["state", "verify"]).exits(0);
    }
}

#[test]
fn ctrl_c_ends_the_agent_and_loses_nothing() {
    let (repo, notes) = (with_stories(&[""]), Scratch::folder());
    let half = format!("echo half > src/half.sh\n{}", hanging(notes.path()));
    let agent = agent(&[("green", half.as_str()), ("green", GREEN)]);
    let mut running = start(&repo, &agent, &["loop"]);
    assert!(eventually(|| notes.path().join("id").exists()));
    signal("INT", running.id());
    assert_eq!(running.wait().unwrap().code(), Some(130));
    assert!(has_ended(notes.path()) && !repo.path().join(".yoke/loop.lock").exists());
    assert_eq!(
        repo.git(&["diff", "--name-only", "main", "yoke/STORY-1"]),
        "tests/STORY-1.sh"
    );

    drive(&repo, &agent, &["loop"])
        .exits(0)
        .says("its unfinished work is kept at");
    let saved = repo.git(&["for-each-ref", "--format=%(refname)", "refs/yoke/saved"]);
    assert_eq!(repo.git(&["show", &format!("{saved}:src/half.sh")]), "half");
    assert!(!repo.path().join("src/half.sh").exists());
    assert_tidy(&repo);
}
