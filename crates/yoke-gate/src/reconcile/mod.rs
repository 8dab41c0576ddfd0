//! One reconcile. Events may be dropped, doubled or reordered, so none of their content is used:
//! each attempt reads everything, and starts over if the ground moved under it.

mod closed;
mod failure;
mod open;
mod posting;
mod twins;

use super::ground::{self, Ground};
use super::observe::{Conversation, Scene};
use super::state::{self, Saved};
use super::{Gate, Reconciled};
use anyhow::{Context, Result, anyhow};
use std::collections::BTreeSet;
use std::time::Duration;
use yoke_core::domain::council::Opinion;
use yoke_core::domain::{Decision, PullRequest, short};
use yoke_core::policy::gate::Mode;

/// In every round of a race one gate wins, so this outlasts that many rivals.
const MAX_ATTEMPTS: u64 = 30;

pub fn reconcile(gate: &Gate, number: u64) -> Result<Reconciled> {
    let done = Reconciled {
        number,
        ..Reconciled::default()
    };
    let mut run = Run {
        gate,
        done,
        attempts: 1,
        paid: Vec::new(),
        known: Known::default(),
        heads: BTreeSet::new(),
        to_wake: BTreeSet::new(),
    };
    loop {
        // Without its head there is nowhere to say that this failed, unless an earlier attempt saw one.
        let pull = gate.forge.pull(number);
        let step = pull
            .and_then(|pull| run.attempt(pull))
            .and_then(|step| match step {
                Step::Again if run.attempts == MAX_ATTEMPTS => Err(anyhow!(
                    "it kept changing during {MAX_ATTEMPTS} attempts; run the gate again"
                )),
                step => Ok(step),
            });
        match step {
            Ok(Step::Done) => break,
            Ok(Step::Again) => run.back_off(),
            Err(error) => {
                run.fail(error)?;
                return Ok(Reconciled {
                    paid: run.paid,
                    ..run.done
                });
            }
        }
    }
    for twin in run.to_wake {
        run.done.log.extend(reconcile(gate, twin)?.log);
    }
    Ok(Reconciled {
        paid: run.paid,
        ..run.done
    })
}

enum Step {
    Done,
    Again,
}

struct Run<'a> {
    gate: &'a Gate<'a>,
    /// Kept across attempts, so that a lost race pays no model twice.
    paid: Vec<Opinion>,
    done: Reconciled,
    attempts: u64,
    known: Known,
    /// Each head that this run saw, and so may have turned green.
    heads: BTreeSet<String>,
    /// Other pull requests, with which this one no longer shares a status.
    to_wake: BTreeSet<u64>,
}

/// As much as the latest attempt had learnt, for reporting its failure.
#[derive(Default)]
struct Known {
    pull: Option<PullRequest>,
    context: String,
    advisory: bool,
    state_branch: Option<String>,
    decision: Option<Decision>,
}

impl Run<'_> {
    fn attempt(&mut self, pull: PullRequest) -> Result<Step> {
        let forge = self.gate.forge;
        let context = ground::context(&pull.base, pull.base == pull.default_branch);
        self.known = Known {
            pull: Some(pull.clone()),
            context,
            advisory: self.known.advisory,
            ..Known::default()
        };
        self.heads.insert(pull.head.clone());
        // The comments come first: the trail is then at least as new as any summary among them.
        let conversation = Conversation::read(forge, pull)?;
        let mut ground = Ground::load(
            forge,
            &conversation.pull.default_branch,
            &conversation.pull.base,
        )?;
        self.known.context = ground::context(&conversation.pull.base, ground.trusted);
        self.known.advisory = ground.policy.settings.mode == Mode::Advisory;
        self.known.state_branch = Some(ground.state_branch.clone());
        let mut scene = Scene::set(forge, &ground, &conversation)?;
        scene.facts.unattended = self.gate.unattended;
        if conversation.pull.open {
            self.judge(&conversation, &mut ground, &mut scene)
        } else {
            self.close(&conversation.pull, &mut ground, &mut scene)
        }
    }

    fn back_off(&mut self) {
        std::thread::sleep(Duration::from_millis(fastrand::u64(
            ..=(self.attempts - 1).min(8) * 500,
        )));
        self.attempts += 1;
    }

    /// A race lost to other work's record is run again at once, which costs no request but the commit's.
    fn save(&mut self, ground: &mut Ground, scene: &mut Scene) -> Result<Saved> {
        let saved = loop {
            let saved = state::save(self.gate.forge, ground, scene)
                .context("the record cannot be written")?;
            if !matches!(saved, Saved::Raced) || self.attempts == MAX_ATTEMPTS {
                break saved;
            }
            self.back_off();
            if !state::catch_up(self.gate.forge, ground, scene)? {
                break saved;
            }
        };
        if let Saved::Commit { branch, id, .. } = &saved {
            self.done.log.push(format!(
                "Recorded in {} on {branch}.",
                short(&id.to_string())
            ));
            ground.tips.insert(branch.clone(), *id);
        }
        Ok(saved)
    }

    /// The status is the verdict. Anything else that cannot be posted is logged, and tried by the next run.
    fn tolerate<T>(&mut self, what: &str, result: Result<T>) -> Option<T> {
        result
            .inspect_err(|error| self.done.log.push(format!("Could not {what}: {error:#}")))
            .ok()
    }
}
