//! The PRD's stories as planned work.

use super::{FILES, PATH, Prd, read};
use crate::source::{BranchName, Loaded, PlanSource};
use crate::work::{Flaw, HiddenScope, Problems, WorkItem, Writes};
use anyhow::Result;
use std::collections::HashSet;
use yoke_core::change::Snapshot;
use yoke_core::policy::Policy;
use yoke_core::{input, rules};

pub(crate) struct Stories;

impl PlanSource for Stories {
    fn noun(&self) -> &'static str {
        "story"
    }

    fn load(&self, files: &Snapshot, policy: &Policy) -> Result<Loaded> {
        let Some(prd) = Prd::load(files)? else {
            return Ok(Loaded::default());
        };
        let flaws = flaws(&prd);
        let items = prd
            .into_items()
            .into_iter()
            .map(|item| item.infer_security(&policy.security));
        Ok(Loaded {
            items: items.collect(),
            flaws,
        })
    }

    fn is_plan_file(&self, path: &str, _plan_dir: &str) -> bool {
        FILES.contains(&path)
    }

    fn branch(&self, item: &WorkItem) -> String {
        // A story's id may have any shape, and git refuses many.
        if git2::Reference::is_valid_name(&format!("refs/heads/{}", item.id.replace('\0', " "))) {
            format!("yoke/{}", item.id)
        } else {
            format!(
                "yoke/{}",
                item.id.replace(|c: char| !c.is_alphanumeric(), "-")
            )
        }
    }

    fn read_branch<'a>(
        &self,
        prefix: &str,
        rest: &'a str,
        _plan_dir: &str,
    ) -> Option<BranchName<'a>> {
        (prefix == "yoke").then_some(BranchName::StartsWithId(rest))
    }

    /// Turns `passes` to true, and leaves every other byte.
    fn mark_done(&self, files: &Snapshot, _plan_dir: &str, ids: &[&str]) -> Result<Writes> {
        if !files.has(PATH)? {
            return Ok(Writes::new());
        }
        let Some((mut text, list)) = Problems::default().catch(rules::PRD_SYNTAX, read(files))?
        else {
            return Ok(Writes::new());
        };
        let ids: HashSet<_> = ids.iter().copied().collect();
        let mut spans = Vec::new();
        for story in list.items() {
            if story.text_at("id").is_some_and(|id| ids.contains(id))
                && let Some(passes) = story.get("passes")
                && passes.flag() == Some(false)
            {
                spans.extend(passes.flag_span(&text));
            }
        }
        if spans.is_empty() {
            return Ok(Writes::new());
        }
        // From the end, so that each edit leaves the places of the others as they are.
        for span in spans.into_iter().rev() {
            text.replace_range(span, "true");
        }
        let original = files.bytes(PATH, input::MAX_FILE)?.unwrap_or_default();
        Ok(Writes::from([(
            PATH.to_owned(),
            input::encode_like(&original, &text),
        )]))
    }
}

fn flaws(prd: &Prd) -> Vec<Flaw> {
    let mut flaws = Vec::new();
    for problem in prd.problems.errors() {
        // A new project's empty list plans nothing, and spoils nothing.
        if problem.breaks(rules::PRD_NO_STORIES) {
            continue;
        }
        let mut flaw = Flaw::spoiling(problem.to_error(), Vec::from_iter(problem.item.clone()));
        if let Some(unreadable) = &prd.unreadable
            && problem.breaks(rules::PRD_SYNTAX)
        {
            flaw.items.clone_from(&unreadable.ids);
            flaw.hides = true;
            flaw.hidden_scope = HiddenScope::Unknown;
        } else if problem.breaks(rules::PRD_FIELD)
            && let Some(hidden) = prd.hidden_scopes.get(&problem.item)
        {
            flaw.hidden_scope = hidden.clone();
        }
        flaws.push(flaw);
    }
    flaws
}
