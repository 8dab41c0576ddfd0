//! One attempt on a pull request that was merged or closed.

use super::{Next, Run, stack, sweep};
use crate::decide::merge::{self, Ending};
use crate::observe::{Attempt, ReadChangeError, look_up_permissions};
use crate::publish::record::Saved;
use crate::publish::status::Statuses;
use crate::publish::summary;
use anyhow::Result;
use yoke_checks::TrustedBase;
use yoke_core::domain::PullRequest;

impl Run<'_> {
    pub(super) fn close(
        &mut self,
        pull: &PullRequest,
        base: &mut TrustedBase,
        attempt: &mut Attempt,
    ) -> Result<Next> {
        let forge = self.gate.forge;
        self.done.decision = None;
        if pull.merge.is_some() && !self.gate.dry_run {
            let edited = summary::mark_merged(forge, &attempt.facts.comments);
            self.tolerate("say in the summary that it merged", edited);
        }
        if merge::is_recorded(&attempt.facts) {
            return Ok(Next::Done);
        }
        let mut statuses = Statuses::read(forge, &pull.head)?;
        let mut ending = Ending {
            was_green: statuses.earned_green(&self.known.context),
            delivered: pull.merge.is_some() && base.trusted,
            plans: Vec::new(),
        };
        if ending.delivered {
            ending.plans = self.read_delivery(pull, base, attempt)?;
        } else {
            // An escalation given just before the closing still counts, if its giver may write.
            look_up_permissions(forge, &mut attempt.facts)?;
        }
        merge::close(&mut attempt.facts, &ending);
        tracing::info!(
            delivered = ending.delivered,
            was_green = ending.was_green,
            "it is no longer open"
        );
        if self.gate.dry_run {
            return Ok(Next::Done);
        }

        // A merge is final, but a closed pull request can be reopened.
        if attempt.has_new_lines() && !ending.delivered && self.has_changed(pull)? {
            return Ok(Next::StartOver);
        }
        let others = self.other_open_pulls()?;
        if matches!(self.save(base, attempt, &others)?, Saved::Raced) {
            return Ok(Next::StartOver);
        }
        if ending.delivered
            && self.gate.follows_merges
            && let Some(item) = &attempt.facts.task
        {
            self.affected
                .extend(sweep::bound_up_with(item, base, &attempt.trail, &others)?);
        }
        if pull.merge.is_none() {
            self.leave(&mut statuses, &others, "The pull request was closed")?;
            self.affected.extend(stack::layers_above(pull, &others));
            if statuses.changed && forge.pull(pull.number)?.open {
                return Ok(Next::StartOver);
            }
        }
        Ok(Next::Done)
    }

    /// Gives the RFCs and plans that a merged change brought, and binds it to its work item if the
    /// gate never saw it. A change that cannot be read is recorded all the same, since no later run
    /// could do better, and the user is told.
    fn read_delivery(
        &mut self,
        pull: &PullRequest,
        base: &TrustedBase,
        attempt: &mut Attempt,
    ) -> Result<Vec<String>> {
        let onto = pull.base_commit.oid()?;
        let input = match attempt.read_change(self.gate.forge, base, pull, onto) {
            Ok(input) => input,
            Err(ReadChangeError::Fetch(error)) => return Err(error),
            Err(ReadChangeError::Unreadable(error)) => {
                self.report_unread_plans(attempt, &error);
                return Ok(Vec::new());
            }
        };
        let facts = &mut attempt.facts;
        if facts.verdict_entries().all(|entry| entry.head != pull.head) {
            facts.task = input.item().map(|item| item.id.clone());
        }
        match yoke_checks::cloverleaf::planning(&input) {
            Ok(plans) => Ok(plans.into_iter().map(|(_, id, _)| id).collect()),
            Err(error) => {
                self.report_unread_plans(attempt, &error);
                Ok(Vec::new())
            }
        }
    }

    fn report_unread_plans(&mut self, attempt: &Attempt, error: &anyhow::Error) {
        let line = format!("Could not read which plans it changed, so none is approved: {error:#}");
        self.done.log.push(attempt.scanner.mask(&line));
    }
}
