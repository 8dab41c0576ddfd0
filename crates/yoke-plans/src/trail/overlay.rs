//! What the state branch adds to the base.
//!
//! Its copies of work items are never taken: the base may have edited them since. Instead, the lines
//! and events that the base lacks are played onto the base's own files. Whatever a fold has brought
//! over is thus left alone, however the base has changed it later.

use super::draft::Draft;
use super::entry::PlanDecision;
use super::event::ItemEvent;
use super::listing::{EventName, FeedbackName, Listing};
use super::record::{self, Record};
use super::{Entry, Event, RecordedCommand, planning, task};
use crate::source::cloverleaf::{EVENTS, FEEDBACK, Item, ItemKind, ItemStatus};
use crate::work::{self, Writes};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use yoke_core::change::Snapshot;
use yoke_core::input::{self, InputError, MAX_FILE};
use yoke_core::policy::Policy;

const BASELINES: &str = ".cloverleaf/baselines";
const MAX_BASELINE: usize = 64 << 20;

/// The records in `held`, and their items' events and feedback, are left out.
pub(super) fn unfolded(
    policy: &Policy,
    base: &Snapshot,
    state: &Snapshot,
    held: &BTreeSet<String>,
) -> Result<Writes> {
    let mut overlay = Overlay {
        base,
        state,
        held,
        draft: Draft::new(base, None, jiff::Timestamp::UNIX_EPOCH),
    };
    let records = overlay.merge_records()?;
    let moved = MovedItems::find(base, state)?;

    // Plans come first, since an approved one creates the tasks that later lines and events are about.
    for kind in ItemKind::PLANNING {
        overlay.replay_all(kind, moved.as_ref())?;
    }
    for entry in records.iter().flat_map(|record| &record.entries) {
        overlay.add_files_created_by(entry)?;
    }

    let mut completed = Vec::new();
    for record in &records {
        if let Some(task) = overlay.draft.item(ItemKind::Task, &record.id) {
            overlay.annotate(task, record)?;
        } else if record.entries.iter().any(Entry::completes)
            && !record.is_of_unbound_pull_request()
        {
            completed.push(record.id.as_str());
        }
    }
    if !completed.is_empty() {
        overlay
            .draft
            .put(work::completions(base, policy, &completed)?);
    }

    overlay.replay_all(ItemKind::Task, moved.as_ref())?;
    overlay.merge_feedback()?;
    Ok(overlay.draft.finish())
}

/// A record of the state branch that is ahead of the base's.
struct UnfoldedRecord {
    id: String,
    whole: Record,
    /// Of the lines that the base lacks, without opinions and evidence.
    entries: Vec<Entry>,
}

impl UnfoldedRecord {
    fn is_of_unbound_pull_request(&self) -> bool {
        self.entries
            .iter()
            .filter_map(|entry| entry.pr)
            .any(|number| self.id == format!("PR-{number}"))
    }
}

/// The items that have events on the state branch which the base lacks, or has otherwise.
struct MovedItems {
    ids: BTreeSet<String>,
    on_base: Listing,
    on_state: Listing,
}

impl MovedItems {
    /// `None` if there are none, which saves listing all events.
    fn find(base: &Snapshot, state: &Snapshot) -> Result<Option<Self>> {
        let paths = state.differing(base, EVENTS)?;
        let names = paths.iter().filter_map(|path| EventName::parse(path));
        let ids: BTreeSet<_> = names.map(|name| name.item.to_owned()).collect();
        if ids.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self {
            ids,
            on_base: Listing::of([base], EVENTS)?,
            on_state: Listing::of([state], EVENTS)?,
        }))
    }
}

struct NewEvent<'a> {
    name: EventName<'a>,
    event: ItemEvent,
}

struct Overlay<'a> {
    base: &'a Snapshot,
    state: &'a Snapshot,
    held: &'a BTreeSet<String>,
    draft: Draft,
}

impl Overlay<'_> {
    fn merge_records(&mut self) -> Result<Vec<UnfoldedRecord>> {
        let mut unfolded = Vec::new();
        for path in self.state.differing(self.base, record::FOLDER)? {
            if record::named_id(&path).is_none() {
                continue;
            }
            let on_base = Record::read(self.base, &path)?;
            let on_state = Record::read(self.state, &path)?;
            let new_lines: Vec<_> = on_state
                .beyond(&on_base)
                .iter()
                .map(|line| line.text)
                .collect();
            if new_lines.is_empty() || self.held.contains(&on_state.id()) {
                continue;
            }
            self.draft.write(path, on_base.with_lines(&new_lines)?);
            let wanted: HashSet<_> = new_lines
                .into_iter()
                .filter(|line| record::is_brief(line))
                .collect();
            let entries = on_state.entries(|line| wanted.contains(line))?;
            unfolded.push(UnfoldedRecord {
                id: on_state.id(),
                whole: on_state,
                entries,
            });
        }
        Ok(unfolded)
    }

    /// The tasks and baselines that `entry` brought into being.
    fn add_files_created_by(&mut self, entry: &Entry) -> Result<()> {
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
                for path in self.state.differing(self.base, BASELINES)? {
                    let is_approved = files
                        .iter()
                        .any(|file| path == *file || path.ends_with(&format!("/{file}")));
                    if is_approved && let Some(bytes) = self.state.bytes(&path, MAX_BASELINE)? {
                        self.draft.write(path, bytes);
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// A task's classes and scope.
    fn annotate(&mut self, mut task: Item, record: &UnfoldedRecord) -> Result<()> {
        // With no copy on the state branch, the task's own branch carries it.
        if !task::is_open(&task) || !self.state.has(&task.path())? {
            return Ok(());
        }
        // Only a merge looks back at the rest of the record.
        let mut all = Vec::new();
        if record.entries.iter().any(Entry::completes) {
            all = record.whole.entries(record::is_brief)?;
        }
        for entry in &record.entries {
            task::annotate(&mut task, &all, entry)?;
            if entry.completes() || entry.escalates() {
                break;
            }
        }
        self.draft.save(&task)
    }

    fn replay_all(&mut self, kind: ItemKind, moved: Option<&MovedItems>) -> Result<()> {
        let Some(moved) = moved else { return Ok(()) };
        for id in moved.ids.difference(self.held) {
            if self.state.has(&kind.path(id))?
                && let Some(item) = self.draft.item(kind, id)
            {
                self.replay(item, moved)?;
            }
        }
        Ok(())
    }

    /// Plays the events of `item` that follow the last one the base has. Where the base has moved
    /// the item itself, the steps that no longer fit are left out, so the history stays one legal walk.
    fn replay(&mut self, mut item: Item, moved: &MovedItems) -> Result<()> {
        let mut new_events = self.new_events(&item.id, moved)?;
        // A task's own branch may have claimed the merge that these events lead to.
        let claims_merge = item.status() == ItemStatus::Merged && !new_events.is_empty();
        if claims_merge
            && let Some(status) =
                moved
                    .on_base
                    .status(self.base, item.kind, &item.id, Some(item.project()))?
        {
            item.set_status(status)?;
        }
        let mut last = moved.on_base.last_event_number(&item.id);
        // A decision is kept or left out with the step that follows it.
        for group in new_events.split_inclusive_mut(|new| !new.event.is_decision()) {
            if let Some(NewEvent { event: step, .. }) = group.last_mut()
                && !step.is_decision()
                && !take_step(&mut item, step)?
            {
                tracing::debug!(path = step.path, "left out a step that no longer fits");
                continue;
            }
            for NewEvent { name, event } in group {
                last = name.number.max(last + 1);
                self.draft.write(
                    EventName {
                        number: last,
                        ..*name
                    }
                    .path(),
                    input::json_pretty(&event.value)?,
                );
            }
        }
        if claims_merge {
            item.set_status(ItemStatus::Merged)?;
        }
        self.draft.save(&item)
    }

    fn new_events<'m>(&self, id: &str, moved: &'m MovedItems) -> Result<Vec<NewEvent<'m>>> {
        let on_base = moved.on_base.read(self.base, id, id)?;
        let known: HashSet<_> = on_base.iter().filter_map(ItemEvent::id).collect();
        let mut new_events = Vec::new();
        for file in moved.on_state.events(id) {
            let event = ItemEvent::read(self.state, &file.path)?;
            // To leave it out could lose an escalation.
            if !event.is_whole() {
                let problem = "this event on the state branch lacks its id, its actor or its effect; restore it from git history";
                return Err(InputError::new(file.path, None, problem).into());
            }
            if event.id().is_some_and(|id| known.contains(id)) {
                new_events.clear();
            } else {
                new_events.push(NewEvent {
                    name: file.name,
                    event,
                });
            }
        }
        Ok(new_events)
    }

    fn merge_feedback(&mut self) -> Result<()> {
        let paths = self.state.differing(self.base, FEEDBACK)?;
        if paths.is_empty() {
            return Ok(());
        }
        let mut by_series: BTreeMap<&str, BTreeMap<u64, &str>> = BTreeMap::new();
        for path in &paths {
            if let Some(name) = FeedbackName::parse(path)
                && !self
                    .held
                    .iter()
                    .any(|id| name.series.starts_with(&format!("{id}-")))
            {
                by_series
                    .entry(name.series)
                    .or_default()
                    .insert(name.number, path);
            }
        }
        let on_base = Listing::of([self.base], FEEDBACK)?;
        for (series, files) in by_series {
            self.merge_series(series, &files, &on_base)?;
        }
        Ok(())
    }

    /// `files` are the state branch's, by number. One whose name the base has used for something else
    /// takes the next free one.
    fn merge_series(
        &mut self,
        series: &str,
        files: &BTreeMap<u64, &str>,
        on_base: &Listing,
    ) -> Result<()> {
        // An earlier fold may have brought one of them over under another number.
        let mut maybe_folded = Vec::new();
        for file in on_base.feedback(series) {
            if files.contains_key(&file.name.number) || !self.state.has(&file.path)? {
                maybe_folded.extend(self.base.bytes(&file.path, MAX_FILE)?);
            }
        }
        let mut last = on_base.last_feedback_number(series);
        for (&number, path) in files {
            let Some(bytes) = self.state.bytes(path, MAX_FILE)? else {
                continue;
            };
            if let Some(folded) = maybe_folded
                .iter()
                .position(|other| has_same_lines(other, &bytes))
            {
                maybe_folded.swap_remove(folded);
            } else {
                last = number.max(last + 1);
                self.draft.write(
                    FeedbackName {
                        series,
                        number: last,
                    }
                    .path(),
                    bytes,
                );
            }
        }
        Ok(())
    }
}

/// A checkout may have changed the line ends.
fn has_same_lines(one: &[u8], other: &[u8]) -> bool {
    input::decode(one).lines().eq(input::decode(other).lines())
}

/// Moves `item` by `step`, if that is legal from its status. An escalation holds from anywhere.
fn take_step(item: &mut Item, step: &mut ItemEvent) -> Result<bool> {
    let (Some(to), Some(actor)) = (step.to().exact(), step.actor_kind()) else {
        return Ok(false);
    };
    let fits = step.from().exact() == Some(item.status()) || to == ItemStatus::Escalated;
    if !fits || !item.kind.allows(item.status(), to, actor) {
        return Ok(false);
    }
    step.set_from(item.status());
    item.set_status(to)?;
    Ok(true)
}
