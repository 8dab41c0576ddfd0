//! Reads what has no syntax tree, by the shape of its lines.

use super::code::{Literal, TokenKind};
use super::query::{Facts, FoundTest, Import};
use super::{Code, Mark, line_number};
use lazy_regex::regex;
use regex::Regex;

pub(crate) struct Lexer {
    /// Finds comments, which start with a slash, and strings.
    pub literals: fn() -> &'static Regex,
    pub tests: Option<TestShape>,
}

/// How a test function starts: a keyword, its name and a parenthesis.
pub(crate) struct TestShape {
    pub keywords: &'static [&'static str],
    /// As [`super::Grammar::is_test`].
    pub is_test: fn(name: &str, heading: &str) -> bool,
}

impl Lexer {
    pub(super) fn literals(&self, text: &str) -> Vec<Literal> {
        if text.is_empty() {
            return Vec::new();
        }
        let mut literals = Vec::new();
        for found in (self.literals)().find_iter(text) {
            let kind = if found.as_str().starts_with('/') {
                TokenKind::Comment
            } else {
                TokenKind::Text
            };
            literals.push(Literal {
                kind,
                range: found.range(),
            });
        }
        literals
    }

    pub(super) fn facts(&self, code: &Code) -> Facts {
        let Some(shape) = &self.tests else {
            return Facts::NONE;
        };
        let bare = code.without_literals();
        let mut imports = Vec::new();
        for (row, line) in lines(&bare).iter().enumerate() {
            if line.text.trim_start().starts_with("import ") {
                imports.push(Import {
                    modules: Vec::new(),
                    names: Vec::new(),
                    defaults: Vec::new(),
                    line: line_number(row),
                    bytes: line.start..line.end(),
                });
            }
        }
        Facts {
            tests: tests(code, shape),
            marks: marks(&bare),
            imports,
            ..Facts::NONE
        }
    }
}

/// The words that most test libraries share.
fn marks(bare: &str) -> Vec<(usize, Mark)> {
    let patterns: [(Mark, &Regex); 5] = [
        (Mark::Assertion, regex!(r"(?-u)\bassert\w*|\bexpect\s*[({]")),
        (
            Mark::Exact,
            regex!(r"(?-u)==|!=|(?i:equal|same|throws?)|\beq\b|Snapshot"),
        ),
        (
            Mark::Vacuous,
            regex!(r"(?im-u)\bassert(_?true)?[ (]*(true|1) *\)? *;? *$|\|\| *true\b"),
        ),
        (
            Mark::Escape,
            regex!(r"(?m-u)\breturn *;? *$|\bcatch\s*[({]|\bif\s*\(?(false|0)\b"),
        ),
        (
            Mark::Skip,
            regex!(r"(?-u)@(Disabled|Ignore)|\bassume(True|False)\b"),
        ),
    ];
    let mut marks = Vec::new();
    for (mark, pattern) in patterns {
        marks.extend(pattern.find_iter(bare).map(|found| (found.start(), mark)));
    }
    marks.sort_unstable();
    marks
}

/// A line whose comments and strings are blanked.
struct Line<'a> {
    start: usize,
    text: &'a str,
}

impl Line<'_> {
    fn end(&self) -> usize {
        self.start + self.text.trim_end().len()
    }

    fn indentation(&self) -> usize {
        self.text.len() - self.text.trim_start().len()
    }

    /// How many more brackets it opens than it closes.
    fn opened(&self) -> isize {
        let count = self.text.matches(['(', '[', '{']).count().cast_signed();
        count - self.text.matches([')', ']', '}']).count().cast_signed()
    }
}

fn lines(bare: &str) -> Vec<Line<'_>> {
    let mut start = 0;
    let mut lines = Vec::new();
    for text in bare.split_inclusive('\n') {
        lines.push(Line { start, text });
        start += text.len();
    }
    lines
}

pub(super) fn tests(code: &Code, shape: &TestShape) -> Vec<FoundTest> {
    let opening = regex!(r"([a-z]+) +(?:([A-Za-z0-9_]+)|`([^`]+)`) *\(");
    let bare = code.without_literals();
    let lines = lines(&bare);
    let mut tests = Vec::new();
    // No line is looked at as the heading of two functions.
    let (mut row, mut floor) = (0, 0);
    while let Some(line) = lines.get(row) {
        let name = opening
            .captures_iter(line.text)
            .find(|found| shape.keywords.contains(&&found[1]))
            .and_then(|found| found.get(2).or(found.get(3)));
        let Some(name) = name else {
            row += 1;
            continue;
        };
        let start = lines[floor + first_heading(&lines[floor..row])].start;
        let named_at = line.start + name.start();
        if (shape.is_test)(name.as_str(), &bare[start..named_at]) {
            let last = row + last_line(&lines[row..]);
            tests.push(FoundTest {
                name: name.as_str().to_owned(),
                named_at: Some(named_at),
                line: line_number(row),
                dynamic: false,
                bytes: start..code.ceil_char_boundary(lines[last].end()),
            });
            row = last;
        }
        row += 1;
        floor = row;
    }
    tests
}

/// Where the annotations at the end of `above` start; its length if there are none.
fn first_heading(above: &[Line]) -> usize {
    let (mut first, mut depth) = (above.len(), 0);
    for (row, line) in above.iter().enumerate().rev() {
        depth += line.opened();
        let text = line.text.trim();
        if depth == 0 && (text.starts_with('@') || text.starts_with("#[")) {
            first = row;
        } else if depth >= 0 && !text.is_empty() {
            break;
        }
    }
    first
}

/// The last line of the function that starts on the first of `lines`.
fn last_line(lines: &[Line]) -> usize {
    let (mut last, mut depth) = (0, lines[0].opened());
    for (row, line) in lines.iter().enumerate().skip(1) {
        let text = line.text.trim();
        if text.is_empty() {
            continue;
        }
        let continues = depth > 0 || text.starts_with('{');
        if !continues && line.indentation() <= lines[0].indentation() {
            break;
        }
        depth += line.opened();
        last = row;
    }
    last
}
