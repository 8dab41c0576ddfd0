//! The parts of forges' JSON that Yoke reads. GitHub and Gitea agree on most of them; octocrab's
//! own models refuse Gitea's replies, and some of GitHub's.

use super::{Status, StatusState};
use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::Deserialize;
use yoke_core::domain::{
    self, Account, CommitSha, Login, Merge, Permission, Proposal, PullRequest, ReviewState,
};

#[derive(Clone, Deserialize)]
pub(crate) struct User {
    pub login: Login,
    #[serde(default)]
    id: i64,
    #[serde(rename = "type")]
    kind: Option<UserKind>,
    pub email: Option<String>,
}

#[derive(Clone, Deserialize, PartialEq)]
enum UserKind {
    User,
    /// A bot, an organisation, or the stand-in for an imported account.
    #[serde(other)]
    Other,
}

/// A deleted account is null or `ghost`. It counts as a bot, so that nothing it said has weight.
pub(crate) fn account(user: Option<&User>) -> Account {
    let Some(user) = user else {
        return Account {
            login: "ghost".into(),
            bot: true,
        };
    };
    Account {
        login: user.login.clone(),
        // Gitea gives its own actors negative ids.
        bot: user.id < 0 || user.kind == Some(UserKind::Other) || user.login.ends_with("[bot]"),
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
pub(crate) struct Pull {
    number: u64,
    state: PullState,
    title: String,
    body: Option<String>,
    user: Option<User>,
    assignees: Option<Vec<User>>,
    pub head: Tip,
    pub base: Tip,
    draft: Option<bool>,
    pub merged_at: Option<Timestamp>,
    merged_by: Option<User>,
    merge_commit_sha: Option<CommitSha>,
    /// Gitea only.
    pub merge_base: Option<CommitSha>,
    html_url: String,
    /// GitHub only.
    stack: Option<Stack>,
}

#[derive(Deserialize)]
struct Stack {
    base: Trunk,
}

#[derive(Deserialize)]
struct Trunk {
    #[serde(rename = "ref")]
    branch: String,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum PullState {
    Open,
    Closed,
}

#[derive(Deserialize)]
pub(crate) struct Tip {
    #[serde(rename = "ref")]
    pub branch: String,
    pub label: Option<String>,
    pub sha: CommitSha,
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
        let trunk = pull.stack.map(|stack| stack.base.branch);
        Self {
            number: pull.number,
            trunk: trunk.filter(|trunk| *trunk != pull.base.branch),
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
            open: pull.state == PullState::Open,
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
    pub created_at: Timestamp,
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

    pub(crate) fn author(&self) -> Account {
        account(self.user.as_ref())
    }

    pub(crate) fn seems_edited(&self) -> bool {
        self.updated_at != self.created_at && !self.untouched
    }

    pub(crate) fn into_domain(self, mine: bool) -> domain::Comment {
        domain::Comment {
            id: self.id,
            author: self.author(),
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
    body: Option<String>,
    state: ReviewStage,
    commit_id: Option<CommitSha>,
    submitted_at: Option<Timestamp>,
    /// Gitea only, as is `comments_count`.
    #[serde(default)]
    dismissed: bool,
    #[serde(default)]
    pub comments_count: u64,
}

/// Any other word is an error: it might be an objection. The aliases are Gitea's.
#[derive(Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum ReviewStage {
    Approved,
    #[serde(alias = "REQUEST_CHANGES")]
    ChangesRequested,
    #[serde(alias = "COMMENT")]
    Commented,
    Dismissed,
    /// Begun or asked for, and not yet given.
    #[serde(alias = "REQUEST_REVIEW", alias = "")]
    Pending,
}

impl Review {
    /// `None` for one that is not yet given.
    pub(crate) fn into_submitted(self) -> Result<Option<domain::Review>> {
        let state = match self.state {
            ReviewStage::Pending => return Ok(None),
            _ if self.dismissed => ReviewState::Dismissed,
            ReviewStage::Approved => ReviewState::Approved,
            ReviewStage::ChangesRequested => ReviewState::ChangesRequested,
            ReviewStage::Commented => ReviewState::Commented,
            ReviewStage::Dismissed => ReviewState::Dismissed,
        };
        let submitted_at = self.submitted_at.with_context(|| {
            format!(
                "the forge gives no time for review {}; run the gate again",
                self.id
            )
        })?;
        Ok(Some(domain::Review {
            id: self.id,
            author: account(self.user.as_ref()),
            state,
            body: self.body.unwrap_or_default(),
            commit: self.commit_id.filter(|commit| !commit.is_empty()),
            submitted_at,
        }))
    }
}

#[derive(Deserialize)]
pub(crate) struct CommitStatus {
    pub id: u64,
    pub context: String,
    #[serde(alias = "status")]
    state: PostedState,
    description: Option<String>,
    target_url: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum PostedState {
    Success,
    Pending,
    Failure,
    /// `error`, and the words that only Gitea has. Yoke posts none of those.
    #[serde(other)]
    Other,
}

impl From<CommitStatus> for Status {
    fn from(status: CommitStatus) -> Self {
        Self {
            context: status.context,
            state: match status.state {
                PostedState::Success => StatusState::Success,
                PostedState::Pending => StatusState::Pending,
                PostedState::Failure => StatusState::Failure,
                PostedState::Other => StatusState::Error,
            },
            description: status.description.unwrap_or_default(),
            url: status.target_url.filter(|url| !url.is_empty()),
        }
    }
}

#[derive(Deserialize)]
pub(crate) struct Access {
    permission: Level,
}

/// Any other word is an error. Taken for "none", it would silence that person's rejection.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Owner,
    Admin,
    Maintain,
    Write,
    Triage,
    Read,
    None,
}

impl From<Access> for Permission {
    fn from(access: Access) -> Self {
        match access.permission {
            Level::Owner | Level::Admin => Self::Admin,
            Level::Maintain | Level::Write => Self::Write,
            Level::Triage | Level::Read => Self::Read,
            Level::None => Self::None,
        }
    }
}

#[derive(Deserialize)]
pub(crate) struct App {
    pub slug: Option<String>,
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{from_value, json};

    fn review(state: &str, time: Option<&str>) -> Result<Option<ReviewState>> {
        let review: Review = from_value(json!({ "id": 1, "state": state, "submitted_at": time }))?;
        Ok(review.into_submitted()?.map(|review| review.state))
    }

    #[test]
    fn only_a_review_that_is_not_yet_given_is_left_out() {
        let time = Some("2026-01-01T00:00:00Z");
        let objection = review("REQUEST_CHANGES", time).unwrap();
        assert_eq!(objection, Some(ReviewState::ChangesRequested));
        assert_eq!(review("PENDING", None).unwrap(), None);
        assert_eq!(review("REQUEST_REVIEW", time).unwrap(), None);
        assert!(review("VETOED", time).is_err());
        assert!(review("CHANGES_REQUESTED", None).is_err());
    }

    #[test]
    fn an_unknown_permission_is_not_taken_for_none() {
        let none: Access = from_value(json!({ "permission": "none" })).unwrap();
        assert_eq!(Permission::from(none), Permission::None);
        assert!(from_value::<Access>(json!({ "permission": "steward" })).is_err());
    }
}
