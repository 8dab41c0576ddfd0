//! What a language's file says about its syntax tree.

use super::MAX_COMMENTS;
use super::instrument::Dialect;
use tree_sitter::Node;

pub(crate) struct Grammar {
    /// The parser for the file at a path.
    pub parser: fn(path: &str) -> tree_sitter::Language,
    /// The parts of the query; `query.rs` lists the captures.
    pub query: &'static [&'static str],
    /// What a node adds to the program.
    pub part: fn(&Place) -> Part,
    pub read_at_run_time: fn(root: Node, text: &str) -> ReadAtRunTime,
    /// Whether a `@test` capture is a test, given its name and all that is written before the name.
    pub is_test: fn(name: &str, heading: &str) -> bool,
    /// The kinds of node that belong to the definition after them.
    pub headings: &'static [&'static str],
    /// The words before a function's name, for finding tests in an `@unparsed` capture.
    pub function_keywords: &'static [&'static str],
    pub quotes: Quotes,
    pub indentation_matters: bool,
    pub traits: &'static [Trait],
    /// How probes and mutants are written. Without it, only a coverage file gives reach.
    pub dialect: Option<&'static Dialect>,
}

impl Grammar {
    /// A grammar in which everything counts as code.
    pub(crate) const fn new(parser: fn(&str) -> tree_sitter::Language) -> Self {
        Self {
            parser,
            query: &[],
            part: |_| Part::Code,
            read_at_run_time: |_, _| ReadAtRunTime {
                types: true,
                docs: false,
            },
            is_test: |_, _| true,
            headings: &[],
            function_keywords: &[],
            quotes: Quotes::Differ,
            indentation_matters: false,
            traits: &[],
            dialect: None,
        }
    }
}

/// What only some languages have. [`crate::Language`] has a question for each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trait {
    TestsAreScripts,
    PackageVariables,
    OpenClasses,
    DisplayNames,
}

/// What a node adds to the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Code,
    /// A string or another literal, taken whole.
    Text,
    /// Code that is taken whole, with its spaces.
    Verbatim,
    /// Text between tags, in which line breaks and indentation mean nothing.
    Prose,
    Comment,
    /// A comment or docstring that a tool obeys or the program reads.
    Directive,
    /// Documentation that a test runner runs.
    Example,
    /// A documentation comment, whose code blocks a test runner runs.
    Markdown,
    /// A mark that a formatter may add or remove.
    Layout,
    /// A node that adds nothing to what is inside it, such as needless parentheses.
    Wrapper,
    /// A type that nothing reads at run time.
    Type,
    /// A statement that serves only types, but for those of its names that the rest of the program uses.
    ForTypes,
}

/// What a file shows that its program may look at.
#[derive(Clone, Copy)]
pub(crate) struct ReadAtRunTime {
    pub types: bool,
    pub docs: bool,
}

/// Whether `'a'` and `"a"` are the same.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Quotes {
    #[default]
    Differ,
    Alike,
    /// Unless the string holds one of these, which only one kind of quotes interprets.
    AlikeWithout(&'static [char]),
}

/// A node, with its surroundings.
pub(crate) struct Place<'a> {
    pub node: Node<'a>,
    pub kind: &'a str,
    /// From the root down to the parent.
    pub ancestors: &'a [Node<'a>],
    pub parent_is_wrapper: bool,
    pub read_at_run_time: ReadAtRunTime,
    pub(super) source: &'a str,
}

impl<'a> Place<'a> {
    pub(crate) fn text(&self) -> &'a str {
        self.text_of(self.node)
    }

    pub(crate) fn text_of(&self, node: Node) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    pub(crate) fn parent(&self) -> Option<Node<'a>> {
        self.ancestors.last().copied()
    }

    pub(crate) fn parent_kind(&self) -> &'a str {
        self.parent().map_or("", |parent| parent.kind())
    }

    pub(crate) fn first_child_kind(&self) -> &'a str {
        self.node.child(0).map_or("", |child| child.kind())
    }

    pub(crate) fn holds_only_comments(&self) -> bool {
        children(self.node).all(|child| child.is_extra() || !child.is_named())
    }

    /// Whether this comma stands between the last item of a list and the closing bracket.
    pub(crate) fn is_trailing_comma(&self) -> bool {
        let before = self.source.get(..self.node.start_byte());
        let after = self.source.get(self.node.end_byte()..);
        let (Some(before), Some(after)) = (before, after) else {
            return false;
        };
        // `[a,,]` and `[,]` have holes.
        if before.trim_end().ends_with([',', '[', '(']) {
            return false;
        }
        let after = after.trim_start();
        if !after.starts_with(['/', '#']) {
            return after.starts_with([')', ']', '}']);
        }
        // A comment may follow. Asking the tree is slower, so it is done only here.
        let next = std::iter::successors(self.node.next_sibling(), Node::next_sibling)
            .take(MAX_COMMENTS)
            .find(|sibling| !sibling.is_extra());
        next.is_some_and(|next| matches!(next.kind(), ")" | "]" | "}"))
    }

    /// Whether this is the only comma in a node of one of these kinds.
    pub(crate) fn is_only_comma_of(&self, kinds: &[&str]) -> bool {
        let Some(parent) = self.parent() else {
            return false;
        };
        kinds.contains(&parent.kind())
            && children(parent)
                .filter(|child| child.kind() == ",")
                .nth(1)
                .is_none()
    }
}

/// The children of `node`, named or not.
pub(crate) fn children(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut cursor = node.walk();
    let mut has_next = cursor.goto_first_child();
    std::iter::from_fn(move || {
        if !has_next {
            return None;
        }
        let child = cursor.node();
        has_next = cursor.goto_next_sibling();
        Some(child)
    })
}
