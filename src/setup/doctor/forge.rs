//! Reaches GitHub, and checks what the token may read and what the default branch holds.

use super::{attempt, branches, seen};
use crate::setup::workflows::Workflow;
use anyhow::{Context, Result};
use yoke_core::change::{Repo, Snapshot};
use yoke_core::domain::{CheckResult, Finding};
use yoke_core::input::{MAX_FILE, decode, setting};
use yoke_core::policy::tests::binding_path;
use yoke_core::policy::{Policy, SETTINGS};
use yoke_forge::{Forge, ForgeKind, PullQuery, Settings, github};

const NAME: &str = "github";

/// The default branch, as GitHub has it.
pub(super) struct Remote<'a> {
    pub forge: &'a dyn Forge,
    pub branch: String,
    pub files: Snapshot,
}

pub(super) fn examine(
    repo: &Repo,
    given: Option<&str>,
    policy: &Policy,
    workflows: &[Workflow],
) -> Vec<CheckResult> {
    let repository = match reachable(repo, given) {
        Ok(repository) => repository,
        Err(why) => {
            return vec![CheckResult::not_run(
                NAME,
                format!("the token and branch protection are unchecked. {why}"),
            )];
        }
    };
    let sections = || -> Result<Vec<CheckResult>> {
        let forge = yoke_forge::connect(ForgeKind::GitHub, &repository, Settings::ENVIRONMENT)?;
        let branch = forge.default_branch()?;
        let tips = forge.fetch_branches(&[&branch])?;
        let tip = *tips
            .get(&branch)
            .with_context(|| format!("{repository} has no commit yet; push one"))?;
        let remote = Remote {
            forge: &*forge,
            files: forge.repo().snapshot(tip)?,
            branch,
        };
        let findings = [
            token(&*forge, &tip.to_string(), policy),
            unpushed(&remote, policy, workflows),
        ]
        .concat();
        Ok(vec![
            seen(
                NAME,
                format!(
                    "the token reads {repository}, and `{}` has the gate's files",
                    remote.branch
                ),
                findings,
            ),
            attempt("required", branches::required(&remote, workflows)),
            attempt("record", branches::record(&remote, policy)),
        ])
    };
    sections().unwrap_or_else(|error| vec![attempt(NAME, Err(error))])
}

/// The repository to ask about, or why none is asked.
fn reachable(repo: &Repo, given: Option<&str>) -> Result<String, String> {
    if setting("github-token", "GITHUB_TOKEN")
        .or_else(|| setting("app-id", "YOKE_APP_ID"))
        .is_none()
    {
        return Err("Run `GITHUB_TOKEN=$(gh auth token) yoke doctor`".into());
    }
    github::repository(repo, given)
}

/// Each read that the gate makes. A write cannot be tried without leaving a trace.
fn token(forge: &dyn Forge, tip: &str, policy: &Policy) -> Vec<Finding> {
    let prove = &policy.settings.prove;
    let mut reads = vec![
        forge.find_pulls(&PullQuery::Closed(1)).map(drop),
        forge.statuses(tip).map(drop),
        forge.check_runs(tip).map(drop),
    ];
    reads.extend(
        policy
            .source
            .exists(&prove.path())
            .then(|| forge.workflow_runs(&prove.workflow, tip).map(drop)),
    );
    reads.extend(
        policy
            .settings
            .approval
            .teams
            .iter()
            .map(|team| forge.team(team).map(drop)),
    );
    reads
        .into_iter()
        .filter_map(Result::err)
        .map(|error| Finding::error("doctor/token", format!("{error:#}")))
        .collect()
}

/// The gate goes by the default branch, and the other checks by the work tree.
fn unpushed(
    Remote { branch, files, .. }: &Remote,
    policy: &Policy,
    workflows: &[Workflow],
) -> Vec<Finding> {
    // Git may have changed the line ends on checking out.
    let read = |files: &Snapshot, path: &str| {
        Some(decode(&files.bytes(path, MAX_FILE).ok()??).replace('\r', ""))
    };
    let paths = workflows
        .iter()
        .map(|workflow| workflow.path.clone())
        .chain([SETTINGS.to_owned(), binding_path()]);
    let differs = |path: String| {
        let finding = match (read(&policy.source, &path), read(files, &path)) {
            (here, there) if here == there => return None,
            (_, None) => Finding::error(
                "doctor/unpushed",
                format!(
                    "this is not on `{branch}`, so it has no effect; commit it and get it there"
                ),
            ),
            _ => Finding::warning(
                "doctor/unpushed",
                format!(
                    "`{branch}` has another version, which is the one that counts; push yours, or pull"
                ),
            ),
        };
        Some(finding.in_file(path))
    };
    paths.filter_map(differs).collect()
}
