//! Check runs and their annotations.

use crate::client::Client;
use crate::rest::{Pages, escape};
use crate::{Annotation, CheckRun, Conclusion, PostedCheck, wire};
use anyhow::Result;
use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use yoke_core::domain::text::clip;
use yoke_core::domain::{CommitSha, Severity};

const BATCH: usize = 50;
const MAX_TEXT: usize = 65_535;
const MAX_TITLE: usize = 255;

#[derive(Deserialize)]
struct Run {
    id: u64,
    name: String,
    external_id: Option<String>,
    status: RunStatus,
    app: Option<wire::App>,
}

/// Of a check run or a workflow run.
#[derive(Deserialize, Serialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub(super) enum RunStatus {
    Completed,
    /// Or queued, or waiting.
    #[serde(other)]
    InProgress,
}

#[derive(Serialize)]
struct RunUpdate<'a> {
    name: &'a str,
    external_id: &'a str,
    status: RunStatus,
    output: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    conclusion: Option<Conclusion>,
}

#[derive(Serialize)]
struct NewRun<'a> {
    #[serde(flatten)]
    fields: &'a RunUpdate<'a>,
    head_sha: &'a CommitSha,
}

/// With `app`, only that App's runs: it may change no others.
pub(super) fn list(
    client: &Client,
    commit: &CommitSha,
    app: Option<&str>,
) -> Result<Vec<PostedCheck>> {
    let commit = escape(commit);
    let path = client.path(format_args!("/commits/{commit}/check-runs?filter=latest"));
    let mut runs: Vec<Run> = client.api.pages(&path, Pages::under("check_runs"))?;
    // "Latest" holds within one suite only.
    runs.sort_by_key(|run| run.id);
    let mut newest = BTreeMap::new();
    for run in runs {
        let maker = run.app.and_then(|app| app.slug);
        if app.is_some() && maker.as_deref() != app {
            continue;
        }
        let posted = PostedCheck {
            id: run.id,
            name: run.name.clone(),
            digest: run.external_id.unwrap_or_default(),
            completed: run.status == RunStatus::Completed,
        };
        newest.insert(run.name, posted);
    }
    Ok(newest.into_values().collect())
}

/// Each batch leaves its own mark in `external_id`. So a batch whose reply was lost can be looked
/// up, where a repeat would double its annotations, and a half-sent run never passes for unchanged.
pub(super) fn put(
    client: &Client,
    commit: &CommitSha,
    mut id: Option<u64>,
    run: &CheckRun,
    app: Option<&str>,
) -> Result<()> {
    let mut batches: Vec<_> = run.annotations.chunks(BATCH).collect();
    if batches.is_empty() {
        batches.push(&[]);
    }
    let nonce = fastrand::u64(..);
    for (index, batch) in batches.iter().enumerate() {
        let mark = if index + 1 == batches.len() {
            run.digest.clone()
        } else {
            format!("partial-{nonce:x}-{index}")
        };
        let fields = fields(run, batch, &mark);
        match id {
            Some(id) => update(client, id, &fields)?,
            None => id = Some(create(client, commit, &fields, app)?),
        }
    }
    Ok(())
}

/// Gives the new run's id.
fn create(
    client: &Client,
    commit: &CommitSha,
    fields: &RunUpdate,
    app: Option<&str>,
) -> Result<u64> {
    let path = client.path("/check-runs");
    let body = json!(NewRun {
        fields,
        head_sha: commit
    });
    client.api.http.once(
        || Ok(client.api.write::<Run>(Method::POST, &path, &body)?.id),
        || {
            for old in list(client, commit, app)? {
                if old.name == fields.name && old.digest == fields.external_id {
                    return Ok(Some(old.id));
                }
            }
            Ok(None)
        },
    )
}

fn update(client: &Client, id: u64, fields: &RunUpdate) -> Result<()> {
    let path = client.path(format_args!("/check-runs/{id}"));
    let body = json!(fields);
    client.api.http.once(
        || client.api.write(Method::PATCH, &path, &body),
        || {
            let run: Run = client.api.get(&path)?;
            let has_landed = run.external_id.as_deref() == Some(fields.external_id);
            Ok(has_landed.then_some(run))
        },
    )?;
    Ok(())
}

fn fields<'a>(run: &'a CheckRun, batch: &[Annotation], mark: &'a str) -> RunUpdate<'a> {
    RunUpdate {
        name: &run.name,
        external_id: mark,
        status: match run.conclusion {
            Some(_) => RunStatus::Completed,
            None => RunStatus::InProgress,
        },
        output: json!({
            "title": clip(&run.title, MAX_TITLE),
            "summary": clip(&run.summary, MAX_TEXT),
            "annotations": batch.iter().map(annotation).collect::<Vec<_>>(),
        }),
        conclusion: run.conclusion,
    }
}

fn annotation(annotation: &Annotation) -> Value {
    let level = match annotation.severity {
        Severity::Blocker | Severity::Error => "failure",
        Severity::Warning => "warning",
        Severity::Info => "notice",
    };
    let line = annotation.line.max(1);
    json!({
        "path": annotation.path,
        "start_line": line,
        "end_line": annotation.end_line.max(line),
        "annotation_level": level,
        "title": clip(&annotation.title, MAX_TITLE),
        // Fifty of the longest that GitHub allows would be a request of megabytes.
        "message": clip(&annotation.message, 8 << 10),
    })
}
