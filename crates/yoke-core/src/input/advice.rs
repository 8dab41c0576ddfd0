//! What to tell someone whose JSON or YAML was refused.

use super::InputError;
use crate::domain::text::{clip, nearest};

pub(super) const NO_BREAK_SPACE: &str = "this holds a no-break space; type a plain one";

pub(super) fn correct_line(cause: &str) -> String {
    format!("{}; correct this line", clip(cause, 300))
}

/// `what` is "key" or "value".
pub(super) fn unknown(what: &str, word: &str, known: &[&str]) -> String {
    let word = clip(word, 80);
    match nearest(&word, known.iter().copied()) {
        Some(near) => format!("unknown {what} `{word}`; did you mean `{near}`?"),
        None if known.is_empty() => format!("unknown {what} `{word}`; remove it"),
        None => format!("unknown {what} `{word}`; use one of: {}", known.join(", ")),
    }
}

/// What merging and pasting leave behind, which a parser reports as something else or elsewhere.
pub(super) fn leftover(path: &str, text: &str) -> Option<InputError> {
    for (line, number) in text.lines().zip(1..) {
        let problem = if line.starts_with("<<<<<<< ") {
            "a merge conflict starts here; resolve it"
        } else if line.starts_with("```") {
            "this is Markdown's code fence; remove it, and the one that closes it"
        } else if line.contains(":\u{a0}") || line.trim_start_matches(' ').starts_with('\u{a0}') {
            NO_BREAK_SPACE
        } else {
            continue;
        };
        return Some(InputError::new(path, Some(number), problem));
    }
    None
}
