//! Makes untrusted text inert in Markdown: no HTML, image, link, mention, reference or command.

use crate::domain::text::{one_line, printable};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// One line of prose. Paired backticks stay code.
pub fn inline(text: &str) -> String {
    let text = printable(&one_line(text));
    let parts: Vec<_> = text.split('`').collect();
    let mut out = String::new();
    for (index, part) in parts.iter().enumerate() {
        match index % 2 == 1 {
            true if index + 1 < parts.len() => push_code(&mut out, part),
            true => push_prose(&mut out, &format!("'{part}")),
            false => push_prose(&mut out, part),
        }
    }
    let mut out = out.trim().to_owned();
    // At the start of a line these would open a command, a list or a rule.
    if out.starts_with(['/', '-', '+', '=']) {
        out.insert(0, '\\');
    }
    out
}

fn push_prose(out: &mut String, text: &str) {
    for word in text.split_inclusive(' ') {
        // GitHub finds these in rendered text, where an escape no longer shows; code is left alone.
        if ["@", "://", "www.", "#"]
            .iter()
            .any(|live| word.to_lowercase().contains(live))
        {
            push_code(out, word.trim_end());
            out.push_str(&word[word.trim_end().len()..]);
            continue;
        }
        for c in word.chars() {
            match c {
                '<' => out.push_str("&lt;"),
                '>' => out.push_str("&gt;"),
                '&' => out.push_str("&amp;"),
                '\\' | '*' | '_' | '[' | ']' | '~' | '$' => out.extend(['\\', c]),
                _ => out.push(c),
            }
        }
    }
}

fn push_code(out: &mut String, text: &str) {
    // Two spans that touch would join their backticks and open neither.
    if out.ends_with('`') {
        out.push(' ');
    }
    if !text.trim().is_empty() {
        out.push_str(&format!("`{text}`"));
    }
}

/// One code span.
pub fn code(text: &str) -> String {
    let text = printable(text).replace('\n', "\\n");
    let fence = "`".repeat(longest_backticks(&text) + 1);
    let pad = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// One table cell.
pub fn cell(text: &str) -> String {
    // A backslash before the pipe's own would free the pipe again.
    inline(&text.replace("\\|", "\\ |")).replace('|', "\\|")
}

/// A fenced block that holds `text` exactly.
pub fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(longest_backticks(text).max(2) + 1);
    format!(
        "{fence}{language}\n{}\n{fence}\n",
        text.trim_end_matches('\n')
    )
}

/// A fenced block of text for reading.
pub fn block(language: &str, text: &str) -> String {
    fenced(language, &printable(text))
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// A file's path as part of a URL, in which nothing is left that Markdown or a forge would read.
pub(super) fn url_path(path: &str) -> String {
    const ENCODED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'.')
        .remove(b'-')
        .remove(b'_')
        .remove(b'~');
    utf8_percent_encode(path, ENCODED).to_string()
}
