//! Discovery's gates: decisions on RFCs and plans, the tasks that a plan creates, and completion.

use super::draft::{Actor, Draft};
use super::entry::PlanDecision;
use super::feedback::{ADVISORY_PREFIX, Envelope, is_advisory};
use super::{Entry, Event, task};
use crate::source::cloverleaf::ItemStatus::{Approved, Completed, Drafting, GatePending, Rejected};
use crate::source::cloverleaf::schema::Schema;
use crate::source::cloverleaf::{
    Decision, Fields, Gate, Item, ItemKind, MERGED_MARK, Relation, SECURITY_VERDICT, delivered,
    is_safe_id, rfc,
};
use anyhow::Result;
use serde_json::Value;
use std::collections::BTreeSet;
use yoke_core::domain::council::CouncilResult;

/// Carries out `entry`, if it is a person's decision on an RFC or a plan. `earlier` is the record before it.
pub(super) fn apply(draft: &mut Draft, earlier: &[Entry], entry: &Entry) -> Result<()> {
    let Event::PlanDecision {
        item: id,
        decision,
        by,
        comment,
    } = &entry.event
    else {
        return Ok(());
    };
    if !task::is_person(by) {
        return Ok(());
    }
    let Some(mut item) = draft
        .item(ItemKind::Rfc, id)
        .or_else(|| draft.item(ItemKind::Plan, id))
    else {
        return Ok(());
    };
    for result in unwritten_council(id, earlier, entry) {
        if is_advisory(result) && result.walk_note.as_ref() == Some(id) {
            draft.add_feedback(id, ADVISORY_PREFIX, &Envelope::of_advice(result))?;
        }
    }
    decide(draft, &mut item, *decision, by, comment)?;
    if *decision == PlanDecision::Approve {
        create_tasks(draft, &item)?;
    }
    Ok(())
}

/// What the council said in the last verdict before `decision`, unless an earlier decision on the
/// item `id` has written that down.
fn unwritten_council<'a>(id: &str, earlier: &'a [Entry], decision: &Entry) -> &'a [CouncilResult] {
    for line in earlier.iter().rev().filter(|line| line.pr == decision.pr) {
        match &line.event {
            Event::Verdict { council, .. } => return council,
            Event::PlanDecision { item, .. } if item == id => break,
            _ => {}
        }
    }
    &[]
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
    let (decision, to) = match decision {
        PlanDecision::Approve => (Decision::Approve, Approved),
        PlanDecision::Reject => (Decision::Reject, Rejected),
        PlanDecision::Revise => (Decision::Revise, Drafting),
    };
    let Some(gate) = Gate::of(item.kind) else {
        return Ok(false);
    };
    // A rejected item can be walked back to its gate, but not just to be rejected again.
    if (to == Rejected && item.status() == Rejected) || !draft.walk(item, GatePending, "")? {
        return Ok(false);
    }
    tracing::info!(item = item.id, %decision, "recorded a decision");
    draft.add_decision(item, decision, person, comment)?;
    // A plan has no edge back to `drafting`: one that is to be revised waits at its gate.
    draft.step(item, to, &Actor::human(person), &format!("gate={gate}"))?;
    Ok(true)
}

/// Writes the tasks of an approved plan. One that exists keeps its file, and with it its progress.
/// One that is not valid, as after a waiver or a bypass, is left for `yoke state verify` to name.
pub(super) fn create_tasks(draft: &mut Draft, plan: &Item) -> Result<()> {
    if plan.kind != ItemKind::Plan || !matches!(plan.status(), Approved | Completed) {
        return Ok(());
    }
    for copy in plan.fields().tasks() {
        let Some(id) = copy.id().filter(|id| is_safe_id(id)) else {
            continue;
        };
        let task = without_progress(copy);
        if !draft.has(&ItemKind::Task.path(id))? && Schema::Task.accepts(&task) {
            draft.save(&Item::new(ItemKind::Task, id, task)?)?;
        }
    }
    Ok(())
}

/// Whatever progress a plan's copy claims, a task starts with none.
fn without_progress(copy: Fields) -> Value {
    let mut task = copy.0.clone();
    if let Some(fields) = task.as_object_mut() {
        fields.insert("status".to_owned(), ItemKind::Task.initial().name().into());
    }
    if let Some(verdict) = task.pointer_mut(SECURITY_VERDICT) {
        *verdict = Value::Null;
    }
    if let Some(Value::Object(extensions)) = task.get_mut("extensions") {
        extensions.shift_remove(MERGED_MARK.trim_start_matches("/extensions/"));
    }
    task
}

/// If `task` has merged: completes each plan that it was the last of, and then their RFCs.
///
/// A file that cannot be read leaves its plan or RFC open. It must not keep the merge off the record.
pub(super) fn complete_above(draft: &mut Draft, task: &Item) -> Result<()> {
    if !task.is_merged() {
        return Ok(());
    }
    let reason = format!("{} was the last task to merge", task.id);
    let mut rfcs = BTreeSet::from_iter(task.rfc().map(str::to_owned));
    for mut plan in plans_finished_by(draft, task)? {
        draft.step(&mut plan, Completed, &Actor::yoke(), &reason)?;
        rfcs.extend(plan.rfc().map(str::to_owned));
    }
    for id in rfcs {
        if let Some(mut rfc) = draft.item(ItemKind::Rfc, &id)
            && rfc.status() == Approved
            && rfc::view(&draft.view(), &rfc).is_ok_and(|view| view.summary.can_auto_advance_rfc)
        {
            draft.step(&mut rfc, Completed, &Actor::yoke(), &reason)?;
        }
    }
    Ok(())
}

fn plans_finished_by(draft: &Draft, task: &Item) -> Result<Vec<Item>> {
    let files = draft.view();
    // A task that supersedes another takes its place, in whichever plan that was.
    let supersedes = task
        .fields()
        .relationships()
        .any(|link| link.relation == Relation::Supersedes);
    let mut plans: Vec<_> = Item::each(&files, ItemKind::Plan)?.flatten().collect();
    plans.retain(|plan| {
        plan.status() == Approved && (supersedes || plan.nodes().any(|id| id == task.id))
    });
    // Reading every task is the costly part.
    if !plans.is_empty() {
        let delivered = delivered(&files)?;
        plans.retain(|plan| plan.nodes().all(|id| delivered.contains(id)));
    }
    Ok(plans)
}
