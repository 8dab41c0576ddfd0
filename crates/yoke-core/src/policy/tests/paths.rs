//! What a file is to the proof, by its path.

use super::binding::{Binding, RUST_TESTS};
use crate::input::InputError;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use regex::Regex;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Tests, and their helpers, fixtures and snapshots.
    Test,
    /// Settings or a script that only the test runner reads.
    Runner,
    /// Names dependencies or the build, and may hold the runner's settings as well.
    Manifest,
    Source,
    /// Prose, pictures and Yoke's own files: a change here runs nothing.
    Inert,
    Other,
}

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?ix){source}")).expect("a fixed pattern")
}

static RUNNER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(^|/)( conftest\.py | \.?pytest\.(ini|toml) | (site|user)customize\.py | \.coveragerc | \.gitattributes
        | (jest|vitest|karma|ava)\.(config|conf|setup|workspace)(\.\w+)+ | setupTests\.\w+ | \.mocharc\.\w+
        | \.rspec | phpunit(\.dist)?\.xml(\.dist)? | nextest\.toml | \.cargo/config(\.toml)?
        | \.mvn/maven\.config | junit-platform\.properties )$",
    )
});
static MANIFEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(^|/)( pyproject\.toml | setup\.(py|cfg) | tox\.ini | noxfile\.py | requirements[\w.-]*\.txt | Pipfile
        | Cargo\.toml | go\.(mod|sum|work) | package(-lock)?\.json | pnpm-lock\.yaml | [\w.-]+\.lockb?
        | composer\.json | Gemfile | [\w.-]+\.gemspec | Rakefile | pom\.xml | (build|settings)\.gradle(\.kts)?
        | (GNU)?Makefile | justfile | vite\.config\.\w+ )$",
    )
});
static INERT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\.(cloverleaf|yoke|forgeplan|github)/ | \.(md|markdown|rst|adoc|png|jpe?g|gif|svg|ico|pdf)$
        | (^|/)(LICEN[CS]E[\w-]*|COPYING|NOTICE|AUTHORS|CODEOWNERS|CHANGELOG|README|\.gitignore|\.editorconfig)(\.txt)?$",
    )
});
/// Folders and files that are nothing but test material, whatever the globs say.
static TEST_ONLY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(^|/)(tests|__tests__|__mocks__|__snapshots__|testdata|src/test)/ | \.(snap|ambr)$ | (?-i:[a-z]Test\.php$)
        | (^|/)test[_-]?(utils?|helpers?|support)(/|\.\w+$)",
    )
});
/// Folders whose data is test material, though code in them may be the product.
static TEST_DATA: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(test|spec)/ | (^|/)(_*fixtures_*|snapshots|golden|test[_-]data)/ | \.golden$")
});
/// Code that is not the product: samples, benchmarks, tools' settings, type declarations, vendored code.
static BESIDE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(docs?|examples?|bench(es|marks?)?|fuzz|vendor)/ | (^|/)(examples|benches)/[^/]+\.rs$ | \.(d|test-d)\.[cm]?ts$
        | ^[\w.-]+\.config\.[cm]?[jt]s$ | (^|/)\.[\w-]+rc\.[cm]?js$",
    )
});

#[derive(Clone, Debug)]
pub(super) struct Patterns {
    tests: Shell,
    sources: Shell,
    /// The files that the test command names, such as `./run-tests.sh`.
    scripts: Vec<String>,
}

impl Patterns {
    pub(super) fn new(file: &str, binding: &Binding) -> Result<Self, InputError> {
        // ForgePlan's default for Rust takes `latest.rs` for a test, and misses `src/tests.rs`.
        let tests = binding
            .test_file_glob
            .replace("src/**/*test*.rs", RUST_TESTS);
        let words = binding
            .test_command
            .split(|c: char| c.is_whitespace() || "'\";&|=".contains(c));
        Ok(Self {
            tests: Shell::new(file, &tests)?,
            sources: Shell::new(file, &binding.source_file_glob)?,
            scripts: words
                .map(|word| word.trim_start_matches("./").to_owned())
                .collect(),
        })
    }

    pub(super) fn role(&self, path: &str) -> Role {
        let source = self.sources.matches(path);
        // A package of its own under `tests/`, or beside them, still needs the dependencies that it names.
        if RUNNER.is_match(path) {
            Role::Runner
        } else if MANIFEST.is_match(path)
            && !TEST_DATA.is_match(path)
            && !path.contains("testdata/")
        {
            Role::Manifest
        } else if self.tests.matches(path)
            || TEST_ONLY.is_match(path)
            || (!source && TEST_DATA.is_match(path))
        {
            Role::Test
        } else if self.scripts.iter().any(|script| script == path) {
            Role::Runner
        } else if source && !BESIDE.is_match(path) && !path.starts_with(".github/") {
            Role::Source
        } else if INERT.is_match(path) {
            Role::Inert
        } else {
            Role::Other
        }
    }
}

/// ForgePlan's patterns: those of a shell `case`, joined by `|`. One with a `/` is matched against
/// the path, any other against the file's name.
#[derive(Clone, Debug)]
struct Shell {
    paths: GlobSet,
    names: GlobSet,
}

impl Shell {
    fn new(file: &str, joined: &str) -> Result<Self, InputError> {
        let refuse = |error: globset::Error| {
            InputError::new(file, None, format!("{error}; correct the pattern"))
        };
        let (mut paths, mut names) = (GlobSetBuilder::new(), GlobSetBuilder::new());
        for pattern in joined
            .split('|')
            .map(str::trim)
            .filter(|pattern| !pattern.is_empty())
        {
            // A capital is meant: `*Test.java` must match `FooTest.java`, and not `Latest.java`.
            let any_case = !pattern.contains(char::is_uppercase);
            let glob = GlobBuilder::new(pattern.trim_start_matches("./"))
                .case_insensitive(any_case)
                .build();
            if pattern.contains('/') {
                &mut paths
            } else {
                &mut names
            }
            .add(glob.map_err(refuse)?);
        }
        Ok(Self {
            paths: paths.build().map_err(refuse)?,
            names: names.build().map_err(refuse)?,
        })
    }

    fn matches(&self, path: &str) -> bool {
        self.paths.is_match(path) || self.names.is_match(path.rsplit('/').next().unwrap_or(path))
    }
}
