//! The kind `proven`: source of which the line proof leaves nothing to read.

use super::{Fit, Kinds, cases};
use crate::tdd::stack_diff::File;
use anyhow::Result;
use std::collections::HashSet;
use yoke_core::change::{Content, FileChange, Line, LineKind};
use yoke_core::domain::lines::{LineProof, LineSpan};
use yoke_core::policy::stacks::Role;
use yoke_lang::Code;

/// With `allows_tests`, the file may also gain test cases of its own.
pub(super) fn fit(kinds: &Kinds, change: &FileChange, allows_tests: bool) -> Result<Fit> {
    let Some((diff, file)) = kinds.in_stack(change)? else {
        return Ok(Fit::Other);
    };
    let mut roles = file.old.role.iter().chain(&file.new.role);
    if !roles.all(|role| *role == Role::Source) {
        return Ok(Fit::Other);
    }
    let path = change.path();
    if change.renamed_from().is_some() || !matches!(change.content, Content::Text(_)) {
        return Ok(Fit::No(format!("`{path}` is moved, or is not text")));
    }
    if (change.old.is_none() || change.new.is_none()) && file.source_lines == 0 {
        return Ok(Fit::No(format!(
            "`{path}` has no code, yet its presence can change what is imported"
        )));
    }
    let mut fit = kinds.suites()?;
    if file.touches_tests() && !allows_tests {
        return Ok(Fit::No(format!("`{path}` changes tests too")));
    } else if file.touches_tests() {
        fit = fit.min(cases::added_cases(kinds, diff, file)?);
    }
    let doubt = match kinds.lines {
        Some(lines) => first_doubt(lines, file),
        None => Some(format!("the lines of `{path}` were not judged")),
    };
    Ok(fit.min(doubt.map_or(Fit::Yes, |why| kinds.unshown(why))))
}

/// A line that the proof does not list is no more proven than one that it lists as open.
fn first_doubt(proof: &LineProof, file: &File) -> Option<String> {
    let path = file.change.path();
    let (added, removed) = (Side::of(&proof.added, path), Side::of(&proof.removed, path));
    if added.spans.is_empty() && removed.spans.is_empty() {
        return Some(format!("the lines of `{path}` were not judged"));
    }
    let (mut new_lines, mut old_lines) = (Vec::new(), Vec::new());
    for hunk in file.change.hunks() {
        for edit in hunk.lines.split(|line| line.kind == LineKind::Context) {
            let written = edit.iter().filter(|line| is_written(line));
            new_lines.extend(written.clone().filter_map(|line| line.new));
            // The lines that took their place answer for replaced ones.
            if written.clone().all(|line| line.kind == LineKind::Removed) {
                old_lines.extend(written.filter_map(|line| line.old));
            }
        }
    }
    if let Some(line) = added.first_open(&new_lines, &file.new.outline.whole) {
        return Some(format!("line {line} of `{path}` is not pinned by a test"));
    }
    let line = removed.first_open(&old_lines, &file.old.outline.whole)?;
    Some(format!(
        "no test is shown to fail if the removed line {line} of `{path}` is put back"
    ))
}

fn is_written(line: &Line) -> bool {
    !line.text.trim().is_empty()
}

/// One file's added lines, or its removed ones.
struct Side<'a> {
    spans: Vec<&'a LineSpan>,
}

impl<'a> Side<'a> {
    fn of(all: &'a [LineSpan], path: &str) -> Self {
        let spans = all.iter().filter(|span| span.path == path).collect();
        Self { spans }
    }

    /// `tests` is the part of the file that is not the product, each line where it was.
    fn first_open(&self, changed: &[u32], tests: &Code) -> Option<u32> {
        let mut settled = HashSet::new();
        for span in &self.spans {
            if !span.state.is_proven() {
                return Some(span.start);
            }
            settled.extend(span.start..=span.end);
        }
        for (text, number) in tests.lines().zip(1..) {
            if !text.trim().is_empty() {
                settled.insert(number);
            }
        }
        changed.iter().copied().find(|line| !settled.contains(line))
    }
}
