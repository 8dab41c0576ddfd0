//! What a change does to one stack's source and tests, read from the two commits. The prover and
//! the gate each work this out, so evidence has no say in which runs are needed.

pub use super::changed_file::{File, Version};
use crate::CheckInput;
use anyhow::Result;
use std::collections::{BTreeSet, HashMap, HashSet};
use yoke_core::change::{Entry, Snapshot};
use yoke_core::domain::{Finding, Message};
use yoke_core::policy::stacks::{Role, Stack};
use yoke_core::rules;
use yoke_lang::{Block, idioms, written};

pub struct StackDiff<'a> {
    pub stack: &'a Stack,
    /// The changed files that are this stack's own.
    pub files: Vec<File<'a>>,
}

impl<'a> StackDiff<'a> {
    pub fn of(input: &'a CheckInput, stack: &'a Stack) -> Result<Self> {
        let mut files = Vec::new();
        for change in &input.change.files {
            if !change.paths().any(|path| owns(input, stack, path)) {
                continue;
            }
            let old = version(input, stack, &input.change.before, change.old.as_ref())?;
            let new = version(input, stack, &input.change.after, change.new.as_ref())?;
            let file = File::new(change, old, new);
            tracing::debug!(
                path = change.path(),
                role = ?file.new.role.or(file.old.role),
                source_lines = file.source_lines,
                "read a changed file"
            );
            files.push(file);
        }
        Ok(Self { stack, files })
    }

    pub fn source_lines(&self) -> usize {
        self.files.iter().map(|file| file.source_lines).sum()
    }

    /// The tests that are new or say something new; one that only moved or was renamed is neither.
    pub fn fresh(&self) -> Vec<(&File<'a>, &Block)> {
        let old: HashSet<_> = self.old_tests().map(|(_, block)| &block.body).collect();
        let mut fresh = Vec::new();
        for file in &self.files {
            for block in file.fresh() {
                if !old.contains(&block.body) {
                    fresh.push((file, block));
                }
            }
        }
        fresh
    }

    pub fn old_tests(&self) -> impl Iterator<Item = (&File<'a>, &Block)> {
        self.files
            .iter()
            .flat_map(|file| std::iter::repeat(file).zip(&file.old.outline.tests))
    }

    pub fn new_tests(&self) -> impl Iterator<Item = (&File<'a>, &Block)> {
        self.files
            .iter()
            .flat_map(|file| std::iter::repeat(file).zip(&file.new.outline.tests))
    }

    /// Whether the author offers tests for this change: a new one, a longer one, or a longer test script.
    pub fn offers_tests(&self) -> bool {
        let old_lengths: HashMap<_, _> = self
            .old_tests()
            .map(|(_, block)| (&block.name, block.body.len()))
            .collect();
        for (_, block) in self.fresh() {
            match old_lengths.get(&block.name) {
                Some(length) if block.body.len() <= *length => {}
                _ => return true,
            }
        }
        self.files.iter().any(is_longer_test_script)
    }

    /// Whether one of the tests that are offered has a new name, or is a script.
    pub(super) fn adds_a_test(&self) -> bool {
        let old: HashSet<_> = self.old_tests().map(|(_, block)| &block.name).collect();
        let mut fresh = self.fresh().into_iter();
        fresh.any(|(_, block)| !old.contains(&block.name))
            || self.files.iter().any(is_longer_test_script)
    }

    /// Whether the source gains a documentation example, which is a test that cannot be run without it.
    pub fn adds_doc_test(&self) -> bool {
        let (mut before, mut after) = (0, 0);
        for file in &self.files {
            if file.has_role(Role::Source) {
                before += example_checks(&file.old.text).count();
                after += example_checks(&file.new.text).count();
            }
        }
        after > before
    }

    /// Every word of the changed lines and of the paths, outside the tests: what a test may want and not find.
    pub fn changed_words(&self) -> BTreeSet<String> {
        let mut texts = Vec::new();
        for file in &self.files {
            if file.old.is_test_side() || file.new.is_test_side() {
                continue;
            }
            let old: HashSet<_> = written(&file.old.source).collect();
            let new: HashSet<_> = written(&file.new.source).collect();
            texts.extend(old.symmetric_difference(&new).copied());
            if file.old.path != file.new.path {
                texts.extend(file.change.paths());
            }
            if !file.has_role(Role::Source) && !file.has_role(Role::Inert) {
                let lines = file.change.added().chain(file.change.removed());
                texts.extend(lines.map(|line| line.text.as_str()));
            }
        }
        let mut words = BTreeSet::new();
        for text in texts {
            for word in text.split(|c: char| !c.is_alphanumeric() && c != '_') {
                if word.starts_with(|c: char| !c.is_numeric()) {
                    words.insert(word.to_owned());
                }
            }
        }
        words
    }

    /// Names each file that does not parse, since a small edit there is judged as a large one.
    pub(super) fn unparsed(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for file in &self.files {
            let Some(error) = file.parse_error() else {
                continue;
            };
            // A fixture may well be broken on purpose.
            if file.source_lines == 0 && file.old.outline.tests.is_empty() {
                continue;
            }
            let side = match file.new.syntax.error() {
                Some(_) => "This file",
                None => "On the base, this file",
            };
            let text = format!(
                "{side} does not parse: {error}. All of it counts as changed, and all tests run."
            );
            let finding = Finding::new(rules::TDD_NOT_PARSED, Message::keyed("", text));
            findings.push(finding.in_file(file.change.path()));
        }
        findings
    }
}

fn owns(input: &CheckInput, stack: &Stack, path: &str) -> bool {
    let owner = input.policy.tests.stack_of(path);
    owner.is_some_and(|owner| owner.folder == stack.folder)
}

/// One side of a file. A file that moves between stacks has only one side in each.
fn version(
    input: &CheckInput,
    stack: &Stack,
    files: &Snapshot,
    entry: Option<&Entry>,
) -> Result<Version> {
    match entry {
        Some(entry) if owns(input, stack, &entry.path) => {
            Version::read(&input.change, files, stack, entry)
        }
        _ => Ok(Version::default()),
    }
}

fn is_longer_test_script(file: &File) -> bool {
    file.language.tests_are_scripts()
        && file.new.role == Some(Role::Test)
        && file.new.outline.whole.len() > file.old.outline.whole.len()
}

/// The lines of `text` in which a documentation example checks something, each with its number.
pub(super) fn example_checks(text: &str) -> impl Iterator<Item = (u32, &str)> {
    (1..)
        .zip(text.lines().map(str::trim))
        .filter(|(_, line)| idioms::is_example_check(line))
}
