//! Package managers: which packages depend on which, what they install in a work tree, and how a
//! temporary checkout gets its own copy.

mod bundler;
mod cargo;
mod composer;
mod go;
mod graph;
mod node;
mod python;

pub use graph::{Reach, holds};

use graph::{Files, Graph};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The package managers of one language.
pub struct Ecosystem {
    manifests: &'static [ManifestReader],
    /// Files whose change can alter every package in or below their folder.
    shared_files: &'static [&'static str],
    /// Whether the tests need this file or folder of the user's work tree.
    pub installed: fn(&Candidate) -> Option<Installed>,
    /// Folders that a test command may fill itself. They stay from run to run.
    pub install_folders: &'static [&'static str],
    /// Folders that running tests leaves behind, and that no project commits.
    pub leftovers: &'static [&'static str],
    /// Variables that list places, which may be in the user's work tree.
    pub search_paths: &'static [&'static str],
    /// Files to write into [`Place::support`].
    pub support_files: &'static [SupportFile],
    pub build_folder: Option<BuildFolder>,
    /// Adds what a command needs to find the checkout's tools and source.
    pub prepare: fn(&Place, &mut Environment),
}

impl Ecosystem {
    const PLAIN: Self = Self {
        manifests: &[],
        shared_files: &[],
        installed: |_| None,
        install_folders: &[],
        leftovers: &[],
        search_paths: &[],
        support_files: &[],
        build_folder: None,
        prepare: |_, _| {},
    };
}

pub fn ecosystems() -> impl Iterator<Item = &'static Ecosystem> {
    [
        &python::PYTHON,
        &node::NODE,
        &cargo::CARGO,
        &go::GO,
        &composer::COMPOSER,
        &bundler::BUNDLER,
    ]
    .into_iter()
}

struct ManifestReader {
    name: &'static str,
    /// Adds what the file at this path says to the graph.
    read: fn(&Files, &str, &mut Graph) -> anyhow::Result<()>,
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
