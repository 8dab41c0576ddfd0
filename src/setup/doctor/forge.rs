//! Reaches the forge, and checks what the token may read and what the default branch holds.

use super::{attempt, branches, checked, gitea, quoting};
use crate::setup::workflow_file::Workflow;
use anyhow::{Context, Result};
use yoke_core::change::{Repo, Snapshot};
use yoke_core::domain::{CheckResult, CommitSha, Finding, Severity};
use yoke_core::input::{MAX_FILE, decode, setting};
use yoke_core::policy::stacks::binding_path;
use yoke_core::policy::{Policy, SETTINGS};
use yoke_core::{message, rules};
use yoke_forge::{Forge, ForgeKind, PullQuery, Settings, github};

fn name(kind: ForgeKind) -> &'static str {
    match kind {
        ForgeKind::GitHub => "github",
        ForgeKind::Gitea => "gitea",
    }
}

/// The default branch, as the forge has it.
pub(super) struct Remote<'a> {
    pub forge: &'a dyn Forge,
    /// `OWNER/NAME`.
    pub repository: &'a str,
    pub branch: String,
    pub files: Snapshot,
}

pub(super) fn examine(
    repo: &Repo,
    kind: ForgeKind,
    given: Option<&str>,
    policy: &Policy,
    workflows: &[Workflow],
) -> Vec<CheckResult> {
    let repository = match reachable(repo, kind, given) {
        Ok(repository) => repository,
        Err(why) => {
            return vec![CheckResult::not_run(
                name(kind),
                format!("the token and branch protection are unchecked. {why}"),
            )];
        }
    };
    match ask(kind, &repository, policy, workflows) {
        Ok(results) => results,
        Err(error) => vec![attempt(name(kind), Err(error))],
    }
}

fn ask(
    kind: ForgeKind,
    repository: &str,
    policy: &Policy,
    workflows: &[Workflow],
) -> Result<Vec<CheckResult>> {
    let forge = yoke_forge::connect(kind, repository, Settings::ENVIRONMENT)?;
    let branch = forge.default_branch()?;
    let tips = forge.fetch_branches(&[&branch])?;
    let tip = *tips
        .get(&branch)
        .with_context(|| format!("{repository} has no commit yet; push one"))?;
    let summary = format!("the token reads {repository}, and `{branch}` has the gate's files");
    let remote = Remote {
        forge: &*forge,
        repository,
        files: forge.repo().snapshot(tip)?,
        branch,
    };
    let mut findings = token(&*forge, &tip.into(), policy)?;
    findings.extend(unpushed(&remote, policy, workflows));
    let (required, record) = match kind {
        ForgeKind::GitHub => (
            branches::required(&remote, workflows),
            branches::record(&remote, policy),
        ),
        ForgeKind::Gitea => {
            // Gitea answers this about another account only to an admin.
            let (owner, _) = repository.split_once('/').unwrap_or_default();
            if let Err(error) = forge.permission(&owner.into()) {
                findings.push(Finding::new(rules::DOCTOR_TOKEN, quoting(error)));
            }
            (gitea::required(&remote), gitea::record(&remote, policy))
        }
    };
    Ok(vec![
        checked(name(kind), summary, findings),
        attempt("required", required),
        attempt("record", record),
    ])
}

/// The repository to ask about, or why none is asked.
fn reachable(repo: &Repo, kind: ForgeKind, given: Option<&str>) -> Result<String, String> {
    if setting("github-token", "GITHUB_TOKEN")
        .or_else(|| setting("app-id", "YOKE_APP_ID"))
        .is_none()
    {
        return Err(match kind {
            ForgeKind::GitHub => "Run `GITHUB_TOKEN=$(gh auth token) yoke doctor`".into(),
            ForgeKind::Gitea => {
                "Set GITHUB_SERVER_URL to your Gitea's address, and GITHUB_TOKEN to the gate's token".into()
            }
        });
    }
    github::repository(repo, given)
}

/// Each read that the gate makes. A write cannot be tried without leaving a trace.
fn token(forge: &dyn Forge, tip: &CommitSha, policy: &Policy) -> Result<Vec<Finding>> {
    let prove = &policy.settings.prove;
    let mut refusals = vec![
        forge.find_pulls(&PullQuery::Closed(1)).err(),
        forge.statuses(tip).err(),
        forge.check_runs(tip).err(),
    ];
    if policy.source.has(&prove.path())? {
        refusals.push(forge.workflow_runs(&prove.workflow, tip).err());
    }
    for team in &policy.settings.approval.teams {
        refusals.push(forge.team(team).err());
    }
    let refusals = refusals.into_iter().flatten();
    Ok(refusals
        .map(|error| Finding::new(rules::DOCTOR_TOKEN, quoting(error)))
        .collect())
}

/// The gate goes by the default branch, and the other checks by the work tree.
fn unpushed(remote: &Remote, policy: &Policy, workflows: &[Workflow]) -> Vec<Finding> {
    let branch = &remote.branch;
    let mut paths: Vec<_> = workflows
        .iter()
        .map(|workflow| workflow.path.clone())
        .collect();
    paths.extend([SETTINGS.to_owned(), binding_path()]);
    let mut findings = Vec::new();
    for path in paths {
        let finding = match (
            comparable(&policy.source, &path),
            comparable(&remote.files, &path),
        ) {
            (Ok(here), Ok(there)) if here == there => continue,
            (Err(error), _) | (_, Err(error)) => {
                Finding::new(rules::DOCTOR_UNPUSHED, quoting(error))
            }
            (_, Ok(None)) => {
                let message = message!(
                    "doctor-unpushed",
                    "this is not on `{branch}`, so it has no effect; commit it and get it there",
                    branch
                );
                Finding::new(rules::DOCTOR_UNPUSHED, message)
            }
            (_, Ok(Some(_))) => {
                let message = message!(
                    "doctor-other-version",
                    "`{branch}` has another version, which is the one that counts; push yours, or pull",
                    branch
                );
                Finding::new(rules::DOCTOR_UNPUSHED, message).with_severity(Severity::Warning)
            }
        };
        findings.push(finding.in_file(path));
    }
    findings
}

/// A file's text without carriage returns, which git may have added on checking out.
fn comparable(files: &Snapshot, path: &str) -> Result<Option<String>> {
    let bytes = files.bytes(path, MAX_FILE)?;
    Ok(bytes.map(|bytes| decode(&bytes).replace('\r', "")))
}
