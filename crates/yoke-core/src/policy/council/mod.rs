//! Who is on the council (`council.json`), and what its models may use (`council:` in the settings).

mod profile;
pub mod template;
mod validate;

pub use profile::{Aggregation, Binding, BindingMode, Member, MemberKind, OnBounce, Profile, When};

use super::{SETTINGS, globs::Globs};
use crate::change::Snapshot;
use crate::input;
use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub const FILE: &str = ".cloverleaf/config/council.json";
pub const PROMPTS: &str = ".cloverleaf/prompts";

pub const REVIEWER: &str = "reviewer";
pub const SECURITY: &str = "security";
pub const CHAIR: &str = "chair";
pub const UI: &str = "ui";
pub const QA: &str = "qa";
pub const BUILT_IN: [&str; 4] = [REVIEWER, SECURITY, UI, QA];
/// The members whose verdict comes from running the code.
pub const EVIDENCE_MEMBERS: [&str; 2] = [UI, QA];

pub const TASK_REVIEW: &str = "task.review";
pub const FINAL_GATE: &str = "task.final_gate";
pub const TASK_BATCH: &str = "plan.task_batch";
pub const STRATEGY_GATE: &str = "rfc.strategy_gate";

/// The council's models and what they may spend.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct CouncilSettings {
    /// The model to use when the `model` input and `YOKE_MODEL` are unset.
    pub model: Option<String>,
    /// Another model for a member, by its id, or for `chair`.
    pub models: BTreeMap<String, String>,
    /// The model that is asked when a member's own refuses.
    pub fallback_model: Option<String>,
    /// How long a model may think. By default, as its provider has it.
    pub effort: Option<Effort>,
    /// Whether a second call tries to refute each blocking finding.
    pub verify: bool,
    /// The tokens that one pull request may use, over all of its pushes.
    #[schemars(range(min = 1))]
    pub budget: u64,
    /// The seconds that one request to a model may take.
    #[schemars(range(min = 1, max = 3600))]
    pub timeout: u64,
    /// The most tokens in one answer, reasoning included.
    #[schemars(range(min = 1))]
    pub max_output: u32,
    /// How often a member may read or search files for one answer. 0 offers no tools.
    pub tool_calls: usize,
    /// A diff of more bytes is split into parts of this size.
    #[schemars(range(min = 1000))]
    pub part_size: usize,
    /// Globs of further files that no model is shown.
    pub exclude: Vec<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Effort {
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

impl Default for CouncilSettings {
    fn default() -> Self {
        Self {
            model: None,
            models: BTreeMap::new(),
            fallback_model: None,
            effort: None,
            verify: true,
            budget: 1_000_000,
            timeout: 300,
            max_output: 16_000,
            tool_calls: 10,
            part_size: 120_000,
            exclude: Vec::new(),
        }
    }
}

/// Every profile that a gate names exists, and every prompt that a profile names is in `prompts`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CouncilConfig {
    pub profiles: BTreeMap<String, Profile>,
    pub gates: BTreeMap<String, Binding>,
    /// The text of each custom prompt, by its file name.
    #[serde(skip)]
    pub prompts: BTreeMap<String, String>,
    #[serde(skip)]
    pub exclude: Globs,
}

impl CouncilConfig {
    pub fn load(source: &Snapshot, settings: &CouncilSettings) -> Result<Self> {
        let text = source
            .text(FILE)?
            .unwrap_or_else(|| include_str!("default.json").to_owned());
        let mut config: Self = input::json(FILE, &text)?;
        validate::config(&config, &text)?;
        validate::settings(settings, &config, source)?;
        config.prompts = validate::prompts(&config, &text, source)?;
        config.exclude = Globs::new(SETTINGS, &settings.exclude)?;
        Ok(config)
    }

    /// The profile bound to `gate` for an item whose top-level fields `field` gives, and its mode.
    pub fn bound(
        &self,
        gate: &str,
        field: impl Fn(&str) -> String,
    ) -> Option<(&Profile, BindingMode)> {
        let (name, mode) = match self.gates.get(gate)? {
            Binding::Name(profile) => (profile, BindingMode::Decisive),
            Binding::Profile { profile, mode } => (profile, *mode),
            Binding::By { by, map } => {
                // A value that is mapped to null has no council, and does not fall to `*`.
                let profile = map.get(&field(by)).or(map.get("*"))?;
                (profile.as_ref()?, BindingMode::Decisive)
            }
        };
        Some((self.profiles.get(name)?, mode))
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.profiles.values().flat_map(Profile::members)
    }
}
