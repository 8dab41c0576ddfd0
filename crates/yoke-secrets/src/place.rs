//! Turns the hits in one file into secrets that have a line, a column and no value.

use super::detect::{self, Hit, Kind, Setting};
use super::mask;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use memchr::memmem;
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
    pub rule: String,
    pub severity: Severity,
    pub what: &'static str,
    pub revoke: &'static str,
    /// The file inside an archive, as `!folder/name`; else empty.
    pub member: String,
    pub line: u32,
    pub column: u32,
    pub excerpt: String,
    /// Equal for equal values.
    pub value_digest: String,
    /// Equal while the line is untouched.
    pub line_digest: String,
    /// The allow comment that covers it.
    pub allowed_by: Option<&'static str>,
}

pub(crate) fn secrets(
    member: &str,
    bytes: &[u8],
    setting: Setting,
    config: &SecretConfig,
) -> Vec<Secret> {
    let scan = |text: &[u8]| {
        locate(
            member,
            text,
            &detect::hits(text, setting, config),
            setting,
            config,
        )
    };
    let Some(encoding) = utf16(bytes) else {
        return scan(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes));
    };
    let mut secrets = scan(encoding.decode(bytes).0.as_bytes());
    // A shell may have appended plain text to the file.
    let known: std::collections::HashSet<_> = secrets
        .iter()
        .map(|secret| secret.value_digest.clone())
        .collect();
    secrets.extend(
        scan(bytes)
            .into_iter()
            .filter(|secret| !known.contains(&secret.value_digest)),
    );
    secrets
}

/// By its byte order mark, or by the zeros between its first letters.
fn utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    if let Some((encoding, _)) = Encoding::for_bom(bytes) {
        return (encoding != UTF_8).then_some(encoding);
    }
    let head = bytes.get(..16)?.as_chunks::<2>().0;
    let zero_at = |side: usize| {
        head.iter()
            .all(|pair| pair[side] == 0 && pair[1 - side] >= b'\t')
    };
    [(1, UTF_16LE), (0, UTF_16BE)]
        .into_iter()
        .find(|(side, _)| zero_at(*side))
        .map(|(_, encoding)| encoding)
}

fn locate(
    member: &str,
    text: &[u8],
    hits: &[Hit],
    setting: Setting,
    config: &SecretConfig,
) -> Vec<Secret> {
    let mut secrets = Vec::new();
    let mut cursor = Cursor::default();
    for (index, hit) in hits.iter().enumerate().filter(|(_, hit)| hit.counts) {
        let (rule, severity, what, revoke) = match hit.kind {
            Kind::BuiltIn(rule) => {
                let name = format!("secret/{}", rule.name);
                let severity = match rule.severity {
                    _ if hit.doubtful
                        || (setting == Setting::Test && rule.what == "a private key") =>
                    {
                        Severity::Error
                    }
                    _ if config.raised.contains(&name) => Severity::Blocker,
                    severity => severity.unwrap_or(Severity::Error),
                };
                (name, severity, rule.what, rule.revoke)
            }
            Kind::Custom(index) => {
                let pattern = &config.patterns[index];
                let what = "a secret, by a pattern in `secret-patterns.json`";
                (
                    pattern.rule.clone(),
                    pattern.severity,
                    what,
                    "revoke it where it was issued",
                )
            }
        };
        cursor.advance(text, hit.span.start);
        secrets.push(Secret {
            rule,
            severity,
            what,
            revoke,
            member: member.to_owned(),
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

/// A short password could be guessed from a fast hash, so its hash is stretched.
fn value_digest(value: &[u8]) -> String {
    let rounds = if value.len() < 16 { 2048 } else { 0 };
    (0..rounds).fold(digest([value]), |hash, _| sha256(hash))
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
            (self.offset, self.columns_before) = (self.line_start, 0);
        }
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
