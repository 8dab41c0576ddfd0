//! One reconcile. Events may be dropped, doubled or reordered, so nothing is decided from one: each
//! attempt reads everything, and starts over if any of it changed meanwhile.

mod closed;
mod comments;
mod failure;
mod issue;
mod open;
mod queue;
mod shared_head;
mod stack;
mod sweep;
mod trigger;

pub use trigger::run_trigger;

use crate::observe::{Attempt, Conversation, same_pull, trusted_base_of};
use crate::publish::record::{self, Saved};
use crate::publish::status;
use crate::{Gate, Reconciled};
use anyhow::{Context, Result, bail};
use failure::FailureContext;
use std::collections::BTreeSet;
use std::time::Duration;
use yoke_checks::TrustedBase;
use yoke_core::domain::{CommitSha, PullRequest, short};

/// In every round of a race one gate wins, so this outlasts that many rivals.
const MAX_ATTEMPTS: u64 = 30;

pub fn reconcile(gate: &Gate, number: u64) -> Result<Reconciled> {
    reconcile_from(gate, number, JustRead::default())
}

/// What the caller has from its last request, so that the first attempt need not ask again.
#[derive(Default)]
struct JustRead {
    pull: Option<PullRequest>,
    open: Option<Vec<PullRequest>>,
}

fn reconcile_from(gate: &Gate, number: u64, just_read: JustRead) -> Result<Reconciled> {
    let _span = tracing::info_span!("reconcile", pull = number).entered();
    let mut run = Run {
        gate,
        done: Reconciled {
            number,
            ..Reconciled::default()
        },
        just_read,
        attempts: 1,
        known: FailureContext::default(),
        heads: BTreeSet::new(),
        affected: BTreeSet::new(),
    };
    if let Err(error) = run.attempt_until_settled() {
        // What it had not finished with the others is the next run's to do.
        run.affected.clear();
        run.fail(error)?;
    }
    for other in run.affected {
        run.done
            .log
            .extend(reconcile(&gate.for_another(), other)?.log);
    }
    Ok(run.done)
}

enum Next {
    Done,
    StartOver,
}

struct Run<'a> {
    gate: &'a Gate<'a>,
    /// Its paid opinions are kept across attempts, so that a lost race pays no model twice.
    done: Reconciled,
    just_read: JustRead,
    attempts: u64,
    known: FailureContext,
    /// Each head that this run saw, and so may have turned green.
    heads: BTreeSet<CommitSha>,
    /// Other pull requests, whose status may have changed with this one.
    affected: BTreeSet<u64>,
}

impl Run<'_> {
    fn attempt_until_settled(&mut self) -> Result<()> {
        loop {
            match self.attempt()? {
                Next::Done => return Ok(()),
                Next::StartOver if self.attempts == MAX_ATTEMPTS => {
                    bail!("it kept changing during {MAX_ATTEMPTS} attempts; run the gate again")
                }
                Next::StartOver => {
                    tracing::info!(attempt = self.attempts, "it changed, so starting over");
                    self.just_read = JustRead::default();
                    self.back_off();
                }
            }
        }
    }

    fn attempt(&mut self) -> Result<Next> {
        let forge = self.gate.forge;
        forge.repo().forget_failed_fetch();
        // If this fails there is no head to report on, unless an earlier attempt saw one.
        let pull = match self.just_read.pull.take() {
            Some(pull) => pull,
            None => forge.pull(self.done.number)?,
        };
        self.known = FailureContext {
            pull: Some(pull.clone()),
            context: status::context(pull.target(), pull.target() == pull.default_branch),
            advisory: self.known.advisory,
            ..FailureContext::default()
        };
        self.heads.insert(pull.head.clone());

        // The comments come first: the trail is then at least as new as any summary among them.
        let conversation = Conversation::read(forge, pull)?;
        let pull = &conversation.pull;
        let mut base = trusted_base_of(forge, pull)?;
        self.known.context = status::context(pull.target(), base.trusted);
        self.known.advisory = base.policy.blocks_nothing();
        self.known.has_settings = true;
        if !self.gate.dry_run {
            forge.ensure_allowance()?;
        }

        let mut attempt = Attempt::new(forge, &base, &conversation)?;
        attempt.facts.unattended = self.gate.unattended;
        if pull.open {
            self.judge(&conversation, &mut base, &mut attempt)
        } else {
            self.close(pull, &mut base, &mut attempt)
        }
    }

    /// Whether the forge now shows it otherwise.
    fn has_changed(&self, pull: &PullRequest) -> Result<bool> {
        Ok(!same_pull(pull, &self.gate.forge.pull(pull.number)?))
    }

    /// The pause is random, so that racing gates fall out of step.
    fn back_off(&mut self) {
        let longest = (self.attempts - 1).min(8) * 500;
        let pause = Duration::from_millis(fastrand::u64(..=longest));
        self.gate.forge.pause(pause);
        self.attempts += 1;
    }

    /// A race lost to other work's record is run again at once, which costs no request but the
    /// commit's.
    fn save(
        &mut self,
        base: &mut TrustedBase,
        attempt: &mut Attempt,
        others: &[PullRequest],
    ) -> Result<Saved> {
        let forge = self.gate.forge;
        loop {
            forge.repo().ensure_all_was_fetched()?;
            let saved = record::save(forge, base, attempt, others)
                .context("the record cannot be written")?;
            match &saved {
                Saved::Nothing => return Ok(saved),
                Saved::Commit {
                    branch,
                    id,
                    obstacle,
                } => {
                    tracing::info!(branch, commit = %id, "wrote the record");
                    let line = format!("Recorded in {} on {branch}.", short(&id.to_string()));
                    self.done.log.push(line);
                    if let Some(why) = obstacle {
                        let default = &base.default_branch;
                        self.done.log.push(format!(
                            "The record waits there for `{default}`, since {why}. `yoke state fold` brings it over."
                        ));
                    }
                    base.tips.insert(branch.clone(), *id);
                    return Ok(saved);
                }
                Saved::Raced if self.attempts == MAX_ATTEMPTS => return Ok(saved),
                Saved::Raced => {
                    tracing::info!(attempt = self.attempts, "lost a race for the record");
                    self.back_off();
                    if !record::catch_up(forge, base, attempt)? {
                        return Ok(saved);
                    }
                }
            }
        }
    }

    /// The status is the verdict. Anything else that cannot be posted is reported, and left to the
    /// next run.
    fn tolerate<T>(&mut self, what: &str, result: Result<T>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(error) => {
                self.done.log.push(format!("Could not {what}: {error:#}"));
                None
            }
        }
    }
}
