//! All the work under one RFC, and whether that completes it.

use super::ItemStatus::{
    self, Approved, Completed, Drafting, Escalated, GatePending, Merged, Pending, Rejected,
};
use super::{Item, ItemFile, ItemKind, delivered};
use anyhow::Result;
use serde::Serialize;
use std::collections::BTreeMap;
use yoke_core::change::Snapshot;

/// Cloverleaf's `rfc-tasks` view.
#[derive(Debug, Serialize)]
pub struct View {
    pub rfc: Heading,
    pub plans: Vec<PlanView>,
    pub standalone_tasks: Vec<TaskView>,
    pub summary: Summary,
}

#[derive(Debug, Serialize)]
pub struct Heading {
    pub project: String,
    pub id: String,
    pub status: ItemStatus,
}

#[derive(Debug, Serialize)]
pub struct PlanView {
    #[serde(flatten)]
    pub plan: Heading,
    pub tasks: Vec<TaskView>,
}

#[derive(Debug, Serialize)]
pub struct TaskView {
    pub id: String,
    pub status: ItemStatus,
}

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub inflight_plans: usize,
    pub inflight_standalone: usize,
    pub delivered_plans: usize,
    pub delivered_standalone: usize,
    pub can_auto_advance_rfc: bool,
}

/// A plan or task that cannot be read is an error, since it may be in flight.
pub fn view(files: &Snapshot, rfc: &Item) -> Result<View> {
    let (plans, standalone_tasks) = work_under(files, &rfc.id)?;
    let mut summary = Summary::of(&plans, &standalone_tasks);
    summary.can_auto_advance_rfc = rfc.status() == Approved && summary.why_unfinished().is_none();
    Ok(View {
        rfc: heading(rfc),
        plans,
        standalone_tasks,
        summary,
    })
}

/// Why a plan or an RFC is not complete; `None` if it is, and for any other item.
pub fn unfinished(files: &Snapshot, item: &ItemFile) -> Result<Option<String>> {
    match item.kind {
        ItemKind::Plan => {
            let delivered = delivered(files)?;
            let open = item.nodes().find(|id| !delivered.contains(*id));
            Ok(open.map(|id| format!("{id} has not merged")))
        }
        ItemKind::Rfc => {
            let (plans, tasks) = work_under(files, &item.id)?;
            Ok(Summary::of(&plans, &tasks)
                .why_unfinished()
                .map(str::to_owned))
        }
        ItemKind::Spike | ItemKind::Task => Ok(None),
    }
}

/// The plans of an RFC, and its tasks that are in no plan.
fn work_under(files: &Snapshot, rfc: &str) -> Result<(Vec<PlanView>, Vec<TaskView>)> {
    let mut statuses = BTreeMap::new();
    let mut standalone = BTreeMap::new();
    for task in Item::each(files, ItemKind::Task)? {
        let task = task?;
        let status = if task.is_merged() {
            Merged
        } else {
            task.status()
        };
        if task.rfc() == Some(rfc) && task.fields().get("/parent").is_none() {
            standalone.insert(task.id.clone(), status);
        }
        statuses.insert(task.id.clone(), status);
    }

    let mut plans = Vec::new();
    for plan in Item::each(files, ItemKind::Plan)? {
        let plan = plan?;
        if plan.rfc() != Some(rfc) {
            continue;
        }
        let mut tasks = Vec::new();
        for id in plan.nodes() {
            // A task has no file until its plan is approved.
            let status = statuses.get(id).copied().unwrap_or(Pending);
            tasks.push(TaskView {
                id: id.to_owned(),
                status,
            });
            // Real plans' tasks often lack `parent`. Those of a rejected plan are on their own.
            if plan.status() != Rejected {
                standalone.remove(id);
            }
        }
        plans.push(PlanView {
            plan: heading(&plan),
            tasks,
        });
    }
    let standalone = standalone
        .into_iter()
        .map(|(id, status)| TaskView { id, status });
    Ok((plans, standalone.collect()))
}

impl Summary {
    fn of(plans: &[PlanView], standalone: &[TaskView]) -> Self {
        let mut summary = Self::default();
        for view in plans {
            match view.plan.status {
                Drafting | GatePending | Approved => summary.inflight_plans += 1,
                Completed => summary.delivered_plans += 1,
                _ => {}
            }
        }
        for task in standalone {
            match task.status {
                Merged => summary.delivered_standalone += 1,
                Rejected | Escalated => {}
                _ => summary.inflight_standalone += 1,
            }
        }
        summary
    }

    fn why_unfinished(&self) -> Option<&'static str> {
        if self.inflight_plans > 0 {
            Some("a plan under it is open")
        } else if self.inflight_standalone > 0 {
            Some("a task under it is open")
        } else if self.delivered_plans + self.delivered_standalone == 0 {
            Some("nothing under it has been delivered")
        } else {
            None
        }
    }
}

fn heading(item: &Item) -> Heading {
    Heading {
        project: item.project().to_owned(),
        id: item.id.clone(),
        status: item.status(),
    }
}
