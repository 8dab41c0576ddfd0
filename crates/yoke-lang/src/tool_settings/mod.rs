//! The settings of compilers, linters, coverage tools and installers, by what the languages list.

mod read;

use crate::files::Patterns;
use crate::language::LANGUAGES;
use regex::bytes::{Regex, RegexBuilder};
use std::sync::LazyLock;

pub use read::{Setting, read};

/// Which change of a setting makes its tool let more through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Looser {
    /// The number falls, or goes.
    Lower,
    Higher,
    /// It becomes false, or was true and goes.
    Off,
    On,
    /// The list gains an item.
    Grows,
    Shrinks,
    /// It moves from `error` towards `off`.
    Level,
}

/// Whether a file of this name may hold such settings.
pub fn holds_settings(path: &str) -> bool {
    static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
        Patterns::new(
            LANGUAGES
                .iter()
                .flat_map(|language| language.tools.files)
                .copied(),
        )
    });
    PATTERNS.position(path).is_some()
}

/// Whether an installer runs a file of this name when it is beside a manifest.
pub fn is_install_script(path: &str) -> bool {
    static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
        Patterns::new(
            LANGUAGES
                .iter()
                .flat_map(|language| language.tools.install_scripts)
                .copied(),
        )
    });
    PATTERNS.position(path).is_some()
}

/// The patterns are ASCII, and compile several times faster without Unicode.
fn compile(pattern: &str) -> Regex {
    let mut builder = RegexBuilder::new(pattern);
    builder.ignore_whitespace(true).unicode(false);
    builder.build().expect("fixed patterns")
}

impl Setting {
    /// Whether mypy's `strict` switches this option on too. Its overrides all have one key, and so cannot
    /// be told apart.
    pub fn is_implied_by_strict(&self) -> bool {
        let option = lazy_regex::regex!(
            r"(?x) mypy\.( strict-equality | no-implicit-reexport | check-untyped-defs | disallow-any-generics
            | disallow-(untyped|incomplete|subclassing)-[a-z]+ | warn-(redundant-casts|unused-[a-z]+|return-any) )$"
        );
        option.is_match(&self.key)
    }

    /// Each way in which a change of this setting is looser; none if it is not about strictness.
    pub fn looser_when(&self) -> Vec<Looser> {
        static TABLE: LazyLock<Vec<(Looser, Regex)>> = LazyLock::new(|| {
            let rows = LANGUAGES
                .iter()
                .flat_map(|language| language.tools.strictness);
            rows.map(|(way, pattern)| (*way, compile(pattern)))
                .collect()
        });
        let rows = TABLE
            .iter()
            .filter(|(_, pattern)| pattern.is_match(self.key.as_bytes()));
        rows.map(|(way, _)| *way).collect()
    }

    /// Whether it names code that runs at installation.
    pub fn is_install_hook(&self) -> bool {
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
            let hooks = LANGUAGES
                .iter()
                .flat_map(|language| language.tools.install_hooks);
            compile(&hooks.copied().collect::<Vec<_>>().join("|"))
        });
        PATTERN.is_match(self.key.as_bytes())
    }
}
