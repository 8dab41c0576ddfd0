//! One question to a model, through its tool calls to a readable answer, within the budget.

use crate::answer::Fault;
use crate::budget::Budget;
use crate::json::{Pick, find_json};
use crate::provider::{self, Model, Models, Reply, Request, Stop, ToolResult, Turn};
use crate::sanitizer::Sanitizer;
use crate::tools;
use anyhow::{Result, bail};
use serde_json::Value;
use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use yoke_core::change::Change;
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

/// What a member is asked.
#[derive(Clone)]
pub(crate) struct Question {
    /// The same for every member and verifier of a change, so that providers serve it from their cache.
    pub opening: String,
    pub text: String,
    /// What was said after it.
    pub later: Vec<Turn>,
    pub look_ups: usize,
}

impl Question {
    pub(crate) fn len(&self) -> usize {
        self.opening.len() + self.text.len()
    }
}

/// One member's model, and what it has spent.
pub(crate) struct ModelClient<'a> {
    pub model: &'a dyn Model,
    pub models: &'a Models,
    pub settings: &'a CouncilSettings,
    pub budget: &'a Budget,
    pub sanitizer: &'a Sanitizer,
    /// What the model's tools may read.
    pub change: &'a Change,
    pub system: &'a str,
    pub spent: Mutex<Tokens>,
    /// What the approver should know of how the answers came about.
    pub remarks: Mutex<BTreeSet<String>>,
}

impl ModelClient<'_> {
    pub(crate) fn spent(&self) -> MutexGuard<'_, Tokens> {
        self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn remarks(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.remarks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Asks `question`, and gives the answer as `read` takes it.
    pub(crate) fn ask<T>(
        &self,
        question: &Question,
        schema: Value,
        mut retry: Retry,
        read: impl Fn(&Value) -> Result<T, Fault>,
    ) -> Result<T> {
        let prompt = format!("{}{}", question.opening, question.text);
        let first = self.first_request(question, schema);
        let mut request = first.clone();
        let mut calls_left = question.look_ups;
        let mut fallback = None;
        loop {
            let model = fallback.as_deref().unwrap_or(self.model);
            request.may_call = calls_left > 0;
            let reply = self.send(model, &request)?;
            if reply.stop == Stop::Done && !reply.calls.is_empty() && request.may_call {
                request.turns.push(self.run_tools(reply, &mut calls_left));
                continue;
            }
            let name = model.name();
            let fault = match read_reply(&reply, &prompt, &read) {
                Ok(answer) => return Ok(answer),
                Err(fault) => fault,
            };
            tracing::info!(model = name, %fault, "the answer cannot be used");
            if retry == Retry::Never {
                bail!(
                    "{name} was asked twice, and its last answer {fault}; {}",
                    fault.remedy()
                );
            }
            if fault == Fault::Refused
                && fallback.is_none()
                && let Some(other) = self.models.fallback(self.settings)?
            {
                let remark = format!("{name} refused, so {} was asked.", other.name());
                self.remarks().insert(remark);
                // From the start, since one provider cannot read another's tool calls.
                (request, calls_left) = (first.clone(), question.look_ups);
                fallback = Some(other);
                continue;
            }
            retry = Retry::Never;
            if fault == Fault::CutOff {
                request.max_output = request.max_output.saturating_mul(2);
                continue;
            }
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

    fn first_request(&self, question: &Question, schema: Value) -> Request {
        let mut request = Request {
            system: self.system.to_owned(),
            opening: question.opening.clone(),
            schema: Some(schema),
            effort: self.settings.effort,
            max_output: self.settings.max_output,
            timeout: Duration::from_secs(self.settings.timeout),
            ..Request::plain(&question.text)
        };
        request.turns.extend(question.later.iter().cloned());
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
                text = tools::run(&call, self.change, self.sanitizer);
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

    fn send(&self, model: &dyn Model, request: &Request) -> Result<Reply> {
        let estimate = request.estimate_tokens();
        self.budget.reserve(estimate)?;
        let reply = model.reply(request);
        for part in model.lacks() {
            let remark = format!("The server of {} refused {part}.", model.name());
            self.remarks().insert(remark);
        }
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
        self.budget.settle(estimate, tokens.counted());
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
