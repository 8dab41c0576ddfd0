//! What protects a branch, from rulesets and from classic protection.

use crate::BranchRules;
use crate::client::Client;
use crate::rest::{Pages, escape_branch};
use anyhow::Result;
use serde_json::Value;

pub(super) fn read(client: &Client, branch: &str) -> Result<BranchRules> {
    let (api, branch) = (&client.api, escape_branch(branch)?);
    let mut rules = BranchRules::default();

    // An old Enterprise Server has no rulesets (404), nor has a private repository on the free plan (403).
    let pages = Pages {
        absent: &[403, 404],
        ..Pages::default()
    };
    let listed = api.pages::<Value>(
        &client.path(format_args!("/rules/branches/{branch}")),
        pages,
    )?;
    let has = |kind: &str| listed.iter().any(|rule| rule["type"] == kind);
    rules.merge_queue = has("merge_queue");
    rules.pull_request = has("pull_request");
    rules.keeps_history = has("deletion") && has("non_fast_forward");
    for parameters in listed.iter().map(|rule| &rule["parameters"]) {
        rules.pinned_statuses.extend(pinned(
            &parameters["required_status_checks"],
            "integration_id",
        ));
        rules.up_to_date |= parameters["strict_required_status_checks_policy"] == true;
        rules
            .required_statuses
            .extend(contexts(&parameters["required_status_checks"]));
    }

    // The protection endpoint is for admins. The branch shows a part of it to anyone.
    let branch: Value = api
        .find(
            &client.path(format_args!("/branches/{branch}")),
            &[403, 404],
        )?
        .unwrap_or_default();
    let required = &branch["protection"]["required_status_checks"];
    rules.classic = branch["protection"]["enabled"] == true;
    if required["enforcement_level"] != "off" {
        rules
            .pinned_statuses
            .extend(pinned(&required["checks"], "app_id"));
        rules.up_to_date |= required["strict"] == true;
        rules
            .required_statuses
            .extend(contexts(&required["contexts"]).chain(contexts(&required["checks"])));
    }
    rules.required_statuses.sort();
    rules.required_statuses.dedup();
    Ok(rules)
}

/// A pin to GitHub Actions does not count, since every workflow acts as that App.
fn pinned(list: &Value, app: &str) -> impl Iterator<Item = String> {
    const ACTIONS_APP: u64 = 15368;
    let items = list.as_array().into_iter().flatten();
    let items = items.filter(move |item| item[app].as_u64().is_some_and(|id| id != ACTIONS_APP));
    items
        .filter_map(|item| item["context"].as_str())
        .map(str::to_owned)
}

fn contexts(list: &Value) -> impl Iterator<Item = String> {
    let items = list.as_array().into_iter().flatten();
    items
        .filter_map(|item| item.as_str().or(item["context"].as_str()))
        .map(str::to_owned)
}
