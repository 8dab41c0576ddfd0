//! A commit through the API. It names no author, so GitHub signs it for an App or the workflow token.

use crate::client::Client;
use crate::git::{commit_id, reference};
use crate::rest::escape_branch;
use crate::{Committed, NewCommit};
use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use git2::FileMode;
use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use yoke_core::change::{Oid, file_mode};

/// The most text in one tree request. Files past it go as blobs, at a request each.
const MAX_INLINE: usize = 4 << 20;

#[derive(Serialize)]
struct NewTree<'a> {
    tree: Vec<TreeEntry<'a>>,
    /// Without it, every other file would vanish.
    #[serde(skip_serializing_if = "Option::is_none")]
    base_tree: Option<String>,
}

#[derive(Serialize)]
struct TreeEntry<'a> {
    path: &'a str,
    mode: String,
    #[serde(rename = "type")]
    kind: &'static str,
    #[serde(flatten)]
    source: Source<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Source<'a> {
    Content(&'a str),
    /// A blob that was sent before.
    Sha(String),
}

#[derive(Deserialize)]
struct Created {
    sha: String,
}

/// Makes the commit, on no branch yet. Repeating a step leaves at worst an object that nothing
/// refers to.
pub(super) fn create(client: &Client, commit: &NewCommit<'_>) -> Result<Oid> {
    let tree = create_object(client, "trees", &json!(new_tree(client, commit)?))?;
    let parents: Vec<_> = commit.parent.iter().map(Oid::to_string).collect();
    let body = json!({ "message": commit.message, "tree": tree.to_string(), "parents": parents });
    create_object(client, "commits", &body)
}

fn new_tree<'a>(client: &Client, commit: &NewCommit<'a>) -> Result<NewTree<'a>> {
    let git = client.mirror.repo.git();
    let before = match commit.parent {
        Some(parent) => {
            let parent = git.find_commit(parent);
            Some(
                parent
                    .context("the state commit's parent has not been fetched")?
                    .tree()?,
            )
        }
        None => None,
    };
    let mut entries = Vec::new();
    let mut room = MAX_INLINE;
    for (path, bytes) in commit.files {
        let source = match str::from_utf8(bytes) {
            Ok(text) if !text.contains('\0') && text.len() <= room => {
                room -= text.len();
                Source::Content(text)
            }
            _ => {
                let blob =
                    json!({ "content": BASE64_STANDARD.encode(bytes), "encoding": "base64" });
                Source::Sha(create_object(client, "blobs", &blob)?.to_string())
            }
        };
        let mode = match &before {
            Some(tree) => file_mode(tree, path),
            None => FileMode::Blob,
        };
        entries.push(TreeEntry {
            path,
            mode: format!("{:o}", i32::from(mode)),
            kind: "blob",
            source,
        });
    }
    Ok(NewTree {
        tree: entries,
        base_tree: before.map(|tree| tree.id().to_string()),
    })
}

pub(super) fn publish(client: &Client, commit: &NewCommit<'_>, new: Oid) -> Result<Committed> {
    client
        .mirror
        .move_branch(commit, new, &|| try_to_move(client, commit, new))
}

/// Gives the reason if GitHub refuses. Without `force` it moves a branch only forwards, which fails
/// once the branch has left the parent.
fn try_to_move(client: &Client, commit: &NewCommit<'_>, new: Oid) -> Result<Option<String>> {
    let sha = new.to_string();
    let (method, path, body) = if commit.create {
        let body = json!({ "ref": reference(commit.branch)?, "sha": sha });
        (Method::POST, client.path("/git/refs"), body)
    } else {
        let branch = escape_branch(commit.branch)?;
        let path = client.path(format_args!("/git/refs/heads/{branch}"));
        (Method::PATCH, path, json!({ "sha": sha, "force": false }))
    };
    let reply = client.api.send(method, &path, Some(&body))?;
    // The token has just written a commit, so even a 403 is about this branch.
    if matches!(reply.status, 403 | 404 | 409 | 422) {
        return Ok(Some(client.api.http.reason(&reply)));
    }
    client.api.accept_write(reply, &path)?;
    Ok(None)
}

fn create_object(client: &Client, kind: &str, body: &Value) -> Result<Oid> {
    let path = client.path(format_args!("/git/{kind}"));
    let created: Created = client.api.write_repeatable(Method::POST, &path, body)?;
    commit_id(&created.sha)
}
