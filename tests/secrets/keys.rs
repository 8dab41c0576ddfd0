//! Private keys: a real body counts in any wrapping, and a header alone never does.

use crate::generate::{armoured, bytes, ed25519};
use crate::support::{assert_found, assert_quiet, base64, places, scan};
use yoke_testkit::random;

fn key(label: &str) -> String {
    armoured(label, &base64(bytes(600)))
}

#[test]
fn a_key_is_a_blocker_and_among_fixtures_an_error() {
    let key = key("PRIVATE KEY");
    let ran = scan("deploy/id", format!("\n{key}")).never_says(&key[40..60]);
    assert_eq!(
        places(&ran),
        ["blocker secret/private-key-header deploy/id:2"]
    );
    assert_eq!(
        scan("tests/fixtures/id", &key).rules(),
        ["error secret/private-key-header"]
    );
}

#[test]
fn a_key_is_found_under_every_label_and_in_every_wrapping() {
    let labels = ["RSA", "DSA", "EC", "OPENSSH", "ENCRYPTED"]
        .map(|kind| key(&format!("{kind} PRIVATE KEY")));
    assert_found(&labels);
    let pem = key("RSA PRIVATE KEY");
    let each_line = |wrap: fn(&str) -> String| pem.lines().map(wrap).collect::<String>();
    assert_found(&[
        key("PGP PRIVATE KEY BLOCK").replacen('\n', "\nVersion: GnuPG v2\n\n", 1),
        pem.replacen(
            '\n',
            &format!(
                "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,{}\n\n",
                random(32)
            ),
            1,
        ),
        serde_json::json!({ "private_key": pem })
            .to_string()
            .replace('/', "\\/"),
        pem.replace('\n', "\r\n"),
        pem.replace('\n', " "),
        pem.replace('\n', ""),
        each_line(|line| format!("        \"{line}\\n\" +\n")),
        each_line(|line| format!("# {line}\n")),
        format!("tls.key: {}", base64(&pem)),
        format!("value: {}", base64(ed25519())),
    ]);
    assert_eq!(
        scan("id.der", ed25519()).rules(),
        ["blocker secret/private-key-body"]
    );
}

#[test]
fn a_key_with_a_header_is_one_finding() {
    assert_eq!(
        scan("id", armoured("PRIVATE KEY", &base64(ed25519()))).rules(),
        ["blocker secret/private-key-header"]
    );
}

#[test]
fn a_header_without_a_body_and_a_public_key_raise_nothing() {
    let hollow = |body: &str| armoured("RSA PRIVATE KEY", body);
    assert_quiet(&[
        "/// The input should have a header of `-----BEGIN RSA PRIVATE KEY-----`.\npub fn from_pem() {}".into(),
        hollow("..."),
        hollow("paste your key here"),
        hollow(&"X".repeat(640)),
        hollow(&format!("{}...", random(64))),
        key("PUBLIC KEY"),
        key("CERTIFICATE"),
        format!("deploy_key = \"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5{}\"", random(48)),
        format!(r#"{{"kty":"RSA","kid":"{}","n":"{}","e":"AQAB"}}"#, random(27), random(342)),
    ]);
}
