//! A team's own state machine, which takes the place of the Standard's for one kind of item.

use crate::source::cloverleaf::ItemKind;
use crate::source::cloverleaf::document::Document;
use crate::source::cloverleaf::schema::Schema;
use crate::trail::event::ItemEvent;
use anyhow::{Result, bail};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Machine {
    #[serde(rename = "type")]
    pub(super) kind: ItemKind,
    transitions: Vec<Transition>,
}

/// Its statuses are the team's own words.
#[derive(Deserialize)]
pub(super) struct Transition {
    from: String,
    to: String,
    /// `None` allows anyone.
    allowed_actors: Option<Vec<String>>,
    /// Whether a high-security task needs a security pass to take it.
    #[serde(default)]
    pub security_gate: bool,
}

impl Machine {
    pub fn new(document: &Document) -> Result<Self> {
        if let Some(finding) = document.check(Schema::StatusTransitions).first() {
            bail!("{}", finding.located_message());
        }
        Ok(Self::deserialize(&document.value)?)
    }

    /// The transition that allows `step`.
    pub(super) fn transition(&self, step: &ItemEvent) -> Option<&Transition> {
        self.transitions
            .iter()
            .find(|transition| transition.allows(step))
    }
}

impl Transition {
    fn allows(&self, step: &ItemEvent) -> bool {
        let admits_actor = match &self.allowed_actors {
            Some(kinds) => kinds
                .iter()
                .any(|kind| step.written_actor_kind() == Some(kind)),
            None => true,
        };
        admits_actor && step.from().is(&self.from) && step.to().is(&self.to)
    }
}
