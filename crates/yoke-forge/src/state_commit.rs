//! A commit of the record to a default branch whose protection asks for Yoke's status.
//!
//! The commit is given that status to get in, and loses it again: a pull request from the default
//! branch could otherwise merge on it.

use super::{Committed, Forge, NewCommit, Status, StatusState};
use anyhow::Result;
use yoke_core::domain::CommitSha;

const ADMITTED: &str = "Yoke's own record";
/// What `yoke state fold` of an earlier release said.
const ADMITTED_FOLD: &str = "Yoke's own trail";

/// `context` is the status's name.
pub fn commit(forge: &dyn Forge, new: &NewCommit, context: &str) -> Result<Committed> {
    let required = forge.branch_rules(new.branch)?.required_statuses;
    if !required
        .iter()
        .any(|name| name.eq_ignore_ascii_case(context))
    {
        return forge.commit(new);
    }
    let green = status(context, StatusState::Success, ADMITTED);
    let outcome = forge.commit(&NewCommit {
        status: Some(&green),
        ..*new
    })?;
    if let Committed::Done(id) = outcome {
        take_back_green(forge, &id.into(), context)?;
    }
    Ok(outcome)
}

/// Leaves alone any status but the one that let the commit in.
pub fn take_back_green(forge: &dyn Forge, commit: &CommitSha, context: &str) -> Result<()> {
    for posted in forge.statuses(commit)? {
        if posted.context == context
            && posted.state == StatusState::Success
            && [ADMITTED, ADMITTED_FOLD].contains(&posted.description.as_str())
        {
            let text = "Yoke's own record; it is judged only in a pull request";
            forge.set_status(commit, &status(context, StatusState::Pending, text))?;
        }
    }
    Ok(())
}

fn status(context: &str, state: StatusState, description: &str) -> Status {
    Status {
        context: context.to_owned(),
        state,
        description: description.to_owned(),
        url: None,
    }
}
