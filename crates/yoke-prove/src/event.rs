//! The change that a workflow's `pull_request` event is about, read as the gate is going to read it.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::path::Path;
use yoke_checks::{CheckInput, TrustedBase, evidence};
use yoke_core::change::{Change, Oid, Repo};
use yoke_core::domain::Proposal;
use yoke_core::input;

/// GitHub caps payloads at 25 MB.
const MAX_PAYLOAD: usize = 32 << 20;

#[derive(Deserialize)]
struct Event {
    pull_request: Pull,
    repository: Repository,
    /// Only an edit has these.
    changes: Option<Changes>,
}

#[derive(Deserialize)]
struct Pull {
    title: String,
    body: Option<String>,
    head: Branch,
    base: Branch,
    stack: Option<Stack>,
}

/// Every layer of a stack is judged by the policy of the branch that the stack merges into.
#[derive(Deserialize)]
struct Stack {
    base: Trunk,
}

#[derive(Deserialize)]
struct Trunk {
    #[serde(rename = "ref")]
    name: String,
}

#[derive(Deserialize)]
struct Branch {
    #[serde(rename = "ref")]
    name: String,
    sha: String,
}

#[derive(Deserialize)]
struct Repository {
    default_branch: String,
}

#[derive(Deserialize)]
struct Changes {
    title: Option<Edit>,
    body: Option<Edit>,
    /// Gitea calls it `ref`.
    #[serde(alias = "ref")]
    base: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Edit {
    from: Option<String>,
}

/// The change to prove; `None` for an edit after which the earlier evidence still fits.
pub fn input(repo: &Repo, payload: &Path) -> Result<Option<CheckInput>> {
    let name = payload.display().to_string();
    let bytes = input::read_file(&name, payload, MAX_PAYLOAD)?
        .with_context(|| format!("{name} does not exist"))?;
    let event: Event = input::json(&name, &input::text(&name, &bytes)?)
        .context("this is not a `pull_request` event's payload")?;
    let input = event.check_input(repo, event.proposal())?;
    if let Some(earlier) = event.proposal_before_edit() {
        let before = event.check_input(repo, earlier)?;
        if evidence::settings(&before) == evidence::settings(&input) {
            tracing::info!("the edit changes nothing that is run");
            return Ok(None);
        }
    }
    Ok(Some(input))
}

impl Event {
    fn proposal(&self) -> Proposal {
        let pull = &self.pull_request;
        Proposal {
            title: pull.title.clone(),
            body: pull.body.clone().unwrap_or_default(),
            branch: pull.head.name.clone(),
        }
    }

    /// `None` unless the event is an edit of only the title or the body.
    fn proposal_before_edit(&self) -> Option<Proposal> {
        let changes = self.changes.as_ref()?;
        if changes.base.is_some() {
            return None;
        }
        let mut proposal = self.proposal();
        if let Some(Edit { from: Some(title) }) = &changes.title {
            proposal.title.clone_from(title);
        }
        if let Some(Edit { from: body }) = &changes.body {
            proposal.body = body.clone().unwrap_or_default();
        }
        Some(proposal)
    }

    fn check_input(&self, repo: &Repo, proposal: Proposal) -> Result<CheckInput> {
        let Pull {
            head, base, stack, ..
        } = &self.pull_request;
        let default_branch = &self.repository.default_branch;
        let (default_tip, base_tip) = (tip(repo, default_branch)?, tip(repo, &base.name)?);
        let target = stack.as_ref().map_or(&base.name, |stack| &stack.base.name);
        let trusted = TrustedBase::in_clone(repo, default_branch, target)?;
        let trail = trusted.trail()?;
        // The payload's own base commit is stale when a job is run again.
        let mut change = Change::between(repo, base_tip, repo.resolve(&head.sha)?)?;
        change.is_promotion =
            head.name == *default_branch && repo.contains(default_tip, change.head);
        let TrustedBase {
            policy,
            policy_commit,
            ..
        } = trusted;
        CheckInput::assemble(change, policy, policy_commit, trail, proposal, None)
    }
}

fn tip(repo: &Repo, branch: &str) -> Result<Oid> {
    repo.branch_tip(branch)?.with_context(|| {
        format!("the branch `{branch}` is not in this clone; check out with `fetch-depth: 0`")
    })
}
