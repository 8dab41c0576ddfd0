//! Writes in the making. Every status change goes through here, so none is illegal or lacks its event.

use super::Entry;
use super::events::{EventName, Listing, feedback_path};
use super::record::{self, Record};
use crate::source::cloverleaf::{
    ActorKind, EVENTS, FEEDBACK, Item, ItemKind, is_safe_id, reference,
};
use crate::work::Writes;
use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::HashMap;
use yoke_core::change::Snapshot;
use yoke_core::input::{self, MAX_FILE};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Actor {
    pub kind: ActorKind,
    pub id: String,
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

pub(super) struct Draft {
    files: Snapshot,
    /// The state branch, whose numbers are taken even where the view leaves its files out.
    reserved: Option<Snapshot>,
    writes: Writes,
    /// When the events happen.
    pub at: Timestamp,
    listings: HashMap<&'static str, Listing>,
    /// The last number given out, by folder and series.
    counters: HashMap<(&'static str, String), u64>,
}

impl Draft {
    pub(super) fn new(files: &Snapshot, reserved: Option<&Snapshot>, at: Timestamp) -> Self {
        let (files, reserved) = (files.clone(), reserved.cloned());
        Self {
            files,
            reserved,
            writes: Writes::new(),
            at,
            listings: HashMap::new(),
            counters: HashMap::new(),
        }
    }

    pub(super) fn finish(self) -> Writes {
        self.writes
    }

    /// The files as they would be now.
    pub(super) fn view(&self) -> Snapshot {
        with_writes(&self.files, &self.writes)
    }

    pub(super) fn put(&mut self, writes: impl IntoIterator<Item = (String, Vec<u8>)>) {
        self.writes.extend(writes);
    }

    pub(super) fn has(&self, path: &str) -> bool {
        self.writes.contains_key(path) || self.files.exists(path)
    }

    /// `None` for an item that is missing or broken: neither can be moved on.
    pub(super) fn item(&self, kind: ItemKind, id: &str) -> Option<Item> {
        let path = kind.path(id);
        match self.writes.get(&path) {
            Some(bytes) => Item::parse(kind, id, input::text(&path, bytes).ok()?).ok(),
            None => Item::read(&self.files, kind, id).ok()?,
        }
    }

    /// Writes `item` in the encoding and line ends that its file has, unless nothing has happened to it.
    pub(super) fn save(&mut self, item: &Item) -> Result<()> {
        if !is_safe_id(&item.id) {
            bail!("`{}` cannot name a file; choose another id", item.id);
        }
        let path = item.path();
        let original = self.files.bytes(&path, MAX_FILE)?.unwrap_or_default();
        // The state branch's events count only beside a copy of their item.
        let has_events = self.counters.contains_key(&(EVENTS, item.id.clone()));
        if !has_events && input::text(&path, &original).is_ok_and(|text| text == item.text()) {
            self.writes.remove(&path);
        } else {
            // A status from before 0.8 would make the file that is written invalid.
            let mut modern = item.clone();
            modern.set("/status", item.status())?;
            self.writes
                .insert(path, input::encode_like(&original, modern.text()));
        }
        Ok(())
    }

    /// Takes back a `merged` that the task's own branch claimed, so that the merge gets its events.
    pub(super) fn unclaim(&mut self, task: &mut Item) -> Result<()> {
        if task.status() == "merged" {
            let status = Listing::of([&self.files], EVENTS)?.status(&self.files, task);
            task.set("/status", status)?;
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
        self.writes.insert(path, record.with_entries(id, entries)?);
        Ok(earlier)
    }

    /// Takes one edge. False, with nothing written, if `actor` has no such edge.
    pub(super) fn step(
        &mut self,
        item: &mut Item,
        to: &str,
        actor: &Actor,
        reason: &str,
    ) -> Result<bool> {
        if !item.kind.allows(item.status(), to, actor.kind) {
            return Ok(false);
        }
        let fields = json!({"work_item_type": item.kind, "from_status": item.status(), "to_status": to, "actor": actor});
        self.event(
            item,
            ("status", "status_transition"),
            fields,
            ("reason", reason),
        )?;
        item.set("/status", to)?;
        self.save(item)?;
        Ok(true)
    }

    /// Takes an agent's edges to `to`, as Yoke. False, with nothing written, if there is no such way.
    pub(super) fn walk(&mut self, item: &mut Item, to: &str, reason: &str) -> Result<bool> {
        let Some(route) = item.kind.route(item.status(), to) else {
            return Ok(false);
        };
        for status in route {
            self.step(item, status, &Actor::yoke(), reason)?;
        }
        Ok(true)
    }

    /// Notes what `person` decided at the item's gate.
    pub(super) fn decision(
        &mut self,
        item: &Item,
        decision: &str,
        person: &str,
        comment: &str,
    ) -> Result<()> {
        let Some(gate) = item.kind.gate() else {
            return Ok(());
        };
        let fields = json!({"gate": gate, "decision": decision, "approver": Actor::human(person)});
        self.event(
            item,
            ("gate", "gate_decision"),
            fields,
            ("comment", comment),
        )
    }

    pub(super) fn feedback(&mut self, item: &str, prefix: &str, envelope: &Value) -> Result<()> {
        let series = format!("{item}-{prefix}");
        let number = self.next(FEEDBACK, &series, |listing| {
            listing.feedback(&series).iter().map(|file| file.0).max()
        })?;
        self.writes.insert(
            feedback_path(&series, number),
            input::json_pretty(envelope)?.into_bytes(),
        );
        Ok(())
    }

    fn event(
        &mut self,
        item: &Item,
        (suffix, kind): (&str, &str),
        fields: Value,
        note: (&str, &str),
    ) -> Result<()> {
        let mut event = json!({
            "event_id": uuid::Uuid::new_v4().to_string(),
            "event_type": kind,
            "occurred_at": format!("{:.3}", self.at),
            "work_item_id": reference(item.project(), &item.id),
        });
        for (key, value) in fields.as_object().into_iter().flatten() {
            event[key] = value.clone();
        }
        if !note.1.is_empty() {
            event[note.0] = note.1.into();
        }
        let number = self.next(EVENTS, &item.id, |listing| {
            listing.events(&item.id).last().map(|(name, _)| name.number)
        })?;
        self.writes.insert(
            EventName {
                item: &item.id,
                number,
                suffix,
            }
            .path(),
            input::json_pretty(&event)?.into_bytes(),
        );
        Ok(())
    }

    fn next(
        &mut self,
        folder: &'static str,
        series: &str,
        highest: impl Fn(&Listing) -> Option<u64>,
    ) -> Result<u64> {
        if !self.listings.contains_key(folder) {
            self.listings.insert(
                folder,
                Listing::of(std::iter::once(&self.files).chain(&self.reserved), folder)?,
            );
        }
        let on_file = || self.listings.get(folder).and_then(highest).unwrap_or(0);
        let counter = self
            .counters
            .entry((folder, series.to_owned()))
            .or_insert_with(on_file);
        *counter += 1;
        Ok(*counter)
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
