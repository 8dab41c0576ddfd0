//! The tests in a file, found by their shape. It serves to pick the tests worth running and to read
//! the diff; where it finds none, the whole file counts as one piece.

use super::lex::{self, Language};
use lazy_regex::regex;
use regex::Regex;

#[derive(Clone, Debug)]
pub struct Block {
    pub name: String,
    /// The line, from 1, that names it.
    pub line: u32,
    /// With its decorators and annotations.
    pub text: String,
    /// [`lex::meaning`] of the text, without the name.
    pub body: Vec<String>,
    /// The runner makes up its name, so it cannot be picked by name.
    pub dynamic: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub tests: Vec<Block>,
    pub imports: String,
    /// Everything else, each line where it was: helpers, fixtures, the groups' own lines.
    pub rest: String,
}

/// The line that opens a test, with its name as the first group that matched.
fn opening(language: Language) -> Option<&'static Regex> {
    Some(match language {
        Language::Python => regex!(r"^\s*(?:async\s+)?def\s+(test\w*)\s*\("),
        Language::Rust => regex!(r"^\s*(?:#\[[^\]]*\]\s*)*(?:pub\s+)?(?:async\s+)?fn\s+(\w+)"),
        Language::Go => regex!(r"^func\s+(?:\([^)]*\)\s*)?((?:Test|Example|Fuzz)\w*)\s*\("),
        Language::Script => regex!(
            r#"^\s*(?:await\s+)?[xf]?(?:it|test)(?:\.(?:only|skip|todo|concurrent|failing|fails|serial|each|for|skipIf|runIf))*\s*(?:\(\s*(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|`([^`]*)`)?|`)"#
        ),
        Language::Php => regex!(r"^\s*(?:(?:public|final)\s+)*function\s+(\w+)\s*\("),
        Language::Ruby => regex!(
            r#"^\s*(?:def\s+(test_\w+)|[xf]?(?:it|specify|example|scenario|test)\b[\s(]*(?:'([^']*)'|"([^"]*)"|\{|do\b))"#
        ),
        Language::Java => {
            regex!(r"^\s*(?:@\w+\s+)*(?:public\s+)?(?:void|fun)\s+(?:(\w+)|`([^`]+)`)\s*\(")
        }
        Language::Shell | Language::Unknown => return None,
    })
}

/// In these languages any function opens like a test, and only its name or annotations tell.
fn is_test(language: Language, name: &str, heading: &str) -> bool {
    match language {
        Language::Rust => {
            regex!(r"#\[(\w+::)*(test|rstest|test_case|quickcheck)\b").is_match(heading)
        }
        Language::Php => name.starts_with("test") || regex!(r"@test\b|#\[Test\b").is_match(heading),
        Language::Java => {
            name.starts_with("test") || regex!(r"@(\w+\.)*\w*Test\b").is_match(heading)
        }
        Language::Go => name != "TestMain",
        _ => true,
    }
}

struct Lines<'a> {
    raw: Vec<&'a str>,
    code: Vec<&'a str>,
}

impl Lines<'_> {
    fn indent(&self, index: usize) -> usize {
        self.code[index].len() - self.code[index].trim_start().len()
    }

    /// The line after the last of the statement or block that opens at `first`.
    fn end(&self, first: usize) -> usize {
        let closer = regex!(r"^\s*([)\]}{]|end\b)");
        let (indent, mut end, mut depth) =
            (self.indent(first), first + 1, brackets(self.code[first]));
        for index in first + 1..self.code.len() {
            let line = self.code[index];
            if line.trim().is_empty() {
                continue;
            }
            // A line that is not indented still belongs to a bracket left open, unless that was misread.
            let continues = depth > 0 && self.indent(index) >= indent && closer.is_match(line);
            let closes = self.indent(index) == indent && regex!(r"^\s*(\{|end\b)").is_match(line);
            let after_text = self.raw[index].trim_start().len() > line.trim_start().len();
            if self.indent(index) <= indent && !continues && !closes && !after_text {
                break;
            }
            depth += brackets(line);
            end = index + 1;
        }
        end
    }

    /// The first line of the decorators, attributes and doc block above `line`, no higher than `floor`.
    fn start(&self, line: usize, floor: usize) -> usize {
        let (mut start, mut depth) = (line, 0);
        for index in (floor..line).rev().take(2000) {
            depth += brackets(self.code[index]);
            let (raw, code) = (self.raw[index].trim_start(), self.code[index].trim_start());
            if depth == 0
                && (code.starts_with('@') || code.starts_with("#[") || raw.starts_with("/**"))
            {
                start = index;
            } else if depth >= 0 && (raw.is_empty() || !code.is_empty()) {
                break;
            }
        }
        start
    }
}

fn brackets(line: &str) -> i64 {
    line.bytes()
        .map(|byte| i64::from(b"([{".contains(&byte)) - i64::from(b")]}".contains(&byte)))
        .sum()
}

impl Outline {
    pub fn of(language: Language, text: &str) -> Self {
        let code = lex::code(language, text, false);
        let raw: Vec<_> = text.lines().collect();
        let lines = Lines {
            code: code
                .lines()
                .chain(std::iter::repeat(""))
                .take(raw.len())
                .collect(),
            raw,
        };
        let import = regex!(
            r"^\s*(import\b|from\s+\S+\s+import\b|(pub\s+)?use\s|require(_relative|_once)?\b|(const|let|var)\s[^=]*=\s*require\()"
        );
        let mut outline = Self::default();
        let mut rest = lines.raw.clone();
        let (mut index, mut floor) = (0, 0);
        while index < lines.raw.len() {
            let taken = if lines.code[index].trim().is_empty() {
                None
            } else if let Some((block, range)) = block_at(language, &lines, index, floor) {
                outline.tests.push(block);
                Some(range)
            } else if import.is_match(lines.code[index]) {
                let range = index..lines.end(index);
                outline.imports += &(lines.raw[range.clone()].join("\n") + "\n");
                Some(range)
            } else {
                None
            };
            index += 1;
            if let Some(range) = taken {
                (index, floor) = (range.end, range.end);
                rest[range].fill("");
            }
        }
        Self {
            rest: rest.join("\n"),
            ..outline
        }
    }
}

fn block_at(
    language: Language,
    lines: &Lines,
    index: usize,
    floor: usize,
) -> Option<(Block, std::ops::Range<usize>)> {
    let opened = opening(language)?.captures(lines.raw[index])?;
    let name = opened
        .iter()
        .skip(1)
        .flatten()
        .next()
        .map_or("", |name| name.as_str());
    let start = lines.start(index, floor);
    if !is_test(language, name, &lines.raw[start..=index].join("\n")) {
        return None;
    }
    let end = lines.end(index);
    let text = lines.raw[start..end].join("\n");
    let mut body = lex::meaning(language, &text);
    if let Some(named) = body
        .iter()
        .position(|token| token.trim_matches(['"', '`']) == name.replace('\'', "\""))
    {
        body.remove(named);
    }
    let after_name = lines.raw[index][opened.get_match().end()..].trim_start();
    let block = Block {
        dynamic: name.is_empty()
            || name.contains("${")
            || name.contains("#{")
            || after_name.starts_with('+'),
        name: regex!(r"\\(.)").replace_all(name, "$1").into_owned(),
        line: u32::try_from(index + 1).unwrap_or(u32::MAX),
        text,
        body,
    };
    Some((block, start..end))
}

impl Block {
    /// Whether a runner's name for a test, with its groups and parameters, stands for this one.
    pub fn is_named_by(&self, reported: &str) -> bool {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        !self.name.is_empty()
            && reported.match_indices(&self.name).any(|(at, name)| {
                let (before, after) = (&reported[..at], &reported[at + name.len()..]);
                let ends = after.is_empty()
                    || after.starts_with(['[', '(', '/', ':'])
                    || after.starts_with(" with data");
                !before.ends_with(is_word)
                    && (ends || after.starts_with(" (") || after.starts_with(" > "))
            })
    }
}
