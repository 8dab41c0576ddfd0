//! Turns the hits in one file into secrets that have a line, a column and no value.

use super::detect::{self, Hit, HitKind, Purpose};
use super::mask;
use super::place::Place;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use memchr::memmem;
use std::collections::HashSet;
use yoke_core::domain::{Severity, digest, sha256};
use yoke_core::policy::secrets::SecretConfig;

/// Yoke's allow comment and other scanners'.
const ALLOW_THIS_LINE: [&str; 9] = [
    "yoke:allow",
    "gitleaks:allow",
    "betterleaks:allow",
    "kingfisher:ignore",
    "trufflehog:ignore",
    "pragma: allowlist secret",
    "pragma: whitelist secret",
    "secretlint-disable-line",
    "ggignore",
];
const ALLOW_NEXT_LINE: [&str; 2] = [
    "pragma: allowlist nextline secret",
    "secretlint-disable-next-line",
];

/// One place that holds a credential.
#[derive(Clone, Debug)]
pub struct Secret {
    pub(crate) rule: String,
    pub(crate) severity: Severity,
    pub(crate) what: &'static str,
    pub(crate) revoke: &'static str,
    /// Why it is only a warning, as a clause.
    pub(crate) excuse: Option<&'static str>,
    /// The file inside an archive, as `!folder/name`; else empty.
    pub(crate) member: String,
    pub(crate) line: u32,
    pub(crate) column: u32,
    pub(crate) excerpt: String,
    /// Equal for equal values.
    pub value_digest: String,
    /// Equal while the line is untouched.
    pub(crate) line_digest: String,
    /// The allow comment that covers it.
    pub allowed_by: Option<&'static str>,
}

pub(crate) fn secrets(path: &str, bytes: &[u8], config: &SecretConfig) -> Vec<Secret> {
    let Some(encoding) = utf16(bytes) else {
        // The mark would count as a column.
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        return secrets_in_text(path, text, config);
    };
    let (decoded, ..) = encoding.decode(bytes);
    let mut secrets = secrets_in_text(path, decoded.as_bytes(), config);
    // A shell may have appended plain text to the file.
    let mut plain = secrets_in_text(path, bytes, config);
    let known: HashSet<_> = secrets.iter().map(|secret| &secret.value_digest).collect();
    plain.retain(|secret| !known.contains(&secret.value_digest));
    secrets.extend(plain);
    secrets
}

/// By its byte order mark, or by the zeros between its first letters.
fn utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    if let Some((encoding, _)) = Encoding::for_bom(bytes) {
        return (encoding != UTF_8).then_some(encoding);
    }
    let (pairs, _) = bytes.get(..16)?.as_chunks::<2>();
    if pairs
        .iter()
        .all(|pair| matches!(pair, [b'\t'..=u8::MAX, 0]))
    {
        Some(UTF_16LE)
    } else if pairs
        .iter()
        .all(|pair| matches!(pair, [0, b'\t'..=u8::MAX]))
    {
        Some(UTF_16BE)
    } else {
        None
    }
}

fn secrets_in_text(path: &str, text: &[u8], config: &SecretConfig) -> Vec<Secret> {
    let place = Place::new(path, text);
    let hits = detect::hits(text, path, place.purpose, config);
    let mut secrets = Vec::new();
    let mut cursor = Cursor::default();
    for (index, hit) in hits.iter().enumerate() {
        if !hit.counts {
            continue;
        }
        let description = Description::of(hit, &place, config);
        cursor.advance(text, hit.span.start);
        secrets.push(Secret {
            rule: description.rule,
            severity: description.severity,
            what: description.what,
            revoke: description.revoke,
            excuse: description.excuse,
            member: String::new(),
            line: u32::try_from(cursor.lines_before + 1).unwrap_or(u32::MAX),
            column: u32::try_from(cursor.columns_before + 1).unwrap_or(u32::MAX),
            excerpt: mask::excerpt(text, cursor.line_start, &hits[..=index]),
            value_digest: value_digest(&hit.value),
            line_digest: cursor.line_digest.clone(),
            allowed_by: cursor.allowed_by,
        });
    }
    secrets
}

/// What a hit's rule says of it.
struct Description {
    rule: String,
    severity: Severity,
    what: &'static str,
    revoke: &'static str,
    excuse: Option<&'static str>,
}

impl Secret {
    /// Whether it has expired, or its place marks it as an example.
    pub fn is_excused(&self) -> bool {
        self.excuse.is_some()
    }
}

impl Description {
    fn of(hit: &Hit, place: &Place, config: &SecretConfig) -> Self {
        let rule = match hit.kind {
            HitKind::BuiltIn(rule) => rule,
            HitKind::Custom(index) => {
                let pattern = &config.patterns[index];
                return Self {
                    rule: pattern.rule.clone(),
                    severity: pattern.severity,
                    what: "a secret, by a pattern in `secret-patterns.json`",
                    revoke: "revoke it where it was issued",
                    excuse: None,
                };
            }
        };
        let name = format!("secret/{}", rule.name);
        let is_raised = config.raised.contains(&name);
        let excuse = if hit.has_expired {
            Some("it has expired")
        } else if hit.is_generic() && !is_raised && place.is_example(hit) {
            Some("it stands in a test or an example")
        } else {
            None
        };
        let severity = if excuse.is_some() {
            Severity::Warning
        } else if hit.doubtful || (place.purpose == Purpose::Test && rule.is_private_key()) {
            // A blocker stops all work, which a doubtful token or a test's own key does not warrant.
            Severity::Error
        } else if is_raised {
            Severity::Blocker
        } else {
            rule.severity.unwrap_or(Severity::Error)
        };
        Self {
            rule: name,
            severity,
            what: rule.what,
            revoke: rule.revoke,
            excuse,
        }
    }
}

/// A short password could be guessed from a fast hash, so its hash is stretched.
fn value_digest(value: &[u8]) -> String {
    let mut hash = digest([value]);
    if value.len() < 16 {
        for _ in 0..2048 {
            hash = sha256(hash);
        }
    }
    hash
}

/// Moves only forwards and reads each line once, so many hits on one long line stay cheap.
#[derive(Default)]
struct Cursor {
    offset: usize,
    lines_before: usize,
    columns_before: usize,
    line_start: usize,
    line_digest: String,
    allowed_by: Option<&'static str>,
}

impl Cursor {
    fn advance(&mut self, text: &[u8], to: usize) {
        let passed = &text[self.offset..to];
        let last_break = memchr::memrchr(b'\n', passed);
        if let Some(at) = last_break {
            self.lines_before += memchr::memchr_iter(b'\n', passed).count();
            self.line_start = self.offset + at + 1;
            self.offset = self.line_start;
            self.columns_before = 0;
        }
        // A column is a character, so the bytes that continue one do not count.
        self.columns_before += text[self.offset..to]
            .iter()
            .filter(|byte| **byte & 0xc0 != 0x80)
            .count();
        self.offset = to;
        if last_break.is_some() || self.line_digest.is_empty() {
            let line = &text[self.line_start
                ..memchr::memchr(b'\n', &text[to..]).map_or(text.len(), |at| to + at)];
            let above = &text[..self.line_start.saturating_sub(1)];
            let above = &above[memchr::memrchr(b'\n', above).unwrap_or(0)..];
            self.line_digest = sha256(line.trim_ascii_end());
            self.allowed_by =
                marker(line, &ALLOW_THIS_LINE).or_else(|| marker(above, &ALLOW_NEXT_LINE));
        }
    }
}

fn marker(line: &[u8], markers: &[&'static str]) -> Option<&'static str> {
    markers
        .iter()
        .copied()
        .find(|marker| memmem::find(line, marker.as_bytes()).is_some())
}
