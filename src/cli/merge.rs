//! `yoke merge`.

use super::common::{Exit, say};
use super::crew::{self, Console, CrewArgs};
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
    let (project, recovered) = crew::open(Path::new("."))?;
    if recovered.iter().any(|id| id.eq_ignore_ascii_case(&args.id)) {
        return Ok(Exit::Passed);
    }
    let name = args.person.name(&Workspace::read(None)?)?;
    let console = Console::start();
    let progress = |id: &str, text: &str| console.item(id, text);
    let crew = CrewArgs::default().crew(&project, &progress)?;
    let mut delivery = Delivery::finished(&project, &crew, &args.id)?;
    let id = delivery.item.id.clone();
    loop {
        let outcome = delivery.rejudge()?;
        if !matches!(outcome.ending, Ending::Passed { .. }) {
            return crew::report(&delivery, &outcome).map(|()| Exit::Failed);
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
