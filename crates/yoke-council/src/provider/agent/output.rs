//! Finds the last message and the token count in what an agent printed.
//!
//! The three programs' events do not collide, so one reader serves them all, and any command that
//! wraps one. Output with no known event is the message itself.

use crate::lenient;
use crate::provider::anthropic;
use serde::Deserialize;
use serde_json::Value;
use yoke_core::domain::council::Tokens;

#[derive(Default)]
pub(super) struct Output {
    pub text: String,
    pub tokens: Tokens,
    pub error: Option<String>,
    pub denied_writes: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    #[serde(alias = "system", alias = "thread.started")]
    Init,
    /// Gemini's: a piece of a message.
    Message(MessagePiece),
    /// Gemini's: what it said before was not its last message.
    ToolUse,
    /// The end of a run of Gemini or Claude.
    Result(RunResult),
    #[serde(rename = "item.completed")]
    CodexItem { item: CodexItem },
    #[serde(rename = "turn.completed")]
    CodexTurn {
        #[serde(default, deserialize_with = "lenient::or_default")]
        usage: Usage,
    },
    #[serde(rename = "turn.failed")]
    CodexFailure {
        #[serde(default, deserialize_with = "lenient::or_default")]
        error: Problem,
    },
    #[default]
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
enum MessagePiece {
    Assistant {
        #[serde(default, deserialize_with = "lenient::or_default")]
        content: String,
    },
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum CodexItem {
    AgentMessage {
        #[serde(default, deserialize_with = "lenient::or_default")]
        text: String,
    },
}

/// Only Gemini's has a `status`.
#[derive(Deserialize)]
#[serde(untagged)]
enum RunResult {
    Gemini(GeminiResult),
    Claude(ClaudeResult),
}

#[derive(Deserialize)]
struct GeminiResult {
    #[serde(deserialize_with = "lenient::or_default")]
    status: GeminiStatus,
    #[serde(default, deserialize_with = "lenient::or_default")]
    stats: Usage,
    #[serde(default, deserialize_with = "lenient::or_default")]
    error: Problem,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum GeminiStatus {
    Success,
    #[default]
    #[serde(other)]
    Failure,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ClaudeResult {
    #[serde(deserialize_with = "lenient::or_default")]
    result: String,
    #[serde(deserialize_with = "lenient::or_default")]
    subtype: String,
    #[serde(deserialize_with = "lenient::or_default")]
    is_error: bool,
    #[serde(deserialize_with = "lenient::or_default")]
    usage: anthropic::Usage,
    #[serde(deserialize_with = "lenient::or_default")]
    errors: Vec<String>,
    #[serde(deserialize_with = "lenient::or_default")]
    permission_denials: Vec<Denial>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Denial {
    tool_name: String,
    #[serde(deserialize_with = "lenient::or_default")]
    tool_input: DeniedInput,
}

#[derive(Default, Deserialize)]
struct DeniedInput {
    #[serde(alias = "notebook_path")]
    file_path: Option<String>,
}

#[derive(Default, Deserialize)]
struct Usage {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    /// Gemini's name for the cached tokens.
    cached: Option<u64>,
    /// Codex's name for them.
    cached_input_tokens: Option<u64>,
}

impl Usage {
    fn tokens(&self) -> Tokens {
        Tokens {
            input: self.input_tokens.unwrap_or(0),
            output: self.output_tokens.unwrap_or(0),
            cached: self.cached.or(self.cached_input_tokens).unwrap_or(0),
        }
    }
}

#[derive(Default, Deserialize)]
struct Problem {
    message: Option<String>,
}

impl Problem {
    fn reason(self) -> String {
        self.message.unwrap_or("it gave no reason".to_owned())
    }
}

pub(super) fn read(stdout: &str) -> Output {
    let values: Vec<Value> = match serde_json::from_str(stdout) {
        Ok(Value::Array(values)) => values,
        Ok(value) => vec![value],
        // One event a line, with the program's warnings between them.
        Err(_) => stdout.lines().flat_map(serde_json::from_str).collect(),
    };
    let mut output = Output::default();
    let mut has_events = false;
    for value in values.iter().filter(|value| value.is_object()) {
        let event = lenient::read(value);
        has_events |= !matches!(event, Event::Unknown);
        output.apply(event);
    }
    if !has_events {
        output.text = stdout.trim().to_owned();
    }
    output
}

impl Output {
    fn apply(&mut self, event: Event) {
        match event {
            Event::Init | Event::Unknown => {}
            Event::Message(MessagePiece::Assistant { content }) => self.text.push_str(&content),
            Event::ToolUse => self.text.clear(),
            Event::Result(RunResult::Gemini(end)) => {
                self.tokens = end.stats.tokens();
                self.error = match end.status {
                    GeminiStatus::Success => None,
                    GeminiStatus::Failure => Some(end.error.reason()),
                };
            }
            Event::Result(RunResult::Claude(end)) => {
                self.tokens = end.usage.tokens();
                self.text = end.result;
                for denial in end.permission_denials {
                    if ["Write", "Edit", "MultiEdit", "NotebookEdit"]
                        .contains(&denial.tool_name.as_str())
                    {
                        let path = denial.tool_input.file_path;
                        self.denied_writes.push(path.unwrap_or("a file".to_owned()));
                    }
                }
                self.error = match (end.is_error, self.text.is_empty()) {
                    (false, _) => None,
                    (true, _) if !end.errors.is_empty() => Some(end.errors.join("; ")),
                    (true, true) => Some(end.subtype),
                    (true, false) => Some(self.text.clone()),
                };
            }
            Event::CodexItem {
                item: CodexItem::AgentMessage { text },
            } => self.text = text,
            Event::CodexTurn { usage } => self.tokens += usage.tokens(),
            Event::CodexFailure { error } => self.error = Some(error.reason()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_programs_last_message_is_found() {
        let gemini = r#"{"type": "init", "model": "m"}
            {"type": "message", "role": "assistant", "content": "First."}
            {"type": "tool_use", "tool_name": "read"}
            {"type": "message", "role": "user", "content": "Mine."}
            {"type": "message", "role": "assistant", "content": "Last."}
            {"type": "result", "status": "success", "stats": {"input_tokens": 3}}"#;
        let claude = r#"{"type": "result", "result": "Last.", "usage": {"input_tokens": 3}}"#;
        let codex = r#"A warning
            {"type": "item.completed", "item": {"type": "agent_message", "text": "Last."}}
            {"type": "item.completed", "item": {"type": "reasoning", "text": "Hm."}}
            {"type": "turn.completed", "usage": {"input_tokens": 3}}"#;
        for stdout in [gemini, claude, codex] {
            let output = read(stdout);
            assert_eq!((output.text.as_str(), output.tokens.input), ("Last.", 3));
            assert_eq!(output.error, None);
        }
        assert_eq!(
            read("{\"verdict\": \"pass\"}\n").text,
            "{\"verdict\": \"pass\"}"
        );
    }

    #[test]
    fn a_failure_counts_whatever_shape_its_details_have() {
        for stdout in [
            r#"{"type": "result", "status": null, "error": "no"}"#,
            r#"{"type": "result", "is_error": true, "result": null, "usage": 1}"#,
            r#"{"type": "turn.failed", "error": []}"#,
        ] {
            assert!(read(stdout).error.is_some(), "{stdout}");
        }
    }
}
