//! Undoes base64, hex, escapes and stray UTF-16, and searches what they hid.

use super::{Bytes, Hit, MAX_LAYERS, Search, is_blank, is_unquoted};

const NOT_BASE64: u8 = 0xff;
const STRIDE: usize = 64;

/// Both alphabets at once.
const BASE64: [u8; 256] = {
    let digits = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let (mut table, mut index) = ([NOT_BASE64; 256], 0);
    while index < digits.len() {
        table[digits[index] as usize] = index as u8;
        index += 1;
    }
    (table[b'-' as usize], table[b'_' as usize]) = (62, 63);
    table
};

fn is_digit(byte: u8) -> bool {
    BASE64[usize::from(byte)] != NOT_BASE64
}

fn is_text(byte: u8) -> bool {
    matches!(byte, b' '..=b'~' | b'\n' | b'\r' | b'\t')
}

/// Decodes as far as `text` is base64. Unlike a strict decoder, it needs no padding or whole group.
pub(super) fn from_base64(text: &[u8]) -> Vec<u8> {
    let text = &text[..text.run(0, text.len(), is_digit)];
    let mut bytes = Vec::with_capacity(text.len());
    for digits in text.chunks(4) {
        bytes.extend_from_slice(&group(digits)[..digits.len() - 1]);
    }
    bytes
}

fn group(digits: &[u8]) -> [u8; 3] {
    let bits = digits.iter().fold(0u32, |bits, digit| {
        bits << 6 | u32::from(BASE64[usize::from(*digit)] & 63)
    });
    let [_, bytes @ ..] = (bits << (6 * (4 - digits.len()))).to_be_bytes();
    bytes
}

/// The text that all of `value` encodes, if it is base64 of text.
pub(super) fn as_text(value: &[u8]) -> Option<Vec<u8>> {
    let digits = value
        .strip_suffix(b"==")
        .or(value.strip_suffix(b"="))
        .unwrap_or(value);
    if !value.len().is_multiple_of(4) || !digits.iter().all(|byte| is_digit(*byte)) {
        return None;
    }
    let text = from_base64(digits);
    // A short random word decodes to text by chance too often.
    let is_ascii =
        text.iter().all(|byte| is_text(*byte)) && (text.len() > 6 || digits.len() < value.len());
    (is_ascii || is_unicode_text(&text)).then_some(text)
}

fn is_unicode_text(bytes: &[u8]) -> bool {
    bytes.len() > 9 && str::from_utf8(bytes).is_ok_and(|text| !text.contains(char::is_control))
}

/// Whether 16 digits of base64 are ASCII or UTF-16 text.
fn opens_text(digits: &[u8; 16]) -> bool {
    let groups = digits.as_chunks::<4>().0;
    // Most words fail on the three top bits of their first group.
    let [a, b, c, _] = groups[0].map(|digit| BASE64[usize::from(digit)]);
    if (a & 0x20) | (b & 0x08) | (c & 0x02) != 0 {
        // A byte order mark.
        return digits.starts_with(b"77u/");
    }
    if !digits.iter().all(|digit| is_digit(*digit)) {
        return false;
    }
    let mut bytes = groups.iter().flat_map(|digits| group(digits)).enumerate();
    bytes.all(|(index, byte)| is_text(byte) || (byte == 0 && index % 2 == 1))
}

fn hex_digit(byte: u8) -> Option<u8> {
    char::from(byte).to_digit(16).map(|digit| digit as u8)
}

fn hex_pair(text: &[u8], at: usize) -> Option<u8> {
    Some(hex_digit(text.at(at))? << 4 | hex_digit(text.at(at + 1))?)
}

/// The byte that an escape at `at` stands for, and the escape's length.
fn unescape(text: &[u8], at: usize) -> Option<(u8, usize)> {
    match *text.ahead(at, 4) {
        [b'%', ..] => Some((hex_pair(text, at + 1)?, 3)),
        [b'\\', b'x', ..] => Some((hex_pair(text, at + 2)?, 4)),
        [b'\\', b'u', b'0', b'0'] => Some((hex_pair(text, at + 4)?, 6)),
        [b'\\', byte @ (b'/' | b'_' | b'-' | b'.' | b'=' | b':'), ..] => Some((byte, 2)),
        _ => None,
    }
}

/// [`unescape`], where a byte that opens no escape stands for itself.
fn next_byte(text: &[u8], at: usize) -> (u8, usize) {
    unescape(text, at).unwrap_or((text.at(at), 1))
}

/// Whether a UTF-16 letter of the ASCII range is at `at`.
fn is_wide_letter(text: &[u8], at: usize) -> bool {
    at < text.len() && is_text(text[at]) && text.get(at + 1).is_none_or(|next| *next == 0)
}

impl Search<'_> {
    /// Searches the word at `start` if it is base64 or hex of text.
    pub(super) fn base64(&mut self, start: usize) {
        let text = self.text;
        let Some(head) = text[start..].first_chunk::<16>() else {
            return;
        };
        if start < self.done.base64.max(self.done.token) {
            return;
        }
        if matches!(head[0], b'2'..=b'7')
            && (0..10).all(|pair| hex_pair(text, start + 2 * pair).is_some_and(is_text))
        {
            let decoded: Vec<u8> = (start..)
                .step_by(2)
                .map_while(|at| hex_pair(text, at))
                .collect();
            self.done.base64 = start + 2 * decoded.len();
            self.search_within(&decoded, |offset| start + 2 * offset);
        } else if opens_text(head) {
            let lines = wrapped_lines(text, start);
            let digits: Vec<u8> = lines
                .iter()
                .flat_map(|line| &text[line.clone()])
                .copied()
                .collect();
            let end = text.run(lines.last().map_or(start, |line| line.end), 2, |byte| {
                byte == b'='
            });
            self.done.base64 = end;
            // A part of a group would give away bits of the value, so the span is all of the base64.
            for hit in self.decoded_hits(&from_base64(&digits)) {
                self.hits.push(Hit {
                    span: start..end,
                    from: start,
                    contextual: false,
                    ..hit
                });
            }
        }
    }

    /// Searches the word around an escape with its escapes undone.
    pub(super) fn escape(&mut self, at: usize) {
        let text = self.text;
        if text[at] == b'\\' && matches!(text.at(at + 1), b'n' | b'r' | b't') && at + 2 < text.len()
        {
            return self.word(at + 2);
        }
        if at < self.done.escapes || !unescape(text, at).is_some_and(|(byte, _)| is_text(byte)) {
            return;
        }
        let start = text.run_back(at, at - self.done.escapes, is_unquoted);
        let end = text.run(at, usize::MAX, is_unquoted);
        self.done.escapes = end;
        // Where every `STRIDE`th decoded byte came from: a mark for each would take many times the text.
        let mut origins = vec![start];
        let mut decoded = Vec::with_capacity(end - start);
        let mut next = start;
        while next < end {
            let (byte, length) = next_byte(text, next);
            decoded.push(byte);
            next += length;
            if decoded.len().is_multiple_of(STRIDE) {
                origins.push(next);
            }
        }
        self.search_within(&decoded, |offset| {
            let mut at = origins[offset / STRIDE];
            for _ in 0..offset % STRIDE {
                let (_, length) = next_byte(text, at);
                at += length;
            }
            at
        });
    }

    /// Searches UTF-16 inside a file of another kind.
    pub(super) fn wide(&mut self, at: usize) {
        let text = self.text;
        if at < self.done.wide {
            return;
        }
        let before = (self.done.wide..at.saturating_sub(1)).rev().step_by(2);
        let start = before
            .take_while(|at| is_wide_letter(text, *at))
            .last()
            .unwrap_or(at);
        let decoded: Vec<u8> = (start..)
            .step_by(2)
            .take_while(|at| is_wide_letter(text, *at))
            .map(|at| text[at])
            .collect();
        self.done.wide = start + 2 * decoded.len();
        self.search_within(&decoded, |offset| (start + 2 * offset).min(text.len()));
    }

    /// `origin` maps an offset in `decoded` to one in the text.
    fn search_within(&mut self, decoded: &[u8], origin: impl Fn(usize) -> usize) {
        for hit in self.decoded_hits(decoded) {
            self.hits.push(Hit {
                span: origin(hit.span.start)..origin(hit.span.end),
                from: origin(hit.from),
                ..hit
            });
        }
    }

    fn decoded_hits(&self, decoded: &[u8]) -> Vec<Hit> {
        if self.layer == MAX_LAYERS || decoded.len() < 16 {
            return Vec::new();
        }
        Search::run(decoded, "", self.purpose, self.config, self.layer + 1)
    }
}

/// The base64 at `start`, and the lines that continue it if it is wrapped at a usual width.
fn wrapped_lines(text: &[u8], start: usize) -> Vec<std::ops::Range<usize>> {
    let (mut lines, mut at) = (Vec::new(), start);
    loop {
        let end = text.run(at, usize::MAX, is_digit);
        lines.push(at..end);
        let next = text.run(end, 2, |byte| byte == b'\r' || byte == b'\n');
        if !matches!(end - at, 60 | 64 | 76) || next == end {
            return lines;
        }
        at = text.run(next, 64, is_blank);
        // The next line may be the next setting instead.
        let after = text.run(at, 80, is_digit);
        if after == at
            || !matches!(
                text.at(text.run(after, 2, |byte| byte == b'=')),
                b'\r' | b'\n' | b'"' | b'\'' | b'<'
            )
        {
            return lines;
        }
    }
}
