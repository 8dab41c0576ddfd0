//! Asks an agent for JSON of a given type, and sends a wrong answer back once.
//!
//! The schema goes in the prompt, since Gemini and plain commands have no flag for one.

use super::{Call, prompt};
use anyhow::Result;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;
use yoke_core::domain::text::tail;
use yoke_council::provider::agent::RecordedCommand;

/// How many of the last lines that open an object are tried.
const MAX_STARTS: usize = 64;
const MAX_QUOTED: usize = 100_000;

/// The agent ran, but failed or gave nothing usable. Any other error means that it could not run.
#[derive(Clone, Debug)]
pub struct AgentFailed(pub String);

impl std::fmt::Display for AgentFailed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for AgentFailed {}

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
        mut observe: impl FnMut(&RecordedCommand),
    ) -> Result<U> {
        let schema = serde_json::to_string(&schemars::schema_for!(T))?;
        let first = prompt(
            include_str!("answer.md"),
            &[("question", question.trim_end()), ("schema", &schema)],
        );
        let mut attempt = |text: &str| -> Result<Result<U, (String, String)>> {
            let said = self.run(text)?;
            observe(&said);
            let answer = said
                .answer()
                .map_err(|failure| AgentFailed(failure.to_string()))?;
            Ok(read(answer)
                .and_then(&mut accept)
                .map_err(|fault| (answer.to_owned(), fault)))
        };
        let (answer, fault) = match attempt(&first)? {
            Ok(accepted) => return Ok(accepted),
            Err(refused) => refused,
        };
        attempt(&again(&first, &answer, &fault))?.map_err(|(_, fault)| {
            AgentFailed(format!(
                "`{}` gave a wrong answer twice: {fault}",
                self.agent.program.name()
            ))
            .into()
        })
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

/// The last object that opens a line and lies in no other: agents put prose and fences around it.
fn read<T: DeserializeOwned>(answer: &str) -> Result<T, String> {
    let answer = answer.trim_start_matches('\u{feff}').trim();
    let starts = answer
        .rmatch_indices("\n{")
        .map(|(at, _)| at + 1)
        .take(MAX_STARTS)
        .chain([0]);
    let mut found: Option<(Value, usize)> = None;
    for start in starts {
        let mut values = serde_json::Deserializer::from_str(&answer[start..]).into_iter::<Value>();
        if let Some(Ok(value @ Value::Object(_))) = values.next()
            && found
                .as_ref()
                .is_none_or(|(_, later)| start + values.byte_offset() > *later)
        {
            found = Some((value, start));
        }
    }
    let (value, _) = found.ok_or("the answer holds no valid JSON object")?;
    serde_path_to_error::deserialize(value)
        .map_err(|error| format!("the answer does not fit the schema: {error}"))
}
