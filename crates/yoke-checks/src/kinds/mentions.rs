//! Whether the product's own code draws on a file, which then is part of the product.

use crate::CheckInput;
use anyhow::Result;
use yoke_core::change::{MAX_DIFF_FILE, Snapshot};
use yoke_core::input;
use yoke_core::policy::stacks::Role;
use yoke_lang::syntax::{Import, TokenKind};
use yoke_lang::{Language, SourceFile, files};

/// Past this many bytes of code, nothing is known of what it reads.
const MAX_TOTAL: usize = 256 << 20;

/// The head's code, but for tests and what builds the documentation.
pub(super) struct Sources(Vec<Source>);

struct Source {
    path: String,
    text: String,
}

impl Sources {
    pub(super) fn read(input: &CheckInput) -> Result<Self> {
        let head = &input.change.after;
        let (mut sources, mut total) = (Vec::new(), 0);
        for path in head.walk("")? {
            let is_test = match input.policy.tests.stack_of(&path) {
                Some(stack) => matches!(stack.role(&path), Role::Test | Role::Runner),
                None => files::is_test_material(&path),
            };
            if is_test || !Language::of(&path).is_known() || builds_documentation(head, &path)? {
                continue;
            }
            let bytes = head.bytes(&path, MAX_DIFF_FILE)?.unwrap_or_default();
            total += bytes.len();
            anyhow::ensure!(total <= MAX_TOTAL, "there is too much code to search");
            let text = input::decode(&bytes).into_owned();
            sources.push(Source { path, text });
        }
        Ok(Self(sources))
    }

    /// A file whose code has the name of the one at `path` in a string.
    pub(super) fn reader_of(&self, path: &str) -> Option<&str> {
        let (_, name) = split(path);
        if let Some(source) = self
            .0
            .iter()
            .find(|it| files::embeds(&it.path, &it.text, path))
        {
            return Some(&source.path);
        }
        for source in self.0.iter().filter(|source| source.text.contains(name)) {
            let file = SourceFile::parse(&source.path, &source.text);
            let mut strings = file.code().tokens().filter(|it| it.kind == TokenKind::Text);
            if file.error().is_some() || strings.any(|string| string.text.contains(name)) {
                return Some(&source.path);
            }
        }
        None
    }

    /// Another file that imports the one at `path`, or may.
    pub(super) fn importer_of(&self, path: &str) -> Option<&str> {
        let (folder, name) = split(path);
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        // Such a file is imported by its folder's name.
        let (folder, stem) = match stem {
            "__init__" | "index" | "mod" => split(folder),
            _ => (folder, stem),
        };
        for source in &self.0 {
            if source.path == path || !source.text.contains(stem) {
                continue;
            }
            // From elsewhere, an import names the folder too: `cart` alone is the product's.
            let is_near = folder.is_empty() || yoke_lang::workspace::holds(folder, &source.path);
            let wanted = [stem, if is_near { stem } else { split(folder).1 }];
            let file = SourceFile::parse(&source.path, &source.text);
            let imports_it = file
                .imports()
                .iter()
                .any(|import| names_all(import, &wanted));
            if imports_it || (!file.is_parsed() && wanted.iter().all(|it| source.text.contains(it)))
            {
                return Some(&source.path);
            }
        }
        None
    }
}

/// A folder called `docs` inside a package is a part of that package.
fn builds_documentation(head: &Snapshot, path: &str) -> Result<bool> {
    if !super::docs::is_filed(path) {
        return Ok(false);
    }
    let Some((outer, _)) = path.split_once("/doc") else {
        return Ok(true);
    };
    let beside = head.list(outer)?;
    Ok(!beside.iter().any(|name| Language::of(name).is_known())
        || beside.iter().any(|name| files::is_manifest(name)))
}

fn names_all(import: &Import, wanted: &[&str]) -> bool {
    let all = [&import.modules[..], &import.names].concat().join(" ");
    wanted.iter().all(|name| has_word(&all, name))
}

fn has_word(text: &str, word: &str) -> bool {
    let continues = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(continues) && !text[at + word.len()..].starts_with(continues)
    })
}

/// The folder and the name.
pub(super) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}
