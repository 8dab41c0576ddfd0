//! The pieces of code in which a shortcut shows. Their patterns follow the line `; Shapes` in a query.
//!
//! Each [`Form`] is a capture, in snake case. `@name`, `@head` and `@body` mark its parts, where the
//! grammar's own fields do not.

use super::query::{QueryHalf, compiled};
use super::{ParseError, SourceFile, TIME_LIMIT, first_line, line_number, stop_after};
use std::cmp::Reverse;
use std::ops::{Range, RangeInclusive};
use std::time::Instant;
use tree_sitter::{Node, QueryCursor, QueryCursorOptions, QueryCursorState, StreamingIterator};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Form {
    /// What holds methods. The head is all before its body.
    Class,
    /// The head is its parameters.
    Function,
    /// A function that is not meant for other packages.
    Private,
    /// Says that it is not implemented.
    Stub,
    /// Runs on an error. The head says on which.
    Handler,
    /// Drops an error with no handler.
    Discard,
    /// The head is its condition.
    Branch,
    /// An arm of a switch, or a row of a table. The head is its key.
    Case,
    /// Tells a linter, a type checker or a coverage tool to look away.
    Suppression,
    /// Keeps a test from running or from failing, on every machine.
    Skip,
    /// An assertion. The body is what it compares.
    Check,
    /// An assertion that nearly any result meets.
    Weak,
    /// Replaces the function that the name ends in.
    Mock,
    /// Replaces the whole module of that name.
    ModuleMock,
    /// How far a result may be off.
    Tolerance,
    /// To how many decimal places a result must be right.
    Precision,
}

/// A part that a shape lacks is an empty range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    pub form: Form,
    /// From 1.
    pub lines: RangeInclusive<u32>,
    pub bytes: Range<usize>,
    pub name: Range<usize>,
    pub head: Range<usize>,
    pub body: Range<usize>,
}

impl SourceFile {
    /// In the order in which they start, so that one comes before those inside it. A language with no
    /// grammar has none.
    pub fn shapes(&self) -> Result<Vec<Shape>, ParseError> {
        let (Some(grammar), Some(root)) = (self.language.grammar(), self.root()) else {
            return self.error.map_or(Ok(Vec::new()), Err);
        };
        let query = compiled(grammar, &root.language(), QueryHalf::Shapes);
        let deadline = Instant::now() + TIME_LIMIT;
        let progress = &mut |_: &QueryCursorState| stop_after(deadline);
        let mut cursor = QueryCursor::new();
        let mut matches = cursor.matches_with_options(
            &query,
            root,
            self.text().as_bytes(),
            QueryCursorOptions::new().progress_callback(progress),
        );
        let mut shapes = Vec::new();
        while stop_after(deadline).is_continue()
            && let Some(found) = matches.next()
        {
            let mut captures = Vec::new();
            for capture in found.captures() {
                captures.push((query.capture_names()[capture.index as usize], capture.node));
            }
            for &(capture, node) in &captures {
                if let Ok(form) = capture.parse() {
                    shapes.push(Shape::of(form, node, &captures));
                }
            }
        }
        if stop_after(deadline).is_break() {
            return Err(ParseError::TooSlow);
        }
        shapes.sort_by_key(|shape| (shape.bytes.start, Reverse(shape.bytes.end), shape.form));
        shapes.dedup();
        Ok(shapes)
    }
}

impl Shape {
    fn of(form: Form, node: Node, captures: &[(&str, Node)]) -> Self {
        let part =
            |wanted: &str, fields: &[&str]| match captures.iter().find(|(name, _)| *name == wanted)
            {
                Some((_, captured)) => Some(captured.byte_range()),
                None => fields
                    .iter()
                    .find_map(|field| Some(node.child_by_field_name(field)?.byte_range())),
            };
        let bytes = node.byte_range();
        let head = part("head", &["parameters", "parameter", "condition"]);
        let body = match (part("body", &["body", "consequence"]), &head) {
            // The statements of a case have no node around them.
            (_, Some(head))
                if form == Form::Case && captures.iter().all(|(name, _)| *name != "body") =>
            {
                head.end..bytes.end
            }
            (Some(body), _) => body,
            (None, _) if form == Form::Check => bytes.clone(),
            (None, _) => bytes.end..bytes.end,
        };
        let head = match head {
            Some(head) => head,
            None if matches!(form, Form::Class | Form::Handler) => bytes.start..body.start,
            None => body.start..body.start,
        };
        Self {
            form,
            lines: first_line(node)..=line_number(node.end_position().row),
            name: part("name", &["name"]).unwrap_or(bytes.start..bytes.start),
            bytes,
            head,
            body,
        }
    }
}
