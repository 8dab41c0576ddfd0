//! `yoke grill`.

use super::common::{Exit, ask, say, tell};
use super::prd::idea;
use anyhow::{Context, Result, bail};
use std::io::IsTerminal;
use std::path::PathBuf;
use yoke_agents::grill::{Interview, Terminal};
use yoke_agents::runner::{Choice, Runner};
use yoke_core::domain::text::printable;
use yoke_core::output::text::{GOOD, paint};
use yoke_plans::source::herder::{Place, Revision};

const WITHOUT_TERMINAL: &str =
    "run `yoke grill` in one, or write the plans yourself and run `yoke plan validate`";

/// Be interviewed by an agent about a piece of work, and get Herder plans for it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  yoke grill \"Let customers pay by invoice\"
  yoke grill --plan 004
  yoke grill --plan 004 --split \"Keep the migration apart\"
  yoke grill --plan 004 --rework

Nothing is written until you say yes.")]
pub(super) struct Args {
    /// The work to plan; with --plan, what should change [default: Yoke asks]
    #[arg(value_parser = idea)]
    description: Option<String>,
    /// Refine this plan, named by its number or its file; it must be TODO or BLOCKED
    #[arg(long, value_name = "ID")]
    plan: Option<String>,
    /// Split the plan into several
    #[arg(long, requires = "plan", conflicts_with = "rework")]
    split: bool,
    /// Rewrite a BLOCKED plan and make it TODO, keeping its number and dependencies
    #[arg(long, requires = "plan")]
    rework: bool,
    /// The folder of Herder plans [default: `work.plan-dir` in .yoke/gate.yaml, else herder-plans]
    #[arg(long, value_name = "DIR")]
    plan_dir: Option<PathBuf>,
    #[command(flatten)]
    choice: Choice,
}

struct Here;

impl Terminal for Here {
    fn show(&self, text: &str) {
        tell(text);
    }

    fn ask(&self, question: &str) -> Result<String> {
        ask(question, "nothing was written")
    }
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let here = std::env::current_dir().context("the current folder is gone")?;
    let place = Place::find(&here, args.plan_dir.as_deref())?;
    let revision = match args.plan {
        None => Revision::Add,
        Some(id) if args.split => Revision::Split(id),
        Some(id) if args.rework => Revision::Rework(id),
        Some(id) => Revision::Refine(id),
    };
    let runner = Runner::new(&place.files(), &args.choice)?;
    let interview = Interview::new(
        &place,
        &runner,
        revision,
        args.description.as_deref().unwrap_or_default(),
    )?;
    if !std::io::stdin().is_terminal() {
        bail!("an interview needs a terminal; {WITHOUT_TERMINAL}");
    }
    let Some(written) = interview.run(&Here)? else {
        tell("Nothing was written.\n");
        return Ok(Exit::Failed);
    };
    let paths: String = written.iter().map(|path| format!("  {path}\n")).collect();
    say(&format!(
        "{}\n{}",
        paint(GOOD, "✓ Written"),
        printable(&paths)
    ))?;
    say(
        "Next: commit the plans and merge them in a pull request of their own; the gate reads them from the base.\n",
    )?;
    Ok(Exit::Passed)
}
