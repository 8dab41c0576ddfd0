//! Git objects and refs.

use super::{Call, Reply, created, error, forbidden, not_found, ok, require, text};
use crate::github::State;
use crate::github::bodies::escape;
use crate::http::Response;
use base64::prelude::*;
use git2::Oid;
use serde_json::{Value, json};

fn object(state: &State, id: &str, kind: git2::ObjectType) -> Result<Oid, Response> {
    let exists =
        |found: &Oid| id.len() == 40 && state.git.repo().find_object(*found, Some(kind)).is_ok();
    id.parse()
        .ok()
        .filter(exists)
        .ok_or_else(|| error(422, &format!("{id} is not a valid {kind}")))
}

pub fn create_blob(state: &mut State, call: &Call) -> Reply {
    let content = text(&call.body, "content")?;
    let bytes = match call.body["encoding"].as_str() {
        Some("base64") => BASE64_STANDARD
            .decode(content)
            .map_err(|_| error(422, "content is not valid Base64"))?,
        _ => content.into(),
    };
    require(bytes.len() <= 100 << 20, "The blob is too large")?;
    let id = state.git.repo().blob(&bytes).unwrap();
    created(json!({ "sha": id.to_string(), "url": state.api(format_args!("git/blobs/{id}")) }))
}

pub fn create_tree(state: &mut State, call: &Call) -> Reply {
    let base = call.body["base_tree"]
        .as_str()
        .map(|id| object(state, id, git2::ObjectType::Tree))
        .transpose()?;
    let asked = call.body["tree"]
        .as_array()
        .filter(|entries| !entries.is_empty());
    let asked = asked.ok_or_else(|| error(422, "Invalid tree info"))?;
    let entries: Vec<_> = asked
        .iter()
        .map(|entry| tree_entry(state, call, entry))
        .collect::<Result<_, _>>()?;
    let id = state
        .git
        .edit_tree(base, &entries)
        .map_err(|_| error(422, "GitRPC::BadObjectState"))?;
    let show = |entry: git2::TreeEntry| {
        let (mode, kind) = (
            format!("{:06o}", entry.filemode()),
            entry.kind().unwrap().str(),
        );
        json!({ "path": entry.name().ok(), "mode": mode, "type": kind, "sha": entry.id().to_string() })
    };
    let listed: Value = state
        .git
        .repo()
        .find_tree(id)
        .unwrap()
        .iter()
        .map(show)
        .collect();
    created(
        json!({ "sha": id.to_string(), "url": state.api("git/trees"), "tree": listed, "truncated": false }),
    )
}

/// A path, with its mode and object unless it is to go.
type Entry<'a> = (&'a str, Option<(i32, Oid)>);

fn tree_entry<'a>(state: &State, call: &Call, entry: &'a Value) -> Result<Entry<'a>, Response> {
    let path = text(entry, "path")?;
    if path.starts_with(".github/workflows/") && !call.grant.allows("workflows", true) {
        return Err(forbidden());
    }
    let mode = i32::from_str_radix(text(entry, "mode")?, 8)
        .map_err(|_| error(422, "Must supply a valid tree.mode"))?;
    let kind = if mode == 0o40000 {
        git2::ObjectType::Tree
    } else {
        git2::ObjectType::Blob
    };
    let id = match (entry.get("sha"), entry["content"].as_str()) {
        (Some(Value::Null), None) => None,
        (Some(Value::String(id)), None) => Some(object(state, id, kind)?),
        (None, Some(content)) => Some(state.git.repo().blob(content.as_bytes()).unwrap()),
        _ => return Err(error(422, "Must supply either tree.sha or tree.content.")),
    };
    Ok((path, id.map(|id| (mode, id))))
}

pub fn create_commit(state: &mut State, call: &Call) -> Reply {
    let tree = object(state, text(&call.body, "tree")?, git2::ObjectType::Tree)?;
    let parents = call.body["parents"].as_array().into_iter().flatten();
    let parents = parents.map(|id| {
        object(
            state,
            id.as_str().unwrap_or_default(),
            git2::ObjectType::Commit,
        )
    });
    let parents: Vec<_> = parents.collect::<Result<_, _>>()?;
    let id = state.git.commit(
        &call.grant.login,
        state.clock,
        text(&call.body, "message")?,
        tree,
        &parents,
    );
    if call.grant.is_app()
        && ["author", "committer", "signature"]
            .iter()
            .all(|field| call.body.get(field).is_none())
    {
        state.signed.insert(id);
    }
    created(state.git_commit(id))
}

pub fn show_commit(state: &mut State, call: &Call) -> Reply {
    ok(state.git_commit(state.git.commit_id(&call.part).ok_or_else(not_found)?))
}

fn reference(state: &State, branch: &str, commit: Oid) -> Value {
    let url = state.api(format_args!("git/refs/heads/{}", escape(branch)));
    let object = json!({ "type": "commit", "sha": commit.to_string(), "url": url });
    json!({ "ref": format!("refs/heads/{branch}"), "node_id": "REF", "url": url, "object": object })
}

pub fn show_ref(state: &mut State, call: &Call) -> Reply {
    ok(reference(
        state,
        &call.part,
        state.git.tip(&call.part).ok_or_else(not_found)?,
    ))
}

pub fn create_ref(state: &mut State, call: &Call) -> Reply {
    let name = text(&call.body, "ref")?;
    require(
        git2::Reference::is_valid_name(name),
        "Reference name is not valid",
    )?;
    let branch = name.strip_prefix("refs/heads/");
    let branch = branch.ok_or_else(|| error(422, "Reference name is not valid"))?;
    require(state.git.tip(branch).is_none(), "Reference already exists")?;
    let nests = |other: &String| {
        other.starts_with(&format!("{name}/")) || name.starts_with(&format!("{other}/"))
    };
    require(
        !state.git.refs().keys().any(nests),
        "Reference update failed",
    )?;
    created(push(state, call, branch)?)
}

pub fn update_ref(state: &mut State, call: &Call) -> Reply {
    let tip = state
        .git
        .tip(&call.part)
        .ok_or_else(|| error(422, "Reference does not exist"))?;
    let commit = object(state, text(&call.body, "sha")?, git2::ObjectType::Commit)?;
    let forced = call.body["force"] == true && !state.protection.contains_key(&call.part);
    require(
        forced || state.git.contains(commit, tip),
        "Update is not a fast forward",
    )?;
    ok(push(state, call, &call.part)?)
}

fn push(state: &mut State, call: &Call, branch: &str) -> Result<Value, Response> {
    let commit = object(state, text(&call.body, "sha")?, git2::ObjectType::Commit)?;
    // Which status GitHub gives is unconfirmed, so a client meets both.
    match (
        state.may_push(branch, commit, &call.grant.login),
        state.protection.get(branch),
    ) {
        (Err(reason), Some(rule)) if rule.classic => return Err(error(422, &reason)),
        (Err(reason), _) => {
            return Err(error(
                409,
                &format!("Repository rule violations found\n\n{reason}\n\n"),
            ));
        }
        (Ok(()), _) => state.move_branch(branch, commit),
    }
    Ok(reference(state, branch, commit))
}

/// Lists 250 commits unless it is paged, and no files.
pub fn compare(state: &mut State, call: &Call) -> Reply {
    let ends = call
        .part
        .split_once("...")
        .and_then(|(base, head)| state.git.resolve(base).zip(state.git.resolve(head)));
    let (base, head) = ends.ok_or_else(not_found)?;
    let merge_base = state
        .git
        .repo()
        .merge_base(base, head)
        .map_err(|_| error(404, "No common ancestor"))?;
    let (ahead, behind) = (
        state.git.range(Some(base), head),
        state.git.range(Some(head), base).len(),
    );
    let status = ["identical", "ahead", "behind", "diverged"]
        [usize::from(!ahead.is_empty()) + 2 * usize::from(behind > 0)];
    let url = state.web("compare");
    let wrap = |commits: Value, total: usize| {
        json!({
            "url": url, "html_url": url, "permalink_url": url, "diff_url": url, "patch_url": url, "status": status,
            "base_commit": state.commit(base), "merge_base_commit": state.commit(merge_base),
            "ahead_by": total, "behind_by": behind, "total_commits": total, "commits": commits,
        })
    };
    if call.query.is_empty() {
        return ok(wrap(
            ahead.iter().take(250).map(|id| state.commit(*id)).collect(),
            ahead.len(),
        ));
    }
    call.page(state, ahead, |id| state.commit(id), wrap)
}
