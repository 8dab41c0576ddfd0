//! Which tests can come out differently in RED and KEPT than they do on the head.

use super::stack_diff::{File, StackDiff};
use super::test_edits::{reaches_other_files, reaches_whole_file};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use yoke_lang::Block;

/// The tests to run. A runner that cannot pick them runs more, never fewer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    All,
    /// By path from the repository's root.
    Only(BTreeMap<String, Picked>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Picked {
    pub names: BTreeSet<String>,
    /// The file may have tests that `names` does not list.
    pub whole: bool,
}

impl Selection {
    pub fn of<'a>(blocks: impl IntoIterator<Item = (&'a str, &'a Block)>) -> Option<Self> {
        let mut files: BTreeMap<String, Picked> = BTreeMap::new();
        for (path, block) in blocks {
            let picked = files.entry(path.to_owned()).or_default();
            if block.dynamic {
                picked.whole = true;
            } else {
                picked.names.insert(block.name.clone());
            }
        }
        if files.is_empty() {
            return None;
        }
        Some(Self::Only(files))
    }
}

impl StackDiff<'_> {
    /// Where to look for a failure first. `None` if no source changed.
    pub fn red(&self) -> Option<Selection> {
        if self.source_lines() == 0 {
            return None;
        }
        // Which tests a file has is not known unless it parses.
        if self.files.iter().any(|file| file.parse_error().is_some()) {
            return Some(Selection::All);
        }
        let fresh = self.fresh();
        let fresh = fresh
            .iter()
            .map(|(file, block)| (file.new.path.as_str(), *block));
        Some(Selection::of(fresh).unwrap_or(Selection::All))
    }

    /// The old tests that the change may have altered. `None` if it only adds tests, or leaves them alone.
    pub fn kept(&self) -> Option<Selection> {
        let mut blocks = Vec::new();
        for file in &self.files {
            if file.with_old_test_settings().is_some() {
                return Some(Selection::All);
            }
            if !file.touches_tests() {
                continue;
            }
            if file.parse_error().is_some() || reaches_other_files(file) {
                return Some(Selection::All);
            }
            for block in old_tests_at_risk(file) {
                blocks.push((file.old.path.as_str(), block));
            }
        }
        Selection::of(blocks)
    }
}

fn old_tests_at_risk<'a>(file: &'a File) -> Vec<&'a Block> {
    let old = &file.old.outline.tests;
    if file.changes_default_imports() || reaches_whole_file(file) {
        return old.iter().collect();
    }
    let mut at_risk = file.disturbed();
    // A second test of the same name hides the first.
    let new_names: HashSet<_> = file.fresh().into_iter().map(|block| &block.name).collect();
    at_risk.extend(old.iter().filter(|block| new_names.contains(&block.name)));
    at_risk
}
