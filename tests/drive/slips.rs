//! A slip of the agent or of its set-up is named, and leaves the task open.

use crate::support::{GREEN, agent, drive, phases, project, with_stories};
use serde_json::json;
use yoke_testkit::agent::{ScriptedAgent, writing};
use yoke_testkit::plans::{PRD, story};
use yoke_testkit::shell::STACK;
use yoke_testkit::{Ran, Scratch, yoke};

fn python_project() -> Scratch {
    let stack = r#"{"language": "python", "test_command": "python3 -B -m unittest", "test_file_glob": "tests/*", "source_file_glob": "*.py"}"#;
    let old = "import unittest\nclass T(unittest.TestCase):\n    def test_old(self): self.assertTrue(1)\n";
    project(&[
        (STACK, stack),
        (PRD, &story(1, "")),
        ("tests/__init__.py", ""),
        ("tests/test_old.py", old),
    ])
}

fn test_with(set_up: &str) -> String {
    let text = format!(
        "import unittest\nclass T(unittest.TestCase):\n    def setUp(self):\n        {set_up}\n    def test_one(self):\n        from one import one\n        self.assertEqual(one(), 1)\n"
    );
    writing(&[("tests/test_one.py", &text)])
}

#[test]
#[ignore = "needs python3"]
fn a_test_that_fails_in_its_set_up_goes_back_to_red() {
    let [slip, right, needs_code] = ["self.no_helper()", "pass", "import one"].map(test_with);
    let code = writing(&[("one.py", "def one():\n    return 1\n")]);
    let stop = "echo 'STOP: the test is broken'".to_owned();
    for (reds, greens, expected) in [
        (
            vec![&slip, &right],
            vec![&code],
            "triage red red green document",
        ),
        (
            vec![&needs_code],
            vec![&code],
            "triage red red green document",
        ),
        (
            vec![&slip, &slip, &right],
            vec![&code],
            "triage red red green green green red green document",
        ),
        (
            vec![&slip, &slip, &right],
            vec![&stop, &code],
            "triage red red green red green document",
        ),
        (vec![&slip], vec![&stop], "triage red red green red green"),
    ] {
        let reds = reds.into_iter().map(|script| ("red", script.as_str()));
        let greens = greens.into_iter().map(|script| ("green", script.as_str()));
        let agent = agent(&Vec::from_iter(reds.chain(greens)));
        let ran = drive(&python_project(), &agent, &["run", "STORY-1"]);
        assert!(
            phases(&agent).starts_with(expected),
            "{}\n{}",
            phases(&agent),
            ran.text()
        );
        assert!(agent.prompts("red")[1].contains("fail before their body runs"));
        ran.exits(i32::from(!expected.ends_with("document")));
    }
}

fn run_as(program: &str, repo: &Scratch, agent: &ScriptedAgent) -> Ran {
    let yoke = yoke!(repo)
        .env("PATH", agent.path_as(program))
        .env("YOKE_MODEL", "none");
    yoke.run(&["run", "STORY-1", "--runner", program])
}

#[test]
fn denied_writes_distrust_and_an_own_error_are_named_and_cost_no_try() {
    let denial = json!({"tool_name": "Write", "tool_input": {"file_path": "tests/a.sh"}});
    let denied =
        json!({"type": "result", "result": "I could not.", "permission_denials": [denial]});
    let failed =
        json!({"type": "result", "is_error": true, "subtype": "error", "errors": ["no quota"]});
    for (program, slip, named) in [
        (
            "claude",
            format!("echo '{denied}'"),
            "denied permission to write tests/a.sh; allow edits",
        ),
        ("claude", format!("echo '{failed}'; exit 1"), "no quota"),
        (
            "gemini",
            "exit 55".to_owned(),
            "does not trust this folder; start it once",
        ),
    ] {
        // A denial that the agent works around is no slip.
        let green = format!("{GREEN}; echo '{denied}'");
        let agent = agent(&[
            ("red", &slip),
            ("red", crate::support::RED),
            ("green", &green),
        ]);
        let repo = with_stories(&[""]);
        run_as(program, &repo, &agent)
            .exits(1)
            .says(named)
            .never_says("escalated");
        assert!(!agent.heard()[0].arguments.contains("--skip-trust"));
        run_as(program, &repo, &agent).exits(0).never_says("try 2");
    }
}

#[test]
fn claude_gets_googles_sign_in_only_on_vertex() {
    for (variable, expected) in [
        ("CLAUDE_CODE_USE_VERTEX", "sign-in.json"),
        ("OTHER", "none"),
    ] {
        let agent = agent(&[(
            "triage",
            "echo \"STOP: saw ${GOOGLE_APPLICATION_CREDENTIALS:-none}\"",
        )]);
        let repo = with_stories(&[""]);
        let yoke = yoke!(&repo)
            .env("PATH", agent.path_as("claude"))
            .env(variable, "1");
        let yoke = yoke.env("GOOGLE_APPLICATION_CREDENTIALS", "sign-in.json");
        yoke.run(&["run", "STORY-1"])
            .says(&format!("saw {expected}"));
    }
}

#[test]
fn prep_copy_dirs_reach_the_agent_and_the_tests_and_no_commit() {
    const DISCOVERY: &str = ".cloverleaf/config/discovery.json";
    let repo = with_stories(&[""]);
    repo.write(".gitignore", "data/\n")
        .write("data/deep/word", "one");
    repo.write("tests/data.sh", "[ \"$(cat data/deep/word)\" = one ]\n");
    repo.commit_files(
        "Data",
        &[(DISCOVERY, r#"{"prep_copy_dirs": ["./data/", "gone"]}"#)],
    );
    let agent = agent(&[("green", &format!("sh tests/data.sh; {GREEN}"))]);
    drive(&repo, &agent, &["run", "STORY-1"])
        .exits(0)
        .says("`gone`, from");
    assert!(
        !repo
            .read(".yoke/proof/STORY-1/report.md")
            .contains("not ok 2 - data")
    );
    assert_eq!(repo.git(&["ls-tree", "yoke/STORY-1", "data"]), "");

    let repo = project(&[
        (PRD, &story(1, "")),
        (DISCOVERY, r#"{"prep_copy_dirs": ["../up"]}"#),
    ]);
    drive(&repo, &agent, &["run", "STORY-1"])
        .exits(2)
        .says("a folder inside the repository");
}

#[test]
fn a_prompt_lists_its_own_phases_files_and_a_bounce_as_plain_text() {
    let repo = crate::support::apart(&[""]);
    let stray = format!("{GREEN}; echo 'x() {{ :; }}' > src/a_b.sh");
    let agent = agent(&[("green", &stray), ("green", "rm -f src/a_b.sh")]);
    repo.commit_files(
        "Verify",
        &[(
            crate::support::CONFIG,
            "verify: {command: '! ls src/a_* || ! echo \"<a_b>\"'}\n",
        )],
    );
    drive(&repo, &agent, &["run", "STORY-1"]).exits(0);
    for (phase, paths) in [
        ("red", "tests/STORY-1.sh"),
        ("green", "src/STORY-1.sh`\n- `docs/STORY-1.md"),
        ("document", "docs/STORY-1.md"),
    ] {
        let listed = format!("## The files that this phase may change\n\n- `{paths}`\n\n");
        assert!(agent.prompts(phase)[0].contains(&listed), "{phase}");
    }
    assert!(agent.prompts("red")[0].contains("more than one input"));
    let bounce = &agent.prompts("green")[1];
    assert!(
        bounce.contains("```text\nerror tdd/verify-failed: `! ls src/a_*")
            && bounce.contains("\n<a_b>\n"),
        "{bounce}"
    );
}
