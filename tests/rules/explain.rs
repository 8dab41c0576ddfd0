//! Seeing before switching: `yoke explain` and `yoke replay --settings`.

use crate::support::*;
use serde_json::json;
use yoke_core::rules;
use yoke_testkit::{Scratch, yoke};

#[test]
fn a_rule_is_explained_with_no_repository_and_no_manual_at_hand() {
    let folder = Scratch::folder();
    let explain = |rule| yoke!(&folder).run(&["explain", rule]);
    explain("scope/contested")
        .exits(0)
        .says("Other open work owns")
        .says("extend-scope");
    explain("secret/putty-private-key")
        .exits(0)
        .says("Make a new key pair");
    explain("secret/age-secret-key")
        .exits(0)
        .says("blocker")
        .says("withdraw trust");
    explain("hold/*")
        .exits(0)
        .says("hold/revise")
        .never_says("tdd/");
    explain("tdd/nored")
        .exits(2)
        .says("did you mean `tdd/no-red`?");
}

#[test]
fn every_page_of_rules_is_built_in() {
    let folder = Scratch::folder();
    let mut pages = std::collections::HashSet::new();
    for rule in rules::all().filter(|rule| pages.insert(rule.page)) {
        let shown = yoke!(&folder)
            .run(&["explain", rule.name, "--format", "json"])
            .json();
        assert!(
            shown["severity"].is_string(),
            "src/setup/rule_pages.rs lacks {}",
            rule.page
        );
        assert!(
            shown["page"]
                .as_str()
                .unwrap()
                .starts_with(&format!("docs/{}#", rule.page))
        );
    }
}

#[test]
fn the_settings_in_force_are_the_bases() {
    let repo = project("mode: advisory\n", &[]);
    repo.write(SETTINGS, "mode: enforce\n");
    yoke!(&repo)
        .run(&["explain"])
        .exits(0)
        .says("mode: advisory")
        .says("differs from the base's");
    yoke!(&repo)
        .run(&["explain", "--settings", SETTINGS])
        .exits(0)
        .says("mode: enforce");
}

#[test]
fn replay_counts_what_other_settings_would_have_let_through() {
    let manifest = |version| json!({ "dependencies": { "b": version } }).to_string();
    let repo = Scratch::with(&[("package.json", &manifest("1.0.0"))]);
    repo.commit_files("Guide", &[("docs/guide.md", "Text\n")]);
    repo.commit_files("Script", &[("run.sh", "true\n")]);
    repo.commit_files("Bump by hand", &[("package.json", &manifest("1.0.1"))]);
    repo.write("package.json", manifest("1.1.0"));
    let bot = "--author=Renovate <29139614+renovate[bot]@users.noreply.github.com>";
    repo.git(&["commit", "-qam", "Bump", bot]);
    let other = "
mode: advisory
work: {required: true, exempt: {authors: ['renovate[bot]'], changes: [docs]}}
approval:
  unattended:
    - {name: bumps, authors: ['renovate[bot]'], changes: [patch-bump, minor-bump]}
    - {name: docs, changes: [docs]}
";
    repo.write("other.yaml", other);
    let replay =
        |more: &[&str]| yoke!(&repo).run(&[&["replay", "--settings", "other.yaml"], more].concat());
    replay(&[])
        .exits(0)
        .says("2 bounced")
        .says("2 would have needed nobody.")
        .says("0 would have been blocked");
    let report = replay(&["--format", "json"]).json();
    assert_eq!(
        report["changes"][0]["unattended"],
        json!({ "rule": "bumps" })
    );
    assert_eq!(
        yoke!(&repo).run(&["replay", "--format", "json"]).json()["needed_nobody"],
        0
    );

    repo.write(
        "other.yaml",
        format!("{other}tdd: {{stacks: {{'.': {{language: javascript}}}}}}\n"),
    );
    replay(&[]).says("1 would have needed nobody, and for 1 more a test run decides.");
    repo.write("other.yaml", "\nmod: advisory\n");
    replay(&[]).exits(2).says("other.yaml:2: unknown key");
}
