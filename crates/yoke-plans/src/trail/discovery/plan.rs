//! Saving a plan: what its author left out is filled in, and tasks that share a file are put in order.

use super::create::{Created, fill_identity, fill_task, finish, open_rfc};
use super::ids::Ids;
use crate::source::cloverleaf::dag::{self, Dag};
use crate::source::cloverleaf::document::Document;
use crate::source::cloverleaf::json_text::Lines;
use crate::source::cloverleaf::schema::Schema;
use crate::source::cloverleaf::{Item, ItemKind, reference};
use crate::trail::draft::{Actor, Draft};
use anyhow::{Result, bail};
use jiff::Timestamp;
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};
use yoke_core::change::Snapshot;
use yoke_core::domain::text::clip;
use yoke_core::input::InputError;
use yoke_core::policy::security::SecurityPaths;

/// `source` is a whole plan, or as little as `{"tasks": [{"title": …, "acceptance_criteria": […]}]}`.
/// There, a task's `after` lists the ids or positions (from 1) of the tasks that must merge first.
pub fn save_plan(
    files: &Snapshot,
    source: &Document,
    rfc: Option<&str>,
    owner: &Actor,
) -> Result<Created> {
    let tasks = source.value["tasks"]
        .as_array()
        .filter(|tasks| !tasks.is_empty() && tasks.iter().all(Value::is_object));
    if tasks.is_none() {
        return Err(problem(
            source,
            "/tasks",
            "a plan needs `tasks`: a list of one or more objects".into(),
        ));
    }
    let Some(rfc) = rfc.or(source.value["parent_rfc"]["id"].as_str()) else {
        return Err(problem(
            source,
            "",
            "the plan names no RFC; pass --rfc, or add `parent_rfc`".into(),
        ));
    };
    let mut draft = Draft::new(files, None, Timestamp::now());
    let (id, filled) = fill(files, &mut draft, source, &open_rfc(files, rfc)?, owner)?;
    let whole = filled == source.value;
    let filled = Document {
        path: source.path.clone(),
        text: source.text.clone(),
        value: filled,
    };
    super::refuse(&filled.check(Schema::Plan))?;
    let mut plan = if whole {
        Item::parse(ItemKind::Plan, &id, filled.text)?
    } else {
        Item::new(ItemKind::Plan, &id, filled.value)
    };
    order(source, &mut plan)?;
    // Only decisions and the machine move a plan, never the file that is saved.
    let saved = Item::read(files, ItemKind::Plan, &id)?;
    let status = saved
        .as_ref()
        .map_or(ItemKind::Plan.initial(), Item::status);
    if matches!(status, "approved" | "completed") {
        bail!("{id} is {status}, and cannot be saved over; leave out the ids to make a new plan");
    }
    plan.set("/status", status)?;
    draft.step(&mut plan, "drafting", &Actor::yoke(), "saved again")?;
    finish(files, draft, plan)
}

fn fill(
    files: &Snapshot,
    draft: &mut Draft,
    source: &Document,
    rfc: &Item,
    owner: &Actor,
) -> Result<(String, Value)> {
    let mut plan = source.value.clone();
    let mut tasks = plan["tasks"].as_array().cloned().unwrap_or_default();
    let mut ids = Ids::open(
        files,
        draft,
        Some(plan["project"].as_str().unwrap_or(rfc.project())),
    )?;
    tasks
        .iter()
        .chain([&plan])
        .filter_map(|item| item["id"].as_str())
        .for_each(|id| ids.reserve(id));
    let id = fill_identity(&mut plan, ItemKind::Plan, &mut ids, owner);
    let (patterns, cited) = (
        SecurityPaths::load(files)?,
        reference(rfc.project(), &rfc.id),
    );
    let mut nodes = Vec::new();
    for task in &mut tasks {
        // A task that is whole already stays exactly as it was written.
        if !Schema::Task.check(task).is_empty() {
            fill_identity(task, ItemKind::Task, &mut ids, owner);
            fill_task(task, &cited, &patterns);
            if task.get("parent").is_none() {
                task["parent"] = reference(&ids.project, &id);
            }
        }
        nodes.push(json!({"project": task["project"], "id": task["id"]}));
    }
    let declared = after_edges(source, &mut tasks, &nodes)?;
    plan["parent_rfc"] = cited;
    plan["tasks"] = tasks.into();
    if plan["task_dag"].is_null() {
        plan["task_dag"] = json!({});
    }
    if let Some(graph) = plan["task_dag"].as_object_mut() {
        graph.entry("nodes").or_insert(nodes.into());
        if let Some(edges) = graph.entry("edges").or_insert(json!([])).as_array_mut() {
            let mut known: HashSet<_> = edges.iter().cloned().collect();
            edges.extend(
                declared
                    .into_iter()
                    .filter(|edge| known.insert(edge.clone())),
            );
        }
    }
    Ok((id, plan))
}

/// Takes `after` out of each task, and gives the edges that it stood for.
fn after_edges(source: &Document, tasks: &mut [Value], nodes: &[Value]) -> Result<Vec<Value>> {
    let by_id: HashMap<_, _> = nodes.iter().map(|node| (&node["id"], node)).collect();
    let mut edges = Vec::new();
    for (index, (task, node)) in tasks.iter_mut().zip(nodes).enumerate() {
        let Some(after) = task
            .as_object_mut()
            .and_then(|task| task.shift_remove("after"))
        else {
            continue;
        };
        for earlier in after
            .as_array()
            .map_or(std::slice::from_ref(&after), Vec::as_slice)
        {
            let by_position =
                || nodes.get(usize::try_from(earlier.as_u64()?).ok()?.checked_sub(1)?);
            let Some(first) = by_id.get(earlier).copied().or_else(by_position) else {
                let message = format!(
                    "`after` holds {}; give a task's id, or its position from 1",
                    clip(&earlier.to_string(), 60)
                );
                return Err(problem(source, &format!("/tasks/{index}/after"), message));
            };
            edges.push(json!({"from": first, "to": node}));
        }
    }
    Ok(edges)
}

/// Adds the overlap edges, unless the plan would then have a cycle.
fn order(source: &Document, plan: &mut Item) -> Result<()> {
    let added = dag::overlap_edges(plan)?;
    if let Some(cycle) = Dag::new(plan.edges().chain(added.keys().copied()))
        .cycles()
        .first()
    {
        let inside = |id| cycle.binary_search(id).is_ok();
        let remedy = match added
            .iter()
            .find(|((first, then), _)| inside(first) && inside(then))
        {
            Some(((first, then), file)) => {
                format!(
                    "{first} goes before {then}, since both touch `{file}`: reorder the tasks, or part their files"
                )
            }
            None => "remove one of the edges".to_owned(),
        };
        return Err(problem(
            source,
            "/task_dag/edges",
            format!(
                "the tasks {} form a cycle; {remedy}",
                clip(&cycle.join(", "), 300)
            ),
        ));
    }
    let tasks = plan.list("/tasks").iter();
    let nodes: HashMap<_, _> = tasks
        .map(|task| {
            (
                task["id"].as_str(),
                json!({"project": task["project"], "id": task["id"]}),
            )
        })
        .collect();
    let new = added.keys().map(
        |(first, then)| json!({"from": nodes.get(&Some(*first)), "to": nodes.get(&Some(*then))}),
    );
    let edges: Vec<_> = plan
        .list("/task_dag/edges")
        .iter()
        .cloned()
        .chain(new)
        .collect();
    Ok(plan.set("/task_dag/edges", edges)?)
}

fn problem(source: &Document, pointer: &str, message: String) -> anyhow::Error {
    InputError::new(
        &source.path,
        Some(Lines::new(&source.text).of(pointer)),
        message,
    )
    .into()
}
