//! Where a pull request stands.

use super::outline::Outline;
use super::text::count;
use super::{CommitSha, Login, Report};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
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
    /// It passed.
    NeedsApproval {
        wanted: Wanted,
    },
    Approved {
        by: Vec<Login>,
    },
    /// It passed, and the settings ask for no person.
    Unattended,
    Overridden {
        by: Login,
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

/// What a change that passed still lacks. Its text completes "waiting for …".
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// No approval by anyone else ends this wait.
    Changes {
        requested_by: Login,
    },
    Owner {
        path: String,
        owners: Vec<String>,
    },
    Approvals {
        given: usize,
        missing: usize,
        /// The people and teams who may approve. Empty if any writer may.
        named: Vec<String>,
    },
}

impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Changes { requested_by } => {
                write!(f, "the changes that `{requested_by}` requested")
            }
            Self::Owner { path, owners } => {
                let owners = owners.join("`, `");
                write!(f, "approval by an owner of `{path}`: `{owners}`")
            }
            Self::Approvals {
                given,
                missing,
                named,
            } => {
                match (given, missing) {
                    (0, 1) => f.write_str("approval")?,
                    (0, _) => f.write_str(&count(*missing, "approval"))?,
                    _ => f.write_str(&count(*missing, "more approval"))?,
                }
                if !named.is_empty() {
                    write!(f, " by `{}`", named.join("` or `"))?;
                }
                Ok(())
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub head: CommitSha,
    pub report: Report,
    pub state: GateState,
    /// It is reported, and blocks nothing.
    pub advisory: bool,
    /// What people should know beside the findings, such as why an approval does not count.
    pub remarks: Vec<String>,
    pub outline: Outline,
}

impl Decision {
    /// The same findings, with the verdict withheld. A bounce or an escalation says more, and stays.
    pub fn failed(mut self, reason: String) -> Self {
        match self.state {
            GateState::Escalated | GateState::Bounced => self.remarks.push(reason),
            _ => self.state = GateState::CouldNotRun { reason },
        }
        self
    }
}
