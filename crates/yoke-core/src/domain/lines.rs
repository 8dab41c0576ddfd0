//! The line proof's result: what the evidence shows of each changed source line.

use super::Side;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LineState {
    /// Only comments, documentation, layout, or types that nothing reads at run time.
    Inert,
    /// A passing test runs it, a test fails when its hunk is undone, and each mutant there is caught.
    Pinned,
    /// A passing test runs it, and no more is known.
    Reached,
    /// A passing test runs it, and a mutant there goes unnoticed.
    Unpinned,
    /// No passing test runs it.
    Unreached,
    /// Reach cannot be measured for this stack or file.
    Unknown,
}

impl LineState {
    /// Whether the evidence leaves nothing for a person to read.
    pub fn is_proven(self) -> bool {
        matches!(self, Self::Inert | Self::Pinned)
    }
}

/// Neighbouring lines in one state. They count from 1, and `end` is the last of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LineSpan {
    pub path: String,
    pub start: u32,
    pub end: u32,
    pub state: LineState,
}

impl LineSpan {
    pub fn size(&self) -> usize {
        self.end.saturating_sub(self.start) as usize + 1
    }

    /// `path:3`, or `path:3-5`.
    pub fn place(&self) -> String {
        if self.end > self.start {
            format!("{}:{}-{}", self.path, self.start, self.end)
        } else {
            format!("{}:{}", self.path, self.start)
        }
    }
}

/// Lines that a person has to read, with the inert ones between them.
#[derive(Clone, Debug, PartialEq)]
pub struct Passage {
    pub side: Side,
    pub span: LineSpan,
}

/// Where a forge shows the files of the two commits. A path is added to each.
#[derive(Clone, Debug, PartialEq)]
pub struct FileUrls {
    pub head: String,
    pub base: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LineProof {
    /// Every added or changed source line, by its number on the head.
    pub added: Vec<LineSpan>,
    /// Every source line that went with nothing in its place, by its number on the base. It is
    /// pinned if restoring it fails a test, and reached if a test ran it on the base.
    pub removed: Vec<LineSpan>,
    pub urls: Option<FileUrls>,
}

impl LineProof {
    /// How many added and removed lines are in a `wanted` state.
    pub fn count(&self, wanted: impl Fn(LineState) -> bool) -> usize {
        let spans = self.added.iter().chain(&self.removed);
        let spans = spans.filter(|span| wanted(span.state));
        spans.map(LineSpan::size).sum()
    }

    /// What the evidence leaves open, the least proven first.
    pub fn to_read(&self) -> Vec<Passage> {
        let mut passages: Vec<Passage> = Vec::new();
        for (side, spans) in [(Side::New, &self.added), (Side::Old, &self.removed)] {
            // The path and the line at which the last passage could go on.
            let mut open = None;
            for span in spans {
                let follows = open == Some((&span.path, span.start));
                match passages.last_mut() {
                    _ if span.state == LineState::Inert && follows => {}
                    _ if span.state.is_proven() => continue,
                    Some(last) if follows && last.span.state == span.state => {
                        last.span.end = span.end;
                    }
                    _ => passages.push(Passage {
                        side,
                        span: span.clone(),
                    }),
                }
                open = Some((&span.path, span.end.saturating_add(1)));
            }
        }
        passages.sort_by_key(|passage| match passage.span.state {
            LineState::Unreached => 0,
            LineState::Unpinned => 1,
            LineState::Unknown => 2,
            _ => 3,
        });
        passages
    }
}
