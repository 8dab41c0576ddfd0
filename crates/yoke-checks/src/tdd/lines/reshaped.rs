//! Tells old code in a new shape from new logic. It decides only how hard untested lines weigh, and
//! never that a line is proven.

use super::Content;
use super::edits::{Edit, FileEdits, Listing};
use lazy_regex::regex;
use std::collections::HashMap;
use std::hash::Hash;
use yoke_lang::syntax::CodeLine;

/// Things of which each can be taken as often as it was put in.
struct Stock<T>(HashMap<T, usize>);

impl<T: Eq + Hash> Stock<T> {
    fn of(items: impl IntoIterator<Item = T>) -> Self {
        let mut counts = HashMap::new();
        for item in items {
            *counts.entry(item).or_default() += 1;
        }
        Self(counts)
    }

    fn take(&mut self, item: &T) -> bool {
        match self.0.get_mut(item) {
            Some(count) if *count > 0 => {
                *count -= 1;
                true
            }
            _ => false,
        }
    }
}

/// The lines that a change takes out and puts in, anywhere in a stack.
pub(super) struct Moved {
    removed: Stock<String>,
    added: Stock<String>,
}

impl Moved {
    pub(super) fn among<'a>(files: impl Iterator<Item = &'a FileEdits<'a>>) -> Self {
        let (mut removed, mut added) = (Vec::new(), Vec::new());
        for file in files {
            for edit in &file.edits {
                removed.extend(edit.old_code.iter().map(|at| spelled(file.old.line(*at))));
                added.extend(edit.new_code.iter().map(|at| spelled(file.new.line(*at))));
            }
        }
        Self {
            removed: Stock::of(removed),
            added: Stock::of(added),
        }
    }

    /// The content of each of the edit's new lines of code.
    ///
    /// A line is reshaped if it moved here, or if it takes the place of an old line and brings no
    /// branch, operator or number that the edit did not take out.
    pub(super) fn of_added(&mut self, file: &FileEdits, edit: &Edit) -> Vec<Content> {
        let old_lines = edit.old_code.iter().map(|at| file.old.line(*at));
        let mut old_logic = Stock::of(old_lines.flat_map(logic));
        let mut places = edit.old_code.len();
        let mut contents = Vec::new();
        for &number in &edit.new_code {
            let line = file.new.line(number);
            let content = if is_frame(&file.new, number) {
                Content::Frame
            } else if self.removed.take(&spelled(line))
                || (places > 0 && logic(line).all(|token| old_logic.take(&token)))
            {
                places = places.saturating_sub(1);
                Content::Reshaped
            } else {
                Content::Logic
            };
            contents.push(content);
        }
        contents
    }

    pub(super) fn of_removed(&mut self, old: &Listing, number: u32) -> Content {
        if is_frame(old, number) {
            Content::Frame
        } else if self.added.take(&spelled(old.line(number))) {
            Content::Reshaped
        } else {
            Content::Logic
        }
    }
}

pub(super) fn spelled(line: &CodeLine) -> String {
    Vec::from_iter(line.tokens()).join(" ")
}

/// The tokens that decide or compute something.
fn logic(line: &CodeLine) -> impl Iterator<Item = &str> {
    let decides = regex!(
        r"(?x)^( \d.* | [-+*/%<>!^?] | [=!<>]==? | [-+*/%|&^]= | && | \|\| | \?\? | // | \*\* | << | >>
        | if | elif | elsif | unless | for | while | until | case | when | catch | except | rescue
        | raise | throw | break | continue | and | or | not | (?i:true|false) )$"
    );
    let code = line.pieces.iter().filter(|piece| !piece.is_text);
    code.map(|piece| piece.text.as_str())
        .filter(|token| decides.is_match(token))
}

fn is_frame(listing: &Listing, number: u32) -> bool {
    let line = listing.line(number);
    if listing.import_at(number).is_some() {
        return true;
    }
    if logic(line).next().is_some() {
        return false;
    }
    let definitions = listing.version.syntax.definitions();
    let first = definitions.partition_point(|found| *found.lines.start() < number);
    let opens_a_definition = definitions
        .get(first)
        .is_some_and(|found| *found.lines.start() == number && *found.lines.end() > number);
    opens_a_definition || line.words().all(|word| word == "end")
}
