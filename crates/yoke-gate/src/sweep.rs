//! Finds the pull requests whose events were lost, within a cap that spares the token.

use super::ground::Ground;
use anyhow::Result;
use std::collections::BTreeMap;
use yoke_core::domain::PullRequest;
use yoke_forge::{Forge, PullQuery};
use yoke_plans::trail::record::{self, Record};
use yoke_plans::trail::{Entry, Event, Trail};

/// How many of the last closed pull requests are looked at.
const CLOSED: usize = 100;
/// At ten requests each, a fifth of a token's hourly allowance.
const MAX_PULLS: usize = 20;

/// Closed ones that the record misses, then open ones whose head it has not seen. The
/// other open ones fill the cap, a different share each hour.
pub(crate) fn due(forge: &dyn Forge) -> Result<Vec<u64>> {
    let default_branch = forge.default_branch()?;
    let trail = Ground::load(forge, &default_branch, &default_branch)?.trail(forge)?;
    let (last_lines, first_time) = survey(&trail)?;

    let missed = |pull: &&PullRequest| match last_lines.get(&pull.number).map(|entry| &entry.event)
    {
        Some(Event::Merge { .. }) => false,
        Some(Event::Closed) => pull.merge.is_some() && pull.base == default_branch,
        Some(_) => true,
        // What merged before Yoke was installed bypassed nothing.
        None => {
            pull.base == default_branch
                && pull
                    .merge
                    .as_ref()
                    .zip(first_time)
                    .is_some_and(|(merge, first)| merge.at >= first)
        }
    };
    let closed = forge.find_pulls(&PullQuery::Closed(CLOSED))?;
    let open = forge.find_pulls(&PullQuery::Open)?;
    let seen = |pull: &&PullRequest| {
        last_lines
            .get(&pull.number)
            .is_some_and(|entry| entry.head == pull.head && entry.event != Event::Closed)
    };
    let (mut seen, unseen): (Vec<_>, Vec<_>) = open.iter().partition(seen);
    let hour = usize::try_from(forge.now().as_second() / 3600).unwrap_or(0);
    let turn = (hour * MAX_PULLS).checked_rem(seen.len()).unwrap_or(0);
    seen.rotate_left(turn);
    let due = closed.iter().rev().filter(missed).chain(unseen).chain(seen);
    Ok(due.map(|pull| pull.number).take(MAX_PULLS).collect())
}

/// Each pull request's last line that states where it stood, and the time of the trail's first line.
fn survey(trail: &Trail) -> Result<(BTreeMap<u64, Entry>, Option<jiff::Timestamp>)> {
    let mut lines = Vec::new();
    for path in record::paths(trail.view())? {
        let states = |entry: &Entry| {
            matches!(
                entry.event,
                Event::Verdict { .. } | Event::Hold { .. } | Event::Merge { .. } | Event::Closed
            )
        };
        lines.extend(
            Record::read(trail.view(), &path)?
                .entries(|_| true)?
                .into_iter()
                .filter(states),
        );
    }
    lines.sort_by_key(|entry| entry.at);
    let first_time = lines.first().map(|entry| entry.at);
    Ok((
        lines
            .into_iter()
            .filter_map(|entry| Some((entry.pr?, entry)))
            .collect(),
        first_time,
    ))
}
