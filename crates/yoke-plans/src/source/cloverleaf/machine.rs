//! The four state machines of Standard 0.8, and the task machine that came before.

use super::ItemKind;
use super::ItemStatus::{self, *};
use serde::Serialize;
use std::collections::VecDeque;
use strum::{EnumString, VariantNames};

/// Who takes an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, EnumString, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ActorKind {
    Human,
    Agent,
    /// The Standard's machines give it no edge.
    System,
}

struct Transition {
    from: ItemStatus,
    to: ItemStatus,
    actors: &'static [ActorKind],
}

const fn edge(from: ItemStatus, to: ItemStatus, actors: &'static [ActorKind]) -> Transition {
    Transition { from, to, actors }
}

const AGENT: &[ActorKind] = &[ActorKind::Agent];
const HUMAN: &[ActorKind] = &[ActorKind::Human];
const EITHER: &[ActorKind] = &[ActorKind::Agent, ActorKind::Human];

const TASK: &[Transition] = &[
    edge(Pending, TacticalPlan, AGENT),
    edge(TacticalPlan, Implementing, AGENT),
    edge(TacticalPlan, Pending, EITHER),
    edge(Implementing, Documenting, AGENT),
    edge(Documenting, Council, AGENT),
    edge(Council, FinalGate, AGENT),
    edge(Council, Implementing, AGENT),
    edge(FinalGate, Merged, HUMAN),
    edge(FinalGate, Rejected, HUMAN),
    edge(Pending, Escalated, EITHER),
    edge(TacticalPlan, Escalated, EITHER),
    edge(Implementing, Escalated, EITHER),
    edge(Documenting, Escalated, EITHER),
    edge(Council, Escalated, EITHER),
    edge(FinalGate, Escalated, HUMAN),
];

/// The edges of earlier Standards that touch a status which 0.8 dropped.
const OLD_TASK: &[Transition] = &[
    edge(Documenting, Review, AGENT),
    edge(Review, AutomatedGates, AGENT),
    edge(Review, Implementing, AGENT),
    edge(AutomatedGates, UiReview, AGENT),
    edge(AutomatedGates, Qa, AGENT),
    edge(AutomatedGates, Merged, HUMAN),
    edge(AutomatedGates, Implementing, AGENT),
    edge(UiReview, Qa, AGENT),
    edge(UiReview, Implementing, AGENT),
    edge(Qa, FinalGate, AGENT),
    edge(Qa, Implementing, AGENT),
    edge(Review, Escalated, EITHER),
    edge(AutomatedGates, Escalated, EITHER),
    edge(UiReview, Escalated, EITHER),
    edge(Qa, Escalated, EITHER),
    // Standard 0.7 alone had this status.
    edge(AutomatedGates, SecurityReview, AGENT),
    edge(SecurityReview, AutomatedGates, AGENT),
    edge(SecurityReview, Implementing, AGENT),
    edge(SecurityReview, Escalated, EITHER),
];

const RFC: &[Transition] = &[
    edge(Drafting, SpikeInFlight, EITHER),
    edge(Drafting, Planning, EITHER),
    edge(SpikeInFlight, Drafting, EITHER),
    edge(SpikeInFlight, Planning, EITHER),
    edge(Planning, GatePending, AGENT),
    edge(GatePending, Approved, HUMAN),
    edge(GatePending, Rejected, HUMAN),
    edge(GatePending, Drafting, HUMAN),
    edge(Rejected, Drafting, EITHER),
    edge(Approved, Completed, EITHER),
    edge(Drafting, Abandoned, HUMAN),
    edge(SpikeInFlight, Abandoned, HUMAN),
    edge(Planning, Abandoned, HUMAN),
    edge(GatePending, Abandoned, HUMAN),
    edge(Approved, Abandoned, HUMAN),
];

const PLAN: &[Transition] = &[
    edge(Drafting, GatePending, AGENT),
    edge(GatePending, Approved, HUMAN),
    edge(GatePending, Rejected, HUMAN),
    edge(Rejected, Drafting, EITHER),
    edge(Approved, Completed, AGENT),
];

const SPIKE: &[Transition] = &[
    edge(Pending, Running, AGENT),
    edge(Running, Completed, AGENT),
    edge(Running, Abandoned, EITHER),
    edge(Pending, Abandoned, HUMAN),
];

impl ItemKind {
    fn transitions(self) -> &'static [Transition] {
        match self {
            Self::Rfc => RFC,
            Self::Spike => SPIKE,
            Self::Plan => PLAN,
            Self::Task => TASK,
        }
    }

    pub(crate) fn allows(self, from: ItemStatus, to: ItemStatus, actor: ActorKind) -> bool {
        has_edge(self.transitions(), from, to, actor)
    }

    /// Whether the edge is legal now, or was on the machine that had its statuses.
    pub(crate) fn ever_allowed(self, from: ItemStatus, to: ItemStatus, actor: ActorKind) -> bool {
        self.allows(from, to, actor) || (self == Self::Task && has_edge(OLD_TASK, from, to, actor))
    }

    /// The statuses from which a person can move an item to `to`.
    pub(crate) fn human_edges_to(self, to: ItemStatus) -> impl Iterator<Item = ItemStatus> {
        self.transitions()
            .iter()
            .filter(move |edge| edge.to == to && edge.actors.contains(&ActorKind::Human))
            .map(|edge| edge.from)
    }

    /// The statuses on an agent's shortest way from `from` to `to`, without `from`.
    pub fn agent_route(self, from: ItemStatus, to: ItemStatus) -> Option<Vec<ItemStatus>> {
        self.shortest_route(from, to, AGENT)
    }

    /// Whether any steps, by anyone, lead from `from` to `to`.
    pub fn connects(self, from: ItemStatus, to: ItemStatus) -> bool {
        self.shortest_route(from, to, EITHER).is_some()
    }

    fn shortest_route(
        self,
        from: ItemStatus,
        to: ItemStatus,
        actors: &[ActorKind],
    ) -> Option<Vec<ItemStatus>> {
        let mut routes = VecDeque::from([Vec::new()]);
        while let Some(route) = routes.pop_front() {
            let here = route.last().copied().unwrap_or(from);
            if here == to {
                return Some(route);
            }
            for edge in self.transitions() {
                let is_open = actors.iter().any(|actor| edge.actors.contains(actor));
                if edge.from == here && is_open && !route.contains(&edge.to) {
                    routes.push_back([route.as_slice(), &[edge.to]].concat());
                }
            }
        }
        None
    }
}

fn has_edge(edges: &[Transition], from: ItemStatus, to: ItemStatus, actor: ActorKind) -> bool {
    edges
        .iter()
        .any(|edge| edge.from == from && edge.to == to && edge.actors.contains(&actor))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_gets_a_task_to_the_final_gate_and_no_further() {
        let route = ItemKind::Task.agent_route(Implementing, FinalGate);
        assert_eq!(route, Some(vec![Documenting, Council, FinalGate]));
        assert_eq!(ItemKind::Task.agent_route(Implementing, Merged), None);
        assert!(ItemKind::Task.connects(Implementing, Merged));
    }

    #[test]
    fn nothing_leads_out_of_an_escalation() {
        assert!(!ItemKind::Task.connects(Escalated, Pending));
    }

    #[test]
    fn an_old_edge_is_history_only() {
        assert!(ItemKind::Task.ever_allowed(Documenting, Review, ActorKind::Agent));
        assert!(!ItemKind::Task.allows(Documenting, Review, ActorKind::Agent));
        assert!(!ItemKind::Task.ever_allowed(Documenting, Review, ActorKind::System));
    }
}
