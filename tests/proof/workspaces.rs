//! A change to one package runs the tests of those that depend on it.

use crate::support::{SHOP, STACK, Tools, go, plain, prove, prove_with, rust};
use yoke_testkit::Scratch;

const SETTINGS: &str = ".yoke/gate.yaml";

fn settings(stack: &str) -> String {
    let stacks = ["core", "app", "solo"].map(|folder| format!("    {folder}: {{{stack}}}\n"));
    format!("tdd:\n  stacks:\n{}", stacks.concat())
}

/// `app` uses `core` through `middle`, which has no stack. `solo` uses nothing.
fn shell_packages() -> Scratch {
    let stack = "test-command: sh run.sh, test-file-glob: 'tests/*', source-file-glob: 'src/*'";
    let repo = Scratch::with(&[(SETTINGS, &settings(stack))]);
    for folder in ["core", "app", "solo"] {
        for (path, text) in &SHOP[1..] {
            repo.write(format!("{folder}/{path}"), text);
        }
    }
    let files = [
        ("core/package.json", r#"{"name": "core"}"#),
        (
            "middle/package.json",
            r#"{"name": "middle", "dependencies": {"core": "*"}}"#,
        ),
        (
            "app/package.json",
            r#"{"name": "app", "dependencies": {"middle": "*"}}"#,
        ),
        ("solo/package.json", r#"{"name": "solo"}"#),
        ("core/src/tax.sh", "echo 2\n"),
        ("app/tests/tax.sh", "[ $(sh ../core/src/tax.sh) = 2 ]\n"),
    ];
    repo.commit_files("Packages", &files);
    repo
}

const RAISED: [(&str, &str); 2] = [
    ("core/src/tax.sh", "echo 3\n"),
    ("core/tests/tax.sh", "[ $(sh src/tax.sh) = 3 ]\n"),
];

#[test]
fn an_indirect_dependent_is_run_and_an_unrelated_package_is_not() {
    let repo = shell_packages();
    repo.branch("change").commit_files("Raise", &RAISED);
    let ran = prove(&repo).exits(1).never_says("(in solo)");
    assert_eq!(
        ran.says("middle, which no stack covers").rules(),
        ["error tdd/not-green"]
    );
    repo.commit_files(
        "Fit",
        &[("app/tests/tax.sh", "[ $(sh ../core/src/tax.sh) = 3 ]\n")],
    );
    assert_eq!(prove(&repo).exits(1).rules(), ["error tdd/test-changed"]);
}

#[test]
fn a_change_that_breaks_no_dependent_passes() {
    let repo = shell_packages();
    let change = [
        ("core/src/fee.sh", "echo 1\n"),
        ("core/tests/fee.sh", "sh src/fee.sh\n"),
    ];
    repo.branch("change").commit_files("Fee", &change);
    assert_eq!(prove(&repo).exits(0).says("(in app)").rules(), [""; 0]);
}

#[test]
fn a_shared_lock_file_runs_all_and_a_readme_runs_nothing() {
    let repo = shell_packages();
    repo.branch("change")
        .commit_files("Say", &[("README.md", "Hi"), ("core/docs/use.md", "Hi")]);
    prove(&repo).exits(0).never_says("(in ");
    repo.commit_files("Lock", &[("yarn.lock", "# 1\n")]);
    prove(&repo).exits(0).says("(in solo)");
}

#[test]
fn a_manifest_that_cannot_be_read_widens_the_run() {
    let repo = shell_packages();
    repo.commit_files("Break", &[("middle/package.json", "{\"name\":")]);
    repo.branch("change").commit_files("Raise", &RAISED);
    prove(&repo)
        .exits(1)
        .says("(in solo)")
        .says("middle/package.json cannot be read");
}

/// `change` gives `core` a new value and a test of it, which breaks `app`.
fn breaks_the_dependent(tools: Tools, repo: &Scratch, change: &[(&str, &str)]) {
    repo.branch("change").commit_files("Change", change);
    let ran = prove_with(tools(repo))
        .exits(1)
        .says("(in app)")
        .never_says("(in solo)");
    assert_eq!(ran.rules(), ["error tdd/not-green"]);
}

#[test]
#[ignore = "needs Node.js"]
fn npm_workspaces() {
    let test = |module: &str, value: u32| {
        format!(
            "require('node:test')('loads', () => {{}});\n\
             require('node:test')('tax', () => require('assert').equal(require('{module}'), {value}));\n"
        )
    };
    let scripts = r#""scripts": {"test": "node --test"}"#;
    let repo = Scratch::with(&[
        (SETTINGS, &settings("language: javascript")),
        (".gitignore", "node_modules\n"),
        ("package.json", r#"{"workspaces": ["core", "app"]}"#),
        (
            "core/package.json",
            &format!(r#"{{"name": "core", {scripts}}}"#),
        ),
        ("core/index.js", "module.exports = 2;\n"),
        (
            "app/package.json",
            &format!(r#"{{"name": "app", "dependencies": {{"core": "*"}}, {scripts}}}"#),
        ),
        ("app/test/tax.test.js", &test("core", 2)),
    ]);
    std::fs::create_dir(repo.path().join("node_modules")).unwrap();
    std::os::unix::fs::symlink("../core", repo.path().join("node_modules/core")).unwrap();
    let change = [
        ("core/index.js", "module.exports = 3;\n"),
        ("core/test/tax.test.js", &test("..", 3)),
    ];
    breaks_the_dependent(plain, &repo, &change);
}

#[test]
#[ignore = "needs Go"]
fn a_go_workspace_with_no_requirements() {
    let repo = Scratch::with(&[
        (SETTINGS, &settings("language: go")),
        ("go.work", "go 1.22\nuse (\n\t./core\n\t./app\n)\n"),
        ("core/go.mod", "module example.test/core\ngo 1.22\n"),
        ("core/tax.go", "package core\n\nconst Tax = 2\n"),
        ("app/go.mod", "module example.test/app\ngo 1.22\n"),
        (
            "app/tax_test.go",
            "package app\n\nimport (\n\t\"example.test/core\"\n\t\"testing\"\n)\n\n\
             func TestLoads(t *testing.T) {}\n\nfunc TestTax(t *testing.T) {\n\tif core.Tax != 2 {\n\t\tt.Fail()\n\t}\n}\n",
        ),
    ]);
    let test = "package core\n\nimport \"testing\"\n\nfunc TestTax(t *testing.T) {\n\tif Tax != 3 {\n\t\tt.Fail()\n\t}\n}\n";
    let change = [
        ("core/tax.go", "package core\n\nconst Tax = 3\n"),
        ("core/tax_test.go", test),
    ];
    breaks_the_dependent(go, &repo, &change);
}

#[test]
fn a_cargo_workspace() {
    let repo = Scratch::with(&[
        (SETTINGS, &settings("language: rust")),
        (
            "Cargo.toml",
            "[workspace]\nmembers = ['core', 'app']\n[workspace.dependencies]\ntax.path = 'core'\n",
        ),
        (
            "core/Cargo.toml",
            "[package]\nname = 'tax'\nedition = '2021'\n",
        ),
        ("core/src/lib.rs", "pub const TAX: u32 = 2;\n"),
        (
            "app/Cargo.toml",
            "[package]\nname = 'app'\nedition = '2021'\n[dependencies]\ntax.workspace = true\n",
        ),
        (
            "app/src/lib.rs",
            "#[test]\nfn loads() {}\n#[test]\nfn tax() {\n    assert_eq!(tax::TAX, 2);\n}\n",
        ),
    ]);
    let change = [
        ("core/src/lib.rs", "pub const TAX: u32 = 3;\n"),
        (
            "core/tests/rate.rs",
            "#[test]\nfn tax() {\n    assert_eq!(tax::TAX, 3);\n}\n",
        ),
    ];
    breaks_the_dependent(rust, &repo, &change);
}

#[test]
fn init_tests_and_installs_every_member() {
    let uv = [("pyproject.toml", "[tool.uv.workspace]\n"), ("uv.lock", "")];
    let pnpm = [
        ("package.json", "{}"),
        ("pnpm-workspace.yaml", ""),
        ("pnpm-lock.yaml", ""),
    ];
    let go = [("go.work", "use ./core\nuse ./app\n")];
    for (files, command, install) in [
        (
            &uv[..],
            "uv run --all-packages pytest -q",
            "uv sync --all-extras --all-packages",
        ),
        (&pnpm, "pnpm --recursive --no-bail test", "pnpm install"),
        (
            &go,
            "go test ./core/... ./app/...",
            "go-version-file: go.work",
        ),
    ] {
        let repo = Scratch::with(files);
        plain(&repo).run(&["init", "--yes"]).exits(0);
        assert!(repo.read(STACK).contains(command), "{command}");
        assert!(
            repo.read(".github/workflows/yoke-prove.yml")
                .contains(install),
            "{install}"
        );
    }
}
