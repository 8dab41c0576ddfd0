//! `--uncommitted`: the work tree is judged, and nothing in the repository is written.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use yoke_testkit::shell::SHOP;
use yoke_testkit::{Scratch, live_key, yoke};

fn everything(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(everything(&path));
        } else {
            files.insert(path.clone(), std::fs::read(path).unwrap());
        }
    }
    files
}

#[test]
fn a_key_in_an_edited_or_untracked_file_is_found_and_reaches_no_object() {
    for path in ["README.md", "new/notes.txt"] {
        let repo = Scratch::with(&[(".gitignore", ".env\n")]);
        repo.git(&["update-index", "--split-index"]);
        repo.write(".env", live_key());
        yoke!(&repo).run(&["check"]).never_says("uncommitted");
        yoke!(&repo).run(&["check", "--uncommitted"]).exits(0);

        repo.write(path, live_key());
        let before = everything(repo.path());
        let plain = yoke!(&repo).run(&["check"]).exits(0);
        plain.says("uncommitted changes in your work tree are left out");
        let judged = yoke!(&repo).run(&["check", "--uncommitted"]).exits(1);
        judged.says(&format!("{path}:1")).never_says("left out");
        assert!(everything(repo.path()) == before, "a file has changed");
    }
}

#[test]
fn the_proof_runs_the_work_tree_on_top_of_the_branch() {
    let repo = Scratch::with(&SHOP);
    let test = ". src/tax.sh; [ \"$(tax)\" = 2 ]\n";
    repo.branch("tax")
        .commit_files("Test", &[("tests/tax.sh", test)]);
    let prove = || yoke!(&repo).run(&["tdd", "prove", "--uncommitted"]);
    repo.write("src/tax.sh", "tax() { echo 3; }\n");
    prove().exits(1).says("tdd/not-green");
    repo.write("src/tax.sh", "tax() { echo 2; }\n");
    prove().exits(0).says("Red without this change");
    assert_eq!(repo.git(&["status", "--porcelain"]), "?? src/tax.sh");
}

#[test]
fn a_merge_under_way_is_not_blamed_for_what_the_base_has() {
    let repo = Scratch::with(&[]);
    repo.branch("work")
        .commit_files("Work", &[("a.txt", "a\n")]);
    repo.switch("main")
        .commit_files("Leak", &[("old.txt", &live_key())]);
    repo.switch("work").git(&["merge", "--no-commit", "main"]);
    yoke!(&repo).run(&["check", "--uncommitted"]).exits(0);
}
