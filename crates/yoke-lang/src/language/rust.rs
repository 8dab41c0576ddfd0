//! Rust, whose source files hold their own tests.

use super::{Files, Idioms, InlineTests, Language, Preset, Reader, TestSettings, Tools};
use crate::runner::cargo;
use crate::syntax::{Grammar, Part, Place, ReadAtRunTime, SourceFile, children};
use crate::test_settings::restore_toml;
use crate::tool_settings::Looser;
use crate::toolchain::{InstallStep, Toolchain, first_of, text_of};
use anyhow::Result;
use lazy_regex::regex;
use std::collections::HashMap;
use std::ops::Range;
use tree_sitter::Node;
use yoke_core::change::Snapshot;
use yoke_core::policy::stacks::Binding;

pub(super) static RUST: Language = Language {
    name: "rust",
    extensions: &["rs"],
    preset: Some(Preset {
        test_command: "cargo test",
        test_files: "tests/*.rs|*/tests/*.rs|tests.rs|test.rs|*_test.rs|*_tests.rs",
        source_files: "*.rs",
        red_confirm: "test result: FAILED",
        lint_command: "cargo clippy",
        other_names: &[],
        runners: &[&cargo::CARGO],
        fit,
    }),
    files: Files {
        markers: &["Cargo.toml"],
        manifests: &["cargo.toml"],
        lock_files: &["cargo.lock"],
        bumpable: crate::bump::cargo::FILES,
        runner_settings: &["nextest.toml", ".cargo/config{,.toml}"],
        not_product: &["{examples,benches}/*.rs"],
        // ForgePlan's default takes `latest.rs` for a test, and misses `src/tests.rs`.
        mistaken_test_pattern: Some("src/**/*test*.rs"),
        test_settings: &[TestSettings {
            pattern: "cargo.toml",
            restore: restore_manifest,
        }],
        ..Files::NONE
    },
    tools: Tools {
        files: &[
            "{cargo,clippy,.clippy,deny,tarpaulin}.toml",
            ".cargo/config{,.toml}",
        ],
        strictness: &[
            (Looser::Lower, r"\s--fail-under-\w+$"),
            (Looser::Higher, r"clippy\.toml\ .*threshold$"),
            (
                Looser::Off,
                r"^cargo\.toml\ .*(overflow-checks|debug-assertions)$",
            ),
            (
                Looser::Grows,
                r"^deny\.toml\ advisories\.ignore | \s--cap-lints$",
            ),
            (Looser::Shrinks, r"\s-dwarnings$"),
            (Looser::Level, r"^cargo\.toml\ (workspace\.)?lints\."),
        ],
        install_hooks: &[r"^cargo\.toml\ package\.build$"],
        install_scripts: &["build.rs"],
        packaging: Some(&crate::requirement::cargo::CARGO),
    },
    ecosystem: Some(&crate::workspace::cargo::CARGO),
    idioms: Idioms {
        // A property of quickcheck fails by its result.
        can_fail: &[r"\.unwrap(_err)?\( | \)\? | \bunreachable! | \bquickcheck(\(|::<)"],
        logs: &[r"e?println! | (warn|error|info|debug|trace)!"],
        plain_words: &[
            r"Ok | Some | String | Vec | vec | Default | default | from | into | to_string | to_owned",
        ],
        changes_global_state: &[r"\benv::set_var\b"],
        syntax_error: &[r"error:\x20expected\x20"],
        lacks_code: &[
            r"error\[E\d+\]",
            r"error:\ (cannot\ find | could(n't|\ not)\ (read|find) | can't\ find)",
            r"error:\ failed\ to\ (load|parse)\ manifest",
        ],
        checkers: &[r"cargo\ (clippy|fmt)"],
        detects_runner: &[r"cfg!\((not\()?test\b | cfg(_attr)?\(not\(test\)"],
        example_check: &[r"^//[/!].*\bassert\w*!"],
        ..Idioms::NONE
    },
    reader: Reader::Grammar(Grammar {
        query: &[include_str!("../queries/rust.scm")],
        part,
        read_at_run_time,
        is_test: |_name, heading| has_test_attribute(heading),
        headings: &["attribute_item"],
        function_keywords: &["fn"],
        dialect: Some(&crate::syntax::instrument::rust::DIALECT),
        ..Grammar::new(|_| tree_sitter_rust::LANGUAGE.into())
    }),
    inline_tests: Some(InlineTests {
        find: test_ranges,
        graft,
    }),
};

fn fit(files: &Snapshot, marker: &str, binding: &mut Binding) -> Result<Toolchain> {
    if text_of(files, marker)?.contains("[workspace]") {
        binding.test_command += " --workspace";
    }
    // GitHub's runners have rustup, and a stable Rust.
    let install = match first_of(files, &["rust-toolchain.toml", "rust-toolchain"])? {
        Some(_) => "rustup toolchain install",
        None => "cargo fetch",
    };
    Ok(Toolchain::new("cargo", [InstallStep::command(install)]))
}

fn restore_manifest(old: &str, new: &str) -> Option<String> {
    // A new crate has no old tests that its settings could switch off.
    if old.is_empty() {
        return None;
    }
    let keys = [
        "test",
        "package.autotests",
        "lib.test",
        "lib.doctest",
        "lib.harness",
        "profile.test",
        "workspace.default-members",
    ];
    restore_toml(old, new, &keys)
}

/// These derives turn documentation into help texts, schemas and messages.
fn read_at_run_time(_root: Node, text: &str) -> ReadAtRunTime {
    let reads_docs = regex!(
        r"derive\([^)]*(?-u:\b)(Parser|Args|Subcommand|ValueEnum|FromArgs|StructOpt|JsonSchema|ToSchema)(?-u:\b)|displaydoc"
    );
    ReadAtRunTime {
        types: true,
        docs: reads_docs.is_match(text),
    }
}

fn part(place: &Place) -> Part {
    match place.kind {
        "line_comment" | "block_comment" if place.node.child_by_field_name("doc").is_none() => {
            Part::Comment
        }
        "line_comment" | "block_comment" if place.read_at_run_time.docs => Part::Directive,
        "line_comment" | "block_comment" => Part::Markdown,
        "string_literal" | "raw_string_literal" | "char_literal" => Part::Text,
        "," if makes_tuple(place) => Part::Code,
        // The formatter adds and removes the comma after an arm.
        "," if place.parent_kind() == "match_arm" || place.is_trailing_comma() => Part::Layout,
        _ => Part::Code,
    }
}

/// `(a,)` where the grammar gives it the same node as `(a)`. A macro's own parentheses are no tuple.
fn makes_tuple(place: &Place) -> bool {
    let in_macro_call = place
        .ancestors
        .iter()
        .nth_back(1)
        .is_some_and(|node| node.kind() == "macro_invocation");
    !in_macro_call && place.is_only_comma_of(&["tuple_pattern", "tuple_type", "token_tree"])
}

fn has_test_attribute(heading: &str) -> bool {
    regex!(r"(?-u)#\[\s*(\w+::)*(test|rstest|test_case|quickcheck)\b").is_match(heading)
}

/// The inline modules that lead to an item, and the `impl` that holds it, if one does.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Home {
    modules: Vec<String>,
    implementation: Option<String>,
}

/// Where things are in one file.
#[derive(Default)]
struct Layout {
    /// Each outermost item that only tests compile, in order.
    tests: Vec<(Home, Range<usize>)>,
    /// The closing brace of each inline module and `impl`.
    ends: HashMap<Home, usize>,
    /// The modules that the file's top level declares and other files hold.
    modules: Vec<String>,
    /// Whether the file opens with `#![cfg(test)]`.
    all_tests: bool,
}

/// Modules that are nested deeper are not searched for tests.
const MAX_MODULE_DEPTH: usize = 64;

impl Layout {
    fn of(file: &SourceFile) -> Option<Self> {
        let root = file.root()?;
        let mut layout = Self::default();
        layout.read(file.text(), root, &Home::default());
        Some(layout)
    }

    fn read(&mut self, text: &str, list: Node, home: &Home) {
        // An item's attributes and documentation are the nodes before it.
        let mut start = None;
        let mut is_test = false;
        for node in children(list) {
            match node.kind() {
                "inner_attribute_item" if list.kind() == "source_file" => {
                    self.all_tests |= only_for_tests(text, node);
                }
                "attribute_item" => {
                    start.get_or_insert(node.start_byte());
                    is_test |= only_for_tests(text, node);
                }
                "line_comment" | "block_comment" => {
                    if node.child_by_field_name("outer").is_some() {
                        start.get_or_insert(node.start_byte());
                    }
                }
                _ => {
                    let range = start.take().unwrap_or(node.start_byte())..node.end_byte();
                    if std::mem::take(&mut is_test) {
                        self.tests.push((home.clone(), range));
                    } else {
                        self.enter(text, node, home);
                    }
                }
            }
        }
    }

    fn enter(&mut self, text: &str, item: Node, home: &Home) {
        let mut inner = home.clone();
        match item.kind() {
            "mod_item" => inner.modules.push(field(text, item, "name")),
            "impl_item" if home.implementation.is_none() => {
                let (name, target) = (field(text, item, "trait"), field(text, item, "type"));
                inner.implementation = Some(format!("{name} for {target}"));
            }
            _ => return,
        }
        match item.child_by_field_name("body") {
            Some(body) if inner.modules.len() <= MAX_MODULE_DEPTH => {
                let brace = body.end_byte().saturating_sub(1);
                self.ends.entry(inner.clone()).or_insert(brace);
                self.read(text, body, &inner);
            }
            None if home.modules.is_empty() => self.modules.extend(inner.modules),
            _ => {}
        }
    }
}

/// The text of one of the node's fields, without spaces.
fn field(text: &str, node: Node, name: &str) -> String {
    let found = node
        .child_by_field_name(name)
        .and_then(|field| text.get(field.byte_range()));
    found.unwrap_or_default().split_whitespace().collect()
}

/// Whether the attribute marks a test, or is a `cfg` that can hold only under `test`.
fn only_for_tests(text: &str, attribute_item: Node) -> bool {
    let written = text.get(attribute_item.byte_range()).unwrap_or_default();
    if !written.contains("test") && !written.contains("quickcheck") {
        return false;
    }
    let Some(attribute) = attribute_item.named_child(0) else {
        return false;
    };
    let name = attribute
        .child(0)
        .and_then(|path| text.get(path.byte_range()))
        .and_then(|path| path.rsplit("::").next());
    if name != Some("cfg") {
        return matches!(name, Some("test" | "rstest" | "test_case" | "quickcheck"));
    }
    let mut lists = Vec::from_iter(attribute.child_by_field_name("arguments"));
    while let Some(list) = lists.pop() {
        let mut previous = "";
        for term in children(list) {
            let word = text.get(term.byte_range()).unwrap_or_default();
            if matches!(word, "," | ")") && previous == "test" {
                return true;
            }
            if term.kind() == "token_tree" && previous == "all" {
                lists.push(term);
            }
            previous = word;
        }
    }
    false
}

fn test_ranges(file: &SourceFile) -> Vec<Range<usize>> {
    match Layout::of(file) {
        Some(layout) if layout.all_tests => std::iter::once(0..file.text().len()).collect(),
        Some(layout) => layout.tests.into_iter().map(|(_, range)| range).collect(),
        None => Vec::new(),
    }
}

fn graft(
    source: &SourceFile,
    tests: &SourceFile,
    is_supplied: &dyn Fn(&str) -> bool,
) -> Option<String> {
    let (into, from) = (Layout::of(source)?, Layout::of(tests)?);
    let (source, tests) = (source.text(), tests.text());
    if from.all_tests {
        return Some(tests.to_owned());
    }
    let mut edits = Vec::new();
    for (_, range) in &into.tests {
        edits.push((range.clone(), String::new()));
    }
    let end = source.len()..source.len();
    for (home, range) in &from.tests {
        let item = tests.get(range.clone())?;
        match into.ends.get(home) {
            Some(&brace) => edits.push((brace..brace, format!("{item}\n"))),
            // A method has no place without its type.
            None if home.implementation.is_some() => {}
            None => edits.push((end.clone(), in_modules(item, &home.modules))),
        }
    }
    for module in &from.modules {
        if !into.modules.contains(module) && is_supplied(module) {
            edits.push((end.clone(), format!("\n#[cfg(test)]\nmod {module};\n")));
        }
    }
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let mut grafted = String::new();
    let mut copied = 0;
    for (range, text) in edits {
        grafted += source.get(copied..range.start)?;
        grafted += &text;
        copied = range.end;
    }
    Some(grafted + source.get(copied..)?)
}

/// `item` on lines of its own, inside new test modules of these names.
fn in_modules(item: &str, modules: &[String]) -> String {
    let mut text = item.to_owned();
    for name in modules.iter().rev() {
        text = format!("#[cfg(test)]\nmod {name} {{\nuse super::*;\n{text}\n}}");
    }
    format!("\n{text}\n")
}
