//! Where a pull request stands.

use super::Report;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GateState {
    Escalated,
    Bounced,
    CouldNotRun {
        reason: String,
    },
    /// The reason completes "waiting for …".
    Waiting {
        reason: String,
    },
    /// It passed. `wanted` completes "waiting for …".
    NeedsApproval {
        wanted: String,
    },
    Approved {
        by: Vec<String>,
    },
    /// It passed, and the settings ask for no person.
    Unattended,
    Overridden {
        by: String,
    },
}

impl GateState {
    pub fn is_green(&self) -> bool {
        matches!(
            self,
            Self::Approved { .. } | Self::Unattended | Self::Overridden { .. }
        )
    }

    /// Higher is worse.
    pub fn rank(&self) -> u8 {
        match self {
            Self::Approved { .. } | Self::Unattended | Self::Overridden { .. } => 0,
            Self::NeedsApproval { .. } => 1,
            Self::Waiting { .. } => 2,
            Self::CouldNotRun { .. } => 3,
            Self::Bounced => 4,
            Self::Escalated => 5,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub head: String,
    pub judgement: Report,
    pub standing: GateState,
    /// It is reported, and blocks nothing.
    pub advisory: bool,
    /// Approvals that do not count, each with why.
    pub remarks: Vec<String>,
}

impl Decision {
    /// The same findings, with the verdict withheld.
    pub fn failed(self, reason: String) -> Self {
        match self.standing {
            GateState::Escalated | GateState::Bounced => Self {
                remarks: [self.remarks, vec![reason]].concat(),
                ..self
            },
            _ => Self {
                standing: GateState::CouldNotRun { reason },
                ..self
            },
        }
    }
}
