//! The order of the stages, and what each one must show.

use super::attempt::Assignment;
use super::fence::Fence;
use super::{Delivery, Halt, Stage};
use crate::runner::Phase;
use anyhow::{Result, bail};
use yoke_core::change::{Change, Oid};
use yoke_core::domain::text::{count, one_line};

/// How often RED or GREEN is tried.
const TRIES: u32 = 3;
/// The same for a stage that the work can do without.
const OPTIONAL_TRIES: u32 = 2;

impl Stage {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl Delivery<'_> {
    /// Does the journal's stage, which is not the review.
    pub(super) fn step(&mut self) -> Result<()> {
        match self.journal.stage {
            Stage::Triage => {
                self.triage()?;
                self.enter(if self.is_test_driven() {
                    Stage::Red
                } else {
                    Stage::Execute
                })
            }
            Stage::Red | Stage::Retest => self.red(),
            Stage::Green | Stage::Execute | Stage::Rescue => self.build(),
            Stage::Refactor => self.polish(
                Phase::Refactor,
                include_str!("prompts/refactor.md"),
                Stage::Document,
            ),
            Stage::Document | Stage::Review => self.polish(
                Phase::Document,
                include_str!("prompts/document.md"),
                Stage::Review,
            ),
        }
    }

    fn red(&mut self) -> Result<()> {
        // After a bounce the code is there, so the tests pass; the gate proves them against the base.
        let first = self.journal.stage == Stage::Red;
        let prompt = if first {
            include_str!("prompts/red.md")
        } else {
            include_str!("prompts/retest.md")
        };
        let assignment = Assignment {
            may_idle: !first,
            ..self.assignment(Phase::Red, prompt, Fence::Tests)
        };
        let Some(commit) = self.insist(&assignment, TRIES, |this, commit| {
            if first {
                this.fails(commit)
            } else {
                Ok(Ok(Vec::new()))
            }
        })?
        else {
            bail!(self.stuck("RED", TRIES));
        };
        self.freeze(commit)?;
        self.keep(commit, Stage::Green)
    }

    fn freeze(&mut self, commit: Oid) -> Result<()> {
        for file in Change::between(&self.project.repo, self.head, commit)?.files {
            match &file.new {
                Some(entry) => self
                    .journal
                    .frozen
                    .insert(entry.path.clone(), entry.id.to_string()),
                None => self.journal.frozen.remove(file.path()),
            };
        }
        Ok(())
    }

    fn build(&mut self) -> Result<()> {
        let (stage, bounced) = (self.journal.stage, self.journal.bounces.last().cloned());
        let fence = match stage {
            Stage::Green if self.journal.frozen.is_empty() && bounced.is_none() => {
                bail!(
                    "GREEN needs failing tests; run `yoke run {} --only red` first",
                    self.item.id
                )
            }
            _ if self.journal.frozen.is_empty() && stage != Stage::Green => Fence::Work,
            _ => Fence::Code {
                new_tests: bounced.is_some(),
            },
        };
        let (phase, prompt, tries) = match stage {
            Stage::Green => (Phase::Green, include_str!("prompts/green.md"), TRIES),
            Stage::Execute => (Phase::Execute, include_str!("prompts/execute.md"), TRIES),
            _ => (Phase::Rescue, include_str!("prompts/rescue.md"), TRIES + 1),
        };
        // Mending the tests may have answered the whole bounce.
        let may_idle = bounced
            .as_ref()
            .is_some_and(|head| *head != self.head.to_string());
        let assignment = Assignment {
            may_idle,
            ..self.assignment(phase, prompt, fence)
        };
        match self.insist(&assignment, tries, Self::passes)? {
            Some(commit) if bounced.is_some() => self.keep(commit, Stage::Review),
            Some(commit) if self.crew.refactor && self.is_test_driven() => {
                self.keep(commit, Stage::Refactor)
            }
            Some(commit) => self.keep(commit, Stage::Document),
            None if self.journal.rescued => bail!(self.stuck("the work", self.journal.tries)),
            None => {
                // The rescue is one more try, which starts from the last one's files and refusal.
                (self.journal.stage, self.journal.rescued) = (Stage::Rescue, true);
                self.claim.write(&self.journal)
            }
        }
    }

    /// A stage that may change nothing, and whose failure only leaves the work as it was.
    fn polish(&mut self, phase: Phase, prompt: &'static str, next: Stage) -> Result<()> {
        let fence = if phase == Phase::Document {
            Fence::Docs
        } else {
            Fence::Code { new_tests: false }
        };
        let assignment = Assignment {
            may_idle: true,
            ..self.assignment(phase, prompt, fence)
        };
        let judge = |this: &Self, commit| {
            if phase == Phase::Document || commit == this.head {
                Ok(Ok(Vec::new()))
            } else {
                this.passes(commit)
            }
        };
        if let Some(commit) = self.insist(&assignment, OPTIONAL_TRIES, judge)? {
            return self.keep(commit, next);
        }
        self.say(&format!("{}: left out", phase.name()));
        self.discard()?;
        self.enter(next)
    }

    fn stuck(&self, what: &str, tries: u32) -> Halt {
        let last = one_line(self.journal.refusal.lines().next().unwrap_or_default());
        Halt::Escalate(format!(
            "{what} was refused {}, last because: {last}",
            count(tries as usize, "time")
        ))
    }
}
