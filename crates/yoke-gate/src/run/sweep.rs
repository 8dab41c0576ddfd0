//! Finds the pull requests that no event of their own will bring: those whose events were lost, and
//! those that a merge or a push bears on.

use crate::CONTEXT;
use crate::observe::trusted_base;
use crate::publish::record::fold_daily;
use anyhow::Result;
use jiff::Timestamp;
use std::collections::BTreeMap;
use yoke_checks::TrustedBase;
use yoke_checks::policy::holds_rules;
use yoke_core::domain::{CommitSha, PullRequest};
use yoke_forge::{Forge, PullQuery, state_commit};
use yoke_plans::trail::record::{self, Record};
use yoke_plans::trail::{Entry, Event, Trail};
use yoke_plans::work::Work;

/// How many of the last closed pull requests are looked at.
const CLOSED: usize = 100;
/// For a scheduled sweep. At ten requests each, a fifth of a token's hourly allowance.
pub(super) const MAX_PULLS: usize = 20;

pub(super) struct Sweep<'a> {
    forge: &'a dyn Forge,
    base: TrustedBase,
    trail: Trail,
    recorded: Recorded,
}

impl<'a> Sweep<'a> {
    pub(super) fn new(forge: &'a dyn Forge) -> Result<Self> {
        let default_branch = forge.default_branch()?;
        let base = trusted_base(forge, &default_branch, &default_branch)?;
        let trail = base.trail()?;
        Ok(Self {
            forge,
            recorded: Recorded::read(&trail)?,
            base,
            trail,
        })
    }

    /// What is due on the default branch: the day's fold, and a green that a dying run left there.
    pub(super) fn tend_default_branch(&self, open: &[PullRequest]) -> Result<()> {
        let tip = self.base.tip(&self.base.default_branch)?;
        state_commit::take_back_green(self.forge, &tip.into(), CONTEXT)?;
        fold_daily(self.forge, &self.base, &self.trail, open)
    }

    /// The closed ones whose end the record misses, the oldest first.
    pub(super) fn unrecorded(&self) -> Result<Vec<u64>> {
        let mut due = Vec::new();
        for pull in self
            .forge
            .find_pulls(&PullQuery::Closed(CLOSED))?
            .iter()
            .rev()
        {
            if self.recorded.misses_end_of(pull) {
                due.push(pull.number);
            }
        }
        Ok(due)
    }

    pub(super) fn has_merge_of(&self, pull: &PullRequest) -> bool {
        let last = self.recorded.last_line(pull);
        last.is_some_and(|line| matches!(line.event, Event::Merge { .. }) && line.head == pull.head)
    }

    /// Those whose head the record has not seen, then the others, from a different one each hour.
    pub(super) fn in_turn(&self, open: &[PullRequest]) -> Vec<u64> {
        let (mut due, mut seen) = (Vec::new(), Vec::new());
        for pull in open {
            if self.recorded.has_head_of(pull) {
                seen.push(pull.number);
            } else {
                due.push(pull.number);
            }
        }
        if !seen.is_empty() {
            let hour = usize::try_from(self.forge.now().as_second() / 3600).unwrap_or(0);
            let turn = hour * MAX_PULLS % seen.len();
            seen.rotate_left(turn);
        }
        due.extend(seen);
        due
    }

    /// Whether a push to the default branch can change verdicts. In doubt it can.
    pub(super) fn is_called_for(&self, before: Option<&CommitSha>, after: &CommitSha) -> bool {
        let Some(before) = before else {
            return true;
        };
        self.changes_policy_or_plans(before, after)
            .unwrap_or_else(|error| {
                tracing::warn!("cannot tell what the push changed: {error:#}");
                true
            })
    }

    fn changes_policy_or_plans(&self, before: &CommitSha, after: &CommitSha) -> Result<bool> {
        let (before, after) = (before.oid()?, after.oid()?);
        self.forge.fetch_range(None, before, after)?;
        let repo = self.forge.repo();
        let work = Work::load(self.trail.view(), &self.base.policy)?;
        let (mut changes_plans, mut is_fold) = (false, false);
        for delta in repo.deltas(Some(before), after)? {
            for entry in delta.old.iter().chain(&delta.new) {
                let path = entry.path.as_str();
                if holds_rules(path) {
                    return Ok(true);
                }
                changes_plans |= work.is_plan_file(path);
                is_fold |= path.starts_with(record::FOLDER);
            }
        }
        // A fold only brings over what every run has seen already. An App's commit starts this job.
        let is_one_commit = repo.commit(after)?.parents == [before];
        Ok(changes_plans && !(is_fold && is_one_commit))
    }
}

/// Those among `open` that share `item`, need it, or have a finding that names it, as one about a
/// file in its scope does.
pub(super) fn bound_up_with(
    item: &str,
    base: &TrustedBase,
    trail: &Trail,
    open: &[PullRequest],
) -> Result<Vec<u64>> {
    let mut numbers = Vec::new();
    if open.is_empty() {
        return Ok(numbers);
    }
    let recorded = Recorded::read(trail)?;
    let work = Work::load(trail.view(), &base.policy)?;
    for pull in open {
        let Some((own, last)) = recorded.last_lines.get(&pull.number) else {
            continue;
        };
        let needs_it = work
            .get(own)
            .is_some_and(|own| own.needs.iter().any(|need| need == item));
        let names_it = match &last.event {
            Event::Verdict { findings, .. } => findings.iter().any(|it| it.message.contains(item)),
            _ => false,
        };
        if own == item || needs_it || names_it {
            numbers.push(pull.number);
        }
    }
    Ok(numbers)
}

struct Recorded {
    /// By pull request, the last line that says where it was, with its record's id.
    last_lines: BTreeMap<u64, (String, Entry)>,
    /// The time of the first such line.
    since: Option<Timestamp>,
}

impl Recorded {
    fn read(trail: &Trail) -> Result<Self> {
        let mut lines = Vec::new();
        for path in record::paths(trail.view())? {
            let record = Record::read(trail.view(), &path)?;
            for entry in record.entries(record::is_brief)? {
                if matches!(
                    entry.event,
                    Event::Verdict { .. }
                        | Event::Hold { .. }
                        | Event::Merge { .. }
                        | Event::Closed
                ) {
                    lines.push((record.id(), entry));
                }
            }
        }
        lines.sort_by_key(|(_, entry)| entry.at);
        let mut recorded = Self {
            last_lines: BTreeMap::new(),
            since: lines.first().map(|(_, entry)| entry.at),
        };
        for (id, entry) in lines {
            if let Some(number) = entry.pr {
                recorded.last_lines.insert(number, (id, entry));
            }
        }
        Ok(recorded)
    }

    fn last_line(&self, pull: &PullRequest) -> Option<&Entry> {
        self.last_lines.get(&pull.number).map(|(_, entry)| entry)
    }

    fn misses_end_of(&self, pull: &PullRequest) -> bool {
        let delivered_at = match &pull.merge {
            Some(merge) if pull.target() == pull.default_branch => Some(merge.at),
            _ => None,
        };
        match self.last_line(pull).map(|entry| &entry.event) {
            Some(Event::Merge { .. }) => false,
            Some(Event::Closed) => delivered_at.is_some(),
            Some(_) => true,
            // What merged before Yoke was installed bypassed nothing.
            None => self.since.is_some() && delivered_at >= self.since,
        }
    }

    fn has_head_of(&self, pull: &PullRequest) -> bool {
        let last = self.last_line(pull);
        last.is_some_and(|entry| entry.head == pull.head && entry.event != Event::Closed)
    }
}
