//! Sums up the record for `yoke report`: what was stopped, what merged and how, and what it cost.

mod pull;
mod quieting;

use super::record::{self, Record};
use super::{Entry, Route};
use anyhow::Result;
use jiff::Timestamp;
use pull::PullHistory;
use serde::Serialize;
use std::collections::BTreeMap;
use yoke_core::change::Snapshot;

/// The author of the lines that name none.
pub const UNKNOWN: &str = "unknown";

#[derive(Default, Serialize)]
pub struct Statistics {
    /// `None` for the whole record.
    pub since: Option<Timestamp>,
    pub pull_requests: usize,
    /// The pull requests that were bounced or escalated at least once.
    pub stopped: usize,
    pub stopped_by_rule: Vec<RuleCount>,
    pub by_author: Vec<AuthorCount>,
    pub merged: Merged,
    pub waivers: Vec<Exception>,
    pub overrides: Vec<Exception>,
    /// The merges that the gate had not let through.
    pub bypasses: Vec<Exception>,
    /// From a pull request's first line to its first pass.
    pub time_to_green: Option<Spread>,
    /// From the pass of a change to its first approval.
    pub time_to_approval: Option<Spread>,
    pub tokens: u64,
    pub most_waived: Vec<quieting::Waived>,
    /// Records that could not be read, and that the figures lack.
    pub problems: Vec<String>,
}

#[derive(Serialize)]
pub struct RuleCount {
    pub rule: String,
    pub pull_requests: usize,
}

#[derive(Default, Serialize)]
pub struct AuthorCount {
    pub author: String,
    pub pull_requests: usize,
    pub stopped: usize,
}

#[derive(Default, Serialize)]
pub struct Merged {
    pub approved: usize,
    pub unattended: usize,
    pub overridden: usize,
    pub bypassed: usize,
}

/// A person's decision against the gate's.
#[derive(Clone, Serialize)]
pub struct Exception {
    pub at: Timestamp,
    pub pr: u64,
    pub title: Option<String>,
    pub by: String,
    /// The waived finding's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    pub reason: String,
}

#[derive(Serialize)]
pub struct Spread {
    pub count: usize,
    pub median_seconds: i64,
    /// Nine in ten took no longer.
    pub p90_seconds: i64,
}

impl Spread {
    fn of(mut seconds: Vec<i64>) -> Option<Self> {
        seconds.sort_unstable();
        let count = seconds.len();
        Some(Self {
            count,
            median_seconds: *seconds.get(count / 2)?,
            p90_seconds: seconds[(count * 9).div_ceil(10) - 1],
        })
    }
}

pub fn gather(files: &Snapshot, since: Option<Timestamp>) -> Result<Statistics> {
    let mut all = Statistics {
        since,
        ..Statistics::default()
    };
    let mut rules: BTreeMap<String, usize> = BTreeMap::new();
    let mut authors: BTreeMap<String, AuthorCount> = BTreeMap::new();
    let (mut to_green, mut to_approval) = (Vec::new(), Vec::new());
    for (number, history) in read_pulls(files, &mut all.problems)? {
        let Some(pull) = history.sum_up(number, since.unwrap_or(Timestamp::MIN)) else {
            continue;
        };
        let author = authors.entry(pull.author).or_default();
        author.pull_requests += 1;
        author.stopped += usize::from(pull.was_stopped);
        all.pull_requests += 1;
        all.stopped += usize::from(pull.was_stopped);
        for rule in pull.rules {
            *rules.entry(rule).or_default() += 1;
        }
        match pull.route {
            Some(Route::Approved) => all.merged.approved += 1,
            Some(Route::Unattended) => all.merged.unattended += 1,
            Some(Route::Overridden) => all.merged.overridden += 1,
            Some(Route::Bypassed) => all.merged.bypassed += 1,
            None => {}
        }
        all.waivers.extend(pull.waivers);
        all.overrides.extend(pull.overrides);
        all.bypasses.extend(pull.bypass);
        all.tokens = all.tokens.saturating_add(pull.tokens);
        to_green.extend(pull.seconds_to_green);
        to_approval.extend(pull.seconds_to_approval);
    }
    for (rule, pull_requests) in rules {
        all.stopped_by_rule.push(RuleCount {
            rule,
            pull_requests,
        });
    }
    for (author, count) in authors {
        all.by_author.push(AuthorCount { author, ..count });
    }
    all.stopped_by_rule
        .sort_by_key(|it| std::cmp::Reverse(it.pull_requests));
    all.by_author
        .sort_by_key(|it| std::cmp::Reverse((it.stopped, it.pull_requests)));
    for list in [&mut all.waivers, &mut all.overrides, &mut all.bypasses] {
        list.sort_by_key(|it| std::cmp::Reverse(it.at));
    }
    all.time_to_green = Spread::of(to_green);
    all.time_to_approval = Spread::of(to_approval);
    all.most_waived = quieting::most_waived(&all.waivers);
    Ok(all)
}

/// A pull request's lines may be in several records, if it was bound to another item on the way.
fn read_pulls(files: &Snapshot, problems: &mut Vec<String>) -> Result<BTreeMap<u64, PullHistory>> {
    let mut pulls: BTreeMap<u64, PullHistory> = BTreeMap::new();
    for path in record::paths(files)? {
        match read_record(files, &path) {
            Ok(entries) => {
                for entry in entries {
                    if let Some(number) = entry.pr {
                        pulls.entry(number).or_default().add(entry);
                    }
                }
            }
            Err(error) => problems.push(format!("{error:#}")),
        }
    }
    Ok(pulls)
}

fn read_record(files: &Snapshot, path: &str) -> Result<Vec<Entry>> {
    Ok(Record::read(files, path)?.entries(record::is_brief)?)
}
