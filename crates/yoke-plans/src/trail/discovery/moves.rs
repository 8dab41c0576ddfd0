//! Transitions, decisions and scope extensions made outside a pull request.

use super::checked;
use super::create::scope_paths;
use crate::source::cloverleaf::{ActorKind, Item, ItemKind, ROOT, Tree, is_safe_id, rfc};
use crate::trail::draft::{Actor, Draft};
use crate::trail::entry::PlanDecision;
use crate::trail::{planning, task};
use crate::work::Writes;
use anyhow::{Result, bail};
use jiff::Timestamp;
use serde_json::json;
use yoke_core::change::Snapshot;
use yoke_core::domain::text::clip;
use yoke_core::input::MAX_FILE;

/// Moves `item` to the status `to` by legal edges: an agent's as Yoke, and a person's, with its gate
/// decision, as `person`. Without a person, only an agent's edges are open.
pub fn advance(
    files: &Snapshot,
    item: &Item,
    to: &str,
    person: Option<&str>,
    reason: &str,
) -> Result<Writes> {
    let (kind, id, from) = (item.kind, &item.id, item.status());
    if !kind.statuses().contains(&to) {
        bail!(
            "`{}` is no {} status; use one of: {}",
            clip(to, 40),
            kind.noun(),
            kind.statuses().join(", ")
        );
    }
    let mut draft = Draft::new(files, None, Timestamp::now());
    let mut moved = item.clone();
    if to == "completed"
        && let Some(why) = rfc::unfinished(files, item)?
    {
        bail!("{id} is not complete, since {why}; Yoke completes it at the last merge");
    }
    if draft.walk(&mut moved, to, reason)? {
        return checked(files, draft.finish());
    }
    let gates = kind
        .edges()
        .iter()
        .filter(|edge| edge.1 == to && edge.2.contains(&ActorKind::Human));
    let Some((_, gate)) = gates
        .filter_map(|edge| Some((kind.route(from, edge.0)?.len(), edge.0)))
        .min()
    else {
        let remedy = if kind.connects(from, to) {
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
        "approved" => return decide(files, item, PlanDecision::Approve, person, reason),
        "merged" => "approve",
        "rejected" => "reject",
        "drafting" => "revise",
        "abandoned" => "abandon",
        _ => "escalate",
    };
    draft.walk(&mut moved, gate, reason)?;
    if matches!(gate, "gate-pending" | "final-gate") {
        draft.decision(&moved, decision, person, reason)?;
    }
    draft.step(&mut moved, to, &Actor::human(person), reason)?;
    task::conclude(&mut draft, &moved)?;
    checked(files, draft.finish())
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
        let mut findings = Tree::load(files)?.findings();
        findings.retain(|finding| finding.path == Some(item.path()));
        super::refuse(&findings)?;
        let above = Item::read(files, ItemKind::Rfc, item.rfc())?;
        if let Some(rfc) = above.filter(|rfc| matches!(rfc.status(), "rejected" | "abandoned")) {
            bail!(
                "{} carries out {}, which is {}; approve an RFC for it first",
                item.id,
                rfc.id,
                rfc.status()
            );
        }
    }
    let mut draft = Draft::new(files, None, Timestamp::now());
    let mut item = item.clone();
    let decided = planning::decide(&mut draft, &mut item, decision, person, comment)?;
    if !(decided || approves && item.status() == "approved") {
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

pub fn complete_spike(
    files: &Snapshot,
    spike: &Item,
    findings: &str,
    recommendation: &str,
) -> Result<Writes> {
    let mut spike = spike.clone();
    if !matches!(spike.status(), "pending" | "running") {
        bail!(
            "{} is {} already; start another with `yoke rfc spike`",
            spike.id,
            spike.status()
        );
    }
    spike.set("/findings", findings)?;
    spike.set("/recommendation", recommendation)?;
    advance(files, &spike, "completed", None, "")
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
    let mut draft = Draft::new(files, None, Timestamp::now());
    draft.save(&task)?;
    let plan = Some(task.string("/parent/id"))
        .filter(|id| is_safe_id(id))
        .unwrap_or(&task.id);
    let audit = format!("{ROOT}/runs/plan/{plan}/audit.jsonl");
    let line = json!({"ts": format!("{:.3}", draft.at), "kind": "extend-scope", "task_id": task.id, "files": added, "reason": reason});
    let mut lines = files.bytes(&audit, MAX_FILE)?.unwrap_or_default();
    if lines.last().is_some_and(|byte| *byte != b'\n') {
        lines.push(b'\n');
    }
    lines.extend(format!("{line}\n").bytes());
    draft.put([(audit, lines)]);
    Ok((added, checked(files, draft.finish())?))
}
