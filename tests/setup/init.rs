//! `yoke init` adds what is missing, and touches nothing else.

use crate::support::*;
use serde_json::Value;
use yoke_testkit::{Scratch, yoke};

fn changed(repo: &Scratch) -> String {
    repo.git(&["status", "--porcelain", "--untracked-files=all"])
}

#[test]
fn it_writes_the_gate_and_ends_with_the_protection_step() {
    let repo = Scratch::with(GO);
    let ran = init(&repo).says("go test ./...").says("Wrote 7 files");
    let written = [
        ".cloverleaf/README.md",
        STACK,
        PROVE,
        SWEEP,
        GATE,
        SETTINGS,
        "AGENTS.md",
    ];
    assert_eq!(
        changed(&repo),
        written.map(|path| format!("?? {path}")).join("\n")
    );
    assert!(repo.read(PROVE).contains("go-version-file: go.mod"));
    assert!(repo.read(SETTINGS).contains("schema/gate.schema.json"));

    assert!(ran.stdout.ends_with("JSON\n"));
    let bodies = ran
        .stdout
        .split("<<'JSON'")
        .skip(1)
        .map(|rest| rest.split("\nJSON\n").next().unwrap());
    let rulesets: Vec<Value> = bodies
        .map(|body| serde_json::from_str(body).unwrap())
        .collect();
    assert_eq!(
        rulesets[0]["rules"][2]["parameters"]["required_status_checks"][0]["context"],
        "yoke"
    );
    assert_eq!(
        rulesets[1]["conditions"]["ref_name"]["include"][0],
        "refs/heads/yoke/state"
    );
}

#[test]
fn what_it_writes_passes_the_gate_and_the_doctor() {
    let repo = Scratch::with(GO);
    repo.branch("add-yoke");
    init(&repo);
    repo.commit("Add Yoke");
    yoke!(&repo).run(&["check"]).exits(0);
    yoke!(&repo).run(&["state", "verify"]).exits(0);
    yoke!(&repo)
        .run(&["doctor"])
        .exits(0)
        .says("0 errors, 0 warnings");
}

#[test]
fn nothing_is_written_without_consent() {
    let repo = Scratch::with(GO);
    yoke!(&repo)
        .run(&["init"])
        .exits(2)
        .says(GATE)
        .says("pass --yes");
    yoke!(&repo)
        .run(&["init", "--dry-run", "--yes"])
        .exits(0)
        .says("statuses: write")
        .says("## Pull requests");
    assert_eq!(changed(&repo), "");
}

#[test]
fn a_second_run_keeps_the_users_edits_and_restores_what_is_missing() {
    let repo = installed();
    repo.write(SETTINGS, "mode: advisory\n");
    edit(&repo, STACK, "go test ./...", "make test");
    edit(&repo, GATE, "timeout-minutes: 30", "timeout-minutes: 5");
    edit(&repo, "AGENTS.md", "## Pull requests", "## Our gate");
    repo.commit("Make it ours");
    init(&repo).says("Everything is in place");
    assert_eq!(changed(&repo), "");

    std::fs::remove_file(repo.path().join(PROVE)).unwrap();
    init(&repo).says("Wrote 1 file");
    assert_eq!(changed(&repo), "");
}

#[test]
fn instruction_files_keep_their_bytes_and_their_encoding() {
    let utf16 = |text: &str| {
        text.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>()
    };
    let files = [
        (
            "agents.md",
            b"\xef\xbb\xbf# Ours\r\nmixed\nno end".to_vec(),
            b"\r\n## Pull requests\r\n".to_vec(),
        ),
        (
            "GEMINI.md",
            utf16("\u{feff}# Ours\r\n"),
            utf16("\r\n## Pull requests\r\n"),
        ),
        (
            ".github/copilot-instructions.md",
            b"caf\xe9\n".to_vec(),
            b"\n## Pull requests\n".to_vec(),
        ),
    ];
    let repo = Scratch::with(&[(".claude/settings.json", "{}")]);
    for (path, before, _) in &files {
        repo.write(path, before);
    }
    init(&repo);
    init(&repo).says("Everything is in place");
    for (path, before, heading) in &files {
        let after = std::fs::read(repo.path().join(path)).unwrap();
        let added = after.strip_prefix(&before[..]).unwrap();
        assert_eq!(
            added
                .windows(heading.len())
                .filter(|part| part == heading)
                .count(),
            1,
            "{path}"
        );
        assert!(
            !added.starts_with(b"\xef\xbb\xbf") && !added.starts_with(b"\xff\xfe"),
            "{path}"
        );
    }
    assert!(repo.read("CLAUDE.md").contains("yoke check"));
}

#[cfg(unix)]
#[test]
fn it_writes_through_no_link() {
    use std::os::unix::fs::symlink;
    let repo = Scratch::with(&[("AGENTS.md", "# Ours\n"), ("GEMINI.md", "@AGENTS.md\n")]);
    symlink("AGENTS.md", repo.path().join("CLAUDE.md")).unwrap();
    init(&repo);
    assert!(repo.path().join("CLAUDE.md").is_symlink());
    assert_eq!(
        repo.read("CLAUDE.md").matches("## Pull requests").count(),
        1
    );
    assert_eq!(repo.read("GEMINI.md"), "@AGENTS.md\n");

    let (repo, outside) = (Scratch::with(GO), Scratch::folder());
    symlink(outside.path(), repo.path().join(".yoke")).unwrap();
    yoke!(&repo)
        .run(&["init", "--yes"])
        .exits(2)
        .says(".yoke is a file or a link");
    assert_eq!(changed(&repo), "?? .yoke");
}

#[test]
fn the_short_workflow_gets_no_prove_job_that_it_would_never_hear_from() {
    let repo = Scratch::with(&[GO, &[(".github/workflows/gate.yaml", ALONE)]].concat());
    init(&repo).says("runs the gate alone");
    assert!(!repo.path().join(PROVE).exists() && !repo.path().join(GATE).exists());
}

#[test]
fn another_workflow_in_the_gates_place_and_broken_settings_stop_it() {
    let repo = Scratch::with(&[(GATE, "on: push\njobs: {}\n")]);
    yoke!(&repo)
        .run(&["init", "--yes"])
        .exits(2)
        .says("does not run the gate");
    let repo = Scratch::with(&[(SETTINGS, "mod: advisory\n")]);
    yoke!(&repo)
        .run(&["init", "--yes"])
        .exits(2)
        .says("gate.yaml:1: unknown key `mod`");
    assert_eq!(changed(&repo), "");
    yoke!(&Scratch::folder())
        .run(&["init", "--yes"])
        .exits(2)
        .says("not in a git repository");
}

#[test]
fn self_approval_is_offered_to_a_lone_maintainer_and_never_assumed() {
    let lone = Scratch::with(GO);
    lone.git(&[
        "commit",
        "--allow-empty",
        "-m",
        "Bump",
        "--author",
        "dependabot[bot] <bot@example.invalid>",
    ]);
    init(&lone).says("work here alone");
    assert!(lone.read(SETTINGS).contains("  author: never"));

    let team = Scratch::with(GO);
    team.git(&[
        "commit",
        "--allow-empty",
        "-m",
        "More",
        "--author",
        "Ada <ada@example.invalid>",
    ]);
    yoke!(&team)
        .run(&["init", "--dry-run"])
        .never_says("work here alone");
    yoke!(&team).run(&["init", "--yes", "--solo"]).exits(0);
    assert!(team.read(SETTINGS).contains("  author: admin"));
}

#[test]
fn it_follows_the_default_branch_from_any_folder_even_before_the_first_commit() {
    let repo = Scratch::folder();
    repo.git(&["init", "-q", "-b", "c++/next"]);
    repo.write("src/a.txt", "").write(".gitignore", ".yoke/\n");
    let ran = yoke!(repo.path().join("src"))
        .run(&["init", "--yes"])
        .exits(0);
    ran.says("No test runner was found")
        .says("Git ignores .yoke/gate.yaml");
    assert!(repo.read(GATE).contains(r#"branches: ["c\\+\\+/next"]"#));
    assert!(!repo.path().join(STACK).exists());
}

#[test]
fn the_language_flag_chooses_the_stack_and_its_toolchain() {
    let repo = Scratch::with(&[GO, &[("package.json", "{}")]].concat());
    yoke!(&repo)
        .run(&["init", "--yes", "--language", "cobol"])
        .exits(2)
        .says("yoke tdd init");
    yoke!(&repo)
        .run(&["init", "--yes", "--language", "javascript"])
        .exits(0)
        .says("npm test");
    assert!(repo.read(PROVE).contains("setup-node") && !repo.read(PROVE).contains("setup-go"));
}
