//! What follows from a folder of plans: its state, its shape, and the snapshot of one plan.

use super::{CONTEXT, Folder, Plan, Status, sort_ids};
use crate::work::graph::Overlap;
use crate::work::view::collision;
use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};
use yoke_core::domain::{Finding, sha256};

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

impl Folder {
    /// Files that are too long to be one piece of work.
    pub fn length_issues(&self) -> Vec<Finding> {
        let plans = self.plans.iter().filter_map(|plan| {
            Some((plan.path.clone(), &plan.body.as_ref()?.text, MAX_PLAN_WORDS))
        });
        let context = self
            .context
            .iter()
            .map(|text| (format!("{}/{CONTEXT}", self.dir), text, MAX_CONTEXT_WORDS));
        let too_long = |(path, text, most): (String, &String, usize)| {
            let words = text.split_whitespace().count();
            let message =
                format!("it has {words} words, over the limit of {most}; shorten or split it");
            (words > most).then(|| {
                Finding::warning("plan/too-long", message)
                    .at(path, 1)
                    .keyed("")
            })
        };
        plans.chain(context).filter_map(too_long).collect()
    }

    /// What keeps the folder from being in shape. As in Herder, finished plans count.
    pub fn shape_issues(&self) -> Vec<Finding> {
        let unordered = self
            .overlaps()
            .into_iter()
            .filter(|overlap| !overlap.ordered)
            .map(|overlap| {
                let [one, other] = overlap.nodes.map(|node| &self.plans[node]);
                collision(&one.id, &other.id, &overlap.paths).at(&other.path, 1)
            });
        self.length_issues().into_iter().chain(unordered).collect()
    }

    /// Herder's derived values.
    pub fn state(&self) -> Value {
        let statuses: HashMap<_, _> = self
            .plans
            .iter()
            .map(|plan| (&plan.id, plan.status))
            .collect();
        let needs = |plan: &Plan, wanted: &dyn Fn(Option<&Status>) -> bool| -> Vec<String> {
            plan.needs
                .iter()
                .filter(|need| wanted(statuses.get(need)))
                .cloned()
                .collect()
        };
        let unsatisfied = |plan: &Plan| needs(plan, &|status| status != Some(&Status::Done));
        let with = |status| self.plans.iter().filter(move |plan| plan.status == status);
        let open = || {
            self.plans
                .iter()
                .filter(|plan| !plan.status.progress().is_finished())
        };
        let waiting = open()
            .filter(|plan| !unsatisfied(plan).is_empty())
            .map(|plan| {
                let rejected = needs(plan, &|status| status == Some(&Status::Rejected));
                json!({"id": plan.id, "unsatisfied": unsatisfied(plan), "rejected": rejected})
            });
        let at = |nodes: &[usize]| ids(nodes.iter().map(|node| &self.plans[*node]));
        let overlap = |overlap: &Overlap| json!({"plans": at(&overlap.nodes), "paths": overlap.paths, "ordered": overlap.ordered});
        json!({
            "counts": {
                "total": self.plans.len(),
                "done": with(Status::Done).count(),
                "rejected": with(Status::Rejected).count(),
                "actionable": open().count(),
            },
            "complete": open().next().is_none(),
            "ready": ids(with(Status::Todo).filter(|plan| unsatisfied(plan).is_empty())),
            "waiting": waiting.collect::<Value>(),
            "inProgress": ids(with(Status::InProgress)),
            "blocked": ids(with(Status::Blocked)),
            "waves": self.graph().waves().iter().map(|wave| at(wave)).collect::<Vec<_>>(),
            "overlaps": self.overlaps().iter().map(overlap).collect::<Value>(),
        })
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
        let text = &plan
            .body
            .as_ref()
            .with_context(|| format!("{} cannot be read", plan.path))?
            .text;
        let context = self.context.as_ref().filter(|context| !context.is_empty());
        let plan_text = context.map_or_else(
            || text.clone(),
            |context| {
                let (context, text) = (context.trim(), text.trim());
                format!("<!-- herder-snapshot:shared-context -->\n{context}\n\n<!-- herder-snapshot:local-plan -->\n{text}\n")
            },
        );
        let input = |kind, file: String, text: &String| SnapshotInput {
            kind,
            file,
            sha256: sha256(text),
        };
        let shared = context
            .map(|context| input("shared-context", format!("{}/{CONTEXT}", self.dir), context));
        let snapshot_inputs = shared
            .into_iter()
            .chain([input("plan", plan.path.clone(), text)])
            .collect();
        Ok(PlanSnapshot {
            id: plan.id.clone(),
            snapshot_sha256: sha256(&plan_text),
            plan_text,
            snapshot_inputs,
        })
    }

    /// Write paths are exact files, so only identical ones overlap.
    fn overlaps(&self) -> Vec<Overlap> {
        let mut overlaps = self
            .graph()
            .overlaps(self.plans.iter().map(Plan::writes).enumerate());
        overlaps.retain_mut(|overlap| {
            let [one, other] = overlap.nodes.map(|node| self.plans[node].writes());
            let other: HashSet<_> = other.iter().collect();
            overlap.paths = one
                .iter()
                .filter(|path| other.contains(path))
                .cloned()
                .collect();
            !overlap.paths.is_empty()
        });
        overlaps
    }
}

fn ids<'a>(plans: impl Iterator<Item = &'a Plan>) -> Vec<String> {
    let mut ids = plans.map(|plan| plan.id.clone()).collect();
    sort_ids(&mut ids);
    ids
}
