//! Failures that were reported against other secret scanners, each named for its report.

use crate::generate::bytes;
use crate::rules::prefixes;
use crate::support::{
    BASELINE, assert_quiet, check, live_at, places, positions, scan, secrets, utf16,
};
use yoke_testkit::{Scratch, live_key, yoke};

#[test]
fn gitleaks_1028_a_key_that_a_merge_commit_adds_is_found() {
    let repo = Scratch::with(&[]);
    repo.branch("side")
        .commit_files("Side", &[("side.txt", "side")]);
    repo.switch("main")
        .branch("pr")
        .commit_files("Work", &[("work.txt", "work")]);
    repo.git(&["merge", "--no-commit", "side"]);
    let merge = repo.commit_files("Merge", &[("work.txt", &live_key())]);
    repo.commit_files("Tidy", &[("work.txt", "work")]);
    for ran in [check(&repo), secrets(&repo, &["--history"])] {
        assert_eq!(places(&ran), [live_at("work.txt:1")]);
        assert_eq!(ran.findings()[0]["commit"], merge);
    }
}

#[test]
fn gitleaks_1981_a_scan_that_could_not_run_is_never_clean() {
    yoke!(&Scratch::with(&[]))
        .run(&["check", "--only", "secret", "--base", "nowhere"])
        .exits(2)
        .says("nowhere");
    for source in ["--history", "--staged"] {
        secrets(&Scratch::folder(), &[source])
            .exits(2)
            .says("repository");
    }
    secrets(&Scratch::folder(), &["missing"])
        .exits(2)
        .says("cannot scan missing");
}

#[test]
fn gitleaks_2129_a_diff_filter_that_warns_does_not_stop_the_scan() {
    let repo = Scratch::with(&[(".gitattributes", "* diff=noisy\n")]);
    repo.git(&["config", "diff.noisy.textconv", "echo warning >&2; true"]);
    repo.branch("pr").commit_files("Pay", &[("a", &live_key())]);
    assert_eq!(places(&check(&repo)), [live_at("a:1")]);
    assert_eq!(places(&secrets(&repo, &["--history"])), [live_at("a:1")]);
}

#[test]
fn betterleaks_221_utf16_reads_like_utf8() {
    let text = format!(
        "# Settings of the shop\r\nvalue = {}\r\n# End\r\n",
        live_key()
    );
    let marked = format!("\u{feff}{text}");
    let wide =
        [&text, &marked].map(|text| [utf16(text, u16::to_le_bytes), utf16(text, u16::to_be_bytes)]);
    for file in wide.into_iter().flatten().chain([text.into_bytes()]) {
        assert_eq!(positions(&scan("a", file)), [(2, 9)]);
    }
}

#[test]
fn detect_secrets_641_neither_the_locale_nor_a_bad_byte_hides_a_file() {
    let folder = Scratch::folder();
    folder.write(
        "a",
        ["配置文件".as_bytes(), b"\xff\n", live_key().as_bytes()].concat(),
    );
    assert_eq!(
        places(
            &yoke!(&folder)
                .env("LC_ALL", "C")
                .run(&["secrets", "--format", "json"])
        ),
        [live_at("a:2")]
    );
}

#[test]
fn detect_secrets_493_every_place_of_a_value_is_listed() {
    let ran = scan("a", format!("\n{0}\n\n\n\n\n\n\n{0}\n", live_key()));
    assert_eq!(places(&ran), [live_at("a:2"), live_at("a:9")]);
    let found = ran.findings();
    assert_eq!(found.len(), 1);
    assert_eq!(found[0]["fingerprint"], found[0]["also"][0]["fingerprint"]);
}

#[test]
fn trufflehog_5187_a_name_made_of_words_is_no_token_at_any_length() {
    fastrand::seed(1);
    let words: Vec<_> =
        "returns error when the user has no valid session and retries with backoff after timeout \
        parses empty query uploads large file rejects duplicate job"
            .split(' ')
            .collect();
    let name = |length| {
        (0..50)
            .map(|_| fastrand::choice(&words).unwrap().to_string() + "_")
            .collect::<String>()[..length]
            .to_owned()
    };
    let names = |prefix: &str| {
        (20..=100)
            .map(|length| format!("def {prefix}{}():\n", name(length)))
            .collect()
    };
    assert_quiet(&prefixes().map(names).collect::<Vec<String>>());
}

#[test]
fn gitleaks_1775_and_1111_revisions_and_versions_are_no_secrets() {
    assert_quiet(&[
        format!("REVISION_keyring = \"{}\"", hex::encode(bytes(20))),
        format!("SRCREV_secret-service = \"{}\"", hex::encode(bytes(20))),
        format!(
            "\"slf4j-api\": \"2.0.16\",\n\"next-auth\": \"0.0.0-{}\",\n",
            hex::encode(bytes(20))
        ),
        format!(
            "org.acme:acme-auth:1.12.0-{}=runtime",
            hex::encode(bytes(8))
        ),
    ]);
}

#[test]
fn kingfisher_246_a_vendors_name_near_hex_is_no_key() {
    let metadata = |vendor| {
        format!(
            "<x xmlns:m=\"http://ns.{vendor}.com/xap/\"><m:DocumentID>{}</m:DocumentID></x>",
            hex::encode(bytes(16))
        )
    };
    assert_quiet(&["adobe", "twilio", "datadog"].map(metadata));
}

/// A scan that is not linear would never end here.
#[test]
fn detect_secrets_372_and_868_a_long_line_is_scanned_to_its_end() {
    for size in [100_000, 1_000_000, 10_000_000] {
        let blanks = " ".repeat(size / 2);
        for line in [
            "password".repeat(size / 8),
            format!("password{blanks}={blanks}"),
        ] {
            assert_eq!(
                places(&scan("a", format!("{line} {}", live_key()))),
                [live_at("a:1")]
            );
        }
    }
    for unit in [
        "password=",
        "key>",
        "key:",
        "glpat-",
        "%41",
        "://",
        "BEGIN PRIVATE KEY ",
        "\"kty\":",
        "Bearer ",
    ] {
        let line = format!("{} {}", unit.repeat(200_000 / unit.len()), live_key());
        assert_eq!(places(&scan("a", line)), [live_at("a:1")], "{unit}");
    }
}

#[test]
fn trufflehog_1876_and_gitleaks_1357_lines_and_columns_are_true_far_into_a_file() {
    fastrand::seed(2);
    let (line, column) = (fastrand::usize(3000..5000), fastrand::usize(30_000..50_000));
    let mut lines = vec!["let total = price * count;".to_owned(); 5000];
    lines[line - 1] = format!(
        "{}{}{}",
        ";".repeat(column - 1),
        live_key(),
        ";".repeat(50_000 - column)
    );
    assert_eq!(
        positions(&scan("a", lines.join("\n"))),
        [(line as u64, column as u64)]
    );
}

#[test]
fn kingfisher_344_a_printed_fingerprint_is_what_the_baseline_takes() {
    let folder = Scratch::folder();
    let printed = yoke!(folder.write("a", format!("{}\n{}\n", live_key(), live_key())))
        .run(&["secrets"])
        .stdout;
    let fingerprint = printed
        .lines()
        .find_map(|line| line.split_once("fingerprint: "))
        .unwrap()
        .1;
    assert_eq!(
        places(&secrets(folder.write(BASELINE, fingerprint), &[])),
        [live_at("a:2")]
    );
    let key = live_key();
    let ran = secrets(
        folder.write(BASELINE, format!("{fingerprint}\n{key}\n")),
        &[],
    );
    ran.exits(2)
        .says(".yoke/secrets-baseline:2: this is not a fingerprint")
        .never_says(&key[8..20]);
}
