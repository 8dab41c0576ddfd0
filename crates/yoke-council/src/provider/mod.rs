//! Language models behind one trait: two HTTP protocols, and the agent programs on this machine.

pub mod agent;
mod anthropic;
mod choose;
mod http;
mod openai;

pub use choose::Models;

use anyhow::Result;
use serde_json::Value;
use std::time::Duration;
use yoke_core::domain::council::Tokens;

pub trait Model: Send + Sync {
    /// `provider:name`. A verdict is reused only under the same one.
    fn name(&self) -> String;

    /// One answer. Passing faults of the network and the provider are retried inside.
    fn reply(&self, request: &Request) -> Result<Reply>;

    /// Whether the model answers at all, for a few tokens.
    fn ping(&self) -> Result<Tokens> {
        let request = Request {
            max_output: 16,
            timeout: Duration::from_secs(60),
            ..Request::plain("Say OK.")
        };
        Ok(self.reply(&request)?.tokens)
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub system: String,
    pub turns: Vec<Turn>,
    pub tools: Vec<Tool>,
    /// False once the tools are used up. They stay listed, since earlier turns name them.
    pub may_call: bool,
    /// The JSON Schema of the answer. A server may ignore it.
    pub schema: Option<Value>,
    pub max_output: u32,
    pub timeout: Duration,
}

impl Request {
    pub fn plain(prompt: impl Into<String>) -> Self {
        Self {
            system: String::new(),
            turns: vec![Turn::User(prompt.into())],
            tools: Vec::new(),
            may_call: true,
            schema: None,
            max_output: 16_000,
            timeout: Duration::from_secs(300),
        }
    }

    /// A guess at its input tokens.
    pub fn estimate(&self) -> u64 {
        let turns = self.turns.iter().map(|turn| match turn {
            Turn::User(text) | Turn::Assistant(text) => text.len(),
            Turn::Calls { raw, results } => {
                raw.to_string().len() + results.iter().map(|(_, text)| text.len()).sum::<usize>()
            }
        });
        estimate(self.system.len() + turns.sum::<usize>())
    }
}

/// A guess at the tokens in so many bytes of code and prose.
pub fn estimate(bytes: usize) -> u64 {
    bytes.div_ceil(4) as u64
}

#[derive(Clone, Debug)]
pub enum Turn {
    User(String),
    Assistant(String),
    /// A reply that called tools, as [`Reply::raw`] had it, and each call's id and result.
    Calls {
        raw: Value,
        results: Vec<(String, String)>,
    },
}

#[derive(Clone, Debug)]
pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub parameters: Value,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub id: String,
    pub name: String,
    pub arguments: Value,
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<Call>,
    /// The message in the provider's own form. Providers sign their reasoning and want it back unchanged.
    pub raw: Value,
    pub stop: Stop,
    pub tokens: Tokens,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Done,
    CutOff,
    Refused,
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// The text of a message's content: a string, or a list of blocks.
fn text_of(content: &Value) -> String {
    match content.as_array() {
        Some(blocks) => blocks
            .iter()
            .filter(|block| block["type"] == "text")
            .map(|block| string(&block["text"]))
            .collect(),
        None => string(content),
    }
}
