//! Splits the tests out of a Rust source file, and puts one version's tests on another's source.

use super::lex::{self, Kind, Language};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use std::ops::Range;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Item, spanned::Spanned};

/// A larger or more deeply nested file is read as source throughout.
const MAX_BYTES: usize = 2 << 20;
const MAX_NESTING: usize = 4000;
/// syn recurses once or more for each token that [`is_too_deep`] counts.
const STACK: usize = 256 << 20;

/// Where things are in one file, as byte ranges.
#[derive(Default)]
pub struct Split {
    /// Each outermost item that only tests compile, with the key of the block that holds it.
    tests: Vec<(String, Range<usize>)>,
    /// The closing brace of each inline module and `impl`, by key.
    blocks: Vec<(String, usize)>,
    /// The modules that the file's top level declares and other files hold.
    modules: Vec<String>,
    /// Whether the file opens with `#![cfg(test)]`.
    all_tests: bool,
}

impl Split {
    /// `None` for a file that does not parse.
    pub fn of(text: &str) -> Option<Self> {
        if text.len() > MAX_BYTES || is_too_deep(text) {
            return None;
        }
        let parse = || {
            let file: syn::File = syn::parse_str(text).ok()?;
            let mut split = Self {
                all_tests: file.attrs.iter().any(marks_test),
                ..Self::default()
            };
            split.visit("", &file.items);
            Some(split)
        };
        // The thread also frees the text that proc-macro2 keeps for its spans.
        std::thread::scope(|scope| {
            std::thread::Builder::new()
                .stack_size(STACK)
                .spawn_scoped(scope, parse)
                .ok()?
                .join()
                .ok()?
        })
    }

    fn visit(&mut self, key: &str, items: &[Item]) {
        for item in items {
            if self.take(key, item) {
                continue;
            }
            match item {
                Item::Mod(syn::ItemMod {
                    ident,
                    content: Some((brace, items)),
                    ..
                }) => {
                    let key = format!("{key}::{ident}");
                    self.blocks
                        .push((key.clone(), brace.span.close().byte_range().start));
                    self.visit(&key, items);
                }
                Item::Mod(module) if key.is_empty() => self.modules.push(module.ident.to_string()),
                Item::Impl(block) => {
                    let name = block
                        .trait_
                        .as_ref()
                        .map(|(path, _)| path.to_token_stream());
                    let key = format!(
                        "{key}::{} for {}",
                        name.unwrap_or_default(),
                        block.self_ty.to_token_stream()
                    );
                    self.blocks.push((
                        key.clone(),
                        block.brace_token.span.close().byte_range().start,
                    ));
                    for item in &block.items {
                        self.take(&key, item);
                    }
                }
                _ => {}
            }
        }
    }

    /// Notes `item` if only tests compile it.
    fn take(&mut self, key: &str, item: &impl ToTokens) -> bool {
        let leading = |input: ParseStream| {
            Ok((
                input.call(Attribute::parse_outer)?,
                input.parse::<TokenStream>()?,
            ))
        };
        let tokens = item.to_token_stream();
        let is_test = leading
            .parse2(tokens.clone())
            .is_ok_and(|(attributes, _)| attributes.iter().any(marks_test));
        if is_test {
            self.tests
                .push((key.to_owned(), Span::byte_range(&tokens.span())));
        }
        is_test
    }

    /// `text` as its source and its tests. Both keep every line number.
    pub fn halves(&self, text: &str) -> [String; 2] {
        let blank = |part: &str| "\n".repeat(part.matches('\n').count());
        if self.all_tests {
            return [blank(text), text.to_owned()];
        }
        let (mut source, mut tests, mut at) = (String::new(), String::new(), 0);
        for (_, range) in &self.tests {
            let (before, test) = (
                text.get(at..range.start).unwrap_or(""),
                text.get(range.clone()).unwrap_or(""),
            );
            let indent = &before[before.trim_end_matches([' ', '\t']).len()..];
            source += &format!("{before}{}", blank(test));
            tests += &format!("{}{indent}{test}", blank(before));
            at = range.end;
        }
        [source + text.get(at..).unwrap_or(""), tests]
    }
}

fn marks_test(attribute: &Attribute) -> bool {
    let name = attribute
        .path()
        .segments
        .last()
        .map(|segment| segment.ident.to_string())
        .unwrap_or_default();
    match (name.as_str(), &attribute.meta) {
        ("cfg", syn::Meta::List(list)) => needs_test(list.tokens.clone()),
        (name, _) => matches!(name, "test" | "rstest" | "test_case" | "quickcheck"),
    }
}

/// Whether a `cfg` predicate can hold only under `test`.
fn needs_test(predicate: TokenStream) -> bool {
    let tokens: Vec<_> = predicate.into_iter().collect();
    tokens
        .split(|token| matches!(token, TokenTree::Punct(comma) if comma.as_char() == ','))
        .any(|term| match term {
            [TokenTree::Ident(name)] => name == "test",
            [TokenTree::Ident(name), TokenTree::Group(terms)] => {
                name == "all" && needs_test(terms.stream())
            }
            _ => false,
        })
}

/// Whether some token has too many others open around it: those of its statement, and of the
/// statements that hold that one.
fn is_too_deep(text: &str) -> bool {
    let Ok(stream) = text.parse::<TokenStream>() else {
        return true;
    };
    let mut pending = vec![(stream, 0)];
    while let Some((stream, outer)) = pending.pop() {
        let (mut open, mut lists, mut after_block) = (outer, false, false);
        for token in stream {
            let (mark, word) = match &token {
                TokenTree::Punct(mark) => (mark.as_char(), false),
                TokenTree::Ident(word) => (' ', word != "else" && word != "as" && word != "in"),
                _ => (' ', false),
            };
            // Commas nest only in generics and in a closure's parameters.
            lists |= matches!(mark, '<' | '|');
            if mark == ';' || (mark == ',' && !lists) || (after_block && (word || mark == '#')) {
                (open, lists) = (outer, false);
            }
            open += 1;
            if open > MAX_NESTING {
                return true;
            }
            after_block = matches!(&token, TokenTree::Group(group) if group.delimiter() == proc_macro2::Delimiter::Brace);
            if let TokenTree::Group(group) = token {
                pending.push((group.stream(), open));
            }
        }
    }
    false
}

/// The source of `source` with the tests of `tests`. `supplied` says whether a module that only
/// `tests` declares will be there, holding nothing but tests. `None` if either does not parse.
pub fn graft(source: &str, tests: &str, supplied: impl Fn(&str) -> bool) -> Option<String> {
    let (into, from) = (Split::of(source)?, Split::of(tests)?);
    if from.all_tests {
        return Some(tests.to_owned());
    }
    let mut edits: Vec<(Range<usize>, String)> = into
        .tests
        .iter()
        .map(|(_, range)| (range.clone(), String::new()))
        .collect();
    let end = source.len()..source.len();
    for (key, range) in &from.tests {
        let item = tests.get(range.clone())?;
        match into.blocks.iter().find(|(block, _)| block == key) {
            Some((_, brace)) => edits.push((*brace..*brace, format!("{item}\n"))),
            // A method has no home without its type.
            None if key.contains(" for ") => {}
            None => {
                let wrap = |inner, name| {
                    format!("#[cfg(test)]\nmod {name} {{\nuse super::*;\n{inner}\n}}")
                };
                let wrapped = key
                    .rsplit("::")
                    .filter(|name| !name.is_empty())
                    .fold(item.to_owned(), wrap);
                edits.push((end.clone(), format!("\n{wrapped}\n")));
            }
        }
    }
    for module in from
        .modules
        .iter()
        .filter(|module| !into.modules.contains(module) && supplied(module))
    {
        edits.push((end.clone(), format!("\n#[cfg(test)]\nmod {module};\n")));
    }
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut out, mut at) = (String::new(), 0);
    for (range, text) in edits {
        out += source.get(at..range.start)?;
        out += &text;
        at = range.end;
    }
    Some(out + source.get(at..)?)
}

/// Whether `text` may hold tests at all, which saves parsing most files.
pub fn mentions_tests(text: &str) -> bool {
    lex::tokens(Language::Rust, text)
        .any(|token| token.kind == Kind::Word && token.text.contains("test"))
}
