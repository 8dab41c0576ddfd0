//! Which pull requests a workflow event is about. Nothing else is taken from its payload.

use super::{EvidenceSource, Gate, Reconciled, queue, reconcile, sweep};
use anyhow::{Context, Result};
use serde_json::Value;
use yoke_core::domain::PullRequest;
use yoke_forge::{Forge, PullQuery};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trigger {
    Pull(u64),
    /// A workflow or check ran on this commit. `ended` means that there may be new evidence.
    Commit {
        commit: String,
        owner: Option<String>,
        branch: Option<String>,
        ended: bool,
    },
    Group {
        branch: String,
        commit: String,
    },
    /// The default branch moved, perhaps by a merge.
    Push {
        commit: String,
    },
    Sweep,
    /// Why there is nothing to do.
    Nothing(String),
}

impl Trigger {
    pub fn of(event: &str, payload: &Value) -> Result<Self> {
        let optional = |pointer: &str| {
            payload
                .pointer(pointer)
                .and_then(Value::as_str)
                .map(str::to_owned)
        };
        let lacks = |pointer: &str| {
            format!(
                "the `{event}` payload has no `{pointer}`; check GITHUB_EVENT_NAME and GITHUB_EVENT_PATH"
            )
        };
        let text = |pointer: &str| optional(pointer).with_context(|| lacks(pointer));
        let number = |pointer: &str| {
            payload
                .pointer(pointer)
                .and_then(Value::as_u64)
                .with_context(|| lacks(pointer))
        };
        Ok(match event {
            "pull_request"
            | "pull_request_target"
            | "pull_request_review"
            | "pull_request_review_comment" => Self::Pull(number("/pull_request/number")?),
            "issue_comment" => match (
                number("/issue/number")?,
                payload["issue"]["pull_request"].is_null(),
            ) {
                (_, true) => Self::Nothing("the comment is on an issue, not a pull request".into()),
                (number, false) => Self::Pull(number),
            },
            "merge_group" => Self::Group {
                branch: text("/merge_group/head_ref")?,
                commit: text("/merge_group/head_sha")?,
            },
            "workflow_run" if optional("/workflow_run/event").as_deref() == Some("merge_group") => {
                Self::Group {
                    branch: text("/workflow_run/head_branch")?,
                    commit: text("/workflow_run/head_sha")?,
                }
            }
            "workflow_run" => Self::Commit {
                commit: text("/workflow_run/head_sha")?,
                owner: optional("/workflow_run/head_repository/owner/login"),
                branch: optional("/workflow_run/head_branch"),
                ended: payload["action"] == "completed"
                    && payload["workflow_run"]["event"] == "pull_request",
            },
            "check_run" | "check_suite" => Self::Commit {
                commit: text(&format!("/{event}/head_sha"))?,
                owner: None,
                branch: None,
                ended: true,
            },
            "push"
                if optional("/repository/default_branch")
                    .is_none_or(|name| optional("/ref") == Some(format!("refs/heads/{name}"))) =>
            {
                Self::Push {
                    commit: text("/after")?,
                }
            }
            "push" => Self::Nothing("the push is not to the default branch".into()),
            "schedule" | "workflow_dispatch" | "repository_dispatch" => Self::Sweep,
            _ => Self::Nothing(format!("the gate has no use for the event `{event}`")),
        })
    }

    /// Reconciles each pull request that this is about. One that fails does not stop the others.
    pub fn run(&self, gate: &Gate) -> Result<Vec<Result<Reconciled>>> {
        let forge = gate.forge;
        let numbers = match self {
            Self::Nothing(_) | Self::Sweep => Vec::new(),
            Self::Pull(number) => vec![*number],
            Self::Group { branch, commit } => {
                return Ok(queue::reconcile_group(gate, branch, commit)?
                    .into_iter()
                    .map(Ok)
                    .collect());
            }
            Self::Commit {
                commit,
                owner,
                branch,
                ..
            } => of_commit(forge, commit, owner.clone().zip(branch.clone()))?,
            Self::Push { commit } => {
                let pulls = forge.find_pulls(&PullQuery::Commit(commit.clone()))?;
                pulls
                    .into_iter()
                    .filter(|pull| pull.merge.is_some())
                    .map(|pull| pull.number)
                    .collect()
            }
        };
        let evidence = if matches!(self, Self::Commit { ended: true, .. }) {
            EvidenceSource::NewRun
        } else {
            gate.evidence.clone()
        };
        let gate = Gate { evidence, ..*gate };
        let one = |number: u64| {
            reconcile(&gate, number).with_context(|| format!("pull request {number}"))
        };
        let mut results: Vec<_> = numbers.iter().copied().map(one).collect();
        // A push may have finished a dependency, freed a file or changed the policy.
        if matches!(self, Self::Sweep | Self::Push { .. }) {
            let due = sweep::due(forge)?
                .into_iter()
                .filter(|number| !numbers.contains(number));
            results.extend(due.take_while(|_| forge.has_requests_to_spare()).map(one));
        }
        Ok(results)
    }
}

/// A run's own list of pull requests is empty for forks, so they are looked up by branch.
fn of_commit(
    forge: &dyn Forge,
    commit: &str,
    branch: Option<(String, String)>,
) -> Result<Vec<u64>> {
    let mut pulls: Vec<PullRequest> = match branch {
        Some((owner, branch)) => forge.find_pulls(&PullQuery::Branch { owner, branch })?,
        None => Vec::new(),
    };
    pulls.retain(|pull| pull.open || pull.head == commit);
    if pulls.is_empty() {
        pulls = forge.find_pulls(&PullQuery::Open)?;
        pulls.retain(|pull| pull.head == commit);
    }
    Ok(pulls.into_iter().map(|pull| pull.number).collect())
}
