//! The jobs that an agent is given. Each can have its own agent, model and effort.

use clap::ValueEnum;

/// Displayed as in `runner.phases` and `YOKE_PHASE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Phase {
    /// Writes a PRD's stories.
    Draft,
    /// Interviews the user, and writes Herder plans.
    Grill,
    /// Drafts an RFC.
    Research,
    Spike,
    /// Breaks an RFC into tasks.
    Breakdown,
    Triage,
    Red,
    Green,
    Rescue,
    Refactor,
    /// Does work that cannot be test-driven.
    Execute,
    Document,
    /// Reviews, as a member of the council.
    Review,
}

impl Phase {
    /// Whether the agent edits files. In any other phase it only reads, and answers.
    pub fn writes(self) -> bool {
        matches!(
            self,
            Self::Red
                | Self::Green
                | Self::Rescue
                | Self::Refactor
                | Self::Execute
                | Self::Document
        )
    }
}
