//! What a workflow's event is about.
//!
//! A payload is a picture of a moment that may be long past, so the gate takes from it only where
//! to look, and who pushed.

use super::queue;
use crate::{Push, QueueEntry, RunConclusion, wire};
use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use yoke_core::change::Oid;
use yoke_core::domain::CommitSha;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trigger {
    Pull {
        number: u64,
        /// Set if the event is that of a push to it.
        push: Option<Push>,
    },
    /// A workflow or a check ran on this commit.
    Commit {
        commit: CommitSha,
        source: Option<SourceBranch>,
        /// There may be new evidence.
        ended: bool,
        run: Option<NamedRun>,
    },
    /// A merge queue asks for a verdict on the group that ends with this entry.
    Group(QueueEntry),
    /// The default branch moved, perhaps by a merge.
    Push {
        before: Option<CommitSha>,
        commit: CommitSha,
    },
    /// An issue was edited, labelled, closed or reopened.
    Issue(u64),
    Sweep,
    /// A job of the gate failed, perhaps for want of requests.
    CatchUp,
    /// Why there is nothing to do.
    Nothing(String),
}

/// The workflow run that an event is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedRun {
    pub id: u64,
    pub updated_at: Option<jiff::Timestamp>,
    /// It ran no job, as for a review or a closing.
    pub was_skipped: bool,
}

/// A branch in this repository or in a fork.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceBranch {
    pub owner: String,
    pub branch: String,
}

impl Trigger {
    /// `name` is `GITHUB_EVENT_NAME`.
    pub fn of(name: &str, payload: &Value) -> Result<Self> {
        Self::parse(name, payload).with_context(|| {
            format!(
                "cannot read the `{name}` payload; check GITHUB_EVENT_NAME and GITHUB_EVENT_PATH"
            )
        })
    }

    fn parse(name: &str, payload: &Value) -> Result<Self> {
        Ok(match name {
            "pull_request"
            | "pull_request_target"
            | "pull_request_review"
            | "pull_request_review_comment" => PullEvent::deserialize(payload)?.trigger()?,
            "issue_comment" => CommentEvent::deserialize(payload)?.trigger(),
            "issues" => Self::Issue(CommentEvent::deserialize(payload)?.issue.number),
            "merge_group" => {
                let group = GroupEvent::deserialize(payload)?.merge_group;
                Self::group(&group.head_ref, &group.head_sha)?
            }
            "workflow_run" => RunEvent::deserialize(payload)?.trigger()?,
            "check_run" | "check_suite" => Self::Commit {
                commit: CheckEvent::deserialize(payload)?.check_run.head_sha,
                source: None,
                ended: true,
                run: None,
            },
            "push" => PushEvent::deserialize(payload)?.trigger(),
            "schedule" | "workflow_dispatch" | "repository_dispatch" => Self::Sweep,
            _ => Self::Nothing(format!("the gate has no use for the event `{name}`")),
        })
    }

    fn group(branch: &str, commit: &CommitSha) -> Result<Self> {
        if let Ok(id) = commit.oid()
            && let Some(entry) = queue::entry(branch, id)
        {
            return Ok(Self::Group(entry));
        }
        anyhow::bail!("`{branch}` at `{commit}` is not the branch of a merge queue")
    }
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Action {
    Synchronize,
    Completed,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct PullEvent {
    #[serde(default)]
    action: Action,
    pull_request: Numbered,
    sender: Option<wire::User>,
    before: Option<String>,
    after: Option<String>,
}

#[derive(Deserialize)]
struct Numbered {
    number: u64,
}

impl PullEvent {
    fn trigger(self) -> Result<Trigger> {
        let mut push = None;
        if self.action == Action::Synchronize
            && let (Some(sender), Some(after)) = (&self.sender, &self.after)
        {
            push = Some(Push {
                by: wire::account(Some(sender)),
                before: self.before.as_deref().map(Oid::from_str).transpose()?,
                after: Oid::from_str(after)?,
            });
        }
        Ok(Trigger::Pull {
            number: self.pull_request.number,
            push,
        })
    }
}

#[derive(Deserialize)]
struct CommentEvent {
    issue: Issue,
}

#[derive(Deserialize)]
struct Issue {
    number: u64,
    pull_request: Option<IgnoredAny>,
}

impl CommentEvent {
    fn trigger(self) -> Trigger {
        if self.issue.pull_request.is_none() {
            return Trigger::Nothing("the comment is on an issue, not a pull request".into());
        }
        Trigger::Pull {
            number: self.issue.number,
            push: None,
        }
    }
}

#[derive(Deserialize)]
struct GroupEvent {
    merge_group: MergeGroup,
}

#[derive(Deserialize)]
struct MergeGroup {
    head_ref: String,
    head_sha: CommitSha,
}

#[derive(Deserialize)]
struct RunEvent {
    #[serde(default)]
    action: Action,
    workflow_run: Run,
}

#[derive(Deserialize)]
struct Run {
    id: Option<u64>,
    updated_at: Option<jiff::Timestamp>,
    conclusion: Option<RunConclusion>,
    #[serde(default)]
    event: RunCause,
    head_sha: CommitSha,
    head_branch: Option<String>,
    head_repository: Option<HeadRepository>,
}

/// The event that started a workflow run.
#[derive(Default, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub(super) enum RunCause {
    PullRequest,
    MergeGroup,
    WorkflowRun,
    IssueComment,
    Issues,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct HeadRepository {
    owner: Option<wire::User>,
}

impl RunEvent {
    fn trigger(self) -> Result<Trigger> {
        let run = self.workflow_run;
        if run.event == RunCause::MergeGroup {
            let branch = run.head_branch.context("the run names no branch")?;
            return Trigger::group(&branch, &run.head_sha);
        }
        // Only the gate's own workflow runs on these, and its commit is no pull request's.
        if matches!(
            run.event,
            RunCause::WorkflowRun | RunCause::IssueComment | RunCause::Issues
        ) {
            return Ok(match run.conclusion {
                Some(RunConclusion::Other(_)) => Trigger::CatchUp,
                _ => Trigger::Nothing("the run is about no commit, and has not failed".into()),
            });
        }
        let named = run.id.map(|id| NamedRun {
            id,
            updated_at: run.updated_at,
            was_skipped: run.conclusion == Some(RunConclusion::Skipped),
        });
        let owner = run.head_repository.and_then(|repository| repository.owner);
        let source = match (owner, run.head_branch) {
            (Some(owner), Some(branch)) => Some(SourceBranch {
                owner: owner.login.to_string(),
                branch,
            }),
            _ => None,
        };
        Ok(Trigger::Commit {
            commit: run.head_sha,
            source,
            run: named,
            ended: self.action == Action::Completed && run.event == RunCause::PullRequest,
        })
    }
}

#[derive(Deserialize)]
struct CheckEvent {
    #[serde(alias = "check_suite")]
    check_run: Check,
}

#[derive(Deserialize)]
struct Check {
    head_sha: CommitSha,
}

#[derive(Deserialize)]
struct PushEvent {
    #[serde(rename = "ref", default)]
    reference: String,
    before: Option<CommitSha>,
    after: CommitSha,
    repository: Option<PushedRepository>,
}

#[derive(Deserialize)]
struct PushedRepository {
    default_branch: Option<String>,
}

impl PushEvent {
    fn trigger(self) -> Trigger {
        if let Some(repository) = self.repository
            && let Some(default_branch) = repository.default_branch
            && self.reference != format!("refs/heads/{default_branch}")
        {
            return Trigger::Nothing("the push is not to the default branch".into());
        }
        Trigger::Push {
            before: self.before,
            commit: self.after,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn push_in(action: &str) -> Option<Push> {
        let payload = json!({
            "action": action, "pull_request": { "number": 3 }, "sender": { "login": "ann" },
            "before": "a".repeat(40), "after": "b".repeat(40),
        });
        match Trigger::of("pull_request_target", &payload).unwrap() {
            Trigger::Pull { number: 3, push } => push,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn only_the_sender_of_a_push_has_pushed() {
        assert_eq!(push_in("synchronize").unwrap().by.login.as_str(), "ann");
        assert_eq!(push_in("edited"), None);
    }

    #[test]
    fn a_check_suite_names_its_commit_as_a_check_run_does() {
        for name in ["check_run", "check_suite"] {
            let trigger = Trigger::of(name, &json!({ name: { "head_sha": "abc" } })).unwrap();
            assert!(matches!(trigger, Trigger::Commit { commit, .. } if commit.as_str() == "abc"));
        }
    }
}
