//! Checks a `.cloverleaf/` tree as it stands: schemas, references, and every event on its machine.

use super::events::{Happening, Order};
use super::record::{self, Record};
use crate::source::cloverleaf::document::{Document, unreadable};
use crate::source::cloverleaf::machine::{OLD_STATUSES, gate_rules};
use crate::source::cloverleaf::schema::Schema;
use crate::source::cloverleaf::{
    ActorKind, EVENTS, FEEDBACK, Item, ItemKind, Tree, file_error, stem, strings,
};
use anyhow::{Result, bail};
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};
use yoke_core::change::Snapshot;
use yoke_core::domain::Finding;
use yoke_core::domain::text::clip;

/// A team's own state machine, which takes the place of the Standard's for one kind of item.
pub struct Machine {
    kind: ItemKind,
    transitions: Vec<Value>,
}

impl Machine {
    pub fn new(document: &Document) -> Result<Self> {
        if let Some(finding) = document.check(Schema::StatusTransitions).first() {
            bail!(
                "{}: {}",
                finding.place().unwrap_or_default(),
                finding.message
            );
        }
        let kind = document.value["type"]
            .as_str()
            .and_then(ItemKind::named)
            .unwrap_or(ItemKind::Task);
        Ok(Self {
            kind,
            transitions: document.value["transitions"]
                .as_array()
                .cloned()
                .unwrap_or_default(),
        })
    }

    fn edge(&self, from: &str, to: &str, actor: &str) -> Option<&Value> {
        let admits = |edge: &Value| {
            edge["allowed_actors"].is_null()
                || strings(&edge["allowed_actors"]).any(|kind| kind == actor)
        };
        self.transitions
            .iter()
            .find(|edge| edge["from"] == from && edge["to"] == to && admits(edge))
    }
}

/// What a verification covered, and what it found. An error is a violation, and a warning a gap.
#[derive(Default)]
pub struct Verified {
    pub items: usize,
    pub events: usize,
    pub feedback: usize,
    pub records: usize,
    pub findings: Vec<Finding>,
}

/// A status event, reduced to what its item's history needs.
struct Step {
    order: Order,
    path: String,
    from: String,
    to: String,
    needs_security_pass: bool,
}

pub fn verify(files: &Snapshot, machines: &[Machine]) -> Result<Verified> {
    let tree = Tree::load(files)?;
    let mut verified = Verified {
        items: tree.items().count(),
        findings: tree.findings(),
        ..Verified::default()
    };
    let mut histories = verified.read_events(files, &tree, machines)?;
    for item in tree.items() {
        let mut steps = histories
            .remove(&(item.kind, item.id.clone()))
            .unwrap_or_default();
        steps.sort_by_key(|step| step.order);
        verified.findings.extend(security_gate(item, &steps));
        verified.findings.extend(continuity(
            item,
            &steps,
            machines.iter().any(|machine| machine.kind == item.kind),
        ));
    }
    for ((kind, id), steps) in histories
        .into_iter()
        .filter(|((kind, id), _)| !tree.has(*kind, id))
    {
        let message = format!(
            "the {} `{}` has events but no file; restore it from git history",
            kind.noun(),
            clip(&id, 80)
        );
        verified.findings.extend(
            steps
                .first()
                .map(|step| Finding::warning("state/gap", message).in_file(&step.path)),
        );
    }
    for path in documents(files, FEEDBACK)? {
        verified.feedback += 1;
        verified.findings.extend(
            check_file(files, &path, |_| Schema::Feedback)
                .err()
                .into_iter()
                .flatten(),
        );
    }
    for path in record::paths(files)? {
        verified.records += 1;
        verified.findings.extend(damage(files, &path));
    }
    Ok(verified)
}

impl Verified {
    fn read_events(
        &mut self,
        files: &Snapshot,
        tree: &Tree,
        machines: &[Machine],
    ) -> Result<BTreeMap<(ItemKind, String), Vec<Step>>> {
        let mut histories: BTreeMap<_, Vec<Step>> = BTreeMap::new();
        let mut ids = HashMap::new();
        for path in documents(files, EVENTS)? {
            self.events += 1;
            let event = match check_file(files, &path, Schema::of_event) {
                Ok(value) => Happening { path, value },
                Err(findings) => {
                    self.findings.extend(findings);
                    continue;
                }
            };
            if let Some(first) =
                ids.insert(event.string("/event_id").to_owned(), event.path.clone())
            {
                let message = format!("this event has the `event_id` of {first}; remove the copy");
                self.findings
                    .push(Finding::error("state/duplicate-event", message).in_file(&event.path));
            }
            // An item whose own project is undeclared has been reported already.
            let project = event.string("/work_item_id/project");
            if tree
                .named(event.item())
                .all(|item| item.project() != project)
            {
                self.findings.extend(
                    tree.undeclared(project)
                        .map(|finding| finding.in_file(&event.path)),
                );
            }
            let Some(kind) = event.kind() else { continue };
            let machine = machines
                .iter()
                .find(|machine| machine.kind == kind && !event.is_decision());
            let (from, to) = event.edge();
            let own_edge = machine.map(|machine| machine.edge(from, to, event.actor().0));
            let fault = match own_edge {
                Some(edge) => edge.is_none().then(|| no_edge(kind, &event)),
                None => fault(&event).or_else(|| wrong_kind(tree, kind, &event)),
            };
            let rule = if event.is_decision() {
                "state/gate-decision"
            } else {
                "state/illegal-transition"
            };
            self.findings.extend(fault.map(|fault| {
                Finding::error(rule, format!("{fault}; correct the event")).in_file(&event.path)
            }));
            if !event.is_decision() {
                histories
                    .entry((kind, event.item().to_owned()))
                    .or_default()
                    .push(Step {
                        order: event.order(),
                        path: event.path.clone(),
                        from: from.to_owned(),
                        to: to.to_owned(),
                        needs_security_pass: own_edge
                            .flatten()
                            .is_some_and(|edge| edge["security_gate"] == true),
                    });
            }
        }
        Ok(histories)
    }
}

/// Why the Standard forbids this event, if it does.
pub fn fault(event: &Happening) -> Option<String> {
    let kind = event.kind()?;
    if !event.is_decision() {
        let (from, to) = event.edge();
        let legal = ActorKind::named(event.actor().0)
            .is_some_and(|actor| kind.ever_allowed(from, to, actor));
        return (!legal).then(|| no_edge(kind, event));
    }
    let (gate, decision) = (event.string("/gate"), event.string("/decision"));
    let (_, decisions) = gate_rules(gate)?;
    if !decisions.contains(&decision) {
        return Some(format!(
            "`{gate}` admits {}, and not `{}`",
            decisions.join(", "),
            clip(decision, 40)
        ));
    }
    // A council may decide the review of a task's plan; every other gate is a person's.
    (event.actor().0 != "human" && gate != "per_task_plan_review")
        .then(|| format!("only a person decides at `{gate}`"))
}

fn no_edge(kind: ItemKind, event: &Happening) -> String {
    let [from, to, actor] =
        [event.edge().0, event.edge().1, event.actor().0].map(|word| clip(word, 40));
    format!(
        "the {} machine has no edge from `{from}` to `{to}` for the actor `{actor}`",
        kind.noun()
    )
}

fn wrong_kind(tree: &Tree, kind: ItemKind, event: &Happening) -> Option<String> {
    let other = tree
        .named(event.item())
        .next()
        .filter(|_| !tree.has(kind, event.item()))?;
    Some(format!(
        "`{}` is no {}: its file is {}",
        other.id,
        kind.noun(),
        other.path()
    ))
}

fn documents(files: &Snapshot, folder: &str) -> Result<Vec<String>> {
    Ok(files
        .list(folder)?
        .iter()
        .filter(|name| stem(name).is_some())
        .map(|name| format!("{folder}/{name}"))
        .collect())
}

/// The document at `path`, or what its schema has against it.
pub fn check_file(
    files: &Snapshot,
    path: &str,
    schema: impl Fn(&Value) -> Schema,
) -> Result<Value, Vec<Finding>> {
    let Some(document) = Document::read(files, path).map_err(|error| vec![unreadable(error)])?
    else {
        return Err(Vec::new());
    };
    let findings = document.check(schema(&document.value));
    if findings.is_empty() {
        Ok(document.value)
    } else {
        Err(findings)
    }
}

/// Each step must start where the last ended, and the last must end at the item's status. Missing
/// steps are a gap while the machine could have taken them, and a violation otherwise.
fn continuity(item: &Item, steps: &[Step], own_machine: bool) -> Vec<Finding> {
    let kind = item.kind;
    let jump = |from: &str, to: &str| {
        let (id, known) = (&item.id, |status| {
            kind.statuses().contains(&kind.modern(status))
        });
        if kind.modern(from) == kind.modern(to) || !known(from) || !known(to) {
            None
        } else if own_machine || kind.connects(from, to) {
            Some(Finding::warning(
                "state/gap",
                format!("no event says how `{id}` went from `{from}` to `{to}`"),
            ))
        } else {
            let message = format!(
                "`{id}` went from `{from}` to `{to}`, and no way leads there; undo that, and supersede the item instead"
            );
            Some(Finding::error("state/illegal-transition", message))
        }
    };
    let (mut findings, mut status, mut modern) = (Vec::new(), kind.initial(), false);
    for step in steps {
        findings.extend(jump(status, &step.from).map(|finding| finding.in_file(&step.path)));
        if modern && !own_machine && OLD_STATUSES.contains(&step.to.as_str()) {
            let message = format!(
                "`{}` was already on the 0.8 machine, which has no status `{}`; correct the event",
                item.id, step.to
            );
            findings.push(Finding::error("state/illegal-transition", message).in_file(&step.path));
        }
        modern |= step.to == "council" || step.from == "council";
        status = &step.to;
    }
    findings.extend(
        jump(status, item.status()).map(|finding| finding.at(item.path(), item.line("/status"))),
    );
    findings
}

/// A task holds only its latest security verdict, so only the steps since its last rework can be judged.
fn security_gate(task: &Item, steps: &[Step]) -> Option<Finding> {
    let step = steps
        .iter()
        .rev()
        .take_while(|step| step.to != "implementing" || step.needs_security_pass)
        .find(|step| step.needs_security_pass)?;
    (task.value["security_class"] == "high" && task.value["security_review_verdict"] != "pass").then(|| {
        let message = format!(
            "`{}` is high-security and went from `{}` to `{}` without a security pass; have it reviewed",
            task.id, step.from, step.to
        );
        Finding::error("state/security-gate", message).in_file(&step.path)
    })
}

/// The first lines of a record that cannot be read.
fn damage(files: &Snapshot, path: &str) -> Vec<Finding> {
    let errors = match Record::read(files, path) {
        Ok(record) => record
            .lines()
            .filter_map(|line| record.parse(line).err())
            .take(10)
            .collect(),
        Err(error) => vec![file_error(path, error)],
    };
    errors
        .into_iter()
        .map(|error| {
            Finding::error("state/record", error.problem).at(path, error.line.unwrap_or(1))
        })
        .collect()
}
