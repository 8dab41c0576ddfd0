//! One of Cloverleaf's event files: a step from one status to another, or a decision at a gate.

use super::listing::{EventKind, EventName};
use crate::source::cloverleaf::{ActorKind, Decision, Fields, Gate, ItemKind, ItemStatus};
use anyhow::Result;
use jiff::Timestamp;
use serde_json::Value;
use std::fmt;
use yoke_core::change::Snapshot;
use yoke_core::domain::Message;
use yoke_core::domain::text::clip;
use yoke_core::message;

/// Read leniently: a field that is missing or malformed is `None`, and the schema reports it.
#[derive(Clone, Debug, serde::Serialize)]
#[serde(transparent)]
pub struct ItemEvent {
    #[serde(skip)]
    pub path: String,
    /// Whole, since a fold copies events with their unknown fields.
    pub value: Value,
}

/// An event's place among those of its item.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Order {
    /// Events under the project's counter came before those under the item's own.
    pub own_counter: bool,
    pub number: u64,
    at: Option<Timestamp>,
}

/// A status as an event spells it, which under a team's own machine may be none that Yoke knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WrittenStatus<'a>(Option<&'a str>);

impl WrittenStatus<'_> {
    /// Exactly as written, so possibly a status from before Standard 0.8.
    pub fn exact(self) -> Option<ItemStatus> {
        ItemStatus::named(self.0?)
    }

    /// What it means for an item of this kind today.
    pub fn of(self, kind: ItemKind) -> Option<ItemStatus> {
        kind.read_status(self.0?)
    }

    pub(super) fn is(self, name: &str) -> bool {
        self.0 == Some(name)
    }
}

impl fmt::Display for WrittenStatus<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.0.unwrap_or_default())
    }
}

impl ItemEvent {
    /// A file that is not there gives an event with no fields.
    pub fn read(files: &Snapshot, path: &str) -> Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            value: files.json(path)?.unwrap_or_default(),
        })
    }

    fn text(&self, pointer: &str) -> Option<&str> {
        Fields(&self.value).text(pointer)
    }

    pub fn id(&self) -> Option<&str> {
        self.text("/event_id")
    }

    pub fn event_kind(&self) -> EventKind {
        match self.text("/event_type") {
            Some("gate_decision") => EventKind::Gate,
            _ => EventKind::Status,
        }
    }

    pub fn is_decision(&self) -> bool {
        self.event_kind() == EventKind::Gate
    }

    /// The item that it is about. The file's name is no guide to that.
    pub fn item(&self) -> Option<&str> {
        self.text("/work_item_id/id")
    }

    pub(super) fn project(&self) -> Option<&str> {
        self.text("/work_item_id/project")
    }

    pub fn item_kind(&self) -> Option<ItemKind> {
        match self.event_kind() {
            EventKind::Gate => self.gate().map(Gate::decides_on),
            EventKind::Status => self.text("/work_item_type")?.parse().ok(),
        }
    }

    pub(super) fn at(&self) -> Option<Timestamp> {
        self.text("/occurred_at")?.parse().ok()
    }

    pub fn order(&self) -> Order {
        let name = EventName::parse(&self.path);
        Order {
            own_counter: name.is_some_and(|name| Some(name.item) == self.item()),
            number: name.map_or(0, |name| name.number),
            at: self.at(),
        }
    }

    pub fn from(&self) -> WrittenStatus<'_> {
        WrittenStatus(self.text("/from_status"))
    }

    pub fn to(&self) -> WrittenStatus<'_> {
        WrittenStatus(self.text("/to_status"))
    }

    /// Whether it leaves or reaches exactly this status.
    pub fn touches(&self, status: ItemStatus) -> bool {
        self.from().exact() == Some(status) || self.to().exact() == Some(status)
    }

    pub(super) fn set_from(&mut self, status: ItemStatus) {
        if let Some(from) = self.value.get_mut("from_status") {
            *from = status.name().into();
        }
    }

    pub(super) fn gate(&self) -> Option<Gate> {
        self.text("/gate")?.parse().ok()
    }

    pub fn decision(&self) -> Option<Decision> {
        self.written_decision()?.parse().ok()
    }

    pub(super) fn written_decision(&self) -> Option<&str> {
        self.text("/decision")
    }

    /// A decision's comment, or a step's reason.
    pub fn note(&self) -> Option<&str> {
        let pointer = if self.is_decision() {
            "/comment"
        } else {
            "/reason"
        };
        self.text(pointer).filter(|note| !note.is_empty())
    }

    /// Of whoever acted or decided.
    pub fn actor_kind(&self) -> Option<ActorKind> {
        self.written_actor_kind()?.parse().ok()
    }

    pub(super) fn written_actor_kind(&self) -> Option<&str> {
        self.text(if self.is_decision() {
            "/approver/kind"
        } else {
            "/actor/kind"
        })
    }

    pub fn actor_name(&self) -> Option<&str> {
        self.text(if self.is_decision() {
            "/approver/id"
        } else {
            "/actor/id"
        })
    }

    /// Whether it has all the fields that tell its effect, whatever their values.
    pub(super) fn is_whole(&self) -> bool {
        let has_effect = match self.event_kind() {
            EventKind::Gate => self.written_decision().is_some(),
            EventKind::Status => self.from().0.is_some() && self.to().0.is_some(),
        };
        has_effect && self.id().is_some() && self.written_actor_kind().is_some()
    }

    /// Why the Standard forbids this event about an item of `kind`, if it does. The message lacks
    /// its remedy, which depends on whether the event is on the trail yet.
    pub fn illegality(&self, kind: ItemKind) -> Option<Message> {
        match (self.event_kind(), self.gate()) {
            (EventKind::Gate, Some(gate)) => self.illegal_decision(gate),
            _ if self.is_legal_step(kind) => None,
            _ => Some(self.no_such_edge(kind)),
        }
    }

    fn is_legal_step(&self, kind: ItemKind) -> bool {
        match (self.from().exact(), self.to().exact(), self.actor_kind()) {
            (Some(from), Some(to), Some(actor)) => kind.ever_allowed(from, to, actor),
            _ => false,
        }
    }

    pub(super) fn no_such_edge(&self, kind: ItemKind) -> Message {
        message!(
            "event-no-edge",
            "the {noun} machine has no edge from `{from}` to `{to}` for the actor `{actor}`",
            noun = kind.noun(),
            from = clip(&self.from().to_string(), 40),
            to = clip(&self.to().to_string(), 40),
            actor = clip(self.written_actor_kind().unwrap_or_default(), 40)
        )
    }

    fn illegal_decision(&self, gate: Gate) -> Option<Message> {
        if self
            .decision()
            .is_none_or(|decision| !gate.decisions().contains(&decision))
        {
            let admitted: Vec<_> = gate.decisions().iter().map(Decision::to_string).collect();
            return Some(message!(
                "event-decision-not-admitted",
                "`{gate}` admits {admitted}, and not `{decision}`",
                gate,
                admitted = admitted.join(", "),
                decision = clip(self.written_decision().unwrap_or_default(), 40)
            ));
        }
        if gate.needs_person() && self.actor_kind() != Some(ActorKind::Human) {
            return Some(message!(
                "event-needs-person",
                "only a person decides at `{gate}`",
                gate
            ));
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn event(value: Value) -> ItemEvent {
        ItemEvent {
            path: String::new(),
            value,
        }
    }

    #[test]
    fn a_step_is_legal_only_if_all_of_it_can_be_read() {
        let step = json!({"from_status": "pending", "to_status": "tactical-plan", "actor": {"kind": "agent"}});
        assert_eq!(event(step.clone()).illegality(ItemKind::Task), None);
        for key in ["from_status", "to_status", "actor"] {
            let mut cut = step.clone();
            cut.as_object_mut().unwrap().remove(key);
            assert!(event(cut).illegality(ItemKind::Task).is_some(), "{key}");
        }
    }

    #[test]
    fn an_agent_decides_only_on_the_plan_of_a_task() {
        for (gate, is_legal) in [
            ("per_task_plan_review", true),
            ("final_approval_gate", false),
        ] {
            let decision = json!({"event_type": "gate_decision", "gate": gate, "decision": "approve", "approver": {"kind": "agent"}});
            assert_eq!(
                event(decision).illegality(ItemKind::Task).is_none(),
                is_legal
            );
        }
    }
}
