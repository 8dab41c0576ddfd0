//! Stories and Herder plans whose status a change edits, though they are not its own and the trail
//! does not say so.

use crate::CheckInput;
use crate::work::only_plans;
use anyhow::Result;
use serde_json::Value;
use std::collections::{HashMap, HashSet};
use yoke_core::domain::Finding;
use yoke_core::{message, rules};
use yoke_plans::source::herder::{self, Status, StatusRow};
use yoke_plans::source::prd::{self, Prd};
use yoke_plans::work::Progress;

pub(super) fn foreign_edits(input: &CheckInput) -> Result<Vec<Finding>> {
    let items = input.work.items.iter();
    let recorded = items.map(|item| (item.id.as_str(), item.progress));
    let statuses = Statuses {
        input,
        recorded: recorded.collect(),
    };
    let mut findings = statuses.reopened_stories()?;
    findings.extend(statuses.moved_plans()?);
    Ok(findings)
}

struct Statuses<'a> {
    input: &'a CheckInput,
    /// Each item's progress on the base, with the trail applied.
    recorded: HashMap<&'a str, Progress>,
}

impl Statuses<'_> {
    /// Whether the change has no right to give the item `id` this progress.
    fn is_foreign(&self, id: &str, progress: Progress) -> bool {
        let is_own = self.input.item().is_some_and(|own| own.id == id);
        !is_own && self.recorded.get(id) != Some(&progress)
    }

    /// A story that turns to passing is the PRD check's.
    fn reopened_stories(&self) -> Result<Vec<Finding>> {
        let change = &self.input.change;
        let mut findings = Vec::new();
        if change.file(prd::PATH).is_none() {
            return Ok(findings);
        }
        let mut passed = HashSet::new();
        for item in Prd::load(&change.before)?.unwrap_or_default().into_items() {
            if item.progress == Progress::Done {
                passed.insert(item.id);
            }
        }
        for story in Prd::load(&change.after)?.unwrap_or_default().stories {
            let item = &story.item;
            if item.document.get("passes") == Some(&Value::Bool(false))
                && passed.contains(&item.id)
                && self.is_foreign(&item.id, item.progress)
            {
                let message = message!(
                    "policy-story-reopened",
                    "story {id} no longer passes, but this change is not its work; undo that",
                    id = item.id
                );
                let finding = Finding::new(rules::POLICY_STATUS, message);
                findings.push(finding.at(prd::PATH, story.passes_line));
            }
        }
        Ok(findings)
    }

    fn moved_plans(&self) -> Result<Vec<Finding>> {
        let change = &self.input.change;
        let folder = &self.input.work.plan_dir;
        let index = format!("{folder}/{}", herder::INDEX);
        let mut findings = Vec::new();
        if change.file(&index).is_none() {
            return Ok(findings);
        }
        let mut old = HashMap::new();
        for StatusRow { id, status, .. } in herder::statuses(&change.before, folder)? {
            old.insert(id, status);
        }
        for StatusRow { id, status, line } in herder::statuses(&change.after, folder)? {
            if self.is_foreign(&id, status.progress())
                && let Some(finding) = self.judge_plan(&id, status, &old)
            {
                findings.push(finding.at(&index, line));
            }
        }
        Ok(findings)
    }

    fn judge_plan(&self, id: &str, now: Status, old: &HashMap<String, Status>) -> Option<Finding> {
        let message = match old.get(id) {
            // A reworked plan has to reach the base unbound, or its merge would complete it.
            Some(Status::Blocked)
                if now == Status::Todo && self.input.item().is_none() && only_plans(self.input) =>
            {
                let message = message!(
                    "policy-plan-unblocked",
                    "plan {id} is no longer BLOCKED; check that what blocked it is settled",
                    id
                );
                return Some(Finding::new(rules::POLICY_UNBLOCKED, message));
            }
            Some(was) if *was != now => message!(
                "policy-plan-moved",
                "plan {id} goes from {was} to {now}, but this change is not its work; undo that",
                id,
                was = was.name(),
                now = now.name()
            ),
            // A first index may bring finished plans with it.
            None if now == Status::Done && !old.is_empty() => message!(
                "policy-plan-arrives-done",
                "plan {id} arrives as DONE, but this change is not its work; undo that",
                id
            ),
            _ => return None,
        };
        Some(Finding::new(rules::POLICY_STATUS, message))
    }
}
