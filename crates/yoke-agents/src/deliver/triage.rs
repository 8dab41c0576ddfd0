//! Asks what kind of work an item is, before any of it is done.

use super::attempt::AgentRun;
use super::{Delivery, Halt};
use crate::runner::{AgentFailed, Phase};
use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yoke_plans::work::Class;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Triage {
    pub kind: WorkKind,
    pub size: Size,
    pub risk: Risk,
    /// The tests to write, in order, one line each.
    #[serde(default)]
    pub tests: Vec<String>,
    /// Only if the work cannot be done as written: why.
    #[serde(default)]
    pub stop: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[schemars(rename = "Kind")]
pub(crate) enum WorkKind {
    /// A test can fail before it and pass after it.
    #[serde(alias = "behavior")]
    Behaviour,
    /// Code changes, and what it does stays the same.
    Refactor,
    Docs,
    Config,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Size {
    Trivial,
    Small,
    Medium,
    Large,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Risk {
    Low,
    Elevated,
}

impl std::fmt::Display for Triage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}, {}, {} risk", self.kind, self.size, self.risk)
    }
}

impl Delivery<'_> {
    pub(super) fn triage(&mut self) -> Result<()> {
        self.say("triage: reading the work");
        let call = self
            .runner
            .call(Phase::Triage, &self.work_tree.folder)
            .about(&self.item.id);
        let question = self.brief(include_str!("prompts/triage.md"), None)?;
        let mut outputs = Vec::new();
        let answer = call.ask_observed(&question, Ok::<Triage, String>, |output| {
            outputs.push(output.clone())
        });
        for (position, output) in (1..).zip(&outputs) {
            let accepted = answer.is_ok() && position == outputs.len();
            self.note(&AgentRun {
                call: &call,
                output,
                accepted,
            });
        }
        if let Some(last) = outputs.last() {
            self.read_last_message(last)?;
        }
        let mut triage = match answer {
            Ok(triage) => triage,
            Err(error) => {
                let AgentFailed(reason) = error.downcast()?;
                bail!(Halt::Stop(reason));
            }
        };
        if let Some(reason) = triage.stop.take()
            && !reason.trim().is_empty()
        {
            bail!(Halt::Escalate(format!("the agent stopped: {reason}")));
        }
        if self.item.risk == Class::High || self.item.security == Class::High {
            triage.risk = Risk::Elevated;
        }
        self.say(&format!("triage: {triage}"));
        self.journal.triage = Some(triage);
        // A plain command is only asked not to write.
        self.discard()
    }

    /// Whether the work starts with a failing test.
    pub(super) fn is_test_driven(&self) -> bool {
        match &self.journal.triage {
            Some(triage) => triage.kind == WorkKind::Behaviour && self.item.needs_red,
            None => !self.journal.frozen.is_empty(),
        }
    }
}
