//! Workflow runs and their artifacts. The pull request's own code made an artifact, so it is read as hostile.

use super::checks::RunStatus;
use super::event::RunCause;
use crate::client::Client;
use crate::http::{Lost, Request, RequestKind};
use crate::rest::{Pages, escape};
use crate::{RunConclusion, WorkflowRun};
use anyhow::{Context, Result, bail};
use http::Method;
use serde::Deserialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{Cursor, Read};
use yoke_core::domain::text::clip;
use yoke_core::domain::{CommitSha, sha256};

const MAX_ZIP: u64 = 128 << 20;
const MAX_UNPACKED: u64 = 256 << 20;
const MAX_FILES: usize = 2000;

#[derive(Deserialize)]
struct Run {
    id: u64,
    event: RunCause,
    head_branch: Option<String>,
    head_sha: CommitSha,
    status: Option<RunStatus>,
    conclusion: Option<RunConclusion>,
    updated_at: jiff::Timestamp,
    html_url: String,
    /// The workflow's file, which may be followed by `@` and a ref.
    path: Option<String>,
}

#[derive(Deserialize)]
struct Artifact {
    id: u64,
    name: String,
    size_in_bytes: u64,
    expired: bool,
    digest: Option<String>,
    created_at: Option<jiff::Timestamp>,
}

pub(super) fn runs(client: &Client, workflow: &str, head: &CommitSha) -> Result<Vec<WorkflowRun>> {
    let file = escape(workflow.rsplit('/').next().unwrap_or(workflow));
    let path = client.path(format_args!(
        "/actions/workflows/{file}/runs?head_sha={}",
        escape(head)
    ));
    let mut runs: Vec<Run> = client.api.pages(
        &path,
        Pages {
            absent: &[404],
            ..Pages::under("workflow_runs")
        },
    )?;
    runs.retain(|run| run.head_sha == *head);
    runs.sort_by_key(|run| Reverse(run.id));
    Ok(runs.into_iter().map(WorkflowRun::from).collect())
}

pub(super) fn run(
    client: &Client,
    id: u64,
    workflow: &str,
    head: &CommitSha,
) -> Result<Option<WorkflowRun>> {
    let path = client.path(format_args!("/actions/runs/{id}"));
    let Some(run) = client.api.find::<Run>(&path, &[404])? else {
        return Ok(None);
    };
    // A file may have `@` in its name, but its name ends as YAML's do.
    let expected = format!(".github/workflows/{workflow}");
    let suffix = run
        .path
        .as_deref()
        .and_then(|path| path.strip_prefix(&expected));
    let is_of_workflow = suffix.is_some_and(|suffix| {
        suffix.is_empty()
            || (suffix.starts_with('@') && !suffix.ends_with(".yml") && !suffix.ends_with(".yaml"))
    });
    Ok((is_of_workflow && run.head_sha == *head).then(|| run.into()))
}

impl From<Run> for WorkflowRun {
    fn from(run: Run) -> Self {
        let conclusion = match (run.status, run.conclusion) {
            (Some(RunStatus::Completed), Some(conclusion)) => Some(conclusion),
            (Some(RunStatus::Completed), None) => Some(RunConclusion::Other("failure".into())),
            _ => None,
        };
        Self {
            id: run.id,
            for_pull_request: run.event == RunCause::PullRequest,
            branch: run.head_branch.unwrap_or_default(),
            conclusion,
            updated_at: run.updated_at,
            url: run.html_url,
        }
    }
}

pub(super) fn artifact(
    client: &Client,
    run: u64,
    name: &str,
) -> Result<Option<BTreeMap<String, Vec<u8>>>> {
    let path = client.path(format_args!(
        "/actions/runs/{run}/artifacts?name={}",
        escape(name)
    ));
    let listed: Vec<Artifact> = client.api.pages(
        &path,
        Pages {
            absent: &[404],
            ..Pages::under("artifacts")
        },
    )?;
    // Each attempt of a run adds its own, and their ids do not rise with time.
    let newest = listed
        .into_iter()
        .filter(|artifact| artifact.name == name)
        .max_by_key(|artifact| (artifact.created_at, artifact.id));
    let Some(artifact) = newest.filter(|artifact| !artifact.expired) else {
        return Ok(None);
    };
    read(client, &artifact).with_context(|| format!("cannot use the artifact {name} of run {run}"))
}

fn read(client: &Client, artifact: &Artifact) -> Result<Option<BTreeMap<String, Vec<u8>>>> {
    if artifact.size_in_bytes > MAX_ZIP {
        bail!("it is over the limit of {} MiB; upload less", MAX_ZIP >> 20);
    }
    match client.api.http.retry(|| download(client, artifact))? {
        Some(zip) => unpack(&zip).map(Some),
        None => Ok(None),
    }
}

/// `None` if it has expired since it was listed.
fn download(client: &Client, artifact: &Artifact) -> Result<Option<Vec<u8>>> {
    let api = &client.api;
    let path = client.path(format_args!("/actions/artifacts/{}/zip", artifact.id));
    let mut url = api.url(&path)?;
    let mut reply = api.send(Method::GET, &path, None)?;
    if matches!(reply.status, 404 | 410) {
        return Ok(None);
    }
    if reply.location(&url).is_none() {
        reply = api.accept_read(reply, &path)?;
    }
    for _ in 0..3 {
        let Some(next) = reply.location(&url) else {
            break;
        };
        if next.scheme() != "https" && next.scheme() != url.scheme() {
            bail!("its download address is not HTTPS");
        }
        url = next;
        let request = Request {
            limit: MAX_ZIP,
            ..Request::new(RequestKind::Transfer, Method::GET, url.clone())
        };
        reply = api.http.send(&request, None)?;
    }
    // The address lasts a minute, and another try gets a new one.
    if !reply.ok() {
        return Err(Lost::NoReply(format!(
            "its download was answered with HTTP {}",
            reply.status
        ))
        .into());
    }
    let digest = artifact
        .digest
        .as_deref()
        .and_then(|digest| digest.strip_prefix("sha256:"));
    if digest.is_some_and(|digest| !digest.eq_ignore_ascii_case(&sha256(&reply.body))) {
        return Err(Lost::NoReply("what was downloaded does not match its digest".into()).into());
    }
    Ok(Some(reply.body))
}

fn unpack(zip: &[u8]) -> Result<BTreeMap<String, Vec<u8>>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(zip))
        .context("it is not a zip file; run the workflow again")?;
    if archive.len() > MAX_FILES {
        bail!("it holds more than {MAX_FILES} files; upload fewer");
    }
    let mut files = BTreeMap::new();
    let mut room = MAX_UNPACKED;
    for index in 0..archive.len() {
        let entry = archive.by_index(index).context("the zip file is damaged")?;
        if entry.is_dir() {
            continue;
        }
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        if entry.is_symlink() || !is_plain(&name) || files.contains_key(&name) {
            bail!(
                "it holds {:?}, which is a link or has an unsafe name; leave that out",
                clip(&name, 100)
            );
        }
        // The stated size is only a claim, so the bytes are counted too.
        let stated = entry.size();
        let mut bytes = Vec::new();
        if stated <= room {
            entry
                .take(room + 1)
                .read_to_end(&mut bytes)
                .context("the zip file is damaged")?;
        }
        room = room
            .checked_sub(stated.max(bytes.len() as u64))
            .with_context(|| {
                format!(
                    "it unpacks to more than {} MiB; upload less",
                    MAX_UNPACKED >> 20
                )
            })?;
        files.insert(name, bytes);
    }
    Ok(files)
}

fn is_plain(name: &str) -> bool {
    name.len() <= 1024
        && !name.contains(char::is_control)
        && !name.contains(['\\', ':', char::REPLACEMENT_CHARACTER])
        && name.split('/').all(|part| !matches!(part, "" | "." | ".."))
}
