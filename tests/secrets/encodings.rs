//! A credential is found wherever it sits, and however it is spelled.

use crate::generate::bytes;
use crate::support::{assert_found, base64, live_at, places, positions, scan, utf16};
use yoke_testkit::{live_key, random};

#[test]
fn a_key_is_found_at_every_offset_of_a_block_and_at_a_files_very_end() {
    assert_found(
        &(0..130)
            .map(|offset| " ".repeat(offset) + &live_key())
            .collect::<Vec<_>>(),
    );
}

#[test]
fn no_kind_of_file_is_passed_over() {
    for path in [
        "package-lock.json",
        "logo.svg",
        "node_modules/a/a.min.js",
        ".hidden/.env",
        "photo.png",
    ] {
        let content = [b"\x89\0\xff\x01", live_key().as_bytes(), b"\0\xfe"].concat();
        assert_eq!(
            places(&scan(path, content)),
            [live_at(&format!("{path}:1"))]
        );
    }
}

#[test]
fn encodings_and_escapes_are_undone() {
    fastrand::seed(1);
    let key = live_key();
    let spelled = |spell: fn(u8) -> String| key.bytes().map(spell).collect::<String>();
    let file = base64(format!("{}\nvalue = {key}\n", "# A comment. ".repeat(20)));
    let wrapped: Vec<_> = file
        .as_bytes()
        .chunks(76)
        .map(String::from_utf8_lossy)
        .collect();
    assert_found(&[
        base64(&key),
        base64(base64(&key)),
        wrapped.join("\n  "),
        base64(utf16(&format!("$value = '{key}'"), u16::to_le_bytes)),
        hex::encode(&key),
        spelled(|byte| format!("%{byte:02X}")),
        spelled(|byte| format!("\\x{byte:02x}")),
        spelled(|byte| format!("\\u{byte:04x}")),
        format!("https://acme.io/?next=%2Fpay%3Fk%3D{key}"),
        format!(r#"{{"cells": [{{"outputs": [{{"text": "loaded\n{key}\n"}}]}}]}}"#),
        format!("\x1b[1;32m{key}\x1b[0m"),
        format!("kind: Secret\ndata:\n  password: {}\n", base64(random(14))),
        format!(
            "kind: Secret\ndata:\n  url: {}\n",
            base64(format!("postgres://app:{}@db/shop", random(16)))
        ),
        format!(
            r#"{{"auths": {{"ghcr.io": {{"auth": "{}"}}}}}}"#,
            base64(format!("ci:{}", random(16)))
        ),
    ]);
}

#[test]
fn a_dummy_stays_a_dummy_in_base64() {
    scan(
        "secret.yaml",
        format!(
            "password: {}\nheader: Basic {}\n",
            base64("changeme123"),
            base64("user:password")
        ),
    )
    .exits(0);
}

#[test]
fn the_column_counts_characters_of_the_file_as_written() {
    let (key, escapes) = (live_key(), "%20".repeat(100));
    let ran = scan(
        "a",
        format!(
            "\u{feff}é → {key}\r\n\tv: {}\r\n{escapes}{key}",
            base64(&key)
        ),
    );
    assert_eq!(positions(&ran), [(1, 5), (2, 5), (3, 301)]);
}

#[test]
fn utf16_is_read_inside_a_binary_file_and_plain_text_after_utf16() {
    fastrand::seed(2);
    let wide = utf16(
        &format!("\u{feff}value = {}\n", live_key()),
        u16::to_le_bytes,
    );
    assert_eq!(
        scan("a.dll", [bytes(101), wide.clone(), bytes(100)].concat())
            .findings()
            .len(),
        1
    );
    assert_eq!(
        scan("a.txt", [wide, live_key().into_bytes()].concat())
            .findings()
            .len(),
        2
    );
}

#[test]
fn an_excerpt_shows_no_secret_of_its_line() {
    fastrand::seed(3);
    let (password, unknown, key) = (random(16), random(12), live_key());
    let ran = scan(
        "a",
        format!(
            "password={password} {unknown} {key} {unknown}\nb: {}",
            base64(&key)
        ),
    );
    let ran = ran
        .never_says(&password[4..12])
        .never_says(&unknown)
        .never_says(&key[10..20])
        .never_says(&base64(&key)[12..24]);
    assert_eq!(ran.findings()[0]["excerpt"], "password=[redacted]");
}

/// Seeded splices of everything that the readers look for, to show that none of them panics.
#[test]
fn any_jumble_of_syntax_is_read_to_its_end() {
    fastrand::seed(4);
    let pieces: Vec<_> =
        "password|KEY|Key|auth|login|kty|d|value|type|=|:|://|@|\"|'|\\|\\n|%41|%|\n|\r| |(|[|{|<|>|</|,|\
        &|&quot;|<![CDATA[|]]|-----BEGIN PRIVATE KEY|PuTTY-User-|Private-Lines:| -p|@tcp(|:5432:|Bearer |Basic |sig=|\
        FIED BY |MIIEvQIBADANBgkqhkiG|eyJ|sk-|:AA|\0|a\0b\0c\0d\0e\0f\0g\0h\0|é|[32m|0x|...|dGV4dCB0ZXh0IHRleHQg"
            .split('|')
            .collect();
    let piece = || {
        if fastrand::u8(..8) == 0 {
            random(fastrand::usize(..40))
        } else {
            fastrand::choice(&pieces).unwrap().to_string()
        }
    };
    let mut texts: Vec<String> = (0..3000)
        .map(|_| (0..fastrand::usize(1..12)).map(|_| piece()).collect())
        .collect();
    texts.push(texts.concat() + "\n" + &live_key());
    assert!(crate::support::rules_raised(&texts)[3000].contains("secret/stripe-live-key"));
}
