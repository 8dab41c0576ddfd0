//! The repository, its people, its rules and its App.

use super::{Call, Reply, error, forbidden, not_found, ok};
use crate::github::auth::GATE;
use crate::github::bodies::{linked, time, with};
use crate::github::{Grant, OWNER, REPO, State};
use crate::http::{Request, Response};
use serde_json::{Value, json};

pub fn show(state: &mut State, _: &Call) -> Reply {
    ok(state.repository(OWNER))
}

pub fn permission(state: &mut State, call: &Call) -> Reply {
    let user = Some(state.user(&call.part)).filter(Value::is_object);
    let user = user.ok_or_else(|| error(404, &format!("{} is not a user", call.part)))?;
    let outsider = if state.private { "none" } else { "read" };
    let role = state
        .roles
        .get(&call.part.to_lowercase())
        .map_or(outsider, String::as_str);
    let permission = match role {
        "maintain" => "write",
        "triage" => "read",
        other => other,
    };
    ok(
        json!({ "permission": permission, "role_name": role, "user": with(user, json!({ "role_name": role })) }),
    )
}

/// To a token that is scoped to the repository, no team exists.
pub fn team(state: &State, call: &Call, team: &str) -> Reply {
    if !call.grant.allows("members", false) {
        return Err(not_found());
    }
    let members = state.teams.get(team).ok_or_else(not_found)?;
    call.list(state, members.iter().collect(), |login| state.user(login))
}

/// Classic protection needs a scope that no token here has.
pub fn hidden(_: &mut State, _: &Call) -> Reply {
    Err(forbidden())
}

pub fn rules(state: &mut State, call: &Call) -> Reply {
    let mut rules = Vec::new();
    if let Some(rule) = state
        .protection
        .get(&call.part)
        .filter(|rule| !rule.classic)
    {
        rules.extend([
            json!({ "type": "deletion" }),
            json!({ "type": "non_fast_forward" }),
        ]);
        if rule.restricts_updates {
            rules.push(json!({ "type": "update" }));
        }
        let pin = match &state.app {
            Some(app) if rule.pinned_to_app => json!({ "integration_id": app.id }),
            _ => json!({}),
        };
        let checks: Value = rule
            .statuses
            .iter()
            .map(|name| with(json!({ "context": name }), pin.clone()))
            .collect();
        let statuses = json!({ "required_status_checks": checks, "strict_required_status_checks_policy": rule.up_to_date });
        let pull_request = json!({
            "dismiss_stale_reviews_on_push": false, "require_code_owner_review": false, "require_last_push_approval": false,
            "required_approving_review_count": 0, "required_review_thread_resolution": false,
        });
        let queue = json!({
            "check_response_timeout_minutes": 60, "grouping_strategy": "ALLGREEN", "max_entries_to_build": 5,
            "max_entries_to_merge": 5, "merge_method": "MERGE", "min_entries_to_merge": 1, "min_entries_to_merge_wait_minutes": 5,
        });
        let optional = [
            (
                !rule.statuses.is_empty(),
                "required_status_checks",
                statuses,
            ),
            (rule.pull_request, "pull_request", pull_request),
            (rule.merge_queue, "merge_queue", queue),
        ];
        let present = optional.into_iter().filter(|(present, ..)| *present);
        rules.extend(
            present.map(|(_, kind, parameters)| json!({ "type": kind, "parameters": parameters })),
        );
    }
    let source =
        json!({ "ruleset_source_type": "Repository", "ruleset_source": REPO, "ruleset_id": 1 });
    call.list(state, rules, |rule| with(rule, source.clone()))
}

/// Shows the statuses that classic protection requires, and nothing else of it.
pub fn branch(state: &mut State, call: &Call) -> Reply {
    let tip = state
        .git
        .tip(&call.part)
        .ok_or_else(|| error(404, "Branch not found"))?;
    let rule = state.protection.get(&call.part);
    let classic = rule.filter(|rule| rule.classic);
    let contexts = classic
        .map(|rule| rule.statuses.clone())
        .unwrap_or_default();
    let checks: Value = contexts
        .iter()
        .map(|name| json!({ "context": name, "app_id": null }))
        .collect();
    let level = if classic.is_some() { "everyone" } else { "off" };
    let url = state.api("branches");
    ok(json!({
        "name": call.part, "commit": state.commit(tip), "protected": rule.is_some(), "protection_url": url,
        "_links": { "self": url, "html": url },
        "protection": {
            "enabled": classic.is_some(),
            "required_status_checks": { "enforcement_level": level, "contexts": contexts, "checks": checks },
        },
    }))
}

/// The endpoints that take the App's JWT instead of a token.
pub fn as_app(state: &mut State, request: &Request, jwt: &str, parts: &[&str]) -> Option<Response> {
    let Some(app) = state.app.clone().filter(|app| app.signed(jwt).is_some()) else {
        return Some(error(401, "A JSON web token could not be decoded"));
    };
    Some(match (request.method.as_str(), parts) {
        ("GET", ["app"]) => Response::json(200, &state.integration(&app.login())),
        ("GET", ["repos", owner, name, "installation"])
            if format!("{owner}/{name}") == REPO
                || state.others.get(*name).is_some_and(|other| other.has_app) =>
        {
            let account = json!({ "name": OWNER, "slug": OWNER, "created_at": time(0), "updated_at": time(0) });
            let body = json!({
                "app_id": app.id, "app_slug": app.slug, "target_id": 1, "target_type": "Organization",
                "account": with(state.user(OWNER), account), "repository_selection": "selected", "events": [],
                "permissions": {}, "created_at": time(0), "updated_at": time(0),
                "single_file_name": null, "suspended_by": null, "suspended_at": null,
            });
            Response::json(
                200,
                &linked(
                    body,
                    app.installation,
                    &state.api("installation"),
                    "access_tokens html repositories",
                ),
            )
        }
        ("POST", ["app", "installations", id, "access_tokens"])
            if id.parse() == Ok(app.installation) =>
        {
            let held = [&GATE[..], &["members:read"]].concat();
            let mut grant = Grant::new(&app.login(), &held);
            if let Some(asked) = request.json()["permissions"].as_object() {
                if !asked
                    .iter()
                    .all(|(scope, level)| grant.allows(scope, level == "write"))
                {
                    return Some(error(
                        422,
                        "The permissions requested are not granted to this installation.",
                    ));
                }
                let asked: Vec<_> = asked
                    .iter()
                    .map(|(scope, level)| format!("{scope}:{}", level.as_str().unwrap()))
                    .collect();
                grant = Grant::new(&app.login(), &asked);
            }
            // A token that is asked for another repository is for that one alone.
            let asked = request.json();
            if asked["repositories"][0]
                .as_str()
                .is_some_and(|name| state.others.contains_key(name))
            {
                grant = Grant::new(&app.login(), &[format!("{}:read", super::other::SCOPE)]);
            }
            grant.expires = state.clock + 3600;
            Response::json(
                201,
                &json!({ "expires_at": time(grant.expires), "token": state.issue(grant) }),
            )
        }
        ("GET", ["repos", ..]) | ("POST", ["app", "installations", ..]) => not_found(),
        _ => return None,
    })
}
