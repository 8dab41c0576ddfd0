//! Finds the pull requests that an event is about, and reconciles each.

use super::sweep::{MAX_PULLS, Sweep};
use super::{JustRead, queue, reconcile_from};
use crate::{EvidenceSource, Gate, Reconciled};
use anyhow::{Context, Result};
use yoke_core::domain::{CommitSha, PullRequest};
use yoke_forge::PullQuery;
use yoke_forge::github::{SourceBranch, Trigger};

/// One result for each pull request. One that fails does not stop the others.
type Results = Vec<Result<Reconciled>>;

pub fn run_trigger(gate: &Gate, trigger: &Trigger) -> Result<Results> {
    let mut gate = Gate {
        evidence: gate.evidence.clone(),
        follows_merges: true,
        ..*gate
    };
    match trigger {
        Trigger::Nothing(_) => Ok(Vec::new()),
        Trigger::Pull { number, push } => {
            gate.push = push.as_ref();
            Ok(vec![reconcile_one(&gate, *number, JustRead::default())])
        }
        Trigger::Issue(number) => {
            let pulls = super::issue::pulls_of(gate.forge, *number)?;
            Ok(reconcile_while(&gate, pulls, || true))
        }
        Trigger::Group(last) => {
            let pulls = queue::reconcile_group(&gate, last)?;
            Ok(pulls.into_iter().map(Ok).collect())
        }
        Trigger::Commit {
            commit,
            source,
            ended,
            run,
        } => {
            if *ended {
                gate.evidence = EvidenceSource::NewRun;
            }
            gate.named_run = run.as_ref();
            on_commit(&gate, commit, source.as_ref())
        }
        Trigger::Push { before, commit } => after_push(&gate, before.as_ref(), commit),
        Trigger::Sweep => {
            let mut due = all_due(&gate)?;
            due.truncate(MAX_PULLS);
            Ok(reconcile_while(&gate, due, || {
                gate.forge.has_requests_to_spare()
            }))
        }
        Trigger::CatchUp => {
            // Only a reply tells what is left of the allowance.
            gate.forge.default_branch()?;
            gate.forge.wait_for_allowance()?;
            // This is the work of events, so it may use what a sweep leaves for those.
            let due = all_due(&gate)?;
            Ok(reconcile_while(&gate, due, || {
                gate.forge.ensure_allowance().is_ok()
            }))
        }
    }
}

fn reconcile_one(gate: &Gate, number: u64, just_read: JustRead) -> Result<Reconciled> {
    reconcile_from(gate, number, just_read).with_context(|| format!("pull request {number}"))
}

fn reconcile_while(gate: &Gate, numbers: Vec<u64>, may_go_on: impl Fn() -> bool) -> Results {
    let mut results = Vec::new();
    for number in numbers {
        if !may_go_on() {
            tracing::info!("the sweep stops, to leave requests for events");
            break;
        }
        results.push(reconcile_one(gate, number, JustRead::default()));
    }
    results
}

fn all_due(gate: &Gate) -> Result<Vec<u64>> {
    let open = gate.forge.find_pulls(&PullQuery::Open)?;
    let sweep = Sweep::new(gate.forge)?;
    if !gate.dry_run {
        sweep.tend_default_branch(&open)?;
    }
    let mut due = sweep.unrecorded()?;
    due.extend(sweep.in_turn(&open));
    Ok(due)
}

/// Records the merges that no other run has, and sweeps if the policy or the plans changed.
fn after_push(gate: &Gate, before: Option<&CommitSha>, commit: &CommitSha) -> Result<Results> {
    let forge = gate.forge;
    let mut merged = forge.find_pulls(&PullQuery::Commit(commit.clone()))?;
    let sweep = Sweep::new(forge)?;
    merged.retain(|pull| pull.merge.is_some() && !sweep.has_merge_of(pull));
    let merged: Vec<_> = merged.iter().map(|pull| pull.number).collect();

    // A merge queue lands several with one push, and only the last is named by its commit.
    let mut due = sweep.unrecorded()?;
    due.retain(|number| !merged.contains(number));
    if sweep.is_called_for(before, commit) {
        due.extend(sweep.in_turn(&forge.find_pulls(&PullQuery::Open)?));
    }
    let mut results = reconcile_while(gate, merged, || true);
    results.extend(reconcile_while(gate, due, || forge.has_requests_to_spare()));
    Ok(results)
}

/// A run's own list of pull requests is empty for forks, so they are found by head and by branch.
fn on_commit(gate: &Gate, commit: &CommitSha, source: Option<&SourceBranch>) -> Result<Results> {
    let forge = gate.forge;
    let mut pulls = Vec::new();
    let mut open = None;
    // A skipped run may tell of a closing. Any other is about an open pull request, and the list
    // of those is needed anyway.
    if !gate.named_run.is_some_and(|run| run.was_skipped) {
        let listed = open.insert(forge.find_pulls(&PullQuery::Open)?);
        for pull in listed.iter().filter(|pull| pull.head == *commit) {
            if source.is_none_or(|source| source.branch == pull.proposal.branch) {
                pulls.push(pull.clone());
            }
        }
    }
    if pulls.is_empty()
        && let Some(SourceBranch { owner, branch }) = source.cloned()
    {
        pulls = forge.find_pulls(&PullQuery::Branch { owner, branch })?;
        pulls.retain(|pull| pull.open || pull.head == *commit);
    }
    if pulls.is_empty() {
        pulls = match &open {
            Some(open) => open.clone(),
            None => forge.find_pulls(&PullQuery::Open)?,
        };
        pulls.retain(|pull| pull.head == *commit);
    }

    // A list leaves out who merged, so it serves only for an open one.
    let is_whole = |pull: &&PullRequest| pull.open && pull.head == *commit;
    let mut just_read = JustRead {
        pull: pulls.first().filter(is_whole).cloned(),
        open,
    };
    let mut results = Vec::new();
    for pull in &pulls {
        results.push(reconcile_one(
            gate,
            pull.number,
            std::mem::take(&mut just_read),
        ));
    }
    Ok(results)
}
