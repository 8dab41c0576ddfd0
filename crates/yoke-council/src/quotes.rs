//! Finds where a member's quote is in the diff, white space aside.

use crate::diff_view::{DiffView, ShownFile, ShownLine};
use yoke_core::change::LineKind;
use yoke_core::domain::Side;

/// How many places of one quote in one hunk are weighed.
const MAX_MATCHES: usize = 1000;

/// Consecutive lines of one hunk that hold a quote.
pub(crate) struct Passage<'a> {
    pub shown: &'a ShownFile<'a>,
    pub lines: Vec<&'a ShownLine<'a>>,
    /// Whether the quote is those lines whole.
    pub whole: bool,
}

impl Passage<'_> {
    fn has(&self, kind: LineKind) -> bool {
        self.lines.iter().any(|shown| shown.line.kind == kind)
    }

    /// The old side only for a passage that the change takes away.
    pub(crate) fn side(&self) -> Side {
        if self.has(LineKind::Removed) && !self.has(LineKind::Added) {
            Side::Old
        } else {
            Side::New
        }
    }

    fn mismatch(&self, file: Option<&str>, line: Option<u32>) -> Mismatch {
        let numbers = self
            .lines
            .iter()
            .filter_map(|it| it.line.new.or(it.line.old));
        let distance = numbers.map(|at| at.abs_diff(line.unwrap_or(0))).min();
        let adds = self.has(LineKind::Added);
        Mismatch {
            other_file: file != Some(self.shown.file.path()),
            other_line: distance != Some(0),
            adds_nothing: !adds,
            unchanged: !adds && !self.has(LineKind::Removed),
            distance,
        }
    }
}

/// How far a passage is from what the member named. Earlier fields weigh more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Mismatch {
    other_file: bool,
    other_line: bool,
    adds_nothing: bool,
    unchanged: bool,
    distance: Option<u32>,
}

pub(crate) fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

/// The best place of `quote`, given the file and the line that the member named.
pub(crate) fn find<'a>(
    view: &'a DiffView,
    quote: &str,
    file: Option<&str>,
    line: Option<u32>,
) -> Option<Passage<'a>> {
    let quote = without_spaces(quote);
    if quote.is_empty() {
        return None;
    }
    let passages = view.files.iter().flat_map(|shown| passages(shown, &quote));
    passages.min_by_key(|passage| passage.mismatch(file, line))
}

/// Everywhere that `quote`, which has no spaces, is in one file.
fn passages<'a>(shown: &'a ShownFile, quote: &str) -> Vec<Passage<'a>> {
    let mut passages = Vec::new();
    for hunk in &shown.hunks {
        // A member may quote the new text, the old, or the diff's mix of both.
        for left_out in [Some(LineKind::Removed), Some(LineKind::Added), None] {
            let mut lines = Vec::new();
            let mut joined = String::new();
            let mut line_ends = Vec::new();
            for line in hunk.iter().filter(|it| Some(it.line.kind) != left_out) {
                lines.push(line);
                joined.extend(line.text.split_whitespace());
                line_ends.push(joined.len());
            }
            for (start, _) in joined.match_indices(quote).take(MAX_MATCHES) {
                let end = start + quote.len();
                let first = line_ends.partition_point(|at| *at <= start);
                let last = line_ends.partition_point(|at| *at < end);
                let first_start = if first == 0 { 0 } else { line_ends[first - 1] };
                passages.push(Passage {
                    shown,
                    lines: lines[first..=last].to_vec(),
                    whole: first_start == start && line_ends[last] == end,
                });
            }
        }
    }
    passages
}
