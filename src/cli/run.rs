//! `yoke run`.

use super::agent_args::{self, AgentArgs, Console};
use super::common::{Exit, say};
use super::documents::Person;
use anyhow::Result;
use std::path::Path;
use yoke_agents::deliver::{Agents, Delivery, Ending, Stage, publish};
use yoke_core::domain::text::printable;
use yoke_plans::trail::Workspace;
use yoke_plans::work::Source;

/// Have agents take one work item to the final gate, on its own branch and work tree
#[derive(clap::Args)]
#[command(
    after_help = "A run that was stopped goes on where it was. Exit status: 0 at the final gate, 1 stopped or escalated.

Examples:
  yoke run STORY-3
  yoke run DEMO-001 --runner codex --pr
  yoke run STORY-3 --only red
  yoke run STORY-3 --reopen 'Prices are in cents'"
)]
pub(super) struct Args {
    /// The work item
    id: String,
    /// Run only this phase
    #[arg(long, value_enum, value_name = "PHASE", ignore_case = true)]
    only: Option<Stage>,
    /// Once it passes, push the branch to origin and open a pull request on GitHub
    #[arg(long)]
    pr: bool,
    /// The repository for --pr [default: GITHUB_REPOSITORY, else origin's]
    #[arg(long, value_name = "OWNER/NAME", requires = "pr")]
    repo: Option<String>,
    /// Lift an escalation, and tell the agent why
    #[arg(long, value_name = "REASON", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    reopen: Option<String>,
    #[command(flatten)]
    person: Person,
    #[command(flatten)]
    agents: AgentArgs,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let (project, _) = agent_args::open(Path::new("."))?;
    let console = Console::start();
    let progress = |id: &str, text: &str| console.item(id, text);
    let agents = Agents {
        records: !args.pr,
        ..args.agents.agents(&project, &progress)?
    };
    let mut forge = None;
    if args.pr {
        forge = Some(publish::connect(&project, args.repo.as_deref())?);
    }
    super::issues::fetch(&project, &args.id)?;
    let mut delivery = Delivery::open(&project, &agents, &args.id)?;
    if let Some(reason) = &args.reopen {
        delivery.reopen(&args.person.name(&Workspace::read(None)?)?, reason)?;
    }
    let outcome = delivery.run(args.only)?;
    agent_args::report(&delivery, &outcome)?;
    let id = shlex::try_quote(&delivery.item.id).unwrap_or_default();
    let (next, exit) = match (&outcome.ending, forge) {
        (Ending::Passed { .. }, Some(forge)) => (
            format!("review {}", delivery.publish(&*forge, &outcome)?),
            Exit::Passed,
        ),
        (Ending::Passed { .. }, None) => (
            format!(
                "read `git diff {}...{}`, then run `yoke merge {id}`",
                project.base,
                delivery.branch()
            ),
            Exit::Passed,
        ),
        (Ending::StageDone, _) => (format!("`yoke run {id}` goes on from here"), Exit::Passed),
        (Ending::Stopped(_), _) => (
            format!("mend the cause; `yoke run {id}` goes on from here"),
            Exit::Failed,
        ),
        (Ending::Escalated(_), _)
            if delivery.item.source == Source::Cloverleaf && agents.records =>
        {
            (
                "an escalation is final for a task; make one that supersedes it".to_owned(),
                Exit::Failed,
            )
        }
        (Ending::Escalated(_), _) => (
            format!("deal with the cause, then run `yoke run {id} --reopen REASON`"),
            Exit::Failed,
        ),
    };
    say(&printable(&format!("Next: {next}\n"))).map(|()| exit)
}
