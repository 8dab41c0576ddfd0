//! Asks an agent for JSON of a given type, and sends a wrong answer back once.
//!
//! The schema goes in the prompt, since Gemini and plain commands have no flag for one.

use super::{Call, prompt};
use anyhow::Result;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use yoke_core::domain::text::tail;
use yoke_council::json::{Pick, find_json};
use yoke_council::provider::agent::AgentOutput;

const MAX_QUOTED: usize = 100_000;

/// The agent ran, but failed or gave nothing usable. Any other error means that it could not run.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct AgentFailed(pub String);

impl Call {
    /// The agent's answer as a `T`, made into a `U` by `accept`. What `accept` refuses, it explains to
    /// the agent. The second wrong answer, like a failed run, is the error [`AgentFailed`].
    pub fn ask<T: DeserializeOwned + JsonSchema, U>(
        &self,
        question: &str,
        accept: impl FnMut(T) -> Result<U, String>,
    ) -> Result<U> {
        self.ask_observed(question, accept, |_| {})
    }

    /// [`Call::ask`], showing each run to `observe`.
    pub fn ask_observed<T: DeserializeOwned + JsonSchema, U>(
        &self,
        question: &str,
        mut accept: impl FnMut(T) -> Result<U, String>,
        mut observe: impl FnMut(&AgentOutput),
    ) -> Result<U> {
        let schema = serde_json::to_string(&schemars::schema_for!(T))?;
        let first = prompt(
            include_str!("answer.md"),
            &[("question", question.trim_end()), ("schema", &schema)],
        );
        let mut text = first.clone();
        let mut fault = String::new();
        for _ in 0..2 {
            let output = self.run(&text)?;
            observe(&output);
            let answer = output
                .answer()
                .map_err(|failure| AgentFailed(failure.to_string()))?;
            fault = match read(answer).and_then(&mut accept) {
                Ok(accepted) => return Ok(accepted),
                Err(fault) => fault,
            };
            tracing::info!(phase = %self.phase, "the agent's answer is refused");
            text = again(&first, answer, &fault);
        }
        let program = self.agent.program.name();
        Err(AgentFailed(format!("`{program}` gave a wrong answer twice: {fault}")).into())
    }
}

/// The prompt that sends a wrong answer back.
pub fn again(question: &str, answer: &str, fault: &str) -> String {
    prompt(
        include_str!("again.md"),
        &[
            ("question", question),
            ("answer", tail(answer, MAX_QUOTED)),
            ("fault", fault),
        ],
    )
}

/// The error is in words for the agent.
fn read<T: DeserializeOwned>(answer: &str) -> Result<T, String> {
    let Ok(value) = find_json(answer, Pick::Last) else {
        return Err("the answer holds no valid JSON object".into());
    };
    serde_path_to_error::deserialize(value)
        .map_err(|error| format!("the answer does not fit the schema: {error}"))
}
