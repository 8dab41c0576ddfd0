//! The shapes in `council.json`.

use crate::domain::council::Role;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    pub rounds: Vec<Vec<Member>>,
    pub aggregation: Aggregation,
    #[serde(default)]
    pub on_round_bounce: OnBounce,
    #[serde(default)]
    pub chair: Chair,
}

impl Profile {
    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.rounds.iter().flatten()
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Chair {
    pub prompt: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Member {
    #[serde(rename = "member")]
    pub id: String,
    #[serde(default)]
    pub when: When,
    #[serde(default = "yes")]
    pub blocking: bool,
    #[serde(default = "one")]
    pub weight: f64,
    #[serde(default)]
    pub kind: MemberKind,
    /// A file in the prompts folder.
    pub prompt: Option<String>,
}

impl Member {
    pub fn named(id: &str) -> Self {
        Self {
            id: id.to_owned(),
            when: When::Always,
            blocking: yes(),
            weight: one(),
            kind: MemberKind::Code,
            prompt: None,
        }
    }

    pub fn role(&self) -> Role {
        Role::of(&self.id)
    }

    /// Whether its verdict comes from running the code.
    pub fn judges_evidence(&self) -> bool {
        matches!(self.role(), Role::Ui | Role::Qa)
    }
}

fn yes() -> bool {
    true
}

fn one() -> f64 {
    1.0
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum When {
    #[default]
    #[serde(rename = "always")]
    Always,
    #[serde(rename = "security_class:high")]
    HighSecurity,
    #[serde(rename = "ui_changes")]
    UiChanges,
}

/// What a member reviews.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum MemberKind {
    #[default]
    Code,
    Rfc,
    Plan,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Aggregation {
    AnyVeto,
    Unanimous,
    Majority,
    Weighted,
    Chair,
    Quorum(usize),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnBounce {
    #[default]
    Stop,
    Continue,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "a binding is a profile's name, {\"profile\", \"mode\": \"decisive\" or \"advisory\"} or {\"by\", \"map\"}"
)]
pub enum Binding {
    Name(String),
    Profile {
        profile: String,
        #[serde(default)]
        mode: BindingMode,
    },
    By {
        by: String,
        map: BTreeMap<String, Option<String>>,
    },
}

impl Binding {
    /// Every profile that it can lead to.
    pub(super) fn profiles(&self) -> Vec<&String> {
        match self {
            Self::Name(profile) | Self::Profile { profile, .. } => vec![profile],
            Self::By { map, .. } => map.values().flatten().collect(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BindingMode {
    #[default]
    Decisive,
    Advisory,
}
