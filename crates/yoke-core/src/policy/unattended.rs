//! The settings that name kinds of change: `approval.unattended` and `work.exempt`.

use super::SETTINGS;
use super::globs::Globs;
use crate::domain::text::clip;
use crate::input::InputError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

/// What a changed file is, judged from its content.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ChangeKind {
    Docs,
    Revert,
    Tests,
    PatchBump,
    MinorBump,
    MajorBump,
    Proven,
}

impl ChangeKind {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Changes that merge with no person. Each condition that is set must hold.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct UnattendedRule {
    /// What the summary and the record call it.
    pub name: String,
    /// Every author, pushers included, must be one of these logins.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub authors: Option<Vec<String>>,
    /// Every changed file must be of one of these kinds.
    pub changes: Vec<ChangeKind>,
    /// Every changed file must match one of these globs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub paths: Option<Vec<String>>,
    /// The most lines, added and removed together.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_lines: Option<usize>,
}

/// Changes that need no work item. Either key is enough.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Exempt {
    /// Every author, pushers included, is one of these logins.
    pub authors: Vec<String>,
    /// Every changed file is of one of these kinds.
    pub changes: Vec<ChangeKind>,
}

pub(super) fn validate(rules: &[UnattendedRule]) -> Result<(), InputError> {
    let mut names = HashSet::new();
    for rule in rules {
        // An empty list could mean "any" or "none", and a wrong guess would merge unread.
        let problem = if rule.name.trim().is_empty() {
            "has no name; give it one"
        } else if !names.insert(&rule.name) {
            "is there twice; rename one"
        } else if rule.changes.is_empty() {
            "has no `changes`; list some kinds, such as `docs`"
        } else if rule.authors.as_ref().is_some_and(Vec::is_empty) {
            "has no `authors`; list some, or leave the key out to allow any"
        } else if rule.paths.as_ref().is_some_and(Vec::is_empty) {
            "has no `paths`; list some, or leave the key out to allow any"
        } else {
            Globs::new(SETTINGS, rule.paths.iter().flatten())?;
            continue;
        };
        let name = clip(&rule.name, 80);
        let problem = format!("the rule `{name}` of `approval.unattended` {problem}");
        let line = format!("name: {}", rule.name);
        return Err(InputError::new(SETTINGS, None, problem).caused_by(&line));
    }
    Ok(())
}
