//! Walks a graph of work: several items at a time, each through the delivery loop, merged one by one.
//!
//! It keeps no state of its own. The base says what is done, and each item's journal how far it came.

mod choose;
pub mod cleanup;
pub mod lock;
pub mod stories;

pub use choose::Goal;

use super::deliver::{Crew, Delivery, Ending, Landed, Lander, Outcome};
use super::project::{self, PAUSE, Project};
use anyhow::{Result, anyhow};
use choose::Choice;
use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::channel;
use yoke_core::domain::short;
use yoke_core::process::check_interrupt;

/// Says who lands an item at the final gate, or why it stays there.
pub type FinalGate<'a> = &'a dyn Fn(&Delivery, &Outcome) -> Result<Result<Lander, String>>;

pub struct Walk<'a> {
    pub project: &'a Project,
    pub crew: &'a Crew<'a>,
    pub goal: Goal,
    pub parallel: usize,
    /// How many items may be started.
    pub max: usize,
    pub final_gate: FinalGate<'a>,
    /// Hears of each change in what runs or is done.
    pub watch: &'a dyn Fn(&Tally),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub done: usize,
    pub total: usize,
    pub started: usize,
    pub running: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Complete,
    Blocked,
    CapReached,
    Paused,
}

pub struct Walked {
    pub state: State,
    pub tally: Tally,
    /// Each item that is not done, with why. The reason completes "ID …".
    pub left: BTreeMap<String, String>,
}

type Finished<'a> = Result<(Delivery<'a>, Outcome)>;

impl<'a> Walk<'a> {
    pub fn run(&self) -> Result<Walked> {
        let mut walked = Walked {
            state: State::Blocked,
            tally: Tally::default(),
            left: BTreeMap::new(),
        };
        let (project, crew) = (self.project, self.crew);
        // Leaving the scope waits for every worker; after Ctrl-C, each ends its agent and returns.
        std::thread::scope(|scope| -> Result<()> {
            let (sender, results) = channel::<(String, Finished<'a>)>();
            let start = |id: String| {
                let sender = sender.clone();
                scope.spawn(move || {
                    let finished = catch_unwind(AssertUnwindSafe(|| deliver(project, crew, &id)));
                    drop(sender.send((
                        id,
                        finished.unwrap_or_else(|_| Err(anyhow!("Yoke crashed; please report it"))),
                    )));
                });
            };
            loop {
                self.schedule(&mut walked)?.into_iter().for_each(start);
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
                        (crew.say)(&id, &format!("merged as {}", short(&commit.to_string())));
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
        self.account(walked)
    }

    fn leave(&self, id: &str, reason: String) -> String {
        (self.crew.say)(id, &reason);
        reason
    }

    /// The items to start now, which it counts as running.
    fn schedule(&self, walked: &mut Walked) -> Result<Vec<String>> {
        let present = self.project.present()?;
        if project::remove(&self.project.root.join(PAUSE))? {
            walked.state = State::Paused;
        }
        let (tally, mut chosen) = (&mut walked.tally, Vec::new());
        while walked.state == State::Blocked && tally.running.len() < self.parallel {
            let left = walked.left.keys().map(String::as_str).collect();
            let choice = Choice {
                project: self.project,
                present: &present,
                goal: &self.goal,
                running: &tally.running,
                left,
            };
            let Some(id) = choice.next() else { break };
            if tally.started == self.max {
                walked.state = State::CapReached;
            } else {
                tally.started += 1;
                tally.running.insert(id.clone());
                chosen.push(id);
            }
        }
        (tally.done, tally.total) = self.goal.progress(&present.work);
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
            Ok(lander) => lander,
            Err(reason) => {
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
    fn account(&self, mut walked: Walked) -> Result<Walked> {
        let present = self.project.present()?;
        let left = walked.left.keys().map(String::as_str).collect();
        let choice = Choice {
            project: self.project,
            present: &present,
            goal: &self.goal,
            running: &walked.tally.running,
            left,
        };
        let reasons = self.goal.open(&present.work).into_iter().map(|item| {
            let reason = walked
                .left
                .get(&item.id)
                .cloned()
                .or_else(|| choice.hindrance(item));
            (
                item.id.clone(),
                reason.unwrap_or_else(|| "was not started".into()),
            )
        });
        walked.left = reasons.collect();
        if walked.left.is_empty() {
            walked.state = State::Complete;
        }
        Ok(walked)
    }
}

fn deliver<'a>(project: &'a Project, crew: &'a Crew<'a>, id: &str) -> Finished<'a> {
    let mut delivery = Delivery::open(project, crew, id)?;
    let outcome = delivery.run(None)?;
    Ok((delivery, outcome))
}
