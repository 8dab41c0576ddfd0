//! Reads one source file: its tokens, tests, imports, exports and definitions, and whether another
//! version of it is the same program.

mod code;
mod code_lines;
mod grammar;
pub mod instrument;
mod lexer;
mod outline;
mod program;
mod query;
mod shapes;
#[cfg(test)]
mod tests;
mod walk;

pub use code::{Code, Mark, Token, TokenKind};
pub use code_lines::{CodeLine, Enclosure, Piece};
pub(crate) use grammar::{Grammar, Part, Place, Quotes, ReadAtRunTime, Trait, children};
pub(crate) use lexer::{Lexer, TestShape};
pub use outline::{Block, Outline};
pub use program::Difference;
pub use query::{Definition, Export, Import};
pub use shapes::{Form, Shape};

use crate::language::{Language, Reader};
use query::{Facts, QueryHalf};
use std::ops::{ControlFlow, Range};
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

/// A larger file is not parsed.
const MAX_BYTES: usize = 2 << 20;
/// A deeper tree is not read. Nothing here recurses over a tree, but a query slows down with depth.
const MAX_DEPTH: usize = 4000;
/// For parsing one file, and again for each pass over its tree.
const TIME_LIMIT: Duration = Duration::from_secs(10);

/// How many comments in a row are looked past. Each step to a sibling takes longer the more there are.
const MAX_COMMENTS: usize = 200;

/// Why a file of a language that has a grammar could not be read for certain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    #[error("it is larger than {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("it is nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
    #[error("reading it takes more than {} s", TIME_LIMIT.as_secs())]
    TooSlow,
    #[error("line {line} has a syntax error, or syntax that Yoke does not know")]
    Syntax { line: u32 },
}

/// One version of one file.
///
/// With a syntax error, the lists hold what could be read around it: enough to show to a person,
/// and never a reason to run less. Ask [`Self::error`] before taking anything to be absent.
pub struct SourceFile {
    language: &'static Language,
    code: Code,
    tree: Option<Tree>,
    error: Option<ParseError>,
    /// The query's results. Most source files are only compared, so each half runs on demand.
    tests: OnceLock<Result<Facts, ParseError>>,
    declarations: OnceLock<Result<Facts, ParseError>>,
}

impl Default for SourceFile {
    fn default() -> Self {
        Self::without_tree(Language::unknown(), "", None)
    }
}

impl SourceFile {
    /// Reads `text` in the language that `path` names.
    pub fn parse(path: &str, text: &str) -> Self {
        let language = Language::of(path);
        let Some(grammar) = language.grammar() else {
            return Self::without_tree(language, text, None);
        };
        let file = match Self::with_tree(language, grammar, path, text) {
            Ok(file) => file,
            Err(error) => Self::without_tree(language, text, Some(error)),
        };
        if let Some(error) = file.error {
            tracing::debug!(path, %error, "the file does not parse");
        }
        file
    }

    fn with_tree(
        language: &'static Language,
        grammar: &Grammar,
        path: &str,
        text: &str,
    ) -> Result<Self, ParseError> {
        let tree = parse_tree(&(grammar.parser)(path), text)?;
        let literals = walk::literals(grammar, tree.root_node(), text)?;
        Ok(Self {
            language,
            code: Code::new(text, &literals, grammar.quotes),
            error: first_error(tree.root_node()),
            tree: Some(tree),
            tests: OnceLock::new(),
            declarations: OnceLock::new(),
        })
    }

    fn without_tree(language: &'static Language, text: &str, error: Option<ParseError>) -> Self {
        let literals = match &language.reader {
            Reader::Lexer(lexer) => lexer.literals(text),
            // With no tree, all of the text is taken for code.
            Reader::Grammar(_) => Vec::new(),
        };
        Self {
            language,
            code: Code::new(text, &literals, Quotes::Differ),
            tree: None,
            error,
            tests: OnceLock::new(),
            declarations: OnceLock::new(),
        }
    }

    pub fn language(&self) -> &'static Language {
        self.language
    }

    pub fn text(&self) -> &str {
        &self.code
    }

    pub fn code(&self) -> &Code {
        &self.code
    }

    /// Why the file could not be read for certain. A language with no grammar has no errors.
    pub fn error(&self) -> Option<ParseError> {
        match (self.tests.get(), self.declarations.get()) {
            (Some(Err(error)), _) | (_, Some(Err(error))) => Some(*error),
            _ => self.error,
        }
    }

    /// Whether a grammar read all of the file, so that its lists are complete.
    pub fn is_parsed(&self) -> bool {
        self.tree.is_some() && self.error().is_none()
    }

    pub fn imports(&self) -> &[Import] {
        &self.facts(QueryHalf::Tests).imports
    }

    pub fn exports(&self) -> &[Export] {
        &self.facts(QueryHalf::Declarations).exports
    }

    /// In the order in which they start, so that one comes before those inside it.
    pub fn definitions(&self) -> &[Definition] {
        &self.facts(QueryHalf::Declarations).definitions
    }

    /// The definitions that hold `line`, which counts from 1, the outermost first.
    pub fn definitions_at(&self, line: u32) -> impl Iterator<Item = &Definition> {
        self.definitions()
            .iter()
            .filter(move |definition| definition.lines.contains(&line))
    }

    /// The parts of a source file that only tests compile, in order.
    pub fn inline_tests(&self) -> Vec<Range<usize>> {
        match &self.language.inline_tests {
            Some(inline) => (inline.find)(self),
            None => Vec::new(),
        }
    }

    /// A source file without its inline tests, each line where it was.
    pub fn product(&self) -> Code {
        let whole = 0..self.code.len();
        self.code
            .select(&code::subtract(&[whole], &self.inline_tests()))
    }

    /// This source file with the inline tests of `tests` in place of its own. `is_supplied` says whether
    /// a module that only `tests` declares will be there. `None` if either has no syntax tree.
    pub fn with_tests_of(
        &self,
        tests: &Self,
        is_supplied: impl Fn(&str) -> bool,
    ) -> Option<String> {
        (self.language.inline_tests.as_ref()?.graft)(self, tests, &is_supplied)
    }

    pub(crate) fn root(&self) -> Option<Node<'_>> {
        self.tree.as_ref().map(Tree::root_node)
    }

    fn facts(&self, half: QueryHalf) -> &Facts {
        static NONE: Facts = Facts::NONE;
        let facts = match half {
            QueryHalf::Tests => &self.tests,
            QueryHalf::Declarations | QueryHalf::Shapes => &self.declarations,
        };
        // A search that ran out of time shows in `error`.
        match facts.get_or_init(|| Facts::of(self, half)) {
            Ok(facts) => facts,
            Err(_) => &NONE,
        }
    }
}

fn parse_tree(grammar: &tree_sitter::Language, text: &str) -> Result<Tree, ParseError> {
    if text.len() > MAX_BYTES {
        return Err(ParseError::TooLarge);
    }
    let mut parser = Parser::new();
    parser
        .set_language(grammar)
        .expect("the grammars are built with this version of tree-sitter");
    let deadline = Instant::now() + TIME_LIMIT;
    parser
        .parse_with_options(
            &mut |offset, _| text.as_bytes().get(offset..).unwrap_or_default(),
            None,
            Some(ParseOptions::new().progress_callback(&mut |_: &ParseState| stop_after(deadline))),
        )
        .ok_or(ParseError::TooSlow)
}

fn stop_after(deadline: Instant) -> ControlFlow<()> {
    if Instant::now() > deadline {
        ControlFlow::Break(())
    } else {
        ControlFlow::Continue(())
    }
}

fn first_error(root: Node) -> Option<ParseError> {
    if !root.has_error() {
        return None;
    }
    let mut node = root;
    while let Some(child) = children(node).find(Node::has_error) {
        node = child;
    }
    Some(ParseError::Syntax {
        line: first_line(node),
    })
}

/// The line on which the node starts, from 1.
fn first_line(node: Node) -> u32 {
    line_number(node.start_position().row)
}

fn line_number(row: usize) -> u32 {
    u32::try_from(row + 1).unwrap_or(u32::MAX)
}
