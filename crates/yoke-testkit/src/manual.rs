//! Reads the manual.

use crate::root;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

pub fn read(path: &str) -> String {
    std::fs::read_to_string(root().join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// The files under `folder` whose names end so, by their paths from the root, with their text.
pub fn files(folder: &str, ending: &str) -> Vec<(String, String)> {
    let walk = ignore::WalkBuilder::new(root().join(folder))
        .sort_by_file_name(Ord::cmp)
        .build();
    let paths = walk.map(|entry| {
        entry
            .unwrap()
            .path()
            .strip_prefix(root())
            .unwrap()
            .to_str()
            .unwrap()
            .replace('\\', "/")
    });
    paths
        .filter(|path| path.ends_with(ending))
        .map(|path| (path.clone(), read(&path)))
        .collect()
}

pub fn pages() -> Vec<(String, String)> {
    [
        vec![
            ("README.md".to_owned(), read("README.md")),
            ("CONTRIBUTING.md".to_owned(), read("CONTRIBUTING.md")),
        ],
        files("docs", ".md"),
    ]
    .concat()
}

/// The text of each fenced block in this language.
pub fn blocks(page: &str, language: &str) -> Vec<String> {
    let mut blocks = Vec::new();
    let mut open = None;
    for event in Parser::new(page) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) if &*info == language => {
                open = Some(String::new())
            }
            Event::Text(text) => open.iter_mut().for_each(|block| block.push_str(&text)),
            Event::End(TagEnd::CodeBlock) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks
}
