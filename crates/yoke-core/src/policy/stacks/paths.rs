//! What a file is to the proof, by its path.

use super::binding::Binding;
use crate::change::Snapshot;
use crate::input::InputError;
use crate::policy::globs::normalize;
use anyhow::Result;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use lazy_regex::regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Tests, and their helpers, fixtures and snapshots.
    Test,
    /// Settings or a script that only the test runner reads.
    Runner,
    /// Names dependencies or the build, and may hold the runner's settings as well.
    Manifest,
    Source,
    /// Documentation and Yoke's own files: a change here runs nothing.
    Inert,
    Other,
}

/// What the policy has to know of programming languages. This crate names none: `yoke-lang` has the table.
pub trait Languages: std::fmt::Debug + Sync {
    /// The values of the `language` setting.
    fn names(&self) -> Vec<&'static str>;
    /// The binding that a stack of this language starts from.
    fn preset(&self, language: &str) -> Option<Binding>;
    /// The command that takes the preset's place where `folder` is a member of a workspace.
    fn member_test_command(
        &self,
        language: &str,
        files: &Snapshot,
        folder: &str,
    ) -> Result<Option<&'static str>>;
    /// `patterns`, with those of ForgePlan's defaults replaced that pick the wrong files.
    fn correct_test_patterns(&self, patterns: &str) -> String;
    /// The role that a file has by its name alone, whatever a stack's patterns say.
    fn role_by_name(&self, path: &str) -> Option<Role>;
    /// Whether the file is code that is not the product, such as a tool's settings.
    fn is_not_product(&self, path: &str) -> bool;
    /// Whether the file has the name of a build script, which a module may have too.
    fn may_be_build_script(&self, path: &str) -> bool;
    fn is_build_script(&self, files: &Snapshot, path: &str) -> Result<bool>;
}

#[derive(Clone, Debug)]
pub(super) struct Patterns {
    languages: &'static dyn Languages,
    tests: ShellPatterns,
    sources: ShellPatterns,
    /// The words of the test command, among them the files that it names, such as `./run-tests.sh`.
    scripts: Vec<String>,
}

impl Patterns {
    pub(super) fn new(
        file: &str,
        binding: &Binding,
        languages: &'static dyn Languages,
    ) -> Result<Self, InputError> {
        let tests = languages.correct_test_patterns(&binding.test_file_glob);
        let scripts = binding
            .test_command
            .split(|c: char| c.is_whitespace() || "'\";&|=".contains(c))
            .map(|word| word.trim_start_matches("./").to_owned());
        Ok(Self {
            languages,
            tests: ShellPatterns::new(file, &tests)?,
            sources: ShellPatterns::new(file, &binding.source_file_glob)?,
            scripts: scripts.collect(),
        })
    }

    /// `path` starts at the stack's folder. With no files to look at, a build script's name is taken at
    /// its word only in that folder itself.
    pub(super) fn role(&self, path: &str) -> Role {
        let is_build_script = self.languages.may_be_build_script(path)
            && (!path.contains('/') || !self.sources.matches(path));
        self.role_given(path, is_build_script)
    }

    /// The same for the file at `whole_path` in `files`, which show whether it is a build script.
    pub(super) fn role_in(&self, files: &Snapshot, whole_path: &str, path: &str) -> Result<Role> {
        if self.languages.may_be_build_script(path) && self.sources.matches(path) {
            let is_build_script = self.languages.is_build_script(files, whole_path)?;
            return Ok(self.role_given(path, is_build_script));
        }
        Ok(self.role(path))
    }

    fn role_given(&self, path: &str, is_build_script: bool) -> Role {
        let by_name = self.languages.role_by_name(path);
        if by_name == Some(Role::Runner) {
            return Role::Runner;
        }
        let lower = path.to_lowercase();
        let is_test_data = is_test_data(&lower);
        // A package of its own under `tests/` still needs the dependencies that it names. A fixture does not.
        if (is_build_script || by_name == Some(Role::Manifest))
            && !is_test_data
            && !lower.contains("testdata/")
        {
            return Role::Manifest;
        }
        let is_source = self.sources.matches(path);
        if self.tests.matches(path)
            || by_name == Some(Role::Test)
            || is_test_material(&lower)
            || (is_test_data && !is_source)
        {
            Role::Test
        } else if self.scripts.iter().any(|script| script == path) {
            Role::Runner
        } else if is_source && !is_beside_product(&lower) && !self.languages.is_not_product(path) {
            Role::Source
        } else if is_inert(&lower) {
            Role::Inert
        } else {
            Role::Other
        }
    }
}

// The functions below take a path in lower case.

/// Folders and files that are nothing but test material, whatever the stack's patterns say.
fn is_test_material(path: &str) -> bool {
    regex!(r"(^|/)(tests|testdata)/|(^|/)test[_-]?(utils?|helpers?|support)(/|\.[a-z0-9_]+$)")
        .is_match(path)
}

/// Folders whose data is test material, though code in them may be the product.
fn is_test_data(path: &str) -> bool {
    regex!(r"^(test|spec)/|(^|/)(_*fixtures_*|snapshots|golden|test[_-]data)/|\.golden$")
        .is_match(path)
}

/// Folders whose code is not the product: samples, benchmarks, vendored code, workflows' scripts.
fn is_beside_product(path: &str) -> bool {
    regex!(r"^(docs?|examples?|bench(es|marks?)?|fuzz|vendor|\.github)/").is_match(path)
}

fn is_inert(path: &str) -> bool {
    let own_folder = regex!(r"^\.(cloverleaf|yoke|forgeplan|github)/");
    let notice = regex!(
        r"(^|/)(licen[cs]e[a-z0-9_-]*|copying|notice|authors|codeowners|changelog|readme|\.gitignore|\.editorconfig)(\.txt)?$"
    );
    let document = regex!(r"\.(md|markdown|rst|adoc|png|jpe?g|gif|svg|ico|pdf)$");
    own_folder.is_match(path)
        || notice.is_match(path)
        || (document.is_match(path) && is_documentation_place(path))
}

/// Whether the file is at the root or in a documentation folder. Anywhere else the product may read it,
/// as a prompt, a template or an icon.
fn is_documentation_place(path: &str) -> bool {
    let Some((folders, _)) = path.rsplit_once('/') else {
        return true;
    };
    for folder in folders.split('/') {
        match folder {
            "doc" | "docs" | "documentation" | ".changeset" | "changelog.d" => return true,
            // A folder of that name among the source is a part of the product.
            "src" | "lib" | "app" => return false,
            _ => {}
        }
    }
    false
}

/// ForgePlan's patterns: those of a shell `case`, joined by `|`. One with a `/` is matched against
/// the path, any other against the file's name.
#[derive(Clone, Debug)]
struct ShellPatterns {
    paths: GlobSet,
    names: GlobSet,
}

impl ShellPatterns {
    fn new(file: &str, joined: &str) -> Result<Self, InputError> {
        // The whole is checked too, since `|` would cut `@(a|b)` in two.
        for pattern in joined.split('|').chain([joined]).map(str::trim) {
            if !pattern.is_empty() {
                normalize(file, pattern)?;
            }
        }
        Self::build(joined)
            .map_err(|error| InputError::new(file, None, format!("{error}; correct the pattern")))
    }

    fn build(joined: &str) -> Result<Self, globset::Error> {
        let (mut paths, mut names) = (GlobSetBuilder::new(), GlobSetBuilder::new());
        for pattern in joined.split('|').map(str::trim) {
            if pattern.is_empty() {
                continue;
            }
            // `dir/`, `/dir/**` and `./dir/**` all mean what is in the folder.
            let mut glob = pattern
                .trim_start_matches("./")
                .trim_start_matches('/')
                .to_owned();
            if pattern.ends_with('/') {
                glob.push('*');
            }
            // A capital is meant: `*Test.java` must match `FooTest.java`, and not `Latest.java`.
            let any_case = !pattern.contains(char::is_uppercase);
            let glob = GlobBuilder::new(&glob).case_insensitive(any_case).build()?;
            if pattern.contains('/') {
                paths.add(glob);
            } else {
                names.add(glob);
            }
        }
        Ok(Self {
            paths: paths.build()?,
            names: names.build()?,
        })
    }

    fn matches(&self, path: &str) -> bool {
        let name = path.rsplit_once('/').map_or(path, |(_, name)| name);
        self.paths.is_match(path) || self.names.is_match(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_is_inert_only_at_the_root_and_in_documentation_folders() {
        let inert = [
            "readme.md",
            "logo.png",
            "docs/guide/start.rst",
            "packages/a/docs/api.md",
            "packages/a/license",
        ];
        for path in inert {
            assert!(is_inert(path), "{path}");
        }
        let read = [
            "shop/prompt.md",
            "shop/mail.rst",
            "shop/icon.svg",
            "src/docs/help.md",
            "docs/conf.toml",
        ];
        for path in read {
            assert!(!is_inert(path), "{path}");
        }
    }

    #[test]
    fn a_pattern_that_would_match_nothing_is_refused() {
        for joined in ["*.py|!gen/*", "src\\*.py", "*.@(js|ts)", "../*.py"] {
            assert!(ShellPatterns::new("", joined).is_err(), "{joined}");
        }
        assert!(ShellPatterns::new("", "app/(shop)/*|*.js|").is_ok());
    }

    #[test]
    fn each_spelling_of_a_folder_matches_what_is_in_it() {
        for pattern in ["checks/", "/checks/**", "./checks/**", "checks/*"] {
            let patterns = ShellPatterns::build(pattern).unwrap();
            assert!(patterns.matches("checks/deep/a.py"), "{pattern}");
            assert!(!patterns.matches("shop/checks/a.py"), "{pattern}");
        }
    }
}
