//! The two mixed trees of the proof: one side's tests on the other side's source.

use crate::workspace::Tree;
use std::collections::HashSet;
use yoke_checks::tdd::stack_diff::{File, StackDiff, Version};
use yoke_core::change::Entry;
use yoke_core::policy::stacks::Role;

/// The head's tests on the base's source.
pub(crate) fn red(diff: &StackDiff, base: &Tree) -> Tree {
    let mix = Mix {
        diff,
        source: Side::Base,
        tests: Side::Head,
    };
    let mut tree = mix.lay_over(base);
    // The head's tests may need dependencies that only its manifests name. Without such tests the
    // tree stays the base, whose run may be known already.
    if tree != *base {
        for file in &diff.files {
            if let (Some(Role::Manifest), Some(entry)) = (file.new.role, &file.change.new) {
                tree.put(entry);
            }
        }
    }
    tree
}

/// The base's tests, helpers, snapshots and runner settings on the head's source.
pub(crate) fn kept(diff: &StackDiff, head: &Tree) -> Tree {
    let mix = Mix {
        diff,
        source: Side::Head,
        tests: Side::Base,
    };
    let mut tree = mix.lay_over(head);
    for file in &diff.files {
        if file.has_role(Role::Manifest)
            && let Some(text) = file.with_old_test_settings()
            && let Some(entry) = mix.entry(file)
        {
            tree.write(entry, text);
        }
    }
    tree
}

#[derive(Clone, Copy)]
enum Side {
    Base,
    Head,
}

impl Side {
    fn entry<'a>(self, file: &File<'a>) -> Option<&'a Entry> {
        match self {
            Self::Base => file.change.old.as_ref(),
            Self::Head => file.change.new.as_ref(),
        }
    }

    fn version<'a>(self, file: &'a File) -> &'a Version {
        match self {
            Self::Base => &file.old,
            Self::Head => &file.new,
        }
    }

    /// The files of this side that are nothing but tests, helpers or runner settings.
    fn test_files<'a>(self, diff: &'a StackDiff) -> impl Iterator<Item = &'a Entry> {
        let files = diff.files.iter();
        files
            .filter(move |file| self.version(file).is_test_side())
            .filter_map(move |file| self.entry(file))
    }
}

/// Which side gives the source, and which the tests.
struct Mix<'a> {
    diff: &'a StackDiff<'a>,
    source: Side,
    tests: Side,
}

impl<'a> Mix<'a> {
    /// `source_tree` is the commit of the side that gives the source.
    fn lay_over(&self, source_tree: &Tree) -> Tree {
        let mut tree = source_tree.clone();
        for entry in self.source.test_files(self.diff) {
            tree.remove(entry);
        }
        for entry in self.tests.test_files(self.diff) {
            tree.put(entry);
        }
        self.swap_inline_tests(&mut tree);
        tree
    }

    /// The place of `file` in the mixed tree.
    fn entry(&self, file: &File<'a>) -> Option<&'a Entry> {
        self.source.entry(file).or(self.tests.entry(file))
    }

    /// Gives each source file that holds its own tests those of the other side.
    fn swap_inline_tests(&self, tree: &mut Tree) {
        let mut files: Vec<&File> = self.diff.files.iter().collect();
        files.retain(|file| file.language.has_inline_tests() && file.has_role(Role::Source));
        let orphans = self.orphaned_tests(&files);
        let modules: HashSet<&str> = orphans
            .iter()
            .flat_map(|path| path.split(['/', '.']))
            .collect();
        for file in files {
            let (source, tests) = (self.source.version(file), self.tests.version(file));
            if source.is_test_side() || tests.is_test_side() {
                continue;
            }
            // The modules on the way to an orphaned test must be declared, or it is never compiled.
            let mixed = source
                .syntax
                .with_tests_of(&tests.syntax, |module| modules.contains(module));
            let (Some(mixed), Some(entry)) = (mixed, self.entry(file)) else {
                continue;
            };
            let is_needed = if self.source.entry(file).is_some() {
                file.touches_tests() || (!orphans.is_empty() && mixed != source.text)
            } else {
                let only_moved =
                    !tests.outline.tests.is_empty() && !orphans.contains(&tests.path.as_str());
                !mixed.is_empty() && !only_moved
            };
            if is_needed {
                tree.write(entry, mixed);
            }
        }
    }

    /// Those of `files` that only the tests' side has, and that hold a test which did not just move there.
    fn orphaned_tests(&self, files: &[&'a File<'a>]) -> Vec<&'a str> {
        let mut known = HashSet::new();
        for file in &self.diff.files {
            let tests = &self.source.version(file).outline.tests;
            known.extend(tests.iter().map(|test| &test.body));
        }
        let mut paths = Vec::new();
        for file in files {
            let version = self.tests.version(file);
            let mut tests = version.outline.tests.iter();
            if self.source.entry(file).is_none() && tests.any(|test| !known.contains(&test.body)) {
                paths.push(version.path.as_str());
            }
        }
        paths
    }
}
