//! npm, pnpm, Yarn and Bun.

use super::graph::{Files, Graph, split};
use super::{Candidate, Ecosystem, Environment, Installed, Manager, ManifestReader, Place};
use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use yoke_core::change::Snapshot;
use yoke_core::input;

pub(crate) static NODE: Ecosystem = Ecosystem {
    manifests: &[
        ManifestReader {
            name: "package.json",
            read: read_package,
        },
        ManifestReader {
            name: "pnpm-workspace.yaml",
            read: read_pnpm_workspace,
        },
    ],
    shared_files: &[
        "package.json",
        "package-lock.json",
        "npm-shrinkwrap.json",
        ".npmrc",
        "pnpm-workspace.yaml",
        "pnpm-lock.yaml",
        "yarn.lock",
        ".yarnrc.yml",
        "bun.lock",
        "bun.lockb",
        "tsconfig.json",
        "tsconfig.base.json",
    ],
    managers: &[
        Manager {
            lock_file: "pnpm-lock.yaml",
            test_command: "pnpm test",
        },
        Manager {
            lock_file: "yarn.lock",
            test_command: "yarn test",
        },
        Manager {
            lock_file: "bun.lock",
            test_command: "bun run test",
        },
        Manager {
            lock_file: "bun.lockb",
            test_command: "bun run test",
        },
        Manager {
            lock_file: "package-lock.json",
            test_command: "npm test",
        },
    ],
    test_all_members,
    installed,
    install_folders: &["node_modules"],
    leftovers: &["node_modules"],
    search_paths: &["NODE_PATH"],
    prepare,
    ..Ecosystem::PLAIN
};

/// What each name asks for: a version, a path or another name. npm also nests overrides.
type Specifiers = BTreeMap<String, Value>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Package {
    name: Option<String>,
    workspaces: Option<Value>,
    scripts: Specifiers,
    dependencies: Specifiers,
    dev_dependencies: Specifiers,
    peer_dependencies: Specifiers,
    optional_dependencies: Specifiers,
    overrides: Specifiers,
    resolutions: Specifiers,
    pnpm: PnpmSettings,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PnpmSettings {
    overrides: Specifiers,
    catalog: Specifiers,
}

fn read_package(files: &Files, path: &str, graph: &mut Graph) -> Result<()> {
    let package: Package = input::json(path, &files.text(path)?)?;
    let (folder, _) = split(path);
    let needs = [
        package.dependencies,
        package.dev_dependencies,
        package.peer_dependencies,
        package.optional_dependencies,
    ];
    // A file with only `"type": "module"` sets how a part of the package around it is loaded.
    if package.name.is_some()
        || !package.scripts.is_empty()
        || needs.iter().any(|list| !list.is_empty())
    {
        graph.add_package(folder, package.name.as_deref());
    }
    for (name, specifier) in needs.iter().flatten() {
        let specifier = specifier.as_str().unwrap_or_default();
        match local_path(specifier) {
            Some(path) => graph.needs_path(folder, path),
            None => graph.needs_name(folder, real_name(specifier).unwrap_or(name)),
        }
    }
    for overrides in [
        package.overrides,
        package.resolutions,
        package.pnpm.overrides,
    ] {
        add_aliases(&overrides, folder, graph);
    }
    Ok(())
}

fn read_pnpm_workspace(files: &Files, path: &str, graph: &mut Graph) -> Result<()> {
    if let Some(settings) = input::yaml::<Option<PnpmSettings>>(path, &files.text(path)?)? {
        add_aliases(&settings.overrides, split(path).0, graph);
        add_aliases(&settings.catalog, split(path).0, graph);
    }
    Ok(())
}

fn add_aliases(overrides: &Specifiers, folder: &str, graph: &mut Graph) {
    for (name, specifier) in overrides {
        if let Some(path) = specifier.as_str().and_then(local_path) {
            graph.add_alias(name, folder, path);
        }
    }
}

/// The path in `file:../core`, `link:../core`, `portal:../core`, `workspace:../core` or `../core`.
fn local_path(specifier: &str) -> Option<&str> {
    match specifier.split_once(':') {
        Some(("file" | "link" | "portal", path)) => Some(path),
        Some(("workspace", path)) if path.starts_with('.') => Some(path),
        None if specifier.starts_with('.') => Some(specifier),
        _ => None,
    }
}

/// The name in `workspace:core@*` or `npm:@shop/core@1`.
fn real_name(specifier: &str) -> Option<&str> {
    let (_, name) = lazy_regex::regex_captures!(r"^(?:workspace|npm):(@?[^@]+)@", specifier)?;
    Some(name)
}

fn test_all_members(files: &Snapshot, command: &str) -> Result<Option<String>> {
    let root: Package = files.json("package.json")?.unwrap_or_default();
    let is_workspace = root.workspaces.is_some() || files.has("pnpm-workspace.yaml")?;
    // A script at the root is how the project tests its members. `npm init` writes one that only fails.
    let script = root.scripts.get("test").and_then(Value::as_str);
    if !is_workspace || script.is_some_and(|script| !script.contains("no test specified")) {
        return Ok(None);
    }
    let command = match command {
        "npm test" => "npm test --workspaces --if-present",
        "pnpm test" => "pnpm --recursive --no-bail test",
        "yarn test" if files.has(".yarnrc.yml")? => "yarn workspaces foreach --all run test",
        "yarn test" => "yarn workspaces run test",
        "bun run test" => "bun run --filter '*' test",
        _ => return Ok(None),
    };
    Ok(Some(command.to_owned()))
}

fn installed(found: &Candidate) -> Option<Installed> {
    if found.name == "node_modules" {
        return Some(Installed {
            scripts: Some(".bin"),
            caches: &[".cache", ".vite", ".tmp"],
        });
    }
    // A project often commits a part of `.yarn`, and ignores the rest.
    let in_yarn = found.path.parent()?.ends_with(".yarn");
    if found.ignored && (in_yarn || found.name == ".yarn" || found.name.starts_with(".pnp.")) {
        return Some(Installed::default());
    }
    None
}

fn prepare(place: &Place, environment: &mut Environment) {
    for folder in place.folders() {
        let tools = folder.join("node_modules/.bin");
        if tools.is_dir() {
            environment.search_first.push(("PATH", tools));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::workspace::graph::tests::dependents;

    const CORE: (&str, &str) = ("libs/core/package.json", r#"{"name": "@shop/core"}"#);

    #[test]
    fn each_way_to_name_a_package_of_the_workspace_counts() {
        for (list, name, specifier, counts) in [
            ("dependencies", "@shop/core", "^1.0.0", true),
            ("devDependencies", "@shop/core", "workspace:^", true),
            ("peerDependencies", "heart", "workspace:@shop/core@*", true),
            ("dependencies", "heart", "npm:@shop/core@1", true),
            ("optionalDependencies", "heart", "file:../libs/core", true),
            ("dependencies", "heart", "portal:../libs/core/", true),
            ("dependencies", "heart", "workspace:../libs/core", true),
            ("dependencies", "core", "^1.0.0", false),
        ] {
            let app = format!(r#"{{"{list}": {{"{name}": "{specifier}"}}}}"#);
            let found = dependents(&[CORE, ("app/package.json", &app)], "libs/core/a.js");
            assert_eq!(found == ["app"], counts, "{app}");
        }
    }

    #[test]
    fn an_override_and_a_nested_marker_hide_no_dependent() {
        let files = [
            CORE,
            ("libs/core/esm/package.json", r#"{"type": "module"}"#),
            (
                "pnpm-workspace.yaml",
                "overrides: {heart: 'link:libs/core'}",
            ),
            (
                "app/package.json",
                "\u{feff}{\"dependencies\": {\"heart\": \"1\"}}\r\n",
            ),
        ];
        assert_eq!(dependents(&files, "libs/core/esm/a.js"), ["app"]);
    }
}
