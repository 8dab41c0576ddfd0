//! Finds new logic that only the change's own tests run, and that they are not shown to check. A test
//! that merely calls the code must not take the place of the old tests of a refactor.

use super::edits::FileEdits;
use super::reach::{Measured, Statement, reach_of};
use super::{Content, FileLines, StackLines};
use std::collections::BTreeSet;
use yoke_core::domain::reach::{LineEvidence, Mutant, MutantKind, MutantOutcome, Reach};

/// The lines of a file that none but the change's new or lengthened tests run.
#[derive(Default)]
pub(super) struct RunByNewTests<'e> {
    lines: BTreeSet<u32>,
    run_by_any: &'e [u32],
}

impl<'e> RunByNewTests<'e> {
    pub(super) fn of(path: &str, evidence: Option<&'e LineEvidence>) -> Self {
        match evidence.and_then(|evidence| reach_of(path, &evidence.head)) {
            Some(Reach::Measured {
                run,
                run_by_new_tests,
                ..
            }) => Self {
                lines: run_by_new_tests.iter().copied().collect(),
                run_by_any: run,
            },
            _ => Self::default(),
        }
    }

    /// The evidence has only the first line of each statement, and the edit may be on a later one.
    pub(super) fn add_continuations(&mut self, file: &FileEdits, evidence: &LineEvidence) {
        if self.lines.is_empty() {
            return;
        }
        let measured = Measured::of(&file.new, &evidence.head);
        for &number in file.edits.iter().flat_map(|edit| &edit.new_code) {
            if let Statement::Run(start) = measured.statement(number)
                && start < number
                && self.lines.contains(&start)
            {
                self.lines.insert(number);
            }
        }
    }

    /// Whether no old test can have met `mutant`. A function's heading runs when its file is loaded.
    fn hold(&self, mutant: &Mutant) -> bool {
        let mut body = self
            .run_by_any
            .iter()
            .filter(|line| mutant.start < **line && **line <= mutant.end)
            .peekable();
        match body.peek() {
            Some(_) if mutant.kind == MutantKind::EmptyFunction => {
                body.all(|line| self.lines.contains(line))
            }
            _ => self.lines.contains(&mutant.start),
        }
    }
}

impl StackLines<'_> {
    pub(in crate::tdd) fn rests_on_idle_tests(&self) -> bool {
        let mut met_by_new_tests = self.files.iter().flat_map(FileLines::mutants_of_new_tests);
        let is_checked = met_by_new_tests.any(|it| it.outcome == MutantOutcome::Caught);
        self.sum(FileLines::logic_of_new_tests) > 0
            && (!is_checked || self.files.iter().any(FileLines::has_unchecked_function))
    }
}

impl FileLines<'_> {
    /// How many lines of new logic none but the new tests run.
    pub(in crate::tdd) fn logic_of_new_tests(&self) -> usize {
        self.lines_of_new_tests().count()
    }

    fn lines_of_new_tests(&self) -> impl Iterator<Item = u32> {
        let logic = self.added.iter().filter(|it| it.content == Content::Logic);
        logic
            .map(|line| line.number)
            .filter(|number| self.run_by_new_tests.lines.contains(number))
    }

    fn mutants_of_new_tests(&self) -> impl Iterator<Item = &Mutant> {
        let mutants = self.mutants.iter().copied();
        mutants.filter(|mutant| self.run_by_new_tests.hold(mutant))
    }

    /// Whether one function's new logic has a mutant that was missed or not tried, and none that was
    /// caught. What the tests catch in another function says nothing of it.
    fn has_unchecked_function(&self) -> bool {
        let (mut open, mut checked) = (BTreeSet::new(), BTreeSet::new());
        for mutant in self.mutants_of_new_tests() {
            let function = self.start_of_function(mutant.start);
            match (mutant.outcome, mutant.kind) {
                (MutantOutcome::Caught, _) => checked.insert(function),
                // A refactor that is undone passes any test.
                (MutantOutcome::NotViable, _) | (_, MutantKind::UndoHunk) => continue,
                (MutantOutcome::Survived | MutantOutcome::Untried, _) => open.insert(function),
            };
        }
        open.retain(|function| !checked.contains(function));
        !open.is_empty()
            && self
                .lines_of_new_tests()
                .any(|line| open.contains(&self.start_of_function(line)))
    }

    /// The first line of the function around `line`. Outside any named one, as in a route's handler,
    /// each run of changed lines is taken for a function.
    fn start_of_function(&self, line: u32) -> u32 {
        if let Some(function) = self.file.new.syntax.definitions_at(line).last() {
            return *function.lines.start();
        }
        let is_changed = |number: &u32| {
            self.added
                .binary_search_by_key(number, |it| it.number)
                .is_ok()
        };
        (1..line)
            .rev()
            .take_while(is_changed)
            .last()
            .unwrap_or(line)
    }
}
