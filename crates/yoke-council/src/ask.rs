//! One question to a model, through its tool calls to a readable answer, within the budget.

use super::answer::{self, Unreadable};
use super::guard::Guard;
use super::tools;
use crate::provider::{self, Model, Reply, Request, Stop, Turn};
use anyhow::{Result, bail};
use serde_json::Value;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use yoke_core::change::Snapshot;
use yoke_core::domain::council::Tokens;
use yoke_core::domain::text::clip;
use yoke_core::policy::council::CouncilSettings;

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The tokens of one pull request, shared by the members that sit at the same time.
pub(super) struct Budget {
    limit: u64,
    /// Spent, or set aside for a request under way.
    used: Mutex<u64>,
}

impl Budget {
    pub(crate) fn new(limit: u64, used: u64) -> Self {
        Self {
            limit,
            used: Mutex::new(used),
        }
    }

    /// Fails unless about `tokens` are left.
    pub(crate) fn allows(&self, tokens: u64) -> Result<()> {
        self.check(*lock(&self.used), tokens)
    }

    fn check(&self, used: u64, tokens: u64) -> Result<()> {
        if used.saturating_add(tokens) > self.limit {
            bail!(
                "this pull request has used {used} of its budget of {} tokens, and the review needs about {tokens} more; \
                 raise `council.budget` on the base branch, or split the change",
                self.limit
            );
        }
        Ok(())
    }

    fn reserve(&self, tokens: u64) -> Result<()> {
        let mut used = lock(&self.used);
        self.check(*used, tokens)?;
        *used += tokens;
        Ok(())
    }

    fn settle(&self, reserved: u64, spent: u64) {
        let mut used = lock(&self.used);
        *used = used.saturating_sub(reserved).saturating_add(spent);
    }
}

/// A seat's line to its model.
pub(super) struct Line<'a> {
    pub model: &'a dyn Model,
    pub settings: &'a CouncilSettings,
    pub budget: &'a Budget,
    pub guard: &'a Guard,
    pub files: &'a Snapshot,
    pub system: &'a str,
    pub spent: Mutex<Tokens>,
}

impl Line<'_> {
    pub(crate) fn spent(&self) -> Tokens {
        *lock(&self.spent)
    }

    /// Asks until `read` takes the answer, at most `tries` times.
    pub(crate) fn ask<T>(
        &self,
        prompt: &str,
        schema: Value,
        tries: usize,
        read: impl Fn(&Value) -> Result<T, Unreadable>,
    ) -> Result<T> {
        let settings = self.settings;
        let mut request = Request {
            system: self.system.to_owned(),
            tools: if settings.tool_calls > 0 {
                tools::offered()
            } else {
                Vec::new()
            },
            schema: Some(schema),
            max_output: settings.max_output,
            timeout: Duration::from_secs(settings.timeout),
            ..Request::plain(prompt)
        };
        let (mut calls_left, mut failed) = (settings.tool_calls, 0);
        loop {
            request.may_call = calls_left > 0;
            let reply = self.pay(&request)?;
            let (fault, remedy) = match reply.stop {
                Stop::Refused => (
                    "was a refusal".to_owned(),
                    "use another model for this member",
                ),
                Stop::CutOff => (
                    "was cut off at the output limit".to_owned(),
                    "raise `council.max-output`",
                ),
                Stop::Done if !reply.calls.is_empty() && request.may_call => {
                    request.turns.push(self.serve(reply, &mut calls_left));
                    continue;
                }
                Stop::Done => {
                    match answer::extract(&reply.text, prompt).and_then(|value| read(&value)) {
                        Ok(answer) => return Ok(answer),
                        Err(_) if !reply.calls.is_empty() => (
                            "called a tool past the limit".to_owned(),
                            "raise `council.tool-calls`",
                        ),
                        Err(fault) => (fault, "run again, or use a stronger model"),
                    }
                }
            };
            failed += 1;
            if failed >= tries {
                bail!(
                    "{} was asked twice, and its last answer {fault}; {remedy}",
                    self.model.name()
                );
            }
            let said = if reply.text.trim().is_empty() {
                "(no answer)".to_owned()
            } else {
                clip(reply.text.trim(), 4000)
            };
            let again = format!(
                "That answer {fault}. Answer again, briefly, with only the JSON object that was asked for."
            );
            request
                .turns
                .extend([Turn::Assistant(said), Turn::User(again)]);
        }
    }

    fn serve(&self, reply: Reply, calls_left: &mut usize) -> Turn {
        let results = reply.calls.iter().map(|call| {
            let mut result = if *calls_left > 0 {
                tools::run(call, self.files, self.guard)
            } else {
                String::new()
            };
            *calls_left = calls_left.saturating_sub(1);
            if *calls_left == 0 {
                result.push_str("\nNo tool calls are left. Answer now.");
            }
            (call.id.clone(), result)
        });
        Turn::Calls {
            results: results.collect(),
            raw: reply.raw,
        }
    }

    fn pay(&self, request: &Request) -> Result<Reply> {
        let estimate = request.estimate();
        self.budget.reserve(estimate)?;
        let reply = self.model.reply(request);
        let tokens = match &reply {
            // A server that reports no usage must not escape the budget.
            Ok(reply) if reply.tokens.total() == 0 => Tokens {
                input: estimate,
                output: provider::estimate(reply.text.len()),
                cached: 0,
            },
            Ok(reply) => reply.tokens,
            Err(_) => Tokens::default(),
        };
        self.budget.settle(estimate, tokens.total());
        *lock(&self.spent) += tokens;
        reply
    }
}

/// `work` on each item, up to `width` at a time, with the results in order. The threads only wait
/// on the network, so a pool sized by processors would be too narrow.
pub(super) fn together<T: Sync, R: Send>(
    items: &[T],
    width: usize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let batch = |items: &[T]| {
        std::thread::scope(|scope| {
            let threads: Vec<_> = items
                .iter()
                .map(|item| scope.spawn(|| work(item)))
                .collect();
            let results = threads.into_iter().map(|thread| thread.join());
            results
                .map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect::<Vec<_>>()
        })
    };
    items.chunks(width.max(1)).flat_map(batch).collect()
}
