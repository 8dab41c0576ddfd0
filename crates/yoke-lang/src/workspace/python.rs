//! pip, uv, Poetry and Pipenv.

use super::graph::{Files, Graph, split};
use super::{
    Bytecode, Candidate, Ecosystem, Environment, Installed, Manager, ManifestReader, Place,
    SupportFile,
};
use anyhow::Result;
use lazy_regex::regex;
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::collections::BTreeMap;
use std::path::PathBuf;
use yoke_core::change::Snapshot;
use yoke_core::input;
use yoke_core::process::Job;

pub(crate) static PYTHON: Ecosystem = Ecosystem {
    manifests: &[ManifestReader {
        name: "pyproject.toml",
        read,
    }],
    shared_files: &["pyproject.toml", "uv.lock", "uv.toml", ".python-version"],
    managers: &[Manager {
        lock_file: "uv.lock",
        test_command: "uv run pytest -q",
    }],
    test_all_members,
    installed,
    install_folders: &[".venv"],
    leftovers: &[".venv", "__pycache__", ".pytest_cache"],
    bytecode: Some(Bytecode {
        folder: "__pycache__",
        source_of,
    }),
    search_paths: &["PYTHONPATH"],
    support_files: &[SupportFile {
        path: "python/sitecustomize.py",
        text: include_str!("sitecustomize.py"),
    }],
    prepare,
    ..Ecosystem::PLAIN
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Manifest {
    project: Project,
    dependency_groups: BTreeMap<String, Vec<Requirement>>,
    tool: Tools,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Project {
    name: Option<String>,
    dependencies: Vec<Requirement>,
    optional_dependencies: BTreeMap<String, Vec<Requirement>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Requirement {
    Text(String),
    /// Another group, which is read in its own place.
    Included(IgnoredAny),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tools {
    uv: Uv,
    poetry: Poetry,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Uv {
    dev_dependencies: Vec<Requirement>,
    sources: BTreeMap<String, Source>,
    workspace: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Poetry {
    name: Option<String>,
    dependencies: BTreeMap<String, Source>,
    group: BTreeMap<String, Poetry>,
}

/// Where a dependency comes from.
#[derive(Deserialize)]
#[serde(untagged)]
enum Source {
    ByPlatform(Vec<Source>),
    Local { path: String },
    Other(IgnoredAny),
}

impl Source {
    fn paths(&self) -> Vec<&str> {
        match self {
            Self::ByPlatform(sources) => sources.iter().flat_map(Self::paths).collect(),
            Self::Local { path } => vec![path],
            Self::Other(_) => Vec::new(),
        }
    }
}

fn read(files: &Files, path: &str, graph: &mut Graph) -> Result<()> {
    let manifest: Manifest = toml::from_str(&files.text(path)?)?;
    let (folder, _) = split(path);
    let (project, Tools { uv, poetry }) = (&manifest.project, &manifest.tool);
    let name = project.name.as_ref().or(poetry.name.as_ref());
    graph.add_package(folder, name.map(|name| normal_name(name)).as_deref());

    let lists = [&project.dependencies, &uv.dev_dependencies]
        .into_iter()
        .chain(project.optional_dependencies.values())
        .chain(manifest.dependency_groups.values());
    for requirement in lists.flatten() {
        if let Requirement::Text(text) = requirement {
            graph.needs_name(folder, &normal_name(text));
        }
    }
    let mut sources: Vec<_> = uv.sources.iter().collect();
    for group in poetry.group.values().chain([poetry]) {
        for (name, source) in &group.dependencies {
            graph.needs_name(folder, &normal_name(name));
            sources.push((name, source));
        }
    }
    for (name, source) in sources {
        for path in source.paths() {
            graph.add_alias(&normal_name(name), folder, path);
        }
    }
    Ok(())
}

/// The name that a requirement begins with, in the one spelling of PEP 503.
fn normal_name(requirement: &str) -> String {
    let name = regex!(r"[\w.-]+")
        .find(requirement)
        .map_or("", |name| name.as_str());
    regex!(r"[-_.]+").replace_all(name, "-").to_lowercase()
}

/// Whether `pyproject` is the root of a uv workspace. One that uv cannot read is none.
pub(crate) fn is_uv_workspace(pyproject: &str) -> bool {
    toml::from_str::<Manifest>(pyproject).is_ok_and(|manifest| manifest.tool.uv.workspace.is_some())
}

fn test_all_members(files: &Snapshot, command: &str) -> Result<Option<String>> {
    if let Some(rest) = command.strip_prefix("uv run ")
        && is_uv_workspace(&crate::toolchain::text_of(files, "pyproject.toml")?)
    {
        return Ok(Some(format!("uv run --all-packages {rest}")));
    }
    Ok(None)
}

/// As in `cart.cpython-312.pyc`, or pytest's `test_cart.cpython-312-pytest-9.2.0.pyc`.
fn source_of(cached: &str) -> Option<String> {
    let found = regex!(r"^(.+)\.(cpython-|pypy)\d.*\.pyc$").captures(cached)?;
    Some(format!("{}.py", &found[1]))
}

fn installed(found: &Candidate) -> Option<Installed> {
    if found.path.join("pyvenv.cfg").exists() {
        return Some(Installed {
            scripts: Some("bin"),
            caches: &[],
        });
    }
    let generated = regex!(r"^_?_?version(__)?\.py$|_pb2(_grpc)?\.py$|\.(so|pyd|egg-info)$");
    if found.ignored && generated.is_match(found.name) {
        return Some(Installed::default());
    }
    None
}

fn prepare(place: &Place, environment: &mut Environment) {
    if let Some(folder) = virtual_environment(place) {
        environment.search_first.push(("PATH", folder.join("bin")));
        environment.set("VIRTUAL_ENV", &folder);
        environment.set("UV_PROJECT_ENVIRONMENT", &folder);
        // A sync would point the editable install of a shared environment at this checkout.
        environment.set("UV_NO_SYNC", "1");
    }
    // `sitecustomize.py` is in this folder, and reads the three variables.
    let support = place.support.join("python");
    environment.search_first.push(("PYTHONPATH", support));
    environment.set("YOKE_CHECKOUT", place.checkout);
    environment.set("YOKE_STACK", place.folder);
    environment.set("YOKE_WORK_TREE", place.work_tree.unwrap_or(place.checkout));
}

/// The active environment, else one near the command's folder, else the package manager's own.
fn virtual_environment(place: &Place) -> Option<PathBuf> {
    // uv pays no heed to an active environment.
    if !place.command.contains("uv run")
        && let Some(active) = input::variable_value("VIRTUAL_ENV")
    {
        return Some(place.moved(active.into()));
    }
    let work_tree = place.work_tree?;
    for folder in place.folders() {
        let original = work_tree.join(folder.strip_prefix(place.checkout).ok()?);
        for name in [".venv", "venv"] {
            if original.join(name).join("pyvenv.cfg").exists() {
                return Some(place.moved(original.join(name)));
            }
        }
    }
    let question = if place.command.contains("poetry run") {
        "poetry env info --path"
    } else if place.command.contains("pipenv run") {
        "pipenv --venv"
    } else {
        return None;
    };
    // These name an environment after the project's path. With no answer they make a new one, in
    // which the runner is not found: an error, and no pass.
    let original = work_tree.join(place.folder.strip_prefix(place.checkout).ok()?);
    let answer = Job::shell(question, &original).run().ok()?;
    let folder = PathBuf::from(answer.output(question).ok()?);
    if !folder.is_dir() {
        return None;
    }
    Some(place.moved(folder))
}

#[cfg(test)]
mod tests {
    use crate::workspace::graph::tests::dependents;

    #[test]
    fn each_way_to_name_a_package_of_the_workspace_counts() {
        for (lines, counts) in [
            (
                "dependencies = ['Shop_Core[fast] >=1; os_name == \"posix\"']",
                true,
            ),
            ("optional-dependencies.all = ['shop.core']", true),
            (
                "[dependency-groups]\ndev = [{include-group = 'x'}, 'shop-core']",
                true,
            ),
            (
                "dependencies = ['x']\n[tool.uv.sources]\nx = [{path = '../core'}]",
                true,
            ),
            (
                "[tool.poetry.group.dev.dependencies]\nx = {path = '../core'}\ny = '1'",
                true,
            ),
            ("dependencies = ['shop-core-extras']", false),
        ] {
            let app = format!("[project]\nname = 'app'\n{lines}");
            let files = [
                ("core/pyproject.toml", "[project]\nname = 'shop-core'"),
                ("app/pyproject.toml", &app),
            ];
            let expected = if counts { &["app"][..] } else { &[] };
            assert_eq!(dependents(&files, "core/src/a.py"), expected, "{lines}");
        }
    }
}
