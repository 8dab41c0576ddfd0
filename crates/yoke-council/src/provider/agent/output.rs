//! Finds the last message and the token count in what an agent printed.
//!
//! The three programs' events do not collide, so one reader serves them all, and any command that
//! wraps one. Output with no known event is the message itself.

use crate::provider::{anthropic, number, string};
use serde_json::Value;
use yoke_core::domain::council::Tokens;

#[derive(Default)]
pub(super) struct Output {
    pub text: String,
    pub tokens: Tokens,
    pub error: Option<String>,
}

pub(super) fn read(stdout: &str) -> Output {
    let events: Vec<Value> = match serde_json::from_str(stdout) {
        Ok(Value::Array(events)) => events,
        Ok(event) => vec![event],
        Err(_) => stdout
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect(),
    };
    let mut output = Output::default();
    let mut known = false;
    for event in &events {
        known |= output.take(event);
    }
    if !known {
        output.text = stdout.trim().to_owned();
    }
    output
}

impl Output {
    /// Whether the event was a known one.
    fn take(&mut self, event: &Value) -> bool {
        let problem = || {
            Some(
                event["error"]["message"]
                    .as_str()
                    .unwrap_or("it gave no reason")
                    .to_owned(),
            )
        };
        match event["type"].as_str().unwrap_or_default() {
            // Gemini
            "message" if event["role"] == "assistant" => {
                self.text.push_str(&string(&event["content"]))
            }
            "tool_use" => self.text.clear(),
            "result" if event.get("status").is_some() => {
                self.tokens = tokens(&event["stats"], "cached");
                self.error = if event["status"] == "success" {
                    None
                } else {
                    problem()
                };
            }
            // Claude
            "result" => {
                self.text = string(&event["result"]);
                self.tokens = anthropic::tokens(&event["usage"]);
                let reason = if self.text.is_empty() {
                    string(&event["subtype"])
                } else {
                    self.text.clone()
                };
                self.error = (event["is_error"] == true).then_some(reason);
            }
            // Codex
            "item.completed" if event["item"]["type"] == "agent_message" => {
                self.text = string(&event["item"]["text"])
            }
            "turn.completed" => self.tokens += tokens(&event["usage"], "cached_input_tokens"),
            "turn.failed" => self.error = problem(),
            "init" | "system" | "thread.started" => {}
            _ => return false,
        }
        true
    }
}

fn tokens(usage: &Value, cached: &str) -> Tokens {
    Tokens {
        input: number(&usage["input_tokens"]),
        output: number(&usage["output_tokens"]),
        cached: number(&usage[cached]),
    }
}
