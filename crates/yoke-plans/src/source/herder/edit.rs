//! Edits the index cell by cell, and leaves every other byte.

use super::index::{Column, Entry, Index};
use super::status::either;
use super::table::Row;
use super::{INDEX, Status, ids};
use crate::work::{Problems, Writes};
use anyhow::{Result, bail};
use std::collections::HashSet;
use std::ops::Range;
use yoke_core::change::Snapshot;
use yoke_core::domain::text::one_line;
use yoke_core::{input, rules};

/// Bytes of a text, and what takes their place.
pub(super) struct Edit {
    range: Range<usize>,
    text: String,
}

impl Edit {
    pub(super) fn replace(range: Range<usize>, text: String) -> Self {
        Self { range, text }
    }

    pub(super) fn insert(at: usize, text: String) -> Self {
        Self::replace(at..at, text)
    }
}

/// `text` after `edits`, which do not overlap.
pub(super) fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let mut edited = String::with_capacity(text.len());
    let mut from = 0;
    for edit in edits {
        edited += &text[from..edit.range.start];
        edited += &edit.text;
        from = edit.range.end;
    }
    edited + &text[from..]
}

pub(super) struct IndexFile {
    path: String,
    bytes: Vec<u8>,
    text: String,
    pub index: Index,
}

impl IndexFile {
    /// `None` if there is no index that can be read. Loading the folder says why.
    pub(super) fn open(files: &Snapshot, dir: &str) -> Result<Option<Self>> {
        let path = format!("{dir}/{INDEX}");
        let mut unreported = Problems::default();
        let Some(Some(bytes)) =
            unreported.catch(rules::PLAN_INDEX, files.bytes(&path, input::MAX_FILE))?
        else {
            return Ok(None);
        };
        let Ok(text) = input::text(&path, &bytes) else {
            return Ok(None);
        };
        Ok(
            Index::read(&path, &text, &mut unreported).map(|index| Self {
                path,
                bytes,
                text,
                index,
            }),
        )
    }

    pub(super) fn entry(&self, id: &str) -> Option<&Entry> {
        let id = ids::number(id)?;
        self.index.entries.iter().find(|entry| entry.id == id)
    }

    pub(super) fn set(&self, entry: &Entry, column: Column, value: &str) -> Edit {
        let position = self.index.position(column);
        Edit::replace(
            entry.row.cells[position].range.clone(),
            self.cell_like(&entry.row, position, value),
        )
    }

    /// `value` with the padding of a cell of `row`. Where the column is aligned, it stays so if the value fits.
    fn cell_like(&self, row: &Row, position: usize, value: &str) -> String {
        // The index knows no escape for a pipe, and a comment would hide the rows after it.
        let value = one_line(value).replace('|', "&#124;").replace('<', "&lt;");
        let old = &self.text[row.cells[position].range.clone()];
        if old.trim().is_empty() {
            return format!(" {value} ");
        }
        let before = &old[..old.len() - old.trim_start().len()];
        let after = &old[old.trim_end().len()..];
        // A row may have more cells than the header.
        let header = self.index.header.cells.get(position);
        let width = header.map(|cell| self.text[cell.range.clone()].chars().count());
        match width {
            Some(width)
                if width == old.chars().count() && !after.is_empty() && self.is_aligned(row) =>
            {
                format!("{:1$} ", format!("{before}{value}"), width - 1)
            }
            _ => format!("{before}{value}{after}"),
        }
    }

    /// A new row in the layout of `like`, with its line end before it. Columns not in `values` get a dash.
    pub(super) fn row_like(&self, like: &Row, values: &[(Column, String)]) -> String {
        let start = like.range.start;
        let mut edits = Vec::new();
        for (position, cell) in like.cells.iter().enumerate() {
            let given = values
                .iter()
                .find(|(column, _)| self.index.position(*column) == position);
            let text = self.cell_like(like, position, given.map_or("—", |(_, value)| value));
            edits.push(Edit::replace(
                cell.range.start - start..cell.range.end - start,
                text,
            ));
        }
        format!("\n{}", apply(&self.text[like.range.clone()], edits))
    }

    pub(super) fn writes(&self, edits: Vec<Edit>) -> Writes {
        if edits.is_empty() {
            return Writes::new();
        }
        Writes::from([(
            self.path.clone(),
            input::encode_like(&self.bytes, &apply(&self.text, edits)),
        )])
    }

    fn is_aligned(&self, row: &Row) -> bool {
        self.width(row) == self.width(&self.index.header)
    }

    fn width(&self, row: &Row) -> usize {
        self.text[row.range.clone()].trim_end().chars().count()
    }
}

/// A plan's row in the index.
pub struct StatusRow {
    pub id: String,
    pub status: Status,
    pub line: u32,
}

/// Each plan's status, from the index alone. Empty if it cannot be read.
pub fn statuses(files: &Snapshot, dir: &str) -> Result<Vec<StatusRow>> {
    let Some(file) = IndexFile::open(files, dir)? else {
        return Ok(Vec::new());
    };
    Ok(file
        .index
        .entries
        .into_iter()
        .map(|entry| StatusRow {
            id: entry.id,
            status: entry.status,
            line: entry.row.line,
        })
        .collect())
}

/// The edit that moves a plan to `status`, if Herder allows that move. Empty if it is there already.
pub fn set_status(
    files: &Snapshot,
    dir: &str,
    id: &str,
    status: Status,
    reason: &str,
) -> Result<Writes> {
    let Some(file) = IndexFile::open(files, dir)? else {
        bail!("{dir} has no usable index; run `yoke plan validate`")
    };
    let Some(entry) = file.entry(id) else {
        bail!("there is no plan {id} in {dir}; see `yoke plan graph`")
    };
    let reason = if status.needs_reason() {
        reason.trim()
    } else {
        ""
    };
    if status.needs_reason() && reason.is_empty() {
        bail!("a plan is {} for a reason; give one", status.name());
    }
    if entry.status == status && entry.reason == reason {
        return Ok(Writes::new());
    }
    if entry.status != status && !entry.status.next().contains(&status) {
        bail!(
            "plan {} is {}, and can only become {}",
            entry.id,
            entry.status.name(),
            either(entry.status.next())
        );
    }
    Ok(file.writes(vec![file.set(entry, Column::Status, &status.with(reason))]))
}

/// A plan that is BLOCKED or REJECTED stays so: the merged change may be the one that said it.
pub(super) fn mark_done(files: &Snapshot, dir: &str, ids: &[&str]) -> Result<Writes> {
    let Some(file) = IndexFile::open(files, dir)? else {
        return Ok(Writes::new());
    };
    let ids: HashSet<_> = ids.iter().copied().collect();
    let mut edits = Vec::new();
    for entry in &file.index.entries {
        if ids.contains(entry.id.as_str())
            && matches!(entry.status, Status::Todo | Status::InProgress)
        {
            edits.push(file.set(entry, Column::Status, Status::Done.name()));
        }
    }
    Ok(file.writes(edits))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn index(row: &str) -> Snapshot {
        let text = format!(
            "| Plan | Title | Priority | Effort | Depends on | Status |\n|---|---|---|---|---|---|\n{row}\n"
        );
        Snapshot::of_folder("no-such-folder")
            .edited([("p/README.md".to_owned(), Some(text.into_bytes()))])
    }

    #[test]
    fn a_reason_cannot_add_a_cell_or_hide_rows() {
        let files = index("| 001 | A | P1 | S | none | TODO |");
        let writes = set_status(&files, "p", "1", Status::Blocked, "a | b <!--").unwrap();
        assert!(
            writes["p/README.md"].ends_with("| none | BLOCKED — a &#124; b &lt;!-- |\n".as_bytes())
        );
    }

    #[test]
    fn a_row_that_is_wider_than_the_header_can_be_copied() {
        let file = IndexFile::open(&index("| 001 | A | P1 | S | none | TODO | extra |"), "p")
            .unwrap()
            .unwrap();
        let row = file.row_like(
            &file.index.entries[0].row,
            &[(Column::Plan, "002".to_owned())],
        );
        assert_eq!(row, "\n| 002 | — | — | — | — | — | — |");
    }
}
