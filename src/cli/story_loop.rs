//! `yoke loop`.

use super::agent_args::{self, AgentArgs, Console};
use super::common::{Exit, say, tell};
use anyhow::{Result, bail};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use yoke_agents::project::{LOCK, Project};
use yoke_agents::walk::lock::Lock;
use yoke_agents::walk::{cleanup, stories};
use yoke_core::change::Repo;
use yoke_core::domain::text::{one_line, printable};
use yoke_core::policy::walker;

/// Have agents work through the PRD, and merge each story that passes without asking
#[derive(clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "Bare `yoke loop` runs. Exit status: 0 complete, 1 blocked or at the cap, 2 could not run, 3 paused.

Examples:
  yoke loop on
  yoke loop run --max 5
  yoke loop status ../shop"
)]
pub(super) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    run: Run,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Allow the loop to run here
    #[command(after_help = "Example:\n  yoke loop on")]
    On(Place),
    /// Forbid it again
    #[command(after_help = "Example:\n  yoke loop off")]
    Off(Place),
    /// Work through the open stories
    #[command(after_help = "Example:\n  yoke loop run --max 5 --runner codex")]
    Run(Run),
    /// Say how far the loop has come
    #[command(after_help = "Example:\n  yoke loop status")]
    Status(Place),
    /// Let the running stories finish, and start no more
    #[command(after_help = "Example:\n  yoke loop pause")]
    Pause(Place),
    /// Remove the work trees and the lock that ended runs left; branches stay
    #[command(after_help = "Example:\n  yoke loop cleanup")]
    Cleanup(Place),
}

#[derive(clap::Args)]
struct Place {
    /// The project's folder
    #[arg(default_value = ".", value_name = "DIR")]
    folder: PathBuf,
}

#[derive(clap::Args)]
struct Run {
    #[command(flatten)]
    place: Place,
    /// Start at most this many stories
    #[arg(long, value_name = "N", default_value = "25")]
    max: NonZeroUsize,
    /// How many stories run at a time [default: `loop.parallel`, else from walker.json, else 3]
    #[arg(long, value_name = "N")]
    parallel: Option<NonZeroUsize>,
    /// Accepted for @hecer/yoke's sake: each story always has a work tree of its own
    #[arg(long)]
    isolate: bool,
    /// Print each status as a line of JSON, and the summary to standard error
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    agents: AgentArgs,
}

impl Place {
    fn folder(&self) -> Result<&std::path::Path> {
        if !self.folder.is_dir() {
            bail!(
                "`{}` is no folder; give the project's, or one of on, off, run, status, pause, cleanup",
                self.folder.display()
            );
        }
        Ok(&self.folder)
    }

    /// The switch and the status also serve a folder that has no commit yet.
    fn root(&self) -> Result<PathBuf> {
        let folder = self.folder()?;
        Ok(Repo::discover(folder)
            .and_then(|repo| repo.root())
            .unwrap_or_else(|_| folder.to_owned()))
    }
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let (lines, exit) = match args.action.unwrap_or(Action::Run(args.run)) {
        Action::Run(run) => return walk(&run),
        Action::On(place) => {
            stories::switch(&place.root()?, true)?;
            (
                vec![
                    "The loop is on: `yoke loop` merges each story that passes, without asking."
                        .to_owned(),
                ],
                Exit::Passed,
            )
        }
        Action::Off(place) => {
            stories::switch(&place.root()?, false)?;
            (vec!["The loop is off.".to_owned()], Exit::Passed)
        }
        Action::Status(place) => {
            let lines = stories::status(&place.root()?)?;
            (
                lines
                    .into_iter()
                    .map(|(label, value)| format!("{label}: {value}"))
                    .collect(),
                Exit::Passed,
            )
        }
        Action::Pause(place) => {
            let line = match stories::pause(&Project::open(place.folder()?)?)? {
                true => "The loop will pause once its running stories are finished.",
                false => "No loop is running; the next one will pause at once.",
            };
            (vec![line.to_owned()], Exit::Passed)
        }
        Action::Cleanup(place) => {
            let cleaned = cleanup::cleanup(&place.root()?)?;
            let lines = if cleaned.lines.is_empty() {
                vec!["Nothing to clean.".to_owned()]
            } else {
                cleaned.lines
            };
            (
                lines,
                if cleaned.failed {
                    Exit::Failed
                } else {
                    Exit::Passed
                },
            )
        }
    };
    say(&lines
        .iter()
        .map(|line| printable(&one_line(line)) + "\n")
        .collect::<String>())
    .map(|()| exit)
}

fn walk(args: &Run) -> Result<Exit> {
    let (project, _) = agent_args::open(args.place.folder()?)?;
    let console = Console::start();
    let progress = |id: &str, text: &str| console.item(id, text);
    let agents = args.agents.agents(&project, &progress)?;
    stories::require(&project, agents.runner.config())?;
    let lock = Lock::take(&project)?;
    if lock.took_over {
        tell(&format!("Took over the stale {LOCK}.\n"));
    }
    agents.require()?;
    let chosen = args.parallel.or(agents
        .runner
        .config()
        .story_loop
        .parallel
        .and_then(NonZeroUsize::new));
    let parallel = chosen.map_or_else(
        || walker::max_concurrent(&project.files()),
        |given| Ok(given.get()),
    )?;
    let print_status = |status: &serde_json::Value| {
        if args.json {
            // A reader that has gone is no reason to stop the work.
            drop(say(&format!("{status}\n")));
        }
    };
    let watch = |tally: &_| console.tally(tally);
    let walked = stories::run(
        &project,
        &agents,
        parallel,
        args.max.get(),
        &watch,
        &print_status,
    )?;
    let (summary, exit) = agent_args::summary(&walked);
    if args.json {
        tell(&summary);
    } else {
        say(&summary)?;
    }
    Ok(exit)
}
