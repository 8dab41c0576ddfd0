//! `yoke new`.

use crate::draft::{drafting, stories};
use yoke_testkit::agent::ScriptedAgent;
use yoke_testkit::plans::PRD;
use yoke_testkit::{Scratch, yoke};

const CONFIG: &str = ".yoke/config.yaml";

fn log(project: &Scratch) -> String {
    assert_eq!(project.git(&["status", "--short"]), "");
    project.git(&["log", "--format=%s", "main"])
}

#[test]
fn it_makes_a_repository_with_everything_in_one_commit() {
    let parent = Scratch::folder();
    yoke!(&parent)
        .run(&["new", "work/my shop"])
        .exits(0)
        .says("Next: cd 'work/my shop' && yoke prd draft");
    assert!(
        parent
            .read("work/my shop/README.md")
            .starts_with("# my shop\n")
    );

    let project = Scratch::folder();
    yoke!(&project).run(&["new", "."]).exits(0);
    let files = ".claude/settings.json\n.claude/skills/yoke-bounce/SKILL.md\n.claude/skills/yoke-plan/SKILL.md\n\
        .claude/skills/yoke-prd/SKILL.md\n.claude/skills/yoke-test-first/SKILL.md\n\
        .github/workflows/yoke-prove.yml\n.github/workflows/yoke-sweep.yml\n.github/workflows/yoke.yml\n.gitignore\n.yoke/config.yaml\n\
        .yoke/context/PROJECT.md\n.yoke/prd.yaml\nCLAUDE.md\nREADME.md";
    assert_eq!(
        (project.git(&["ls-files"]), log(&project)),
        (files.into(), "Start the project".into())
    );
    for lesson in [
        "5 to 12 stories",
        "`yoke check --uncommitted`",
        "If you cannot finish",
    ] {
        assert!(project.read("CLAUDE.md").contains(lesson), "{lesson}");
    }
    yoke!(&project)
        .run(&["prd", "check"])
        .exits(1)
        .says("the PRD has no stories")
        .says("— 1 error\n");
    project
        .branch("first")
        .commit_files("Work", &[("a.txt", "a\n")]);
    yoke!(&project).run(&["check"]).exits(0);
}

#[test]
fn a_folder_that_holds_anything_is_refused() {
    let parent = Scratch::folder();
    parent.write("shop/.keep", "").write("file", "mine");
    yoke!(&parent)
        .run(&["new", "shop"])
        .exits(2)
        .says("shop is not empty");
    yoke!(&parent)
        .run(&["new", "file"])
        .exits(2)
        .says("file cannot hold a project");
    assert_eq!(
        std::fs::read_dir(parent.path().join("shop"))
            .unwrap()
            .count(),
        1
    );
}

#[test]
fn each_agent_gets_its_file_and_the_settings_name_the_runner() {
    let project = Scratch::folder();
    yoke!(&project)
        .run(&[
            "new",
            ".",
            "--agent",
            "Gemini,all",
            "--runner",
            "codex",
            "--loop",
        ])
        .exits(0);
    assert_eq!(
        project.git(&["ls-files", ":(glob)*.md"]),
        "AGENTS.md\nCLAUDE.md\nGEMINI.md\nREADME.md"
    );
    let settings = "agents:\n  - gemini\n  - claude\n  - codex\nloop:\n  enabled: true\nrunner:\n  agent: codex\n";
    assert!(
        project.read(CONFIG).ends_with(settings),
        "{}",
        project.read(CONFIG)
    );
}

#[test]
fn a_mistake_in_the_flags_makes_nothing() {
    let parent = Scratch::folder();
    yoke!(&parent)
        .run(&["new", "shop", "--agent", "claud"])
        .exits(2)
        .says("did you mean claude?");
    yoke!(&parent)
        .run(&["new", "shop", "--idea", ""])
        .exits(2)
        .says("what to build");
    assert!(!parent.path().join("shop").exists());
}

#[test]
fn with_an_idea_the_prd_is_drafted_in_a_second_commit() {
    let (project, agent) = (Scratch::folder(), drafting(&[&stories(5)]));
    yoke!(&project)
        .run(&[
            "new",
            ".",
            "--idea",
            "A shop for boats",
            "--runner",
            &agent.command(),
        ])
        .exits(0);
    assert_eq!(log(&project), "Draft the PRD\nStart the project");
    assert_eq!(project.git(&["show", "--name-only", "--format="]), PRD);
    assert!(
        project
            .read(".yoke/context/PROJECT.md")
            .contains("A shop for boats")
    );
    assert!(!project.read(CONFIG).contains("agent.sh"));
    yoke!(&project)
        .run(&["prd", "check"])
        .exits(0)
        .says("5 stories, 0 pass")
        .never_says("WARNING");
}

#[test]
fn a_failed_draft_keeps_the_project() {
    let agent = ScriptedAgent::new().on("draft", "echo All done.");
    for (runner, code) in [(agent.command(), 1), ("no-such-agent".into(), 2)] {
        let project = Scratch::folder();
        yoke!(&project)
            .run(&["new", ".", "--idea", "A shop", "--runner", &runner])
            .exits(code)
            .says("The project is kept");
        assert_eq!(log(&project), "Start the project");
    }
}

#[test]
fn gemini_is_told_to_trust_the_folder_that_yoke_has_just_made() {
    let agent = ScriptedAgent::new().on("draft", "exit 1");
    let parent = Scratch::folder();
    let yoke = yoke!(&parent).env("PATH", agent.path_as("gemini"));
    yoke.run(&["new", "shop", "--idea", "A shop", "--runner", "gemini"]);
    assert!(agent.heard()[0].arguments.contains("--skip-trust"));
}
