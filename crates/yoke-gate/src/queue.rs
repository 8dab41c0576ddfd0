//! Merge queues: a group's commit is green only while each pull request in it is.

use super::ground::{self, Ground};
use super::publish::{Statuses, plain_status};
use super::{Gate, Reconciled, reconcile};
use anyhow::{Context, Result, ensure};
use yoke_core::change::Oid;
use yoke_core::domain::{Decision, PullRequest};
use yoke_core::output::summary;
use yoke_core::policy::gate::Mode;
use yoke_forge::{Forge, QUEUE_PREFIX, StatusState};

/// A queued pull request, merged onto the base or onto the entry ahead of it.
struct Entry {
    base: String,
    number: u64,
    parent: Oid,
    commit: Oid,
}

impl Entry {
    /// GitHub names the branch `gh-readonly-queue/<base>/pr-<number>-<the commit it builds on>`.
    fn of(branch: &str, commit: Oid) -> Option<Self> {
        let (base, rest) = branch
            .trim_start_matches("refs/heads/")
            .strip_prefix(QUEUE_PREFIX)?
            .rsplit_once("/pr-")?;
        let (number, parent) = rest.split_once('-')?;
        Some(Self {
            base: base.to_owned(),
            number: number.parse().ok()?,
            parent: Oid::from_str(parent).ok()?,
            commit,
        })
    }

    /// This entry and all that it builds on, the front of the queue last. A payload names only this one.
    fn group<'a>(&'a self, queue: &'a [Self]) -> Vec<&'a Self> {
        let mut group = vec![self];
        let is_ahead = |group: &[&Self], entry: &Self| {
            group.iter().any(|behind| behind.parent == entry.commit)
                && group.iter().all(|known| !std::ptr::eq(*known, entry))
        };
        while let Some(ahead) = queue.iter().find(|entry| is_ahead(&group, entry)) {
            group.push(ahead);
        }
        group
    }
}

fn queue(forge: &dyn Forge, base: &str) -> Result<Vec<Entry>> {
    Ok(forge
        .queue_branches(base)?
        .into_iter()
        .filter_map(|(branch, commit)| Entry::of(&branch, commit))
        .collect())
}

fn refusal(number: u64, why: &str) -> String {
    format!("Pull request {number} is not green: {why}")
}

/// Takes green from each group that holds `pull`, which `decision` blocks.
pub(crate) fn hold(
    forge: &dyn Forge,
    pull: &PullRequest,
    context: &str,
    decision: &Decision,
) -> Result<()> {
    let queue = queue(forge, &pull.base)?;
    for last in queue.iter().filter(|last| {
        last.group(&queue)
            .iter()
            .any(|entry| entry.number == pull.number)
    }) {
        let mut statuses = Statuses::read(forge, &last.commit.to_string())?;
        if statuses.is_green(context) {
            let text = refusal(pull.number, &summary::headline(decision));
            statuses.set(plain_status(context, StatusState::Failure, &text, None))?;
        }
    }
    Ok(())
}

pub(crate) fn reconcile_group(gate: &Gate, branch: &str, commit: &str) -> Result<Vec<Reconciled>> {
    let forge = gate.forge;
    let last = Oid::from_str(commit)
        .ok()
        .and_then(|commit| Entry::of(branch, commit));
    let last = last
        .with_context(|| format!("`{branch}` at `{commit}` is not the branch of a merge queue"))?;
    // The queue comes first: an entry that has left it by then is in the base.
    let queue = queue(forge, &last.base)?;
    let ground = Ground::load(forge, &forge.default_branch()?, &last.base)?;
    let context = ground::context(&last.base, ground.trusted);
    let enforced = ground.policy.settings.mode != Mode::Advisory;
    let post = |state, text: &str| match gate.dry_run {
        true => Ok(()),
        false => {
            let state = if enforced {
                state
            } else {
                StatusState::Success
            };
            Statuses::read(forge, commit)?.set(plain_status(&context, state, text, None))
        }
    };

    let judge = || {
        let members = members(gate, &ground, &last.group(&queue))?;
        let mut objection = members.iter().find_map(|member| objection(gate, member));
        if objection.is_none() {
            post(
                StatusState::Success,
                "Each pull request in this group passed the gate",
            )?;
            // A run that took green from one of them meanwhile found none to take here.
            for member in members.iter().filter(|_| !gate.dry_run) {
                if let Some(decision) = &member.decision
                    && !Statuses::read(forge, &decision.head)?.is_green(&context)
                {
                    objection = Some(refusal(member.number, "That changed while it was queued"));
                }
            }
        }
        objection.map_or(Ok(()), |why| post(StatusState::Failure, &why))?;
        anyhow::Ok(members)
    };
    judge().or_else(|error| {
        post(StatusState::Error, &format!("Could not run: {error:#}")).and(Err(error))
    })
}

fn objection(gate: &Gate, member: &Reconciled) -> Option<String> {
    let why = match &member.decision {
        Some(decision) => (!decision.standing.is_green()).then(|| summary::headline(decision)),
        // One ahead in the queue may have merged meanwhile.
        None if gate
            .forge
            .pull(member.number)
            .is_ok_and(|pull| pull.merge.is_some()) =>
        {
            None
        }
        None => Some("It is closed".into()),
    };
    why.map(|why| refusal(member.number, &why))
}

/// Reconciles each pull request of the group, once it is sure that the group holds nothing else.
fn members(gate: &Gate, ground: &Ground, group: &[&Entry]) -> Result<Vec<Reconciled>> {
    for front in group
        .iter()
        .filter(|entry| group.iter().all(|ahead| ahead.commit != entry.parent))
    {
        let tip = ground.tip(&front.base)?;
        gate.forge.fetch_range(None, tip, front.parent)?;
        ensure!(
            gate.forge.repo().contains(tip, front.parent),
            "the merge group holds {}, which belongs to no queued pull request; queue this one again",
            front.parent
        );
    }
    group
        .iter()
        .rev()
        .map(|entry| reconcile(gate, entry.number))
        .collect()
}
