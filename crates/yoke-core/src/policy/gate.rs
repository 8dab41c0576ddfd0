//! The settings of the gate itself: its mode, who must approve, and where evidence comes from.

use super::unattended::{self, UnattendedRule};
use super::{Policy, SETTINGS, Settings, globs::Globs};
use crate::change::{Oid, Repo, Snapshot};
use crate::input::{self, InputError};
use anyhow::Result;
use lazy_regex::regex_is_match;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Holds the record until the default branch takes it.
pub const STATE_BRANCH: &str = "yoke/state";
/// Takes the place of [`STATE_BRANCH`] beside a branch called `yoke`: git cannot have those two.
pub const SPARE_STATE_BRANCH: &str = "yoke.state";

/// How often the record is brought to the default branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum StateFold {
    Merge,
    Daily,
    Never,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    #[default]
    Enforce,
    Advisory,
}

/// Who must approve.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Approval {
    /// `on-risk` lets a low-risk change with no warning pass without a person.
    pub required: Required,
    /// How many people must approve.
    #[schemars(range(min = 1))]
    pub count: usize,
    /// If this or `teams` is set, only these logins may approve, waive or reopen.
    pub people: Vec<String>,
    /// Teams, as `org/slug`, whose members count like `people`. Reading them needs App credentials.
    pub teams: Vec<String>,
    /// Whether each changed file needs the approval of one of its owners in CODEOWNERS.
    pub codeowners: bool,
    /// The permission with which authors may approve, waive, reopen or override their own work.
    pub author: Author,
    /// Rules for merging with no person. One that applies is enough.
    pub unattended: Vec<UnattendedRule>,
}

impl Default for Approval {
    fn default() -> Self {
        Self {
            required: Required::Always,
            count: 1,
            people: Vec::new(),
            teams: Vec::new(),
            codeowners: false,
            author: Author::Never,
            unattended: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Required {
    Always,
    OnRisk,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Author {
    Never,
    Admin,
    Write,
}

/// Who hears of an escalation.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Escalation {
    /// Logins, and teams as `org/slug`, to mention once for each escalation.
    pub mention: Vec<String>,
    /// A label that the pull request has for as long as it is escalated.
    pub label: Option<String>,
}

/// Where evidence comes from.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Prove {
    /// The file, in `.github/workflows/`, of the only workflow whose evidence counts.
    pub workflow: String,
    /// Whether a change that needs evidence stays pending without it, even where that workflow does not exist.
    pub required: bool,
}

impl Default for Prove {
    fn default() -> Self {
        Self {
            workflow: "yoke-prove.yml".into(),
            required: false,
        }
    }
}

impl Prove {
    pub fn path(&self) -> String {
        format!(".github/workflows/{}", self.workflow)
    }
}

impl Settings {
    /// Whether a pull request into `base` is judged by that branch's own policy. `self` is the default branch's.
    pub fn trusts(&self, default_branch: &str, base: &str) -> Result<bool, InputError> {
        Ok(base == default_branch || Globs::new(SETTINGS, &self.branches)?.matches(base))
    }

    pub fn state_branch(&self) -> &str {
        self.state_branch.as_deref().unwrap_or(STATE_BRANCH)
    }

    /// Like [`Self::state_branch`], but the spare one where this clone's branches call for it.
    pub fn state_branch_in(&self, repo: &Repo) -> Result<&str> {
        match &self.state_branch {
            Some(chosen) => Ok(chosen),
            None => own_state_branch(|name| Ok(repo.branch_tip(name)?.is_some())),
        }
    }

    pub fn state_tip(&self, repo: &Repo) -> Result<Option<Oid>> {
        repo.branch_tip(self.state_branch_in(repo)?)
    }
}

/// The state branch where the settings name none. `exists` says whether there is such a branch.
pub fn own_state_branch(mut exists: impl FnMut(&str) -> Result<bool>) -> Result<&'static str> {
    if !exists(STATE_BRANCH)? && (exists(SPARE_STATE_BRANCH)? || exists("yoke")?) {
        return Ok(SPARE_STATE_BRANCH);
    }
    Ok(STATE_BRANCH)
}

impl Policy {
    /// Unasked, Yoke writes to no default branch that lacks its folder, or whose team has sent the
    /// record elsewhere, or may have in settings that cannot be read.
    pub fn state_fold(&self) -> Result<StateFold> {
        if let Some(chosen) = self.settings.state_fold {
            return Ok(chosen);
        }
        if self.settings.state_branch.is_some()
            || self.broken.iter().any(|file| file.path == SETTINGS)
            || !self.source.has(".cloverleaf")?
        {
            return Ok(StateFold::Never);
        }
        Ok(StateFold::Merge)
    }
}

/// The `state-branch` line of a settings file that does not parse, so that the trail is still found.
pub(super) fn salvage_state_branch(source: &Snapshot) -> Option<String> {
    let text = source.text(SETTINGS).ok()??;
    let line = text
        .lines()
        .find(|line| line.starts_with("state-branch:"))?;
    input::yaml::<Settings>(SETTINGS, line)
        .ok()
        .filter(|settings| validate(settings).is_ok())?
        .state_branch
}

/// The rules that the types cannot state.
pub(super) fn validate(settings: &Settings) -> Result<(), InputError> {
    Globs::new(SETTINGS, &settings.branches)?;
    unattended::validate(&settings.approval.unattended)?;
    for name in &settings.escalation.mention {
        if !regex_is_match!(r"^@?[A-Za-z0-9][A-Za-z0-9._-]*(/[A-Za-z0-9._-]+)?$", name) {
            let problem = "`escalation.mention` takes logins, and teams as `org/slug`";
            return Err(InputError::new(SETTINGS, None, problem).caused_by(name));
        }
    }
    if settings.approval.count == 0 {
        return refuse(
            "`approval.count` is 0; use 1 or more, or `approval.required: on-risk`".into(),
        );
    }
    if let Some(team) = settings
        .approval
        .teams
        .iter()
        .find(|team| team.split('/').count() != 2)
    {
        return refuse(format!(
            "`approval.teams` holds `{team}`; write a team as `org/slug`"
        ));
    }
    if settings.prove.workflow.is_empty() || settings.prove.workflow.contains('/') {
        return refuse(
            "`prove.workflow` is not a file name; give the name alone, such as `yoke-prove.yml`"
                .into(),
        );
    }
    let branch = settings.state_branch();
    if branch.contains('\0') || !git2::Reference::is_valid_name(&format!("refs/heads/{branch}")) {
        return refuse(format!(
            "`state-branch` is `{branch}`, which git does not allow; choose another name"
        ));
    }
    Ok(())
}

fn refuse(problem: String) -> Result<(), InputError> {
    Err(InputError::new(SETTINGS, None, problem))
}
