//! Which items may start now.

use super::Goal;
use crate::deliver::{journal, obstacle};
use crate::project::Project;
use std::collections::{BTreeMap, BTreeSet};
use yoke_checks::CheckInput;
use yoke_plans::work::{Progress, Work, WorkItem};

pub(super) struct Scheduler<'a> {
    pub project: &'a Project,
    pub present: &'a CheckInput,
    pub goal: &'a Goal,
    pub running: &'a BTreeSet<String>,
    /// By id, the items that this walk took as far as it could. They keep their files.
    pub left: &'a BTreeMap<String, String>,
}

impl Scheduler<'_> {
    /// The next item to start: one that an earlier run began, else the most urgent.
    pub(super) fn next(&self) -> Option<String> {
        let work = &self.present.work;
        let mut candidates = self.goal.open(work);
        candidates.retain(|item| self.is_begun(item));
        candidates.extend(
            work.ready()
                .into_iter()
                .filter(|item| self.goal.covers(item)),
        );
        for item in candidates {
            if self.running.contains(&item.id)
                || self.left.contains_key(&item.id)
                || obstacle(self.present, item).is_some()
            {
                continue;
            }
            if self.conflicting_item(item).is_none() {
                return Some(item.id.clone());
            }
            // Stories that declare nothing depend on each other through their order alone.
            if item.scope.is_empty() {
                return None;
            }
        }
        None
    }

    /// Why an open item is not done. It completes "ID …".
    pub(super) fn why_not_done(&self, item: &WorkItem) -> String {
        if let Some(reason) = self.left.get(&item.id) {
            return reason.clone();
        }
        if let Some(reason) = obstacle(self.present, item) {
            return reason;
        }
        if item.progress == Progress::Active && !self.is_begun(item) {
            let (status, id) = (&item.status, &item.id);
            return format!("is under way elsewhere ({status}); `yoke run {id}` takes it over");
        }
        match self.conflicting_item(item) {
            Some(other) => format!("waits for {}, which may write the same files", other.id),
            None => "was not started".into(),
        }
    }

    fn is_begun(&self, item: &WorkItem) -> bool {
        journal::begun(self.project, &item.id)
    }

    /// An unfinished item that `item` must not run beside.
    fn conflicting_item(&self, item: &WorkItem) -> Option<&WorkItem> {
        let mut open = self.present.work.open().into_iter();
        open.find(|other| other.id != item.id && self.must_wait(item, other))
    }

    fn must_wait(&self, item: &WorkItem, other: &WorkItem) -> bool {
        // With no files declared, any may be written.
        let scope_unknown = item.scope.is_empty() || other.scope.is_empty();
        if self.running.contains(&other.id) {
            // The first stack can be brought only once.
            let no_stack_yet = self.present.policy.tests.stacks.is_empty();
            return scope_unknown || no_stack_yet || collide(item, other);
        }
        // Two items that have both begun would otherwise wait for each other.
        if self.is_begun(item) {
            return false;
        }
        if self.left.contains_key(&other.id) {
            return scope_unknown || collide(item, other);
        }
        (other.progress == Progress::Active || self.is_begun(other)) && collide(item, other)
    }
}

/// Whether the two write the same files, or share an area.
fn collide(item: &WorkItem, other: &WorkItem) -> bool {
    let pair = Work {
        items: vec![
            alone(other, Progress::Active),
            alone(item, Progress::Pending),
        ],
        ..Work::default()
    };
    pair.startable(&[]).is_empty()
}

/// `item` with nothing but its files to keep it from starting.
fn alone(item: &WorkItem, progress: Progress) -> WorkItem {
    WorkItem {
        progress,
        needs: Vec::new(),
        supersedes: Vec::new(),
        ..item.clone()
    }
}
