//! One gate run, cut into the steps between which anything may happen.

use super::world::{Version, World};
use yoke_core::domain::{Comment, Permission};
use yoke_council::CouncilRun;
use yoke_gate::decide::facts::Facts;
use yoke_gate::decide::merge::{self, Ending};
use yoke_gate::decide::{self, Post, commands};
use yoke_gate::marker;

#[derive(Default)]
pub(super) struct Run {
    next: u8,
    facts: Facts,
    version: Version,
    /// The length of the record when it was read.
    tip: usize,
    green: bool,
    replies: Vec<Post>,
}

impl Run {
    pub(super) fn finish(mut self, world: &mut World) {
        assert!(
            (0..200).any(|_| !self.step(world)),
            "a run does not end\n{world}"
        );
    }

    /// Takes one step; false once the run has ended.
    pub(super) fn step(&mut self, world: &mut World) -> bool {
        world.tick();
        self.next += 1;
        match self.next {
            1 => (self.facts.pull, self.version) = (world.pull.clone(), world.version()),
            2 => {
                (self.facts.comments, self.facts.reviews) =
                    (world.comments.clone(), world.reviews.clone())
            }
            3 => self.decide(world),
            4 if self.facts.pull != world.pull => *self = Self::default(),
            4 if !self.green && world.pull.open => world.set_status(&self.facts.pull.head, None),
            4 => {}
            5 => return self.commit(world),
            6 => self.replies.iter().for_each(|id| {
                world.reply(&marker::mark("reply", &[&id.to_string()], "Not done."))
            }),
            7 => world.set_status(&self.facts.pull.head, self.green.then_some(self.version)),
            _ => {
                let said = |comments: &[Comment]| {
                    comments
                        .iter()
                        .filter(|comment| !comment.mine)
                        .cloned()
                        .collect::<Vec<_>>()
                };
                let same_talk = said(&self.facts.comments) == said(&world.comments)
                    && self.facts.reviews == world.reviews;
                if same_talk
                    && self.facts.pull == world.pull
                    && self.facts.history.len() == world.record.len()
                {
                    return false;
                }
                *self = Self::default();
            }
        }
        true
    }

    fn decide(&mut self, world: &World) {
        let facts = &mut self.facts;
        (facts.history, facts.now, self.tip) =
            (world.record.clone(), world.now(), world.record.len());
        facts.history.sort_by_key(|(_, line)| line.at);
        facts.people.permissions = world
            .writers
            .iter()
            .map(|login| ((*login).to_owned(), Permission::Write))
            .collect();
        facts.approval.count = world.approvals_needed;
        facts.task = self.version.task();
        if !facts.pull.open {
            return merge::close(
                facts,
                &Ending {
                    was_green: world.is_green(),
                    delivered: true,
                    plans: Vec::new(),
                },
            );
        }
        (facts.fingerprint, facts.checks) = (self.version.fingerprint(), self.version.checks());
        let answers = commands::apply(facts, || Err("none".into()));
        self.replies = answers
            .iter()
            .filter(|answer| answer.needs_reply())
            .map(|answer| answer.post)
            .collect();
        self.green = decide::decide(facts, &CouncilRun::default())
            .standing
            .is_green();
    }

    /// By compare-and-swap.
    fn commit(&mut self, world: &mut World) -> bool {
        let lines = &self.facts.history[self.tip..];
        if !lines.is_empty() && world.record.len() != self.tip {
            world.races += 1;
            *self = Self::default();
            return true;
        }
        world.record.extend_from_slice(lines);
        self.facts.pull.open
    }
}
