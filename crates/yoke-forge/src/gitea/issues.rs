//! Issues. Gitea's API shows no history of their edits.

use super::pages::{self, Listed};
use crate::client::Client;
use crate::rest::Pages;
use crate::{MAX_OPEN_ISSUES, OpenIssue, wire};
use anyhow::{Result, ensure};
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use yoke_core::domain::issue::{Act, Edits, Issue, Labelling};

#[derive(Deserialize)]
struct WireIssue {
    id: u64,
    number: u64,
    title: String,
    body: String,
    state: State,
    user: Option<wire::User>,
    labels: Option<Vec<Label>>,
    updated_at: Timestamp,
    pull_request: Option<IgnoredAny>,
    repository: Option<Repository>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum State {
    Open,
    Closed,
}

#[derive(Deserialize)]
struct Repository {
    full_name: String,
}

#[derive(Deserialize)]
struct Label {
    name: String,
}

#[derive(Deserialize)]
struct TimelineEntry {
    id: u64,
    user: Option<wire::User>,
    created_at: Timestamp,
    label: Option<Label>,
    /// For a label: `1` if it was put on, and empty if it was taken off.
    #[serde(default)]
    body: String,
}

impl Listed for WireIssue {
    fn id(&self) -> u64 {
        self.id
    }
}

impl Listed for TimelineEntry {
    fn id(&self) -> u64 {
        self.id
    }
}

pub(super) fn open(client: &Client) -> Result<Vec<OpenIssue>> {
    let path = client.path("/issues?state=open&type=issues");
    let issues = client.api.pages(&path, Pages::first(MAX_OPEN_ISSUES + 1))?;
    ensure!(
        issues.len() <= MAX_OPEN_ISSUES,
        "more than {MAX_OPEN_ISSUES} issues are open, so they are not listed"
    );
    Ok(issues)
}

pub(super) fn read(client: &Client, numbers: &[u64], label: &str) -> Result<Vec<Issue>> {
    let is_wanted = |it: &Label| it.name.to_lowercase() == label.to_lowercase();
    let mut issues = Vec::new();
    for number in numbers {
        let path = client.path(format_args!("/issues/{number}"));
        let issue: Option<WireIssue> = client.api.find(&path, &[404])?;
        let Some(issue) = issue.filter(|issue| issue.pull_request.is_none()) else {
            continue;
        };
        let mut labellings: Vec<TimelineEntry> = Vec::new();
        if issue.labels.iter().flatten().any(is_wanted) {
            labellings = pages::all(client, &format!("{path}/timeline"), &[])?;
            labellings
                .retain(|entry| entry.body == "1" && entry.label.as_ref().is_some_and(is_wanted));
        }
        let (blockers, closed_blockers) = blockers(client, &path)?;
        issues.push(Issue {
            number: issue.number,
            title: issue.title,
            body: issue.body,
            open: issue.state == State::Open,
            author: wire::account(issue.user.as_ref()),
            edits: Edits::Unknown {
                touched_at: issue.updated_at,
            },
            label: labellings.pop().map(|entry| Labelling {
                id: entry.id.to_string(),
                act: Act {
                    by: wire::account(entry.user.as_ref()),
                    at: entry.created_at,
                },
            }),
            blockers,
            closed_blockers,
        });
    }
    Ok(issues)
}

/// The open ones, and the numbers of the closed ones.
fn blockers(client: &Client, issue: &str) -> Result<(Vec<String>, Vec<u64>)> {
    // The issue has just been read, so a 404 says that the repository has dependencies switched off.
    let others: Vec<WireIssue> = pages::all(client, &format!("{issue}/dependencies"), &[404])?;
    let (mut blockers, mut closed) = (Vec::new(), Vec::new());
    for other in others {
        if other.state != State::Open {
            closed.push(other.number);
            continue;
        }
        let repository = other.repository.map(|it| it.full_name);
        let elsewhere = repository.filter(|name| !client.location.is(name));
        blockers.push(format!(
            "{}#{}",
            elsewhere.unwrap_or_default(),
            other.number
        ));
    }
    Ok((blockers, closed))
}
