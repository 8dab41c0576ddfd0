//! The trail in `.cloverleaf/`, and the file writes that extend it.

pub mod baselines;
pub mod board;
pub mod discovery;
mod draft;
pub mod entry;
pub mod event;
mod feedback;
pub mod history;
pub mod listing;
pub mod log;
mod overlay;
mod planning;
pub mod record;
mod reverts;
pub mod statistics;
mod task;
mod tree_steps;
pub mod verify;
mod workspace;

pub use draft::{Actor, with_writes};
pub use entry::{Entry, Event, RecordedCommand, Route};
pub use workspace::Workspace;

use crate::source::cloverleaf::ItemKind;
use crate::source::issues::IssueVersion;
use crate::work::{self, Source, WorkItem, Writes};
use anyhow::Result;
use draft::Draft;
use record::Record;
use std::collections::BTreeSet;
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
        let unfolded = match state {
            Some(state) => overlay::unfolded(policy, base, state, &BTreeSet::new())?,
            None => Writes::new(),
        };
        tracing::debug!(
            state_branch = state.is_some(),
            unfolded = unfolded.len(),
            "opened the trail"
        );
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

    /// Like [`Self::unfolded`], without the records in `held` and what they did to their items.
    pub fn unfolded_without(&self, policy: &Policy, held: &BTreeSet<String>) -> Result<Writes> {
        match &self.state {
            Some(state) if !held.is_empty() => overlay::unfolded(policy, &self.base, state, held),
            _ => Ok(self.unfolded()),
        }
    }

    /// The lines that the base lacks, but for opinions and evidence, each with its record's id.
    pub fn unfolded_lines(&self) -> Result<Vec<(String, Entry)>> {
        let mut lines = Vec::new();
        for path in self.unfolded.keys() {
            if record::named_id(path).is_none() {
                continue;
            }
            let whole = Record::read(&self.view, path)?;
            for line in whole.beyond(&Record::read(&self.base, path)?) {
                if record::is_brief(line.text) {
                    lines.push((whole.id(), whole.parse(line)?));
                }
            }
        }
        Ok(lines)
    }

    /// The lines of one record, oldest first.
    pub fn record(&self, id: &str) -> Result<Vec<Entry>> {
        Ok(Record::read(&self.view, &record::path(id))?.entries(|_| true)?)
    }

    /// From every record: all lines of pull request `pr`, and all lines that escalate (a verdict or a
    /// command), reopen or extend a scope; each with its record's id, each record's lines in order.
    pub fn history(&self, pr: Option<u64>) -> Result<Vec<(String, Entry)>> {
        // Reading every line of every record in full would take too long, so a search picks them.
        let mut pattern = r#"(?-u)"escalate"|"reopen"|"extend-scope""#.to_owned();
        if let Some(number) = pr {
            pattern += &format!(r#"|"pr"\s*:\s*{number}\b"#);
        }
        let may_matter = regex::Regex::new(&pattern)?;
        let mut lines = Vec::new();
        for path in record::paths(&self.view)? {
            let record = Record::read(&self.view, &path)?;
            // A damaged line may have lost the very word that is searched for, so it is read, and fails.
            for entry in record.entries(|line| {
                may_matter.is_match(line) || record::may_have_lost_a_decision(line)
            })? {
                if (pr.is_some() && entry.pr == pr) || entry.reaches_others() {
                    lines.push((record.id(), entry));
                }
            }
        }
        Ok(lines)
    }

    /// From every record: each version of an issue with the pull request that saw it, oldest first.
    pub fn issue_versions(&self) -> Result<Vec<(Option<u64>, IssueVersion)>> {
        let mut entries = Vec::new();
        for path in record::paths(&self.view)? {
            let record = Record::read(&self.view, &path)?;
            entries.extend(record.entries(|line| {
                line.contains(r#""issue""#) || record::may_have_lost_a_decision(line)
            })?);
        }
        entries.sort_by_key(|entry| entry.at);
        let mut versions = Vec::new();
        for entry in entries {
            if let Event::Issue(version) = entry.event {
                versions.push((entry.pr, version));
            }
        }
        Ok(versions)
    }

    /// The files that `update` changes in [`Self::view`]: the record, a task's status, events and
    /// feedback, Discovery's decisions, and at a merge the completion flags. Pure but for event ids.
    pub fn writes(&self, policy: &Policy, update: &Update) -> Result<Writes> {
        let Some(first) = update.entries.first() else {
            return Ok(Writes::new());
        };
        let mut draft = Draft::new(&self.view, self.state.as_ref(), first.at);
        let mut earlier = draft.append(update.record, update.entries)?;
        let mut task = match update.item {
            Some(item) if item.source == Source::Cloverleaf => draft.item(ItemKind::Task, &item.id),
            _ => None,
        };
        for entry in update.entries {
            draft.at = entry.at;
            planning::apply(&mut draft, &earlier, entry)?;
            match (&mut task, update.item) {
                (Some(task), _) if entry.completes() => {
                    draft.undo_claimed_merge(task)?;
                    task::apply(&mut draft, task, &earlier, entry)?;
                    planning::complete_above(&mut draft, task)?;
                }
                (Some(task), _) if !update.carries_events => {
                    task::apply(&mut draft, task, &earlier, entry)?
                }
                (None, Some(item)) if entry.completes() && item.source != Source::Cloverleaf => {
                    draft.put(work::completion(&self.view, policy, &item.id)?);
                }
                _ => {}
            }
            earlier.push(entry.clone());
        }
        let writes = draft.finish();
        tracing::debug!(
            record = update.record,
            lines = update.entries.len(),
            files = writes.len(),
            "extended the trail"
        );
        Ok(writes)
    }
}

impl Entry {
    /// Whether it is a merge that went through the gate.
    fn completes(&self) -> bool {
        matches!(self.event, Event::Merge { route, .. } if route != Route::Bypassed)
    }

    fn escalates(&self) -> bool {
        matches!(
            self.event,
            Event::Verdict {
                verdict: Verdict::Escalate,
                ..
            } | Event::Command {
                command: RecordedCommand::Escalate { .. },
                ..
            }
        )
    }

    /// Whether it can matter to pull requests other than its own.
    fn reaches_others(&self) -> bool {
        self.escalates()
            || matches!(
                self.event,
                Event::Command {
                    command: RecordedCommand::Reopen { .. } | RecordedCommand::ExtendScope { .. },
                    ..
                }
            )
    }
}
