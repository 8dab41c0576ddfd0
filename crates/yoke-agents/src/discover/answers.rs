//! What the agents answer. They give content only: ids, statuses and owners are Yoke's to write.

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::json;
use std::collections::BTreeSet;
use yoke_plans::source::cloverleaf::document::Document;
use yoke_plans::source::cloverleaf::{Item, ItemFile, ItemKind};
use yoke_plans::trail::discovery::{NewRfc, NewSpike, REVISIONS, scope_paths};

/// Each unknown costs a run of the agent.
const MAX_UNKNOWNS: usize = 8;
const MAX_TASKS: usize = 50;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Proposal {
    title: String,
    problem: String,
    solution: String,
    acceptance_criteria: Vec<String>,
    #[serde(default, deserialize_with = "few_unknowns")]
    #[schemars(with = "Vec<Unknown>")]
    pub unknowns: Vec<Unknown>,
    #[serde(default)]
    out_of_scope: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Unknown {
    pub question: String,
    #[serde(default)]
    method: Method,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum Method {
    #[default]
    Research,
    Prototype,
    Benchmark,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct SpikeReport {
    pub findings: String,
    pub recommendation: String,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Breakdown {
    tasks: Vec<Task>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Task {
    title: String,
    acceptance_criteria: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    definition_of_done: Vec<String>,
    /// Every file that it adds or changes, tests included.
    #[serde(default, skip_serializing)]
    files: Vec<String>,
    /// The positions, from 1, of the tasks that must merge first.
    #[serde(default)]
    after: Vec<usize>,
}

/// A task as the plan holds it.
#[derive(Serialize)]
struct PlannedTask<'a> {
    #[serde(flatten)]
    task: &'a Task,
    #[serde(skip_serializing_if = "Option::is_none")]
    scope: Option<Scope>,
}

#[derive(Serialize)]
struct Scope {
    files_touched: BTreeSet<String>,
}

fn few_unknowns<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Unknown>, D::Error> {
    let unknowns = Vec::deserialize(deserializer)?;
    if unknowns.len() > MAX_UNKNOWNS {
        return Err(serde::de::Error::custom(format!(
            "give at most {MAX_UNKNOWNS} unknowns"
        )));
    }
    Ok(unknowns)
}

impl Proposal {
    pub(super) fn as_rfc(&self, project: Option<String>) -> NewRfc {
        NewRfc {
            project,
            title: self.title.clone(),
            problem: Some(self.problem.clone()),
            solution: Some(self.solution.clone()),
            criteria: self.acceptance_criteria.clone(),
            unknowns: self
                .unknowns
                .iter()
                .map(|unknown| unknown.question.trim().to_owned())
                .collect(),
            out_of_scope: self.out_of_scope.clone(),
        }
    }
}

impl Unknown {
    pub(super) fn as_spike(&self, rfc: &str) -> NewSpike {
        NewSpike {
            rfc: rfc.to_owned(),
            question: self.question.clone(),
            method: self.method.to_string(),
        }
    }
}

impl Breakdown {
    /// The plan to save. It keeps the id and the extensions of the one that it `replaces`.
    pub(super) fn as_plan(&self, replaces: Option<&Item>, revisions: u64) -> Result<Document> {
        if self.tasks.len() > MAX_TASKS {
            bail!("give at most {MAX_TASKS} tasks");
        }
        let mut tasks = Vec::new();
        for task in &self.tasks {
            let mut scope = None;
            if !task.files.is_empty() {
                let files_touched = scope_paths(&task.files)?.into_iter().collect();
                scope = Some(Scope { files_touched });
            }
            tasks.push(PlannedTask { task, scope });
        }
        let mut plan = ItemFile::new(ItemKind::Plan, "", json!({ "tasks": tasks }));
        if let Some(old) = replaces {
            for key in [
                "id",
                "project",
                "owner",
                "parent",
                "relationships",
                "path_reviewer_map",
                "extensions",
            ] {
                if let Some(value) = old.value.get(key) {
                    plan.set(&format!("/{key}"), value.clone())?;
                }
            }
        }
        if revisions > 0 {
            plan.set(REVISIONS, revisions)?;
        }
        Ok(Document::parse("the plan", plan.text().to_owned())?)
    }
}
