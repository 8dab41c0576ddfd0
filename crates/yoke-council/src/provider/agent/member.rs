//! An agent program as a [`Model`].
//!
//! It runs in an empty folder: in the checkout it would obey the change's own instruction files and
//! hooks, and read unmasked secrets. So it calls Yoke's tools instead, by answering with a line of JSON.

use super::{Access, Agent};
use crate::provider::{Call, Model, Reply, Request, Stop, Turn, string};
use anyhow::{Context, Result};
use serde_json::Value;

impl Model for Agent {
    fn name(&self) -> String {
        let program = self.program.name();
        self.model
            .as_ref()
            .map_or_else(|| program.to_owned(), |model| format!("{program}:{model}"))
    }

    fn reply(&self, request: &Request) -> Result<Reply> {
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let said = self.run(
            folder.path(),
            &transcript(request),
            Access::Sealed,
            request.timeout,
        )?;
        let text = said.answer()?.to_owned();
        let bare = text.trim().trim_start_matches("```json").trim_matches('`');
        let asked: Value = serde_json::from_str(bare).unwrap_or_default();
        let calls = asked["calls"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|call| Call {
                id: call.to_string(),
                name: string(&call["tool"]),
                arguments: call["arguments"].clone(),
            });
        Ok(Reply {
            calls: calls.collect(),
            raw: Value::Null,
            text,
            stop: Stop::Done,
            tokens: said.tokens,
        })
    }
}

fn transcript(request: &Request) -> String {
    let mut parts = vec![request.system.clone()];
    if !request.tools.is_empty() && request.may_call {
        parts.push(
            "Your folder is empty; use no tool of your own. To call the tools below, answer with nothing but \
             {\"calls\": [{\"tool\": NAME, \"arguments\": {…}}]}, and you will be asked again with the results."
                .to_owned(),
        );
        parts.extend(
            request
                .tools
                .iter()
                .map(|tool| format!("- {}: {} {}", tool.name, tool.description, tool.parameters)),
        );
    }
    for turn in &request.turns {
        match turn {
            Turn::User(text) => parts.push(text.clone()),
            Turn::Assistant(text) => parts.push(format!("You answered:\n{text}")),
            Turn::Calls { results, .. } => {
                parts.extend(
                    results
                        .iter()
                        .map(|(call, result)| format!("You called {call}:\n{result}")),
                );
            }
        }
    }
    parts.join("\n\n")
}
