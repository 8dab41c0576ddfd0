//! What each line of a file adds to the product, and which blocks hold it.

use super::code::covers;
use super::program::{Program, Step, Symbol};
use super::{SourceFile, first_line, line_number};
use std::ops::Range;
use tree_sitter::Node;

/// One line, without comments, layout, and types that nothing reads.
#[derive(Clone, Debug, Default)]
pub struct CodeLine {
    pub pieces: Vec<Piece>,
    /// It is part of a documentation test.
    pub is_example: bool,
    /// It is part of the tests that a source file holds, and has none of the product.
    pub is_test: bool,
    /// The offset of the token that ties it to a block.
    anchor: Option<usize>,
    /// The offsets of its first token and of its last.
    offsets: Option<(usize, usize)>,
}

/// A token, or one line of it. Two runs of equal pieces are the same code, however they are wrapped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    pub text: String,
    /// It is a string, or a line of one.
    pub is_text: bool,
    depth: usize,
    /// The kinds of the nodes that start with it.
    opens: String,
}

/// A node of the syntax tree, by its lines.
#[derive(Clone, Copy, Debug)]
pub struct Enclosure {
    pub first: u32,
    pub last: u32,
    /// The line that was asked about holds one of its braces.
    pub is_braced_here: bool,
}

impl CodeLine {
    pub fn tokens(&self) -> impl Iterator<Item = &str> {
        self.pieces.iter().map(|piece| piece.text.as_str())
    }

    /// The tokens that are more than punctuation.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.tokens()
            .filter(|token| token.contains(char::is_alphanumeric))
    }

    /// Whether all of its code starts inside `bytes`.
    pub fn lies_in(&self, bytes: &Range<usize>) -> bool {
        self.offsets
            .is_some_and(|(first, last)| bytes.contains(&first) && last < bytes.end)
    }
}

impl SourceFile {
    /// One entry for each line. `None` if the file does not parse.
    pub fn code_lines(&self) -> Option<Vec<CodeLine>> {
        let program = Program::of(self)?;
        let tests = self.inline_tests();
        let mut table = Table::of(self.text());
        for (line, start) in table.lines.iter_mut().zip(&table.starts) {
            let indented = self.text()[*start..].trim_start_matches([' ', '\t']);
            line.is_test = covers(&tests, self.text().len() - indented.len());
        }
        for example in &program.example_bytes {
            for row in table.rows(example) {
                table.lines[row].is_example = true;
            }
        }
        let (mut depth, mut opens) = (0_usize, String::new());
        for step in &program.steps {
            match &step.symbol {
                _ if covers(&tests, step.at) => {}
                Symbol::Open(kind) => {
                    depth += 1;
                    opens += kind;
                    opens.push(' ');
                }
                Symbol::Close => depth = depth.saturating_sub(1),
                Symbol::Layout(space) if space.trim().is_empty() => opens += space,
                Symbol::Layout(mark) => table.add(step, mark, depth, std::mem::take(&mut opens)),
                Symbol::Token(token) => table.add(step, token, depth, std::mem::take(&mut opens)),
            }
        }
        Some(table.lines)
    }

    /// The nodes around `line`, from the innermost, but for the file itself.
    pub fn enclosures(&self, line: &CodeLine) -> impl Iterator<Item = Enclosure> {
        let token = match (self.root(), line.anchor) {
            (Some(root), Some(at)) => root.descendant_for_byte_range(at, at + 1),
            _ => None,
        };
        let brace = token.filter(|token| matches!(token.kind(), "{" | "}"));
        let braced = brace.and_then(|brace| brace.parent());
        std::iter::successors(token, Node::parent)
            .take_while(|node| node.parent().is_some())
            .map(move |node| Enclosure {
                first: first_line(node),
                last: last_line(node),
                is_braced_here: braced == Some(node),
            })
    }
}

/// A node that takes in its line break does not reach into the next line.
fn last_line(node: Node) -> u32 {
    let end = node.end_position();
    let row = end.row.saturating_sub(usize::from(end.column == 0));
    line_number(row).max(first_line(node))
}

struct Table<'a> {
    text: &'a str,
    /// The offset of each line.
    starts: Vec<usize>,
    lines: Vec<CodeLine>,
}

impl<'a> Table<'a> {
    fn of(text: &'a str) -> Self {
        let (mut starts, mut start) = (Vec::new(), 0);
        for line in text.split_inclusive('\n') {
            starts.push(start);
            start += line.len();
        }
        Self {
            text,
            lines: vec![CodeLine::default(); starts.len()],
            starts,
        }
    }

    /// The rows, from 0, that `bytes` are written on.
    fn rows(&self, bytes: &Range<usize>) -> Range<usize> {
        let written = self.text.get(bytes.clone()).unwrap_or_default();
        let first = bytes.start + written.len() - written.trim_start().len();
        let last = (bytes.start + written.trim_end().len()).saturating_sub(1);
        let [first, last] = [first, last.max(first)]
            .map(|offset| self.starts.partition_point(|start| *start <= offset));
        first.saturating_sub(1)..last
    }

    fn add(&mut self, step: &Step, token: &str, depth: usize, mut opens: String) {
        let rows = self.rows(&(step.at..step.end));
        let parts: Vec<_> = token.split('\n').collect();
        for (index, row) in rows.clone().enumerate() {
            // Text between tags has lost its line breaks, so all of it stands for each of its lines.
            let text = if parts.len() == rows.len() {
                parts[index]
            } else {
                token
            };
            let line = &mut self.lines[row];
            line.is_test = false;
            if line.anchor.is_none() || text == "{" {
                line.anchor = Some(step.at);
            }
            let first = line.offsets.map_or(step.at, |(first, _)| first);
            line.offsets = Some((first, step.at));
            line.pieces.push(Piece {
                text: text.to_owned(),
                is_text: rows.len() > 1 || token.ends_with(['"', '\'', '`']),
                depth,
                opens: std::mem::take(&mut opens),
            });
        }
    }
}
