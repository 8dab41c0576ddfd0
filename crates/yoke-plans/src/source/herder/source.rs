//! Herder's plans as planned work.

use super::contract::Verification;
use super::listing::Listing;
use super::read::plan_text;
use super::{Body, FieldName, Folder, Plan, edit};
use crate::source::{BranchName, Loaded, PlanSource, Source};
use crate::work::{Class, Flaw, HiddenScope, Problems, WorkItem, Writes};
use anyhow::Result;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::collections::{HashMap, HashSet};
use yoke_core::change::Snapshot;
use yoke_core::domain::Note;
use yoke_core::policy::Policy;
use yoke_core::rules;

pub(crate) struct Plans;

impl PlanSource for Plans {
    fn noun(&self) -> &'static str {
        "plan"
    }

    fn load(&self, files: &Snapshot, policy: &Policy) -> Result<Loaded> {
        let Some(folder) = Folder::load(files, &policy.settings.work.plan_dir)? else {
            return Ok(Loaded::default());
        };
        let items = folder
            .items()
            .into_iter()
            .map(|item| item.infer_security(&policy.security));
        Ok(Loaded {
            items: items.collect(),
            flaws: flaws(files, &folder)?,
        })
    }

    fn is_plan_file(&self, path: &str, plan_dir: &str) -> bool {
        let name = path
            .strip_prefix(plan_dir)
            .and_then(|rest| rest.strip_prefix('/'));
        name.is_some_and(|name| name.ends_with(".md") || name == ".gitignore")
    }

    fn branch(&self, item: &WorkItem) -> String {
        let folder = item.path.rsplit('/').nth(1).unwrap_or_default();
        format!("herder/{folder}/{}", item.id)
    }

    /// `herder/FOLDER/004`.
    fn read_branch<'a>(
        &self,
        prefix: &str,
        rest: &'a str,
        plan_dir: &str,
    ) -> Option<BranchName<'a>> {
        let number = rest.rsplit('/').next()?;
        if prefix != "herder"
            || number.is_empty()
            || !number.bytes().all(|byte| byte.is_ascii_digit())
        {
            return None;
        }
        Some(match rest.split_once('/') {
            Some((folder, _)) if Some(folder) == plan_dir.rsplit('/').next() => {
                BranchName::Id(number)
            }
            _ => BranchName::Elsewhere(rest),
        })
    }

    fn mark_done(&self, files: &Snapshot, plan_dir: &str, ids: &[&str]) -> Result<Writes> {
        edit::mark_done(files, plan_dir, ids)
    }

    /// `P1` to `P3`.
    fn priority(&self, item: &WorkItem) -> Option<f64> {
        item.document
            .get("priority")?
            .as_str()?
            .strip_prefix('P')?
            .parse()
            .ok()
    }

    fn manual_checks(&self, item: &WorkItem) -> Option<Note> {
        // `Plan::item` wrote this list from the same type.
        let checks = Vec::<Verification>::deserialize(item.document.get("verification")?).ok()?;
        let mut rows = Vec::new();
        for check in checks.into_iter().filter(|check| check.run.is_none()) {
            rows.push(vec![
                check.id,
                check.phase.to_string(),
                check.command,
                check.expected,
            ]);
        }
        if rows.is_empty() {
            return None;
        }
        Some(Note::Table {
            title: format!(
                "Checks of plan {} that Yoke does not run, left to the approver",
                item.id
            ),
            header: ["Check", "Phase", "Command", "Expected"]
                .map(str::to_owned)
                .to_vec(),
            rows,
        })
    }
}

impl Plan {
    pub fn item(&self) -> WorkItem {
        let unread = Body::default();
        let body = self.body.as_ref().unwrap_or(&unread);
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
            reserved: None,
            // A field that is missing or misspelt lowers no scrutiny.
            risk: Class::high_if(body.field(FieldName::Risk) != Some("LOW")),
            needs_red: !matches!(body.field(FieldName::Kind), Some("mechanical" | "spike")),
            security: Class::high_if(body.field(FieldName::Category) == Some("security")),
            document: self.document(body),
        }
    }

    fn document(&self, body: &Body) -> Value {
        let mut document = Map::new();
        document.insert("id".into(), json!(self.id));
        document.insert("title".into(), json!(self.title));
        document.insert("status".into(), json!(self.status.name()));
        for field in &body.fields.list {
            let key = field.name.to_string().to_lowercase().replace(' ', "_");
            document.insert(key, json!(body.field(field.name)));
        }
        document.insert("acceptance".into(), json!(body.contract.acceptance));
        document.insert("verification".into(), json!(body.contract.verification));
        document.insert("text".into(), json!(body.text));
        Value::Object(document)
    }
}

fn flaws(files: &Snapshot, folder: &Folder) -> Result<Vec<Flaw>> {
    let plans: HashMap<_, _> = folder.plans.iter().map(|plan| (&plan.id, plan)).collect();
    let v1_problems = folder
        .problems
        .errors()
        .filter(|problem| problem.breaks(rules::PLAN_V1));
    let of_v1: HashSet<_> = v1_problems.flat_map(|problem| &problem.item).collect();
    let unindexed_scope = unindexed_scope(files, folder)?;
    let mut flaws = Vec::new();
    for problem in folder.problems.errors() {
        let mut flaw = Flaw::spoiling(problem.to_error(), Vec::from_iter(problem.item.clone()));
        match problem.item.as_ref().map(|id| plans.get(id)) {
            // Nothing is held to a finished plan any more, and it owns no file.
            Some(Some(plan)) if plan.status.progress().is_finished() => continue,
            Some(Some(plan)) => {
                flaw.hides = plan.body.is_none();
                flaw.hidden_scope = match &plan.body {
                    Some(body) => body.hidden_scope(),
                    // That format has no write paths, so there is nothing to miss.
                    None if of_v1.contains(&plan.id) => HiddenScope::Nothing,
                    None => HiddenScope::Unknown,
                };
            }
            // A file with no row.
            Some(None) => {
                flaw.hides = true;
                flaw.hidden_scope = unindexed_scope.clone();
            }
            // An index that gives no plan at all.
            None if folder.plans.is_empty() && !folder.unindexed.is_empty() => {
                flaw.items.clone_from(&folder.unindexed);
                flaw.hides = true;
                flaw.hidden_scope = unindexed_scope.clone();
            }
            None => {}
        }
        flaws.push(flaw);
    }
    Ok(flaws)
}

/// The write paths of the plans that have no row. With no status, each of them may be open.
fn unindexed_scope(files: &Snapshot, folder: &Folder) -> Result<HiddenScope> {
    if folder.unindexed.is_empty() {
        return Ok(HiddenScope::Nothing);
    }
    let listing = Listing::of(files, &folder.dir)?;
    let mut entries = Vec::new();
    for path in folder.unindexed.iter().flat_map(|id| listing.paths_of(id)) {
        // Their faults are reported once they have a row.
        let mut unreported = Problems::default();
        let Some(Some(text)) = unreported.catch(rules::PLAN_FILE, plan_text(files, path))? else {
            return Ok(HiddenScope::Unknown);
        };
        let Some(body) = Body::read(text, &[], &mut unreported) else {
            continue;
        };
        match body.hidden_scope() {
            HiddenScope::Unknown => return Ok(HiddenScope::Unknown),
            HiddenScope::Entries(refused) => entries.extend(refused),
            HiddenScope::Nothing => {}
        }
        entries.extend(body.writes);
    }
    Ok(HiddenScope::Entries(entries))
}
