//! Edits the index cell by cell, and leaves every other byte.

use super::index::{Column, Entry, Index, Status};
use super::page::Row;
use super::{INDEX, number};
use crate::work::{Problems, Writes};
use anyhow::{Context, Result, bail};
use std::collections::HashSet;
use std::ops::Range;
use yoke_core::change::Snapshot;
use yoke_core::domain::text::one_line;
use yoke_core::input;

/// Bytes of a text, and what takes their place.
pub(super) type Edit = (Range<usize>, String);

/// `text` after `edits`, which do not overlap.
pub(super) fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut out, mut from) = (String::with_capacity(text.len()), 0);
    for (range, new) in edits {
        out += &text[from..range.start];
        out += &new;
        from = range.end;
    }
    out + &text[from..]
}

pub(super) struct IndexFile {
    path: String,
    bytes: Vec<u8>,
    text: String,
    pub index: Index,
}

impl IndexFile {
    /// `None` if there is no index that can be read.
    pub(super) fn open(files: &Snapshot, dir: &str) -> Result<Option<Self>> {
        let path = format!("{dir}/{INDEX}");
        let mut problems = Problems::default();
        let Some(bytes) = problems
            .caught("plan/index", files.bytes(&path, input::MAX_FILE))?
            .flatten()
        else {
            return Ok(None);
        };
        let Ok(text) = input::text(&path, &bytes) else {
            return Ok(None);
        };
        Ok(Index::read(&path, &text, &mut problems).map(|index| Self {
            path,
            bytes,
            text,
            index,
        }))
    }

    pub(super) fn entry(&self, id: &str) -> Option<&Entry> {
        let id = number(id)?;
        self.index.entries.iter().find(|entry| entry.id == id)
    }

    /// Puts `value` in a cell. Where the column is aligned, it stays so if the value fits.
    pub(super) fn set(&self, row: &Row, position: usize, value: &str) -> Edit {
        let range = row.cells[position].range.clone();
        let old = &self.text[range.clone()];
        // The index knows no escape for a pipe, and a comment would hide the rows after it.
        let value = one_line(value).replace('|', "&#124;").replace('<', "&lt;");
        let (lead, trail) = (
            &old[..old.len() - old.trim_start().len()],
            &old[old.trim_end().len()..],
        );
        let width = self.text[self.index.header.cells[position].range.clone()]
            .chars()
            .count();
        let aligned = old.chars().count() == width && self.is_aligned(row);
        let new = match old.trim() {
            "" => format!(" {value} "),
            _ if aligned && !trail.is_empty() => {
                format!("{:1$} ", format!("{lead}{value}"), width - 1)
            }
            _ => format!("{lead}{value}{trail}"),
        };
        (range, new)
    }

    /// A new row in the layout of `like`, with its line end before it. Columns not in `values` get a dash.
    pub(super) fn row_like(&self, like: &Row, values: &[(Column, String)]) -> String {
        let value = |position| {
            values
                .iter()
                .find(|(column, _)| self.index.position(*column) == position)
        };
        let edits = (0..like.cells.len())
            .map(|at| self.set(like, at, value(at).map_or("—", |(_, value)| value)));
        let edits = edits.map(|(range, new)| {
            (
                range.start - like.range.start..range.end - like.range.start,
                new,
            )
        });
        format!(
            "\n{}",
            apply(&self.text[like.range.clone()], edits.collect())
        )
    }

    pub(super) fn writes(&self, edits: Vec<Edit>) -> Writes {
        let edited =
            (!edits.is_empty()).then(|| input::encode_like(&self.bytes, &apply(&self.text, edits)));
        edited
            .map(|bytes| (self.path.clone(), bytes))
            .into_iter()
            .collect()
    }

    fn is_aligned(&self, row: &Row) -> bool {
        let length = |row: &Row| self.text[row.range.clone()].trim_end().chars().count();
        length(row) == length(&self.index.header)
    }

    fn set_status(&self, entry: &Entry, status: &str) -> Edit {
        self.set(&entry.row, self.index.position(Column::Status), status)
    }
}

/// Each plan's id, status and line, from the index alone.
pub fn statuses(files: &Snapshot, dir: &str) -> Result<Vec<(String, Status, u32)>> {
    let entries = IndexFile::open(files, dir)?
        .into_iter()
        .flat_map(|file| file.index.entries);
    Ok(entries
        .map(|entry| (entry.id, entry.status, entry.row.line))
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
    let file = IndexFile::open(files, dir)?
        .with_context(|| format!("{dir} has no usable index; run `yoke plan validate`"))?;
    let entry = file
        .entry(id)
        .with_context(|| format!("there is no plan {id} in {dir}; see `yoke plan graph`"))?;
    let reason = if status.needs_reason() {
        reason.trim()
    } else {
        ""
    };
    if status.needs_reason() && reason.is_empty() {
        bail!("a plan is {} for a reason; give one", status.name());
    }
    if entry.status != status && !entry.status.next().contains(&status) {
        let next: Vec<_> = entry
            .status
            .next()
            .iter()
            .map(|status| status.name())
            .collect();
        bail!(
            "plan {} is {}, and can only become {}",
            entry.id,
            entry.status.name(),
            next.join(" or ")
        );
    }
    let changed = (entry.status, entry.reason.as_str()) != (status, reason);
    Ok(file.writes(
        changed
            .then(|| file.set_status(entry, &status.with(reason)))
            .into_iter()
            .collect(),
    ))
}

/// A plan that is BLOCKED or REJECTED stays so: the merged change may be the one that said it.
pub(crate) fn mark_done(files: &Snapshot, dir: &str, ids: &[&str]) -> Result<Writes> {
    let Some(file) = IndexFile::open(files, dir)? else {
        return Ok(Writes::new());
    };
    let ids: HashSet<_> = ids.iter().copied().collect();
    let open = file
        .index
        .entries
        .iter()
        .filter(|entry| matches!(entry.status, Status::Todo | Status::InProgress));
    let merged = open.filter(|entry| ids.contains(entry.id.as_str()));
    Ok(file.writes(
        merged
            .map(|entry| file.set_status(entry, Status::Done.name()))
            .collect(),
    ))
}
