//! Other repositories of the organisation, as far as `extends` reads them.

use super::{Call, Reply, not_found, ok};
use crate::github::State;
use base64::prelude::*;
use serde_json::json;

/// The scope that stands for `contents: read` on the other repositories.
pub(super) const SCOPE: &str = "others";

/// The newest commit of `main`, or with `wants_file` the settings file at a commit.
pub(super) fn read(state: &State, call: &Call, name: &str, wants_file: bool) -> Reply {
    let other = state.others.get(name).ok_or_else(not_found)?;
    if other.private && call.grant.is_app() && !call.grant.allows(SCOPE, false) {
        return Err(not_found());
    }
    let commit = other.commit();
    if !wants_file && call.admits("sha", "main") {
        ok(json!([{ "sha": commit }]))
    } else if wants_file && call.param("ref") == Some(&commit) {
        let content = BASE64_STANDARD.encode(&other.settings) + "\n";
        ok(json!({ "type": "file", "encoding": "base64", "content": content }))
    } else {
        Err(not_found())
    }
}
