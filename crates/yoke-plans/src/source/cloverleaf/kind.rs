//! The four kinds of item: where their files are, and which statuses they have.

use super::ItemStatus::{self, *};
use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantNames};
use yoke_core::domain::text::clip;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    EnumString,
    IntoStaticStr,
    VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ItemKind {
    Rfc,
    Spike,
    Plan,
    Task,
}

impl ItemKind {
    pub(crate) const ALL: [Self; 4] = [Self::Rfc, Self::Spike, Self::Plan, Self::Task];
    /// The kinds that lead up to tasks, and bind no code themselves.
    pub const PLANNING: [Self; 3] = [Self::Rfc, Self::Spike, Self::Plan];

    /// The name as it is written in a sentence.
    pub fn noun(self) -> &'static str {
        if self == Self::Rfc {
            "RFC"
        } else {
            self.into()
        }
    }

    pub(crate) fn folder(self) -> &'static str {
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

    fn statuses(self) -> &'static [ItemStatus] {
        match self {
            Self::Rfc => &[
                Drafting,
                SpikeInFlight,
                Planning,
                GatePending,
                Approved,
                Completed,
                Rejected,
                Abandoned,
            ],
            Self::Spike => &[Pending, Running, Completed, Abandoned],
            Self::Plan => &[Drafting, GatePending, Approved, Completed, Rejected],
            Self::Task => &[
                Pending,
                TacticalPlan,
                Implementing,
                Documenting,
                Council,
                FinalGate,
                Merged,
                Rejected,
                Escalated,
            ],
        }
    }

    pub(super) fn status_names(self) -> Vec<&'static str> {
        self.statuses().iter().map(|status| status.name()).collect()
    }

    /// The status that an item starts in.
    pub fn initial(self) -> ItemStatus {
        match self {
            Self::Rfc | Self::Plan => Drafting,
            Self::Spike | Self::Task => Pending,
        }
    }

    /// What a status in a file means under Standard 0.8. `None` if this kind of item has no such status.
    pub fn read_status(self, written: &str) -> Option<ItemStatus> {
        match ItemStatus::named(written)? {
            old if old.is_old() && self == Self::Task => Some(Council),
            status if self.statuses().contains(&status) => Some(status),
            _ => None,
        }
    }

    /// The status that a person asks for by name.
    pub fn status_named(self, name: &str) -> Result<ItemStatus> {
        match ItemStatus::named(name) {
            Some(status) if self.statuses().contains(&status) => Ok(status),
            _ => bail!(
                "`{}` is no {} status; use one of: {}",
                clip(name, 40),
                self.noun(),
                self.status_names().join(", ")
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_is_read_for_its_own_kind_only() {
        assert_eq!(ItemKind::Task.read_status("ui-review"), Some(Council));
        assert_eq!(
            ItemKind::Rfc.read_status("spike-in-flight"),
            Some(SpikeInFlight)
        );
        for written in ["qa", "merged", "Drafting", ""] {
            assert_eq!(ItemKind::Plan.read_status(written), None, "{written}");
        }
    }

    #[test]
    fn nobody_can_ask_for_an_old_status() {
        assert!(ItemKind::Task.status_named("qa").is_err());
        assert_eq!(
            ItemKind::Task.status_named("final-gate").unwrap(),
            FinalGate
        );
    }
}
