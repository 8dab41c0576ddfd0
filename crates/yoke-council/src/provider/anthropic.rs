//! Anthropic's Messages protocol.

use super::http::{Protocol, Refused};
use super::{Call, Reply, Request, Stop, Turn, number, string, text_of};
use serde_json::{Value, json};
use url::Url;
use yoke_core::domain::council::Tokens;

pub(super) struct Anthropic;

impl Protocol for Anthropic {
    fn path(&self, base: &Url) -> &'static [&'static str] {
        if base.path().trim_end_matches('/').ends_with("/v1") {
            &["messages"]
        } else {
            &["v1", "messages"]
        }
    }

    fn headers(&self, _url: &Url, key: Option<&str>) -> Vec<(&'static str, String)> {
        let key = key.map(|key| ("x-api-key", key.to_owned()));
        key.into_iter()
            .chain([("anthropic-version", "2023-06-01".to_owned())])
            .collect()
    }

    fn body(&self, _url: &Url, model: &str, request: &Request, refused: Refused) -> Value {
        // Two cache marks: the system prompt serves every member, and the last block the next turn.
        let cached = json!({"type": "ephemeral"});
        let mut messages: Vec<_> = request.turns.iter().flat_map(messages).collect();
        if let Some(last) = messages
            .last_mut()
            .and_then(|message| message["content"].as_array_mut()?.last_mut())
        {
            last["cache_control"] = cached.clone();
        }
        let mut body =
            json!({"model": model, "max_tokens": request.max_output, "messages": messages});
        if !request.system.is_empty() {
            body["system"] =
                json!([{"type": "text", "text": request.system, "cache_control": cached}]);
        }
        if let Some(schema) = request.schema.as_ref().filter(|_| !refused.schema) {
            body["output_config"] = json!({"format": {"type": "json_schema", "schema": schema}});
        }
        if !request.tools.is_empty() && !refused.tools {
            let tools = request.tools.iter();
            body["tools"] = tools
                .map(
                    |tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters}),
                )
                .collect();
            if !request.may_call {
                body["tool_choice"] = json!({"type": "none"});
            }
        }
        body
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let calls = body["content"]
            .as_array()?
            .iter()
            .filter(|block| block["type"] == "tool_use")
            .map(|block| Call {
                id: string(&block["id"]),
                name: string(&block["name"]),
                arguments: block["input"].clone(),
            });
        let stop = match body["stop_reason"].as_str() {
            Some("end_turn" | "tool_use" | "stop_sequence") | None => Stop::Done,
            Some("refusal" | "schema_enforcement_failed") => Stop::Refused,
            Some(_) => Stop::CutOff,
        };
        let (text, raw) = (text_of(&body["content"]), body["content"].clone());
        Some(Reply {
            text,
            calls: calls.collect(),
            raw,
            stop,
            tokens: tokens(&body["usage"]),
        })
    }
}

/// Here `input_tokens` leaves out what was read from the cache or written to it.
pub(super) fn tokens(usage: &Value) -> Tokens {
    let [plain, written, cached] = [
        "input_tokens",
        "cache_creation_input_tokens",
        "cache_read_input_tokens",
    ]
    .map(|key| number(&usage[key]));
    Tokens {
        input: plain.saturating_add(written).saturating_add(cached),
        output: number(&usage["output_tokens"]),
        cached,
    }
}

fn messages(turn: &Turn) -> Vec<Value> {
    let said =
        |role: &str, text: &str| json!({"role": role, "content": [{"type": "text", "text": text}]});
    match turn {
        Turn::User(text) => vec![said("user", text)],
        Turn::Assistant(text) => vec![said("assistant", text)],
        Turn::Calls { raw, results } => {
            let results = results.iter().map(
                |(id, text)| json!({"type": "tool_result", "tool_use_id": id, "content": text}),
            );
            let results: Vec<_> = results.collect();
            vec![
                json!({"role": "assistant", "content": raw}),
                json!({"role": "user", "content": results}),
            ]
        }
    }
}
