//! Tokens that their own form gives away.

use super::{Bytes, Hit, HitKind, Search, context, encoded, is_base64, value};
use crate::rules::{RULES, Rule, Trigger};
use std::ops::Range;
use std::sync::LazyLock;
use yoke_core::rules;

const MAX_TOKEN: usize = 16 << 10;
/// How far before its literal a token of an infix rule may start.
const MAX_LEAD: usize = 80;

struct Prefixes {
    /// A bit for the hash of each prefix's first three bytes, which turns most words away.
    filter: Box<[u64; 1024]>,
    /// Sorted by their first two bytes, then longest first.
    sorted: Vec<(&'static [u8], &'static Rule)>,
    /// The first two bytes of each of those, which are quicker to search.
    heads: Vec<u16>,
}

static PREFIXES: LazyLock<Prefixes> = LazyLock::new(|| {
    let rules = RULES.iter().filter(|rule| rule.trigger == Trigger::Prefix);
    let mut sorted: Vec<_> = rules
        .flat_map(|rule| rule.literals().map(move |text| (text.as_bytes(), rule)))
        .collect();
    sorted.sort_by_key(|(prefix, _)| (&prefix[..2], std::cmp::Reverse(prefix.len())));
    let mut filter = Box::new([0; 1024]);
    for (prefix, _) in &sorted {
        // Any byte of a token may follow a prefix of two.
        let thirds = match prefix.get(2) {
            Some(&third) => third..=third,
            None => b'%'..=b'z',
        };
        for third in thirds {
            let slot = slot([prefix[0], prefix[1], third]);
            filter[slot / 64] |= 1 << (slot % 64);
        }
    }
    let heads = sorted
        .iter()
        .map(|(prefix, _)| u16::from_be_bytes([prefix[0], prefix[1]]))
        .collect();
    Prefixes {
        filter,
        sorted,
        heads,
    }
});

fn slot([a, b, c]: [u8; 3]) -> usize {
    (u32::from_le_bytes([a, b, c, 0]).wrapping_mul(0x9e37_79b1) >> 16) as usize
}

impl Search<'_> {
    /// Tries the rules whose prefix stands at `start`.
    pub(super) fn prefixed(&mut self, start: usize) {
        let (rest, prefixes) = (&self.text[start..], &*PREFIXES);
        let Some(head) = rest.first_chunk::<3>() else {
            return;
        };
        let slot = slot(*head);
        if prefixes.filter[slot / 64] >> (slot % 64) & 1 == 0 || start < self.done.token {
            return;
        }
        let first = prefixes
            .heads
            .partition_point(|other| *other < u16::from_be_bytes([head[0], head[1]]));
        let near = prefixes.sorted[first..]
            .iter()
            .take_while(|(prefix, _)| prefix[..2] == head[..2]);
        for (prefix, rule) in near.filter(|(prefix, _)| rest.starts_with(prefix)) {
            let body = start + prefix.len();
            if self.done.wordy_rule == rule.name && start < self.done.wordy_end {
                continue;
            }
            // No body is mostly lower-case words, and the test spares compiling the rule.
            if value::is_plain_word(self.text, body)
                || (prefix.len() < 6 && self.inside_blob(start))
            {
                continue;
            }
            if let Some(length) = rule.match_length(self.text.ahead(body, MAX_TOKEN))
                && self.token(rule, start..body + length, body)
            {
                return;
            }
        }
    }

    /// Tries `rule` from each word's start before its literal.
    pub(super) fn infix(&mut self, rule: &'static Rule, literal: usize) {
        let text = self.text;
        let earliest = text.run_back(literal, MAX_LEAD, |byte| {
            is_base64(byte) || b"_-~.".contains(&byte)
        });
        if text.run(earliest, 24, |byte| byte.is_ascii_graphic()) < earliest + 24 {
            return;
        }
        for start in (earliest..literal).filter(|start| starts_word(text, *start)) {
            if let Some(length) = rule.match_length(text.ahead(start, MAX_TOKEN))
                && self.token(rule, start..start + length, start)
            {
                return;
            }
        }
    }

    /// Whether `start` is in the middle of base64, where any short prefix turns up by chance.
    fn inside_blob(&self, start: usize) -> bool {
        let class: fn(u8) -> bool = match self.text.before(start) {
            b'+' | b'/' => is_base64,
            b'-' | b'_' => |byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'),
            _ => return false,
        };
        let lead = &self.text[self.text.run_back(start, 40, class)..start];
        lead.len() >= 12 && lead.iter().any(u8::is_ascii_uppercase) && value::looks_random(lead)
    }

    /// Judges a match whose random part starts at `body`. False lets another rule try.
    fn token(&mut self, rule: &'static Rule, span: Range<usize>, body: usize) -> bool {
        let text = self.text;
        let (token, next) = (&text[span.clone()], text.at(span.end));
        let cut_short = next.is_ascii_alphanumeric() && span.end - body < MAX_TOKEN;
        // A short prefix at the start of base64 that runs on is chance.
        let runs_on = body - span.start < 5
            && (next == b'+'
                || next == b'/'
                    && value::looks_random(text.ahead(span.end, 24))
                    && token.iter().all(|byte| is_base64(*byte)));
        if cut_short || runs_on || !is_well_formed(rule, token) {
            return false;
        }
        if rule.severity.is_none()
            || value::is_placeholder(&text[body..span.end])
            || is_harmless(rule, token)
        {
            self.done.token = span.end;
            self.harmless.push(span);
            return true;
        }
        // An infix rule's fixed words are in its body, and would make its hex look typed.
        let mut digits = token.split(|byte| !matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        let has_random_hex = rule.trigger == Trigger::Infix
            && digits.any(|run| run.len() >= 30 && value::could_be_random(run));
        if !has_random_hex && !value::could_be_random(&text[body..span.end]) {
            // A word such as `pat-` may open a name that a real token ends.
            self.done.wordy_rule = rule.name;
            self.done.wordy_end = span.end;
            return false;
        }
        self.done.token = span.end;
        let mut hit = Hit::new(HitKind::BuiltIn(rule), text, span.clone());
        match rule.name {
            "github-token" if token.len() == 40 => hit.counts = has_checksum(&token[4..]),
            // npm says that it has this checksum, but not which bytes it covers.
            "npm-token" => hit.doubtful = !has_checksum(&token[4..]),
            "aws-access-key-id" => self.aws_secret_after(span.end),
            _ => {}
        }
        self.hits.push(hit);
        true
    }

    /// AWS's secret has no prefix, but it follows its key's id in every file that AWS hands out.
    fn aws_secret_after(&mut self, id_end: usize) {
        let text = self.text;
        if let Some(start) = (id_end..id_end + 80).find(|start| is_aws_secret(text, *start)) {
            self.found(
                rules::SECRET_AWS_SECRET_ACCESS_KEY,
                start,
                start..start + 40,
            );
        }
    }
}

/// Whether a word of exactly 40 random digits of base64 is at `start`.
fn is_aws_secret(text: &[u8], start: usize) -> bool {
    let before = text.before(start);
    if is_base64(before) || matches!(before, b'_' | b'-' | b'.') {
        return false;
    }
    if text.run(start, 42, is_base64) != start + 40 || text.at(start + 40) == b'=' {
        return false;
    }
    let body = text.ahead(start, 40);
    body.iter().any(u8::is_ascii_uppercase)
        && body.iter().any(u8::is_ascii_lowercase)
        && value::looks_random(body)
        && !value::is_placeholder(body)
}

/// After a byte that is no letter or digit, or after an escape such as `\n`.
fn starts_word(text: &[u8], at: usize) -> bool {
    !text.before(at).is_ascii_alphanumeric() || text.before(at.saturating_sub(1)) == b'\\'
}

/// The last six characters are the CRC-32 of the rest, in base 62.
fn has_checksum(body: &[u8]) -> bool {
    let (random, written) = body.split_at(body.len().saturating_sub(6));
    let checksum = u64::from(crc32fast::hash(random));
    // GitHub does not document the order of its digits, so either counts.
    from_base62(written, b'A', b'a') == checksum || from_base62(written, b'a', b'A') == checksum
}

/// `first` is the digit for 10, and `second` the one for 36.
fn from_base62(digits: &[u8], first: u8, second: u8) -> u64 {
    let mut number = 0;
    for byte in digits {
        let digit = match byte {
            b'0'..=b'9' => byte - b'0',
            _ if (first..first + 26).contains(byte) => byte - first + 10,
            _ => byte.wrapping_sub(second).wrapping_add(36),
        };
        number = number * 62 + u64::from(digit);
    }
    number
}

/// The part at `index` of a token whose parts are base64 with dots between them, decoded.
fn part(token: &[u8], index: usize) -> Vec<u8> {
    match token.split(|byte| *byte == b'.').nth(index) {
        Some(digits) => encoded::from_base64(digits),
        None => Vec::new(),
    }
}

/// A Discord token opens with the bot's number.
fn is_well_formed(rule: &Rule, token: &[u8]) -> bool {
    rule.name != "discord-bot-token" || part(token, 0).iter().all(u8::is_ascii_digit)
}

/// A JSON Web Token from a manual, or one that is meant for browsers.
fn is_harmless(rule: &Rule, token: &[u8]) -> bool {
    let samples: [&[u8]; 4] = [
        b"\"JohnDoe\"",
        b"\"role\":\"anon\"",
        b"\"supabase-demo\"",
        b"\"iss\":\"joe\"",
    ];
    rule.name == "jwt"
        && samples
            .iter()
            .any(|sample| context::claims(token).holds(sample))
}
