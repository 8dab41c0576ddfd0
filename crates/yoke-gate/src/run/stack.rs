//! Stacks that the forge manages. Each layer needs the trunk's status, yet is judged only by what it
//! adds to the layer below. Taken out of its stack, it would bring that layer's commits along. So it
//! is green only on top of a green one.

use crate::publish::status::{self, Statuses};
use anyhow::Result;
use yoke_checks::TrustedBase;
use yoke_core::domain::{Decision, GateState, PullRequest};
use yoke_forge::Forge;

pub(super) fn hold_for_layer_below(
    forge: &dyn Forge,
    base: &TrustedBase,
    pull: &PullRequest,
    decision: &mut Decision,
) -> Result<()> {
    // In advisory mode, the layer below may be blocked for an enforced rule.
    let is_let_by = decision.advisory && !base.policy.blocks_nothing();
    if (decision.state.is_green() || is_let_by)
        && let Some(reason) = awaited(forge, base, pull)?
    {
        decision.state = GateState::Waiting { reason };
        decision.advisory &= !is_let_by;
    }
    Ok(())
}

/// What must happen below `pull`, if it is a layer. This completes "waiting for …".
pub(super) fn awaited(
    forge: &dyn Forge,
    base: &TrustedBase,
    pull: &PullRequest,
) -> Result<Option<String>> {
    let Some(trunk) = &pull.trunk else {
        return Ok(None);
    };
    let below = base.tip(&pull.base)?;
    // An older commit of that layer may hold what was taken out of it since.
    if !forge.repo().contains(pull.head.oid()?, below) {
        return Ok(Some(format!(
            "a rebase onto the layer below, `{}`",
            pull.base
        )));
    }
    let context = status::context(trunk, base.trusted);
    if !Statuses::read(forge, &below.into())?.is_green(&context) {
        return Ok(Some(format!("the layer below, `{}`, to pass", pull.base)));
    }
    Ok(None)
}

/// The numbers of the layers among `open` that build on `pull`.
pub(super) fn layers_above(pull: &PullRequest, open: &[PullRequest]) -> Vec<u64> {
    let mut above = Vec::new();
    for other in open {
        if other.trunk.is_some() && pull.fork.is_none() && other.base == pull.proposal.branch {
            above.push(other.number);
        }
    }
    above
}
