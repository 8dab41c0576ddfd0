//! The Standard's rules for one work item among the others.

use super::dag::{self, Dag};
use super::document::invalid;
use super::machine::OLD_STATUSES;
use super::schema::Schema;
use super::{Item, ItemKind, Tree, is_safe_id};
use serde_json::Value;
use std::collections::{BTreeSet, HashSet};
use yoke_core::domain::Finding;
use yoke_core::domain::text::clip;

/// What a task with no RFC cites, after its project's key: the Standard demands a reference.
pub const NO_RFC: &str = "-RFC-000";

const INVERSES: [(&str, &str); 5] = [
    ("blocks", "is_blocked_by"),
    ("duplicates", "duplicate_of"),
    ("supersedes", "superseded_by"),
    ("split_from", "split_to"),
    ("relates_to", "relates_to"),
];

pub fn inverse(relationship: &str) -> Option<&'static str> {
    INVERSES
        .into_iter()
        .flat_map(|(one, other)| [(one, other), (other, one)])
        .find(|pair| pair.0 == relationship)
        .map(|pair| pair.1)
}

/// Each finding with the JSON pointer that it is about.
pub(super) fn judge(tree: &Tree, item: &Item) -> Vec<(String, Finding)> {
    let mut judge = Judge {
        tree,
        item,
        found: Vec::new(),
    };
    judge.schema();
    judge.identity();
    judge.id_pattern("", &item.value);
    judge.references("", &item.value);
    judge.mirrors();
    if item.kind == ItemKind::Plan {
        judge.tasks();
        judge.order();
    }
    judge.found
}

struct Judge<'a> {
    tree: &'a Tree,
    item: &'a Item,
    found: Vec<(String, Finding)>,
}

impl Judge<'_> {
    fn add(&mut self, pointer: impl Into<String>, finding: Finding) {
        self.found.push((pointer.into(), finding));
    }

    fn schema(&mut self) {
        for problem in Schema::of(self.item.kind).check(&self.item.value) {
            let status = self.item.string(&problem.pointer);
            let of_task =
                self.item.kind == ItemKind::Task || problem.pointer.starts_with("/tasks/");
            let finding = if status.is_empty()
                || !problem.pointer.ends_with("/status")
                || !problem.message.contains("must be one of")
            {
                invalid(problem.message)
            } else if of_task && OLD_STATUSES.contains(&status) {
                let message = format!(
                    "`{status}` is a status from before Standard 0.8; Yoke reads it as `council`"
                );
                Finding::warning("plan/old-status", message)
            } else {
                Finding::error("plan/status-by-type", problem.message)
            };
            self.add(problem.pointer, finding);
        }
    }

    fn identity(&mut self) {
        let (item, id) = (self.item, &self.item.id);
        if item.value["id"]
            .as_str()
            .is_some_and(|written| written != id)
        {
            self.add(
                "/id",
                Finding::error(
                    "plan/id-pattern",
                    format!("`id` must be `{id}`, as the file is named; change one of them"),
                ),
            );
        }
        // Only a warning: Cloverleaf's own `new-task` can reuse the number of an RFC or a plan.
        if let Some(other) = self.tree.named(id).find(|other| other.kind < item.kind) {
            let message = format!(
                "`{id}` is also the id of {}, so their events share a counter; renumber one",
                other.path()
            );
            self.add("/id", Finding::warning("plan/duplicate-id", message));
        }
    }

    fn id_pattern(&mut self, at: &str, document: &Value) {
        let (Some(id), Some(key)) = (document["id"].as_str(), document["project"].as_str()) else {
            return;
        };
        let is_number =
            |rest: &str| !rest.is_empty() && rest.bytes().all(|byte| byte.is_ascii_digit());
        let wanted = match self.tree.projects.get(key) {
            None => return self.add(format!("{at}/project"), undeclared(key)),
            Some(_) if !is_safe_id(id) => "a name that a file can have".to_owned(),
            Some(Some(pattern)) if !pattern.is_match(id) => {
                format!("the project's pattern `{}`", clip(pattern.as_str(), 80))
            }
            Some(None)
                if !id
                    .strip_prefix(key)
                    .and_then(|rest| rest.strip_prefix('-'))
                    .is_some_and(is_number) =>
            {
                format!("`{key}-<number>`")
            }
            Some(_) => return,
        };
        self.add(
            format!("{at}/id"),
            Finding::error(
                "plan/id-pattern",
                format!("the id `{}` does not fit {wanted}; rename it", clip(id, 80)),
            ),
        );
    }

    fn references(&mut self, at: &str, document: &Value) {
        let entries = |list: &Value| 0..list.as_array().map_or(0, Vec::len);
        let mut places: Vec<(String, &[ItemKind])> = vec![
            ("/parent".into(), &ItemKind::ALL),
            ("/parent_rfc".into(), &[ItemKind::Rfc]),
            ("/context/rfc".into(), &[ItemKind::Rfc]),
        ];
        places.extend(
            entries(&document["context"]["spikes"])
                .map(|index| (format!("/context/spikes/{index}"), &[ItemKind::Spike][..])),
        );
        places.extend(
            entries(&document["relationships"])
                .map(|index| (format!("/relationships/{index}/target"), &ItemKind::ALL[..])),
        );
        for (pointer, kinds) in places {
            let Some((project, id)) = document.pointer(&pointer).and_then(parts) else {
                continue;
            };
            if !self.tree.projects.contains_key(project) {
                // The item's own project has been reported already.
                if document["project"] != project {
                    self.add(format!("{at}{pointer}"), undeclared(project));
                }
            } else if at.is_empty() && document["project"] == project && !self.resolves(id, kinds) {
                let what = if let [kind] = kinds {
                    kind.noun()
                } else {
                    "item"
                };
                let message = format!(
                    "the {what} `{}` has no file; add it, or correct the reference",
                    clip(id, 80)
                );
                // Real trees cite RFCs that were never written, and the Standard lets a relationship dangle.
                let tolerated = pointer == "/context/rfc" || pointer.starts_with("/relationships");
                let level = if tolerated {
                    Finding::warning
                } else {
                    Finding::error
                };
                self.add(pointer, level("plan/missing-reference", message));
            }
        }
    }

    fn resolves(&self, id: &str, kinds: &[ItemKind]) -> bool {
        kinds.iter().any(|kind| self.tree.has(*kind, id))
            || (kinds == [ItemKind::Rfc]
                && self.item.kind == ItemKind::Task
                && id.ends_with(NO_RFC))
    }

    fn mirrors(&mut self) {
        let item = self.item;
        for (index, relationship) in item.list("/relationships").iter().enumerate() {
            let wanted = relationship["type"].as_str().and_then(inverse);
            let (Some(wanted), Some((_, id))) = (wanted, parts(&relationship["target"])) else {
                continue;
            };
            let mirrors = |other: &Value| {
                other["type"] == wanted && other["target"]["id"] == item.id.as_str()
            };
            let targets: Vec<_> = self.tree.named(id).collect();
            if !targets.is_empty()
                && !targets
                    .iter()
                    .any(|target| target.list("/relationships").iter().any(mirrors))
            {
                let message = format!(
                    "`{id}` lacks the other side of this relationship; give it `{wanted}` with the target `{}`",
                    item.id
                );
                self.add(
                    format!("/relationships/{index}"),
                    Finding::error("plan/relationship-mirror", message),
                );
            }
        }
    }

    /// A plan's tasks and the nodes of its graph must be the same.
    fn tasks(&mut self) {
        let plan = self.item;
        let nodes: HashSet<_> = plan.nodes().collect();
        let mut tasks = HashSet::new();
        let mismatch = |id: &str, complaint: &str| {
            Finding::error(
                "plan/tasks-match-dag",
                format!("`{}` {complaint}", clip(id, 80)),
            )
        };
        for (index, task) in plan.list("/tasks").iter().enumerate() {
            let at = format!("/tasks/{index}");
            self.id_pattern(&at, task);
            self.references(&at, task);
            let Some(id) = task["id"].as_str() else {
                continue;
            };
            if !tasks.insert(id) {
                self.add(at, mismatch(id, "is the id of two tasks; renumber one"));
            } else if !nodes.contains(id) {
                self.add(
                    at,
                    mismatch(
                        id,
                        "is not in `task_dag.nodes`; add it there, or remove the task",
                    ),
                );
            } else if let Some(other) = self
                .tree
                .named(id)
                .find(|other| self.awaits_decision() && !is_copy(other, task))
            {
                let message = format!(
                    "`{id}` is already the id of {}, so approval would not create this task; renumber it",
                    other.path()
                );
                self.add(at, Finding::error("plan/duplicate-id", message));
            } else if plan.status() == "approved" && !self.tree.has(ItemKind::Task, id) {
                let message = format!(
                    "the task `{id}` has no file; `yoke rfc approve {}`, or an approved pull request, creates it",
                    plan.id
                );
                self.add(at, Finding::warning("plan/missing-reference", message));
            }
        }
        for (index, node) in plan.list("/task_dag/nodes").iter().enumerate() {
            let at = format!("/task_dag/nodes/{index}");
            match parts(node) {
                Some((_, id)) if !tasks.contains(id) => self.add(
                    at,
                    mismatch(id, "is not in `tasks`; add the task, or remove the node"),
                ),
                Some((key, _))
                    if key != plan.project() && !self.tree.projects.contains_key(key) =>
                {
                    self.add(at, undeclared(key))
                }
                _ => {}
            }
        }
        for id in plan
            .edges()
            .flat_map(<[&str; 2]>::from)
            .filter(|id| !nodes.contains(id))
            .collect::<BTreeSet<_>>()
        {
            self.add(
                "/task_dag/edges",
                mismatch(
                    id,
                    "is in an edge but is no node; correct or remove the edge",
                ),
            );
        }
    }

    fn awaits_decision(&self) -> bool {
        matches!(self.item.status(), "drafting" | "gate-pending")
    }

    fn order(&mut self) {
        let plan = self.item;
        for cycle in Dag::new(plan.edges()).cycles() {
            let message = format!(
                "the edges form a cycle through {}; remove one of them",
                clip(&cycle.join(", "), 300)
            );
            self.add(
                "/task_dag/edges",
                Finding::error("plan/dag-acyclic", message),
            );
        }
        if self.awaits_decision() {
            for (file, one, other) in dag::unordered(plan) {
                let message = format!(
                    "`{one}` and `{other}` both touch `{file}` in no set order; `yoke rfc plan {}` adds the edge",
                    plan.path()
                );
                self.add(
                    "/task_dag/edges",
                    Finding::warning("plan/overlap-edge", message),
                );
            }
        }
    }
}

/// Whether `item` is the task that a plan's `copy` describes.
fn is_copy(item: &Item, copy: &Value) -> bool {
    item.kind == ItemKind::Task && item.value["title"] == copy["title"]
}

/// A reference's project and id.
fn parts(reference: &Value) -> Option<(&str, &str)> {
    reference["project"].as_str().zip(reference["id"].as_str())
}

pub(super) fn undeclared(key: &str) -> Finding {
    let key = clip(key, 80);
    Finding::error(
        "plan/cross-project-ref",
        format!(
            "the project `{key}` is not declared; add .cloverleaf/projects/{key}.json, or correct the key"
        ),
    )
}
