//! Own, contested and extension.

use crate::support::*;
use serde_json::{Value, json};
use yoke_testkit::Scratch;
use yoke_testkit::cloverleaf::{self, reference, task, with};

/// The findings for DEMO-1's branch after it writes `paths`, each as `severity rule path`.
fn touch(repo: &Scratch, paths: &[&str]) -> Vec<String> {
    repo.git(&["switch", "-q", "-C", "cloverleaf/DEMO-1", "main"]);
    repo.commit_files(
        "Work",
        &paths
            .iter()
            .map(|path| (*path, "work\n"))
            .collect::<Vec<_>>(),
    );
    let named = |found: &Value| {
        ["severity", "rule", "path"]
            .map(|key| found[key].as_str().unwrap())
            .join(" ")
    };
    check(repo).findings().iter().map(named).collect()
}

#[test]
fn each_file_is_own_contested_or_an_extension() {
    let repo = with_tasks(&[
        task("DEMO-1", &["mine", "both"]),
        task("DEMO-2", &["theirs", "both"]),
    ]);
    assert_eq!(touch(&repo, &["mine", "both"]), NOTHING);
    let found = touch(&repo, &["mine", "theirs", "other"]);
    assert_eq!(
        found,
        [
            "error scope/contested theirs",
            "warning scope/extension other"
        ]
    );
    check(&repo)
        .exits(1)
        .says("DEMO-2 is open and owns this file");
}

#[test]
fn a_strict_team_makes_an_extension_an_error() {
    let repo = with_tasks(&[task("DEMO-1", &["mine"])]);
    repo.commit_files(
        "Be strict",
        &[(".yoke/gate.yaml", "scope:\n  extension: error\n")],
    );
    assert_eq!(touch(&repo, &["other"]), ["error scope/extension other"]);
}

#[test]
fn an_item_with_no_scope_strays_nowhere_but_can_still_trespass() {
    let started = with(
        task("DEMO-2", &["theirs"]),
        json!({"status": "implementing"}),
    );
    let repo = with_tasks(&[task("DEMO-1", &[]), started]);
    assert_eq!(
        touch(&repo, &["other", "theirs"]),
        ["error scope/contested theirs"]
    );
    check(repo.branch("unbound"))
        .exits(1)
        .says("add `Task: DEMO-2`");
}

#[test]
fn an_entry_is_an_exact_path_then_a_folder_or_a_glob() {
    let entries = [
        "app/[id].tsx",
        "app/[slug]/**",
        "./lib/",
        "win\\a.rs",
        "docs/*.md",
        "**/*.sql",
        "x.{c,h}",
    ];
    let repo = with_tasks(&[task("DEMO-1", &entries)]);
    let inside = [
        "app/[id].tsx",
        "app/[slug]/a/b",
        "lib/a/b.rs",
        "win/a.rs",
        "docs/a.md",
        "a.sql",
        "db/a.sql",
        "x.h",
    ];
    assert_eq!(touch(&repo, &inside), NOTHING);
    let outside = ["Lib/a.rs", "docs/deep/a.md", "library.rs"];
    assert_eq!(
        touch(&repo, &outside),
        outside.map(|path| format!("warning scope/extension {path}"))
    );
}

#[test]
fn the_owner_is_the_rival_that_names_the_very_file() {
    let repo = with_tasks(&[
        task("DEMO-1", &[]),
        task("DEMO-2", &["src"]),
        task("DEMO-3", &["src/a.rs"]),
    ]);
    touch(&repo, &["src/a.rs"]);
    check(&repo)
        .says("DEMO-3 is open and owns")
        .never_says("DEMO-2");
}

#[test]
fn merged_rejected_and_superseded_work_contests_nothing() {
    let rival = |id, status: &str| with(task(id, &[status]), json!({"status": status}));
    let heir = with(
        task("DEMO-6", &[]),
        json!({"relationships": [{"type": "supersedes", "target": reference("DEMO-4")}]}),
    );
    let repo = with_tasks(&[
        task("DEMO-1", &[]),
        rival("DEMO-2", "merged"),
        rival("DEMO-3", "rejected"),
        rival("DEMO-4", "pending"),
        rival("DEMO-5", "escalated"),
        heir,
    ]);
    assert_eq!(
        touch(&repo, &["merged", "rejected", "pending", "escalated"]),
        ["error scope/contested escalated"]
    );
}

#[test]
fn stories_and_herder_plans_own_files_too() {
    let repo = with_tasks(&[task("DEMO-1", &[])]);
    repo.write(
        PRD,
        story(1, "writes: [web]") + &passing(&story(2, "writes: [old]")),
    );
    repo.commit_files(
        "Plan",
        &cloverleaf::borrowed(&folder(&[["001", "none", "api.rs", "TODO"]])),
    );
    let found = touch(&repo, &["api.rs", "old/a.js", "web/a.js"]);
    assert_eq!(
        found,
        [
            "error scope/contested api.rs",
            "error scope/contested web/a.js"
        ]
    );
}

#[test]
fn scopes_come_from_the_base_so_a_change_cannot_widen_its_own() {
    let repo = with_stories(&[story(1, "writes: [work.txt]"), story(2, "writes: [theirs]")]);
    repo.branch("yoke/STORY-1").write("theirs", "x");
    repo.write(
        PRD,
        story(1, "writes: [work.txt, theirs]") + &story(2, "writes: [else]"),
    );
    assert_eq!(commit_and_check(&repo).rules(), ["error scope/contested"]);
}

#[test]
fn a_file_that_the_base_merges_by_union_has_no_owner() {
    let repo = with_tasks(&[
        task("DEMO-1", &["mine"]),
        with(
            task("DEMO-2", &["CHANGES.md", "docs/CHANGES.md"]),
            json!({"status": "implementing"}),
        ),
    ]);
    repo.branch("own-attributes")
        .write(".gitattributes", "* merge=union\n")
        .write("CHANGES.md", "x");
    assert_eq!(
        commit_and_check(&repo).rules(),
        ["error scope/contested", "warning policy/attributes"]
    );

    let attributes = [
        (".gitattributes", "CHANGES.md merge=union\n"),
        ("docs/.gitattributes", "*.md -merge\n"),
    ];
    repo.switch("main")
        .commit_files("Merge by union", &attributes);
    let found = touch(&repo, &["CHANGES.md", "docs/CHANGES.md"]);
    assert_eq!(
        found,
        [
            "error scope/contested docs/CHANGES.md",
            "warning scope/extension CHANGES.md"
        ]
    );
}

#[test]
fn each_spelling_of_a_folder_works_in_tasks_and_stories() {
    for entry in ["web/", "/web/**", "./web/**"] {
        let wanted = ["error scope/contested web/deep/a.js"];
        let repo = with_tasks(&[task("DEMO-1", &[]), task("DEMO-2", &[entry])]);
        assert_eq!(touch(&repo, &["web/deep/a.js", "website.js"]), wanted);

        let repo = with_tasks(&[task("DEMO-1", &[])]);
        repo.commit_files("Plan", &[(PRD, &story(1, &format!("writes: ['{entry}']")))]);
        assert_eq!(touch(&repo, &["web/deep/a.js", "website.js"]), wanted);
        assert_eq!(
            check(repo.branch("yoke/STORY-1")).exits(0).rules(),
            ["warning scope/extension"]
        );
    }
}

#[test]
fn an_entry_that_is_not_understood_is_named_where_it_could_matter() {
    let rival = task("DEMO-2", &["src/{a,b"]);
    let repo = with_tasks(&[task("DEMO-1", &["mine"]), rival]);
    assert_eq!(touch(&repo, &["mine"]), NOTHING);
    let found = touch(&repo, &["src/a"]);
    assert!(
        found.contains(&"warning scope/pattern .cloverleaf/tasks/DEMO-2.json".to_owned()),
        "{found:?}"
    );

    let added = task("DEMO-3", &["!docs"]).to_string();
    repo.switch("main")
        .branch("plan")
        .commit_files("Plan", &[(".cloverleaf/tasks/DEMO-3.json", &added)]);
    assert_eq!(
        check(&repo).says("is an exception").rules(),
        ["warning scope/pattern"]
    );
}
