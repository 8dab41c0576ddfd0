//! Credentials that only the kind of file gives away.

use super::link::Link;
use super::names::{self, Role, among, in_name};
use super::{Bytes, Search, encoded, is_blank, is_quote, literal, value};
use std::collections::BTreeSet;
use std::ops::Range;
use yoke_core::rules;

/// A file that holds one value and nothing else is no longer than this.
const MAX_LONE_VALUE: usize = 400;
/// How far from its `kind` the entries of a Kubernetes Secret are read.
const MAX_MANIFEST: usize = 64 << 10;
/// The last words of entries that a Secret holds only because they go with a secret.
const NOT_SECRET: &[u8] =
    b"user username login id name host hostname port database region bucket url uri endpoint \
    email namespace crt cert ca pub public type tenant project account issuer";

impl Search<'_> {
    /// Rails' `master.key`, a Docker secret, a vault's password file, or a wallet as a list of bytes.
    pub(super) fn lone_value(&mut self, path: &str) {
        let text = self.text;
        if text.len() > MAX_LONE_VALUE || path.is_empty() {
            return;
        }
        let start = text.len() - text.trim_ascii_start().len();
        let span = start..start + text.trim_ascii().len();
        let value = &text[span.clone()];
        let is_setting = value.iter().any(|byte| b"=:".contains(byte)) && !value.ends_with(b"=");
        let is_secret = match role_of_file(path) {
            _ if value.starts_with(b"[") => is_key_pair(value) && names_a_wallet(path),
            Some(_) if is_setting => false,
            Some(Role::Password) if value::is_typed_password(value) => true,
            Some(role) => value::is_secret(value, role, self.purpose),
            None => false,
        };
        if is_secret {
            self.found(rules::SECRET_CREDENTIAL_FILE, span.start, span);
        }
    }

    /// The entries of a Kubernetes Secret, in YAML or JSON, if `cue` is the start of its `kind`.
    pub(super) fn kubernetes_secret(&mut self, cue: usize) {
        let text = self.text;
        let key_end = text.run_back(cue, 5, |byte| is_quote(byte) || matches!(byte, b' ' | b':'));
        let is_kind = text[..key_end].ends_with(b"kind") && text.ahead(cue, 6) == b"Secret";
        if !is_kind || in_name(text.at(cue + 6)) || cue < self.done.manifest {
            return;
        }
        let object = object_around(text, key_end - 4);
        self.done.manifest = object.end;
        let mut done = 0;
        for at in memchr::memmem::find_iter(&text[object.clone()], b"ata") {
            let end = object.start + at + 3;
            let key = &text[text.run_back(end, 12, in_name)..end];
            let colon = text.run(end, 1, is_quote);
            if end > done && among(key, b"data stringData") && text.at(colon) == b':' {
                done = block_end(text, end, colon + 1).min(object.end);
                self.secret_entries(colon + 1..done);
            }
        }
    }

    fn secret_entries(&mut self, block: Range<usize>) {
        let text = self.text;
        let mut at = block.start;
        while let Some(offset) = text
            .get(at..block.end)
            .and_then(|rest| memchr::memchr(b':', rest))
        {
            let colon = at + offset;
            let name_end = text.run_back(colon, 1, is_quote);
            let name = text.run_back(name_end, 64, |byte| in_name(byte) || byte == b'.')..name_end;
            let span = literal::at(text, colon + 1, Link::Operator, name.start);
            at = span.as_ref().map_or(colon + 1, |span| span.end);
            let last_word = names::split(&text[name.clone()]).last();
            if let Some(span) = span
                && last_word.is_some_and(|word| !among(word, NOT_SECRET))
                && self.is_entry_secret(&text[span.clone()])
            {
                self.found(rules::SECRET_CREDENTIAL_FILE, name.start, span);
            }
        }
    }

    fn is_entry_secret(&self, value: &[u8]) -> bool {
        let decoded = encoded::as_text(value);
        let plain = decoded.as_deref().unwrap_or(value).trim_ascii_end();
        value::is_typed_password(plain) || value::is_secret(value, Role::Password, self.purpose)
    }

    /// A wallet's recovery phrase at `at`: twelve to 24 short words that all but never repeat.
    pub(super) fn recovery_phrase(&mut self, name: usize, at: usize) {
        let text = self.text;
        let start = text.run(at, 64, |byte| byte.is_ascii_whitespace() || is_quote(byte));
        let end = text.run(start, 240, |byte| byte.is_ascii_lowercase() || byte == b' ');
        let words: Vec<_> = text[start..end].split(|byte| *byte == b' ').collect();
        let distinct: BTreeSet<_> = words.iter().collect();
        let is_phrase = matches!(words.len(), 12 | 15 | 18 | 21 | 24)
            && distinct.len() + 2 >= words.len()
            && words.iter().all(|word| (3..=8).contains(&word.len()))
            // Such words make a sentence, and no wallet's list has them.
            && !words.iter().any(|word| among(word, b"the and your for with words from are"));
        if is_phrase && (is_quote(text.at(end)) || matches!(text.at(end), b'\r' | b'\n')) {
            self.found(rules::SECRET_GENERIC_SECRET_ASSIGNMENT, name, start..end);
        }
    }
}

/// What a file is for, by its name or else by its folder's.
fn role_of_file(path: &str) -> Option<Role> {
    let mut parts = path.rsplit('/');
    let name = parts.next()?;
    if name.ends_with(".erlang.cookie") {
        return Some(Role::Password);
    }
    let stem = name.strip_suffix(".txt").unwrap_or(name);
    match names::role(stem.as_bytes()) {
        Some(Role::Vague) => Some(Role::Key),
        Some(role) => Some(role),
        None if names::split(stem.as_bytes()).any(|word| among(word, NOT_SECRET)) => None,
        // `production.key` beside Rails' credentials.
        None if name.ends_with(".key") => Some(Role::Key),
        None => matches!(parts.next()?, "secrets" | ".secrets").then_some(Role::Password),
    }
}

fn names_a_wallet(path: &str) -> bool {
    let mut words = names::split(path.as_bytes());
    words.any(|word| {
        among(
            word,
            b"id wallet wallets key keys keypair solana payer deployer authority",
        )
    })
}

/// 64 bytes in decimal, as Solana keeps a key.
fn is_key_pair(list: &[u8]) -> bool {
    let list = String::from_utf8_lossy(list);
    let numbers = list.trim_matches(['[', ']']).split(',');
    let bytes: Result<Vec<u8>, _> = numbers.map(|number| number.trim().parse()).collect();
    bytes.is_ok_and(|bytes| bytes.len() == 64 && BTreeSet::from_iter(bytes).len() > 40)
}

fn line_start(text: &[u8], at: usize) -> usize {
    text.run_back(at, MAX_MANIFEST, |byte| byte != b'\n')
}

/// The depth of the line that starts at `start`, where a list's dash counts as indentation. `None` for a
/// line that has no say in the structure.
fn depth(text: &[u8], start: usize) -> Option<usize> {
    if text.ahead(start, 3) == b"---" {
        return Some(0);
    }
    let end = text.run(start, 200, |byte| is_blank(byte) || byte == b'-');
    let is_template = text.ahead(end, 2) == b"{{";
    (!matches!(text.at(end), b'\r' | b'\n' | b'#') && !is_template).then_some(end - start + 1)
}

/// The lines of the mapping that has a key at `key`.
fn object_around(text: &[u8], key: usize) -> Range<usize> {
    let mut start = line_start(text, key);
    let own = depth(text, start);
    let opens_item =
        |line| text.at(text.run(line, 200, is_blank)) == b'-' && depth(text, line) == own;
    while start > 0 && key - start < MAX_MANIFEST && !opens_item(start) {
        let above = line_start(text, start - 1);
        if depth(text, above).is_some_and(|depth| Some(depth) < own) {
            break;
        }
        start = above;
    }
    let end = lines_while(text, key, |line| {
        depth(text, line).is_none_or(|depth| Some(depth) >= own && !opens_item(line))
    });
    start..end
}

/// The end of what stands under the key that ends at `key`, whose value starts at `value`.
fn block_end(text: &[u8], key: usize, value: usize) -> usize {
    if text.at(text.run(value, 2, is_blank)) == b'{' {
        return text.run(value, MAX_MANIFEST, |byte| byte != b'}');
    }
    let own = depth(text, line_start(text, key));
    lines_while(text, key, |line| {
        depth(text, line).is_none_or(|depth| Some(depth) > own)
    })
}

/// The end of the line that holds `at`, and of those after it whose start is `wanted`.
fn lines_while(text: &[u8], at: usize, wanted: impl Fn(usize) -> bool) -> usize {
    let mut end = text.run(at, MAX_MANIFEST, |byte| byte != b'\n');
    while end < text.len() && end - at < MAX_MANIFEST && wanted(end + 1) {
        end = text.run(end + 1, MAX_MANIFEST, |byte| byte != b'\n');
    }
    end.min(text.len())
}
