//! What protects a branch, from rulesets and from classic protection.

use crate::BranchRules;
use crate::client::Client;
use crate::rest::{Pages, escape_branch};
use anyhow::Result;
use serde::Deserialize;

/// A pin to this App does not count, since every workflow acts as it.
const ACTIONS_APP: i64 = 15368;

#[derive(Deserialize)]
struct Rule {
    #[serde(rename = "type")]
    kind: RuleKind,
    parameters: Option<Parameters>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum RuleKind {
    MergeQueue,
    PullRequest,
    Deletion,
    Update,
    NonFastForward,
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parameters {
    required_status_checks: Vec<RequiredCheck>,
    strict_required_status_checks_policy: bool,
}

#[derive(Deserialize)]
struct RequiredCheck {
    context: String,
    #[serde(alias = "app_id")]
    integration_id: Option<i64>,
}

#[derive(Deserialize)]
struct Branch {
    protection: Option<Protection>,
}

#[derive(Deserialize)]
struct Protection {
    #[serde(default)]
    enabled: bool,
    required_status_checks: Option<ClassicChecks>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ClassicChecks {
    enforcement_level: Option<Enforcement>,
    strict: bool,
    contexts: Vec<String>,
    checks: Vec<RequiredCheck>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Enforcement {
    Off,
    #[serde(other)]
    On,
}

pub(super) fn read(client: &Client, branch: &str) -> Result<BranchRules> {
    let branch = escape_branch(branch)?;
    let mut rules = BranchRules::default();

    // An old Enterprise Server has no rulesets (404), nor has a private repository on the free
    // plan (403).
    let pages = Pages {
        absent: &[403, 404],
        ..Pages::default()
    };
    let path = client.path(format_args!("/rules/branches/{branch}"));
    add_rulesets(&mut rules, client.api.pages(&path, pages)?);

    // The protection endpoint is for admins. The branch shows a part of it to anyone.
    let path = client.path(format_args!("/branches/{branch}"));
    if let Some(branch) = client.api.find::<Branch>(&path, &[403, 404])?
        && let Some(protection) = branch.protection
    {
        add_classic(&mut rules, protection);
    }
    rules.required_statuses.sort();
    rules.required_statuses.dedup();
    Ok(rules)
}

fn add_rulesets(rules: &mut BranchRules, listed: Vec<Rule>) {
    let mut kinds = Vec::new();
    for rule in listed {
        kinds.push(rule.kind);
        if let Some(parameters) = rule.parameters {
            rules.up_to_date |= parameters.strict_required_status_checks_policy;
            add_checks(rules, parameters.required_status_checks);
        }
    }
    rules.merge_queue = kinds.contains(&RuleKind::MergeQueue);
    rules.pull_request = kinds.contains(&RuleKind::PullRequest);
    rules.restricts_updates = kinds.contains(&RuleKind::Update);
    rules.keeps_history =
        kinds.contains(&RuleKind::Deletion) && kinds.contains(&RuleKind::NonFastForward);
}

fn add_classic(rules: &mut BranchRules, protection: Protection) {
    rules.classic = protection.enabled;
    if let Some(required) = protection.required_status_checks
        && required.enforcement_level != Some(Enforcement::Off)
    {
        rules.up_to_date |= required.strict;
        rules.required_statuses.extend(required.contexts);
        add_checks(rules, required.checks);
    }
}

fn add_checks(rules: &mut BranchRules, checks: Vec<RequiredCheck>) {
    for check in checks {
        // -1 stands for any App.
        if let Some(app) = check.integration_id
            && app >= 0
            && app != ACTIONS_APP
        {
            rules.pinned_statuses.push(check.context.clone());
        }
        rules.required_statuses.push(check.context);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{from_value, json};

    #[test]
    fn only_an_app_of_ones_own_pins_a_status() {
        let checks = json!([
            { "context": "own", "integration_id": 7 }, { "context": "any", "app_id": -1 },
            { "context": "actions", "app_id": ACTIONS_APP }, { "context": "plain", "app_id": null },
        ]);
        let mut rules = BranchRules::default();
        add_checks(&mut rules, from_value(checks).unwrap());
        assert_eq!(rules.pinned_statuses, ["own"]);
        assert_eq!(rules.required_statuses.len(), 4);
    }
}
