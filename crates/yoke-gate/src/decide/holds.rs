//! What outlives a push: escalations, rejections, and the waivers and reopenings that answer them.

use super::facts::{Facts, Spoken};
use jiff::Timestamp;
use std::collections::BTreeMap;
use yoke_core::domain::{CheckResult, Finding, Outcome, Severity, Verdict};
use yoke_plans::trail::{Entry, Event, RecordedCommand};

const ESCALATED: &str = "hold/escalated";
const REJECTED: &str = "hold/rejected";
const REVISE: &str = "hold/revise";

/// Whether a finding only repeats an earlier decision.
pub(crate) fn is_hold(finding: &Finding) -> bool {
    [ESCALATED, REJECTED, REVISE].contains(&finding.rule.as_str())
}

/// One cause of an escalation.
struct Cause {
    /// What a reopening lists to lift it: a blocker's id, a command's source, or `task/<id>`.
    key: String,
    at: Timestamp,
    story: String,
}

/// The causes in one line of any record.
fn causes(facts: &Facts, record: &str, entry: &Entry) -> Vec<Cause> {
    let here = entry.pr == Some(facts.pull.number);
    let same_change = !entry.fingerprint.is_empty() && entry.fingerprint == facts.fingerprint;
    let follows =
        |branch: &str| here || same_change || record == facts.record() || branch == facts.branch();
    let place = entry
        .pr
        .filter(|_| !here)
        .map_or(String::new(), |number| format!(" in pull request {number}"));
    match &entry.event {
        Event::Verdict {
            verdict: Verdict::Escalate,
            branch,
            findings,
            ..
        } if follows(branch) => {
            let blockers = findings.iter().filter(|found| {
                found.severity == Severity::Blocker && found.stands() && !is_hold(found)
            });
            let cause = |found: &Finding| {
                let file = found
                    .path
                    .as_ref()
                    .map_or(String::new(), |path| format!(" in `{path}`"));
                let story = format!(
                    "Escalated earlier{place} for `{}`{file}: {}",
                    found.rule, found.message
                );
                Cause {
                    key: found.id.clone(),
                    at: entry.at,
                    story,
                }
            };
            blockers.map(cause).collect()
        }
        Event::Command {
            by,
            source,
            said_at,
            command: RecordedCommand::Escalate { branch, reason },
            ..
        } if follows(branch) => {
            vec![Cause {
                key: source.clone(),
                at: *said_at,
                story: format!("`{by}` escalated this{place}: {reason}"),
            }]
        }
        _ => Vec::new(),
    }
}

/// The escalations that reach this pull request, by its item, branch or fingerprint, and still stand.
fn escalations(facts: &Facts) -> Vec<Cause> {
    let mut causes: Vec<_> = facts
        .history
        .iter()
        .flat_map(|(record, entry)| causes(facts, record, entry))
        .collect();
    let escalates = |entry: &Entry| {
        matches!(
            entry.event,
            Event::Verdict {
                verdict: Verdict::Escalate,
                ..
            } | Event::Command {
                command: RecordedCommand::Escalate { .. },
                ..
            }
        )
    };
    let task_key = format!("task/{}", facts.record());
    let own: Vec<_> = facts
        .history
        .iter()
        .filter(|(record, entry)| *record == facts.record() && escalates(entry))
        .collect();
    // Unless the record shows why the task was escalated, another tool did it.
    if facts.task_escalated
        && own
            .iter()
            .all(|(record, entry)| self::causes(facts, record, entry).is_empty())
    {
        causes.push(Cause {
            key: task_key,
            at: Timestamp::MIN,
            story: format!("`{}` is escalated.", facts.record()),
        });
    }
    let reopenings: Vec<_> = facts
        .history
        .iter()
        .filter_map(|(_, entry)| Spoken::of(entry))
        .collect();
    let lifted = |cause: &Cause| {
        reopenings.iter().any(|spoken| {
            // Here, the same blocker is the one that was seen, however often it was recorded since.
            let covers = spoken.entry.pr == Some(facts.pull.number) || spoken.at >= cause.at;
            covers && matches!(spoken.said, RecordedCommand::Reopen { findings, .. } if findings.contains(&cause.key))
        })
    };
    causes.retain(|cause| !lifted(cause));
    causes.sort_by(|a, b| (&a.key, a.at).cmp(&(&b.key, b.at)));
    causes.dedup_by(|later, first| later.key == first.key);
    causes
}

/// The rejections and requests to revise that still stand.
fn rejections(facts: &Facts) -> Vec<Spoken<'_>> {
    let mut standing: Vec<Spoken> = Vec::new();
    for spoken in facts.spoken() {
        match spoken.said {
            RecordedCommand::Reject { .. } => standing.push(spoken),
            RecordedCommand::Revise { .. } if spoken.entry.fingerprint == facts.fingerprint => {
                standing.push(spoken)
            }
            RecordedCommand::Approve => {
                standing.retain(|held| !held.by.eq_ignore_ascii_case(spoken.by))
            }
            RecordedCommand::Reopen { findings, .. } => {
                standing.retain(|held| findings.iter().all(|key| key != held.source))
            }
            _ => {}
        }
    }
    standing
}

/// What a reopening said at `time` lifts: only what its giver could have seen.
pub(crate) fn liftable(facts: &Facts, time: Timestamp) -> Result<Vec<String>, String> {
    let escalations = escalations(facts)
        .into_iter()
        .filter(|cause| cause.at <= time)
        .map(|cause| cause.key);
    let rejections = rejections(facts)
        .into_iter()
        .filter(|held| held.at <= time)
        .map(|held| held.source.to_owned());
    let keys: Vec<_> = escalations.chain(rejections).collect();
    if keys.is_empty() {
        return Err(
            "Nothing was escalated or rejected when you wrote this, so there is nothing to reopen."
                .into(),
        );
    }
    Ok(keys)
}

/// Who waived each finding, and who set aside each blocker, by id.
#[derive(Default)]
pub(crate) struct SetAside {
    waived: BTreeMap<String, String>,
    reopened: BTreeMap<String, String>,
}

impl SetAside {
    pub(crate) fn of(facts: &Facts) -> Self {
        let mut set_aside = Self::default();
        for spoken in facts.spoken() {
            match spoken.said {
                RecordedCommand::Waive { finding, .. } => drop(
                    set_aside
                        .waived
                        .insert(finding.clone(), spoken.by.to_owned()),
                ),
                RecordedCommand::Reopen { findings, .. } => set_aside
                    .reopened
                    .extend(findings.iter().map(|id| (id.clone(), spoken.by.to_owned()))),
                _ => {}
            }
        }
        set_aside
    }

    pub(crate) fn all(&self) -> BTreeMap<String, String> {
        self.waived
            .clone()
            .into_iter()
            .chain(self.reopened.clone())
            .collect()
    }

    /// Marks a check's findings, and lets its verdict follow. No waiver reaches a blocker.
    pub(crate) fn apply(&self, mut section: CheckResult) -> CheckResult {
        for finding in &mut section.findings {
            let lifts = if finding.severity == Severity::Blocker {
                &self.reopened
            } else {
                &self.waived
            };
            finding.waived_by = lifts.get(&finding.id).cloned();
        }
        if section.verdict().is_some() && section.findings.iter().any(|finding| !finding.stands()) {
            section.outcome = Outcome::Ran {
                verdict: Verdict::of(&section.findings),
            };
        }
        section
    }
}

/// The holds that `present` does not already show as blockers.
pub(crate) fn section(facts: &Facts, present: &[CheckResult]) -> Option<CheckResult> {
    let shown = |key: &str| {
        present
            .iter()
            .flat_map(|section| &section.findings)
            .any(|found| found.id == key && found.severity == Severity::Blocker)
    };
    let escalated = escalations(facts)
        .into_iter()
        .filter(|cause| !shown(&cause.key));
    let escalated = escalated
        .map(|cause| Finding::old(ESCALATED, Severity::Blocker, cause.story).keyed(cause.key));
    let rejected = rejections(facts).into_iter().filter_map(|held| {
        let finding = match held.said {
            RecordedCommand::Reject { reason } => {
                Finding::error(REJECTED, format!("`{}` rejected this: {reason}", held.by))
            }
            RecordedCommand::Revise { reason } => Finding::error(
                REVISE,
                format!("`{}` asked for a revision: {reason}", held.by),
            ),
            _ => return None,
        };
        Some(finding.keyed(held.source))
    });
    let findings: Vec<_> = escalated.chain(rejected).collect();
    (!findings.is_empty()).then(|| CheckResult::ran("hold", findings))
}
