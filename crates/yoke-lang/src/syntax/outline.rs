//! The tests in a file, apart from its imports and from all else. It serves to pick the tests worth
//! running and to read the diff; where it finds none, the whole file counts as one piece.

use super::code::{covers, subtract};
use super::query::{FoundTest, QueryHalf};
use super::{Code, SourceFile};
use std::ops::Range;

/// One test, as it is written.
#[derive(Clone, Debug)]
pub struct Block {
    pub name: String,
    /// The line, from 1, that names it.
    pub line: u32,
    /// Where [`Self::text`] is in the file.
    pub bytes: Range<usize>,
    /// Its whole lines, with its decorators and annotations.
    pub text: String,
    /// The same text, with its tokens and marks.
    pub code: Code,
    /// The [`Code::meaning`] of the text, without the name.
    pub body: Vec<String>,
    /// The runner makes up its name, so it cannot be picked by name.
    pub dynamic: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// All that is test material, each line where it was.
    pub whole: Code,
    pub tests: Vec<Block>,
    pub imports: Code,
    /// Everything else, each line where it was: helpers, fixtures, the groups' own lines.
    pub rest: Code,
}

impl SourceFile {
    /// The outline of a test file.
    pub fn outline(&self) -> Outline {
        let whole = 0..self.code.len();
        self.outline_of(&[whole])
    }

    /// The outline of the tests that a source file holds.
    pub fn inline_outline(&self) -> Outline {
        let parts = self.inline_tests().into_iter();
        let parts: Vec<_> = parts
            .map(|part| with_indentation(self.text(), part))
            .collect();
        self.outline_of(&parts)
    }

    fn outline_of(&self, parts: &[Range<usize>]) -> Outline {
        if parts.iter().all(Range::is_empty) {
            return Outline::default();
        }
        let facts = self.facts(QueryHalf::Tests);
        let code = self.code.with_marks(&facts.marks);
        let mut tests = Vec::new();
        let mut taken: Vec<Range<usize>> = Vec::new();
        for test in &facts.tests {
            // A test inside another is a part of that one.
            let nested = taken.last().is_some_and(|last| test.bytes.start < last.end);
            if !nested && covers(parts, test.bytes.start) {
                let range = whole_lines(&code, test.bytes.clone());
                tests.push(Block::of(&code, test, range.clone()));
                taken.push(range);
            }
        }
        let mut imports = Vec::new();
        for import in &facts.imports {
            if covers(parts, import.bytes.start) && !covers(&taken, import.bytes.start) {
                imports.push(whole_lines(&code, import.bytes.clone()));
            }
        }
        Outline {
            whole: code.select(parts),
            tests,
            imports: code.join(&imports),
            rest: code.select(&subtract(&subtract(parts, &taken), &imports)),
        }
    }
}

/// `range` from the start of its line, if nothing else is written there.
fn with_indentation(text: &str, range: Range<usize>) -> Range<usize> {
    let before = text.get(..range.start).unwrap_or_default();
    let before = before.trim_end_matches([' ', '\t']);
    if before.is_empty() || before.ends_with('\n') {
        before.len()..range.end
    } else {
        range
    }
}

/// `range` with what belongs to its statement, and with the rest of its lines if they hold no other code.
fn whole_lines(code: &Code, range: Range<usize>) -> Range<usize> {
    let (Some(before), Some(after)) = (code.get(..range.start), code.get(range.end..)) else {
        return range;
    };
    let start = before.strip_suffix("await ").unwrap_or(before).len();
    let mut end = code.len() - after.trim_start_matches([';', ' ', '\t']).len();
    if let Some(comment_end) = code.comment_end(end) {
        end = comment_end;
    }
    with_indentation(code, start..end)
}

impl Block {
    fn of(file: &Code, test: &FoundTest, range: Range<usize>) -> Self {
        let named_at = test.named_at.and_then(|at| at.checked_sub(range.start));
        let code = file.slice(range.clone());
        let mut body = Vec::new();
        for token in code.tokens() {
            if Some(token.at) != named_at {
                body.extend(code.spelled(token).map(String::from));
            }
        }
        Self {
            name: test.name.clone(),
            line: test.line,
            bytes: range,
            text: code.to_string(),
            code,
            body,
            dynamic: test.dynamic,
        }
    }

    /// Whether a runner's name for a test, with its groups and parameters, stands for this one.
    pub fn is_named_by(&self, reported: &str) -> bool {
        const FOLLOWERS: [&str; 7] = ["[", "(", "/", ":", " with data", " (", " > "];
        if self.name.is_empty() {
            return false;
        }
        reported.match_indices(&self.name).any(|(at, name)| {
            let (before, after) = (&reported[..at], &reported[at + name.len()..]);
            let starts = !before.ends_with(|c: char| c.is_alphanumeric() || c == '_');
            starts && (after.is_empty() || FOLLOWERS.iter().any(|next| after.starts_with(next)))
        })
    }
}
