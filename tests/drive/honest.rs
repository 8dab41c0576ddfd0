//! An agent that does the work.

use crate::support::{
    GREEN, agent, assert_tidy, drive, passing, phases, project, recorded, triage, with_stories,
};
use serde_json::Value;
use yoke_testkit::agent::ScriptedAgent;
use yoke_testkit::cloverleaf::{self, assert_valid_tree, borrowed, rfc, task};
use yoke_testkit::plans::{self, story};
use yoke_testkit::{Scratch, tool, yoke};

#[test]
fn a_story_goes_to_the_final_gate_and_waits_there_for_a_person() {
    let (repo, agent) = (with_stories(&[""]), agent(&[]));
    let start = repo.git(&["rev-parse", "main"]);
    drive(&repo, &agent, &["run", "STORY-1"])
        .exits(0)
        .says("waits at the final gate")
        .says("yoke merge STORY-1");
    assert_eq!(phases(&agent), "triage red green document");
    assert!(agent.prompts("red")[0].contains("Step 1 prints its name"));
    assert_eq!(repo.git(&["rev-parse", "main"]), start);
    let report = repo.read(".yoke/proof/STORY-1/report.md");
    assert!(
        report.contains("not ok 1 - STORY-1") && report.contains("tests/STORY-1.sh"),
        "{report}"
    );

    yoke!(&repo)
        .run(&["merge", "STORY-1", "--by", "ada"])
        .exits(0)
        .says("approved by ada");
    let [merge] = &recorded(&repo, "STORY-1", "merge")[..] else {
        panic!("one merge was expected")
    };
    assert_eq!(
        (&merge["route"], &merge["approvers"][0]),
        (&"approved".into(), &"ada".into())
    );
    assert_eq!(
        repo.git(&["rev-list", "--merges", "main"]),
        merge["commit"].as_str().unwrap()
    );
    assert_eq!(
        (passing(&repo), repo.read("src/STORY-1.sh")),
        (1, "step() { echo STORY-1; }\n".into())
    );
    assert_tidy(&repo);
    drive(&repo, &agent, &["run", "STORY-1"])
        .exits(2)
        .says("is finished");
}

#[test]
fn each_call_of_an_agent_adds_a_line_to_the_ledger() {
    let repo = with_stories(&[""]);
    drive(
        &repo,
        &agent(&[("green", "true"), ("green", GREEN)]),
        &["run", "STORY-1"],
    )
    .exits(0);
    let ledger = repo.read(".ai/local/ledgers/metrics.jsonl");
    let line = |line| serde_json::from_str::<Value>(line).unwrap();
    let lines: Vec<_> = ledger
        .lines()
        .map(line)
        .map(|line| format!("{} {}", line["phase"], line["handoff_complete"]))
        .collect();
    assert_eq!(
        lines,
        [
            "\"plan\" null",
            "\"red\" true",
            "\"green\" false",
            "\"green\" true",
            "\"maintenance\" null"
        ]
    );
}

#[test]
fn a_task_is_merged_with_a_trail_that_the_standard_accepts() {
    let files = cloverleaf::tree(&[
        rfc(cloverleaf::RFC, "approved"),
        task("DEMO-001", &["src", "tests", "docs"]),
    ]);
    let repo = project(&borrowed(&files));
    drive(&repo, &agent(&[]), &["run", "DEMO-001"]).exits(0);
    yoke!(&repo)
        .run(&["merge", "DEMO-001", "--by", "ada"])
        .exits(0);
    assert!(
        repo.read(".cloverleaf/tasks/DEMO-001.json")
            .contains("\"merged\"")
    );
    if yoke_testkit::descriptions::are_given() {
        assert!(assert_valid_tree(repo.path(), "main") > 5);
    }
    yoke!(&repo).run(&["state", "verify"]).exits(0);
}

#[test]
fn a_herder_plan_is_done_once_its_own_check_passes() {
    let mut files = plans::folder(&[["001", "none", "src/001.sh", "TODO"]]);
    files.push(("check.sh".into(), "test -f src/001.sh\n".into()));
    let repo = project(&borrowed(&files));
    drive(&repo, &agent(&[("document", "true")]), &["run", "001"])
        .exits(0)
        .says("sh check.sh");
    yoke!(&repo).run(&["merge", "001", "--by", "ada"]).exits(0);
    assert!(repo.read(plans::INDEX).contains("| DONE"));
}

#[test]
fn one_phase_can_be_run_alone() {
    let (repo, agent) = (with_stories(&[""]), agent(&[]));
    drive(&repo, &agent, &["run", "STORY-1", "--only", "green"])
        .exits(2)
        .says("--only red");
    drive(&repo, &agent, &["run", "STORY-1", "--only", "red"])
        .exits(0)
        .says("finished the phase");
    assert_eq!(
        repo.git(&["diff", "--name-only", "main", "yoke/STORY-1"]),
        "tests/STORY-1.sh"
    );
    yoke!(&repo)
        .run(&["merge", "STORY-1", "--by", "ada"])
        .exits(1);
    drive(&repo, &agent, &["run", "STORY-1"])
        .exits(0)
        .says("going on from green");
    assert_eq!(phases(&agent), "red green document");
}

#[test]
fn work_that_cannot_be_test_driven_skips_red() {
    let (repo, answer) = (with_stories(&[""]), format!("echo '{}'", triage("docs")));
    let agent = agent(&[
        ("triage", answer.as_str()),
        ("execute", "echo More >> README.md"),
        ("document", "true"),
    ]);
    drive(&repo, &agent, &["run", "STORY-1"]).exits(0);
    assert_eq!(phases(&agent), "triage execute document");
}

#[test]
fn a_refactor_is_kept_only_if_the_tests_still_pass() {
    for (refactor, kept) in [
        ("echo '# Prints its name.' >> src/STORY-1.sh", true),
        ("echo '# Prints' > src/STORY-1.sh", false),
    ] {
        let repo = with_stories(&[""]);
        drive(
            &repo,
            &agent(&[("refactor", refactor)]),
            &["run", "STORY-1", "--refactor"],
        )
        .exits(0);
        assert_eq!(
            repo.git(&["show", "yoke/STORY-1:src/STORY-1.sh"])
                .contains("# Prints"),
            kept
        );
    }
}

#[test]
fn a_lesson_reaches_the_next_story() {
    let repo = with_stories(&["", "needs: [STORY-1]"]);
    let agent = agent(&[(
        "STORY-1 green",
        &format!("{GREEN}; echo 'LESSON: Steps are shell functions'"),
    )]);
    drive(&repo, &agent, &["run", "STORY-2"])
        .exits(2)
        .says("waits for STORY-1");
    drive(&repo, &agent, &["loop"]).exits(0);
    assert!(
        repo.read(".yoke/context/lessons/STORY-1.md")
            .contains("Steps are shell functions")
    );
    assert!(agent.prompts("red")[1].contains(".yoke/context"));
}

#[test]
#[ignore = "needs pytest"]
fn three_stories_go_from_yoke_new_to_merged() {
    let prd = [
        story(1, ""),
        story(2, "needs: [STORY-1]"),
        story(3, "needs: [STORY-1]"),
    ]
    .concat();
    let red = r#"n=${YOKE_ITEM#STORY-}; mkdir -p tests
        [ -f pyproject.toml ] || printf '[project]\nname = "shop"\nversion = "0.1.0"\n\n[tool.pytest.ini_options]\npythonpath = ["."]\n' > pyproject.toml
        printf 'from step%s import name\n\n\ndef test_name():\n    assert name() == "step %s"\n' $n $n > tests/test_step$n.py"#;
    let green =
        r#"n=${YOKE_ITEM#STORY-}; printf 'def name():\n    return "step %s"\n' $n > step$n.py"#;
    let agent: ScriptedAgent = agent(&[
        ("draft", &format!("cat <<'END'\n```yaml\n{prd}```\nEND")),
        ("red", red),
        ("green", green),
    ]);
    let (repo, runner) = (Scratch::folder(), agent.command());
    let path = format!(
        "{}:{}",
        tool("proof-python/bin").display(),
        std::env::var("PATH").unwrap()
    );
    let yoke = |args: &[&str]| {
        yoke!(&repo)
            .env("PATH", &path)
            .run(&[args, &["--runner", &runner]].concat())
    };

    yoke(&["new", ".", "--idea", "Three steps", "--loop"]).exits(0);
    yoke(&["loop"]).exits(0).says("Complete: 3 of 3 done");
    assert_eq!(
        (
            passing(&repo),
            repo.git(&["rev-list", "--merges", "--count", "main"])
        ),
        (3, "3".into())
    );
    assert!(repo.read(".forgeplan/tdd/stack.json").contains("pytest"));
    let pytest = std::process::Command::new(tool("proof-python/bin/pytest"))
        .current_dir(&repo)
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&pytest.stdout).contains("3 passed"));
    assert_tidy(&repo);
}
