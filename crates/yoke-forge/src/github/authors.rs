//! What GitHub attests about who pushed to a pull request, and who set its bot to work.

use crate::client::Client;
use crate::rest::{Pages, escape};
use crate::{Push, PushLog, wire};
use anyhow::{Result, bail};
use serde::Deserialize;
use yoke_core::change::Oid;
use yoke_core::domain::{Account, PullRequest};

/// A long-lived branch has more, and the older ones have long been merged.
const MAX_PUSHES: usize = 500;
/// The App behind Copilot's reviews. Asking for a review sets nobody to work on the change.
const REVIEW_APP: &str = "copilot-pull-request-reviewer";

#[derive(Deserialize)]
struct Activity {
    activity_type: ActivityKind,
    actor: Option<wire::User>,
    before: String,
    after: String,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum ActivityKind {
    BranchCreation,
    BranchDeletion,
    /// A push, a forced one, or another pull request's merge.
    #[serde(other)]
    Update,
}

/// The branch's activity since it was last created, which covers pushes made before the pull
/// request was opened.
pub(super) fn pushes(client: &Client, pull: &PullRequest) -> Result<Option<PushLog>> {
    let branch = escape(&format!("refs/heads/{}", pull.proposal.branch));
    let path = match &pull.fork {
        Some(fork) => format!("/repos/{fork}/activity?ref={branch}"),
        None => client.path(format_args!("/activity?ref={branch}")),
    };
    // A token may be refused another owner's repository; it always may read its own.
    let absent: &[u16] = if pull.fork.is_some() {
        &[403, 404]
    } else {
        &[404]
    };
    let pages = Pages {
        absent,
        ..Pages::first(MAX_PUSHES)
    };
    let Some(newest_first) = client.api.find_pages::<Activity>(&path, pages)? else {
        return Ok(None);
    };
    let mut log = PushLog {
        is_cut: newest_first.len() == MAX_PUSHES,
        newest_first: Vec::new(),
    };
    for activity in newest_first {
        if activity.activity_type == ActivityKind::BranchDeletion {
            continue;
        }
        let created = activity.activity_type == ActivityKind::BranchCreation;
        log.newest_first.push(Push {
            by: wire::account(activity.actor.as_ref()),
            before: if created {
                None
            } else {
                Some(Oid::from_str(&activity.before)?)
            },
            after: Oid::from_str(&activity.after)?,
        });
        if created {
            log.is_cut = false;
            break;
        }
    }
    Ok(Some(log))
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum TimelineEvent {
    Assigned {
        actor: Option<wire::User>,
        assignee: Option<wire::User>,
    },
    CopilotWorkStarted {
        actor: Option<wire::User>,
        performed_via_github_app: Option<wire::App>,
    },
    #[serde(other)]
    Other,
}

/// A coding agent assigns its pull request to whoever asked for it, and the timeline keeps that
/// after they take themselves off. Someone whom a person assigned is only a reviewer.
pub(super) fn bot_requesters(client: &Client, pull: &PullRequest) -> Result<Vec<Account>> {
    let path = client.path(format_args!("/issues/{}/timeline", pull.number));
    let pages = Pages {
        absent: &[404],
        ..Pages::default()
    };
    let events = match client.api.find_pages(&path, pages)? {
        Some(events) => events,
        // The summary already says that such a token cannot rule out any author.
        None if pushes(client, pull)?.is_none() => Vec::new(),
        None => bail!("the forge did not show who set the bot to work; run the gate again"),
    };
    let mut requesters = Vec::new();
    let mut unexplained = pull.assignees.clone();
    for event in events {
        match event {
            TimelineEvent::Assigned { actor, assignee } => {
                let assignee = wire::account(assignee.as_ref());
                unexplained.retain(|other| !other.is(&assignee.login));
                if pull.author.is(&wire::account(actor.as_ref()).login) {
                    requesters.push(assignee);
                }
            }
            TimelineEvent::CopilotWorkStarted {
                actor,
                performed_via_github_app: app,
            } => {
                if app.and_then(|app| app.slug).as_deref() != Some(REVIEW_APP) {
                    requesters.push(wire::account(actor.as_ref()));
                }
            }
            TimelineEvent::Other => {}
        }
    }
    requesters.extend(unexplained);
    Ok(requesters)
}
