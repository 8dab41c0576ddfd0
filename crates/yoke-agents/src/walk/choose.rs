//! Which items a walk covers, and which of them may start now.

use crate::deliver::{journal, obstacle};
use crate::project::Project;
use anyhow::{Context, Result, bail};
use std::collections::BTreeSet;
use yoke_checks::CheckInput;
use yoke_core::domain::text::clip;
use yoke_plans::source::cloverleaf::{Item, ItemKind};
use yoke_plans::work::{Progress, Source, Work, WorkItem};

/// The work that a walk is to finish.
#[derive(Clone, Debug)]
pub enum Goal {
    /// Every item of one format, also those that are added on the way.
    All(Source),
    Items(BTreeSet<String>),
}

impl Goal {
    /// `name` is a Cloverleaf plan, `prd`, the Herder folder, or an item with all that it needs.
    pub fn named(project: &Project, present: &CheckInput, name: &str) -> Result<Self> {
        let work = &present.work;
        if let Some(plan) = Item::read(present.trail.view(), ItemKind::Plan, &name.to_uppercase())?
        {
            if !["approved", "completed"].contains(&plan.status()) {
                bail!(
                    "plan {} is {}; a person must approve it before it runs",
                    plan.id,
                    plan.status()
                );
            }
            let mut ids = BTreeSet::new();
            for id in plan.nodes() {
                work.get(id).with_context(|| {
                    format!(
                        "{id} of plan {} has no readable file in .cloverleaf/tasks",
                        plan.id
                    )
                })?;
                ids.insert(id.to_owned());
            }
            return Ok(Self::Items(with_heirs(work, ids)));
        }
        let folder = name.trim_end_matches('/');
        let whole = [
            (Source::Prd, "prd"),
            (Source::Herder, work.plan_dir.as_str()),
        ];
        if let Some((source, _)) = whole
            .into_iter()
            .find(|(_, known)| known.eq_ignore_ascii_case(folder) && work.find(name).is_none())
        {
            if let Some(flaw) = work.flaws.iter().find(|flaw| flaw.hides) {
                return Err(flaw.error.clone().into());
            }
            if work.items.iter().all(|item| item.source != source) {
                bail!(
                    "`{}` holds no {} on `{}`; write one and commit it there",
                    clip(name, 80),
                    source.noun(),
                    project.base
                );
            }
            return Ok(Self::All(source));
        }
        let (mut ids, mut queue) = (BTreeSet::new(), vec![project.item(present, name)?.id]);
        while let Some(id) = queue.pop() {
            if let Some(item) = work.get(&id).filter(|_| ids.insert(id.clone())) {
                queue.extend(item.needs.iter().cloned());
            }
        }
        Ok(Self::Items(with_heirs(work, ids)))
    }

    pub fn covers(&self, item: &WorkItem) -> bool {
        match self {
            Self::All(source) => item.source == *source,
            Self::Items(ids) => ids.contains(&item.id),
        }
    }

    pub fn open<'a>(&self, work: &'a Work) -> Vec<&'a WorkItem> {
        work.open()
            .into_iter()
            .filter(|item| self.covers(item))
            .collect()
    }

    /// How many items are done, and how many there are to do in all.
    pub fn progress(&self, work: &Work) -> (usize, usize) {
        let done = work
            .items
            .iter()
            .filter(|item| self.covers(item) && item.progress == Progress::Done)
            .count();
        (done, done + self.open(work).len())
    }
}

/// `ids`, and the tasks that supersede them.
fn with_heirs(work: &Work, mut ids: BTreeSet<String>) -> BTreeSet<String> {
    let (successors, mut queue) = (work.successors(), Vec::from_iter(ids.clone()));
    while let Some(id) = queue.pop() {
        let heirs = successors.get(id.as_str()).into_iter().flatten();
        queue.extend(
            heirs
                .map(|heir| heir.id.clone())
                .filter(|heir| ids.insert(heir.clone())),
        );
    }
    ids
}

/// What the walk knows when it chooses.
pub(super) struct Choice<'a> {
    pub project: &'a Project,
    pub present: &'a CheckInput,
    pub goal: &'a Goal,
    pub running: &'a BTreeSet<String>,
    /// The items that this walk took as far as it could. They keep their files.
    pub left: Vec<&'a str>,
}

impl Choice<'_> {
    /// The next item to start: one that an earlier run began, else the most urgent.
    pub(super) fn next(&self) -> Option<String> {
        let work = &self.present.work;
        let begun = self
            .goal
            .open(work)
            .into_iter()
            .filter(|item| journal::begun(self.project, &item.id));
        let fresh = work
            .ready()
            .into_iter()
            .filter(|item| self.goal.covers(item));
        let idle = |item: &&WorkItem| {
            !self.running.contains(&item.id) && !self.left.contains(&item.id.as_str())
        };
        for item in begun
            .chain(fresh)
            .filter(idle)
            .filter(|item| obstacle(self.present, item).is_none())
        {
            match self.rival(item) {
                None => return Some(item.id.clone()),
                // Stories that declare nothing depend on each other through their order alone.
                Some(_) if item.scope.is_empty() => return None,
                Some(_) => {}
            }
        }
        None
    }

    /// Why an open item has not been started. It completes "ID …".
    pub(super) fn hindrance(&self, item: &WorkItem) -> Option<String> {
        let elsewhere =
            item.progress == Progress::Active && !journal::begun(self.project, &item.id);
        obstacle(self.present, item)
            .or_else(|| {
                elsewhere.then(|| {
                    format!(
                        "is under way elsewhere ({}); `yoke run {}` takes it over",
                        item.status, item.id
                    )
                })
            })
            .or_else(|| {
                self.rival(item)
                    .map(|rival| format!("waits for {}, which may write the same files", rival.id))
            })
    }

    /// An unfinished item that `item` must not run beside.
    fn rival(&self, item: &WorkItem) -> Option<&WorkItem> {
        let resumes = journal::begun(self.project, &item.id);
        self.present
            .work
            .open()
            .into_iter()
            .filter(|other| other.id != item.id)
            .find(|other| {
                let ours = self.running.contains(&other.id)
                    || (!resumes && self.left.contains(&other.id.as_str()));
                // With no files declared, any may be written; and the first stack can be brought only once.
                let unknown = item.scope.is_empty() || other.scope.is_empty();
                let first_stack =
                    self.present.policy.tests.stacks.is_empty() && self.running.contains(&other.id);
                let under_way = ours
                    || (!resumes
                        && (other.progress == Progress::Active
                            || journal::begun(self.project, &other.id)));
                (ours && unknown) || first_stack || (under_way && collide(item, other))
            })
    }
}

/// Whether the two write the same files, or share an area.
fn collide(item: &WorkItem, other: &WorkItem) -> bool {
    let alone = |item: &WorkItem, progress| WorkItem {
        progress,
        needs: Vec::new(),
        supersedes: Vec::new(),
        ..item.clone()
    };
    let pair = Work {
        items: vec![
            alone(other, Progress::Active),
            alone(item, Progress::Pending),
        ],
        ..Work::default()
    };
    pair.startable(&[]).is_empty()
}
