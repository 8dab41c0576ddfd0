//! The diff as a member sees it: masked, numbered, within its enclosing code, and in parts that fit.

use crate::omitted::{Omission, Omissions};
use crate::sanitizer::Sanitizer;
use crate::subject::Subject;
use anyhow::Result;
use std::ops::Range;
use yoke_checks::CheckInput;
use yoke_core::change::{Content, Entry, EntryKind, FileChange, Line, LineKind, MAX_DIFF_FILE};
use yoke_core::domain::text::count;
use yoke_core::input;
use yoke_core::policy::council::MemberKind;

/// The unchanged lines at each end of a hunk.
const CONTEXT: usize = 3;
/// How far the code around a hunk may reach, in lines, upwards and downwards.
const REACH: usize = 40;
/// A longer line is no help as surrounding code.
const MAX_SURROUNDING: usize = 400;

pub(crate) struct DiffView<'a> {
    pub files: Vec<ShownFile<'a>>,
    omitted: Vec<OmittedFile<'a>>,
    /// At least one. Together they hold every line of `files`.
    pub parts: Vec<String>,
}

struct OmittedFile<'a> {
    file: &'a FileChange,
    reason: Omission,
}

pub(crate) struct ShownFile<'a> {
    pub file: &'a FileChange,
    pub hunks: Vec<Vec<ShownLine<'a>>>,
    /// How many lines the file has after the change.
    pub length: usize,
}

pub(crate) struct ShownLine<'a> {
    /// Its position among the file's diff lines.
    pub index: usize,
    pub line: &'a Line,
    /// As the member sees it.
    pub text: String,
}

impl<'a> DiffView<'a> {
    pub(crate) fn new(
        input: &CheckInput,
        subject: &Subject<'a>,
        sanitizer: &Sanitizer,
    ) -> Result<Self> {
        let omissions = Omissions::new(input);
        let mut parts = Parts::new(input.policy.settings.council.part_size);
        let mut files = Vec::new();
        let mut omitted = Vec::new();
        for &file in &subject.files {
            // A plan's own files are what its reviewers came for.
            if subject.gate.kind() == MemberKind::Code
                && let Some(reason) = omissions.reason(file)
            {
                omitted.push(OmittedFile { file, reason });
                continue;
            }
            // A whole file is masked at once, since a hunk may hold only the middle of a private key.
            let old = sanitizer.code(&whole_text(input, file, file.old.as_ref())?);
            let new = sanitizer.code(&whole_text(input, file, file.new.as_ref())?);
            let old: Vec<_> = old.lines().collect();
            let new: Vec<_> = new.lines().collect();
            let shown = ShownFile::new(file, &old, &new, sanitizer);
            let heading = sanitizer.code(&heading(file)).replace('\n', "\\n");
            parts.add(&heading, &rows(&shown, &new));
            files.push(shown);
        }
        Ok(Self {
            files,
            omitted,
            parts: parts.finish(),
        })
    }

    /// The current name of the changed file that has, or had, this one.
    pub(crate) fn current_name(&self, path: &str) -> Option<&str> {
        let shown = self.files.iter().map(|shown| shown.file);
        let omitted = self.omitted.iter().map(|omitted| omitted.file);
        for file in shown.chain(omitted) {
            if file.paths().any(|name| name == path) {
                return Some(file.path());
            }
        }
        None
    }

    /// Each file that is left out, with the reason.
    pub(crate) fn omitted_names(&self) -> Vec<String> {
        let omitted = self.omitted.iter();
        omitted
            .map(|omitted| format!("{} ({})", omitted.file.path(), omitted.reason))
            .collect()
    }

    /// What the approver should know of how much a member saw.
    pub(crate) fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        if self.parts.len() > 1 {
            let parts = self.parts.len();
            remarks.push(format!("The diff was reviewed in {parts} parts."));
        }
        let mut names = self.omitted_names();
        // The trail's files are many, and the checks have judged them, so they come last.
        names.sort_by_key(|name| name.starts_with(".cloverleaf/"));
        if !names.is_empty() {
            remarks.push(format!(
                "{} not shown to a model: {}.",
                count(names.len(), "file"),
                names.join(", ")
            ));
        }
        remarks
    }
}

impl<'a> ShownFile<'a> {
    /// `old` and `new` are the masked lines of the two versions.
    fn new(file: &'a FileChange, old: &[&str], new: &[&str], sanitizer: &Sanitizer) -> Self {
        let mut hunks = Vec::new();
        let mut index = 0;
        for hunk in file.hunks() {
            let mut lines = Vec::new();
            for line in &hunk.lines {
                let masked = match line.kind {
                    LineKind::Removed => line_at(old, line.old),
                    LineKind::Added | LineKind::Context => line_at(new, line.new),
                };
                let text = match masked {
                    Some(text) => text.to_owned(),
                    None => sanitizer.code(&line.text),
                };
                lines.push(ShownLine { index, line, text });
                index += 1;
            }
            hunks.push(lines);
        }
        Self {
            file,
            hunks,
            length: new.len(),
        }
    }

    pub(crate) fn lines(&self) -> impl Iterator<Item = &ShownLine<'a>> {
        self.hunks.iter().flatten()
    }
}

fn line_at<'t>(lines: &[&'t str], number: Option<u32>) -> Option<&'t str> {
    lines.get(number?.checked_sub(1)? as usize).copied()
}

/// One version of `file`. Empty if there is none, or it is no text.
fn whole_text(input: &CheckInput, file: &FileChange, version: Option<&Entry>) -> Result<String> {
    let (Some(entry), Content::Text(_)) = (version, &file.content) else {
        return Ok(String::new());
    };
    let repo = &input.change.repo;
    let bytes = repo.blob(&entry.path, entry.id, MAX_DIFF_FILE)?;
    Ok(input::decode(&bytes).into_owned())
}

fn heading(file: &FileChange) -> String {
    let mut facts = match (&file.old, &file.new, file.renamed_from()) {
        (None, _, _) => "added".to_owned(),
        (_, None, _) => "deleted".to_owned(),
        (_, _, Some(old)) => format!("renamed from {old}"),
        (_, _, None) => "edited".to_owned(),
    };
    if let Some(new) = &file.new {
        let was = file.old.as_ref().map_or(EntryKind::File, |old| old.kind);
        match new.kind {
            EntryKind::Submodule => facts += &format!(", a submodule, now at {}", new.id),
            EntryKind::Symlink => facts += ", a symbolic link",
            EntryKind::Executable if was != new.kind => facts += ", now executable",
            EntryKind::File if was != new.kind => facts += ", now a plain file",
            _ => {}
        }
    }
    format!("=== {} ({facts})", file.path())
}

/// The file's hunks, each within the block of code that holds it.
fn rows(shown: &ShownFile, new: &[&str]) -> Vec<String> {
    let hunks = shown.hunks.iter();
    let spans: Vec<_> = hunks.map(|hunk| span_of(hunk, new.len())).collect();
    let mut rows = Vec::new();
    let mut written = 0;
    for (position, (hunk, span)) in shown.hunks.iter().zip(&spans).enumerate() {
        let block = enclosing_block(new, span, shallowest_change(hunk));
        // No line is shown twice, so the block ends where its neighbours begin.
        let next_hunk = spans.get(position + 1).map_or(new.len(), |next| next.start);
        let start = block.start.max(written);
        let end = block.end.min(next_hunk);
        if start > written {
            rows.push("  ...".to_owned());
        }
        rows.extend((start..span.start).map(|index| row(index + 1, ' ', new[index])));
        for ShownLine { line, text, .. } in hunk {
            let (number, mark) = match line.kind {
                LineKind::Removed => (line.old, '-'),
                LineKind::Added => (line.new, '+'),
                LineKind::Context => (line.new, ' '),
            };
            rows.push(row(number.unwrap_or(0) as usize, mark, text));
        }
        rows.extend((span.end..end).map(|index| row(index + 1, ' ', new[index])));
        written = end.max(span.end);
    }
    rows
}

fn row(number: usize, mark: char, text: &str) -> String {
    format!("{number:>5} {mark} {text}")
}

/// A hunk's lines in the new file, which has `length` lines, as a range of indices.
fn span_of(hunk: &[ShownLine], length: usize) -> Range<usize> {
    let mut numbers = hunk.iter().filter_map(|shown| shown.line.new);
    let first = numbers.next().unwrap_or(0);
    let last = numbers.next_back().unwrap_or(first);
    (first as usize).min(length).saturating_sub(1)..(last as usize).min(length)
}

fn shallowest_change(hunk: &[ShownLine]) -> usize {
    let changed = hunk.iter().filter(|it| it.line.kind != LineKind::Context);
    let indents = changed.filter_map(|shown| indent(&shown.text));
    indents.min().unwrap_or(0)
}

/// `None` for a blank line.
fn indent(line: &str) -> Option<usize> {
    line.find(|c: char| !c.is_whitespace())
}

/// `span` widened to the outermost block within reach that holds a change indented by `depth`.
/// Indentation tells that in any language.
fn enclosing_block(lines: &[&str], span: &Range<usize>, depth: usize) -> Range<usize> {
    let mut block = span.clone();
    let mut outermost = depth;
    // The hunk's own context may already open the block.
    let above = 0..(span.start + CONTEXT).min(span.end);
    for index in above.rev().take(REACH + CONTEXT) {
        let line = lines[index];
        if line.len() > MAX_SURROUNDING {
            break;
        }
        // A closing bracket continues a signature that began further up.
        if !line.trim_start().starts_with([')', ']', '{'])
            && let Some(indent) = indent(line)
            && indent < outermost
        {
            block.start = block.start.min(index);
            outermost = indent;
        }
    }
    if outermost == depth {
        return block;
    }

    let first_below = span.end.saturating_sub(CONTEXT).max(span.start);
    let below = lines.iter().enumerate().skip(first_below);
    for (index, line) in below.take(REACH + CONTEXT) {
        if line.len() > MAX_SURROUNDING {
            break;
        }
        block.end = block.end.max(index + 1);
        if index > block.start && indent(line).is_some_and(|indent| indent <= outermost) {
            break;
        }
    }
    block
}

/// Splits the diff into texts of about `size` bytes at most.
struct Parts {
    done: Vec<String>,
    open: String,
    size: usize,
}

impl Parts {
    fn new(size: usize) -> Self {
        Self {
            done: Vec::new(),
            open: String::new(),
            size,
        }
    }

    /// Adds one file, whole if a part can hold it.
    fn add(&mut self, heading: &str, rows: &[String]) {
        let length = heading.len() + rows.iter().map(|row| row.len() + 1).sum::<usize>();
        if !self.open.is_empty() && self.open.len() + length > self.size {
            self.done.push(std::mem::take(&mut self.open));
        }
        self.open.extend([heading, "\n"]);
        for row in rows {
            // A single line may be longer than a part.
            let mut rest = row.as_str();
            while !rest.is_empty() {
                let (piece, after) = rest.split_at(rest.floor_char_boundary(self.size / 2));
                if self.open.len() + piece.len() > self.size {
                    self.done.push(std::mem::take(&mut self.open));
                    self.open = format!("{heading}, continued\n");
                }
                self.open.push_str(piece);
                rest = after;
            }
            self.open.push('\n');
        }
    }

    fn finish(mut self) -> Vec<String> {
        self.done.push(self.open);
        self.done
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_shown_within_its_function_and_no_further() {
        let mut lines = vec!["import os", "def f():"];
        lines.extend(["    step()"; 20]);
        lines.extend(["def g():", "    pass"]);
        assert_eq!(enclosing_block(&lines, &(8..15), 4), 1..23);
        assert_eq!(enclosing_block(&lines, &(0..4), 0), 0..4);
    }

    #[test]
    fn a_line_longer_than_a_part_is_split_and_nothing_is_lost() {
        let mut parts = Parts::new(100);
        parts.add("=== a", &["é".repeat(200)]);
        let parts = parts.finish();
        assert!(parts.iter().all(|part| part.len() <= 101));
        assert_eq!(parts.concat().matches('é').count(), 200);
    }
}
