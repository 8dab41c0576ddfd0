//! New RFCs, spikes and tasks.

use super::ids::{Ids, find};
use crate::source::cloverleaf::rules::{NO_RFC, inverse};
use crate::source::cloverleaf::{Item, ItemKind, classes, normal_path, reference};
use crate::trail::draft::{Actor, Draft};
use crate::work::{Class, Writes};
use anyhow::{Result, bail};
use jiff::Timestamp;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use yoke_core::change::Snapshot;
use yoke_core::policy::security::SecurityPaths;

/// How many of the decisions to revise it an RFC or a plan has answered.
pub const REVISIONS: &str = "/extensions/yoke.revisions";

pub struct Created {
    pub item: Item,
    pub writes: Writes,
}

#[derive(Clone, Debug, Default)]
pub struct NewRfc {
    pub project: Option<String>,
    pub title: String,
    /// Each of the next three falls back on the title.
    pub problem: Option<String>,
    pub solution: Option<String>,
    pub criteria: Vec<String>,
    pub unknowns: Vec<String>,
    pub out_of_scope: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct NewSpike {
    pub rfc: String,
    pub question: String,
    /// `research`, `prototype` or `benchmark`.
    pub method: String,
}

#[derive(Clone, Debug, Default)]
pub struct NewTask {
    pub project: Option<String>,
    pub rfc: Option<String>,
    pub title: String,
    /// Falls back on the title.
    pub criteria: Vec<String>,
    pub done: Vec<String>,
    pub files: Vec<String>,
    /// `None` is inferred.
    pub risk: Option<Class>,
    pub security: Option<Class>,
    pub needs: Vec<String>,
    pub supersedes: Vec<String>,
}

pub fn new_rfc(files: &Snapshot, new: &NewRfc, owner: &Actor) -> Result<Created> {
    let mut draft = Draft::new(files, None, Timestamp::now());
    let mut ids = Ids::open(files, &mut draft, new.project.as_deref())?;
    let mut rfc = rfc_content(new)?;
    let id = fill_identity(&mut rfc, ItemKind::Rfc, &mut ids, owner);
    finish(files, draft, Item::new(ItemKind::Rfc, &id, rfc))
}

/// Replaces the RFC's content, and nothing else in its file. A rejected one goes back to `drafting`.
pub fn rewrite_rfc(
    files: &Snapshot,
    mut rfc: Item,
    new: &NewRfc,
    revisions: u64,
) -> Result<Created> {
    check_rewritable(&rfc)?;
    let mut draft = Draft::new(files, None, Timestamp::now());
    draft.step(&mut rfc, "drafting", &Actor::yoke(), "rewritten")?;
    for (key, value) in rfc_content(new)?.as_object().into_iter().flatten() {
        rfc.set(&format!("/{key}"), value.clone())?;
    }
    if revisions > 0 {
        rfc.set(REVISIONS, revisions)?;
    }
    finish(files, draft, rfc)
}

pub fn check_rewritable(rfc: &Item) -> Result<()> {
    match rfc.status() {
        "drafting" | "spike-in-flight" | "planning" | "rejected" => Ok(()),
        "gate-pending" => bail!(
            "{0} waits for a person; send it back first, with `yoke rfc revise {0}`",
            rfc.id
        ),
        status => bail!(
            "{} is {status}, and cannot be rewritten; start another RFC",
            rfc.id
        ),
    }
}

fn rfc_content(new: &NewRfc) -> Result<Value> {
    let title = title(&new.title)?;
    Ok(json!({
        "title": title,
        "problem": new.problem.as_deref().unwrap_or(title),
        "solution": new.solution.as_deref().unwrap_or(title),
        "unknowns": new.unknowns,
        "acceptance_criteria": or_else(&new.criteria, title),
        "out_of_scope": new.out_of_scope,
    }))
}

/// The RFC moves to `spike-in-flight` if it is being drafted.
pub fn new_spike(files: &Snapshot, new: &NewSpike, owner: &Actor) -> Result<Created> {
    let mut rfc = open_rfc(files, &new.rfc)?;
    let mut draft = Draft::new(files, None, Timestamp::now());
    let mut ids = Ids::open(files, &mut draft, Some(rfc.project()))?;
    let question = title(&new.question)?;
    let mut spike = json!({"title": question, "parent_rfc": reference(rfc.project(), &rfc.id), "question": question, "method": new.method});
    let id = fill_identity(&mut spike, ItemKind::Spike, &mut ids, owner);
    // As Yoke, since the gate refuses a pull request whose events speak for a person.
    draft.step(
        &mut rfc,
        "spike-in-flight",
        &Actor::yoke(),
        &format!("spike {id}"),
    )?;
    finish(files, draft, Item::new(ItemKind::Spike, &id, spike))
}

/// The tasks that it needs or supersedes get the other side of the relationship.
pub fn new_task(files: &Snapshot, new: &NewTask, owner: &Actor) -> Result<Created> {
    let rfc = new
        .rfc
        .as_deref()
        .map(|id| open_rfc(files, id))
        .transpose()?;
    let mut draft = Draft::new(files, None, Timestamp::now());
    let mut ids = Ids::open(
        files,
        &mut draft,
        new.project.as_deref().or(rfc.as_ref().map(Item::project)),
    )?;
    let cited = match &rfc {
        Some(rfc) => reference(rfc.project(), &rfc.id),
        None => reference(&ids.project, &format!("{}{NO_RFC}", ids.project)),
    };
    let title = title(&new.title)?;
    let mut task = json!({"title": title, "acceptance_criteria": or_else(&new.criteria, title)});
    let scope: BTreeSet<_> = scope_paths(&new.files)?.into_iter().collect();
    let given = [
        (
            "definition_of_done",
            (!new.done.is_empty()).then(|| json!(new.done)),
        ),
        (
            "scope",
            (!scope.is_empty()).then(|| json!({"files_touched": scope})),
        ),
        ("risk_class", new.risk.map(|class| json!(class))),
        ("security_class", new.security.map(|class| json!(class))),
    ];
    given
        .into_iter()
        .filter_map(|(key, value)| Some((key, value?)))
        .for_each(|(key, value)| task[key] = value);
    let id = fill_identity(&mut task, ItemKind::Task, &mut ids, owner);
    fill_task(&mut task, &cited, &SecurityPaths::load(files)?);
    let mut task = Item::new(ItemKind::Task, &id, task);
    for (relationship, others) in [
        ("is_blocked_by", &new.needs),
        ("supersedes", &new.supersedes),
    ] {
        for other in others {
            let found = find(files, &[ItemKind::Task], other)?;
            let mut other = draft.item(ItemKind::Task, &found.id).unwrap_or(found);
            relate(&mut task, relationship, &other)?;
            relate(
                &mut other,
                inverse(relationship).unwrap_or(relationship),
                &task,
            )?;
            draft.save(&other)?;
        }
    }
    finish(files, draft, task)
}

/// Gives a document the fields that every item has, first, unless it has them; and gives its id.
pub(super) fn fill_identity(
    document: &mut Value,
    kind: ItemKind,
    ids: &mut Ids,
    owner: &Actor,
) -> String {
    let id = document["id"]
        .as_str()
        .map_or_else(|| ids.take(), str::to_owned);
    let fields = [
        ("id", json!(id)),
        ("type", json!(kind)),
        ("status", json!(kind.initial())),
        ("owner", json!(owner)),
        ("project", json!(ids.project)),
    ];
    if let Some(object) = document.as_object_mut() {
        for (index, (key, value)) in fields.into_iter().enumerate() {
            if !object.contains_key(key) {
                object.shift_insert(index, key.to_owned(), value);
            }
        }
    }
    id
}

/// Gives a task the other fields that it lacks, with its classes inferred.
pub(super) fn fill_task(task: &mut Value, rfc: &Value, patterns: &SecurityPaths) {
    let fields = [
        ("context", json!({"rfc": rfc})),
        (
            "definition_of_done",
            json!(["The acceptance criteria hold, and tests show it"]),
        ),
        ("risk_class", json!(classes::risk(task))),
        ("security_class", json!(classes::security(task, patterns))),
    ];
    if let Some(object) = task.as_object_mut() {
        for (key, value) in fields {
            object.entry(key).or_insert(value);
        }
    }
}

/// An RFC that can still take work.
pub(super) fn open_rfc(files: &Snapshot, id: &str) -> Result<Item> {
    let rfc = find(files, &[ItemKind::Rfc], id)?;
    if matches!(rfc.status(), "completed" | "abandoned") {
        bail!(
            "{} is {}, and takes no more work; start another with `yoke rfc new`",
            rfc.id,
            rfc.status()
        );
    }
    Ok(rfc)
}

/// Paths for a scope, which must lie in the repository.
pub fn scope_paths(paths: &[String]) -> Result<Vec<String>> {
    let normal = |written: &String| {
        let path = normal_path(written);
        if path.is_empty()
            || path == "."
            || path.starts_with('/')
            || path.split('/').any(|part| part == "..")
        {
            bail!(
                "`{written}` is no path in the repository; write it from the root, such as `src/app.rs`"
            );
        }
        Ok(path)
    };
    paths.iter().map(normal).collect()
}

fn relate(item: &mut Item, relationship: &str, target: &Item) -> Result<()> {
    let mut all = item.list("/relationships").to_vec();
    let new = json!({"type": relationship, "target": reference(target.project(), &target.id)});
    if !all.contains(&new) {
        all.push(new);
    }
    Ok(item.set("/relationships", all)?)
}

fn title(text: &str) -> Result<&str> {
    if text.trim().is_empty() {
        bail!("the title is empty; say in a line what the work is");
    }
    Ok(text.trim())
}

fn or_else<'a>(list: &'a [String], fallback: &'a str) -> Vec<&'a str> {
    if list.is_empty() {
        vec![fallback]
    } else {
        list.iter().map(String::as_str).collect()
    }
}

pub(super) fn finish(files: &Snapshot, mut draft: Draft, item: Item) -> Result<Created> {
    draft.save(&item)?;
    Ok(Created {
        writes: super::checked(files, draft.finish())?,
        item,
    })
}
