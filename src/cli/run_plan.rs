//! `yoke run-plan`.

use super::agent_args::{self, AgentArgs, Console};
use super::common::{Exit, confirm};
use super::documents::Person;
use anyhow::Result;
use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::Path;
use yoke_agents::deliver::{Delivery, Lander, Outcome};
use yoke_agents::walk::lock::Lock;
use yoke_agents::walk::{FinalDecision, Goal, Walk};
use yoke_core::domain::text::printable;
use yoke_core::policy::walker;
use yoke_plans::trail::Workspace;

/// Have agents work through a plan, several items at a time, asking you at each final gate
#[derive(clap::Args)]
#[command(
    after_help = "With no terminal to ask at, each item that passes waits for `yoke merge`. Run it again to go on.

Examples:
  yoke run-plan DEMO-101
  yoke run-plan prd --parallel 2
  yoke run-plan herder-plans"
)]
pub(super) struct Args {
    /// A Cloverleaf plan, `prd`, the folder of the Herder plans, or one item with all that it needs
    id: String,
    /// How many items run at a time [default: from walker.json, else 3]
    #[arg(long, value_name = "N")]
    parallel: Option<NonZeroUsize>,
    #[command(flatten)]
    person: Person,
    #[command(flatten)]
    agents: AgentArgs,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let (project, _) = agent_args::open(Path::new("."))?;
    let _lock = Lock::take(&project)?;
    let goal = Goal::named(&project, &project.present()?, &args.id)?;
    let console = Console::start();
    let progress = |id: &str, text: &str| console.item(id, text);
    let agents = args.agents.agents(&project, &progress)?;
    agents.require()?;
    let parallel = match args.parallel {
        Some(given) => given.get(),
        None => walker::max_concurrent(&project.files())?,
    };
    let mut person = None;
    if std::io::stdin().is_terminal() {
        person = Some(args.person.name(&Workspace::read(None)?)?);
    }
    let final_gate = |delivery: &Delivery, outcome: &Outcome| {
        let Some(name) = &person else {
            return Ok(FinalDecision::Wait("there is no terminal to ask at".into()));
        };
        console.alone(|| {
            agent_args::report(delivery, outcome)?;
            let question = printable(&format!(
                "Approve {} and merge it into {}?",
                delivery.item.id, project.base
            ));
            if confirm(&question, false)? {
                return Ok(FinalDecision::Land(Lander::Person(name.clone())));
            }
            Ok(FinalDecision::Wait("you did not approve it".into()))
        })
    };
    let watch = |tally: &_| console.tally(tally);
    let walk = Walk {
        project: &project,
        agents: &agents,
        goal,
        parallel,
        max: usize::MAX,
        final_gate: &final_gate,
        watch: &watch,
    };
    let (summary, exit) = agent_args::summary(&walk.run()?);
    super::common::say(&summary).map(|()| exit)
}
