//! Reports changed source that no test is shown to run.

use super::judge::Judge;
use super::lines::{self, Content, FileLines, StackLines};
use super::wording::with_detail;
use yoke_core::domain::lines::LineState;
use yoke_core::domain::text::count;
use yoke_core::domain::{Finding, Message, Severity, Side, digest};
use yoke_core::rules;

/// How much is known of lines whose reach was not measured.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Runs {
    /// RED was run, and no test failed.
    WithoutRed,
    /// Nothing was run, and nothing will be.
    None,
    /// Nothing was run yet. The old tests may turn out to reach every line.
    Awaited,
}

impl Judge<'_> {
    pub(super) fn limit(&self) -> usize {
        self.input.policy.settings.tdd.untested_lines
    }

    /// The lines of unknown reach that need a failing test. A `Kind:` line excuses reshaped code alone.
    pub(super) fn unexcused(&self, lines: &StackLines) -> usize {
        match self.declared_kind() {
            Some(_) => lines.sum(FileLines::unknown_logic),
            None => lines.sum(FileLines::unknown),
        }
    }

    pub(super) fn declared_kind(&self) -> Option<&'static str> {
        let mut kinds = ["refactor", "revert"].into_iter();
        kinds.find(|kind| self.input.declarations.is_kind(kind))
    }

    /// One finding for each file with lines that no test runs. `unmeasured` more lines count
    /// towards the limit.
    pub(super) fn unreached(&self, lines: &StackLines, unmeasured: usize) -> Vec<Finding> {
        if self.is_revert {
            return Vec::new();
        }
        let is_mechanical = self.input.item().is_some_and(|item| !item.needs_red);
        let mut size = lines.sum(FileLines::unreached_logic);
        if !self.diff.offers_tests() {
            // Many small functions with no test at all are no small change, so their headings count.
            size += size.min(lines.sum(FileLines::unreached_frames));
        }
        let is_large = size + unmeasured > self.limit();
        let mut findings = Vec::new();
        for file in &lines.files {
            // What Rust's documentation tests run is not measured.
            let has_example = file.file.language.has_inline_tests() && self.diff.adds_doc_test();
            let blocks = is_large && file.unreached_logic() > 0 && !is_mechanical && !has_example;
            if let Some(finding) = unreached_in(file) {
                findings.push(finding.with_severity(error_if(blocks)));
            }
        }
        findings
    }

    /// One finding for all the lines whose reach is unknown; `None` if there are none.
    pub(super) fn unmeasured(&self, lines: &StackLines, runs: Runs) -> Option<Finding> {
        let size = lines.sum(FileLines::unknown);
        let largest = lines.files.iter().max_by_key(|file| file.unknown())?;
        if size == 0 {
            return None;
        }
        let unexcused = self.unexcused(lines);
        let is_large = unexcused + lines.sum(FileLines::unreached_logic) > self.limit();
        let severity = match runs {
            // Any test that is edited along with a small change may be its RED, which only a run shows.
            Runs::Awaited
                if !is_large
                    && (lines.sum(FileLines::unknown_logic) == 0
                        || !self.diff.fresh().is_empty()) =>
            {
                Severity::Info
            }
            Runs::Awaited => Severity::Warning,
            _ => error_if(is_large && unexcused > 0 && !self.diff.adds_doc_test()),
        };
        let rest = match runs {
            Runs::WithoutRed => "no test fails without that. Add a test that does.",
            Runs::None => "no test was added or extended. Add one that needs the change.",
            Runs::Awaited => {
                "no test was added or extended. `yoke tdd prove` shows whether the old tests reach the change."
            }
        };
        let text = format!("{} of source changed, and {rest}", count(size, "line"));
        let change = largest.file.change;
        let mut finding = Finding::new(rules::TDD_UNTESTED, self.about_source(lines, text))
            .with_severity(severity)
            .in_file(change.path())
            .formerly_keyed(&self.released_key());
        finding.is_provisional = runs == Runs::Awaited;
        if let Some((side, line)) = change.first_changed_line() {
            finding.side = side;
            finding.line = Some(line);
        }
        Some(finding)
    }

    /// A waiver is for this many lines in these files. It outlives a push that edits them, and not
    /// one that adds to them.
    pub(super) fn about_source(&self, lines: &StackLines, text: String) -> Message {
        let mut sizes = Vec::new();
        for file in &lines.files {
            let size = file.unknown() + file.unreached_logic() + file.logic_of_new_tests();
            if size > 0 {
                sizes.push(format!("{} {size}", file.file.change.path()));
            }
        }
        Message::keyed(digest(sizes), text)
    }

    /// What format version 1 made these findings' ids from.
    pub(super) fn released_key(&self) -> String {
        let sources = self.diff.files.iter().filter(|file| file.source_lines > 0);
        digest(sources.map(|file| &file.change.digest))
    }
}

fn error_if(blocks: bool) -> Severity {
    if blocks {
        Severity::Error
    } else {
        Severity::Warning
    }
}

/// One finding for each file with edits that look like tidying, and that no test tells from the old code.
pub(super) fn unnoticed(lines: &StackLines, has_red: bool) -> Vec<Finding> {
    let files = lines.files.iter();
    files
        .filter_map(|file| unnoticed_in(file, has_red))
        .collect()
}

fn unnoticed_in(file: &FileLines, has_red: bool) -> Option<Finding> {
    let edits = file.unnoticed(has_red);
    let (line, suspect) = *edits.first()?;
    let text = format!(
        "This {}, and no test tells that from the old code. Add one that does, or check that it behaves the same.",
        suspect.words()
    );
    let path = &file.file.new.path;
    let written = Vec::from_iter(file.file.new.text.lines());
    let (mut places, mut edited) = (Vec::new(), Vec::<&str>::new());
    for (number, _) in &edits {
        places.push(format!("{path}:{number}"));
        edited.extend(written.get(*number as usize - 1));
    }
    // A waiver is for these lines as they now read.
    let message = Message::keyed(format!("unnoticed {}", digest(edited)), text);
    let finding = Finding::new(rules::TDD_UNTESTED, message)
        .with_severity(Severity::Warning)
        .at(path, line);
    if places.len() > 1 {
        return Some(with_detail(finding, &places.join("\n")));
    }
    Some(finding)
}

fn unreached_in(file: &FileLines) -> Option<Finding> {
    let new = file.unreached_logic();
    let reshaped = lines::count(&file.added, LineState::Unreached, Content::Reshaped);
    let removed = lines::count(&file.removed, LineState::Unreached, Content::Logic);
    let mut parts = Vec::new();
    for (size, noun) in [(new, "new line"), (reshaped, "reshaped line")] {
        if size > 0 {
            parts.push(count(size, noun));
        }
    }
    let mut sentences = Vec::new();
    if !parts.is_empty() {
        let parts = parts.join(" and ");
        sentences.push(format!(
            "No passing test runs {parts}. Add a test that does."
        ));
    }
    if removed > 0 {
        sentences.push(format!(
            "The change removes {} that no test ran. Check that nothing relied on that code.",
            count(removed, "line")
        ));
    }
    if sentences.is_empty() {
        return None;
    }

    let [added, gone] = [
        (&file.file.new.path, &file.added),
        (&file.file.old.path, &file.removed),
    ]
    .map(|(path, changed)| {
        let mut spans = lines::spans(path, changed);
        spans.retain(|span| span.state == LineState::Unreached);
        spans
    });
    let (side, spans) = if parts.is_empty() {
        (Side::Old, &gone)
    } else {
        (Side::New, &added)
    };
    let longest = spans.iter().rev().max_by_key(|span| span.size())?;
    let key = format!("unreached {new} {reshaped} {removed}");
    let message = Message::keyed(key, sentences.join(" "));
    let mut finding = Finding::new(rules::TDD_UNTESTED, message).at(&longest.path, longest.start);
    finding.side = side;
    finding.end_line = Some(longest.end).filter(|end| *end > longest.start);
    let mut places = Vec::from_iter(added.iter().map(|span| span.place()));
    places.extend(gone.iter().map(|span| span.place() + " (removed)"));
    if places.len() > 1 {
        finding = with_detail(finding, &places.join("\n"));
    }
    Some(finding)
}
