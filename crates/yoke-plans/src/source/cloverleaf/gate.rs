//! The gates at which someone decides on an item.

use super::ItemKind;
use serde::Serialize;
use strum::{Display, EnumString, IntoStaticStr, VariantNames};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumString, IntoStaticStr, VariantNames,
)]
#[serde(into = "&str")]
pub(crate) enum Gate {
    #[strum(serialize = "rfc_strategy_gate")]
    RfcStrategy,
    #[strum(serialize = "task_batch_gate")]
    TaskBatch,
    #[strum(serialize = "per_task_plan_review")]
    TaskPlanReview,
    #[strum(serialize = "final_approval_gate")]
    FinalApproval,
    #[strum(serialize = "human_merge")]
    HumanMerge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Decision {
    Approve,
    Reject,
    Revise,
    Split,
    Abandon,
    Escalate,
}

impl Gate {
    /// The gate at which a person decides on this kind of item. A spike has none.
    pub(crate) fn of(kind: ItemKind) -> Option<Self> {
        match kind {
            ItemKind::Rfc => Some(Self::RfcStrategy),
            ItemKind::Spike => None,
            ItemKind::Plan => Some(Self::TaskBatch),
            ItemKind::Task => Some(Self::FinalApproval),
        }
    }

    pub(crate) fn decides_on(self) -> ItemKind {
        match self {
            Self::RfcStrategy => ItemKind::Rfc,
            Self::TaskBatch => ItemKind::Plan,
            Self::TaskPlanReview | Self::FinalApproval | Self::HumanMerge => ItemKind::Task,
        }
    }

    pub(crate) fn decisions(self) -> &'static [Decision] {
        use Decision::{Abandon, Approve, Escalate, Reject, Revise, Split};
        match self {
            Self::RfcStrategy => &[Approve, Reject, Revise, Abandon],
            Self::TaskBatch => &[Approve, Reject, Revise, Split],
            Self::TaskPlanReview => &[Approve, Reject],
            Self::FinalApproval => &[Approve, Reject, Escalate],
            Self::HumanMerge => &[Approve, Escalate],
        }
    }

    /// A council may decide the review of a task's plan; every other gate is a person's.
    pub(crate) fn needs_person(self) -> bool {
        self != Self::TaskPlanReview
    }
}
