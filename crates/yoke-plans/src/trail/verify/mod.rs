//! Checks a `.cloverleaf/` tree as it is now: schemas, references, and every event on its machine.

mod machine;
mod steps;

pub use machine::Machine;

use super::event::ItemEvent;
use super::record::{self, Record};
use crate::source::cloverleaf::document::read_valid;
use crate::source::cloverleaf::schema::Schema;
use crate::source::cloverleaf::{EVENTS, FEEDBACK, ItemKind, Tree, document_paths, file_error};
use crate::work::problems::file_fault;
use anyhow::Result;
use std::collections::{BTreeMap, HashMap};
use yoke_core::change::Snapshot;
use yoke_core::domain::text::clip;
use yoke_core::domain::{Finding, Message};
use yoke_core::{message, rules};

/// Of one record. More would only bury the first.
const MAX_DAMAGED_LINES: usize = 10;

/// What a verification covered, and what it found. An error is a violation, and a warning a gap.
#[derive(Default)]
pub struct Verified {
    pub items: usize,
    pub events: usize,
    pub feedback: usize,
    pub records: usize,
    pub findings: Vec<Finding>,
}

pub(super) fn verify(files: &Snapshot, machines: &[Machine]) -> Result<Verified> {
    let tree = Tree::load(files)?;
    let events = document_paths(files, EVENTS)?;
    let feedback = document_paths(files, FEEDBACK)?;
    let records = record::paths(files)?;

    let mut verifier = Verifier {
        tree: &tree,
        machines,
        findings: tree.findings(),
        paths_by_event_id: HashMap::new(),
        steps: BTreeMap::new(),
    };
    for path in &events {
        match read_valid(files, path, Schema::of_event) {
            Ok(Some(value)) => verifier.event(ItemEvent {
                path: path.clone(),
                value,
            }),
            Ok(None) => {}
            Err(findings) => verifier.findings.extend(findings),
        }
    }
    let mut findings = verifier.finish();
    for path in &feedback {
        if let Err(faults) = read_valid(files, path, |_| Schema::Feedback) {
            findings.extend(faults);
        }
    }
    for path in &records {
        findings.extend(damaged_lines(files, path));
    }
    Ok(Verified {
        items: tree.items().count(),
        events: events.len(),
        feedback: feedback.len(),
        records: records.len(),
        findings,
    })
}

struct Verifier<'a> {
    tree: &'a Tree,
    machines: &'a [Machine],
    findings: Vec<Finding>,
    paths_by_event_id: HashMap<String, String>,
    /// By the kind and id of their item.
    steps: BTreeMap<(ItemKind, String), Vec<ItemEvent>>,
}

impl<'a> Verifier<'a> {
    fn machine(&self, kind: ItemKind) -> Option<&'a Machine> {
        self.machines.iter().find(|machine| machine.kind == kind)
    }

    /// `event` fits its schema, which demands each field that is read here.
    fn event(&mut self, event: ItemEvent) {
        let (Some(id), Some(item), Some(project), Some(kind)) =
            (event.id(), event.item(), event.project(), event.item_kind())
        else {
            return;
        };
        if let Some(first) = self
            .paths_by_event_id
            .insert(id.to_owned(), event.path.clone())
        {
            let message = message!(
                "state-duplicate-event",
                "this event has the `event_id` of {first}; remove the copy",
                first
            );
            self.findings
                .push(Finding::new(rules::STATE_DUPLICATE_EVENT, message).in_file(&event.path));
        }
        // An item whose own project is undeclared has been reported already.
        if self.tree.named(item).all(|item| item.project() != project)
            && let Some(finding) = self.tree.undeclared(project)
        {
            self.findings.push(finding.in_file(&event.path));
        }
        if let Some(fault) = self.fault(&event, kind, item) {
            let rule = if event.is_decision() {
                rules::STATE_GATE_DECISION
            } else {
                rules::STATE_ILLEGAL_TRANSITION
            };
            let message = fault.and(message!("state-correct-event", "; correct the event"));
            self.findings
                .push(Finding::new(rule, message).in_file(&event.path));
        }
        if !event.is_decision() {
            self.steps
                .entry((kind, item.to_owned()))
                .or_default()
                .push(event);
        }
    }

    fn fault(&self, event: &ItemEvent, kind: ItemKind, item: &str) -> Option<Message> {
        // A team's own machine says nothing of decisions.
        if !event.is_decision()
            && let Some(machine) = self.machine(kind)
        {
            return match machine.transition(event) {
                Some(_) => None,
                None => Some(event.no_such_edge(kind)),
            };
        }
        if let Some(illegality) = event.illegality(kind) {
            return Some(illegality);
        }
        if self.tree.has(kind, item) {
            return None;
        }
        let other = self.tree.named(item).next()?;
        Some(message!(
            "state-wrong-kind",
            "`{item}` is no {noun}: its file is {path}",
            item,
            noun = kind.noun(),
            path = other.path()
        ))
    }

    /// Holds each item to its steps, once all are read.
    fn finish(mut self) -> Vec<Finding> {
        for item in self.tree.items() {
            let mut steps = self
                .steps
                .remove(&(item.kind, item.id.clone()))
                .unwrap_or_default();
            steps.sort_by_cached_key(ItemEvent::order);
            let machine = self.machine(item.kind);
            if let Some(machine) = machine {
                self.findings
                    .extend(steps::security_gate(item, &steps, machine));
            }
            self.findings
                .extend(steps::continuity(item, &steps, machine));
        }
        for ((kind, id), steps) in self.steps {
            // A file that is there and cannot be read has been reported already.
            if !self.tree.has(kind, &id)
                && let Some(first) = steps.first()
            {
                let message = message!(
                    "state-events-without-item",
                    "the {noun} `{id}` has events but no file; restore it from git history",
                    noun = kind.noun(),
                    id = clip(&id, 80)
                );
                self.findings
                    .push(Finding::new(rules::STATE_GAP, message).in_file(&first.path));
            }
        }
        self.findings
    }
}

fn damaged_lines(files: &Snapshot, path: &str) -> Vec<Finding> {
    let errors = match Record::read(files, path) {
        Ok(record) => record
            .lines()
            .filter_map(|line| record.parse(line).err())
            .take(MAX_DAMAGED_LINES)
            .collect(),
        Err(error) => vec![file_error(path, error)],
    };
    errors
        .iter()
        .map(|error| {
            Finding::new(rules::STATE_RECORD, file_fault(error)).at(path, error.line.unwrap_or(1))
        })
        .collect()
}
