//! Gives drafts of plans their numbers and files, and edits what a plan depends on.

use super::edit::{Edit, apply};
use super::{Body, FieldName, Folder, Plan, ids};
use crate::work::Problems;
use anyhow::{Result, bail};
use std::collections::HashMap;

const MAX_SLUG: usize = 60;

/// For a plan's number, the numbers that take its place.
pub(super) type Replacements = HashMap<String, Vec<String>>;

pub(super) struct Part {
    pub id: String,
    pub path: String,
    pub body: Body,
}

/// The first number above `highest` and above all in the folder.
pub fn next_number(folder: &Folder, highest: u32) -> u64 {
    let ids = folder
        .plans
        .iter()
        .map(|plan| &plan.id)
        .chain(&folder.unindexed);
    let taken = ids.filter_map(|id| id.parse().ok());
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
    let old_id = old.map(|old| &old.id);
    let new_ids = (next_number(folder, highest)..).map(|number| format!("{number:03}"));
    let mut labels = Replacements::new();
    let mut bodies = Vec::new();
    for ((name, text), id) in drafts
        .iter()
        .zip(old_id.cloned().into_iter().chain(new_ids))
    {
        let Some(body) = read_draft(text.clone()) else {
            bail!("{name} is a V1 plan; write it as V2")
        };
        let Some(label) = &body.id else {
            bail!(
                "{name} does not open with `# Plan {}: Title`",
                old_id.unwrap_or(&id)
            )
        };
        if Some(label) != old_id {
            if folder.plan(label).is_some() || labels.contains_key(label) {
                bail!("{name} is titled plan {label}, which another plan has; title it plan {id}");
            }
            labels.insert(label.clone(), vec![id.clone()]);
        }
        bodies.push((id, body));
    }

    let mut parts: Vec<Part> = Vec::new();
    for (id, body) in bodies {
        let follows = match parts.last() {
            Some(before)
                if body.id.as_ref() == old_id
                    && !body.needs().unwrap_or_default().contains(&before.id) =>
            {
                Some(before)
            }
            _ => None,
        };
        let mut edits = repoint(&body, &labels, follows);
        // A draft with a label opens with `# Plan NNN:`.
        edits.push(Edit::replace(
            0..body.text.find(':').unwrap_or(0),
            format!("# Plan {id}"),
        ));
        let path = match old {
            // A plan with no file has the path of the index.
            Some(old) if parts.is_empty() && old.path != folder.index_path() => old.path.clone(),
            _ => format!("{}/{id}-{}.md", folder.dir, slug(&body.title)),
        };
        let body = read_draft(apply(&body.text, edits)).unwrap_or(body);
        parts.push(Part { id, path, body });
    }
    Ok(parts)
}

/// Its faults are reported later, once, from the folder as it would be.
fn read_draft(text: String) -> Option<Body> {
    Body::read(text, &[], &mut Problems::default())
}

pub(super) fn replaced(needs: &[String], replacements: &Replacements) -> Vec<String> {
    let mut new = Vec::new();
    for id in needs {
        match replacements.get(id) {
            Some(others) => new.extend_from_slice(others),
            None => new.push(id.clone()),
        }
    }
    ids::sort(&mut new);
    new
}

/// Makes a plan depend on the replacements of its dependencies, each for the same guarantee, and on `also`.
pub(super) fn repoint(body: &Body, replacements: &Replacements, also: Option<&Part>) -> Vec<Edit> {
    // A plan whose dependencies cannot be read is refused later.
    let (Some(old), Some(field)) = (body.needs(), body.fields.get(FieldName::DependsOn)) else {
        return Vec::new();
    };
    let mut edits = Vec::new();
    for row in &body.contract.consumes {
        if let Some(others) = ids::number(row.key()).and_then(|id| replacements.get(&id)) {
            let line = &body.text[row.range.clone()];
            let rows: Vec<_> = others
                .iter()
                .map(|id| line.replacen(row.key(), id, 1))
                .collect();
            edits.push(Edit::replace(row.range.clone(), rows.join("\n")));
        }
    }
    let mut needs = replaced(old, replacements);
    if let Some(part) = also
        && !needs.contains(&part.id)
    {
        needs.push(part.id.clone());
        ids::sort(&mut needs);
        edits.extend(add_dependency_row(body, part));
    }
    if needs != old {
        edits.push(Edit::replace(field.range.clone(), needs.join(", ")));
    }
    edits
}

/// Adds a row to the dependency table, or puts a new table in place of `Dependencies: none.`.
fn add_dependency_row(body: &Body, part: &Part) -> Option<Edit> {
    let row = format!(
        "| {} | What it delivers: {} |",
        part.id,
        part.body.title.replace('|', "\\|")
    );
    if let Some(last) = body.contract.consumes.last() {
        return Some(Edit::insert(last.range.end, format!("\n{row}")));
    }
    let none_line = body.contract.none_line.clone()?;
    // A table needs a blank line on either side.
    let above = if body.text[..none_line.start].ends_with("\n\n") {
        ""
    } else {
        "\n\n"
    };
    let below = if body.text[none_line.end..].starts_with("\n\n") {
        ""
    } else {
        "\n"
    };
    Some(Edit::replace(
        none_line,
        format!("{above}| Plan | Consumes |\n| --- | --- |\n{row}{below}"),
    ))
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

#[cfg(test)]
mod tests {
    #[test]
    fn a_slug_is_a_safe_name_whatever_the_title() {
        assert_eq!(
            ["Add ../the Parser!", "日本"].map(super::slug),
            ["add-the-parser", "part"]
        );
    }
}
