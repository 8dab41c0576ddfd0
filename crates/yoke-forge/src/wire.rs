//! The parts of forges' JSON that Yoke reads. GitHub and Gitea agree on most of them; octocrab's
//! own models refuse Gitea's replies, and some of GitHub's.

use super::{Status, StatusState};
use jiff::Timestamp;
use serde::Deserialize;
use yoke_core::domain::{self, Account, Merge, Permission, Proposal, PullRequest, ReviewState};

#[derive(Clone, Deserialize)]
pub(crate) struct User {
    pub login: String,
    #[serde(default)]
    id: i64,
    #[serde(rename = "type")]
    kind: Option<String>,
    pub email: Option<String>,
}

/// A deleted account is null or `ghost`. It counts as a bot, so that nothing it said has weight.
pub(crate) fn account(user: Option<&User>) -> Account {
    match user {
        // Gitea gives its own actors negative ids.
        Some(user) => Account {
            login: user.login.clone(),
            bot: user.id < 0
                || user.kind.as_deref().is_some_and(|kind| kind != "User")
                || user.login.ends_with("[bot]"),
        },
        None => Account {
            login: "ghost".into(),
            bot: true,
        },
    }
}

#[derive(Deserialize)]
pub(crate) struct Id {
    pub id: u64,
}

#[derive(Deserialize)]
pub(crate) struct Repository {
    pub full_name: String,
    pub default_branch: String,
}

#[derive(Deserialize)]
pub struct Pull {
    number: u64,
    state: String,
    title: String,
    body: Option<String>,
    user: Option<User>,
    assignees: Option<Vec<User>>,
    pub head: Tip,
    pub base: Tip,
    draft: Option<bool>,
    pub merged_at: Option<Timestamp>,
    merged_by: Option<User>,
    merge_commit_sha: Option<String>,
    /// Gitea only.
    pub merge_base: Option<String>,
    html_url: String,
}

#[derive(Deserialize)]
pub struct Tip {
    #[serde(rename = "ref")]
    pub branch: String,
    pub label: Option<String>,
    pub sha: String,
    /// Null once a fork is deleted.
    repo: Option<Repository>,
}

impl From<Pull> for PullRequest {
    fn from(pull: Pull) -> Self {
        let author = account(pull.user.as_ref());
        let fork = match (pull.head.repo, &pull.base.repo) {
            (Some(head), Some(base)) if head.full_name.eq_ignore_ascii_case(&base.full_name) => {
                None
            }
            (Some(head), _) => Some(head.full_name),
            (None, _) => Some(format!("{}/(deleted)", author.login)),
        };
        // Before the merge, `merge_commit_sha` names a test merge.
        let by = pull.merged_by.as_ref().map(|user| account(Some(user)));
        let merge = pull.merged_at.map(|at| Merge {
            commit: pull.merge_commit_sha,
            by,
            at,
        });
        Self {
            number: pull.number,
            proposal: Proposal {
                title: pull.title,
                body: pull.body.unwrap_or_default(),
                branch: pull.head.branch,
            },
            author,
            assignees: pull
                .assignees
                .iter()
                .flatten()
                .map(|user| account(Some(user)))
                .collect(),
            head: pull.head.sha,
            base: pull.base.branch,
            base_commit: pull.base.sha,
            default_branch: pull
                .base
                .repo
                .map(|repo| repo.default_branch)
                .unwrap_or_default(),
            fork,
            draft: pull.draft.unwrap_or(false),
            open: pull.state == "open",
            merge,
            url: pull.html_url,
        }
    }
}

#[derive(Deserialize)]
pub(crate) struct Comment {
    pub id: u64,
    pub user: Option<User>,
    pub body: Option<String>,
    created_at: Timestamp,
    updated_at: Timestamp,
    html_url: String,
    /// GitHub only.
    #[serde(default)]
    pub node_id: String,
    /// The forge has said that it was never edited, whatever its times suggest.
    #[serde(skip)]
    pub untouched: bool,
}

impl Comment {
    pub(crate) fn text(&self) -> &str {
        self.body.as_deref().unwrap_or_default()
    }

    pub(crate) fn seems_edited(&self) -> bool {
        self.updated_at != self.created_at && !self.untouched
    }

    pub(crate) fn into_domain(self, mine: bool) -> domain::Comment {
        domain::Comment {
            id: self.id,
            author: account(self.user.as_ref()),
            edited: self.seems_edited(),
            body: self.body.unwrap_or_default(),
            created_at: self.created_at,
            mine,
            url: self.html_url,
        }
    }
}

#[derive(Deserialize)]
pub(crate) struct Review {
    pub id: u64,
    pub user: Option<User>,
    pub body: Option<String>,
    state: String,
    commit_id: Option<String>,
    pub submitted_at: Option<Timestamp>,
    /// Gitea only, as is `comments_count`.
    #[serde(default)]
    dismissed: bool,
    #[serde(default)]
    pub comments_count: u64,
}

impl Review {
    /// `None` for one that is pending, or is only a request for a review.
    pub(crate) fn to_domain(&self) -> Option<domain::Review> {
        let state = match self.state.as_str() {
            "APPROVED" => ReviewState::Approved,
            "CHANGES_REQUESTED" | "REQUEST_CHANGES" => ReviewState::ChangesRequested,
            "COMMENTED" | "COMMENT" => ReviewState::Commented,
            "DISMISSED" => ReviewState::Dismissed,
            _ => return None,
        };
        Some(domain::Review {
            id: self.id,
            author: account(self.user.as_ref()),
            state: if self.dismissed {
                ReviewState::Dismissed
            } else {
                state
            },
            body: self.body.clone().unwrap_or_default(),
            commit: self.commit_id.clone().filter(|commit| !commit.is_empty()),
            submitted_at: self.submitted_at?,
        })
    }
}

#[derive(Deserialize)]
pub struct CommitStatus {
    pub id: u64,
    pub context: String,
    #[serde(alias = "status")]
    state: String,
    description: Option<String>,
    target_url: Option<String>,
}

impl From<CommitStatus> for Status {
    fn from(status: CommitStatus) -> Self {
        let state = match status.state.as_str() {
            "success" => StatusState::Success,
            "pending" => StatusState::Pending,
            "failure" => StatusState::Failure,
            _ => StatusState::Error,
        };
        let url = status.target_url.filter(|url| !url.is_empty());
        Self {
            context: status.context,
            state,
            description: status.description.unwrap_or_default(),
            url,
        }
    }
}

#[derive(Deserialize)]
pub struct Access {
    permission: String,
}

impl From<Access> for Permission {
    fn from(access: Access) -> Self {
        match access.permission.as_str() {
            "admin" | "owner" => Self::Admin,
            "write" | "maintain" => Self::Write,
            "read" | "triage" => Self::Read,
            _ => Self::None,
        }
    }
}

#[derive(Deserialize)]
pub(crate) struct App {
    pub slug: Option<String>,
}
