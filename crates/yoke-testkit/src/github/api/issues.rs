//! The GraphQL queries about issues.

use super::{Call, Reply, ok};
use crate::github::bodies::time;
use crate::github::{Issue, REPO, State};
use serde_json::{Value, json};

fn query(call: &Call) -> &str {
    call.body["query"].as_str().unwrap_or_default()
}

pub(super) fn is_about_issues(call: &Call) -> bool {
    let fields = ["closingIssuesReferences(", ":issue(", "{issues("];
    fields.iter().any(|field| query(call).contains(field))
}

pub(super) fn answer(state: &State, call: &Call) -> Reply {
    let (query, variables) = (query(call), &call.body["variables"]);
    let is_about_links = query.contains("closingIssuesReferences(");
    if !call.grant.allows("issues", false) || (is_about_links && state.hides_links) {
        let error =
            json!({ "type": "FORBIDDEN", "message": "Resource not accessible by integration" });
        return ok(json!({ "data": { "repository": null }, "errors": [error] }));
    }
    let mut errors = Vec::new();
    let mut repository = json!({});
    if is_about_links {
        let pull = variables["number"].as_u64().unwrap();
        let linked = state
            .issues
            .iter()
            .filter(|(_, it)| it.linked.contains(&pull));
        let nodes: Vec<_> = linked.map(|(number, _)| brief(state, *number)).collect();
        repository["pullRequest"] = json!({ "closingIssuesReferences": { "nodes": nodes } });
    } else if query.contains("{issues(") {
        repository["issues"] = open_page(state, variables["after"].as_str());
    }
    for rest in query.split(":issue(number:").skip(1) {
        let number: u64 = rest.split(')').next().unwrap().parse().unwrap();
        let issue = state.issues.get(&number);
        if issue.is_none() {
            let message = format!("Could not resolve to an Issue with the number of {number}.");
            errors.push(json!({ "type": "NOT_FOUND", "message": message }));
        }
        repository[format!("i{number}")] = json!(issue.map(|issue| node(state, number, issue)));
    }
    ok(json!({ "data": { "repository": repository }, "errors": errors }))
}

fn open_page(state: &State, after: Option<&str>) -> Value {
    let open: Vec<_> = state.issues.iter().filter(|(_, it)| !it.closed).collect();
    let start: usize = after.map_or(0, |cursor| cursor.parse().unwrap());
    let end = open.len().min(start + state.page_limit);
    let nodes = open[start..end].iter();
    let nodes: Vec<_> = nodes
        .map(|(number, it)| json!({ "number": number, "body": it.body }))
        .collect();
    let page = json!({ "hasNextPage": end < open.len(), "endCursor": end.to_string() });
    json!({ "totalCount": open.len(), "pageInfo": page, "nodes": nodes })
}

fn brief(state: &State, number: u64) -> Value {
    let open = if state.issues[&number].closed {
        "CLOSED"
    } else {
        "OPEN"
    };
    json!({ "number": number, "state": open, "repository": { "nameWithOwner": REPO } })
}

/// GraphQL gives a bot's login without its `[bot]`.
fn actor(login: &str) -> Value {
    match login.strip_suffix("[bot]") {
        Some(name) => json!({ "__typename": "Bot", "login": name }),
        None => json!({ "__typename": "User", "login": login }),
    }
}

fn node(state: &State, number: u64, issue: &Issue) -> Value {
    let nodes = |all: Vec<Value>| json!({ "nodes": all });
    let labellings = issue.labellings.iter().map(|(name, (who, at))| {
        json!({ "id": format!("LE_{at}"), "createdAt": time(*at), "actor": actor(who), "label": { "name": name } })
    });
    let renames = issue.rename.iter();
    let renames = renames.map(|(who, at)| json!({ "createdAt": time(*at), "actor": actor(who) }));
    json!({
        "number": number, "title": issue.title, "body": issue.body, "state": brief(state, number)["state"],
        "author": actor(&issue.author),
        "editor": issue.edit.as_ref().map(|(who, _)| actor(who)),
        "lastEditedAt": issue.edit.as_ref().map(|(_, at)| time(*at)),
        "labels": nodes(issue.labels.iter().map(|name| json!({ "name": name })).collect()),
        "labellings": nodes(labellings.collect()),
        "renames": nodes(renames.collect()),
        "blockedBy": nodes(issue.blocked_by.iter().map(|other| brief(state, *other)).collect()),
    })
}
