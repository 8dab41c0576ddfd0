//! Writes a run's lines to the trail in one commit, and chooses the branch that takes it.

use super::fold;
use crate::CONTEXT;
use crate::observe::{Attempt, trusted_base_of};
use anyhow::{Result, bail};
use yoke_checks::TrustedBase;
use yoke_checks::cloverleaf::carries_events;
use yoke_core::change::Oid;
use yoke_core::domain::PullRequest;
use yoke_core::domain::text::one_line;
use yoke_forge::{Committed, Forge, NewCommit, state_commit};
use yoke_plans::source::cloverleaf::ItemKind;
use yoke_plans::trail::history::is_history;
use yoke_plans::trail::{Entry, Event, RecordedCommand, Trail, Update, record};
use yoke_plans::work::{Work, Writes};

const FOLDER: &str = ".cloverleaf/";

pub(crate) enum Saved {
    Nothing,
    Raced,
    Commit {
        branch: String,
        id: Oid,
        /// Why the default branch did not take it, if it should have.
        obstacle: Option<String>,
    },
}

/// `others` are the other open pull requests.
pub(crate) fn save(
    forge: &dyn Forge,
    base: &TrustedBase,
    attempt: &Attempt,
    others: &[PullRequest],
) -> Result<Saved> {
    let lines = attempt.new_lines();
    let Some(last) = lines.last() else {
        return Ok(Saved::Nothing);
    };
    let mut files = files_for(&lines, base, attempt)?;
    let pull = &attempt.facts.pull;
    let is_merge = matches!(last.event, Event::Merge { .. });
    let record = one_line(&attempt.facts.record());
    let mut message = format!("cloverleaf: {record} {}", subject(last));

    let mut obstacle = None;
    if is_merge
        && base.state_branch != base.default_branch
        && fold::is_due(
            forge,
            base,
            &attempt.trail,
            pull.target() == base.default_branch,
        )?
    {
        obstacle = fold::obstacle(forge, base, others)?;
        if obstacle.is_none() {
            let all = fold::files(base, &attempt.trail, others, &files)?;
            let branch = base.default_branch.clone();
            match commit(forge, base, &branch, &message, &all)? {
                Committed::Done(id) => {
                    return Ok(Saved::Commit {
                        branch,
                        id,
                        obstacle,
                    });
                }
                Committed::Raced => return Ok(Saved::Raced),
                Committed::Refused(why) => {
                    obstacle = Some(format!("it refused the commit ({why})"))
                }
            }
        }
    }

    let branch = base.state_branch.clone();
    let is_default = branch == base.default_branch;
    if is_default {
        // These lines build on what an earlier state branch still holds.
        let mut all = attempt.trail.unfolded();
        all.extend(files);
        files = all;
    } else {
        // Completion flags in other files belong to the default branch alone.
        files.retain(|path, _| path.starts_with(FOLDER));
    }
    // A release is often tagged just after a merge, and this mark would silence the tag.
    if !(is_default && is_merge) {
        message += " [skip ci]";
    }
    match commit(forge, base, &branch, &message, &files)? {
        Committed::Done(id) => Ok(Saved::Commit {
            branch,
            id,
            obstacle,
        }),
        Committed::Raced => Ok(Saved::Raced),
        Committed::Refused(why) if is_default => bail!(
            "`{branch}` refused the commit ({why}); let Yoke's App bypass its rules, or change `state-branch`"
        ),
        Committed::Refused(why) => {
            bail!("`{branch}` refused the commit ({why}); let Yoke push to that branch")
        }
    }
}

/// Makes the day's commit to the default branch, if one is due and no merge has made it. What
/// cannot go now waits for the next sweep.
pub(crate) fn fold_daily(
    forge: &dyn Forge,
    base: &TrustedBase,
    trail: &Trail,
    open: &[PullRequest],
) -> Result<()> {
    if !fold::is_due(forge, base, trail, false)? || fold::obstacle(forge, base, open)?.is_some() {
        return Ok(());
    }
    let files = fold::files(base, trail, open, &Writes::new())?;
    let message = "cloverleaf: the day's record";
    let outcome = commit(forge, base, &base.default_branch, message, &files)?;
    tracing::info!(?outcome, "made the day's fold");
    Ok(())
}

/// Moves `base` and `attempt` to the branches' present tips, if all that those gained is the
/// progress of other work. False if this run must read and decide again.
pub(crate) fn catch_up(
    forge: &dyn Forge,
    base: &mut TrustedBase,
    attempt: &mut Attempt,
) -> Result<bool> {
    let pull = &attempt.facts.pull;
    let newer = trusted_base_of(forge, pull)?;
    if !gained_only_other_work(forge, base, &newer, &attempt.facts.record())? {
        return Ok(false);
    }
    // Another record can gain a line that binds this pull request, such as an escalation.
    let trail = newer.trail()?;
    if trail.history(Some(pull.number))?.len() != attempt.recorded {
        return Ok(false);
    }
    *base = newer;
    attempt.trail = trail;
    Ok(true)
}

fn gained_only_other_work(
    forge: &dyn Forge,
    base: &TrustedBase,
    newer: &TrustedBase,
    own_record: &str,
) -> Result<bool> {
    if base.tips.keys().any(|old| !newer.tips.contains_key(old)) {
        return Ok(false);
    }
    for (branch, tip) in &newer.tips {
        let old = base.tips.get(branch).copied();
        for delta in forge.repo().deltas(old, *tip)? {
            let mut sides = delta.old.iter().chain(&delta.new);
            if !sides.all(|entry| is_progress_of_other_work(&entry.path, own_record)) {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// Whether the default branch or the state branch has left the tip in `base`. Asking git costs
/// none of the token's allowance.
pub(crate) fn has_moved(forge: &dyn Forge, base: &TrustedBase) -> Result<bool> {
    let branches = [base.default_branch.as_str(), base.state_branch.as_str()];
    let tips = forge.fetch_branches(&branches)?;
    Ok(branches
        .iter()
        .any(|branch| tips.get(*branch) != base.tips.get(*branch)))
}

fn is_progress_of_other_work(path: &str, own_record: &str) -> bool {
    if path == record::path(own_record) || path == ItemKind::Task.path(own_record) {
        return false;
    }
    is_history(path) || matches!(ItemKind::of_path(path), Some((ItemKind::Task, _)))
}

fn files_for(lines: &[Entry], base: &TrustedBase, attempt: &Attempt) -> Result<Writes> {
    let facts = &attempt.facts;
    // The input's copy of the item already has this run's scope extension.
    let work = match &attempt.input {
        Some(input) => &input.work,
        None => &Work::load(attempt.trail.view(), &base.policy)?,
    };
    let update = Update {
        record: &facts.record(),
        item: facts.task.as_ref().and_then(|id| work.get(id)),
        entries: lines,
        carries_events: facts.pull.open && attempt.input.as_ref().is_some_and(carries_events),
    };
    let mut files = attempt.trail.writes(&base.policy, &update)?;
    files.extend(attempt.baselines.clone());
    Ok(files)
}

fn commit(
    forge: &dyn Forge,
    base: &TrustedBase,
    branch: &str,
    message: &str,
    files: &Writes,
) -> Result<Committed> {
    // The swap guards one branch, and the decision rests on both. A lost swap also costs writes.
    if has_moved(forge, base)? {
        return Ok(Committed::Raced);
    }
    let parent = base.tips.get(branch).copied();
    let new = NewCommit {
        branch,
        parent,
        create: parent.is_none(),
        message,
        files,
        status: None,
    };
    if branch == base.default_branch {
        state_commit::commit(forge, &new, CONTEXT)
    } else {
        forge.commit(&new)
    }
}

/// It names no `#N`, which would link each state commit into the pull request.
fn subject(entry: &Entry) -> String {
    match &entry.event {
        Event::Verdict { verdict, .. } => format!("verdict {}", verdict.name()),
        Event::Hold { .. } => "on hold".into(),
        Event::Command {
            command: RecordedCommand::Approve,
            by,
            ..
        } => format!("approved by {by}"),
        Event::Command { by, .. } => format!("command by {by}"),
        Event::Merge { .. } => "merged".into(),
        Event::Closed => "closed".into(),
        _ => "recorded".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_other_works_records_and_tasks_are_its_progress() {
        let other = ".cloverleaf/yoke/DEMO-002.jsonl";
        assert!(is_progress_of_other_work(other, "DEMO-001"));
        assert!(!is_progress_of_other_work(other, "DEMO-002"));
        assert!(!is_progress_of_other_work(".yoke/gate.yaml", "DEMO-001"));
    }
}
