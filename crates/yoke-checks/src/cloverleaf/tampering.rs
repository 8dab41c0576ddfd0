//! Stops a change that writes its own history.
//!
//! What the trail already holds, on the base or on the state branch, is vouched for. A fold therefore
//! passes even when the state branch has moved on since, as it does with the fold's own verdict.

use super::{CheckInput, feedback_owner, item, own_task, sequence};
use anyhow::Result;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use yoke_core::change::Snapshot;
use yoke_core::domain::Finding;
use yoke_core::domain::text::clip;
use yoke_plans::source::cloverleaf::{EVENTS, Item, ItemKind, MERGED_MARK, ROOT, rfc, stem_in};
use yoke_plans::trail::events::{Happening, Listing};
use yoke_plans::trail::history::{Growth, is_history, loss};
use yoke_plans::trail::record::{self, Record};
use yoke_plans::trail::verify::fault;

/// The events that a change adds for one item, each with whether the trail vouches for it.
type Added = Vec<(Happening, bool)>;

/// `policy/` errors: a rewritten trail, a forged human decision, another item's status. A change that
/// matches the state branch raises nothing.
pub fn tampering(case: &CheckInput) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    let mut items: BTreeMap<(ItemKind, String), Added> = BTreeMap::new();
    for path in case
        .change
        .paths()
        .filter(|path| path.starts_with(ROOT))
        .collect::<BTreeSet<_>>()
    {
        if let Some((kind, id)) = ItemKind::of_path(path) {
            items.entry((kind, id.to_owned())).or_default();
        } else if let Some(finding) = rewritten(case, path) {
            findings.push(finding.in_file(path));
        } else if stem_in(EVENTS, path).is_some() && !case.change.before.exists(path) {
            // The lint refuses an event that cannot be read.
            let Ok(event) = Happening::read(&case.change.after, path) else {
                continue;
            };
            let Some(kind) = event.kind() else { continue };
            let vouched = is_vouched(case, path);
            items
                .entry((kind, event.item().to_owned()))
                .or_default()
                .push((event, vouched));
        }
    }
    let listing = if items.values().all(Vec::is_empty) {
        None
    } else {
        Some(Listing::of([&case.change.before], EVENTS)?)
    };
    for ((kind, id), mut added) in items {
        added.sort_by_key(|(event, _)| event.order());
        let subject = Subject {
            case,
            kind,
            id: &id,
            own: kind == ItemKind::Task && own_task(case) == Some(&id),
        };
        // One finding for an item is enough: the rest would follow from the first.
        let finding = added
            .iter()
            .filter(|(_, vouched)| !vouched)
            .find_map(|(event, _)| subject.event(event));
        let misplaced = || sequence::misplaced(&case.change.before, listing.as_ref()?, &id, &added);
        findings.extend(
            finding
                .or_else(|| subject.status(&added))
                .or_else(misplaced),
        );
    }
    // A waiver must cover only what its giver saw, so the key holds every change to the state.
    let state = case
        .change
        .files
        .iter()
        .filter(|file| file.paths().any(|path| path.starts_with(ROOT)));
    let key = yoke_core::domain::digest(state.map(|file| &file.digest));
    Ok(findings
        .into_iter()
        .map(|finding| finding.keyed(&key))
        .collect())
}

fn rewritten(case: &CheckInput, path: &str) -> Option<Finding> {
    let (before, after) = (&case.change.before, &case.change.after);
    let error = |message: String| Some(Finding::error("policy/trail-rewritten", message));
    if is_history(path)
        && let Some(what) = loss(before, after, path, Growth::AtTheEnd)
    {
        return error(format!(
            "this part of the trail is {what}, and the trail may only grow; restore it"
        ));
    }
    if path
        .strip_prefix(record::FOLDER)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    {
        let known = || {
            anyhow::Ok(
                Record::read(after, path)?
                    .beyond(&Record::read(case.trail.view(), path)?)
                    .is_empty(),
            )
        };
        if !known().unwrap_or(false) {
            return error(
                "this adds lines that Yoke did not write to its record; remove them".into(),
            );
        }
    }
    let other = feedback_owner(case, path).filter(|id| own_task(case) != Some(id))?;
    let message = format!(
        "this adds feedback for {}, which is not this change's task; remove it",
        clip(other, 80)
    );
    (!before.exists(path) && !is_vouched(case, path))
        .then(|| Finding::error("policy/other-item", message))
}

/// Whether the trail has the very document that the change has at `path`.
fn is_vouched(case: &CheckInput, path: &str) -> bool {
    let read = |files: &Snapshot| files.json::<Value>(path).ok().flatten();
    read(&case.change.after)
        .is_some_and(|new| trusted(case).any(|files| read(files).as_ref() == Some(&new)))
}

fn trusted(case: &CheckInput) -> impl Iterator<Item = &Snapshot> {
    std::iter::once(case.trail.view()).chain(case.trail.state())
}

/// An item whose file or events the change touches.
struct Subject<'a> {
    case: &'a CheckInput,
    kind: ItemKind,
    id: &'a str,
    /// Whether it is the task that the change is bound to.
    own: bool,
}

impl Subject<'_> {
    fn event(&self, event: &Happening) -> Option<Finding> {
        let (actor, name) = event.actor();
        let finding = if actor == "human" {
            self.forged(&format!(
                "says that {} decided on {}",
                clip(name, 60),
                clip(self.id, 80)
            ))
        } else if self.kind == ItemKind::Task && !self.own {
            self.other("adds an event for")
        } else {
            Finding::error(
                "policy/illegal-transition",
                format!("{}; remove this event", fault(event)?),
            )
        };
        Some(finding.in_file(&event.path))
    }

    fn status(&self, added: &Added) -> Option<Finding> {
        let (kind, change) = (self.kind, &self.case.change);
        let old = item(&change.before, kind, self.id)
            .filter(|old| kind.statuses().contains(&old.status()));
        let mut status = old.as_ref().map_or(kind.initial(), Item::status);
        // Where the trail itself has taken it; the rest is the change's own doing.
        let mut reached = status;
        for (event, vouched) in added.iter().filter(|(event, _)| !event.is_decision()) {
            let (from, to) = event.edge();
            if kind.modern(from) != status
                && (*vouched || kind.route(status, kind.modern(from)).is_none())
            {
                let message = format!(
                    "{} is `{status}` here, so it cannot leave `{}`; remove this event",
                    self.id,
                    clip(from, 40)
                );
                return Some(
                    Finding::error("policy/illegal-transition", message).in_file(&event.path),
                );
            }
            status = kind.modern(to);
            if *vouched {
                reached = status;
            }
        }
        let path = kind.path(self.id);
        if !change.after.exists(&path) {
            return self
                .removal(old.as_ref()?)
                .map(|finding| finding.in_file(path));
        }
        // The lint refuses a file that cannot be read, or a status that does not exist.
        let new = item(&change.after, kind, self.id)
            .filter(|new| kind.statuses().contains(&new.status()))?;
        let finding = self
            .claim(old.as_ref(), &new)
            .or_else(|| self.jump(reached, status, &new))?;
        Some(finding.at(path, new.line("/status")))
    }

    /// `reached` is the status by the trail, and `status` the one after the change's own events too.
    fn jump(&self, reached: &str, status: &str, new: &Item) -> Option<Finding> {
        let (kind, id, to) = (self.kind, self.id, new.status());
        if to == reached && to == status {
            return None;
        }
        let moved = format!("moves {id} from `{reached}` to `{to}`");
        if kind == ItemKind::Task && !self.own {
            return Some(self.other(&format!("sets the status `{to}` on")));
        }
        if !kind.connects(status, to) {
            return Some(Finding::error(
                "policy/illegal-transition",
                format!("this {moved}, and no way leads there; restore its status"),
            ));
        }
        // A task may call itself merged, since that lands only if the gate passes.
        if kind.route(status, to).is_none() && !(self.own && to == "merged") {
            return Some(self.forged(&moved));
        }
        if to != "completed" {
            return None;
        }
        let why = rfc::unfinished(&self.case.change.after, new)
            .unwrap_or_else(|error| Some(format!("{error:#}")))?;
        Some(Finding::error(
            "policy/other-item",
            format!("this {moved}, but {why}; Yoke completes it at the last merge"),
        ))
    }

    /// A merge mark that is not Yoke's, or a security pass for another task. That of the change's own
    /// task is replaced at the merge by what the council said.
    fn claim(&self, old: Option<&Item>, new: &Item) -> Option<Finding> {
        let invents = |pointer: &str| {
            let same = |other: &Item| other.value.pointer(pointer) == new.value.pointer(pointer);
            let unchanged = old.map_or(new.value.pointer(pointer).is_none(), same);
            !unchanged
                && !trusted(self.case)
                    .filter_map(|files| item(files, self.kind, self.id))
                    .any(|known| same(&known))
        };
        if invents(MERGED_MARK) {
            let message = format!(
                "this changes `yoke.merged` of {}, which only Yoke writes; undo that",
                self.id
            );
            return Some(Finding::error("policy/trail-rewritten", message));
        }
        let verdict = "/security_review_verdict";
        (!self.own && new.string(verdict) == "pass" && invents(verdict))
            .then(|| self.other("claims a security pass for"))
    }

    fn removal(&self, old: &Item) -> Option<Finding> {
        let (id, noun) = (self.id, self.kind.noun());
        let now = item(self.case.trail.view(), self.kind, id)?;
        Some(
            if old.status() == self.kind.initial() && now.status() == old.status() && !self.own {
                Finding::warning(
                    "policy/item-removed",
                    format!(
                        "this removes the {noun} {id} before any work on it; check that it is not wanted"
                    ),
                )
            } else {
                let message = format!(
                    "this removes the {noun} {id}, which is `{}` and on the trail; restore it, and supersede it instead",
                    now.status()
                );
                Finding::error("policy/trail-rewritten", message)
            },
        )
    }

    fn forged(&self, what: &str) -> Finding {
        let remedy =
            "undo it: a person decides with `/yoke approve`, and Yoke records that at the merge";
        Finding::error(
            "policy/forged-decision",
            format!("this {what}, and a pull request cannot speak for a person; {remedy}"),
        )
    }

    fn other(&self, what: &str) -> Finding {
        Finding::error(
            "policy/other-item",
            format!(
                "this {what} {}, which is not this change's task; undo that",
                clip(self.id, 80)
            ),
        )
    }
}
