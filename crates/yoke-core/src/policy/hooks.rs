//! The settings for coding agents' hooks.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What `yoke hook` does inside a coding agent's loop.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct HookSettings {
    /// Run the test proof each time that the agent is about to stop.
    pub prove: bool,
}
