//! `yoke discover`.

use serde_json::{Value, json};
use yoke_testkit::agent::ScriptedAgent;
use yoke_testkit::cloverleaf::{PROJECT, PROJECT_PATH, assert_valid_tree};
use yoke_testkit::{Ran, Scratch, yoke};

fn proposal(title: &str) -> Value {
    let unknowns =
        json!([{"question": "Which browsers?"}, {"question": "How fast?", "method": "benchmark"}]);
    json!({"title": title, "problem": "Passwords leak.", "solution": "Use passkeys.",
           "acceptance_criteria": ["A passkey signs in"], "unknowns": unknowns})
}

fn breakdown(after: [&[u32]; 2]) -> Value {
    json!({"tasks": [
        {"title": "Store keys", "acceptance_criteria": ["A key is kept"], "files": ["src/keys.rs"], "after": after[0]},
        {"title": "Sign in", "acceptance_criteria": ["A key signs in"], "files": ["src/login.rs"], "after": after[1]},
    ]})
}

const REPORT: &str = r#"echo '{"findings": "All of them do", "recommendation": "Go ahead"}'"#;

/// What follows the scripts of `first`.
fn then_honest(first: ScriptedAgent) -> ScriptedAgent {
    first
        .answers("research", &proposal("Passkeys"))
        .on("spike", REPORT)
        .answers("breakdown", &breakdown([&[], &[1]]))
}

fn project() -> Scratch {
    Scratch::with(&[(PROJECT_PATH, PROJECT)])
}

fn discover(repo: &Scratch, agent: &ScriptedAgent, args: &[&str]) -> Ran {
    yoke!(repo).run(&[&["discover", "--runner", &agent.command()], args].concat())
}

fn status(repo: &Scratch, id: &str) -> Value {
    yoke!(repo)
        .run(&["rfc", "show", id, "--format", "json"])
        .json()["status"]
        .clone()
}

fn phases(agent: &ScriptedAgent) -> String {
    agent
        .heard()
        .into_iter()
        .map(|call| call.phase)
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn without_a_terminal_it_stops_at_each_decision_and_resumes() {
    let (repo, agent) = (project(), then_honest(ScriptedAgent::new()));
    discover(&repo, &agent, &["Sign in with a passkey"])
        .exits(0)
        .says("DEMO-001 waits for a person");
    discover(&repo, &agent, &["--resume", "DEMO-001"])
        .exits(0)
        .says("DEMO-001 waits for a person");
    discover(
        &repo,
        &agent,
        &["--resume", "DEMO-001", "--only", "breakdown"],
    )
    .exits(2)
    .says("only an approved RFC");
    assert_eq!(
        (phases(&agent), status(&repo, "DEMO-001")),
        ("research spike spike".into(), json!("gate-pending"))
    );

    yoke!(&repo)
        .run(&["rfc", "approve", "DEMO-001", "--by", "ada"])
        .exits(0);
    discover(&repo, &agent, &["--resume", "DEMO-001"])
        .exits(0)
        .says("DEMO-004 waits for a person");
    assert!(agent.prompts("breakdown")[0].contains("All of them do"));
    assert!(!repo.path().join(".cloverleaf/tasks").exists());

    yoke!(&repo)
        .run(&["rfc", "approve", "DEMO-004", "--by", "ada"])
        .exits(0);
    discover(&repo, &agent, &["--resume", "DEMO-001"])
        .exits(0)
        .says("yoke run-plan DEMO-004");
    yoke!(&repo)
        .run(&["plan", "ready"])
        .says("Store keys")
        .never_says("Sign in");
    yoke!(&repo).run(&["state", "verify", "--strict"]).exits(0);
    if yoke_testkit::descriptions::are_given() {
        assert!(assert_valid_tree(repo.path(), &repo.commit("Plan")) > 10);
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs util-linux's script"]
fn at_a_terminal_a_person_sends_each_back_once_and_then_approves() {
    let (repo, agent) = (
        project(),
        then_honest(ScriptedAgent::new().answers("research", &proposal("First try"))),
    );
    let mut screen = yoke_testkit::terminal!(
        &repo,
        &[
            "discover",
            "Passkeys",
            "--by",
            "ada",
            "--runner",
            &agent.command()
        ]
    );
    screen
        .sees("First try")
        .answers("DEMO-001: approve", "revise")
        .answers("What should change?", "A better title");
    screen
        .sees("Passkeys")
        .answers("DEMO-001: approve", "perhaps")
        .answers("DEMO-001: approve", "approve");
    screen
        .sees("Store keys")
        .answers("DEMO-004: approve", "revise")
        .answers("What should change?", "Smaller tasks");
    screen
        .answers("DEMO-004: approve", "approve")
        .sees("with 2 tasks")
        .exits(0);
    assert_eq!(
        phases(&agent),
        "research spike spike research breakdown breakdown"
    );
    assert!(
        agent.prompts("research")[1].contains("A better title")
            && agent.prompts("breakdown")[1].contains("Smaller tasks")
    );
    yoke!(&repo).run(&["state", "verify", "--strict"]).exits(0);
}

#[test]
fn each_step_runs_alone_and_a_benchmark_leaves_no_files() {
    let litter = format!(
        "[ \"$YOKE_AGENT_ACCESS\" = read-only ] || {{ test -f README.md; touch litter; }}; {REPORT}"
    );
    let (repo, agent) = (
        project(),
        ScriptedAgent::new()
            .answers("research", &proposal("Passkeys"))
            .on("spike", &litter),
    );
    discover(&repo, &agent, &["Passkeys", "--only", "research"]).exits(0);
    assert_eq!(phases(&agent), "research");
    discover(&repo, &agent, &["--resume", "DEMO-001", "--only", "spikes"])
        .exits(0)
        .says("Every unknown");
    assert_eq!(status(&repo, "DEMO-003"), "completed");
    assert!(!repo.path().join("litter").exists());
}

#[test]
fn a_failed_spike_loses_none_of_the_work_before_it() {
    let (repo, agent) = (
        project(),
        then_honest(
            ScriptedAgent::new()
                .on("spike", REPORT)
                .on("spike", "exit 7"),
        ),
    );
    discover(&repo, &agent, &["Passkeys"])
        .exits(1)
        .says("status 7")
        .says("--resume DEMO-001");
    discover(&repo, &agent, &["--resume", "DEMO-001"])
        .exits(0)
        .says("waits for a person");
    assert_eq!(phases(&agent), "research spike spike spike");
}

#[test]
fn a_plan_with_a_cycle_goes_back_once_and_is_never_written() {
    let agent = ScriptedAgent::new()
        .answers("research", &proposal("Passkeys"))
        .on("spike", REPORT);
    let (repo, agent) = (
        project(),
        agent.answers("breakdown", &breakdown([&[2], &[1]])),
    );
    discover(&repo, &agent, &["Passkeys"]).exits(0);
    yoke!(&repo)
        .run(&["rfc", "approve", "DEMO-001", "--by", "ada"])
        .exits(0);
    discover(&repo, &agent, &["--resume", "DEMO-001"])
        .exits(1)
        .says("cycle");
    assert_eq!(agent.prompts("breakdown").len(), 2);
    assert!(!repo.path().join(".cloverleaf/plans").exists());
}

#[test]
fn an_agent_cannot_approve_its_own_rfc_and_a_rejected_one_goes_no_further() {
    let mut forged = proposal("Passkeys");
    forged["status"] = json!("approved");
    let (repo, agent) = (
        project(),
        then_honest(ScriptedAgent::new().answers("research", &forged)),
    );
    discover(&repo, &agent, &["Passkeys"]).exits(0);
    assert_eq!(status(&repo, "DEMO-001"), "gate-pending");
    yoke!(&repo)
        .run(&[
            "rfc", "reject", "DEMO-001", "--by", "ada", "--reason", "Too dear",
        ])
        .exits(0);
    discover(&repo, &agent, &["--resume", "DEMO-001"])
        .exits(1)
        .says("DEMO-001 is rejected");
    assert!(agent.prompts("breakdown").is_empty());
}

#[test]
fn the_brief_may_be_in_a_file() {
    let (repo, agent) = (project(), then_honest(ScriptedAgent::new()));
    discover(&repo, &agent, &["brief.md"])
        .exits(2)
        .says("no such file");
    repo.write("brief.md", "\u{feff}Let people in\r\nwith a passkey\r\n");
    discover(&repo, &agent, &["brief.md", "--only", "research"]).exits(0);
    assert!(agent.prompts("research")[0].contains("with a passkey"));
}
