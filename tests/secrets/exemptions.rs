//! Baselines, allow comments and a repository's own patterns. A change cannot grant itself any.

use crate::support::{BASELINE, PATTERNS, check, live_at, places, scan, secrets, utf16};
use serde_json::json;
use yoke_testkit::{Scratch, live_key, random, shared, yoke};

fn fingerprint(repo: &Scratch) -> String {
    check(repo).findings()[0]["fingerprint"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn a_baseline_counts_only_from_the_base_and_survives_a_rebase() {
    let repo = Scratch::with(&[("a", "one\ntwo\nthree\n")]);
    repo.branch("pr").commit_files(
        "Pay",
        &[("a", &format!("one\ntwo\nthree\n{}\n", live_key()))],
    );
    let entry = fingerprint(&repo);
    repo.branch("grants")
        .commit_files("Accept it", &[(BASELINE, &entry)]);
    assert_eq!(places(&check(&repo)), [live_at("a:4")]);

    repo.switch("main").commit_files(
        "Accept it",
        &[(BASELINE, &entry), ("a", "zero\none\ntwo\nthree\n")],
    );
    repo.switch("pr").git(&["rebase", "-q", "main"]);
    assert_eq!(places(&check(&repo).exits(0).says("Accepted by")), [""; 0]);
}

#[test]
fn a_baseline_covers_one_value_in_one_file() {
    let (folder, key) = (Scratch::folder(), live_key());
    yoke!(folder.write("tests/a", &key))
        .run(&["secrets", "--update-baseline"])
        .exits(0)
        .says("Added 1 fingerprint");
    assert!(!folder.read(BASELINE).contains(&key[8..16]));
    folder
        .write("tests/a", format!("\n{key}\n{}", live_key()))
        .write("src/a", &key);
    assert_eq!(
        places(&secrets(&folder, &[])),
        [live_at("src/a:1"), live_at("tests/a:3")]
    );
}

#[test]
fn updating_a_baseline_keeps_its_remarks_and_its_encoding() {
    let (folder, old) = (
        Scratch::folder(),
        utf16("\u{feff}# Reviewed in May\r\n", u16::to_le_bytes),
    );
    folder.write(BASELINE, &old).write("a", live_key());
    yoke!(&folder)
        .run(&["secrets", "--update-baseline"])
        .exits(0);
    assert!(
        std::fs::read(folder.path().join(BASELINE))
            .unwrap()
            .starts_with(&old)
    );
    yoke!(&folder)
        .run(&["secrets", "--update-baseline"])
        .says("Added 0 fingerprints");
}

#[test]
fn other_scanners_allow_comments_are_honoured_on_their_own_line() {
    let this_line = "yoke:allow,gitleaks:allow,betterleaks:allow,kingfisher:ignore,trufflehog:ignore,\
        pragma: allowlist secret,secretlint-disable-line";
    let mut text: String = this_line
        .split(',')
        .map(|marker| format!("{} # {marker}\n", live_key()))
        .collect();
    text += &format!(
        "{}\n# pragma: allowlist nextline secret\n{}\n",
        live_key(),
        live_key()
    );
    assert_eq!(places(&scan("a", text).says("8 secrets")), [live_at("a:8")]);
}

#[test]
fn an_allow_comment_that_the_change_adds_is_shown_to_the_approver() {
    let (held, marked) = (live_key(), format!("{} # gitleaks:allow\n", live_key()));
    let repo = Scratch::with(&[("held", &held), ("marked", &marked), ("swapped", &marked)]);
    let added = format!("{} # gitleaks:allow\n", live_key());
    let edited = [
        ("held", &format!("{held} # yoke:allow")),
        ("marked", &format!("\n{marked}")),
        ("new", &added),
        ("swapped", &added),
    ];
    repo.branch("pr")
        .commit_files("Exempt", &edited.map(|(path, text)| (path, text.as_str())));
    let expected =
        ["held", "new", "swapped"].map(|path| format!("warning policy/secret-allowed {path}:1"));
    assert_eq!(places(&check(&repo).exits(0)), expected);
}

#[test]
fn an_exclusion_counts_only_from_the_base_and_is_named() {
    let settings = (".yoke/gate.yaml", "secrets:\n  exclude: [vectors/**]\n");
    let repo = Scratch::with(&[]);
    repo.branch("pr")
        .commit_files("Hide", &[settings, ("vectors/a", &live_key())]);
    assert_eq!(places(&check(&repo)), [live_at("vectors/a:1")]);
    repo.switch("main").commit_files("Exclude", &[settings]);
    check(repo.switch("pr"))
        .exits(0)
        .says("as `secrets.exclude` asks: 1 file (vectors/a)");
}

#[test]
fn own_patterns_add_to_the_rules_and_their_excludes_apply_to_the_match() {
    let patterns = json!({
        "patterns": [{"name": "acme-key", "regex": "(?i)acme_[a-z0-9]{12}", "severity": "blocker"}],
        "placeholder_excludes": ["<[^>]+>", "0{12}"],
    });
    let (repo, own) = (
        Scratch::with(&[(PATTERNS, &patterns.to_string())]),
        random(12),
    );
    let text = format!(
        "Vec<String> ACME_{own}\nacme_000000000000\n<b>{}</b> 000000000000\n",
        live_key()
    );
    repo.branch("pr")
        .commit_files("Add", &[("a", &text), (PATTERNS, "{}")]);
    assert_eq!(
        places(&check(&repo).never_says(&own)),
        ["blocker secret/acme-key a:1".to_owned(), live_at("a:3")]
    );
}

#[test]
fn broken_patterns_stop_the_scan_and_give_their_line() {
    let cases = [
        ("{\n\"patterns\": [,]}", "not valid JSON"),
        (
            "{\"patterns\": [\n{\"name\": \"a\", \"regex\": \"(?<=a)b\"}]}",
            "this regex cannot be used",
        ),
        (
            "{\"patterns\": [\n{\"name\": \"a\", \"regex\": \"a\", \"severity\": \"blokker\"}]}",
            "did you mean `blocker`",
        ),
    ];
    for (text, cause) in cases {
        secrets(Scratch::folder().write(PATTERNS, text), &[])
            .exits(2)
            .says("secret-patterns.json:2")
            .says(cause);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn cloverleafs_stock_patterns_report_nothing_twice_and_no_placeholder() {
    let folder = Scratch::folder();
    folder.write(
        PATTERNS,
        std::fs::read(shared("cloverleaf/config-defaults/secret-patterns.json")).unwrap(),
    );
    folder.write(
        "a",
        format!(
            "<b>{}</b>\nAKIAIOSFODNN7EXAMPLE\npassword = \"not-a-real-one\"\n",
            live_key()
        ),
    );
    assert_eq!(places(&secrets(&folder, &[])), [live_at("a:1")]);
}

#[test]
fn each_usual_spelling_of_a_folder_excludes_it_and_nothing_else() {
    for pattern in ["vectors/", "/vectors/**", "./vectors/**"] {
        let settings = format!("secrets:\n  exclude: ['{pattern}']\n");
        let repo = Scratch::with(&[(".yoke/gate.yaml", &settings)]);
        repo.write("vectors/deep/a", live_key())
            .write("vectors2/a", live_key());
        assert_eq!(
            places(&secrets(&repo, &[])),
            [live_at("vectors2/a:1")],
            "{pattern}"
        );
    }
}
