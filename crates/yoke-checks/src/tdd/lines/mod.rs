//! The line proof: gives each changed source line its state, from the syntax trees and from what the
//! prove job measured.

pub(super) mod edits;
mod idle;
mod reach;
mod reshaped;
mod states;
pub(super) mod suspect;
pub(super) mod unpinned;

use super::stack_diff::{File, StackDiff};
use edits::FileEdits;
use reshaped::Moved;
use std::collections::BTreeMap;
use yoke_core::domain::lines::{LineProof, LineSpan, LineState};
use yoke_core::domain::reach::{LineEvidence, Mutant, MutantKind, MutantOutcome};
use yoke_core::domain::text::{clip, one_line};
use yoke_core::policy::stacks::Role;
use yoke_plans::work::some_of;

/// What a changed line brings to the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Content {
    /// Logic that the other side does not have.
    Logic,
    /// Old code that moved, or that says the same in other words.
    Reshaped,
    /// A bracket, an import or a function's heading, which serves other lines.
    Frame,
    /// No code of the product: a comment, a documentation test or data.
    NoCode,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ChangedLine {
    pub number: u32,
    pub state: LineState,
    pub content: Content,
}

pub(super) struct FileLines<'a> {
    pub file: &'a File<'a>,
    pub added: Vec<ChangedLine>,
    /// Those with nothing in their place.
    pub removed: Vec<ChangedLine>,
    suspects: Vec<(u32, suspect::Suspect)>,
    mutants: Vec<&'a Mutant>,
    run_by_new_tests: idle::RunByNewTests<'a>,
    /// Whether its lines could be told apart. If not, all of the change to it is new logic.
    is_read: bool,
}

/// The changed lines of one stack.
pub(super) struct StackLines<'a> {
    pub files: Vec<FileLines<'a>>,
}

impl<'a> StackLines<'a> {
    pub(super) fn of(diff: &'a StackDiff<'a>, evidence: Option<&'a LineEvidence>) -> Self {
        let edits: Vec<_> = diff.files.iter().map(FileEdits::of).collect();
        let mut moved = Moved::among(edits.iter().flatten());
        let mut files = Vec::new();
        for (file, edits) in diff.files.iter().zip(&edits) {
            let mut mutants = Vec::from_iter(evidence.iter().flat_map(|found| &found.mutants));
            mutants.retain(|mutant| mutant.path == file.change.path());
            let (added, removed) = match edits {
                Some(edits) => states::of_source(edits, evidence, &mutants, &mut moved),
                None if file.has_role(Role::Source) => {
                    as_git_has_them(file, LineState::Unknown, Content::Logic)
                }
                None => match state_of_data(file, &mutants) {
                    Some(state) => as_git_has_them(file, state, Content::NoCode),
                    None => continue,
                },
            };
            let mut run_by_new_tests = idle::RunByNewTests::of(&file.new.path, evidence);
            if let (Some(edits), Some(evidence)) = (edits, evidence) {
                run_by_new_tests.add_continuations(edits, evidence);
            }
            files.push(FileLines {
                file,
                added,
                removed,
                suspects: edits.as_ref().map(suspect::edits).unwrap_or_default(),
                mutants,
                run_by_new_tests,
                is_read: edits.is_some(),
            });
        }
        Self { files }
    }

    /// With no RED, no test tells the change from the old code. A hunk that cannot be undone alone
    /// then only shows that the other hunks need it.
    pub(super) fn without_red(&mut self) {
        for file in self.files.iter_mut().filter(|file| file.is_read) {
            for line in file.added.iter_mut().chain(&mut file.removed) {
                if line.state == LineState::Pinned {
                    line.state = LineState::Reached;
                }
            }
        }
    }

    pub(super) fn add_to(&self, proof: &mut LineProof) {
        for lines in &self.files {
            let (old, new) = (&lines.file.old.path, &lines.file.new.path);
            proof.added.extend(spans(new, &lines.added));
            proof.removed.extend(spans(old, &lines.removed));
        }
    }

    /// Says why each file with lines that could not be measured has them.
    pub(super) fn why_unknown(&self, evidence: Option<&LineEvidence>) -> Vec<String> {
        let mut paths_by_reason: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        for lines in self.files.iter().filter(|lines| lines.unknown() > 0) {
            let reason = reach::why_unknown(lines, evidence);
            let paths = paths_by_reason.entry(clip(&one_line(reason), 300));
            paths.or_default().push(lines.file.change.path());
        }
        let mut notes = Vec::new();
        for (reason, paths) in paths_by_reason.into_iter().take(5) {
            notes.push(format!(
                "Which lines the tests run is unknown for {}: {}.",
                some_of(&paths),
                reason.trim_end_matches('.')
            ));
        }
        notes
    }

    /// The sum of `count` over the files.
    pub(super) fn sum(&self, count: impl Fn(&FileLines<'a>) -> usize) -> usize {
        self.files.iter().map(count).sum()
    }
}

impl FileLines<'_> {
    /// How many lines RED alone has to judge. An edited line counts once.
    pub(super) fn unknown(&self) -> usize {
        let mut all = self.added.iter().chain(&self.removed);
        if all.all(|line| matches!(line.state, LineState::Inert | LineState::Unknown)) {
            return self.file.source_lines;
        }
        let [added, removed] = [&self.added, &self.removed]
            .map(|lines| count(lines, LineState::Unknown, Content::Logic));
        added.max(removed)
    }

    pub(super) fn unknown_logic(&self) -> usize {
        if !self.is_read {
            return self.file.source_lines;
        }
        count(&self.added, LineState::Unknown, Content::Logic)
    }

    pub(super) fn unreached_logic(&self) -> usize {
        count(&self.added, LineState::Unreached, Content::Logic)
    }

    /// The suspect edits that tests run and do not notice. Where a test is RED, only undoing the
    /// edit shows that the test is for some other part of the change.
    pub(super) fn unnoticed(&self, has_red: bool) -> Vec<(u32, suspect::Suspect)> {
        let mut unnoticed = self.suspects.clone();
        unnoticed.retain(|(number, _)| {
            let is_run = self.added.iter().any(|line| {
                line.number == *number
                    && matches!(line.state, LineState::Reached | LineState::Unpinned)
            });
            let passes_undone = self.mutants.iter().any(|mutant| {
                (mutant.kind, mutant.outcome) == (MutantKind::UndoHunk, MutantOutcome::Survived)
                    && (mutant.start..=mutant.end).contains(number)
            });
            is_run && (passes_undone || !has_red)
        });
        unnoticed
    }

    pub(super) fn unreached_frames(&self) -> usize {
        count(&self.added, LineState::Unreached, Content::Frame)
    }
}

pub(super) fn count(lines: &[ChangedLine], state: LineState, content: Content) -> usize {
    let alike = |line: &&ChangedLine| line.state == state && line.content == content;
    lines.iter().filter(alike).count()
}

/// Joins the neighbours among `lines` that are in one state.
pub(super) fn spans(path: &str, lines: &[ChangedLine]) -> Vec<LineSpan> {
    let mut spans: Vec<LineSpan> = Vec::new();
    for line in lines {
        match spans.last_mut() {
            Some(last) if last.end + 1 == line.number && last.state == line.state => {
                last.end = line.number;
            }
            _ => spans.push(LineSpan {
                path: path.to_owned(),
                start: line.number,
                end: line.number,
                state: line.state,
            }),
        }
    }
    spans
}

/// A file that the source loads has no lines that run. It is judged by undoing all of its change.
fn state_of_data(file: &File, mutants: &[&Mutant]) -> Option<LineState> {
    let undone = mutants.iter().filter(|m| m.kind == MutantKind::UndoFile);
    let outcomes: Vec<_> = undone.map(|mutant| mutant.outcome).collect();
    if outcomes.is_empty() || file.touches_tests() {
        None
    } else if outcomes.contains(&MutantOutcome::Survived) {
        Some(LineState::Unpinned)
    } else if outcomes != [MutantOutcome::Caught] {
        Some(LineState::Unknown)
    } else if edits::has_one_edit(file.change) {
        Some(LineState::Pinned)
    } else {
        // Nothing shows which of the edits the test needs.
        Some(LineState::Reached)
    }
}

/// The added and the removed lines of a file that has no syntax tree, all in one state.
fn as_git_has_them(
    file: &File,
    state: LineState,
    content: Content,
) -> (Vec<ChangedLine>, Vec<ChangedLine>) {
    let line = |number| ChangedLine {
        number,
        state,
        content,
    };
    let mut added = Vec::from_iter(file.change.added().filter_map(|l| l.new).map(line));
    let mut removed = Vec::from_iter(file.change.removed().filter_map(|l| l.old).map(line));
    if file.new.role.is_none() {
        added.clear();
    }
    if file.old.role.is_none() {
        removed.clear();
    }
    // A binary or oversized file has no lines to list, and must not drop out for that.
    let is_changed = file.source_lines > 0 || content == Content::NoCode;
    if added.is_empty() && removed.is_empty() && is_changed {
        match file.new.role {
            Some(_) => added.push(line(1)),
            None => removed.push(line(1)),
        }
    }
    (added, removed)
}
