//! The line proof's result: what the evidence shows of each changed source line.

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

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LineProof {
    /// Every added or changed source line, by its number on the head.
    pub added: Vec<LineSpan>,
    /// Every source line that went with nothing in its place, by its number on the base. It is
    /// pinned if restoring it fails a test, and reached if a test ran it on the base.
    pub removed: Vec<LineSpan>,
}
