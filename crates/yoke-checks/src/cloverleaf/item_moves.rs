//! Holds what a change does to one item, by its events and by its file, to what a pull request may do.

use super::tampering::{AddedEvent, Breach};
use super::{CheckInput, readable_item, sequence, trusted};
use anyhow::Result;
use yoke_core::domain::text::clip;
use yoke_core::rules;
use yoke_plans::source::cloverleaf::{
    ActorKind, ItemFile, ItemKind, ItemStatus, MERGED_MARK, SECURITY_VERDICT, rfc,
};
use yoke_plans::trail::event::ItemEvent;
use yoke_plans::trail::listing::Listing;
use yoke_plans::trail::record;

/// An item whose file or events the change touches.
pub(super) struct TouchedItem<'a> {
    pub input: &'a CheckInput,
    /// Of the events at the merge base.
    pub listing: &'a Listing,
    pub kind: ItemKind,
    pub id: &'a str,
    /// Whether it is the task that the change is bound to.
    pub is_own: bool,
    /// In order.
    pub added: &'a [AddedEvent],
}

/// Where the added events leave an item. `None` is a status that Yoke does not know, from which no
/// way leads on.
struct Reached {
    /// By those that the trail has too. The rest is the change's own doing.
    by_trail: Option<ItemStatus>,
    by_all: Option<ItemStatus>,
}

impl TouchedItem<'_> {
    /// One finding for an item is enough: the rest would follow from the first.
    pub(super) fn first_breach(&self) -> Result<Option<Breach>> {
        for added in self.added {
            if !added.is_on_trail
                && let Some(breach) = self.check_event(&added.event)
            {
                return Ok(Some(breach));
            }
        }
        if let Some(breach) = self.check_status()? {
            return Ok(Some(breach));
        }
        sequence::misplaced(&self.input.change.before, self.listing, self.id, self.added)
    }

    fn is_other_task(&self) -> bool {
        self.kind == ItemKind::Task && !self.is_own
    }

    fn check_event(&self, event: &ItemEvent) -> Option<Breach> {
        if let Some(breach) = forged_event(event, self.id) {
            return Some(breach);
        }
        if self.is_other_task() {
            return Some(self.other_item("adds an event for", &event.path));
        }
        let text = format!("{}; remove this event", event.illegality(self.kind)?.text());
        Some(Breach::new(
            rules::POLICY_ILLEGAL_TRANSITION,
            text,
            &event.path,
        ))
    }

    fn check_status(&self) -> Result<Option<Breach>> {
        let (before, after) = (&self.input.change.before, &self.input.change.after);
        let path = self.kind.path(self.id);
        let old =
            readable_item(before, self.kind, self.id).filter(|old| old.known_status().is_some());
        let existed = before.has(&path)?;
        let start = match &old {
            Some(old) => old.known_status(),
            // A file that could not be read does not start afresh: its events tell where it was.
            None if existed => self.listing.status(before, self.kind, self.id, None)?,
            None => Some(self.kind.initial()),
        };
        let reached = match self.follow_events(start) {
            Ok(reached) => reached,
            Err(breach) => return Ok(Some(breach)),
        };
        if !after.has(&path)? {
            return if existed {
                self.check_removal(start, &path)
            } else {
                Ok(None)
            };
        }
        // The lint refuses a file that cannot be read, or a status that does not exist.
        let Some(new) = readable_item(after, self.kind, self.id) else {
            return Ok(None);
        };
        let Some(status) = new.known_status() else {
            return Ok(None);
        };
        let mut breach = self
            .check_claims(old.as_ref(), &new)
            .or_else(|| self.check_jump(&reached, status, &new));
        if let Some(breach) = &mut breach {
            breach.line = Some(new.line("/status"));
        }
        Ok(breach)
    }

    fn follow_events(&self, start: Option<ItemStatus>) -> Result<Reached, Breach> {
        let mut reached = Reached {
            by_trail: start,
            by_all: start,
        };
        for AddedEvent { event, is_on_trail } in self.added {
            if event.is_decision() {
                continue;
            }
            let from = event.from().of(self.kind);
            // An agent may leave out steps that it could have taken. Yoke's own events leave out none.
            let may_skip_there = match (reached.by_all, from) {
                (Some(here), Some(there)) => {
                    !is_on_trail && self.kind.agent_route(here, there).is_some()
                }
                _ => false,
            };
            if from != reached.by_all && !may_skip_there {
                let text = format!(
                    "{} is `{}` here, so it cannot leave `{}`; remove this event",
                    self.id,
                    shown(reached.by_all),
                    clip(&event.from().to_string(), 40)
                );
                return Err(Breach::new(
                    rules::POLICY_ILLEGAL_TRANSITION,
                    text,
                    &event.path,
                ));
            }
            reached.by_all = event.to().of(self.kind);
            if *is_on_trail {
                reached.by_trail = reached.by_all;
            }
        }
        Ok(reached)
    }

    /// `to` is the status in the new file.
    fn check_jump(&self, reached: &Reached, to: ItemStatus, new: &ItemFile) -> Option<Breach> {
        if reached.by_trail == Some(to) && reached.by_all == Some(to) {
            return None;
        }
        let path = new.path();
        if self.is_other_task() {
            return Some(self.other_item(&format!("sets the status `{to}` on"), &path));
        }
        let moved = format!(
            "moves {} from `{}` to `{to}`",
            self.id,
            shown(reached.by_trail)
        );
        let Some(from) = reached.by_all.filter(|from| self.kind.connects(*from, to)) else {
            let text = format!("this {moved}, and no way leads there; restore its status");
            return Some(Breach::new(rules::POLICY_ILLEGAL_TRANSITION, text, &path));
        };
        // A task may call itself merged, since that lands only if the gate passes.
        let claims_own_merge = self.is_own && to == ItemStatus::Merged;
        if self.kind.agent_route(from, to).is_none() && !claims_own_merge {
            return Some(forged(&moved, &path));
        }
        if to != ItemStatus::Completed {
            return None;
        }
        let why = match rfc::unfinished(&self.input.change.after, new) {
            Ok(why) => why?,
            // What cannot be read may be open.
            Err(error) => format!("{error:#}"),
        };
        let text = format!("this {moved}, but {why}; Yoke completes it at the last merge");
        Some(Breach::new(rules::POLICY_OTHER_ITEM, text, &path))
    }

    /// A merge mark that is not Yoke's, or a security pass for another task. That of the change's own
    /// task is replaced at the merge by what the council said.
    fn check_claims(&self, old: Option<&ItemFile>, new: &ItemFile) -> Option<Breach> {
        if self.invents(MERGED_MARK, old, new) {
            let text = format!(
                "this changes `yoke.merged` of {}, which only Yoke writes; undo that",
                self.id
            );
            return Some(Breach::new(
                rules::POLICY_TRAIL_REWRITTEN,
                text,
                &new.path(),
            ));
        }
        if !self.is_own
            && new.fields().text(SECURITY_VERDICT) == Some("pass")
            && self.invents(SECURITY_VERDICT, old, new)
        {
            return Some(self.other_item("claims a security pass for", &new.path()));
        }
        None
    }

    /// Whether `new` has at `pointer` what neither the old file nor the trail has there.
    fn invents(&self, pointer: &str, old: Option<&ItemFile>, new: &ItemFile) -> bool {
        let value = new.value.pointer(pointer);
        if value == old.and_then(|old| old.value.pointer(pointer)) {
            return false;
        }
        let mut on_trail =
            trusted(self.input).filter_map(|files| readable_item(files, self.kind, self.id));
        !on_trail.any(|known| known.value.pointer(pointer) == value)
    }

    /// `old_status` is that at the merge base.
    fn check_removal(&self, old_status: Option<ItemStatus>, path: &str) -> Result<Option<Breach>> {
        let trail = self.input.trail.view();
        // The base has removed it too.
        if !trail.has(path)? {
            return Ok(None);
        }
        let status =
            match readable_item(trail, self.kind, self.id).and_then(|item| item.known_status()) {
                Some(status) => Some(status),
                // Its file does not tell, and a record shows that work on it has begun.
                None if trail.has(&record::path(self.id))? => None,
                None => old_status,
            };
        let (id, noun, initial) = (self.id, self.kind.noun(), Some(self.kind.initial()));
        if old_status == initial && status == initial && !self.is_own {
            let text = format!(
                "this removes the {noun} {id} before any work on it; check that it is not wanted"
            );
            return Ok(Some(Breach::new(rules::POLICY_ITEM_REMOVED, text, path)));
        }
        let text = format!(
            "this removes the {noun} {id}, which is `{}` and on the trail; restore it, and supersede it instead",
            shown(status)
        );
        Ok(Some(Breach::new(rules::POLICY_TRAIL_REWRITTEN, text, path)))
    }

    fn other_item(&self, action: &str, path: &str) -> Breach {
        let text = format!(
            "this {action} {}, which is not this change's task; undo that",
            clip(self.id, 80)
        );
        Breach::new(rules::POLICY_OTHER_ITEM, text, path)
    }
}

/// For an event about `id` that says that a person acted.
pub(super) fn forged_event(event: &ItemEvent, id: &str) -> Option<Breach> {
    if event.actor_kind() != Some(ActorKind::Human) {
        return None;
    }
    let person = clip(event.actor_name().unwrap_or("a person"), 60);
    Some(forged(
        &format!("says that {person} decided on {}", clip(id, 80)),
        &event.path,
    ))
}

fn forged(action: &str, path: &str) -> Breach {
    let text = format!(
        "this {action}, and a pull request cannot speak for a person; undo it: a person decides with `/yoke approve`, and Yoke records that at the merge"
    );
    Breach::new(rules::POLICY_FORGED_DECISION, text, path)
}

fn shown(status: Option<ItemStatus>) -> &'static str {
    status.map_or("unknown", ItemStatus::name)
}
