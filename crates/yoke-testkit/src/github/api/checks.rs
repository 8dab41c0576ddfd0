//! Commit statuses and check runs.

use super::{Call, Reply, created, error, forbidden, not_found, ok, require, text};
use crate::github::{CheckRun, OWNER, State, Status};
use crate::http::Response;
use serde_json::{Value, json};

fn commit(state: &State, name: &str) -> Result<String, Response> {
    let found = state.git.resolve(name).map(|id| id.to_string());
    found.ok_or_else(|| error(422, &format!("No commit found for SHA: {name}")))
}

pub fn statuses(state: &mut State, call: &Call) -> Reply {
    let commit = commit(state, &call.part)?;
    let newest_first = state
        .statuses
        .iter()
        .rev()
        .filter(|status| status.commit == commit);
    call.list(state, newest_first.collect(), |status| state.status(status))
}

pub fn combined(state: &mut State, call: &Call) -> Reply {
    let commit = commit(state, &call.part)?;
    let latest = state.latest_statuses(&commit);
    let any = |wanted: &str| latest.iter().any(|status| status.state == wanted);
    let waits = any("pending") || latest.is_empty();
    let overall = if any("error") || any("failure") {
        "failure"
    } else if waits {
        "pending"
    } else {
        "success"
    };
    let wrap = |page: Value, total: usize| {
        let url = state.api(format_args!("commits/{commit}"));
        json!({
            "state": overall, "sha": commit, "total_count": total, "statuses": page,
            "repository": state.repository(OWNER), "commit_url": url, "url": url,
        })
    };
    call.page(state, latest, |status| state.brief_status(status), wrap)
}

pub fn set_status(state: &mut State, call: &Call) -> Reply {
    let commit = commit(state, &call.part)?;
    let context = call.body["context"].as_str().unwrap_or("default");
    let description = call.body["description"].as_str().unwrap_or_default();
    let (verdict, url) = (text(&call.body, "state")?, call.body["target_url"].as_str());
    require(
        ["error", "failure", "pending", "success"].contains(&verdict),
        "State is not included in the list",
    )?;
    require(
        context.chars().count() <= 255,
        "Context is too long (maximum is 255 characters)",
    )?;
    require(
        description.chars().count() <= 140,
        "Description is too long (maximum is 140 characters)",
    )?;
    require(
        description.chars().all(|c| c.len_utf8() < 4),
        "Description doesn't accept 4-byte Unicode",
    )?;
    require(
        url.is_none_or(|url| url.starts_with("http")),
        "Target url must use http(s) scheme",
    )?;
    let earlier = state
        .statuses
        .iter()
        .filter(|old| old.commit == commit && old.context.eq_ignore_ascii_case(context));
    require(
        earlier.count() < 1000,
        "This SHA and context has reached the maximum number of statuses.",
    )?;
    let status = Status {
        id: state.id(),
        commit,
        context: context.to_owned(),
        state: verdict.to_owned(),
        description: description.to_owned(),
        url: url.map(str::to_owned),
        author: call.grant.login.clone(),
        at: state.clock,
    };
    state.statuses.push(status.clone());
    created(state.status(&status))
}

pub fn runs(state: &mut State, call: &Call) -> Reply {
    let commit = commit(state, &call.part)?;
    let mut runs = match call.param("filter") {
        Some("all") => state
            .check_runs
            .iter()
            .rev()
            .filter(|run| run.commit == commit)
            .collect(),
        _ => state.latest_checks(&commit),
    };
    runs.retain(|run| call.admits("check_name", &run.name));
    runs.retain(|run| call.admits("app_id", &state.integration(&run.author)["id"].to_string()));
    call.counted(state, "check_runs", runs, |run| state.check_run(run))
}

pub fn create(state: &mut State, call: &Call) -> Reply {
    if !call.grant.is_app() {
        return Err(error(403, "You must authenticate via a GitHub App."));
    }
    let (commit, name) = (
        commit(state, text(&call.body, "head_sha")?)?,
        text(&call.body, "name")?.to_owned(),
    );
    let author = call.grant.login.clone();
    let run = changed(
        CheckRun {
            id: state.id(),
            commit,
            name,
            author,
            at: state.clock,
            ..CheckRun::default()
        },
        &call.body,
    )?;
    state.check_runs.push(run.clone());
    created(state.check_run(&run))
}

fn find(state: &State, call: &Call) -> Result<usize, Response> {
    let id = call.id()?;
    state
        .check_runs
        .iter()
        .position(|run| run.id == id)
        .ok_or_else(not_found)
}

pub fn show(state: &mut State, call: &Call) -> Reply {
    ok(state.check_run(&state.check_runs[find(state, call)?]))
}

pub fn update(state: &mut State, call: &Call) -> Reply {
    let index = find(state, call)?;
    if state.check_runs[index].author != call.grant.login {
        return Err(forbidden());
    }
    state.check_runs[index] = changed(state.check_runs[index].clone(), &call.body)?;
    show(state, call)
}

/// The output is replaced, but annotations pile up, and a completed run stays completed.
fn changed(mut run: CheckRun, body: &Value) -> Result<CheckRun, Response> {
    if let Some(conclusion) = body["conclusion"].as_str() {
        let known = [
            "action_required",
            "cancelled",
            "failure",
            "neutral",
            "success",
            "skipped",
            "timed_out",
        ];
        require(known.contains(&conclusion), "Invalid conclusion")?;
        run.conclusion = Some(conclusion.to_owned());
    }
    require(
        body["status"] != "completed" || run.conclusion.is_some(),
        "\"conclusion\" wasn't supplied.",
    )?;
    if let Some(id) = body["external_id"].as_str() {
        run.external_id = id.to_owned();
    }
    let Some(output) = body.get("output") else {
        return Ok(run);
    };
    (run.title, run.summary) = (
        text(output, "title")?.to_owned(),
        text(output, "summary")?.to_owned(),
    );
    require(
        run.summary.len() <= 65_535,
        "summary exceeds a maximum bytesize of 65535",
    )?;
    let annotations = output["annotations"]
        .as_array()
        .map_or(&[][..], Vec::as_slice);
    require(annotations.len() <= 50, "No more than 50 items are allowed")?;
    for annotation in annotations {
        let line = |field: &str| annotation[field].as_u64().unwrap_or(0);
        require(
            1 <= line("start_line") && line("start_line") <= line("end_line"),
            "Invalid annotation lines",
        )?;
        let columns = annotation.get("start_column").is_some();
        require(
            !columns || line("start_line") == line("end_line"),
            "Columns need a single line",
        )?;
        require(
            ["notice", "warning", "failure"].contains(&text(annotation, "annotation_level")?),
            "Invalid level",
        )?;
        require(!text(annotation, "path")?.is_empty(), "Path can't be blank")?;
        require(
            (1..=65_536).contains(&text(annotation, "message")?.len()),
            "Message is blank or too long",
        )?;
        require(
            annotation["title"]
                .as_str()
                .unwrap_or_default()
                .chars()
                .count()
                <= 255,
            "Title is too long",
        )?;
    }
    run.annotations.extend_from_slice(annotations);
    Ok(run)
}
