//! Brings the base into the branch, so that what is proven is what the merge will give.

use super::allowed_paths::AllowedPaths;
use super::attempt::{Assignment, Checked};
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
        let (conflicts, parents) = (self.work_tree.merge(base)?, vec![self.head, base]);
        let start = self.work_tree.snapshot(
            &parents,
            &format!("Merge branch '{name}' into {}\n", self.branch()),
        )?;
        if conflicts.is_empty() {
            return self.keep(start, Stage::Review);
        }
        self.work_tree.reset(start)?;
        let allowed_paths = AllowedPaths::Only(conflicts.clone());
        let assignment = Assignment {
            start,
            parents,
            ..self.assignment(
                Phase::Execute,
                include_str!("prompts/resolve.md"),
                allowed_paths,
            )
        };
        if with_agent
            && let Some(commit) = self.try_until_accepted(&assignment, TRIES, |this, commit| {
                this.resolves(commit, &conflicts)
            })?
        {
            return self.keep(commit, Stage::Review);
        }
        self.enter(Stage::Review)?;
        self.work_tree.reset(self.head)?;
        let remedy = if with_agent {
            String::new()
        } else {
            format!("let `yoke run {}` resolve that, or ", self.item.id)
        };
        let (paths, folder) = (some_of(&conflicts), self.work_tree.folder.display());
        bail!(Halt::Stop(format!(
            "it conflicts with `{name}` in {paths}; {remedy}merge `{name}` by hand in {folder}"
        )))
    }

    fn resolves(&self, commit: Oid, conflicts: &[String]) -> Result<Checked> {
        let files = self.project.repo.snapshot(commit)?;
        for path in conflicts {
            let bytes = files.bytes(path, MAX_DIFF_FILE)?.unwrap_or_default();
            if regex!(r"(?m)^(<{7}|>{7})( |$)").is_match(&input::decode(&bytes)) {
                return Ok(Checked::Refused(format!(
                    "`{path}` still has conflict markers."
                )));
            }
        }
        self.passes(commit)
    }
}
