//! One changed file of a stack, with both of its versions read.

use anyhow::Result;
use std::collections::{HashMap, HashSet};
use yoke_core::change::{Change, Content, Entry, FileChange, MAX_DIFF_FILE, Snapshot};
use yoke_core::input;
use yoke_core::policy::stacks::{Role, Stack};
use yoke_lang::syntax::ParseError;
use yoke_lang::{Block, Code, Language, Outline, SourceFile, written};

/// The size that a binary or oversized source change counts as.
const UNREAD_LINES: usize = 1000;

/// One version of a changed file.
#[derive(Default)]
pub struct Version {
    pub path: String,
    /// `None` where this side has no such file.
    pub role: Option<Role>,
    /// All of it; empty for a file that was not read.
    pub text: String,
    /// Empty unless the file is source, a test or a runner's settings.
    pub syntax: SourceFile,
    /// The part that is the product.
    pub source: Code,
    /// The part that is tests or their helpers.
    pub outline: Outline,
    is_oversized: bool,
}

impl Version {
    pub fn of(path: &str, role: Role, text: String) -> Self {
        let mut version = Self {
            path: path.to_owned(),
            role: Some(role),
            ..Self::default()
        };
        match role {
            Role::Source => {
                version.syntax = SourceFile::parse(path, &text);
                version.source = version.syntax.product();
                version.outline = version.syntax.inline_outline();
            }
            Role::Test | Role::Runner => {
                version.syntax = SourceFile::parse(path, &text);
                version.outline = version.syntax.outline();
            }
            Role::Manifest | Role::Inert | Role::Other => {}
        }
        Self { text, ..version }
    }

    /// `files` is the side of `change` that holds `entry`.
    pub(super) fn read(
        change: &Change,
        files: &Snapshot,
        stack: &Stack,
        entry: &Entry,
    ) -> Result<Self> {
        let (path, repo) = (&entry.path, &change.repo);
        let role = stack.role_in(files, path)?;
        if !entry.is_file() || matches!(role, Role::Inert | Role::Other) {
            return Ok(Self::of(path, role, String::new()));
        }
        if repo.blob_size(path, entry.id)? > MAX_DIFF_FILE {
            return Ok(Self {
                is_oversized: true,
                ..Self::of(path, role, String::new())
            });
        }
        let bytes = repo.blob(path, entry.id, MAX_DIFF_FILE)?;
        // A carriage return alone ends a comment for some interpreters, but not for their grammars.
        let text = input::decode(&bytes)
            .replace("\r\n", "\n")
            .replace('\r', "\n");
        Ok(Self::of(path, role, text))
    }

    pub fn is_test_side(&self) -> bool {
        matches!(self.role, Some(Role::Test | Role::Runner))
    }

    /// The names that this version's tests bind to a module's default export.
    fn default_imports(&self) -> HashSet<&str> {
        if self.outline.imports.is_empty() {
            return HashSet::new();
        }
        let imports = self.syntax.imports().iter();
        let names = imports.flat_map(|import| &import.defaults);
        names.map(String::as_str).collect()
    }

    /// The syntax of a source file; `nothing` for any other.
    fn product_or<'a>(&'a self, nothing: &'a SourceFile) -> &'a SourceFile {
        if self.role == Some(Role::Source) {
            &self.syntax
        } else {
            nothing
        }
    }
}

pub struct File<'a> {
    pub change: &'a FileChange,
    pub language: &'static Language,
    pub old: Version,
    pub new: Version,
    /// How many lines of the product's code differ; comments, layout and unread types aside.
    pub source_lines: usize,
    /// How many of those are on the new side.
    pub new_lines: usize,
}

impl<'a> File<'a> {
    pub(super) fn new(change: &'a FileChange, old: Version, new: Version) -> Self {
        let nothing = SourceFile::default();
        let difference = old
            .product_or(&nothing)
            .difference(new.product_or(&nothing));
        let mut file = Self {
            change,
            language: Language::of(change.path()),
            old,
            new,
            source_lines: difference.lines,
            new_lines: difference.new_lines,
        };
        // What cannot be read must not pass for a small change.
        if file.has_role(Role::Source) && !matches!(change.content, Content::Text(_)) {
            file.source_lines = file.source_lines.max(UNREAD_LINES);
            file.new_lines = file.source_lines;
        }
        file
    }

    pub fn has_role(&self, role: Role) -> bool {
        self.old.role == Some(role) || self.new.role == Some(role)
    }

    /// Why a version that changed does not parse. Nothing is then known of what the change does here.
    pub fn parse_error(&self) -> Option<ParseError> {
        if self.old.text == self.new.text {
            return None;
        }
        self.new.syntax.error().or(self.old.syntax.error())
    }

    /// Whether tests, helpers or runner settings differ here, or may.
    pub fn touches_tests(&self) -> bool {
        self.old.is_test_side()
            || self.new.is_test_side()
            || !written(&self.old.outline.whole).eq(written(&self.new.outline.whole))
            || (self.language.has_inline_tests() && self.parse_error().is_some())
    }

    /// Whether a name that the old tests import changes between a default export and a named one. The
    /// words of the import stay the same, and only its braces tell.
    pub fn changes_default_imports(&self) -> bool {
        let (old, new) = (self.old.default_imports(), self.new.default_imports());
        let mut names = self.old.outline.imports.words();
        names.any(|name| old.contains(name) != new.contains(name))
    }

    /// This manifest with the base's test settings and the head's dependencies. `None` if it is no
    /// manifest, or if those settings did not change.
    pub fn with_old_test_settings(&self) -> Option<String> {
        if !self.has_role(Role::Manifest) {
            return None;
        }
        let path = self.change.path();
        if self.new.is_oversized {
            // What was not read may hold any setting.
            let restores = yoke_lang::holds_test_settings(path) && !self.old.text.is_empty();
            return restores.then(|| self.old.text.clone());
        }
        yoke_lang::restore_test_settings(path, &self.old.text, &self.new.text)
    }

    /// The old tests that the new version does not have letter for letter.
    pub fn disturbed(&self) -> Vec<&Block> {
        unmatched(&self.old.outline.tests, &self.new.outline.tests)
    }

    /// The new version's tests that are new here, or edited.
    pub fn fresh(&self) -> Vec<&Block> {
        unmatched(&self.new.outline.tests, &self.old.outline.tests)
    }
}

/// Those of `blocks` that are left when each of `others` has taken one with the same text.
fn unmatched<'a>(blocks: &'a [Block], others: &[Block]) -> Vec<&'a Block> {
    let mut available: HashMap<&str, usize> = HashMap::new();
    for other in others {
        *available.entry(&other.text).or_default() += 1;
    }
    let mut left = Vec::new();
    for block in blocks {
        match available.get_mut(block.text.as_str()) {
            Some(count) if *count > 0 => *count -= 1,
            _ => left.push(block),
        }
    }
    left
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tests_of(text: &str) -> Vec<Block> {
        Version::of("test_a.py", Role::Test, text.into())
            .outline
            .tests
    }

    #[test]
    fn a_test_that_is_written_twice_is_matched_once() {
        let test = "def test_a():\n    assert f()\n";
        let (once, twice) = (tests_of(test), tests_of(&test.repeat(2)));
        assert_eq!(unmatched(&twice, &once).len(), 1);
        assert!(unmatched(&once, &twice).is_empty());
    }

    #[test]
    fn a_source_file_is_split_into_its_product_and_its_tests() {
        let text = "fn add() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {}\n}\n";
        let version = Version::of("src/lib.rs", Role::Source, text.into());
        assert_eq!(version.source.trim(), "fn add() {}");
        assert_eq!(version.outline.tests[0].name, "adds");
        assert_eq!(version.outline.tests[0].line, 5);
    }
}
