//! Private keys. A header alone is nothing: a key needs a body.

use super::names::{Role, in_name};
use super::{Bytes, Hit, HitKind, Search, encoded, is_base64, link, literal, value};
use crate::rules::Rule;
use yoke_core::rules::{self, Rule as ListedRule};

const MAX_KEY: usize = 64 << 10;
/// An Ed25519 key, the shortest, has 64 characters.
const MIN_BODY: usize = 60;
/// Between two lines of a body there may be quotes, a comment mark, escapes and indentation.
const MAX_GAP: usize = 48;
const MAX_WEB_KEY: usize = 4096;
/// The object identifiers of PKCS #12's encrypted key bag and of Java's key protector.
const PKCS12_KEY: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x0c\x0a\x01\x02";
const JAVA_KEY: &[u8] = b"\x2b\x06\x01\x04\x01\x2a\x02\x11\x01\x01";

impl Search<'_> {
    /// Reads the key whose header holds `KEY` at `at`, if there is one.
    pub(super) fn armoured_key(&mut self, at: usize) {
        let text = self.text;
        if at < self.done.key || !matches!(text.before(at), b' ' | b'-') {
            return;
        }
        if text[..at].ends_with(b"PuTTY-User-") {
            if let Some(found) = memchr::memmem::find(text.ahead(at, 4096), b"Private-Lines:") {
                self.done.key = self.key(
                    rules::SECRET_PUTTY_PRIVATE_KEY,
                    at - 11,
                    at + found + 14,
                    40,
                );
            }
            return;
        }
        let start = text.run_back(at, 48, |byte| {
            byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' '
        });
        let label = text[start..at].trim_ascii_start();
        if label.starts_with(b"BEGIN ")
            && (label.ends_with(b" PRIVATE ") || label.ends_with(b" SECRET "))
        {
            let end = text.run(at, 16, |byte| byte.is_ascii_uppercase() || byte == b' ');
            let body = skip_fields(text, text.run(end, 5, |byte| byte == b'-'));
            let start = text.run_back(start, 5, |byte| byte == b'-');
            self.done.key = self.key(rules::SECRET_PRIVATE_KEY_HEADER, start, body, MIN_BODY);
        }
    }

    /// A key in base64 with its header left off, as settings files often hold it.
    pub(super) fn bare_key(&mut self, start: usize) {
        if !matches!(
            self.text.ahead(start, 3),
            b"MII" | b"MIG" | b"MHc" | b"MHQ" | b"MC4" | b"b3B"
        ) || start < self.done.bare_key
        {
            return;
        }
        let head = encoded::from_base64(self.text.ahead(start, 32));
        if is_der_key(&head) || head.starts_with(b"openssh-key-v1\0") {
            self.done.bare_key = self.key(rules::SECRET_PRIVATE_KEY_BODY, start, start, MIN_BODY);
            // The header's rule speaks for a key that has one.
            if let Some(hit) = self.hits.last_mut()
                && hit.span.start == start
            {
                hit.contextual = true;
                self.done.token = hit.span.end;
            }
        }
    }

    /// A JSON Web Key, whose `kty` is at `at`. Only a private one has `d`, or `k` if it is symmetric.
    pub(super) fn web_key(&mut self, at: usize) {
        let text = self.text;
        if at < self.done.web_key || !matches!(text.at(at + 3), b'"' | b'\'' | b':' | b'\\') {
            return;
        }
        let reach_back = (at - self.done.web_key).min(MAX_WEB_KEY);
        let start = text.run_back(at, reach_back, is_no_brace);
        let end = text.run(at, MAX_WEB_KEY, is_no_brace);
        self.done.web_key = end;
        for field in start..end {
            if is_private_field(text, field)
                && let Some((link, value_at)) = link::after(text, field..field + 1)
                && let Some(span) = literal::at(text, value_at, link, field)
                && span.len() >= 22
                && value::is_secret(&text[span.clone()], Role::Key, self.purpose)
            {
                return self.found(rules::SECRET_PRIVATE_WEB_KEY, span.start, span);
            }
        }
    }

    /// A whole file that is a key in DER, or a store that holds one.
    pub(super) fn binary_key(&mut self) {
        let text = self.text;
        let is_der = der_header(text).is_some_and(|(head, body)| head + body == text.len());
        if is_der && is_der_key(text) {
            self.found(rules::SECRET_PRIVATE_KEY_BODY, 0, 0..text.len());
        } else if is_der && text.holds(PKCS12_KEY)
            || text.starts_with(b"\xfe\xed\xfe\xed") && text.holds(JAVA_KEY)
        {
            self.found(rules::SECRET_KEY_STORE, 0, 0..text.len());
        }
    }

    /// Reports the key whose body starts at `body`, if it is real and has `least` characters.
    /// Gives how far it read.
    fn key(&mut self, rule: ListedRule, start: usize, body: usize, least: usize) -> usize {
        let (value, end) = read_body(self.text, body);
        // Manuals print a key's first lines, and then dots.
        let elided = self.text.ahead(end, 8).holds(b"...") && value.len() < 300;
        let tail = &value[value.len().saturating_sub(1024)..];
        let real = value.len() >= least && !elided && tail.chunks(48).any(value::looks_random);
        if real && !value::names_a_dummy(&value) {
            self.hits.push(Hit {
                value,
                ..Hit::new(HitKind::BuiltIn(Rule::of(rule)), self.text, start..end)
            });
        }
        end
    }
}

fn is_no_brace(byte: u8) -> bool {
    !matches!(byte, b'{' | b'}')
}

/// Whether the name `d` or `k`, alone, is at `at`.
fn is_private_field(text: &[u8], at: usize) -> bool {
    matches!(text[at], b'd' | b'k') && !in_name(text.before(at)) && !in_name(text.at(at + 1))
}

fn opens_field(text: &[u8], at: usize) -> bool {
    const FIELDS: [&[u8]; 5] = [
        b"Proc-Type:",
        b"DEK-Info:",
        b"Version:",
        b"Comment:",
        b"Charset:",
    ];
    let head = text.ahead(at, 10);
    FIELDS.iter().any(|field| head.starts_with(field))
}

/// Passes lines such as `Proc-Type: …` and `Comment: …`.
fn skip_fields(text: &[u8], mut at: usize) -> usize {
    for _ in 0..8 {
        let Some(start) = (at..at + MAX_GAP).find(|start| opens_field(text, *start)) else {
            break;
        };
        at = text.run(start, 120, |byte| byte != b'\n' && byte != b'\\');
    }
    at
}

/// The base64 from `start` on, without what a language or a diff puts between its lines, and its end.
fn read_body(text: &[u8], start: usize) -> (Vec<u8>, usize) {
    let mut body = Vec::new();
    let mut end = start;
    let mut at = start;
    // How much that is no base64 has been passed since the body's last line.
    let mut gap = 0;
    let mut after_words = false;
    while at < text.len().min(start + MAX_KEY) && gap <= MAX_GAP && !text[at..].starts_with(b"---")
    {
        let mut line = at;
        while line < start + MAX_KEY && (is_base64(text.at(line)) || text.ahead(line, 2) == b"\\/")
        {
            line += 1;
        }
        let padded = text.run(line, 2, |byte| byte == b'=');
        let is_last =
            !body.is_empty() && line - at >= 2 && (padded > line || footer_follows(text, line));
        // Code that only names the header goes on with words, and a token after those is no key.
        if body.is_empty()
            && after_words
            && line - at >= 32
            && !matches!(line - at, 64 | 70 | 76)
            && text[at] != b'M'
        {
            break;
        }
        after_words |= (3..32).contains(&(line - at));
        if line - at >= 32 || is_last {
            body.extend(text[at..line].iter().filter(|byte| **byte != b'\\'));
            (end, gap) = (padded, 0);
            if padded > line {
                break;
            }
        } else if !text[at].is_ascii_whitespace() {
            gap += (line - at).max(1);
        }
        let escape = text[at] == b'\\' && matches!(text.at(at + 1), b'n' | b'r' | b't');
        at = line.max(at + if escape { 2 } else { 1 });
    }
    (body, end)
}

fn footer_follows(text: &[u8], at: usize) -> bool {
    let near = text.ahead(at, MAX_GAP + 8);
    let footer = near
        .windows(5)
        .position(|window| window == b"--END" || window == b"- END");
    let Some(footer) = footer else {
        return false;
    };
    // A word between them would be more of the body, or code.
    let mut pairs = near[..footer].windows(2);
    !pairs.any(|pair| pair.iter().all(u8::is_ascii_alphanumeric))
}

/// The lengths of a DER sequence's header and content.
fn der_header(der: &[u8]) -> Option<(usize, usize)> {
    match *der {
        [0x30, 0x82, high, low, ..] => Some((4, usize::from(u16::from_be_bytes([high, low])))),
        [0x30, 0x81, length, ..] => Some((3, length.into())),
        [0x30, length @ 0x2e..=0x7f, ..] => Some((2, length.into())),
        _ => None,
    }
}

/// PKCS #1, PKCS #8 and SEC 1 keys open with a version number, which no public structure does.
fn is_der_key(der: &[u8]) -> bool {
    der_header(der).is_some_and(|(header, _)| {
        matches!(
            der[header..],
            [2, 1, 0, 2, 0x81 | 0x82 | 0x41, ..]
                | [2, 1, 0, 0x30, 5..=0x13, 6, ..]
                | [2, 1, 1, 4, 0x20 | 0x30 | 0x42, ..]
        )
    })
}
