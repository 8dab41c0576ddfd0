//! Language models behind one trait: three HTTP protocols, and the agent programs on this machine.

pub mod agent;
mod anthropic;
mod choose;
mod failure;
mod http;
mod openai;
mod responses;

pub use choose::Models;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::time::Duration;
use yoke_core::domain::council::Tokens;
use yoke_core::policy::council::Effort;

pub trait Model: Send + Sync {
    /// `provider:name`. A verdict is reused only under the same one.
    fn name(&self) -> String;

    /// One answer. Passing faults of the network and the provider are retried inside.
    fn reply(&self, request: &Request) -> Result<Reply>;

    /// The parts of a request that its server has turned down, and what a review loses by that.
    fn lacks(&self) -> Vec<&'static str> {
        Vec::new()
    }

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
    /// The start of the first turn, which other requests share.
    pub opening: String,
    pub turns: Vec<Turn>,
    pub tools: Vec<Tool>,
    /// False once the tools are used up. They stay listed, since earlier turns name them.
    pub may_call: bool,
    /// The JSON Schema of the answer. A server may ignore it.
    pub schema: Option<Value>,
    pub effort: Option<Effort>,
    pub max_output: u32,
    pub timeout: Duration,
}

impl Request {
    pub(crate) fn plain(prompt: impl Into<String>) -> Self {
        Self {
            system: String::new(),
            opening: String::new(),
            turns: vec![Turn::User(prompt.into())],
            tools: Vec::new(),
            may_call: true,
            schema: None,
            effort: None,
            max_output: 16_000,
            timeout: Duration::from_secs(300),
        }
    }

    /// The turns, with the opening as part of the first.
    fn joined_turns(&self) -> Vec<Turn> {
        let mut turns = self.turns.clone();
        if let Some(Turn::User(text)) = turns.first_mut() {
            text.insert_str(0, &self.opening);
        }
        turns
    }

    /// A guess at its input tokens.
    pub(crate) fn estimate_tokens(&self) -> u64 {
        let mut bytes = self.system.len() + self.opening.len();
        for turn in &self.turns {
            match turn {
                Turn::User(text) | Turn::Assistant(text) => bytes += text.len(),
                Turn::Calls { raw, results } => {
                    bytes += raw.to_string().len();
                    bytes += results.iter().map(|it| it.text.len()).sum::<usize>();
                }
            }
        }
        estimate_tokens(bytes)
    }
}

pub(crate) const BYTES_PER_TOKEN: u64 = 4;

/// A guess at the tokens in so many bytes of code and prose.
pub(crate) fn estimate_tokens(bytes: usize) -> u64 {
    (bytes as u64).div_ceil(BYTES_PER_TOKEN)
}

#[derive(Clone, Debug)]
pub enum Turn {
    User(String),
    Assistant(String),
    /// A reply that called tools, as [`Reply::raw`] had it, and each call's result.
    Calls {
        raw: Value,
        results: Vec<ToolResult>,
    },
}

#[derive(Clone, Debug)]
pub struct ToolResult {
    /// The call's.
    pub id: String,
    pub text: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub parameters: Value,
}

#[derive(Clone, Debug)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: Value,
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<ToolCall>,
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

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum TextBlock {
    Text { text: String },
}

/// The text of a message's content: a string, or a list of blocks.
fn text_of(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => {
            let mut whole = String::new();
            for block in blocks {
                // The other blocks are reasoning and tool calls.
                if let Ok(TextBlock::Text { text }) = TextBlock::deserialize(block) {
                    whole += &text;
                }
            }
            whole
        }
        _ => String::new(),
    }
}
