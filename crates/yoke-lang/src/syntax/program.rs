//! Compares two versions of a file as programs: without comments, layout, and types that nothing reads.

use super::code::{TokenKind, covers};
use super::walk::{Event, walk};
use super::{Part, Quotes, SourceFile};
use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use tree_sitter::Node;

/// How much of the product differs between two versions of a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Difference {
    /// Lines of code. An edited line counts once.
    pub lines: usize,
    /// How many of those are in the new version.
    pub new_lines: usize,
}

impl SourceFile {
    /// Whether nothing that runs differs, be it the product, an inline test or a documentation test.
    /// A file that does not parse is the same only as its own text.
    pub fn is_same_program(&self, other: &Self) -> bool {
        if self.text() == other.text() {
            return true;
        }
        match (Program::of(self), Program::of(other)) {
            (Some(this), Some(other)) => {
                this.examples == other.examples && same_steps(&this.steps, &other.steps)
            }
            _ => false,
        }
    }

    /// What differs from this version to `new` outside inline tests and documentation tests.
    /// If either does not parse, all of the file does.
    pub fn difference(&self, new: &Self) -> Difference {
        if self.text() == new.text() {
            return Difference::default();
        }
        let (Some(before), Some(after)) = (product_steps(self), product_steps(new)) else {
            let new_lines = written_lines(new.text());
            return Difference {
                lines: new_lines.max(written_lines(self.text())).max(1),
                new_lines,
            };
        };
        if same_steps(&before, &after) {
            return Difference::default();
        }
        // Counting takes linear time where a diff would not. Lines that only change places count as one.
        let mut balance: HashMap<String, isize> = HashMap::new();
        for line in spelled_lines(self, &before) {
            *balance.entry(line).or_default() -= 1;
        }
        for line in spelled_lines(new, &after) {
            *balance.entry(line).or_default() += 1;
        }
        let (mut added, mut removed) = (0, 0);
        for count in balance.into_values() {
            if count > 0 {
                added += count.unsigned_abs();
            } else {
                removed += count.unsigned_abs();
            }
        }
        Difference {
            lines: added.max(removed).max(1),
            new_lines: added,
        }
    }
}

fn written_lines(text: &str) -> usize {
    text.lines().filter(|line| !line.trim().is_empty()).count()
}

/// The tree, flattened. Its shape counts, since indentation and line breaks can decide what a token belongs to.
#[derive(PartialEq)]
pub(super) enum Symbol<'a> {
    Open(&'a str),
    Close,
    Token(Cow<'a, str>),
    /// Space or a separator in a file with no grammar. It may mean something, but adds no line to the count.
    Layout(&'a str),
}

pub(super) struct Step<'a> {
    pub symbol: Symbol<'a>,
    pub at: usize,
    /// Where a token's text ends. For any other step it is `at`.
    pub end: usize,
}

fn same_steps(these: &[Step], those: &[Step]) -> bool {
    these.len() == those.len()
        && these
            .iter()
            .zip(those)
            .all(|(this, that)| this.symbol == that.symbol)
}

fn product_steps(file: &SourceFile) -> Option<Vec<Step<'_>>> {
    let tests = file.inline_tests();
    let mut steps = Program::of(file)?.steps;
    steps.retain(|step| !covers(&tests, step.at));
    Some(steps)
}

/// The tokens of each line that has any, joined.
fn spelled_lines(file: &SourceFile, steps: &[Step]) -> impl Iterator<Item = String> + use<> {
    let text = file.text();
    let indentation_matters = file
        .language
        .grammar()
        .is_some_and(|grammar| grammar.indentation_matters);
    let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
    let starts: Vec<usize> = std::iter::once(0).chain(breaks).collect();
    let mut lines = vec![String::new(); starts.len()];
    for step in steps {
        let Symbol::Token(token) = &step.symbol else {
            continue;
        };
        let first = starts.partition_point(|start| *start <= step.at) - 1;
        for (row, piece) in (first..starts.len()).zip(token.lines()) {
            if piece.trim().is_empty() {
                continue;
            }
            if indentation_matters && lines[row].is_empty() {
                let written = &text[starts[row]..];
                let indentation = written.len() - written.trim_start_matches([' ', '\t']).len();
                lines[row].push_str(&written[..indentation]);
            }
            lines[row].push_str(piece.trim());
        }
    }
    lines.into_iter().filter(|line| !line.is_empty())
}

#[derive(Default)]
pub(super) struct Program<'a> {
    pub steps: Vec<Step<'a>>,
    /// The lines of documentation that a test runner runs.
    examples: Vec<&'a str>,
    /// The comments that hold those.
    pub example_bytes: Vec<Range<usize>>,
}

impl<'a> Program<'a> {
    /// `None` if the file does not parse.
    pub(super) fn of(file: &'a SourceFile) -> Option<Self> {
        if file.error().is_some() {
            return None;
        }
        let (Some(grammar), Some(root)) = (file.language.grammar(), file.root()) else {
            return Some(Self::of_tokens(file));
        };
        let mut builder = Builder {
            text: file.text(),
            quotes: grammar.quotes,
            ..Builder::default()
        };
        walk(grammar, root, file.text(), |event| builder.visit(&event)).ok()?;
        Some(builder.finish())
    }

    /// With no grammar, nothing shows that a space, an indentation or a comma is mere layout.
    fn of_tokens(file: &'a SourceFile) -> Self {
        let mut program = Self::default();
        let (mut read, mut previous, mut space) = (0, None, "");
        for token in file.code.tokens() {
            let gap = &file.code[read..token.at];
            read = token.at + token.text.len();
            // Around a comment, the last line break stands for all the space.
            if let Some(line_break) = gap.rfind('\n') {
                space = &gap[line_break..];
            } else if space.is_empty() {
                space = gap;
            }
            // In C, a backslash carries a comment on to the next line.
            if token.kind == TokenKind::Comment && !token.text.contains("\\\n") {
                continue;
            }
            match previous {
                None => {}
                Some("," | "=") if space.starts_with('\n') => {
                    program.push(Symbol::Layout(" "), token.at);
                }
                Some(_) => program.push(Symbol::Layout(space), token.at),
            }
            (previous, space) = (Some(token.text), "");
            match file.code.spelled(token) {
                Some(spelled) => program.push_token(spelled, token.at..read),
                None => program.push(Symbol::Layout(token.text), token.at),
            }
        }
        program
    }

    fn push(&mut self, symbol: Symbol<'a>, at: usize) {
        let end = at;
        self.steps.push(Step { symbol, at, end });
    }

    fn push_token(&mut self, token: Cow<'a, str>, bytes: Range<usize>) {
        self.steps.push(Step {
            symbol: Symbol::Token(token),
            at: bytes.start,
            end: bytes.end,
        });
    }
}

#[derive(Default)]
struct Builder<'a> {
    text: &'a str,
    quotes: Quotes,
    program: Program<'a>,
    /// How far the text has been read.
    read: usize,
    /// The outermost node that is being left out, by its id.
    erased: Option<(usize, Part)>,
    /// The names in statements that are there for types, each with its offset.
    type_names: BTreeMap<&'a str, usize>,
    in_code_block: bool,
}

impl<'a> Builder<'a> {
    fn visit(&mut self, event: &Event<'a>) {
        if let Some((erased, part)) = self.erased {
            return self.visit_erased(event, erased, part);
        }
        match *event {
            Event::Enter(node, part) => {
                self.read_up_to(node.start_byte());
                match part {
                    Part::Code => self
                        .program
                        .push(Symbol::Open(node.kind()), node.start_byte()),
                    Part::Type | Part::ForTypes => self.erased = Some((node.id(), part)),
                    _ => {}
                }
            }
            Event::Leave(node, part) => {
                self.read_up_to(node.end_byte());
                if part == Part::Code {
                    self.program.push(Symbol::Close, node.start_byte());
                }
            }
            Event::Whole(node, part) => {
                self.read_up_to(node.start_byte());
                let examples = self.program.examples.len();
                self.add(node, part);
                if self.program.examples.len() > examples {
                    self.program.example_bytes.push(node.byte_range());
                }
                self.read = self.read.max(node.end_byte());
            }
        }
    }

    fn visit_erased(&mut self, event: &Event<'a>, erased: usize, part: Part) {
        match *event {
            Event::Leave(node, _) if node.id() == erased => {
                self.erased = None;
                self.read = self.read.max(node.end_byte());
            }
            Event::Whole(node, Part::Code) if part == Part::ForTypes && node.is_named() => {
                let name = self.text_of(node);
                self.type_names.entry(name).or_insert(node.start_byte());
            }
            _ => {}
        }
    }

    fn text_of(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    /// A grammar may give some text no node. It counts, unless it only continues a line.
    fn read_up_to(&mut self, end: usize) {
        let skipped = self.text.get(self.read..end).unwrap_or_default();
        if skipped.split("\\\n").any(|piece| !piece.trim().is_empty()) {
            self.program
                .push_token(skipped.trim().into(), self.read..end);
        }
        self.read = self.read.max(end);
    }

    fn add(&mut self, node: Node, part: Part) {
        let text = self.text_of(node);
        let token = match part {
            Part::Code | Part::Verbatim => text.into(),
            Part::Directive => text.trim_end().into(),
            Part::Text => self.quotes.normalise(text),
            Part::Prose => prose(text).into(),
            Part::Example => return self.program.examples.extend(text.lines().map(str::trim)),
            Part::Markdown => return self.add_code_blocks(text),
            Part::Comment | Part::Layout | Part::Wrapper | Part::Type | Part::ForTypes => return,
        };
        self.in_code_block = false;
        let token: Cow<str> = token;
        // Some grammars have a node for the line break that ends a statement.
        if !token.trim_matches(['\n', '\r']).is_empty() {
            self.program.push_token(token, node.byte_range());
        }
    }

    fn add_code_blocks(&mut self, comment: &'a str) {
        for line in comment.lines() {
            let line = line.trim_start().trim_start_matches(['/', '*', '!']);
            let is_fence = ["```", "~~~"]
                .iter()
                .any(|fence| line.trim_start().starts_with(fence));
            if is_fence || self.in_code_block || line.starts_with("     ") {
                self.program.examples.push(line.trim());
            }
            self.in_code_block ^= is_fence;
        }
    }

    fn finish(mut self) -> Program<'a> {
        self.read_up_to(self.text.len());
        if self.type_names.is_empty() {
            return self.program;
        }
        let mut used = HashSet::new();
        for step in &self.program.steps {
            if let Symbol::Token(token) = &step.symbol {
                used.insert(token.as_ref());
            }
        }
        self.type_names.retain(|name, _| used.contains(name));
        for (name, at) in self.type_names {
            self.program.push(Symbol::Token(name.into()), at);
        }
        self.program
    }
}

/// Text between tags as it is rendered: the space around a line break is one space, or none at either end.
fn prose(text: &str) -> String {
    let lines: Vec<_> = text.split('\n').collect();
    let mut kept = Vec::new();
    for (index, mut line) in lines.iter().copied().enumerate() {
        if index > 0 {
            line = line.trim_ascii_start();
        }
        if index + 1 < lines.len() {
            line = line.trim_ascii_end();
        }
        if !line.is_empty() {
            kept.push(line);
        }
    }
    kept.join(" ")
}
