//! The `Task:`, `Kind:` and `Changes-Tests:` lines of a pull request's body and commits.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use serde::{Deserialize, Serialize};

/// Text past this many bytes of a body, message or comment is not searched. GitHub allows no more.
pub const MAX_TEXT: usize = 262_144;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Declarations {
    /// Each distinct id, as written.
    pub tasks: Vec<String>,
    /// Each distinct kind, in lower case.
    pub kinds: Vec<String>,
    pub changes_tests: Vec<ChangesTests>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ChangesTests {
    pub pattern: String,
    /// Empty if the author gave none.
    pub reason: String,
}

impl Declarations {
    pub fn read<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut found = Self::default();
        for line in texts.into_iter().flat_map(spoken_lines) {
            found.read_line(&line);
        }
        distinct(&mut found.tasks);
        distinct(&mut found.kinds);
        distinct(&mut found.changes_tests);
        found
    }

    fn read_line(&mut self, line: &str) {
        let line = line
            .strip_prefix("- ")
            .or_else(|| line.strip_prefix("* "))
            .unwrap_or(line);
        let Some((key, mut value)) = line.split_once(':') else {
            return;
        };
        let key = key.trim();
        // `**Task:** X` and `**Task**: X` are how pull request templates write it.
        if key.starts_with("**") {
            value = value.strip_prefix("**").unwrap_or(value);
        }
        let (word, rest) = first_word(value.trim());
        let bare = word.trim_end_matches(['.', ',']);
        if bare.is_empty() {
            return;
        }
        match key.trim_matches('*').to_ascii_lowercase().as_str() {
            "task" => self.tasks.push(bare.to_owned()),
            "kind" => self.kinds.push(bare.to_lowercase()),
            "changes-tests" => self.changes_tests.push(ChangesTests {
                pattern: word.to_owned(),
                reason: rest.to_owned(),
            }),
            _ => {}
        }
    }

    pub fn is_kind(&self, kind: &str) -> bool {
        self.kinds.iter().any(|declared| declared == kind)
    }
}

fn distinct<T: Ord>(items: &mut Vec<T>) {
    items.sort();
    items.dedup();
}

/// Splits off the first word, which backticks or double quotes may extend over spaces.
pub fn first_word(text: &str) -> (&str, &str) {
    for quote in ['`', '"'] {
        if let Some(inside) = text.strip_prefix(quote)
            && let Some((word, rest)) = inside.split_once(quote)
        {
            return (word, rest.trim());
        }
    }
    match text.split_once(char::is_whitespace) {
        Some((word, rest)) => (word, rest.trim()),
        None => (text, ""),
    }
}

/// The trimmed source lines that the writer says in their own voice, less any HTML comment: those
/// that start in plain text, and not in a quote, code, HTML, an image or a link's hidden parts.
pub fn spoken_lines(markdown: &str) -> Vec<String> {
    let source = markdown[..markdown.floor_char_boundary(MAX_TEXT)]
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    let voices = voices(&source);
    let mut offset = 0;
    let mut lines = Vec::new();
    for line in source.split_inclusive('\n') {
        // A bullet or bold type may come before the first word.
        let first = line.find(|c: char| !c.is_whitespace() && c != '*' && c != '-');
        if first.is_some_and(|first| voices[offset + first] == Voice::Own) {
            let shown = line
                .char_indices()
                .filter(|(at, _)| voices[offset + at] != Voice::Comment);
            lines.push(shown.map(|(_, c)| c).collect::<String>().trim().to_owned());
        }
        offset += line.len();
    }
    lines
}

#[derive(Clone, Copy, PartialEq)]
enum Voice {
    Own,
    Comment,
    Other,
}

/// The voice of each byte.
fn voices(source: &str) -> Vec<Voice> {
    let mut voices = vec![Voice::Other; source.len()];
    let (mut nesting, mut open_tags) = (0usize, 0usize);
    for (event, range) in Parser::new(source).into_offset_iter() {
        match &event {
            Event::Start(Tag::BlockQuote(_) | Tag::CodeBlock(_) | Tag::Image { .. }) => {
                nesting += 1
            }
            Event::End(TagEnd::BlockQuote(_) | TagEnd::CodeBlock | TagEnd::Image) => {
                nesting = nesting.saturating_sub(1)
            }
            Event::InlineHtml(html) if html.starts_with("<!--") => {
                voices[range].fill(Voice::Comment)
            }
            Event::Html(html) | Event::InlineHtml(html) => {
                // A blank line ends an HTML block for Markdown, but not the element for the reader.
                let html = html.to_ascii_lowercase();
                for (open, close) in [
                    ("<blockquote", "</blockquote"),
                    ("<pre", "</pre"),
                    ("<code", "</code"),
                ] {
                    open_tags = (open_tags + html.matches(open).count())
                        .saturating_sub(html.matches(close).count());
                }
            }
            Event::Text(_) if nesting == 0 && open_tags == 0 => voices[range].fill(Voice::Own),
            _ => {}
        }
    }
    voices
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_counts_in_a_list_and_in_bold_but_not_in_a_quote() {
        let found = Declarations::read(["- **Task:** A-1.\n**Kind**: Refactor\n\n> Task: B-2"]);
        assert_eq!(found.tasks, ["A-1"]);
        assert_eq!(found.kinds, ["refactor"]);
    }

    #[test]
    fn quotes_extend_a_word_over_spaces() {
        assert_eq!(first_word("\"a b\" why"), ("a b", "why"));
        assert_eq!(first_word("`a b why"), ("`a", "b why"));
    }
}
