//! Walks a graph of work: several items at a time, each through the delivery loop, merged one by one.
//!
//! It keeps no state of its own. The base says what is done, and each item's journal how far it came.

pub mod cleanup;
mod goal;
pub mod lock;
mod schedule;
pub mod stories;

pub use goal::Goal;

use super::deliver::{Agents, Delivery, Ending, Landed, Lander, Outcome};
use super::project::{self, PAUSE, Project};
use anyhow::{Result, anyhow};
use schedule::Scheduler;
use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::channel;
use yoke_core::domain::short;
use yoke_core::process::check_interrupt;

/// Decides on an item that has passed.
pub type FinalGate<'a> = &'a dyn Fn(&Delivery, &Outcome) -> Result<FinalDecision>;

pub enum FinalDecision {
    Land(Lander),
    /// Why it stays at the final gate.
    Wait(String),
}

pub struct Walk<'a> {
    pub project: &'a Project,
    pub agents: &'a Agents<'a>,
    pub goal: Goal,
    pub parallel: usize,
    /// How many items may be started.
    pub max: usize,
    pub final_gate: FinalGate<'a>,
    /// Is told of each change in what runs or is done.
    pub watch: &'a dyn Fn(&Tally),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub done: usize,
    pub total: usize,
    pub started: usize,
    pub running: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum WalkState {
    Complete,
    Blocked,
    CapReached,
    Paused,
}

pub struct Walked {
    pub state: WalkState,
    pub tally: Tally,
    /// Each item that is not done, with why. The reason completes "ID …".
    pub left: BTreeMap<String, String>,
}

type Finished<'a> = Result<(Delivery<'a>, Outcome)>;

impl<'a> Walk<'a> {
    pub fn run(&self) -> Result<Walked> {
        let mut walked = Walked {
            state: WalkState::Blocked,
            tally: Tally::default(),
            left: BTreeMap::new(),
        };
        let (project, agents) = (self.project, self.agents);
        // Leaving the scope waits for every worker; after Ctrl-C, each ends its agent and returns.
        std::thread::scope(|scope| -> Result<()> {
            let (sender, results) = channel::<(String, Finished<'a>)>();
            let start = |id: String| {
                let sender = sender.clone();
                scope.spawn(move || {
                    let finished = catch_unwind(AssertUnwindSafe(|| deliver(project, agents, &id)));
                    let finished =
                        finished.unwrap_or_else(|_| Err(anyhow!("Yoke crashed; please report it")));
                    // Nobody listens once the walk has failed.
                    drop(sender.send((id, finished)));
                });
            };
            loop {
                for id in self.schedule(&mut walked)? {
                    start(id);
                }
                if walked.tally.running.is_empty() {
                    return Ok(());
                }
                let (id, finished) = results.recv()?;
                let settled =
                    finished.and_then(|(delivery, outcome)| self.settle(delivery, &outcome));
                check_interrupt()?;
                let reason = match settled {
                    Ok(Landed::Behind) => {
                        start(id);
                        continue;
                    }
                    Ok(Landed::Merged(commit)) => {
                        (agents.say)(&id, &format!("merged as {}", short(&commit.to_string())));
                        // Should the base still not show it as done, it must not be built a second time.
                        "is merged, but not marked as done".to_owned()
                    }
                    Ok(Landed::Refused(reason)) => self.leave(&id, reason),
                    Err(error) => self.leave(&id, format!("could not go on: {error:#}")),
                };
                walked.tally.running.remove(&id);
                walked.left.insert(id, reason);
            }
        })?;
        self.explain_the_rest(walked)
    }

    fn leave(&self, id: &str, reason: String) -> String {
        (self.agents.say)(id, &reason);
        reason
    }

    /// The items to start now, which it counts as running.
    fn schedule(&self, walked: &mut Walked) -> Result<Vec<String>> {
        let present = self.project.present()?;
        if project::remove(&self.project.root.join(PAUSE))? {
            walked.state = WalkState::Paused;
        }
        let (tally, mut chosen) = (&mut walked.tally, Vec::new());
        while walked.state == WalkState::Blocked && tally.running.len() < self.parallel {
            let scheduler = Scheduler {
                project: self.project,
                present: &present,
                goal: &self.goal,
                running: &tally.running,
                left: &walked.left,
            };
            let Some(id) = scheduler.next() else { break };
            if tally.started == self.max {
                walked.state = WalkState::CapReached;
            } else {
                tally.started += 1;
                tally.running.insert(id.clone());
                chosen.push(id);
            }
        }
        let Tally { done, total, .. } = self.goal.tally(&present.work);
        (tally.done, tally.total) = (done, total);
        (self.watch)(tally);
        Ok(chosen)
    }

    fn settle(&self, mut delivery: Delivery, outcome: &Outcome) -> Result<Landed> {
        if !matches!(outcome.ending, Ending::Passed { .. }) {
            return Ok(Landed::Refused(outcome.ending.headline()));
        }
        // Nobody is asked about a change that must be proven again.
        if delivery.is_behind()? {
            return Ok(Landed::Behind);
        }
        let lander = match (self.final_gate)(&delivery, outcome)? {
            FinalDecision::Land(lander) => lander,
            FinalDecision::Wait(reason) => {
                let id = &delivery.item.id;
                return Ok(Landed::Refused(format!(
                    "waits at the final gate: {reason}. `yoke merge {id}` lands it"
                )));
            }
        };
        Ok(match delivery.land(&lander)? {
            Landed::Refused(reason) => Landed::Refused(format!("was not merged: {reason}")),
            landed => landed,
        })
    }

    /// Gives every open item its reason.
    fn explain_the_rest(&self, mut walked: Walked) -> Result<Walked> {
        let present = self.project.present()?;
        let scheduler = Scheduler {
            project: self.project,
            present: &present,
            goal: &self.goal,
            running: &walked.tally.running,
            left: &walked.left,
        };
        let mut reasons = BTreeMap::new();
        for item in self.goal.open(&present.work) {
            reasons.insert(item.id.clone(), scheduler.why_not_done(item));
        }
        walked.left = reasons;
        if walked.left.is_empty() {
            walked.state = WalkState::Complete;
        }
        Ok(walked)
    }
}

fn deliver<'a>(project: &'a Project, agents: &'a Agents<'a>, id: &str) -> Finished<'a> {
    let mut delivery = Delivery::open(project, agents, id)?;
    let outcome = delivery.run(None)?;
    Ok((delivery, outcome))
}
