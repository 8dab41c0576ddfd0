//! The order of the stages, and what each one must show.

use super::allowed_paths::AllowedPaths;
use super::attempt::{Assignment, Checked};
use super::{Delivery, Halt, Stage};
use crate::runner::Phase;
use anyhow::{Result, bail};
use yoke_core::change::{Change, Oid};
use yoke_core::domain::text::{count, one_line};

/// How often RED or GREEN is tried.
pub(super) const TRIES: u32 = 3;
/// The same for a stage that the work can do without.
const OPTIONAL_TRIES: u32 = 2;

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
            Stage::Green => self.green_or_back_to_red(),
            Stage::Execute | Stage::Rescue => self.build(),
            Stage::Refactor => self.optional_stage(
                Phase::Refactor,
                include_str!("prompts/refactor.md"),
                Stage::Document,
            ),
            Stage::Document | Stage::Review => self.optional_stage(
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
            may_idle: !first || self.journal.returned_to_red,
            ..self.assignment(Phase::Red, prompt, AllowedPaths::Tests)
        };
        let check = if first {
            Self::fails
        } else {
            Self::needs_no_tests
        };
        let Some(commit) = self.try_until_accepted(&assignment, TRIES, check)? else {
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

    pub(super) fn build(&mut self) -> Result<()> {
        let (stage, bounced) = (self.journal.stage, self.journal.bounces.last().cloned());
        let was_reviewed = bounced.is_some() || self.journal.handed_back;
        let allowed_paths = match stage {
            Stage::Green if self.journal.frozen.is_empty() && !was_reviewed => {
                bail!(
                    "GREEN needs failing tests; run `yoke run {} --only red` first",
                    self.item.id
                )
            }
            _ if self.journal.frozen.is_empty() && stage != Stage::Green => AllowedPaths::Work,
            _ => AllowedPaths::Code {
                new_tests: was_reviewed,
            },
        };
        let (phase, prompt, tries) = match stage {
            Stage::Green => (Phase::Green, include_str!("prompts/green.md"), TRIES),
            Stage::Execute => (Phase::Execute, include_str!("prompts/execute.md"), TRIES),
            _ => (Phase::Rescue, include_str!("prompts/rescue.md"), TRIES + 1),
        };
        // Mending the tests may have answered the whole bounce, and a change that passed may stay as it is.
        let may_idle = was_reviewed && bounced != Some(self.head.to_string());
        let assignment = Assignment {
            may_idle,
            ..self.assignment(phase, prompt, allowed_paths)
        };
        match self.try_until_accepted(&assignment, tries, Self::passes)? {
            Some(commit) if was_reviewed => self.keep(commit, Stage::Review),
            Some(commit) if self.agents.refactor && self.is_test_driven() => {
                self.keep(commit, Stage::Refactor)
            }
            Some(commit) => self.keep(commit, Stage::Document),
            None if self.journal.rescued => bail!(self.stuck("the work", self.journal.tries)),
            None => {
                // The rescue is one more try, which starts from the last one's files and refusal.
                self.journal.stage = Stage::Rescue;
                self.journal.rescued = true;
                self.claim.write(&self.journal)
            }
        }
    }

    /// A stage that may change nothing, and whose failure only leaves the work as it was.
    fn optional_stage(&mut self, phase: Phase, prompt: &'static str, next: Stage) -> Result<()> {
        let allowed_paths = if phase == Phase::Document {
            AllowedPaths::Docs
        } else {
            AllowedPaths::Code { new_tests: false }
        };
        let assignment = Assignment {
            may_idle: true,
            ..self.assignment(phase, prompt, allowed_paths)
        };
        let check = if phase == Phase::Document {
            Self::needs_no_tests
        } else {
            Self::still_passes
        };
        if let Some(commit) = self.try_until_accepted(&assignment, OPTIONAL_TRIES, check)? {
            return self.keep(commit, next);
        }
        self.say(&format!("{phase}: left out"));
        self.discard()?;
        self.enter(next)
    }

    fn needs_no_tests(&self, _commit: Oid) -> Result<Checked> {
        Ok(Checked::Accepted(Vec::new()))
    }

    fn still_passes(&self, commit: Oid) -> Result<Checked> {
        if commit == self.head {
            return self.needs_no_tests(commit);
        }
        self.passes(commit)
    }

    fn stuck(&self, what: &str, tries: u32) -> Halt {
        let last = one_line(self.journal.refusal.lines().next().unwrap_or_default());
        Halt::Escalate(format!(
            "{what} was refused {}, last because: {last}",
            count(tries as usize, "time")
        ))
    }
}
