//! `extends`, as the local commands read it.

use crate::support::*;
use yoke_testkit::{Scratch, yoke};

const TEAM: &str = "
work: {required: true, plan-dir: plans}
approval: {count: 2, people: [ann, bob]}
rules: {policy/*: error, work/empty: off}
tdd: {timeout: 5, untested-lines: 3}
";

/// A setting's value and its source.
fn in_force(repo: &Scratch, key: &str) -> String {
    let all = yoke!(repo)
        .run(&["explain", "--format", "json"])
        .exits(0)
        .json();
    let found = all
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["key"] == key)
        .unwrap();
    format!("{} {}", found["value"], found["source"].as_str().unwrap())
}

#[test]
fn local_keys_win_lists_are_replaced_and_what_steers_test_runs_stays_local() {
    let own = "extends: ./team.yaml\napproval: {people: [cy], count: }\nrules: {policy/*: info}\n";
    let repo = project(own, &[("team.yaml", TEAM)]);
    for (key, expected) in [
        ("work.required", "true team.yaml"),
        ("approval.count", "2 team.yaml"),
        ("approval.people", "[\"cy\"] .yoke/gate.yaml"),
        ("rules.policy/*", "\"info\" .yoke/gate.yaml"),
        ("rules.work/empty", "\"off\" team.yaml"),
        ("tdd.untested-lines", "3 team.yaml"),
        ("tdd.timeout", "1800 default"),
        ("work.plan-dir", "\"herder-plans\" default"),
    ] {
        assert_eq!(in_force(&repo, key), expected);
    }
    propose(&repo, &[("a.txt", "a\n")]);
    yoke!(&repo)
        .run(&["check"])
        .exits(1)
        .says("work/required")
        .says("but for `work.plan-dir`, `tdd.timeout`");
}

#[test]
fn the_extended_file_is_policy_and_is_read_from_the_base() {
    for (name, path) in [
        ("./team.yaml", "team.yaml"),
        ("./team.yaml", ".yoke/team.yaml"),
        ("../ci/team.yml", "ci/team.yml"),
    ] {
        let repo = project(
            &format!("extends: {name}\n"),
            &[(path, "work: {required: true}\n")],
        );
        propose(&repo, &[(path, "work: {required: false}\n")]);
        let rules = yoke!(&repo).run(&["check", "--format", "json"]).rules();
        assert_eq!(
            rules,
            ["error work/required", "warning policy/settings"],
            "{path}"
        );
    }
}

#[test]
fn a_fault_names_the_file_that_has_it_and_can_be_mended() {
    for (team, refusal) in [
        ("\nmode: advisry\n", "team.yaml:2: unknown value"),
        ("\nrules: {tdd/nored: off}\n", "team.yaml:2: unknown rule"),
        (
            "extends: ./more.yaml\n",
            "team.yaml:1: `extends` goes only one level deep",
        ),
    ] {
        let repo = project("extends: ./team.yaml\n", &[("team.yaml", team)]);
        yoke!(&repo).run(&["check"]).exits(2).says(refusal);
        propose(&repo, &[("team.yaml", "# Mended.\n")]);
        yoke!(&repo)
            .run(&["check"])
            .exits(0)
            .says("policy/mends-settings");
    }
    for name in [
        "policy",
        "../../team.yaml",
        "https://example.invalid/a.yaml",
        "./gate.yaml",
    ] {
        let repo = project(&format!("extends: {name}\n"), &[]);
        yoke!(&repo)
            .run(&["check"])
            .exits(2)
            .says("gate.yaml:1: `extends` is");
    }
}

#[test]
fn local_commands_go_on_without_what_they_cannot_read_and_say_so() {
    for name in ["acme/policy@main", "./gone.yaml"] {
        let repo = project(&format!("extends: {name}\n"), &[]);
        propose(&repo, &[("a.txt", "a\n")]);
        for command in ["check", "explain", "replay"] {
            yoke!(&repo)
                .run(&[command])
                .exits(0)
                .says("goes without the settings of");
        }
    }
}
