//! Where in its files a change makes its edits, said in a way that a rebase leaves alone.
//!
//! The fingerprint has each hunk's bytes and no line numbers, so it is the same for one edit to
//! either of two like functions. A hunk's place tells them apart. It is the lines that open the
//! blocks around the hunk and, if the hunk would fit more than once in there, which time it is.
//! Blocks are found by indentation, so that this works for settings and templates as for code.

use super::{Change, FileChange, Hunk, LineKind, MAX_DIFF_FILE};
use crate::domain::digest;
use crate::input;
use anyhow::Result;
use std::collections::HashMap;

/// The lines of context on each side of a hunk, unless the file ends sooner.
const CONTEXT: usize = 3;
/// Past this many comparisons of lines in one change, a file's exact content stands in for its places.
const MAX_COMPARISONS: usize = 50_000_000;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    /// Empty if the change edits no lines of an existing file.
    pub digest: String,
    /// Whether some hunk would fit elsewhere in its file too.
    pub is_ambiguous: bool,
}

impl Change {
    /// With the fingerprint, this is what an approval binds to.
    pub fn placement(&self) -> Result<Placement> {
        let mut places = Vec::new();
        let mut is_ambiguous = false;
        let mut budget = MAX_COMPARISONS;
        for file in &self.files {
            if let Some(placement) = self.place_file(file, &mut budget)? {
                is_ambiguous |= placement.is_ambiguous;
                places.push(placement.digest);
            }
        }
        if places.is_empty() {
            return Ok(Placement::default());
        }
        Ok(Placement {
            digest: digest(places),
            is_ambiguous,
        })
    }

    /// `None` where the fingerprint leaves no doubt: it then has all of the file.
    fn place_file(&self, file: &FileChange, budget: &mut usize) -> Result<Option<Placement>> {
        let (Some(old), Some(_)) = (&file.old, &file.new) else {
            return Ok(None);
        };
        if file.hunks().is_empty() {
            return Ok(None);
        }
        let bytes = self.repo.blob(&old.path, old.id, MAX_DIFF_FILE)?;
        if input::is_utf16(&bytes) {
            return Ok(None);
        }
        if let Some(placement) = OldFile::new(&bytes).place_all(file.hunks(), budget) {
            return Ok(Some(placement));
        }
        let blobs = file.old.iter().chain(&file.new);
        Ok(Some(Placement {
            digest: digest(blobs.map(|entry| entry.id)),
            is_ambiguous: true,
        }))
    }
}

/// A line that opens a block, within the block that `outer` opens.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Heading<'a> {
    text: &'a [u8],
    /// An index into [`OldFile::headings`].
    outer: Option<usize>,
}

/// A file before the change.
struct OldFile<'a> {
    lines: Vec<&'a [u8]>,
    /// Where each distinct line is found.
    positions: HashMap<&'a [u8], Vec<usize>>,
    /// Equal lines within equal blocks are listed once, so an index names the whole chain.
    headings: Vec<Heading<'a>>,
    /// For each line and for the end of the file, the last heading above it.
    heading_above: Vec<Option<usize>>,
}

impl<'a> OldFile<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        let mut file = Self {
            lines: Vec::new(),
            positions: HashMap::new(),
            headings: Vec::new(),
            heading_above: vec![None],
        };
        let mut known = HashMap::new();
        let mut last = None;
        for (position, line) in bytes.split_inclusive(|byte| *byte == b'\n').enumerate() {
            file.lines.push(line);
            file.positions.entry(line).or_default().push(position);
            if may_open_block(line) {
                let heading = Heading {
                    text: line.trim_ascii_end(),
                    outer: file.enclosing(last, indentation(line)),
                };
                let index = *known.entry(heading).or_insert(file.headings.len());
                if index == file.headings.len() {
                    file.headings.push(heading);
                }
                last = Some(index);
            }
            file.heading_above.push(last);
        }
        file
    }

    /// The innermost block, from `heading` outwards, that holds a line indented by `depth`.
    fn enclosing(&self, mut heading: Option<usize>, depth: usize) -> Option<usize> {
        while let Some(index) = heading
            && indentation(self.headings[index].text) >= depth
        {
            heading = self.headings[index].outer;
        }
        heading
    }

    /// `None` if the budget ran out.
    fn place_all(&self, hunks: &[Hunk], budget: &mut usize) -> Option<Placement> {
        let mut places = Vec::new();
        let mut is_ambiguous = false;
        for hunk in hunks {
            let span = Span::of(hunk);
            let fits = self.fits(&span, budget)?;
            is_ambiguous |= fits.len() > 1;

            let block = self.block_at(span.start, &span);
            let mut rivals = fits;
            rivals.retain(|start| self.block_at(*start, &span) == block);
            // The count is needed too: once the base gains a further copy, "the second" is another.
            let earlier = rivals.partition_point(|start| *start < span.start);
            let rank = format!("{earlier}/{}", rivals.len());

            let mut parts = vec![rank.as_bytes()];
            let mut next = block;
            while let Some(index) = next {
                let Heading { text, outer } = self.headings[index];
                *budget = budget.checked_sub(1 + text.len() / 64)?;
                parts.push(text);
                next = outer;
            }
            places.push(digest(parts));
        }
        Some(Placement {
            digest: digest(places),
            is_ambiguous,
        })
    }

    /// The block that the hunk's first edit would be in, if the hunk began at line `start`.
    fn block_at(&self, start: usize, span: &Span) -> Option<usize> {
        let above = *self.heading_above.get(start + span.leading_context)?;
        self.enclosing(above, span.depth)
    }

    /// Every line at which the hunk could begin, in order.
    fn fits(&self, span: &Span, budget: &mut usize) -> Option<Vec<usize>> {
        // Short context pins a hunk to the file's start or end.
        if span.leading_context < CONTEXT || span.trailing_context < CONTEXT {
            return Some(vec![span.start]);
        }
        let wanted = self.lines.get(span.start..span.start + span.length)?;
        let (offset, candidates) = wanted
            .iter()
            .map(|line| &self.positions[line])
            .enumerate()
            .min_by_key(|(_, positions)| positions.len())?;
        *budget = budget.checked_sub(candidates.len().saturating_mul(span.length))?;

        let mut fits = Vec::new();
        for candidate in candidates {
            if let Some(start) = candidate.checked_sub(offset)
                && self.lines.get(start..start + span.length) == Some(wanted)
            {
                fits.push(start);
            }
        }
        Some(fits)
    }
}

/// The lines of the old file that a hunk shows.
struct Span {
    /// Counted from 0.
    start: usize,
    length: usize,
    leading_context: usize,
    trailing_context: usize,
    /// The indentation of the first line that is added or removed, and not blank.
    depth: usize,
}

impl Span {
    fn of(hunk: &Hunk) -> Self {
        let lines = &hunk.lines;
        let first = lines.iter().find_map(|line| line.old).unwrap_or(1);
        let is_context: Vec<bool> = lines
            .iter()
            .map(|line| line.kind == LineKind::Context)
            .collect();
        let edited = lines
            .iter()
            .find(|line| line.kind != LineKind::Context && !line.text.trim().is_empty());
        Self {
            start: (first as usize).saturating_sub(1),
            length: lines.iter().filter(|line| line.old.is_some()).count(),
            leading_context: is_context.iter().take_while(|is| **is).count(),
            trailing_context: is_context.iter().rev().take_while(|is| **is).count(),
            depth: edited.map_or(0, |line| indentation(line.text.as_bytes())),
        }
    }
}

fn indentation(line: &[u8]) -> usize {
    line.len() - line.trim_ascii_start().len()
}

/// Blank lines, comments and lone brackets name nothing, and would hide the line above that does.
fn may_open_block(line: &[u8]) -> bool {
    match line.trim_ascii_start().first() {
        Some(first) => !b"{})]#/*".contains(first),
        None => false,
    }
}
