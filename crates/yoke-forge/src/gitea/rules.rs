//! What protects a branch. Anyone sees a part of that on the branch; only an admin sees the rule.

use crate::BranchRules;
use crate::client::Client;
use crate::rest::{escape, escape_branch};
use anyhow::Result;
use serde::Deserialize;

#[derive(Deserialize)]
struct Branch {
    #[serde(default)]
    protected: bool,
    #[serde(default)]
    enable_status_check: bool,
    status_check_contexts: Option<Vec<String>>,
    /// Empty if no rule protects it, or the token's account is no admin.
    #[serde(default)]
    effective_branch_protection_name: String,
}

#[derive(Deserialize)]
struct Protection {
    #[serde(default)]
    block_on_outdated_branch: bool,
    #[serde(default)]
    enable_force_push: bool,
}

pub(super) fn read(client: &Client, name: &str) -> Result<BranchRules> {
    let mut rules = BranchRules::default();
    let path = client.path(format_args!("/branches/{}", escape_branch(name)?));
    let rule = match client.api.find::<Branch>(&path, &[403, 404])? {
        Some(branch) => {
            rules.keeps_history = branch.protected;
            if branch.enable_status_check {
                rules.required_statuses = branch.status_check_contexts.unwrap_or_default();
            }
            branch.effective_branch_protection_name
        }
        // A rule may be waiting for a branch that has yet to be made.
        None => name.to_owned(),
    };
    if rule.is_empty() {
        return Ok(rules);
    }
    let path = client.path(format_args!("/branch_protections/{}", escape(&rule)));
    if let Some(protection) = client.api.find::<Protection>(&path, &[403, 404])? {
        rules.up_to_date = protection.block_on_outdated_branch;
        rules.keeps_history = !protection.enable_force_push;
    }
    Ok(rules)
}
