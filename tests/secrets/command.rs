//! `yoke secrets` on folders, standard input and the index.

use crate::support::{live_at, places, secrets};
use yoke_testkit::{Scratch, live_key, root, yoke};

#[test]
fn ignored_files_are_skipped_unless_asked_for_or_tracked() {
    let repo = Scratch::with(&[(".gitignore", "*.env\n"), (".ignore", "*\n")]);
    for path in ["local.env", "forced.env", ".hidden", ".git/stray"] {
        repo.write(path, live_key());
    }
    repo.git(&["add", "--force", "forced.env"]);
    let [hidden, forced, local] = [".hidden:1", "forced.env:1", "local.env:1"].map(live_at);
    assert_eq!(
        places(&secrets(&repo, &[]).says("--no-ignore")),
        [&*hidden, &forced]
    );
    assert_eq!(
        places(&secrets(&repo, &["--no-ignore"])),
        [&*hidden, &forced, &local]
    );
    assert_eq!(places(&secrets(&repo, &["local.env"])), [local]);
}

#[test]
fn paths_are_relative_to_the_repository_or_else_to_the_folder_scanned() {
    let (repo, folder) = (
        Scratch::with(&[("src/a", &live_key()), ("b", &live_key())]),
        Scratch::folder(),
    );
    let inside = yoke!(repo.path().join("src")).run(&["secrets", "--format", "json"]);
    assert_eq!(places(&inside), [live_at("src/a:1")]);
    assert_eq!(
        places(&secrets(
            folder.write("tests/site/a", live_key()),
            &["tests/site"]
        )),
        [live_at("a:1")]
    );
    assert_eq!(
        places(&secrets(&repo, &["src", "src/a"])),
        [live_at("src/a:1")]
    );
}

#[test]
fn the_text_report_gives_the_place_the_remedy_and_no_value() {
    let (folder, key) = (Scratch::folder(), live_key());
    yoke!(&folder)
        .run(&["secrets"])
        .exits(0)
        .says("Scanned 0 files.");
    let ran = yoke!(folder.write("pay.py", format!("client = Stripe(\"{key}\")")))
        .run(&["secrets"])
        .exits(1);
    ran.says("pay.py:1:18")
        .says("Stripe(\"[redacted]")
        .says("roll it in the Dashboard")
        .never_says(&key[8..20]);
}

#[test]
fn standard_input_is_scanned_alone() {
    let folder = Scratch::folder();
    let ran = yoke!(&folder)
        .stdin(format!("\n{}", live_key()))
        .run(&["secrets", "-", "--format", "json"]);
    assert_eq!(places(&ran), [live_at("-:2")]);
    secrets(&folder, &["-", "."])
        .exits(2)
        .says("standard input alone");
}

#[test]
#[cfg(unix)]
fn a_link_is_named_and_not_followed() {
    let (folder, outside) = (Scratch::folder(), Scratch::folder());
    std::os::unix::fs::symlink(
        outside.write("a", live_key()).path(),
        folder.path().join("link"),
    )
    .unwrap();
    secrets(&folder, &[])
        .exits(0)
        .says("Not followed, being links, pipes or devices: link.");
}

#[test]
fn staged_scans_what_the_next_commit_adds_and_not_the_work_tree() {
    let old = live_key();
    let repo = Scratch::with(&[("a", &old)]);
    repo.write("a", format!("{old}\n{}\n", live_key()))
        .git(&["add", "a"]);
    repo.write("a", "").write("unstaged", live_key());
    assert_eq!(places(&secrets(&repo, &["--staged"])), [live_at("a:2")]);
}

#[test]
fn staged_works_before_the_first_commit() {
    let repo = Scratch::folder();
    repo.git(&["init", "-q"]);
    repo.write("a", live_key()).git(&["add", "a"]);
    assert_eq!(places(&secrets(&repo, &["--staged"])), [live_at("a:1")]);
}

#[test]
fn yokes_own_tree_is_clean() {
    let entries = std::fs::read_dir(root())
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    // Outside a git checkout, nothing else would keep the build's output out.
    let entries: Vec<_> = entries
        .filter(|name| name != "target" && name != ".git")
        .collect();
    let args: Vec<_> = ["secrets"]
        .into_iter()
        .chain(entries.iter().map(String::as_str))
        .collect();
    yoke!(root())
        .run(&args)
        .exits(0)
        .never_says("secret/")
        .never_says("Accepted by");
}

#[test]
fn an_ignored_file_is_scanned_when_git_cannot_say_whether_it_is_tracked() {
    let repo = Scratch::with(&[(".gitignore", "*.env\n")]);
    repo.write("a.env", live_key());
    secrets(&repo, &[]).exits(0);
    repo.write(".git/config", "[core\n");
    let ran = secrets(&repo, &[]).says("the repository cannot be opened");
    assert_eq!(places(&ran), [live_at("a.env:1")]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_tracked_and_ignored_file_is_scanned_whatever_bytes_its_name_has() {
    use std::os::unix::ffi::OsStrExt;
    let repo = Scratch::with(&[(".gitignore", "*.env\n")]);
    repo.write(std::ffi::OsStr::from_bytes(b"caf\xe9.env"), live_key());
    secrets(&repo, &[]).exits(0);
    repo.git(&["add", "--force", "."]);
    secrets(&repo, &[]).exits(1);
}
