//! Answers a coding agent's hooks: before it writes, before it commits or pushes, and before it stops.
//!
//! A hook is a help, and the gate is the guard. So whatever goes wrong here, the work goes on.

mod agent;
mod event;
mod patch;
mod stop;
mod told;
mod write;

pub use agent::HookAgent;

use crate::runner::Phase;
use anyhow::{Context, Result};
use clap::ValueEnum;
use event::{Action, Event};
use yoke_checks::{CheckInput, Range};
use yoke_core::change::Repo;
use yoke_core::input::variable_value;

/// A larger payload is let through, with a note.
pub const MAX_PAYLOAD: usize = 64 << 20;

#[derive(Debug, PartialEq, Eq)]
pub enum Answer {
    /// No objection. It is never sent as "allow", which would skip the user's own permission prompts.
    GoOn,
    /// No objection, and something that the user should know.
    Note(String),
    /// The tool call must not happen, for this reason.
    Refuse(String),
    /// The agent must not stop yet, for this reason.
    SendBack(String),
}

impl Answer {
    pub fn could_not_run(error: &anyhow::Error) -> Self {
        let cause = yoke_secrets::mask_line(&format!("{error:#}"));
        Self::Note(format!(
            "Yoke's hook could not run, so this step was not checked: {cause}"
        ))
    }
}

pub fn answer(agent: HookAgent, payload: &[u8]) -> Result<Answer> {
    let event = Event::parse(payload).context("its input is not a hook's JSON")?;
    let run = Run::from_env();
    // Such a phase only reads, and its last message is an answer that Yoke is waiting for.
    if run.phase.is_some_and(|phase| !phase.writes()) {
        return Ok(Answer::GoOn);
    }
    match &event.action {
        Action::Write(edits) => write::judge(edits, &event.folder, &run),
        Action::Commit | Action::Push => stop::before_git(&event, &run),
        Action::Stop { is_repeat } => stop::judge(agent, &event, *is_repeat, &run),
        Action::Other => Ok(Answer::GoOn),
    }
}

/// What `yoke run` has told the agent of its job. An agent that a person started has none of it.
struct Run {
    phase: Option<Phase>,
    item: Option<String>,
}

impl Run {
    fn from_env() -> Self {
        let phase = variable_value("YOKE_PHASE");
        Self {
            phase: phase.and_then(|name| Phase::from_str(&name, true).ok()),
            item: variable_value("YOKE_ITEM"),
        }
    }

    fn input(&self, repo: &Repo, uncommitted: bool) -> Result<CheckInput> {
        // An issue is known only to the forge, which a hook does not ask.
        let task = self.item.clone().filter(|item| !item.starts_with('#'));
        let range = Range {
            uncommitted,
            task,
            ..Range::default()
        };
        CheckInput::local(repo, &range)
    }
}
