//! Finds the pull requests that a change to an issue bears on.

use crate::observe::trusted_base;
use anyhow::Result;
use std::collections::BTreeSet;
use yoke_forge::{Forge, PullQuery};

/// The open ones whose record has this issue, or one that it blocks.
pub(super) fn pulls_of(forge: &dyn Forge, issue: u64) -> Result<Vec<u64>> {
    let default_branch = forge.default_branch()?;
    let trail = trusted_base(forge, &default_branch, &default_branch)?.trail()?;
    let id = format!("#{issue}");
    let mut recorded = BTreeSet::new();
    for (pull, version) in trail.issue_versions()? {
        if version.issue == issue
            || version.blockers.contains(&id)
            || version.closed_blockers.contains(&issue)
        {
            recorded.extend(pull);
        }
    }
    if recorded.is_empty() {
        return Ok(Vec::new());
    }
    let open = forge.find_pulls(&PullQuery::Open)?;
    let numbers = open.iter().map(|pull| pull.number);
    Ok(numbers.filter(|number| recorded.contains(number)).collect())
}
