//! An agent program as a [`Model`].
//!
//! It runs in an empty folder: in the checkout it would obey the change's own instruction files and
//! hooks, and read unmasked secrets. So it calls Yoke's tools instead, by answering with a line of JSON.

use super::{Access, Agent};
use crate::json::{Pick, find_json};
use crate::lenient;
use crate::provider::{Model, Reply, Request, Stop, ToolCall, Turn};
use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;
use yoke_core::process::TempFolder;

#[derive(Default, Deserialize)]
struct WrittenCalls {
    calls: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WrittenCall {
    tool: String,
    arguments: Value,
}

impl Model for Agent {
    fn name(&self) -> String {
        let program = self.program.name();
        match &self.model {
            Some(model) => format!("{program}:{model}"),
            None => program.to_owned(),
        }
    }

    fn reply(&self, request: &Request) -> Result<Reply> {
        let folder = TempFolder::new()?;
        let prompt = transcript(request);
        tracing::info!(model = %self.name(), "asking an agent program");
        let agent = Self {
            program: self.program.clone(),
            model: self.model.clone(),
            effort: request.effort.map(|effort| effort.to_string()),
        };
        let job = agent.job(folder.path(), &prompt, Access::Sealed)?;
        let run = self.read(job.limit(Some(request.timeout)).run()?);
        let text = run.answer()?.to_owned();
        Ok(Reply {
            calls: tool_calls(&text, &prompt),
            raw: Value::Null,
            text,
            stop: Stop::Done,
            tokens: run.tokens,
        })
    }
}

fn tool_calls(answer: &str, prompt: &str) -> Vec<ToolCall> {
    let Ok(object) = find_json(answer, Pick::Only { prompt }) else {
        return Vec::new();
    };
    let mut calls = Vec::new();
    for call in lenient::read::<WrittenCalls>(&object).calls {
        let WrittenCall { tool, arguments } = lenient::read(&call);
        calls.push(ToolCall {
            // The program keeps no session, so the transcript names a call by repeating it.
            id: call.to_string(),
            name: tool,
            arguments,
        });
    }
    calls
}

fn transcript(request: &Request) -> String {
    let mut parts = vec![request.system.clone()];
    if !request.tools.is_empty() && request.may_call {
        parts.push(
            "Your folder is empty; use no tool of your own. To call the tools below, answer with nothing but \
             {\"calls\": [{\"tool\": NAME, \"arguments\": {…}}]}, and you will be asked again with the results."
                .to_owned(),
        );
        for tool in &request.tools {
            parts.push(format!(
                "- {}: {} {}",
                tool.name, tool.description, tool.parameters
            ));
        }
    }
    for turn in &request.joined_turns() {
        match turn {
            Turn::User(text) => parts.push(text.clone()),
            Turn::Assistant(text) => parts.push(format!("You answered:\n{text}")),
            Turn::Calls { results, .. } => {
                for result in results {
                    parts.push(format!("You called {}:\n{}", result.id, result.text));
                }
            }
        }
    }
    parts.join("\n\n")
}
