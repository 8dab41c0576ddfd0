//! Finds the tables of the contract among those of a page, and the rows in them that count.

use super::Toolchain;
use crate::source::herder::ids;
use crate::source::herder::markdown::plain;
use crate::source::herder::sections::{Section, Sections};
use crate::source::herder::table::{Row, Table};
use crate::work::Problems;
use crate::work::problems::quoted;
use std::collections::HashSet;
use strum::{Display, VariantArray};
use yoke_core::{message, rules};

pub(super) const MAX_ROWS: usize = 64;
const RESERVED_COLUMNS: [&str; 8] = [
    "required behavior",
    "proof",
    "criteria",
    "toolchain",
    "consumes",
    "cwd",
    "prerequisites",
    "probe",
];

/// Each is shown as the letter that its rows' ids start with.
#[derive(Clone, Copy, PartialEq, Eq, Display, VariantArray)]
pub(super) enum TableKind {
    #[strum(to_string = "A")]
    Acceptance,
    #[strum(to_string = "V")]
    Verification,
    #[strum(to_string = "T")]
    Toolchain,
    #[strum(to_string = "dependency")]
    Dependency,
}

impl TableKind {
    fn columns(self) -> &'static [&'static str] {
        match self {
            Self::Acceptance => &["ID", "Required behavior", "Proof"],
            Self::Verification => &[
                "ID",
                "Phase",
                "Criteria",
                "Toolchain",
                "Command",
                "Expected",
            ],
            Self::Toolchain => &["ID", "Owner", "Cwd", "Prerequisites", "Probe", "Evidence"],
            Self::Dependency => &["Plan", "Consumes"],
        }
    }

    fn section(self) -> Section {
        match self {
            Self::Acceptance => Section::Acceptance,
            Self::Verification | Self::Toolchain => Section::Verification,
            Self::Dependency => Section::Conditions,
        }
    }

    fn heads(self, table: &Table) -> bool {
        table
            .header
            .cells
            .iter()
            .map(|cell| cell.text.as_str())
            .eq(self.columns().iter().copied())
    }

    fn header(self) -> String {
        format!("`| {} |`", self.columns().join(" | "))
    }

    /// `A1`, `A2` and so on.
    pub(super) fn is_row_id(self, id: &str) -> bool {
        id.strip_prefix(&self.to_string())
            .is_some_and(|digits| !digits.starts_with('0') && ids::number(digits).is_some())
    }

    /// The one table of this kind, wherever it is.
    pub(super) fn find<'a>(
        self,
        tables: &'a [Table],
        problems: &mut Problems,
    ) -> Option<&'a Table> {
        let mut found = tables.iter().filter(|table| self.heads(table));
        let first = found.next();
        for extra in found {
            let message = message!(
                "herder-table-twice",
                "this is a second {kind} table; merge it into the first",
                kind = self
            );
            problems.add(rules::PLAN_TABLE, extra.header.line, message);
        }
        first
    }

    /// As [`Self::find`], for a plan, which must have it in its section.
    pub(super) fn find_in_section<'a>(
        self,
        tables: &'a [Table],
        sections: &Sections,
        problems: &mut Problems,
    ) -> Option<&'a Table> {
        let table = self.find(tables, problems);
        // A section that is missing has been reported.
        let Some(lines) = sections.get(self.section()) else {
            return table;
        };
        match table {
            Some(table) if !lines.contains(&table.header.line) => {
                let message = message!(
                    "herder-table-misplaced",
                    "move the {kind} table under `## {section}`",
                    kind = self,
                    section = self.section()
                );
                problems.add(rules::PLAN_TABLE, table.header.line, message);
            }
            None if matches!(self, Self::Acceptance | Self::Verification) => {
                let message = message!(
                    "herder-table-missing",
                    "there is no {kind} table; add {header}",
                    kind = self,
                    header = self.header()
                );
                problems.add(rules::PLAN_TABLE, lines.start - 1, message);
            }
            _ => {}
        }
        table
    }

    /// The rows whose ids are well formed and new. `shared` are the rows of this kind in the context.
    pub(super) fn rows<'a>(
        self,
        table: Option<&'a Table>,
        shared: &[Toolchain],
        problems: &mut Problems,
    ) -> Vec<&'a Row> {
        let mut seen = HashSet::new();
        let mut rows = Vec::new();
        for row in table.iter().flat_map(|table| &table.rows) {
            let id = quoted(row.key());
            let message = if !self.is_row_id(row.key()) {
                message!(
                    "herder-row-id",
                    "{id} is not an id of this table; write {kind}1, {kind}2 and so on",
                    id,
                    kind = self
                )
            } else if !seen.insert(row.key()) {
                message!(
                    "herder-row-id-twice",
                    "{id} is there twice; give each row its own id",
                    id
                )
            } else if shared.iter().any(|toolchain| toolchain.id == row.key()) {
                message!(
                    "herder-row-id-shared",
                    "{id} is also in CONTEXT.md; keep it in one place",
                    id
                )
            } else if rows.len() + shared.len() >= MAX_ROWS {
                let message = message!(
                    "herder-too-many-rows",
                    "there are over {limit} {kind} rows; split the plan",
                    limit = MAX_ROWS,
                    kind = self
                );
                problems.add(rules::PLAN_ROW_ID, row.line, message);
                break;
            } else {
                rows.push(row);
                continue;
            };
            problems.add(rules::PLAN_ROW_ID, row.line, message);
        }
        rows
    }
}

/// A table that is nearly one of the contract's would be ignored, and its rows with it.
pub(super) fn refuse_lookalikes(tables: &[Table], allowed: &[TableKind], problems: &mut Problems) {
    for table in tables {
        if allowed.iter().any(|kind| kind.heads(table)) {
            continue;
        }
        let columns: Vec<_> = table
            .header
            .cells
            .iter()
            .map(|cell| plain(&cell.text))
            .collect();
        let has_reserved_column = columns
            .iter()
            .any(|column| RESERVED_COLUMNS.contains(&column.as_str()));
        let has_reserved_id = table
            .rows
            .iter()
            .any(|row| matches!(row.key().as_bytes(), [b'A' | b'V' | b'T', b'0'..=b'9', ..]));
        if (has_reserved_column || has_reserved_id)
            && let Some(meant) = most_alike(allowed, &columns)
        {
            let message = message!(
                "herder-table-lookalike",
                "this table has a reserved column or id; head it exactly {header}, or rename them",
                header = meant.header()
            );
            problems.add(rules::PLAN_TABLE, table.header.line, message);
        }
    }
}

/// The first of `kinds` that has the most of `columns`.
fn most_alike(kinds: &[TableKind], columns: &[String]) -> Option<TableKind> {
    kinds.iter().rev().copied().max_by_key(|kind| {
        kind.columns()
            .iter()
            .filter(|column| columns.contains(&plain(column)))
            .count()
    })
}
