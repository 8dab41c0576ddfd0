//! The settings for work items and their scope.

use super::unattended::Exempt;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

pub const PLAN_DIR: &str = "herder-plans";

pub const DISCOVERY: &str = ".cloverleaf/config/discovery.json";

/// What Cloverleaf's [`DISCOVERY`] says of an item's work tree.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct DiscoverySettings {
    /// Ignored folders that the work and its tests need.
    pub prep_copy_dirs: Vec<String>,
    pub worktree_setup_command: Option<String>,
}

/// How pull requests are held to plans.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct WorkSettings {
    /// Bounce a pull request that names no work item, unless it changes only plans.
    pub required: bool,
    pub exempt: Exempt,
    /// The folder of Herder plans, from the repository's root.
    #[serde(deserialize_with = "folder")]
    pub plan_dir: String,
    /// Take the issues that a pull request closes as its plan.
    pub issues: bool,
    /// The label by which a writer makes someone else's issue a plan.
    pub issue_label: String,
}

impl Default for WorkSettings {
    fn default() -> Self {
        Self {
            required: false,
            exempt: Exempt::default(),
            plan_dir: PLAN_DIR.into(),
            issues: false,
            issue_label: "yoke-plan".into(),
        }
    }
}

/// How files outside a work item's scope are judged.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ScopeSettings {
    /// The severity of changing a file that is outside the item's scope and that no other work owns.
    pub extension: Extension,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Extension {
    #[default]
    Warning,
    Error,
}

/// `written` as a path of a folder below the root, if it is one.
pub fn inner_folder(written: &str) -> Option<String> {
    let parts: Vec<_> = written
        .split(['/', '\\'])
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    let escapes =
        written.starts_with(['/', '\\']) || parts.iter().any(|part| matches!(*part, ".." | ".git"));
    (!escapes && !parts.is_empty()).then(|| parts.join("/"))
}

fn folder<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    inner_folder(&String::deserialize(deserializer)?).ok_or_else(|| {
        serde::de::Error::custom("`plan-dir` must be a folder inside the repository")
    })
}
