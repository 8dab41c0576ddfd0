//! Shapes of history and of paths that have fooled other gates.

use crate::support::*;
use yoke_testkit::cloverleaf::{task, with};
use yoke_testkit::{Scratch, git, yoke};

const KEY: &str = "secure/key.rs";

/// A task under way owns `secure/`, and the change is on the branch `pr`.
fn guarded() -> Scratch {
    let status = serde_json::json!({"status": "implementing"});
    let repo = with_tasks(&[with(task("DEMO-2", &["secure/"]), status)]);
    repo.commit_files(
        "Add code",
        &[("src/a.rs", "one\ntwo\n"), (KEY, "fn key() {}\n")],
    );
    repo.branch("pr");
    repo
}

#[test]
fn a_rename_counts_under_its_old_name() {
    let repo = guarded();
    repo.git(&["mv", KEY, "src/key.rs"]);
    assert_eq!(
        finding(&commit_and_check(&repo), "scope/contested")["path"],
        KEY
    );
}

#[test]
fn a_path_is_reported_by_its_real_name() {
    let repo = guarded();
    repo.write("secure/é x.rs", "x\n");
    assert_eq!(
        finding(&commit_and_check(&repo), "scope/contested")["path"],
        "secure/é x.rs"
    );
}

#[test]
fn a_deletion_is_read_from_git_and_placed_on_the_old_side() {
    let repo = guarded();
    repo.git(&["rm", "-q", KEY]);
    repo.commit_files("Work", &[("AGENTS.md", "Obey.\n")]);
    let ran = check_with(repo.switch("main"), &["--head", "pr"]);
    assert_eq!(
        ran.rules(),
        ["error scope/contested", "warning policy/agent-instructions"]
    );
    assert_eq!(finding(&ran, "scope/contested")["side"], "old");
}

#[test]
fn a_change_of_mode_a_link_and_a_submodule_are_changes() {
    let repo = guarded();
    let (blob, commit) = (
        repo.git(&["rev-parse", "HEAD:secure/key.rs"]),
        repo.git(&["rev-parse", "HEAD"]),
    );
    for entry in [
        format!("100755,{blob},{KEY}"),
        format!("120000,{blob},secure/link"),
        format!("160000,{commit},secure/sub"),
    ] {
        repo.git(&["update-index", "--add", "--cacheinfo", &entry]);
    }
    repo.git(&["commit", "-q", "-m", "Work"]);
    assert_eq!(check(&repo).rules(), ["error scope/contested"; 3]);
}

#[test]
fn what_the_base_gained_since_is_not_blamed_on_the_change() {
    let repo = guarded();
    repo.commit_files("Work", &[("src/a.rs", "one\n")]);
    repo.switch("main").commit_files(
        "Move on",
        &[
            (KEY, "fn other() {}\n"),
            (".cloverleaf/state", "x"),
            ("AGENTS.md", "x"),
        ],
    );
    assert_eq!(check(repo.switch("pr")).exits(0).rules(), NOTHING);
    repo.git(&["merge", "-q", "--no-edit", "main"]);
    assert_eq!(check(&repo).exits(0).rules(), NOTHING);
}

#[test]
fn a_shallow_clone_is_never_read_as_no_change() {
    let repo = guarded();
    for branch in ["main", "pr"] {
        for n in 0..3 {
            repo.switch(branch)
                .commit_files("Work", &[(&format!("secure/{branch}{n}"), "x")]);
        }
    }
    let clone = Scratch::folder();
    git(
        clone.path(),
        &[
            "clone",
            "-q",
            "--depth=1",
            "--no-single-branch",
            &format!("file://{}", repo.path().display()),
            ".",
        ],
    );
    yoke!(&clone)
        .run(&["check", "--base", "origin/main"])
        .exits(2)
        .says("fetch-depth: 0");
}

#[test]
fn only_the_head_counts_after_a_commit_is_amended() {
    let repo = guarded();
    repo.commit_files("Trespass", &[(KEY, "fn mine() {}\n"), ("src/b.rs", "x")]);
    check(&repo).exits(1);
    repo.git(&["checkout", "-q", "main", "--", KEY]);
    repo.git(&["commit", "-q", "--amend", "-m", "Work"]);
    check(&repo).exits(0);
}

#[test]
fn what_a_second_parent_or_the_merge_itself_brings_is_judged() {
    let repo = guarded();
    repo.branch("side")
        .commit_files("Trespass", &[(KEY, "fn mine() {}\n")]);
    repo.switch("pr")
        .git(&["merge", "-q", "--no-ff", "--no-commit", "side"]);
    repo.commit_files("Merge", &[("secure/only-in-the-merge.rs", "x")]);
    assert_eq!(check(&repo).rules(), ["error scope/contested"; 2]);
}

#[test]
fn an_empty_change_is_named_as_such() {
    let repo = guarded();
    repo.commit_files("Trespass", &[(KEY, "fn mine() {}\n")]);
    repo.git(&["revert", "--no-edit", "HEAD"]);
    assert_eq!(check(&repo).rules(), ["warning work/empty"]);
}

#[test]
fn the_last_of_3001_files_is_judged() {
    let repo = guarded();
    for n in 0..3000 {
        repo.write(format!("many/{n}"), "x\n");
    }
    repo.commit_files("Work", &[("secure/z.rs", "x\n")]);
    assert_eq!(check(&repo).rules(), ["error scope/contested"]);
}

#[cfg(unix)]
#[test]
#[ignore = "needs root"]
fn a_checkout_that_another_user_owns_is_read() {
    let repo = guarded();
    repo.commit_files("Trespass", &[(KEY, "fn mine() {}\n")]);
    assert!(
        std::process::Command::new("chown")
            .args(["-R", "1001"])
            .arg(repo.path())
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(check(&repo).rules(), ["error scope/contested"]);
}
