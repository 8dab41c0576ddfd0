//! Markdown tables. Their rows are split here, since Herder refuses what GitHub's dialect quietly pads
//! or cuts, and since an edit needs each cell's bytes.

use super::markdown::{Page, is_blank};
use crate::work::Problems;
use std::ops::Range;
use yoke_core::{message, rules};

#[derive(Clone, Debug)]
pub(super) struct Cell {
    /// Trimmed, with `\|` as a pipe.
    pub text: String,
    /// All the bytes between its pipes.
    pub range: Range<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Row {
    pub line: u32,
    /// Without the line's end.
    pub range: Range<usize>,
    pub cells: Vec<Cell>,
}

#[derive(Clone, Debug)]
pub(super) struct Table {
    pub header: Row,
    /// Those as wide as the header.
    pub rows: Vec<Row>,
}

/// Whether `\|` splits cells. In Herder's index it does, and in its plans it does not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pipes {
    AllSplit,
    MayBeEscaped,
}

impl Row {
    /// `None` for a line that has no pipe.
    pub(super) fn read(page: &Page, line: u32, pipes: Pipes) -> Option<Self> {
        let (text, start) = (page.line(line), page.start_of(line));
        let mut ends: Vec<_> = memchr::memchr_iter(b'|', text.as_bytes()).collect();
        if pipes == Pipes::MayBeEscaped {
            ends.retain(|at| !text[..*at].ends_with('\\'));
        }
        if ends.is_empty() {
            return None;
        }
        ends.push(text.len());
        let mut cells = Vec::new();
        let mut from = 0;
        for end in ends {
            let cell = text[from..end].trim();
            // The pipes at the two ends of a row are optional, and make no cell.
            let is_between_pipes = from > 0 && end < text.len();
            if is_between_pipes || !cell.is_empty() {
                cells.push(Cell {
                    text: cell.replace("\\|", "|"),
                    range: start + from..start + end,
                });
            }
            from = end + 1;
        }
        Some(Self {
            line,
            range: start..start + text.len(),
            cells,
        })
    }

    /// The row on `line`, if the line below it is a table's separator.
    pub(super) fn header(page: &Page, line: u32, pipes: Pipes) -> Option<Self> {
        if !page.line(line + 1).contains("---") {
            return None;
        }
        let header = Self::read(page, line, pipes)?;
        let below = Self::read(page, line + 1, pipes)?;
        let is_separator = !below.cells.is_empty()
            && below.cells.len() == header.cells.len()
            && below.cells.iter().all(is_dashes);
        is_separator.then_some(header)
    }

    /// Its first cell. Every row of a [`Table`] has one.
    pub(super) fn key(&self) -> &str {
        &self.cells[0].text
    }
}

/// `---`, with or without the colons that align a column.
fn is_dashes(cell: &Cell) -> bool {
    let dashes = cell.text.strip_prefix(':').unwrap_or(&cell.text);
    let dashes = dashes.strip_suffix(':').unwrap_or(dashes);
    dashes.len() >= 3 && dashes.bytes().all(|byte| byte == b'-')
}

/// The tables of a plan or of the context.
pub(super) fn read_all(page: &Page, problems: &mut Problems) -> Vec<Table> {
    let mut tables = Vec::new();
    let mut line = 1;
    while page.lines().contains(&line) {
        if let Some(header) = Row::header(page, line, Pipes::MayBeEscaped) {
            let rows: Vec<_> = (line + 2..)
                .map_while(|line| Row::read(page, line, Pipes::MayBeEscaped))
                .collect();
            line = rows.last().map_or(line + 2, |last| last.line + 1);
            tables.push(checked(header, rows, problems));
            continue;
        }
        // One finding is enough for a run of such rows.
        if starts_with_pipe(page, line) && (line == 1 || !starts_with_pipe(page, line - 1)) {
            let message = message!(
                "herder-row-outside-table",
                "this row is in no table; put it under a header and a separator of `---` cells as wide as that header"
            );
            problems.add(rules::PLAN_TABLE, line, message);
        }
        line += 1;
    }
    tables
}

fn starts_with_pipe(page: &Page, line: u32) -> bool {
    page.line(line).trim_start().starts_with('|')
}

fn checked(header: Row, mut rows: Vec<Row>, problems: &mut Problems) -> Table {
    if rows.is_empty() {
        let message = message!(
            "herder-table-empty",
            "this table has no rows; add one, or remove the table"
        );
        problems.add(rules::PLAN_TABLE, header.line, message);
    }
    let width = header.cells.len();
    for row in std::iter::once(&header).chain(&rows) {
        if row.cells.len() != width {
            let message = message!(
                "herder-row-width",
                "this row has {cells} cells and its header {width}; match the header, and write a pipe inside a cell as `\\|`, even in code",
                cells = row.cells.len(),
                width
            );
            problems.add(rules::PLAN_TABLE, row.line, message);
        } else if row.cells.iter().any(|cell| is_blank(&cell.text)) {
            let message = message!(
                "herder-empty-cell",
                "this row has an empty cell; fill it, if only with `none`"
            );
            problems.add(rules::PLAN_TABLE, row.line, message);
        }
    }
    rows.retain(|row| row.cells.len() == width);
    Table { header, rows }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cells(text: &str, pipes: Pipes) -> Vec<String> {
        let page = Page::read(text, &mut Problems::default());
        Row::read(&page, 1, pipes)
            .unwrap()
            .cells
            .into_iter()
            .map(|cell| cell.text)
            .collect()
    }

    #[test]
    fn outer_pipes_are_optional_and_an_escape_is_for_plans_only() {
        assert_eq!(cells("a | | b\\|c", Pipes::MayBeEscaped), ["a", "", "b|c"]);
        assert_eq!(cells("| b\\|c |", Pipes::AllSplit), ["b\\", "c"]);
    }
}
