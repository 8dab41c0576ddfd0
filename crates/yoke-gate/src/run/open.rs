//! One attempt on an open pull request. The order keeps a run that dies at any point safe: green is
//! taken away before the commit, and given only after it.

use super::{Next, Run, queue, stack};
use crate::decide::facts::Facts;
use crate::decide::verified_author;
use crate::observe::{Attempt, Conversation, issues, same_pull, trusted_base_of};
use crate::publish::check_runs;
use crate::publish::record::{self, Saved};
use crate::publish::status::{self, Statuses};
use crate::{CONTEXT, marker};
use anyhow::Result;
use yoke_checks::TrustedBase;
use yoke_core::domain::{Decision, PullRequest};
use yoke_core::output::summary;
use yoke_forge::{NotFound, ReadOnly};

impl Run<'_> {
    pub(super) fn judge(
        &mut self,
        seen: &Conversation,
        base: &mut TrustedBase,
        attempt: &mut Attempt,
    ) -> Result<Next> {
        let gate = self.gate;
        let pull = &seen.pull;
        let context = self.known.context.clone();
        let last_shown = attempt.facts.verdict_entries().next_back().cloned();
        if let Some(entry) = &last_shown {
            self.heads.insert(entry.head.clone());
        }

        attempt.examine(gate, base, pull, &self.done.paid)?;
        gate.forge.repo().ensure_all_was_fetched()?;
        let mut statuses = Statuses::read(gate.forge, &pull.head)?;

        // A run records before it posts, and one that fails leaves a status.
        let is_first = statuses.has_none_of_yokes()
            && attempt
                .facts
                .verdict_entries()
                .all(|entry| entry.head != pull.head);

        // The council may take minutes, and the green of another change must not stay meanwhile.
        let is_new = last_shown.is_none_or(|entry| entry.fingerprint != attempt.facts.fingerprint);
        if is_new && statuses.is_green(&context) && !gate.dry_run && !self.known.advisory {
            if self.has_changed(pull)? {
                return Ok(Next::StartOver);
            }
            match statuses.withdraw(&context, "Judging the change") {
                // A token that cannot write still gets its verdict worked out.
                Err(error) if error.is::<ReadOnly>() => {}
                result => result?,
            }
        }

        let paid_before = self.done.paid.len();
        let mut own = attempt.decide(gate, None, &mut self.done.paid);
        if self.done.paid.len() > paid_before {
            // The council took its time, so that list is old.
            self.just_read.open = None;
        }
        stack::hold_for_layer_below(gate.forge, base, pull, &mut own)?;
        gate.forge.repo().ensure_all_was_fetched()?;
        self.known.decision = Some(own.clone());
        let others = self.other_open_pulls()?;
        let sharing = super::shared_head::with_head(&pull.head, &others);
        let shown = self.worst_decision(&own, &sharing)?;
        tracing::info!(
            head = pull.head.as_str(),
            verdict = summary::verdict(&shown).name(),
            green = shown.state.is_green(),
            "chose the status for this head"
        );
        self.done.decision = Some(shown.clone());
        if gate.dry_run {
            return Ok(Next::Done);
        }

        // First, take green away.
        let blocks = !shown.state.is_green() && !shown.advisory;
        let loses_green = blocks && statuses.is_green(&context);
        // A run for an older head stops here.
        if (attempt.has_new_lines() || loses_green) && self.has_changed(pull)? {
            return Ok(Next::StartOver);
        }
        if loses_green {
            let summary = marker::summaries(&seen.comments).next();
            let url = summary.map(|summary| summary.url.clone());
            statuses.set(status::of_decision(&context, &shown, url))?;
        }
        if !base.trusted
            && sharing
                .iter()
                .all(|other| other.target() != pull.default_branch)
        {
            statuses.withdraw(CONTEXT, "It no longer targets a trusted branch")?;
        }
        self.leave_earlier_heads(pull, &others)?;
        if blocks {
            queue::fail_groups_with(gate.forge, pull, &context, &shown)?;
        }

        // Then record.
        if matches!(self.save(base, attempt, &others)?, Saved::Raced) {
            return Ok(Next::StartOver);
        }

        // Only now post, the status last.
        if shown.state != own.state {
            own.remarks.push(format!(
                "Another open pull request has the same head commit, and the status shows the worse of the two: {}.",
                summary::headline(&shown)
            ));
        }
        let mut wrote = attempt.has_new_lines();
        let mut url = None;
        if let Some(summary) = self.post_comments(seen, attempt, &own) {
            wrote |= summary.was_written;
            url = Some(summary.url).filter(|url| !url.is_empty());
        }
        self.tolerate(
            "post the check runs",
            check_runs::post(gate.forge, &shown, is_first),
        );
        statuses.set(status::of_decision(&context, &shown, url))?;
        if statuses.changed || attempt.has_new_lines() {
            self.affected.extend(stack::layers_above(pull, &others));
        }

        // What this run wrote may have landed on top of a newer run's work.
        if (wrote || statuses.changed)
            && !self.is_still_true(seen, base, &attempt.facts, &sharing, &shown)?
        {
            return Ok(Next::StartOver);
        }
        Ok(Next::Done)
    }

    fn leave_earlier_heads(&mut self, pull: &PullRequest, others: &[PullRequest]) -> Result<()> {
        for head in self.heads.clone() {
            if head != pull.head {
                let mut statuses = match Statuses::read(self.gate.forge, &head) {
                    Ok(statuses) => statuses,
                    // It may be gone, as from a repository that was moved.
                    Err(error) if error.is::<NotFound>() => {
                        tracing::warn!(%head, "an earlier head's status stays as it is: {error:#}");
                        continue;
                    }
                    Err(error) => return Err(error),
                };
                self.leave(&mut statuses, others, "The pull request has a newer commit")?;
            }
        }
        Ok(())
    }

    /// Whether nothing has changed that another run may have posted about first.
    fn is_still_true(
        &mut self,
        seen: &Conversation,
        base: &TrustedBase,
        facts: &Facts,
        sharing: &[PullRequest],
        shown: &Decision,
    ) -> Result<bool> {
        let forge = self.gate.forge;
        let pull = &seen.pull;
        let green = shown.state.is_green();
        let present = forge.pull(pull.number)?;
        if !same_pull(pull, &present) {
            return Ok(false);
        }
        // Reviews can change without leaving a line in the record. All else that turns a status
        // green leaves one.
        if (green || !seen.reviews.is_empty() || has_unseen_command(facts))
            && !Conversation::read(forge, present)?.is_like(seen)
        {
            return Ok(false);
        }
        if green {
            let label = &base.policy.settings.work.issue_label;
            if !issues::are_unchanged(forge, &facts.issues, label)? {
                return Ok(false);
            }
            let now = super::shared_head::with_head(&pull.head, &self.other_open_pulls()?);
            if numbers(&now) != numbers(sharing) || stack::awaited(forge, base, pull)?.is_some() {
                return Ok(false);
            }
        }
        if !record::has_moved(forge, base)? {
            return Ok(true);
        }
        let newer = trusted_base_of(forge, pull)?;
        // The rules may have changed. Where the record shares their branch, the commit's swap has
        // seen to that.
        if green
            && base.state_branch != base.default_branch
            && newer.policy_commit != base.policy_commit
        {
            return Ok(false);
        }
        let trail = newer.trail()?;
        Ok(sharing.is_empty() && trail.history(Some(pull.number))?.len() == facts.history.len())
    }
}

/// A recorded command whose comment or review was not seen may be newer than the reading, rather
/// than deleted.
fn has_unseen_command(facts: &Facts) -> bool {
    let commands = facts.commands();
    commands
        .iter()
        .any(|command| verified_author(facts, command).is_none())
}

fn numbers(pulls: &[PullRequest]) -> Vec<u64> {
    pulls.iter().map(|pull| pull.number).collect()
}
