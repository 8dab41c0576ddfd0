//! The trusted side of a change: the branches' tips, the policy and the trail.

use crate::settings;
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use yoke_core::change::{Oid, Repo};
use yoke_core::policy::gate::{STATE_BRANCH, StateFold, own_state_branch};
use yoke_core::policy::{Loader, Policy};
use yoke_plans::trail::Trail;

/// The tip of each branch that exists, by name.
pub type Tips = BTreeMap<String, Oid>;

/// The gate, the prove job and the local commands all load this, so they agree on the rules.
pub struct TrustedBase {
    repo: Repo,
    pub default_branch: String,
    /// The default branch itself, if the settings say so.
    pub state_branch: String,
    /// The branch that is read beside the default one.
    other_branch: String,
    pub state_fold: StateFold,
    /// Of the default branch, the state branch and the base, as far as they exist.
    pub tips: Tips,
    /// Whether the base's own policy applies.
    pub trusted: bool,
    pub policy: Policy,
    pub policy_commit: Oid,
}

impl TrustedBase {
    /// For a change into the branch `base`. `fetch` brings the named branches into `repo`.
    pub fn load(
        repo: &Repo,
        default_branch: &str,
        base: &str,
        loader: &Loader,
        fetch: impl Fn(&[&str]) -> Result<Tips>,
    ) -> Result<Self> {
        let mut tips = fetch(&[default_branch, base, STATE_BRANCH])?;
        let default_tip = *tips
            .get(default_branch)
            .with_context(|| format!("the default branch `{default_branch}` is gone"))?;
        let mut policy = Policy::load_leniently(&repo.snapshot(default_tip)?, loader)?;

        // Only the default branch says where the trail is and which branches are trusted, since
        // anyone who may push can make a base of their own.
        let state_branch = match &policy.settings.state_branch {
            Some(chosen) => chosen.clone(),
            None => find_own_state_branch(&tips, &fetch)?,
        };
        let state_fold = policy.state_fold()?;
        let trusted = policy.settings.trusts(default_branch, base)?;
        if state_branch != STATE_BRANCH {
            tips.extend(fetch(&[&state_branch])?);
        }

        // What waited there before the settings named the default branch still counts.
        let mut other_branch = state_branch.clone();
        if state_branch == default_branch {
            other_branch = find_own_state_branch(&tips, &fetch)?;
            tips.extend(fetch(&[&other_branch])?);
        }

        let mut policy_commit = default_tip;
        if trusted
            && let Some(&base_tip) = tips.get(base)
            && base_tip != default_tip
        {
            policy_commit = base_tip;
            policy = Policy::load_leniently(&repo.snapshot(base_tip)?, loader)?;
        }
        tracing::debug!(%policy_commit, state_branch, trusted, "read the policy");
        Ok(Self {
            repo: repo.clone(),
            default_branch: default_branch.to_owned(),
            state_branch,
            other_branch,
            state_fold,
            tips,
            trusted,
            policy,
            policy_commit,
        })
    }

    /// From the branches that a clone already has.
    pub fn in_clone(repo: &Repo, default_branch: &str, base: &str) -> Result<Self> {
        Self::load(repo, default_branch, base, &settings::offline(), |names| {
            local_tips(repo, names)
        })
    }

    /// With `commit` in the default branch's place, as `--base` asks.
    pub fn at(repo: &Repo, commit: Oid) -> Result<Self> {
        let name = commit.to_string();
        Self::load(repo, &name, &name, &settings::offline(), |names| {
            let mut tips = local_tips(repo, names)?;
            tips.insert(name.clone(), commit);
            Ok(tips)
        })
    }

    /// Uses Yoke's own state branch, whichever the settings name.
    pub fn use_own_state_branch(&mut self, fetch: impl Fn(&[&str]) -> Result<Tips>) -> Result<()> {
        self.state_branch = find_own_state_branch(&self.tips, &fetch)?;
        self.other_branch.clone_from(&self.state_branch);
        self.tips.extend(fetch(&[&self.state_branch])?);
        Ok(())
    }

    pub fn tip(&self, branch: &str) -> Result<Oid> {
        let tip = self.tips.get(branch).copied();
        tip.with_context(|| format!("the branch `{branch}` is gone; choose another base"))
    }

    /// There is one trail, on the default branch and the state branch, whatever the base.
    pub fn trail(&self) -> Result<Trail> {
        let files = self.repo.snapshot(self.tip(&self.default_branch)?)?;
        let state = match self.tips.get(&self.other_branch) {
            Some(&tip) => Some(self.repo.snapshot(tip)?),
            None => None,
        };
        Trail::open(&self.policy, &files, state.as_ref())
    }
}

/// `tips` has the usual state branch, if that exists.
fn find_own_state_branch(tips: &Tips, fetch: impl Fn(&[&str]) -> Result<Tips>) -> Result<String> {
    let name = own_state_branch(|name| match name {
        STATE_BRANCH => Ok(tips.contains_key(name)),
        _ => Ok(fetch(&[name])?.contains_key(name)),
    })?;
    Ok(name.to_owned())
}

fn local_tips(repo: &Repo, names: &[&str]) -> Result<Tips> {
    let mut tips = Tips::new();
    for &name in names {
        if let Some(tip) = repo.branch_tip(name)? {
            tips.insert(name.to_owned(), tip);
        }
    }
    Ok(tips)
}
