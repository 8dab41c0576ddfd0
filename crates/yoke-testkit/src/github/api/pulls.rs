//! Pull requests and their conversation.

use super::{Call, REACTIONS, Reply, created, error, not_found, ok, prose, require, text};
use crate::github::bodies::{owner_and_branch, time};
use crate::github::git::oid;
use crate::github::{Method, Pull, State};
use crate::http::Response;
use serde_json::json;

pub fn show(state: &mut State, call: &Call) -> Reply {
    ok(state.pull(call.pull(state)?))
}

pub fn list(state: &mut State, call: &Call) -> Reply {
    // GitHub ignores a `head` that names no owner.
    let head = call.param("head").and_then(|head| head.split_once(':'));
    let wanted = |pull: &&Pull| {
        let (owner, branch) = owner_and_branch(&pull.branch);
        let states = ["all", if pull.is_open() { "open" } else { "closed" }];
        states.contains(&call.param("state").unwrap_or("open"))
            && head.is_none_or(|head| head.0.eq_ignore_ascii_case(owner) && head.1 == branch)
            && call.admits("base", &pull.base)
    };
    let mut pulls: Vec<_> = state.pulls.values().filter(wanted).collect();
    let by_update = call.param("sort") == Some("updated");
    if by_update {
        pulls.sort_by_key(|pull| pull.updated_at);
    }
    if call
        .param("direction")
        .map_or(!by_update, |direction| direction == "desc")
    {
        pulls.reverse();
    }
    call.list(state, pulls, |pull| state.brief_pull(pull))
}

/// Misses a fork's pull request until it is merged.
pub fn of_commit(state: &mut State, call: &Call) -> Reply {
    let commit = state
        .git
        .resolve(&call.part)
        .ok_or_else(|| error(422, "No commit found for SHA"))?;
    let holds = |pull: &&Pull| {
        let own = || {
            state.git.contains(oid(&pull.head), commit)
                && !state.git.contains(oid(&pull.base_commit), commit)
        };
        match &pull.merged {
            Some((merge, _)) => oid(merge) == commit || own(),
            None => pull.is_open() && !pull.branch.contains(':') && own(),
        }
    };
    call.list(
        state,
        state.pulls.values().filter(holds).collect(),
        |pull| state.brief_pull(pull),
    )
}

pub fn open(state: &mut State, call: &Call) -> Reply {
    let (branch, base) = (
        owner_and_branch(text(&call.body, "head")?).1,
        text(&call.body, "base")?,
    );
    let (head, tip) = state
        .git
        .tip(branch)
        .zip(state.git.tip(base))
        .ok_or_else(|| error(422, "Validation Failed"))?;
    require(
        !state.git.contains(tip, head),
        &format!("No commits between {base} and {branch}"),
    )?;
    require(
        state.git.repo().merge_base(tip, head).is_ok(),
        &format!("The {branch} branch has no history in common with {base}"),
    )?;
    let twin = state
        .pulls
        .values()
        .any(|pull| pull.is_open() && pull.branch == branch && pull.base == base);
    require(
        !twin,
        &format!("A pull request already exists for {branch}."),
    )?;
    let number = state.add_pull(Pull {
        author: call.grant.login.clone(),
        title: text(&call.body, "title")?.to_owned(),
        body: call.body["body"].as_str().unwrap_or_default().to_owned(),
        branch: branch.to_owned(),
        base: base.to_owned(),
        ..Pull::default()
    });
    created(state.pull(&state.pulls[&number]))
}

pub fn merge(state: &mut State, call: &Call) -> Reply {
    let pull = call.pull(state)?;
    if call.body["sha"]
        .as_str()
        .is_some_and(|head| head != pull.head)
    {
        return Err(error(
            409,
            "Head branch was modified. Review and try the merge again.",
        ));
    }
    let method = match call.body["merge_method"].as_str() {
        Some("squash") => Method::Squash,
        Some("rebase") => Method::Rebase,
        _ => Method::Merge,
    };
    let commit = state
        .merge(call.id()?, &call.grant.login, method, false)
        .map_err(|reason| error(405, &reason))?;
    ok(json!({ "merged": true, "message": "Pull Request successfully merged", "sha": commit }))
}

/// The moves of one branch of `owner`'s repository, newest first.
pub fn activity(state: &State, call: &Call, owner: &str) -> Reply {
    if state.hides_activity {
        return Err(not_found());
    }
    let log = &state.activity;
    let name = call.param("ref").unwrap_or_default();
    let branch = name.trim_start_matches("refs/heads/");
    let moves = log
        .iter()
        .rev()
        .filter(|one| owner_and_branch(&one.branch) == (owner, branch));
    call.list(state, moves.collect(), |one| {
        json!({
            "ref": name, "actor": state.user(state.actor(one)),
            "before": one.before.unwrap_or(git2::Oid::ZERO_SHA1).to_string(), "after": one.after.to_string(),
            "activity_type": if one.before.is_some() { "push" } else { "branch_creation" },
        })
    })
}

pub fn timeline(state: &mut State, call: &Call) -> Reply {
    let events = state.timeline.get(&call.pull(state)?.number);
    call.list(state, events.cloned().unwrap_or_default(), |event| event)
}

pub fn comments(state: &mut State, call: &Call) -> Reply {
    let number = call.pull(state)?.number;
    let since = call
        .param("since")
        .and_then(|time| time.parse::<jiff::Timestamp>().ok())
        .map_or(0, |t| t.as_second());
    let comments = state
        .comments
        .iter()
        .filter(|comment| comment.pull == number && comment.updated_at >= since);
    call.list(state, comments.collect(), |comment| state.comment(comment))
}

pub fn post_comment(state: &mut State, call: &Call) -> Reply {
    let comment = state
        .add_comment(
            call.pull(state)?.number,
            &call.grant.login,
            prose(&call.body)?,
        )
        .clone();
    created(state.comment(&comment))
}

fn find(state: &State, call: &Call) -> Result<usize, Response> {
    let id = call.id()?;
    state
        .comments
        .iter()
        .position(|comment| comment.id == id)
        .ok_or_else(not_found)
}

pub fn show_comment(state: &mut State, call: &Call) -> Reply {
    ok(state.comment(&state.comments[find(state, call)?]))
}

/// Any writer may edit anyone's comment.
pub fn edit_comment(state: &mut State, call: &Call) -> Reply {
    let index = find(state, call)?;
    state.comments[index].body = prose(&call.body)?.to_owned();
    (
        state.comments[index].updated_at,
        state.comments[index].edited,
    ) = (state.clock, true);
    show_comment(state, call)
}

pub fn delete_comment(state: &mut State, call: &Call) -> Reply {
    state.comments.remove(find(state, call)?);
    Ok(Response::new(204, ""))
}

pub fn react(state: &mut State, call: &Call) -> Reply {
    let (index, content) = (find(state, call)?, text(&call.body, "content")?);
    require(REACTIONS.contains(&content), "Validation Failed")?;
    let reaction = (call.grant.login.clone(), content.to_owned());
    let known = state.comments[index].reactions.contains(&reaction);
    if !known {
        state.comments[index].reactions.push(reaction);
        state.comments[index].updated_at = state.clock;
    }
    let (user, at) = (state.user(&call.grant.login), time(state.clock));
    let body = json!({ "id": state.id(), "node_id": "R", "user": user, "content": content, "created_at": at });
    if known { ok(body) } else { created(body) }
}

pub const EDITS_QUERY: &str =
    "query($ids:[ID!]!){nodes(ids:$ids){...on IssueComment{lastEditedAt}}}";

/// Answers [`EDITS_QUERY`]. GraphQL refuses with the status 200.
pub fn edits(state: &State, call: &Call) -> Reply {
    let Some(ids) = call.body["variables"]["ids"]
        .as_array()
        .filter(|ids| ids.len() <= 100)
    else {
        return ok(
            json!({ "errors": [{ "message": "You may not provide more than 100 node ids" }] }),
        );
    };
    let node = |id: &serde_json::Value| {
        let comment = state
            .comments
            .iter()
            .find(|comment| *id == format!("N_{}", comment.id))?;
        Some(json!({ "lastEditedAt": comment.edited.then(|| time(comment.updated_at)) }))
    };
    ok(json!({ "data": { "nodes": ids.iter().map(node).collect::<Vec<_>>() } }))
}
