//! Reads tasks into work items.

use super::{Item, ItemKind, classes, strings};
use crate::work::{Criterion, Progress, Source, Work, WorkItem};
use anyhow::Result;
use std::collections::{BTreeSet, HashMap, HashSet};
use yoke_core::change::Snapshot;
use yoke_core::input::InputError;
use yoke_core::policy::security::SecurityPaths;

/// For each task's id, other ids.
type Links = HashMap<String, BTreeSet<String>>;

/// Every task, with `needs` from plans and relationships; and the files that could not be read.
pub fn items(files: &Snapshot) -> Result<(Vec<WorkItem>, Vec<InputError>)> {
    // `Policy::load` reports a broken file; here it must not hide the tasks.
    let patterns = SecurityPaths::load(files).unwrap_or_default();
    let (mut items, mut errors) = (Vec::new(), Vec::new());
    let (mut needs, mut supersedes) = (Links::new(), Links::new());
    for task in Item::each(files, ItemKind::Task)? {
        match task {
            Ok(task) => {
                relate(files, &task, &mut needs, &mut supersedes);
                items.push(work_item(task, &patterns));
            }
            Err(error) => errors.push(error),
        }
    }
    for plan in Item::each(files, ItemKind::Plan)? {
        match plan {
            Ok(plan) if plan.status() == "rejected" => {}
            Ok(plan) => plan
                .edges()
                .for_each(|(first, then)| link(&mut needs, then, first)),
            Err(error) => errors.push(error),
        }
    }
    for item in &mut items {
        item.needs
            .extend(needs.remove(&item.id).unwrap_or_default());
        item.supersedes
            .extend(supersedes.remove(&item.id).unwrap_or_default());
    }
    Ok((items, errors))
}

/// The tasks that have merged, or were superseded by tasks that all have.
pub fn delivered(files: &Snapshot) -> Result<HashSet<String>> {
    let work = Work {
        items: items(files)?.0,
        ..Work::default()
    };
    Ok(work.delivered().into_iter().map(str::to_owned).collect())
}

pub fn progress(task: &Item) -> Progress {
    match task.status() {
        _ if task.is_merged() => Progress::Done,
        "pending" => Progress::Pending,
        "rejected" => Progress::Rejected,
        "escalated" => Progress::Escalated,
        _ => Progress::Active,
    }
}

fn link(links: &mut Links, from: &str, to: &str) {
    links
        .entry(from.to_owned())
        .or_default()
        .insert(to.to_owned());
}

/// Either side of a relationship is enough, since the other file may lack its mirror.
fn relate(files: &Snapshot, task: &Item, needs: &mut Links, supersedes: &mut Links) {
    for relationship in task.value["relationships"].as_array().into_iter().flatten() {
        let Some(target) = relationship["target"]["id"].as_str() else {
            continue;
        };
        // Only tasks are work items, and another project's may live in another repository.
        let is_task = || {
            let has =
                |kind: ItemKind| super::is_safe_id(target) && files.exists(&kind.path(target));
            has(ItemKind::Task)
                || (relationship["target"]["project"] == task.project()
                    && !ItemKind::ALL.into_iter().any(has))
        };
        match relationship["type"].as_str() {
            Some("is_blocked_by") if is_task() => link(needs, &task.id, target),
            Some("blocks") => link(needs, target, &task.id),
            Some("supersedes") => link(supersedes, &task.id, target),
            Some("superseded_by") => link(supersedes, target, &task.id),
            _ => {}
        }
    }
}

fn work_item(task: Item, patterns: &SecurityPaths) -> WorkItem {
    let criterion = |(index, text): (usize, &str)| Criterion {
        id: (index + 1).to_string(),
        text: text.to_owned(),
        verify: Vec::new(),
        manual: Vec::new(),
    };
    let text = |key: &str| task.value[key].as_str().unwrap_or_default().to_owned();
    WorkItem {
        source: Source::Cloverleaf,
        path: task.path(),
        title: text("title"),
        status: if task.is_merged() {
            "merged".to_owned()
        } else {
            text("status")
        },
        progress: progress(&task),
        criteria: strings(&task.value["acceptance_criteria"])
            .enumerate()
            .map(criterion)
            .collect(),
        scope: scope(&task.value).collect(),
        needs: Vec::new(),
        supersedes: Vec::new(),
        risk: classes::risk(&task.value),
        security: classes::security(&task.value, patterns),
        needs_red: true,
        id: task.id,
        document: task.value,
    }
}

pub(super) fn scope(task: &serde_json::Value) -> impl Iterator<Item = String> {
    strings(&task["scope"]["files_touched"])
        .map(normal_path)
        .filter(|path| !path.is_empty())
}

/// A path as Cloverleaf compares it: with `/`, and without `./` before or `/` after.
pub fn normal_path(path: &str) -> String {
    path.trim()
        .replace('\\', "/")
        .trim_start_matches("./")
        .trim_end_matches('/')
        .to_owned()
}
