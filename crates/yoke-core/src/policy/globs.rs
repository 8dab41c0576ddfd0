//! The one glob dialect of settings files: whole paths, `*` stops at `/`, and `**/` may match nothing.
//!
//! A pattern that silently matched nothing would switch a rule off, so the spellings that people
//! bring from other tools either work or are refused.

use crate::domain::text::clip;
use crate::input::InputError;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

#[derive(Clone, Debug, Default)]
pub struct Globs(GlobSet);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    Plain,
    IgnoringCase,
    LiteralBrackets,
}

impl Globs {
    /// `file` is where the patterns were written, for errors.
    pub fn new(
        file: &str,
        patterns: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, InputError> {
        Self::build(file, patterns, Dialect::Plain)
    }

    pub fn ignoring_case(
        file: &str,
        patterns: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, InputError> {
        Self::build(file, patterns, Dialect::IgnoringCase)
    }

    /// As Cloverleaf reads them: braces and brackets stand for themselves, as in `[slug].astro`.
    pub fn literal_brackets(
        file: &str,
        patterns: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, InputError> {
        Self::build(file, patterns, Dialect::LiteralBrackets)
    }

    fn build(
        file: &str,
        patterns: impl IntoIterator<Item = impl AsRef<str>>,
        dialect: Dialect,
    ) -> Result<Self, InputError> {
        let mut set = GlobSetBuilder::new();
        for written in patterns {
            let written = written.as_ref();
            let mut pattern = normalize(file, written)?;
            if dialect == Dialect::LiteralBrackets {
                pattern = escape_brackets(&pattern);
            }
            let glob = GlobBuilder::new(&pattern)
                .literal_separator(true)
                .backslash_escape(true)
                .case_insensitive(dialect == Dialect::IgnoringCase)
                .build();
            set.add(glob.map_err(|error| invalid(file, &error).caused_by(written))?);
        }
        set.build().map(Self).map_err(|error| invalid(file, &error))
    }

    pub fn matches(&self, path: &str) -> bool {
        self.0.is_match(path)
    }
}

fn invalid(file: &str, error: &globset::Error) -> InputError {
    InputError::new(file, None, format!("{error}; correct the pattern"))
}

/// A bracket that its writer has escaped already is not escaped twice.
fn escape_brackets(pattern: &str) -> String {
    let mut escaped = String::with_capacity(pattern.len());
    let mut after_backslash = false;
    for c in pattern.chars() {
        if matches!(c, '[' | ']' | '{' | '}') && !after_backslash {
            escaped.push('\\');
        }
        after_backslash = c == '\\' && !after_backslash;
        escaped.push(c);
    }
    escaped
}

/// `written` as git spells paths: `./dir/**`, `/dir/**` and `dir/` all become `dir/**`.
pub fn normalize(file: &str, written: &str) -> Result<String, InputError> {
    if let Some(problem) = unsupported(written) {
        let problem = format!("the pattern `{}` {problem}", clip(written, 200));
        return Err(InputError::new(file, None, problem).caused_by(written));
    }
    let mut parts: Vec<_> = written
        .split('/')
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    let names_a_folder = parts.is_empty() || written.ends_with('/');
    if names_a_folder && parts.last() != Some(&"**") {
        parts.push("**");
    }
    Ok(parts.join("/"))
}

/// Why a pattern cannot mean what its writer meant, and what to write instead.
fn unsupported(pattern: &str) -> Option<String> {
    if pattern.trim().is_empty() {
        return Some("is empty; remove it, or write `**` for every file".into());
    }
    if has_pattern_list(pattern) {
        return Some(
            "has a shell's pattern list; write each choice as a pattern of its own".into(),
        );
    }
    if pattern.starts_with('!') {
        return Some(
            "is an exception, which Yoke does not read; list only the paths that should match, such as `dir/part/**`"
                .into(),
        );
    }
    if pattern.starts_with('^') {
        return Some("is a regular expression; write a glob, such as `dir/**/*.ext`".into());
    }
    if has_windows_separator(pattern) {
        let mended = clip(&pattern.replace('\\', "/"), 200);
        return Some(format!("has `\\` between folders; write `{mended}`"));
    }
    if pattern.split('/').any(|part| part == "..") {
        return Some(
            "leaves its folder with `..`; write the path from the top, such as `dir/**`".into(),
        );
    }
    None
}

/// Bash's `@(a|b)` and `!(a)`. A folder such as `(shop)` is an ordinary name.
fn has_pattern_list(pattern: &str) -> bool {
    if pattern.contains("!(") || pattern.contains("@(") {
        return true;
    }
    let Some((_, after_opening)) = pattern.split_once('(') else {
        return false;
    };
    after_opening
        .split_once(')')
        .is_some_and(|(inside, _)| inside.contains('|'))
}

/// A backslash is an escape only before a character that needs one.
fn has_windows_separator(pattern: &str) -> bool {
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        if c == '\\'
            && !chars
                .next()
                .is_some_and(|next| "[]{}()?!#, \\".contains(next))
        {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str, path: &str) -> bool {
        Globs::new("f", [pattern]).unwrap().matches(path)
    }

    #[test]
    fn each_spelling_of_a_folder_matches_what_is_in_it_and_nothing_else() {
        for pattern in [
            "dir/", "/dir/", "./dir/", "dir/**", "/dir/**", "./dir/**", "dir/**/", "dir//**",
        ] {
            assert!(
                matches(pattern, "dir/a") && matches(pattern, "dir/a/b"),
                "{pattern}"
            );
            assert!(
                !matches(pattern, "dirt/a") && !matches(pattern, "x/dir/a"),
                "{pattern}"
            );
            assert!(
                Globs::literal_brackets("f", [pattern])
                    .unwrap()
                    .matches("dir/a/b")
            );
        }
    }

    #[test]
    fn a_pattern_is_for_the_whole_path() {
        assert!(matches("*.md", "a.md") && !matches("*.md", "docs/a.md"));
        assert!(matches("**/*.md", "a.md") && matches("**/*.md", "docs/a.md"));
        assert!(!matches("dir", "dir/a"));
        assert!(matches("app/(shop)/*.{ts,js}", "app/(shop)/a.ts"));
        assert!(matches(r"app/\[id\]/", "app/[id]/page.tsx"));
    }

    #[test]
    fn literal_brackets_stand_for_themselves_escaped_or_not() {
        for pattern in ["app/[id]/*", r"app/\[id\]/*"] {
            let globs = Globs::literal_brackets("f", [pattern]).unwrap();
            assert!(
                globs.matches("app/[id]/a") && !globs.matches("app/i/a"),
                "{pattern}"
            );
        }
    }

    #[test]
    fn a_spelling_that_cannot_be_honoured_is_refused_with_the_right_one() {
        for (pattern, remedy) in [
            ("!dir/live/**", "list only the paths"),
            (r"dir\live\**", "write `dir/live/**`"),
            ("../shared/**", "from the top"),
            ("*.@(js|ts)", "of its own"),
            ("src/!(gen)/**", "of its own"),
            ("^dir/.*$", "write a glob"),
            (" ", "is empty"),
            ("[a", "correct the pattern"),
        ] {
            let error = Globs::new("f", [pattern]).unwrap_err();
            assert!(error.problem.contains(remedy), "{pattern}: {error}");
        }
    }
}
