//! The code that is read for shortcuts. A file is parsed when it is first asked about, and once.

use crate::CheckInput;
use anyhow::{Result, anyhow};
use lazy_regex::regex;
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use yoke_core::change::{Change, Entry, FileChange, MAX_DIFF_FILE};
use yoke_core::domain::Evidence;
use yoke_core::input;
use yoke_core::policy::stacks::{Binding, Role, Stack, TestConfig};
use yoke_lang::syntax::{Form, ParseError, Shape};
use yoke_lang::{Block, Code, KnownLanguages, LANGUAGES, Language, Outline, SourceFile};

/// How much unchanged code is searched for a name's uses.
const MAX_SEARCHED: usize = 64 << 20;

/// One version of a file of source or tests. It is empty where that side has no such file.
#[derive(Default)]
pub(super) struct Version {
    pub path: String,
    pub text: String,
    is_test_file: bool,
    syntax: OnceCell<SourceFile>,
    shapes: OnceCell<Result<Vec<Shape>, ParseError>>,
    inline_tests: OnceCell<Vec<Range<usize>>>,
    outline: OnceCell<Outline>,
}

impl Version {
    pub(super) fn syntax(&self) -> &SourceFile {
        self.syntax
            .get_or_init(|| SourceFile::parse(&self.path, &self.text))
    }

    /// A file that cannot be read has none, and [`Files::unread`] names it.
    pub(super) fn shapes(&self, form: Form) -> impl Iterator<Item = &Shape> {
        let shapes = self.shapes.get_or_init(|| self.syntax().shapes());
        shapes
            .iter()
            .flatten()
            .filter(move |shape| shape.form == form)
    }

    pub(super) fn in_product(&self, form: Form) -> Vec<&Shape> {
        if self.is_test_file {
            return Vec::new();
        }
        self.shapes(form)
            .filter(|shape| self.is_product(shape.bytes.start))
            .collect()
    }

    pub(super) fn in_tests(&self, form: Form) -> Vec<&Shape> {
        if !self.may_hold_tests() {
            return Vec::new();
        }
        self.shapes(form)
            .filter(|shape| !self.is_product(shape.bytes.start))
            .collect()
    }

    /// The innermost shape of this form that holds `offset`.
    pub(super) fn around(&self, form: Form, offset: usize) -> Option<&Shape> {
        let earlier = self
            .shapes(form)
            .take_while(|shape| shape.bytes.start <= offset);
        earlier.filter(|shape| shape.bytes.contains(&offset)).last()
    }

    pub(super) fn is_product(&self, offset: usize) -> bool {
        if self.is_test_file || !self.may_hold_tests() {
            return !self.is_test_file;
        }
        let tests = self
            .inline_tests
            .get_or_init(|| self.syntax().inline_tests());
        !tests.iter().any(|test| test.contains(&offset))
    }

    pub(super) fn may_hold_tests(&self) -> bool {
        self.is_test_file || Language::of(&self.path).has_inline_tests()
    }

    pub(super) fn may_hold_product(&self) -> bool {
        !self.is_test_file && !self.text.is_empty()
    }

    pub(super) fn outline(&self) -> &Outline {
        self.outline
            .get_or_init(|| match (self.is_test_file, self.may_hold_tests()) {
                (true, _) => self.syntax().outline(),
                (false, true) => self.syntax().inline_outline(),
                (false, false) => Outline::default(),
            })
    }

    pub(super) fn test_at(&self, offset: usize) -> Option<&Block> {
        self.outline()
            .tests
            .iter()
            .find(|test| test.bytes.contains(&offset))
    }

    pub(super) fn code(&self, range: &Range<usize>) -> Code {
        self.syntax().code().slice(range.clone())
    }

    pub(super) fn text_of(&self, range: &Range<usize>) -> &str {
        self.text.get(range.clone()).unwrap_or_default()
    }

    /// Whether the product's part of this file has a function of this name.
    pub(super) fn defines(&self, name: &str) -> bool {
        self.text.contains(name)
            && self
                .in_product(Form::Function)
                .iter()
                .any(|function| self.text_of(&function.name) == name)
    }
}

pub(super) struct Changed<'a> {
    pub change: &'a FileChange,
    pub old: Version,
    pub new: Version,
}

pub(super) struct Files<'a> {
    pub change: &'a Change,
    /// The changed files of source and tests.
    pub changed: Vec<Changed<'a>>,
    evidence: Option<&'a Evidence>,
    roles: Roles<'a>,
    oversized: Vec<&'a str>,
    /// `None` if there is more than is searched.
    unchanged: OnceCell<Result<Option<Vec<Version>>>>,
    new_tests: OnceCell<Vec<(usize, usize)>>,
}

impl<'a> Files<'a> {
    pub(super) fn of(input: &'a CheckInput) -> Result<Self> {
        let mut files = Self {
            change: &input.change,
            changed: Vec::new(),
            evidence: input.evidence.as_ref(),
            roles: Roles::new(&input.policy.tests),
            oversized: Vec::new(),
            unchanged: OnceCell::new(),
            new_tests: OnceCell::new(),
        };
        for change in &input.change.files {
            if change
                .paths()
                .all(|path| files.roles.of_code(path).is_none())
            {
                continue;
            }
            let (Some(old), Some(new)) = (
                files.text(change.old.as_ref())?,
                files.text(change.new.as_ref())?,
            ) else {
                files.oversized.push(change.path());
                continue;
            };
            // Only the base can say that a file is generated; on the head, that is a claim.
            let top = &old[..old.floor_char_boundary(1000)];
            if !regex!(r"@generated|DO NOT EDIT").is_match(top) {
                let old = files.version(change.old.as_ref().map_or("", |old| &old.path), old);
                let new = files.version(change.new.as_ref().map_or("", |new| &new.path), new);
                files.changed.push(Changed { change, old, new });
            }
        }
        Ok(files)
    }

    /// Whether the proof saw this new test of the file at `path` run and pass.
    pub(super) fn has_passed(&self, path: &str, test: &Block) -> bool {
        let runs = self.evidence.and_then(|evidence| evidence.tests.as_ref());
        let mut suites = runs.iter().flat_map(|runs| &runs.stacks);
        suites.any(|suite| matches!(suite.new_passing.get(path), Some(lines) if lines.contains(&test.line)))
    }

    /// Empty where there is no file, and `None` for one that is too large.
    pub(super) fn text(&self, entry: Option<&Entry>) -> Result<Option<String>> {
        let Some(entry) = entry.filter(|entry| entry.is_file()) else {
            return Ok(Some(String::new()));
        };
        let repo = &self.change.repo;
        if repo.blob_size(&entry.path, entry.id)? > MAX_DIFF_FILE {
            return Ok(None);
        }
        Ok(Some(decoded(&repo.blob(
            &entry.path,
            entry.id,
            MAX_DIFF_FILE,
        )?)))
    }

    fn version(&self, path: &str, text: String) -> Version {
        match self.roles.of_code(path) {
            Some(role) => Version {
                path: path.to_owned(),
                text,
                is_test_file: role != Role::Source,
                ..Version::default()
            },
            None => Version::default(),
        }
    }

    /// All source and tests on the head. The unchanged files are read only when this is first asked.
    pub(super) fn head(&self) -> impl Iterator<Item = &Version> {
        let changed = self.changed.iter().map(|file| &file.new);
        let unchanged =
            std::iter::once_with(|| self.unchanged.get_or_init(|| self.read_unchanged()));
        // [`Self::unread`] reports a failure here.
        changed.chain(unchanged.flatten().flatten().flatten())
    }

    fn read_unchanged(&self) -> Result<Option<Vec<Version>>> {
        let changed: HashSet<_> = self.change.paths().collect();
        let (mut versions, mut size) = (Vec::new(), 0);
        for path in self.change.after.walk("")? {
            if changed.contains(path.as_str()) || self.roles.of_code(&path).is_none() {
                continue;
            }
            let bytes = self
                .change
                .after
                .bytes(&path, MAX_SEARCHED)?
                .unwrap_or_default();
            size += bytes.len();
            if size > MAX_SEARCHED {
                return Ok(None);
            }
            versions.push(self.version(&path, decoded(&bytes)));
        }
        Ok(Some(versions))
    }

    /// The tests whose name is new to their file, and that were not moved or renamed.
    pub(super) fn new_tests(&self) -> impl Iterator<Item = (&Changed<'a>, &Block)> {
        let places = self.new_tests.get_or_init(|| self.find_new_tests());
        places.iter().map(|&(file, test)| {
            (
                &self.changed[file],
                &self.changed[file].new.outline().tests[test],
            )
        })
    }

    fn find_new_tests(&self) -> Vec<(usize, usize)> {
        let old_tests = self
            .changed
            .iter()
            .flat_map(|file| &file.old.outline().tests);
        let old_bodies: HashSet<_> = old_tests.map(|test| &test.body).collect();
        let mut places = Vec::new();
        for (place, file) in self.changed.iter().enumerate() {
            let old_names: HashSet<_> = file
                .old
                .outline()
                .tests
                .iter()
                .map(|test| &test.name)
                .collect();
            for (number, test) in file.new.outline().tests.iter().enumerate() {
                if !old_names.contains(&test.name) && !old_bodies.contains(&test.body) {
                    places.push((place, number));
                }
            }
        }
        places
    }

    /// What should have been read and was not, in sentences.
    pub(super) fn unread(&self) -> Result<Vec<String>> {
        let mut sentences = Vec::new();
        for path in &self.oversized {
            sentences.push(format!(
                "`{path}` was not read for shortcuts: it is larger than {} MiB.",
                MAX_DIFF_FILE >> 20
            ));
        }
        for file in &self.changed {
            if let Some(Err(error)) = file.new.shapes.get() {
                sentences.push(format!(
                    "`{}` was not read for shortcuts: {error}.",
                    file.new.path
                ));
            }
        }
        match self.unchanged.get() {
            Some(Err(error)) => return Err(anyhow!("{error:#}")),
            Some(Ok(None)) => sentences.push(format!(
                "Only the changed files were searched for tests and callers, since the others hold more than {} MiB of code.",
                MAX_SEARCHED >> 20
            )),
            Some(Ok(Some(_))) | None => {}
        }
        Ok(sentences)
    }
}

fn decoded(bytes: &[u8]) -> String {
    input::decode(bytes)
        .replace("\r\n", "\n")
        .replace('\r', "\n")
}

/// Whether the file is somebody else's, a build's output, or a test's data.
pub(super) fn is_foreign(path: &str) -> bool {
    regex!(r"(^|/)(node_modules|vendor|third_party|dist|testdata|_*fixtures?_*)/|\.min\.js$")
        .is_match(path)
}

/// What a file is to its stack or, where no stack has a say, to a stack of its language.
struct Roles<'a> {
    config: &'a TestConfig,
    defaults: HashMap<&'static str, OnceCell<Option<Stack>>>,
}

impl<'a> Roles<'a> {
    fn new(config: &'a TestConfig) -> Self {
        let defaults = LANGUAGES
            .iter()
            .map(|language| (language.name, OnceCell::new()));
        Self {
            config,
            defaults: defaults.collect(),
        }
    }

    /// `None` for what is neither source nor tests.
    fn of_code(&self, path: &str) -> Option<Role> {
        let language = Language::of(path);
        if !language.has_grammar() || is_foreign(path) {
            return None;
        }
        let role = match self.config.role(path) {
            Role::Other => {
                let stack = self
                    .defaults
                    .get(language.name)?
                    .get_or_init(|| default_stack(language));
                stack.as_ref()?.role(path)
            }
            role => role,
        };
        matches!(role, Role::Source | Role::Test | Role::Runner).then_some(role)
    }
}

fn default_stack(language: &Language) -> Option<Stack> {
    let binding = yoke_lang::preset(language.name).unwrap_or_else(|| Binding {
        test_command: "true".into(),
        ..yoke_lang::any_language()
    });
    // These patterns are fixed, and the corpus has a case in each language.
    Stack::new("", "", binding, &KnownLanguages).ok()
}
