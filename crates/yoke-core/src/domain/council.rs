//! What a council member said, and what the council made of it.

use super::{CommitSha, Finding, Verdict};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Why a member did not run, where no model is set up.
pub const NO_MODEL: &str = "no model";

/// What a member is to the council. Its text form is the member's id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Reviewer,
    Security,
    Ui,
    Qa,
    Chair,
    /// A member of the team's own.
    #[strum(disabled)]
    Custom,
}

impl Role {
    /// The role of the member whose id, in `council.json` or in the record, is `id`.
    pub fn of(id: &str) -> Self {
        id.parse().unwrap_or(Self::Custom)
    }
}

/// One paid answer. The trail stores it, so that it is not paid for twice.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Opinion {
    pub member: String,
    /// The hash of the fingerprint, work item, prompt and model. Equal key, same answer.
    pub key: String,
    /// The commit that the member saw.
    pub head: CommitSha,
    pub model: String,
    pub verdict: Verdict,
    pub summary: String,
    pub findings: Vec<Finding>,
    pub tokens: Tokens,
    /// The member did not get to a verdict. Its tokens count, and its findings are shown.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unfinished: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub criteria: Vec<Assessment>,
    /// What the approver should know of how it came about: findings dropped or refuted, a split diff.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<String>,
    /// How many findings cited something that is not in the change, if any did. Format 1 lacks it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dropped: Option<usize>,
    /// Where each finding's quote starts among its file's diff lines, by id. A clean rebase keeps that.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub anchors: BTreeMap<String, usize>,
    /// Format 1 kept a digest of each file's change here. `read` has taken its place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub seen: Vec<String>,
    /// The files that the member has read, by path, so that it need not read them again.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub read: BTreeMap<String, Versions>,
    /// The hash of the work item, prompt and model. Under another, all is read again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub basis: Option<String>,
    /// Why it is unfinished.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// If it failed or left files unread, the hash of the council's settings. Under others it is asked again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limits: Option<String>,
    /// From the chair: the members whose feedback comes first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub forward: Vec<String>,
}

/// A file on the two sides of a change, each as its blob's id and kind, or empty.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Versions {
    pub before: String,
    pub after: String,
}

impl Opinion {
    /// An opinion still to be formed.
    pub fn blank(member: &str, key: &str, head: CommitSha, model: &str) -> Self {
        Self {
            member: member.to_owned(),
            key: key.to_owned(),
            head,
            model: model.to_owned(),
            verdict: Verdict::Bounce,
            summary: String::new(),
            findings: Vec::new(),
            tokens: Tokens::default(),
            unfinished: true,
            criteria: Vec::new(),
            remarks: Vec::new(),
            dropped: None,
            anchors: BTreeMap::new(),
            seen: Vec::new(),
            read: BTreeMap::new(),
            basis: None,
            failure: None,
            limits: None,
            forward: Vec::new(),
        }
    }
}

/// The reviewer's answer on one acceptance criterion.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assessment {
    pub id: String,
    pub status: Met,
    pub reason: String,
}

/// Ordered so that, over the parts of a split diff, the greatest answer holds.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
pub enum Met {
    #[serde(rename = "cannot tell")]
    #[strum(to_string = "cannot tell")]
    Unknown,
    #[serde(rename = "met")]
    #[strum(to_string = "met")]
    Yes,
    #[serde(rename = "not met")]
    #[strum(to_string = "not met")]
    No,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    /// The part of `input` that came from the provider's cache.
    pub cached: u64,
}

impl Tokens {
    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }

    /// What the budget is charged. A read from the cache costs about a tenth.
    pub fn counted(self) -> u64 {
        let cached = self.cached.min(self.input);
        self.total() - cached + cached / 10
    }
}

impl std::ops::AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cached = self.cached.saturating_add(other.cached);
    }
}

/// Cloverleaf's council result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CouncilResult {
    pub gate: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<String>,
    pub final_verdict: Verdict,
    pub rule: serde_json::Value,
    pub rationale: String,
    /// Only the members that gave a verdict.
    pub members: Vec<MemberResult>,
    pub walk: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub walk_note: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forward: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub security: Option<SecurityResult>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MemberResult {
    pub member: String,
    pub verdict: Verdict,
    pub blocking: bool,
    pub weight: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SecurityResult {
    /// A verdict's name, or `absent`.
    pub member_verdict: String,
    pub gating_verdict_set: Option<Verdict>,
    pub basis: String,
}
