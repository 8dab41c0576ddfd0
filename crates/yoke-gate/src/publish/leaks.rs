//! Tells whether an inline comment would make the forge keep a secret.
//!
//! A forge stores the hunk around each inline comment, and shows it after the commit is gone. That
//! copy has the removed and the context lines, and a header that quotes a line from further up.

use anyhow::Result;
use std::collections::hash_map::{self, HashMap};
use std::ops::RangeInclusive;
use yoke_core::change::{Change, Entry, FileChange, Hunk, MAX_DIFF_FILE};
use yoke_core::domain::Side;
use yoke_core::input;
use yoke_secrets::Scanner;

/// The forge makes its own diff, which may place a hunk a little differently.
const MARGIN: u32 = 3;

pub(super) struct LeakGuard<'a> {
    change: &'a Change,
    scanner: &'a Scanner,
    /// By path: many findings share a file.
    scanned: HashMap<&'a str, FileSecrets>,
}

impl<'a> LeakGuard<'a> {
    pub(super) fn new(change: &'a Change, scanner: &'a Scanner) -> Self {
        Self {
            change,
            scanner,
            scanned: HashMap::new(),
        }
    }

    /// Whether a comment on this line is safe. In doubt it is not.
    pub(super) fn allows(&mut self, file: &'a FileChange, side: Side, line: u32) -> bool {
        match self.is_clean(file, side, line) {
            Ok(clean) => clean,
            Err(error) => {
                tracing::warn!("cannot scan a hunk, so it gets no inline comment: {error:#}");
                false
            }
        }
    }

    fn is_clean(&mut self, file: &'a FileChange, side: Side, line: u32) -> Result<bool> {
        let secrets = match self.scanned.entry(file.path()) {
            hash_map::Entry::Occupied(known) => known.into_mut(),
            hash_map::Entry::Vacant(new) => new.insert(FileSecrets {
                old: scan(self.change, self.scanner, file.old.as_ref())?,
                new: scan(self.change, self.scanner, file.new.as_ref())?,
            }),
        };
        // A forge that does not see the rename shows each version whole.
        if file.renamed_from().is_some() {
            return Ok(secrets.old.lines.is_empty() && secrets.new.lines.is_empty());
        }
        for hunk in file.hunks() {
            if span(hunk, side).is_some_and(|span| span.contains(&line)) {
                return Ok(!secrets.are_in(hunk));
            }
        }
        Ok(false)
    }
}

struct FileSecrets {
    old: SecretLines,
    new: SecretLines,
}

impl FileSecrets {
    fn are_in(&self, hunk: &Hunk) -> bool {
        if let Some(span) = span(hunk, Side::Old)
            && (self.old.are_near(&span) || self.old.are_in_header(*span.start()))
        {
            return true;
        }
        span(hunk, Side::New).is_some_and(|span| self.new.are_near(&span))
    }
}

/// The secrets in one version of a file. The whole file is scanned, since a hunk may hold only the
/// middle of a private key, which does not look like one.
#[derive(Default)]
struct SecretLines {
    /// The lines that hold a part of one, from 1.
    lines: Vec<u32>,
    /// The lines that git may quote in a hunk's header.
    headings: Vec<u32>,
}

impl SecretLines {
    fn of(text: &str, scanner: &Scanner) -> Self {
        let mut found = Self::default();
        let masked = scanner.mask(text);
        let mut masked = masked.lines();
        for (number, line) in (1..).zip(text.lines()) {
            if masked.next() != Some(line) {
                found.lines.push(number);
            }
            if line.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_' || c == '$') {
                found.headings.push(number);
            }
        }
        found
    }

    fn are_near(&self, span: &RangeInclusive<u32>) -> bool {
        let wider = span.start().saturating_sub(MARGIN)..=span.end().saturating_add(MARGIN);
        self.lines.iter().any(|line| wider.contains(line))
    }

    /// The header quotes the last line above the hunk that starts with a name.
    fn are_in_header(&self, first_line: u32) -> bool {
        let heading = self.headings.iter().rfind(|line| **line < first_line);
        heading.is_some_and(|heading| self.lines.contains(heading))
    }
}

fn scan(change: &Change, scanner: &Scanner, version: Option<&Entry>) -> Result<SecretLines> {
    let Some(entry) = version else {
        return Ok(SecretLines::default());
    };
    let name = scanner.mask(&entry.path);
    let bytes = change.repo.blob(&name, entry.id, MAX_DIFF_FILE)?;
    Ok(SecretLines::of(&input::decode(&bytes), scanner))
}

/// The hunk's lines on one side, if it has any there.
fn span(hunk: &Hunk, side: Side) -> Option<RangeInclusive<u32>> {
    let first = hunk.lines.iter().find_map(|line| line.number(side))?;
    let last = hunk.lines.iter().rev().find_map(|line| line.number(side))?;
    Some(first..=last)
}
