//! What a value's place says of it: a test, a file of API examples or a docstring only shows what one
//! looks like.

use super::detect::{Hit, Purpose};
use lazy_regex::bytes_regex;
use std::cell::OnceCell;
use std::ops::Range;
use yoke_lang::syntax::TokenKind;
use yoke_lang::{Language, SourceFile};

/// A larger file is not parsed, and what is found in it counts.
const MAX_PARSED: usize = 256 << 10;

pub(crate) struct Place<'a> {
    path: &'a str,
    pub purpose: Purpose,
    text: &'a [u8],
    /// Worked out at the first hit that needs it, since parsing costs far more than the scan.
    parsed: OnceCell<Parsed>,
}

#[derive(Default)]
struct Parsed {
    literals: Vec<(TokenKind, Range<usize>)>,
    inline_tests: Vec<Range<usize>>,
}

impl<'a> Place<'a> {
    pub(crate) fn new(path: &'a str, text: &'a [u8]) -> Self {
        Self {
            path,
            purpose: Purpose::of(path),
            text,
            parsed: OnceCell::new(),
        }
    }

    pub(crate) fn is_example(&self, hit: &Hit) -> bool {
        if self.purpose == Purpose::Test || self.describes_an_api() {
            return true;
        }
        let tests = &self.parsed.get_or_init(|| self.parse()).inline_tests;
        if tests.iter().any(|test| test.contains(&hit.span.start)) {
            return true;
        }
        match self.literal_at(hit.span.start) {
            // A line that was commented out held the real thing.
            Some((TokenKind::Comment, range)) => is_documentation(&self.text[range]),
            // The call is only quoted, as in a snippet that the program shows.
            Some((_, range)) => {
                let is_call =
                    hit.is_by_position() && self.text[hit.from..hit.span.start].contains(&b'(');
                is_call && range.start < hit.from
            }
            None => false,
        }
    }

    fn describes_an_api(&self) -> bool {
        let name = self
            .path
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .to_lowercase();
        let is_data = [".json", ".yaml", ".yml"]
            .iter()
            .any(|it| name.ends_with(it));
        // An application's settings may have a section of that name, but no version in it.
        let head = &self.text[..self.text.len().min(2000)];
        let version = bytes_regex!(r#"(?m-u)(^|")(openapi|swagger)"?: *["']?[23]\."#);
        (is_data && version.is_match(head)) || name.ends_with(".apib")
    }

    fn literal_at(&self, offset: usize) -> Option<(TokenKind, Range<usize>)> {
        let literals = &self.parsed.get_or_init(|| self.parse()).literals;
        let next = literals.partition_point(|(_, range)| range.end <= offset);
        literals
            .get(next)
            .filter(|(_, range)| range.start <= offset)
            .cloned()
    }

    fn parse(&self) -> Parsed {
        let mut parsed = Parsed::default();
        if self.text.len() <= MAX_PARSED
            && Language::of(self.path).is_known()
            && let Ok(text) = str::from_utf8(self.text)
        {
            let source = SourceFile::parse(self.path, text);
            parsed.inline_tests = source.inline_tests();
            for token in source.code().tokens() {
                if matches!(token.kind, TokenKind::Comment | TokenKind::Text) {
                    parsed
                        .literals
                        .push((token.kind, token.at..token.at + token.text.len()));
                }
            }
        }
        parsed
    }
}

fn is_documentation(comment: &[u8]) -> bool {
    let comment = comment.strip_prefix(b"r").unwrap_or(comment);
    ["\"\"\"", "'''", "/**", "///", "//!"]
        .iter()
        .any(|start| comment.starts_with(start.as_bytes()))
}
