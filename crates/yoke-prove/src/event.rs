//! The change that a workflow's `pull_request` event is about, read as the gate is going to read it.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::path::Path;
use yoke_checks::CheckInput;
use yoke_core::change::{Change, Repo};
use yoke_core::domain::Proposal;
use yoke_core::input;
use yoke_core::policy::Policy;
use yoke_plans::trail::Trail;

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
    title: Option<Was>,
    body: Option<Was>,
    base: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Was {
    from: Option<String>,
}

/// The case to prove; `None` for an edit after which the earlier evidence still fits.
pub fn case(repo: &Repo, payload: &Path) -> Result<Option<CheckInput>> {
    let name = payload.display().to_string();
    let bytes = input::read_file(&name, payload, MAX_PAYLOAD)?
        .with_context(|| format!("{name} does not exist"))?;
    let event: Event = input::json(&name, &input::text(&name, &bytes)?)
        .context("this is not a `pull_request` event's payload")?;
    let pull = &event.pull_request;
    let case = event.read(repo, &pull.title, pull.body.as_deref())?;
    let Some(Changes {
        title,
        body,
        base: None,
    }) = &event.changes
    else {
        return Ok(Some(case));
    };
    let title = title
        .as_ref()
        .and_then(|was| was.from.as_deref())
        .unwrap_or(&pull.title);
    let before = event.read(
        repo,
        title,
        body.as_ref().map_or(&pull.body, |was| &was.from).as_deref(),
    )?;
    Ok(
        (yoke_checks::evidence::settings(&before) != yoke_checks::evidence::settings(&case))
            .then_some(case),
    )
}

impl Event {
    fn read(&self, repo: &Repo, title: &str, body: Option<&str>) -> Result<CheckInput> {
        let (Pull { head, base, .. }, default) =
            (&self.pull_request, &self.repository.default_branch);
        // The payload's own base commit is stale when a job is run again.
        let tip = |branch: &str| {
            let missing = || {
                format!(
                    "the branch `{branch}` is not in this clone; check out with `fetch-depth: 0`"
                )
            };
            repo.branch_tip(branch).with_context(missing)
        };
        let default_files = repo.snapshot(tip(default)?)?;
        let settings = Policy::load_leniently(&default_files)?.settings;
        let policy_commit = tip(if settings.trusts(default, &base.name)? {
            &base.name
        } else {
            default
        })?;
        let policy = Policy::load_leniently(&repo.snapshot(policy_commit)?)?;
        let state = repo
            .branch_tip(settings.state_branch())
            .filter(|_| settings.state_branch() != default);
        let trail = Trail::open(
            &policy,
            &default_files,
            state.map(|tip| repo.snapshot(tip)).transpose()?.as_ref(),
        )?;
        let proposal = Proposal {
            title: title.into(),
            body: body.unwrap_or_default().into(),
            branch: head.name.clone(),
        };
        let change = Change::between(repo, tip(&base.name)?, repo.resolve(&head.sha)?)?;
        CheckInput::assemble(change, policy, policy_commit, trail, proposal, None)
    }
}
