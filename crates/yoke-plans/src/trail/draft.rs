//! Writes in the making. Every status change goes through here, so none is illegal or lacks its event.

use super::Entry;
use super::feedback::Envelope;
use super::listing::{EventKind, EventName, FeedbackName, Listing};
use super::record::{self, Record};
use crate::source::cloverleaf::{
    ActorKind, Decision, EVENTS, FEEDBACK, Gate, Item, ItemFile, ItemKind, ItemStatus, Reference,
    is_safe_id,
};
use crate::work::Writes;
use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::Serialize;
use std::collections::HashMap;
use yoke_core::change::Snapshot;
use yoke_core::input::{self, InputError, MAX_FILE};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Actor {
    kind: ActorKind,
    id: String,
}

impl Actor {
    pub fn yoke() -> Self {
        Self::agent("yoke")
    }

    pub fn agent(id: &str) -> Self {
        Self {
            kind: ActorKind::Agent,
            id: id.to_owned(),
        }
    }

    pub fn human(id: &str) -> Self {
        Self {
            kind: ActorKind::Human,
            id: id.to_owned(),
        }
    }
}

/// An event's file, with its fields in Cloverleaf's order.
#[derive(Serialize)]
struct NewEvent<'a> {
    event_id: String,
    event_type: &'static str,
    occurred_at: String,
    work_item_id: Reference<'a>,
    #[serde(flatten)]
    body: EventBody<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum EventBody<'a> {
    Step {
        work_item_type: ItemKind,
        from_status: ItemStatus,
        to_status: ItemStatus,
        actor: &'a Actor,
        #[serde(skip_serializing_if = "str::is_empty")]
        reason: &'a str,
    },
    Decision {
        gate: Gate,
        decision: Decision,
        approver: Actor,
        #[serde(skip_serializing_if = "str::is_empty")]
        comment: &'a str,
    },
}

/// Hands out the numbers of the files in one folder.
struct Counters {
    folder: &'static str,
    last_on_file: fn(&Listing, &str) -> u64,
    /// Listed when the first number is needed, since most drafts need none.
    listing: Option<Listing>,
    /// The last number given out, by series.
    given: HashMap<String, u64>,
}

impl Counters {
    fn new(folder: &'static str, last_on_file: fn(&Listing, &str) -> u64) -> Self {
        Self {
            folder,
            last_on_file,
            listing: None,
            given: HashMap::new(),
        }
    }

    fn next(&mut self, sources: &[Snapshot], series: &str) -> Result<u64> {
        let listing = match &mut self.listing {
            Some(listing) => listing,
            unlisted => unlisted.insert(Listing::of(sources, self.folder)?),
        };
        let last = self
            .given
            .entry(series.to_owned())
            .or_insert_with(|| (self.last_on_file)(listing, series));
        *last += 1;
        Ok(*last)
    }
}

pub(super) struct Draft {
    files: Snapshot,
    /// `files`, and the state branch, whose numbers are taken even where the view leaves its files out.
    numbered_in: Vec<Snapshot>,
    writes: Writes,
    /// When the events happen.
    pub at: Timestamp,
    event_numbers: Counters,
    feedback_numbers: Counters,
}

impl Draft {
    pub(super) fn new(files: &Snapshot, state: Option<&Snapshot>, at: Timestamp) -> Self {
        Self {
            files: files.clone(),
            numbered_in: std::iter::once(files).chain(state).cloned().collect(),
            writes: Writes::new(),
            at,
            event_numbers: Counters::new(EVENTS, Listing::last_event_number),
            feedback_numbers: Counters::new(FEEDBACK, Listing::last_feedback_number),
        }
    }

    /// For a local command, which writes now and to `files` alone.
    pub(super) fn local(files: &Snapshot) -> Self {
        Self::new(files, None, Timestamp::now())
    }

    pub(super) fn finish(self) -> Writes {
        self.writes
    }

    /// The files as they would be now.
    pub(super) fn view(&self) -> Snapshot {
        with_writes(&self.files, &self.writes)
    }

    pub(super) fn put(&mut self, writes: Writes) {
        self.writes.extend(writes);
    }

    pub(super) fn write(&mut self, path: String, bytes: impl Into<Vec<u8>>) {
        self.writes.insert(path, bytes.into());
    }

    pub(super) fn has(&self, path: &str) -> Result<bool> {
        Ok(self.writes.contains_key(path) || self.files.has(path)?)
    }

    /// `None` for an item that is missing or broken: neither can be moved on. A broken one must not
    /// keep other lines off the record, and is a flaw of the work when the next change is judged.
    pub(super) fn item(&self, kind: ItemKind, id: &str) -> Option<Item> {
        self.read_item(kind, id).unwrap_or_else(|error| {
            tracing::info!(path = error.path, "left a broken item as it is");
            None
        })
    }

    fn read_item(&self, kind: ItemKind, id: &str) -> Result<Option<Item>, InputError> {
        let path = kind.path(id);
        match self.writes.get(&path) {
            Some(bytes) => ItemFile::parse(kind, id, input::text(&path, bytes)?)?
                .into_item()
                .map(Some),
            None => Item::read(&self.files, kind, id),
        }
    }

    /// Writes `item` in the encoding and line ends that its file has, unless nothing has happened to it.
    pub(super) fn save(&mut self, item: &Item) -> Result<()> {
        if !is_safe_id(&item.id) {
            bail!("`{}` cannot name a file; choose another id", item.id);
        }
        let path = item.path();
        let original = self.files.bytes(&path, MAX_FILE)?.unwrap_or_default();
        let is_unchanged = input::text(&path, &original).is_ok_and(|text| text == item.text());
        // The state branch's events count only beside a copy of their item.
        if is_unchanged && !self.event_numbers.given.contains_key(&item.id) {
            self.writes.remove(&path);
            return Ok(());
        }
        // A status from before 0.8 would make the file that is written invalid.
        let mut modern = item.clone();
        modern.set_status(item.status())?;
        self.write(path, input::encode_like(&original, modern.text()));
        Ok(())
    }

    /// Takes back a `merged` that the task's own branch claimed, so that the merge gets its events.
    pub(super) fn undo_claimed_merge(&mut self, task: &mut Item) -> Result<()> {
        if task.status() == ItemStatus::Merged
            && let Some(status) = Listing::of([&self.files], EVENTS)?.status(
                &self.files,
                task.kind,
                &task.id,
                Some(task.project()),
            )?
        {
            task.set_status(status)?;
        }
        Ok(())
    }

    /// Adds `entries` to record `id`, and gives the entries that it had.
    pub(super) fn append(&mut self, id: &str, entries: &[Entry]) -> Result<Vec<Entry>> {
        let path = record::path(id);
        let record = match self.writes.get(&path) {
            Some(bytes) => Record::of(&path, bytes.clone())?,
            None => Record::read(&self.files, &path)?,
        };
        let earlier = record.entries(|_| true)?;
        self.write(path, record.with_entries(id, entries)?);
        Ok(earlier)
    }

    /// Takes one edge. False, with nothing written, if `actor` has no such edge.
    pub(super) fn step(
        &mut self,
        item: &mut Item,
        to: ItemStatus,
        actor: &Actor,
        reason: &str,
    ) -> Result<bool> {
        let from = item.status();
        if !item.kind.allows(from, to, actor.kind) {
            return Ok(false);
        }
        tracing::debug!(item = item.id, %from, %to, "moved an item");
        self.add_event(
            item,
            EventBody::Step {
                work_item_type: item.kind,
                from_status: from,
                to_status: to,
                actor,
                reason,
            },
        )?;
        item.set_status(to)?;
        self.save(item)?;
        Ok(true)
    }

    /// Takes an agent's edges to `to`, as Yoke. False, with nothing written, if there is no such way.
    pub(super) fn walk(&mut self, item: &mut Item, to: ItemStatus, reason: &str) -> Result<bool> {
        let Some(route) = item.kind.agent_route(item.status(), to) else {
            return Ok(false);
        };
        for status in route {
            self.step(item, status, &Actor::yoke(), reason)?;
        }
        Ok(true)
    }

    /// Notes what `person` decided at the item's gate.
    pub(super) fn add_decision(
        &mut self,
        item: &Item,
        decision: Decision,
        person: &str,
        comment: &str,
    ) -> Result<()> {
        let Some(gate) = Gate::of(item.kind) else {
            return Ok(());
        };
        self.add_event(
            item,
            EventBody::Decision {
                gate,
                decision,
                approver: Actor::human(person),
                comment,
            },
        )
    }

    /// `prefix` tells whose feedback it is.
    pub(super) fn add_feedback(
        &mut self,
        item: &str,
        prefix: &str,
        envelope: &Envelope,
    ) -> Result<()> {
        let series = format!("{item}-{prefix}");
        let number = self.feedback_numbers.next(&self.numbered_in, &series)?;
        self.write(
            FeedbackName {
                series: &series,
                number,
            }
            .path(),
            input::json_pretty(envelope)?,
        );
        Ok(())
    }

    fn add_event(&mut self, item: &Item, body: EventBody) -> Result<()> {
        let (kind, event_type) = match body {
            EventBody::Step { .. } => (EventKind::Status, "status_transition"),
            EventBody::Decision { .. } => (EventKind::Gate, "gate_decision"),
        };
        let event = NewEvent {
            event_id: uuid::Uuid::new_v4().to_string(),
            event_type,
            occurred_at: format!("{:.3}", self.at),
            work_item_id: item.reference(),
            body,
        };
        let number = self.event_numbers.next(&self.numbered_in, &item.id)?;
        self.write(
            EventName {
                item: &item.id,
                number,
                kind,
            }
            .path(),
            input::json_pretty(&event)?,
        );
        Ok(())
    }
}

/// `files` as they would be after `writes`.
pub fn with_writes(files: &Snapshot, writes: &Writes) -> Snapshot {
    if writes.is_empty() {
        return files.clone();
    }
    files.edited(
        writes
            .iter()
            .map(|(path, bytes)| (path.clone(), Some(bytes.clone()))),
    )
}
