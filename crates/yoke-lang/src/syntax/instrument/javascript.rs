//! Probes and mutants in JavaScript and TypeScript.

use super::mutations::is_bare_string;
use super::{At, Dialect, Rewrite, Runtime, Wrapping, string_literal};
use tree_sitter::Node;

pub(crate) static JAVASCRIPT: Dialect = DIALECT;

/// The compiler may check a mutant's types.
pub(crate) static TYPESCRIPT: Dialect = Dialect {
    empty: |at, statements| empty(at, statements, "undefined as any"),
    ..DIALECT
};

const DIALECT: Dialect = Dialect {
    functions: &[
        "function_declaration",
        "function_expression",
        "generator_function_declaration",
        "generator_function",
        "arrow_function",
        "method_definition",
    ],
    probe,
    refuses_probes: |_| false,
    runtime,
    empty: |at, statements| empty(at, statements, "undefined"),
    drop_call,
    operations: &["binary_expression", "augmented_assignment_expression"],
    not: "!",
};

/// The parents that give a function a name. Any other function is part of the statement around it.
const NAMING: &[&str] = &[
    "variable_declarator",
    "assignment_expression",
    "pair",
    "field_definition",
    "public_field_definition",
    "export_statement",
];

fn probe(at: &At, call: &str) -> Option<Wrapping> {
    if at.parent_kind() == "arrow_function" {
        let is_value = at.is_field("body") && at.node.kind() != "statement_block";
        return (is_value && NAMING.contains(&at.ancestor_kind(2))).then(|| Wrapping {
            before: format!("({call}, "),
            after: ")",
        });
    }
    if !is_statement(at) {
        return None;
    }
    match at.parent_kind() {
        "program" | "statement_block" | "switch_case" | "switch_default" => {
            Some(Wrapping::statement(call))
        }
        "if_statement" | "else_clause" => Some(Wrapping::block(call)),
        "labeled_statement" => None,
        _ => at.is_field("body").then(|| Wrapping::block(call)),
    }
}

/// Whether it runs at its place. Imports and declared functions do not.
fn is_statement(at: &At) -> bool {
    match at.node.kind() {
        "import_statement" | "empty_statement" => false,
        "export_statement" => {
            let declared = at.node.child_by_field_name("declaration");
            declared.is_some_and(|declared| declares_variable(declared.kind()))
                || at.node.child_by_field_name("value").is_some()
        }
        kind => {
            (kind.ends_with("_statement") && !is_bare_string(at.node)) || declares_variable(kind)
        }
    }
}

fn declares_variable(kind: &str) -> bool {
    matches!(
        kind,
        "lexical_declaration" | "variable_declaration" | "using_declaration"
    )
}

/// A declared function can be called from anywhere in its file, so this goes last and moves no line.
/// Its code is a string, which no compiler or bundler reads.
fn runtime(runtime: &Runtime) -> Vec<(usize, String)> {
    let Runtime { name, hits, .. } = runtime;
    let code = include_str!("probe.mjs").replace("export default", "return");
    let start = format!(
        "(function () {{}}).constructor({})()",
        string_literal(&code)
    );
    let function = format!(
        "function {name}(number, limit) {{ {name}.hit = {name}.hit || {start}({hits}); {name}.hit(number, limit); }}"
    );
    vec![(
        runtime.source.len(),
        format!("\n// @ts-ignore\n{function}\n"),
    )]
}

fn empty(at: &At, statements: &[Node], nothing: &str) -> Option<Rewrite> {
    let name = at.field_text("name");
    if name == "constructor" || (name.is_empty() && !NAMING.contains(&at.parent_kind())) {
        return None;
    }
    if at.node.child_by_field_name("body")?.kind() != "statement_block" {
        return Some(Rewrite {
            shown: "undefined".into(),
            run: nothing.into(),
        });
    }
    let is_setter = at.text().starts_with("set ");
    let value = if is_setter { "" } else { nothing };
    Some(Rewrite {
        shown: "return;".into(),
        run: format!(
            "if (Boolean(1)) return {value}; {}",
            at.text_over(statements)
        ),
    })
}

fn drop_call(at: &At) -> Option<Rewrite> {
    let is_call = at.node.kind() == "expression_statement"
        && matches!(at.inner_kind(), "call_expression" | "await_expression")
        && !at.text().starts_with("super(");
    is_call.then(|| Rewrite {
        shown: String::new(),
        run: "void 0;".into(),
    })
}
