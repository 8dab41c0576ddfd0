//! Lays the two versions of a source file side by side, and finds the lines on which the program differs.

use crate::tdd::stack_diff::{File, Version};
use lazy_regex::regex_is_match;
use std::collections::HashSet;
use std::ops::Range;
use yoke_core::change::{Content, FileChange, LineKind};
use yoke_core::domain::Side;
use yoke_core::policy::stacks::Role;
use yoke_lang::syntax::{CodeLine, Piece};

/// The words by which code takes another way.
const BRANCHING: [&str; 12] = [
    "if", "elif", "elsif", "unless", "case", "when", "catch", "except", "rescue", "raise", "throw",
    "assert",
];

/// The lines of one version, which count from 1.
pub(super) struct Listing<'a> {
    pub version: &'a Version,
    lines: Vec<CodeLine>,
}

impl<'a> Listing<'a> {
    /// `None` if the version does not parse, or if its lines are not those that git counts.
    fn of(version: &'a Version, change: &FileChange, side: Side) -> Option<Self> {
        if version.role != Some(Role::Source) {
            let lines = Vec::new();
            return Some(Self { version, lines });
        }
        let written: Vec<_> = version.text.lines().collect();
        for line in change.lines() {
            if let Some(number) = line.number(side) {
                let own = written.get((number as usize).checked_sub(1)?)?;
                if own.trim_start_matches('\u{feff}') != line.text {
                    return None;
                }
            }
        }
        let lines = version.syntax.code_lines()?;
        Some(Self { version, lines })
    }

    pub(super) fn line(&self, number: u32) -> &CodeLine {
        &self.lines[number as usize - 1]
    }

    pub(super) fn numbered(&self) -> impl Iterator<Item = (u32, &CodeLine)> {
        (1..).zip(&self.lines)
    }

    fn has(&self, number: u32) -> bool {
        number as usize <= self.lines.len()
    }

    fn with_code(&self, numbers: Range<u32>) -> Vec<u32> {
        let has_code = |number: &u32| !self.line(*number).pieces.is_empty();
        numbers.filter(has_code).collect()
    }

    fn branches(&self, numbers: &[u32]) -> usize {
        let code = self.pieces(numbers).filter(|piece| !piece.is_text);
        code.filter(|piece| BRANCHING.contains(&piece.text.as_str()))
            .count()
    }

    /// Whether these lines are one statement: after the first, each is indented deeper, or closes or
    /// continues a block.
    pub(super) fn is_one_statement(&self, numbers: &[u32]) -> bool {
        let Some((first, last)) = numbers.first().zip(numbers.last()) else {
            return false;
        };
        let lines = (1..)
            .zip(self.version.text.lines())
            .skip(*first as usize - 1);
        let mut outermost = None;
        for (number, text) in lines.take_while(|(number, _)| number <= last) {
            if numbers.binary_search(&number).is_err() {
                continue;
            }
            let indent = text.len() - text.trim_start().len();
            let continues = regex_is_match!(r"^\s*([)\]}]|(else|elif|except|finally|end)\b)", text);
            if outermost.is_some_and(|outermost| indent <= outermost) && !continues {
                return false;
            }
            outermost.get_or_insert(indent);
        }
        true
    }

    fn pieces(&self, numbers: &[u32]) -> impl Iterator<Item = &Piece> {
        numbers.iter().flat_map(|number| &self.line(*number).pieces)
    }
}

/// A run of changed lines, with unchanged ones around it.
pub struct Edit {
    pub old: Range<u32>,
    pub new: Range<u32>,
    /// Those of the lines whose code differs. The others are inert.
    pub old_code: Vec<u32>,
    pub new_code: Vec<u32>,
    /// Whether some old line, or some branch, has nothing in its place.
    pub loses_code: bool,
}

pub struct FileEdits<'a> {
    pub(super) old: Listing<'a>,
    pub(super) new: Listing<'a>,
    pub edits: Vec<Edit>,
}

impl<'a> FileEdits<'a> {
    /// `None` for a file that is not source, or that cannot be read line by line.
    pub fn of(file: &'a File<'a>) -> Option<Self> {
        if !file.has_role(Role::Source) || !matches!(file.change.content, Content::Text(_)) {
            return None;
        }
        let mut this = Self {
            old: Listing::of(&file.old, file.change, Side::Old)?,
            new: Listing::of(&file.new, file.change, Side::New)?,
            edits: Vec::new(),
        };
        for (old, new) in this.changed_ranges(file.change) {
            let (old_code, new_code) = match file.source_lines {
                0 => (Vec::new(), Vec::new()),
                _ => this.differing_code(old.clone(), new.clone()),
            };
            this.edits.push(Edit {
                loses_code: old_code.len() > new_code.len()
                    || this.old.branches(&old_code) > this.new.branches(&new_code),
                old,
                new,
                old_code,
                new_code,
            });
        }
        // The program differs, so some line must be to blame.
        let is_inert = |edit: &Edit| edit.old_code.is_empty() && edit.new_code.is_empty();
        if file.source_lines > 0 && this.edits.iter().all(is_inert) {
            return None;
        }
        Some(this)
    }

    /// git's changes, and each line that they turn into code or out of it, as a new `/*` does.
    fn changed_ranges(&self, change: &FileChange) -> Vec<(Range<u32>, Range<u32>)> {
        let removed: HashSet<_> = change.removed().filter_map(|line| line.old).collect();
        let added: HashSet<_> = change.added().filter_map(|line| line.new).collect();
        let mut ranges = Vec::new();
        let (mut old, mut new) = (1, 1);
        while self.old.has(old) || self.new.has(new) {
            let start = (old, new);
            loop {
                let (has_old, has_new) = (self.old.has(old), self.new.has(new));
                if has_old && (removed.contains(&old) || !has_new) {
                    old += 1;
                } else if has_new && (added.contains(&new) || !has_old) {
                    new += 1;
                } else if has_old && !self.old.line(old).words().eq(self.new.line(new).words()) {
                    (old, new) = (old + 1, new + 1);
                } else {
                    break;
                }
            }
            if start != (old, new) {
                ranges.push((start.0..old, start.1..new));
            }
            (old, new) = (old + 1, new + 1);
        }
        ranges
    }

    fn differing_code(&self, old: Range<u32>, new: Range<u32>) -> (Vec<u32>, Vec<u32>) {
        let (old, new) = (self.old.with_code(old), self.new.with_code(new));
        let (mut old, mut new) = (&old[..], &new[..]);
        let is_same = |old: &[u32], new: &[u32]| self.old.pieces(old).eq(self.new.pieces(new));
        while let ([a, old_rest @ ..], [b, new_rest @ ..]) = (old, new)
            && is_same(&[*a], &[*b])
        {
            (old, new) = (old_rest, new_rest);
        }
        while let ([old_rest @ .., a], [new_rest @ .., b]) = (old, new)
            && is_same(&[*a], &[*b])
        {
            (old, new) = (old_rest, new_rest);
        }
        if is_same(old, new) {
            return (Vec::new(), Vec::new());
        }
        (old.to_vec(), new.to_vec())
    }
}

/// Whether all of the changed lines are in one run.
pub(super) fn has_one_edit(change: &FileChange) -> bool {
    let is_changed = change.lines().map(|line| line.kind != LineKind::Context);
    let mut runs: Vec<_> = is_changed.collect();
    runs.dedup();
    runs.into_iter().filter(|is_changed| *is_changed).count() == 1
}
