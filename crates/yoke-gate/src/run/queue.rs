//! Merge queues: a group's commit is green only while each pull request in it is.

use super::reconcile;
use crate::observe::trusted_base;
use crate::publish::status::{self, Statuses};
use crate::{Gate, Reconciled};
use anyhow::{Result, ensure};
use yoke_checks::TrustedBase;
use yoke_core::domain::{CommitSha, Decision, PullRequest};
use yoke_core::output::summary;
use yoke_forge::{Forge, QueueEntry, StatusState};

/// Takes green from each group that holds `pull`, which `decision` blocks.
pub(super) fn fail_groups_with(
    forge: &dyn Forge,
    pull: &PullRequest,
    context: &str,
    decision: &Decision,
) -> Result<()> {
    let queue = forge.merge_queue(pull.target())?;
    for last in &queue {
        let group = last.group(&queue);
        if group.iter().all(|entry| entry.number != pull.number) {
            continue;
        }
        let mut statuses = Statuses::read(forge, &last.commit.into())?;
        if statuses.is_green(context) {
            let text = refusal(pull.number, &summary::headline(decision));
            statuses.set(status::saying(context, StatusState::Failure, &text))?;
        }
    }
    Ok(())
}

/// Reconciles each pull request in the group that ends with `last`, and sets the group's status.
pub(super) fn reconcile_group(gate: &Gate, last: &QueueEntry) -> Result<Vec<Reconciled>> {
    let forge = gate.forge;
    // The queue comes first: an entry that has left it by then is in the base.
    let queue = forge.merge_queue(&last.base)?;
    let base = trusted_base(forge, &forge.default_branch()?, &last.base)?;
    let group = Group {
        gate,
        commit: last.commit.into(),
        context: status::context(&last.base, base.trusted),
        entries: last.group(&queue),
        base,
    };
    let judged = group.judge();
    if let Err(error) = &judged {
        group.post(StatusState::Error, &format!("Could not run: {error:#}"))?;
    }
    judged
}

struct Group<'a> {
    gate: &'a Gate<'a>,
    base: TrustedBase,
    commit: CommitSha,
    context: String,
    /// The front of the queue last.
    entries: Vec<&'a QueueEntry>,
}

impl Group<'_> {
    fn judge(&self) -> Result<Vec<Reconciled>> {
        self.ensure_it_holds_nothing_else()?;
        let mut pulls = Vec::new();
        for entry in self.entries.iter().rev() {
            pulls.push(reconcile(self.gate, entry.number)?);
        }
        for pull in &pulls {
            if let Some(why) = self.objection_to(pull)? {
                self.post(StatusState::Failure, &refusal(pull.number, &why))?;
                return Ok(pulls);
            }
        }
        let text = "Each pull request in this group passed the gate";
        self.post(StatusState::Success, text)?;
        if self.gate.dry_run {
            return Ok(pulls);
        }
        // A run that took green from one of them meanwhile found none to take here.
        for pull in &pulls {
            if let Some(decision) = &pull.decision
                && !Statuses::read(self.gate.forge, &decision.head)?.is_green(&self.context)
            {
                let text = refusal(pull.number, "That changed while it was queued");
                self.post(StatusState::Failure, &text)?;
                break;
            }
        }
        Ok(pulls)
    }

    /// The front of the group must build on the base itself.
    fn ensure_it_holds_nothing_else(&self) -> Result<()> {
        let forge = self.gate.forge;
        for entry in &self.entries {
            let mut ahead = self.entries.iter();
            if ahead.any(|ahead| ahead.commit == entry.parent) {
                continue;
            }
            let tip = self.base.tip(&entry.base)?;
            forge.fetch_range(None, tip, entry.parent)?;
            ensure!(
                forge.repo().contains(tip, entry.parent),
                "the merge group holds {}, which belongs to no queued pull request; queue this one again",
                entry.parent
            );
        }
        Ok(())
    }

    fn objection_to(&self, pull: &Reconciled) -> Result<Option<String>> {
        Ok(match &pull.decision {
            Some(decision) if decision.state.is_green() => None,
            // It breaks none of the rules in `enforce`.
            Some(decision) if decision.advisory && !self.base.policy.blocks_nothing() => None,
            Some(decision) => Some(summary::headline(decision)),
            // One ahead in the queue may have merged meanwhile.
            None if self.gate.forge.pull(pull.number)?.merge.is_some() => None,
            None => Some("It is closed".into()),
        })
    }

    fn post(&self, mut state: StatusState, text: &str) -> Result<()> {
        if self.gate.dry_run {
            return Ok(());
        }
        if self.base.policy.blocks_nothing() {
            state = StatusState::Success;
        }
        let mut statuses = Statuses::read(self.gate.forge, &self.commit)?;
        statuses.set(status::saying(&self.context, state, text))
    }
}

fn refusal(number: u64, why: &str) -> String {
    format!("Pull request {number} is not green: {why}")
}
