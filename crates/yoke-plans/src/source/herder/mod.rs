//! Herder plans, format V2: a folder of Markdown plans under an index.

mod contract;
mod dependencies;
mod edit;
mod files;
mod index;
mod page;
mod parts;
mod place;
mod plan;
pub mod reports;
mod revise;

pub(crate) use edit::mark_done;
pub use edit::{set_status, statuses};
pub use index::Status;
pub use parts::next_number;
pub use place::{Initialised, Place};
pub use plan::Body;
pub use revise::{Revised, Revision, revise};

use crate::work::graph::Graph;
use crate::work::problems::some_of;
use crate::work::{Class, Flaw, Problems, Source, WorkItem};
use anyhow::{Context, Result};
use contract::Toolchain;
use files::Listing;
use index::{Column, Entry, Index};
use rayon::prelude::*;
use serde_json::json;
use std::collections::{HashMap, HashSet};
use yoke_core::change::Snapshot;
use yoke_core::domain::Severity;
use yoke_core::input;

pub const INDEX: &str = "README.md";
pub const CONTEXT: &str = "CONTEXT.md";
/// The size limit of a plan and of the context. A plan of the advised length has about 10 KiB.
pub const MAX_PLAN: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Plan {
    pub id: String,
    /// Its file, or the index if it has none.
    pub path: String,
    pub title: String,
    pub status: Status,
    pub reason: String,
    /// Its line in the index.
    pub line: u32,
    /// What the index or the file says; in a valid folder they agree.
    pub needs: Vec<String>,
    /// `None` if the file is missing, unreadable or V1.
    pub body: Option<Body>,
}

#[derive(Clone, Debug, Default)]
pub struct Folder {
    pub dir: String,
    /// In the order of the index.
    pub plans: Vec<Plan>,
    pub context: Option<String>,
    pub problems: Problems,
    /// The ids of plan files that the index does not give, also when it cannot be read.
    pub unindexed: Vec<String>,
}

impl Folder {
    /// Reads and validates the plans in `dir`. `None` if it has neither an index nor a plan.
    pub fn load(files: &Snapshot, dir: &str) -> Result<Option<Self>> {
        let listing = Listing::of(files, dir)?;
        let mut folder = Self {
            dir: dir.to_owned(),
            ..Self::default()
        };
        let index_path = folder.index_path();
        if listing.ids().next().is_none() && !files.exists(&index_path) {
            return Ok(None);
        }
        let problems = &mut folder.problems;
        let text = problems
            .about(&index_path, None)
            .caught("plan/index", files.text(&index_path))?;
        if text == Some(None) {
            problems.error(
                "plan/index",
                0,
                "the index is missing; run `yoke plan init`, and add a row for each plan",
            );
        }
        let Some(index) = text
            .flatten()
            .and_then(|text| Index::read(&index_path, &text, problems))
        else {
            folder.unindexed = listing.ids().cloned().collect();
            return Ok(Some(folder));
        };
        let context_path = format!("{dir}/{CONTEXT}");
        folder.context = problems
            .about(&context_path, None)
            .caught("plan/file", text_of(files, &context_path))?
            .flatten();
        let shared = folder
            .context
            .as_deref()
            .map(|text| contract::shared(text, problems))
            .unwrap_or_default();
        let reader = Reader {
            files,
            listing: &listing,
            index: &index,
            index_path: &index_path,
            shared: &shared,
        };
        for (plan, found) in index
            .entries
            .par_iter()
            .map(|entry| reader.plan(entry))
            .collect::<Result<Vec<_>>>()?
        {
            folder.plans.push(plan);
            problems.list.extend(found.list);
        }
        folder.unindexed = listing.check(&folder.plans, problems);
        folder.check_order();
        Ok(Some(folder))
    }

    pub fn index_path(&self) -> String {
        format!("{}/{INDEX}", self.dir)
    }

    /// By its number, padded or not.
    pub fn plan(&self, id: &str) -> Option<&Plan> {
        let id = number(id)?;
        self.plans.iter().find(|plan| plan.id == id)
    }

    /// [`Folder::plan`], for a number that a person gave.
    pub fn require(&self, id: &str) -> Result<&Plan> {
        self.plan(id).with_context(|| {
            format!(
                "there is no plan {id} in {}; see `yoke plan graph`",
                self.dir
            )
        })
    }

    /// Its nodes are the positions in `plans`.
    pub fn graph(&self) -> Graph {
        Graph::new(
            self.plans
                .iter()
                .map(|plan| (plan.id.as_str(), &plan.needs[..])),
        )
    }

    pub fn items(&self) -> Vec<WorkItem> {
        self.plans.iter().map(Plan::item).collect()
    }

    pub(crate) fn flaws(&self) -> Vec<Flaw> {
        let plans: HashMap<_, _> = self.plans.iter().map(|plan| (&plan.id, plan)).collect();
        let errors = self
            .problems
            .list
            .iter()
            .filter(|problem| problem.is_error());
        let flaws = errors.filter_map(|problem| {
            let Some(id) = &problem.item else {
                let lost = if self.plans.is_empty() {
                    self.unindexed.clone()
                } else {
                    Vec::new()
                };
                return Some(problem.flaw(lost.clone(), !lost.is_empty()));
            };
            match plans.get(id) {
                // Nothing is held to a finished plan any more, and it owns no file.
                Some(plan) if plan.status.progress().is_finished() => None,
                plan => Some(problem.flaw(
                    vec![id.clone()],
                    plan.is_none_or(|plan| plan.body.is_none()),
                )),
            }
        });
        flaws.collect()
    }

    fn check_order(&mut self) {
        let path = self.index_path();
        let statuses: HashMap<_, _> = self
            .plans
            .iter()
            .map(|plan| (&plan.id, plan.status))
            .collect();
        for Plan {
            id,
            needs,
            line,
            status,
            ..
        } in self.plans.iter().filter(|plan| !plan.needs.is_empty())
        {
            let problems = self
                .problems
                .about(&path, Some(id))
                .named(&format!("plan {id}"));
            for need in needs {
                match statuses.get(need) {
                    _ if need == id => {
                        problems.error("plan/depends", *line, "it depends on itself; remove that")
                    }
                    None => {
                        let message = format!(
                            "it depends on {need}, which is not in the index; correct or remove it"
                        );
                        problems.error("plan/depends", *line, message);
                    }
                    Some(other) if *status == Status::Done && *other != Status::Done => {
                        let message = format!(
                            "it is DONE, but {need}, which it depends on, is not; check both"
                        );
                        problems.add(Severity::Warning, "plan/done-early", *line, message);
                    }
                    Some(_) => {}
                }
            }
        }
        for cycle in self.graph().cycles {
            let ids: Vec<_> = cycle.iter().map(|node| &self.plans[*node].id).collect();
            let message = format!(
                "plans {} depend on each other in a cycle; remove one dependency",
                some_of(&ids)
            );
            self.problems.about(&path, Some(ids[0])).error(
                "plan/cycle",
                self.plans[cycle[0]].line,
                message,
            );
        }
    }
}

impl Plan {
    pub fn writes(&self) -> &[String] {
        self.body.as_ref().map_or(&[], |body| &body.writes)
    }

    pub fn item(&self) -> WorkItem {
        let unread = Body::default();
        let body = self.body.as_ref().unwrap_or(&unread);
        let mut document =
            json!({"id": self.id, "title": self.title, "status": self.status.name()});
        for field in &body.fields {
            document[field.name.to_lowercase().replace(' ', "_")] = body.field(field.name).into();
        }
        document["acceptance"] = json!(body.contract.acceptance);
        document["verification"] = json!(body.contract.verification);
        document["text"] = body.text.as_str().into();
        WorkItem {
            id: self.id.clone(),
            source: Source::Herder,
            path: self.path.clone(),
            title: self.title.clone(),
            status: self.status.with(&self.reason),
            progress: self.status.progress(),
            criteria: body.contract.criteria(),
            scope: body.writes.clone(),
            needs: self.needs.clone(),
            supersedes: Vec::new(),
            risk: Class::high_if(body.field("Risk") != "LOW"),
            security: Class::high_if(body.field("Category") == "security"),
            needs_red: !matches!(body.field("WorkKind"), "mechanical" | "spike"),
            document,
        }
    }
}

/// Reads one plan, independently of the others.
struct Reader<'a> {
    files: &'a Snapshot,
    listing: &'a Listing,
    index: &'a Index,
    index_path: &'a str,
    shared: &'a [Toolchain],
}

impl Reader<'_> {
    fn plan(&self, entry: &Entry) -> Result<(Plan, Problems)> {
        let id = &entry.id;
        let mut problems = Problems::default();
        let path = self.listing.file_of(
            self.files,
            entry,
            problems
                .about(self.index_path, Some(id))
                .named(&format!("plan {id}")),
        );
        let mut plan = Plan {
            id: id.clone(),
            path: path.clone().unwrap_or_else(|| self.index_path.to_owned()),
            title: self.index.cell(&entry.row, Column::Title).text.clone(),
            status: entry.status,
            reason: entry.reason.clone(),
            line: entry.row.line,
            needs: entry.needs.clone().unwrap_or_default(),
            body: None,
        };
        let Some(path) = path else {
            return Ok((plan, problems));
        };
        let text = problems
            .about(&path, Some(id))
            .caught("plan/file", text_of(self.files, &path))?
            .flatten();
        let Some(body) = text.and_then(|text| Body::read(text, self.shared, &mut problems)) else {
            return Ok((plan, problems));
        };
        if let Some(other) = body.id.as_ref().filter(|other| *other != id) {
            problems.error(
                "plan/title",
                1,
                format!("the title says plan {other} and the index {id}; make them agree"),
            );
        }
        if let Some(needs) = &body.needs {
            if entry.needs.as_ref().is_some_and(|listed| listed != needs) {
                let [here, there] = [needs, &plan.needs].map(|ids| {
                    if ids.is_empty() {
                        "none".into()
                    } else {
                        some_of(ids)
                    }
                });
                let line = body.find_field("Depends on").map_or(1, |field| field.line);
                let message = format!(
                    "`Depends on` is {here} here and {there} in the index; make them agree"
                );
                problems.error("plan/depends", line, message);
            }
            plan.needs.extend_from_slice(needs);
            sort_ids(&mut plan.needs);
        }
        if !body.title.is_empty() {
            plan.title.clone_from(&body.title);
        }
        Ok((
            Plan {
                body: Some(body),
                ..plan
            },
            problems,
        ))
    }
}

fn text_of(files: &Snapshot, path: &str) -> Result<Option<String>> {
    Ok(files
        .bytes(path, MAX_PLAN)?
        .map(|bytes| input::text(path, &bytes))
        .transpose()?)
}

/// A whole number as an id: padded to three digits.
fn number(text: &str) -> Option<String> {
    let digits =
        Some(text.trim()).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))?;
    digits
        .parse::<u32>()
        .ok()
        .map(|number| format!("{number:03}"))
}

/// Distinct numbers with commas between them, sorted.
fn ids_in(text: &str) -> Option<Vec<String>> {
    let mut ids = text.split(',').map(number).collect::<Option<Vec<_>>>()?;
    let distinct = ids.iter().collect::<HashSet<_>>().len() == ids.len();
    sort_ids(&mut ids);
    distinct.then_some(ids)
}

fn sort_ids(ids: &mut Vec<String>) {
    ids.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    ids.dedup();
}
