//! All the work under one RFC, and whether that completes it.

use super::{Item, ItemKind, delivered};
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
    pub status: String,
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
    pub status: String,
}

#[derive(Debug, Serialize)]
pub struct Summary {
    pub inflight_plans: usize,
    pub inflight_standalone: usize,
    pub delivered_plans: usize,
    pub delivered_standalone: usize,
    pub can_auto_advance_rfc: bool,
}

/// A plan or task that cannot be read is an error, since it may be in flight.
pub fn view(files: &Snapshot, rfc: &Item) -> Result<View> {
    let mut statuses = BTreeMap::new();
    let mut standalone = BTreeMap::new();
    for task in Item::each(files, ItemKind::Task)? {
        let task = task?;
        let status = if task.is_merged() {
            "merged"
        } else {
            task.status()
        };
        if task.rfc() == rfc.id && task.value["parent"].is_null() {
            standalone.insert(task.id.clone(), status.to_owned());
        }
        statuses.insert(task.id.clone(), status.to_owned());
    }
    let mut plans = Vec::new();
    for plan in Item::each(files, ItemKind::Plan)? {
        let plan = plan?;
        if plan.rfc() == rfc.id {
            let status = |id: &str| {
                statuses
                    .get(id)
                    .map_or("pending", String::as_str)
                    .to_owned()
            };
            let tasks = plan
                .nodes()
                .map(|id| TaskView {
                    id: id.to_owned(),
                    status: status(id),
                })
                .collect();
            plans.push(PlanView {
                plan: heading(&plan),
                tasks,
            });
        }
    }
    // Real plans' tasks often lack `parent`. Those of a rejected plan are on their own.
    for task in plans
        .iter()
        .filter(|view| view.plan.status != "rejected")
        .flat_map(|view| &view.tasks)
    {
        standalone.remove(&task.id);
    }
    let plans_in = |wanted: &[&str]| {
        plans
            .iter()
            .filter(|view| wanted.contains(&view.plan.status.as_str()))
            .count()
    };
    let tasks_in = |wanted: &[&str]| {
        standalone
            .values()
            .filter(|status| wanted.contains(&status.as_str()))
            .count()
    };
    let (inflight_plans, delivered_plans) = (
        plans_in(&["drafting", "gate-pending", "approved"]),
        plans_in(&["completed"]),
    );
    let inflight_standalone = standalone.len() - tasks_in(&["merged", "rejected", "escalated"]);
    let delivered_standalone = tasks_in(&["merged"]);
    let can_auto_advance_rfc = rfc.status() == "approved"
        && inflight_plans + inflight_standalone == 0
        && delivered_plans + delivered_standalone > 0;
    Ok(View {
        rfc: heading(rfc),
        plans,
        standalone_tasks: standalone
            .into_iter()
            .map(|(id, status)| TaskView { id, status })
            .collect(),
        summary: Summary {
            inflight_plans,
            inflight_standalone,
            delivered_plans,
            delivered_standalone,
            can_auto_advance_rfc,
        },
    })
}

/// Why a plan or an RFC is not complete; `None` if it is, and for any other item.
pub fn unfinished(files: &Snapshot, item: &Item) -> Result<Option<String>> {
    Ok(match item.kind {
        ItemKind::Plan => {
            let delivered = delivered(files)?;
            item.nodes()
                .find(|id| !delivered.contains(*id))
                .map(|id| format!("{id} has not merged"))
        }
        ItemKind::Rfc => match view(files, item)?.summary {
            Summary {
                inflight_plans: 1..,
                ..
            } => Some("a plan under it is open".to_owned()),
            Summary {
                inflight_standalone: 1..,
                ..
            } => Some("a task under it is open".to_owned()),
            Summary {
                delivered_plans: 0,
                delivered_standalone: 0,
                ..
            } => Some("nothing under it has been delivered".to_owned()),
            _ => None,
        },
        ItemKind::Spike | ItemKind::Task => None,
    })
}

fn heading(item: &Item) -> Heading {
    Heading {
        project: item.project().to_owned(),
        id: item.id.clone(),
        status: item.status().to_owned(),
    }
}
