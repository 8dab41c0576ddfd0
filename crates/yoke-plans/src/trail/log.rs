//! The story of one item or pull request: what was planned, what happened, and why it merged.

use super::discovery::find;
use super::events::{EventName, Happening};
use super::{Entry, Event, RecordedCommand, Route, Trail};
use crate::source::cloverleaf::{EVENTS, Item, ItemKind, stem};
use crate::work::{Source, Work, WorkItem};
use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;
use std::collections::HashSet;
use yoke_core::change::Snapshot;
use yoke_core::domain::text::{clip, count};
use yoke_core::domain::{Finding, Severity, short};
use yoke_core::policy::Policy;

#[derive(Default, Serialize)]
pub struct Log {
    pub id: String,
    /// What was planned, as labelled lines.
    pub plan: Vec<(&'static str, String)>,
    /// Why the last merge happened, likewise.
    pub merge: Vec<(&'static str, String)>,
    /// Yoke's record.
    pub entries: Vec<Entry>,
    /// Cloverleaf's events.
    pub events: Vec<Value>,
}

/// One moment: its time, what happened, and the particulars.
pub type Moment = (Option<Timestamp>, String, Vec<String>);

/// `name` is an item's or a record's id, or a pull request as `12`, `#12` or `PR-12`.
pub fn log(trail: &Trail, policy: &Policy, name: &str) -> Result<Log> {
    let files = trail.view();
    let work = Work::load(files, policy)?;
    let number = name
        .to_ascii_uppercase()
        .trim_start_matches("PR-")
        .trim_start_matches('#')
        .parse::<u64>()
        .ok();
    let of_pull = match number.filter(|_| work.get(name).is_none()) {
        Some(number) => trail
            .history(Some(number))?
            .into_iter()
            .filter(|(_, entry)| entry.pr == Some(number))
            .collect(),
        None => Vec::new(),
    };
    // A pull request may have been bound to several items in turn.
    let bound = of_pull
        .iter()
        .max_by_key(|(_, entry)| entry.at)
        .map(|(id, _)| id.clone());
    let item = bound
        .as_deref()
        .map_or_else(|| work.find(name), |id| work.get(id));
    let cloverleaf = match item {
        Some(item) if item.source == Source::Cloverleaf => {
            Item::read(files, ItemKind::Task, &item.id)?
        }
        None if bound.is_none() => find(files, &ItemKind::ALL, name).ok(),
        _ => None,
    };
    let id = bound
        .or(item.map(|item| item.id.clone()))
        .or(cloverleaf.as_ref().map(|item| item.id.clone()))
        .unwrap_or(name.to_owned());
    let mut entries = if of_pull.is_empty() {
        trail.record(&id)?
    } else {
        of_pull.into_iter().map(|(_, entry)| entry).collect()
    };
    entries.sort_by_key(|entry| entry.at);
    if entries.is_empty() && item.is_none() && cloverleaf.is_none() {
        bail!(
            "the trail has no item or pull request `{}`; fetch, and see `yoke state status --all`",
            clip(name, 80)
        );
    }
    let events = cloverleaf
        .as_ref()
        .map(|item| events(files, item))
        .transpose()?
        .unwrap_or_default();
    Ok(Log {
        id,
        plan: plan(files, item, cloverleaf.as_ref())?,
        merge: why_merged(&entries),
        entries,
        events,
    })
}

impl Log {
    /// The record and the events together, oldest first.
    pub fn moments(&self) -> Vec<Moment> {
        let of_entry = |entry: &Entry| {
            let pull = entry
                .pr
                .map(|number| format!("#{number} "))
                .unwrap_or_default();
            (
                Some(entry.at),
                format!("{pull}{}", headline(entry)),
                particulars(entry),
            )
        };
        let of_event = |value: &Value| {
            let event = Happening {
                path: String::new(),
                value: value.clone(),
            };
            let ((from, to), (kind, name)) = (event.edge(), event.actor());
            let (what, note) = match event.is_decision() {
                true => (
                    format!("{} at {}", event.string("/decision"), event.string("/gate")),
                    event.string("/comment"),
                ),
                false => (format!("{from} → {to}"), event.string("/reason")),
            };
            // Where there is a record, it has said the same in more words.
            let note = (!note.is_empty() && !note.starts_with("gate=") && self.entries.is_empty())
                .then(|| note.to_owned());
            (
                event.string("/occurred_at").parse().ok(),
                format!("{what}, by {name} ({kind})"),
                Vec::from_iter(note),
            )
        };
        let mut moments: Vec<Moment> = self
            .entries
            .iter()
            .map(of_entry)
            .chain(self.events.iter().map(of_event))
            .collect();
        moments.sort_by_key(|moment| moment.0.map(Timestamp::as_second));
        moments
    }
}

/// Only files that are named for another item are left unread.
fn events(files: &Snapshot, item: &Item) -> Result<Vec<Value>> {
    let mut others = HashSet::new();
    for kind in ItemKind::ALL {
        others.extend(
            files
                .list(kind.folder())?
                .iter()
                .filter_map(|name| stem(name))
                .filter(|id| *id != item.id)
                .map(str::to_owned),
        );
    }
    let mut events = Vec::new();
    for name in files
        .list(EVENTS)?
        .iter()
        .filter(|name| stem(name).is_some())
    {
        if EventName::parse(name).is_none_or(|name| !others.contains(name.item)) {
            let event = Happening::read(files, &format!("{EVENTS}/{name}"))?;
            events.extend(
                (event.item() == item.id && event.kind() == Some(item.kind)).then_some(event),
            );
        }
    }
    events.sort_by_key(Happening::order);
    Ok(events.into_iter().map(|event| event.value).collect())
}

fn plan(
    files: &Snapshot,
    item: Option<&WorkItem>,
    cloverleaf: Option<&Item>,
) -> Result<Vec<(&'static str, String)>> {
    let mut lines = Vec::new();
    match (item, cloverleaf) {
        (Some(item), _) => {
            lines.extend([
                ("title", item.title.clone()),
                ("status", item.status.clone()),
                ("file", item.path.clone()),
            ]);
            lines.extend(
                item.criteria
                    .iter()
                    .map(|criterion| ("criterion", criterion.text.clone())),
            );
        }
        (None, Some(item)) => lines.extend([
            ("title", item.title()),
            ("status", item.status().to_owned()),
            ("file", item.path()),
        ]),
        (None, None) => {}
    }
    if let Some(item) = cloverleaf {
        let named = |item: &Item| format!("{} ({}): {}", item.id, item.status(), item.title());
        let plans = Item::each(files, ItemKind::Plan)?
            .flatten()
            .filter(|plan| plan.nodes().any(|id| id == item.id));
        lines.extend(plans.map(|plan| ("plan", named(&plan))));
        lines.extend(
            Item::read(files, ItemKind::Rfc, item.rfc())
                .ok()
                .flatten()
                .map(|rfc| ("rfc", named(&rfc))),
        );
    }
    Ok(lines)
}

fn why_merged(entries: &[Entry]) -> Vec<(&'static str, String)> {
    let Some(merge) = entries
        .iter()
        .rfind(|entry| matches!(entry.event, Event::Merge { .. }))
    else {
        return Vec::new();
    };
    let own = || entries.iter().filter(|entry| entry.pr == merge.pr);
    let verdict = own().rfind(|entry| {
        matches!(entry.event, Event::Verdict { .. }) && entry.fingerprint == merge.fingerprint
    });
    let is_current =
        |entry: &&Entry| entry.head == merge.head || entry.fingerprint == merge.fingerprint;
    let evidence = own()
        .filter(is_current)
        .rfind(|entry| matches!(entry.event, Event::Evidence { .. }));
    let mut lines = vec![
        ("merge", headline(merge)),
        (
            "verdict",
            verdict.map_or_else(|| "none for the change that merged".to_owned(), headline),
        ),
        (
            "evidence",
            evidence.map_or_else(|| "none".to_owned(), headline),
        ),
    ];
    if let Some(Event::Verdict { not_run, .. }) = verdict.map(|entry| &entry.event) {
        lines.extend(not_run.iter().map(|reason| ("not run", reason.clone())));
    }
    for entry in own() {
        let Event::Command { command, .. } = &entry.event else {
            continue;
        };
        match command {
            RecordedCommand::Waive { .. }
            | RecordedCommand::Reopen { .. }
            | RecordedCommand::Override { .. } => lines.push(("set aside", headline(entry))),
            RecordedCommand::Approve if entry.fingerprint == merge.fingerprint => {
                lines.push(("approval", headline(entry)))
            }
            _ => {}
        }
    }
    let policy = verdict
        .filter(|entry| !entry.policy.is_empty())
        .unwrap_or(merge);
    lines.extend(
        (!policy.policy.is_empty())
            .then(|| ("policy", format!("commit {}", short(&policy.policy)))),
    );
    lines
}

/// An entry in one line.
pub(super) fn headline(entry: &Entry) -> String {
    let at = if entry.head.is_empty() {
        String::new()
    } else {
        format!(" at {}", short(&entry.head))
    };
    match &entry.event {
        Event::Verdict { verdict, .. } => format!("{}{at}", verdict.name()),
        Event::Hold { reason, .. } => format!("held: {reason}"),
        Event::Opinion { opinion, .. } => {
            format!(
                "{} ({}) said {}",
                opinion.member,
                opinion.model,
                opinion.verdict.name()
            )
        }
        Event::Evidence { run, evidence, .. } => {
            let parts = [
                evidence.tests.as_ref().map(|_| "tests"),
                evidence.ui.as_ref().map(|_| "pages"),
            ];
            let parts: Vec<_> = parts.into_iter().flatten().collect();
            format!(
                "evidence of {} from run {run}{at}",
                if parts.is_empty() {
                    "nothing to run".to_owned()
                } else {
                    parts.join(" and ")
                }
            )
        }
        Event::Command {
            by, own, command, ..
        } => {
            format!(
                "{by}{} {}",
                if *own { " (the author)" } else { "" },
                said(command, &at)
            )
        }
        Event::PlanDecision {
            item, decision, by, ..
        } => format!("{by} decided on {item}: {}", decision.name()),
        Event::Merge {
            commit,
            by,
            approvers,
            route,
            ..
        } => {
            let how = match route {
                Route::Approved => format!("approved by {}", approvers.join(", ")),
                Route::Unattended => "with no approval asked for".to_owned(),
                Route::Overridden => "on an admin's override".to_owned(),
                Route::Bypassed => "BYPASSING the gate".to_owned(),
            };
            format!(
                "merged by {by}{}, {how}",
                commit
                    .as_deref()
                    .map(|commit| format!(" as {}", short(commit)))
                    .unwrap_or_default()
            )
        }
        Event::Author { by, .. } => format!("{by} is one of the authors"),
        Event::Closed => "closed without a merge".to_owned(),
        Event::Unknown => "something that a later release of Yoke recorded".to_owned(),
    }
}

fn said(command: &RecordedCommand, at: &str) -> String {
    match command {
        RecordedCommand::Approve => format!("approved{at}"),
        RecordedCommand::Revoke => "revoked their approval".to_owned(),
        RecordedCommand::Reject { reason, .. } => format!("rejected it: {reason}"),
        RecordedCommand::Revise { reason, .. } => format!("asked for a revision: {reason}"),
        RecordedCommand::Escalate { reason, .. } => format!("escalated it: {reason}"),
        RecordedCommand::Waive {
            finding,
            rule,
            reason,
            ..
        } => format!("waived {rule} ({finding}): {reason}"),
        RecordedCommand::Reopen { reason, .. } => format!("reopened it: {reason}"),
        RecordedCommand::Override { reason, .. } => format!("overrode the gate{at}: {reason}"),
        RecordedCommand::ExtendScope { files, reason, .. } => {
            format!("extended the scope by {}: {reason}", files.join(", "))
        }
        RecordedCommand::Review => "asked for a new review".to_owned(),
        RecordedCommand::ApproveBaselines { files, .. } => {
            format!("approved {}", count(files.len(), "baseline"))
        }
        _ => "gave a command that had no effect".to_owned(),
    }
}

fn particulars(entry: &Entry) -> Vec<String> {
    let line = |finding: &Finding| {
        let place = finding
            .place()
            .map(|place| format!(" {place}"))
            .unwrap_or_default();
        let waived = finding
            .waived_by
            .as_ref()
            .map(|by| format!(" (waived by {by})"))
            .unwrap_or_default();
        format!(
            "{} {}{place}{waived}: {}",
            finding.severity.name(),
            finding.rule,
            clip(&finding.message, 160)
        )
    };
    match &entry.event {
        Event::Verdict {
            findings, tokens, ..
        } => {
            let cost = (tokens.total() > 0).then(|| format!("{} tokens so far", tokens.total()));
            findings
                .iter()
                .filter(|finding| finding.severity > Severity::Info)
                .map(line)
                .chain(cost)
                .collect()
        }
        Event::Opinion { opinion, .. } if !opinion.summary.is_empty() => {
            vec![clip(&opinion.summary, 240)]
        }
        Event::PlanDecision { comment, .. } if !comment.is_empty() => vec![comment.clone()],
        _ => Vec::new(),
    }
}
