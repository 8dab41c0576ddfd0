//! Who pushed to a pull request, from its timeline.
//!
//! Gitea credits whoever opened it with the commits that the branch had by then.

use super::pages::{self, Listed};
use crate::client::Client;
use crate::{Push, PushLog, wire};
use anyhow::{Context, Result};
use serde::Deserialize;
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

impl Listed for TimelineEntry {
    fn id(&self) -> u64 {
        self.id
    }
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
    let timeline = client.path(format_args!("/issues/{number}/timeline"));
    for entry in pages::all::<TimelineEntry>(client, &timeline, &[])? {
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
