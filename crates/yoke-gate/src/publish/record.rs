//! Writes a run's lines to the trail in one commit, and chooses the branch that takes it.

use super::status;
use crate::CONTEXT;
use crate::observe::{Attempt, trusted_base};
use anyhow::{Result, bail};
use yoke_checks::TrustedBase;
use yoke_checks::cloverleaf::carries_events;
use yoke_core::change::Oid;
use yoke_core::domain::text::one_line;
use yoke_forge::{Committed, Forge, NewCommit, StatusState};
use yoke_plans::source::cloverleaf::ItemKind;
use yoke_plans::trail::history::is_history;
use yoke_plans::trail::{Entry, Event, RecordedCommand, Update, record};
use yoke_plans::work::{Work, Writes};

const FOLDER: &str = ".cloverleaf";

/// Where a commit went: to the default branch, or to the state branch for one of these reasons.
/// The summary's marker stores the name.
#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Place {
    Default,
    Chosen,
    NoFolder,
    Queue,
    UpToDate,
    Refused,
}

impl Place {
    /// Why the trail is on the state branch, if it is.
    pub(super) fn reason(self) -> Option<&'static str> {
        Some(match self {
            Self::Default => return None,
            Self::Chosen => "`state-branch` says so",
            Self::NoFolder => "the default branch has no `.cloverleaf/`",
            Self::Queue => "each commit to the default branch would upset its merge queue",
            Self::UpToDate => {
                "each commit to the default branch would put every pull request out of date"
            }
            Self::Refused => "the default branch's protection refused the commit",
        })
    }
}

pub(crate) enum Saved {
    Nothing,
    Raced,
    Commit {
        branch: String,
        id: Oid,
        place: Place,
    },
}

pub(crate) fn save(forge: &dyn Forge, base: &TrustedBase, attempt: &Attempt) -> Result<Saved> {
    let lines = attempt.new_lines();
    let Some(last) = lines.last() else {
        return Ok(Saved::Nothing);
    };
    let mut files = files_for(&lines, base, attempt)?;
    let message = format!(
        "cloverleaf: {} {} [skip ci]",
        one_line(&attempt.facts.record()),
        subject(last)
    );

    let mut place = choose_place(forge, base, attempt)?;
    if place == Place::Default {
        // What waits on the state branch comes along.
        let mut all = attempt.trail.unfolded();
        all.extend(files.clone());
        let branch = base.default_branch.clone();
        match commit(forge, base, &branch, &message, &all)? {
            Committed::Done(id) => return Ok(Saved::Commit { branch, id, place }),
            Committed::Raced => return Ok(Saved::Raced),
            Committed::Refused(why) if base.state_branch == branch => bail!(
                "`{branch}` refused the commit ({why}); let Yoke's App bypass its rules, or change `state-branch`"
            ),
            Committed::Refused(_) => place = Place::Refused,
        }
    }
    // Completion flags in other files belong to the default branch alone.
    let folder = format!("{FOLDER}/");
    files.retain(|path, _| path.starts_with(&folder));
    let branch = base.state_branch.clone();
    match commit(forge, base, &branch, &message, &files)? {
        Committed::Done(id) => Ok(Saved::Commit { branch, id, place }),
        Committed::Raced => Ok(Saved::Raced),
        Committed::Refused(why) => {
            bail!("`{branch}` refused the commit ({why}); let Yoke push to that branch")
        }
    }
}

/// Moves `base` and `attempt` to the branches' present tips, if all that those gained is the
/// progress of other work. False if this run must read and decide again.
pub(crate) fn catch_up(
    forge: &dyn Forge,
    base: &mut TrustedBase,
    attempt: &mut Attempt,
) -> Result<bool> {
    let pull = &attempt.facts.pull;
    let newer = trusted_base(forge, &pull.default_branch, &pull.base)?;
    if base.tips.keys().any(|old| !newer.tips.contains_key(old)) {
        return Ok(false);
    }
    let own_record = attempt.facts.record();
    for (branch, tip) in &newer.tips {
        for delta in forge.repo().deltas(base.tips.get(branch).copied(), *tip)? {
            let mut sides = delta.old.iter().chain(&delta.new);
            if !sides.all(|entry| is_progress_of_other_work(&entry.path, &own_record)) {
                return Ok(false);
            }
        }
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

fn choose_place(forge: &dyn Forge, base: &TrustedBase, attempt: &Attempt) -> Result<Place> {
    if base.state_branch_chosen {
        if base.state_branch == base.default_branch {
            return Ok(Place::Default);
        }
        return Ok(Place::Chosen);
    }
    if !attempt.trail.base().has(FOLDER)? {
        return Ok(Place::NoFolder);
    }
    let rules = forge.branch_rules(&base.default_branch)?;
    Ok(if rules.merge_queue {
        Place::Queue
    } else if rules.up_to_date {
        Place::UpToDate
    } else {
        Place::Default
    })
}

fn commit(
    forge: &dyn Forge,
    base: &TrustedBase,
    branch: &str,
    message: &str,
    files: &Writes,
) -> Result<Committed> {
    let parent = base.tips.get(branch).copied();
    // Asking git costs none of the token's allowance, and a commit that loses the race costs four
    // writes.
    if forge.fetch_branches(&[branch])?.get(branch) != parent.as_ref() {
        return Ok(Committed::Raced);
    }
    // The default branch's protection asks for the status on every commit.
    let status = if branch == base.default_branch {
        Some(status::saying(
            CONTEXT,
            StatusState::Success,
            "Yoke's own record",
        ))
    } else {
        None
    };
    forge.commit(&NewCommit {
        branch,
        parent,
        create: parent.is_none(),
        message,
        files,
        status: status.as_ref(),
    })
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
    fn places_keep_the_names_that_summaries_store() {
        let stored = [
            ("default", Place::Default),
            ("chosen", Place::Chosen),
            ("no-folder", Place::NoFolder),
            ("queue", Place::Queue),
            ("up-to-date", Place::UpToDate),
            ("refused", Place::Refused),
        ];
        for (name, place) in stored {
            assert_eq!(name.parse(), Ok(place));
            assert_eq!(<&str>::from(place), name);
        }
    }

    #[test]
    fn only_other_works_records_and_tasks_are_its_progress() {
        let other = ".cloverleaf/yoke/DEMO-002.jsonl";
        assert!(is_progress_of_other_work(other, "DEMO-001"));
        assert!(!is_progress_of_other_work(other, "DEMO-002"));
        assert!(!is_progress_of_other_work(".yoke/gate.yaml", "DEMO-001"));
    }
}
