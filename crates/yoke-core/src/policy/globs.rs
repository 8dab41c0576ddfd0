//! The one glob dialect of settings files: whole paths, `*` stops at `/`, and `**/` may match nothing.

use crate::input::InputError;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

#[derive(Clone, Debug, Default)]
pub struct Globs(GlobSet);

impl Globs {
    /// `file` is where the patterns were written, for errors.
    pub fn new(
        file: &str,
        patterns: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, InputError> {
        Self::build(file, patterns, false)
    }

    pub fn ignoring_case(
        file: &str,
        patterns: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, InputError> {
        Self::build(file, patterns, true)
    }

    /// As Cloverleaf and CODEOWNERS read them: braces and brackets stand for themselves, as in `[slug].astro`.
    pub fn literal_brackets(
        file: &str,
        patterns: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, InputError> {
        let escape = |pattern: &str| {
            globset::escape(pattern)
                .replace("[*]", "*")
                .replace("[?]", "?")
        };
        Self::new(
            file,
            patterns.into_iter().map(|pattern| escape(pattern.as_ref())),
        )
    }

    fn build(
        file: &str,
        patterns: impl IntoIterator<Item = impl AsRef<str>>,
        any_case: bool,
    ) -> Result<Self, InputError> {
        let refuse = |error: globset::Error| {
            InputError::new(file, None, format!("{error}; correct the pattern"))
        };
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            set.add(
                GlobBuilder::new(pattern.as_ref())
                    .literal_separator(true)
                    .case_insensitive(any_case)
                    .build()
                    .map_err(refuse)?,
            );
        }
        set.build().map(Self).map_err(refuse)
    }

    pub fn matches(&self, path: &str) -> bool {
        self.0.is_match(path)
    }
}
