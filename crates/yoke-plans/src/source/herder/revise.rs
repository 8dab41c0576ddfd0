//! Adds plans to a folder, or replaces one with one or several, and keeps the graph whole.

use super::edit::{Edit, IndexFile, apply};
use super::index::{Column, Entry};
use super::parts::{Part, Replacements, numbered, replaced, repoint};
use super::status::either;
use super::{FieldName, Folder, Plan, Status};
use crate::trail::with_writes;
use crate::work::Writes;
use anyhow::{Context, Result, bail};
use std::collections::HashSet;
use yoke_core::change::Snapshot;
use yoke_core::domain::{Finding, Severity};
use yoke_core::input;

/// What drafts do to a folder. The text is the number of the plan that they replace.
#[derive(Clone, Debug)]
pub enum Revision {
    Add,
    /// One draft, which keeps the plan's status.
    Refine(String),
    /// Several drafts, which all keep the plan's status.
    Split(String),
    /// One draft with the same dependencies, which takes a BLOCKED plan back to TODO.
    Rework(String),
}

pub struct Revised {
    /// The id and path of each draft, in order.
    pub parts: Vec<(String, String)>,
    /// The id and the old text of the plan that they replace.
    pub replaced: Option<(String, Option<String>)>,
    /// The plans that depended on the old one, and now depend on `last`.
    pub rewired: Vec<String>,
    /// The parts that no other part depends on.
    pub last: Vec<String>,
    /// Why the result cannot be written. `writes` is empty unless this is.
    pub faults: Vec<Finding>,
    pub writes: Writes,
    pub after: Folder,
}

impl Revision {
    /// The plan to replace, if its status allows that.
    pub fn target<'a>(&self, folder: &'a Folder) -> Result<Option<&'a Plan>> {
        let (id, verb, allowed): (_, _, &[Status]) = match self {
            Self::Add => return Ok(None),
            Self::Refine(id) => (id, "refined", &[Status::Todo, Status::Blocked]),
            Self::Split(id) => (id, "split", &[Status::Todo, Status::Blocked]),
            Self::Rework(id) => (id, "reworked", &[Status::Blocked]),
        };
        let plan = folder.require(id)?;
        if !allowed.contains(&plan.status) {
            bail!(
                "plan {} is {}; only a {} plan can be {verb}",
                plan.id,
                plan.status.name(),
                either(allowed)
            );
        }
        Ok(Some(plan))
    }

    fn accept(&self, old: Option<&Plan>, parts: &[Part]) -> Result<()> {
        match (self, old, parts) {
            (Self::Split(_), _, [] | [_]) => bail!("a split needs at least two parts"),
            (Self::Refine(id) | Self::Rework(id), _, [] | [_, _, ..]) => {
                bail!("plan {id} must stay one plan")
            }
            (Self::Rework(_), Some(old), [new]) if new.body.needs() != Some(&old.needs) => {
                bail!(
                    "a reworked plan keeps its dependencies; write `Depends on` as {}",
                    listed(&old.needs)
                )
            }
            _ => Ok(()),
        }
    }
}

/// `drafts` are each a name for errors and the text of a whole plan. No number up to `highest` is given out.
pub fn revise(
    files: &Snapshot,
    folder: &Folder,
    revision: &Revision,
    drafts: &[(String, String)],
    highest: u32,
) -> Result<Revised> {
    let old = revision.target(folder)?;
    let parts = numbered(folder, old, drafts, highest)?;
    revision.accept(old, &parts)?;
    let file = IndexFile::open(files, &folder.dir)?
        .context("the index cannot be read; run `yoke plan validate`")?;

    let mut writes = Writes::new();
    for part in &parts {
        let model = old.map_or(&part.path, |old| &old.path);
        writes.insert(
            part.path.clone(),
            saved_like(files, model, &part.body.text)?,
        );
    }
    let status = match (revision, old) {
        (Revision::Refine(_) | Revision::Split(_), Some(old)) => old.status.with(&old.reason),
        _ => Status::Todo.with(""),
    };
    let mut index_edits = index_rows(&file, old, &parts, &status)?;

    // What depended on the old plan must wait for all of it, so for the parts that come last.
    let last = last_parts(&parts);
    let mut rewired = Vec::new();
    if let Some(old) = old
        && last != [old.id.as_str()]
    {
        let replacements = Replacements::from([(old.id.clone(), last.clone())]);
        for plan in folder
            .plans
            .iter()
            .filter(|plan| plan.needs.contains(&old.id))
        {
            // A plan that cannot be read is among the faults of the result.
            let (Some(body), Some(entry)) = (&plan.body, file.entry(&plan.id)) else {
                continue;
            };
            let text = apply(&body.text, repoint(body, &replacements, None));
            writes.insert(plan.path.clone(), saved_like(files, &plan.path, &text)?);
            index_edits.push(file.set(
                entry,
                Column::DependsOn,
                &listed(&replaced(&plan.needs, &replacements)),
            ));
            rewired.push(plan.id.clone());
        }
    }
    writes.extend(file.writes(index_edits));

    let after = Folder::load(&with_writes(files, &writes), &folder.dir)?.unwrap_or_default();
    let faults = faults(folder, old, &after);
    if !faults.is_empty() {
        writes.clear();
    }
    Ok(Revised {
        parts: parts.into_iter().map(|part| (part.id, part.path)).collect(),
        replaced: old.map(|old| {
            (
                old.id.clone(),
                old.body.as_ref().map(|body| body.text.clone()),
            )
        }),
        rewired,
        last,
        faults,
        writes,
        after,
    })
}

/// `text` in the encoding and line ends of the file at `model`, if there is one.
fn saved_like(files: &Snapshot, model: &str, text: &str) -> Result<Vec<u8>> {
    let original = files.bytes(model, input::MAX_FILE)?.unwrap_or_default();
    Ok(input::encode_like(&original, text))
}

/// The ids of the parts that no other part depends on.
fn last_parts(parts: &[Part]) -> Vec<String> {
    let needed: HashSet<_> = parts
        .iter()
        .flat_map(|part| part.body.needs().unwrap_or_default())
        .collect();
    parts
        .iter()
        .map(|part| part.id.clone())
        .filter(|id| !needed.contains(id))
        .collect()
}

fn listed(needs: &[String]) -> String {
    if needs.is_empty() {
        "none".to_owned()
    } else {
        needs.join(", ")
    }
}

/// The first part takes over the old row, and the others follow it. With no old row, all go last.
fn index_rows(
    file: &IndexFile,
    old: Option<&Plan>,
    parts: &[Part],
    status: &str,
) -> Result<Vec<Edit>> {
    let mut edits = Vec::new();
    let mut above = file.index.entries.last();
    let mut added = parts;
    if let (Some(old), [first, rest @ ..]) = (old, parts) {
        let entry = file
            .entry(&old.id)
            .context("the index changed meanwhile; try again")?;
        edits = take_over_row(file, entry, first, status);
        above = Some(entry);
        added = rest;
    }
    let model = above.map_or(&file.index.header, |entry| &entry.row);
    let mut rows = String::new();
    for part in added {
        let mut values = cells(part, status);
        // An index that links to none of its plans stays so.
        let name = match (above, part.path.rsplit_once('/')) {
            (None | Some(Entry { link: Some(_), .. }), Some((_, file_name))) => {
                format!("[{}]({file_name})", part.id)
            }
            _ => part.id.clone(),
        };
        values.push((Column::Plan, name));
        rows += &file.row_like(model, &values);
    }
    edits.push(Edit::insert(
        above.map_or(file.index.separator_end, |entry| entry.row.range.end),
        rows,
    ));
    Ok(edits)
}

fn take_over_row(file: &IndexFile, entry: &Entry, part: &Part, status: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (column, value) in cells(part, status) {
        // A cell that means the same keeps its own spelling.
        let means_the_same = match column {
            Column::DependsOn => entry.needs.as_deref() == part.body.needs(),
            Column::Status => entry.status.with(&entry.reason) == status,
            _ => false,
        };
        if !means_the_same {
            edits.push(file.set(entry, column, &value));
        }
    }
    edits
}

/// A field that the part lacks gives an empty cell, and is among the faults of the result.
fn cells(part: &Part, status: &str) -> Vec<(Column, String)> {
    let body = &part.body;
    vec![
        (Column::Title, body.title.clone()),
        (
            Column::Priority,
            body.field(FieldName::Priority)
                .unwrap_or_default()
                .to_owned(),
        ),
        (
            Column::Effort,
            body.field(FieldName::Effort).unwrap_or_default().to_owned(),
        ),
        (Column::DependsOn, listed(body.needs().unwrap_or_default())),
        (Column::Status, status.to_owned()),
    ]
}

/// Every error of the result, and each shape issue but those that were there and did not concern `old`.
fn faults(before: &Folder, old: Option<&Plan>, after: &Folder) -> Vec<Finding> {
    let mut others = before.clone();
    for plan in &mut others.plans {
        if old.is_some_and(|old| old.id == plan.id) {
            plan.body = None;
        }
    }
    let known: HashSet<_> = others
        .shape_issues()
        .into_iter()
        .map(|finding| finding.id)
        .collect();
    let mut faults = after.problems.findings();
    faults.retain(|finding| finding.severity >= Severity::Error);
    faults.extend(
        after
            .shape_issues()
            .into_iter()
            .filter(|finding| !known.contains(&finding.id)),
    );
    faults
}
