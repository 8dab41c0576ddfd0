//! Brings the base into the branch, so that what is proven is what the merge will give.

use super::attempt::Assignment;
use super::fence::Fence;
use super::{Delivery, Halt, Stage};
use crate::runner::Phase;
use anyhow::{Result, bail};
use lazy_regex::regex;
use yoke_core::change::{Change, MAX_DIFF_FILE, Oid};
use yoke_core::input;
use yoke_plans::work::some_of;

const TRIES: u32 = 2;

impl Delivery<'_> {
    /// Whether the base has gained more than records since the branch last had it.
    pub fn is_behind(&self) -> Result<bool> {
        let present = self.project.present()?;
        let gained = Change::between(&self.project.repo, self.head, present.policy_commit)?;
        Ok(!gained.paths().all(|path| present.work.is_plan_file(path)))
    }

    /// `with_agent` lets an agent resolve conflicts.
    pub(super) fn catch_up(&mut self, with_agent: bool) -> Result<()> {
        if !self.is_behind()? {
            return Ok(());
        }
        let (name, base) = (&self.project.base, self.project.tip()?);
        self.say(&format!("review: merging `{name}` into the branch"));
        let (conflicts, parents) = (self.tree.merge(base)?, vec![self.head, base]);
        let start = self.tree.snapshot(
            &parents,
            &format!("Merge branch '{name}' into {}\n", self.branch()),
        )?;
        if conflicts.is_empty() {
            return self.keep(start, Stage::Review);
        }
        self.tree.reset(start)?;
        let fence = Fence::Only(conflicts.clone());
        let assignment = Assignment {
            start,
            parents,
            ..self.assignment(Phase::Execute, include_str!("prompts/resolve.md"), fence)
        };
        let resolved = |this: &Self, commit| match this.marked(commit, &conflicts)? {
            Some(path) => Ok(Err(format!("`{path}` still has conflict markers."))),
            None => this.passes(commit),
        };
        if with_agent && let Some(commit) = self.insist(&assignment, TRIES, resolved)? {
            return self.keep(commit, Stage::Review);
        }
        self.enter(Stage::Review)?;
        self.tree.reset(self.head)?;
        let remedy = if with_agent {
            String::new()
        } else {
            format!("let `yoke run {}` resolve that, or ", self.item.id)
        };
        let (paths, folder) = (some_of(&conflicts), self.tree.folder.display());
        bail!(Halt::Stop(format!(
            "it conflicts with `{name}` in {paths}; {remedy}merge `{name}` by hand in {folder}"
        )))
    }

    /// The first of `paths` that holds a conflict marker.
    fn marked<'p>(&self, commit: Oid, paths: &'p [String]) -> Result<Option<&'p String>> {
        let files = self.project.repo.snapshot(commit)?;
        for path in paths {
            let bytes = files.bytes(path, MAX_DIFF_FILE)?.unwrap_or_default();
            if regex!(r"(?m)^(<{7}|>{7})( |$)").is_match(&input::decode(&bytes)) {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }
}
