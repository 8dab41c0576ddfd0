//! One attempt on an open pull request. The order keeps a run that dies at any point safe: green is
//! taken away before the commit, and given only after it.

use super::{Run, Step, twins};
use crate::ground::Ground;
use crate::memo::Memo;
use crate::observe::{Conversation, Scene, same_pull};
use crate::publish::{self, Statuses};
use crate::state::Saved;
use crate::{CONTEXT, decide, marker, queue};
use anyhow::Result;
use yoke_core::domain::{Decision, PullRequest};
use yoke_core::output::summary;
use yoke_forge::ReadOnly;

impl Run<'_> {
    pub(super) fn judge(
        &mut self,
        seen: &Conversation,
        ground: &mut Ground,
        scene: &mut Scene,
    ) -> Result<Step> {
        let (gate, forge, pull) = (self.gate, self.gate.forge, &seen.pull);
        let context = self.known.context.clone();
        let has_changed = || {
            forge
                .pull(pull.number)
                .map(|present| !same_pull(pull, &present))
        };
        let shown = scene.facts.verdict_entries().next_back().cloned();
        self.heads
            .extend(shown.iter().map(|entry| entry.head.clone()));
        scene.examine(gate, ground, pull, &self.paid)?;
        let mut statuses = Statuses::read(forge, &pull.head)?;

        // The council may take minutes, and the green of another change must not stand meanwhile.
        let unseen = shown.is_none_or(|entry| entry.fingerprint != scene.facts.fingerprint);
        if unseen && statuses.is_green(&context) && !gate.dry_run && !self.known.advisory {
            if has_changed()? {
                return Ok(Step::Again);
            }
            unless_read_only(statuses.withdraw(&context, "Judging the change"))?;
        }
        let mut decision = scene.decide(gate, None, &mut self.paid);
        self.known.decision = Some(decision.clone());
        let others = self.others()?;
        let twins = twins::on(&pull.head, &others);
        let leading = self.worst(&decision, pull, &twins)?;
        self.done.decision = Some(leading.clone());
        if gate.dry_run {
            return Ok(Step::Done);
        }

        let url = marker::summaries(&seen.comments)
            .next()
            .map(|summary| summary.url.clone());
        let mut status = publish::status(&context, &leading, url);
        let blocks = !leading.standing.is_green() && !leading.advisory;
        let loses_green = blocks && statuses.is_green(&context);
        let to_record = !scene.new_lines().is_empty();
        // A run for an older head stops here.
        if (to_record || loses_green) && has_changed()? {
            return Ok(Step::Again);
        }
        if loses_green {
            statuses.set(status.clone())?;
        }
        if !ground.trusted && twins.iter().all(|twin| twin.base != pull.default_branch) {
            statuses.withdraw(CONTEXT, "It no longer targets a trusted branch")?;
        }
        self.take_green_from_elsewhere(pull, &others, blocks.then_some(&leading))?;

        let mut memo = Memo::read(&seen.comments);
        match self.save(ground, scene)? {
            Saved::Raced => return Ok(Step::Again),
            Saved::Commit { place, .. } => memo.place = place.into(),
            Saved::Nothing => {}
        }
        if leading.standing != decision.standing {
            decision.remarks.push(format!(
                "Another open pull request has the same head commit, and the status shows the worse of the two: {}.",
                summary::headline(&leading)
            ));
        }
        let summary = self.converse(seen, ground, scene, &decision, memo);
        self.tolerate("post the check runs", publish::check_runs(forge, &leading));
        status.url = summary
            .as_ref()
            .map(|(url, _)| url.clone())
            .filter(|url| !url.is_empty());
        statuses.set(status)?;

        let posted = to_record || statuses.changed || summary.is_some_and(|(_, written)| written);
        let settled =
            !posted || self.still_true(seen, ground, scene, &twins, leading.standing.is_green())?;
        Ok(if settled { Step::Done } else { Step::Again })
    }

    /// From its earlier heads and, if the decision blocks it, from the merge groups that hold it.
    fn take_green_from_elsewhere(
        &mut self,
        pull: &PullRequest,
        others: &[PullRequest],
        blocking: Option<&Decision>,
    ) -> Result<()> {
        let forge = self.gate.forge;
        for head in self
            .heads
            .clone()
            .into_iter()
            .filter(|head| *head != pull.head)
        {
            self.leave(
                &mut Statuses::read(forge, &head)?,
                others,
                "The pull request has a newer commit",
            )?;
        }
        blocking.map_or(Ok(()), |decision| {
            queue::hold(forge, pull, &self.known.context, decision)
        })
    }

    /// After posting: did anything change that another run may have posted about first?
    fn still_true(
        &self,
        seen: &Conversation,
        ground: &Ground,
        scene: &Scene,
        twins: &[PullRequest],
        green: bool,
    ) -> Result<bool> {
        let (forge, pull) = (self.gate.forge, &seen.pull);
        let present = forge.pull(pull.number)?;
        if !same_pull(pull, &present) {
            return Ok(false);
        }
        // Reviews can change without leaving a line in the record; all else that turns a status green leaves one.
        // A line whose comment or review was not seen may be newer than the reading, and not deleted.
        let unseen = scene
            .facts
            .commands()
            .iter()
            .any(|given| decide::verified_author(&scene.facts, given).is_none());
        if (green || unseen || !seen.reviews.is_empty())
            && !Conversation::read(forge, present)?.is_like(seen)
        {
            return Ok(false);
        }
        let numbers =
            |pulls: &[PullRequest]| pulls.iter().map(|pull| pull.number).collect::<Vec<_>>();
        if green && numbers(&twins::on(&pull.head, &self.others()?)) != numbers(twins) {
            return Ok(false);
        }
        let tips = forge.fetch_branches(&[&ground.default_branch, &ground.state_branch])?;
        if tips
            .iter()
            .all(|(branch, tip)| ground.tips.get(branch) == Some(tip))
        {
            return Ok(true);
        }
        let history = Ground::load(forge, &pull.default_branch, &pull.base)?
            .trail(forge)?
            .history(Some(pull.number))?;
        Ok(twins.is_empty() && history.len() == scene.facts.history.len())
    }
}

/// A token that cannot write still gets its verdict worked out.
fn unless_read_only(result: Result<()>) -> Result<()> {
    result.or_else(|error| {
        if error.is::<ReadOnly>() {
            Ok(())
        } else {
            Err(error)
        }
    })
}
