//! Reads a folder of plans, and holds its index and its files to each other.

use super::contract::{self, Toolchain};
use super::index::{Column, Entry, Index};
use super::listing::Listing;
use super::{Body, FieldName, Folder, MAX_PLAN, Plan, Status, ids};
use crate::work::Problems;
use crate::work::problems::{WHOLE_FILE, some_of};
use anyhow::Result;
use rayon::prelude::*;
use std::collections::HashMap;
use yoke_core::change::Snapshot;
use yoke_core::{input, message, rules};

impl Folder {
    /// Reads and validates the plans in `dir`. `None` if it has neither an index nor a plan.
    pub fn load(files: &Snapshot, dir: &str) -> Result<Option<Self>> {
        let listing = Listing::of(files, dir)?;
        let mut folder = Self {
            dir: dir.to_owned(),
            ..Self::default()
        };
        let index_path = folder.index_path();
        if listing.ids().next().is_none() && !files.has(&index_path)? {
            return Ok(None);
        }
        let Some(index) = read_index(files, &index_path, &mut folder.problems)? else {
            folder.unindexed = listing.ids().cloned().collect();
            return Ok(Some(folder));
        };
        files.prefetch(listing.ids().flat_map(|id| listing.paths_of(id)))?;
        let shared = folder.read_context(files)?;
        let reader = Reader {
            files,
            listing: &listing,
            index: &index,
            index_path: &index_path,
            shared: &shared,
        };
        let read: Vec<_> = index
            .entries
            .par_iter()
            .map(|entry| reader.read(entry))
            .collect::<Result<_>>()?;
        for (plan, problems) in read {
            folder.plans.push(plan);
            folder.problems.append(problems);
        }
        folder.unindexed = listing.check(&folder.plans, &mut folder.problems);
        folder.check_dependencies();
        folder.check_cycles();
        Ok(Some(folder))
    }

    /// Gives the toolchains that the context has for every plan.
    fn read_context(&mut self, files: &Snapshot) -> Result<Vec<Toolchain>> {
        let path = self.context_path();
        self.context = self
            .problems
            .about(&path, None)
            .catch(rules::PLAN_FILE, plan_text(files, &path))?
            .flatten();
        Ok(match &self.context {
            Some(text) => contract::shared_toolchains(text, &mut self.problems),
            None => Vec::new(),
        })
    }

    fn check_dependencies(&mut self) {
        let path = self.index_path();
        let statuses: HashMap<_, _> = self
            .plans
            .iter()
            .map(|plan| (&plan.id, plan.status))
            .collect();
        for plan in &self.plans {
            let problems = self
                .problems
                .about(&path, Some(&plan.id))
                .named(&format!("plan {}", plan.id));
            for need in &plan.needs {
                let (rule, message) = match statuses.get(need) {
                    _ if *need == plan.id => (
                        rules::PLAN_DEPENDS,
                        message!(
                            "herder-depends-on-itself",
                            "it depends on itself; remove that"
                        ),
                    ),
                    None => (
                        rules::PLAN_DEPENDS,
                        message!(
                            "herder-depends-unknown",
                            "it depends on {need}, which is not in the index; correct or remove it",
                            need
                        ),
                    ),
                    Some(&status) if plan.status == Status::Done && status != Status::Done => (
                        rules::PLAN_DONE_EARLY,
                        message!(
                            "herder-done-early",
                            "it is DONE, but {need}, which it depends on, is not; check both",
                            need
                        ),
                    ),
                    Some(_) => continue,
                };
                problems.add(rule, plan.line, message);
            }
        }
    }

    fn check_cycles(&mut self) {
        let path = self.index_path();
        for cycle in self.graph().cycles {
            let ids: Vec<_> = cycle.iter().map(|node| &self.plans[*node].id).collect();
            let message = message!(
                "herder-cycle",
                "plans {ids} depend on each other in a cycle; remove one dependency",
                ids = some_of(&ids)
            );
            let first = &self.plans[cycle[0]];
            self.problems
                .about(&path, Some(&first.id))
                .add(rules::PLAN_CYCLE, first.line, message);
        }
    }
}

fn read_index(files: &Snapshot, path: &str, problems: &mut Problems) -> Result<Option<Index>> {
    let Some(found) = problems
        .about(path, None)
        .catch(rules::PLAN_INDEX, files.text(path))?
    else {
        return Ok(None);
    };
    let Some(text) = found else {
        let message = message!(
            "herder-no-index",
            "the index is missing; run `yoke plan init`, and add a row for each plan"
        );
        problems.add(rules::PLAN_INDEX, WHOLE_FILE, message);
        return Ok(None);
    };
    Ok(Index::read(path, &text, problems))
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
    fn read(&self, entry: &Entry) -> Result<(Plan, Problems)> {
        let id = &entry.id;
        let mut plan = Plan {
            id: id.clone(),
            path: self.index_path.to_owned(),
            title: self.index.cell(&entry.row, Column::Title).text.clone(),
            status: entry.status,
            reason: entry.reason.clone(),
            line: entry.row.line,
            needs: entry.needs.clone().unwrap_or_default(),
            body: None,
        };
        let mut problems = Problems::default();
        problems
            .about(self.index_path, Some(id))
            .named(&format!("plan {id}"));
        if let Some(path) = self.listing.file_of(self.files, entry, &mut problems)? {
            let text = problems
                .about(&path, Some(id))
                .catch(rules::PLAN_FILE, plan_text(self.files, &path))?
                .flatten();
            plan.body = text.and_then(|text| Body::read(text, self.shared, &mut problems));
            plan.path = path;
        }
        if let Some(body) = &plan.body {
            check_agreement(entry, body, &mut problems);
            // Where the two disagree, the plan waits for what either names.
            plan.needs
                .extend_from_slice(body.needs().unwrap_or_default());
            ids::sort(&mut plan.needs);
            if !body.title.is_empty() {
                plan.title.clone_from(&body.title);
            }
        }
        Ok((plan, problems))
    }
}

fn check_agreement(entry: &Entry, body: &Body, problems: &mut Problems) {
    if let Some(titled) = &body.id
        && *titled != entry.id
    {
        let message = message!(
            "herder-title-differs",
            "the title says plan {titled} and the index {id}; make them agree",
            titled,
            id = entry.id
        );
        problems.add(rules::PLAN_TITLE, 1, message);
    }
    if let (Some(in_file), Some(in_index), Some(field)) = (
        body.needs(),
        &entry.needs,
        body.fields.get(FieldName::DependsOn),
    ) && in_file != in_index
    {
        let message = message!(
            "herder-depends-differs",
            "`Depends on` is {in_file} here and {in_index} in the index; make them agree",
            in_file = some_or_none(in_file),
            in_index = some_or_none(in_index)
        );
        problems.add(rules::PLAN_DEPENDS, field.line, message);
    }
}

fn some_or_none(ids: &[String]) -> String {
    if ids.is_empty() {
        "none".to_owned()
    } else {
        some_of(ids)
    }
}

pub(super) fn plan_text(files: &Snapshot, path: &str) -> Result<Option<String>> {
    match files.bytes(path, MAX_PLAN)? {
        Some(bytes) => Ok(Some(input::text(path, &bytes)?)),
        None => Ok(None),
    }
}
