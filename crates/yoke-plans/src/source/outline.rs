//! Markdown that people and agents write freely, as headings, list items and other lines.
//!
//! It goes by lines and their indentation, as the planning tools do: to CommonMark, a box that is
//! indented too far is code, and losing an open box would finish its feature.

use lazy_regex::{regex, regex_captures};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use std::ops::Range;

pub(super) struct Block {
    pub kind: Kind,
    /// Without its `#`, bullet or box, and with the lines that continue it.
    pub text: String,
    /// From 1.
    pub line: u32,
    pub indent: usize,
}

pub(super) enum Kind {
    Heading { level: usize },
    Item(Item),
    Text,
}

pub(super) struct Item {
    /// In a numbered list.
    pub number: Option<u32>,
    pub checkbox: Option<Checkbox>,
}

pub(super) struct Checkbox {
    pub ticked: bool,
    /// Written `[ ]*`.
    pub starred: bool,
    /// The bytes between its brackets.
    pub inside: Range<usize>,
}

impl Block {
    pub(super) fn item(&self) -> Option<&Item> {
        match &self.kind {
            Kind::Item(item) => Some(item),
            _ => None,
        }
    }

    pub(super) fn checkbox(&self) -> Option<&Checkbox> {
        self.item()?.checkbox.as_ref()
    }

    pub(super) fn is_heading(&self) -> bool {
        matches!(self.kind, Kind::Heading { .. })
    }

    pub(super) fn append(&mut self, more: &str) {
        self.text.push(' ');
        self.text.push_str(more);
    }
}

/// `text` has LF line ends. Fenced code and comments are left out.
pub(super) fn blocks(text: &str) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    let mut offset = 0;
    let mut follows_blank = false;
    for (line, number) in visible(text).split_inclusive('\n').zip(1..) {
        let block = read_line(line, number, offset);
        offset += line.len();
        let Some(block) = block else {
            follows_blank = true;
            continue;
        };
        match blocks.last_mut() {
            Some(last) if continues(last, &block, follows_blank) => last.append(&block.text),
            _ => blocks.push(block),
        }
        follows_blank = false;
    }
    blocks
}

fn continues(last: &Block, next: &Block, follows_blank: bool) -> bool {
    let is_wrapped = !follows_blank && !next.text.starts_with(['*', '-', '|']);
    last.item().is_some()
        && matches!(next.kind, Kind::Text)
        && (next.indent > last.indent || is_wrapped)
}

/// `None` for a blank line. `offset` is where the line starts.
fn read_line(line: &str, number: u32, offset: usize) -> Option<Block> {
    let line = line.trim_end();
    let content = line.trim_start();
    if content.is_empty() {
        return None;
    }
    let margin = &line[..line.len() - content.len()];
    let (kind, text) =
        if let Some((_, marks, title)) = regex_captures!(r"^(#{1,6})\s+(.*)", content) {
            let level = marks.len();
            (Kind::Heading { level }, title.trim_end_matches([' ', '#']))
        } else if let Some((_, digits, rest)) =
            regex_captures!(r"^(?:[-*+]|([0-9]{1,9})[.)])\s+(.*)", content)
        {
            let (checkbox, text) = split_checkbox(rest, offset + line.len() - rest.len());
            let number = digits.parse().ok();
            (Kind::Item(Item { number, checkbox }), text)
        } else {
            (Kind::Text, content)
        };
    Some(Block {
        kind,
        text: text.to_owned(),
        line: number,
        indent: margin.chars().map(|c| if c == '\t' { 4 } else { 1 }).sum(),
    })
}

/// Only `x` ticks a box. Tools write `-` or `~` for work under way, and `[P]` is a label.
fn split_checkbox(text: &str, offset: usize) -> (Option<Checkbox>, &str) {
    let pattern = regex!(r"^\[(\s*(?:[xX]|[^\p{L}\p{N}\]])?\s*)\](\\?\*(?:\s|$))?");
    let Some(found) = pattern.captures(text) else {
        return (None, text);
    };
    let rest = &text[found[0].len()..];
    // `[x](…)` is a link.
    if found.get(2).is_none() && rest.starts_with('(') {
        return (None, text);
    }
    let checkbox = Checkbox {
        ticked: found[1].trim().eq_ignore_ascii_case("x"),
        starred: found.get(2).is_some(),
        inside: offset + 1..offset + 1 + found[1].len(),
    };
    (Some(checkbox), rest.trim_start())
}

/// `text` with spaces in place of fenced code and comments, so that offsets hold for both.
pub(super) fn visible(text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    let mut hide = |range: Range<usize>| {
        for byte in bytes[range].iter_mut().filter(|byte| **byte != b'\n') {
            *byte = b' ';
        }
    };
    for (event, range) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => hide(range),
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                for comment in regex!(r"(?s)<!--.*?(?:-->|\z)").find_iter(&text[range.clone()]) {
                    hide(range.start + comment.start()..range.start + comment.end());
                }
            }
            _ => {}
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// `text` on one line, without its bold type.
pub(super) fn plain(text: &str) -> String {
    yoke_core::domain::text::one_line(&text.replace("**", ""))
}

/// The blocks, with the items that are nested in another made part of its text.
pub(super) fn flattened(blocks: Vec<Block>) -> Vec<Block> {
    let mut flat: Vec<Block> = Vec::new();
    for block in blocks {
        match flat.last_mut() {
            Some(outer) if is_nested(&block, outer) => outer.append(&block.text),
            _ => flat.push(block),
        }
    }
    flat
}

/// A box is an item of its own, however deep it lies.
fn is_nested(block: &Block, outer: &Block) -> bool {
    outer.item().is_some()
        && block.item().is_some()
        && block.checkbox().is_none()
        && block.indent > outer.indent + 1
}
