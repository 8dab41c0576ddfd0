//! Probes and mutants in Go.

use super::{At, Dialect, Rewrite, Runtime, Wrapping};
use crate::syntax::children;
use lazy_regex::regex;
use tree_sitter::Node;

pub(crate) static DIALECT: Dialect = Dialect {
    functions: &["function_declaration", "method_declaration", "func_literal"],
    probe,
    refuses_probes: |_| false,
    runtime,
    empty,
    drop_call,
    operations: &["binary_expression", "assignment_statement"],
    not: "!",
};

const IMPORTS: &str = r#"; import (yoke_atomic "sync/atomic"; yoke_os "os"; yoke_runtime "runtime"; yoke_strconv "strconv"; yoke_strings "strings")"#;

/// The running test is the outermost function of a test file.
const RUNTIME: &str = r#"
var NAMEcounts [COUNT]uint32

func NAME(number int, limit uint32) {
	if yoke_atomic.LoadUint32(&NAMEcounts[number]) <= limit {
		NAMEwrite(number, yoke_atomic.AddUint32(&NAMEcounts[number], 1) <= limit)
	}
}

func NAMEwrite(number int, named bool) {
	test := "\t"
	var callers [128]uintptr
	frames := yoke_runtime.CallersFrames(callers[:yoke_runtime.Callers(0, callers[:])])
	for more := named; more; {
		var frame yoke_runtime.Frame
		frame, more = frames.Next()
		if yoke_strings.HasSuffix(frame.File, "_test.go") {
			inPackage := frame.Function[yoke_strings.LastIndex(frame.Function, "/")+1:]
			test = frame.File + "\t" + yoke_strings.Split(inPackage, ".")[1]
		}
	}
	file, err := yoke_os.OpenFile(HITS, yoke_os.O_WRONLY|yoke_os.O_APPEND, 0)
	if err != nil {
		panic(err)
	}
	file.WriteString(yoke_strconv.Itoa(number) + "\t" + test + "\n")
	file.Close()
}
"#;

fn probe(at: &At, call: &str) -> Option<Wrapping> {
    let is_statement = match (at.parent_kind(), at.node.kind()) {
        ("if_statement", "if_statement") => return Some(Wrapping::block(call)),
        (_, "empty_statement" | "label_name") => false,
        // A `goto` lands behind its label, and a `break` needs its label right before the loop.
        ("statement_list", "labeled_statement") => children(at.node).any(can_be_left),
        ("labeled_statement", _) => !can_be_left(at.node),
        (parent, _) => parent == "statement_list",
    };
    is_statement.then(|| Wrapping::statement(call))
}

fn can_be_left(statement: Node) -> bool {
    let kind = statement.kind();
    matches!(kind, "for_statement" | "select_statement") || kind.ends_with("_switch_statement")
}

fn runtime(runtime: &Runtime) -> Vec<(usize, String)> {
    let code = RUNTIME
        .replace("NAME", runtime.name)
        .replace("COUNT", &runtime.probes.len().to_string())
        .replace("HITS", runtime.hits);
    let mut pieces = vec![(runtime.source.len(), code)];
    if let Some(package) = children(runtime.root).find(|node| node.kind() == "package_clause") {
        pieces.push((package.end_byte(), IMPORTS.to_owned()));
    }
    pieces
}

fn empty(at: &At, statements: &[Node]) -> Option<Rewrite> {
    if at.node.kind() == "func_literal" {
        return None;
    }
    let mut values = Vec::new();
    match at.node.child_by_field_name("result") {
        Some(list) if list.kind() == "parameter_list" => {
            // Named results start at zero.
            for result in
                children(list).filter(|result| result.child_by_field_name("name").is_none())
            {
                let kind = result.child_by_field_name("type");
                values.extend(kind.map(|kind| zero(at.text_of(kind))));
            }
        }
        Some(kind) => values.push(zero(at.text_of(kind))),
        None => {}
    }
    let shown = format!("return {}", values.join(", "))
        .trim_end()
        .to_owned();
    Some(Rewrite {
        run: format!("if true {{ {shown} }}; {}", at.text_over(statements)),
        shown,
    })
}

fn zero(kind: &str) -> String {
    match kind {
        "bool" => "false".into(),
        "string" => "\"\"".into(),
        _ if regex!(r"^(u?int\d*|float\d+|byte|rune)$").is_match(kind) => "0".into(),
        _ if regex!(r"^(\*|\[\]|map\[|func\(|interface\{|(error|any)$)").is_match(kind) => {
            "nil".into()
        }
        _ => format!("*new({kind})"),
    }
}

fn drop_call(at: &At) -> Option<Rewrite> {
    let is_call = at.node.kind() == "expression_statement"
        && at.parent_kind() == "statement_list"
        && at.inner_kind() == "call_expression";
    is_call.then(|| Rewrite {
        shown: String::new(),
        run: format!("if false {{ {} }}", at.text()),
    })
}
