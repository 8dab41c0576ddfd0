//! The two things that only GitHub's GraphQL API can tell.

use crate::rest::Api;
use crate::wire;
use anyhow::{Context, Result, anyhow};
use http::Method;
use serde_json::{Value, json};

const EDITS: &str = "query($ids:[ID!]!){nodes(ids:$ids){...on IssueComment{lastEditedAt}}}";
const MAX_IDS: usize = 100;

/// The App that an installation token acts as.
pub(super) fn bot_login(api: &Api) -> Result<String> {
    let reply = ask(api, &json!({ "query": "{viewer{login}}" }))?;
    let login = reply["data"]["viewer"]["login"]
        .as_str()
        .context("GitHub named no account; run the gate again")?;
    Ok(format!("{}[bot]", login.trim_end_matches("[bot]")))
}

/// Marks the commands and replies that only seem edited. REST's `updated_at` can move on a comment
/// that nobody touched (palantir/policy-bot#459), and taking that for an edit would void an approval.
pub(super) fn find_untouched(api: &Api, comments: &mut [wire::Comment]) -> Result<()> {
    let matters = |body: &str| body.starts_with("<!-- yoke:reply") || addresses_yoke(body);
    let mut doubtful: Vec<_> = comments
        .iter_mut()
        .filter(|comment| comment.seems_edited() && matters(comment.text()))
        .collect();
    for batch in doubtful.chunks_mut(MAX_IDS) {
        let ids: Vec<_> = batch.iter().map(|comment| &comment.node_id).collect();
        let reply = ask(api, &json!({ "query": EDITS, "variables": { "ids": ids } }))?;
        let nodes = reply["data"]["nodes"].as_array().with_context(|| {
            let why = api.http.quote(
                reply["errors"][0]["message"]
                    .as_str()
                    .unwrap_or("no reason given"),
            );
            format!("GitHub did not say which comments were edited ({why}); run the gate again")
        })?;
        // One that was deleted meanwhile is null, and stays in doubt.
        for (comment, node) in batch.iter_mut().zip(nodes) {
            comment.untouched = node.get("lastEditedAt").is_some_and(Value::is_null);
        }
    }
    Ok(())
}

fn addresses_yoke(body: &str) -> bool {
    !body.starts_with("<!-- yoke:") && body.to_ascii_lowercase().contains("/yoke")
}

/// The error is flattened, so that a refusal is not taken for a read-only token.
fn ask(api: &Api, request: &Value) -> Result<Value> {
    // Enterprise Server has GraphQL beside `/v3`.
    let path = if api.url("")?.path().ends_with("/api/v3") {
        "/../graphql"
    } else {
        "/graphql"
    };
    api.put(Method::POST, path, request)
        .map_err(|error| anyhow!("{error:#}"))
}
