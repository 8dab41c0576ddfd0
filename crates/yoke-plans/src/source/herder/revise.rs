//! Adds plans to a folder, or replaces one with one or several, and keeps the graph whole.

use super::edit::{Edit, IndexFile, apply};
use super::index::Column;
use super::parts::{Part, numbered, replaced, repoint};
use super::{Folder, Plan, Status};
use crate::work::Writes;
use anyhow::{Context, Result, bail};
use std::collections::{HashMap, HashSet};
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
            let allowed: Vec<_> = allowed.iter().map(|status| status.name()).collect();
            bail!(
                "plan {} is {}; only a {} plan can be {verb}",
                plan.id,
                plan.status.name(),
                allowed.join(" or ")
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
            (Self::Rework(_), Some(old), [new]) if new.body.needs.as_ref() != Some(&old.needs) => {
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
    let needed: HashSet<_> = parts
        .iter()
        .flat_map(|part| part.body.needs.iter().flatten())
        .collect();
    let last: Vec<_> = parts
        .iter()
        .map(|part| part.id.clone())
        .filter(|id| !needed.contains(id))
        .collect();
    let file = IndexFile::open(files, &folder.dir)?
        .context("the index cannot be read; run `yoke plan validate`")?;
    let saved_like = |path: &str, text: &str| -> Result<Vec<u8>> {
        Ok(input::encode_like(
            &files.bytes(path, input::MAX_FILE)?.unwrap_or_default(),
            text,
        ))
    };
    let mut writes = Writes::new();
    for part in &parts {
        writes.insert(
            part.path.clone(),
            saved_like(old.map_or(&part.path, |old| &old.path), &part.body.text)?,
        );
    }
    let status = match (revision, old) {
        (Revision::Refine(_) | Revision::Split(_), Some(old)) => old.status.with(&old.reason),
        _ => Status::Todo.with(""),
    };
    let mut edits = index_rows(&file, old, &parts, &status)?;
    let mut rewired = Vec::new();
    if let Some(old) = old.filter(|old| last != [old.id.as_str()]) {
        let heirs = HashMap::from([(old.id.clone(), last.clone())]);
        for plan in folder
            .plans
            .iter()
            .filter(|plan| plan.needs.contains(&old.id))
        {
            let Some((body, entry)) = plan.body.as_ref().zip(file.entry(&plan.id)) else {
                continue;
            };
            writes.insert(
                plan.path.clone(),
                saved_like(&plan.path, &apply(&body.text, repoint(body, &heirs, None)))?,
            );
            let needs = listed(&replaced(&plan.needs, &heirs));
            edits.push(file.set(&entry.row, file.index.position(Column::DependsOn), &needs));
            rewired.push(plan.id.clone());
        }
    }
    writes.extend(file.writes(edits));
    let edited = files.edited(
        writes
            .iter()
            .map(|(path, bytes)| (path.clone(), Some(bytes.clone()))),
    );
    let after = Folder::load(&edited, &folder.dir)?.unwrap_or_default();
    let faults = faults(folder, old, &after);
    if !faults.is_empty() {
        writes.clear();
    }
    let parts = parts.into_iter().map(|part| (part.id, part.path)).collect();
    let replaced = old.map(|old| {
        (
            old.id.clone(),
            old.body.as_ref().map(|body| body.text.clone()),
        )
    });
    Ok(Revised {
        parts,
        replaced,
        rewired,
        last,
        faults,
        writes,
        after,
    })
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
    let cells = |part: &Part| {
        vec![
            (Column::Title, part.body.title.clone()),
            (Column::Priority, part.body.field("Priority").to_owned()),
            (Column::Effort, part.body.field("Effort").to_owned()),
            (
                Column::DependsOn,
                listed(part.body.needs.as_deref().unwrap_or_default()),
            ),
            (Column::Status, status.to_owned()),
        ]
    };
    let own = old
        .map(|old| {
            file.entry(&old.id)
                .context("the index changed meanwhile; try again")
        })
        .transpose()?;
    let (mut edits, mut added) = (Vec::new(), parts);
    if let (Some(entry), [first, rest @ ..]) = (own, parts) {
        // A cell that means the same keeps its own spelling.
        let differs = |(column, _): &(Column, String)| match column {
            Column::DependsOn => entry.needs != first.body.needs,
            Column::Status => entry.status.with(&entry.reason) != status,
            _ => true,
        };
        let set = |(column, value): (Column, String)| {
            file.set(&entry.row, file.index.position(column), &value)
        };
        edits.extend(cells(first).into_iter().filter(differs).map(set));
        added = rest;
    }
    let above = own.or(file.index.entries.last());
    let row = |part: &Part| {
        let name = part.path.rsplit('/').next().unwrap_or_default();
        let linked = above.is_none_or(|entry| entry.link.is_some());
        let plan = (
            Column::Plan,
            if linked {
                format!("[{}]({name})", part.id)
            } else {
                part.id.clone()
            },
        );
        file.row_like(
            above.map_or(&file.index.header, |entry| &entry.row),
            &[cells(part), vec![plan]].concat(),
        )
    };
    let end = above.map_or(file.index.rule_end, |entry| entry.row.range.end);
    edits.push((end..end, added.iter().map(row).collect()));
    Ok(edits)
}

/// Every error of the result, and each shape issue but those that were there and did not concern `old`.
fn faults(before: &Folder, old: Option<&Plan>, after: &Folder) -> Vec<Finding> {
    let mut others = before.clone();
    for plan in others
        .plans
        .iter_mut()
        .filter(|plan| old.is_some_and(|old| old.id == plan.id))
    {
        plan.body = None;
    }
    let known: HashSet<_> = others
        .shape_issues()
        .into_iter()
        .map(|finding| finding.id)
        .collect();
    let errors = after
        .problems
        .findings()
        .into_iter()
        .filter(|finding| finding.severity >= Severity::Error);
    errors
        .chain(
            after
                .shape_issues()
                .into_iter()
                .filter(|finding| !known.contains(&finding.id)),
        )
        .collect()
}
