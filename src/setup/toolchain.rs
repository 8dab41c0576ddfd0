//! The workflow steps that install a project's toolchain and dependencies on a GitHub runner.

use yoke_core::change::Snapshot;
use yoke_prove::detect::Detected;

const SETUP_GO: &str = "actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0";
const SETUP_JAVA: &str = "actions/setup-java@b6effb05e454b25005698d916606bdc6ffcbf961 # v5.7.0";
const SETUP_NODE: &str = "actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0";
const SETUP_PYTHON: &str = "actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0";
const SETUP_RUBY: &str = "ruby/setup-ruby@0dafeac902942906541bc140009cdbf32665b601 # v1.315.0";

/// What projects call the extra or the dependency group that holds their test tools.
const TEST_GROUPS: [&str; 4] = ["test", "tests", "testing", "dev"];
const REQUIREMENTS: [&str; 9] = [
    "requirements.txt",
    "requirements-dev.txt",
    "requirements_dev.txt",
    "requirements-test.txt",
    "dev-requirements.txt",
    "test-requirements.txt",
    "requirements/dev.txt",
    "requirements/test.txt",
    "requirements/tests.txt",
];

/// Each step as YAML with no indent. Nothing in a step is copied from the project's files.
pub(super) fn steps(files: &Snapshot, found: &Detected) -> Vec<String> {
    let first = |names: &[&'static str]| names.iter().copied().find(|name| files.exists(name));
    // The project's own choice of version, else `usual`.
    let version = |tool: &str, names: &[&'static str], usual: &str| match first(names) {
        Some(name) => format!("{tool}-version-file: {name}"),
        None => format!("{tool}-version: \"{usual}\""),
    };
    let python = |install: &str| {
        vec![
            uses(
                SETUP_PYTHON,
                &[&version("python", &[".python-version"], "3.x")],
            ),
            run(install),
        ]
    };
    let node = |install: &str| {
        vec![
            uses(
                SETUP_NODE,
                &[&version("node", &[".nvmrc", ".node-version"], "lts/*")],
            ),
            run(install),
        ]
    };
    match found.package_manager {
        "pip" => python(&pip(files)),
        "uv" => python("pipx install uv && uv sync --all-extras"),
        "poetry" => python("pipx install poetry && poetry install --all-extras"),
        "pdm" => python("pipx install pdm && pdm install"),
        "pipenv" => python("pipx install pipenv && pipenv install --dev"),
        "npm" if files.exists("package-lock.json") => node("npm ci"),
        "npm" => node("npm install"),
        "bun" => node("npm install --global bun && bun install"),
        manager @ ("pnpm" | "yarn") => node(&format!(
            "npm install --global --force corepack && corepack enable && {manager} install"
        )),
        // The runner has rustup, and a stable Rust.
        "cargo" if first(&["rust-toolchain.toml", "rust-toolchain"]).is_some() => {
            vec![run("rustup toolchain install")]
        }
        "cargo" => vec![run("cargo fetch")],
        "go" => vec![uses(SETUP_GO, &["go-version-file: go.mod"])],
        "maven" | "gradle" => {
            vec![uses(
                SETUP_JAVA,
                &[
                    "distribution: temurin",
                    &version("java", &[".java-version"], "21"),
                ],
            )]
        }
        "bundler" => {
            let ruby = if files.exists(".ruby-version") {
                "ruby-version: .ruby-version"
            } else {
                "ruby-version: ruby"
            };
            let mut steps = vec![uses(SETUP_RUBY, &[ruby, "bundler-cache: true"])];
            steps.extend((!files.exists("Gemfile")).then(|| run("gem install rspec")));
            steps
        }
        // The runner has PHP and Composer.
        "composer" => vec![run("composer install --no-interaction")],
        _ => Vec::new(),
    }
}

fn uses(action: &str, inputs: &[&str]) -> String {
    format!("- uses: {action}\n  with:\n    {}", inputs.join("\n    "))
}

fn run(command: &str) -> String {
    format!("- run: {command}")
}

fn pip(files: &Snapshot) -> String {
    let text = files
        .text("pyproject.toml")
        .ok()
        .flatten()
        .unwrap_or_default();
    let project: toml::Table = text.parse().unwrap_or_default();
    let for_tests = |lists: Option<&toml::Value>| {
        TEST_GROUPS
            .into_iter()
            .find(|name| lists.is_some_and(|lists| lists.get(name).is_some()))
    };
    let mut command = String::from("python -m pip install pytest");
    command.extend(
        REQUIREMENTS
            .iter()
            .filter(|name| files.exists(name))
            .map(|name| format!(" -r {name}")),
    );
    command.extend(
        for_tests(project.get("dependency-groups")).map(|group| format!(" --group {group}")),
    );
    if files.exists("setup.py")
        || project.contains_key("build-system")
        || project.contains_key("project")
    {
        let extra = for_tests(
            project
                .get("project")
                .and_then(|project| project.get("optional-dependencies")),
        );
        command += &extra.map_or(" -e .".into(), |extra| format!(" -e '.[{extra}]'"));
    }
    command
}
