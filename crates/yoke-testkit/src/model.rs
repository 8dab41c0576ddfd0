//! A scripted model on loopback that speaks OpenAI's two protocols and Anthropic's.
//!
//! ```ignore
//! let model = Model::start(|asked| match asked.seat.as_str() {
//!     "reviewer" => objects("error", "src/a.rs", "let x = 1;", "x must be 2."),
//!     _ => passes(),
//! });
//! model.offer(yoke!(&repo)).run(&["check"]);
//! ```

use crate::Yoke;
use crate::http::{Request, Response, Server};
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};

/// What each scripted answer claims to have cost.
pub const INPUT_TOKENS: u64 = 1000;
pub const OUTPUT_TOKENS: u64 = 50;

/// One request to the model.
#[derive(Clone, Debug)]
pub struct Asked {
    /// A member's id, `chair`, or `verifier` for the call that tries to refute a finding.
    pub seat: String,
    /// How many requests this seat made before.
    pub earlier: usize,
    /// The system prompt and every message, joined.
    pub text: String,
    pub request: Request,
}

#[derive(Clone, Debug)]
pub enum Reply {
    Text(String),
    /// Text that ran into the output limit.
    CutOff(String),
    Refusal,
    /// A tool's name and arguments.
    Call(&'static str, Value),
    Http(Response),
    /// Closes the connection.
    Hangup,
}

pub fn says(answer: Value) -> Reply {
    Reply::Text(answer.to_string())
}

/// A bare passing envelope. From the verifier, it leaves the finding standing.
pub fn passes() -> Reply {
    says(json!({"verdict": "pass", "summary": "Nothing to report."}))
}

pub fn finding(severity: &str, file: &str, quote: &str, message: &str) -> Value {
    json!({"severity": severity, "message": message, "location": {"file": file, "line": 1}, "quote": quote})
}

/// An envelope with one finding. `quote` must be in the change, or Yoke drops it.
pub fn objects(severity: &str, file: &str, quote: &str, message: &str) -> Reply {
    let verdict = if severity == "blocker" {
        "escalate"
    } else {
        "bounce"
    };
    says(
        json!({"verdict": verdict, "summary": message, "findings": [finding(severity, file, quote, message)]}),
    )
}

pub fn fails(status: u16, message: &str) -> Response {
    Response::json(status, &json!({"error": {"message": message}}))
}

pub struct Model {
    server: Server,
    asked: Arc<Mutex<Vec<Asked>>>,
}

impl Model {
    /// The script runs on the connection's own thread, so it may sleep.
    pub fn start(script: impl Fn(&Asked) -> Reply + Send + Sync + 'static) -> Self {
        let asked = Arc::new(Mutex::new(Vec::<Asked>::new()));
        let log = Arc::clone(&asked);
        let server = Server::start(move |request| {
            let anthropic = request.target.ends_with("/v1/messages");
            let mut text = String::new();
            let is_responses = request.target.ends_with("/responses");
            let body = request.json();
            for field in ["system", "instructions", "messages", "input"] {
                gather(&body[field], &mut text);
            }
            let seat = text
                .lines()
                .find_map(|line| line.strip_prefix("# Your seat: "))
                .unwrap_or("")
                .to_owned();
            let mut log = log.lock().unwrap();
            let asked = Asked {
                earlier: log.iter().filter(|old| old.seat == seat).count(),
                seat,
                text,
                request,
            };
            log.push(asked.clone());
            drop(log);
            match script(&asked) {
                Reply::Http(response) => Some(response),
                Reply::Hangup => None,
                reply if anthropic => Some(Response::json(200, &message(reply))),
                reply if is_responses => Some(Response::json(200, &response(reply))),
                reply => Some(Response::json(200, &completion(reply))),
            }
        });
        Self { server, asked }
    }

    pub fn passing() -> Self {
        Self::start(|_| passes())
    }

    pub fn url(&self) -> String {
        self.server.url()
    }

    /// The variables that make this Yoke's model, through the OpenAI protocol.
    pub fn env(&self) -> Vec<(&'static str, String)> {
        vec![
            ("YOKE_MODEL", "scripted".into()),
            ("OPENAI_BASE_URL", format!("{}/v1", self.url())),
        ]
    }

    pub fn offer(&self, yoke: Yoke) -> Yoke {
        self.env()
            .into_iter()
            .fold(yoke, |yoke, (name, value)| yoke.env(name, value))
    }

    pub fn offer_as_anthropic(&self, yoke: Yoke) -> Yoke {
        yoke.env("YOKE_MODEL", "scripted")
            .env("ANTHROPIC_BASE_URL", self.url())
    }

    pub fn offer_responses(&self, yoke: Yoke) -> Yoke {
        yoke.env("YOKE_MODEL", "scripted")
            .env("OPENAI_BASE_URL", format!("{}/v1/responses", self.url()))
    }

    /// Every request so far, in order of arrival.
    pub fn asked(&self) -> Vec<Asked> {
        self.asked.lock().unwrap().clone()
    }

    pub fn seats(&self) -> Vec<String> {
        self.asked().into_iter().map(|asked| asked.seat).collect()
    }
}

fn gather(value: &Value, text: &mut String) {
    match value {
        Value::String(part) => text.extend([part, "\n"]),
        Value::Array(parts) => parts.iter().for_each(|part| gather(part, text)),
        Value::Object(_) => ["content", "text", "output"]
            .iter()
            .for_each(|key| gather(&value[key], text)),
        _ => {}
    }
}

fn completion(reply: Reply) -> Value {
    let (mut message, stop) = match reply {
        Reply::Text(text) => (json!({"content": text}), "stop"),
        Reply::CutOff(text) => (json!({"content": text}), "length"),
        Reply::Call(name, arguments) => {
            let function = json!({"name": name, "arguments": arguments.to_string()});
            let call = json!({"id": "call_1", "type": "function", "function": function});
            (json!({"content": null, "tool_calls": [call]}), "tool_calls")
        }
        _ => (
            json!({"content": null, "refusal": "I cannot help with that."}),
            "stop",
        ),
    };
    message["role"] = "assistant".into();
    json!({
        "id": "chatcmpl-1", "object": "chat.completion", "created": 0, "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": stop}],
        "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS},
    })
}

fn message(reply: Reply) -> Value {
    let (content, stop) = match reply {
        Reply::Text(text) => (json!([{"type": "text", "text": text}]), "end_turn"),
        Reply::CutOff(text) => (json!([{"type": "text", "text": text}]), "max_tokens"),
        Reply::Call(name, input) => (
            json!([{"type": "tool_use", "id": "toolu_1", "name": name, "input": input}]),
            "tool_use",
        ),
        _ => (json!([]), "refusal"),
    };
    json!({
        "id": "msg_1", "type": "message", "role": "assistant", "model": "scripted", "content": content,
        "stop_reason": stop, "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    })
}

fn response(reply: Reply) -> Value {
    let said = |content: Value| json!({"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [content]});
    let text = |text: String| said(json!({"type": "output_text", "text": text, "annotations": []}));
    let (item, status) = match reply {
        Reply::Text(words) => (text(words), "completed"),
        Reply::CutOff(words) => (text(words), "incomplete"),
        Reply::Call(name, arguments) => (
            json!({"type": "function_call", "call_id": "call_1", "name": name, "arguments": arguments.to_string()}),
            "completed",
        ),
        _ => (
            said(json!({"type": "refusal", "refusal": "No."})),
            "completed",
        ),
    };
    let reasoning =
        json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"});
    json!({
        "id": "resp_1", "object": "response", "status": status, "output": [reasoning, item],
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    })
}
