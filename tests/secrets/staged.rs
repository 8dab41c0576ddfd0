//! `--staged` blames only what the commit adds, in every format of repository.

use crate::support::{live_at, places, secrets};
use yoke_testkit::{Scratch, live_key, yoke};

/// What the scan finds, which is the same with and without the `git` program.
#[track_caller]
fn staged(repo: &Scratch) -> Vec<String> {
    let found = places(&secrets(repo, &["--staged"]));
    let without_git = yoke!(repo).env("PATH", "");
    assert_eq!(
        places(&without_git.run(&["secrets", "--staged", "--format", "json"])),
        found
    );
    found
}

#[test]
fn a_merge_is_blamed_only_for_what_neither_side_had() {
    let filler = "line\n".repeat(9);
    let repo = Scratch::with(&[("both", &filler)]);
    repo.branch("change")
        .commit_files("Ours", &[("both", &format!("{}\n{filler}", live_key()))]);
    let theirs = format!("{filler}{}\n", live_key());
    repo.switch("main")
        .commit_files("Theirs", &[("both", &theirs), ("theirs", &live_key())]);
    repo.switch("change").git(&["merge", "--no-commit", "main"]);
    assert_eq!(staged(&repo), [""; 0]);

    for path in ["both", "theirs"] {
        repo.write(path, format!("{}\n{}", live_key(), repo.read(path)))
            .git(&["add", path]);
    }
    assert_eq!(staged(&repo), ["both:1", "theirs:1"].map(live_at));
}

#[test]
fn a_moved_file_is_blamed_only_for_what_it_gains_or_exposes() {
    let text = || {
        format!(
            "{}\n{}",
            live_key(),
            format!("{}\n", yoke_testkit::random(9)).repeat(60)
        )
    };
    let settings = "secrets: {exclude: [vendor/]}\n";
    let repo = Scratch::with(&[
        ("a", &text()),
        ("vendor/b", &text()),
        (".yoke/gate.yaml", settings),
    ]);
    repo.git(&["mv", "a", "moved"]);
    assert_eq!(staged(&repo), [""; 0]);

    repo.git(&["mv", "vendor/b", "exposed"]);
    repo.write("moved", repo.read("moved") + &live_key())
        .git(&["add", "moved"]);
    assert_eq!(staged(&repo), ["exposed:1", "moved:62"].map(live_at));
}

#[test]
#[ignore = "needs git 2.45"]
fn every_format_is_scanned_and_check_names_those_that_it_cannot_read() {
    for (format, change, named) in [
        ("--ref-format=reftable", "status", Some("git refs migrate")),
        ("--object-format=sha256", "status", Some("SHA-256")),
        ("-q", "sparse-checkout set --sparse-index a", None),
        ("-q", "update-index --split-index", None),
    ] {
        let repo = Scratch::folder();
        repo.git(&["init", "-b", "main", format]);
        repo.write("a/old", live_key())
            .write("b/other", "")
            .git(&["add", "."]);
        assert_eq!(places(&secrets(&repo, &["--staged"])), [live_at("a/old:1")]);
        repo.commit("Start");
        repo.git(&Vec::from_iter(change.split(' ')));
        secrets(&repo, &["--staged"]).exits(0);
        repo.write("a/new", live_key()).git(&["add", "a"]);
        let inside = yoke!(repo.path().join("a")).run(&["secrets", "--staged", "--format", "json"]);
        assert_eq!(places(&inside), [live_at("a/new:1")], "{format} {change}");
        assert_eq!(
            places(&secrets(&repo, &[])),
            ["a/new:1", "a/old:1"].map(live_at)
        );
        repo.branch("change").commit("Leak");
        match named {
            Some(named) => yoke!(&repo).run(&["check"]).exits(2).says(named),
            None => yoke!(&repo).run(&["check"]).exits(1).says("secret/"),
        };
    }
}
