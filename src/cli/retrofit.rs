//! `yoke retrofit`.

use super::common::{Exit, say};
use crate::setup::instructions;
use anyhow::{Result, ensure};
use clap::ValueEnum;
use std::path::{Path, PathBuf};
use yoke_agents::hook::HookAgent;
use yoke_agents::retrofit::{self, Options, Plan};
use yoke_core::change::{Repo, Snapshot};
use yoke_core::domain::text::printable;

/// Give this project's coding agents Yoke's hooks, instructions and skills
#[derive(clap::Args, Default)]
#[command(
    after_help = "It keeps what the files hold already, commits nothing, and is safe to repeat.

Examples:
  yoke retrofit
  yoke retrofit --agent claude,codex --loop
  yoke retrofit --remove"
)]
pub(super) struct Args {
    /// The project [default: the repository that you are in]
    dir: Option<PathBuf>,
    /// claude, codex, gemini, cursor, copilot or all [default: those that the project uses, else claude]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    agent: Vec<String>,
    /// Turn the story loop on too
    #[arg(long = "loop")]
    story_loop: bool,
    /// Take out what this command put in
    #[arg(long)]
    remove: bool,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let root = match args.dir {
        Some(dir) => dir,
        None => Repo::here()
            .and_then(|repo| repo.root())
            .or_else(|_| std::env::current_dir())?,
    };
    ensure!(
        root.is_dir(),
        "{} is not a folder; name the project's, or start one with `yoke new`",
        root.display()
    );
    let project = Snapshot::of_folder(&root);
    let agents = match retrofit::named(&args.agent)? {
        named if !named.is_empty() => named,
        _ if args.remove => HookAgent::value_variants().to_vec(),
        _ => retrofit::in_use(&project)?,
    };
    let options = Options {
        agents: &agents,
        story_loop: args.story_loop,
        remove: args.remove,
        gate_instructions: instructions::SECTION,
    };
    let plan = Plan::new(&project, &options)?;
    let mut shown = overview(&plan, &root);
    plan.write(&root)?;
    if plan.edits.is_empty() {
        shown += "Nothing had to change.\n";
    } else if !args.remove {
        shown += "\nCommit these files. Each machine on which an agent works needs `yoke` on its PATH.\n";
        shown.extend(agents.iter().filter_map(|agent| trust_step(*agent)));
    }
    say(&printable(&shown)).map(|()| Exit::Passed)
}

fn overview(plan: &Plan, root: &Path) -> String {
    let mut shown = String::new();
    for (path, bytes) in &plan.edits {
        let verb = match bytes {
            None => "remove",
            Some(_) if root.join(path).exists() => "edit",
            Some(_) => "create",
        };
        shown += &format!("{verb:6}  {path}\n");
    }
    for remark in &plan.remarks {
        shown += &format!("{remark}\n");
    }
    shown
}

/// What a person must still do before the agent runs its hooks.
fn trust_step(agent: HookAgent) -> Option<&'static str> {
    match agent {
        HookAgent::Claude => None,
        HookAgent::Codex => Some("Codex runs the hooks once you have trusted them under /hooks.\n"),
        HookAgent::Gemini => Some("Gemini runs the hooks only in a folder that you trust.\n"),
        HookAgent::Cursor => Some("Cursor runs the hooks only in a workspace that you trust.\n"),
        HookAgent::Copilot => Some(
            "Copilot's cloud agent needs a step that installs Yoke in .github/workflows/copilot-setup-steps.yml.\n",
        ),
    }
}
