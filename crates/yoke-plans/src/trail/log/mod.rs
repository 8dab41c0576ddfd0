//! The story of one item or pull request: what was planned, what happened, and why it merged.

mod wording;

pub(super) use wording::headline;

use super::discovery::find;
use super::event::ItemEvent;
use super::listing::EventName;
use super::{Entry, Event, RecordedCommand, Trail};
use crate::source::cloverleaf::{EVENTS, Item, ItemKind, document_paths, stems};
use crate::work::{Source, Work, WorkItem};
use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::Serialize;
use std::collections::HashSet;
use yoke_core::change::Snapshot;
use yoke_core::domain::short;
use yoke_core::domain::text::clip;
use yoke_core::policy::Policy;

/// A label and its text. JSON output has it as a pair.
type Labelled = (&'static str, String);

#[derive(Default, Serialize)]
pub struct Log {
    pub id: String,
    /// What was planned.
    pub plan: Vec<Labelled>,
    /// Why the last merge happened.
    pub merge: Vec<Labelled>,
    /// Yoke's record.
    pub entries: Vec<Entry>,
    /// Cloverleaf's events.
    events: Vec<ItemEvent>,
}

/// One line of the record, or one event.
pub struct Moment {
    pub at: Option<Timestamp>,
    pub headline: String,
    pub details: Vec<String>,
}

/// `name` is an item's or a record's id, or a pull request as `12`, `#12` or `PR-12`.
pub fn log(trail: &Trail, policy: &Policy, name: &str) -> Result<Log> {
    let files = trail.view();
    let work = Work::load(files, policy)?;
    // A Herder plan's id is a number too, and comes first.
    if work.get(name).is_none()
        && let Some(number) = pull_request_number(name)
        && let Some((id, entries)) = lines_of_pull_request(trail, number)?
    {
        return Log::new(files, &id, work.get(&id), None, entries);
    }
    if let Some(item) = work.find(name) {
        return Log::new(files, &item.id, Some(item), None, trail.record(&item.id)?);
    }
    if let Ok(document) = find(files, &ItemKind::ALL, name) {
        let id = document.id.clone();
        return Log::new(files, &id, None, Some(document), trail.record(&id)?);
    }
    let entries = trail.record(name)?;
    if entries.is_empty() {
        bail!(
            "the trail has no item or pull request `{}`; fetch, and see `yoke state status --all`",
            clip(name, 80)
        );
    }
    Log::new(files, name, None, None, entries)
}

fn pull_request_number(name: &str) -> Option<u64> {
    name.to_ascii_uppercase()
        .trim_start_matches("PR-")
        .trim_start_matches('#')
        .parse()
        .ok()
}

/// The id of the record that the pull request was last written to, and its lines from all records:
/// it may have been bound to several items in turn.
fn lines_of_pull_request(trail: &Trail, number: u64) -> Result<Option<(String, Vec<Entry>)>> {
    let mut lines = trail.history(Some(number))?;
    lines.retain(|(_, entry)| entry.pr == Some(number));
    lines.sort_by_key(|(_, entry)| entry.at);
    let Some((id, _)) = lines.last() else {
        return Ok(None);
    };
    Ok(Some((
        id.clone(),
        lines.into_iter().map(|(_, entry)| entry).collect(),
    )))
}

impl Log {
    /// `document` is the RFC, spike or plan of this id. A task's is read from `item`.
    fn new(
        files: &Snapshot,
        id: &str,
        item: Option<&WorkItem>,
        mut document: Option<Item>,
        entries: Vec<Entry>,
    ) -> Result<Self> {
        let mut log = Self {
            id: id.to_owned(),
            merge: why_merged(&entries),
            entries,
            ..Self::default()
        };
        if let Some(item) = item {
            log.plan = vec![
                ("title", item.title.clone()),
                ("status", item.status.clone()),
                ("file", item.path.clone()),
            ];
            log.plan.extend(
                item.criteria
                    .iter()
                    .map(|criterion| ("criterion", criterion.text.clone())),
            );
            if item.source == Source::Cloverleaf {
                document = Item::read(files, ItemKind::Task, id)?;
            }
        } else if let Some(document) = &document {
            log.plan = vec![
                ("title", document.title()),
                ("status", document.status().to_string()),
                ("file", document.path()),
            ];
        }
        if let Some(document) = &document {
            log.plan.extend(parents(files, document)?);
            log.events = events(files, document)?;
        }
        Ok(log)
    }

    /// The record and the events together, oldest first.
    pub fn moments(&self) -> Vec<Moment> {
        let mut moments = Vec::new();
        for entry in &self.entries {
            let headline = match entry.pr.and_then(yoke_core::domain::pull_label) {
                Some(label) => format!("{label} {}", headline(entry)),
                None => headline(entry),
            };
            moments.push(Moment {
                at: Some(entry.at),
                headline,
                details: wording::details(entry),
            });
        }
        for event in &self.events {
            let mut details = Vec::new();
            // Where there is a record, it has said the same in more words.
            if let Some(note) = event.note()
                && !note.starts_with("gate=")
                && self.entries.is_empty()
            {
                details.push(note.to_owned());
            }
            moments.push(Moment {
                at: event.at(),
                headline: event_headline(event),
                details,
            });
        }
        // An event has its line's time to the millisecond, and the line comes first.
        moments.sort_by_key(|moment| moment.at.map(Timestamp::as_millisecond));
        moments
    }
}

fn event_headline(event: &ItemEvent) -> String {
    let what = match event.gate() {
        Some(gate) if event.is_decision() => {
            format!("{} at {gate}", event.written_decision().unwrap_or_default())
        }
        _ => format!("{} → {}", event.from(), event.to()),
    };
    format!(
        "{what}, by {} ({})",
        event.actor_name().unwrap_or_default(),
        event.written_actor_kind().unwrap_or_default()
    )
}

/// An event's name need not tell its item, so only files that are named for another item are left unread.
fn events(files: &Snapshot, item: &Item) -> Result<Vec<ItemEvent>> {
    let mut others = HashSet::new();
    for kind in ItemKind::ALL {
        others.extend(stems(files, kind.folder())?);
    }
    others.remove(&item.id);
    let mut events = Vec::new();
    for path in document_paths(files, EVENTS)? {
        if EventName::parse(&path).is_some_and(|name| others.contains(name.item)) {
            continue;
        }
        let event = ItemEvent::read(files, &path)?;
        if event.item() == Some(&item.id) && event.item_kind() == Some(item.kind) {
            events.push(event);
        }
    }
    events.sort_by_key(ItemEvent::order);
    Ok(events)
}

/// The plans and the RFC that `item` is part of. A broken one is left to `yoke state verify`.
fn parents(files: &Snapshot, item: &Item) -> Result<Vec<Labelled>> {
    let mut lines = Vec::new();
    for plan in Item::each(files, ItemKind::Plan)?.flatten() {
        if plan.nodes().any(|id| id == item.id) {
            lines.push(("plan", summary(&plan)));
        }
    }
    if let Ok(Some(rfc)) = item.read_rfc(files) {
        lines.push(("rfc", summary(&rfc)));
    }
    Ok(lines)
}

fn summary(item: &Item) -> String {
    format!("{} ({}): {}", item.id, item.status(), item.title())
}

fn why_merged(entries: &[Entry]) -> Vec<Labelled> {
    let Some(merge) = entries
        .iter()
        .rfind(|entry| matches!(entry.event, Event::Merge { .. }))
    else {
        return Vec::new();
    };
    let (mut verdict, mut evidence, mut commands) = (None, None, Vec::new());
    for entry in entries.iter().filter(|entry| entry.pr == merge.pr) {
        let is_of_merged_change = entry.fingerprint == merge.fingerprint;
        match &entry.event {
            Event::Verdict { .. } if is_of_merged_change => verdict = Some(entry),
            Event::Evidence { .. } if is_of_merged_change || entry.head == merge.head => {
                evidence = Some(entry)
            }
            Event::Command { command, .. } => match command {
                RecordedCommand::Waive { .. }
                | RecordedCommand::Reopen { .. }
                | RecordedCommand::Override { .. } => {
                    commands.push(("set aside", headline(entry)));
                }
                RecordedCommand::Approve if is_of_merged_change => {
                    commands.push(("approval", headline(entry)))
                }
                _ => {}
            },
            _ => {}
        }
    }
    let mut lines = vec![
        ("merge", headline(merge)),
        (
            "verdict",
            verdict.map_or("none for the change that merged".to_owned(), headline),
        ),
        ("evidence", evidence.map_or("none".to_owned(), headline)),
    ];
    if let Some(Entry {
        event: Event::Verdict { not_run, .. },
        ..
    }) = verdict
    {
        lines.extend(not_run.iter().map(|reason| ("not run", reason.clone())));
    }
    lines.extend(commands);
    let mut policies = verdict
        .into_iter()
        .chain([merge])
        .map(|entry| &entry.policy);
    if let Some(policy) = policies.find(|policy| !policy.is_empty()) {
        lines.push(("policy", format!("commit {}", short(policy))));
    }
    lines
}
