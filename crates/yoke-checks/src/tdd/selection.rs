//! Which tests can come out differently in RED and KEPT than they do on the head.

use super::stack_diff::{File, StackDiff};
use lazy_regex::regex;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use yoke_core::policy::tests::Role;
use yoke_lang::Block;
use yoke_lang::Code;
use yoke_lang::syntax::TokenKind;
use yoke_lang::written;

/// The tests to run. A runner that cannot pick them runs more, never fewer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    All,
    /// By path from the repository's root.
    Only(BTreeMap<String, Picked>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Picked {
    pub names: BTreeSet<String>,
    /// The file may have tests that `names` does not list.
    pub whole: bool,
}

impl Selection {
    pub fn of<'a>(blocks: impl IntoIterator<Item = (&'a str, &'a Block)>) -> Option<Self> {
        let mut files: BTreeMap<String, Picked> = BTreeMap::new();
        for (path, block) in blocks {
            let picked = files.entry(path.to_owned()).or_default();
            picked.whole |= block.dynamic;
            picked
                .names
                .extend((!block.dynamic).then(|| block.name.clone()));
        }
        (!files.is_empty()).then_some(Self::Only(files))
    }
}

impl StackDiff<'_> {
    /// Where to look for a failure first. `None` if no source changed.
    pub fn red(&self) -> Option<Selection> {
        if self.source_lines() > 0 && self.files.iter().any(|file| file.parse_error().is_some()) {
            return Some(Selection::All);
        }
        let fresh = self.fresh();
        let first = Selection::of(
            fresh
                .iter()
                .map(|(file, block)| (file.new.path.as_str(), *block)),
        );
        (self.source_lines() > 0).then(|| first.unwrap_or(Selection::All))
    }

    /// The old tests that the change may have bent. `None` if it only adds tests, or leaves them alone.
    pub fn kept(&self) -> Option<Selection> {
        let mut blocks = Vec::new();
        for file in &self.files {
            if file.with_old_test_settings().is_some() {
                return Some(Selection::All);
            }
            if !file.touches_tests() {
                continue;
            }
            if file.parse_error().is_some() || reaches_other_files(file) {
                return Some(Selection::All);
            }
            let (old, fresh) = (&file.old.outline.tests, file.fresh());
            let picked: Vec<&Block> = if file.old.path != file.new.path
                || !only_adds_imports(file)
                || !only_adds_groups(file)
            {
                old.iter().collect()
            } else {
                // A second test of the same name hides the first.
                let names: HashSet<_> = fresh.iter().map(|block| &block.name).collect();
                old.iter()
                    .filter(|block| names.contains(&block.name))
                    .chain(file.disturbed())
                    .collect()
            };
            blocks.extend(
                picked
                    .into_iter()
                    .map(|block| (file.old.path.as_str(), block)),
            );
        }
        Selection::of(blocks)
    }
}

/// Whether the change to this file can alter how a test in another one comes out.
fn reaches_other_files(file: &File) -> bool {
    let (old, new) = (&file.old, &file.new);
    if file.has_role(Role::Runner)
        || (old.role.is_some() && new.role.is_some() && old.role != new.role)
    {
        return true;
    }
    if old.role.is_none() || (old.role == Some(Role::Source) && old.outline.whole.trim().is_empty())
    {
        // New data is read by new tests. New code may hide or patch what the old ones use.
        let code = file.language.is_known() && !new.outline.whole.trim().is_empty();
        return code && (new.outline.tests.is_empty() || patches(file));
    }
    // Tests may share a helper or a base class, wherever it is written.
    old.outline.tests.is_empty()
        || patches(file)
        || !(only_adds_groups(file) || only_adds_definitions(file))
}

/// Whether the added lines change something global, which outlives the test that does it.
pub(super) fn patches(file: &File) -> bool {
    let patch = regex!(
        r"(?x) \bsys\s*\.\s*(modules|path) | \b(os\._exit|process\.exit|os\.Exit|exec|eval)\s*\( | (^|[^.\w])(setattr|vars|globals)\s*\(
        | __dict__ | \.start\(\) | ^\s*func\s+(init|TestMain)\b | \b(class_eval|define_method|define_singleton_method|RSpec\.configure)\b
        | \bpytest_plugins\b | \bObject\.(assign|defineProperty)\b | \benv::set_var\b | \bos\.Setenv\b | \bputenv\b
        | \bfixture\(.*\bscope\b"
    );
    let assignment = regex!(r"^\s*([A-Za-z_]\w*)((\.|::\$?)\w+|\[[^\]]*\])*\s*=[^=>~]");
    let [old, new] = [&file.old, &file.new].map(|version| version.outline.whole.without_literals());
    let known: HashSet<_> = written(&old).collect();
    let words_of = |wanted: &regex::Regex| -> HashSet<&str> {
        let lines = new.lines().filter_map(|line| wanted.find(line));
        lines
            .flat_map(|found| {
                found
                    .as_str()
                    .split(|c: char| !c.is_alphanumeric() && c != '_')
            })
            .collect()
    };
    let mut imported = words_of(regex!(r".*(import|\brequire\b).*"));
    imported.extend(file.new.outline.imports.words());
    let local = words_of(regex!(r"[\w, ]+:=|\bvar [\w, ]+"));
    let reopens = regex!(r"^\s*(class|module)\s");
    written(&new).filter(|line| !known.contains(line)).any(|line| {
        let foreign = |found: regex::Captures| {
            let global = matches!(&found[1], "global" | "globalThis" | "ENV" | "process");
            (found.get(2).is_some() && (imported.contains(&found[1]) || global))
                // In Go a test can assign to its package's variables.
                || (file.language.has_package_variables() && found.get(2).is_none() && &found[1] != "_" && !local.contains(&found[1]))
        };
        patch.is_match(line)
            || assignment.captures(line).is_some_and(foreign)
            || (file.language.has_open_classes() && reopens.is_match(line))
    })
}

/// Whether all that is new around the tests is a class or a `describe` to hold more of them.
fn only_adds_groups(file: &File) -> bool {
    let group = regex!(
        r#"(?x) ^\s*( class\s+\w+(\((\w+\.)?TestCase\))?: | (RSpec\.)?(describe|context|suite)[\s(]+["'].*(\{|do)
        | [)}\];]+ | end | (\#\ |//\ ).* )$"#
    );
    let mut old = written(&file.old.outline.rest).peekable();
    let hides = |line: &str| {
        line.contains("+build")
            || line.contains('@')
            || (line.starts_with("class") && file.old.outline.rest.contains(line))
    };
    file.new.role.is_some()
        && written(&file.new.outline.rest)
            .all(|line| old.next_if_eq(&line).is_some() || (group.is_match(line) && !hides(line)))
        && old.peek().is_none()
        || file.new.role.is_none() && file.old.outline.rest.trim().is_empty()
}

/// Whether all that is new around the tests defines names that the file did not use, which other files
/// therefore cannot have taken from it.
fn only_adds_definitions(file: &File) -> bool {
    let definition = regex!(
        r"(?x) ^\s* (?: (?:(?:pub|public|private|protected|static|async|export)\s+)*
        (?:def|fn|func(?:\s*\([^)]*\))?|function|class|struct|type|const|let|var)\s+(\w+) | (\w+)\s*=[^=] )"
    );
    // A runner calls these by their names alone, in subclasses too.
    let hook = regex!(r"(?i)set_?up|tear_?down|before|__");
    let used: HashSet<_> = file.old.outline.whole.words().collect();
    let [old, new] = [&file.old, &file.new].map(|version| version.outline.rest.without_comments());
    let mut old = written(&old).peekable();
    let (mut opened, mut decorated) = (None, false);
    for line in written(&new) {
        let code = line.trim_start();
        let indent = line.len() - code.len();
        if opened.is_some_and(|at| {
            indent > at || (indent == at && regex!(r"^([)\]{}]|end$)").is_match(code))
        }) {
            continue;
        }
        opened = None;
        if !decorated && old.next_if_eq(&line).is_some() {
            continue;
        }
        decorated = code.starts_with('@') || code.starts_with("#[");
        let name = definition
            .captures(line)
            .and_then(|found| found.get(1).or(found.get(2)));
        if hook.is_match(line)
            || !(decorated || name.is_some_and(|name| !used.contains(name.as_str())))
        {
            return false;
        }
        opened = Some(indent);
    }
    old.peek().is_none()
}

/// Whether every name that the old file uses still comes from where it did.
fn only_adds_imports(file: &File) -> bool {
    let old = &file.old.outline;
    let texts = old.tests.iter().map(|block| &block.code).chain([&old.rest]);
    let used: HashSet<_> = texts.flat_map(Code::words).collect();
    let stars = |imports: &str| imports.matches('*').count();
    let mut before = significant(&old.imports).map(|token| token.text).peekable();
    let keyword = |word: &str| {
        matches!(
            word,
            "import" | "from" | "use" | "const" | "require" | "as" | "crate" | "super" | "std"
        )
    };
    significant(&file.new.outline.imports).all(|token| {
        before.next_if_eq(&token.text).is_some()
            || keyword(token.text)
            || !used.contains(token.text)
    }) && before.peek().is_none()
        && stars(&file.new.outline.imports) == stars(&old.imports)
}

fn significant(code: &Code) -> impl Iterator<Item = yoke_lang::syntax::Token<'_>> {
    code.tokens()
        .filter(|token| !matches!(token.kind, TokenKind::Punctuation | TokenKind::Comment))
}
