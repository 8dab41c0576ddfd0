//! What is sent to a forge, and what it says was posted.

use serde::{Deserialize, Serialize};
use yoke_core::change::Oid;
use yoke_core::domain::{Account, CommitSha, Severity, Side};
use yoke_plans::work::Writes;

/// The token may not write, as on a fork's `pull_request` event.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ReadOnly(pub String);

/// The token has too few requests left for a run.
#[derive(Debug, thiserror::Error)]
#[error(
    "the token is close to its rate limit until {}; the sweep catches up after that, and a GitHub App has five times the allowance",
    .until.strftime("%H:%M UTC")
)]
pub struct OutOfAllowance {
    pub until: jiff::Timestamp,
}

/// A 404. A forge also gives one for what the token may not see, so by itself it proves no absence.
#[derive(Debug, thiserror::Error)]
#[error("{request}; check the repository and the number, and that the token may see them")]
pub struct NotFound {
    pub(crate) request: String,
    /// The forge's own words.
    pub(crate) complaint: String,
}

#[derive(Clone, Debug)]
pub enum PullQuery {
    /// Every open one.
    Open,
    /// Those from this branch of this owner's repository, open or not.
    Branch { owner: String, branch: String },
    /// Those that hold this commit or were merged as it. A fork's may be missing.
    Commit(CommitSha),
    /// At most this many closed ones, the last changed first.
    Closed(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum StatusState {
    Success,
    Pending,
    Failure,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    pub context: String,
    pub state: StatusState,
    /// At most 140 characters, none of them four bytes long.
    pub description: String,
    pub url: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    Success,
    Neutral,
    Failure,
    ActionRequired,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckRun {
    pub name: String,
    /// A hash of the rest, stored as `external_id`, by which an unchanged run is told.
    pub digest: String,
    /// `None` while in progress.
    pub conclusion: Option<Conclusion>,
    pub title: String,
    pub summary: String,
    /// Any number: the client sends them in batches.
    pub annotations: Vec<Annotation>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Annotation {
    pub path: String,
    pub line: u32,
    pub end_line: u32,
    pub severity: Severity,
    pub title: String,
    pub message: String,
}

#[derive(Clone, Debug)]
pub struct PostedCheck {
    pub id: u64,
    pub name: String,
    pub digest: String,
    pub completed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inline {
    pub path: String,
    pub side: Side,
    pub line: u32,
    pub end_line: u32,
    pub body: String,
}

/// Anyone's comment on a line of the diff.
#[derive(Clone, Debug)]
pub struct LineComment {
    pub author: Account,
    pub body: String,
}

#[derive(Clone, Debug)]
pub struct PostedInline {
    pub id: u64,
    pub body: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reaction {
    Accepted,
    Refused,
}

/// As far as the token may see them.
#[derive(Clone, Debug, Default)]
pub struct BranchRules {
    pub required_statuses: Vec<String>,
    pub merge_queue: bool,
    pub up_to_date: bool,
    /// The required statuses that only one App may set.
    pub pinned_statuses: Vec<String>,
    /// Changes must come by pull request.
    pub pull_request: bool,
    /// The branch can be neither deleted nor force-pushed.
    pub keeps_history: bool,
    /// Only those who may bypass its rules can push to it.
    pub restricts_updates: bool,
    /// It has classic protection, of which only the required statuses can be seen.
    pub classic: bool,
}

#[derive(Clone, Debug)]
pub struct WorkflowRun {
    pub id: u64,
    /// Whether the event `pull_request` started it.
    pub for_pull_request: bool,
    pub branch: String,
    /// `None` while it is queued, waiting or running.
    pub conclusion: Option<RunConclusion>,
    pub updated_at: jiff::Timestamp,
    pub url: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunConclusion {
    Success,
    Skipped,
    /// It waits for a maintainer's permission to start.
    ActionRequired,
    /// Any way of failing, in the forge's word.
    #[serde(untagged)]
    Other(String),
}

/// A queued pull request, merged onto the base or onto the entry ahead of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct QueueEntry {
    pub base: String,
    pub number: u64,
    pub parent: Oid,
    pub commit: Oid,
}

impl QueueEntry {
    /// This entry and all of `queue` that it builds on, the front of the queue last.
    pub fn group<'a>(&'a self, queue: &'a [Self]) -> Vec<&'a Self> {
        let mut group = vec![self];
        let mut next = 0;
        // Two branches may name one commit, and then both count as ahead.
        while let Some(&behind) = group.get(next) {
            for entry in queue {
                if entry.commit == behind.parent && !group.contains(&entry) {
                    group.push(entry);
                }
            }
            next += 1;
        }
        group
    }
}

#[derive(Serialize)]
pub(crate) struct NewPull<'a> {
    pub head: &'a str,
    pub base: &'a str,
    pub title: &'a str,
    pub body: &'a str,
}

pub struct NewCommit<'a> {
    pub branch: &'a str,
    /// The commit to build on, which has been fetched. `None` starts an orphan.
    pub parent: Option<Oid>,
    /// Whether the branch is to be made rather than moved.
    pub create: bool,
    pub message: &'a str,
    pub files: &'a Writes,
    /// Set on the commit before the branch moves, for protection that requires it.
    pub status: Option<&'a Status>,
}

impl NewCommit<'_> {
    /// Where the branch must still be for the commit to land. `None` means nowhere.
    pub(crate) fn expected_tip(&self) -> Option<Oid> {
        if self.create { None } else { self.parent }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Committed {
    Done(Oid),
    /// The branch moved, or came to be, meanwhile. Nothing was written.
    Raced,
    /// Protection refused, for this reason. Nothing was written.
    Refused(String),
}

/// One move of a pull request's branch, as the forge attests it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Push {
    pub by: Account,
    /// `None` for the push that made the branch.
    pub before: Option<Oid>,
    pub after: Oid,
}

#[derive(Clone, Debug, Default)]
pub struct PushLog {
    pub newest_first: Vec<Push>,
    /// There are older ones, which were not read.
    pub is_cut: bool,
}

/// More are not listed.
pub(crate) const MAX_OPEN_ISSUES: usize = 2000;

/// Enough of an issue to tell whether it is worth reading in full.
#[derive(Clone, Debug, Deserialize)]
pub struct OpenIssue {
    pub number: u64,
    pub body: String,
}
