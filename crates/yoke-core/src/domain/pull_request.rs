//! A pull request and its conversation, as any forge has them.

use super::{CommitSha, Login};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// What the author says about a change. All of it is untrusted. Locally, only the branch is known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proposal {
    pub title: String,
    pub body: String,
    pub branch: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    pub login: Login,
    pub bot: bool,
}

impl Account {
    pub fn person(login: impl Into<Login>) -> Self {
        Self {
            login: login.into(),
            bot: false,
        }
    }

    pub fn is(&self, login: &str) -> bool {
        self.login.is(login)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Permission {
    None,
    Read,
    Write,
    Admin,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PullRequest {
    pub number: u64,
    pub proposal: Proposal,
    pub author: Account,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assignees: Vec<Account>,
    pub head: CommitSha,
    /// The branch it would merge into.
    pub base: String,
    /// The base's tip as the forge last saw it. It goes stale, so it serves only for a merged pull
    /// request, whose head the base may now contain.
    pub base_commit: CommitSha,
    pub default_branch: String,
    /// For an upper layer of a stack that the forge manages, the branch that the stack merges into.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trunk: Option<String>,
    /// `owner/name` of the head's repository, when that is another one.
    pub fork: Option<String>,
    pub draft: bool,
    pub open: bool,
    pub merge: Option<Merge>,
    pub url: String,
}

impl PullRequest {
    /// The branch whose rules it must meet.
    pub fn target(&self) -> &str {
        self.trunk.as_deref().unwrap_or(&self.base)
    }

    /// Whether each commit to the default branch moves its head.
    pub fn is_from_default_branch(&self) -> bool {
        self.fork.is_none() && self.proposal.branch == self.default_branch
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Merge {
    pub commit: Option<CommitSha>,
    /// Lists of pull requests leave this out; reading one by its number gives it.
    pub by: Option<Account>,
    pub at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comment {
    pub id: u64,
    pub author: Account,
    pub body: String,
    pub created_at: Timestamp,
    pub edited: bool,
    /// Written by the identity that Yoke's token acts as.
    pub mine: bool,
    pub url: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReviewState {
    Approved,
    ChangesRequested,
    Commented,
    Dismissed,
}

/// A submitted review.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Review {
    pub id: u64,
    pub author: Account,
    pub state: ReviewState,
    /// The text above its inline comments. A forge does not say whether it was edited.
    #[serde(default)]
    pub body: String,
    /// The forge may rewrite this after a rebase.
    pub commit: Option<CommitSha>,
    pub submitted_at: Timestamp,
}

/// `#12`. `None` for a pull request of the local forge, whose number comes from the clock and names
/// nothing that a person could look up.
pub fn pull_label(number: u64) -> Option<String> {
    (number < 1_000_000_000_000).then(|| format!("#{number}"))
}
