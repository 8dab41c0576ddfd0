//! `yoke doctor`.

use super::common::{Exit, ForgeName};
use super::documents::Output;
use crate::setup::{doctor, gitea};
use anyhow::Result;
use yoke_core::change::Repo;
use yoke_core::output::{checklist, json};

/// Check the settings, workflows, permissions, branch protection and model. Changes nothing
#[derive(clap::Args)]
#[command(
    after_help = "With GITHUB_TOKEN it reads from the forge, and with a model set up it asks that for a few tokens.
It exits 0 if it found no error, 1 if it did, and 2 if the forge could not be asked.

Examples:
  yoke doctor
  GITHUB_TOKEN=$(gh auth token) yoke doctor --repo acme/shop"
)]
pub(super) struct Args {
    /// The repository [default: GITHUB_REPOSITORY, else that of `origin`]
    #[arg(long, value_name = "OWNER/NAME")]
    repo: Option<String>,
    /// Where the repository lives [default: gitea if its files or GITHUB_API_URL say so, else github]
    #[arg(long, value_enum)]
    forge: Option<ForgeName>,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let repo = Repo::here()?;
    let forge = match args.forge {
        Some(name) => name.into(),
        None => gitea::detect(&repo)?,
    };
    let found = doctor::examine(&repo, forge, args.repo.as_deref())?;
    args.output
        .print(&json::render(&found), || checklist::render(&found))?;
    Ok(Exit::of(&found))
}
