//! What follows from a folder of plans: its state, its shape, and the snapshot of one plan.

use super::{Folder, Plan, Status, ids};
use crate::work::graph::Overlap;
use crate::work::view::collision;
use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};
use yoke_core::domain::{Finding, Message, sha256};
use yoke_core::rules;

const MAX_PLAN_WORDS: usize = 1200;
const MAX_CONTEXT_WORDS: usize = 1600;

/// The self-contained text that an implementer gets.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlanSnapshot {
    pub id: String,
    pub plan_text: String,
    pub snapshot_sha256: String,
    pub snapshot_inputs: Vec<SnapshotInput>,
}

#[derive(Clone, Debug, Serialize)]
pub struct SnapshotInput {
    pub kind: &'static str,
    pub file: String,
    pub sha256: String,
}

/// An open plan whose dependencies are not all done.
#[derive(Serialize)]
struct Waiting<'a> {
    id: &'a str,
    unsatisfied: Vec<&'a str>,
    rejected: Vec<&'a str>,
}

impl Folder {
    /// Files that are too long to be one piece of work.
    pub fn length_issues(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for plan in &self.plans {
            if let Some(body) = &plan.body {
                findings.extend(too_long(&plan.path, &body.text, MAX_PLAN_WORDS));
            }
        }
        if let Some(context) = &self.context {
            findings.extend(too_long(&self.context_path(), context, MAX_CONTEXT_WORDS));
        }
        findings
    }

    /// What keeps the folder from being in shape. As in Herder, finished plans count.
    pub fn shape_issues(&self) -> Vec<Finding> {
        let mut findings = self.length_issues();
        for overlap in self.overlaps() {
            if !overlap.ordered {
                let [one, other] = overlap.nodes.map(|node| &self.plans[node]);
                findings.push(collision(&one.id, &other.id, &overlap.paths).at(&other.path, 1));
            }
        }
        findings
    }

    /// The plans that are `TODO` and wait for no other.
    pub fn ready(&self) -> Vec<String> {
        let waiting = self.waiting();
        let waiting_ids: HashSet<_> = waiting.iter().map(|plan| plan.id).collect();
        let mut ready = self.ids_with(Status::Todo);
        ready.retain(|id| !waiting_ids.contains(id.as_str()));
        ready
    }

    /// Herder's derived values.
    pub fn state(&self) -> Value {
        let waiting = self.waiting();
        let ready = self.ready();
        let (done, rejected) = (
            self.ids_with(Status::Done).len(),
            self.ids_with(Status::Rejected).len(),
        );
        let open = self.plans.len() - done - rejected;
        let waves: Vec<_> = self
            .graph()
            .waves()
            .iter()
            .map(|wave| self.ids_at(wave))
            .collect();
        let mut overlaps = Vec::new();
        for Overlap {
            nodes,
            paths,
            ordered,
        } in self.overlaps()
        {
            overlaps
                .push(json!({"plans": self.ids_at(&nodes), "paths": paths, "ordered": ordered}));
        }
        json!({
            "counts": {"total": self.plans.len(), "done": done, "rejected": rejected, "actionable": open},
            "complete": open == 0,
            "ready": ready,
            "waiting": waiting,
            "inProgress": self.ids_with(Status::InProgress),
            "blocked": self.ids_with(Status::Blocked),
            "waves": waves,
            "overlaps": overlaps,
        })
    }

    fn waiting(&self) -> Vec<Waiting<'_>> {
        let statuses: HashMap<_, _> = self
            .plans
            .iter()
            .map(|plan| (plan.id.as_str(), plan.status))
            .collect();
        let mut waiting = Vec::new();
        for plan in self
            .plans
            .iter()
            .filter(|plan| !plan.status.progress().is_finished())
        {
            let mut unsatisfied: Vec<_> = plan.needs.iter().map(String::as_str).collect();
            unsatisfied.retain(|need| statuses.get(need) != Some(&Status::Done));
            let mut rejected = unsatisfied.clone();
            rejected.retain(|need| statuses.get(need) == Some(&Status::Rejected));
            if !unsatisfied.is_empty() {
                waiting.push(Waiting {
                    id: &plan.id,
                    unsatisfied,
                    rejected,
                });
            }
        }
        waiting
    }

    fn ids_with(&self, status: Status) -> Vec<String> {
        sorted_ids(self.plans.iter().filter(|plan| plan.status == status))
    }

    fn ids_at(&self, nodes: &[usize]) -> Vec<String> {
        sorted_ids(nodes.iter().map(|node| &self.plans[*node]))
    }

    /// Taken only from a valid folder.
    pub fn snapshot(&self, id: &str) -> Result<PlanSnapshot> {
        if self.problems.has_errors() {
            bail!(
                "the plans in {} are not valid; run `yoke plan validate`",
                self.dir
            );
        }
        let plan = self.require(id)?;
        let Some(body) = &plan.body else {
            bail!("{} cannot be read", plan.path)
        };
        let mut plan_text = body.text.clone();
        let mut inputs = Vec::new();
        if let Some(context) = &self.context
            && !context.is_empty()
        {
            plan_text = format!(
                "<!-- herder-snapshot:shared-context -->\n{}\n\n<!-- herder-snapshot:local-plan -->\n{}\n",
                context.trim(),
                body.text.trim()
            );
            inputs.push(SnapshotInput {
                kind: "shared-context",
                file: self.context_path(),
                sha256: sha256(context),
            });
        }
        inputs.push(SnapshotInput {
            kind: "plan",
            file: plan.path.clone(),
            sha256: sha256(&body.text),
        });
        Ok(PlanSnapshot {
            id: plan.id.clone(),
            snapshot_sha256: sha256(&plan_text),
            plan_text,
            snapshot_inputs: inputs,
        })
    }

    /// Write paths are exact files, so only identical ones overlap.
    fn overlaps(&self) -> Vec<Overlap> {
        let mut overlaps = self
            .graph()
            .overlaps(self.plans.iter().map(Plan::writes).enumerate());
        for overlap in &mut overlaps {
            let [one, other] = overlap.nodes.map(|node| self.plans[node].writes());
            let other: HashSet<_> = other.iter().collect();
            overlap.paths = one
                .iter()
                .filter(|path| other.contains(path))
                .cloned()
                .collect();
        }
        overlaps.retain(|overlap| !overlap.paths.is_empty());
        overlaps
    }
}

fn too_long(path: &str, text: &str, limit: usize) -> Option<Finding> {
    let words = text.split_whitespace().count();
    if words <= limit {
        return None;
    }
    // The count is no part of the key: a file that was too long before an edit has no new fault after it.
    let message = Message::keyed(
        "",
        format!("it has {words} words, over the limit of {limit}; shorten or split it"),
    );
    Some(Finding::new(rules::PLAN_TOO_LONG, message).at(path, 1))
}

fn sorted_ids<'a>(plans: impl Iterator<Item = &'a Plan>) -> Vec<String> {
    let mut ids = plans.map(|plan| plan.id.clone()).collect();
    ids::sort(&mut ids);
    ids
}
