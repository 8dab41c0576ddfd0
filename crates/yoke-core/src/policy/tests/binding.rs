//! ForgePlan's `stack.json`, and the binding that each known language starts from.

use crate::input;
use serde::{Deserialize, Serialize};

pub const LANGUAGES: [&str; 8] = [
    "python",
    "rust",
    "go",
    "typescript",
    "javascript",
    "php",
    "ruby",
    "java",
];

/// Where `stack.json` is, from the repository's root.
pub fn binding_path() -> String {
    let moved = input::variable_value("FORGEPLAN_TDD_DIR")
        .and_then(|folder| super::inside_repository(&folder));
    format!(
        "{}/stack.json",
        moved
            .filter(|folder| !folder.is_empty())
            .as_deref()
            .unwrap_or(".forgeplan/tdd")
    )
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Binding {
    pub language: String,
    pub test_command: String,
    pub test_file_glob: String,
    pub source_file_glob: String,
    pub red_confirm: String,
    pub lint_command: String,
}

pub(super) const RUST_TESTS: &str = "tests/*.rs|*/tests/*.rs|tests.rs|test.rs|*_test.rs|*_tests.rs";
const SCRIPT_TESTS: &str =
    "*.test.*|*.spec.*|__tests__/*|*/__tests__/*|test/*|tests/*|test.js|test.mjs|test.ts";
const SCRIPT_SOURCES: &str = "*.ts|*.tsx|*.mts|*.cts|*.js|*.jsx|*.mjs|*.cjs|*.vue|*.svelte";

impl Binding {
    /// Every pattern is in lower case, since ForgePlan matches it against a lower-cased path.
    pub fn preset(language: &str) -> Option<Self> {
        let language = language.trim().to_lowercase();
        let [command, tests, sources, red, lint] = match language.as_str() {
            "python" => {
                let tests =
                    "test_*.py|*_test.py|tests.py|conftest.py|tests/*.py|*/tests/*.py|test/*.py";
                ["pytest -q", tests, "*.py", "FAILED", "ruff check ."]
            }
            "rust" => [
                "cargo test",
                RUST_TESTS,
                "*.rs",
                "test result: FAILED",
                "cargo clippy",
            ],
            "go" => [
                "go test ./...",
                "*_test.go",
                "*.go",
                "--- FAIL:",
                "go vet ./...",
            ],
            "typescript" | "javascript" => {
                ["npm test", SCRIPT_TESTS, SCRIPT_SOURCES, "FAIL", "eslint ."]
            }
            "php" => [
                "vendor/bin/phpunit",
                "tests/*|test/*|*/tests/*",
                "*.php",
                "FAILURES!",
                "vendor/bin/phpcs",
            ],
            "ruby" => [
                "bundle exec rspec",
                "*_spec.rb|*_test.rb|spec/*|test/*",
                "*.rb",
                "Failures:",
                "rubocop",
            ],
            "java" => [
                "mvn -q test",
                "src/test/*|*/src/test/*",
                "*.java|*.kt",
                "<<< FAILURE!",
                "",
            ],
            _ => return None,
        };
        Some(Self {
            language,
            test_command: command.into(),
            test_file_glob: tests.into(),
            source_file_glob: sources.into(),
            red_confirm: red.into(),
            lint_command: lint.into(),
        })
    }

    /// Each key with its value, in the file's order.
    pub fn fields(&mut self) -> [(&'static str, &mut String); 6] {
        [
            ("language", &mut self.language),
            ("test_command", &mut self.test_command),
            ("test_file_glob", &mut self.test_file_glob),
            ("source_file_glob", &mut self.source_file_glob),
            ("red_confirm", &mut self.red_confirm),
            ("lint_command", &mut self.lint_command),
        ]
    }
}
