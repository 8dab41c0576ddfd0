//! The record in `.cloverleaf/`, and the file writes that extend it.

pub mod baselines;
pub mod board;
pub mod discovery;
mod draft;
pub mod entry;
pub mod events;
pub mod history;
pub mod log;
mod overlay;
mod planning;
pub mod record;
mod task;
pub mod verify;
mod workspace;

pub use draft::{Actor, with_writes};
pub use entry::{Entry, Event, RecordedCommand, Route};
pub use workspace::Workspace;

use crate::source::cloverleaf::ItemKind;
use crate::work::{self, Source, WorkItem, Writes};
use anyhow::Result;
use draft::Draft;
use record::Record;
use std::sync::Arc;
use yoke_core::change::Snapshot;
use yoke_core::domain::Verdict;
use yoke_core::policy::Policy;

#[derive(Clone)]
pub struct Trail {
    base: Snapshot,
    state: Option<Snapshot>,
    view: Snapshot,
    unfolded: Arc<Writes>,
}

/// What one run has to add.
pub struct Update<'a> {
    /// The item's id, or `PR-<N>`.
    pub record: &'a str,
    pub item: Option<&'a WorkItem>,
    pub entries: &'a [Entry],
    /// The pull request carries its task's own events, so until the merge only Yoke's record is written.
    pub carries_events: bool,
}

impl Trail {
    /// `state` is the tip of the state branch, an orphan that holds only `.cloverleaf/` files.
    pub fn open(policy: &Policy, base: &Snapshot, state: Option<&Snapshot>) -> Result<Self> {
        let unfolded = state
            .map(|state| overlay::unfolded(policy, base, state))
            .transpose()?
            .unwrap_or_default();
        let view = with_writes(base, &unfolded);
        Ok(Self {
            base: base.clone(),
            state: state.cloned(),
            view,
            unfolded: Arc::new(unfolded),
        })
    }

    /// The base as it would be after a fold: definitions from the base, progress from both.
    pub fn view(&self) -> &Snapshot {
        &self.view
    }

    pub fn base(&self) -> &Snapshot {
        &self.base
    }

    pub fn state(&self) -> Option<&Snapshot> {
        self.state.as_ref()
    }

    /// What a fold would write to the base, completion flags included.
    pub fn unfolded(&self) -> Writes {
        Writes::clone(&self.unfolded)
    }

    /// The lines of one record, oldest first.
    pub fn record(&self, id: &str) -> Result<Vec<Entry>> {
        Ok(Record::read(&self.view, &record::path(id))?.entries(|_| true)?)
    }

    /// From every record: all lines of pull request `pr`, and all lines that escalate (a verdict or a
    /// command), reopen or extend a scope; each with its record's id, each record's lines in order.
    pub fn history(&self, pr: Option<u64>) -> Result<Vec<(String, Entry)>> {
        let own = pr
            .map(|number| format!(r#"|"pr"\s*:\s*{number}\b"#))
            .unwrap_or_default();
        let likely =
            regex::Regex::new(&format!(r#"(?-u)"escalate"|"reopen"|"extend-scope"{own}"#))?;
        let mut lines = Vec::new();
        for path in record::paths(&self.view)? {
            let record = Record::read(&self.view, &path)?;
            let mut entries = record.entries(|line| likely.is_match(line))?;
            entries.retain(|entry| (pr.is_some() && entry.pr == pr) || reaches_others(entry));
            lines.extend(entries.into_iter().map(|entry| (record.id(), entry)));
        }
        Ok(lines)
    }

    /// The files that `update` changes in [`Self::view`]: the record, a task's status, events and
    /// feedback, Discovery's decisions, and at a merge the completion flags. Pure but for event ids.
    pub fn writes(&self, policy: &Policy, update: &Update) -> Result<Writes> {
        let Some(first) = update.entries.first() else {
            return Ok(Writes::new());
        };
        let mut draft = Draft::new(&self.view, self.state.as_ref(), first.at);
        let mut earlier = draft.append(update.record, update.entries)?;
        let is_task = |item: &&WorkItem| item.source == Source::Cloverleaf;
        let mut task = update
            .item
            .filter(is_task)
            .and_then(|item| draft.item(ItemKind::Task, &item.id));
        for entry in update.entries {
            draft.at = entry.at;
            let merges = overlay::completes(entry);
            if let Event::PlanDecision {
                item,
                decision,
                by,
                comment,
            } = &entry.event
                && task::is_person(by)
                && let Some(mut item) = planning::subject(&draft, item)
            {
                planning::advise(&mut draft, &item, &earlier, entry)?;
                planning::decide(&mut draft, &mut item, *decision, by, comment)?;
                if *decision == entry::PlanDecision::Approve {
                    planning::create_tasks(&mut draft, &item)?;
                }
            }
            if let Some(task) = task.as_mut().filter(|_| merges || !update.carries_events) {
                if merges {
                    draft.unclaim(task)?;
                }
                task::apply(&mut draft, task, &earlier, entry)?;
                if merges {
                    task::conclude(&mut draft, task)?;
                }
            }
            if let Some(item) = update.item.filter(|item| merges && !is_task(item)) {
                draft.put(work::completion(&self.view, policy, &item.id)?);
            }
            earlier.push(entry.clone());
        }
        Ok(draft.finish())
    }
}

/// Whether `entry` can matter to pull requests other than its own.
fn reaches_others(entry: &Entry) -> bool {
    escalates(entry)
        || matches!(
            entry.event,
            Event::Command {
                command: RecordedCommand::Reopen { .. } | RecordedCommand::ExtendScope { .. },
                ..
            }
        )
}

fn escalates(entry: &Entry) -> bool {
    matches!(
        entry.event,
        Event::Verdict {
            verdict: Verdict::Escalate,
            ..
        } | Event::Command {
            command: RecordedCommand::Escalate { .. },
            ..
        }
    )
}
