//! What a change does to `.cloverleaf/`: the plans that it breaks, and the history that it bends.

mod lint;
mod sequence;
mod tampering;

pub use lint::lint;
pub use tampering::tampering;

use super::CheckInput;
use anyhow::Result;
use serde_json::Value;
use yoke_core::change::Snapshot;
use yoke_plans::source::cloverleaf::{EVENTS, FEEDBACK, Item, ItemKind, stem_in};
use yoke_plans::trail::events::{EventName, feedback_name};
use yoke_plans::work::Source;

/// Whether the change carries events of its own task, or anything else of it that Yoke would write too.
pub fn carries_events(case: &CheckInput) -> bool {
    let Some(id) = own_task(case) else {
        return false;
    };
    let is_own = |path: &str| {
        ItemKind::of_path(path) == Some((ItemKind::Task, id))
            || (stem_in(EVENTS, path).is_some()
                && EventName::parse(path).is_some_and(|name| name.item == id))
            || feedback_owner(case, path) == Some(id)
    };
    case.change.paths().any(is_own)
}

/// The RFCs and plans that the change adds or edits, as (gate key, id, document at the head). One
/// that only follows the trail, as in a fold, is not put up for a decision.
pub fn planning(case: &CheckInput) -> Result<Vec<(&'static str, String, Value)>> {
    let mut found = Vec::new();
    for (kind, id) in case.change.paths().filter_map(ItemKind::of_path) {
        let gate = match kind {
            ItemKind::Rfc => "rfc.strategy_gate",
            ItemKind::Plan => "plan.task_batch",
            ItemKind::Spike | ItemKind::Task => continue,
        };
        let Some(item) = item(&case.change.after, kind, id) else {
            continue;
        };
        let same =
            |files| self::item(files, kind, id).filter(|old| definition(old) == definition(&item));
        let submitted = item.status() == "gate-pending"
            && same(case.trail.view()).is_none_or(|old| old.status() != item.status());
        if submitted || same(&case.change.before).is_none() {
            found.push((gate, item.id, item.value));
        }
    }
    found.sort_by(|one, other| (other.0, &one.1).cmp(&(one.0, &other.1)));
    Ok(found)
}

fn definition(item: &Item) -> Value {
    let mut value = item.value.clone();
    value["status"] = Value::Null;
    value
}

/// `None` also for a broken file, which the lint reports.
fn item(files: &Snapshot, kind: ItemKind, id: &str) -> Option<Item> {
    Item::parse(kind, id, files.text(&kind.path(id)).ok()??).ok()
}

fn own_task(case: &CheckInput) -> Option<&str> {
    case.item()
        .filter(|item| item.source == Source::Cloverleaf)
        .map(|item| item.id.as_str())
}

/// The task that a feedback file is named for.
fn feedback_owner<'a>(case: &CheckInput, path: &'a str) -> Option<&'a str> {
    let (series, _) = stem_in(FEEDBACK, path).and(feedback_name(path))?;
    series
        .rmatch_indices('-')
        .map(|(at, _)| &series[..at])
        .find(|id| case.trail.view().exists(&ItemKind::Task.path(id)))
}
