//! A status belongs to a commit, not to a pull request. So those with one head share it, and it
//! stays behind when a pull request moves on.

use super::Run;
use crate::ground::{self, Ground};
use crate::observe::{Conversation, Scene};
use crate::publish::Statuses;
use crate::{CONTEXT, EvidenceSource, Gate};
use anyhow::Result;
use yoke_core::domain::{Decision, GateState, PullRequest};
use yoke_forge::PullQuery;

/// Those of `others` with this head.
pub(super) fn on(commit: &str, others: &[PullRequest]) -> Vec<PullRequest> {
    others
        .iter()
        .filter(|other| other.head == commit)
        .cloned()
        .collect()
}

impl Run<'_> {
    /// The other open pull requests.
    pub(super) fn others(&self) -> Result<Vec<PullRequest>> {
        let mut open = self.gate.forge.find_pulls(&PullQuery::Open)?;
        open.retain(|other| other.number != self.done.number);
        Ok(open)
    }

    /// The worst decision among those that share this status; of equals, the oldest pull request's.
    pub(super) fn worst(
        &self,
        decision: &Decision,
        pull: &PullRequest,
        twins: &[PullRequest],
    ) -> Result<Decision> {
        let mut worst = (pull.number, decision.clone());
        for twin in twins {
            let conversation = Conversation::read(self.gate.forge, twin.clone())?;
            let ground = Ground::load(self.gate.forge, &twin.default_branch, &twin.base)?;
            if ground::context(&twin.base, ground.trusted) != self.known.context {
                continue;
            }
            let gate = Gate {
                evidence: EvidenceSource::Recorded,
                ..*self.gate
            };
            let own_run = format!(
                "the gate to run on pull request {}, which has the same head",
                twin.number
            );
            let mut scene = Scene::set(gate.forge, &ground, &conversation)?;
            scene.examine(&gate, &ground, twin, &[])?;
            let mut theirs = scene.decide(&gate, Some(own_run.clone()), &mut Vec::new());
            // Green rests only on what is recorded.
            if theirs.standing.is_green() && !scene.new_lines().is_empty() {
                theirs.standing = GateState::Waiting { reason: own_run };
            }
            if (theirs.standing.rank(), worst.0) > (worst.1.standing.rank(), twin.number) {
                worst = (twin.number, theirs);
            }
        }
        Ok(worst.1)
    }

    /// Leaves no green on a commit that this pull request has left: whoever pushed it again would
    /// find it there, whatever had been revoked since.
    pub(super) fn leave(
        &mut self,
        statuses: &mut Statuses,
        others: &[PullRequest],
        why: &str,
    ) -> Result<()> {
        match on(statuses.commit(), others).first() {
            Some(twin) => drop(self.to_wake.insert(twin.number)),
            None if self.known.advisory => {}
            None => {
                statuses.withdraw(&self.known.context, why)?;
                statuses.withdraw(CONTEXT, why)?;
            }
        }
        Ok(())
    }
}
