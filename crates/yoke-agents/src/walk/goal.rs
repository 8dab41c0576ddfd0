//! Which items a walk covers.

use super::Tally;
use crate::project::Project;
use anyhow::{Context, Result, bail};
use std::collections::BTreeSet;
use yoke_checks::CheckInput;
use yoke_core::domain::text::clip;
use yoke_plans::source::cloverleaf::{Item, ItemKind, ItemStatus};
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
            if ![ItemStatus::Approved, ItemStatus::Completed].contains(&plan.status()) {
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
            return Ok(Self::Items(with_successors(work, ids)));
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
            if let Some(item) = work.get(&id)
                && ids.insert(id.clone())
            {
                queue.extend(item.needs.iter().cloned());
            }
        }
        Ok(Self::Items(with_successors(work, ids)))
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

    pub(super) fn tally(&self, work: &Work) -> Tally {
        let items = work.items.iter().filter(|item| self.covers(item));
        let done = items.filter(|item| item.progress == Progress::Done).count();
        Tally {
            done,
            total: done + self.open(work).len(),
            ..Tally::default()
        }
    }
}

/// `ids`, and the tasks that supersede them.
fn with_successors(work: &Work, mut ids: BTreeSet<String>) -> BTreeSet<String> {
    let (successors, mut queue) = (work.successors(), Vec::from_iter(ids.clone()));
    while let Some(id) = queue.pop() {
        for successor in successors.get(id.as_str()).into_iter().flatten() {
            if ids.insert(successor.id.clone()) {
                queue.push(successor.id.clone());
            }
        }
    }
    ids
}
