//! Finds the pull requests whose events were lost, within a cap that spares the token.

use crate::observe::trusted_base;
use anyhow::Result;
use jiff::Timestamp;
use std::collections::BTreeMap;
use yoke_core::domain::PullRequest;
use yoke_forge::{Forge, PullQuery};
use yoke_plans::trail::record::{self, Record};
use yoke_plans::trail::{Entry, Event, Trail};

/// How many of the last closed pull requests are looked at.
const CLOSED: usize = 100;
/// At ten requests each, a fifth of a token's hourly allowance.
const MAX_PULLS: usize = 20;

/// Closed ones that the record misses, then open ones whose head it has not seen. The other open
/// ones fill the cap, a different share each hour.
pub(super) fn due(forge: &dyn Forge) -> Result<Vec<u64>> {
    let default_branch = forge.default_branch()?;
    let trail = trusted_base(forge, &default_branch, &default_branch)?.trail()?;
    let recorded = Recorded::read(&trail)?;

    let mut due = Vec::new();
    for pull in forge.find_pulls(&PullQuery::Closed(CLOSED))?.iter().rev() {
        if recorded.misses_end_of(pull, &default_branch) {
            due.push(pull.number);
        }
    }
    let mut seen = Vec::new();
    for pull in forge.find_pulls(&PullQuery::Open)? {
        if recorded.has_head_of(&pull) {
            seen.push(pull.number);
        } else {
            due.push(pull.number);
        }
    }
    if !seen.is_empty() {
        let hour = usize::try_from(forge.now().as_second() / 3600).unwrap_or(0);
        let turn = hour * MAX_PULLS % seen.len();
        seen.rotate_left(turn);
    }
    due.extend(seen);
    due.truncate(MAX_PULLS);
    Ok(due)
}

struct Recorded {
    /// By pull request, the last line that says where it was.
    last_lines: BTreeMap<u64, Entry>,
    /// The time of the first such line.
    since: Option<Timestamp>,
}

impl Recorded {
    fn read(trail: &Trail) -> Result<Self> {
        let mut lines = Vec::new();
        for path in record::paths(trail.view())? {
            lines.extend(Record::read(trail.view(), &path)?.entries(|_| true)?);
        }
        lines.retain(|entry| {
            matches!(
                entry.event,
                Event::Verdict { .. } | Event::Hold { .. } | Event::Merge { .. } | Event::Closed
            )
        });
        lines.sort_by_key(|entry| entry.at);
        let mut recorded = Self {
            last_lines: BTreeMap::new(),
            since: lines.first().map(|entry| entry.at),
        };
        for entry in lines {
            if let Some(number) = entry.pr {
                recorded.last_lines.insert(number, entry);
            }
        }
        Ok(recorded)
    }

    fn misses_end_of(&self, pull: &PullRequest, default_branch: &str) -> bool {
        let delivered_at = match &pull.merge {
            Some(merge) if pull.base == default_branch => Some(merge.at),
            _ => None,
        };
        match self.last_lines.get(&pull.number).map(|entry| &entry.event) {
            Some(Event::Merge { .. }) => false,
            Some(Event::Closed) => delivered_at.is_some(),
            Some(_) => true,
            // What merged before Yoke was installed bypassed nothing.
            None => self.since.is_some() && delivered_at >= self.since,
        }
    }

    fn has_head_of(&self, pull: &PullRequest) -> bool {
        let last = self.last_lines.get(&pull.number);
        last.is_some_and(|entry| entry.head == pull.head && entry.event != Event::Closed)
    }
}
