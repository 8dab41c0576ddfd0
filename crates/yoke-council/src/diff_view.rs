//! The diff as a member sees it: masked, numbered, and within its enclosing code.

use crate::omitted::{Omission, Omissions};
use crate::rows::{self, Row};
use crate::sanitizer::Sanitizer;
use crate::subject::Subject;
use anyhow::Result;
use yoke_checks::CheckInput;
use yoke_core::change::{Content, Entry, EntryKind, FileChange, Line, LineKind, MAX_DIFF_FILE};
use yoke_core::domain::text::count;
use yoke_core::input;
use yoke_core::policy::council::MemberKind;
use yoke_lang::{Language, SourceFile};

/// A larger file is shown by its indentation alone.
const MAX_PARSED: usize = 512 << 10;
/// The bytes parsed again to tell one file's inert hunks. Past that, all are shown.
const MAX_REPARSED: usize = 4 << 20;

pub(crate) struct DiffView<'a> {
    pub files: Vec<ShownFile<'a>>,
    omitted: Vec<OmittedFile<'a>>,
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
    /// The file after the change, masked.
    pub text: String,
    pub source: SourceFile,
    /// The file before the change.
    pub old_source: SourceFile,
    pub heading: String,
    /// Without the inert hunks.
    pub rows: Vec<Row>,
    inert_hunks: usize,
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
            files.push(ShownFile::new(file, &old, new, sanitizer));
        }
        for shown in &mut files {
            shown.lay_out(subject.gate.kind() == MemberKind::Code);
        }
        // Where comments are all that a change is, they are what there is to judge.
        if files.iter().all(|shown| shown.rows.is_empty()) {
            for shown in &mut files {
                shown.lay_out(false);
            }
        }
        Ok(Self { files, omitted })
    }

    pub(crate) fn file(&self, path: &str) -> Option<&ShownFile<'a>> {
        self.files.iter().find(|shown| shown.file.path() == path)
    }

    /// The source files that are left out for their size alone.
    pub(crate) fn code_too_large(&self) -> impl Iterator<Item = &str> {
        let large = self
            .omitted
            .iter()
            .filter(|it| it.reason == Omission::TooLarge);
        let paths = large
            .filter(|it| it.file.new.is_some())
            .map(|it| it.file.path());
        paths.filter(|path| Language::of(path).is_known())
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
        let inert: usize = self.files.iter().map(|shown| shown.inert_hunks).sum();
        if inert > 0 {
            remarks.push(format!(
                "{} of only comments, layout or types not shown to a model.",
                count(inert, "hunk")
            ));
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
    /// `old_text` and `text` are the two versions, masked.
    fn new(file: &'a FileChange, old_text: &str, text: String, sanitizer: &Sanitizer) -> Self {
        let old: &[&str] = &Vec::from_iter(old_text.lines());
        let new: &[&str] = &Vec::from_iter(text.lines());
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
            source: parsed(file.path(), &text),
            old_source: parsed(file.path(), old_text),
            heading: sanitizer.code(&heading(file)).replace('\n', "\\n"),
            rows: Vec::new(),
            inert_hunks: 0,
            text,
        }
    }

    fn lay_out(&mut self, without_inert: bool) {
        let new: Vec<_> = self.text.lines().collect();
        let mut hunks: Vec<_> = self.hunks.iter().collect();
        if without_inert {
            let mut inert = inert_hunks(self, &new).into_iter();
            hunks.retain(|_| inert.next() != Some(true));
        }
        self.inert_hunks = self.hunks.len() - hunks.len();
        self.rows = rows::lay_out(&hunks, &new, &self.source);
    }

    /// Its heading, which tells of the hunks that are left out.
    pub(crate) fn title(&self) -> String {
        match self.inert_hunks {
            0 => self.heading.clone(),
            hunks => format!(
                "{}, without {} of only comments, layout or types",
                self.heading,
                count(hunks, "hunk")
            ),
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

/// Which hunks alter only comments, layout, or types that nothing reads at run time: undoing one
/// leaves the same program.
fn inert_hunks(shown: &ShownFile, new: &[&str]) -> Vec<bool> {
    let file = shown.file;
    let is_edit = file.old.is_some() && file.new.is_some() && file.renamed_from().is_none();
    let is_affordable = shown.hunks.len() * shown.text.len() <= MAX_REPARSED;
    let mut inert = Vec::new();
    for hunk in &shown.hunks {
        // A mask or a hidden character is worth a look wherever it stands.
        let is_plain = hunk.iter().all(|it| it.text == it.line.text);
        if !(is_edit && is_affordable && is_plain && shown.source.is_parsed()) {
            inert.push(false);
            continue;
        }
        let span = rows::span_of(hunk, new.len());
        let mut undone = new[..span.start].to_vec();
        for line in hunk.iter().filter(|it| it.line.kind != LineKind::Added) {
            undone.push(&line.text);
        }
        undone.extend(&new[span.end..]);
        let undone = SourceFile::parse(file.path(), &(undone.join("\n") + "\n"));
        // A framework in another file may read a type, so one that is replaced is shown.
        let mut now = shown.source.code().words();
        let keeps_words = undone.code().words().all(|old| now.any(|new| new == old));
        inert.push(keeps_words && undone.is_same_program(&shown.source));
    }
    inert
}

fn parsed(path: &str, text: &str) -> SourceFile {
    if text.len() > MAX_PARSED {
        return SourceFile::default();
    }
    SourceFile::parse(path, text)
}
