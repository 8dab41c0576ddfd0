//! Issues for the local commands, which read them from the forge of `origin` when they have a token.

use super::common::tell;
use anyhow::{Context, Result, bail};
use yoke_agents::project::Project;
use yoke_checks::CheckInput;
use yoke_core::change::Repo;
use yoke_core::domain::Account;
use yoke_core::domain::issue::{Edits, Issue};
use yoke_core::input::variable_value;
use yoke_core::output::text::{CAUTION, paint};
use yoke_core::policy::Policy;
use yoke_forge::{Forge, ForgeKind, Settings, github};
use yoke_gate::issues;
use yoke_plans::source::issues::{item, number_in};
use yoke_plans::trail::Trail;
use yoke_plans::work::WorkItem;

/// `None` if there is no token.
fn connect(repo: &Repo, policy: &Policy) -> Result<Option<Box<dyn Forge>>> {
    if variable_value("GITHUB_TOKEN").is_none() {
        return Ok(None);
    }
    let files = &policy.source;
    let kind = match variable_value("YOKE_FORGE").as_deref() {
        Some("gitea" | "forgejo") => ForgeKind::Gitea,
        Some("github") => ForgeKind::GitHub,
        Some(_) => bail!("YOKE_FORGE must be `github` or `gitea`"),
        None if files.has(".gitea/workflows")? || files.has(".forgejo/workflows")? => {
            ForgeKind::Gitea
        }
        None => ForgeKind::GitHub,
    };
    let repository = github::repository(repo, None).map_err(|remedy| {
        anyhow::Error::msg(remedy.replace("pass --repo", "set GITHUB_REPOSITORY"))
    })?;
    yoke_forge::connect(kind, &repository, Settings::ENVIRONMENT).map(Some)
}

/// With no token they stay unread, and the report says so.
pub(super) fn bind(input: &mut CheckInput) -> Result<()> {
    if input.needs_issues()
        && !input.binding.unread_issues.is_empty()
        && let Some(forge) = connect(&input.change.repo, &input.policy)?
    {
        issues::bind(input, &*forge).context("cannot read the issues that the change names")?;
    }
    Ok(())
}

/// The open issues that are plans and have criteria.
pub(super) fn planned(repo: &Repo, policy: &Policy, trail: &Trail) -> Result<Vec<WorkItem>> {
    let Some(forge) = connect(repo, policy)? else {
        let note = paint(CAUTION, "note");
        tell(&format!(
            "{note}: issues are left out; set GITHUB_TOKEN to list them.\n"
        ));
        return Ok(Vec::new());
    };
    let plans = issues::planned(policy, trail, &*forge)?;
    Ok(plans.iter().map(|issue| item(issue, policy)).collect())
}

/// If `id` is an issue's, brings its present text to the local forge, where agents find it.
pub(super) fn fetch(project: &Project, id: &str) -> Result<()> {
    let Some(number) = number_in(id) else {
        return Ok(());
    };
    let CheckInput { policy, trail, .. } = project.present()?;
    let settings = &policy.settings.work;
    if !settings.issues {
        bail!(
            "issues are no plans here; set `work.issues: true` in .yoke/gate.yaml, and commit that"
        );
    }
    let forge = connect(&project.repo, &policy)?;
    let forge = forge.context("reading an issue needs a token; set GITHUB_TOKEN")?;
    let issue = forge.issues(&[number], &settings.issue_label)?.pop();
    let issue = issue
        .with_context(|| format!("there is no issue #{number}; `yoke plan ready` lists them"))?;
    let voucher = match issues::standing_alone(&issue, &trail, &*forge)?.voucher {
        Ok(voucher) => voucher,
        Err(doubt) => bail!(
            "#{number} is no plan: {doubt}. A writer makes it one by putting the label `{}` on it",
            settings.issue_label
        ),
    };
    // The local forge knows nobody's permission, so the copy names only who stands behind it.
    project.forge.keep_issue(&Issue {
        author: Account::person(voucher),
        edits: Edits::Known {
            body: None,
            title: None,
        },
        label: None,
        ..issue
    })
}
