//! Credentials made at run time. Each rule's pattern is its own generator.

use crate::support::base64;
use regex_syntax::hir::{Class, Hir, HirKind};
use yoke_secrets::rules::{Rule, Trigger};
use yoke_testkit::random;

/// A file that holds a fresh credential of this kind, found by way of `literal`.
pub(crate) fn file(rule: &Rule, literal: &str) -> Vec<u8> {
    let body = || {
        text(
            &regex_syntax::ParserBuilder::new()
                .unicode(false)
                .build()
                .parse(&rule.pattern())
                .unwrap(),
        )
    };
    let token = match (rule.trigger, rule.name) {
        (_, "github-token" | "npm-token") => checksummed(literal),
        (_, "discord-bot-token") => discord(literal),
        (Trigger::Prefix, _) => format!("{literal}{}", body()),
        (Trigger::Infix, _) => body(),
        (Trigger::Name, _) => return format!("{literal}_secret = \"{}\"\n", body()).into(),
        (Trigger::Parser, "key-store") => return key_store(),
        (Trigger::Parser, name) => return parsed(name).into(),
    };
    format!("value = \"{token}\"\n").into()
}

fn text(pattern: &Hir) -> String {
    match pattern.kind() {
        HirKind::Literal(literal) => String::from_utf8(literal.0.to_vec()).unwrap(),
        HirKind::Class(Class::Bytes(class)) => {
            // Padding only ever ends a token.
            let bytes: Vec<u8> = class
                .iter()
                .flat_map(|range| range.start()..=range.end())
                .filter(|byte| *byte != b'=')
                .collect();
            // A vendor writes hex in one letter case.
            let is_hex = bytes.len() == 22 && bytes.iter().all(u8::is_ascii_hexdigit);
            let byte = char::from(fastrand::choice(bytes).unwrap());
            if is_hex {
                format!("{:x}", fastrand::u8(..16))
            } else {
                byte.to_string()
            }
        }
        HirKind::Class(Class::Unicode(class)) => {
            let letters: Vec<char> = class
                .iter()
                .flat_map(|range| range.start()..=range.end())
                .collect();
            fastrand::choice(letters).unwrap().to_string()
        }
        HirKind::Repetition(repeat) => {
            let times =
                fastrand::u32(repeat.min..=repeat.max.unwrap_or(u32::MAX).min(repeat.min + 20));
            (0..times).map(|_| text(&repeat.sub)).collect()
        }
        HirKind::Concat(parts) => parts.iter().map(text).collect(),
        HirKind::Alternation(choices) => text(fastrand::choice(choices).unwrap()),
        other => panic!("a rule has no need of {other:?}"),
    }
}

fn parsed(rule: &str) -> String {
    match rule {
        "private-key-header" => armoured("RSA PRIVATE KEY", &base64(bytes(1190))),
        "private-key-body" => base64(ed25519()),
        "private-web-key" => format!(
            r#"{{"kty":"OKP","x":"{}","d":"{}"}}"#,
            random(43),
            random(43)
        ),
        "putty-private-key" => format!(
            "PuTTY-User-Key-File-3: ssh-ed25519\nPrivate-Lines: 1\n{}\n",
            random(48)
        ),
        "credentialed-conn-string" => format!("postgres://app:{}@db.internal/shop", random(20)),
        "generic-secret-assignment" => format!("password = '{}'", random(20)),
        "credential-argument" => format!("jwt.sign(claims, '{}')", random(24)),
        "credential-file" => format!("kind: Secret\nstringData:\n  mailer: {}\n", random(24)),
        "basic-auth" => format!(
            "Basic {}",
            base64(format!("app:{}", random(5) + "-" + &random(8)))
        ),
        "bearer-token" => format!("Bearer {}", random(40)),
        "azure-sas-signature" => format!(
            "https://a.blob.core.windows.net/b?sv=2024-11-04&sig={}%3D",
            random(43)
        ),
        other => panic!("{other} has no generator"),
    }
}

/// 30 random characters, then their CRC-32 in base 62.
pub(crate) fn checksummed(prefix: &str) -> String {
    let digits: Vec<char> = ('0'..='9').chain('A'..='Z').chain('a'..='z').collect();
    let body = random(30);
    let sum = crc32fast::hash(body.as_bytes()) as usize;
    let sum: String = (0..6)
        .rev()
        .map(|place| digits[sum / 62usize.pow(place) % 62])
        .collect();
    format!("{prefix}{body}{sum}")
}

fn discord(prefix: &str) -> String {
    let mut ids =
        std::iter::repeat_with(|| base64(fastrand::u64(10u64.pow(17)..10u64.pow(18)).to_string()));
    format!(
        "{}.{}.{}",
        ids.find(|id| id.starts_with(prefix)).unwrap(),
        random(6),
        random(38)
    )
}

pub(crate) fn bytes(length: usize) -> Vec<u8> {
    std::iter::repeat_with(|| fastrand::u8(..))
        .take(length)
        .collect()
}

/// A key in PKCS #8.
pub(crate) fn ed25519() -> Vec<u8> {
    [
        b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20".to_vec(),
        bytes(32),
    ]
    .concat()
}

/// The outline of a PKCS #12 file with an encrypted key.
fn key_store() -> Vec<u8> {
    [
        b"\x30\x82\x01\x10\x02\x01\x03\x06\x0b\x2a\x86\x48\x86\xf7\x0d\x01\x0c\x0a\x01\x02"
            .to_vec(),
        bytes(256),
    ]
    .concat()
}

pub(crate) fn armoured(label: &str, body: &str) -> String {
    let lines: Vec<_> = body
        .as_bytes()
        .chunks(64)
        .map(String::from_utf8_lossy)
        .collect();
    format!(
        "-----BEGIN {label}-----\n{}\n-----END {label}-----\n",
        lines.join("\n")
    )
}
