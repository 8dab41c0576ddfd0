//! One view of all work: what can start, and what collides.

pub use super::mermaid::{Mark, mermaid};

use super::graph::Graph;
use super::problems::{file_fault, some_of};
use super::scope::{covered, normal};
use super::{Progress, Source, Work, WorkItem};
use serde::Serialize;
use std::collections::{BTreeSet, HashMap, HashSet};
use yoke_core::domain::{Finding, Severity};
use yoke_core::{message, rules};

/// Enough of an item to start on it. It is also one job of a matrix, so every value is text.
#[derive(Serialize)]
pub struct Name<'a> {
    pub id: &'a str,
    pub source: Source,
    pub title: &'a str,
    pub branch: String,
}

#[derive(Serialize)]
pub struct Overview<'a> {
    #[serde(flatten)]
    pub name: Name<'a>,
    pub path: &'a str,
    pub status: &'a str,
    pub progress: Progress,
    pub needs: &'a [String],
    pub writes: &'a [String],
    /// The ids of its criteria.
    pub criteria: Vec<&'a str>,
    /// From 1: one after the last wave of what it needs.
    pub wave: usize,
    pub ready: bool,
}

impl<'a> From<&'a WorkItem> for Name<'a> {
    fn from(item: &'a WorkItem) -> Self {
        Self {
            id: &item.id,
            source: item.source,
            title: &item.title,
            branch: item.branch(),
        }
    }
}

impl Work {
    /// Its nodes are the positions in `items`.
    pub fn graph(&self) -> Graph {
        graph_of(&self.items)
    }

    /// The items that are not begun and whose dependencies are all done, the most urgent of each
    /// format first.
    pub fn ready(&self) -> Vec<&WorkItem> {
        let delivered = self.delivered();
        let spoiled: HashSet<_> = self.flaws.iter().flat_map(|flaw| &flaw.items).collect();
        let mut ready = self.open();
        ready.retain(|item| {
            item.progress == Progress::Pending
                && !spoiled.contains(&item.id)
                && item
                    .needs
                    .iter()
                    .all(|need| delivered.contains(need.as_str()))
        });
        ready.sort_by(|a, b| {
            a.source
                .cmp(&b.source)
                .then(urgency(a).total_cmp(&urgency(b)))
        });
        ready
    }

    /// The ready items that can start together, beside those under way: no two write the same files or
    /// share an `area`. `running` adds items whose files do not say yet that they are under way.
    pub fn startable(&self, running: &[&str]) -> Vec<&WorkItem> {
        let mut under_way = self.open();
        under_way.retain(|item| {
            item.progress == Progress::Active || running.contains(&item.id.as_str())
        });
        let mut ready = self.ready();
        ready.retain(|item| !running.contains(&item.id.as_str()));

        let mut claims = Claims::among(under_way.iter().chain(&ready).copied());
        for item in under_way {
            claims.add(item);
        }
        let mut chosen = Vec::new();
        for item in ready {
            if claims.leave_room_for(item) {
                claims.add(item);
                chosen.push(item);
            }
        }
        chosen
    }

    /// What keeps work from starting, or from going well: broken plans, cycles and collisions.
    pub fn warnings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for flaw in &self.flaws {
            let severity = if flaw.hides {
                Severity::Error
            } else {
                Severity::Warning
            };
            let mut finding = Finding::new(rules::WORK_INVALID_PLAN, file_fault(&flaw.error))
                .with_severity(severity)
                .in_file(&flaw.error.path);
            finding.line = flaw.error.line;
            findings.push(finding);
        }
        for cycle in self.graph().cycles {
            let first = &self.items[cycle[0]];
            // The other formats' cycles are among the flaws.
            if first.source != Source::Cloverleaf {
                continue;
            }
            let ids: Vec<_> = cycle.iter().map(|node| &self.items[*node].id).collect();
            let message = message!(
                "work-cycle",
                "{ids} depend on each other in a cycle; remove one dependency",
                ids = some_of(&ids)
            );
            findings.push(
                Finding::new(rules::PLAN_CYCLE, message)
                    .with_severity(Severity::Warning)
                    .in_file(&first.path),
            );
        }
        findings.extend(self.collisions());
        findings
    }

    /// Every item with its place in the order, wave by wave.
    pub fn overview(&self) -> Vec<Overview<'_>> {
        let ready: HashSet<_> = self.ready().into_iter().map(|item| &item.id).collect();
        let mut overview = Vec::new();
        for (nodes, wave) in self.graph().waves().into_iter().zip(1..) {
            for node in nodes {
                let item = &self.items[node];
                overview.push(Overview {
                    name: item.into(),
                    path: &item.path,
                    status: &item.status,
                    progress: item.progress,
                    needs: &item.needs,
                    writes: &item.scope,
                    criteria: item.criteria.iter().map(|it| it.id.as_str()).collect(),
                    wave,
                    ready: ready.contains(&item.id),
                });
            }
        }
        overview
    }

    /// A warning for each pair of open items that write the same files in no set order.
    pub fn collisions(&self) -> Vec<Finding> {
        let open: HashSet<_> = self.open().into_iter().map(|item| &item.id).collect();
        let mut scopes = Vec::new();
        for (node, item) in self.items.iter().enumerate() {
            // A feature has no way to state an order, and an issue keeps nobody out of its files.
            if open.contains(&item.id) && !item.source.is_feature() && item.source != Source::Issue
            {
                scopes.push((node, item.scope.as_slice()));
            }
        }
        let mut findings = Vec::new();
        for overlap in self.graph().overlaps(scopes) {
            if !overlap.ordered {
                let [one, other] = overlap.nodes.map(|node| &self.items[node]);
                findings.push(collision(&one.id, &other.id, &overlap.paths).in_file(&other.path));
            }
        }
        findings
    }
}

/// The files and areas that running work has taken. Letter case does not count, as on some file systems.
struct Claims<'a> {
    /// For each entry of any scope, the entries that it equals or covers.
    covers: HashMap<String, Vec<String>>,
    entries: HashSet<String>,
    areas: HashSet<&'a str>,
}

impl<'a> Claims<'a> {
    fn among(items: impl Iterator<Item = &'a WorkItem>) -> Self {
        let all: Vec<_> = items.flat_map(lower_case_scope).collect();
        let all: BTreeSet<&str> = all.iter().map(String::as_str).collect();
        let mut covers = HashMap::new();
        for &entry in &all {
            covers.insert(
                entry.to_owned(),
                covered(entry, &all)
                    .into_iter()
                    .map(str::to_owned)
                    .collect(),
            );
        }
        Self {
            covers,
            entries: HashSet::new(),
            areas: HashSet::new(),
        }
    }

    fn leave_room_for(&self, item: &WorkItem) -> bool {
        let mut wanted = lower_case_scope(item).flat_map(|entry| &self.covers[&entry]);
        wanted.all(|entry| !self.entries.contains(entry))
            && area(item).is_none_or(|area| !self.areas.contains(area))
    }

    fn add(&mut self, item: &'a WorkItem) {
        for entry in lower_case_scope(item) {
            self.entries.extend(self.covers[&entry].iter().cloned());
        }
        self.areas.extend(area(item));
    }
}

fn lower_case_scope(item: &WorkItem) -> impl Iterator<Item = String> {
    item.owns().iter().map(|entry| normal(entry).to_lowercase())
}

fn area(item: &WorkItem) -> Option<&str> {
    item.document.get("area")?.as_str()
}

/// An item with no priority comes last.
pub(crate) fn urgency(item: &WorkItem) -> f64 {
    item.priority().unwrap_or(f64::MAX)
}

pub(crate) fn collision(one: &str, other: &str, paths: &[String]) -> Finding {
    let message = message!(
        "work-collision",
        "{one} and {other} both write {paths} in no set order; make one depend on the other",
        one,
        other,
        paths = some_of(paths)
    );
    Finding::new(rules::PLAN_OVERLAP, message)
}

pub(super) fn graph_of(items: &[WorkItem]) -> Graph {
    Graph::new(items.iter().map(|item| (item.id.as_str(), &item.needs[..])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_on_a_folder_keeps_work_on_its_files_from_starting() {
        let scopes = [("A-1", "src/"), ("A-2", "SRC/a.rs"), ("A-3", "docs")];
        let items = scopes.map(|(id, entry)| WorkItem {
            scope: vec![entry.to_owned()],
            ..WorkItem::example(id)
        });
        let work = Work {
            items: items.to_vec(),
            ..Work::default()
        };
        let ids =
            |running| Vec::from_iter(work.startable(running).iter().map(|item| item.id.clone()));
        assert_eq!(ids(&[]), ["A-1", "A-3"]);
        assert_eq!(ids(&["A-2"]), ["A-3"]);
    }
}
