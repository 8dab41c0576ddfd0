//! Shows the approver what a change does to the plans: a table of the differences, and the graph.

use crate::CheckInput;
use serde_json::Value;
use std::collections::{HashMap, HashSet};
use yoke_core::change::Snapshot;
use yoke_core::domain::Note;
use yoke_core::domain::text::one_line;
use yoke_plans::source::cloverleaf::{Fields, Item, ItemKind};
use yoke_plans::source::features::Feature;
use yoke_plans::work::view::{Mark, mermaid};
use yoke_plans::work::{Class, Criterion, Progress, Source, Work, WorkItem, some_of};

/// A larger graph cannot be read in a comment, so only the changed items and their neighbours are drawn.
const MAX_NODES: usize = 40;
/// The fields of a document that are told in other words, or are progress and no definition.
const NOT_LISTED: [&str; 10] = [
    "title",
    "acceptance",
    "acceptance_criteria",
    "needs",
    "depends_on",
    "writes",
    "scope",
    "status",
    "passes",
    "security_review_verdict",
];

struct ItemChange {
    id: String,
    mark: Mark,
    /// What differs, or else the item's title.
    what: String,
}

/// Nothing if no definition changed: a status alone is no news.
pub(super) fn notes(input: &CheckInput, before: Work, after: Work) -> Vec<Note> {
    let edits = &input.feature_edits;
    let before = with_features(before.items, edits.iter().flat_map(|edit| &edit.before));
    let after = with_features(after.items, edits.iter().flat_map(|edit| &edit.after));
    let before = with_planning_items(input, &input.change.before, before);
    let mut items = with_planning_items(input, &input.change.after, after);
    let mut changes = added_or_changed(&before, &items);
    let kept: HashSet<_> = items.iter().map(|item| item.id.clone()).collect();
    for item in before.into_iter().filter(|item| !kept.contains(&item.id)) {
        changes.push(ItemChange {
            id: item.id.clone(),
            mark: Mark::Removed,
            what: item.title.clone(),
        });
        items.push(item);
    }
    if changes.is_empty() {
        return Vec::new();
    }

    let marks = changes
        .iter()
        .map(|change| (change.id.clone(), change.mark))
        .collect();
    let (change_count, item_count) = (changes.len(), items.len());
    let drawn = nearest(items, &marks);
    let mut rows = Vec::new();
    for change in changes.into_iter().take(MAX_NODES) {
        rows.push(vec![change.id, change.mark.to_string(), change.what]);
    }
    let mut notes = vec![Note::Table {
        title: titled("What this changes in the plans", rows.len(), change_count),
        header: ["Item", "Change", "What"].map(str::to_owned).to_vec(),
        rows,
    }];
    // Features have no order to draw.
    if drawn.iter().any(|item| !item.source.is_feature()) {
        notes.push(Note::Mermaid {
            title: titled("The plans after this change", drawn.len(), item_count),
            source: mermaid(&drawn, &marks),
        });
    }
    notes
}

/// `items` with only the `edited` features, which are read in full even where they are finished.
fn with_features<'a>(
    mut items: Vec<WorkItem>,
    edited: impl Iterator<Item = &'a Feature>,
) -> Vec<WorkItem> {
    items.retain(|item| !item.source.is_feature());
    items.extend(edited.map(|feature| feature.item.clone()));
    items
}

fn titled(title: &str, shown: usize, all: usize) -> String {
    if shown < all {
        format!("{title} ({shown} of {all} items)")
    } else {
        title.to_owned()
    }
}

fn added_or_changed(before: &[WorkItem], after: &[WorkItem]) -> Vec<ItemChange> {
    let before: HashMap<_, _> = before.iter().map(|item| (&item.id, item)).collect();
    let mut changes = Vec::new();
    for item in after {
        let id = item.id.clone();
        let Some(old) = before.get(&item.id) else {
            changes.push(ItemChange {
                id,
                mark: Mark::Added,
                what: item.title.clone(),
            });
            continue;
        };
        let differences = differences(old, item);
        if !differences.is_empty() {
            changes.push(ItemChange {
                id,
                mark: Mark::Changed,
                what: differences.join("; "),
            });
        }
    }
    changes
}

/// All the items if they fit; else the marked ones, then their neighbours.
fn nearest(mut items: Vec<WorkItem>, marks: &HashMap<String, Mark>) -> Vec<WorkItem> {
    if items.len() <= MAX_NODES {
        return items;
    }
    let marked = items.iter().filter(|item| marks.contains_key(&item.id));
    let needed: HashSet<_> = marked.flat_map(|item| item.needs.clone()).collect();
    items.retain(|item| {
        marks.contains_key(&item.id)
            || needed.contains(&item.id)
            || item.needs.iter().any(|need| marks.contains_key(need))
    });
    items.sort_by_key(|item| !marks.contains_key(&item.id));
    items.truncate(MAX_NODES);
    items
}

fn differences(old: &WorkItem, new: &WorkItem) -> Vec<String> {
    let mut found = Vec::new();
    if old.title != new.title {
        found.push("title".to_owned());
    }
    if unwrapped_criteria(old) != unwrapped_criteria(new) {
        found.push("criteria".to_owned());
    }
    for (name, old, new) in [
        ("needs", &old.needs, &new.needs),
        ("writes", &old.scope, &new.scope),
    ] {
        let entries = [only_in('+', new, old), only_in('-', old, new)].concat();
        if !entries.is_empty() {
            found.push(format!("{name} {}", some_of(&entries)));
        }
    }
    let documents = [old, new]
        .into_iter()
        .filter_map(|item| item.document.as_object());
    for key in documents.flat_map(|fields| fields.keys()) {
        // A Herder plan's text holds all its other fields, so it is news only when they are not.
        let is_told = NOT_LISTED.contains(&key.as_str())
            || found.contains(key)
            || (key == "text" && !found.is_empty());
        if !is_told && field(old, key) != field(new, key) {
            found.push(key.clone());
        }
    }
    found
}

fn field<'a>(item: &'a WorkItem, key: &str) -> &'a Value {
    item.document.get(key).unwrap_or(&Value::Null)
}

/// Where a line breaks is no part of a criterion.
fn unwrapped_criteria(item: &WorkItem) -> Vec<Criterion> {
    item.criteria
        .iter()
        .map(|criterion| Criterion {
            text: one_line(&criterion.text),
            ..criterion.clone()
        })
        .collect()
}

/// The entries of `these` that `those` lacks, each after `sign`.
fn only_in(sign: char, these: &[String], those: &[String]) -> Vec<String> {
    let those: HashSet<_> = those.iter().collect();
    these
        .iter()
        .filter(|entry| !those.contains(entry))
        .map(|entry| format!("{sign}{entry}"))
        .collect()
}

/// Adds the RFCs, spikes and plans that the change touches, and the tasks that exist only in those plans.
fn with_planning_items(
    input: &CheckInput,
    files: &Snapshot,
    mut items: Vec<WorkItem>,
) -> Vec<WorkItem> {
    let mut known: HashSet<_> = items.iter().map(|item| item.id.clone()).collect();
    for (kind, id) in input.change.paths().filter_map(ItemKind::of_path) {
        // One that cannot be read cannot be drawn, and the lint reports it.
        if kind != ItemKind::Task
            && let Ok(Some(item)) = Item::read(files, kind, id)
        {
            items.extend(
                nodes_of(&item)
                    .into_iter()
                    .filter(|node| known.insert(node.id.clone())),
            );
        }
    }
    items
}

/// The item itself, and for a plan its tasks.
fn nodes_of(item: &Item) -> Vec<WorkItem> {
    let mut own = node(item.fields(), Vec::from_iter(item.rfc().map(str::to_owned)));
    own.title = format!("{} {}", item.kind.noun(), own.title)
        .trim()
        .to_owned();
    let mut needs: HashMap<_, Vec<_>> = HashMap::new();
    for edge in item.fields().edges() {
        needs
            .entry(edge.then)
            .or_default()
            .push(edge.first.to_owned());
    }
    let mut nodes = vec![own];
    for task in item.fields().tasks() {
        // A task that waits for no other hangs on its plan.
        let needs = task
            .id()
            .and_then(|id| needs.get(id))
            .cloned()
            .unwrap_or_else(|| vec![item.id.clone()]);
        nodes.push(node(task, needs));
    }
    nodes
}

/// Enough of a Cloverleaf document to draw and compare it. What it lacks is drawn blank.
fn node(document: Fields, needs: Vec<String>) -> WorkItem {
    WorkItem {
        id: document.id().unwrap_or_default().to_owned(),
        source: Source::Cloverleaf,
        path: String::new(),
        title: document.title().unwrap_or_default().to_owned(),
        status: document.status().unwrap_or_default().to_owned(),
        progress: Progress::Pending,
        criteria: Criterion::numbered(document.criteria()),
        scope: document.files_touched().map(str::to_owned).collect(),
        needs,
        supersedes: Vec::new(),
        reserved: None,
        risk: Class::Low,
        security: Class::Low,
        needs_red: false,
        document: document.0.clone(),
    }
}
