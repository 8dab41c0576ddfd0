//! New RFCs, spikes and tasks.

use super::defaults::{fill_identity, fill_task};
use super::ids::{Ids, find};
use crate::source::cloverleaf::ItemStatus::{
    Abandoned, Completed, Drafting, GatePending, Planning, Rejected, SpikeInFlight,
};
use crate::source::cloverleaf::{Item, ItemKind, NO_RFC, Reference, Relation, normal_path};
use crate::trail::draft::{Actor, Draft};
use crate::work::{Class, Writes, scope};
use anyhow::{Result, bail};
use serde_json::{Map, Value, json};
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
    let mut draft = Draft::local(files);
    let mut ids = Ids::open(files, &mut draft, new.project.as_deref())?;
    let mut rfc = Value::Object(rfc_content(new)?);
    let id = fill_identity(&mut rfc, ItemKind::Rfc, &mut ids, owner);
    finish(files, draft, Item::new(ItemKind::Rfc, &id, rfc)?)
}

/// Replaces the RFC's content, and nothing else in its file. A rejected one goes back to `drafting`.
pub fn rewrite_rfc(
    files: &Snapshot,
    mut rfc: Item,
    new: &NewRfc,
    revisions: u64,
) -> Result<Created> {
    check_rewritable(&rfc)?;
    let mut draft = Draft::local(files);
    draft.step(&mut rfc, Drafting, &Actor::yoke(), "rewritten")?;
    for (key, value) in rfc_content(new)? {
        rfc.set(&format!("/{key}"), value)?;
    }
    if revisions > 0 {
        rfc.set(REVISIONS, revisions)?;
    }
    finish(files, draft, rfc)
}

pub fn check_rewritable(rfc: &Item) -> Result<()> {
    match rfc.status() {
        Drafting | SpikeInFlight | Planning | Rejected => Ok(()),
        GatePending => bail!(
            "{0} waits for a person; send it back first, with `yoke rfc revise {0}`",
            rfc.id
        ),
        status => bail!(
            "{} is {status}, and cannot be rewritten; start another RFC",
            rfc.id
        ),
    }
}

fn rfc_content(new: &NewRfc) -> Result<Map<String, Value>> {
    let title = title(&new.title)?;
    let fields = [
        ("title", json!(title)),
        ("problem", json!(new.problem.as_deref().unwrap_or(title))),
        ("solution", json!(new.solution.as_deref().unwrap_or(title))),
        ("unknowns", json!(new.unknowns)),
        (
            "acceptance_criteria",
            criteria_or_title(&new.criteria, title),
        ),
        ("out_of_scope", json!(new.out_of_scope)),
    ];
    Ok(fields
        .into_iter()
        .map(|(key, value)| (key.to_owned(), value))
        .collect())
}

/// The RFC moves to `spike-in-flight` if it is being drafted.
pub fn new_spike(files: &Snapshot, new: &NewSpike, owner: &Actor) -> Result<Created> {
    let mut rfc = open_rfc(files, &new.rfc)?;
    let mut draft = Draft::local(files);
    let mut ids = Ids::open(files, &mut draft, Some(rfc.project()))?;
    let question = title(&new.question)?;
    let mut spike = json!({
        "title": question,
        "parent_rfc": rfc.reference(),
        "question": question,
        "method": new.method,
    });
    let id = fill_identity(&mut spike, ItemKind::Spike, &mut ids, owner);
    // As Yoke, since the gate refuses a pull request whose events speak for a person.
    draft.step(
        &mut rfc,
        SpikeInFlight,
        &Actor::yoke(),
        &format!("spike {id}"),
    )?;
    finish(files, draft, Item::new(ItemKind::Spike, &id, spike)?)
}

/// The tasks that it needs or supersedes get the other side of the relationship.
pub fn new_task(files: &Snapshot, new: &NewTask, owner: &Actor) -> Result<Created> {
    let rfc = match &new.rfc {
        Some(id) => Some(rfc_for_task(files, id)?),
        None => None,
    };
    let mut draft = Draft::local(files);
    let project = new
        .project
        .as_deref()
        .or(rfc.as_ref().map(|rfc| rfc.project()));
    let mut ids = Ids::open(files, &mut draft, project)?;
    let mut task = task_content(new)?;
    let id = fill_identity(&mut task, ItemKind::Task, &mut ids, owner);
    let placeholder = format!("{}{NO_RFC}", ids.project);
    let cited = match &rfc {
        Some(rfc) => rfc.reference(),
        None => Reference {
            project: &ids.project,
            id: &placeholder,
        },
    };
    fill_task(&mut task, cited, &SecurityPaths::load(files)?);

    let mut task = Item::new(ItemKind::Task, &id, task)?;
    for (relation, others) in [
        (Relation::IsBlockedBy, &new.needs),
        (Relation::Supersedes, &new.supersedes),
    ] {
        for other in others {
            let found = find(files, &[ItemKind::Task], other)?;
            // A task that is named twice has its first relationship in the draft already.
            let mut other = draft.item(ItemKind::Task, &found.id).unwrap_or(found);
            relate(&mut task, relation, &other)?;
            relate(&mut other, relation.inverse(), &task)?;
            draft.save(&other)?;
        }
    }
    finish(files, draft, task)
}

/// The fields that the user gave.
fn task_content(new: &NewTask) -> Result<Value> {
    let title = title(&new.title)?;
    let scope: BTreeSet<_> = scope_paths(&new.files)?.into_iter().collect();
    let mut task = Map::new();
    task.insert("title".into(), json!(title));
    task.insert(
        "acceptance_criteria".into(),
        criteria_or_title(&new.criteria, title),
    );
    if !new.done.is_empty() {
        task.insert("definition_of_done".into(), json!(new.done));
    }
    if !scope.is_empty() {
        task.insert("scope".into(), json!({"files_touched": scope}));
    }
    if let Some(class) = new.risk {
        task.insert("risk_class".into(), json!(class));
    }
    if let Some(class) = new.security {
        task.insert("security_class".into(), json!(class));
    }
    Ok(Value::Object(task))
}

/// A hotfix is a task under an RFC that has been delivered.
fn rfc_for_task(files: &Snapshot, id: &str) -> Result<Item> {
    let rfc = find(files, &[ItemKind::Rfc], id)?;
    if rfc.status() == Completed {
        return Ok(rfc);
    }
    open_rfc(files, id)
}

/// An RFC that can still take work.
pub(super) fn open_rfc(files: &Snapshot, id: &str) -> Result<Item> {
    let rfc = find(files, &[ItemKind::Rfc], id)?;
    if matches!(rfc.status(), Completed | Abandoned) {
        bail!(
            "{} is {}, and takes no more work; start another with `yoke rfc new`",
            rfc.id,
            rfc.status()
        );
    }
    Ok(rfc)
}

/// Entries for a scope as they are stored. They must lie in the repository, and be understood.
pub fn scope_paths(paths: &[String]) -> Result<Vec<String>> {
    paths.iter().map(|written| scope_path(written)).collect()
}

/// One of [`scope_paths`].
pub fn scope_path(written: &str) -> Result<String> {
    let mut path = normal_path(written);
    // `/dir/` and `/dir/**` are how other tools anchor a folder at the root. Any other path with a
    // slash before it is more likely one of this machine.
    if written.trim().ends_with('/') || path.ends_with("/**") {
        path = path.trim_start_matches('/').to_owned();
    }
    if scope::normal(&path).is_empty()
        || path.starts_with('/')
        || path.split('/').any(|part| part == "..")
    {
        bail!(
            "`{written}` is no path in the repository; write it from the root, such as `src/app.rs`"
        );
    }
    if let Err(error) = scope::check_spelling(&path) {
        bail!("{}", error.problem);
    }
    Ok(path)
}

fn relate(item: &mut Item, relation: Relation, target: &Item) -> Result<()> {
    let mut all = item.fields().list("/relationships").to_vec();
    let new = json!({"type": relation, "target": target.reference()});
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

fn criteria_or_title(criteria: &[String], title: &str) -> Value {
    if criteria.is_empty() {
        json!([title])
    } else {
        json!(criteria)
    }
}

pub(super) fn finish(files: &Snapshot, mut draft: Draft, item: Item) -> Result<Created> {
    draft.save(&item)?;
    Ok(Created {
        writes: super::checked(files, draft.finish())?,
        item,
    })
}

#[cfg(test)]
mod tests {
    use super::scope_path;

    #[test]
    fn a_folder_may_be_spelt_as_other_tools_do() {
        for (written, stored) in [
            ("dir/", "dir"),
            ("/dir/", "dir"),
            ("/dir/**", "dir/**"),
            ("./dir/**", "dir/**"),
            ("a/*/", "a/*/**"),
        ] {
            assert_eq!(scope_path(written).unwrap(), stored);
        }
        for written in [
            "/etc/hosts",
            "../a",
            ".",
            "./",
            "/",
            "",
            "!dir/**",
            "dir/{a,b",
        ] {
            assert!(scope_path(written).is_err(), "{written}");
        }
    }
}
