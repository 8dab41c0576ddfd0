//! Filters, sparse checkouts, submodules and linked work trees behave as they do under git.

use crate::support::{GREEN, agent, drive, passing, with_stories};
use yoke_testkit::{Scratch, git, yoke};

#[test]
fn a_merge_writes_files_through_the_users_filters() {
    let repo = with_stories(&[""]);
    repo.git(&["config", "filter.turn.clean", "tr a-z n-za-m"]);
    repo.git(&["config", "filter.turn.smudge", "tr n-za-m a-z"]);
    repo.commit_files("Filter", &[(".gitattributes", "docs/* filter=turn\n")]);
    let agent = agent(&[("document", "mkdir -p docs; echo abc > docs/a.md")]);
    drive(&repo, &agent, &["loop"]).exits(0);
    assert_eq!(repo.git(&["show", "main:docs/a.md"]), "nop");
    assert_eq!(repo.read("docs/a.md"), "abc\n");
}

#[test]
fn a_sparse_checkout_is_clean_and_stays_sparse() {
    for index in ["--no-sparse-index", "--sparse-index"] {
        let repo = with_stories(&[""]);
        repo.commit_files("Other", &[("other/a.txt", "a\n")]);
        repo.git(&[
            "sparse-checkout",
            "set",
            index,
            "src",
            "tests",
            ".yoke",
            ".forgeplan",
        ]);
        drive(&repo, &agent(&[]), &["loop"]).exits(0);
        assert_eq!(
            repo.git(&["show", "main:docs/STORY-1.md", "main:other/a.txt"]),
            "The step\na"
        );
        assert!(!repo.path().join("other").exists() && !repo.path().join("docs").exists());
        assert_eq!(repo.git(&["status", "--short"]), "");
    }
}

#[test]
fn a_loop_in_a_linked_work_tree_merges_into_the_main_one() {
    let (repo, parent, agent) = (with_stories(&[""]), Scratch::folder(), agent(&[]));
    let side = parent.path().join("side");
    repo.git(&["update-index", "--split-index"]);
    repo.git(&[
        "worktree",
        "add",
        "-q",
        "-b",
        "side",
        side.to_str().unwrap(),
    ]);
    yoke!(&side)
        .run(&["loop", "--runner", &agent.command()])
        .exits(0);
    assert_eq!(
        (passing(&repo), repo.git(&["status", "--short"])),
        (1, String::new())
    );
    assert!(repo.path().join("src/STORY-1.sh").exists() && !side.join("src/STORY-1.sh").exists());
}

#[test]
fn an_agent_has_the_submodules_and_a_later_bump_of_one_is_not_reverted() {
    let (repo, library) = (with_stories(&[""]), Scratch::with(&[("rate", "5")]));
    let source = library.path().to_str().unwrap();
    repo.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "-q",
        source,
        "lib",
    ]);
    repo.commit("Add the library");
    let agent = agent(&[("green", &format!("[ \"$(cat lib/rate)\" = 5 ]; {GREEN}"))]);
    drive(&repo, &agent, &["run", "STORY-1"]).exits(0);

    let clone = repo.path().join("lib");
    git(&clone, &["commit", "-q", "--allow-empty", "-m", "Later"]);
    repo.commit("Bump the library");
    drive(&repo, &agent, &["loop"]).exits(0);
    assert_eq!(
        repo.git(&["rev-parse", "main:lib"]),
        git(&clone, &["rev-parse", "HEAD"])
    );
}

#[test]
fn a_merge_overwrites_no_uncommitted_file_and_shows_no_made_up_number() {
    let repo = with_stories(&[""]);
    drive(&repo, &agent(&[]), &["run", "STORY-1"]).exits(0);
    repo.write("src/STORY-1.sh", "mine")
        .write("README.md", "Edited\n");
    let merge = || yoke!(&repo).run(&["merge", "STORY-1", "--by", "ada"]);
    merge().exits(2).says("in the way");
    assert_eq!(repo.read("src/STORY-1.sh"), "mine");
    std::fs::remove_file(repo.path().join("src/STORY-1.sh")).unwrap();
    merge().exits(0);
    assert_eq!(repo.git(&["status", "--short"]), "M README.md");
    for shown in [["state", "status", "--all"], ["state", "log", "STORY-1"]] {
        yoke!(&repo).run(&shown).says("STORY-1").never_says("#");
    }
}
