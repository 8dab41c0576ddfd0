//! The order of work: cycles, waves, and items that write the same files. Nothing here recurses, and
//! the cost follows the number of items and edges.

use super::scope::{covered, normal};
use petgraph::graph::DiGraph;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Among more writers of one path than give this many pairs, only neighbours in the order are
/// compared. That still finds a fault wherever there is one, since ordered neighbours make an
/// ordered whole.
const ALL_PAIRS: usize = 256;

/// Nodes are known by their position in the input.
pub struct Graph {
    /// For each node, the nodes that it needs. Unknown ids and the node's own are left out.
    pub needs: Vec<Vec<usize>>,
    /// The members of each cycle, sorted.
    pub cycles: Vec<Vec<usize>>,
    /// For each node, the length of the longest chain that leads to it. A cycle counts as one step.
    depth: Vec<usize>,
}

/// Two nodes that write the same paths.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overlap {
    pub nodes: [usize; 2],
    pub paths: Vec<String>,
    /// Whether one needs the other, directly or not.
    pub ordered: bool,
}

impl Graph {
    /// From each node's id and the ids that it needs.
    pub fn new<'a>(nodes: impl IntoIterator<Item = (&'a str, &'a [String])>) -> Self {
        let nodes: Vec<_> = nodes.into_iter().collect();
        let index: HashMap<_, _> = nodes
            .iter()
            .enumerate()
            .rev()
            .map(|(at, (id, _))| (*id, at))
            .collect();
        let known = |(id, needs): &(&str, &[String])| -> Vec<usize> {
            let others = needs
                .iter()
                .filter(|need| need != id)
                .filter_map(|need| index.get(need.as_str()).copied());
            others.collect::<BTreeSet<_>>().into_iter().collect()
        };
        let needs: Vec<_> = nodes.iter().map(known).collect();
        let mut graph = DiGraph::<(), (), usize>::with_capacity(needs.len(), needs.len());
        let handles: Vec<_> = needs.iter().map(|_| graph.add_node(())).collect();
        for (node, needed) in needs.iter().enumerate() {
            graph.extend_with_edges(needed.iter().map(|need| (handles[node], handles[*need])));
        }
        let (mut depth, mut cycles) = (vec![None; needs.len()], Vec::new());
        // Each component comes after all that it needs.
        for component in petgraph::algo::kosaraju_scc(&graph) {
            let mut members: Vec<_> = component.iter().map(|node| node.index()).collect();
            let below = members
                .iter()
                .flat_map(|member| &needs[*member])
                .filter_map(|need| depth[*need])
                .max();
            for member in &members {
                depth[*member] = Some(below.map_or(0, |below: usize| below + 1));
            }
            if members.len() > 1 {
                members.sort_unstable();
                cycles.push(members);
            }
        }
        cycles.sort();
        Self {
            needs,
            cycles,
            depth: depth.into_iter().flatten().collect(),
        }
    }

    /// The layers of the graph: each node stands one after the last of those it needs.
    pub fn waves(&self) -> Vec<Vec<usize>> {
        let mut waves = vec![Vec::new(); self.depth.iter().max().map_or(0, |deepest| deepest + 1)];
        for (node, depth) in self.depth.iter().enumerate() {
            waves[*depth].push(node);
        }
        waves
    }

    /// The pairs among `scopes` (a node and its entries) with an entry that equals or covers one of the
    /// other's, in any letter case.
    pub fn overlaps<'a>(
        &self,
        scopes: impl IntoIterator<Item = (usize, &'a [String])>,
    ) -> Vec<Overlap> {
        let mut writers: HashMap<String, (String, Vec<usize>)> = HashMap::new();
        for (node, scope) in scopes {
            for entry in scope.iter().map(|entry| normal(entry)) {
                writers
                    .entry(entry.to_lowercase())
                    .or_insert_with(|| (entry.into_owned(), Vec::new()))
                    .1
                    .push(node);
            }
        }
        for (_, nodes) in writers.values_mut() {
            nodes.sort_by_key(|node| self.rank(*node));
            nodes.dedup();
        }
        let entries: BTreeSet<&str> = writers.keys().map(String::as_str).collect();
        let mut shared: BTreeMap<[usize; 2], BTreeSet<&str>> = BTreeMap::new();
        for outer in &entries {
            for inner in covered(outer, &entries) {
                let (path, nodes) = &writers[inner];
                for pair in self.pairs(&writers[*outer].1, nodes) {
                    shared.entry(pair).or_default().insert(path);
                }
            }
        }
        let mut visits = vec![0; self.needs.len()];
        let overlap = |(search, (nodes, paths)): (usize, ([usize; 2], BTreeSet<&str>))| Overlap {
            nodes,
            paths: paths.into_iter().map(str::to_owned).collect(),
            ordered: self.ordered(nodes, &mut visits, search + 1),
        };
        shared.into_iter().enumerate().map(overlap).collect()
    }

    fn rank(&self, node: usize) -> (usize, usize) {
        (self.depth[node], node)
    }

    /// The pairs to compare between two lists that are sorted by rank.
    fn pairs(&self, these: &[usize], those: &[usize]) -> Vec<[usize; 2]> {
        let near = |node: usize| {
            if these.len().saturating_mul(those.len()) <= ALL_PAIRS {
                return these;
            }
            let at = these.partition_point(|other| self.rank(*other) < self.rank(node));
            &these[at.saturating_sub(1)..these.len().min(at + 2)]
        };
        let pairs = those.iter().flat_map(|&one| {
            near(one)
                .iter()
                .map(move |&other| [one.min(other), one.max(other)])
        });
        pairs.filter(|[one, other]| one != other).collect()
    }

    /// `visits` holds, for each node, the last `search` that reached it, which saves clearing it.
    fn ordered(&self, mut nodes: [usize; 2], visits: &mut [usize], search: usize) -> bool {
        nodes.sort_by_key(|node| self.rank(*node));
        let [earlier, later] = nodes;
        let mut stack = vec![later];
        while let Some(node) = stack.pop() {
            if self.needs[node].binary_search(&earlier).is_ok() {
                return true;
            }
            for &need in self.needs[node]
                .iter()
                .filter(|need| self.depth[**need] > self.depth[earlier])
            {
                if std::mem::replace(&mut visits[need], search) != search {
                    stack.push(need);
                }
            }
        }
        false
    }
}
