//! Gives each changed line of one source file its state.

use super::edits::{Edit, FileEdits, Listing};
use super::reach::{Measured, Statement};
use super::reshaped::{Moved, spelled};
use super::{ChangedLine, Content};
use std::collections::{BTreeMap, HashSet};
use std::ops::RangeInclusive;
use yoke_core::domain::lines::LineState;
use yoke_core::domain::reach::{LineEvidence, Mutant, MutantKind, MutantOutcome};

/// The added lines, and the removed ones that have nothing in their place.
pub(super) fn of_source(
    file: &FileEdits,
    evidence: Option<&LineEvidence>,
    mutants: &[&Mutant],
    moved: &mut Moved,
) -> (Vec<ChangedLine>, Vec<ChangedLine>) {
    let (head, base) = match evidence {
        Some(evidence) => (&evidence.head[..], &evidence.base[..]),
        None => (&[][..], &[][..]),
    };
    let states = States {
        file,
        head: Measured::of(&file.new, head),
        base: Measured::of(&file.old, base),
        mutants,
        // With no mutant, no line is pinned anyway.
        optional_parts: match mutants {
            [] => Vec::new(),
            _ => file.new.version.syntax.optional_parts(),
        },
    };
    (states.added(moved), states.removed(moved))
}

struct States<'a> {
    file: &'a FileEdits<'a>,
    head: Measured<'a>,
    base: Measured<'a>,
    mutants: &'a [&'a Mutant],
    optional_parts: Vec<RangeInclusive<u32>>,
}

impl States<'_> {
    fn added(&self, moved: &mut Moved) -> Vec<ChangedLine> {
        let mut lines = BTreeMap::new();
        for edit in &self.file.edits {
            for number in edit.new.clone() {
                lines.extend(without_code(&self.file.new, number).map(|line| (number, line)));
            }
            for (&number, content) in edit.new_code.iter().zip(moved.of_added(self.file, edit)) {
                let state = self.own_state(number);
                let line = ChangedLine {
                    number,
                    state,
                    content,
                };
                lines.insert(number, line);
            }
        }
        let mut added = Vec::new();
        for line in lines.values() {
            let state = match line.content {
                Content::NoCode => line.state,
                _ => self.borrowed_state(line, &lines).unwrap_or(line.state),
            };
            added.push(ChangedLine { state, ..*line });
        }
        added
    }

    fn own_state(&self, number: u32) -> LineState {
        let mut is_open = match self.head.statement(number) {
            Statement::Unknown => return LineState::Unknown,
            Statement::NotRun => return LineState::Unreached,
            Statement::Run(start) => start < number && self.may_be_passed_over(number, start),
        };
        let (mut is_needed, mut is_needed_to_build) = (false, false);
        for mutant in self.mutants {
            if !(mutant.start..=mutant.end).contains(&number) {
                continue;
            }
            match (mutant.kind, mutant.outcome) {
                (MutantKind::UndoHunk, MutantOutcome::Caught) => is_needed = true,
                (MutantKind::UndoHunk, MutantOutcome::NotViable) => is_needed_to_build = true,
                (MutantKind::UndoHunk, MutantOutcome::Survived) => is_open = true,
                (_, MutantOutcome::Survived) => return LineState::Unpinned,
                (_, MutantOutcome::Untried) => is_open = true,
                (_, MutantOutcome::Caught | MutantOutcome::NotViable) => {}
            }
        }
        if !is_open && (is_needed || (is_needed_to_build && self.is_new_and_checked(number))) {
            LineState::Pinned
        } else {
            LineState::Reached
        }
    }

    /// A statement can run without an arm of its conditional, or the body of its callback. Only a
    /// mutant that is caught in there shows that a test went that way.
    fn may_be_passed_over(&self, number: u32, statement: u32) -> bool {
        let mut parts = self.optional_parts.iter();
        parts.any(|part| {
            let is_shown = |mutant: &&Mutant| {
                mutant.outcome == MutantOutcome::Caught
                    && mutant.kind != MutantKind::UndoHunk
                    && mutant.start > statement
                    && (part.contains(&mutant.start) && part.contains(&mutant.end))
            };
            part.contains(&number)
                && statement <= *part.start()
                && !self.mutants.iter().any(is_shown)
        })
    }

    /// Without a new function, its tests do not build, so undoing its hunk shows nothing. Where a hunk
    /// only adds, a caught mutant that lies inside it shows the same.
    fn is_new_and_checked(&self, number: u32) -> bool {
        let mut additions = self
            .file
            .edits
            .iter()
            .filter(|edit| edit.old_code.is_empty());
        let Some(edit) = additions.find(|edit| edit.new.contains(&number)) else {
            return false;
        };
        self.mutants.iter().any(|mutant| {
            mutant.outcome == MutantOutcome::Caught
                && (edit.new.start..=number).contains(&mutant.start)
                && (number..edit.new.end).contains(&mutant.end)
        })
    }

    /// An import has the state of its uses, and no line is more proven than the statement it rests on.
    fn borrowed_state(
        &self,
        line: &ChangedLine,
        changed: &BTreeMap<u32, ChangedLine>,
    ) -> Option<LineState> {
        let Statement::Run(statement) = self.head.statement(line.number) else {
            return None;
        };
        if line.state != LineState::Unpinned
            && let Some(state) = self.state_of_uses(line.number, changed)
        {
            return Some(state);
        }
        let owner = changed.get(&statement)?;
        (line.state == LineState::Pinned && !owner.state.is_proven()).then_some(owner.state)
    }

    /// The weakest of the newly imported names, each in the state of its uses. `None` for a
    /// line that is no import, or one that may be there for its side effects.
    fn state_of_uses(
        &self,
        number: u32,
        changed: &BTreeMap<u32, ChangedLine>,
    ) -> Option<LineState> {
        let (old, new) = (&self.file.old, &self.file.new);
        let import = new.import_at(number)?;
        let mut known = HashSet::new();
        for earlier in old.version.syntax.imports() {
            if earlier.modules == import.modules {
                known.extend(earlier.names.iter().map(String::as_str));
            }
        }
        let mut states = Vec::new();
        for name in new.imported_names(number) {
            if known.contains(name) && original_name(old, name) == original_name(new, name) {
                continue;
            }
            let uses = self.head.uses(name);
            let uses = uses.filter(|at| new.import_at(*at).is_none());
            let of_use = |at| match changed.get(&at) {
                Some(line) if line.content != Content::NoCode => line.state,
                _ => state_by_reach(self.head.statement(at)),
            };
            // A name that now means something else changes each of its uses.
            let is_swapped = old
                .numbered()
                .any(|(_, line)| line.words().any(|word| word == name));
            let uses = uses.map(of_use);
            states.push(if is_swapped {
                uses.min_by_key(|state| strength(*state))?
            } else {
                uses.max_by_key(|state| strength(*state))?
            });
        }
        states.into_iter().min_by_key(|state| strength(*state))
    }

    fn removed(&self, moved: &mut Moved) -> Vec<ChangedLine> {
        let (old, new) = (&self.file.old, &self.file.new);
        let mut lines = BTreeMap::new();
        for edit in &self.file.edits {
            let keeps_examples = edit.new.clone().any(|at| new.line(at).is_example);
            for number in edit.old.clone() {
                if edit.new.is_empty() || (old.line(number).is_example && !keeps_examples) {
                    lines.extend(without_code(old, number).map(|line| (number, line)));
                }
            }
            // The hunk is undone as a whole, which shows of no single statement that it had to go.
            let is_needed = self.fails_if_restored(edit) && old.is_one_statement(&edit.old_code);
            for number in self.unreplaced(edit) {
                let state = match self.base.statement(number) {
                    // Where new lines came too, the test may fail for want of those.
                    _ if is_needed && edit.new_code.is_empty() => LineState::Pinned,
                    Statement::Run(_) if is_needed => LineState::Pinned,
                    statement => state_by_reach(statement),
                };
                let content = moved.of_removed(old, number);
                let line = ChangedLine {
                    number,
                    state,
                    content,
                };
                lines.insert(number, line);
            }
        }
        lines.into_values().collect()
    }

    /// The old lines of code that are left when each new one has taken the place of one. Which went is
    /// not known for sure, so those that no test ran are taken to be among them.
    fn unreplaced(&self, edit: &Edit) -> Vec<u32> {
        let (old, new) = (&self.file.old, &self.file.new);
        let kept = edit.new_code.iter().map(|at| spelled(new.line(*at)));
        let kept: HashSet<_> = kept.collect();
        let mut numbers = edit.old_code.clone();
        numbers.sort_by_cached_key(|at| {
            let was_run = self.base.statement(*at) != Statement::NotRun;
            (kept.contains(&spelled(old.line(*at))), was_run)
        });
        let mut left = numbers.len().saturating_sub(edit.new_code.len());
        if edit.loses_code {
            // A branch that no test took is gone, however many lines came in its place.
            let is_lost = |at: &&u32| {
                self.base.statement(**at) == Statement::NotRun
                    && !kept.contains(&spelled(old.line(**at)))
            };
            left = left.max(numbers.iter().filter(is_lost).count());
        }
        numbers.truncate(left);
        numbers
    }

    fn fails_if_restored(&self, edit: &Edit) -> bool {
        let mut outcomes = Vec::new();
        for mutant in self.mutants {
            let covers =
                mutant.start <= edit.new.start && edit.new.end <= mutant.end.saturating_add(1);
            if mutant.kind == MutantKind::UndoHunk && covers {
                outcomes.push(mutant.outcome);
            }
        }
        outcomes == [MutantOutcome::Caught]
    }
}

/// The line, if its code is the same as before or it has none. `None` for a line of the inline tests.
fn without_code(listing: &Listing, number: u32) -> Option<ChangedLine> {
    let line = listing.line(number);
    let state = match (line.is_test, line.is_example) {
        (true, _) => return None,
        (false, true) => LineState::Unknown,
        (false, false) => LineState::Inert,
    };
    Some(ChangedLine {
        number,
        state,
        content: Content::NoCode,
    })
}

fn state_by_reach(statement: Statement) -> LineState {
    match statement {
        Statement::Run(_) => LineState::Reached,
        Statement::NotRun => LineState::Unreached,
        Statement::Unknown => LineState::Unknown,
    }
}

fn strength(state: LineState) -> u8 {
    match state {
        LineState::Unreached => 0,
        LineState::Unknown => 1,
        LineState::Unpinned => 2,
        LineState::Reached => 3,
        LineState::Pinned | LineState::Inert => 4,
    }
}

/// What an import renames to `name`, as in `ceil as floor`.
fn original_name<'a>(file: &'a Listing, name: &str) -> Option<&'a str> {
    for (number, line) in file.numbered() {
        let words: Vec<_> = line.words().collect();
        if let Some([original, ..]) = words.windows(3).find(|three| three[1..] == ["as", name])
            && file.import_at(number).is_some()
        {
            return Some(original);
        }
    }
    None
}
