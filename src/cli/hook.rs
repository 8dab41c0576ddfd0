//! `yoke hook`.

use super::common::{Exit, say, tell};
use anyhow::Result;
use yoke_agents::hook::{self, Answer, HookAgent, MAX_PAYLOAD};
use yoke_core::domain::text::printable;
use yoke_core::input;

/// Answer a coding agent's hook: refuse a bad edit, or send the agent back before it stops
#[derive(clap::Args)]
#[command(
    after_help = "The agent runs this, with its JSON on standard input; `yoke retrofit` sets that up.
It refuses only through the JSON that it prints, and exits with 0.

Examples:
  yoke hook claude < payload.json"
)]
pub(super) struct Args {
    /// Whose JSON to answer in
    agent: HookAgent,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let answer = input::read_limited("the hook's input", std::io::stdin(), MAX_PAYLOAD)
        .and_then(|payload| hook::answer(args.agent, &payload))
        .unwrap_or_else(|error| Answer::could_not_run(&error));
    if let Answer::Note(text) = &answer {
        tell(&format!("{}\n", printable(text)));
    }
    say(&format!("{}\n", args.agent.reply(&answer)))?;
    Ok(Exit::Passed)
}
