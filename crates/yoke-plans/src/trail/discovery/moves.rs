//! Transitions, decisions and scope extensions made outside a pull request.

use super::checked;
use super::create::scope_paths;
use crate::source::cloverleaf::ItemStatus::{
    self, Abandoned, Approved, Completed, Drafting, FinalGate, GatePending, Merged, Pending,
    Rejected, Running,
};
use crate::source::cloverleaf::{Decision, Item, ItemKind, ROOT, Tree, is_safe_id, rfc};
use crate::trail::draft::{Actor, Draft};
use crate::trail::entry::PlanDecision;
use crate::trail::{planning, task};
use crate::work::Writes;
use anyhow::{Result, bail};
use serde_json::json;
use yoke_core::change::Snapshot;
use yoke_core::input::MAX_FILE;

/// Moves `item` to the status `to` by legal edges: an agent's as Yoke, and a person's, with its gate
/// decision, as `person`. Without a person, only an agent's edges are open.
pub fn advance(
    files: &Snapshot,
    item: &Item,
    to: ItemStatus,
    person: Option<&str>,
    reason: &str,
) -> Result<Writes> {
    let (id, from) = (&item.id, item.status());
    if to == Completed
        && let Some(why) = rfc::unfinished(files, item)?
    {
        bail!("{id} is not complete, since {why}; Yoke completes it at the last merge");
    }
    let mut draft = Draft::local(files);
    let mut moved = item.clone();
    if draft.walk(&mut moved, to, reason)? {
        return checked(files, draft.finish());
    }

    let Some(handover) = nearest_handover(item, to) else {
        let remedy = if item.kind.connects(from, to) {
            "it needs a person's decision first"
        } else {
            "start a new one that supersedes it"
        };
        bail!("{id} is `{from}`, and cannot go from there to `{to}`; {remedy}");
    };
    let Some(person) = person else {
        bail!("only a person can make {id} `{to}`; name them with --by")
    };
    let decision = match to {
        Approved => return decide(files, item, PlanDecision::Approve, person, reason),
        Merged => Decision::Approve,
        Rejected => Decision::Reject,
        Drafting => Decision::Revise,
        Abandoned => Decision::Abandon,
        _ => Decision::Escalate,
    };
    draft.walk(&mut moved, handover, reason)?;
    if matches!(handover, GatePending | FinalGate) {
        draft.add_decision(&moved, decision, person, reason)?;
    }
    draft.step(&mut moved, to, &Actor::human(person), reason)?;
    planning::complete_above(&mut draft, &moved)?;
    checked(files, draft.finish())
}

/// The nearest status that an agent can bring `item` to, and from which a person can move it to `to`.
fn nearest_handover(item: &Item, to: ItemStatus) -> Option<ItemStatus> {
    let reachable = item.kind.human_edges_to(to).filter_map(|status| {
        let route = item.kind.agent_route(item.status(), status)?;
        Some((route.len(), status))
    });
    reachable
        .min_by_key(|(steps, status)| (*steps, status.name()))
        .map(|(_, status)| status)
}

/// What `person` decided on an RFC or a plan. Approving a plan creates its tasks; approving it again
/// creates those that are missing.
pub fn decide(
    files: &Snapshot,
    item: &Item,
    decision: PlanDecision,
    person: &str,
    comment: &str,
) -> Result<Writes> {
    if !matches!(item.kind, ItemKind::Rfc | ItemKind::Plan) || person.trim().is_empty() {
        bail!("a decision needs an RFC or a plan, and the name of the person who made it");
    }
    let approves = decision == PlanDecision::Approve;
    if approves {
        check_approvable(files, item)?;
    }
    let approves_again = approves && item.status() == Approved;
    let mut draft = Draft::local(files);
    let mut item = item.clone();
    if !planning::decide(&mut draft, &mut item, decision, person, comment)? && !approves_again {
        bail!(
            "{} is {} already, so there is nothing to {}",
            item.id,
            item.status(),
            decision.name()
        );
    }
    planning::create_tasks(&mut draft, &item)?;
    checked(files, draft.finish())
}

/// An approval vouches for the whole file, so its old faults count too.
fn check_approvable(files: &Snapshot, item: &Item) -> Result<()> {
    let mut findings = Tree::load(files)?.findings();
    findings.retain(|finding| finding.path == Some(item.path()));
    super::refuse(&findings)?;
    if let Some(rfc) = item.read_rfc(files)?
        && matches!(rfc.status(), Rejected | Abandoned)
    {
        bail!(
            "{} carries out {}, which is {}; approve an RFC for it first",
            item.id,
            rfc.id,
            rfc.status()
        );
    }
    Ok(())
}

pub fn complete_spike(
    files: &Snapshot,
    spike: &Item,
    findings: &str,
    recommendation: &str,
) -> Result<Writes> {
    if !matches!(spike.status(), Pending | Running) {
        bail!(
            "{} is {} already; start another with `yoke rfc spike`",
            spike.id,
            spike.status()
        );
    }
    let mut spike = spike.clone();
    spike.set("/findings", findings)?;
    spike.set("/recommendation", recommendation)?;
    advance(files, &spike, Completed, None, "")
}

/// Adds `paths` to a task's scope, and the reason to Cloverleaf's audit file. Gives the new paths too.
pub fn extend_scope(
    files: &Snapshot,
    task: &Item,
    paths: &[String],
    reason: &str,
) -> Result<(Vec<String>, Writes)> {
    if !task::is_open(task) {
        bail!(
            "{} is {}, so its scope no longer matters",
            task.id,
            task.status()
        );
    }
    if reason.trim().is_empty() {
        bail!("the reason is empty; say why the task needs these files");
    }
    let mut task = task.clone();
    let added = task.extend_scope(&scope_paths(paths)?)?;
    let mut draft = Draft::local(files);
    draft.save(&task)?;

    let plan = match task.fields().text("/parent/id") {
        Some(parent) if is_safe_id(parent) => parent,
        _ => &task.id,
    };
    let audit = format!("{ROOT}/runs/plan/{plan}/audit.jsonl");
    let line = json!({
        "ts": format!("{:.3}", draft.at),
        "kind": "extend-scope",
        "task_id": task.id,
        "files": added,
        "reason": reason,
    });
    let mut lines = files.bytes(&audit, MAX_FILE)?.unwrap_or_default();
    if lines.last().is_some_and(|byte| *byte != b'\n') {
        lines.push(b'\n');
    }
    lines.extend(format!("{line}\n").bytes());
    draft.write(audit, lines);
    Ok((added, checked(files, draft.finish())?))
}
