//! Review threads, which only GraphQL has. Each inline comment begins one.

use super::{Call, Reply, ok};
use crate::github::State;
use serde_json::{Value, json};

fn query(call: &Call) -> &str {
    call.body["query"].as_str().unwrap_or_default()
}

pub(super) fn is_about_threads(call: &Call) -> bool {
    query(call).contains("reviewThreads(") || query(call).contains("resolveReviewThread(")
}

pub(super) fn answer(state: &mut State, call: &Call) -> Reply {
    let variables = &call.body["variables"];
    if query(call).starts_with("query") {
        return list(state, variables);
    }
    // Resolving asks for more than commenting does.
    if !call.grant.allows("contents", true) {
        return refusal("Resource not accessible by integration");
    }
    let mut ids = state.inline.iter().map(|comment| comment.id);
    let Some(id) = ids.find(|id| variables["id"] == format!("T_{id}")) else {
        return refusal("Could not resolve to a node with that global id");
    };
    let name = if query(call).contains("unresolveReviewThread(") {
        state.resolved.remove(&id);
        "unresolveReviewThread"
    } else {
        state.resolved.insert(id);
        "resolveReviewThread"
    };
    ok(json!({ "data": { name: { "thread": { "id": variables["id"] } } } }))
}

fn list(state: &State, variables: &Value) -> Reply {
    let after: u64 = variables["after"]
        .as_str()
        .map_or(0, |id| id.parse().unwrap());
    let mut ids = Vec::new();
    for comment in &state.inline {
        if variables["number"] == comment.pull && comment.id > after {
            ids.push(comment.id);
        }
    }
    let has_more = ids.len() > state.page_limit;
    ids.truncate(state.page_limit);
    let node = |id: &u64| {
        json!({
            "id": format!("T_{id}"), "isResolved": state.resolved.contains(id),
            "comments": { "nodes": [{ "fullDatabaseId": id.to_string() }] },
        })
    };
    let threads = json!({
        "pageInfo": { "hasNextPage": has_more, "endCursor": ids.last().map(u64::to_string) },
        "nodes": ids.iter().map(node).collect::<Value>(),
    });
    ok(json!({ "data": { "repository": { "pullRequest": { "reviewThreads": threads } } } }))
}

/// GraphQL refuses with the status 200.
fn refusal(message: &str) -> Reply {
    ok(json!({ "data": null, "errors": [{ "message": message }] }))
}
