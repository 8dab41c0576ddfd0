//! What kind of change each file holds, judged from its content and the evidence.
//!
//! A kind lets a change pass unread, so whatever cannot be shown to be of one is not.

mod bumps;
mod cases;
mod docs;
mod mentions;
mod proven;

pub use docs::is_licence;

use crate::{CheckInput, evidence, tdd};
use anyhow::{Result, anyhow};
use mentions::Sources;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use tdd::stack_diff::{File, StackDiff};
use yoke_core::change::{EntryKind, FileChange};
use yoke_core::domain::lines::LineProof;
use yoke_core::policy::unattended::ChangeKind;
use yoke_lang::Rise;

/// Whether a file is of a kind. Ordered from the worst fit; each text is a clause that says why.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// It is something else.
    Other,
    /// It comes close.
    No(String),
    /// Only a test run can tell, and there is no evidence of one.
    AwaitsRun(String),
    Yes,
}

pub struct Kinds<'a> {
    input: &'a CheckInput,
    lines: Option<&'a LineProof>,
    stacks: OnceCell<Result<Vec<StackDiff<'a>>>>,
    sources: OnceCell<Result<Sources>>,
    rises: OnceCell<Result<bumps::Rises<'a>>>,
    reverted: OnceCell<BTreeSet<Vec<u8>>>,
}

impl<'a> Kinds<'a> {
    /// `lines` is the line proof's result.
    pub fn new(input: &'a CheckInput, lines: Option<&'a LineProof>) -> Self {
        Self {
            input,
            lines,
            stacks: OnceCell::new(),
            sources: OnceCell::new(),
            rises: OnceCell::new(),
            reverted: OnceCell::new(),
        }
    }

    /// The best fit of `file` among `kinds`.
    pub fn fit(&self, file: &FileChange, kinds: &[ChangeKind]) -> Fit {
        let mut best = Fit::Other;
        for kind in kinds {
            let fit = self.judge(file, *kind, kinds).unwrap_or_else(|error| {
                tracing::warn!("cannot tell the kind of a change: {error:#}");
                Fit::No(format!("the kind of `{}` could not be told", file.path()))
            });
            if fit == Fit::Yes {
                return fit;
            }
            best = best.max(fit);
        }
        best
    }

    /// Whether the change has files, and each is of one of `kinds`. With `Fit::AwaitsRun`, it is not.
    pub fn cover(&self, kinds: &[ChangeKind]) -> bool {
        let files = &self.input.change.files;
        !files.is_empty() && files.iter().all(|file| self.fit(file, kinds) == Fit::Yes)
    }

    fn judge(&self, file: &FileChange, kind: ChangeKind, allowed: &[ChangeKind]) -> Result<Fit> {
        match kind {
            ChangeKind::Revert => Ok(self.revert(file)),
            _ if !keeps_being_a_file(file) => Ok(Fit::Other),
            ChangeKind::Docs => docs::fit(self, file),
            ChangeKind::Tests => cases::fit(self, file),
            ChangeKind::PatchBump => bumps::fit(self, file, Rise::Patch),
            ChangeKind::MinorBump => bumps::fit(self, file, Rise::Minor),
            ChangeKind::MajorBump => bumps::fit(self, file, Rise::Major),
            ChangeKind::Proven => proven::fit(self, file, allowed.contains(&ChangeKind::Tests)),
        }
    }

    fn revert(&self, file: &FileChange) -> Fit {
        let reverted = self
            .reverted
            .get_or_init(|| tdd::reverted_files(self.input));
        let mut sides = file.old.iter().chain(&file.new);
        if sides.all(|entry| reverted.contains(&entry.raw_path)) {
            Fit::Yes
        } else {
            Fit::Other
        }
    }

    /// Whether the tests of every stack that the change affects ran and passed.
    pub fn suites(&self) -> Result<Fit> {
        for stack in tdd::affected(self.input) {
            if !evidence::shows_passing(self.input, stack)? {
                let command = &stack.binding.test_command;
                return Ok(
                    self.unshown(format!("no evidence shows that `{command}` ran and passed"))
                );
            }
        }
        Ok(Fit::Yes)
    }

    /// The fit of something that the evidence should show, and does not.
    fn unshown(&self, why: String) -> Fit {
        match self.input.evidence {
            Some(_) => Fit::No(why),
            None => Fit::AwaitsRun(why),
        }
    }

    /// `file` as the stack that holds it reads it.
    fn in_stack(&self, file: &FileChange) -> Result<Option<(&StackDiff<'a>, &File<'a>)>> {
        let input = self.input;
        let stacks = self.stacks.get_or_init(|| {
            let affected = tdd::affected(input);
            affected.map(|stack| StackDiff::of(input, stack)).collect()
        });
        for diff in kept(stacks)? {
            let mut files = diff.files.iter();
            if let Some(read) = files.find(|read| read.change.path() == file.path()) {
                return Ok(Some((diff, read)));
            }
        }
        Ok(None)
    }

    fn sources(&self) -> Result<&Sources> {
        kept(self.sources.get_or_init(|| Sources::read(self.input)))
    }
}

/// A result that was worked out once, for many files.
fn kept<T>(result: &Result<T>) -> Result<&T> {
    result.as_ref().map_err(|error| anyhow!("{error:#}"))
}

/// A link or a submodule stands for other files than its name says, and no line shows a new mode.
fn keeps_being_a_file(file: &FileChange) -> bool {
    match (&file.old, &file.new) {
        (Some(old), Some(new)) => old.is_file() && old.kind == new.kind,
        (Some(old), None) => old.is_file(),
        (None, new) => new.as_ref().is_some_and(|new| new.kind == EntryKind::File),
    }
}
