//! `yoke context`.

use super::common::{Exit, say};
use anyhow::{Result, bail};
use std::path::PathBuf;
use yoke_agents::context;
use yoke_core::change::Repo;
use yoke_core::domain::text::printable;

/// Start or inspect the pages in .yoke/context/ that every agent is given
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  yoke context init\n  yoke context status ../shop")]
pub(super) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write PROJECT.md, DECISIONS.md and KNOWLEDGE.md, where they are missing
    #[command(after_help = "Example:\n  yoke context init")]
    Init(Place),
    /// Show each page's size, and the last decision
    #[command(after_help = "Example:\n  yoke context status")]
    Status(Place),
}

#[derive(clap::Args)]
struct Place {
    /// The project's folder
    #[arg(default_value = ".", value_name = "DIR")]
    folder: PathBuf,
}

impl Place {
    /// A folder that is no repository is its own root.
    fn root(self) -> Result<PathBuf> {
        if !self.folder.is_dir() {
            bail!(
                "`{}` is no folder; give the project's",
                self.folder.display()
            );
        }
        let root = Repo::discover(&self.folder).and_then(|repo| repo.root());
        Ok(root.unwrap_or(self.folder))
    }
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let lines = match args.action {
        Action::Init(place) => context::init(&place.root()?)?,
        Action::Status(place) => context::status(&place.root()?)?,
    };
    say(&printable(&(lines.join("\n") + "\n"))).map(|()| Exit::Passed)
}
