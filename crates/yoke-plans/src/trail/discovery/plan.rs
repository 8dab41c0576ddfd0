//! Saving a plan: what its author left out is filled in, and tasks that share a file are put in order.

use super::create::{Created, finish, open_rfc};
use super::defaults::{fill, fill_identity, fill_task};
use super::ids::Ids;
use crate::source::cloverleaf::dag::{self, Dag};
use crate::source::cloverleaf::document::Document;
use crate::source::cloverleaf::schema::Schema;
use crate::source::cloverleaf::{Fields, Item, ItemFile, ItemKind, ItemStatus, Reference};
use crate::trail::draft::{Actor, Draft};
use anyhow::{Result, bail};
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};
use yoke_core::change::Snapshot;
use yoke_core::domain::text::clip;
use yoke_core::policy::security::SecurityPaths;

const EDGES: &str = "/task_dag/edges";

/// `source` is a whole plan, or as little as `{"tasks": [{"title": …, "acceptance_criteria": […]}]}`.
/// There, a task's `after` lists the ids or positions (from 1) of the tasks that must merge first.
pub fn save_plan(
    files: &Snapshot,
    source: &Document,
    rfc: Option<&str>,
    owner: &Actor,
) -> Result<Created> {
    let written = Fields(&source.value);
    let tasks = written.list("/tasks");
    if tasks.is_empty() || !tasks.iter().all(Value::is_object) {
        bail!(source.error_at(
            "/tasks",
            "a plan needs `tasks`: a list of one or more objects"
        ));
    }
    let Some(rfc) = rfc.or(written.text("/parent_rfc/id")) else {
        bail!(source.error_at("", "the plan names no RFC; pass --rfc, or add `parent_rfc`"));
    };
    let rfc = open_rfc(files, rfc)?;
    let mut draft = Draft::local(files);
    let ids = Ids::open(
        files,
        &mut draft,
        Some(written.project().unwrap_or(rfc.project())),
    )?;
    let mut plan = complete(files, source, ids, &rfc, owner)?;
    order(source, &mut plan)?;

    // Only decisions and the machine move a plan, never the file that is saved.
    let status = match Item::read(files, ItemKind::Plan, &plan.id)? {
        Some(saved) => saved.status(),
        None => ItemKind::Plan.initial(),
    };
    if matches!(status, ItemStatus::Approved | ItemStatus::Completed) {
        bail!(
            "{} is {status}, and cannot be saved over; leave out the ids to make a new plan",
            plan.id
        );
    }
    plan.set_status(status)?;
    draft.step(
        &mut plan,
        ItemStatus::Drafting,
        &Actor::yoke(),
        "saved again",
    )?;
    finish(files, draft, plan)
}

/// The plan with all that the Standard demands.
fn complete(
    files: &Snapshot,
    source: &Document,
    mut ids: Ids,
    rfc: &Item,
    owner: &Actor,
) -> Result<Item> {
    let written = Fields(&source.value);
    for id in written.tasks().chain([written]).filter_map(Fields::id) {
        ids.reserve(id);
    }
    let mut plan = source.value.clone();
    let id = fill_identity(&mut plan, ItemKind::Plan, &mut ids, owner);

    let patterns = SecurityPaths::load(files)?;
    let mut tasks = written.list("/tasks").to_vec();
    // A task that is whole already stays exactly as it was written.
    for task in tasks.iter_mut().filter(|task| !Schema::Task.accepts(task)) {
        fill_identity(task, ItemKind::Task, &mut ids, owner);
        fill_task(task, rfc.reference(), &patterns);
        fill(
            task,
            "parent",
            json!(Reference {
                project: &ids.project,
                id: &id
            }),
        );
    }
    let nodes: Vec<_> = tasks.iter().map(|task| node(Fields(task))).collect();
    let edges = take_after_edges(source, &mut tasks, &nodes)?;
    let graph = complete_graph(written.get("/task_dag"), nodes, edges);
    if let Some(plan) = plan.as_object_mut() {
        plan.insert("parent_rfc".into(), json!(rfc.reference()));
        plan.insert("tasks".into(), tasks.into());
        plan.insert("task_dag".into(), graph);
    }

    // With the author's text, so that a fault is shown at the author's line.
    let completed = Document {
        path: source.path.clone(),
        text: source.text.clone(),
        value: plan,
    };
    super::refuse(&completed.check(Schema::Plan))?;
    let file = if completed.value == source.value {
        ItemFile::parse(ItemKind::Plan, &id, completed.text)?
    } else {
        ItemFile::new(ItemKind::Plan, &id, completed.value)
    };
    Ok(file.into_item()?)
}

/// A task as the graph names it. What is malformed stays so, for the schema to report.
fn node(task: Fields) -> Value {
    json!({"project": task.get("/project"), "id": task.get("/id")})
}

fn complete_graph(written: Option<&Value>, nodes: Vec<Value>, more_edges: Vec<Value>) -> Value {
    let mut graph = written.cloned().unwrap_or_else(|| json!({}));
    fill(&mut graph, "nodes", nodes.into());
    fill(&mut graph, "edges", json!([]));
    if let Some(Value::Array(edges)) = graph.get_mut("edges") {
        let mut known: HashSet<_> = edges.iter().cloned().collect();
        edges.extend(
            more_edges
                .into_iter()
                .filter(|edge| known.insert(edge.clone())),
        );
    }
    graph
}

/// Takes `after` out of each task, and gives the edges that it meant.
fn take_after_edges(source: &Document, tasks: &mut [Value], nodes: &[Value]) -> Result<Vec<Value>> {
    let by_id: HashMap<_, _> = nodes.iter().map(|node| (Fields(node).id(), node)).collect();
    let mut edges = Vec::new();
    for (index, (task, node)) in tasks.iter_mut().zip(nodes).enumerate() {
        let after = match task
            .as_object_mut()
            .and_then(|task| task.shift_remove("after"))
        {
            Some(Value::Array(several)) => several,
            Some(one) => vec![one],
            None => continue,
        };
        for earlier in after {
            let first = match earlier.as_str() {
                Some(id) => by_id.get(&Some(id)).copied(),
                None => at_position(nodes, &earlier),
            };
            let Some(first) = first else {
                let problem = format!(
                    "`after` holds {}; give a task's id, or its position from 1",
                    clip(&earlier.to_string(), 60)
                );
                bail!(source.error_at(&format!("/tasks/{index}/after"), problem));
            };
            edges.push(json!({"from": first, "to": node}));
        }
    }
    Ok(edges)
}

/// Positions count from 1.
fn at_position<'a>(nodes: &'a [Value], position: &Value) -> Option<&'a Value> {
    let position = usize::try_from(position.as_u64()?).ok()?;
    nodes.get(position.checked_sub(1)?)
}

/// Adds the overlap edges, unless the plan would then have a cycle.
fn order(source: &Document, plan: &mut Item) -> Result<()> {
    let fields = plan.fields();
    let added = dag::overlap_edges(fields)?;
    if let Some(cycle) = Dag::new(fields.edges().chain(added.keys().copied()))
        .cycles()
        .first()
    {
        let cause = added.iter().find(|(edge, _)| {
            [edge.first, edge.then]
                .iter()
                .all(|id| cycle.binary_search(id).is_ok())
        });
        let remedy = match cause {
            Some((edge, file)) => format!(
                "{} goes before {}, since both touch `{file}`: reorder the tasks, or part their files",
                edge.first, edge.then
            ),
            None => "remove one of the edges".to_owned(),
        };
        bail!(source.error_at(
            EDGES,
            format!(
                "the tasks {} form a cycle; {remedy}",
                clip(&cycle.join(", "), 300)
            )
        ));
    }
    let nodes: HashMap<_, _> = fields.tasks().map(|task| (task.id(), node(task))).collect();
    let mut edges = fields.list(EDGES).to_vec();
    for edge in added.keys() {
        edges
            .push(json!({"from": nodes.get(&Some(edge.first)), "to": nodes.get(&Some(edge.then))}));
    }
    Ok(plan.set(EDGES, edges)?)
}
