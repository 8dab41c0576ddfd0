//! `yoke new`.

use super::common::{Exit, say, tell};
use super::prd::{drafted, idea};
use crate::setup::action_ref::ActionRef;
use crate::setup::{instructions, workflows};
use anyhow::Result;
use std::path::PathBuf;
use yoke_agents::new::{BRANCH, Options, Project};
use yoke_agents::runner::Choice;
use yoke_core::change::Snapshot;
use yoke_core::domain::text::printable;
use yoke_core::output::text::{GOOD, paint};

/// Start a project: a git repository with the gate's workflows, the agents' hooks and instructions, and a PRD
#[derive(clap::Args)]
#[command(after_help = "Examples:
  yoke new shop
  yoke new shop --idea \"A command-line shopping list\" --agent claude,codex --loop")]
pub(super) struct Args {
    /// A folder that is empty or does not exist yet
    dir: PathBuf,
    /// What to build; an agent drafts the PRD from it
    #[arg(long, value_name = "TEXT", value_parser = idea)]
    idea: Option<String>,
    /// The agents to write instructions for: claude, codex, gemini or all [default: the runner, else claude]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    agent: Vec<String>,
    /// Turn the story loop on, so that `yoke loop` can start at once
    #[arg(long = "loop")]
    story_loop: bool,
    /// Where the workflows get Yoke's actions [default: this release's]
    #[arg(long, value_name = "OWNER/REPO@REF", value_parser = ActionRef::parse)]
    action: Option<ActionRef>,
    #[command(flatten)]
    choice: Choice,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let Args {
        dir,
        idea,
        agent,
        story_loop,
        action,
        choice,
    } = &args;
    let action = action.clone().unwrap_or_else(ActionRef::built_in);
    let options = Options {
        idea: idea.as_deref(),
        agents: agent,
        runner: choice.runner.as_deref(),
        story_loop: *story_loop,
        gate_instructions: instructions::SECTION,
        workflows: workflows::pair(&Snapshot::of_folder(dir), BRANCH, &action)?
            .into_iter()
            .collect(),
    };
    let mut project = Project::create(dir, &options)?;
    let shown = dir.display().to_string();
    let folder = printable(&shlex::try_quote(&shown)?);
    let paths: String = project
        .paths
        .iter()
        .map(|path| format!("  {path}\n"))
        .collect();
    say(&format!(
        "{} {folder}, with one commit:\n{paths}",
        paint(GOOD, "✓ Created")
    ))?;
    if let Some(remark) = action.remark() {
        tell(&format!("{remark}\n"));
    }

    let draft_it = format!("cd {folder} && yoke prd draft --idea \"…\"");
    let Some(idea) = idea else {
        return say(&format!("Next: {draft_it}\n")).map(|()| Exit::Passed);
    };
    let choice = Choice {
        folder_is_new: true,
        ..choice.clone()
    };
    let exit = drafted(dir, &choice, idea, |text| project.commit_prd(text));
    if matches!(exit, Ok(Exit::Passed)) {
        let start = if *story_loop {
            "yoke loop"
        } else {
            "yoke loop on && yoke loop"
        };
        say(&format!(
            "Next: read the stories, then: cd {folder} && {start}\n"
        ))?;
    } else {
        tell(&format!(
            "The project is kept, with an empty PRD. To try again: {draft_it}\n"
        ));
    }
    exit
}
