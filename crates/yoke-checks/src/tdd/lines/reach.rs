//! Whether tests run a line, also one on which no statement starts.

use super::FileLines;
use super::edits::Listing;
use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;
use yoke_core::domain::lines::LineState;
use yoke_core::domain::reach::{FileReach, LineEvidence, Reach};
use yoke_lang::syntax::Import;

/// The statement that a line's state rests on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Statement {
    /// With the line on which it starts.
    Run(u32),
    NotRun,
    Unknown,
}

/// What was measured of one version of a file.
pub(super) struct Measured<'a> {
    listing: &'a Listing<'a>,
    run: BTreeSet<u32>,
    not_run: BTreeSet<u32>,
    lines_by_token: HashMap<&'a str, Vec<u32>>,
}

impl<'a> Measured<'a> {
    pub(super) fn of(listing: &'a Listing<'a>, files: &[FileReach]) -> Self {
        let mut measured = Self {
            listing,
            run: BTreeSet::new(),
            not_run: BTreeSet::new(),
            lines_by_token: HashMap::new(),
        };
        if let Some(Reach::Measured { run, not_run, .. }) = reach_of(&listing.version.path, files) {
            measured.not_run.extend(not_run);
            let run = run.iter().filter(|line| !measured.not_run.contains(line));
            measured.run.extend(run);
            for (number, line) in listing.numbered() {
                for word in line.words() {
                    let lines = measured.lines_by_token.entry(word).or_default();
                    lines.push(number);
                }
            }
        }
        measured
    }

    pub(super) fn statement(&self, number: u32) -> Statement {
        if self.run.is_empty() && self.not_run.is_empty() {
            return Statement::Unknown;
        }
        self.in_a_block(number)
            .unwrap_or_else(|| self.at_top_level(number))
    }

    /// The line's own statement, the one that it continues, or those of its block.
    fn in_a_block(&self, number: u32) -> Option<Statement> {
        if let Some(own) = self.within(number..=number) {
            return Some(own);
        }
        let syntax = &self.listing.version.syntax;
        for node in syntax.enclosures(self.listing.line(number)) {
            let heading = self.within(node.first..=node.first);
            let body = self.within(node.first + 1..=node.last);
            let found = if node.is_braced_here {
                body.or(heading)
            } else {
                heading.or(body)
            };
            if found.is_some() {
                return found;
            }
        }
        None
    }

    /// A type or a constant is run where it is used. Any other line has the file for its block.
    fn at_top_level(&self, number: u32) -> Statement {
        let syntax = &self.listing.version.syntax;
        let Some(definition) = syntax.definitions_at(number).next() else {
            return self.within(1..=u32::MAX).unwrap_or(Statement::Unknown);
        };
        let mut statements = self
            .uses(&definition.name)
            .filter_map(|at| self.in_a_block(at));
        // Another file may use it, so that none here does shows nothing.
        let run = statements.find(|statement| matches!(statement, Statement::Run(_)));
        run.unwrap_or(Statement::Unknown)
    }

    fn within(&self, lines: RangeInclusive<u32>) -> Option<Statement> {
        if lines.is_empty() {
            None
        } else if let Some(first) = self.run.range(lines.clone()).next() {
            Some(Statement::Run(*first))
        } else {
            self.not_run.range(lines).next().map(|_| Statement::NotRun)
        }
    }

    /// The first lines that have `name`. More would make the time grow with the square of the file.
    pub(super) fn uses(&self, name: &str) -> impl Iterator<Item = u32> {
        const MAX_USES: usize = 100;
        let lines = self.lines_by_token.get(name).into_iter().flatten();
        lines.copied().take(MAX_USES)
    }
}

impl Listing<'_> {
    /// The import that the line is a part of, if it has no other code.
    pub(super) fn import_at(&self, number: u32) -> Option<&Import> {
        let imports = self.version.syntax.imports();
        let started = imports.partition_point(|import| import.line <= number);
        let import = imports.get(started.checked_sub(1)?)?;
        self.line(number).lies_in(&import.bytes).then_some(import)
    }

    /// The names that the line imports. A Go package goes by the end of its path.
    pub(super) fn imported_names(&self, number: u32) -> Vec<&str> {
        let Some(import) = self.import_at(number) else {
            return Vec::new();
        };
        let line = self.line(number);
        let mut names: Vec<_> = line.words().collect();
        names.retain(|word| import.names.iter().any(|name| name == word));
        if names.is_empty() && self.version.syntax.language().has_package_variables() {
            let paths = line.words().filter(|word| word.starts_with('"'));
            names.extend(paths.filter_map(|path| path.trim_matches('"').rsplit('/').next()));
        }
        names
    }
}

/// Two entries for one file contradict each other.
pub(super) fn reach_of<'e>(path: &str, files: &'e [FileReach]) -> Option<&'e Reach> {
    let mut entries = files.iter().filter(|file| file.path == path);
    match (entries.next(), entries.next()) {
        (Some(only), None) => Some(&only.reach),
        _ => None,
    }
}

pub(super) fn why_unknown<'e>(lines: &FileLines, evidence: Option<&'e LineEvidence>) -> &'e str {
    let Some(evidence) = evidence else {
        return "the prove job measured nothing";
    };
    if !lines.is_read {
        return "Yoke cannot read the change line by line";
    }
    let mut added = lines.added.iter();
    let is_on_head = added.any(|line| line.state == LineState::Unknown);
    let reach = if is_on_head {
        reach_of(&lines.file.new.path, &evidence.head)
    } else {
        reach_of(&lines.file.old.path, &evidence.base)
    };
    match reach {
        Some(Reach::Unknown { reason }) => reason,
        Some(Reach::Measured { .. }) => "a changed declaration has no statement that could run",
        None if is_on_head => "the prove job did not measure there",
        None => "the removed lines were not measured on the base",
    }
}
