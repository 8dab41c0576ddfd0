//! Lists the mutants of the changed source files.

use crate::proof_run::lines::ChangedSource;
use crate::reach::{Measured, Reachers};
use crate::workspace::Tree;
use lazy_regex::regex;
use std::ops::Range;
use yoke_checks::tdd::Edit;
use yoke_checks::tdd::stack_diff::File;
use yoke_core::change::Entry;
use yoke_core::domain::reach::{Mutant, MutantKind, MutantOutcome};
use yoke_lang::SourceFile;
use yoke_lang::syntax::instrument::Mutation;

/// Past this many in one file, no time would do. One entry stands for the rest.
const MAX_OF_A_FILE: usize = 200;
/// Past this many, further files get none, and so none of their lines is pinned.
const MAX_OF_A_STACK: usize = 2000;

pub(super) struct Planned<'a> {
    /// Untried at first.
    pub mutant: Mutant,
    pub reachers: Reachers,
    pub file: &'a File<'a>,
    pub fault: Fault,
}

pub(super) enum Fault {
    /// In the head's text.
    Replace { bytes: Range<usize>, text: String },
    /// The whole file is as on the base.
    UndoFile,
    /// It stands for mutants that were not worked out.
    Unplanned,
}

impl Planned<'_> {
    /// The order in which they are tried, which is by how much they tell.
    pub(super) fn stage(&self) -> u8 {
        match self.mutant.kind {
            MutantKind::EmptyFunction => 0,
            MutantKind::UndoHunk | MutantKind::UndoFile => 1,
            _ => 2,
        }
    }

    /// The head, with the mutant's file moved down by some lines. It behaves the same, and takes as
    /// long to build as the mutant did.
    pub(super) fn harmless_tree(&self, head: &Tree, lines: usize) -> Tree {
        let mut tree = head.clone();
        if let (Fault::Replace { .. }, Some(entry)) = (&self.fault, &self.file.change.new) {
            tree.write(entry, "\n".repeat(lines) + &self.file.new.text);
        }
        tree
    }

    /// The head with this mutant. `None` if the file would not parse.
    pub(super) fn tree(&self, head: &Tree) -> Option<Tree> {
        let mut tree = head.clone();
        let entry = self.file.change.new.as_ref()?;
        match (&self.fault, &self.file.change.old) {
            (Fault::Replace { bytes, text }, _) => {
                let mut mutated = self.file.new.text.clone();
                mutated.replace_range(bytes.clone(), text);
                let syntax = SourceFile::parse(&entry.path, &mutated);
                if syntax.error().is_some() {
                    return None;
                }
                // A hunk may hold tests too, and those stay.
                if self.mutant.kind == MutantKind::UndoHunk && self.file.touches_tests() {
                    mutated = syntax
                        .with_tests_of(&self.file.new.syntax, |_| true)
                        .unwrap_or(mutated);
                }
                tree.write(entry, mutated);
            }
            (Fault::UndoFile, Some(old)) => tree.put(&Entry {
                id: old.id,
                ..entry.clone()
            }),
            (Fault::UndoFile, None) => tree.remove(entry),
            (Fault::Unplanned, _) => return None,
        }
        Some(tree)
    }
}

/// Without a failure in RED no line can be pinned, so only the mutants that may raise a warning are listed.
pub(super) fn of_sources<'a>(
    sources: &[ChangedSource<'a>],
    head: &[Measured],
    can_pin: bool,
) -> Vec<Planned<'a>> {
    let mut planned = Vec::new();
    for source in sources {
        if let Some(measured) = head.iter().find(|file| file.path == source.file.new.path)
            && measured.statements.is_ok()
            && planned.len() < MAX_OF_A_STACK
        {
            planned.extend(of_source(source, measured, can_pin));
        }
    }
    planned
}

fn of_source<'a>(
    source: &ChangedSource<'a>,
    measured: &Measured,
    can_pin: bool,
) -> Vec<Planned<'a>> {
    let file = source.file;
    // An undone hunk alone must not pin lines whose own mutants are not known.
    let Ok(mutations) = file.new.syntax.mutations(&source.new_code()) else {
        return Vec::new();
    };
    let is_cut = mutations.len() > MAX_OF_A_FILE || source.edits.len() > MAX_OF_A_FILE;
    let mut planned = Vec::new();
    for mutation in mutations.into_iter().take(MAX_OF_A_FILE) {
        if !can_pin && alters_an_old_constant(source, &mutation) {
            continue;
        }
        if let Some(reachers) = measured.reachers(&mutation.alters) {
            let lines = *mutation.lines.start()..mutation.lines.end() + 1;
            planned.push(Planned {
                mutant: untried(file, mutation.kind, lines, mutation.shown),
                reachers,
                file,
                fault: Fault::Replace {
                    bytes: mutation.bytes,
                    text: mutation.run,
                },
            });
        }
    }
    if can_pin {
        for edit in source.edits.iter().take(MAX_OF_A_FILE) {
            planned.extend(undone(file, edit, measured));
        }
    }
    if is_cut {
        let lines = 1..u32::try_from(file.new.text.lines().count() + 1).unwrap_or(u32::MAX);
        planned.push(Planned {
            mutant: untried(file, MutantKind::Constant, lines, String::new()),
            reachers: Reachers::unknown(),
            file,
            fault: Fault::Unplanned,
        });
    }
    planned
}

/// Whether the hunk had the same values before, in the same order. That no test checks one is then no news.
fn alters_an_old_constant(source: &ChangedSource, mutation: &Mutation) -> bool {
    let (old, new) = (&source.file.old.text, &source.file.new.text);
    let mut edits = source.edits.iter();
    let edit = edits.find(|edit| edit.new.contains(mutation.lines.start()));
    let (MutantKind::Constant, Some(edit)) = (mutation.kind, edit) else {
        return false;
    };
    constants(&new[bytes_of(new, &edit.new)]) == constants(&old[bytes_of(old, &edit.old)])
}

fn constants(code: &str) -> Vec<&str> {
    let constant = regex!(r"(?-u)\b(\d\w*|[tT]rue|[fF]alse)\b");
    constant
        .find_iter(code)
        .map(|found| found.as_str())
        .collect()
}

fn undone<'a>(file: &'a File<'a>, edit: &Edit, measured: &Measured) -> Option<Planned<'a>> {
    if file.new.syntax.only_logs(&edit.new_code) && file.old.syntax.only_logs(&edit.old_code) {
        return None;
    }
    let reachers = match (edit.new_code.first(), edit.new_code.last()) {
        (Some(&first), Some(&last)) => measured.reachers(&(first..=last))?,
        _ => measured.reachers_around(edit.new.start)?,
    };
    let old = &file.old.text[bytes_of(&file.old.text, &edit.old)];
    Some(Planned {
        mutant: untried(
            file,
            MutantKind::UndoHunk,
            edit.new.clone(),
            old.trim_end().to_owned(),
        ),
        reachers,
        file,
        fault: Fault::Replace {
            bytes: bytes_of(&file.new.text, &edit.new),
            text: old.to_owned(),
        },
    })
}

pub(super) fn untried(
    file: &File,
    kind: MutantKind,
    lines: Range<u32>,
    replacement: String,
) -> Mutant {
    Mutant {
        path: file.change.path().to_owned(),
        kind,
        start: lines.start,
        end: lines.end - 1,
        replacement,
        outcome: MutantOutcome::Untried,
    }
}

/// `lines` count from 1, and have their line breaks.
fn bytes_of(text: &str, lines: &Range<u32>) -> Range<usize> {
    let start_of = |line: u32| {
        let before = text.split_inclusive('\n').take(line as usize - 1);
        before.map(str::len).sum()
    };
    start_of(lines.start)..start_of(lines.end)
}
