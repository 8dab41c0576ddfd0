//! What a change does to `.cloverleaf/`: the plans that it breaks, and the history that it rewrites.

mod item_moves;
mod lint;
mod sequence;
mod tampering;

pub(crate) use lint::lint;
pub(crate) use tampering::tampering;

use super::CheckInput;
use anyhow::Result;
use serde_json::Value;
use yoke_core::change::Snapshot;
use yoke_plans::source::cloverleaf::{EVENTS, FEEDBACK, ItemFile, ItemKind, ItemStatus, stem_in};
use yoke_plans::trail::listing::{EventName, FeedbackName};
use yoke_plans::work::Source;

/// Whether the change carries events of its own task, or anything else of it that Yoke would write too.
pub fn carries_events(input: &CheckInput) -> bool {
    let Some(id) = own_task(input) else {
        return false;
    };
    input.change.paths().any(|path| {
        let is_own_event = stem_in(EVENTS, path).is_some()
            && EventName::parse(path).is_some_and(|name| name.item == id);
        is_own_event
            || ItemKind::of_path(path) == Some((ItemKind::Task, id))
            || feedback_owner(input, path) == Some(id)
    })
}

/// The RFCs and then the plans that the change adds or edits, as (gate key, id, document at the head).
/// One that only follows the trail, as in a fold, is not put up for a decision.
pub fn planning(input: &CheckInput) -> Result<Vec<(&'static str, String, Value)>> {
    let mut items: Vec<_> = input.change.paths().filter_map(ItemKind::of_path).collect();
    items.sort();
    let mut found = Vec::new();
    for (kind, id) in items {
        let gate = match kind {
            ItemKind::Rfc => "rfc.strategy_gate",
            ItemKind::Plan => "plan.task_batch",
            ItemKind::Spike | ItemKind::Task => continue,
        };
        if let Some(item) = readable_item(&input.change.after, kind, id)
            && awaits_decision(input, &item)
        {
            found.push((gate, item.id, item.value));
        }
    }
    Ok(found)
}

/// Whether the change gives `item` another definition, or brings it to its gate.
fn awaits_decision(input: &CheckInput, item: &ItemFile) -> bool {
    if with_same_definition(&input.change.before, item).is_none() {
        return true;
    }
    let at_gate = Some(ItemStatus::GatePending);
    item.known_status() == at_gate
        && with_same_definition(input.trail.view(), item)
            .is_none_or(|old| old.known_status() != at_gate)
}

/// The version of `item` in `files`, if only its status differs.
fn with_same_definition(files: &Snapshot, item: &ItemFile) -> Option<ItemFile> {
    readable_item(files, item.kind, &item.id).filter(|old| definition(old) == definition(item))
}

fn definition(item: &ItemFile) -> Value {
    let mut value = item.value.clone();
    if let Some(fields) = value.as_object_mut() {
        fields.remove("status");
    }
    value
}

/// `None` also for a broken file. The lint refuses one that the change breaks; for one that was broken
/// before, the caller must take the reading that excuses nothing.
fn readable_item(files: &Snapshot, kind: ItemKind, id: &str) -> Option<ItemFile> {
    ItemFile::read(files, kind, id).ok().flatten()
}

fn own_task(input: &CheckInput) -> Option<&str> {
    let item = input.item()?;
    (item.source == Source::Cloverleaf).then_some(&item.id)
}

/// The task that a feedback file is named for: the longest id that its name opens with.
fn feedback_owner<'a>(input: &CheckInput, path: &'a str) -> Option<&'a str> {
    stem_in(FEEDBACK, path)?;
    let series = FeedbackName::parse(path)?.series;
    series
        .rmatch_indices('-')
        .map(|(at, _)| &series[..at])
        .find(|id| is_task(input, id))
}

/// Whether the trail has a file for this task, readable or not.
fn is_task(input: &CheckInput, id: &str) -> bool {
    let path = ItemKind::Task.path(id);
    input.work.items.iter().any(|item| item.path == path)
        || input.work.flaws.iter().any(|flaw| flaw.error.path == path)
}

/// The files that only Yoke and maintainers write: the trail, and the state branch as it is.
fn trusted(input: &CheckInput) -> impl Iterator<Item = &Snapshot> {
    std::iter::once(input.trail.view()).chain(input.trail.state())
}
