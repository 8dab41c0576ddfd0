//! Who pushed to a pull request, from its timeline.
//!
//! Gitea credits whoever opened it with the commits that the branch had by then.

use crate::client::Client;
use crate::rest::MAX_PAGES;
use crate::{Push, PushLog, wire};
use anyhow::{Context, Result};
use serde::Deserialize;
use std::collections::BTreeMap;
use yoke_core::change::Oid;

#[derive(Deserialize)]
struct TimelineEntry {
    id: u64,
    #[serde(rename = "type")]
    kind: EntryKind,
    user: Option<wire::User>,
    /// For a push, a [`PushedCommits`] as JSON.
    #[serde(default)]
    body: String,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum EntryKind {
    PullPush,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct PushedCommits {
    #[serde(default)]
    is_force_push: bool,
    /// The new commits, oldest first. For a forced push, the old head and the new.
    commit_ids: Option<Vec<String>>,
}

pub(super) fn read(client: &Client, number: u64) -> Result<PushLog> {
    let mut pushes: Vec<Push> = Vec::new();
    for entry in timeline(client, number)? {
        if entry.kind != EntryKind::PullPush {
            continue;
        }
        let pushed: PushedCommits =
            serde_json::from_str(&entry.body).context("a push in the timeline is unreadable")?;
        let commits = pushed.commit_ids.unwrap_or_default();
        let (Some(first), Some(last)) = (commits.first(), commits.last()) else {
            continue;
        };
        let before = if pushed.is_force_push {
            Some(Oid::from_str(first)?)
        } else {
            pushes.last().map(|previous| previous.after)
        };
        pushes.push(Push {
            by: wire::account(entry.user.as_ref()),
            before,
            after: Oid::from_str(last)?,
        });
    }
    pushes.reverse();
    Ok(PushLog {
        newest_first: pushes,
        is_cut: false,
    })
}

/// Oldest first. This list has no links and no true total, and Gitea drops entries from a page
/// after cutting it, so only a page with nothing new is the last.
fn timeline(client: &Client, number: u64) -> Result<Vec<TimelineEntry>> {
    let mut entries = BTreeMap::new();
    for page in 1..=MAX_PAGES {
        let path = client.path(format_args!(
            "/issues/{number}/timeline?limit=50&page={page}"
        ));
        let listed: Option<Vec<TimelineEntry>> = client.api.get(&path)?;
        let known = entries.len();
        for entry in listed.unwrap_or_default() {
            entries.insert(entry.id, entry);
        }
        if entries.len() == known {
            return Ok(entries.into_values().collect());
        }
    }
    anyhow::bail!("the timeline has more than {MAX_PAGES} pages")
}
