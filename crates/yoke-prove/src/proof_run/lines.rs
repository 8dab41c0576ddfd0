//! Gathers the evidence of the line proof for one stack.

use super::ProofRun;
use super::head_reach::Early;
use crate::reach::{Target, TestName};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use yoke_checks::tdd::selection::{Picked, Selection};
use yoke_checks::tdd::stack_diff::{File, StackDiff, Version};
use yoke_checks::tdd::{Edit, FileEdits};
use yoke_core::domain::reach::{FileReach, LineEvidence, MutantOutcome, Reach};
use yoke_core::domain::tdd::Exit;
use yoke_core::policy::stacks::Role;

/// More names would not fit a command line.
pub(super) const MAX_PICKED: usize = 80;
/// Of all stacks together, as JSON. That is half of what an evidence file may hold.
pub(crate) const MAX_LINE_EVIDENCE: usize = 2 << 20;

/// A source file whose program changes, and whose lines can be told apart.
pub(super) struct ChangedSource<'a> {
    pub file: &'a File<'a>,
    /// Those that are not inert.
    pub edits: Vec<Edit>,
}

impl<'a> ChangedSource<'a> {
    pub(super) fn all(diff: &'a StackDiff<'a>) -> Vec<Self> {
        let mut sources = Vec::new();
        for file in diff.files.iter().filter(|file| file.source_lines > 0) {
            if let Some(FileEdits { mut edits, .. }) = FileEdits::of(file) {
                edits.retain(|edit| !edit.old_code.is_empty() || !edit.new_code.is_empty());
                sources.push(Self { file, edits });
            }
        }
        sources
    }

    pub(super) fn new_code(&self) -> BTreeSet<u32> {
        self.edits
            .iter()
            .flat_map(|edit| edit.new_code.clone())
            .collect()
    }

    pub(super) fn shrinking_edits(&self) -> impl Iterator<Item = &Edit> {
        let edits = self.edits.iter();
        edits.filter(|edit| edit.loses_code)
    }

    pub(super) fn on_head(&self) -> Option<Target<'a>> {
        let version = &self.file.new;
        let entry = self.file.change.new.as_ref()?;
        let mut changed = self.new_code();
        // What is taken out of a function changes it too.
        changed.extend(self.shrinking_edits().map(|edit| edit.new.start - 1));
        (version.role == Some(Role::Source)).then_some(Target {
            entry,
            version,
            changed,
        })
    }

    pub(super) fn on_base(&self) -> Option<Target<'a>> {
        let version = &self.file.old;
        let entry = self.file.change.old.as_ref()?;
        let changed = BTreeSet::from_iter(
            self.shrinking_edits()
                .flat_map(|edit| edit.old_code.clone()),
        );
        (!changed.is_empty()).then_some(Target {
            entry,
            version,
            changed,
        })
    }
}

impl ProofRun<'_, '_> {
    /// `None` if the change gives nothing to measure. `targets` are `sources` on the head.
    pub(super) fn measure_lines(
        &mut self,
        diff: &StackDiff,
        sources: &[ChangedSource],
        targets: &[Target],
        early: Early,
    ) -> Result<Option<LineEvidence>> {
        let head = self.measure_head(early, targets)?;
        let mut lines = LineEvidence {
            head: Vec::from_iter(
                head.iter()
                    .map(|file| file.evidence(|test| is_added(test, diff))),
            ),
            ..LineEvidence::default()
        };
        if self.green_may_pass() {
            let base = self.measure_base(diff, sources, &head)?;
            lines.base = base.iter().map(|file| file.evidence(|_| false)).collect();
            lines.mutants = self.try_mutants(diff, sources, &head)?;
        }
        Ok((lines != LineEvidence::default()).then_some(lines))
    }

    /// Further runs are wasted on a change that breaks a test.
    fn green_may_pass(&self) -> bool {
        let is_excused = |id| {
            self.flaky_in_green.contains(id)
                || self.base.as_ref().is_some_and(|base| base.fails(id))
        };
        self.green.run.exit != Exit::TimedOut
            && !self.green.is_unfinished()
            && self.green.failures().all(|(id, _)| is_excused(id))
    }
}

/// Whether the change adds a test of this name or lengthens it. A call that is put into an old test
/// shows no more than one in a new test.
fn is_added(test: &TestName, diff: &StackDiff) -> bool {
    let longest_in = |version: &Version| {
        let blocks = version.outline.tests.iter();
        let named = blocks.filter(|block| block.is_named_by(&test.name));
        named.map(|block| block.body.len()).max()
    };
    let (mut old, mut new) = (None, None);
    for file in &diff.files {
        old = old.max(longest_in(&file.old));
        if test.file.is_empty() || test.file == file.new.path {
            new = new.max(longest_in(&file.new));
        }
    }
    new > old
}

/// The first [`MAX_PICKED`] of `tests`. With none, all tests.
pub(super) fn picking_by_name(tests: &BTreeSet<TestName>) -> Selection {
    let mut files: BTreeMap<String, Picked> = BTreeMap::new();
    for test in tests.iter().take(MAX_PICKED) {
        let picked = files.entry(test.file.clone()).or_default();
        picked.names.insert(test.name.clone());
    }
    if files.is_empty() {
        return Selection::All;
    }
    Selection::Only(files)
}

/// Takes the size of `lines` from `allowance`. If that is too small, the mutants go that raise no
/// warning, so that no line is pinned. If it still is, the lines become unknown.
pub(crate) fn keep_within(lines: &mut LineEvidence, allowance: &mut usize) -> Result<()> {
    const MAX_NAMED: usize = 5;
    if serde_json::to_vec(lines)?.len() > *allowance {
        lines
            .mutants
            .retain(|mutant| mutant.outcome == MutantOutcome::Survived);
    }
    if let Some(left) = allowance.checked_sub(serde_json::to_vec(lines)?.len()) {
        *allowance = left;
        return Ok(());
    }
    let unknown = |file: &FileReach| FileReach {
        path: file.path.clone(),
        reach: Reach::Unknown {
            reason: "the changed files have too many lines to list in the evidence".into(),
        },
    };
    *lines = LineEvidence {
        head: lines.head.iter().take(MAX_NAMED).map(unknown).collect(),
        ..LineEvidence::default()
    };
    Ok(())
}
