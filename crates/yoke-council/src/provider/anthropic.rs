//! Anthropic's Messages protocol.

use super::http::{Header, Protocol, Unsupported};
use super::{Reply, Request, Stop, ToolCall, Turn, text_of};
use crate::lenient;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use url::Url;
use yoke_core::domain::council::Tokens;

pub(super) struct Anthropic;

#[derive(Default, Serialize)]
struct Body<'a> {
    model: &'a str,
    max_tokens: u32,
    messages: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<Value>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    output_config: Map<String, Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_choice: Option<Value>,
}

#[derive(Deserialize)]
struct Response {
    content: Vec<Value>,
    stop_reason: Option<StopReason>,
    #[serde(default, deserialize_with = "lenient::or_default")]
    usage: Usage,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum StopReason {
    EndTurn,
    ToolUse,
    StopSequence,
    Refusal,
    SchemaEnforcementFailed,
    /// The output limit, a pause, or a reason that is new: none of them is a whole answer.
    #[serde(other)]
    Unfinished,
}

#[derive(Default, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block {
    ToolUse {
        #[serde(default, deserialize_with = "lenient::or_default")]
        id: String,
        #[serde(default, deserialize_with = "lenient::or_default")]
        name: String,
        #[serde(default)]
        input: Value,
    },
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
pub(super) struct Usage {
    /// Without what was read from the cache or written to it.
    input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

impl Usage {
    pub(super) fn tokens(&self) -> Tokens {
        let plain = self.input_tokens.unwrap_or(0);
        let written = self.cache_creation_input_tokens.unwrap_or(0);
        let cached = self.cache_read_input_tokens.unwrap_or(0);
        Tokens {
            input: plain.saturating_add(written).saturating_add(cached),
            output: self.output_tokens.unwrap_or(0),
            cached,
        }
    }
}

impl Protocol for Anthropic {
    fn path(&self, base: &Url) -> &'static [&'static str] {
        if base.path().trim_end_matches('/').ends_with("/v1") {
            &["messages"]
        } else {
            &["v1", "messages"]
        }
    }

    fn headers(&self, _url: &Url, key: Option<&str>) -> Vec<Header> {
        let mut headers = Vec::new();
        if let Some(key) = key {
            headers.push(Header::new("x-api-key", key));
        }
        headers.push(Header::new("anthropic-version", "2023-06-01"));
        headers
    }

    fn body(&self, model: &str, request: &Request, unsupported: Unsupported) -> Value {
        let mut body = Body {
            model,
            max_tokens: request.max_output,
            messages: request.turns.iter().flat_map(messages).collect(),
            ..Body::default()
        };
        // Two cache marks: the opening serves every member and verifier, and the last block the next turn.
        let cache = json!({"type": "ephemeral"});
        if let Some(message) = body.messages.last_mut()
            && let Some(Value::Array(blocks)) = message.get_mut("content")
            && let Some(Value::Object(block)) = blocks.last_mut()
        {
            block.insert("cache_control".to_owned(), cache.clone());
        }
        let mut system = json!({"type": "text", "text": request.system});
        if !request.opening.is_empty()
            && let Some(message) = body.messages.first_mut()
            && let Some(Value::Array(blocks)) = message.get_mut("content")
        {
            blocks.insert(
                0,
                json!({"type": "text", "text": request.opening, "cache_control": cache}),
            );
        } else {
            system["cache_control"] = cache;
        }
        if !request.system.is_empty() {
            body.system = Some(json!([system]));
        }
        if !unsupported.schema
            && let Some(schema) = &request.schema
        {
            let format = json!({"type": "json_schema", "schema": schema});
            body.output_config.insert("format".to_owned(), format);
        }
        if !unsupported.effort
            && let Some(effort) = request.effort
        {
            body.output_config
                .insert("effort".to_owned(), json!(effort));
        }
        if !unsupported.tools {
            for tool in &request.tools {
                body.tools.push(json!({
                    "name": tool.name,
                    "description": tool.description,
                    "input_schema": tool.parameters,
                }));
            }
        }
        if !body.tools.is_empty() && !request.may_call {
            body.tool_choice = Some(json!({"type": "none"}));
        }
        json!(body)
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let response = Response::deserialize(body).ok()?;
        let mut calls = Vec::new();
        for block in &response.content {
            if let Block::ToolUse { id, name, input } = lenient::read(block) {
                calls.push(ToolCall {
                    id,
                    name,
                    arguments: input,
                });
            }
        }
        let stop = match response.stop_reason {
            None | Some(StopReason::EndTurn | StopReason::ToolUse | StopReason::StopSequence) => {
                Stop::Done
            }
            Some(StopReason::Refusal | StopReason::SchemaEnforcementFailed) => Stop::Refused,
            Some(StopReason::Unfinished) => Stop::CutOff,
        };
        let raw = Value::Array(response.content);
        Some(Reply {
            text: text_of(&raw),
            calls,
            raw,
            stop,
            tokens: response.usage.tokens(),
        })
    }
}

fn messages(turn: &Turn) -> Vec<Value> {
    match turn {
        Turn::User(text) => vec![text_message("user", text)],
        Turn::Assistant(text) => vec![text_message("assistant", text)],
        Turn::Calls { raw, results } => {
            let mut blocks = Vec::new();
            for result in results {
                blocks.push(
                    json!({"type": "tool_result", "tool_use_id": result.id, "content": result.text}),
                );
            }
            vec![
                json!({"role": "assistant", "content": raw}),
                json!({"role": "user", "content": blocks}),
            ]
        }
    }
}

fn text_message(role: &str, text: &str) -> Value {
    json!({"role": role, "content": [{"type": "text", "text": text}]})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_reason_to_stop_is_no_whole_answer() {
        for (reason, stop) in [("end_turn", Stop::Done), ("something_new", Stop::CutOff)] {
            let body = json!({"content": [{"type": "thinking"}, {"type": "text", "text": "Hi"}],
                "stop_reason": reason,
                "usage": {"input_tokens": 2, "cache_read_input_tokens": 5, "cache_creation_input_tokens": null}});
            let reply = Anthropic.reply(&body).unwrap();
            assert_eq!((reply.stop, reply.tokens.input), (stop, 7));
            assert_eq!(reply.text, "Hi");
        }
    }
}
