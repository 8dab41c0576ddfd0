//! Hides the values of secrets in text that will be shown.

use super::detect::{Hit, looks_random};
use aho_corasick::AhoCorasick;
use std::collections::BTreeSet;
use std::ops::Range;

const HIDDEN: &str = "[redacted]";
/// How much of the line before a secret an excerpt shows.
const LEAD_IN: usize = 60;

/// Also hides a found value where it stands again with nothing to give it away.
pub(crate) fn text(text: &str, hits: &[Hit]) -> String {
    if hits.is_empty() {
        return text.to_owned();
    }
    let mut spans: Vec<_> = hits.iter().map(|hit| hit.span.clone()).collect();
    let values: BTreeSet<_> = hits
        .iter()
        .map(|hit| &hit.value)
        .filter(|value| value.len() >= 8)
        .collect();
    if let Ok(values) = AhoCorasick::new(values) {
        spans.extend(values.find_iter(text).map(|found| found.range()));
    }
    spans.sort_by_key(|span| span.start);
    hide(text.as_bytes(), 0..text.len(), spans)
}

/// The line up to the last of `hits`. Nothing after it is shown, and no word before it that could
/// be a secret which no rule knows.
pub(crate) fn excerpt(text: &[u8], line_start: usize, hits: &[Hit]) -> String {
    let Some((hit, earlier)) = hits.split_last() else {
        return String::new();
    };
    let from = hit.span.start.saturating_sub(LEAD_IN).max(line_start);
    let near = earlier[earlier.len().saturating_sub(LEAD_IN)..]
        .iter()
        .map(|other| other.span.clone());
    let lead_in = hide(text, from..hit.span.start, near)
        .replace(&*String::from_utf8_lossy(&hit.value), HIDDEN);
    let mut out = String::new();
    for (index, piece) in lead_in.split_inclusive(is_break).enumerate() {
        let word = piece.trim_end_matches(is_break);
        if index == 0 && from > line_start {
            // The first word was cut, and may be the end of a secret.
            out.push('…');
        } else if word.len() >= 8 && word.split(HIDDEN).any(|part| looks_random(part.as_bytes())) {
            out.push_str(HIDDEN);
        } else {
            out.push_str(word);
        }
        out.push_str(&piece[word.len()..]);
    }
    out.trim_start().to_owned() + HIDDEN
}

fn is_break(c: char) -> bool {
    c.is_whitespace() || "\"'`=:,;".contains(c)
}

/// `text[window]` without `spans`, which are sorted by their start. Line ends are kept.
fn hide(
    text: &[u8],
    window: Range<usize>,
    spans: impl IntoIterator<Item = Range<usize>>,
) -> String {
    let mut out = Vec::new();
    let mut done = window.start;
    for span in spans {
        let start = span.start.clamp(done, window.end);
        let end = span.end.min(window.end);
        if end <= start {
            continue;
        }
        out.extend_from_slice(&text[done..start]);
        for line in text[start..end].split_inclusive(|byte| *byte == b'\n') {
            let body = line
                .strip_suffix(b"\r\n")
                .or(line.strip_suffix(b"\n"))
                .unwrap_or(line);
            if !body.is_empty() {
                out.extend_from_slice(HIDDEN.as_bytes());
            }
            out.extend_from_slice(&line[body.len()..]);
        }
        done = end;
    }
    out.extend_from_slice(&text[done..window.end]);
    String::from_utf8_lossy(&out).into_owned()
}
