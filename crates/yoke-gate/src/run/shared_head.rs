//! A status belongs to a commit, not to a pull request. So those with one head share it, and it
//! stays behind when a pull request moves on.

use super::{Run, stack};
use crate::CONTEXT;
use crate::observe::{Attempt, Conversation, trusted_base_of};
use crate::publish::status::{self, Statuses};
use anyhow::Result;
use yoke_core::domain::{CommitSha, Decision, GateState, PullRequest};
use yoke_forge::PullQuery;

pub(super) fn with_head(commit: &CommitSha, pulls: &[PullRequest]) -> Vec<PullRequest> {
    let sharing = pulls.iter().filter(|pull| pull.head == *commit);
    sharing.cloned().collect()
}

/// In advisory mode, one that breaks an enforced rule is worse than any that does not.
fn badness(decision: &Decision) -> (bool, u8) {
    let blocks = !decision.advisory && !decision.state.is_green();
    (blocks, decision.state.rank())
}

impl Run<'_> {
    /// A list that the caller brought serves once, and each further call asks again.
    pub(super) fn other_open_pulls(&mut self) -> Result<Vec<PullRequest>> {
        let mut open = match self.just_read.open.take() {
            Some(open) => open,
            None => self.gate.forge.find_pulls(&PullQuery::Open)?,
        };
        open.retain(|other| other.number != self.done.number);
        Ok(open)
    }

    /// The worst decision among those that share this status. Of equals it is the oldest pull
    /// request's, so that each of their runs posts the same.
    pub(super) fn worst_decision(
        &self,
        own: &Decision,
        sharing: &[PullRequest],
    ) -> Result<Decision> {
        let mut worst = own.clone();
        let mut worst_number = self.done.number;
        for other in sharing {
            let Some(theirs) = self.decide_for(other)? else {
                continue;
            };
            let order = badness(&theirs).cmp(&badness(&worst));
            if order.is_gt() || (order.is_eq() && other.number < worst_number) {
                worst = theirs;
                worst_number = other.number;
            }
        }
        Ok(worst)
    }

    /// Where another pull request is, found without paying a model or recording anything. `None`
    /// if its status has another name.
    fn decide_for(&self, other: &PullRequest) -> Result<Option<Decision>> {
        let forge = self.gate.forge;
        let conversation = Conversation::read(forge, other.clone())?;
        let base = trusted_base_of(forge, other)?;
        if status::context(other.target(), base.trusted) != self.known.context {
            return Ok(None);
        }
        let gate = self.gate.for_another();
        let its_own_run = format!(
            "the gate to run on pull request {}, which has the same head",
            other.number
        );
        let mut attempt = Attempt::new(forge, &base, &conversation)?;
        attempt.examine(&gate, &base, other, &[])?;
        let mut decision = attempt.decide(&gate, Some(its_own_run.clone()), &mut Vec::new());
        stack::hold_for_layer_below(forge, &base, other, &mut decision)?;
        // Green rests only on what is recorded.
        if decision.state.is_green() && attempt.has_new_lines() {
            decision.state = GateState::Waiting {
                reason: its_own_run,
            };
        }
        Ok(Some(decision))
    }

    /// Leaves no green on a commit that this pull request has left: whoever pushed it again would
    /// find it there, whatever had been revoked since.
    pub(super) fn leave(
        &mut self,
        statuses: &mut Statuses,
        others: &[PullRequest],
        why: &str,
    ) -> Result<()> {
        if let Some(other) = others.iter().find(|other| other.head == *statuses.commit()) {
            // The status is now that one's alone, and its own run sets it.
            self.affected.insert(other.number);
        } else if !self.known.advisory {
            statuses.withdraw(&self.known.context, why)?;
            statuses.withdraw(CONTEXT, why)?;
        }
        Ok(())
    }
}
