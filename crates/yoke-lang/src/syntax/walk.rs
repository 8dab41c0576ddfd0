//! Walks a syntax tree without recursion, and asks the language what each node is.

use super::code::{Literal, TokenKind};
use super::{Grammar, MAX_DEPTH, ParseError, Part, Place, TIME_LIMIT};
use std::time::Instant;
use tree_sitter::Node;

pub(super) enum Event<'a> {
    /// A node whose children follow.
    Enter(Node<'a>, Part),
    Leave(Node<'a>, Part),
    /// A node that has no children, or that is taken whole.
    Whole(Node<'a>, Part),
}

/// Visits every node below `root`, in the order of the text.
pub(super) fn walk<'a>(
    grammar: &Grammar,
    root: Node<'a>,
    source: &str,
    mut visit: impl FnMut(Event<'a>),
) -> Result<(), ParseError> {
    let read_at_run_time = (grammar.read_at_run_time)(root, source);
    let mut ancestors = vec![root];
    let mut parts = Vec::new();
    let mut cursor = root.walk();
    if !cursor.goto_first_child() {
        return Ok(());
    }
    let deadline = Instant::now() + TIME_LIMIT;
    let mut visited = 0_usize;
    loop {
        visited += 1;
        if visited.is_multiple_of(256) && Instant::now() > deadline {
            return Err(ParseError::TooSlow);
        }
        let node = cursor.node();
        let part = (grammar.part)(&Place {
            node,
            kind: node.kind(),
            ancestors: &ancestors,
            parent_is_wrapper: parts.last() == Some(&Part::Wrapper),
            read_at_run_time,
            source,
        });
        let has_parts = matches!(
            part,
            Part::Code | Part::Wrapper | Part::Type | Part::ForTypes
        );
        if has_parts && cursor.goto_first_child() {
            if ancestors.len() > MAX_DEPTH {
                return Err(ParseError::TooDeep);
            }
            visit(Event::Enter(node, part));
            ancestors.push(node);
            parts.push(part);
            continue;
        }
        visit(Event::Whole(node, part));
        while !cursor.goto_next_sibling() {
            let (Some(parent), Some(part)) = (ancestors.pop(), parts.pop()) else {
                return Ok(());
            };
            cursor.goto_parent();
            visit(Event::Leave(parent, part));
        }
    }
}

/// The comments and strings, in order.
pub(super) fn literals(
    grammar: &Grammar,
    root: Node,
    source: &str,
) -> Result<Vec<Literal>, ParseError> {
    let mut literals = Vec::new();
    walk(grammar, root, source, |event| {
        let Event::Whole(node, part) = event else {
            return;
        };
        let kind = match part {
            Part::Text => TokenKind::Text,
            Part::Comment | Part::Directive | Part::Example | Part::Markdown => TokenKind::Comment,
            _ => return,
        };
        literals.push(Literal {
            kind,
            range: node.byte_range(),
        });
    })?;
    Ok(literals)
}
