//! One question to a model, through its tool calls to a readable answer, within the budget.

use crate::answer::Fault;
use crate::budget::Budget;
use crate::json::{Pick, find_json};
use crate::provider::{self, Model, Reply, Request, Stop, ToolResult, Turn};
use crate::sanitizer::Sanitizer;
use crate::tools;
use anyhow::{Result, bail};
use serde_json::Value;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use yoke_core::change::Snapshot;
use yoke_core::domain::council::Tokens;
use yoke_core::domain::text::clip;
use yoke_core::policy::council::CouncilSettings;

/// How much of an unusable answer is shown back to the model.
const MAX_ECHO: usize = 4000;

/// Whether an unusable answer is sent back for one more try.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Retry {
    Once,
    Never,
}

/// One member's model, and what it has spent.
pub(crate) struct ModelClient<'a> {
    pub model: &'a dyn Model,
    pub settings: &'a CouncilSettings,
    pub budget: &'a Budget,
    pub sanitizer: &'a Sanitizer,
    /// What the model's tools may read.
    pub files: &'a Snapshot,
    pub system: &'a str,
    pub spent: Mutex<Tokens>,
}

impl ModelClient<'_> {
    pub(crate) fn spent(&self) -> MutexGuard<'_, Tokens> {
        self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Asks `prompt`, and gives the answer as `read` takes it.
    pub(crate) fn ask<T>(
        &self,
        prompt: &str,
        schema: Value,
        mut retry: Retry,
        read: impl Fn(&Value) -> Result<T, Fault>,
    ) -> Result<T> {
        let mut request = self.first_request(prompt, schema);
        let mut calls_left = self.settings.tool_calls;
        loop {
            request.may_call = calls_left > 0;
            let reply = self.send(&request)?;
            if reply.stop == Stop::Done && !reply.calls.is_empty() && request.may_call {
                request.turns.push(self.run_tools(reply, &mut calls_left));
                continue;
            }
            let fault = match read_reply(&reply, prompt, &read) {
                Ok(answer) => return Ok(answer),
                Err(fault) => fault,
            };
            let model = self.model.name();
            tracing::info!(%model, %fault, "the answer cannot be used");
            if retry == Retry::Never {
                bail!(
                    "{model} was asked twice, and its last answer {fault}; {}",
                    fault.remedy()
                );
            }
            retry = Retry::Never;
            let echo = match reply.text.trim() {
                "" => "(no answer)".to_owned(),
                text => clip(text, MAX_ECHO),
            };
            request.turns.push(Turn::Assistant(echo));
            request.turns.push(Turn::User(format!(
                "That answer {fault}. Answer again, briefly, with only the JSON object that was asked for."
            )));
        }
    }

    fn first_request(&self, prompt: &str, schema: Value) -> Request {
        let mut request = Request {
            system: self.system.to_owned(),
            schema: Some(schema),
            max_output: self.settings.max_output,
            timeout: Duration::from_secs(self.settings.timeout),
            ..Request::plain(prompt)
        };
        if self.settings.tool_calls > 0 {
            request.tools = tools::offered();
        }
        request
    }

    /// The protocols want a result for every call, also for those past the limit.
    fn run_tools(&self, reply: Reply, calls_left: &mut usize) -> Turn {
        let mut results = Vec::new();
        for call in reply.calls {
            let mut text = String::new();
            if *calls_left > 0 {
                text = tools::run(&call, self.files, self.sanitizer);
                *calls_left -= 1;
            }
            if *calls_left == 0 {
                text.push_str("\nNo tool calls are left. Answer now.");
            }
            results.push(ToolResult { id: call.id, text });
        }
        Turn::Calls {
            raw: reply.raw,
            results,
        }
    }

    fn send(&self, request: &Request) -> Result<Reply> {
        let estimate = request.estimate_tokens();
        self.budget.reserve(estimate)?;
        let reply = self.model.reply(request);
        let tokens = match &reply {
            // A server that reports no usage must not escape the budget.
            Ok(reply) if reply.tokens.total() == 0 => Tokens {
                input: estimate,
                output: provider::estimate_tokens(reply.text.len()),
                cached: 0,
            },
            Ok(reply) => reply.tokens,
            Err(_) => Tokens::default(),
        };
        self.budget.settle(estimate, tokens.total());
        *self.spent() += tokens;
        reply
    }
}

fn read_reply<T>(
    reply: &Reply,
    prompt: &str,
    read: impl Fn(&Value) -> Result<T, Fault>,
) -> Result<T, Fault> {
    match reply.stop {
        Stop::Refused => return Err(Fault::Refused),
        Stop::CutOff => return Err(Fault::CutOff),
        Stop::Done => {}
    }
    let answer = match find_json(&reply.text, Pick::Only { prompt }) {
        Ok(object) => read(&object),
        Err(missing) => Err(missing.into()),
    };
    if answer.is_err() && !reply.calls.is_empty() {
        return Err(Fault::ToolPastLimit);
    }
    answer
}
