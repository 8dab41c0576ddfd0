//! One attempt on a pull request that was merged or closed.

use super::{Run, Step};
use crate::decide::merge::{self, Ending};
use crate::ground::Ground;
use crate::observe::{Scene, same_pull};
use crate::publish::Statuses;
use crate::state::Saved;
use anyhow::Result;
use yoke_core::change::Oid;
use yoke_core::domain::PullRequest;

impl Run<'_> {
    pub(super) fn close(
        &mut self,
        pull: &PullRequest,
        ground: &mut Ground,
        scene: &mut Scene,
    ) -> Result<Step> {
        let forge = self.gate.forge;
        self.done.decision = None;
        if merge::is_recorded(&scene.facts) {
            return Ok(Step::Done);
        }
        let mut statuses = Statuses::read(forge, &pull.head)?;
        let delivered = pull.merge.is_some() && ground.trusted;
        let mut ending = Ending {
            was_green: statuses.earned_green(&self.known.context),
            delivered,
            plans: Vec::new(),
        };
        if delivered {
            if let Ok(case) =
                scene.read_case(forge, ground, pull, Oid::from_str(&pull.base_commit)?)?
            {
                ending.plans = yoke_checks::cloverleaf::planning(&case)
                    .unwrap_or_default()
                    .into_iter()
                    .map(|(_, id, _)| id)
                    .collect();
                if scene
                    .facts
                    .verdict_entries()
                    .all(|entry| entry.head != pull.head)
                {
                    scene.facts.task = case.item().map(|item| item.id.clone());
                }
            }
        } else {
            // Unread teams matter only to approvals, which a closed pull request has no use for.
            drop(scene.look_up_people(forge)?);
        }
        merge::close(&mut scene.facts, &ending);
        if self.gate.dry_run {
            return Ok(Step::Done);
        }
        if !scene.new_lines().is_empty()
            && !delivered
            && !same_pull(pull, &forge.pull(pull.number)?)
        {
            return Ok(Step::Again);
        }
        if matches!(self.save(ground, scene)?, Saved::Raced) {
            return Ok(Step::Again);
        }
        if pull.merge.is_none() {
            let others = self.others()?;
            self.leave(&mut statuses, &others, "The pull request was closed")?;
            if statuses.changed && forge.pull(pull.number)?.open {
                return Ok(Step::Again);
            }
        }
        Ok(Step::Done)
    }
}
