//! GitHub's GraphQL API, and two things that only it can tell.

use crate::rest::Api;
use crate::wire;
use anyhow::{Context, Result, anyhow, bail};
use http::Method;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use yoke_core::domain::Login;

const EDITS: &str = "query($ids:[ID!]!){nodes(ids:$ids){...on IssueComment{lastEditedAt}}}";
const MAX_IDS: usize = 100;

/// GraphQL refuses with the status 200, and says why here.
#[derive(Deserialize)]
pub(super) struct Answer<T> {
    pub data: Option<T>,
    #[serde(default)]
    pub errors: Vec<Refusal>,
}

#[derive(Deserialize)]
pub(super) struct Refusal {
    pub message: String,
}

#[derive(Deserialize)]
struct ViewerData {
    viewer: Viewer,
}

#[derive(Deserialize)]
struct Viewer {
    login: String,
}

#[derive(Deserialize)]
struct EditsData {
    nodes: Option<Vec<Option<CommentNode>>>,
}

/// Only a null `lastEditedAt` says "never edited". A node without the field says nothing.
#[derive(Deserialize)]
#[serde(untagged)]
enum CommentNode {
    NeverEdited {
        #[serde(rename = "lastEditedAt")]
        _null: (),
    },
    Other(serde::de::IgnoredAny),
}

/// The App that an installation token acts as.
pub(super) fn bot_login(api: &Api) -> Result<Login> {
    let answer: Answer<ViewerData> = ask(api, &json!({ "query": "{viewer{login}}" }))?;
    let data = answer
        .data
        .context("GitHub named no account; run the gate again")?;
    Ok(format!("{}[bot]", data.viewer.login.trim_end_matches("[bot]")).into())
}

/// Marks the commands and replies that only seem edited. REST's `updated_at` can move on a comment
/// that nobody touched (palantir/policy-bot#459), and taking that for an edit would void an approval.
pub(super) fn find_untouched(api: &Api, comments: &mut [wire::Comment]) -> Result<()> {
    let mut doubtful: Vec<_> = comments.iter_mut().collect();
    doubtful.retain(|comment| comment.seems_edited() && is_command_or_reply(comment.text()));
    for batch in doubtful.chunks_mut(MAX_IDS) {
        let ids: Vec<_> = batch.iter().map(|comment| &comment.node_id).collect();
        let request = json!({ "query": EDITS, "variables": { "ids": ids } });
        let answer: Answer<EditsData> = ask(api, &request)?;
        let Some(nodes) = answer.data.and_then(|data| data.nodes) else {
            let why = match answer.errors.first() {
                Some(refusal) => api.http.quote(&refusal.message),
                None => "no reason given".into(),
            };
            bail!("GitHub did not say which comments were edited ({why}); run the gate again");
        };
        // One that was deleted meanwhile is null, and stays in doubt.
        for (comment, node) in batch.iter_mut().zip(nodes) {
            comment.untouched = matches!(node, Some(CommentNode::NeverEdited { .. }));
        }
    }
    Ok(())
}

fn is_command_or_reply(body: &str) -> bool {
    match body.strip_prefix("<!-- yoke:") {
        Some(marker) => marker.starts_with("reply"),
        None => body.to_ascii_lowercase().contains("/yoke"),
    }
}

/// The answer to `query`. Any refusal, even of a part, is an error.
pub(super) fn data<T: DeserializeOwned>(api: &Api, query: &str, variables: &Value) -> Result<T> {
    let answer: Answer<Value> = ask(api, &json!({ "query": query, "variables": variables }))?;
    if let Some(refusal) = answer.errors.first() {
        bail!("GitHub refused: {}", api.http.quote(&refusal.message));
    }
    serde_json::from_value(answer.data.unwrap_or_default()).context("cannot read GitHub's answer")
}

pub(super) fn ask<T: DeserializeOwned>(api: &Api, request: &Value) -> Result<Answer<T>> {
    // Enterprise Server has GraphQL beside `/v3`.
    let path = if api.url("")?.path().ends_with("/api/v3") {
        "/../graphql"
    } else {
        "/graphql"
    };
    // Flattened, so that a refusal is not taken for a read-only token.
    api.write_repeatable(Method::POST, path, request)
        .map_err(|error| anyhow!("{error:#}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_null_time_clears_a_comment() {
        let nodes =
            json!([{ "lastEditedAt": null }, { "lastEditedAt": "2026-01-01T00:00:00Z" }, {}, null]);
        let nodes: Vec<Option<CommentNode>> = serde_json::from_value(nodes).unwrap();
        let cleared = nodes
            .iter()
            .map(|node| matches!(node, Some(CommentNode::NeverEdited { .. })));
        assert_eq!(Vec::from_iter(cleared), [true, false, false, false]);
    }
}
