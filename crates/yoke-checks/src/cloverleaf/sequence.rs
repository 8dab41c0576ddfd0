//! Holds the events that a change adds to the end of their item's history.

use yoke_core::change::Snapshot;
use yoke_core::domain::Finding;
use yoke_core::domain::text::clip;
use yoke_plans::source::cloverleaf::machine::OLD_STATUSES;
use yoke_plans::trail::events::{EventName, Happening, Listing, Order};

/// The first of the `added` events about `id` that cannot follow those before it. They come in order,
/// each with whether the trail vouches for it; `listing` is of the events in `before`.
pub(super) fn misplaced(
    before: &Snapshot,
    listing: &Listing,
    id: &str,
    added: &[(Happening, bool)],
) -> Option<Finding> {
    if added.iter().all(|(_, vouched)| *vouched) {
        return None;
    }
    let mut earlier = listing.read(before, id, id);
    for (event, vouched) in added {
        if !vouched && let Some(message) = fault(&earlier, event) {
            return Some(Finding::error("policy/illegal-transition", message).in_file(&event.path));
        }
        earlier.push(event.clone());
    }
    None
}

fn fault(earlier: &[Happening], event: &Happening) -> Option<String> {
    let id = clip(event.item(), 80);
    if let Some(twin) = earlier
        .iter()
        .find(|other| other.value["event_id"] == event.value["event_id"])
    {
        return Some(format!(
            "this event has the `event_id` of {}; remove the copy",
            twin.path
        ));
    }
    let place = event.order();
    let follows =
        |last: Order| !last.own_counter || (place.own_counter && place.number > last.number);
    if let Some(last) = earlier.last().filter(|last| !follows(last.order())) {
        let suffix = if event.is_decision() {
            "gate"
        } else {
            "status"
        };
        let next = EventName {
            item: &id,
            number: last.order().number + 1,
            suffix,
        }
        .path();
        return Some(format!(
            "this event does not come after {}, the last of {id}; name it {next}",
            last.path
        ));
    }
    let (_, to) = event.edge();
    let modern = earlier
        .iter()
        .any(|other| <[&str; 2]>::from(other.edge()).contains(&"council"));
    (modern && OLD_STATUSES.contains(&to)).then(|| {
        format!("{id} is on the 0.8 machine, which has no status `{to}`; remove this event")
    })
}
