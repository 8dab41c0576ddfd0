//! Probes and mutants in Rust.

use super::{At, Dialect, Rewrite, Runtime, Wrapping};
use crate::syntax::{MAX_COMMENTS, children};
use lazy_regex::regex;
use tree_sitter::Node;

pub(crate) static DIALECT: Dialect = Dialect {
    functions: &["function_item", "closure_expression"],
    probe,
    refuses_probes: |at| is_const_function(at.node),
    runtime,
    empty,
    drop_call,
    operations: &["binary_expression", "compound_assignment_expr"],
    not: "!",
};

/// It must build in each edition, with `no_std`, and with warnings denied. A test's thread has its name.
const RUNTIME: &str = r#"
#[allow(warnings, unused, unused_extern_crates, unused_qualifications, unused_results)]
fn NAME(number: usize, limit: u32) {
    extern crate std as yoke_std;
    use yoke_std::io::Write as _;
    use yoke_std::sync::atomic::{AtomicU32, Ordering::Relaxed};
    const ZERO: AtomicU32 = AtomicU32::new(0);
    static TIMES: [AtomicU32; COUNT] = [ZERO; COUNT];
    if TIMES[number].load(Relaxed) <= limit {
        let is_named = TIMES[number].fetch_add(1, Relaxed) < limit;
        let thread = yoke_std::thread::current();
        let test = if is_named { thread.name().unwrap_or("") } else { "" };
        let mut file = yoke_std::fs::OpenOptions::new().append(true).open(HITS).unwrap();
        file.write_all(yoke_std::format!("{}\t\t{}\n", number, test).as_bytes()).unwrap();
    }
}
"#;

fn probe(at: &At, call: &str) -> Option<Wrapping> {
    let needs_braces = match at.parent_kind() {
        "block" if is_statement(at.node.kind()) => false,
        "match_arm" if at.is_field("value") && at.node.kind() != "block" => true,
        "else_clause" if at.node.kind() == "if_expression" => true,
        _ => return None,
    };
    if is_evaluated_by_the_compiler(at) {
        return None;
    }
    let modules = at.ancestors.iter().filter(|node| node.kind() == "mod_item");
    let call = "super::".repeat(modules.count()) + call;
    if needs_braces {
        return Some(Wrapping::block(&call));
    }
    // The statement's attributes now stand before the probe, which a `cfg` must switch off too.
    let mut wrapping = Wrapping::statement(&call);
    let earlier = std::iter::successors(at.node.prev_sibling(), Node::prev_sibling);
    for node in earlier.take(MAX_COMMENTS).filter(|node| !node.is_extra()) {
        if node.kind() != "attribute_item" {
            break;
        }
        wrapping.before += at.text_of(node);
    }
    Some(wrapping)
}

fn is_statement(kind: &str) -> bool {
    !kind.ends_with("_item")
        && !matches!(
            kind,
            "use_declaration"
                | "extern_crate_declaration"
                | "macro_definition"
                | "label"
                | "empty_statement"
        )
}

fn is_evaluated_by_the_compiler(at: &At) -> bool {
    for node in at.ancestors.iter().rev() {
        match node.kind() {
            "closure_expression" => return false,
            "function_item" => return is_const_function(*node),
            "const_item" | "static_item" | "const_block" | "array_type" | "type_arguments" => break,
            _ => {}
        }
    }
    true
}

fn is_const_function(node: Node) -> bool {
    node.kind() == "function_item"
        && children(node)
            .filter(|child| child.kind() == "function_modifiers")
            .flat_map(children)
            .any(|modifier| modifier.kind() == "const")
}

fn runtime(runtime: &Runtime) -> Vec<(usize, String)> {
    let code = RUNTIME
        .replace("NAME", runtime.name)
        .replace("COUNT", &runtime.probes.len().to_string())
        .replace("HITS", runtime.hits);
    vec![(runtime.source.len(), code)]
}

fn empty(at: &At, statements: &[Node]) -> Option<Rewrite> {
    if at.node.kind() == "closure_expression" {
        return None;
    }
    let kind = at.field_text("return_type");
    let value = match regex!(r"^(?:\w+::)*Result(?:<(\(\)|[^,]*).*>)?$").captures(kind) {
        Some(result) => format!(
            "Ok({})",
            nothing(result.get(1).map_or("()", |ok| ok.as_str()))?
        ),
        None => nothing(kind)?.to_owned(),
    };
    Some(Rewrite {
        run: format!("if true {{ return {value}; }} {}", at.text_over(statements)),
        shown: value,
    })
}

/// The emptiest value of a type. `None` where a build would be wasted on it.
fn nothing(kind: &str) -> Option<&'static str> {
    Some(match kind {
        "" => "",
        "()" => "()",
        "bool" => "false",
        "&str" | "&'static str" => "\"\"",
        // A constructor's default is often just what it makes.
        "Self" | "!" => return None,
        _ if kind.starts_with('&') || kind.contains("impl ") => return None,
        _ if kind.starts_with("Option<") => "None",
        _ if regex!(r"^[iu](\d+|size)$").is_match(kind) => "0",
        _ => "Default::default()",
    })
}

fn drop_call(at: &At) -> Option<Rewrite> {
    let is_call = at.node.kind() == "expression_statement"
        && matches!(
            at.inner_kind(),
            "call_expression" | "try_expression" | "await_expression"
        );
    is_call.then(|| Rewrite {
        shown: String::new(),
        run: format!("if false {{ {} }}", at.text()),
    })
}
