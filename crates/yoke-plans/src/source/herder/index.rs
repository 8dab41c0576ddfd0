//! The index, `README.md`: the one place that holds each plan's status.

use super::page::{self, Cell, Page, Row, plain};
use super::{ids_in, number};
use crate::work::problems::quoted;
use crate::work::{Problems, Progress};
use std::collections::HashSet;

pub(super) const COLUMNS: [&str; 6] = [
    "Plan",
    "Title",
    "Priority",
    "Effort",
    "Depends on",
    "Status",
];

/// In the order of [`COLUMNS`].
#[derive(Clone, Copy)]
pub(super) enum Column {
    Plan,
    Title,
    Priority,
    Effort,
    DependsOn,
    Status,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Todo,
    InProgress,
    Done,
    Blocked,
    Rejected,
}

pub(super) struct Index {
    pub header: Row,
    /// Where the separator below the header ends.
    pub rule_end: usize,
    /// Where each of [`COLUMNS`] stands.
    columns: [usize; 6],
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

impl Status {
    const ALL: [Self; 5] = [
        Self::Todo,
        Self::InProgress,
        Self::Done,
        Self::Blocked,
        Self::Rejected,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Todo => "TODO",
            Self::InProgress => "IN PROGRESS",
            Self::Done => "DONE",
            Self::Blocked => "BLOCKED",
            Self::Rejected => "REJECTED",
        }
    }

    pub fn progress(self) -> Progress {
        match self {
            Self::Todo => Progress::Pending,
            Self::InProgress => Progress::Active,
            Self::Done => Progress::Done,
            Self::Blocked => Progress::Blocked,
            Self::Rejected => Progress::Rejected,
        }
    }

    pub fn needs_reason(self) -> bool {
        matches!(self, Self::Blocked | Self::Rejected)
    }

    /// The statuses that may follow this one.
    pub fn next(self) -> &'static [Self] {
        match self {
            Self::Todo => &[Self::InProgress, Self::Blocked, Self::Rejected],
            Self::InProgress => &[Self::Todo, Self::Done, Self::Blocked, Self::Rejected],
            Self::Blocked => &[Self::Todo, Self::InProgress, Self::Rejected],
            Self::Done => &[Self::Blocked],
            Self::Rejected => &[Self::Todo],
        }
    }

    /// As the index writes it.
    pub fn with(self, reason: &str) -> String {
        if reason.is_empty() {
            self.name().to_owned()
        } else {
            format!("{} — {reason}", self.name())
        }
    }

    fn parse(cell: &str) -> Option<(Self, String)> {
        const JOINS: [char; 5] = [':', '—', '–', '-', ' '];
        let text = yoke_core::domain::text::one_line(&cell.replace(['`', '*', '_'], ""));
        Self::ALL.into_iter().find_map(|status| {
            let (word, rest) = text.split_at_checked(status.name().len())?;
            let fits = word.eq_ignore_ascii_case(status.name())
                && (rest.is_empty() || rest.starts_with(JOINS));
            fits.then(|| (status, rest.trim_start_matches(JOINS).to_owned()))
        })
    }
}

impl Index {
    /// `None` if the file has no single table of plans.
    pub(super) fn read(path: &str, text: &str, problems: &mut Problems) -> Option<Self> {
        let page = Page::read(text, problems.about(path, None));
        let mut tables = page
            .lines()
            .filter_map(|line| page.header(line, false))
            .filter_map(|header| {
                let names: Vec<_> = header.cells.iter().map(|cell| plain(&cell.text)).collect();
                let found = COLUMNS.iter().map(|column| {
                    names
                        .iter()
                        .position(|name| name.eq_ignore_ascii_case(column))
                });
                let columns = found.collect::<Option<Vec<_>>>()?.try_into().ok()?;
                let rule_end = page.row(header.line + 1, false)?.range.end;
                Some(Self {
                    header,
                    rule_end,
                    columns,
                    entries: Vec::new(),
                })
            });
        let Some(mut index) = tables.next() else {
            let message = format!(
                "no table has the columns {}; add one, with a row for each plan",
                COLUMNS.join(", ")
            );
            problems.error("plan/index", 1, message);
            return None;
        };
        if let Some(second) = tables.next() {
            problems.error(
                "plan/index",
                second.header.line,
                "this is a second table of plans; merge it into the first",
            );
            return None;
        }
        let width = index.header.cells.len();
        let rows = (index.header.line + 2..)
            .map_while(|line| page.row(line, false).filter(|row| row.cells.len() >= width));
        let mut seen = HashSet::new();
        for row in rows {
            let cell = &index.cell(&row, Column::Plan).text;
            let digits = cell
                .split(|c: char| !c.is_ascii_digit())
                .find(|digits| !digits.is_empty());
            let Some(id) = digits.and_then(number) else {
                let message = format!(
                    "{} holds no plan number; write one, such as 001",
                    quoted(cell)
                );
                problems
                    .about(path, None)
                    .error("plan/index", row.line, message);
                continue;
            };
            problems.about(path, Some(&id)).named(&format!("plan {id}"));
            if seen.insert(id.clone()) {
                index.entries.push(index.entry(id, row, problems));
            } else {
                problems.error(
                    "plan/duplicate-id",
                    row.line,
                    "an earlier row has this number; keep one row for each plan",
                );
            }
        }
        Some(index)
    }

    pub(super) fn cell<'a>(&self, row: &'a Row, column: Column) -> &'a Cell {
        &row.cells[self.position(column)]
    }

    pub(super) fn position(&self, column: Column) -> usize {
        self.columns[column as usize]
    }

    fn entry(&self, id: String, row: Row, problems: &mut Problems) -> Entry {
        let depends = &self.cell(&row, Column::DependsOn).text;
        let needs = if matches!(plain(depends).as_str(), "none" | "—") {
            Some(Vec::new())
        } else {
            ids_in(depends)
        };
        if needs.is_none() {
            let remedy = "write `none`, or distinct plan numbers with commas";
            problems.error(
                "plan/depends",
                row.line,
                format!("`Depends on` is {}; {remedy}", quoted(depends)),
            );
        }
        let written = &self.cell(&row, Column::Status).text;
        let parsed = Status::parse(written);
        let fault = match &parsed {
            None => Some("write TODO, IN PROGRESS, DONE, BLOCKED — reason, or REJECTED — reason"),
            Some((status, reason)) if status.needs_reason() && reason.is_empty() => {
                Some("add the reason after a dash")
            }
            Some((status, reason)) if !status.needs_reason() && !reason.is_empty() => {
                Some("remove the text after it, since only BLOCKED and REJECTED take a reason")
            }
            Some(_) => None,
        };
        if let Some(remedy) = fault {
            problems.error(
                "plan/status",
                row.line,
                format!("the status is {}; {remedy}", quoted(written)),
            );
        }
        let (status, reason) = parsed.unwrap_or((Status::Todo, String::new()));
        Entry {
            id,
            link: page::link(&self.cell(&row, Column::Plan).text),
            row,
            needs,
            status,
            reason,
        }
    }
}
