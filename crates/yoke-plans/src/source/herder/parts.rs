//! Gives drafts of plans their numbers and files, and edits what a plan depends on.

use super::edit::{Edit, apply};
use super::plan::Body;
use super::{Folder, Plan, number, sort_ids};
use crate::work::Problems;
use anyhow::{Context, Result, bail};
use std::collections::HashMap;

const MAX_SLUG: usize = 60;

pub(super) struct Part {
    pub id: String,
    pub path: String,
    pub body: Body,
}

/// The first number above `highest` and above all in the folder.
pub fn next_number(folder: &Folder, highest: u32) -> u64 {
    let taken = folder
        .plans
        .iter()
        .map(|plan| &plan.id)
        .chain(&folder.unindexed)
        .filter_map(|id| id.parse().ok());
    u64::from(taken.fold(highest, u32::max)) + 1
}

/// The drafts with their final numbers, the first with that of `old`.
///
/// The number in a draft's title is only a label, by which other drafts can depend on it. A later draft
/// that still has the number of the old plan follows the draft before it.
pub(super) fn numbered(
    folder: &Folder,
    old: Option<&Plan>,
    drafts: &[(String, String)],
    highest: u32,
) -> Result<Vec<Part>> {
    // Faults are reported later, once, from the folder as it would be.
    let read = |text: String| Body::read(text, &[], &mut Problems::default());
    let old_id = old.map(|old| &old.id);
    let fresh = (next_number(folder, highest)..).map(|number| format!("{number:03}"));
    let (mut bodies, mut labels) = (Vec::new(), HashMap::new());
    for ((name, text), id) in drafts.iter().zip(old_id.cloned().into_iter().chain(fresh)) {
        let body =
            read(text.clone()).with_context(|| format!("{name} is a V1 plan; write it as V2"))?;
        let untitled = || {
            format!(
                "{name} does not open with `# Plan {}: Title`",
                old_id.unwrap_or(&id)
            )
        };
        let label = body.id.clone().with_context(untitled)?;
        if Some(&label) != old_id
            && (folder.plan(&label).is_some()
                || labels.insert(label.clone(), vec![id.clone()]).is_some())
        {
            bail!("{name} is titled plan {label}, which another plan has; title it plan {id}");
        }
        bodies.push((body, id));
    }
    let mut parts: Vec<Part> = Vec::new();
    for (body, id) in bodies {
        let follows = parts.last().filter(|before| {
            body.id.as_ref() == old_id
                && !body.needs.iter().flatten().any(|need| *need == before.id)
        });
        let mut edits = repoint(&body, &labels, follows);
        edits.push((0..body.text.find(':').unwrap_or(0), format!("# Plan {id}")));
        let path = match old.filter(|old| parts.is_empty() && old.path != folder.index_path()) {
            Some(old) => old.path.clone(),
            None => format!("{}/{id}-{}.md", folder.dir, slug(&body.title)),
        };
        parts.push(Part {
            id,
            path,
            body: read(apply(&body.text, edits)).unwrap_or(body),
        });
    }
    Ok(parts)
}

pub(super) fn replaced(ids: &[String], heirs: &HashMap<String, Vec<String>>) -> Vec<String> {
    let mut ids = ids
        .iter()
        .flat_map(|id| heirs.get(id).cloned().unwrap_or_else(|| vec![id.clone()]))
        .collect();
    sort_ids(&mut ids);
    ids
}

/// Makes a plan depend on the `heirs` of its dependencies, each for the same guarantee, and on `also`.
pub(super) fn repoint(
    body: &Body,
    heirs: &HashMap<String, Vec<String>>,
    also: Option<&Part>,
) -> Vec<Edit> {
    let (Some(old), Some(field)) = (&body.needs, body.find_field("Depends on")) else {
        return Vec::new();
    };
    let mut needs = replaced(old, heirs);
    let mut edits = Vec::new();
    for row in &body.contract.consumes {
        let Some(ids) = number(&row.cells[0].text).and_then(|id| heirs.get(&id)) else {
            continue;
        };
        let line = &body.text[row.range.clone()];
        let rows: Vec<_> = ids
            .iter()
            .map(|id| line.replacen(&row.cells[0].text, id, 1))
            .collect();
        edits.push((row.range.clone(), rows.join("\n")));
    }
    if let Some(before) = also.filter(|before| !needs.contains(&before.id)) {
        needs.push(before.id.clone());
        sort_ids(&mut needs);
        let row = format!(
            "| {} | What it delivers: {} |",
            before.id,
            before.body.title.replace('|', "\\|")
        );
        match (body.contract.consumes.last(), &body.contract.none_line) {
            (Some(last), _) => edits.push((last.range.end..last.range.end, format!("\n{row}"))),
            (None, Some(none)) => {
                // A table needs a blank line on either side.
                let above = if body.text[..none.start].ends_with("\n\n") {
                    ""
                } else {
                    "\n\n"
                };
                let below = if body.text[none.end..].starts_with("\n\n") {
                    ""
                } else {
                    "\n"
                };
                edits.push((
                    none.clone(),
                    format!("{above}| Plan | Consumes |\n| --- | --- |\n{row}{below}"),
                ));
            }
            (None, None) => {}
        }
    }
    if needs != *old {
        edits.push((field.range.clone(), needs.join(", ")));
    }
    edits
}

fn slug(title: &str) -> String {
    let words: Vec<_> = title
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let mut slug = words.join("-").to_ascii_lowercase();
    slug.truncate(MAX_SLUG);
    if slug.is_empty() {
        "part".to_owned()
    } else {
        slug.trim_end_matches('-').to_owned()
    }
}
