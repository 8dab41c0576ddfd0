//! Probes and mutants in Python.

use super::mutations::is_bare_string;
use super::{At, Dialect, Rewrite, Runtime, Wrapping, string_literal};
use lazy_regex::regex;
use tree_sitter::Node;

pub(crate) static DIALECT: Dialect = Dialect {
    functions: &["function_definition", "lambda"],
    probe,
    refuses_probes: |_| false,
    runtime,
    empty,
    drop_call,
    operations: &[
        "binary_operator",
        "boolean_operator",
        "comparison_operator",
        "augmented_assignment",
    ],
    not: "not ",
};

fn probe(at: &At, call: &str) -> Option<Wrapping> {
    let is_value = match at.parent_kind() {
        "module" | "block" => false,
        "elif_clause" if at.is_field("condition") => true,
        "lambda" if at.is_field("body") && at.ancestor_kind(2) == "assignment" => true,
        _ => return None,
    };
    if is_value {
        return Some(Wrapping {
            before: format!("{call} or ("),
            after: ")",
        });
    }
    let is_placeholder = match at.node.kind() {
        "case_clause" | "future_import_statement" => return None,
        "pass_statement" => at.ancestor_kind(2).ends_with("_definition"),
        _ => at.text() == "..." || is_bare_string(at.node),
    };
    if is_placeholder {
        return None;
    }
    Some(Wrapping {
        before: format!("{call}{}", separator(at.source, at.node.start_byte())),
        after: "",
    })
}

/// What parts a new statement from the one at `offset`. One with a block needs a line of its own.
fn separator(source: &str, offset: usize) -> String {
    let (before, statement) = source.split_at(offset);
    let indent = before.rsplit('\n').next().unwrap_or("");
    let may_have_block = regex!(r"^(@|(if|for|while|try|with|def|class|async|match)(?-u:\b))");
    if may_have_block.is_match(statement) && indent.trim().is_empty() {
        format!("\n{indent}")
    } else {
        "; ".to_owned()
    }
}

/// The code is part of the file, since a sub-process may get no variable and no search path.
fn runtime(runtime: &Runtime) -> Vec<(usize, String)> {
    let Runtime { name, hits, .. } = runtime;
    let code = string_literal(include_str!("probe.py"));
    let run = "__import__('builtins').exec";
    let start = format!("(lambda scope: {run}({code}, scope) or scope['start'])({{}})");
    let first = runtime.probes.first().map(|probe| probe.offset);
    Vec::from_iter(first.map(|offset| (offset, format!("{name} = {start}({hits}); "))))
}

fn empty(at: &At, statements: &[Node]) -> Option<Rewrite> {
    if at.node.kind() == "lambda" {
        return None;
    }
    // With its `yield` kept, a generator stays one.
    let separator = separator(at.source, statements.first()?.start_byte());
    Some(Rewrite {
        shown: "return None".into(),
        run: format!("return None{separator}{}", at.text_over(statements)),
    })
}

fn drop_call(at: &At) -> Option<Rewrite> {
    let is_call =
        at.node.kind() == "expression_statement" && matches!(at.inner_kind(), "call" | "await");
    is_call.then(|| Rewrite::plain("pass"))
}
