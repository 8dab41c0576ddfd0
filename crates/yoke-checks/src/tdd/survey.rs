//! What a change does to one stack's source and tests, read from the two commits. The prover and
//! the gate each work this out, so evidence has no say in which runs are needed.

use super::lex::{self, Language};
use super::outline::{Block, Outline};
use super::rust;
use crate::CheckInput;
use anyhow::Result;
use lazy_regex::regex;
use std::collections::{BTreeSet, HashMap, HashSet};
use yoke_core::change::{Entry, FileChange, MAX_DIFF_FILE};
use yoke_core::input;
use yoke_core::policy::tests::{Role, Stack};

/// One version of a changed file.
#[derive(Default)]
pub struct Version {
    pub path: String,
    /// `None` where this side has no such file.
    pub role: Option<Role>,
    /// All of it; empty for a binary or an oversized file.
    pub text: String,
    /// The part that is the product.
    pub source: String,
    /// The part that is tests or their helpers.
    pub tests: String,
    pub outline: Outline,
}

impl Version {
    pub fn of(path: &str, role: Role, text: String) -> Self {
        let language = Language::of(path);
        let inline =
            role == Role::Source && language == Language::Rust && rust::mentions_tests(&text);
        let [source, tests] = match (role, inline.then(|| rust::Split::of(&text)).flatten()) {
            (_, Some(split)) => split.halves(&text),
            (Role::Source, None) => [text.clone(), String::new()],
            (Role::Test | Role::Runner, None) => [String::new(), text.clone()],
            _ => Default::default(),
        };
        Self {
            path: path.to_owned(),
            role: Some(role),
            outline: Outline::of(language, &tests),
            text,
            source,
            tests,
        }
    }

    pub fn is_test_side(&self) -> bool {
        matches!(self.role, Some(Role::Test | Role::Runner))
    }
}

pub struct File<'a> {
    pub change: &'a FileChange,
    pub language: Language,
    pub old: Version,
    pub new: Version,
    /// How many lines of the product's code differ, comments and layout aside.
    pub source_lines: usize,
    /// How many of those are on the new side.
    pub new_lines: usize,
}

impl File<'_> {
    pub fn has_role(&self, role: Role) -> bool {
        [&self.old, &self.new]
            .iter()
            .any(|version| version.role == Some(role))
    }

    /// Whether tests, helpers or runner settings differ here.
    pub fn touches_tests(&self) -> bool {
        self.old.is_test_side()
            || self.new.is_test_side()
            || !written(&self.old.tests).eq(written(&self.new.tests))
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

/// The lines of `text` that are not blank.
pub fn written(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .map(str::trim_end)
        .filter(|line| !line.is_empty())
}

/// The lines of `text` in which a documentation example checks something, each with its number.
pub fn doc_checks(text: &str) -> impl Iterator<Item = (u32, &str)> {
    let check = regex!(r"^(//[/!].*\bassert\w*!|>>> )");
    (1..)
        .zip(text.lines().map(str::trim))
        .filter(move |(_, line)| check.is_match(line))
}

fn unmatched<'a>(blocks: &'a [Block], others: &[Block]) -> Vec<&'a Block> {
    let mut left: HashMap<&str, usize> = HashMap::new();
    others
        .iter()
        .for_each(|block| *left.entry(&block.text).or_default() += 1);
    let mut take = |text: &str| {
        left.get_mut(text)
            .filter(|count| **count > 0)
            .map(|count| *count -= 1)
            .is_some()
    };
    blocks.iter().filter(|block| !take(&block.text)).collect()
}

pub struct StackDiff<'a> {
    pub stack: &'a Stack,
    /// The changed files that are this stack's own.
    pub files: Vec<File<'a>>,
}

impl<'a> StackDiff<'a> {
    pub fn of(case: &'a CheckInput, stack: &'a Stack) -> Result<Self> {
        let owns = |path: &str| {
            case.policy
                .tests
                .stack_of(path)
                .is_some_and(|owner| owner.folder == stack.folder)
        };
        let version = |entry: Option<&Entry>| -> Result<Version> {
            let Some(entry) = entry.filter(|entry| owns(&entry.path)) else {
                return Ok(Version::default());
            };
            let (role, repo) = (stack.role(&entry.path), &case.change.repo);
            let readable = entry.is_file()
                && !matches!(role, Role::Inert | Role::Other)
                && repo.blob_size(&entry.path, entry.id)? <= MAX_DIFF_FILE;
            let bytes = if readable {
                repo.blob(&entry.path, entry.id, MAX_DIFF_FILE)?
            } else {
                Vec::new()
            };
            Ok(Version::of(
                &entry.path,
                role,
                input::decode(&bytes).replace("\r\n", "\n"),
            ))
        };
        let mut files = Vec::new();
        for change in case
            .change
            .files
            .iter()
            .filter(|change| change.paths().any(owns))
        {
            let (old, new) = (version(change.old.as_ref())?, version(change.new.as_ref())?);
            let language = Language::of(change.path());
            let [source_lines, new_lines] = differing(language, &old.source, &new.source);
            let mut file = File {
                change,
                language,
                old,
                new,
                source_lines,
                new_lines,
            };
            if file.has_role(Role::Source)
                && !matches!(change.content, yoke_core::change::Content::Text(_))
            {
                // What cannot be read must not pass for a small change.
                [file.source_lines, file.new_lines] = [source_lines.max(UNREAD_LINES); 2];
            }
            files.push(file);
        }
        Ok(Self { stack, files })
    }

    pub fn source_lines(&self) -> usize {
        self.files.iter().map(|file| file.source_lines).sum()
    }

    /// The tests that are new or say something new; one that only moved or was renamed is neither.
    pub fn fresh(&self) -> Vec<(&File<'a>, &Block)> {
        let old: HashSet<_> = self.old_tests().map(|(_, block)| &block.body).collect();
        let fresh = self
            .files
            .iter()
            .flat_map(|file| file.fresh().into_iter().map(move |block| (file, block)));
        fresh
            .filter(|(_, block)| !old.contains(&block.body))
            .collect()
    }

    pub fn old_tests(&self) -> impl Iterator<Item = (&File<'a>, &Block)> {
        self.files.iter().flat_map(|file| {
            file.old
                .outline
                .tests
                .iter()
                .map(move |block| (file, block))
        })
    }

    pub fn new_tests(&self) -> impl Iterator<Item = (&File<'a>, &Block)> {
        self.files.iter().flat_map(|file| {
            file.new
                .outline
                .tests
                .iter()
                .map(move |block| (file, block))
        })
    }

    /// Whether the author offers tests for this change: a new one, a longer one, or new lines in a
    /// test file that has no outline.
    pub fn offers_tests(&self) -> bool {
        let old: HashMap<_, _> = self
            .old_tests()
            .map(|(_, block)| (&block.name, block.body.len()))
            .collect();
        let grown = |block: &Block| {
            old.get(&block.name)
                .is_none_or(|length| block.body.len() > *length)
        };
        let shapeless = |file: &&File| {
            matches!(file.language, Language::Shell) && file.new.role == Some(Role::Test)
        };
        self.fresh().iter().any(|(_, block)| grown(block))
            || self
                .files
                .iter()
                .filter(shapeless)
                .any(|file| file.new.tests.len() > file.old.tests.len())
    }

    /// Whether the source gains a documentation example, which is a test that cannot be run without it.
    pub fn adds_doc_test(&self) -> bool {
        let sources = self.files.iter().filter(|file| file.has_role(Role::Source));
        let balance = sources
            .map(|file| [&file.old, &file.new].map(|version| doc_checks(&version.text).count()));
        balance.fold(0, |sum: isize, [old, new]| {
            sum + new.cast_signed() - old.cast_signed()
        }) > 0
    }

    /// Every word of the changed lines and of the paths, outside the tests: what a test may want and not find.
    pub fn changed_words(&self) -> BTreeSet<String> {
        let mut texts = Vec::new();
        for file in self
            .files
            .iter()
            .filter(|file| !file.old.is_test_side() && !file.new.is_test_side())
        {
            let [old, new] = [&file.old, &file.new]
                .map(|version| written(&version.source).collect::<HashSet<_>>());
            texts.extend(old.symmetric_difference(&new).copied());
            if file.old.path != file.new.path {
                texts.extend(file.change.paths());
            }
            if !file.has_role(Role::Source) && !file.has_role(Role::Inert) {
                texts.extend(
                    file.change
                        .added()
                        .chain(file.change.removed())
                        .map(|line| line.text.as_str()),
                );
            }
        }
        let words = texts
            .into_iter()
            .flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'));
        words
            .filter(|word| word.starts_with(|c: char| !c.is_numeric()))
            .map(str::to_owned)
            .collect()
    }
}

/// The size that a binary or oversized source change counts as.
const UNREAD_LINES: usize = 1000;

/// How many lines of code differ, and how many of them are on the new side. An edited line counts once.
fn differing(language: Language, old: &str, new: &str) -> [usize; 2] {
    if old == new {
        return [0; 2];
    }
    let [old, new] = [old, new].map(|text| lex::code(language, text, true));
    let [old_lines, new_lines] = [&old, &new].map(|code| statements(language, code));
    let same_layout = language != Language::Python || old_lines == new_lines;
    if same_layout && lex::meaning(language, &old) == lex::meaning(language, &new) {
        return [0; 2];
    }
    // Counting lines takes linear time where a diff would not; lines that only change places count as one.
    let mut balance: HashMap<&str, i64> = HashMap::new();
    for (lines, step) in [(&old_lines, -1), (&new_lines, 1)] {
        lines
            .iter()
            .for_each(|line| *balance.entry(line).or_default() += step);
    }
    let side = |sign: i64| {
        balance
            .values()
            .map(|count| (count * sign).max(0))
            .sum::<i64>()
    };
    [side(1).max(side(-1)).max(1), side(1)]
        .map(|lines| usize::try_from(lines).unwrap_or(usize::MAX))
}

/// The lines of code, spelled so that a formatter changes little. Python's keep their indentation.
fn statements(language: Language, code: &str) -> Vec<String> {
    let spelled = |line: &str| {
        let indent = if language == Language::Python {
            line.len() - line.trim_start().len()
        } else {
            0
        };
        format!(
            "{indent} {}",
            line.split_whitespace()
                .collect::<String>()
                .replace('\'', "\"")
        )
    };
    written(code).map(spelled).collect()
}
