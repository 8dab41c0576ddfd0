//! The diff as a member sees it: masked, numbered, within its enclosing code, and in parts that fit.

use super::guard::Guard;
use super::omit::Omissions;
use super::subject::Subject;
use anyhow::Result;
use yoke_checks::CheckInput;
use yoke_core::change::{Content, Entry, EntryKind, FileChange, Line, LineKind, MAX_DIFF_FILE};
use yoke_core::input;
use yoke_core::policy::council::Kind;

/// How far the code around a hunk may reach, in lines, upwards and downwards.
const REACH: usize = 40;
/// A longer line is no help as surrounding code.
const MAX_SURROUNDING: usize = 400;

pub(super) struct View<'a> {
    pub files: Vec<Shown<'a>>,
    /// Each file that is left out, and why.
    pub omitted: Vec<(&'a FileChange, &'static str)>,
    /// At least one. Together they hold every line of `files`.
    pub parts: Vec<String>,
}

pub(super) struct Shown<'a> {
    pub file: &'a FileChange,
    /// The lines of each hunk, as the member sees them.
    pub hunks: Vec<Vec<(&'a Line, String)>>,
    /// How many lines the file has after the change.
    pub length: usize,
}

impl<'a> View<'a> {
    pub(crate) fn new(case: &CheckInput, subject: &Subject<'a>, guard: &Guard) -> Result<Self> {
        let omissions = Omissions::new(case)?;
        let mut parts = Parts {
            done: Vec::new(),
            open: String::new(),
            size: case.policy.settings.council.part_size,
        };
        let (mut files, mut omitted) = (Vec::new(), Vec::new());
        for &file in &subject.files {
            if let Some(reason) = omissions
                .reason(file)
                .filter(|_| subject.kind == Kind::Code)
            {
                omitted.push((file, reason));
                continue;
            }
            let [old, new] = [&file.old, &file.new]
                .map(|entry| masked(case, guard, entry.as_ref(), &file.content));
            let (old, new) = (old?, new?);
            let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
            let text = |line: &Line| {
                let (lines, number) = if line.kind == LineKind::Removed {
                    (&old, line.old)
                } else {
                    (&new, line.new)
                };
                let whole = number.and_then(|number| lines.get((number as usize).checked_sub(1)?));
                whole.map_or_else(|| guard.code(&line.text), |text| (*text).to_owned())
            };
            let hunks = file
                .hunks()
                .iter()
                .map(|hunk| hunk.lines.iter().map(|line| (line, text(line))).collect());
            let shown = Shown {
                file,
                hunks: hunks.collect(),
                length: new.len(),
            };
            parts.add(
                &guard.code(&heading(file)).replace('\n', "\\n"),
                &rows(&shown, &new),
            );
            files.push(shown);
        }
        parts.done.push(parts.open);
        Ok(Self {
            files,
            omitted,
            parts: parts.done,
        })
    }
}

/// A whole file is masked at once, since a hunk may hold only the middle of a private key.
fn masked(
    case: &CheckInput,
    guard: &Guard,
    entry: Option<&Entry>,
    content: &Content,
) -> Result<String> {
    let (Some(entry), Content::Text(_)) = (entry, content) else {
        return Ok(String::new());
    };
    Ok(guard.code(&input::decode(&case.change.repo.blob(
        &entry.path,
        entry.id,
        MAX_DIFF_FILE,
    )?)))
}

fn heading(file: &FileChange) -> String {
    let mut facts = vec![match (&file.old, &file.new) {
        (None, _) => "added".to_owned(),
        (_, None) => "deleted".to_owned(),
        _ => file
            .renamed_from()
            .map_or("edited".to_owned(), |old| format!("renamed from {old}")),
    }];
    if let Some(new) = &file.new {
        let was = file.old.as_ref().map_or(EntryKind::File, |old| old.kind);
        match new.kind {
            EntryKind::Submodule => facts.push(format!("a submodule, now at {}", new.id)),
            EntryKind::Symlink => facts.push("a symbolic link".to_owned()),
            EntryKind::Executable if was != new.kind => facts.push("now executable".to_owned()),
            EntryKind::File if was != new.kind => facts.push("now a plain file".to_owned()),
            _ => {}
        }
    }
    format!("=== {} ({})", file.path(), facts.join(", "))
}

fn rows(shown: &Shown, new: &[&str]) -> Vec<String> {
    let row = |number: usize, mark: char, text: &str| format!("{number:>5} {mark} {text}");
    let surrounding =
        |range: std::ops::Range<usize>| range.map(|index| row(index + 1, ' ', new[index]));
    // Each hunk's lines in the new file, as a range of indices.
    let spans = shown.hunks.iter().map(|hunk| {
        let mut numbers = hunk
            .iter()
            .filter_map(|(line, _)| line.new)
            .map(|number| (number as usize).min(new.len()));
        let first = numbers.next().unwrap_or(0);
        first.saturating_sub(1)..numbers.next_back().unwrap_or(first)
    });
    let spans: Vec<_> = spans.collect();
    let (mut rows, mut next) = (Vec::new(), 0);
    for (index, (hunk, span)) in shown.hunks.iter().zip(&spans).enumerate() {
        let changed = hunk
            .iter()
            .filter(|(line, _)| line.kind != LineKind::Context);
        let depth = changed
            .filter_map(|(_, text)| indent(text))
            .min()
            .unwrap_or(0);
        let around = enclosing(new, span, depth);
        let (start, end) = (
            around.start.max(next),
            around
                .end
                .min(spans.get(index + 1).map_or(new.len(), |s| s.start)),
        );
        if start > next {
            rows.push("  ...".to_owned());
        }
        rows.extend(surrounding(start..span.start));
        rows.extend(hunk.iter().map(|(line, text)| match line.kind {
            LineKind::Removed => row(line.old.unwrap_or(0) as usize, '-', text),
            kind => row(
                line.new.unwrap_or(0) as usize,
                if kind == LineKind::Added { '+' } else { ' ' },
                text,
            ),
        }));
        rows.extend(surrounding(span.end..end));
        next = end.max(span.end);
    }
    rows
}

fn indent(line: &str) -> Option<usize> {
    line.find(|c: char| !c.is_whitespace())
}

/// `span` widened to the outermost block within reach that holds a change indented by `depth`.
/// Indentation tells that in any language.
fn enclosing(
    lines: &[&str],
    span: &std::ops::Range<usize>,
    depth: usize,
) -> std::ops::Range<usize> {
    let short = |index: &usize| lines[*index].len() <= MAX_SURROUNDING;
    let (mut start, mut outer) = (span.start, depth);
    // The hunk's own three lines of context may already open the block.
    for index in (0..(span.start + 3).min(span.end))
        .rev()
        .take(REACH + 3)
        .take_while(short)
    {
        // A closing bracket continues a signature that began further up.
        let opens = !lines[index].trim_start().starts_with([')', ']', '{']);
        if let Some(less) = indent(lines[index]).filter(|less| *less < outer && opens) {
            (start, outer) = (start.min(index), less);
        }
    }
    if outer == depth {
        return span.clone();
    }
    let mut below = (span.end.saturating_sub(3).max(span.start)..lines.len())
        .take(REACH + 3)
        .take_while(short);
    let closes = below
        .clone()
        .find(|index| *index > start && indent(lines[*index]).is_some_and(|less| less <= outer));
    start
        ..closes
            .or_else(|| below.by_ref().last())
            .map_or(span.end, |last| span.end.max(last + 1))
}

struct Parts {
    done: Vec<String>,
    open: String,
    size: usize,
}

impl Parts {
    /// Adds one file, whole if a part can hold it.
    fn add(&mut self, heading: &str, rows: &[String]) {
        let length = heading.len() + rows.iter().map(|row| row.len() + 1).sum::<usize>();
        if !self.open.is_empty() && self.open.len() + length > self.size {
            self.done.push(std::mem::take(&mut self.open));
        }
        self.open.extend([heading, "\n"]);
        for row in rows {
            let mut rest = row.as_str();
            while !rest.is_empty() {
                let (piece, after) = rest.split_at(rest.floor_char_boundary(self.size / 2));
                if self.open.len() + piece.len() > self.size {
                    self.done.push(std::mem::replace(
                        &mut self.open,
                        format!("{heading}, continued\n"),
                    ));
                }
                self.open.push_str(piece);
                rest = after;
            }
            self.open.push('\n');
        }
    }
}
