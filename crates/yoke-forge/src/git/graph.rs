//! The commits that a partial clone has, with their true parents, which it may lack.

use super::history::written_parents;
use anyhow::Result;
use git2::{Odb, OdbLookupFlags};
use std::collections::{BTreeMap, BTreeSet};
use yoke_core::change::Oid;

#[derive(Default)]
pub(super) struct Graph {
    parents: BTreeMap<Oid, Vec<Oid>>,
}

/// Where a walk from a head went before it met another history.
#[derive(Default)]
pub(super) struct Walk {
    pub own: Vec<Oid>,
    /// The commits at which it stopped: those of the other history, and those that are missing. The
    /// one on the line of first parents, which is usually the oldest, comes first.
    pub stops: Vec<Oid>,
    /// It reached a commit that has no parent.
    pub has_root: bool,
}

impl Graph {
    pub(super) fn has(&self, commit: Oid) -> bool {
        self.parents.contains_key(&commit)
    }

    pub(super) fn parents(&self, commit: Oid) -> &[Oid] {
        self.parents.get(&commit).map_or(&[], Vec::as_slice)
    }

    /// Takes in the commits that a fetch of `wants` has brought.
    pub(super) fn update(&mut self, objects: &Odb<'_>, wants: &BTreeSet<Oid>) -> Result<()> {
        objects.refresh()?;
        let known_parents = self.parents.values().flatten();
        let mut queue: Vec<Oid> = wants.iter().chain(known_parents).copied().collect();
        while let Some(commit) = queue.pop() {
            if !self.has(commit) && objects.exists_ext(commit, OdbLookupFlags::NO_REFRESH) {
                let parents: Vec<_> = written_parents(&objects.read(commit)?).collect();
                queue.extend(&parents);
                self.parents.insert(commit, parents);
            }
        }
        Ok(())
    }

    pub(super) fn walk(&self, head: Oid, other: &BTreeSet<Oid>) -> Walk {
        let mut walk = Walk::default();
        let (mut seen, mut queue) = (BTreeSet::new(), vec![head]);
        while let Some(commit) = queue.pop() {
            if !seen.insert(commit) {
                continue;
            }
            if other.contains(&commit) || !self.has(commit) {
                walk.stops.push(commit);
            } else {
                walk.own.push(commit);
                walk.has_root |= self.parents(commit).is_empty();
                queue.extend(self.parents(commit).iter().rev());
            }
        }
        walk
    }

    /// `tip` and its known ancestors, including the missing ones that a commit here names.
    pub(super) fn ancestors(&self, tip: Oid) -> BTreeSet<Oid> {
        let walk = self.walk(tip, &BTreeSet::new());
        walk.own.into_iter().chain(walk.stops).collect()
    }

    /// The missing commits at which the history of `tip` breaks off.
    pub(super) fn edge(&self, tip: Oid) -> BTreeSet<Oid> {
        self.walk(tip, &BTreeSet::new()).stops.into_iter().collect()
    }

    /// The text of `info/grafts` that hides each missing parent. The file `shallow` would hide a
    /// merge's other parent too.
    pub(super) fn grafts(&self) -> String {
        let mut text = String::new();
        for (commit, parents) in &self.parents {
            if parents.iter().all(|parent| self.has(*parent)) {
                continue;
            }
            text += &commit.to_string();
            for parent in parents.iter().filter(|parent| self.has(**parent)) {
                text += &format!(" {parent}");
            }
            text.push('\n');
        }
        text
    }
}
