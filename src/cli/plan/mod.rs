//! `yoke plan`.

mod herder;
mod view;

use super::common::Exit;
use anyhow::{Context, Result};
use clap::{Subcommand, ValueEnum};
use std::path::PathBuf;
use yoke_plans::source::herder::Place;

/// Work with Herder plans, and see all stories, plans and tasks in one graph
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  yoke plan graph\n  yoke plan validate")]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
    /// The folder of Herder plans [default: `work.plan-dir` in .yoke/gate.yaml, else herder-plans]
    #[arg(long, global = true, value_name = "DIR")]
    plan_dir: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Start a folder of Herder plans, and keep it in git, where the gate can see it
    #[command(after_help = "Examples:\n  yoke plan init\n  yoke plan init --plan-dir docs/plans")]
    Init,
    /// Check the Herder plans on disk, and report every error at once
    #[command(
        after_help = "Examples:\n  yoke plan validate\n  yoke plan validate --plan-dir docs/plans --format json"
    )]
    Validate(Output),
    /// Check that valid Herder plans are short, and that no two write one file in no set order
    #[command(after_help = "Examples:\n  yoke plan shape\n  yoke plan shape --format json")]
    Shape(Output),
    /// Print one Herder plan with the shared context, as an implementer gets it
    #[command(
        after_help = "Examples:\n  yoke plan snapshot 4\n  yoke plan snapshot 004 --format json"
    )]
    Snapshot {
        /// The plan's number
        id: String,
        #[command(flatten)]
        output: Output,
    },
    /// Replace a Herder plan with several, and rewire the plans that depend on it
    #[command(
        after_help = "Each part is a whole plan, kept outside the plans' folder. The first keeps the number and \
        the file, and the others get new numbers. A later part that is still titled with the old number follows the \
        part before it. To set the order yourself, title the parts with unused numbers and name those in `Depends on`.\n\n\
        Example:\n  yoke plan split 004 /tmp/parser.md /tmp/printer.md"
    )]
    Split {
        /// The plan's number
        id: String,
        /// The parts, in order
        #[arg(required = true, num_args = 2.., value_name = "PART")]
        parts: Vec<PathBuf>,
        /// Check the split and say what it would do, but write nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// List the stories, plans and tasks that can start now
    #[command(
        after_help = "Examples:\n  yoke plan ready\n  echo \"matrix=$(yoke plan ready --format matrix)\" >> \"$GITHUB_OUTPUT\""
    )]
    Ready {
        /// `matrix` is a GitHub Actions matrix of the items that can start together
        #[arg(long, value_enum, default_value_t)]
        format: view::ReadyFormat,
    },
    /// Show all stories, plans and tasks in the order of their dependencies
    #[command(after_help = "Examples:\n  yoke plan graph\n  yoke plan graph --format mermaid")]
    Graph {
        /// How to print the graph
        #[arg(long, value_enum, default_value_t)]
        format: view::GraphFormat,
    },
}

#[derive(clap::Args)]
struct Output {
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let here = std::env::current_dir().context("the current folder is gone")?;
    let place = Place::find(&here, args.plan_dir.as_deref())?;
    match args.command {
        Command::Init => herder::init(&place),
        Command::Validate(output) => herder::validate(&place, output.format),
        Command::Shape(output) => herder::shape(&place, output.format),
        Command::Snapshot { id, output } => herder::snapshot(&place, &id, output.format),
        Command::Split { id, parts, dry_run } => herder::split(&place, &id, &parts, dry_run),
        Command::Ready { format } => view::ready(&place, format),
        Command::Graph { format } => view::graph(&place, format),
    }
}
