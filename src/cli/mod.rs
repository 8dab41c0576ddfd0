//! The command line: arguments in, a report out. Each command has a file with its `Args` and `run`.

mod action;
mod agent_args;
mod baselines;
mod check;
mod common;
mod context;
mod demo;
mod describe;
mod discover;
mod doctor;
mod documents;
mod explain;
mod gate;
mod grill;
mod help;
mod hook;
mod init;
mod issues;
mod log;
mod merge;
mod new;
mod plan;
mod prd;
mod preflight;
mod prove;
mod replay;
mod report;
mod retrofit;
mod review;
mod rfc;
mod run;
mod run_plan;
mod secrets;
mod state;
mod story_loop;
mod task;
mod tdd;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use common::Exit;
use std::process::ExitCode;
use yoke_core::domain::text::printable;
use yoke_core::output::text::{BAD, paint};
use yoke_core::process::Interrupted;

/// The required check for pull requests that coding agents open. It trusts evidence, not claims.
#[derive(Parser)]
#[command(name = "yoke", version)]
#[command(after_help = "Examples:
  yoke demo      watch the gate judge five pull requests
  yoke replay    see what it would have said of this repository's history
  yoke init      set it up here
  yoke check     judge the current branch

Exit status: 0 passed, 1 did not pass, 2 could not run, 3 a run of agents was paused.")]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log each request, command and decision to standard error; twice for detail
    #[arg(short, long, global = true, action = clap::ArgAction::Count, display_order = 900)]
    verbose: u8,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Args),
    Replay(replay::Args),
    Init(init::Args),
    Retrofit(retrofit::Args),
    Doctor(doctor::Args),
    Explain(explain::Args),
    Check(check::Args),
    Secrets(secrets::Args),
    Tdd(tdd::Args),
    Prove(prove::Args),
    Review(review::Args),
    New(new::Args),
    Prd(prd::Args),
    Context(context::Args),
    Grill(grill::Args),
    Discover(discover::Args),
    Plan(plan::Args),
    Task(task::Args),
    Rfc(rfc::Args),
    Baselines(baselines::Args),
    State(state::Args),
    Report(report::Args),
    Run(run::Args),
    Merge(merge::Args),
    RunPlan(run_plan::Args),
    Loop(story_loop::Args),
    Preflight(preflight::Args),
    Hook(hook::Args),
    Gate(gate::Args),
    Action(action::Args),
    Completions(describe::Completions),
    Schema(describe::Schema),
}

fn dispatch(command: Command) -> Result<Exit> {
    match command {
        Command::Demo(args) => demo::run(args),
        Command::Replay(args) => replay::run(args),
        Command::Init(args) => init::run(args),
        Command::Retrofit(args) => retrofit::run(args),
        Command::Hook(args) => hook::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Check(args) => check::run(args),
        Command::Secrets(args) => secrets::run(args),
        Command::Tdd(args) => tdd::run(args),
        Command::Prove(args) => prove::run(args),
        Command::Review(args) => review::run(args),
        Command::New(args) => new::run(args),
        Command::Prd(args) => prd::run(args),
        Command::Context(args) => context::run(args),
        Command::Grill(args) => grill::run(args),
        Command::Discover(args) => discover::run(args),
        Command::Plan(args) => plan::run(args),
        Command::Task(args) => task::run(args),
        Command::Rfc(args) => rfc::run(args),
        Command::Baselines(args) => baselines::run(args),
        Command::State(args) => state::run(args),
        Command::Report(args) => report::run(args),
        Command::Run(args) => run::run(args),
        Command::Merge(args) => merge::run(args),
        Command::RunPlan(args) => run_plan::run(args),
        Command::Loop(args) => story_loop::run(args),
        Command::Preflight(args) => preflight::run(args),
        Command::Gate(args) => gate::run(args),
        Command::Action(args) => action::run(args),
        Command::Completions(args) => describe::completions(args),
        Command::Schema(args) => describe::schema(args),
    }
}

pub(crate) fn main() -> ExitCode {
    let matches = help::in_groups(Cli::command()).get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let result = log::start(cli.verbose).and_then(|()| dispatch(cli.command));
    ExitCode::from(match result {
        Ok(exit) => exit as u8,
        Err(error) if error.is::<Interrupted>() => 130,
        Err(error) => {
            common::tell(&format!(
                "{}: {}\n",
                paint(BAD, "error"),
                printable(&format!("{error:#}"))
            ));
            Exit::CouldNotRun as u8
        }
    })
}

#[cfg(test)]
mod tests;
