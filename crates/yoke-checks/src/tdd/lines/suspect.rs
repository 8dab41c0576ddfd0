//! Finds the edits that look like tidying and seldom are. Old tests that reach one and do not notice it
//! are no sign of a refactor.

use super::edits::{Edit, FileEdits, Listing};

#[derive(Clone, Copy)]
pub(in crate::tdd) enum Suspect {
    /// Only the indentation differs, and the program with it.
    MovesToAnotherBlock,
    /// A part of a condition is cut, and nothing takes its place.
    DropsACondition,
}

impl Suspect {
    pub(in crate::tdd) fn words(self) -> &'static str {
        match self {
            Self::MovesToAnotherBlock => "moves a statement to another block",
            Self::DropsACondition => "takes a part out of a condition",
        }
    }
}

/// Each with its first line on the head.
pub(super) fn edits(file: &FileEdits) -> Vec<(u32, Suspect)> {
    let (old, new) = (&file.old.version.text, &file.new.version.text);
    let (old, new) = (Vec::from_iter(old.lines()), Vec::from_iter(new.lines()));
    let mut found = Vec::new();
    for edit in &file.edits {
        let Some(&first) = edit.new_code.first() else {
            continue;
        };
        let is_code = |at: &u32| file.new.line(*at).pieces.iter().any(|piece| !piece.is_text);
        if !edit.new_code.iter().any(is_code) {
            // The inside of a string that spans lines.
            continue;
        }
        if unindented(&old, &edit.old_code) == unindented(&new, &edit.new_code) {
            found.push((first, Suspect::MovesToAnotherBlock));
        } else if drops_a_condition(file, edit) {
            found.push((first, Suspect::DropsACondition));
        }
    }
    found
}

fn unindented<'a>(lines: &[&'a str], numbers: &[u32]) -> Vec<&'a str> {
    let chosen = numbers.iter().filter_map(|at| lines.get(*at as usize - 1));
    chosen.map(|line| line.trim()).collect()
}

fn drops_a_condition(file: &FileEdits, edit: &Edit) -> bool {
    let (old, new) = (
        tokens(&file.old, &edit.old_code),
        tokens(&file.new, &edit.new_code),
    );
    let mut left = old.iter();
    edit.old_code.len() == edit.new_code.len()
        && joints(&new) < joints(&old)
        && new.iter().all(|token| left.any(|kept| kept == token))
}

fn tokens<'a>(listing: &'a Listing, numbers: &[u32]) -> Vec<&'a str> {
    numbers
        .iter()
        .flat_map(|at| listing.line(*at).tokens())
        .collect()
}

fn joints(tokens: &[&str]) -> usize {
    let is_joint = |token: &&&str| matches!(**token, "&&" | "||" | "and" | "or");
    tokens.iter().filter(is_joint).count()
}
