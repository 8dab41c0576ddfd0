//! Chooses the mutants of a file: each changed function emptied, and one for each changed line.

use super::probes::touches;
use super::{At, Dialect, Rewrite, code_end, lines_of, statements};
use crate::syntax::{ParseError, SourceFile, children, first_line};
use lazy_regex::regex;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};
use tree_sitter::Node;
use yoke_core::domain::reach::MutantKind;

pub struct Mutation {
    pub kind: MutantKind,
    /// The lines that a person is shown, and what stands in their place.
    pub lines: RangeInclusive<u32>,
    pub shown: String,
    /// Those of them that a test must run to notice it.
    pub alters: RangeInclusive<u32>,
    /// The bytes that are replaced for the run, with the same effect, and what replaces them.
    pub bytes: Range<usize>,
    pub run: String,
}

/// Where a line allows several mutants, the earliest of these is taken.
const PREFERRED: [MutantKind; 4] = [
    MutantKind::Condition,
    MutantKind::Operator,
    MutantKind::DropCall,
    MutantKind::Constant,
];

impl SourceFile {
    /// The emptied functions, then the mutants of single lines, each in the order of the text.
    pub fn mutations(&self, changed: &BTreeSet<u32>) -> Result<Vec<Mutation>, ParseError> {
        let Some(dialect) = self.dialect() else {
            return Ok(Vec::new());
        };
        let mut functions = Vec::new();
        let mut by_line: BTreeMap<u32, Mutation> = BTreeMap::new();
        let mut left_alone_up_to = 0;
        self.visit_product(|at| {
            if at.node.start_byte() < left_alone_up_to || !touches(changed, &lines_of(at.node)) {
                return;
            }
            if is_incidental(at, at.node) {
                left_alone_up_to = at.node.end_byte();
            } else if dialect.functions.contains(&at.node.kind()) {
                functions.extend(emptied(at, dialect));
            } else if let Some((line, mutation)) = of_line(at, dialect)
                && changed.contains(&line)
                && by_line
                    .get(&line)
                    .is_none_or(|known| mutation.rank() < known.rank())
            {
                by_line.insert(line, mutation);
            }
        })?;
        functions.extend(by_line.into_values());
        Ok(functions)
    }

    /// Whether each of `lines` is part of a statement that only logs.
    pub fn only_logs(&self, lines: &[u32]) -> bool {
        let mut left: BTreeSet<u32> = lines.iter().copied().collect();
        let visited = self.visit_product(|at| {
            let before = at.source[..at.node.start_byte()].trim_end_matches([' ', '\t']);
            if before.ends_with('\n')
                && touches(&left, &lines_of(at.node))
                && is_incidental(at, at.node)
            {
                left.retain(|line| !lines_of(at.node).contains(line));
            }
        });
        visited.is_ok() && left.is_empty()
    }
}

impl Mutation {
    fn new(kind: MutantKind, at: &At, node: Node, rewrite: Rewrite) -> Self {
        let bytes = node.start_byte()..code_end(node);
        Self {
            kind,
            lines: lines_of(node),
            shown: whole_lines(at, node, &bytes, &rewrite.shown),
            alters: lines_of(node),
            bytes,
            run: rewrite.run,
        }
    }

    fn rank(&self) -> Option<usize> {
        PREFERRED.iter().position(|kind| *kind == self.kind)
    }
}

/// The lines of `node`, with `text` in place of `bytes`.
fn whole_lines(at: &At, node: Node, bytes: &Range<usize>, text: &str) -> String {
    let source = at.source;
    let start = source[..node.start_byte()]
        .rfind('\n')
        .map_or(0, |found| found + 1);
    let rest = source[node.end_byte()..].split('\n').next().unwrap_or("");
    let (before, after) = (
        &source[start..bytes.start],
        &source[bytes.end..node.end_byte()],
    );
    format!("{before}{text}{after}{rest}").trim_end().to_owned()
}

/// Whether nobody wants a test of it: it logs, waits or reserves room, or decides only that.
fn is_incidental(at: &At, node: Node) -> bool {
    match node.kind() {
        "call" | "call_expression" | "macro_invocation" | "expression_statement" => regex!(
            r"(?x-u) ^ (await\ )? (\w+(\.|::))* (
                (?i: _*(log|logger|logging|slog|tracing|console) ) (\.|::) (?i: trace|debug|info|warn|warning|error|exception|critical|log|print )(f|ln|w)?
                | debug | sleep | Sleep | with_capacity | reserve | Grow ) !? \(
            | ^ (trace|debug|info|warn|error|dbg|debug_assert\w*) !"
        )
        .is_match(&at.source[node.byte_range()]),
        "if_statement" | "if_expression" => {
            let Some(body) = node.child_by_field_name("consequence") else {
                return false;
            };
            let inside = statements(body);
            node.child_by_field_name("alternative").is_none()
                && node.child_by_field_name("initializer").is_none()
                && !inside.is_empty()
                && inside
                    .iter()
                    .all(|inner| !inner.kind().starts_with("if_") && is_incidental(at, *inner))
        }
        _ => false,
    }
}

fn emptied(at: &At, dialect: &Dialect) -> Option<Mutation> {
    let mut inside = statements(at.node.child_by_field_name("body")?);
    let start = inside.first()?.start_byte();
    // A docstring or a directive stays, but is not shown.
    if inside.first().is_some_and(|first| is_bare_string(*first)) {
        inside.remove(0);
    }
    let rewrite = (dialect.empty)(at, &inside)?;
    let changes_nothing = inside.iter().all(|statement| {
        let text = at.text_of(*statement).trim_end_matches(';');
        is_incidental(at, *statement)
            || matches!(text, "pass" | "..." | "return")
            || text == rewrite.shown.trim_end_matches(';')
    });
    if changes_nothing {
        return None;
    }
    let (first, end) = (*inside.first()?, code_end(*inside.last()?));
    let lines = lines_of(at.node);
    Some(Mutation {
        kind: MutantKind::EmptyFunction,
        shown: whole_lines(at, at.node, &(start..end), &rewrite.shown),
        alters: first_line(first)..=*lines.end(),
        lines,
        bytes: first.start_byte()..end,
        run: rewrite.run,
    })
}

pub(super) fn is_bare_string(statement: Node) -> bool {
    statement.kind() == "expression_statement"
        && statement
            .named_child(0)
            .is_some_and(|inner| inner.kind() == "string")
}

/// The mutant that this node allows, and its line.
fn of_line(at: &At, dialect: &Dialect) -> Option<(u32, Mutation)> {
    let (kind, (node, rewrite)) = if at.is_field("condition") {
        (MutantKind::Condition, condition(at, dialect)?)
    } else if dialect.operations.contains(&at.node.kind()) {
        (MutantKind::Operator, swapped(at, at.node)?)
    } else if let Some(rewrite) = (dialect.drop_call)(at) {
        (MutantKind::DropCall, (at.node, rewrite))
    } else {
        (MutantKind::Constant, (at.node, constant(at)?))
    };
    Some((first_line(node), Mutation::new(kind, at, node, rewrite)))
}

fn condition<'a>(at: &At<'a>, dialect: &Dialect) -> Option<(Node<'a>, Rewrite)> {
    let mut node = at.node;
    while matches!(
        node.kind(),
        "parenthesized_expression" | "expression_statement"
    ) {
        node = children(node).find(|child| child.is_named() && !child.is_extra())?;
    }
    // A pattern has no opposite, and `for (;;)` no condition.
    if matches!(
        node.kind(),
        "let_condition" | "let_chain" | "empty_statement"
    ) {
        return None;
    }
    if dialect.operations.contains(&node.kind())
        && let Some(swap) = swapped(at, node)
    {
        return Some(swap);
    }
    let text = at.text_of(node);
    let negated = match text.strip_prefix(dialect.not) {
        Some(rest) if matches!(node.kind(), "not_operator" | "unary_expression") => rest.to_owned(),
        _ => format!("{}({text})", dialect.not),
    };
    Some((node, Rewrite::plain(negated)))
}

/// The operator of `operation`, and another.
fn swapped<'a>(at: &At, operation: Node<'a>) -> Option<(Node<'a>, Rewrite)> {
    let operator = children(operation).find(|child| !child.is_named())?;
    let (mut has_limit, mut has_text) = (false, false);
    for operand in children(operation).filter(Node::is_named) {
        let limit = regex!(r"^([2-9]|[1-9][\d_]+|(\w+(\.|::))*[A-Z][A-Z\d_]+)$");
        has_limit |= limit.is_match(at.text_of(operand));
        has_text |= operand.kind().contains("string");
    }
    let other = match operator.kind() {
        // A limit that is spelled out deserves a test at its edge. Elsewhere a shift often changes nothing.
        "<" if has_limit => "<=",
        "<=" if has_limit => "<",
        ">" if has_limit => ">=",
        ">=" if has_limit => ">",
        "<" => ">=",
        "<=" => ">",
        ">" => "<=",
        ">=" => "<",
        "==" => "!=",
        "!=" => "==",
        "===" => "!==",
        "!==" => "===",
        "is" => "is not",
        "is not" => "is",
        "not in" => "in",
        "&&" => "||",
        "||" => "&&",
        "and" => "or",
        "or" => "and",
        // Arithmetic on text fails whatever the tests check.
        _ if has_text => return None,
        "+" => "-",
        "-" => "+",
        "*" => "/",
        "/" | "//" | "%" => "*",
        "+=" => "-=",
        "-=" => "+=",
        _ => return None,
    };
    Some((operator, Rewrite::plain(other)))
}

fn constant(at: &At) -> Option<Rewrite> {
    let other = match (at.node.kind(), at.text()) {
        // The `0` of `pair.0` is a name.
        _ if at.is_field("field") || is_tuning(at) => return None,
        ("integer" | "number" | "int_literal" | "integer_literal", digits) => {
            let number: u64 = digits.replace('_', "").parse().ok()?;
            return Some(Rewrite::plain(number.checked_add(1)?.to_string()));
        }
        ("true" | "boolean_literal", "true") => "false",
        ("false" | "boolean_literal", "false") => "true",
        ("true", "True") => "False",
        ("false", "False") => "True",
        _ => return None,
    };
    Some(Rewrite::plain(other))
}

/// Whether the constant only steers a cache, a buffer's room, a warning's place or the type checker.
fn is_tuning(at: &At) -> bool {
    let before = &at.source[..at.node.start_byte()];
    let line = before.rsplit('\n').next().unwrap_or("");
    regex!(
        r"(?x-u) ( \b(stacklevel|TYPE_CHECKING) \ ?=\ ?
        | \b lru_cache \( (maxsize=)?
        | \b make \( (map\[\w+\] [\w.*{}]+ | \[\] [\w.*]+ ,\ \w+ ) ,\  ) $"
    )
    .is_match(line)
}
