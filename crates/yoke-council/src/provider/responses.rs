//! OpenAI's Responses protocol, the only one in which its current models take tools.

use super::http::{Header, Protocol, Unsupported};
use super::openai::OpenAi;
use super::{Reply, Request, Stop, ToolCall, Turn};
use crate::lenient;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;
use yoke_core::domain::council::Tokens;

pub(super) struct Responses;

#[derive(Deserialize)]
struct Response {
    output: Vec<Value>,
    status: Option<String>,
    #[serde(default, deserialize_with = "lenient::or_default")]
    incomplete_details: Incomplete,
    #[serde(default, deserialize_with = "lenient::or_default")]
    usage: Usage,
}

#[derive(Default, Deserialize)]
struct Incomplete {
    reason: String,
}

#[derive(Default, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item {
    Message {
        content: Vec<Content>,
    },
    FunctionCall {
        call_id: String,
        name: String,
        arguments: String,
    },
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Content {
    OutputText {
        text: String,
    },
    Refusal,
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    input_tokens: u64,
    output_tokens: u64,
    #[serde(deserialize_with = "lenient::or_default")]
    input_tokens_details: InputDetails,
}

#[derive(Default, Deserialize)]
struct InputDetails {
    cached_tokens: u64,
}

impl Protocol for Responses {
    fn path(&self, base: &Url) -> &'static [&'static str] {
        if base.path().trim_end_matches('/').ends_with("/responses") {
            &[]
        } else {
            &["responses"]
        }
    }

    fn headers(&self, url: &Url, key: Option<&str>) -> Vec<Header> {
        OpenAi.headers(url, key)
    }

    fn body(&self, model: &str, request: &Request, unsupported: Unsupported) -> Value {
        let input: Vec<_> = request.joined_turns().iter().flat_map(items).collect();
        // Nothing of a private repository is left with the provider, so reasoning travels with the turns.
        let mut body = json!({
            "model": model,
            "input": input,
            "max_output_tokens": request.max_output,
            "store": false,
        });
        if !request.system.is_empty() {
            body["instructions"] = json!(request.system);
        }
        if !unsupported.reasoning {
            body["include"] = json!(["reasoning.encrypted_content"]);
        }
        if !unsupported.effort
            && let Some(effort) = request.effort
        {
            body["reasoning"] = json!({"effort": effort});
        }
        if !unsupported.schema
            && let Some(schema) = &request.schema
        {
            let format =
                json!({"type": "json_schema", "name": "answer", "strict": true, "schema": schema});
            body["text"] = json!({"format": format});
        }
        if !unsupported.tools && !request.tools.is_empty() {
            let mut tools = Vec::new();
            for tool in &request.tools {
                tools.push(json!({
                    "type": "function",
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.parameters,
                    "strict": true,
                }));
            }
            body["tools"] = json!(tools);
            if !request.may_call {
                body["tool_choice"] = json!("none");
            }
        }
        body
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let response = Response::deserialize(body).ok()?;
        let mut stop = match response.status.as_deref() {
            None | Some("completed") => Stop::Done,
            _ if response.incomplete_details.reason == "content_filter" => Stop::Refused,
            _ => Stop::CutOff,
        };
        let mut text = String::new();
        let mut calls = Vec::new();
        for item in &response.output {
            match lenient::read(item) {
                Item::Message { content } => {
                    for part in content {
                        match part {
                            Content::OutputText { text: more } => text += &more,
                            Content::Refusal => stop = Stop::Refused,
                            Content::Other => {}
                        }
                    }
                }
                Item::FunctionCall {
                    call_id,
                    name,
                    arguments,
                } => calls.push(ToolCall {
                    id: call_id,
                    name,
                    // With broken arguments the tool tells the model what is missing.
                    arguments: serde_json::from_str(&arguments).unwrap_or_default(),
                }),
                Item::Other => {}
            }
        }
        Some(Reply {
            text,
            calls,
            raw: Value::Array(response.output),
            stop,
            tokens: Tokens {
                input: response.usage.input_tokens,
                output: response.usage.output_tokens,
                cached: response.usage.input_tokens_details.cached_tokens,
            },
        })
    }
}

fn items(turn: &Turn) -> Vec<Value> {
    match turn {
        Turn::User(text) => vec![json!({"type": "message", "role": "user", "content": text})],
        Turn::Assistant(text) => {
            vec![json!({"type": "message", "role": "assistant", "content": text})]
        }
        Turn::Calls { raw, results } => {
            let mut items = raw.as_array().cloned().unwrap_or_default();
            for result in results {
                items.push(
                    json!({"type": "function_call_output", "call_id": result.id, "output": result.text}),
                );
            }
            items
        }
    }
}
