//! A commit through the API. It names no author, so GitHub signs it for an App or the workflow token.

use crate::client::Client;
use crate::git::{commit_id, file_mode, reference};
use crate::rest::escape_branch;
use crate::{Committed, NewCommit};
use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use yoke_core::change::Oid;

/// The most text in one tree request. Files past it go as blobs, at a request each.
const MAX_INLINE: usize = 4 << 20;

/// Makes the commit, on no branch yet. Repeating a step leaves at worst an object that nothing refers to.
pub(super) fn create(client: &Client, commit: &NewCommit<'_>) -> Result<Oid> {
    let (base, modes) = {
        let git = client.mirror.repo.git();
        let tree = commit
            .parent
            .map(|parent| git.find_commit(parent)?.tree())
            .transpose();
        let tree = tree.context("the state commit's parent has not been fetched")?;
        let modes: Vec<_> = commit
            .files
            .keys()
            .map(|path| i32::from(file_mode(tree.as_ref(), path)))
            .collect();
        (tree.map(|tree| tree.id()), modes)
    };
    let (mut entries, mut room) = (Vec::new(), MAX_INLINE);
    for ((path, bytes), mode) in commit.files.iter().zip(modes) {
        let mut entry = json!({ "path": path, "mode": format!("{mode:o}"), "type": "blob" });
        match str::from_utf8(bytes)
            .ok()
            .filter(|text| !text.contains('\0') && text.len() <= room)
        {
            Some(text) => {
                room -= text.len();
                entry["content"] = json!(text);
            }
            None => {
                let blob =
                    json!({ "content": BASE64_STANDARD.encode(bytes), "encoding": "base64" });
                entry["sha"] = json!(object(client, "blobs", &blob)?.to_string());
            }
        }
        entries.push(entry);
    }
    let mut tree = json!({ "tree": entries });
    if let Some(base) = base {
        tree["base_tree"] = json!(base.to_string());
    }
    let tree = object(client, "trees", &tree)?.to_string();
    let parents: Vec<_> = commit.parent.iter().map(Oid::to_string).collect();
    object(
        client,
        "commits",
        &json!({ "message": commit.message, "tree": tree, "parents": parents }),
    )
}

/// Without `force`, GitHub moves a branch only forwards, which fails once it has left the parent.
pub(super) fn publish(client: &Client, commit: &NewCommit<'_>, new: Oid) -> Result<Committed> {
    let sha = new.to_string();
    let (method, path, body) = if commit.create {
        (
            Method::POST,
            client.path("/git/refs"),
            json!({ "ref": reference(commit.branch)?, "sha": sha }),
        )
    } else {
        let path = client.path(format_args!(
            "/git/refs/heads/{}",
            escape_branch(commit.branch)?
        ));
        (Method::PATCH, path, json!({ "sha": sha, "force": false }))
    };
    client
        .mirror
        .move_branch(
            commit,
            new,
            &|| match client.api.send(method.clone(), &path, Some(&body))? {
                // The token has just written a commit, so even a 403 is about this branch.
                reply if matches!(reply.status, 403 | 404 | 409 | 422) => {
                    Ok(Some(client.api.http.reason(&reply)))
                }
                reply => client.api.accept(reply, &path, true).map(|_| None),
            },
        )
}

fn object(client: &Client, kind: &str, body: &Value) -> Result<Oid> {
    #[derive(Deserialize)]
    struct Made {
        sha: String,
    }
    commit_id(
        &client
            .api
            .put::<Made>(
                Method::POST,
                &client.path(format_args!("/git/{kind}")),
                body,
            )?
            .sha,
    )
}
