//! Tells the approver what to read: the changed lines that the evidence leaves open.

use super::links;
use super::text::{BOLD, paint};
use crate::domain::Side;
use crate::domain::lines::{FileUrls, LineProof, LineState, Passage};
use crate::domain::text::{count, printable};

/// This many passages show at once. Markdown folds the next ones away.
const MAX_OPEN: usize = 10;
/// The list's share of a comment, in bytes.
const MAX_MARKDOWN: usize = 6000;

/// "212 changed lines: 160 pinned, 31 inert, 21 to read". `None` if no source line changed.
pub fn headline(proof: &LineProof) -> Option<String> {
    let all = proof.count(|_| true);
    if all == 0 {
        return None;
    }
    Some(format!(
        "{}: {} pinned, {} inert, {} to read",
        count(all, "changed line"),
        proof.count(|state| state == LineState::Pinned),
        proof.count(|state| state == LineState::Inert),
        proof.count(|state| !state.is_proven()),
    ))
}

/// Why a person has to read `passage`.
pub fn reason(passage: &Passage) -> &'static str {
    match (passage.side, passage.span.state) {
        (Side::New, LineState::Unreached) => "no passing test runs this",
        (Side::New, LineState::Unpinned) => "tests run this, and miss a fault put here",
        (Side::New, LineState::Unknown) => "not measured",
        (Side::New, _) => "tests run this, and no more is known",
        (Side::Old, LineState::Unreached) => "removed, and no test ran it",
        (Side::Old, LineState::Unknown) => "removed, and not measured",
        (Side::Old, _) => "removed, and no test shows that it had to go",
    }
}

pub fn text(proof: &LineProof) -> String {
    let Some(headline) = headline(proof) else {
        return String::new();
    };
    let mut out = paint(BOLD, &headline) + "\n";
    let passages = proof.to_read();
    for passage in passages.iter().take(2 * MAX_OPEN) {
        let place = printable(&passage.span.place()).replace('\n', "\\n");
        out += &format!("  {place}  {}\n", reason(passage));
    }
    if passages.len() > 2 * MAX_OPEN {
        let rest = count(passages.len() - 2 * MAX_OPEN, "more place");
        out += &format!("  and {rest}, which `--format json` lists\n");
    }
    out + "\n"
}

pub fn markdown(proof: &LineProof) -> String {
    let Some(headline) = headline(proof) else {
        return String::new();
    };
    let passages = proof.to_read();
    let (mut items, mut size) = (Vec::new(), 0);
    for passage in &passages {
        let item = item(passage, proof.urls.as_ref());
        size += item.len();
        if size > MAX_MARKDOWN {
            break;
        }
        items.push(item);
    }
    let (open, folded) = items.split_at(items.len().min(MAX_OPEN));
    let mut out = format!("**{headline}**\n\n");
    if !open.is_empty() {
        // The comment ends this list, which the findings' would otherwise continue.
        out += &format!("{}\n<!-- -->\n\n", open.concat());
    }
    if passages.len() > open.len() {
        let rest = count(passages.len() - open.len(), "more place");
        out += &format!("<details><summary>{rest}</summary>\n\n{}", folded.concat());
        if passages.len() > items.len() {
            out += "- The JSON report lists the rest.\n";
        }
        out += "\n</details>\n\n";
    }
    out
}

fn item(passage: &Passage, urls: Option<&FileUrls>) -> String {
    let span = &passage.span;
    let lines = Some((span.start, span.end));
    let place = links::file(&span.place(), urls, passage.side, &span.path, lines);
    format!("- {place} {}\n", reason(passage))
}
