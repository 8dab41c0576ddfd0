//! What running a pull request's code showed. The gate reads it as untrusted input.

use super::{CommitSha, shard::Shards, tdd::TestEvidence, ui::UiEvidence};
use serde::{Deserialize, Serialize};

pub const VERSION: u32 = 1;
/// The artifact that the prove job uploads, and the file in it.
pub const ARTIFACT: &str = "yoke-evidence";
pub const FILE: &str = "evidence.json";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub version: u32,
    pub head: CommitSha,
    pub merge_base: CommitSha,
    /// The hash of the settings and commands that it was made with.
    pub settings: String,
    /// The test proof, the `verify` commands and the QA rules.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tests: Option<TestEvidence>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ui: Option<UiEvidence>,
    /// `None` if one job made all of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shards: Option<Shards>,
}
