//! Checks Cloverleaf's documents against the Standard's schemas.

mod standard;
mod wording;

pub(crate) use standard::is_project_key;
pub(super) use wording::{SchemaFault, without_indexes};

use super::ItemKind;
use crate::shape::Shape;
use serde_json::Value;

/// A document's faults past this many are not listed.
const MAX_FAULTS: usize = 100;

/// By the names that the Standard gives its schemas.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Schema {
    Project,
    WorkItem,
    Rfc,
    Spike,
    Plan,
    Task,
    DependencyDag,
    Feedback,
    Problem,
    StatusTransitionEvent,
    GateDecisionEvent,
    StatusTransitions,
    Extensions,
    PathRules,
    RiskClassifierRules,
    CouncilConfig,
    CouncilResult,
}

impl Schema {
    pub(super) fn of(kind: ItemKind) -> Self {
        match kind {
            ItemKind::Rfc => Self::Rfc,
            ItemKind::Spike => Self::Spike,
            ItemKind::Plan => Self::Plan,
            ItemKind::Task => Self::Task,
        }
    }

    pub fn of_event(event: &Value) -> Self {
        match text_field(event, "event_type") {
            Some("gate_decision") => Self::GateDecisionEvent,
            _ => Self::StatusTransitionEvent,
        }
    }

    pub(crate) fn accepts(self, document: &Value) -> bool {
        self.shape(document).check(document, 1).is_empty()
    }

    pub(super) fn faults(self, document: &Value) -> Vec<SchemaFault> {
        let violations = self.shape(document).check(document, MAX_FAULTS);
        violations.iter().map(SchemaFault::new).collect()
    }

    fn shape(self, document: &Value) -> Shape {
        match self {
            Self::Project => standard::PROJECT,
            Self::WorkItem => standard::WORK_ITEM,
            Self::Rfc => standard::RFC,
            Self::Spike => match text_field(document, "status") {
                Some("completed") => standard::COMPLETED_SPIKE,
                _ => standard::OPEN_SPIKE,
            },
            Self::Plan => standard::PLAN,
            Self::Task => standard::TASK,
            Self::DependencyDag => standard::DAG,
            Self::Feedback => match text_field(document, "verdict") {
                Some("bounce" | "escalate") => standard::FAILING_FEEDBACK,
                _ => standard::PASSING_FEEDBACK,
            },
            Self::Problem => standard::PROBLEM,
            Self::StatusTransitionEvent => standard::STATUS_EVENT,
            Self::GateDecisionEvent => standard::GATE_EVENT,
            Self::StatusTransitions => standard::MACHINE,
            Self::Extensions => standard::EXTENSIONS,
            Self::PathRules => standard::PATH_RULES,
            Self::RiskClassifierRules => standard::RISK_RULES,
            Self::CouncilConfig => standard::COUNCIL_CONFIG,
            Self::CouncilResult => standard::COUNCIL_RESULT,
        }
    }
}

/// A part of an item that the gate holds changes to. Real trees have many faults elsewhere, which
/// harm nobody.
#[derive(Clone, Copy)]
pub(super) enum Term {
    Scope,
    Criteria,
    Relationships,
    /// Of a plan.
    Edges,
}

impl Term {
    pub(super) fn first_fault(self, document: &Value) -> Option<SchemaFault> {
        let shape = match self {
            Self::Scope => standard::SCOPE_TERM,
            Self::Criteria => standard::CRITERIA_TERM,
            Self::Relationships => standard::RELATIONSHIPS_TERM,
            Self::Edges => standard::EDGES_TERM,
        };
        shape.check(document, 1).first().map(SchemaFault::new)
    }
}

fn text_field<'a>(document: &'a Value, key: &str) -> Option<&'a str> {
    document.get(key)?.as_str()
}
