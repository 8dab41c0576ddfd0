//! Where a value starts and ends: a string of any language, an element's text, or a bare word.

use super::link::Link;
use super::names::{among, split};
use super::{Bytes, is_base64, is_blank, is_quote};
use std::ops::Range;

const MAX_VALUE: usize = 2048;
const MIN_VALUE: usize = 8;

/// A call whose name has one of these words makes its string into another type.
const CONVERSIONS: &[u8] =
    b"string str byte bytes some from of new secret sensitive decode fromhex unhexlify atob \
    encode parse wrap data text";
/// With one of these, the string only says where the value is, or what to make one from.
const LOOKUPS: &[u8] = b"get env getenv environ read load fetch lookup find file path name id ref arn manager config \
    settings param parameter header hash digest error exception regex expr pattern uuid guid date url uri";

/// The value at `at`, without its quotes. `name` is where its name starts.
pub(super) fn at(text: &[u8], at: usize, link: Link, name: usize) -> Option<Range<usize>> {
    let mut at = text.run(at, usize::MAX, is_blank);
    if matches!(text.ahead(at, 2), [b'(' | b'\\', b'\r' | b'\n']) {
        at += 1;
    }
    if matches!(text.at(at), b'\r' | b'\n') {
        // A formatter puts a long string on the next line.
        let next = text.run(at, 64, |byte| byte.is_ascii_whitespace());
        let continues =
            link == Link::Element || (is_quote(text.at(next)) && text.before(at) != b':');
        if !continues {
            return None;
        }
        at = next;
    }
    let span = match opening_quote(text, at) {
        Some(quote) => string(text, quote)?,
        None if link == Link::Argument => return None,
        None if link == Link::Element => element(text, at)?,
        None if text.ahead(at, 6) == b"&quot;" => {
            at + 6..text.run(at + 6, 256, |byte| byte != b'&' && byte > b' ')
        }
        None => bare(text, scheme_end(text, at), name)?,
    };
    let span = innermost_default(text, span);
    (span.len() >= MIN_VALUE).then_some(span)
}

/// The string that is all of the argument at `at`, but for what makes bytes of it.
pub(super) fn argument(text: &[u8], at: usize, callee: usize) -> Option<Range<usize>> {
    let start = text.run(at, 64, |byte| byte.is_ascii_whitespace());
    let span = match self::at(text, start, Link::Argument, callee) {
        Some(span) => span,
        // An app's password has spaces in it.
        None if is_quote(text.at(start)) && text.at(start + 20) == text.at(start) => {
            start + 1..start + 20
        }
        None => return None,
    };
    let next = text.at(text.run(span.end + 1, 64, is_blank));
    matches!(next, b',' | b')' | b'.' | b'\r' | b'\n').then_some(span)
}

/// The default in `${NAME:-default}`, however deeply that is nested.
fn innermost_default(text: &[u8], mut span: Range<usize>) -> Range<usize> {
    while text.ahead(span.start, 2) == b"${" {
        let name_end = text.run(span.start + 2, 64, |byte| {
            byte.is_ascii_alphanumeric() || byte == b'_'
        });
        if !matches!(text.ahead(name_end, 2), b":-" | b":=") || name_end + 2 > span.end {
            break;
        }
        span.start = name_end + 2;
        span.end = text.run_back(span.end, span.len(), |byte| byte == b'}');
    }
    // What is left may be one more variable, which has lost its brace.
    if text.ahead(span.start, 2) == b"${" {
        span.end = span.start;
    }
    span
}

/// Whether the name that starts at `name` is a parameter in a URL.
pub(super) fn in_query(text: &[u8], name: usize) -> bool {
    matches!(text.before(name), b'?' | b'&') || text[..name].ends_with(b"&amp;")
}

/// The quote at `at`, or after a string's prefix or wrapper.
fn opening_quote(text: &[u8], at: usize) -> Option<usize> {
    let short = text.run(at, 3, |byte| {
        matches!(byte, b'\\' | b'b' | b'r' | b'u' | b'f' | b'L' | b'N' | b'@')
    });
    if is_quote(text.at(short)) {
        return Some(short);
    }
    wrapper_end(text, at)
}

/// Passes `r#`, `<<`, `(`, or a call such as `String::from(` and `[]byte(`, if a quote follows.
fn wrapper_end(text: &[u8], at: usize) -> Option<usize> {
    if matches!(text.ahead(at, 2), b"r#" | b"<<") {
        return is_quote(text.at(at + 2)).then_some(at + 2);
    }
    let start = if text.ahead(at, 4) == b"new " {
        at + 4
    } else {
        at
    };
    let end = text.run(start, 48, |byte| {
        byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b':' | b'[' | b']')
    });
    let quote = text.run(end + 1, 1, |byte| byte == b'b');
    if text.at(end) != b'(' || !is_quote(text.at(quote)) {
        return None;
    }
    let call = &text[start..end];
    let converts =
        call.ends_with(b"GetBytes") || (has_word(call, CONVERSIONS) && !has_word(call, LOOKUPS));
    (call.is_empty() || converts).then_some(quote)
}

fn has_word(name: &[u8], list: &[u8]) -> bool {
    split(name).any(|word| among(word, list))
}

/// Passes the `Token ` of `Authorization: Token …`.
fn scheme_end(text: &[u8], at: usize) -> usize {
    let end = text.run(at, 8, |byte| byte.is_ascii_alphabetic() || byte == b'-');
    let schemes = b"token bearer basic apikey api-key key bot ssws oauth splunk geniekey";
    if text.at(end) == b' ' && among(text.ahead(at, end - at), schemes) {
        end + 1
    } else {
        at
    }
}

/// A string without white space, whose quote is at `opening`.
pub(super) fn string(text: &[u8], opening: usize) -> Option<Range<usize>> {
    let quote = text[opening];
    let quotes = if text.ahead(opening, 3) == [quote; 3] {
        3
    } else {
        1
    };
    let start = scheme_end(text, opening + quotes);
    let end = text.run(start, MAX_VALUE, |byte| {
        byte != quote && byte.is_ascii_graphic()
    });
    if text.at(end) != quote {
        return None;
    }
    // In a string inside a string, the closing quote is escaped.
    Some(start..text.run_back(end, end - start, |byte| byte == b'\\'))
}

fn element(text: &[u8], at: usize) -> Option<Range<usize>> {
    let wrapped = text.ahead(at, 9) == b"<![CDATA[";
    let start = if wrapped { at + 9 } else { at };
    let end = text.run(start, MAX_VALUE, |byte| {
        !matches!(byte, b'<' | b'>') && byte.is_ascii_graphic()
    });
    if wrapped {
        let content = text[start..end].strip_suffix(b"]]")?;
        return Some(start..start + content.len());
    }
    let closing = text.run(end, 64, |byte| byte.is_ascii_whitespace());
    (text.ahead(closing, 2) == b"</").then_some(start..end)
}

/// A value without quotes. In code that is an expression, so punctuation counts as part of a value
/// only where the line reads like a setting.
fn bare(text: &[u8], start: usize, name: usize) -> Option<Range<usize>> {
    let lead = text.before(name);
    let in_query = in_query(text, name);
    let word_end = text.run(start, MAX_VALUE, |byte| {
        is_base64(byte) || matches!(byte, b'_' | b'-' | b'.' | b'~' | b'%')
    });
    let token_end = text.run(word_end, 6, |byte| byte == b'=');
    let end = text.run(token_end, 80, |byte| !ends_bare(byte, lead, in_query));
    let rest = &text[token_end..end];
    if text[start..token_end].ends_with(b"...") || text.ahead(end, 3) == "…".as_bytes() {
        return None;
    }
    if rest.len() < 3 && rest.iter().all(|byte| b",;)]}>".contains(byte))
        || rest.starts_with(b"</")
        || is_next_field(rest)
    {
        // A sentence's full stop is no part of it.
        return Some(
            start..text.run_back(token_end, (token_end - start).min(1), |byte| byte == b'.'),
        );
    }
    let is_setting = (lead.is_ascii_whitespace() || is_quote(lead) || b";?&{\\".contains(&lead))
        && ends_bare(text.at(end), lead, in_query);
    (is_setting && !is_expression(&text[start..end], token_end - start)).then_some(start..end)
}

/// Whether `byte` ends a value without quotes, whose name comes after `lead`.
fn ends_bare(byte: u8, lead: u8, in_query: bool) -> bool {
    match byte {
        b'&' | b'#' => in_query,
        b';' => lead == b';',
        b'}' => lead == b'{',
        _ => !byte.is_ascii_graphic() || is_quote(byte) || byte == b'\\',
    }
}

/// `;Database=` or `,ssl=`, as in a connection string.
fn is_next_field(rest: &[u8]) -> bool {
    let end = rest.run(1, 32, |byte| byte.is_ascii_alphabetic() || byte == b'_');
    matches!(rest.at(0), b';' | b',' | b'&') && end > 3 && rest.at(end) == b'='
}

/// Whether punctuation after the first `word` bytes of `value` makes it code.
fn is_expression(value: &[u8], word: usize) -> bool {
    let foreign = value
        .iter()
        .any(|byte| matches!(byte, b'#' | b'@' | b'^' | b'~'));
    let call = matches!(value.at(word), b'(' | b'[' | b'<' | b'{' | b',' | b';')
        || value.ahead(word, 2) == b"::";
    let ends_like_code = b"()[]{},;>".contains(&value.before(value.len()));
    !foreign
        && (ends_like_code && (call || value.contains(&b'.'))
            || value.array_windows().any(is_operator))
}

fn is_operator(pair: &[u8; 2]) -> bool {
    matches!(
        pair,
        b"()" | b"||" | b"&&" | b"?." | b"==" | b"=>" | b");" | b"->"
    )
}
