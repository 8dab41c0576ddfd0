//! Puts a call before each statement.
//!
//! The first times that a probe runs in a process, up to its limit, it adds a line to a file: its
//! number, the running test's file and that test's name, with tabs between them. Either may be empty.
//! Then it adds one line with neither, and falls silent. A probe that cannot write raises an error.

use super::{At, Dialect, Runtime, code_end, lines_of, string_literal};
use crate::syntax::{ParseError, SourceFile};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::Path;

/// Near the change, the mutants want to know each test. Elsewhere the first is enough.
const WATCHED_LIMIT: u32 = 200;
const OTHER_LIMIT: u32 = 1;

pub struct ProbePlan<'a> {
    /// Tells this file from the others of the run.
    pub number: usize,
    /// The file that its probes write to.
    pub hits: &'a Path,
    pub changed: &'a BTreeSet<u32>,
}

pub struct Probed {
    pub text: String,
    /// In the order of the text, which gives each its number.
    pub probes: Vec<Probe>,
}

/// One statement, at its place in the text without probes.
#[derive(Clone, Debug)]
pub struct Probe {
    pub lines: RangeInclusive<u32>,
    pub(super) offset: usize,
    /// The innermost function that holds it.
    pub function: Option<RangeInclusive<u32>>,
    /// Whether it or that function has a changed line.
    pub is_watched: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Unmeasurable {
    #[error("Yoke has no probes for this language; name a file in the stack's `coverage` setting")]
    Language,
    #[error("the file does not parse: {0}")]
    Parse(#[from] ParseError),
    #[error("the function at line {0} may run at compile time, so it can hold no probe")]
    Function(u32),
}

/// Its fields' order is that of the text: at one offset, inner wrappings close first and open last.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Insertion {
    offset: usize,
    rank: isize,
    text: String,
}

impl SourceFile {
    pub fn probed(&self, plan: &ProbePlan) -> Result<Probed, Unmeasurable> {
        let dialect = self.dialect().ok_or(Unmeasurable::Language)?;
        if let Some(error) = self.error() {
            return Err(error.into());
        }
        let name = format!("__yoke{}__", plan.number);
        let (mut probes, mut insertions) = (Vec::new(), Vec::new());
        let mut refused = None;
        self.visit_product(|at| {
            if (dialect.refuses_probes)(at) && touches(plan.changed, &lines_of(at.node)) {
                refused.get_or_insert(*lines_of(at.node).start());
            }
            let probe = Probe::at(at, dialect, plan.changed);
            let call = format!("{name}({}, {})", probes.len(), probe.limit());
            if let Some(wrapping) = (dialect.probe)(at, &call) {
                let rank = probes.len().cast_signed() + 1;
                let end = code_end(at.node);
                insertions.push(Insertion::new(probe.offset, rank, wrapping.before));
                insertions.push(Insertion::new(end, -rank, wrapping.after.into()));
                probes.push(probe);
            }
        })?;
        if let Some(line) = refused {
            return Err(Unmeasurable::Function(line));
        }
        if let Some(root) = self.root()
            && !probes.is_empty()
        {
            let runtime = Runtime {
                root,
                source: self.text(),
                name: &name,
                hits: &string_literal(&plan.hits.to_string_lossy()),
                probes: &probes,
            };
            for (offset, text) in (dialect.runtime)(&runtime) {
                insertions.push(Insertion::new(offset, 0, text));
            }
        }
        Ok(Probed {
            text: with_insertions(self.text(), insertions),
            probes,
        })
    }
}

impl Probe {
    fn at(at: &At, dialect: &Dialect, changed: &BTreeSet<u32>) -> Self {
        let mut outwards = at.ancestors.iter().rev();
        let function = outwards.find(|node| dialect.functions.contains(&node.kind()));
        let (lines, function) = (lines_of(at.node), function.copied().map(lines_of));
        Self {
            is_watched: touches(changed, function.as_ref().unwrap_or(&lines)),
            offset: at.node.start_byte(),
            lines,
            function,
        }
    }

    fn limit(&self) -> u32 {
        if self.is_watched {
            WATCHED_LIMIT
        } else {
            OTHER_LIMIT
        }
    }

    pub fn line(&self) -> u32 {
        *self.lines.start()
    }
}

impl Insertion {
    fn new(offset: usize, rank: isize, text: String) -> Self {
        Self { offset, rank, text }
    }
}

pub(super) fn touches(changed: &BTreeSet<u32>, lines: &RangeInclusive<u32>) -> bool {
    changed.range(lines.clone()).next().is_some()
}

fn with_insertions(source: &str, mut insertions: Vec<Insertion>) -> String {
    insertions.sort();
    let (mut text, mut copied) = (String::new(), 0);
    for insertion in insertions {
        text += &source[copied..insertion.offset];
        text += &insertion.text;
        copied = insertion.offset;
    }
    text + &source[copied..]
}
