//! Reviews and their inline comments.

use super::{Call, Reply, error, not_found, ok, prose, require, text};
use crate::github::git::oid;
use crate::github::{InlineComment, Review, State};
use crate::http::Response;
use serde_json::{Value, json};

pub fn list(state: &mut State, call: &Call) -> Reply {
    let number = call.pull(state)?.number;
    let reviews = state.reviews.iter().filter(|review| review.pull == number);
    call.list(state, reviews.collect(), |review| state.review(review))
}

pub fn comments(state: &mut State, call: &Call) -> Reply {
    let number = call.pull(state)?.number;
    let comments = state.inline.iter().filter(|comment| comment.pull == number);
    call.list(state, comments.collect(), |comment| {
        state.inline_comment(comment)
    })
}

fn find(state: &State, call: &Call) -> Result<usize, Response> {
    let id = call.id()?;
    state
        .inline
        .iter()
        .position(|comment| comment.id == id)
        .ok_or_else(not_found)
}

pub fn delete_comment(state: &mut State, call: &Call) -> Reply {
    state.inline.remove(find(state, call)?);
    Ok(Response::new(204, ""))
}

pub fn edit_comment(state: &mut State, call: &Call) -> Reply {
    let index = find(state, call)?;
    state.inline[index].body = prose(&call.body)?.to_owned();
    state.inline[index].updated_at = state.clock;
    ok(state.inline_comment(&state.inline[index]))
}

pub fn post(state: &mut State, call: &Call) -> Reply {
    let pull = call.pull(state)?.clone();
    let (verdict, body) = match call.body["event"].as_str() {
        None => ("PENDING", ""),
        Some("APPROVE") => ("APPROVED", ""),
        Some("COMMENT") => ("COMMENTED", prose(&call.body)?),
        Some("REQUEST_CHANGES") => ("CHANGES_REQUESTED", prose(&call.body)?),
        Some(_) => return Err(error(422, "Validation Failed")),
    };
    let judges = matches!(verdict, "APPROVED" | "CHANGES_REQUESTED");
    require(
        !judges || pull.author != call.grant.login,
        "Can not review your own pull request",
    )?;
    let commit = call.body["commit_id"].as_str().unwrap_or(&pull.head);
    require(
        state.git.commit_id(commit).is_some(),
        "The commitOID is not part of the pull request",
    )?;
    let review = Review {
        id: state.id(),
        pull: pull.number,
        author: call.grant.login.clone(),
        state: verdict.to_owned(),
        body: body.to_owned(),
        commit: commit.to_owned(),
        at: state.clock,
    };
    let asked = call.body["comments"].as_array().into_iter().flatten();
    let comments: Vec<_> = asked
        .map(|comment| anchor(state, &review, comment))
        .collect::<Result<_, _>>()?;
    state.inline.extend(comments);
    state.reviews.push(review.clone());
    ok(state.review(&review))
}

/// One anchor outside a hunk, or across two, fails the whole review.
fn anchor(state: &mut State, review: &Review, asked: &Value) -> Result<InlineComment, Response> {
    let (path, side) = (
        text(asked, "path")?,
        asked["side"].as_str().unwrap_or("RIGHT"),
    );
    let (line, start_line) = (
        asked["line"].as_u64().unwrap_or(0),
        asked["start_line"].as_u64(),
    );
    let pull = &state.pulls[&review.pull];
    let base = match state.git.tip(&pull.base) {
        Some(tip) if pull.is_open() => tip,
        _ => oid(&pull.base_commit),
    };
    let lines = (start_line.unwrap_or(line), line);
    if start_line == Some(line)
        || !state
            .git
            .in_one_hunk(base, oid(&review.commit), path, side == "LEFT", lines)
    {
        let errors = ["Line could not be resolved"];
        return Err(Response::json(
            422,
            &json!({ "message": "Unprocessable Entity", "errors": errors, "documentation_url": "" }),
        ));
    }
    Ok(InlineComment {
        id: state.id(),
        pull: review.pull,
        review: review.id,
        author: review.author.clone(),
        commit: review.commit.clone(),
        path: path.to_owned(),
        side: side.to_owned(),
        start_line,
        line,
        body: prose(asked)?.to_owned(),
        created_at: state.clock,
        updated_at: state.clock,
    })
}
