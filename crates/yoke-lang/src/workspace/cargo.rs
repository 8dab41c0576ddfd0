//! Cargo.

use super::graph::{Files, Graph, split};
use super::{BuildFolder, Ecosystem, ManifestReader};
use anyhow::Result;
use serde::Deserialize;
use std::collections::BTreeMap;

const MANIFEST: &str = "Cargo.toml";

pub(crate) static CARGO: Ecosystem = Ecosystem {
    manifests: &[ManifestReader {
        name: MANIFEST,
        read,
    }],
    shared_files: &[
        MANIFEST,
        "Cargo.lock",
        "rust-toolchain",
        "rust-toolchain.toml",
    ],
    // Cargo names a package's output by its path inside the workspace, and judges it by time. In a
    // shared folder, the user's next `cargo test` would run a build of the checkout's source.
    build_folder: Some(BuildFolder {
        name: "target",
        manifest: MANIFEST,
        variables: &["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"],
        reusable: &["debug/deps", "debug/build", "debug/.fingerprint"],
    }),
    ..Ecosystem::PLAIN
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    package: Option<Package>,
    #[serde(flatten)]
    lists: Lists,
    target: BTreeMap<String, Lists>,
    workspace: Lists,
    /// By the registry that is patched.
    patch: BTreeMap<String, Dependencies>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Lists {
    dependencies: Dependencies,
    #[serde(alias = "dev_dependencies")]
    dev_dependencies: Dependencies,
    #[serde(alias = "build_dependencies")]
    build_dependencies: Dependencies,
}

type Dependencies = BTreeMap<String, Dependency>;

#[derive(Deserialize)]
#[serde(untagged)]
enum Dependency {
    Table {
        path: Option<String>,
        /// The real name of one that is renamed.
        package: Option<String>,
    },
    Version(serde::de::IgnoredAny),
}

fn read(files: &Files, path: &str, graph: &mut Graph) -> Result<()> {
    let manifest: Manifest = toml::from_str(&files.text(path)?)?;
    let (folder, _) = split(path);
    if let Some(package) = &manifest.package {
        graph.add_package(folder, Some(&package.name));
    }
    for lists in manifest.target.values().chain([&manifest.lists]) {
        let all = [
            &lists.dependencies,
            &lists.dev_dependencies,
            &lists.build_dependencies,
        ];
        for (name, dependency) in all.into_iter().flatten() {
            match dependency {
                Dependency::Table {
                    path: Some(path), ..
                } => graph.needs_path(folder, path),
                Dependency::Table {
                    package: Some(real),
                    ..
                } => graph.needs_name(folder, real),
                _ => graph.needs_name(folder, name),
            }
        }
    }
    let shared = manifest
        .patch
        .values()
        .chain([&manifest.workspace.dependencies]);
    for (name, dependency) in shared.flatten() {
        if let Dependency::Table {
            path: Some(path), ..
        } = dependency
        {
            graph.add_alias(name, folder, path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::workspace::graph::tests::dependents;

    #[test]
    fn each_way_to_name_a_crate_of_the_workspace_counts() {
        let root = "[workspace.dependencies]\nheart = { path = 'core', package = 'shop-core' }\n\
                    [patch.crates-io]\nshop-core = { path = 'core' }";
        for (list, counts) in [
            ("[dependencies]\nx = { path = '../core' }", true),
            ("[dev-dependencies]\nheart.workspace = true", true),
            (
                "[target.'cfg(unix)'.build-dependencies.x]\npath = '../core'",
                true,
            ),
            ("[dependencies]\nshop-core = '1'", true),
            (
                "[dependencies]\nx = { version = '1', package = 'shop-core' }",
                true,
            ),
            ("[dependencies]\nserde = '1'", false),
        ] {
            let app = format!("[package]\nname = 'app'\nversion.workspace = true\n{list}");
            let files = [
                ("Cargo.toml", root),
                ("core/Cargo.toml", "[package]\nname = 'shop-core'"),
                ("app/Cargo.toml", &app),
            ];
            let expected = if counts { &["app"][..] } else { &[] };
            assert_eq!(dependents(&files, "core/src/lib.rs"), expected, "{list}");
        }
    }
}
