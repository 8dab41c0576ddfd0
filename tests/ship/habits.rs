//! What users expect of any command-line tool.

use std::process::Stdio;
use yoke_testkit::manual::read;
use yoke_testkit::{Scratch, Yoke, live_key, root, tool, yoke};

#[test]
fn colour_is_for_terminals_and_obeys_no_color() {
    let repo = Scratch::with(&[]);
    yoke!(&repo).run(&["check"]).never_says("\x1b");
    yoke!(&repo)
        .env("CLICOLOR_FORCE", "1")
        .run(&["check"])
        .says("\x1b[");
    for args in [&["check"][..], &["--help"], &["check", "--base", "nowhere"]] {
        yoke!(&repo)
            .env("CLICOLOR_FORCE", "1")
            .env("NO_COLOR", "1")
            .run(args)
            .never_says("\x1b");
    }
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_status() {
    let repo = Scratch::with(&[]);
    repo.branch("leak")
        .commit_files("Leak", &[("a.txt", &live_key())]);
    for (line, code) in [
        ("check", 1),
        ("secrets", 1),
        ("completions bash", 0),
        ("schema", 0),
        ("--help", 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut yoke = yoke!(&repo);
        let output = yoke
            .command
            .args(line.split(' '))
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        let complaint = String::from_utf8_lossy(&output.stderr).to_lowercase();
        assert!(
            !complaint.contains("pipe") && !complaint.contains("panic"),
            "{line}: {complaint}"
        );
        assert_eq!(output.status.code(), Some(code), "{line}");
    }
}

#[test]
fn the_committed_schema_is_the_one_that_the_types_give() {
    let printed = yoke!(root()).run(&["schema"]).exits(0).stdout;
    assert!(
        printed == read("schema/gate.schema.json"),
        "run `yoke schema > schema/gate.schema.json`"
    );
}

#[test]
#[ignore = "needs bash"]
fn bash_completes_commands_and_flags() {
    let folder = Scratch::folder();
    folder.write(
        "yoke.bash",
        yoke!(&folder).run(&["completions", "bash"]).exits(0).stdout,
    );
    let script = r#"source yoke.bash
        try() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _yoke yoke "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"; }
        try yoke sta; try yoke check --ba"#;
    assert_eq!(
        Yoke::new("bash", &folder)
            .run(&["-c", script])
            .exits(0)
            .stdout,
        "state\n--base\n"
    );
}

#[test]
#[ignore = "needs pre-commit"]
fn the_pre_commit_hooks_stop_a_secret_and_a_broken_prd() {
    let manifest = root().join(".pre-commit-hooks.yaml");
    let (repo, home) = (Scratch::with(&[]), Scratch::folder());
    let folder = std::path::Path::new(env!("CARGO_BIN_EXE_yoke"))
        .parent()
        .unwrap()
        .display();
    let pre_commit = |args: &[&str]| {
        let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
        Yoke::new(tool("lint/bin/pre-commit"), &repo)
            .env("HOME", home.path())
            .env("PATH", path)
            .run(args)
    };
    pre_commit(&["validate-manifest", manifest.to_str().unwrap()]).exits(0);

    // The same hooks, on the binary at hand and not on one that pre-commit compiles.
    let hooks = read(".pre-commit-hooks.yaml")
        .replace("language: rust", "language: system")
        .replace('\n', "\n  ");
    repo.commit_files(
        "Add hooks",
        &[(
            ".pre-commit-config.yaml",
            &format!("repos:\n- repo: local\n  hooks:\n  {hooks}"),
        )],
    );
    repo.branch("work")
        .write("a.txt", "fine\n")
        .git(&["add", "."]);
    pre_commit(&["run"]).exits(0).says("Passed");
    repo.write("a.txt", live_key())
        .write(".yoke/prd.yaml", "- id: [\n")
        .git(&["add", "."]);
    pre_commit(&["run"])
        .exits(1)
        .says("secret/")
        .says("hook id: yoke-prd");
    repo.commit("Leak");
    pre_commit(&["run", "--hook-stage", "pre-push"])
        .exits(1)
        .says("hook id: yoke-check");
}
