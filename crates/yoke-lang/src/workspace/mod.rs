//! Package managers: which packages depend on which, what they install in a work tree, and how a
//! temporary checkout gets its own copy.

pub(crate) mod bundler;
pub(crate) mod cargo;
pub(crate) mod composer;
pub(crate) mod go;
mod graph;
pub(crate) mod node;
pub(crate) mod python;

pub use graph::{Reach, holds};

use crate::language::{LANGUAGES, Language};
use anyhow::Result;
use graph::{Files, Graph};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use yoke_core::change::Snapshot;

/// The package managers of one language.
pub struct Ecosystem {
    manifests: &'static [ManifestReader],
    /// Files whose change can alter every package in or below their folder.
    shared_files: &'static [&'static str],
    /// Of two lock files in one folder, the earlier one here counts.
    managers: &'static [Manager],
    /// See [`workspace_test_command`].
    test_all_members: fn(&Snapshot, &str) -> Result<Option<String>>,
    /// Whether the tests need this file or folder of the user's work tree.
    pub installed: fn(&Candidate) -> Option<Installed>,
    /// Folders that a test command may fill itself. They stay from run to run.
    pub install_folders: &'static [&'static str],
    /// Folders that running tests leaves behind, and that no project commits.
    pub leftovers: &'static [&'static str],
    pub bytecode: Option<Bytecode>,
    /// Variables that list places, which may be in the user's work tree.
    pub search_paths: &'static [&'static str],
    /// Files to write into [`Place::support`].
    pub support_files: &'static [SupportFile],
    pub build_folder: Option<BuildFolder>,
    /// Adds what a command needs to find the checkout's tools and source.
    pub prepare: fn(&Place, &mut Environment),
}

/// Where an interpreter keeps what it has compiled, beside the source.
pub struct Bytecode {
    pub folder: &'static str,
    /// The name of the source that a file in there was made from, and from nothing else.
    pub source_of: fn(&str) -> Option<String>,
}

impl Ecosystem {
    const PLAIN: Self = Self {
        manifests: &[],
        shared_files: &[],
        managers: &[],
        test_all_members: |_, _| Ok(None),
        installed: |_| None,
        install_folders: &[],
        leftovers: &[],
        bytecode: None,
        search_paths: &[],
        support_files: &[],
        build_folder: None,
        prepare: |_, _| {},
    };
}

/// Each once, though languages may share one.
pub fn ecosystems() -> impl Iterator<Item = &'static Ecosystem> {
    let mut found: Vec<&Ecosystem> = Vec::new();
    for ecosystem in LANGUAGES.iter().filter_map(|language| language.ecosystem) {
        if !found.iter().any(|known| std::ptr::eq(*known, ecosystem)) {
            found.push(ecosystem);
        }
    }
    found.into_iter()
}

/// The test command for the package in `folder`, if it is a member of a workspace whose package
/// manager is not the language's usual one.
pub(crate) fn member_test_command(
    language: &Language,
    files: &Snapshot,
    folder: &str,
) -> Result<Option<&'static str>> {
    let managers = language
        .ecosystem
        .map_or(&[][..], |ecosystem| ecosystem.managers);
    for above in Path::new(folder).ancestors() {
        for manager in managers {
            let lock_file = graph::resolve(&above.to_string_lossy(), manager.lock_file);
            if !files.has(&lock_file.unwrap_or_default())? {
                continue;
            }
            // A package with a lock file of its own is no member of what lies above it.
            if above == Path::new(folder) {
                return Ok(None);
            }
            return Ok(Some(manager.test_command));
        }
    }
    Ok(None)
}

/// A command that tests every member of the workspace at the root, where `command` would not.
pub(crate) fn workspace_test_command(
    language: &Language,
    files: &Snapshot,
    command: &str,
) -> Result<Option<String>> {
    match language.ecosystem {
        Some(ecosystem) => (ecosystem.test_all_members)(files, command),
        None => Ok(None),
    }
}

struct Manager {
    lock_file: &'static str,
    /// What runs the tests of one member, in its folder.
    test_command: &'static str,
}

struct ManifestReader {
    name: &'static str,
    /// Adds what the file at this path says to the graph.
    read: fn(&Files, &str, &mut Graph) -> Result<()>,
}

/// A file or folder that the user's work tree has, and the checkout lacks.
pub struct Candidate<'a> {
    pub path: &'a Path,
    pub name: &'a str,
    /// Whether git ignores it.
    pub ignored: bool,
}

/// How to copy something that is installed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Installed {
    /// The folder in it whose scripts hold the absolute path of the work tree.
    pub scripts: Option<&'static str>,
    /// How the names of the caches in it begin. They are left out.
    pub caches: &'static [&'static str],
}

pub struct SupportFile {
    pub path: &'static str,
    pub text: &'static str,
}

/// A build folder that is worth keeping from proof to proof, but cannot be shared with the user.
pub struct BuildFolder {
    /// Its usual name, beside the manifest.
    pub name: &'static str,
    pub manifest: &'static str,
    /// The variables that move it. The first tells where the user's own is.
    pub variables: &'static [&'static str],
    /// The parts of the user's own that give it a start.
    pub reusable: &'static [&'static str],
}

/// Where a command is about to run.
pub struct Place<'a> {
    pub command: &'a str,
    /// The command's folder, inside `checkout`.
    pub folder: &'a Path,
    pub checkout: &'a Path,
    /// The user's work tree, if the repository has one.
    pub work_tree: Option<&'a Path>,
    pub support: &'a Path,
}

impl Place<'_> {
    /// The command's folder, then each one above it, up to the checkout's root.
    fn folders(&self) -> impl Iterator<Item = &Path> {
        self.folder
            .ancestors()
            .take_while(|folder| folder.starts_with(self.checkout))
    }

    /// The checkout's version of a path in the user's work tree, if it has one. Else the path itself.
    pub fn moved(&self, path: PathBuf) -> PathBuf {
        if let Some(work_tree) = self.work_tree
            && let Ok(inside) = path.strip_prefix(work_tree)
            && self.checkout.join(inside).exists()
        {
            return self.checkout.join(inside).components().collect();
        }
        path
    }
}

/// What a command gets beyond Yoke's own environment.
#[derive(Default)]
pub struct Environment {
    pub variables: Vec<(&'static str, OsString)>,
    /// Places to put before those that a search path has already.
    pub search_first: Vec<(&'static str, PathBuf)>,
}

impl Environment {
    fn set(&mut self, name: &'static str, value: impl Into<OsString>) {
        self.variables.push((name, value.into()));
    }
}

#[cfg(test)]
mod tests {
    use super::graph::tests::snapshot;
    use super::*;

    #[test]
    fn a_member_is_tested_with_its_workspaces_package_manager() {
        for (language, locks, expected) in [
            ("typescript", &["pnpm-lock.yaml"][..], Some("pnpm test")),
            (
                "javascript",
                &["web/yarn.lock", "pnpm-lock.yaml"],
                Some("yarn test"),
            ),
            ("python", &["uv.lock"], Some("uv run pytest -q")),
            (
                "javascript",
                &["yarn.lock", "web/app/package-lock.json"],
                None,
            ),
            ("python", &["yarn.lock"], None),
        ] {
            let files: Vec<_> = locks.iter().map(|path| (*path, "")).collect();
            let language = Language::named(language).unwrap();
            let found = member_test_command(language, &snapshot(&files), "web/app").unwrap();
            assert_eq!(found, expected, "{locks:?}");
        }
    }

    #[test]
    fn a_command_at_the_root_reaches_every_member() {
        let members = ("package.json", r#"{"workspaces": ["packages/*"]}"#);
        let scripted = (
            "package.json",
            r#"{"workspaces": ["a"], "scripts": {"test": "turbo test"}}"#,
        );
        let pnpm = [
            ("package.json", "{}"),
            ("pnpm-workspace.yaml", "packages: [a]"),
        ];
        let uv = (
            "pyproject.toml",
            "[tool.uv.workspace]\nmembers = ['libs/*']",
        );
        let go = ("go.work", "use (\n.\n./core\n../outside\n)\nuse ./it's\n");
        for (language, files, command, expected) in [
            (
                "javascript",
                &[members][..],
                "npm test",
                Some("npm test --workspaces --if-present"),
            ),
            (
                "javascript",
                &[members],
                "yarn test",
                Some("yarn workspaces run test"),
            ),
            (
                "javascript",
                &[members, (".yarnrc.yml", "")],
                "yarn test",
                Some("yarn workspaces foreach --all run test"),
            ),
            (
                "typescript",
                &pnpm,
                "pnpm test",
                Some("pnpm --recursive --no-bail test"),
            ),
            ("javascript", &[members], "npx vitest run", None),
            ("javascript", &[scripted], "npm test", None),
            ("javascript", &pnpm[..1], "npm test", None),
            (
                "python",
                &[uv],
                "uv run pytest -q",
                Some("uv run --all-packages pytest -q"),
            ),
            ("python", &[(uv.0, "[project]")], "uv run pytest -q", None),
            (
                "go",
                &[go],
                "go test ./...",
                Some("go test ./... ./core/... \"./it's/...\""),
            ),
            ("go", &[], "go test ./...", None),
        ] {
            let language = Language::named(language).unwrap();
            let found = workspace_test_command(language, &snapshot(files), command).unwrap();
            assert_eq!(found.as_deref(), expected, "{files:?}");
        }
    }
}
