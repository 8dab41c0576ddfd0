//! The QA member.

use crate::support::{SHOP, TAX, shop};
use serde_json::{Value, json};
use yoke_testkit::{Ran, Scratch, yoke};

const RULES: &str = ".cloverleaf/config/qa-rules.json";

fn rules(rules: &[(&str, &str, &str)]) -> String {
    let rule = |(cwd, glob, command): &(&str, &str, &str)| json!({ "cwd": cwd, "match": [glob], "command": command });
    json!({ "rules": rules.iter().map(rule).collect::<Value>() }).to_string()
}

fn review(repo: &Scratch) -> Ran {
    yoke!(repo).run(&["review", "qa", "--format", "json"])
}

#[test]
fn only_the_rules_that_match_a_changed_file_run() {
    let base = rules(&[
        ("src", "src/**", "test -e shop.sh"),
        (".", "web/**", "exit 1"),
    ]);
    assert!(
        review(&shop(&[(RULES, &base)], &TAX))
            .exits(0)
            .says("test -e shop.sh")
            .rules()
            .is_empty()
    );
}

#[test]
fn a_failing_rule_bounces_though_the_change_removes_it() {
    let base = rules(&[("src", "src/**", "! grep tax shop.sh")]);
    let ran = review(&shop(
        &[(RULES, &base)],
        &[TAX[0], TAX[1], (RULES, &rules(&[]))],
    ))
    .exits(1);
    assert_eq!(ran.rules(), ["error qa/failed"]);
    assert_eq!(
        ran.findings()[0]["reproduce"],
        "cd src && ! grep tax shop.sh"
    );
}

#[test]
fn a_test_that_failed_before_is_not_blamed_on_the_author() {
    let base = [
        (RULES, &*rules(&[(".", "src/**", "sh run.sh")])),
        ("tests/old.sh", "exit 1"),
    ];
    assert_eq!(
        review(&shop(&base, &TAX)).exits(0).rules(),
        ["warning qa/unstable"]
    );
    assert_eq!(
        review(&shop(&base, &[("src/shop.sh", "")]))
            .exits(1)
            .rules(),
        ["error qa/failed"]
    );
}

#[test]
fn a_rule_that_runs_no_tests_bounces() {
    let base = rules(&[(".", "src/**", "echo No tests found")]);
    assert_eq!(
        review(&shop(&[(RULES, &base)], &TAX)).exits(1).rules(),
        ["error qa/no-tests"]
    );
}

#[test]
fn a_rule_with_the_proofs_command_shares_its_run() {
    let notes = Scratch::folder();
    let runner = format!("echo >> {}/runs\n{}", notes.path().display(), SHOP[1].1);
    let repo = shop(
        &[
            (RULES, &rules(&[(".", "src/**", "sh run.sh")])),
            ("run.sh", &runner),
        ],
        &TAX,
    );
    yoke!(&repo).run(&["prove"]).exits(0).says("QA rules");
    assert_eq!(notes.read("runs").len(), 3, "GREEN, RED and KEPT");
}

#[test]
fn a_damaged_file_is_an_error_and_not_the_default() {
    for (text, cause) in [
        ("{\"rules\": [", "qa-rules.json:1"),
        (&rules(&[("../up", "**", "true")]), "outside the repository"),
        (&rules(&[(".", "**", " ")]), "`command` is empty"),
    ] {
        review(&shop(&[(RULES, text)], &TAX)).exits(2).says(cause);
    }
}
