//! TypeScript and TSX: JavaScript, with types that the compiler erases.

use super::{Files, Idioms, Language, Preset, Reader, Tools, javascript};
use crate::syntax::{Grammar, Part, Place, Quotes, ReadAtRunTime, children};
use crate::tool_settings::Looser;
use lazy_regex::regex;
use tree_sitter::Node;

pub(super) static TYPESCRIPT: Language = Language {
    name: "typescript",
    extensions: &["ts", "tsx", "mts", "cts"],
    preset: Some(Preset {
        other_names: &["ts"],
        runners: &[],
        ..javascript::PRESET
    }),
    files: Files {
        not_product: &["*.{d,test-d,tst}.{,c,m}ts"],
        ..Files::NONE
    },
    tools: Tools {
        files: &["{ts,js}config*.json"],
        strictness: &[
            (
                Looser::Off,
                r"compileroptions\.(strict\w*|alwaysstrict|checkjs|no(implicit|unused|unchecked|fallthrough|property)\w+|noemitonerror|exactoptionalpropertytypes|useunknownincatchvariables)$",
            ),
            (
                Looser::On,
                r"compileroptions\.(nocheck|skiplibcheck|suppress\w+|allowun(reachablecode|usedlabels))$ | \s--(nocheck|transpile-only)$",
            ),
            (Looser::Grows, r"^[tj]sconfig\.json\ exclude$"),
        ],
        ..Tools::NONE
    },
    ecosystem: Some(&crate::workspace::node::NODE),
    idioms: Idioms::NONE,
    reader: Reader::Grammar(Grammar {
        query: &[javascript::QUERY, include_str!("../queries/typescript.scm")],
        part,
        read_at_run_time,
        headings: &["decorator"],
        quotes: Quotes::Alike,
        dialect: Some(&crate::syntax::instrument::javascript::TYPESCRIPT),
        ..Grammar::new(parser)
    }),
    inline_tests: None,
};

/// `<T>x` is a cast in one dialect and an element in the other, so each has its grammar.
fn parser(path: &str) -> tree_sitter::Language {
    if path.to_lowercase().ends_with(".tsx") {
        tree_sitter_typescript::LANGUAGE_TSX.into()
    } else {
        tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into()
    }
}

/// Decorators get the types of what they decorate as metadata, and injection rests on that.
fn read_at_run_time(root: Node, text: &str) -> ReadAtRunTime {
    ReadAtRunTime {
        types: text.contains('@') && has_decorator(root),
        docs: false,
    }
}

fn has_decorator(root: Node) -> bool {
    let mut cursor = root.walk();
    while cursor.node().kind() != "decorator" {
        if cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return false;
            }
        }
    }
    true
}

fn part(place: &Place) -> Part {
    if place.read_at_run_time.types || place.node.is_extra() {
        return javascript::part(place);
    }
    if is_type(place) {
        return Part::Type;
    }
    match place.kind {
        "required_parameter" | "optional_parameter" | "extends_clause" => Part::Wrapper,
        kind if is_cast(kind) => Part::Wrapper,
        "parenthesized_expression" if holds_cast_of_name(place) => Part::Wrapper,
        _ => javascript::part(place),
    }
}

/// Whether the compiler leaves nothing of the node. Enums and namespaces become code.
fn is_type(place: &Place) -> bool {
    let parent = place.parent_kind();
    if matches!(parent, "as_expression" | "satisfies_expression") {
        return place.parent().and_then(|cast| cast.child(0)) != Some(place.node);
    }
    match place.kind {
        // The compiler writes the values of a `const enum` wherever they are used.
        "ambient_declaration" | "export_statement" if declares_const_enum(place) => false,
        "type_annotation"
        | "type_arguments"
        | "type_parameters"
        | "type_predicate_annotation"
        | "asserts_annotation"
        | "implements_clause"
        | "method_signature"
        | "abstract_method_signature"
        | "index_signature" => true,
        // On a constructor's parameter, these declare and assign a property.
        "accessibility_modifier" | "override_modifier" | "readonly" => {
            matches!(parent, "public_field_definition" | "method_definition")
        }
        "?" => matches!(parent, "optional_parameter" | "public_field_definition"),
        "!" => matches!(
            parent,
            "non_null_expression" | "public_field_definition" | "variable_declarator"
        ),
        "class_heritage" => place.first_child_kind() == "implements_clause",
        "public_field_definition" => has_keyword(place.node, &["declare", "abstract"]),
        "import_statement" | "import_specifier" | "export_specifier" => {
            has_keyword(place.node, &["type"])
        }
        // The comma beside an erased name must not count either.
        "," => matches!(parent, "named_imports" | "export_clause"),
        "export_statement" => {
            has_keyword(place.node, &["type"])
                || children(place.node).any(|child| declares_type(child.kind()))
        }
        kind => declares_type(kind),
    }
}

fn declares_const_enum(place: &Place) -> bool {
    regex!(r"(?-u)^(export\s+)?declare\s+const\s+enum\b").is_match(place.text())
}

fn declares_type(kind: &str) -> bool {
    matches!(
        kind,
        "interface_declaration"
            | "type_alias_declaration"
            | "ambient_declaration"
            | "function_signature"
    )
}

fn has_keyword(node: Node, keywords: &[&str]) -> bool {
    children(node).any(|child| !child.is_named() && keywords.contains(&child.kind()))
}

fn is_cast(kind: &str) -> bool {
    matches!(
        kind,
        "as_expression" | "satisfies_expression" | "non_null_expression" | "type_assertion"
    )
}

/// `(x as T)`, whose parentheses go with the cast. Around `a?.b` they would end the chain.
fn holds_cast_of_name(place: &Place) -> bool {
    let Some(cast) = place.node.named_child(0) else {
        return false;
    };
    is_cast(cast.kind())
        && cast.child(0).is_some_and(|value| {
            matches!(value.kind(), "identifier" | "this" | "member_expression")
                && !place.text_of(value).contains("?.")
        })
}
