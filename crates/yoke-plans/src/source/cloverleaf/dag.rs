//! The order of a plan's tasks: cycles, and tasks that touch the same files.

use super::Item;
use super::tasks::scope;
use anyhow::{Result, bail};
use petgraph::algo::{DfsSpace, has_path_connecting, kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The overlap edges of one plan. Their number is the square of the tasks that share a file.
const MAX_OVERLAPS: usize = 50_000;

pub struct Dag<'a> {
    graph: DiGraph<&'a str, ()>,
    nodes: HashMap<&'a str, NodeIndex>,
}

impl<'a> Dag<'a> {
    pub fn new(edges: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let mut dag = Self {
            graph: DiGraph::new(),
            nodes: HashMap::new(),
        };
        for (from, to) in edges {
            let (from, to) = (dag.node(from), dag.node(to));
            dag.graph.add_edge(from, to, ());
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
    pub fn cycles(&self) -> Vec<Vec<&'a str>> {
        let is_cycle = |group: &Vec<NodeIndex>| {
            group.len() > 1 || self.graph.contains_edge(group[0], group[0])
        };
        let ids = |group: Vec<NodeIndex>| {
            Vec::from_iter(
                group
                    .into_iter()
                    .map(|node| self.graph[node])
                    .collect::<BTreeSet<_>>(),
            )
        };
        kosaraju_scc(&self.graph)
            .into_iter()
            .filter(is_cycle)
            .map(ids)
            .collect()
    }
}

/// For each file that several of the plan's tasks touch, those tasks.
fn shared_files(plan: &Item) -> BTreeMap<String, BTreeSet<&str>> {
    let mut files: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for task in plan.list("/tasks") {
        for file in scope(task) {
            files.entry(file).or_default().extend(task["id"].as_str());
        }
    }
    files.retain(|_, tasks| tasks.len() > 1);
    files
}

/// The edges that saving adds: one for each pair of tasks that share a file, from the lower id to the
/// higher as strings. Each comes with one such file.
pub fn overlap_edges(plan: &Item) -> Result<BTreeMap<(&str, &str), String>> {
    let mut edges = BTreeMap::new();
    for (file, tasks) in shared_files(plan) {
        for (index, first) in tasks.iter().enumerate() {
            for then in tasks.iter().skip(index + 1) {
                edges.entry((*first, *then)).or_insert_with(|| file.clone());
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

/// For each file whose tasks are in no set order, two such tasks. Empty for a plan with a cycle.
pub fn unordered(plan: &Item) -> Vec<(String, &str, &str)> {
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
    let mut ordered = |first, then| {
        dag.graph.contains_edge(first, then)
            || has_path_connecting(&dag.graph, first, then, Some(&mut space))
    };
    let mut found = Vec::new();
    for (file, tasks) in files {
        // They form one chain exactly if each leads to the next in a topological order.
        let mut chain: Vec<_> = tasks.iter().map(|task| dag.nodes[task]).collect();
        chain.sort_by_key(|node| rank[node]);
        if let Some(pair) = chain.windows(2).find(|pair| !ordered(pair[0], pair[1])) {
            let (one, other) = (dag.graph[pair[0]], dag.graph[pair[1]]);
            found.push((file, one.min(other), one.max(other)));
        }
    }
    found
}
