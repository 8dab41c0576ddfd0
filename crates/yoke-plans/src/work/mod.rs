//! All the planned work of a repository, whatever its format.

mod binding;
mod flaw;
pub(crate) mod graph;
mod item;
mod mermaid;
pub(crate) mod problems;
pub mod scope;
pub mod view;

pub use crate::source::Source;
pub use binding::{Binding, Missing, NamedIn, PlanEdits, Spoiled};
pub use flaw::{Flaw, HiddenScope};
pub use item::{Class, Criterion, Progress, WorkItem};
pub use problems::{Problems, introduced, some_of};

use anyhow::Result;
use std::collections::{BTreeMap, HashMap, HashSet};
use yoke_core::change::Snapshot;
use yoke_core::input::InputError;
use yoke_core::policy::Policy;

/// What agents are told of the project, and the lessons that they leave. No item owns those.
pub const CONTEXT: &str = ".yoke/context";

/// Whole files to write, by path from the repository's root.
pub type Writes = BTreeMap<String, Vec<u8>>;

#[derive(Clone, Default)]
pub struct Work {
    pub items: Vec<WorkItem>,
    pub flaws: Vec<Flaw>,
    /// The folder of the Herder plans.
    pub plan_dir: String,
}

impl Work {
    /// A broken plan file does not fail this, since the pull request that mends it has to be judged.
    /// It becomes one of the `flaws`.
    pub fn load(files: &Snapshot, policy: &Policy) -> Result<Self> {
        let mut work = Self {
            plan_dir: policy.settings.work.plan_dir.clone(),
            ..Self::default()
        };
        for source in Source::ALL {
            let loaded = source.format().load(files, policy)?;
            work.items.extend(loaded.items);
            work.flaws.extend(loaded.flaws);
        }
        work.note_shared_ids();
        tracing::debug!(
            items = work.items.len(),
            flaws = work.flaws.len(),
            "read the plans"
        );
        Ok(work)
    }

    pub fn get(&self, id: &str) -> Option<&WorkItem> {
        self.items.iter().find(|item| item.id == id)
    }

    /// Whether the repository plans nothing.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty() && self.flaws.is_empty()
    }

    /// For each superseded id, the items that take its place. A rejected item takes nobody's.
    pub fn successors(&self) -> HashMap<&str, Vec<&WorkItem>> {
        let mut successors: HashMap<_, Vec<_>> = HashMap::new();
        for item in &self.items {
            for old in &item.supersedes {
                if item.progress != Progress::Rejected && *old != item.id {
                    successors.entry(old.as_str()).or_default().push(item);
                }
            }
        }
        successors
    }

    /// The items that are neither done, rejected nor superseded.
    pub fn open(&self) -> Vec<&WorkItem> {
        let superseded = self.successors();
        self.items
            .iter()
            .filter(|item| !item.progress.is_finished() && !superseded.contains_key(&*item.id))
            .collect()
    }

    /// The ids that satisfy a dependency: done, or superseded by work that is all done.
    pub fn delivered(&self) -> HashSet<&str> {
        let successors = self.successors();
        let mut queue: Vec<_> = self
            .items
            .iter()
            .filter(|item| item.progress == Progress::Done)
            .collect();
        let mut delivered: HashSet<_> = queue.iter().map(|item| item.id.as_str()).collect();
        while let Some(item) = queue.pop() {
            for old in &item.supersedes {
                let Some(successors) = successors.get(old.as_str()) else {
                    continue;
                };
                if successors
                    .iter()
                    .all(|successor| delivered.contains(&*successor.id))
                    && delivered.insert(old)
                {
                    queue.extend(self.get(old));
                }
            }
        }
        delivered
    }

    /// Whether `path` defines or records work, as opposed to being work.
    pub fn is_plan_file(&self, path: &str) -> bool {
        Source::ALL
            .iter()
            .any(|source| source.format().is_plan_file(path, &self.plan_dir))
    }

    /// Each format reports an id that it has twice by itself.
    fn note_shared_ids(&mut self) {
        let mut seen = HashMap::with_capacity(self.items.len());
        for item in &self.items {
            if let Some(first) = seen.insert(&item.id, item)
                && first.source != item.source
            {
                let problem = format!(
                    "`{}` is also the id of {}; rename one of them",
                    item.id, first.path
                );
                let error = InputError::new(&item.path, None, problem);
                self.flaws
                    .push(Flaw::spoiling(error, vec![item.id.clone()]));
            }
        }
    }
}

/// The smallest edit that marks an item as done in its own plan. Empty if it is done already, is gone
/// or unreadable, or is a task, which events complete.
pub fn completion(files: &Snapshot, policy: &Policy, id: &str) -> Result<Writes> {
    completions(files, policy, &[id])
}

/// [`completion`] for many items, reading each file once.
pub(crate) fn completions(files: &Snapshot, policy: &Policy, ids: &[&str]) -> Result<Writes> {
    let mut writes = Writes::new();
    for source in Source::ALL {
        writes.extend(
            source
                .format()
                .mark_done(files, &policy.settings.work.plan_dir, ids)?,
        );
    }
    Ok(writes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn item(id: &str, progress: Progress, supersedes: &[&str]) -> WorkItem {
        let supersedes = supersedes.iter().map(|id| (*id).to_owned()).collect();
        WorkItem {
            progress,
            supersedes,
            ..WorkItem::example(id)
        }
    }

    #[test]
    fn superseded_work_is_delivered_only_with_all_its_successors() {
        let items = vec![
            item("A-1", Progress::Escalated, &[]),
            item("A-2", Progress::Done, &["A-1"]),
            item("A-3", Progress::Active, &["A-1"]),
        ];
        let mut work = Work {
            items,
            ..Work::default()
        };
        assert!(!work.delivered().contains("A-1"));
        work.items[2].progress = Progress::Done;
        assert!(work.delivered().contains("A-1"));
    }
}
