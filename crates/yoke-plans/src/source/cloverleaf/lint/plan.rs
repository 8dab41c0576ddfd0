//! The rules for a plan: its tasks and its graph must agree, and give an order.

use super::Lint;
use crate::source::cloverleaf::dag::{self, Dag, Unordered};
use crate::source::cloverleaf::{Fields, ItemFile, ItemKind, ItemStatus};
use std::collections::{BTreeSet, HashSet};
use yoke_core::domain::text::clip;
use yoke_core::domain::{Finding, Severity};
use yoke_core::{message, rules};

const EDGES: &str = "/task_dag/edges";

impl Lint<'_> {
    pub(super) fn plan(&mut self) {
        let plan = self.item.fields();
        let nodes: HashSet<_> = plan.nodes().collect();
        let mut tasks = HashSet::new();
        for (index, task) in plan.tasks().enumerate() {
            let at = format!("/tasks/{index}");
            self.id_pattern(&at, task);
            self.references(&at, task);
            if self.awaits_decision() {
                self.scope(&at, task);
            }
            let Some(id) = task.id() else { continue };
            if !tasks.insert(id) {
                let message = message!(
                    "cloverleaf-task-twice",
                    "`{id}` is the id of two tasks; renumber one",
                    id = clip(id, 80)
                );
                self.report(&at, rules::PLAN_TASKS_MATCH_DAG, message);
            } else if !nodes.contains(id) {
                let message = message!(
                    "cloverleaf-task-without-node",
                    "`{id}` is not in `task_dag.nodes`; add it there, or remove the task",
                    id = clip(id, 80)
                );
                self.report(&at, rules::PLAN_TASKS_MATCH_DAG, message);
            } else {
                self.task_file(&at, id, task);
            }
        }
        self.nodes(&tasks);
        self.edges(&nodes);
        self.order();
    }

    fn awaits_decision(&self) -> bool {
        matches!(
            self.item.known_status(),
            Some(ItemStatus::Drafting | ItemStatus::GatePending)
        )
    }

    /// Approval must be able to create the task, and must have done so.
    fn task_file(&mut self, at: &str, id: &str, copy: Fields) {
        if self.awaits_decision()
            && let Some(other) = self.tree.named(id).find(|other| !is_made_from(other, copy))
        {
            let message = message!(
                "cloverleaf-task-id-taken",
                "`{id}` is already the id of {other}, so approval would not create this task; renumber it",
                id,
                other = other.path()
            );
            self.report(at, rules::PLAN_DUPLICATE_ID, message);
        }
        if self.item.known_status() == Some(ItemStatus::Approved)
            && !self.tree.has(ItemKind::Task, id)
        {
            let message = message!(
                "cloverleaf-task-not-created",
                "the task `{id}` has no file; `yoke rfc approve {plan}`, or an approved pull request, creates it",
                id,
                plan = self.item.id
            );
            self.add(
                at,
                Finding::new(rules::PLAN_MISSING_REFERENCE, message)
                    .with_severity(Severity::Warning),
            );
        }
    }

    fn nodes(&mut self, tasks: &HashSet<&str>) {
        let plan = self.item;
        for index in 0..plan.fields().list("/task_dag/nodes").len() {
            let at = format!("/task_dag/nodes/{index}");
            let Some(node) = plan.fields().reference(&at) else {
                continue;
            };
            if !tasks.contains(node.id) {
                let message = message!(
                    "cloverleaf-node-without-task",
                    "`{id}` is not in `tasks`; add the task, or remove the node",
                    id = clip(node.id, 80)
                );
                self.report(&at, rules::PLAN_TASKS_MATCH_DAG, message);
            } else if node.project != plan.project() {
                self.require_project(&at, node.project);
            }
        }
    }

    fn edges(&mut self, nodes: &HashSet<&str>) {
        let ends: BTreeSet<_> = self
            .item
            .fields()
            .edges()
            .flat_map(|edge| [edge.first, edge.then])
            .collect();
        for id in ends.into_iter().filter(|id| !nodes.contains(id)) {
            let message = message!(
                "cloverleaf-edge-without-node",
                "`{id}` is in an edge but is no node; correct or remove the edge",
                id = clip(id, 80)
            );
            self.report(EDGES, rules::PLAN_TASKS_MATCH_DAG, message);
        }
    }

    fn order(&mut self) {
        let plan = self.item;
        for cycle in Dag::new(plan.fields().edges()).cycles() {
            let message = message!(
                "cloverleaf-cycle",
                "the edges form a cycle through {tasks}; remove one of them",
                tasks = clip(&cycle.join(", "), 300)
            );
            self.report(EDGES, rules::PLAN_DAG_ACYCLIC, message);
        }
        // Once it is decided, its tasks have files of their own, and those are compared.
        if !self.awaits_decision() {
            return;
        }
        for Unordered { file, one, other } in dag::unordered(plan.fields()) {
            let message = message!(
                "cloverleaf-unordered",
                "`{one}` and `{other}` both touch `{file}` in no set order; `yoke rfc plan {plan}` adds the edge",
                one,
                other,
                file,
                plan = plan.path()
            );
            self.report(EDGES, rules::PLAN_OVERLAP_EDGE, message);
        }
    }
}

/// Whether `item` is the task that a plan's `copy` describes.
fn is_made_from(item: &ItemFile, copy: Fields) -> bool {
    item.kind == ItemKind::Task && item.fields().get("/title") == copy.get("/title")
}
