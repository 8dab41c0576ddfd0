//! The four state machines of Standard 0.8, and the task machine that came before.

use serde::Serialize;
use std::collections::VecDeque;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ItemKind {
    Rfc,
    Spike,
    Plan,
    Task,
}

/// Who takes an edge. The Standard's third kind, `system`, may take none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ActorKind {
    Agent,
    Human,
}

impl ActorKind {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "agent" => Some(Self::Agent),
            "human" => Some(Self::Human),
            _ => None,
        }
    }
}

/// From, to, and who may take it.
pub type Edge = (&'static str, &'static str, &'static [ActorKind]);

const AGENT: &[ActorKind] = &[ActorKind::Agent];
const HUMAN: &[ActorKind] = &[ActorKind::Human];
const EITHER: &[ActorKind] = &[ActorKind::Agent, ActorKind::Human];

const TASK: &[Edge] = &[
    ("pending", "tactical-plan", AGENT),
    ("tactical-plan", "implementing", AGENT),
    ("tactical-plan", "pending", EITHER),
    ("implementing", "documenting", AGENT),
    ("documenting", "council", AGENT),
    ("council", "final-gate", AGENT),
    ("council", "implementing", AGENT),
    ("final-gate", "merged", HUMAN),
    ("final-gate", "rejected", HUMAN),
    ("pending", "escalated", EITHER),
    ("tactical-plan", "escalated", EITHER),
    ("implementing", "escalated", EITHER),
    ("documenting", "escalated", EITHER),
    ("council", "escalated", EITHER),
    ("final-gate", "escalated", HUMAN),
];

/// The edges of earlier Standards that touch one of [`OLD_STATUSES`].
pub const OLD_TASK: &[Edge] = &[
    ("documenting", "review", AGENT),
    ("review", "automated-gates", AGENT),
    ("review", "implementing", AGENT),
    ("automated-gates", "ui-review", AGENT),
    ("automated-gates", "qa", AGENT),
    ("automated-gates", "merged", HUMAN),
    ("automated-gates", "implementing", AGENT),
    ("ui-review", "qa", AGENT),
    ("ui-review", "implementing", AGENT),
    ("qa", "final-gate", AGENT),
    ("qa", "implementing", AGENT),
    ("review", "escalated", EITHER),
    ("automated-gates", "escalated", EITHER),
    ("ui-review", "escalated", EITHER),
    ("qa", "escalated", EITHER),
    // Standard 0.7 alone had this status.
    ("automated-gates", "security-review", AGENT),
    ("security-review", "automated-gates", AGENT),
    ("security-review", "implementing", AGENT),
    ("security-review", "escalated", EITHER),
];

/// The task statuses that 0.8 joined into `council`.
pub const OLD_STATUSES: [&str; 5] = [
    "review",
    "automated-gates",
    "security-review",
    "ui-review",
    "qa",
];

const RFC: &[Edge] = &[
    ("drafting", "spike-in-flight", EITHER),
    ("drafting", "planning", EITHER),
    ("spike-in-flight", "drafting", EITHER),
    ("spike-in-flight", "planning", EITHER),
    ("planning", "gate-pending", AGENT),
    ("gate-pending", "approved", HUMAN),
    ("gate-pending", "rejected", HUMAN),
    ("gate-pending", "drafting", HUMAN),
    ("rejected", "drafting", EITHER),
    ("approved", "completed", EITHER),
    ("drafting", "abandoned", HUMAN),
    ("spike-in-flight", "abandoned", HUMAN),
    ("planning", "abandoned", HUMAN),
    ("gate-pending", "abandoned", HUMAN),
    ("approved", "abandoned", HUMAN),
];

const PLAN: &[Edge] = &[
    ("drafting", "gate-pending", AGENT),
    ("gate-pending", "approved", HUMAN),
    ("gate-pending", "rejected", HUMAN),
    ("rejected", "drafting", EITHER),
    ("approved", "completed", AGENT),
];

const SPIKE: &[Edge] = &[
    ("pending", "running", AGENT),
    ("running", "completed", AGENT),
    ("running", "abandoned", EITHER),
    ("pending", "abandoned", HUMAN),
];

impl ItemKind {
    pub const ALL: [Self; 4] = [Self::Rfc, Self::Spike, Self::Plan, Self::Task];

    pub fn name(self) -> &'static str {
        match self {
            Self::Rfc => "rfc",
            Self::Spike => "spike",
            Self::Plan => "plan",
            Self::Task => "task",
        }
    }

    /// The name as it stands in a sentence.
    pub fn noun(self) -> &'static str {
        if self == Self::Rfc {
            "RFC"
        } else {
            self.name()
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    pub fn folder(self) -> &'static str {
        match self {
            Self::Rfc => ".cloverleaf/rfcs",
            Self::Spike => ".cloverleaf/spikes",
            Self::Plan => ".cloverleaf/plans",
            Self::Task => ".cloverleaf/tasks",
        }
    }

    pub fn path(self, id: &str) -> String {
        format!("{}/{id}.json", self.folder())
    }

    /// The kind and id of the item that `path` holds.
    pub fn of_path(path: &str) -> Option<(Self, &str)> {
        Self::ALL
            .into_iter()
            .find_map(|kind| Some((kind, super::stem_in(kind.folder(), path)?)))
    }

    /// The first is the one that an item starts in.
    pub const fn statuses(self) -> &'static [&'static str] {
        match self {
            Self::Rfc => &[
                "drafting",
                "spike-in-flight",
                "planning",
                "gate-pending",
                "approved",
                "completed",
                "rejected",
                "abandoned",
            ],
            Self::Spike => &["pending", "running", "completed", "abandoned"],
            Self::Plan => &[
                "drafting",
                "gate-pending",
                "approved",
                "completed",
                "rejected",
            ],
            Self::Task => &[
                "pending",
                "tactical-plan",
                "implementing",
                "documenting",
                "council",
                "final-gate",
                "merged",
                "rejected",
                "escalated",
            ],
        }
    }

    pub fn initial(self) -> &'static str {
        self.statuses()[0]
    }

    pub fn edges(self) -> &'static [Edge] {
        match self {
            Self::Rfc => RFC,
            Self::Spike => SPIKE,
            Self::Plan => PLAN,
            Self::Task => TASK,
        }
    }

    /// The gate at which a person decides on this kind of item.
    pub fn gate(self) -> Option<&'static str> {
        match self {
            Self::Rfc => Some("rfc_strategy_gate"),
            Self::Spike => None,
            Self::Plan => Some("task_batch_gate"),
            Self::Task => Some("final_approval_gate"),
        }
    }

    /// `status` by its 0.8 name.
    pub fn modern(self, status: &str) -> &str {
        if self == Self::Task && OLD_STATUSES.contains(&status) {
            "council"
        } else {
            status
        }
    }

    pub fn allows(self, from: &str, to: &str, actor: ActorKind) -> bool {
        has_edge(self.edges(), from, to, actor)
    }

    /// Whether the edge is legal now, or was on the machine that had its statuses.
    pub fn ever_allowed(self, from: &str, to: &str, actor: ActorKind) -> bool {
        self.allows(from, to, actor) || (self == Self::Task && has_edge(OLD_TASK, from, to, actor))
    }

    /// The statuses on an agent's shortest way from `from` to `to`, without `from`.
    pub fn route(self, from: &str, to: &str) -> Option<Vec<&'static str>> {
        self.way(from, to, &[ActorKind::Agent])
    }

    /// Whether any steps, by anyone, lead from `from` to `to`.
    pub fn connects(self, from: &str, to: &str) -> bool {
        self.way(self.modern(from), self.modern(to), EITHER)
            .is_some()
    }

    fn way(self, from: &str, to: &str, takers: &[ActorKind]) -> Option<Vec<&'static str>> {
        let mut ways = VecDeque::from([Vec::new()]);
        while let Some(way) = ways.pop_front() {
            let here = way.last().copied().unwrap_or(from);
            if here == to {
                return Some(way);
            }
            for (start, next, actors) in self.edges() {
                if *start == here
                    && takers.iter().any(|taker| actors.contains(taker))
                    && !way.contains(next)
                {
                    ways.push_back([way.as_slice(), &[*next]].concat());
                }
            }
        }
        None
    }
}

fn has_edge(edges: &[Edge], from: &str, to: &str, actor: ActorKind) -> bool {
    edges
        .iter()
        .any(|edge| edge.0 == from && edge.1 == to && edge.2.contains(&actor))
}

/// The kind of item that a gate decides on, and the decisions that it admits.
pub fn gate_rules(gate: &str) -> Option<(ItemKind, &'static [&'static str])> {
    Some(match gate {
        "rfc_strategy_gate" => (ItemKind::Rfc, &["approve", "reject", "revise", "abandon"]),
        "task_batch_gate" => (ItemKind::Plan, &["approve", "reject", "revise", "split"]),
        "per_task_plan_review" => (ItemKind::Task, &["approve", "reject"]),
        "final_approval_gate" => (ItemKind::Task, &["approve", "reject", "escalate"]),
        "human_merge" => (ItemKind::Task, &["approve", "escalate"]),
        _ => return None,
    })
}
