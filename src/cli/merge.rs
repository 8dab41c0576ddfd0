//! `yoke merge`.

use super::agent_args::{self, AgentArgs, Console};
use super::common::{Exit, say};
use super::documents::Person;
use anyhow::Result;
use std::path::Path;
use yoke_agents::deliver::{Delivery, Ending, Landed, Lander};
use yoke_core::domain::short;
use yoke_core::output::text::{BAD, GOOD, paint};
use yoke_plans::trail::Workspace;

/// Approve an item's branch and merge it, with a merge commit, if the gate passes it as it is now
#[derive(clap::Args)]
#[command(after_help = "Example:\n  yoke merge STORY-3")]
pub(super) struct Args {
    /// The work item
    id: String,
    #[command(flatten)]
    person: Person,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let (project, recovered) = agent_args::open(Path::new("."))?;
    if recovered.iter().any(|id| id.eq_ignore_ascii_case(&args.id)) {
        return Ok(Exit::Passed);
    }
    let name = args.person.name(&Workspace::read(None)?)?;
    let console = Console::start();
    let progress = |id: &str, text: &str| console.item(id, text);
    let agents = AgentArgs::default().agents(&project, &progress)?;
    let mut delivery = Delivery::finished(&project, &agents, &args.id)?;
    let id = delivery.item.id.clone();
    loop {
        let outcome = delivery.rejudge()?;
        if !matches!(outcome.ending, Ending::Passed { .. }) {
            return agent_args::report(&delivery, &outcome).map(|()| Exit::Failed);
        }
        let (style, line, exit) = match delivery.land(&Lander::Person(name.clone()))? {
            Landed::Behind => continue,
            Landed::Refused(reason) => {
                (BAD, format!("{id} was not merged: {reason}"), Exit::Failed)
            }
            Landed::Merged(commit) => {
                let commit = commit.to_string();
                (
                    GOOD,
                    format!(
                        "Merged {id} into {} as {}, approved by {name}.",
                        project.base,
                        short(&commit)
                    ),
                    Exit::Passed,
                )
            }
        };
        return say(&(paint(style, &line) + "\n")).map(|()| exit);
    }
}
