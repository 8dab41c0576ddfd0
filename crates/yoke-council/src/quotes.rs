//! Finds where a member's quote is in the code. White space and the kind of quote mark do not count,
//! and `...` stands for any code.

use crate::diff_view::{DiffView, ShownFile, ShownLine};
use std::ops::RangeInclusive;
use yoke_core::change::LineKind;
use yoke_core::domain::Side;

/// How many places of one quote in one hunk are weighed.
const MAX_MATCHES: usize = 1000;
/// How much code `...` may stand for, in bytes.
const MAX_GAP: usize = 4000;
/// Less than this around `...` would fit anywhere.
const MIN_WITH_GAPS: usize = 8;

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

fn comparable(text: &str) -> String {
    without_spaces(text).replace(['\'', '`', '‘', '’', '“', '”'], "\"")
}

/// The pieces of code that must follow one another.
pub(crate) struct Quote(Vec<String>);

/// The indices of the lines that hold a quote.
pub(crate) struct Match {
    pub lines: RangeInclusive<usize>,
    /// Whether the quote is those lines whole.
    whole: bool,
}

impl Quote {
    /// What `text` may mean, the most literal first: `...` is code in several languages.
    pub(crate) fn readings(text: &str) -> Vec<Self> {
        let whole = comparable(text);
        let dotted = whole.replace('…', "...").replace("[...]", "...");
        let pieces = dotted.split("...").filter(|piece| !piece.is_empty());
        let pieces: Vec<_> = pieces.map(str::to_owned).collect();
        let mut readings = Vec::new();
        if dotted.contains("...") && pieces.concat().len() >= MIN_WITH_GAPS {
            readings.push(Self(pieces));
        }
        if !whole.is_empty() {
            readings.insert(0, Self(vec![whole]));
        }
        readings
    }

    pub(crate) fn matches<'t>(&self, lines: impl IntoIterator<Item = &'t str>) -> Vec<Match> {
        let mut joined = String::new();
        let mut line_ends = Vec::new();
        for line in lines {
            joined += &comparable(line);
            line_ends.push(joined.len());
        }
        let mut matches = Vec::new();
        for (start, _) in joined.match_indices(&self.0[0]).take(MAX_MATCHES) {
            let Some(end) = self.end_from(&joined, start) else {
                continue;
            };
            let first = line_ends.partition_point(|at| *at <= start);
            let last = line_ends.partition_point(|at| *at < end);
            let first_start = if first == 0 { 0 } else { line_ends[first - 1] };
            matches.push(Match {
                lines: first..=last,
                whole: self.0.len() == 1 && first_start == start && line_ends[last] == end,
            });
        }
        matches
    }

    fn end_from(&self, code: &str, start: usize) -> Option<usize> {
        let mut end = start;
        for piece in &self.0 {
            let reach = code.floor_char_boundary(end + MAX_GAP + piece.len());
            end += code[end..reach].find(piece)? + piece.len();
        }
        Some(end)
    }

    /// Its best place in the diff, given the file and the line that the member named.
    pub(crate) fn in_diff<'a>(
        &self,
        view: &'a DiffView,
        file: Option<&str>,
        line: Option<u32>,
    ) -> Option<Passage<'a>> {
        let passages = view.files.iter().flat_map(|shown| self.passages(shown));
        passages.min_by_key(|passage| passage.mismatch(file, line))
    }

    fn passages<'a>(&self, shown: &'a ShownFile) -> Vec<Passage<'a>> {
        let mut passages = Vec::new();
        for hunk in &shown.hunks {
            // A member may quote the new text, the old, or the diff's mix of both.
            for left_out in [Some(LineKind::Removed), Some(LineKind::Added), None] {
                let kept = hunk.iter().filter(|it| Some(it.line.kind) != left_out);
                let lines: Vec<_> = kept.collect();
                for found in self.matches(lines.iter().map(|it| it.text.as_str())) {
                    passages.push(Passage {
                        shown,
                        lines: lines[found.lines].to_vec(),
                        whole: found.whole,
                    });
                }
            }
        }
        passages
    }
}
