//! All the work at a glance, each item with the last thing that happened to it.

use super::record::{self, Record};
use super::{Entry, Event, Trail, log};
use crate::source::cloverleaf::{Item, ItemKind};
use crate::work::Work;
use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;
use std::collections::BTreeMap;
use yoke_core::input::InputError;
use yoke_core::policy::Policy;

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
    /// `rfc`, `spike`, `plan`, `task`, `story`, or `change` for a pull request with no item.
    pub kind: &'static str,
    pub title: String,
    pub status: String,
    pub finished: bool,
    pub pr: Option<u64>,
    pub last: Option<String>,
    pub at: Option<Timestamp>,
}

impl Row {
    fn new(
        id: &str,
        kind: &'static str,
        title: &str,
        status: &str,
        finished: bool,
        last: Option<&Entry>,
    ) -> Self {
        let (id, title, status) = (id.to_owned(), title.to_owned(), status.to_owned());
        Self {
            id,
            kind,
            title,
            status,
            finished,
            pr: last.and_then(|entry| entry.pr),
            last: last.map(log::headline),
            at: last.map(|entry| entry.at),
        }
    }
}

pub fn board(trail: &Trail, policy: &Policy) -> Result<Board> {
    let files = trail.view();
    let work = Work::load(files, policy)?;
    let mut problems: Vec<InputError> = work.flaws.iter().map(|flaw| flaw.error.clone()).collect();
    let mut latest = BTreeMap::new();
    for path in record::paths(files)? {
        let record = Record::read(files, &path)?;
        match record.entries(record::is_brief) {
            Ok(entries) => latest.extend(
                entries
                    .into_iter()
                    .rfind(|entry| entry.event != Event::Unknown)
                    .map(|entry| (record.id(), entry)),
            ),
            Err(error) => problems.push(error),
        }
    }
    let mut items = Vec::new();
    for kind in [ItemKind::Rfc, ItemKind::Spike, ItemKind::Plan] {
        for item in Item::each(files, kind)? {
            match item {
                Ok(item) => {
                    let finished = matches!(item.status(), "completed" | "rejected" | "abandoned");
                    items.push(Row::new(
                        &item.id,
                        kind.name(),
                        &item.title(),
                        item.status(),
                        finished,
                        None,
                    ));
                }
                Err(error) if problems.contains(&error) => {}
                Err(error) => problems.push(error),
            }
        }
    }
    let open: std::collections::HashSet<_> = work.open().into_iter().map(|item| &item.id).collect();
    for item in &work.items {
        let last = latest.remove(&item.id);
        items.push(Row::new(
            &item.id,
            item.source.noun(),
            &item.title,
            &item.status,
            !open.contains(&item.id),
            last.as_ref(),
        ));
    }
    for (id, last) in latest {
        let status = match last.event {
            Event::Merge { .. } | Event::PlanDecision { .. } if last.pr.is_some() => "merged",
            Event::Closed => "closed",
            _ if last.pr.is_some() => "open",
            _ => "local",
        };
        items.push(Row::new(
            &id,
            "change",
            "",
            status,
            status != "open",
            Some(&last),
        ));
    }
    Ok(Board {
        items,
        unfolded: trail.unfolded.len(),
        problems: problems.iter().map(InputError::to_string).collect(),
    })
}
