//! The trusted side of a run: the branches' tips, the policy and the trail.

use super::CONTEXT;
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use yoke_core::change::Oid;
use yoke_core::policy::Policy;
use yoke_core::policy::gate::STATE_BRANCH;
use yoke_forge::Forge;
use yoke_plans::trail::Trail;

pub(crate) struct Ground {
    pub default_branch: String,
    /// The default branch itself, if the settings say so.
    pub state_branch: String,
    /// Whether `state-branch` is set.
    pub state_branch_chosen: bool,
    /// Of the default branch, the state branch and the base, as far as they exist.
    pub tips: BTreeMap<String, Oid>,
    /// Whether the base's own policy applies.
    pub trusted: bool,
    pub policy: Policy,
    pub policy_commit: Oid,
}

impl Ground {
    pub(crate) fn load(forge: &dyn Forge, default_branch: &str, base: &str) -> Result<Self> {
        let mut tips = forge.fetch_branches(&[default_branch, base, STATE_BRANCH])?;
        let default_tip = *tips
            .get(default_branch)
            .with_context(|| format!("the default branch `{default_branch}` is gone"))?;
        let mut policy = Policy::load_leniently(&forge.repo().snapshot(default_tip)?)?;

        let state_branch = policy.settings.state_branch().to_owned();
        if state_branch != STATE_BRANCH {
            tips.extend(forge.fetch_branches(&[&state_branch])?);
        }
        let state_branch_chosen = policy.settings.state_branch.is_some();
        let trusted = policy.settings.trusts(default_branch, base)?;
        let policy_commit = tips
            .get(base)
            .copied()
            .filter(|_| trusted)
            .unwrap_or(default_tip);
        if policy_commit != default_tip {
            policy = Policy::load_leniently(&forge.repo().snapshot(policy_commit)?)?;
        }
        Ok(Self {
            default_branch: default_branch.to_owned(),
            state_branch,
            state_branch_chosen,
            tips,
            trusted,
            policy,
            policy_commit,
        })
    }

    pub(crate) fn tip(&self, branch: &str) -> Result<Oid> {
        self.tips
            .get(branch)
            .copied()
            .with_context(|| format!("the branch `{branch}` is gone; choose another base"))
    }

    /// There is one trail, on the default branch and the state branch, whatever the base.
    pub(crate) fn trail(&self, forge: &dyn Forge) -> Result<Trail> {
        let state = self
            .tips
            .get(&self.state_branch)
            .filter(|_| self.state_branch != self.default_branch);
        let state = state.map(|tip| forge.repo().snapshot(*tip)).transpose()?;
        Trail::open(
            &self.policy,
            &forge.repo().snapshot(self.tip(&self.default_branch)?)?,
            state.as_ref(),
        )
    }
}

/// The status's name. Another one for an untrusted base, so that retargeting carries no green along.
pub(crate) fn context(base: &str, trusted: bool) -> String {
    if trusted {
        CONTEXT.into()
    } else {
        format!("{CONTEXT} ({base})")
    }
}
