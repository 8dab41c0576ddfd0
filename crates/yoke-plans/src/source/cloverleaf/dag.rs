//! The order of a plan's tasks: cycles, and tasks that touch the same files.

use super::tasks::scope;
use super::{Edge, Fields};
use anyhow::{Result, bail};
use petgraph::algo::{DfsSpace, has_path_connecting, kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The overlap edges of one plan. Their number is the square of the tasks that share a file.
const MAX_OVERLAPS: usize = 50_000;

pub(crate) struct Dag<'a> {
    graph: DiGraph<&'a str, ()>,
    nodes: HashMap<&'a str, NodeIndex>,
}

/// Two tasks that touch `file` in no set order.
pub(super) struct Unordered<'a> {
    pub file: String,
    pub one: &'a str,
    pub other: &'a str,
}

impl<'a> Dag<'a> {
    pub(crate) fn new(edges: impl IntoIterator<Item = Edge<'a>>) -> Self {
        let mut dag = Self {
            graph: DiGraph::new(),
            nodes: HashMap::new(),
        };
        for edge in edges {
            let (first, then) = (dag.node(edge.first), dag.node(edge.then));
            dag.graph.add_edge(first, then, ());
        }
        dag
    }

    fn node(&mut self, id: &'a str) -> NodeIndex {
        *self
            .nodes
            .entry(id)
            .or_insert_with(|| self.graph.add_node(id))
    }

    /// Each group of tasks that wait for one another, sorted.
    pub(crate) fn cycles(&self) -> Vec<Vec<&'a str>> {
        let mut cycles = Vec::new();
        for group in kosaraju_scc(&self.graph) {
            if group.len() > 1 || self.graph.contains_edge(group[0], group[0]) {
                let mut ids: Vec<_> = group.into_iter().map(|node| self.graph[node]).collect();
                ids.sort_unstable();
                cycles.push(ids);
            }
        }
        cycles
    }
}

/// For each file that several of the plan's tasks touch, those tasks.
fn shared_files(plan: Fields<'_>) -> BTreeMap<String, BTreeSet<&str>> {
    let mut files: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for task in plan.tasks() {
        for file in scope(task) {
            files.entry(file).or_default().extend(task.id());
        }
    }
    files.retain(|_, tasks| tasks.len() > 1);
    files
}

/// The edges that saving adds: one for each pair of tasks that share a file, from the lower id to the
/// higher as strings. Each comes with one such file.
pub(crate) fn overlap_edges(plan: Fields<'_>) -> Result<BTreeMap<Edge<'_>, String>> {
    let mut edges = BTreeMap::new();
    for (file, tasks) in shared_files(plan) {
        for (index, &first) in tasks.iter().enumerate() {
            for &then in tasks.iter().skip(index + 1) {
                edges
                    .entry(Edge { first, then })
                    .or_insert_with(|| file.clone());
            }
            if edges.len() > MAX_OVERLAPS {
                bail!(
                    "more than {MAX_OVERLAPS} pairs of tasks share a file, such as `{file}`; split the plan"
                );
            }
        }
    }
    for declared in plan.edges() {
        edges.remove(&declared);
    }
    Ok(edges)
}

/// One pair for each file whose tasks are in no set order. Empty for a plan with a cycle, which has a
/// finding of its own.
pub(super) fn unordered(plan: Fields<'_>) -> Vec<Unordered<'_>> {
    let files = shared_files(plan);
    let mut dag = Dag::new(plan.edges());
    for task in files.values().flatten() {
        dag.node(task);
    }
    let Ok(order) = toposort(&dag.graph, None) else {
        return Vec::new();
    };
    let rank: HashMap<_, _> = order.into_iter().zip(0..).collect();
    let mut space = DfsSpace::new(&dag.graph);
    let mut found = Vec::new();
    for (file, tasks) in files {
        // They form one chain exactly if each leads to the next in a topological order.
        let mut chain: Vec<_> = tasks.iter().map(|task| dag.nodes[task]).collect();
        chain.sort_by_key(|node| rank[node]);
        for &[earlier, later] in chain.array_windows() {
            let is_ordered = dag.graph.contains_edge(earlier, later)
                || has_path_connecting(&dag.graph, earlier, later, Some(&mut space));
            if !is_ordered {
                let (one, other) = (dag.graph[earlier], dag.graph[later]);
                found.push(Unordered {
                    file,
                    one: one.min(other),
                    other: one.max(other),
                });
                break;
            }
        }
    }
    found
}
