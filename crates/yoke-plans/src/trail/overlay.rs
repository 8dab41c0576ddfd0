//! What the state branch adds to the base.
//!
//! Its copies of work items are never taken: the base may have edited them since. Instead, the lines
//! and events that the base lacks are played onto the base's own files. Whatever a fold has brought
//! over is thus left alone, however the base has changed it later.

use super::draft::Draft;
use super::entry::PlanDecision;
use super::events::{EventName, Happening, Listing, feedback_name, feedback_path};
use super::record::{self, Record};
use super::{Entry, Event, RecordedCommand, Route, planning, task};
use crate::source::cloverleaf::{ActorKind, EVENTS, FEEDBACK, Item, ItemKind};
use crate::work::{self, Writes};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use yoke_core::change::Snapshot;
use yoke_core::input::{self, MAX_FILE};
use yoke_core::policy::Policy;

const BASELINES: &str = ".cloverleaf/baselines";
const MAX_BASELINE: usize = 64 << 20;

/// The lines of one record that the base lacks.
struct Unfolded {
    id: String,
    record: Record,
    entries: Vec<Entry>,
}

struct Overlay<'a> {
    base: &'a Snapshot,
    state: &'a Snapshot,
    draft: Draft,
}

pub(super) fn unfolded(policy: &Policy, base: &Snapshot, state: &Snapshot) -> Result<Writes> {
    let mut overlay = Overlay {
        base,
        state,
        draft: Draft::new(base, None, jiff::Timestamp::UNIX_EPOCH),
    };
    let records = overlay.records()?;
    let moved = state.differing(base, EVENTS)?;
    let moved: BTreeSet<_> = moved
        .iter()
        .filter_map(|path| Some(EventName::parse(path)?.item))
        .collect();
    let listings = if moved.is_empty() {
        None
    } else {
        Some([Listing::of([base], EVENTS)?, Listing::of([state], EVENTS)?])
    };
    let replay = |overlay: &mut Overlay, kind| {
        listings.iter().try_for_each(|listings| {
            moved
                .iter()
                .try_for_each(|id| overlay.events(kind, id, listings))
        })
    };
    // An approved plan creates the tasks that later lines and events are about.
    for kind in [ItemKind::Rfc, ItemKind::Spike, ItemKind::Plan] {
        replay(&mut overlay, kind)?;
    }
    for entry in records.iter().flat_map(|record| &record.entries) {
        overlay.created_by(entry)?;
    }
    let mut completed = Vec::new();
    for record in &records {
        match overlay.draft.item(ItemKind::Task, &record.id) {
            Some(item) => overlay.annotate(item, record)?,
            None if record.entries.iter().any(completes) && !is_pull_request(record) => {
                completed.push(record.id.as_str())
            }
            None => {}
        }
    }
    if !completed.is_empty() {
        overlay
            .draft
            .put(work::completions(base, policy, &completed)?);
    }
    replay(&mut overlay, ItemKind::Task)?;
    overlay.feedback()?;
    Ok(overlay.draft.finish())
}

impl Overlay<'_> {
    fn records(&mut self) -> Result<Vec<Unfolded>> {
        let mut unfolded = Vec::new();
        for path in self.state.differing(self.base, record::FOLDER)? {
            if record::named_id(&path).is_none() {
                continue;
            }
            let (ours, theirs) = (
                Record::read(self.base, &path)?,
                Record::read(self.state, &path)?,
            );
            let lines = theirs.beyond(&ours);
            if !lines.is_empty() {
                self.draft
                    .put([(path, ours.with_lines(lines.iter().map(|(_, line)| line))?)]);
                let wanted: HashSet<_> = lines
                    .iter()
                    .map(|(_, line)| *line)
                    .filter(|line| record::is_brief(line))
                    .collect();
                let entries = theirs.entries(|line| wanted.contains(line))?;
                unfolded.push(Unfolded {
                    id: theirs.id(),
                    record: theirs,
                    entries,
                });
            }
        }
        Ok(unfolded)
    }

    /// The tasks and baselines that `entry` brought into being.
    fn created_by(&mut self, entry: &Entry) -> Result<()> {
        match &entry.event {
            Event::PlanDecision {
                item,
                decision: PlanDecision::Approve,
                ..
            } => {
                if let Some(plan) = self.draft.item(ItemKind::Plan, item) {
                    planning::create_tasks(&mut self.draft, &plan)?;
                }
            }
            Event::Command {
                command: RecordedCommand::ApproveBaselines { files },
                ..
            } => {
                let named = |path: &String| {
                    files
                        .iter()
                        .any(|file| path == file || path.ends_with(&format!("/{file}")))
                };
                for path in self
                    .state
                    .differing(self.base, BASELINES)?
                    .into_iter()
                    .filter(named)
                {
                    self.draft.put(
                        self.state
                            .bytes(&path, MAX_BASELINE)?
                            .map(|bytes| (path, bytes)),
                    );
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// A task's classes and scope.
    fn annotate(&mut self, mut item: Item, unfolded: &Unfolded) -> Result<()> {
        // With no copy on the state branch, the task's own branch carries it.
        if !task::is_open(&item) || !self.state.exists(&item.path()) {
            return Ok(());
        }
        let merges = unfolded.entries.iter().any(completes);
        let all = if merges {
            unfolded.record.entries(record::is_brief)?
        } else {
            Vec::new()
        };
        for entry in &unfolded.entries {
            task::annotate(&mut item, &all, entry)?;
            if completes(entry) || super::escalates(entry) {
                break;
            }
        }
        self.draft.save(&item)
    }

    /// Plays the events of one item that follow the last one the base has. Where the base has moved
    /// the item itself, the steps that no longer fit are left out, so the history stays one legal walk.
    fn events(&mut self, kind: ItemKind, id: &str, [ours, theirs]: &[Listing; 2]) -> Result<()> {
        if !self.state.exists(&kind.path(id)) {
            return Ok(());
        }
        let Some(mut item) = self.draft.item(kind, id) else {
            return Ok(());
        };
        let known = ours.read(self.base, id, id);
        let known: HashSet<_> = known
            .iter()
            .map(|event| event.string("/event_id"))
            .collect();
        let mut fresh = Vec::new();
        for (name, path) in theirs.events(id) {
            let event = Happening::read(self.state, &path)?;
            if known.contains(event.string("/event_id")) {
                fresh.clear()
            } else {
                fresh.push((name, event))
            }
        }
        // A task's own branch may have claimed the merge that these events lead to.
        let claimed = item.status() == "merged" && !fresh.is_empty();
        if claimed {
            item.set("/status", ours.status(self.base, &item))?;
        }
        let mut last = ours.events(id).last().map_or(0, |(name, _)| name.number);
        // A decision stands or falls with the step that follows it.
        for group in fresh.split_inclusive_mut(|(_, event)| !event.is_decision()) {
            let Some((_, step)) = group.last_mut() else {
                continue;
            };
            if !step.is_decision() && !take(&mut item, step)? {
                continue;
            }
            for (name, event) in group {
                last = name.number.max(last + 1);
                self.draft.put([(
                    EventName {
                        number: last,
                        ..*name
                    }
                    .path(),
                    input::json_pretty(&event.value)?.into_bytes(),
                )]);
            }
        }
        if claimed {
            item.set("/status", "merged")?;
        }
        self.draft.save(&item)
    }

    /// Feedback whose name the base has used for something else takes the next free one.
    fn feedback(&mut self) -> Result<()> {
        let paths = self.state.differing(self.base, FEEDBACK)?;
        if paths.is_empty() {
            return Ok(());
        }
        let mut series: BTreeMap<&str, BTreeMap<u64, &str>> = BTreeMap::new();
        for path in &paths {
            if let Some((name, number)) = feedback_name(path) {
                series.entry(name).or_default().insert(number, path);
            }
        }
        let listing = Listing::of([self.base], FEEDBACK)?;
        for (name, files) in series {
            let ours = listing.feedback(name);
            let mut last = ours.iter().map(|(number, _)| *number).max().unwrap_or(0);
            // The base's files that are not simply the state branch's, under the same name.
            let mut others = Vec::new();
            for (number, path) in ours {
                if files.contains_key(&number) || !self.state.exists(&path) {
                    others.extend(self.base.bytes(&path, MAX_FILE)?);
                }
            }
            for (number, path) in files {
                let bytes = self.state.bytes(path, MAX_FILE)?.unwrap_or_default();
                // A checkout may have changed the line ends.
                let same = |other: &Vec<u8>| {
                    input::decode(other)
                        .lines()
                        .eq(input::decode(&bytes).lines())
                };
                if let Some(folded) = others.iter().position(same) {
                    others.swap_remove(folded);
                } else {
                    last = number.max(last + 1);
                    self.draft.put([(feedback_path(name, last), bytes)]);
                }
            }
        }
        Ok(())
    }
}

/// Moves `item` by `step`, if that is legal from where it stands. An escalation holds from anywhere.
fn take(item: &mut Item, step: &mut Happening) -> Result<bool> {
    let (from, to) = step.edge();
    let (fits, to) = (from == item.status() || to == "escalated", to.to_owned());
    if !fits
        || !ActorKind::named(step.actor().0)
            .is_some_and(|actor| item.kind.allows(item.status(), &to, actor))
    {
        return Ok(false);
    }
    step.value["from_status"] = item.status().into();
    item.set("/status", to)?;
    Ok(true)
}

/// Whether `entry` is a merge that went through the gate.
pub(super) fn completes(entry: &Entry) -> bool {
    matches!(entry.event, Event::Merge { route, .. } if route != Route::Bypassed)
}

fn is_pull_request(unfolded: &Unfolded) -> bool {
    unfolded
        .entries
        .iter()
        .filter_map(|entry| entry.pr)
        .any(|number| unfolded.id == format!("PR-{number}"))
}
