//! One view of all work: what can start, what collides, and the picture of it.

use super::graph::Graph;
use super::problems::some_of;
use super::scope::{covered, normal};
use super::{Flaw, Progress, Source, Work, WorkItem};
use serde::Serialize;
use std::collections::{BTreeSet, HashMap, HashSet};
use yoke_core::domain::text::{clip, is_hidden, one_line};
use yoke_core::domain::{Finding, Severity};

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
        graph(&self.items)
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
            (a.source as u8)
                .cmp(&(b.source as u8))
                .then(priority(a).total_cmp(&priority(b)))
        });
        ready
    }

    /// The ready items that can start together, beside those under way: no two write the same files or
    /// share an `area`. `running` adds items whose files do not say yet that they are under way.
    pub fn startable(&self, running: &[&str]) -> Vec<&WorkItem> {
        let is_running = |item: &&WorkItem| {
            item.progress == Progress::Active || running.contains(&item.id.as_str())
        };
        let mut items: Vec<_> = self.open().into_iter().filter(is_running).collect();
        let under_way = items.len();
        items.extend(self.ready().into_iter().filter(|item| !is_running(item)));
        let lower = |item: &&WorkItem| {
            item.scope
                .iter()
                .map(|entry| normal(entry).to_lowercase())
                .collect()
        };
        let scopes: Vec<Vec<String>> = items.iter().map(lower).collect();
        let entries: BTreeSet<&str> = scopes.iter().flatten().map(String::as_str).collect();
        let covers: HashMap<_, _> = entries
            .iter()
            .map(|entry| (*entry, covered(entry, &entries)))
            .collect();
        let (mut taken, mut areas, mut chosen) =
            (HashSet::<&str>::new(), HashSet::<&str>::new(), Vec::new());
        for (position, (item, scope)) in items.into_iter().zip(&scopes).enumerate() {
            let claims = || scope.iter().flat_map(|entry| &covers[entry.as_str()]);
            let area = item.document["area"].as_str();
            let free = claims().all(|claim| !taken.contains(*claim))
                && area.is_none_or(|area| !areas.contains(area));
            if position < under_way || free {
                taken.extend(claims());
                areas.extend(area);
                chosen.extend((position >= under_way).then_some(item));
            }
        }
        chosen
    }

    /// What keeps work from starting, or from going well: broken plans, cycles and collisions.
    pub fn warnings(&self) -> Vec<Finding> {
        let flaws = self.flaws.iter().map(|Flaw { error, hides, .. }| {
            let severity = if *hides {
                Severity::Error
            } else {
                Severity::Warning
            };
            let mut finding =
                Finding::old("work/invalid-plan", severity, &error.problem).in_file(&error.path);
            finding.line = error.line;
            finding
        });
        // The other formats' cycles are among the flaws.
        let cycles = self
            .graph()
            .cycles
            .into_iter()
            .filter(|cycle| self.items[cycle[0]].source == Source::Cloverleaf);
        let cycles = cycles.map(|cycle| {
            let ids: Vec<_> = cycle.iter().map(|node| &self.items[*node].id).collect();
            let message = format!(
                "{} depend on each other in a cycle; remove one dependency",
                some_of(&ids)
            );
            Finding::warning("plan/cycle", message).in_file(&self.items[cycle[0]].path)
        });
        flaws.chain(cycles).chain(self.collisions()).collect()
    }

    /// Every item with its place in the order, wave by wave.
    pub fn overview(&self) -> Vec<Overview<'_>> {
        let ready: HashSet<_> = self.ready().into_iter().map(|item| &item.id).collect();
        let waves = self.graph().waves().into_iter().zip(1..);
        let placed = waves
            .flat_map(|(nodes, wave)| nodes.into_iter().map(move |node| (&self.items[node], wave)));
        placed
            .map(|(item, wave)| Overview {
                name: item.into(),
                path: &item.path,
                status: &item.status,
                progress: item.progress,
                needs: &item.needs,
                writes: &item.scope,
                wave,
                ready: ready.contains(&item.id),
            })
            .collect()
    }

    /// A warning for each pair of open items that write the same files in no set order.
    pub fn collisions(&self) -> Vec<Finding> {
        let open: HashSet<_> = self.open().into_iter().map(|item| &item.id).collect();
        let scopes = self
            .items
            .iter()
            .enumerate()
            .filter(|(_, item)| open.contains(&item.id));
        let overlaps = self
            .graph()
            .overlaps(scopes.map(|(node, item)| (node, &item.scope[..])));
        let unordered = overlaps.into_iter().filter(|overlap| !overlap.ordered);
        unordered
            .map(|overlap| {
                let [one, other] = overlap.nodes.map(|node| &self.items[node]);
                collision(&one.id, &other.id, &overlap.paths).in_file(&other.path)
            })
            .collect()
    }
}

pub(crate) fn collision(one: &str, other: &str, paths: &[String]) -> Finding {
    let paths = some_of(paths);
    let message = format!(
        "{one} and {other} both write {paths} in no set order; make one depend on the other"
    );
    Finding::warning("plan/overlap", message)
}

fn graph(items: &[WorkItem]) -> Graph {
    Graph::new(items.iter().map(|item| (item.id.as_str(), &item.needs[..])))
}

fn priority(item: &WorkItem) -> f64 {
    let written = &item.document["priority"];
    match item.source {
        Source::Herder => written
            .as_str()
            .and_then(|level| level.strip_prefix('P')?.parse().ok()),
        _ => written.as_f64(),
    }
    .unwrap_or(f64::MAX)
}

/// What a change did to an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Added,
    Changed,
    Removed,
}

impl Mark {
    pub fn name(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Changed => "changed",
            Self::Removed => "removed",
        }
    }
}

/// The items as a Mermaid flowchart. An arrow runs from an item to one that needs it.
pub fn mermaid(items: &[WorkItem], marks: &HashMap<String, Mark>) -> String {
    const STYLES: [(&str, &str); 5] = [
        ("done", "stroke:#8c959f,color:#8c959f"),
        ("stuck", "stroke:#cf222e"),
        ("added", "stroke:#1a7f37,stroke-width:3px"),
        ("changed", "stroke:#bf8700,stroke-width:3px"),
        (
            "removed",
            "stroke:#cf222e,stroke-width:3px,stroke-dasharray:4",
        ),
    ];
    let mut out = String::from("flowchart LR\n");
    let mut used = HashSet::new();
    for (node, item) in items.iter().enumerate() {
        let mark = marks.get(&item.id).map(|mark| mark.name());
        let class = mark.or(match item.progress {
            Progress::Done | Progress::Rejected => Some("done"),
            Progress::Blocked | Progress::Escalated => Some("stuck"),
            Progress::Pending | Progress::Active => None,
        });
        used.extend(class);
        let class = class.map_or(String::new(), |class| format!(":::{class}"));
        let [id, title, state] = [&item.id, &item.title, mark.unwrap_or(&item.status)].map(label);
        out += &format!("  n{node}[\"{id}: {title} ({state})\"]{class}\n");
    }
    for (node, needs) in graph(items).needs.iter().enumerate() {
        out.extend(needs.iter().map(|need| format!("  n{need} --> n{node}\n")));
    }
    let styles = STYLES.iter().filter(|(class, _)| used.contains(class));
    out.extend(styles.map(|(class, style)| format!("  classDef {class} {style}\n")));
    out
}

/// Text that stays text in a label: whatever Mermaid, Markdown or HTML could act on is an entity.
fn label(text: &str) -> String {
    let escape = |c: char| match c {
        _ if c.is_control() || is_hidden(c) => String::new(),
        _ if c.is_alphanumeric() || !c.is_ascii() || " -.,/'".contains(c) => c.to_string(),
        _ => format!("#{};", u32::from(c)),
    };
    clip(&one_line(text), 60).chars().map(escape).collect()
}
