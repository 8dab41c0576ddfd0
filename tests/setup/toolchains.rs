//! Each toolchain gets its steps, and the real linters accept every workflow.

use crate::support::*;
use std::process::Command;
use yoke_testkit::{Scratch, tool};

const PYPROJECT: &str = "[project]\nname = \"shop\"\noptional-dependencies.test = [\"pytest\"]\n";

/// A project's files, and what its prove workflow must then hold.
const PROJECTS: &[(&[(&str, &str)], &str)] = &[
    (&[], "the toolchain and the dependencies."),
    (
        &[("requirements.txt", ""), ("requirements-dev.txt", "")],
        "pytest -r requirements.txt -r requirements-dev.txt\n",
    ),
    (
        &[("pyproject.toml", PYPROJECT)],
        "pip install pytest -e '.[test]'",
    ),
    (
        &[("pyproject.toml", "[dependency-groups]\ndev = []\n")],
        "pytest --group dev\n",
    ),
    (
        &[
            ("pyproject.toml", ""),
            ("uv.lock", ""),
            (".python-version", "3.12"),
        ],
        "python-version-file: .python-version",
    ),
    (&[("pyproject.toml", "[tool.poetry]")], "poetry install"),
    (&[("pyproject.toml", ""), ("pdm.lock", "")], "pdm install"),
    (&[("Pipfile", "")], "pipenv install --dev"),
    (&[("package.json", "{}")], "run: npm install\n"),
    (
        &[
            ("package.json", "{}"),
            ("package-lock.json", "{}"),
            (".nvmrc", "22"),
        ],
        "file: .nvmrc\n      - run: npm ci",
    ),
    (
        &[("package.json", "{}"), ("pnpm-lock.yaml", "")],
        "pnpm install",
    ),
    (&[("package.json", "{}"), ("yarn.lock", "")], "yarn install"),
    (&[("package.json", "{}"), ("bun.lock", "")], "bun install"),
    (&[("Cargo.toml", "")], "cargo fetch"),
    (
        &[("Cargo.toml", ""), ("rust-toolchain.toml", "")],
        "rustup toolchain install",
    ),
    (GO, "setup-go"),
    (&[("pom.xml", "")], "distribution: temurin"),
    (
        &[("build.gradle.kts", ""), (".java-version", "17")],
        "java-version-file: .java-version",
    ),
    (&[("Gemfile", "")], "bundler-cache: true"),
    (&[(".rspec", "")], "gem install rspec"),
    (&[("composer.json", "{}")], "composer install"),
];

/// One repository that holds the workflows of every project, each under its number.
fn all_workflows() -> Scratch {
    let all = Scratch::with(&[]);
    for (number, (files, step)) in PROJECTS.iter().enumerate() {
        let repo = Scratch::with(files);
        init(&repo);
        let prove = repo.read(PROVE);
        assert!(
            prove.contains(step),
            "{files:?} needs {step:?} in:\n{prove}"
        );
        all.write(format!(".github/workflows/prove-{number}.yml"), prove)
            .write(GATE, repo.read(GATE));
    }
    all
}

#[test]
fn each_toolchain_is_set_up_before_the_proof() {
    let prove = all_workflows().read(".github/workflows/prove-2.yml");
    let order = [
        "actions/checkout",
        "actions/setup-python",
        "pip install",
        "yoke-action/prove",
    ];
    assert!(order.map(|step| prove.find(step).unwrap()).is_sorted());
}

#[test]
#[ignore = "needs actionlint and zizmor"]
fn actionlint_and_zizmor_accept_every_workflow() {
    let all = all_workflows();
    // The workflows that `init` writes carry their exceptions. The short one is kept free of comments.
    let short = ALONE.replace(
        "@v1",
        "@v1 # zizmor: ignore[unpinned-uses] v1 follows the releases",
    );
    all.write(".github/workflows/alone.yml", short);
    for (program, args) in [
        ("actionlint/bin/actionlint", &[][..]),
        (
            "zizmor/bin/zizmor",
            &["--offline", "--strict-collection", "."],
        ),
    ] {
        let mut command = Command::new(tool(program));
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", all.path());
        let output = command.args(args).current_dir(&all).output().unwrap();
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success(), "{program}:\n{said}");
    }
}
