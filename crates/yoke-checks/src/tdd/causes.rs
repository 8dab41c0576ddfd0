//! One cause gives one finding, however many tests it touches.

use super::wording::quoted_list;
use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;
use yoke_core::domain::Finding;
use yoke_lang::Block;

/// Fewer findings than this are each shown.
pub(crate) const MIN_FOLDED: usize = 3;

/// The items of each cause, in the order in which the causes first appear. `None` is a cause of its own.
pub(crate) fn grouped<T, C: Eq + Hash>(
    items: Vec<T>,
    cause: impl Fn(&T) -> Option<C>,
) -> Vec<Vec<T>> {
    let mut places = HashMap::new();
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        let place = match cause(&item) {
            Some(cause) => *places.entry(cause).or_insert(groups.len()),
            None => groups.len(),
        };
        if place == groups.len() {
            groups.push(Vec::new());
        }
        groups[place].push(item);
    }
    groups
}

/// Each token of `old` that has another in its place, with that other. `None` if the edit does more.
pub(super) fn replacements<'a>(
    old: &'a Block,
    new: &'a Block,
) -> Option<BTreeSet<(&'a String, &'a String)>> {
    let pairs = old.body.iter().zip(&new.body);
    let replaced: BTreeSet<_> = pairs.filter(|(old, new)| old != new).collect();
    (old.body.len() == new.body.len() && !replaced.is_empty()).then_some(replaced)
}

/// The first finding, which names the other tests. Each of `alike` has its test's name.
pub(super) fn folded(alike: Vec<(String, Finding)>) -> Vec<Finding> {
    let (mut names, mut findings): (Vec<_>, Vec<_>) = alike.into_iter().unzip();
    if findings.len() < MIN_FOLDED {
        return findings;
    }
    let others = findings.split_off(1);
    names.remove(0);
    names.dedup();
    let words = format!(" The same goes for {}.", quoted_list(&names, 12));
    let first = findings.into_iter();
    first
        .map(|first| first.with_others(&others, &words))
        .collect()
}
