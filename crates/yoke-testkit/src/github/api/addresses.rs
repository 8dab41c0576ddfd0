//! The requests that tell whose account an e-mail address is on.

use super::{Call, Reply, ok};
use crate::github::State;
use serde_json::json;

/// The newest commit with the address in `author`.
pub(super) fn commits(state: &mut State, call: &Call) -> Reply {
    let address = call.param("author").unwrap_or_default();
    let mut listed = Vec::new();
    if let Some(login) = state.commit_addresses.get(address) {
        let commit = json!({ "author": { "email": address } });
        listed.push(json!({ "commit": commit, "author": state.user(login) }));
    }
    ok(listed.into())
}

/// Like GitHub's, it also finds the public addresses that only contain the one asked for.
pub(super) fn search(state: &State, call: &Call) -> Reply {
    let query = call.param("q").unwrap_or_default();
    let wanted = query.split(' ').next().unwrap_or_default();
    let mut items = Vec::new();
    for (login, address) in &state.public_addresses {
        if address.contains(wanted) {
            items.push(state.user(login));
        }
    }
    ok(json!({ "total_count": items.len(), "incomplete_results": false, "items": items }))
}

pub(super) fn profile(state: &State, login: &str) -> Reply {
    let mut user = state.user(login);
    user["email"] = json!(state.public_addresses.get(login));
    ok(user)
}
