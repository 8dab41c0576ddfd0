//! The table of languages. A further language is one file here, one query in `queries/`, and one
//! row of [`LANGUAGES`].

mod go;
mod java;
mod javascript;
mod other;
mod php;
mod python;
mod ruby;
mod rust;
mod shell;
mod typescript;

use crate::DependencyFile;
use crate::requirement::Packaging;
use crate::runner::Runner;
use crate::syntax::{Grammar, Lexer, SourceFile, Trait};
use crate::tool_settings::Looser;
use crate::toolchain::Toolchain;
use crate::workspace::Ecosystem;
use anyhow::Result;
use std::ops::Range;
use yoke_core::change::Snapshot;
use yoke_core::policy::stacks::Binding;

/// Where a project shows two languages, the earlier one is the likelier. That is ForgePlan's order.
pub static LANGUAGES: &[&Language] = &[
    &python::PYTHON,
    &rust::RUST,
    &go::GO,
    &typescript::TYPESCRIPT,
    &javascript::JAVASCRIPT,
    &php::PHP,
    &ruby::RUBY,
    &java::JAVA,
    &shell::SHELL,
    &other::C_LIKE,
    &other::UNKNOWN,
];

pub struct Language {
    /// As the `language` setting spells it.
    pub name: &'static str,
    pub extensions: &'static [&'static str],
    /// What a stack of this language starts from.
    pub preset: Option<Preset>,
    pub files: Files,
    pub(crate) tools: Tools,
    /// Its package managers.
    pub(crate) ecosystem: Option<&'static Ecosystem>,
    pub(crate) idioms: Idioms,
    pub(crate) reader: Reader,
    /// For a language whose source files may hold their own tests.
    pub(crate) inline_tests: Option<InlineTests>,
}

pub(crate) enum Reader {
    Grammar(Grammar),
    Lexer(Lexer),
}

/// The defaults of a stack. Patterns are in lower case, since ForgePlan matches a lower-cased path.
pub struct Preset {
    pub test_command: &'static str,
    pub test_files: &'static str,
    pub source_files: &'static str,
    pub red_confirm: &'static str,
    pub lint_command: &'static str,
    /// What else a decision record may call the language.
    pub other_names: &'static [&'static str],
    /// Each is listed by one language. Where a title names two, the earlier one wins.
    pub runners: &'static [&'static Runner],
    /// Fits these defaults to a project that has the given marker, and says how to install it.
    pub(crate) fit: fn(&Snapshot, &str, &mut Binding) -> Result<Toolchain>,
}

/// The files that a language's tools give a meaning to.
///
/// The lists of patterns are globs. One matches in any folder, unless it starts with `/`, and in any
/// case, unless it has a capital.
pub struct Files {
    /// Exact names at a project's root from which ForgePlan tells the language.
    pub markers: &'static [&'static str],
    /// Further such names. They come after every language's `markers`, so as not to change ForgePlan's answer.
    pub weak_markers: &'static [&'static str],
    /// Patterns of the files that list dependencies.
    pub manifests: &'static [&'static str],
    /// Patterns of the files that a package manager writes to pin them.
    pub lock_files: &'static [&'static str],
    /// The manifests and lock files in which a bump of versions can be told from other edits.
    pub(crate) bumpable: &'static [DependencyFile],
    /// Patterns of the files that say how to build, and may hold the runner's settings.
    pub build_files: &'static [&'static str],
    /// Patterns of the build files and build scripts that may name dependencies too.
    pub builds_with_dependencies: &'static [&'static str],
    /// Build files that are written in the language, so that a module may have the same name.
    pub build_scripts: &'static [BuildScript],
    /// Patterns of the files that only a test runner reads.
    pub runner_settings: &'static [&'static str],
    /// Patterns of what is test material whatever a stack's own patterns say.
    pub tests: &'static [&'static str],
    /// Patterns of code that is not the product: samples, tools' settings, type declarations.
    pub not_product: &'static [&'static str],
    /// A pattern in the `stack.json` that ForgePlan writes, which is read as the preset's `test_files`.
    pub(crate) mistaken_test_pattern: Option<&'static str>,
    /// The manifests and build files that hold settings of the runner.
    pub(crate) test_settings: &'static [TestSettings],
}

impl Files {
    const NONE: Self = Self {
        markers: &[],
        weak_markers: &[],
        manifests: &[],
        lock_files: &[],
        bumpable: &[],
        build_files: &[],
        builds_with_dependencies: &[],
        build_scripts: &[],
        runner_settings: &[],
        tests: &[],
        not_product: &[],
        mistaken_test_pattern: None,
        test_settings: &[],
    };
}

/// How to tell a build script below a project's root from a module of the same name.
pub struct BuildScript {
    pub(crate) pattern: &'static str,
    /// With one of these beside it, it is a module.
    pub(crate) module_beside: &'static [&'static str],
    /// Otherwise it is a build script with one of these beside it,
    pub(crate) project_beside: &'static [&'static str],
    /// or if it imports one of these.
    pub(crate) tools: &'static [&'static str],
}

pub(crate) struct TestSettings {
    pub pattern: &'static str,
    /// The new text with the old one's test settings, or `None` if those are the same.
    pub restore: fn(old: &str, new: &str) -> Option<String>,
}

/// Regular expressions, in verbose mode, for single lines. Each is looked for in files of any
/// language, since a workflow, a template or a sister language may hold the same words.
pub(crate) struct Idioms {
    /// What a compiler or a runner says of a name, file or signature that is not there.
    pub lacks_code: &'static [&'static str],
    /// How the commands of linters, formatters and type checkers start.
    pub checkers: &'static [&'static str],
    /// Product code that asks whether a test runner is there.
    pub detects_runner: &'static [&'static str],
    /// A setting or hook that lets a failed or empty run succeed. Matched in any case.
    pub ignores_failures: &'static [&'static str],
    /// Ends the process with success.
    pub exits_with_success: &'static [&'static str],
    /// A check in a documentation example, matched against the trimmed line.
    pub example_check: &'static [&'static str],
    /// Changes something that outlives the test that does it.
    pub changes_global_state: &'static [&'static str],
    /// A whole line that opens a group of tests, and does no more.
    pub opens_group: &'static [&'static str],
    /// Makes a test fail if something is wrong.
    pub can_fail: &'static [&'static str],
    /// The name of a call that only logs.
    pub logs: &'static [&'static str],
    /// Whole words that compute nothing: they return, or spell a constant.
    pub plain_words: &'static [&'static str],
    /// The whole name of a kind of error that takes in nearly all others.
    pub any_error: &'static [&'static str],
    /// The end of the name of an error that only answers a question, such as whether a file is there.
    pub routine_error: &'static [&'static str],
    /// How the line begins in which the language's tools report a syntax error.
    pub syntax_error: &'static [&'static str],
}

impl Idioms {
    const NONE: Self = Self {
        lacks_code: &[],
        checkers: &[],
        detects_runner: &[],
        ignores_failures: &[],
        exits_with_success: &[],
        example_check: &[],
        changes_global_state: &[],
        opens_group: &[],
        can_fail: &[],
        logs: &[],
        plain_words: &[],
        any_error: &[],
        routine_error: &[],
        syntax_error: &[],
    };
}

/// How the language's compilers, linters and installers are set.
///
/// A setting is matched by a regular expression, in verbose mode, against the file's name, a space, and
/// the keys that lead to it, joined by `.`: `pyproject.toml tool.mypy.strict`, or `makefile --strict`.
/// All of that is in lower case, with `-` for `_`.
pub(crate) struct Tools {
    /// Patterns, as in [`Files`], of the files that hold such settings.
    pub files: &'static [&'static str],
    /// The settings that say how strictly code is checked, and which way is looser.
    pub strictness: &'static [(Looser, &'static str)],
    /// The settings that name code to run at installation.
    pub install_hooks: &'static [&'static str],
    /// Patterns of the files that run at installation when they are beside a manifest.
    pub install_scripts: &'static [&'static str],
    pub packaging: Option<&'static Packaging>,
}

impl Tools {
    const NONE: Self = Self {
        files: &[],
        strictness: &[],
        install_hooks: &[],
        install_scripts: &[],
        packaging: None,
    };
}

pub(crate) struct InlineTests {
    /// The parts of a source file that only tests compile, in order.
    pub find: fn(&SourceFile) -> Vec<Range<usize>>,
    pub graft: Graft,
}

/// See [`SourceFile::with_tests_of`].
type Graft = fn(&SourceFile, &SourceFile, &dyn Fn(&str) -> bool) -> Option<String>;

impl Language {
    /// The language of the file at `path`, by its extension.
    pub fn of(path: &str) -> &'static Self {
        let extension = match path.rsplit_once('.') {
            Some((_, extension)) => extension.to_lowercase(),
            None => return Self::unknown(),
        };
        LANGUAGES
            .iter()
            .find(|language| language.extensions.contains(&extension.as_str()))
            .map_or(Self::unknown(), |language| language)
    }

    /// The language that a setting calls `name`.
    pub fn named(name: &str) -> Option<&'static Self> {
        LANGUAGES
            .iter()
            .find(|language| language.name.eq_ignore_ascii_case(name.trim()))
            .copied()
    }

    pub(crate) fn unknown() -> &'static Self {
        &other::UNKNOWN
    }

    /// Whether Yoke can tell code from comments in it. Any other file may just as well be data.
    pub fn is_known(&self) -> bool {
        self != Self::unknown()
    }

    /// Whether its files have a syntax tree.
    pub fn has_grammar(&self) -> bool {
        self.grammar().is_some()
    }

    /// Whether a source file may hold its own tests.
    pub fn has_inline_tests(&self) -> bool {
        self.inline_tests.is_some()
    }

    /// Whether a test is usually a whole script, with nothing in it that has a name.
    pub fn tests_are_scripts(&self) -> bool {
        self.has(Trait::TestsAreScripts)
    }

    /// Whether a plain assignment in a test can change a variable of the code that it tests.
    pub fn has_package_variables(&self) -> bool {
        self.has(Trait::PackageVariables)
    }

    /// Whether writing a class again changes the one that is there.
    pub fn has_open_classes(&self) -> bool {
        self.has(Trait::OpenClasses)
    }

    /// Whether a runner may report a test by another name than the one in its source.
    pub fn has_display_names(&self) -> bool {
        match &self.reader {
            Reader::Grammar(_) => self.has(Trait::DisplayNames),
            // Nothing says that it does not.
            Reader::Lexer(_) => true,
        }
    }

    fn has(&self, wanted: Trait) -> bool {
        self.grammar()
            .is_some_and(|grammar| grammar.traits.contains(&wanted))
    }

    pub(crate) fn grammar(&self) -> Option<&Grammar> {
        match &self.reader {
            Reader::Grammar(grammar) => Some(grammar),
            Reader::Lexer(_) => None,
        }
    }
}

impl PartialEq for Language {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Language {}

impl std::fmt::Debug for Language {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.name)
    }
}
