//! Lays out a file's hunks, each within the function that holds it.

use crate::diff_view::ShownLine;
use std::ops::{Range, RangeInclusive};
use yoke_core::change::LineKind;
use yoke_lang::SourceFile;

/// The unchanged lines at each end of a hunk.
const CONTEXT: usize = 3;
/// How far the code around a hunk reaches where no function holds it, in lines, up and down.
const REACH: usize = 40;
/// A longer function is not shown whole.
const MAX_FUNCTION: usize = 400;
/// A definition of at most so many lines is shown whole when one inside it changes.
const MAX_OUTER: usize = 80;
/// A longer line is no help as surrounding code.
const MAX_SURROUNDING: usize = 400;
const GAP: &str = "  ...";

pub(crate) struct Row {
    pub text: String,
    /// Its line in the new file. For a removed line, the one that follows it there.
    pub at: u32,
    /// The line that it had, if the change removes it.
    pub removed: Option<u32>,
    pub is_changed: bool,
}

pub(crate) fn numbered(number: usize, mark: char, text: &str) -> String {
    format!("{number:>5} {mark} {text}")
}

/// `rows`, in order, with a mark wherever lines are left out.
pub(crate) fn written<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Vec<String> {
    let mut lines = Vec::new();
    let mut last = 0;
    for row in rows {
        if row.at > last + 1 {
            lines.push(GAP.to_owned());
        }
        lines.push(row.text.clone());
        last = match row.removed {
            Some(_) => row.at.saturating_sub(1),
            None => row.at,
        };
    }
    lines
}

/// The lines of the function that holds `line`.
pub(crate) fn function_at(source: &SourceFile, line: u32) -> Option<RangeInclusive<u32>> {
    let mut innermost = None;
    for definition in source.definitions_at(line) {
        if definition.lines.clone().count() <= MAX_OUTER {
            return Some(definition.lines.clone());
        }
        innermost = Some(definition.lines.clone());
    }
    innermost.filter(|lines| lines.clone().count() <= MAX_FUNCTION)
}

/// `new` and `source` are the file after the change.
pub(crate) fn lay_out(hunks: &[&Vec<ShownLine>], new: &[&str], source: &SourceFile) -> Vec<Row> {
    let spans: Vec<_> = hunks.iter().map(|hunk| span_of(hunk, new.len())).collect();
    let unchanged = |index: usize| Row {
        text: numbered(index + 1, ' ', new[index]),
        at: index as u32 + 1,
        removed: None,
        is_changed: false,
    };
    let mut rows = Vec::new();
    let mut done = 0;
    for (position, (hunk, span)) in hunks.iter().zip(&spans).enumerate() {
        let own = hunk_rows(hunk, span);
        let mut block = enclosing_block(new, span, shallowest_change(hunk));
        for row in own.iter().filter(|row| row.is_changed) {
            if let Some(lines) = function_at(source, row.at) {
                block.start = block.start.min(*lines.start() as usize - 1);
                block.end = block.end.max(*lines.end() as usize);
            }
        }
        // No line is shown twice, so the block ends where its neighbours begin.
        let next_hunk = spans.get(position + 1).map_or(new.len(), |next| next.start);
        let end = block.end.min(next_hunk);
        rows.extend((block.start.max(done)..span.start).map(unchanged));
        rows.extend(own);
        rows.extend((span.end..end).map(unchanged));
        done = end.max(span.end);
    }
    rows
}

fn hunk_rows(hunk: &[ShownLine], span: &Range<usize>) -> Vec<Row> {
    let mut rows = Vec::new();
    let mut next = span.start as u32 + 1;
    for ShownLine { line, text, .. } in hunk {
        let (number, mark) = match line.kind {
            LineKind::Removed => (line.old, '-'),
            LineKind::Added => (line.new, '+'),
            LineKind::Context => (line.new, ' '),
        };
        rows.push(Row {
            text: numbered(number.unwrap_or(0) as usize, mark, text),
            at: line.new.unwrap_or(next),
            removed: if line.new.is_none() { line.old } else { None },
            is_changed: line.kind != LineKind::Context,
        });
        if let Some(new) = line.new {
            next = new + 1;
        }
    }
    rows
}

/// A hunk's lines in the new file, which has `length` lines, as a range of indices.
pub(crate) fn span_of(hunk: &[ShownLine], length: usize) -> Range<usize> {
    let mut numbers = hunk.iter().filter_map(|shown| shown.line.new);
    let first = numbers.next().unwrap_or(0);
    let last = numbers.next_back().unwrap_or(first);
    (first as usize).min(length).saturating_sub(1)..(last as usize).min(length)
}

fn shallowest_change(hunk: &[ShownLine]) -> usize {
    let changed = hunk.iter().filter(|it| it.line.kind != LineKind::Context);
    let indents = changed.filter_map(|shown| indent(&shown.text));
    indents.min().unwrap_or(0)
}

/// `None` for a blank line.
fn indent(line: &str) -> Option<usize> {
    line.find(|c: char| !c.is_whitespace())
}

/// `span` widened to the outermost block within reach that holds a change indented by `depth`.
/// Indentation tells that in any language.
fn enclosing_block(lines: &[&str], span: &Range<usize>, depth: usize) -> Range<usize> {
    let mut block = span.clone();
    let mut outermost = depth;
    // The hunk's own context may already open the block.
    let above = 0..(span.start + CONTEXT).min(span.end);
    for index in above.rev().take(REACH + CONTEXT) {
        let line = lines[index];
        if line.len() > MAX_SURROUNDING {
            break;
        }
        // A closing bracket continues a signature that began further up.
        if !line.trim_start().starts_with([')', ']', '{'])
            && let Some(indent) = indent(line)
            && indent < outermost
        {
            block.start = block.start.min(index);
            outermost = indent;
        }
    }
    if outermost == depth {
        return block;
    }

    let first_below = span.end.saturating_sub(CONTEXT).max(span.start);
    let below = lines.iter().enumerate().skip(first_below);
    for (index, line) in below.take(REACH + CONTEXT) {
        if line.len() > MAX_SURROUNDING {
            break;
        }
        block.end = block.end.max(index + 1);
        if index > block.start && indent(line).is_some_and(|indent| indent <= outermost) {
            break;
        }
    }
    block
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_shown_within_its_function_and_no_further() {
        let mut lines = vec!["import os", "def f():"];
        lines.extend(["    step()"; 20]);
        lines.extend(["def g():", "    pass"]);
        assert_eq!(enclosing_block(&lines, &(8..15), 4), 1..23);
        assert_eq!(enclosing_block(&lines, &(0..4), 0), 0..4);
    }
}
