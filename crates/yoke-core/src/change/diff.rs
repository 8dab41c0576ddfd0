//! The changed files of a change, line by line.
//!
//! `.gitattributes` is never consulted: a pull request could mark its own files as binary.

use super::{Delta, Entry, EntryKind, Repo};
use crate::domain::{Side, digest};
use crate::input;
use anyhow::Result;
use git2::{DiffFindOptions, DiffOptions, Oid, Patch};
use std::collections::HashMap;

/// A larger file is [`Content::TooLarge`].
pub const MAX_DIFF_FILE: usize = 8 << 20;
/// Once this many bytes of one change have been compared, the remaining files are too large as well.
const MAX_DIFF_TOTAL: usize = 512 << 20;
/// Likewise once the hunks take this much memory, which short lines fill far sooner.
const MAX_DIFF_MEMORY: usize = 256 << 20;
/// What a [`Line`] takes beside its text, with the allocator's share.
const LINE_COST: usize = size_of::<Line>() + 32;

/// What is left of the two limits, in bytes.
struct Budget {
    to_compare: usize,
    to_keep: usize,
}

#[derive(Clone, Debug)]
pub struct FileChange {
    /// `None` for an added file.
    pub old: Option<Entry>,
    /// `None` for a deleted file.
    pub new: Option<Entry>,
    pub content: Content,
    /// Covers paths, modes, and the exact changed bytes with their context; not their position.
    pub digest: String,
}

#[derive(Clone, Debug)]
pub enum Content {
    /// Hunks with three lines of context. A symlink's text is its target.
    Text(Vec<Hunk>),
    Binary,
    Submodule,
    TooLarge,
}

#[derive(Clone, Debug)]
pub struct Hunk {
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub kind: LineKind,
    pub old: Option<u32>,
    pub new: Option<u32>,
    /// Decoded, without its line end.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    Context,
    Added,
    Removed,
}

impl Line {
    pub fn number(&self, side: Side) -> Option<u32> {
        match side {
            Side::Old => self.old,
            Side::New => self.new,
        }
    }
}

impl FileChange {
    /// The new name, or the old one of a deleted file.
    pub fn path(&self) -> &str {
        self.new
            .as_ref()
            .or(self.old.as_ref())
            .map_or("", |entry| &entry.path)
    }

    /// The old name, if the file was renamed.
    pub fn renamed_from(&self) -> Option<&str> {
        self.old
            .as_ref()
            .map(|old| old.path.as_str())
            .filter(|old| *old != self.path())
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.renamed_from().into_iter().chain([self.path()])
    }

    pub fn hunks(&self) -> &[Hunk] {
        match &self.content {
            Content::Text(hunks) => hunks,
            _ => &[],
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.hunks().iter().flat_map(|hunk| &hunk.lines)
    }

    pub fn added(&self) -> impl Iterator<Item = &Line> {
        self.lines().filter(|line| line.kind == LineKind::Added)
    }

    pub fn removed(&self) -> impl Iterator<Item = &Line> {
        self.lines().filter(|line| line.kind == LineKind::Removed)
    }

    /// Where to point at this file as a whole: its first added line, else its first removed one.
    pub fn first_changed_line(&self) -> Option<(Side, u32)> {
        let added = self.added().find_map(|line| Some((Side::New, line.new?)));
        added.or_else(|| self.removed().find_map(|line| Some((Side::Old, line.old?))))
    }

    /// Whether one hunk shows both lines, as a review comment needs.
    pub fn shows(&self, side: Side, first: u32, last: u32) -> bool {
        let has = |hunk: &Hunk, number| {
            hunk.lines
                .iter()
                .any(|line| line.number(side) == Some(number))
        };
        self.hunks()
            .iter()
            .any(|hunk| has(hunk, first) && has(hunk, last))
    }
}

pub(super) fn files(repo: &Repo, old: Oid, new: Oid) -> Result<Vec<FileChange>> {
    let deltas = repo.deltas(Some(old), new)?;
    // libgit2's search for renames would pass over a blob that is not here.
    repo.prefetch(deltas.iter().flat_map(Delta::sides))?;
    let mut sized = Vec::new();
    for delta in pair_renames(repo, [old, new], deltas)? {
        let mut size = 0;
        for entry in delta
            .sides()
            .filter(|entry| entry.kind != EntryKind::Submodule)
        {
            size += repo.blob_size(&entry.path, entry.id)?;
        }
        sized.push((size, delta));
    }
    // The small files come first, so that a load of data cannot crowd out the code.
    sized.sort_by_key(|(size, _)| *size);
    let mut budget = Budget {
        to_compare: MAX_DIFF_TOTAL,
        to_keep: MAX_DIFF_MEMORY,
    };
    let mut files = Vec::new();
    for (_, delta) in sized {
        files.push(file(repo, delta, &mut budget)?);
    }
    files.sort_by(|a, b| a.path().cmp(b.path()));
    Ok(files)
}

/// Joins each deleted file with the added one that git takes for its new name.
fn pair_renames(repo: &Repo, commits: [Oid; 2], deltas: Vec<Delta>) -> Result<Vec<Delta>> {
    if deltas.iter().all(|delta| delta.old.is_some())
        || deltas.iter().all(|delta| delta.new.is_some())
    {
        return Ok(deltas);
    }
    let mut options = DiffOptions::new();
    options.disable_pathspec_match(true);
    let (mut deleted, mut added, mut paired) = (HashMap::new(), HashMap::new(), Vec::new());
    for delta in deltas {
        let (side, entry) = match delta {
            Delta {
                old: Some(entry),
                new: None,
            } => (&mut deleted, entry),
            Delta {
                old: None,
                new: Some(entry),
            } => (&mut added, entry),
            edited => {
                paired.push(edited);
                continue;
            }
        };
        options.pathspec(entry.raw_path.clone());
        side.insert(entry.raw_path.clone(), entry);
    }
    let git = repo.git();
    let [old, new] = [
        git.find_commit(commits[0])?.tree()?,
        git.find_commit(commits[1])?.tree()?,
    ];
    let mut diff = git.diff_tree_to_tree(Some(&old), Some(&new), Some(&mut options))?;
    diff.find_similar(Some(DiffFindOptions::new().renames(true).rename_limit(200)))?;
    for delta in diff
        .deltas()
        .filter(|delta| delta.status() == git2::Delta::Renamed)
    {
        let old = delta
            .old_file()
            .path_bytes()
            .and_then(|path| deleted.remove(path));
        let new = delta
            .new_file()
            .path_bytes()
            .and_then(|path| added.remove(path));
        if old.is_some() || new.is_some() {
            paired.push(Delta { old, new });
        }
    }
    paired.extend(deleted.into_values().map(|entry| Delta {
        old: Some(entry),
        new: None,
    }));
    paired.extend(added.into_values().map(|entry| Delta {
        old: None,
        new: Some(entry),
    }));
    Ok(paired)
}

fn file(repo: &Repo, Delta { old, new }: Delta, budget: &mut Budget) -> Result<FileChange> {
    let sides = [old.as_ref(), new.as_ref()];
    let (content, exact) = compare(repo, sides, budget)?;
    // Where the hunks do not hold the exact bytes, the blob ids stand in for them.
    let body = exact.unwrap_or_else(|| {
        digest(sides.map(|side| side.map_or(String::new(), |entry| entry.id.to_string())))
    });
    let [from, to] = sides.map(|side| {
        side.map_or(Vec::new(), |entry| {
            [&[entry.kind as u8], &entry.raw_path[..]].concat()
        })
    });
    Ok(FileChange {
        digest: digest([from, to, body.into_bytes()]),
        old,
        new,
        content,
    })
}

/// The content of a change, and the digest of its exact bytes where lines can give it.
fn compare(
    repo: &Repo,
    sides: [Option<&Entry>; 2],
    budget: &mut Budget,
) -> Result<(Content, Option<String>)> {
    if sides
        .iter()
        .flatten()
        .any(|entry| entry.kind == EntryKind::Submodule)
    {
        return Ok((Content::Submodule, None));
    }
    let mut blobs = [Vec::new(), Vec::new()];
    for (blob, entry) in blobs.iter_mut().zip(sides) {
        let Some(entry) = entry else { continue };
        if repo.blob_size(&entry.path, entry.id)? > MAX_DIFF_FILE.min(budget.to_compare) {
            return Ok((Content::TooLarge, None));
        }
        *blob = repo.blob(&entry.path, entry.id, MAX_DIFF_FILE)?;
        budget.to_compare -= blob.len();
    }
    let wide = blobs.iter().any(|blob| input::is_utf16(blob));
    if wide {
        blobs = blobs.map(|blob| input::decode(&blob).into_owned().into_bytes());
    }
    if blobs
        .iter()
        .any(|blob| blob[..blob.len().min(8000)].contains(&0))
    {
        return Ok((Content::Binary, None));
    }
    // The lines that one side has beyond the other are in the hunks for sure.
    let [old_lines, new_lines] = blobs
        .each_ref()
        .map(|blob| blob.split(|byte| *byte == b'\n').count());
    if old_lines.abs_diff(new_lines) * LINE_COST > budget.to_keep {
        return Ok((Content::TooLarge, None));
    }
    let mut options = DiffOptions::new();
    options.force_text(true).indent_heuristic(true);
    let patch = Patch::from_buffers(&blobs[0], None, &blobs[1], None, Some(&mut options))?;
    let (mut hunks, mut exact) = (Vec::new(), Vec::new());
    // A file that is given up takes nothing from the others.
    let mut to_keep = budget.to_keep;
    for index in 0..patch.num_hunks() {
        let (mut lines, mut bytes) = (Vec::new(), Vec::new());
        for position in 0..patch.num_lines_in_hunk(index)? {
            let line = patch.line_in_hunk(index, position)?;
            bytes.push(line.origin() as u8);
            bytes.extend_from_slice(line.content());
            let kind = match line.origin() {
                ' ' => LineKind::Context,
                '+' => LineKind::Added,
                '-' => LineKind::Removed,
                _ => continue,
            };
            let Some(left) = to_keep.checked_sub(LINE_COST + line.content().len()) else {
                return Ok((Content::TooLarge, None));
            };
            to_keep = left;
            let text = String::from_utf8_lossy(line.content());
            let text = text
                .trim_start_matches('\u{feff}')
                .trim_end_matches(['\r', '\n'])
                .to_owned();
            lines.push(Line {
                kind,
                old: line.old_lineno(),
                new: line.new_lineno(),
                text,
            });
        }
        hunks.push(Hunk { lines });
        exact.push(bytes);
    }
    budget.to_keep = to_keep;
    Ok((Content::Text(hunks), (!wide).then(|| digest(exact))))
}
