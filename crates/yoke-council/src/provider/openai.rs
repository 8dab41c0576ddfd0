//! OpenAI's Chat Completions protocol, for the servers that are compatible with it: Gemini,
//! OpenRouter, Ollama, llama.cpp and others.
//!
//! Its servers cache a repeated prefix by themselves.

use super::http::{Header, Protocol, Unsupported};
use super::responses::Responses;
use super::{Reply, Request, Stop, ToolCall, Turn, text_of};
use crate::lenient;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use url::Url;
use yoke_core::domain::council::Tokens;
use yoke_core::policy::council::Effort;

pub(super) struct OpenAi;

#[derive(Default, Serialize)]
struct Body<'a> {
    model: &'a str,
    messages: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_format: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_choice: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_effort: Option<Effort>,
}

#[derive(Deserialize)]
struct Response {
    choices: Vec<Choice>,
    #[serde(default, deserialize_with = "lenient::or_default")]
    usage: Usage,
}

#[derive(Deserialize)]
struct Choice {
    message: Map<String, Value>,
    #[serde(default, deserialize_with = "lenient::or_default")]
    finish_reason: FinishReason,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum FinishReason {
    Length,
    Error,
    ContentFilter,
    /// Compatible servers have many words for a normal end.
    #[default]
    #[serde(other)]
    Ended,
}

/// The part of a model's message that is sent back with the results of its tool calls.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Message {
    #[serde(skip_deserializing)]
    role: &'static str,
    content: Value,
    tool_calls: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    reasoning_content: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    reasoning_details: Value,
    #[serde(skip_serializing, deserialize_with = "lenient::or_default")]
    refusal: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WrittenCall {
    #[serde(deserialize_with = "lenient::or_default")]
    id: String,
    #[serde(deserialize_with = "lenient::or_default")]
    function: Function,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Function {
    #[serde(deserialize_with = "lenient::or_default")]
    name: String,
    arguments: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    total_tokens: Option<u64>,
    #[serde(deserialize_with = "lenient::or_default")]
    prompt_tokens_details: PromptDetails,
}

#[derive(Default, Deserialize)]
struct PromptDetails {
    cached_tokens: u64,
}

impl Usage {
    fn tokens(&self) -> Tokens {
        let input = self.prompt_tokens.unwrap_or(0);
        // Gemini counts reasoning only in the total.
        let beyond_input = self.total_tokens.unwrap_or(0).saturating_sub(input);
        Tokens {
            input,
            output: self.completion_tokens.unwrap_or(0).max(beyond_input),
            cached: self.prompt_tokens_details.cached_tokens,
        }
    }
}

impl Protocol for OpenAi {
    fn path(&self, _base: &Url) -> &'static [&'static str] {
        &["chat", "completions"]
    }

    fn headers(&self, url: &Url, key: Option<&str>) -> Vec<Header> {
        match key {
            Some(key) if is_under(url, ".azure.com") => vec![Header::new("api-key", key)],
            Some(key) => vec![Header::new("authorization", &format!("Bearer {key}"))],
            None => Vec::new(),
        }
    }

    fn body(&self, model: &str, request: &Request, unsupported: Unsupported) -> Value {
        let mut body = Body {
            model,
            ..Body::default()
        };
        if !request.system.is_empty() {
            let system = json!({"role": "system", "content": request.system});
            body.messages.push(system);
        }
        body.messages
            .extend(request.joined_turns().iter().flat_map(messages));

        // Compatible servers silently ignore the new name, and a proxy for OpenAI refuses the old.
        if unsupported.limit_name {
            body.max_completion_tokens = Some(request.max_output);
        } else {
            body.max_tokens = Some(request.max_output);
        }
        if !unsupported.effort {
            body.reasoning_effort = request.effort;
        }
        if !unsupported.schema
            && let Some(schema) = &request.schema
        {
            let format = json!({"name": "answer", "strict": true, "schema": schema});
            body.response_format = Some(json!({"type": "json_schema", "json_schema": format}));
        }
        if !unsupported.tools {
            for tool in &request.tools {
                body.tools
                    .push(json!({"type": "function", "function": tool}));
            }
        }
        if !body.tools.is_empty() && !request.may_call {
            body.tool_choice = Some("none");
        }
        json!(body)
    }

    fn successor(&self, base: &Url, is_asked_for: bool) -> Option<&'static dyn Protocol> {
        let is_named = base.path().trim_end_matches('/').ends_with("/responses");
        let is_official = is_under(base, ".openai.com") || is_under(base, ".azure.com");
        (is_named || is_official || is_asked_for).then_some(&Responses)
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let response = Response::deserialize(body).ok()?;
        let choice = response.choices.into_iter().next()?;
        let raw = Value::Object(choice.message);
        let message: Message = lenient::read(&raw);
        let stop = match choice.finish_reason {
            FinishReason::Length | FinishReason::Error => Stop::CutOff,
            FinishReason::ContentFilter => Stop::Refused,
            FinishReason::Ended if !message.refusal.is_empty() => Stop::Refused,
            FinishReason::Ended => Stop::Done,
        };
        let calls = message.tool_calls.as_array().into_iter().flatten();
        Some(Reply {
            text: text_of(&message.content),
            calls: calls.map(read_call).collect(),
            raw,
            stop,
            tokens: response.usage.tokens(),
        })
    }
}

fn is_under(url: &Url, domain: &str) -> bool {
    url.host_str().is_some_and(|host| host.ends_with(domain))
}

fn messages(turn: &Turn) -> Vec<Value> {
    match turn {
        Turn::User(text) => vec![json!({"role": "user", "content": text})],
        Turn::Assistant(text) => vec![json!({"role": "assistant", "content": text})],
        Turn::Calls { raw, results } => {
            let mut messages = vec![json!(Message {
                role: "assistant",
                ..lenient::read(raw)
            })];
            for result in results {
                messages.push(
                    json!({"role": "tool", "tool_call_id": result.id, "content": result.text}),
                );
            }
            messages
        }
    }
}

fn read_call(call: &Value) -> ToolCall {
    let WrittenCall { id, function } = lenient::read(call);
    // The protocol has JSON in a string, and some servers send the object itself. With broken
    // arguments the tool tells the model what is missing.
    let arguments = match function.arguments {
        Value::String(text) => serde_json::from_str(&text).unwrap_or_default(),
        object => object,
    };
    ToolCall {
        id,
        name: function.name,
        arguments,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn openai_and_azure_get_the_responses_protocol_and_other_servers_only_by_name() {
        for (base, expected) in [
            ("https://api.openai.com/v1", true),
            ("https://acme.openai.azure.com/openai/v1", true),
            ("http://localhost:8080/v1/responses", true),
            ("http://localhost:8080/v1", false),
            ("https://notopenai.com/v1", false),
        ] {
            let successor = OpenAi.successor(&base.parse().unwrap(), false);
            assert_eq!(successor.is_some(), expected, "{base}");
        }
    }
}
