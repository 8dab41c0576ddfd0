//! OpenAI's Chat Completions protocol, which Azure, Gemini, OpenRouter, Ollama and llama.cpp also speak.
//!
//! Its servers cache a repeated prefix by themselves.

use super::http::{Protocol, Refused};
use super::{Call, Reply, Request, Stop, Turn, number, string, text_of};
use serde_json::{Value, json};
use url::Url;
use yoke_core::domain::council::Tokens;

pub(super) struct OpenAi;

fn is_under(url: &Url, domain: &str) -> bool {
    url.host_str().is_some_and(|host| host.ends_with(domain))
}

impl Protocol for OpenAi {
    fn path(&self, _base: &Url) -> &'static [&'static str] {
        &["chat", "completions"]
    }

    fn headers(&self, url: &Url, key: Option<&str>) -> Vec<(&'static str, String)> {
        match key {
            Some(key) if is_under(url, ".azure.com") => vec![("api-key", key.to_owned())],
            Some(key) => vec![("authorization", format!("Bearer {key}"))],
            None => Vec::new(),
        }
    }

    fn body(&self, url: &Url, model: &str, request: &Request, refused: Refused) -> Value {
        let system = Some(&request.system).filter(|text| !text.is_empty());
        let system = system.map(|text| json!({"role": "system", "content": text}));
        let messages: Vec<_> = system
            .into_iter()
            .chain(request.turns.iter().flat_map(messages))
            .collect();
        let mut body = json!({"model": model, "messages": messages});
        // OpenAI's reasoning models refuse the old name, and other servers silently ignore the new one.
        let new_name =
            (is_under(url, ".openai.com") || is_under(url, ".azure.com")) != refused.limit_name;
        body[if new_name {
            "max_completion_tokens"
        } else {
            "max_tokens"
        }] = request.max_output.into();
        if let Some(schema) = request.schema.as_ref().filter(|_| !refused.schema) {
            let format = json!({"name": "answer", "strict": true, "schema": schema});
            body["response_format"] = json!({"type": "json_schema", "json_schema": format});
        }
        if !request.tools.is_empty() && !refused.tools {
            let functions = request
                .tools
                .iter()
                .map(|tool| json!({"name": tool.name, "description": tool.description, "parameters": tool.parameters}));
            body["tools"] = functions
                .map(|function| json!({"type": "function", "function": function}))
                .collect();
            if !request.may_call {
                body["tool_choice"] = "none".into();
            }
        }
        body
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let choice = body["choices"].get(0)?;
        let message = choice
            .get("message")
            .filter(|message| message.is_object())?;
        let stop = match choice["finish_reason"].as_str() {
            Some("length" | "error") => Stop::CutOff,
            Some("content_filter") => Stop::Refused,
            _ if !string(&message["refusal"]).is_empty() => Stop::Refused,
            _ => Stop::Done,
        };
        let usage = &body["usage"];
        let input = number(&usage["prompt_tokens"]);
        // Gemini counts reasoning only in the total.
        let output = number(&usage["completion_tokens"])
            .max(number(&usage["total_tokens"]).saturating_sub(input));
        Some(Reply {
            text: text_of(&message["content"]),
            calls: message["tool_calls"]
                .as_array()
                .into_iter()
                .flatten()
                .map(call)
                .collect(),
            raw: message.clone(),
            stop,
            tokens: Tokens {
                input,
                output,
                cached: number(&usage["prompt_tokens_details"]["cached_tokens"]),
            },
        })
    }
}

fn messages(turn: &Turn) -> Vec<Value> {
    match turn {
        Turn::User(text) => vec![json!({"role": "user", "content": text})],
        Turn::Assistant(text) => vec![json!({"role": "assistant", "content": text})],
        Turn::Calls { raw, results } => {
            let mut said = json!({"role": "assistant", "content": raw["content"], "tool_calls": raw["tool_calls"]});
            for key in ["reasoning_content", "reasoning_details"]
                .into_iter()
                .filter(|key| !raw[key].is_null())
            {
                said[key] = raw[key].clone();
            }
            let results = results
                .iter()
                .map(|(id, text)| json!({"role": "tool", "tool_call_id": id, "content": text}));
            std::iter::once(said).chain(results).collect()
        }
    }
}

fn call(call: &Value) -> Call {
    let given = &call["function"]["arguments"];
    let arguments = given.as_str().map_or_else(
        || given.clone(),
        |text| serde_json::from_str(text).unwrap_or_default(),
    );
    Call {
        id: string(&call["id"]),
        name: string(&call["function"]["name"]),
        arguments,
    }
}
