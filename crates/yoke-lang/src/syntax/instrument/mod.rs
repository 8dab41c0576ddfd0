//! Rewrites a source file for the line proof: with probes that say which statements run, or with
//! one mutant. A language gets both from a [`Dialect`] in its grammar.

pub(crate) mod go;
pub(crate) mod javascript;
mod mutations;
mod probes;
pub(crate) mod python;
pub(crate) mod rust;
#[cfg(test)]
mod tests;

pub use mutations::Mutation;
pub use probes::{Probe, ProbePlan, Probed, Unmeasurable};

use super::code::covers;
use super::walk::{Event, walk};
use super::{ParseError, Part, SourceFile, children, first_line, line_number};
use std::ops::RangeInclusive;
use tree_sitter::Node;

pub(crate) struct Dialect {
    /// The kinds of node whose `body` runs only when it is called.
    functions: &'static [&'static str],
    /// How to run `call` just before this node. `None` if the node is no statement.
    probe: fn(&At, call: &str) -> Option<Wrapping>,
    /// Whether this is a function that can hold no probe.
    refuses_probes: fn(&At) -> bool,
    /// The code that the probes call, with the offset at which each piece goes.
    runtime: fn(&Runtime) -> Vec<(usize, String)>,
    /// What stands for the `statements` of this function when it does nothing.
    empty: fn(&At, statements: &[Node]) -> Option<Rewrite>,
    /// What stands for this statement, if it only calls something.
    drop_call: fn(&At) -> Option<Rewrite>,
    /// The kinds of node that have an operator between two operands.
    operations: &'static [&'static str],
    /// The operator that negates, with the space after it.
    not: &'static str,
}

struct Wrapping {
    before: String,
    after: &'static str,
}

impl Wrapping {
    fn statement(call: &str) -> Self {
        Self {
            before: format!("{call}; "),
            after: "",
        }
    }

    /// For a place that takes one statement only.
    fn block(call: &str) -> Self {
        Self {
            before: format!("{{ {call}; "),
            after: " }",
        }
    }
}

struct Rewrite {
    /// What a person is shown.
    shown: String,
    /// What is run. It may keep the old code, unreachable, since compilers refuse unused names.
    run: String,
}

impl Rewrite {
    fn plain(text: impl Into<String>) -> Self {
        let shown = text.into();
        Self {
            run: shown.clone(),
            shown,
        }
    }
}

/// What the probes of one file need in order to report.
struct Runtime<'a> {
    root: Node<'a>,
    source: &'a str,
    /// The function that they call, with their number and their limit.
    name: &'a str,
    /// The path of the file that they write to, in double quotes.
    hits: &'a str,
    probes: &'a [Probe],
}

/// A node of the product's code.
struct At<'a> {
    node: Node<'a>,
    /// From the root down to the parent.
    ancestors: &'a [Node<'a>],
    source: &'a str,
}

impl<'a> At<'a> {
    fn text(&self) -> &'a str {
        self.text_of(self.node)
    }

    fn text_of(&self, node: Node) -> &'a str {
        let range = node.start_byte()..code_end(node);
        self.source.get(range).unwrap_or_default()
    }

    /// The text from the first of `nodes` to the last.
    fn text_over(&self, nodes: &[Node]) -> &'a str {
        match (nodes.first(), nodes.last()) {
            (Some(first), Some(last)) => &self.source[first.start_byte()..code_end(*last)],
            _ => "",
        }
    }

    /// Empty if the node has no such field.
    fn field_text(&self, field: &str) -> &'a str {
        let child = self.node.child_by_field_name(field);
        child.map_or("", |child| self.text_of(child))
    }

    /// 1 is the parent.
    fn ancestor_kind(&self, distance: usize) -> &'a str {
        let ancestor = self.ancestors.iter().nth_back(distance - 1);
        ancestor.map_or("", |ancestor| ancestor.kind())
    }

    fn parent_kind(&self) -> &'a str {
        self.ancestor_kind(1)
    }

    fn is_field(&self, field: &str) -> bool {
        let parent = self.ancestors.last();
        parent.and_then(|parent| parent.child_by_field_name(field)) == Some(self.node)
    }

    fn is_optional(&self, dialect: &Dialect) -> bool {
        let Some(parent) = self.ancestors.last() else {
            return false;
        };
        if matches!(
            parent.kind(),
            "ternary_expression" | "conditional_expression"
        ) {
            return !self.is_field("condition");
        }
        if dialect.functions.contains(&parent.kind()) {
            return self.is_field("body") && !self.node.kind().ends_with("block");
        }
        let operator = parent.child_by_field_name("operator");
        let operator = operator.map_or("", |operator| self.text_of(operator));
        ["&&", "||", "??", "and", "or"].contains(&operator) && self.is_field("right")
    }

    /// The kind of its first named child.
    fn inner_kind(&self) -> &'a str {
        self.node.named_child(0).map_or("", |inner| inner.kind())
    }
}

impl SourceFile {
    fn dialect(&self) -> Option<&'static Dialect> {
        self.language.grammar()?.dialect
    }

    /// The lines of each expression that its statement may run without: an arm of a conditional, the
    /// right side of a short circuit, or a function's body that is no block.
    pub fn optional_parts(&self) -> Vec<RangeInclusive<u32>> {
        let Some(dialect) = self.dialect() else {
            return Vec::new();
        };
        let mut parts = Vec::new();
        let visited = self.visit_product(|at| {
            if at.is_optional(dialect) {
                parts.push(lines_of(at.node));
            }
        });
        match visited {
            Ok(()) => parts,
            Err(_) => vec![1..=u32::MAX],
        }
    }

    /// Visits, from the outside in, all but the comments, the inline tests and the unread types.
    fn visit_product(&self, mut visit: impl FnMut(&At)) -> Result<(), ParseError> {
        let (Some(grammar), Some(root)) = (self.language.grammar(), self.root()) else {
            return Ok(());
        };
        let (source, tests) = (self.text(), self.inline_tests());
        let mut ancestors = vec![root];
        let mut left_out = None;
        walk(grammar, root, source, |event| match event {
            Event::Leave(node, _) => {
                ancestors.pop();
                left_out.take_if(|outermost| *outermost == node);
            }
            Event::Enter(node, part) | Event::Whole(node, part) => {
                let is_product = matches!(part, Part::Code | Part::Text | Part::Wrapper)
                    && !covers(&tests, node.start_byte());
                if is_product && left_out.is_none() && node.is_named() {
                    visit(&At {
                        node,
                        ancestors: &ancestors,
                        source,
                    });
                }
                if matches!(event, Event::Enter(..)) {
                    ancestors.push(node);
                    if !is_product {
                        left_out.get_or_insert(node);
                    }
                }
            }
        })
    }
}

/// Where `node` ends, without the comments that a grammar may hang at its end.
fn code_end(mut node: Node) -> usize {
    while let Some(comment) = children(node).last().filter(Node::is_extra) {
        match children(node).filter(|child| !child.is_extra()).last() {
            Some(last) => node = last,
            None => return comment.start_byte(),
        }
    }
    node.end_byte()
}

fn lines_of(node: Node) -> RangeInclusive<u32> {
    first_line(node)..=line_number(node.end_position().row)
}

/// The statements of a block. Any other node stands for itself.
fn statements(body: Node<'_>) -> Vec<Node<'_>> {
    if !matches!(body.kind(), "block" | "statement_block" | "statement_list") {
        return vec![body];
    }
    let mut found = Vec::new();
    for child in children(body).filter(|child| child.is_named() && !child.is_extra()) {
        if child.kind() == "statement_list" {
            found.extend(statements(child));
        } else {
            found.push(child);
        }
    }
    found
}

/// `text` in double quotes, as every language here reads them.
fn string_literal(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
