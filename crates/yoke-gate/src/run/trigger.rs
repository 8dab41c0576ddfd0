//! Finds the pull requests that an event is about, and reconciles each.

use super::{queue, reconcile_from, sweep};
use crate::{EvidenceSource, Gate, Reconciled};
use anyhow::{Context, Result};
use yoke_core::domain::CommitSha;
use yoke_core::domain::PullRequest;
use yoke_forge::github::{SourceBranch, Trigger};
use yoke_forge::{Forge, PullQuery};

/// One result for each pull request. One that fails does not stop the others.
pub fn run_trigger(gate: &Gate, trigger: &Trigger) -> Result<Vec<Result<Reconciled>>> {
    let forge = gate.forge;
    let mut gate = Gate {
        evidence: gate.evidence.clone(),
        ..*gate
    };
    let mut just_read = None;
    let numbers = match trigger {
        Trigger::Nothing(_) | Trigger::Sweep => Vec::new(),
        Trigger::Pull { number, push } => {
            gate.push = push.as_ref();
            vec![*number]
        }
        Trigger::Group(last) => {
            let pulls = queue::reconcile_group(&gate, last)?;
            return Ok(pulls.into_iter().map(Ok).collect());
        }
        Trigger::Commit {
            commit,
            source,
            ended,
        } => {
            if *ended {
                gate.evidence = EvidenceSource::NewRun;
            }
            let pulls = pulls_on(forge, commit, source.as_ref())?;
            // A list leaves out who merged, so it stands in only for an open one.
            if let Some(first) = pulls.first()
                && first.open
                && first.head == *commit
            {
                just_read = Some(first.clone());
            }
            pulls.iter().map(|pull| pull.number).collect()
        }
        Trigger::Push { commit } => {
            let mut pulls = forge.find_pulls(&PullQuery::Commit(commit.clone()))?;
            pulls.retain(|pull| pull.merge.is_some());
            pulls.iter().map(|pull| pull.number).collect()
        }
    };
    tracing::info!(?numbers, "the event is about these pull requests");

    let mut results = Vec::new();
    for &number in &numbers {
        results.push(reconcile_one(&gate, number, just_read.take()));
    }
    // A push may have finished a dependency, freed a file or changed the policy.
    if matches!(trigger, Trigger::Sweep | Trigger::Push { .. }) {
        for number in sweep::due(forge)? {
            if !forge.has_requests_to_spare() {
                tracing::info!("the sweep stops, to leave requests for events");
                break;
            }
            if !numbers.contains(&number) {
                results.push(reconcile_one(&gate, number, None));
            }
        }
    }
    Ok(results)
}

fn reconcile_one(gate: &Gate, number: u64, just_read: Option<PullRequest>) -> Result<Reconciled> {
    reconcile_from(gate, number, just_read).with_context(|| format!("pull request {number}"))
}

/// A run's own list of pull requests is empty for forks, so they are looked up by branch.
fn pulls_on(
    forge: &dyn Forge,
    commit: &CommitSha,
    source: Option<&SourceBranch>,
) -> Result<Vec<PullRequest>> {
    let mut pulls = Vec::new();
    if let Some(SourceBranch { owner, branch }) = source.cloned() {
        pulls = forge.find_pulls(&PullQuery::Branch { owner, branch })?;
        pulls.retain(|pull| pull.open || pull.head == *commit);
    }
    if pulls.is_empty() {
        pulls = forge.find_pulls(&PullQuery::Open)?;
        pulls.retain(|pull| pull.head == *commit);
    }
    Ok(pulls)
}
