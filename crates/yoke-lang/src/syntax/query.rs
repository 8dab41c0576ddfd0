//! Runs a language's query over a file.
//!
//! | Capture | Marks |
//! |---|---|
//! | `@test`, with `@name` or `@title` | a test, with the identifier or the expression that names it |
//! | `@unparsed` | text with no tree of its own, which may hold tests |
//! | `@definition`, with `@name` and maybe `@body` | a function, a type or a constant |
//! | `@import`; inside it `@import.module`, `@import.name` | an import, what it reads, what it binds |
//! | `@import.default` | a name that is bound to a module's default export |
//! | `@export` or `@export.default`, maybe with `@export.local` | what other files can import |
//! | each [`Mark`], in lower case | what a test does there |
//! | `@_anything` | nothing; it serves a predicate |
//!
//! Definitions and exports stand after the line `; Declarations`. Each half is compiled only when it is
//! asked for, and a pattern costs time by the number of forms that its outer node can take.

use super::lexer::{self, TestShape};
use super::{
    Grammar, MAX_COMMENTS, Mark, ParseError, SourceFile, TIME_LIMIT, children, first_line,
    line_number, stop_after,
};
use crate::language::Reader;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Instant;
use tree_sitter::{
    Node, Query, QueryCursor, QueryCursorOptions, QueryCursorState, StreamingIterator,
};

/// One import statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Import {
    /// What it reads, as written but without quotes.
    pub modules: Vec<String>,
    /// The names that it spells out for the file to use, and `*` if it brings in all of a module's.
    pub names: Vec<String>,
    /// Those of the names that stand for a module's default export.
    pub defaults: Vec<String>,
    pub line: u32,
    pub bytes: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Export {
    /// What other files ask for: [`Export::DEFAULT`] if they need no name.
    pub name: String,
    /// What the file itself calls it, where that differs.
    pub local: Option<String>,
}

impl Export {
    pub const DEFAULT: &str = "default";

    /// What the file itself calls it.
    pub fn local_name(&self) -> &str {
        self.local.as_deref().unwrap_or(&self.name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    pub name: String,
    /// What is written before the body, on one line.
    pub signature: String,
    /// From 1, with its decorators and attributes.
    pub lines: RangeInclusive<u32>,
    pub bytes: Range<usize>,
}

pub(super) struct FoundTest {
    pub name: String,
    /// The offset of the token that names it.
    pub named_at: Option<usize>,
    pub line: u32,
    pub dynamic: bool,
    pub bytes: Range<usize>,
}

pub(super) struct Facts {
    pub tests: Vec<FoundTest>,
    pub marks: Vec<(usize, Mark)>,
    pub imports: Vec<Import>,
    pub exports: Vec<Export>,
    pub definitions: Vec<Definition>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum QueryHalf {
    /// Tests, marks and imports.
    Tests,
    /// Definitions and exports.
    Declarations,
    /// What `shapes.rs` reads.
    Shapes,
}

impl QueryHalf {
    pub(super) fn text(self, grammar: &Grammar) -> String {
        let mut text = String::new();
        for query in grammar.query {
            let (query, shapes) = query.split_once("; Shapes").unwrap_or((query, ""));
            let (tests, declarations) = query.split_once("; Declarations").unwrap_or((query, ""));
            text.push_str(match self {
                Self::Tests => tests,
                Self::Declarations => declarations,
                Self::Shapes => shapes,
            });
        }
        text
    }
}

/// A longer signature is cut, since a minified file is one line.
const MAX_SIGNATURE: usize = 1000;

impl Facts {
    pub(super) const NONE: Self = Self {
        tests: Vec::new(),
        marks: Vec::new(),
        imports: Vec::new(),
        exports: Vec::new(),
        definitions: Vec::new(),
    };

    pub(super) fn of(file: &SourceFile, half: QueryHalf) -> Result<Self, ParseError> {
        match (&file.language.reader, file.root()) {
            (Reader::Grammar(grammar), Some(root)) if root.child_count() > 0 => {
                Search::new(file, grammar).run(root, half)
            }
            (Reader::Grammar(_), _) => Ok(Self::NONE),
            (Reader::Lexer(lexer), _) => Ok(lexer.facts(&file.code)),
        }
    }
}

/// Compiling a query takes longer than parsing most files, so it is done once, and only when needed.
pub(super) fn compiled(
    grammar: &Grammar,
    parser: &tree_sitter::Language,
    half: QueryHalf,
) -> Arc<Query> {
    type Queries = HashMap<(tree_sitter::Language, QueryHalf), Arc<Query>>;
    static QUERIES: LazyLock<Mutex<Queries>> = LazyLock::new(Mutex::default);
    let mut queries = QUERIES.lock().unwrap_or_else(PoisonError::into_inner);
    let query = queries.entry((parser.clone(), half)).or_insert_with(|| {
        let query = Query::new(parser, &half.text(grammar));
        Arc::new(query.expect("a unit test compiles every query"))
    });
    Arc::clone(query)
}

/// The captures of one match.
struct Captures<'a>(Vec<(&'a str, Node<'a>)>);

impl<'a> Captures<'a> {
    fn get(&self, wanted: &str) -> Option<Node<'a>> {
        let found = self.0.iter().find(|(name, _)| *name == wanted);
        found.map(|(_, node)| *node)
    }
}

struct Search<'a> {
    file: &'a SourceFile,
    grammar: &'a Grammar,
    facts: Facts,
    modules: Vec<Range<usize>>,
    names: Vec<Range<usize>>,
    defaults: Vec<Range<usize>>,
}

impl<'a> Search<'a> {
    fn new(file: &'a SourceFile, grammar: &'a Grammar) -> Self {
        Self {
            file,
            grammar,
            facts: Facts::NONE,
            modules: Vec::new(),
            names: Vec::new(),
            defaults: Vec::new(),
        }
    }

    fn run(mut self, root: Node, half: QueryHalf) -> Result<Facts, ParseError> {
        let query = compiled(self.grammar, &root.language(), half);
        let deadline = Instant::now() + TIME_LIMIT;
        let progress = &mut |_: &QueryCursorState| stop_after(deadline);
        let mut cursor = QueryCursor::new();
        let mut matches = cursor.matches_with_options(
            &query,
            root,
            self.file.text().as_bytes(),
            QueryCursorOptions::new().progress_callback(progress),
        );
        while stop_after(deadline).is_continue()
            && let Some(found) = matches.next()
        {
            let named = found
                .captures()
                .iter()
                .map(|capture| (query.capture_names()[capture.index as usize], capture.node));
            self.add(&Captures(named.collect()));
        }
        if stop_after(deadline).is_break() {
            return Err(ParseError::TooSlow);
        }
        Ok(self.finish())
    }

    fn add(&mut self, captures: &Captures) {
        for &(capture, node) in &captures.0 {
            match capture {
                "test" => self.add_test(node, captures),
                "unparsed" => self.add_unparsed_tests(node),
                "definition" => self.add_definition(node, captures),
                "import" => self.facts.imports.push(Import {
                    modules: Vec::new(),
                    names: Vec::new(),
                    defaults: Vec::new(),
                    line: first_line(node),
                    bytes: node.byte_range(),
                }),
                "import.module" => self.modules.push(node.byte_range()),
                "import.name" => self.names.push(node.byte_range()),
                "import.default" => self.defaults.push(node.byte_range()),
                "export" => self.add_export(unquoted(self.text_of(node)), captures),
                "export.default" => self.add_export(Export::DEFAULT, captures),
                _ => {
                    if let Ok(mark) = capture.parse() {
                        self.facts.marks.push((node.start_byte(), mark));
                    }
                }
            }
        }
    }

    fn text_of(&self, node: Node) -> &'a str {
        self.between(node.start_byte(), node.end_byte())
    }

    fn between(&self, start: usize, end: usize) -> &'a str {
        self.file.text().get(start..end).unwrap_or_default()
    }

    fn add_test(&mut self, node: Node, captures: &Captures) {
        let mut test = FoundTest {
            name: String::new(),
            named_at: None,
            line: first_line(node),
            dynamic: true,
            bytes: self.first_heading(node).start_byte()..end_of_code(node),
        };
        if let Some(name) = captures.get("name") {
            test.name = self.text_of(name).to_owned();
            test.named_at = Some(name.start_byte());
            test.line = first_line(name);
            test.dynamic = false;
            let heading = self.between(test.bytes.start, name.start_byte());
            if !(self.grammar.is_test)(&test.name, heading) {
                return;
            }
        } else if let Some(title) = captures.get("title") {
            let code = self.file.code.slice(title.byte_range());
            let mut tokens = code.tokens();
            if let Some(first) = tokens.next()
                && first.kind == super::TokenKind::Text
            {
                test.name = unescaped(unquoted(first.text));
                test.named_at = Some(title.start_byte());
                let interpolated = test.name.contains("${") || test.name.contains("#{");
                test.dynamic = test.name.is_empty() || interpolated || tokens.next().is_some();
            }
        }
        self.facts.tests.push(test);
    }

    fn add_unparsed_tests(&mut self, node: Node) {
        let shape = TestShape {
            keywords: self.grammar.function_keywords,
            is_test: self.grammar.is_test,
        };
        let start = node.start_byte();
        for mut test in lexer::tests(&self.file.code.slice(node.byte_range()), &shape) {
            test.bytes = test.bytes.start + start..test.bytes.end + start;
            test.named_at = test.named_at.map(|at| at + start);
            test.line += first_line(node) - 1;
            self.facts.tests.push(test);
        }
    }

    fn add_definition(&mut self, node: Node, captures: &Captures) {
        let Some(name) = captures.get("name") else {
            return;
        };
        let body = captures
            .get("body")
            .unwrap_or(node)
            .child_by_field_name("body");
        let end = body.map_or(node.end_byte(), |body| body.start_byte());
        let cut = self
            .file
            .text()
            .floor_char_boundary(node.start_byte() + MAX_SIGNATURE);
        let head = self.file.code.slice(node.start_byte()..end.min(cut));
        let head = head.without_comments();
        // What has no body, such as a constant, is known by its first line.
        let head = match body {
            Some(_) => &head,
            None => head.lines().next().unwrap_or_default(),
        };
        let first = self.first_heading(node);
        self.facts.definitions.push(Definition {
            name: unquoted(self.text_of(name)).to_owned(),
            signature: head.split_whitespace().collect::<Vec<_>>().join(" "),
            lines: first_line(first)..=line_number(node.end_position().row),
            bytes: first.start_byte()..node.end_byte(),
        });
    }

    fn add_export(&mut self, name: &str, captures: &Captures) {
        let local = captures.get("export.local");
        self.facts.exports.push(Export {
            name: name.to_owned(),
            local: local.map(|local| self.text_of(local).to_owned()),
        });
    }

    /// The first of the decorators, attributes and doc block that belong to `node`, or `node` itself.
    fn first_heading<'tree>(&self, node: Node<'tree>) -> Node<'tree> {
        let (mut first, mut below) = (node, node);
        let mut comments = 0;
        while let Some(above) = below.prev_sibling() {
            if self.grammar.headings.contains(&above.kind()) {
                (first, comments) = (above, 0);
            } else if !above.is_extra() || comments > MAX_COMMENTS {
                break;
            } else if self.text_of(above).starts_with("/**")
                && above.end_position().row + 1 >= first.start_position().row
            {
                first = above;
            }
            below = above;
            comments += 1;
        }
        first
    }

    fn finish(mut self) -> Facts {
        let text = self.file.text();
        let facts = &mut self.facts;
        facts
            .tests
            .sort_by_key(|test| (test.bytes.start, Reverse(test.bytes.end)));
        facts
            .definitions
            .sort_by_key(|found| (found.bytes.start, Reverse(found.bytes.end)));
        facts.marks.sort_unstable();
        facts.marks.dedup();
        facts.imports.sort_by_key(|import| import.bytes.start);
        facts.imports.dedup();
        for ranges in [&mut self.modules, &mut self.names, &mut self.defaults] {
            ranges.sort_by_key(|range| range.start);
            ranges.dedup();
        }
        for import in &mut facts.imports {
            import.modules = texts_within(text, &self.modules, &import.bytes);
            import.defaults = texts_within(text, &self.defaults, &import.bytes);
            import.names = texts_within(text, &self.names, &import.bytes);
        }
        self.facts
    }
}

fn texts_within(text: &str, ranges: &[Range<usize>], outer: &Range<usize>) -> Vec<String> {
    let first = ranges.partition_point(|range| range.start < outer.start);
    let last = ranges.partition_point(|range| range.start < outer.end);
    ranges[first..last]
        .iter()
        .map(|range| unquoted(text.get(range.clone()).unwrap_or_default()).to_owned())
        .collect()
}

/// Where a block ends by indentation, its node may take in the comments that follow it.
fn end_of_code(mut node: Node) -> usize {
    while let Some(last) = children(node)
        .filter(|child| child.kind() != "comment")
        .last()
    {
        // A string's last child may end before its closing quote.
        if children(node).last() == Some(last) && last.end_byte() < node.end_byte() {
            break;
        }
        node = last;
    }
    node.end_byte()
}

fn unquoted(text: &str) -> &str {
    ['"', '\'', '`']
        .into_iter()
        .find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))
        .unwrap_or(text)
}

fn unescaped(text: &str) -> String {
    let mut plain = String::new();
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => plain.extend(characters.next()),
            _ => plain.push(character),
        }
    }
    plain
}
