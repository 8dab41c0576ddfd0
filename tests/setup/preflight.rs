//! `yoke preflight`.

use serde_json::json;
use yoke_testkit::plans::{PRD, story};
use yoke_testkit::{Scratch, yoke};

const CHANGELOG: &str =
    "# Changes\n\n## [1.2.0] - 2026-01-05\n\n### Added\n\n- Tax\n\n## 1.1.0\n\n- Prices\n";

/// A repository that is ready, and its remote.
struct Release(Scratch, Scratch);

impl Release {
    fn new() -> Self {
        let files = [
            ("package.json", r#"{"version": "1.2.0"}"#),
            ("CHANGELOG.md", CHANGELOG),
        ];
        let (repo, remote) = (Scratch::with(&files), Scratch::folder());
        remote.git(&["init", "-q", "--bare", "-b", "main"]);
        repo.git(&["remote", "add", "origin", remote.path().to_str().unwrap()]);
        Self(repo, remote).pushing(&[])
    }

    fn pushing(self, files: &[(&str, &str)]) -> Self {
        self.0.commit_files("Change", files);
        self.0.git(&["push", "-q", "origin", "main"]);
        self
    }

    #[track_caller]
    fn finds(&self, rules: &[&str]) {
        let blocked = rules.iter().any(|rule| rule.starts_with("error"));
        assert_eq!(
            yoke!(&self.0)
                .run(&["preflight", "--json"])
                .exits(blocked.into())
                .rules(),
            rules
        );
    }
}

#[test]
fn a_ready_repository_passes_and_is_left_as_it_was() {
    let release = Release::new();
    let before = release.0.git(&["for-each-ref"]);
    yoke!(&release.0)
        .run(&["preflight"])
        .exits(0)
        .says("1.2.0, from package.json")
        .says("v1.2.0 is free");
    assert_eq!(
        yoke!(&release.0).run(&["preflight", "--json"]).json()["version"],
        "1.2.0"
    );
    assert_eq!(release.0.git(&["for-each-ref"]), before);
}

#[test]
fn the_tree_must_be_clean_on_the_default_branch_and_level() {
    let release = Release::new();
    release.0.write("notes.txt", "");
    release.finds(&["error preflight/dirty"]);
    release.0.commit("Notes");
    release.finds(&["error preflight/remote"]);
    release
        .0
        .branch("topic")
        .git(&["push", "-q", "origin", "topic"]);
    release.finds(&["error preflight/branch"]);
    // No fetch has told this clone that main has moved.
    release.1.git(&["branch", "-f", "main", "topic"]);
    release
        .0
        .switch("main")
        .git(&["reset", "-q", "--hard", "origin/main"]);
    yoke!(&release.0)
        .run(&["preflight"])
        .exits(1)
        .says("git pull");
}

#[test]
fn a_remote_that_does_not_answer_is_no_pass() {
    let Release(repo, remote) = Release::new();
    drop(remote);
    yoke!(&repo)
        .run(&["preflight"])
        .exits(2)
        .says("did not answer");
}

#[test]
fn the_version_must_be_valid_and_have_no_tag_here_or_there() {
    Release::new()
        .pushing(&[("package.json", r#"{"version": "1.2"}"#)])
        .finds(&["error preflight/version"]);
    Release::new()
        .pushing(&[("package.json", "{}")])
        .finds(&["error preflight/version"]);
    let toml = "\u{feff}[package]\r\nversion = \"1.2.0\"\r\n";
    Release::new()
        .pushing(&[("package.json", "{}"), ("Cargo.toml", toml)])
        .finds(&[]);
    yoke!(&Release::new().0)
        .run(&["preflight", "--release", "1.3.0"])
        .exits(1)
        .says("package.json says `1.2.0`");
    let (here, there) = (Release::new(), Release::new());
    here.0.git(&["tag", "v1.2.0"]);
    there.1.git(&["tag", "1.2.0", "main"]);
    here.finds(&["error preflight/tagged"]);
    there.finds(&["error preflight/tagged"]);
}

#[test]
fn the_changelog_must_say_something_of_this_very_version() {
    for changelog in [
        "## 1.2.0\n\n## 1.1.0\n\n- Prices\n",
        "## 11.2.0\n\nTax\n",
        "## 1.2.0-rc.1\n\nTax\n",
        "Soon 1.2.0\n",
    ] {
        Release::new()
            .pushing(&[("CHANGELOG.md", changelog)])
            .finds(&["error preflight/changelog"]);
    }
    Release::new()
        .pushing(&[("CHANGELOG.md", "v1.2.0\r\n------\r\n\r\nTax\r\n")])
        .finds(&[]);
}

#[test]
fn a_damaged_trail_blocks_and_open_work_warns() {
    let damaged = Release::new().pushing(&[(".cloverleaf/yoke/PR-1.jsonl", "{\n")]);
    assert_eq!(
        yoke!(&damaged.0)
            .run(&["preflight", "--json"])
            .exits(1)
            .rules(),
        ["error state/record"]
    );
    Release::new()
        .pushing(&[(PRD, &story(1, ""))])
        .finds(&["warning preflight/open-work"]);
}

#[test]
fn an_override_warns_until_it_is_released() {
    let release = Release::new();
    let merge = json!({"v": 1, "at": "2026-01-05T10:00:00Z", "pr": 1, "event": "merge", "by": "olga",
                       "commit": release.0.git(&["rev-parse", "HEAD"]), "approvers": [], "route": "overridden"});
    let release = release.pushing(&[(".cloverleaf/yoke/PR-1.jsonl", &format!("{merge}\n"))]);
    release.0.git(&["tag", "v1.0.0", "HEAD~2"]);
    release.finds(&["warning preflight/override"]);
    release.0.git(&["tag", "v1.1.0", "HEAD~1"]);
    release.finds(&[]);
}
