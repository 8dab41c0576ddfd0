//! The statuses of all four kinds of item.

use serde::Serialize;
use strum::{Display, EnumString, IntoStaticStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumString, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ItemStatus {
    Drafting,
    SpikeInFlight,
    Planning,
    GatePending,
    Approved,
    Completed,
    Rejected,
    Abandoned,
    Pending,
    Running,
    TacticalPlan,
    Implementing,
    Documenting,
    Council,
    FinalGate,
    Merged,
    Escalated,
    // The task statuses that Standard 0.8 joined into `council`.
    Review,
    AutomatedGates,
    SecurityReview,
    UiReview,
    Qa,
}

impl ItemStatus {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The status of exactly this name, of whichever kind of item.
    pub fn named(name: &str) -> Option<Self> {
        name.parse().ok()
    }

    /// Whether only the Standards before 0.8 have it.
    pub fn is_old(self) -> bool {
        matches!(
            self,
            Self::Review | Self::AutomatedGates | Self::SecurityReview | Self::UiReview | Self::Qa
        )
    }
}
