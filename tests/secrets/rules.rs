//! Every kind of credential: found when real, quiet when not.

use crate::generate::{self, checksummed};
use crate::support::{assert_quiet, base64, filled, places, rules_raised, scan};
use std::collections::HashSet;
use yoke_secrets::rules::{RULES, Rule, Trigger};
use yoke_testkit::{Scratch, random, yoke};

pub(crate) fn prefixes() -> impl Iterator<Item = &'static str> {
    RULES
        .iter()
        .filter(|rule| rule.trigger == Trigger::Prefix)
        .flat_map(Rule::literals)
}

#[test]
fn every_rule_finds_what_its_generator_makes_and_no_public_key_raises_anything() {
    fastrand::seed(1);
    let cases: Vec<_> = RULES
        .iter()
        .flat_map(|rule| rule.literals().flat_map(move |text| [(rule, text); 3]))
        .collect();
    let files: Vec<_> = cases
        .iter()
        .map(|(rule, literal)| generate::file(rule, literal))
        .collect();
    let mut wrong = Vec::new();
    for (((rule, _), file), raised) in cases.iter().zip(&files).zip(rules_raised(&files)) {
        if !raised
            .iter()
            .cloned()
            .eq(rule.severity.map(|_| format!("secret/{}", rule.name)))
        {
            wrong.push(format!(
                "{}: {raised:?} in {}",
                rule.name,
                String::from_utf8_lossy(file)
            ));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn there_are_over_200_kinds_with_cloverleafs_nine_and_each_says_how_to_revoke() {
    let listed = yoke!(&Scratch::folder())
        .run(&["secrets", "--list-rules"])
        .exits(0)
        .stdout;
    let rows: Vec<Vec<&str>> = listed
        .lines()
        .skip(1)
        .map(|row| row.split_whitespace().collect())
        .collect();
    let names: HashSet<_> = rows
        .iter()
        .map(|row| row[0].trim_start_matches("secret/"))
        .collect();
    assert!(names.len() == rows.len() && names.len() > 200);
    assert!(
        rows.iter()
            .all(|row| row.len() > 5 && row[2].ends_with("confirmed")),
        "{listed}"
    );
    let cloverleaf = "aws-access-key-id github-token github-pat slack-token stripe-live-key google-api-key \
        private-key-header credentialed-conn-string generic-secret-assignment";
    assert!(cloverleaf.split(' ').all(|name| names.contains(name)));
}

#[test]
fn a_placeholder_in_any_vendors_format_raises_nothing() {
    let fillers = [
        "x",
        "X",
        "0",
        "A",
        "abc123",
        "1234567890",
        "YOUR_KEY_HERE_",
        "example",
        "a1b2c3d4e5f6",
        "deadbeef",
    ];
    let lines = |prefix: &str| {
        let body = |filler: &str, length| {
            format!("api_key = \"{prefix}{}\"\n", &filler.repeat(64)[..length])
        };
        fillers
            .iter()
            .flat_map(|filler| [16, 32, 36, 48, 64].map(|length| body(filler, length)))
            .collect()
    };
    assert_quiet(&prefixes().map(lines).collect::<Vec<String>>());
}

#[test]
fn a_github_token_needs_its_checksum() {
    fastrand::seed(2);
    let text = format!(
        "token = '{}'\ntoken = 'ghp_{}'\n",
        checksummed("ghp_"),
        random(36)
    );
    assert_eq!(
        places(&scan("a.py", text)),
        ["blocker secret/github-token a.py:1"]
    );
}

#[test]
fn a_prefix_inside_other_data_is_no_token() {
    fastrand::seed(3);
    let key = || format!("AKIA{}", random(16).to_uppercase());
    assert_quiet(&filled(
        &["x§", "§Z", "QkVHSU4gZGF0YQq9Xk2Lm/§+aGk3", "§+Zk9a"],
        key,
    ));
    assert_quiet(&[base64(generate::bytes(300_000))]);
}

#[test]
fn a_random_secret_counts_beside_a_made_up_account_number() {
    fastrand::seed(4);
    let ran = scan("a", format!("xoxb-1234567890-1234567890123-{}", random(24)));
    assert_eq!(ran.rules(), ["blocker secret/slack-token"]);
}

#[test]
fn an_aws_secret_is_known_by_the_id_before_it() {
    fastrand::seed(5);
    let ran = scan(
        "keys.csv",
        format!(
            "id,value\nAKIA{},{}\n",
            random(16).to_uppercase(),
            random(40)
        ),
    );
    assert_eq!(
        ran.rules(),
        [
            "blocker secret/aws-access-key-id",
            "blocker secret/aws-secret-access-key"
        ]
    );
}

#[test]
fn a_token_from_a_manual_raises_nothing() {
    let part = |json: &str| base64(json).replace('=', "");
    let jwt = |claims| {
        format!(
            "token = '{}.{}.{}'",
            part(r#"{"alg":"HS256"}"#),
            part(claims),
            random(43)
        )
    };
    assert_quiet(&[
        jwt(r#"{"sub":"1234567890","name":"John Doe"}"#),
        jwt(r#"{"iss":"supabase","role":"anon"}"#),
        "aws_access_key_id = AKIAIOSFODNN7EXAMPLE\naws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"
            .into(),
    ]);
}
