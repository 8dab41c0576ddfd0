//! Text that knows which of its parts are comments and strings, also when it is only a piece of a file.

use super::Quotes;
use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::{Deref, Range};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    Number,
    /// A string, a character or a regular expression.
    Text,
    /// A comment or a docstring.
    Comment,
    /// Any other single character.
    Punctuation,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    /// The offset of its first byte.
    pub at: usize,
}

/// What a place in a test does. The queries' captures have the same names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Mark {
    Assertion,
    /// A comparison with an expected value.
    Exact,
    /// Makes the assertions on its line hold whatever the code does.
    Vacuous,
    /// An early return, a swallowed exception or a branch that never runs.
    Escape,
    /// Keeps a test from running or from failing.
    Skip,
    /// Keeps the other tests from running.
    Focus,
}

/// A comment or a string.
#[derive(Clone, Debug)]
pub(super) struct Literal {
    pub kind: TokenKind,
    pub range: Range<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Code {
    text: String,
    /// In order.
    literals: Vec<Literal>,
    /// By offset. Only the pieces of an [`super::Outline`] have any.
    marks: Vec<(usize, Mark)>,
    quotes: Quotes,
}

impl Deref for Code {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl Code {
    pub(super) fn new(text: &str, literals: &[Literal], quotes: Quotes) -> Self {
        let mut kept: Vec<Literal> = Vec::with_capacity(literals.len());
        for literal in literals {
            let Some(written) = text.get(literal.range.clone()) else {
                continue;
            };
            // Some grammars count the line break to a comment.
            let start = literal.range.start;
            let range = start..start + written.trim_end_matches(['\n', '\r']).len();
            if !range.is_empty() && kept.last().is_none_or(|last| last.range.end <= start) {
                kept.push(Literal {
                    kind: literal.kind,
                    range,
                });
            }
        }
        Self {
            text: text.to_owned(),
            literals: kept,
            marks: Vec::new(),
            quotes,
        }
    }

    pub(super) fn with_marks(&self, marks: &[(usize, Mark)]) -> Self {
        Self {
            marks: marks.to_vec(),
            ..self.clone()
        }
    }

    pub fn tokens(&self) -> impl Iterator<Item = Token<'_>> {
        let mut literals = self.literals.iter().peekable();
        let mut at = 0;
        std::iter::from_fn(move || {
            let code_end = literals
                .peek()
                .map_or(self.text.len(), |literal| literal.range.start);
            let code = self.text[at..code_end].trim_start();
            let (kind, range) = if code.is_empty() {
                let literal = literals.next()?;
                (literal.kind, literal.range.clone())
            } else {
                let (kind, length) = first_token(code);
                let start = code_end - code.len();
                (kind, start..start + length)
            };
            at = range.end;
            Some(Token {
                kind,
                at: range.start,
                text: &self.text[range],
            })
        })
    }

    /// The names and keywords outside comments and strings.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.tokens()
            .filter(|token| token.kind == TokenKind::Word)
            .map(|token| token.text)
    }

    /// The numbers, and the strings without their quotes.
    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.tokens()
            .filter(|token| matches!(token.kind, TokenKind::Number | TokenKind::Text))
            .map(|token| token.text.trim_matches(['"', '\'', '`']))
    }

    /// The tokens that mean something, spelled so that a formatter changes none of them.
    pub fn meaning(&self) -> Vec<String> {
        self.tokens()
            .filter_map(|token| self.spelled(token))
            .map(Cow::into_owned)
            .collect()
    }

    /// The [`Self::meaning`] of each line, by its place in `lines()`. A string counts on its first line.
    pub fn meaning_by_line(&self) -> Vec<Vec<String>> {
        let mut lines = vec![Vec::new()];
        let mut counted = 0;
        for token in self.tokens() {
            let breaks = self.text[counted..token.at].matches('\n').count();
            lines.resize(lines.len() + breaks, Vec::new());
            counted = token.at;
            if let (Some(line), Some(spelled)) = (lines.last_mut(), self.spelled(token)) {
                line.push(spelled.into_owned());
            }
        }
        lines
    }

    pub(super) fn spelled<'a>(&self, token: Token<'a>) -> Option<Cow<'a, str>> {
        match token.kind {
            TokenKind::Comment => None,
            TokenKind::Punctuation if matches!(token.text, "," | ";") => None,
            TokenKind::Text => Some(self.quotes.normalise(token.text)),
            _ => Some(token.text.into()),
        }
    }

    /// The text with its comments and docstrings blanked. Lines and offsets stay.
    pub fn without_comments(&self) -> String {
        self.blanked(&[TokenKind::Comment])
    }

    /// The same, with each string blanked too, but for one `"` where it starts.
    pub fn without_literals(&self) -> String {
        self.blanked(&[TokenKind::Comment, TokenKind::Text])
    }

    fn blanked(&self, kinds: &[TokenKind]) -> String {
        let mut blanked = String::with_capacity(self.text.len() + 1);
        for literal in &self.literals {
            if !kinds.contains(&literal.kind) {
                continue;
            }
            blanked.push_str(&self.text[blanked.len()..literal.range.start]);
            for (index, byte) in self.text[literal.range.clone()].bytes().enumerate() {
                blanked.push(match byte {
                    b'\n' => '\n',
                    _ if index == 0 && literal.kind == TokenKind::Text => '"',
                    _ => ' ',
                });
            }
        }
        blanked.push_str(&self.text[blanked.len()..]);
        blanked + "\n"
    }

    /// The line, from 1, of each place that has this mark.
    pub fn lines_with(&self, wanted: Mark) -> Vec<u32> {
        let mut lines = Vec::new();
        let (mut row, mut counted) = (0, 0);
        for &(at, mark) in &self.marks {
            if mark == wanted {
                let skipped = &self.text.as_bytes()[counted..at];
                row += skipped.iter().filter(|byte| **byte == b'\n').count();
                counted = at;
                lines.push(super::line_number(row));
            }
        }
        lines
    }

    pub fn count(&self, mark: Mark) -> usize {
        self.lines_with(mark).len()
    }

    /// Only the lines that `other` does not have, each where it was.
    pub fn without_lines_of(&self, other: &str) -> Self {
        let known: HashSet<_> = other.lines().map(str::trim_end).collect();
        let mut ranges: Vec<Range<usize>> = Vec::new();
        let mut start = 0;
        for line in self.text.split_inclusive('\n') {
            let end = start + line.len();
            if !known.contains(line.trim_end()) {
                // Lines that follow each other stay one piece, so that a string across them stays whole.
                match ranges.last_mut() {
                    Some(last) if last.end == start => last.end = end,
                    _ => ranges.push(start..end),
                }
            }
            start = end;
        }
        self.select(&ranges)
    }

    /// Only these parts, which are in order, each on the lines where it was.
    pub(super) fn select(&self, ranges: &[Range<usize>]) -> Self {
        let mut selected = self.slice(0..0);
        let mut end = 0;
        for range in ranges {
            let left_out = self.text.get(end..range.start).unwrap_or_default();
            selected.text.extend(left_out.matches('\n'));
            selected.append(self, range);
            end = range.end;
        }
        selected
    }

    /// These parts, each followed by a line break.
    pub(super) fn join(&self, ranges: &[Range<usize>]) -> Self {
        let mut joined = self.slice(0..0);
        for range in ranges {
            joined.append(self, range);
            joined.text.push('\n');
        }
        joined
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        let mut slice = Self {
            quotes: self.quotes,
            ..Self::default()
        };
        slice.append(self, &range);
        slice
    }

    fn append(&mut self, from: &Self, range: &Range<usize>) {
        let Some(text) = from.text.get(range.clone()) else {
            return;
        };
        let offset = self.text.len();
        self.text.push_str(text);
        let first = from
            .literals
            .partition_point(|literal| literal.range.end <= range.start);
        for literal in &from.literals[first..] {
            let start = literal.range.start.max(range.start);
            let end = literal.range.end.min(range.end);
            if start >= end {
                break;
            }
            self.literals.push(Literal {
                kind: literal.kind,
                range: start - range.start + offset..end - range.start + offset,
            });
        }
        let first = from.marks.partition_point(|(at, _)| *at < range.start);
        let last = from.marks.partition_point(|(at, _)| *at < range.end);
        for (at, mark) in &from.marks[first..last] {
            self.marks.push((at - range.start + offset, *mark));
        }
    }

    /// The end of the comment that starts at `at`, if one does.
    pub(super) fn comment_end(&self, at: usize) -> Option<usize> {
        let index = self
            .literals
            .binary_search_by_key(&at, |literal| literal.range.start)
            .ok()?;
        let literal = &self.literals[index];
        (literal.kind == TokenKind::Comment).then_some(literal.range.end)
    }
}

/// The kind and the length of the token that `code` starts with.
fn first_token(code: &str) -> (TokenKind, usize) {
    let word = word_length(code);
    match code.chars().next() {
        Some(first) if first.is_ascii_digit() => match code[word..].strip_prefix('.') {
            Some(fraction) if fraction.starts_with(|c: char| c.is_ascii_digit()) => {
                (TokenKind::Number, word + 1 + word_length(fraction))
            }
            _ => (TokenKind::Number, word),
        },
        Some(first) if word == 0 => (TokenKind::Punctuation, first.len_utf8()),
        _ => (TokenKind::Word, word),
    }
}

fn word_length(code: &str) -> usize {
    code.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '$')
        .unwrap_or(code.len())
}

impl Quotes {
    /// A string as it is written in double quotes, where that means the same.
    pub(super) fn normalise(self, literal: &str) -> Cow<'_, str> {
        let alike = match self {
            Self::Differ => false,
            Self::Alike => true,
            Self::AlikeWithout(special) => !literal.contains(special),
        };
        if !alike {
            return literal.into();
        }
        let quoted = literal.trim_start_matches(|c: char| c.is_ascii_alphabetic());
        let prefix = literal[..literal.len() - quoted.len()].to_lowercase();
        let content = ["\"\"\"", "'''", "\"", "'"]
            .into_iter()
            .find_map(|quote| quoted.strip_prefix(quote)?.strip_suffix(quote));
        let Some(content) = content else {
            return literal.into();
        };
        // In a raw string, and after another backslash, the backslash before a quote is content.
        if prefix.contains('r') || content.contains("\\\\") {
            return format!("{prefix}\"{content}\"").into();
        }
        let content = content.replace("\\'", "'").replace("\\\"", "\"");
        format!("{prefix}\"{content}\"").into()
    }
}

/// The parts of `ranges` that are in none of `holes`. Both lists are in order.
pub(super) fn subtract(ranges: &[Range<usize>], holes: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut left = Vec::new();
    for range in ranges {
        let mut start = range.start;
        let first = holes.partition_point(|hole| hole.end <= range.start);
        for hole in &holes[first..] {
            if hole.start >= range.end {
                break;
            }
            if start < hole.start {
                left.push(start..hole.start);
            }
            start = start.max(hole.end);
        }
        if start < range.end {
            left.push(start..range.end);
        }
    }
    left
}

/// Whether `at` is in one of `ranges`, which are in order.
pub(super) fn covers(ranges: &[Range<usize>], at: usize) -> bool {
    let index = ranges.partition_point(|range| range.end <= at);
    ranges.get(index).is_some_and(|range| range.start <= at)
}
