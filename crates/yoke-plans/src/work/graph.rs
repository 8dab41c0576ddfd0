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
    /// For each node, the nodes that it needs, sorted. Unknown ids and the node's own are left out.
    pub needs: Vec<Vec<usize>>,
    /// The members of each cycle, sorted.
    pub cycles: Vec<Vec<usize>>,
    /// For each node, the length of the longest chain that leads to it. A cycle counts as one step.
    depth: Vec<usize>,
}

/// Two nodes that write the same paths.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Overlap {
    pub nodes: [usize; 2],
    pub paths: Vec<String>,
    /// Whether one needs the other, directly or not.
    pub ordered: bool,
}

/// The nodes whose scopes have one entry, in any letter case.
struct Writers {
    /// As the first of them spells it.
    entry: String,
    /// Sorted by rank.
    nodes: Vec<usize>,
}

impl Graph {
    /// From each node's id and the ids that it needs.
    pub(crate) fn new<'a>(nodes: impl IntoIterator<Item = (&'a str, &'a [String])>) -> Self {
        let needs = resolve(&Vec::from_iter(nodes));
        let mut graph = DiGraph::<(), (), usize>::with_capacity(needs.len(), needs.len());
        let handles: Vec<_> = needs.iter().map(|_| graph.add_node(())).collect();
        for (node, needed) in needs.iter().enumerate() {
            graph.extend_with_edges(needed.iter().map(|need| (handles[node], handles[*need])));
        }
        let mut depth: Vec<Option<usize>> = vec![None; needs.len()];
        let mut cycles = Vec::new();
        // Each component comes after all that it needs, so only its own members have no depth yet.
        for component in petgraph::algo::kosaraju_scc(&graph) {
            let mut members: Vec<_> = component.iter().map(|node| node.index()).collect();
            let needed = members.iter().flat_map(|member| &needs[*member]);
            let deepest_need = needed.filter_map(|need| depth[*need]).max();
            for member in &members {
                depth[*member] = Some(deepest_need.map_or(0, |deepest| deepest + 1));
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

    /// The layers of the graph: each node comes one after the last of those it needs.
    pub fn waves(&self) -> Vec<Vec<usize>> {
        let mut waves = vec![Vec::new(); self.depth.iter().max().map_or(0, |deepest| deepest + 1)];
        for (node, depth) in self.depth.iter().enumerate() {
            waves[*depth].push(node);
        }
        waves
    }

    /// The pairs among `scopes` (a node and its entries) with an entry that equals or covers one of the
    /// other's, in any letter case.
    pub(crate) fn overlaps<'a>(
        &self,
        scopes: impl IntoIterator<Item = (usize, &'a [String])>,
    ) -> Vec<Overlap> {
        let writers = self.writers(scopes);
        let entries: BTreeSet<&str> = writers.keys().map(String::as_str).collect();
        let mut shared: BTreeMap<[usize; 2], BTreeSet<&str>> = BTreeMap::new();
        for outer in &entries {
            for inner in covered(outer, &entries) {
                for pair in self.pairs(&writers[*outer].nodes, &writers[inner].nodes) {
                    shared
                        .entry(pair)
                        .or_default()
                        .insert(&writers[inner].entry);
                }
            }
        }
        let mut visits = vec![0; self.needs.len()];
        let mut overlaps = Vec::new();
        for (nodes, paths) in shared {
            let ordered = self.are_ordered(nodes, &mut visits, overlaps.len() + 1);
            overlaps.push(Overlap {
                nodes,
                paths: paths.into_iter().map(str::to_owned).collect(),
                ordered,
            });
        }
        overlaps
    }

    /// By entry, in lower case.
    fn writers<'a>(
        &self,
        scopes: impl IntoIterator<Item = (usize, &'a [String])>,
    ) -> HashMap<String, Writers> {
        let mut by_entry: HashMap<String, Writers> = HashMap::new();
        for (node, scope) in scopes {
            for written in scope {
                let entry = normal(written);
                let writers = by_entry.entry(entry.to_lowercase()).or_insert(Writers {
                    entry,
                    nodes: Vec::new(),
                });
                writers.nodes.push(node);
            }
        }
        for writers in by_entry.values_mut() {
            writers.nodes.sort_by_key(|node| self.rank(*node));
            writers.nodes.dedup();
        }
        by_entry
    }

    /// Sorts every node after all that it needs.
    fn rank(&self, node: usize) -> impl Ord + use<> {
        (self.depth[node], node)
    }

    /// The pairs to compare between two lists that are sorted by rank.
    fn pairs(&self, these: &[usize], those: &[usize]) -> Vec<[usize; 2]> {
        let compare_all = these.len().saturating_mul(those.len()) <= ALL_PAIRS;
        let mut pairs = Vec::new();
        for &one in those {
            let others = if compare_all {
                these
            } else {
                self.neighbours(one, these)
            };
            for &other in others.iter().filter(|other| **other != one) {
                pairs.push([one.min(other), one.max(other)]);
            }
        }
        pairs
    }

    /// Those among `sorted` that are next to `node` by rank.
    fn neighbours<'a>(&self, node: usize, sorted: &'a [usize]) -> &'a [usize] {
        let at = sorted.partition_point(|other| self.rank(*other) < self.rank(node));
        &sorted[at.saturating_sub(1)..sorted.len().min(at + 2)]
    }

    /// `visits` holds, for each node, the last `search` that reached it, which saves clearing it.
    fn are_ordered(&self, mut nodes: [usize; 2], visits: &mut [usize], search: usize) -> bool {
        nodes.sort_by_key(|node| self.rank(*node));
        let [earlier, later] = nodes;
        let mut stack = vec![later];
        while let Some(node) = stack.pop() {
            if self.needs[node].binary_search(&earlier).is_ok() {
                return true;
            }
            for &need in &self.needs[node] {
                // A node that is no deeper than `earlier` cannot need it.
                if self.depth[need] > self.depth[earlier] && visits[need] != search {
                    visits[need] = search;
                    stack.push(need);
                }
            }
        }
        false
    }
}

/// The needs of each node, as positions. Of two nodes with one id, the first is meant.
fn resolve(nodes: &[(&str, &[String])]) -> Vec<Vec<usize>> {
    let mut positions = HashMap::with_capacity(nodes.len());
    for (position, (id, _)) in nodes.iter().enumerate() {
        positions.entry(*id).or_insert(position);
    }
    let mut resolved = Vec::with_capacity(nodes.len());
    for (id, needs) in nodes {
        let others = needs.iter().filter(|need| need != id);
        let known: BTreeSet<_> = others
            .filter_map(|need| positions.get(need.as_str()).copied())
            .collect();
        resolved.push(Vec::from_iter(known));
    }
    resolved
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(words: &str) -> Vec<String> {
        words.split_whitespace().map(str::to_owned).collect()
    }

    fn graph(needs: [&str; 4]) -> Graph {
        let needs = needs.map(list);
        Graph::new(
            ["a", "b", "c", "d"]
                .into_iter()
                .zip(needs.iter().map(Vec::as_slice)),
        )
    }

    #[test]
    fn a_cycle_is_one_wave() {
        let graph = graph(["a unknown", "a c", "b", "c"]);
        assert_eq!(graph.cycles, [[1, 2]]);
        assert_eq!(graph.waves(), [vec![0], vec![1, 2], vec![3]]);
    }

    #[test]
    fn writers_are_ordered_through_others() {
        let scopes = ["src", "", "SRC/a.rs", "src/b.rs"].map(list);
        let overlaps =
            graph(["", "a", "b", ""]).overlaps(scopes.iter().map(Vec::as_slice).enumerate());
        let found: Vec<_> = overlaps
            .iter()
            .map(|overlap| (overlap.nodes, overlap.ordered))
            .collect();
        assert_eq!(found, [([0, 2], true), ([0, 3], false)]);
    }
}
