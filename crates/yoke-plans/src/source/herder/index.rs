//! The index, `README.md`: the one place that holds each plan's status.

use super::markdown::{self, Page, plain};
use super::table::{Cell, Pipes, Row};
use super::{Status, ids};
use crate::work::Problems;
use crate::work::problems::quoted;
use std::collections::HashSet;
use strum::VariantNames;
use yoke_core::{message, rules};

/// The columns that an index must have, in any order and among any others.
#[derive(Clone, Copy, PartialEq, Eq, VariantNames)]
pub(super) enum Column {
    Plan,
    Title,
    Priority,
    Effort,
    #[strum(serialize = "Depends on")]
    DependsOn,
    Status,
}

pub(super) struct Index {
    pub header: Row,
    /// Where the separator below the header ends.
    pub separator_end: usize,
    /// The position of each [`Column`].
    positions: Vec<usize>,
    pub entries: Vec<Entry>,
}

pub(super) struct Entry {
    pub id: String,
    pub row: Row,
    pub link: Option<String>,
    /// `None` if the cell cannot be read.
    pub needs: Option<Vec<String>>,
    pub status: Status,
    pub reason: String,
}

impl Index {
    /// `None` if the file has no single table of plans.
    pub(super) fn read(path: &str, text: &str, problems: &mut Problems) -> Option<Self> {
        let page = Page::read(text, problems.about(path, None));
        let mut tables = page.lines().filter_map(|line| Self::headed_at(&page, line));
        let Some(mut index) = tables.next() else {
            let message = message!(
                "herder-no-index-table",
                "no table has the columns {columns}; add one, with a row for each plan",
                columns = Column::VARIANTS.join(", ")
            );
            problems.add(rules::PLAN_INDEX, 1, message);
            return None;
        };
        if let Some(second) = tables.next() {
            let message = message!(
                "herder-second-index-table",
                "this is a second table of plans; merge it into the first"
            );
            problems.add(rules::PLAN_INDEX, second.header.line, message);
            return None;
        }
        index.read_rows(path, &page, problems);
        Some(index)
    }

    /// An index with no entries yet, if its header is on `line`.
    fn headed_at(page: &Page, line: u32) -> Option<Self> {
        let header = Row::header(page, line, Pipes::AllSplit)?;
        let names: Vec<_> = header.cells.iter().map(|cell| plain(&cell.text)).collect();
        let mut positions = Vec::new();
        for column in Column::VARIANTS {
            positions.push(
                names
                    .iter()
                    .position(|name| name.eq_ignore_ascii_case(column))?,
            );
        }
        let separator_end = Row::read(page, line + 1, Pipes::AllSplit)?.range.end;
        Some(Self {
            header,
            separator_end,
            positions,
            entries: Vec::new(),
        })
    }

    fn read_rows(&mut self, path: &str, page: &Page, problems: &mut Problems) {
        let mut seen = HashSet::new();
        for line in self.header.line + 2.. {
            // As in Herder, a short row ends the table. The files of the rows below are then reported as unindexed.
            let Some(row) = Row::read(page, line, Pipes::AllSplit)
                .filter(|row| row.cells.len() >= self.header.cells.len())
            else {
                break;
            };
            let cell = &self.cell(&row, Column::Plan).text;
            let digits = cell
                .split(|c: char| !c.is_ascii_digit())
                .find(|digits| !digits.is_empty());
            let Some(id) = digits.and_then(ids::number) else {
                let message = message!(
                    "herder-row-without-number",
                    "{cell} holds no plan number; write one, such as 001",
                    cell = quoted(cell)
                );
                problems
                    .about(path, None)
                    .add(rules::PLAN_INDEX, line, message);
                continue;
            };
            problems.about(path, Some(&id)).named(&format!("plan {id}"));
            if !seen.insert(id.clone()) {
                let message = message!(
                    "herder-row-twice",
                    "an earlier row has this number; keep one row for each plan"
                );
                problems.add(rules::PLAN_DUPLICATE_ID, line, message);
                continue;
            }
            let needs = read_needs(&self.cell(&row, Column::DependsOn).text, line, problems);
            let (status, reason) =
                read_status(&self.cell(&row, Column::Status).text, line, problems);
            let link = markdown::link(cell);
            self.entries.push(Entry {
                id,
                row,
                link,
                needs,
                status,
                reason,
            });
        }
    }

    pub(super) fn cell<'a>(&self, row: &'a Row, column: Column) -> &'a Cell {
        &row.cells[self.position(column)]
    }

    pub(super) fn position(&self, column: Column) -> usize {
        self.positions[column as usize]
    }
}

fn read_needs(cell: &str, line: u32, problems: &mut Problems) -> Option<Vec<String>> {
    if matches!(plain(cell).as_str(), "none" | "—") {
        return Some(Vec::new());
    }
    let needs = ids::parse_list(cell);
    if needs.is_none() {
        let message = message!(
            "herder-index-depends",
            "`Depends on` is {cell}; write `none`, or distinct plan numbers with commas",
            cell = quoted(cell)
        );
        problems.add(rules::PLAN_DEPENDS, line, message);
    }
    needs
}

fn read_status(cell: &str, line: u32, problems: &mut Problems) -> (Status, String) {
    let written = quoted(cell);
    let Some((status, reason)) = Status::parse(cell) else {
        let message = message!(
            "herder-status-unknown",
            "the status is {written}; write TODO, IN PROGRESS, DONE, BLOCKED — reason, or REJECTED — reason",
            written
        );
        problems.add(rules::PLAN_STATUS, line, message);
        // As an open plan, it keeps its files and settles no dependency.
        return (Status::Todo, String::new());
    };
    if status.needs_reason() && reason.is_empty() {
        let message = message!(
            "herder-status-needs-reason",
            "the status is {written}; add the reason after a dash",
            written
        );
        problems.add(rules::PLAN_STATUS, line, message);
    } else if !status.needs_reason() && !reason.is_empty() {
        let message = message!(
            "herder-status-has-reason",
            "the status is {written}; remove the text after it, since only BLOCKED and REJECTED take a reason",
            written
        );
        problems.add(rules::PLAN_STATUS, line, message);
    }
    (status, reason)
}
