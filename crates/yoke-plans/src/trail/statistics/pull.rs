//! One pull request's lines, cut down to what the report counts.

use super::{Exception, UNKNOWN};
use crate::trail::entry::About;
use crate::trail::{Entry, Event, RecordedCommand, Route};
use jiff::Timestamp;
use std::collections::{BTreeSet, HashMap};
use yoke_core::domain::{Fingerprint, Severity, Verdict};

#[derive(Default)]
pub(super) struct PullHistory {
    about: Option<(Timestamp, About)>,
    steps: Vec<(Timestamp, Step)>,
    /// The path of each finding, by its id, which is all that a waiver names.
    paths: HashMap<String, String>,
}

enum Step {
    Verdict {
        passed: bool,
        change: Fingerprint,
        /// Of the errors and blockers that stand.
        rules: Vec<String>,
        /// Spent on the pull request so far.
        tokens: u64,
    },
    Approval(Fingerprint),
    Waiver {
        by: String,
        finding: String,
        rule: String,
        reason: String,
    },
    Override {
        by: String,
        reason: String,
    },
    Merge {
        by: String,
        route: Route,
    },
    Other,
}

/// What happened to a pull request within the report's time.
#[derive(Default)]
pub(super) struct PullSummary {
    pub author: String,
    pub was_stopped: bool,
    pub rules: BTreeSet<String>,
    pub route: Option<Route>,
    pub waivers: Vec<Exception>,
    pub overrides: Vec<Exception>,
    pub bypass: Option<Exception>,
    pub tokens: u64,
    pub seconds_to_green: Option<i64>,
    pub seconds_to_approval: Option<i64>,
}

impl PullHistory {
    pub(super) fn add(&mut self, entry: Entry) {
        if let Some(about) = entry.pull
            && self.about.as_ref().is_none_or(|(at, _)| *at <= entry.at)
        {
            self.about = Some((entry.at, about));
        }
        let step = match entry.event {
            Event::Verdict {
                verdict,
                findings,
                tokens,
                ..
            } => {
                let mut rules = Vec::new();
                for finding in findings {
                    if finding.stands() && finding.severity > Severity::Warning {
                        rules.push(finding.rule);
                    }
                    if let Some(path) = finding.path {
                        self.paths.insert(finding.id, path);
                    }
                }
                Step::Verdict {
                    passed: verdict == Verdict::Pass,
                    change: entry.fingerprint,
                    rules,
                    tokens: tokens.total(),
                }
            }
            Event::Command { by, command, .. } => {
                let by = by.to_string();
                match command {
                    RecordedCommand::Approve => Step::Approval(entry.fingerprint),
                    RecordedCommand::Waive {
                        finding,
                        rule,
                        reason,
                    } => Step::Waiver {
                        by,
                        finding,
                        rule,
                        reason,
                    },
                    RecordedCommand::Override { reason } => Step::Override { by, reason },
                    _ => Step::Other,
                }
            }
            Event::Merge { by, route, .. } => Step::Merge {
                by: by.to_string(),
                route,
            },
            _ => Step::Other,
        };
        self.steps.push((entry.at, step));
    }

    /// `None` if nothing has happened to it `since`.
    pub(super) fn sum_up(mut self, number: u64, since: Timestamp) -> Option<PullSummary> {
        self.steps.sort_by_key(|(at, _)| *at);
        let (earlier, recent) = self
            .steps
            .split_at(self.steps.partition_point(|(at, _)| *at < since));
        if recent.is_empty() {
            return None;
        }
        let mut summary = PullSummary {
            author: match &self.about {
                Some((_, about)) if !about.author.as_str().is_empty() => about.author.to_string(),
                _ => UNKNOWN.to_owned(),
            },
            tokens: spent(&self.steps).saturating_sub(spent(earlier)),
            seconds_to_green: within(self.wait_for_green(), since),
            seconds_to_approval: within(self.wait_for_approval(), since),
            ..PullSummary::default()
        };
        for (at, step) in recent {
            match step {
                Step::Verdict {
                    passed: false,
                    rules,
                    ..
                } => {
                    summary.was_stopped = true;
                    summary.rules.extend(rules.iter().cloned());
                }
                Step::Waiver {
                    by,
                    finding,
                    rule,
                    reason,
                } => summary.waivers.push(Exception {
                    rule: Some(rule.clone()),
                    path: self.paths.get(finding).cloned(),
                    ..self.exception(number, *at, by, reason)
                }),
                Step::Override { by, reason } => {
                    summary
                        .overrides
                        .push(self.exception(number, *at, by, reason));
                }
                Step::Merge { by, route } => {
                    summary.route = Some(*route);
                    if *route == Route::Bypassed {
                        summary.bypass = Some(self.exception(number, *at, by, ""));
                    }
                }
                Step::Verdict { .. } | Step::Approval(_) | Step::Other => {}
            }
        }
        Some(summary)
    }

    fn exception(&self, pr: u64, at: Timestamp, by: &str, reason: &str) -> Exception {
        Exception {
            at,
            pr,
            title: self.about.as_ref().map(|(_, about)| about.title.clone()),
            by: by.to_owned(),
            rule: None,
            path: None,
            reason: reason.to_owned(),
        }
    }

    fn wait_for_green(&self) -> Option<(Timestamp, Timestamp)> {
        let mut steps = self.steps.iter();
        let (passed, _) =
            steps.find(|(_, step)| matches!(step, Step::Verdict { passed: true, .. }))?;
        Some((self.steps.first()?.0, *passed))
    }

    /// An approval that came before the pass kept nobody waiting, and is not counted.
    fn wait_for_approval(&self) -> Option<(Timestamp, Timestamp)> {
        let mut passes = HashMap::new();
        for (at, step) in &self.steps {
            match step {
                Step::Verdict {
                    passed: true,
                    change,
                    ..
                } => {
                    passes.entry(change).or_insert(*at);
                }
                Step::Approval(change) if passes.contains_key(change) => {
                    return Some((passes[change], *at));
                }
                _ => {}
            }
        }
        None
    }
}

/// The seconds of a wait that ended `since`.
fn within(wait: Option<(Timestamp, Timestamp)>, since: Timestamp) -> Option<i64> {
    let (start, end) = wait?;
    (end >= since).then(|| end.duration_since(start).as_secs())
}

fn spent(steps: &[(Timestamp, Step)]) -> u64 {
    let mut most = 0;
    for (_, step) in steps {
        if let Step::Verdict { tokens, .. } = step {
            most = most.max(*tokens);
        }
    }
    most
}
