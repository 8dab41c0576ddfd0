//! Python's package managers.

use super::{InstallStep, Toolchain, text_of, version_input};
use anyhow::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::collections::BTreeMap;
use yoke_core::change::Snapshot;
use yoke_core::policy::stacks::Binding;

const SETUP: &str = "actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0";

struct Manager {
    name: &'static str,
    /// The file that shows it to be in use.
    marker: &'static str,
    /// The same, as a table of `pyproject.toml`.
    table: Option<&'static str>,
    install: &'static str,
}

const MANAGERS: [Manager; 4] = [
    Manager {
        name: "uv",
        marker: "uv.lock",
        table: None,
        install: "uv sync --all-extras",
    },
    Manager {
        name: "poetry",
        marker: "poetry.lock",
        table: Some("[tool.poetry"),
        install: "poetry install --all-extras",
    },
    Manager {
        name: "pdm",
        marker: "pdm.lock",
        table: None,
        install: "pdm install",
    },
    Manager {
        name: "pipenv",
        marker: "Pipfile",
        table: None,
        install: "pipenv install --dev",
    },
];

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

pub(crate) fn fit(files: &Snapshot, _marker: &str, binding: &mut Binding) -> Result<Toolchain> {
    let pyproject = text_of(files, "pyproject.toml")?;
    let version = version_input(files, "python", &[".python-version"], "3.x")?;
    let setup = InstallStep::action(SETUP, &[&version]);
    let Some(Manager { name, install, .. }) = manager(files, &pyproject)? else {
        let install = InstallStep::command(pip_install(files, &pyproject)?);
        return Ok(Toolchain::new("pip", [setup, install]));
    };
    binding.test_command = format!("{name} run {}", binding.test_command);
    let mut install = format!("pipx install {name} && {install}");
    if *name == "uv" && crate::workspace::python::is_uv_workspace(&pyproject) {
        install.push_str(" --all-packages");
    }
    Ok(Toolchain::new(name, [setup, InstallStep::command(install)]))
}

fn manager(files: &Snapshot, pyproject: &str) -> Result<Option<&'static Manager>> {
    for manager in &MANAGERS {
        if files.has(manager.marker)? {
            return Ok(Some(manager));
        }
    }
    Ok(MANAGERS
        .iter()
        .find(|manager| manager.table.is_some_and(|table| pyproject.contains(table))))
}

type Groups = BTreeMap<String, IgnoredAny>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct PyProject {
    build_system: Option<IgnoredAny>,
    project: Option<Project>,
    dependency_groups: Groups,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Project {
    optional_dependencies: Groups,
}

fn test_group(groups: &Groups) -> Option<&'static str> {
    TEST_GROUPS
        .into_iter()
        .find(|name| groups.contains_key(*name))
}

fn pip_install(files: &Snapshot, pyproject: &str) -> Result<String> {
    // The step is a proposal that its user reads. What is wrong with the file, pip will say.
    let pyproject: PyProject = toml::from_str(pyproject).unwrap_or_default();
    let mut command = String::from("python -m pip install pytest");
    for name in REQUIREMENTS {
        if files.has(name)? {
            command += &format!(" -r {name}");
        }
    }
    if let Some(group) = test_group(&pyproject.dependency_groups) {
        command += &format!(" --group {group}");
    }
    if let Some(project) = &pyproject.project
        && let Some(extra) = test_group(&project.optional_dependencies)
    {
        command += &format!(" -e '.[{extra}]'");
    } else if pyproject.project.is_some()
        || pyproject.build_system.is_some()
        || files.has("setup.py")?
    {
        command += " -e .";
    }
    Ok(command)
}
