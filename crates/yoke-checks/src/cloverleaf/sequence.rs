//! Holds the events that a change adds to the end of their item's history.

use super::tampering::{AddedEvent, Breach};
use anyhow::Result;
use yoke_core::change::Snapshot;
use yoke_core::domain::text::clip;
use yoke_core::rules;
use yoke_plans::source::cloverleaf::ItemStatus;
use yoke_plans::trail::event::ItemEvent;
use yoke_plans::trail::listing::{EventName, Listing};

/// The first of the `added` events about `id` that cannot follow those before it. They come in order;
/// `listing` is of the events in `before`.
pub(super) fn misplaced(
    before: &Snapshot,
    listing: &Listing,
    id: &str,
    added: &[AddedEvent],
) -> Result<Option<Breach>> {
    if added.iter().all(|added| added.is_on_trail) {
        return Ok(None);
    }
    let mut earlier = listing.read(before, id, id)?;
    // By its name, so that a last event which cannot be read still keeps its place.
    let mut last = listing.events(id).pop().map(|file| LastEvent {
        number: file.name.number,
        path: file.path,
    });
    for AddedEvent { event, is_on_trail } in added {
        if !is_on_trail && let Some(text) = fault(&clip(id, 80), &earlier, last.as_ref(), event) {
            return Ok(Some(Breach::new(
                rules::POLICY_ILLEGAL_TRANSITION,
                text,
                &event.path,
            )));
        }
        let order = event.order();
        if order.own_counter {
            last = Some(LastEvent {
                number: order.number,
                path: event.path.clone(),
            });
        }
        earlier.push(event.clone());
    }
    Ok(None)
}

/// The last one under the item's own counter.
struct LastEvent {
    number: u64,
    path: String,
}

fn fault(
    id: &str,
    earlier: &[ItemEvent],
    last: Option<&LastEvent>,
    event: &ItemEvent,
) -> Option<String> {
    if let Some(original) = earlier.iter().find(|other| other.id() == event.id()) {
        return Some(format!(
            "this event has the `event_id` of {}; remove the copy",
            original.path
        ));
    }
    let order = event.order();
    if let Some(last) = last
        && !(order.own_counter && order.number > last.number)
    {
        let next = EventName {
            item: id,
            number: last.number + 1,
            kind: event.event_kind(),
        };
        return Some(format!(
            "this event does not come after {}, the last of {id}; name it {}",
            last.path,
            next.path()
        ));
    }
    let is_on_new_machine = earlier
        .iter()
        .any(|other| other.touches(ItemStatus::Council));
    if is_on_new_machine && event.to().exact().is_some_and(ItemStatus::is_old) {
        return Some(format!(
            "{id} is on the 0.8 machine, which has no status `{}`; remove this event",
            event.to()
        ));
    }
    None
}
