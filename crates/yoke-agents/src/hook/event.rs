//! Reads a hook's payload. The five agents send the same facts under different names.

use super::patch;
use anyhow::{Context, Result};
use lazy_regex::regex_is_match;
use serde::Deserialize;
use serde_json::Value;
use std::path::PathBuf;
use yoke_core::input;

pub(super) struct Event {
    pub session: String,
    /// Where the agent works. Relative paths start here.
    pub folder: PathBuf,
    pub action: Action,
}

#[derive(Debug, PartialEq)]
pub(super) enum Action {
    Write(Vec<FileEdit>),
    Commit,
    Push,
    Stop {
        /// Whether a hook has kept the agent going already.
        is_repeat: bool,
    },
    Other,
}

#[derive(Debug, PartialEq)]
pub(super) struct FileEdit {
    pub path: PathBuf,
    pub change: TextChange,
}

#[derive(Debug, PartialEq)]
pub(super) enum TextChange {
    Whole(String),
    Parts(Vec<Replacement>),
    Delete,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(super) struct Replacement {
    #[serde(alias = "old_str")]
    pub old_string: String,
    #[serde(alias = "new_str", alias = "new_source", alias = "insert_text")]
    pub new_string: String,
}

#[derive(Deserialize)]
struct Payload {
    hook_event_name: Option<String>,
    #[serde(alias = "sessionId")]
    session_id: Option<String>,
    conversation_id: Option<String>,
    cwd: Option<PathBuf>,
    #[serde(default)]
    workspace_roots: Vec<PathBuf>,
    #[serde(alias = "toolName")]
    tool_name: Option<String>,
    #[serde(alias = "toolArgs", default)]
    tool_input: Value,
    #[serde(rename = "toolResult")]
    tool_result: Option<Value>,
    stop_hook_active: Option<bool>,
    #[serde(rename = "stopReason")]
    stop_reason: Option<String>,
    loop_count: Option<u32>,
    status: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    #[serde(alias = "notebook_path", alias = "target_file")]
    file_path: Option<PathBuf>,
    path: Option<PathBuf>,
    #[serde(alias = "contents", alias = "file_text")]
    content: Option<String>,
    edits: Vec<Replacement>,
    #[serde(flatten)]
    edit: Replacement,
    #[serde(alias = "input", alias = "patch")]
    command: Option<String>,
}

impl Event {
    pub(super) fn parse(bytes: &[u8]) -> Result<Self> {
        let payload: Payload = serde_json::from_str(&input::decode(bytes))?;
        let action = payload.action()?;
        let mut folders = payload.cwd.into_iter().chain(payload.workspace_roots);
        let named = folders.find(|folder| folder.is_dir());
        Ok(Self {
            session: (payload.session_id.or(payload.conversation_id)).unwrap_or_default(),
            folder: std::path::absolute(named.unwrap_or_else(|| ".".into()))?,
            action,
        })
    }
}

impl Payload {
    fn action(&self) -> Result<Action> {
        let name = match &self.hook_event_name {
            Some(name) => name.to_lowercase(),
            // Copilot does not name its events.
            None if self.tool_result.is_some() => return Ok(Action::Other),
            None if self.tool_name.is_some() => "pretooluse".into(),
            None if self.stop_reason.is_some() || self.stop_hook_active.is_some() => "stop".into(),
            None => anyhow::bail!("it names no event"),
        };
        match name.as_str() {
            "pretooluse" | "beforetool" => self.tool_call(),
            // A person who has pressed "stop" wants no further turn.
            "stop" if matches!(self.status.as_deref(), Some("aborted" | "error")) => {
                Ok(Action::Other)
            }
            "stop" | "afteragent" | "agentstop" => Ok(Action::Stop {
                is_repeat: self.stop_hook_active == Some(true) || self.loop_count > Some(0),
            }),
            _ => Ok(Action::Other),
        }
    }

    fn tool_call(&self) -> Result<Action> {
        let tool = self.tool_name.as_deref().unwrap_or_default().to_lowercase();
        match tool.as_str() {
            "bash" | "shell" | "run_shell_command" | "powershell" | "apply_patch" => {
                let command = self.arguments()?.command;
                Ok(of_command(&command.context("the call has no command")?))
            }
            "write" | "write_file" | "create" | "edit" | "multiedit" | "notebookedit"
            | "replace" | "delete" => of_edit(self.arguments()?, tool == "delete"),
            _ => Ok(Action::Other),
        }
    }

    fn arguments(&self) -> Result<Arguments> {
        Ok(match &self.tool_input {
            Value::String(text) if text.starts_with(patch::START) => Arguments {
                command: Some(text.clone()),
                ..Arguments::default()
            },
            // Copilot sends them as JSON inside a string.
            Value::String(text) => serde_json::from_str(text)?,
            value => Arguments::deserialize(value)?,
        })
    }
}

fn of_edit(mut arguments: Arguments, deletes: bool) -> Result<Action> {
    let path = arguments.file_path.or(arguments.path);
    let change = match arguments.content {
        _ if deletes => TextChange::Delete,
        Some(text) => TextChange::Whole(text),
        None if arguments.edits.is_empty() => TextChange::Parts(vec![arguments.edit]),
        None => TextChange::Parts(std::mem::take(&mut arguments.edits)),
    };
    Ok(Action::Write(vec![FileEdit {
        path: path.context("the call names no file")?,
        change,
    }]))
}

/// What else a shell command writes cannot be told from its text, and is judged when the agent stops.
fn of_command(command: &str) -> Action {
    if command.contains(patch::START) {
        Action::Write(patch::edits(command))
    } else if regex_is_match!(r"\bgit(\s+-\S+(\s+[^-\s]\S*)?)*\s+push\b", command) {
        Action::Push
    } else if regex_is_match!(r"\bgit(\s+-\S+(\s+[^-\s]\S*)?)*\s+commit\b", command) {
        Action::Commit
    } else {
        Action::Other
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_commit_or_a_push_is_a_command_to_check() {
        for (command, action) in [
            ("git push -u origin work", Action::Push),
            (
                "git add . && git commit -m x && git -C app push",
                Action::Push,
            ),
            ("git -c user.name=a commit -am x", Action::Commit),
            ("git log --grep push", Action::Other),
            ("git stash push", Action::Other),
            ("ls", Action::Other),
        ] {
            assert_eq!(of_command(command), action, "{command}");
        }
    }
}
