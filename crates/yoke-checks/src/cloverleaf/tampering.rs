//! Stops a change that writes its own history.
//!
//! What the trail already holds, on the base or on the state branch, is trusted. A fold therefore
//! passes even when the state branch has moved on since, as it does with the fold's own verdict.

use super::item_moves::{TouchedItem, forged_event};
use super::{CheckInput, feedback_owner, own_task, trusted};
use anyhow::Result;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use yoke_core::domain::text::clip;
use yoke_core::domain::{Finding, Message, digest};
use yoke_core::rules::{self, Rule};
use yoke_plans::source::cloverleaf::{EVENTS, ItemKind, ROOT, stem_in};
use yoke_plans::trail::event::ItemEvent;
use yoke_plans::trail::history::{Growth, is_history, loss};
use yoke_plans::trail::listing::Listing;
use yoke_plans::trail::record::{self, Record};

/// A finding that has no key yet: all of this check's findings share one.
pub(super) struct Breach {
    rule: Rule,
    text: String,
    path: String,
    pub line: Option<u32>,
}

impl Breach {
    pub(super) fn new(rule: Rule, text: String, path: &str) -> Self {
        Self {
            rule,
            text,
            path: path.to_owned(),
            line: None,
        }
    }

    fn into_finding(self, key: &str) -> Finding {
        let mut finding =
            Finding::new(self.rule, Message::keyed(key, self.text)).in_file(self.path);
        finding.line = self.line;
        finding
    }
}

pub(super) struct AddedEvent {
    pub event: ItemEvent,
    /// Whether the trail has the very same one, as in a fold.
    pub is_on_trail: bool,
}

/// `policy/` errors: a rewritten trail, a forged human decision, another item's status. A change that
/// matches the state branch raises nothing.
pub(crate) fn tampering(input: &CheckInput) -> Result<Vec<Finding>> {
    let paths: BTreeSet<_> = input
        .change
        .paths()
        .filter(|path| path.starts_with(ROOT))
        .collect();
    let mut breaches = Vec::new();
    let mut items: BTreeMap<(ItemKind, String), Vec<AddedEvent>> = BTreeMap::new();
    for path in paths {
        if let Some((kind, id)) = ItemKind::of_path(path) {
            items.entry((kind, id.to_owned())).or_default();
        } else if let Some(breach) = rewritten(input, path)? {
            breaches.push(breach);
        } else if stem_in(EVENTS, path).is_some()
            // The lint refuses an event that cannot be read, or that names no item.
            && let Ok(event) = ItemEvent::read(&input.change.after, path)
            && let (Some(kind), Some(id)) = (event.item_kind(), event.item())
        {
            let is_on_trail = is_on_trail(input, path);
            if !input.change.before.has(path)? {
                items
                    .entry((kind, id.to_owned()))
                    .or_default()
                    .push(AddedEvent { event, is_on_trail });
            } else if !is_on_trail && ItemEvent::read(&input.change.before, path).is_err() {
                // An event that could not be read may be mended, but not into a person's decision.
                breaches.extend(forged_event(&event, id));
            }
        }
    }
    if !items.is_empty() {
        let listing = Listing::of([&input.change.before], EVENTS)?;
        for ((kind, id), mut added) in items {
            added.sort_by_key(|added| added.event.order());
            let is_own = kind == ItemKind::Task && own_task(input) == Some(&id);
            breaches.extend(
                TouchedItem {
                    input,
                    listing: &listing,
                    kind,
                    id: &id,
                    is_own,
                    added: &added,
                }
                .first_breach()?,
            );
        }
    }
    // A waiver must cover only what the person saw, so the key holds every change to the trail.
    let trail_files = input
        .change
        .files
        .iter()
        .filter(|file| file.paths().any(|path| path.starts_with(ROOT)));
    let key = digest(trail_files.map(|file| &file.digest));
    Ok(breaches
        .into_iter()
        .map(|breach| breach.into_finding(&key))
        .collect())
}

/// For a record, an event or a feedback file: what it lost, or what it gained that only Yoke may add.
fn rewritten(input: &CheckInput, path: &str) -> Result<Option<Breach>> {
    let (before, after) = (&input.change.before, &input.change.after);
    if is_history(path)
        && let Some(loss) = loss(before, after, path, Growth::AtTheEnd)?
    {
        let text =
            format!("this part of the trail is {loss}, and the trail may only grow; restore it");
        return Ok(Some(Breach::new(rules::POLICY_TRAIL_REWRITTEN, text, path)));
    }
    let is_among_records = path
        .strip_prefix(record::FOLDER)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
    if is_among_records && !has_only_recorded_lines(input, path) {
        let text = "this adds lines that Yoke did not write to its record; remove them".to_owned();
        return Ok(Some(Breach::new(rules::POLICY_TRAIL_REWRITTEN, text, path)));
    }
    if let Some(owner) = feedback_owner(input, path)
        && own_task(input) != Some(owner)
        && !before.has(path)?
        && !is_on_trail(input, path)
    {
        let text = format!(
            "this adds feedback for {}, which is not this change's task; remove it",
            clip(owner, 80)
        );
        return Ok(Some(Breach::new(rules::POLICY_OTHER_ITEM, text, path)));
    }
    Ok(None)
}

/// False also where either version cannot be read.
fn has_only_recorded_lines(input: &CheckInput, path: &str) -> bool {
    match (
        Record::read(&input.change.after, path),
        Record::read(input.trail.view(), path),
    ) {
        (Ok(new), Ok(known)) => new.beyond(&known).is_empty(),
        _ => false,
    }
}

/// Whether the trail has the very document that the change has at `path`. What cannot be read is not it.
fn is_on_trail(input: &CheckInput, path: &str) -> bool {
    let Ok(Some(new)) = input.change.after.json::<Value>(path) else {
        return false;
    };
    trusted(input).any(|files| matches!(files.json::<Value>(path), Ok(Some(known)) if known == new))
}
