//! Who reviews an item's work, and whether anyone must.

use crate::project::Project;
use crate::runner::Runner;
use anyhow::{Result, bail};
use yoke_checks::CheckInput;
use yoke_core::input;
use yoke_council::provider::agent::Program;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Review {
    /// By the configured model, else by the agent of the `review` phase, else by nobody.
    IfSetUp,
    /// The same, but work that nobody reviewed is left to a person.
    Required,
    /// Required, and by this agent, whatever is configured.
    By(String),
}

impl Review {
    /// Fails if a review is required that nobody could give. Call it before any agent is paid.
    pub fn require(&self, project: &Project, runner: &Runner) -> Result<()> {
        match self {
            Self::Required if runner.reviewer().is_none() && !has_model(&project.present()?) => {
                bail!(
                    "--review needs a reviewer; name claude, codex or gemini with --reviewer, or set up a model"
                )
            }
            Self::By(agent)
                if !Program::named(agent).is_some_and(|program| program.is_installed()) =>
            {
                bail!(
                    "the reviewer `{agent}` is not installed, or not on PATH; install it, or name another"
                )
            }
            _ => Ok(()),
        }
    }
}

/// Whether the user chose a model for the council.
pub(super) fn has_model(input: &CheckInput) -> bool {
    let settings = &input.policy.settings.council;
    settings.model.is_some()
        || !settings.models.is_empty()
        || input::setting("model", "YOKE_MODEL").is_some()
}
