//! `yoke retrofit` adds to what a project has, and takes back only its own.

use serde_json::Value;
use yoke_testkit::{Ran, Scratch, yoke};

const CLAUDE: &str = ".claude/settings.json";
const OWN_HOOKS: &str = r#"{
    "permissions": { "allow": ["Bash(make:*)"] },
    "hooks": {
        "Stop": [
            { "hooks": [{ "type": "command", "command": "make lint" }] }
        ]
    }
}
"#;

fn retrofit(repo: &Scratch, more: &[&str]) -> Ran {
    yoke!(repo).run(&[&["retrofit"], more].concat())
}

fn status(repo: &Scratch) -> String {
    repo.git(&["status", "--porcelain", "--untracked-files=all"])
}

#[test]
fn it_loses_nothing_changes_nothing_twice_and_is_undone_to_the_byte() {
    let repo = Scratch::with(&[
        (CLAUDE, OWN_HOOKS),
        (
            ".gemini/settings.json",
            "\u{feff}{\r\n  // Ours.\r\n  \"theme\": \"dark\"\r\n}\r\n",
        ),
        ("CLAUDE.md", "# Notes\r\n\r\nBe brief."),
        ("AGENTS.md", "# Notes\n"),
    ]);
    retrofit(&repo, &["--agent", "all", "--loop"])
        .exits(0)
        .says("/hooks");
    let settings: Value = serde_json::from_str(&repo.read(CLAUDE)).unwrap();
    assert_eq!(settings["permissions"]["allow"][0], "Bash(make:*)");
    assert_eq!(
        settings["hooks"]["Stop"][0]["hooks"][0]["command"],
        "make lint"
    );
    assert_eq!(settings["hooks"]["Stop"].as_array().unwrap().len(), 2);
    assert!(repo.read(".gemini/settings.json").contains("// Ours.\r\n"));
    assert!(
        repo.read("CLAUDE.md")
            .starts_with("# Notes\r\n\r\nBe brief.\r\n")
    );
    assert!(
        repo.read(".agents/skills/yoke-prd/SKILL.md")
            .contains("STORY-2")
    );
    assert!(repo.read(".yoke/config.yaml").contains("enabled: true"));

    retrofit(&repo, &["--agent", "all", "--loop"]).says("Nothing had to change");
    retrofit(&repo, &["--remove"]).exits(0);
    assert_eq!(status(&repo), "", "{}", repo.git(&["diff"]));
    assert!(!repo.path().join(".agents").exists());
}

#[test]
fn it_finds_the_agents_in_use_and_keeps_what_is_not_its_own() {
    let repo = Scratch::with(&[(".cursorrules", "Be brief.\n"), (".codex/config.toml", "")]);
    yoke!(&repo).run(&["init", "--yes"]).says("`yoke retrofit`");
    repo.commit("Set up");
    retrofit(&repo, &[]).exits(0).never_says("claude");
    assert_eq!(
        repo.read("AGENTS.md").matches("## Pull requests").count(),
        1
    );

    retrofit(&repo, &["--remove", "--agent", "cursor"]).says("codex keeps its hooks");
    assert!(repo.read("AGENTS.md").contains("Yoke's hooks"));
    let skill = ".agents/skills/yoke-plan/SKILL.md";
    repo.write(skill, "Ours now.\n");
    retrofit(&repo, &["--remove"]).says("is left as it is");
    assert_eq!(status(&repo), format!("?? {skill}"));
}

#[test]
fn settings_that_cannot_be_merged_are_named_and_nothing_is_written() {
    for (text, words) in [
        ("{\n  \"hooks\": {\n", "settings.json:"),
        ("[]", "not an object"),
        (r#"{"hooks": {"Stop": 1}}"#, "`hooks.Stop` is not a list"),
    ] {
        let repo = Scratch::with(&[(CLAUDE, text)]);
        retrofit(&repo, &["--agent", "codex,claude"])
            .exits(2)
            .says(words);
        assert_eq!(status(&repo), "");
    }
    retrofit(&Scratch::with(&[]), &["--agent", "cursr"])
        .exits(2)
        .says("did you mean cursor");
}

#[test]
fn a_change_to_the_hooks_is_a_policy_finding() {
    let repo = Scratch::with(&[]);
    retrofit(&repo, &["--agent", "claude,copilot"]).exits(0);
    repo.commit("Retrofit");
    let off = repo
        .read(CLAUDE)
        .replacen('{', "{\"disableAllHooks\": true,", 1);
    repo.branch("quiet").git(&["rm", ".github/hooks/yoke.json"]);
    repo.commit_files("Quiet", &[(CLAUDE, &off), (".codex/hooks.json", "{}")]);
    let rules = yoke!(&repo).run(&["check", "--format", "json"]).rules();
    let hooks = "warning policy/hooks";
    assert_eq!(rules, ["warning policy/agent-instructions", hooks, hooks]);
}
