//! Adds Yoke's entries to an agent's settings, or takes them out. The rest of the file stays as it
//! is, comments and layout included.

use crate::hook::HookAgent;
use anyhow::Result;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use jsonc_parser::json;
use yoke_core::change::Snapshot;
use yoke_core::input::{self, InputError};

/// Seconds for a tool call's hook, and for the stop hook, which may run the tests.
const TOOL_SECONDS: u32 = 30;
const STOP_SECONDS: u32 = 600;

pub(super) fn file(agent: HookAgent) -> &'static str {
    match agent {
        HookAgent::Claude => ".claude/settings.json",
        HookAgent::Codex => ".codex/hooks.json",
        HookAgent::Gemini => ".gemini/settings.json",
        HookAgent::Cursor => ".cursor/hooks.json",
        HookAgent::Copilot => ".github/hooks/yoke.json",
    }
}

pub(super) fn has(project: &Snapshot, agent: HookAgent) -> Result<bool> {
    let text = project.text(file(agent))?;
    Ok(text.is_some_and(|text| text.contains(&call(agent))))
}

fn call(agent: HookAgent) -> String {
    format!("yoke hook {agent}")
}

fn is_versioned(agent: HookAgent) -> bool {
    matches!(agent, HookAgent::Cursor | HookAgent::Copilot)
}

/// Each event with its entry.
fn entries(agent: HookAgent) -> [(&'static str, CstInputValue); 2] {
    let command = agent.command();
    let nested = |timeout: u32| json!([{"type": "command", "command": (command.clone()), "timeout": timeout}]);
    let flat =
        |timeout: u32| json!({"type": "command", "bash": (command.clone()), "timeoutSec": timeout});
    match agent {
        HookAgent::Claude | HookAgent::Codex => {
            let tools = match agent {
                HookAgent::Codex => "apply_patch|Edit|Write|Bash",
                _ => "Edit|Write|MultiEdit|NotebookEdit|Bash",
            };
            [
                (
                    "PreToolUse",
                    json!({"matcher": tools, "hooks": (nested(TOOL_SECONDS))}),
                ),
                ("Stop", json!({"hooks": (nested(STOP_SECONDS))})),
            ]
        }
        // Gemini counts in milliseconds.
        HookAgent::Gemini => {
            let tools = "write_file|replace|run_shell_command";
            [
                (
                    "BeforeTool",
                    json!({"matcher": tools, "hooks": (nested(TOOL_SECONDS * 1000))}),
                ),
                (
                    "AfterAgent",
                    json!({"hooks": (nested(STOP_SECONDS * 1000))}),
                ),
            ]
        }
        HookAgent::Cursor => [
            (
                "preToolUse",
                json!({"command": (command.clone()), "timeout": TOOL_SECONDS}),
            ),
            (
                "stop",
                json!({"command": (command.clone()), "timeout": STOP_SECONDS}),
            ),
        ],
        HookAgent::Copilot => [
            ("preToolUse", flat(TOOL_SECONDS)),
            ("agentStop", flat(STOP_SECONDS)),
        ],
    }
}

/// The settings file with Yoke's hooks, or without them. `None` is no file.
pub(super) fn edited(
    agent: HookAgent,
    old: Option<&[u8]>,
    remove: bool,
) -> Result<Option<Vec<u8>>> {
    let path = file(agent);
    let bytes = old.unwrap_or_default();
    let text = input::text(path, bytes)?;
    if remove && !text.contains(&call(agent)) {
        return Ok(old.map(<[u8]>::to_vec));
    }
    let root = CstRootNode::parse(&text, &Default::default()).map_err(|error| {
        let line = u32::try_from(error.line_display()).ok();
        InputError::new(
            path,
            line,
            format!("{}; mend the JSON, and run this again", error.kind()),
        )
    })?;
    let before = root.to_string();
    let misshapen = |what: &str| {
        InputError::new(
            path,
            None,
            format!("{what}; mend the file, and run this again"),
        )
    };
    let settings = root.object_value_or_create();
    let settings = settings.ok_or_else(|| misshapen("the settings are not an object"))?;
    if !remove && is_versioned(agent) && settings.get("version").is_none() {
        settings.append("version", json!(1));
    }
    let hooks = settings.object_value_or_create("hooks");
    let hooks = hooks.ok_or_else(|| misshapen("`hooks` is not an object"))?;
    for (event, entry) in entries(agent) {
        let list = hooks.array_value_or_create(event);
        let list = list.ok_or_else(|| misshapen(&format!("`hooks.{event}` is not a list")))?;
        if remove {
            take_out(&list, &call(agent));
            remove_if_empty(&hooks, event, list.elements().is_empty());
        } else if !list.elements().iter().any(|it| calls(it, &call(agent))) {
            list.append(entry);
        }
    }
    remove_if_empty(&settings, "hooks", hooks.properties().is_empty());
    let after = root.to_string();
    let bare: String = after.split_whitespace().collect();
    Ok(match bare.as_str() {
        "{}" | r#"{"version":1}"# => None,
        _ if after == before => old.map(<[u8]>::to_vec),
        _ => Some(input::encode_like(bytes, &after)),
    })
}

/// Removes the handlers that make `call`. A user's own that share an entry with one stay.
fn take_out(list: &CstArray, call: &str) {
    for entry in list.elements() {
        if !calls(&entry, call) {
            continue;
        }
        if let Some(handlers) = entry.as_object().and_then(|it| it.array_value("hooks")) {
            take_out(&handlers, call);
            if !handlers.elements().is_empty() {
                continue;
            }
        }
        entry.remove();
    }
}

fn calls(entry: &CstNode, call: &str) -> bool {
    entry.to_string().contains(call)
}

fn remove_if_empty(parent: &CstObject, name: &str, is_empty: bool) {
    if is_empty && let Some(member) = parent.get(name) {
        member.remove();
    }
}
