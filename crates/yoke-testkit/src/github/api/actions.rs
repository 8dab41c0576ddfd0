//! Workflow runs and their artifacts.

use super::{Call, Reply, error, not_found, ok};
use crate::github::bodies::{linked, owner_and_branch, time};
use crate::github::{Artifact, State, WorkflowRun};
use crate::http::Response;
use serde_json::json;

pub fn runs(state: &mut State, call: &Call) -> Reply {
    let of_workflow = |run: &&WorkflowRun| call.part.is_empty() || run.workflow == call.part;
    let tip = state.git.tip(&state.default_branch).unwrap();
    let on_file = || {
        state
            .git
            .read(tip, &format!(".github/workflows/{}", call.part))
            .is_some()
    };
    if !(call.part.is_empty() || state.runs.iter().any(|run| of_workflow(&run)) || on_file()) {
        return Err(not_found());
    }
    let wanted = |run: &&WorkflowRun| {
        call.admits("head_sha", &run.head)
            && call.admits("event", &run.event)
            && call.admits("branch", owner_and_branch(&run.branch).1)
    };
    let indexed = state.indexed_runs.as_ref().unwrap_or(&state.runs);
    let runs = indexed
        .iter()
        .rev()
        .filter(of_workflow)
        .filter(wanted)
        .collect();
    call.counted(state, "workflow_runs", runs, |run| state.workflow_run(run))
}

pub fn run(state: &mut State, call: &Call) -> Reply {
    let id = call.id()?;
    let run = state.runs.iter().find(|run| run.id == id);
    ok(state.workflow_run(run.ok_or_else(not_found)?))
}

pub fn artifacts(state: &mut State, call: &Call) -> Reply {
    let id = call.id()?;
    state
        .runs
        .iter()
        .find(|run| run.id == id)
        .ok_or_else(not_found)?;
    let show = |artifact: &Artifact| {
        let url = state.api(format_args!("actions/artifacts/{}", artifact.id));
        let body = json!({
            "name": artifact.name, "size_in_bytes": artifact.zip.len(), "expired": artifact.expired,
            "archive_download_url": format!("{url}/zip"), "created_at": time(artifact.at),
            "updated_at": time(artifact.at), "expires_at": time(artifact.at + 90 * 86_400),
        });
        linked(body, artifact.id, &url, "")
    };
    let wanted = state
        .artifacts
        .iter()
        .rev()
        .filter(|artifact| artifact.run == id && call.admits("name", &artifact.name));
    call.counted(state, "artifacts", wanted.collect(), show)
}

/// Storage is this same server under another host name, so that a token which follows the redirect shows.
pub fn redirect(state: &mut State, call: &Call) -> Reply {
    let id = call.id()?;
    if state
        .artifacts
        .iter()
        .find(|artifact| artifact.id == id)
        .ok_or_else(not_found)?
        .expired
    {
        return Err(error(410, "Artifact has expired"));
    }
    let storage = state.url.replace("127.0.0.1", "localhost");
    Ok(Response::new(302, "").header(
        "location",
        format!("{storage}/storage/{id}?until={}", state.clock + 60),
    ))
}

pub fn download(state: &State, target: &str) -> Response {
    let artifact = || {
        let (id, until) = target.strip_prefix("/storage/")?.split_once("?until=")?;
        let live = state.clock <= until.parse().ok()?;
        state
            .artifacts
            .iter()
            .find(|artifact| live && id.parse() == Ok(artifact.id))
    };
    artifact().map_or(Response::new(403, ""), |artifact| {
        Response::new(200, artifact.zip.clone()).header("content-type", "application/zip")
    })
}
