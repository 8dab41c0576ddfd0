//! All the work at a glance, each item with the last thing that happened to it.

use super::record::{self, Record};
use super::reverts::Reverts;
use super::{Entry, Event, Trail, log};
use crate::source::cloverleaf::{Item, ItemKind, ItemStatus};
use crate::source::issues::number_in;
use crate::work::Work;
use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;
use std::collections::{BTreeMap, HashSet};
use yoke_core::change::Snapshot;
use yoke_core::domain::{CommitSha, Severity};
use yoke_core::input::InputError;
use yoke_core::policy::Policy;
use yoke_core::rules;

#[derive(Serialize)]
pub struct Board {
    pub items: Vec<Row>,
    /// The files that only the state branch has, or has newer.
    pub unfolded: usize,
    /// Files that could not be read.
    pub problems: Vec<String>,
}

#[derive(Serialize)]
pub struct Row {
    pub id: String,
    /// `rfc`, `spike`, `plan`, `task`, `story`, `feature`, `issue`, or `change` for a pull request with no item.
    pub kind: &'static str,
    pub title: String,
    pub status: String,
    pub finished: bool,
    pub pr: Option<u64>,
    pub last: Option<String>,
    pub at: Option<Timestamp>,
    /// The commit that reverts its last merge, or a part of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reverted_by: Option<CommitSha>,
    /// Whether a verdict once found a credential. Whatever came after, that key needed revoking.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub leaked: bool,
}

/// What became of a change that has no work item.
#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum ChangeStatus {
    Open,
    Merged,
    Closed,
    /// It never was a pull request.
    Local,
}

impl ChangeStatus {
    fn after(last: &Entry) -> Self {
        match (&last.event, last.pr) {
            (Event::Closed, _) => Self::Closed,
            (_, None) => Self::Local,
            // A pull request's decisions on plans are written at its merge.
            (Event::Merge { .. } | Event::PlanDecision { .. }, Some(_)) => Self::Merged,
            (_, Some(_)) => Self::Open,
        }
    }
}

impl Row {
    fn new(id: &str, kind: &'static str, title: String, status: String, finished: bool) -> Self {
        Self {
            id: id.to_owned(),
            kind,
            title,
            status,
            finished,
            pr: None,
            last: None,
            at: None,
            reverted_by: None,
            leaked: false,
        }
    }

    fn with_last(self, latest: Latest) -> Self {
        let last = latest.last;
        Self {
            title: if self.title.is_empty() {
                latest.title
            } else {
                self.title
            },
            reverted_by: latest.reverted_by,
            leaked: latest.leaked,
            pr: last.pr,
            last: Some(log::headline(&last)),
            at: Some(last.at),
            ..self
        }
    }
}

pub(super) fn board(trail: &Trail, policy: &Policy, reverts: Option<&Reverts>) -> Result<Board> {
    let files = trail.view();
    let work = Work::load(files, policy)?;
    let mut problems: Vec<InputError> = work.flaws.iter().map(|flaw| flaw.error.clone()).collect();
    let mut latest = latest_entries(files, reverts, &mut problems)?;
    let mut rows = planning_rows(files, &mut problems)?;

    let open: HashSet<_> = work.open().into_iter().map(|item| &item.id).collect();
    for item in &work.items {
        let row = Row::new(
            &item.id,
            item.source.noun(),
            item.title.clone(),
            item.status.clone(),
            !open.contains(&item.id),
        );
        rows.push(match latest.remove(&item.id) {
            Some(last) => row.with_last(last),
            None => row,
        });
    }
    // The records that are left belong to no item.
    for (id, latest) in latest {
        let status = ChangeStatus::after(&latest.last);
        let row = Row::new(
            &id,
            if number_in(&id).is_some() {
                "issue"
            } else {
                "change"
            },
            String::new(),
            status.to_string(),
            status != ChangeStatus::Open,
        );
        rows.push(row.with_last(latest));
    }
    Ok(Board {
        items: rows,
        unfolded: trail.unfolded.len(),
        problems: problems.iter().map(InputError::to_string).collect(),
    })
}

/// How a record ends.
struct Latest {
    /// The last line that this release understands.
    last: Entry,
    reverted_by: Option<CommitSha>,
    leaked: bool,
    /// Of its newest pull request.
    title: String,
}

fn reports_a_leak(entry: &Entry) -> bool {
    let Event::Verdict { findings, .. } = &entry.event else {
        return false;
    };
    findings.iter().any(|finding| {
        rules::is_about_a_secret(&finding.rule)
            && finding.rule != rules::SECRET_NOT_SCANNED.name
            && finding.severity > Severity::Warning
    })
}

/// By the record's id.
fn latest_entries(
    files: &Snapshot,
    reverts: Option<&Reverts>,
    problems: &mut Vec<InputError>,
) -> Result<BTreeMap<String, Latest>> {
    let mut latest = BTreeMap::new();
    for path in record::paths(files)? {
        let record = Record::read(files, &path)?;
        match record.entries(record::is_brief) {
            Ok(entries) => {
                let mut lines = entries.iter();
                let merge = lines.rfind(|entry| matches!(entry.event, Event::Merge { .. }));
                let reverted_by = merge
                    .and_then(|merge| reverts?.of(merge))
                    .map(CommitSha::from);
                let leaked = entries.iter().any(reports_a_leak);
                let about = entries.iter().rev().find_map(|entry| entry.pull.as_ref());
                let title = about.map(|it| it.title.clone()).unwrap_or_default();
                if let Some(last) = entries
                    .into_iter()
                    .rfind(|entry| entry.event != Event::Unknown)
                {
                    latest.insert(
                        record.id(),
                        Latest {
                            last,
                            reverted_by,
                            leaked,
                            title,
                        },
                    );
                }
            }
            Err(error) => problems.push(error),
        }
    }
    Ok(latest)
}

fn planning_rows(files: &Snapshot, problems: &mut Vec<InputError>) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for kind in ItemKind::PLANNING {
        for item in Item::each(files, kind)? {
            match item {
                Ok(item) => {
                    let status = item.status();
                    let finished = matches!(
                        status,
                        ItemStatus::Completed | ItemStatus::Rejected | ItemStatus::Abandoned
                    );
                    rows.push(Row::new(
                        &item.id,
                        kind.into(),
                        item.title(),
                        status.to_string(),
                        finished,
                    ));
                }
                // A broken plan is among the work's flaws already.
                Err(error) if problems.contains(&error) => {}
                Err(error) => problems.push(error),
            }
        }
    }
    Ok(rows)
}
