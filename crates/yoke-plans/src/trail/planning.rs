//! Discovery's gates: decisions on RFCs and plans, the tasks that a plan creates, and completion.

use super::draft::{Actor, Draft};
use super::entry::PlanDecision;
use super::{Entry, Event, task};
use crate::source::cloverleaf::schema::Schema;
use crate::source::cloverleaf::{Item, ItemKind, MERGED_MARK, delivered, is_safe_id, rfc};
use anyhow::Result;
use std::collections::{BTreeSet, HashSet};
use yoke_core::domain::council::CouncilResult;

impl PlanDecision {
    pub fn name(self) -> &'static str {
        match self {
            Self::Approve => "approve",
            Self::Reject => "reject",
            Self::Revise => "revise",
        }
    }
}

/// The RFC or plan of this id.
pub(super) fn subject(draft: &Draft, id: &str) -> Option<Item> {
    draft
        .item(ItemKind::Rfc, id)
        .or_else(|| draft.item(ItemKind::Plan, id))
}

/// Writes what the advisory council said of `item` in the last verdict before `decision`, unless an
/// earlier decision has done so.
pub(super) fn advise(
    draft: &mut Draft,
    item: &Item,
    earlier: &[Entry],
    decision: &Entry,
) -> Result<()> {
    let council = earlier
        .iter()
        .rev()
        .filter(|line| line.pr == decision.pr)
        .find_map(|line| match &line.event {
            Event::Verdict { council, .. } => Some(council.as_slice()),
            Event::PlanDecision { item: decided, .. } if *decided == item.id => Some(&[]),
            _ => None,
        });
    let is_about = |result: &&CouncilResult| {
        task::is_advisory(result) && result.walk_note.as_ref() == Some(&item.id)
    };
    council
        .into_iter()
        .flatten()
        .filter(is_about)
        .try_for_each(|result| draft.feedback(&item.id, "c", &task::advice(result)))
}

/// Brings `item` to its gate and applies what `person` decided. False, with nothing written, if it
/// is past its gate.
pub(super) fn decide(
    draft: &mut Draft,
    item: &mut Item,
    decision: PlanDecision,
    person: &str,
    comment: &str,
) -> Result<bool> {
    let to = match decision {
        PlanDecision::Approve => "approved",
        PlanDecision::Reject => "rejected",
        PlanDecision::Revise => "drafting",
    };
    if (to == "rejected" && item.status() == to) || !draft.walk(item, "gate-pending", "")? {
        return Ok(false);
    }
    draft.decision(item, decision.name(), person, comment)?;
    // A plan has no edge back to `drafting`: one that is to be revised waits at its gate.
    draft.step(
        item,
        to,
        &Actor::human(person),
        &format!("gate={}", item.kind.gate().unwrap_or_default()),
    )?;
    Ok(true)
}

/// Writes the tasks of an approved plan. One that exists keeps its file, and with it its progress.
/// One that is not valid, as after a waiver or a bypass, is left for `yoke state verify` to name.
pub(super) fn create_tasks(draft: &mut Draft, plan: &Item) -> Result<()> {
    if plan.kind != ItemKind::Plan || !matches!(plan.status(), "approved" | "completed") {
        return Ok(());
    }
    for copy in plan.list("/tasks") {
        let Some(id) = copy["id"].as_str().filter(|id| is_safe_id(id)) else {
            continue;
        };
        // Whatever progress the copy claims, a task starts with none.
        let mut task = copy.clone();
        task["status"] = ItemKind::Task.initial().into();
        if let Some(verdict) = task.get_mut("security_review_verdict") {
            verdict.take();
        }
        if let Some(extensions) = task
            .get_mut("extensions")
            .and_then(|extensions| extensions.as_object_mut())
        {
            extensions.shift_remove(MERGED_MARK.trim_start_matches("/extensions/"));
        }
        if !draft.has(&ItemKind::Task.path(id)) && Schema::Task.check(&task).is_empty() {
            draft.save(&Item::new(ItemKind::Task, id, task))?;
        }
    }
    Ok(())
}

/// After `task` merged: completes each plan that it was the last of, and then their RFCs.
pub(super) fn complete_above(draft: &mut Draft, task: &Item) -> Result<()> {
    let reason = format!("{} was the last task to merge", task.id);
    let mut rfcs = BTreeSet::from([task.rfc().to_owned()]);
    let files = draft.view();
    let plans: Vec<_> = Item::each(&files, ItemKind::Plan)?
        .flatten()
        .filter(|plan| plan.status() == "approved")
        .collect();
    let delivered = if plans.is_empty() {
        HashSet::new()
    } else {
        delivered(&files)?
    };
    let replaces = task
        .list("/relationships")
        .iter()
        .any(|link| link["type"] == "supersedes");
    for mut plan in plans {
        // A task that supersedes another stands in for it, in whichever plan that was.
        if (replaces || plan.nodes().any(|id| id == task.id))
            && plan.nodes().all(|id| delivered.contains(id))
        {
            draft.step(&mut plan, "completed", &Actor::yoke(), &reason)?;
            rfcs.insert(plan.rfc().to_owned());
        }
    }
    for id in rfcs {
        let Some(mut item) = draft
            .item(ItemKind::Rfc, &id)
            .filter(|item| item.status() == "approved")
        else {
            continue;
        };
        // A broken file leaves the RFC open; it must not keep the merge off the record.
        if rfc::view(&draft.view(), &item).is_ok_and(|view| view.summary.can_auto_advance_rfc) {
            draft.step(&mut item, "completed", &Actor::yoke(), &reason)?;
        }
    }
    Ok(())
}
