//! Shows the approver what a change does to the plans: a table of the differences, and the graph.

use crate::CheckInput;
use serde_json::Value;
use std::collections::{HashMap, HashSet};
use yoke_core::change::Snapshot;
use yoke_core::domain::Note;
use yoke_core::domain::text::one_line;
use yoke_plans::source::cloverleaf::{Item, ItemKind};
use yoke_plans::work::view::{Mark, mermaid};
use yoke_plans::work::{Class, Criterion, Progress, Source, Work, WorkItem, some_of};

/// A larger graph cannot be read in a comment, so only the changed items and their neighbours are drawn.
const MAX_NODES: usize = 40;

/// Nothing if no definition changed: a status alone is no news.
pub(super) fn notes(case: &CheckInput, before: Work, after: Work) -> Vec<Note> {
    let before = with_discovery(case, &case.change.before, before.items);
    let mut items = with_discovery(case, &case.change.after, after.items);
    let old: HashMap<_, _> = before.iter().map(|item| (&item.id, item)).collect();
    let mut changes: Vec<_> = (items.iter())
        .filter_map(|item| match old.get(&item.id) {
            None => Some((item.id.clone(), Mark::Added, item.title.clone())),
            Some(was) => Some((item.id.clone(), Mark::Changed, differences(was, item)?)),
        })
        .collect();
    let kept: HashSet<_> = items.iter().map(|item| item.id.clone()).collect();
    for item in before.iter().filter(|item| !kept.contains(&item.id)) {
        changes.push((item.id.clone(), Mark::Removed, item.title.clone()));
        items.push(item.clone());
    }
    if changes.is_empty() {
        return Vec::new();
    }
    let marks = changes
        .iter()
        .map(|(id, mark, _)| (id.clone(), *mark))
        .collect();
    let part = |shown: usize, all: usize| {
        if shown < all {
            format!(" ({shown} of {all} items)")
        } else {
            String::new()
        }
    };
    let all = items.len();
    let items = nearest(items, &marks);
    let rows: Vec<_> = changes
        .iter()
        .take(MAX_NODES)
        .map(|(id, mark, what)| vec![id.clone(), mark.name().into(), what.clone()])
        .collect();
    vec![
        Note::Table {
            title: format!(
                "What this changes in the plans{}",
                part(rows.len(), changes.len())
            ),
            header: ["Item", "Change", "What"].map(str::to_owned).to_vec(),
            rows,
        },
        Note::Mermaid {
            title: format!("The plans after this change{}", part(items.len(), all)),
            source: mermaid(&items, &marks),
        },
    ]
}

/// All the items if they fit; else the marked ones, then their neighbours.
fn nearest(mut items: Vec<WorkItem>, marks: &HashMap<String, Mark>) -> Vec<WorkItem> {
    if items.len() > MAX_NODES {
        let marked = |id: &String| marks.contains_key(id);
        let needed: HashSet<_> = items
            .iter()
            .filter(|item| marked(&item.id))
            .flat_map(|item| item.needs.clone())
            .collect();
        items.retain(|item| {
            marked(&item.id) || needed.contains(&item.id) || item.needs.iter().any(marked)
        });
        items.sort_by_key(|item| !marked(&item.id));
        items.truncate(MAX_NODES);
    }
    items
}

fn differences(old: &WorkItem, new: &WorkItem) -> Option<String> {
    let mut found = Vec::new();
    if old.title != new.title {
        found.push("title".to_owned());
    }
    let worded = |item: &WorkItem| -> Vec<_> {
        item.criteria
            .iter()
            .map(|criterion| Criterion {
                text: one_line(&criterion.text),
                ..criterion.clone()
            })
            .collect()
    };
    if worded(old) != worded(new) {
        found.push("criteria".to_owned());
    }
    for (name, old, new) in [
        ("needs", &old.needs, &new.needs),
        ("writes", &old.scope, &new.scope),
    ] {
        let only = |sign: char, these: &[String], those: &[String]| -> Vec<_> {
            let those: HashSet<_> = those.iter().collect();
            these
                .iter()
                .filter(|entry| !those.contains(entry))
                .map(|entry| format!("{sign}{entry}"))
                .collect()
        };
        let entries = [only('+', new, old), only('-', old, new)].concat();
        found.extend((!entries.is_empty()).then(|| format!("{name} {}", some_of(&entries))));
    }
    // What is told above, or is progress and no definition.
    let told = [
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
    let keys = [old, new]
        .into_iter()
        .filter_map(|item| item.document.as_object())
        .flat_map(|fields| fields.keys());
    for key in
        keys.filter(|key| !told.contains(&key.as_str()) && old.document[key] != new.document[key])
    {
        if !found.contains(key) && (key != "text" || found.is_empty()) {
            found.push(key.clone());
        }
    }
    (!found.is_empty()).then(|| found.join("; "))
}

/// Adds the RFCs, spikes and plans that the change touches, and the tasks that exist only in those plans.
fn with_discovery(case: &CheckInput, files: &Snapshot, mut items: Vec<WorkItem>) -> Vec<WorkItem> {
    let mut known: HashSet<_> = items.iter().map(|item| item.id.clone()).collect();
    let touched = case
        .change
        .paths()
        .filter_map(ItemKind::of_path)
        .filter(|(kind, _)| *kind != ItemKind::Task);
    for item in touched.filter_map(|(kind, id)| Item::read(files, kind, id).ok().flatten()) {
        let rfc = item.value["parent_rfc"]["id"].as_str().map(str::to_owned);
        let mut own = node(&item.value, rfc.into_iter().collect());
        own.title = format!("{} {}", item.kind.noun(), own.title)
            .trim()
            .to_owned();
        let mut needs: HashMap<_, Vec<_>> = HashMap::new();
        item.edges()
            .for_each(|(first, then)| needs.entry(then).or_default().push(first.to_owned()));
        let tasks = item.list("/tasks").iter().map(|task| {
            let id = task["id"].as_str().unwrap_or_default();
            node(
                task,
                needs
                    .get(id)
                    .cloned()
                    .unwrap_or_else(|| vec![item.id.clone()]),
            )
        });
        items.extend(
            std::iter::once(own)
                .chain(tasks)
                .filter(|item| known.insert(item.id.clone())),
        );
    }
    items
}

/// Enough of a Cloverleaf document to draw and compare it.
fn node(document: &Value, needs: Vec<String>) -> WorkItem {
    let text = |key: &str| document[key].as_str().unwrap_or_default().to_owned();
    let texts = |list| yoke_plans::source::cloverleaf::strings(list).map(str::to_owned);
    let criterion = |(text, id): (String, u32)| Criterion {
        id: id.to_string(),
        text,
        verify: Vec::new(),
        manual: Vec::new(),
    };
    WorkItem {
        id: text("id"),
        source: Source::Cloverleaf,
        path: String::new(),
        title: text("title"),
        status: text("status"),
        progress: Progress::Pending,
        criteria: texts(&document["acceptance_criteria"])
            .zip(1..)
            .map(criterion)
            .collect(),
        scope: texts(&document["scope"]["files_touched"]).collect(),
        needs,
        supersedes: Vec::new(),
        risk: Class::Low,
        security: Class::Low,
        needs_red: false,
        document: document.clone(),
    }
}
