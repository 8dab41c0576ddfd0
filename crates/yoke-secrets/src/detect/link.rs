//! What stands between a name and its value.

use super::names::{among, in_name};
use super::{Bytes, is_blank, is_quote};
use std::ops::Range;

/// What may follow the link.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Link {
    /// `=` and its kin: any value.
    Operator,
    /// A call's argument or a fallback: only a string.
    Argument,
    /// Nothing but blanks, as in prose too.
    Blank,
    /// An XML element's text.
    Element,
}

/// Links that are spelled out.
const PHRASES: [(&[u8], Link); 13] = [
    (b".unwrap_or(", Link::Argument),
    (b".unwrap_or_else(|_|", Link::Argument),
    (b".orElse(", Link::Argument),
    (b".getOrElse(", Link::Argument),
    (b".equals(", Link::Argument),
    (b"{ get; set; } =", Link::Argument),
    (b"{ get; init; } =", Link::Argument),
    (b"{ get; } =", Link::Argument),
    (b"or ", Link::Argument),
    (b"to ", Link::Blank),
    (b"is: ", Link::Blank),
    (b"is ", Link::Blank),
    (b"was ", Link::Blank),
];

/// The link after `name`, and where the value may start.
pub(super) fn after(text: &[u8], name: Range<usize>) -> Option<(Link, usize)> {
    let (end, closed) = (name.end, closers(text, name.end));
    let at = text.run(closed, usize::MAX, is_blank);
    let quoted = is_quote(text.at(end)) || text.at(end) == b'\\';
    let (link, length) = match [text.at(at), text.at(at + 1)] {
        // A path, as in `Password::new`.
        [b':', b':'] => return None,
        // `sign("secret") => "…"` shows what a call gives.
        [b'=', b'>'] if text.before(closed) == b')' => return None,
        [b':', b'-'] | [b'<', b'-'] | [b'?' | b'!' | b'+', b'='] => (Link::Operator, 2),
        [b':', next] if next != b'=' => return Some(after_colon(text, at + 1)),
        [b'=' | b':', _] => (Link::Operator, operator_length(text, at)),
        [b'|', b'|'] | [b'?', b'?' | b':'] => {
            (Link::Argument, 2 + usize::from(text.at(at + 2) == b'='))
        }
        // A cell of a Markdown table.
        [b'|', b' '] => (Link::Blank, 1),
        [b'(', _] if !quoted => (Link::Argument, 1),
        [b',', _] if quoted || matches!(text.before(name.start), b'{' | b':') => {
            return pair(text, at).or(Some((Link::Argument, at + 1)));
        }
        // A row of CSV.
        [b',', b'"'] if text.before(name.start) == b'\n' => (Link::Argument, 1),
        [b'>', _] => {
            return match pair(text, at + 1) {
                Some(element @ (Link::Element, _)) => Some(element),
                _ => Some((Link::Element, at + 1)),
            };
        }
        [b'{', _] if text.before(closed) == b')' => (Link::Argument, 1),
        [b'.', _] => return phrase(text, at),
        [b'\r' | b'\n' | b'{' | b'<' | b',', _] => {
            return phrase(text, at).or_else(|| pair(text, at));
        }
        _ if at == closed => return None,
        _ => {
            return phrase(text, at)
                .or_else(|| pair(text, at))
                .or_else(|| typed(text, at))
                .or(Some((Link::Blank, at)));
        }
    };
    Some((link, at + length))
}

/// Passes the quotes, brackets and emphasis that close a name, and an array's size.
fn closers(text: &[u8], end: usize) -> usize {
    let end = if text.at(end) == b'[' {
        text.run(end + 1, 4, |byte| byte.is_ascii_digit())
    } else {
        end
    };
    text.run(end, 4, |byte| {
        is_quote(byte) || matches!(byte, b'\\' | b']' | b'*' | b')')
    })
}

fn operator_length(text: &[u8], at: usize) -> usize {
    text.run(at, 3, |byte| matches!(byte, b'=' | b':' | b'>')) - at
}

fn phrase(text: &[u8], at: usize) -> Option<(Link, usize)> {
    let rest = text.ahead(at, 24);
    let (phrase, link) = PHRASES
        .iter()
        .find(|(phrase, _)| phrase[0] == text.at(at) && rest.starts_with(phrase))?;
    Some((*link, at + phrase.len()))
}

/// After `name:` comes a type, a value, or in YAML a value on the next line.
fn after_colon(text: &[u8], at: usize) -> (Link, usize) {
    let at = text.run(
        text.run(at, 2, |byte| byte == b'*' && text.at(at + 2) == b' '),
        usize::MAX,
        is_blank,
    );
    let line_end = text.run(at, 2, |byte| matches!(byte, b'|' | b'>' | b'-' | b'{'));
    if matches!(text.at(line_end), b'\r' | b'\n') {
        let next = text.run(line_end, 64, |byte| byte.is_ascii_whitespace());
        let own_line = line_end > at || is_quote(text.at(next));
        return pair(text, at).unwrap_or((Link::Operator, if own_line { next } else { at }));
    }
    // A YAML anchor or tag stands before the value.
    let marked = text.at(at) == b'&' || text.ahead(at, 2) == b"!!";
    let mark_end = text.run(at + 1, 32, |byte| marked && (in_name(byte) || byte == b'!'));
    let is_marked = marked && text.at(mark_end) == b' ';
    let value = if is_marked { mark_end } else { at };
    typed(text, at).unwrap_or((Link::Operator, value))
}

/// `password: &str = "…"` and `password string = "…"`.
fn typed(text: &[u8], at: usize) -> Option<(Link, usize)> {
    let end = text.run(at, 32, |byte| {
        byte.is_ascii_alphanumeric()
            || matches!(
                byte,
                b' ' | b'&' | b'\'' | b'[' | b']' | b'<' | b'>' | b'|' | b'?' | b'_' | b'.'
            )
    });
    let spaced = text.before(end) == b' ' || is_quote(text.at(end + 1)) && end - at < 8;
    (text.at(end) == b'=' && spaced && text.at(at) != b'\'').then_some((Link::Argument, end + 1))
}

/// The name is one field and the value a later one: `name: PASSWORD`, then `value: …`.
fn pair(text: &[u8], at: usize) -> Option<(Link, usize)> {
    let closing = text.ahead(at, 2) == b"</";
    let mut at = if closing {
        text.run(at, 16, |byte| byte != b'>') + 1
    } else {
        at
    };
    for _ in 0..4 {
        let start = text.run(at, 64, is_filler);
        let end = text.run(start, 16, in_name);
        let operator = text.run(closers(text, end), 16, is_blank);
        let field = &text.ahead(start, end - start);
        if !matches!(text.at(operator), b'=' | b':' | b'>') {
            return None;
        }
        at = operator + operator_length(text, operator);
        match text.at(operator) {
            b'>' => {
                return among(field, if closing { b"value string" } else { b"value" })
                    .then_some((Link::Element, at));
            }
            _ if among(field, b"value default defaultvalue parametervalue") => {
                return Some((Link::Operator, at));
            }
            _ if among(field, b"type description sensitive required help") => {
                at = field_end(text, at)
            }
            _ => return None,
        }
    }
    None
}

/// What may come between two fields.
fn is_filler(byte: u8) -> bool {
    byte.is_ascii_whitespace() || matches!(byte, b',' | b'{' | b'<' | b'"' | b'\'' | b'\\')
}

/// The end of the string or word after `at`.
fn field_end(text: &[u8], at: usize) -> usize {
    let start = text.run(at, 16, is_blank);
    match text.at(start) {
        quote if is_quote(quote) => text.run(start + 1, 160, |byte| byte != quote && byte != b'\n'),
        _ => text.run(start, 16, in_name),
    }
}
