//! Check runs and their annotations.

use crate::client::Client;
use crate::rest::{Pages, escape};
use crate::{Annotation, CheckRun, PostedCheck};
use anyhow::Result;
use http::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use yoke_core::domain::Severity;
use yoke_core::domain::text::clip;

const BATCH: usize = 50;
const MAX_TEXT: usize = 65_535;
const MAX_TITLE: usize = 255;

#[derive(Deserialize)]
struct Run {
    id: u64,
    name: String,
    external_id: Option<String>,
    status: String,
    #[serde(default)]
    app: Value,
}

/// With `app`, only that App's runs: it may change no others.
pub(super) fn list(client: &Client, commit: &str, app: Option<&str>) -> Result<Vec<PostedCheck>> {
    let path = client.path(format_args!(
        "/commits/{}/check-runs?filter=latest",
        escape(commit)
    ));
    let mut runs: Vec<Run> = client.api.pages(&path, Pages::under("check_runs"))?;
    runs.retain(|run| app.is_none_or(|app| run.app["slug"] == app));
    // "Latest" holds within one suite only.
    runs.sort_by_key(|run| run.id);
    let newest: BTreeMap<_, _> = runs
        .into_iter()
        .map(|run| (run.name.clone(), run))
        .collect();
    let posted = |run: Run| PostedCheck {
        id: run.id,
        name: run.name,
        digest: run.external_id.unwrap_or_default(),
        completed: run.status == "completed",
    };
    Ok(newest.into_values().map(posted).collect())
}

/// Each batch leaves its own mark in `external_id`. So a batch whose reply was lost can be looked
/// up, where a repeat would double its annotations, and a half-sent run never passes for unchanged.
pub(super) fn put(
    client: &Client,
    commit: &str,
    mut id: Option<u64>,
    run: &CheckRun,
    app: Option<&str>,
) -> Result<()> {
    let mut batches: Vec<_> = run.annotations.chunks(BATCH).collect();
    if batches.is_empty() {
        batches.push(&[]);
    }
    let (api, nonce) = (&client.api, fastrand::u64(..));
    for (index, batch) in batches.iter().enumerate() {
        let last = index + 1 == batches.len();
        let mark = if last {
            run.digest.clone()
        } else {
            format!("partial-{nonce:x}-{index}")
        };
        let mut body = request(run, batch, &mark);
        id = Some(match id {
            Some(id) => {
                let path = client.path(format_args!("/check-runs/{id}"));
                let landed = || {
                    Ok(Some(api.get::<Run>(&path)?)
                        .filter(|old| old.external_id.as_ref() == Some(&mark)))
                };
                api.http
                    .once(|| api.write(Method::PATCH, &path, &body), landed)?
                    .id
            }
            None => {
                body["head_sha"] = json!(commit);
                let ours = |old: &PostedCheck| old.name == run.name && old.digest == mark;
                api.http.once(
                    || {
                        Ok(api
                            .write::<Run>(Method::POST, &client.path("/check-runs"), &body)?
                            .id)
                    },
                    || {
                        Ok(list(client, commit, app)?
                            .into_iter()
                            .find(ours)
                            .map(|old| old.id))
                    },
                )?
            }
        });
    }
    Ok(())
}

fn request(run: &CheckRun, batch: &[Annotation], mark: &str) -> Value {
    let mut body = json!({
        "name": run.name,
        "external_id": mark,
        "status": if run.conclusion.is_some() { "completed" } else { "in_progress" },
        "output": {
            "title": clip(&run.title, MAX_TITLE),
            "summary": clip(&run.summary, MAX_TEXT),
            "annotations": batch.iter().map(annotation).collect::<Vec<_>>(),
        },
    });
    if let Some(conclusion) = run.conclusion {
        body["conclusion"] = json!(conclusion);
    }
    body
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
