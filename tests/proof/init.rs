//! `yoke tdd init`.

use crate::support::STACK;
use serde_json::Value;
use yoke_testkit::{Ran, Scratch, yoke};

fn init(repo: &Scratch, flags: &[&str]) -> Ran {
    yoke!(repo).run(&[&["tdd", "init"], flags].concat())
}

fn written(repo: &Scratch) -> Value {
    serde_json::from_str(&repo.read(STACK)).unwrap()
}

#[test]
fn each_stack_and_package_manager_is_detected() {
    let vitest = ("package.json", r#"{"devDependencies": {"vitest": "3"}}"#);
    let jest = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
    let linted = (
        "package.json",
        r#"{"scripts": {"test": "eslint . && jest"}}"#,
    );
    let python = ("pyproject.toml", "");
    let projects: [(&[_], &str, &str); 16] = [
        (&[python], "python", "pytest -q"),
        (&[python, ("uv.lock", "")], "python", "uv run pytest -q"),
        (
            &[python, ("poetry.lock", ""), vitest],
            "python",
            "poetry run pytest -q",
        ),
        (&[("Cargo.toml", "[package]")], "rust", "cargo test"),
        (
            &[("Cargo.toml", "[workspace]")],
            "rust",
            "cargo test --workspace",
        ),
        (&[("go.mod", "")], "go", "go test ./..."),
        (
            &[vitest, ("pnpm-lock.yaml", "")],
            "typescript",
            "pnpm exec vitest run",
        ),
        (
            &[jest, ("yarn.lock", ""), ("index.js", "")],
            "javascript",
            "yarn jest --ci",
        ),
        (&[linted, ("tsconfig.json", "{}")], "typescript", "npm test"),
        (
            &[
                ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
                ("bun.lock", ""),
            ],
            "javascript",
            "bun run test",
        ),
        (&[("composer.json", "{}")], "php", "vendor/bin/phpunit"),
        (&[("Gemfile", "gem 'rspec'")], "ruby", "bundle exec rspec"),
        (
            &[("Gemfile", ""), ("test/a_test.rb", "")],
            "ruby",
            "bundle exec rake test",
        ),
        (&[("pom.xml", "")], "java", "mvn -q test"),
        (&[("build.gradle", "")], "java", "gradle test"),
        (
            &[("build.gradle.kts", ""), ("gradlew", "")],
            "java",
            "./gradlew test",
        ),
    ];
    for (files, language, command) in projects {
        let repo = Scratch::with(files);
        init(&repo, &["--yes"]).exits(0).says(command);
        let binding = written(&repo);
        assert_eq!(
            [&binding["language"], &binding["test_command"]],
            [language, command],
            "{files:?}"
        );
        assert_eq!(binding.as_object().unwrap().len(), 6);
    }
}

#[test]
fn nothing_is_written_without_a_yes() {
    let repo = Scratch::with(&[("go.mod", "")]);
    init(&repo, &[])
        .exits(2)
        .says("go test ./...")
        .says("--yes");
    assert!(!repo.path().join(STACK).exists());
}

#[test]
fn an_unknown_stack_is_not_guessed() {
    let repo = Scratch::with(&[("build.zig", "")]);
    init(&repo, &["--yes"]).exits(2).says("--test-command");
    init(&repo, &["--yes", "--language", "zig"]).exits(2);
    let globs = ["--test-files", "test/*", "--source-files", "*.zig"];
    init(
        &repo,
        &[
            &[
                "--yes",
                "--language",
                "zig",
                "--test-command",
                "zig build test",
            ],
            &globs[..],
        ]
        .concat(),
    )
    .exits(0);
    init(&repo, &[]).exits(0).says("up to date");
}

#[test]
fn a_decision_record_wins_and_drift_from_it_is_reported() {
    let repo = Scratch::with(&[("pyproject.toml", ""), ("go.mod", "")]);
    init(&repo, &["--yes"]).exits(0).says("Also found go.mod");
    repo.write(
        "docs/adr/002.md",
        "# ADR-002: Stack: Go\n\n- test_command: `go test -race ./...`\n",
    );
    repo.write("docs/adr/003.md", "# Stack: Ruby\n\nStatus: rejected\n");
    init(&repo, &["--yes"])
        .exits(0)
        .says("Drift")
        .says("docs/adr/002.md")
        .says("(was: pytest -q)");
    assert_eq!(written(&repo)["test_command"], "go test -race ./...");
    init(&repo, &[]).exits(0).never_says("Drift");
}

#[test]
fn a_second_run_keeps_unknown_keys_and_line_ends() {
    let repo = Scratch::with(&[
        ("go.mod", ""),
        (
            STACK,
            "\u{feff}{\r\n\"language\": \"go\",\r\n\"owner\": \"ada\"}\r\n",
        ),
    ]);
    init(&repo, &["--yes"]).exits(0);
    let text = repo.read(STACK);
    assert!(
        text.contains("\"owner\": \"ada\",\r\n") && text.contains("go test"),
        "{text}"
    );
}

#[test]
fn a_damaged_file_is_named_and_left_alone() {
    let repo = Scratch::with(&[("go.mod", ""), (STACK, "{\n\"language\": 3}")]);
    init(&repo, &["--yes"]).exits(2).says("stack.json:2");
    assert_eq!(repo.read(STACK), "{\n\"language\": 3}");
}
