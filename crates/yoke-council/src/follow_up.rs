//! What a member that has reviewed an earlier push must read of this one.

use crate::diff_view::{DiffView, ShownFile};
use crate::prompt::PromptWriter;
use crate::rows::{self, Row};
use anyhow::Result;
use similar::{DiffTag, TextDiff};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;
use yoke_core::change::{Entry, FileChange, Oid};
use yoke_core::domain::council::{Opinion, Versions};
use yoke_core::domain::{Finding, Severity, Side};
use yoke_core::{input, rules};

/// A larger file is read again whole.
const MAX_COMPARED: usize = 256 << 10;
/// With more edits than this since, all files that have changed are read again whole.
const MAX_EDITS: usize = 24_000;
/// The lines shown on each side of an edit that no function holds.
const AROUND: u32 = 15;

pub(crate) struct FollowUp {
    /// The files that it has read before, each with the lines to read again.
    known: BTreeMap<String, BTreeSet<u32>>,
    /// The edits to those files since, as a diff.
    pub edits: String,
}

/// What the record keeps of a file that a member has read.
pub(crate) fn versions(file: &FileChange) -> Versions {
    Versions {
        before: file.old.as_ref().map(identity).unwrap_or_default(),
        after: file.new.as_ref().map(identity).unwrap_or_default(),
    }
}

fn identity(entry: &Entry) -> String {
    format!("{} {:?}", entry.id, entry.kind)
}

impl FollowUp {
    /// `None` if all must be read again: a part cannot show that the earlier findings are mended.
    pub(crate) fn new(writer: &PromptWriter, view: &DiffView, earlier: &Opinion) -> Option<Self> {
        // What stays may have leant on an edit that is gone.
        if earlier.read.is_empty() || earlier.read.keys().any(|path| view.file(path).is_none()) {
            return None;
        }
        let mut follow_up = Self {
            known: BTreeMap::new(),
            edits: String::new(),
        };
        for shown in &view.files {
            let path = shown.file.path();
            let now = versions(shown.file);
            match earlier.read.get(path) {
                Some(then) if *then == now => {
                    follow_up.known.insert(path.to_owned(), BTreeSet::new());
                }
                // After a force push the earlier version may be gone, and the file is read whole.
                Some(then) if then.before == now.before => {
                    follow_up.compare(writer, shown, &then.after).ok();
                }
                _ => {}
            }
        }
        for finding in earlier.findings.iter().filter(|it| is_open(it)) {
            let shown = view.file(finding.path.as_ref()?)?;
            let path = shown.file.path();
            let lines = present_lines(finding, shown);
            let was_edited = finding.excerpt.as_ref().is_some_and(|quote| {
                let first = quote.lines().next().unwrap_or_default();
                follow_up.edits.contains(&format!("\n-{first}\n"))
            });
            if lines.is_empty() && !was_edited {
                follow_up.known.remove(path);
            } else if let Some(known) = follow_up.known.get_mut(path) {
                known.extend(lines);
            }
        }
        Some(follow_up)
    }

    fn compare(&mut self, writer: &PromptWriter, shown: &ShownFile, then: &str) -> Result<()> {
        let (path, repo) = (shown.file.path(), &writer.input.change.repo);
        let (blob, kind) = then.split_once(' ').unwrap_or_default();
        let is_same_kind = versions(shown.file).after.ends_with(kind);
        let bytes = repo.blob(path, blob.parse::<Oid>()?, MAX_COMPARED)?;
        let old = writer.sanitizer.code(&input::decode(&bytes));
        let diff = TextDiff::configure()
            .timeout(Duration::from_secs(1))
            .diff_lines(&old, &shown.text);
        let edits = diff.unified_diff().to_string();
        // No edit shows if only what is masked has changed.
        if !is_same_kind || edits.is_empty() || self.edits.len() + edits.len() > MAX_EDITS {
            return Ok(());
        }
        let mut lines = BTreeSet::new();
        for edit in diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal) {
            let range = edit.new_range();
            lines.extend(range.start as u32 + 1..=range.end.max(range.start + 1) as u32);
        }
        self.edits += &format!("{}\n{edits}", shown.heading);
        self.known.insert(path.to_owned(), lines);
        Ok(())
    }

    /// `None` if nothing of the file need be read.
    pub(crate) fn rows_to_read<'a>(&self, shown: &'a ShownFile) -> Option<Vec<&'a Row>> {
        let Some(lines) = self.known.get(shown.file.path()) else {
            return Some(shown.rows.iter().collect());
        };
        if lines.is_empty() {
            return None;
        }
        let mut wanted = BTreeSet::new();
        for &line in lines {
            wanted.extend(line.saturating_sub(AROUND)..=line + AROUND);
            wanted.extend(rows::function_at(&shown.source, line).into_iter().flatten());
        }
        let rows = shown.rows.iter().filter(|row| wanted.contains(&row.at));
        Some(rows.collect())
    }
}

/// Whether the member has to say if it still holds.
pub(crate) fn is_open(finding: &Finding) -> bool {
    finding.severity > Severity::Info && finding.rule != rules::REVIEW_UNREAD.name
}

/// Where the lines that `finding` quotes are now.
fn present_lines(finding: &Finding, shown: &ShownFile) -> Vec<u32> {
    let mut lines = Vec::new();
    if finding.side == Side::Old {
        for row in &shown.rows {
            if row.removed.is_some() && row.removed == finding.line {
                lines.push(row.at);
            }
        }
    } else if let Some(quote) = finding.excerpt.as_deref().and_then(|it| it.lines().next()) {
        for (number, line) in (1..).zip(shown.text.lines()) {
            if line == quote && shown.rows.iter().any(|row| row.at == number) {
                lines.push(number);
            }
        }
    }
    lines
}
