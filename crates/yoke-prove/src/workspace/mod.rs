//! A temporary folder in which any mix of two commits can be laid out and run. The user's work tree
//! is only read, for the dependencies that git ignores.

mod build_cache;
mod bytecode;
mod checkout;
mod dependencies;
mod files;
mod git;
mod history;
mod lfs;
mod submodule;
mod tree;

pub(crate) use tree::Tree;

use anyhow::{Context, Result};
use build_cache::BuildCache;
use checkout::{Checkout, Layout};
use dependencies::Dependencies;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;
use yoke_checks::CheckInput;
use yoke_checks::tdd::incomplete;
use yoke_core::change::{Oid, Repo};
use yoke_core::domain::missing::Missing;
use yoke_core::policy::stacks::TestConfig;
use yoke_core::process::TempFolder;
use yoke_core::process::{Job, catch_interrupts};
use yoke_lang::workspace::{Environment, Place, ecosystems};

/// Variables by which shells, package managers and CI systems name the folder that they started in.
const FOLDER_VARIABLES: [&str; 4] = ["GITHUB_WORKSPACE", "CI_PROJECT_DIR", "INIT_CWD", "OLDPWD"];

const MAX_MISSING: usize = 1000;

/// Dropping it removes the folder.
pub struct Workspace {
    repo: Repo,
    /// The user's work tree, if the repository has one.
    work_tree: Option<PathBuf>,
    root: PathBuf,
    timeout: Duration,
    checkout: Checkout,
    dependencies: Option<Dependencies>,
    build_caches: Vec<BuildCache>,
    /// What any of the trees so far has lacked.
    missing: BTreeSet<Missing>,
    temporary: TempFolder,
}

impl Workspace {
    /// The files of `commit`, ready to run.
    pub fn at(repo: &Repo, commit: Oid, config: &TestConfig) -> Result<Self> {
        let mut workspace = Self::empty(repo)?;
        workspace.timeout = config.timeout;
        if let Some(work_tree) = &workspace.work_tree {
            let dependencies = Dependencies::new(repo, work_tree, &workspace.root, &config.carry);
            workspace.dependencies = Some(dependencies);
        }
        for file in ecosystems().flat_map(|ecosystem| ecosystem.support_files) {
            let path = workspace.beside(file.path);
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            fs::write(path, file.text)?;
        }
        workspace.lay(&Tree::of(repo, commit)?)?;
        Ok(workspace)
    }

    /// The files of `commit`, with nothing installed.
    pub fn files_of(repo: &Repo, commit: Oid) -> Result<Self> {
        let mut workspace = Self::empty(repo)?;
        let (tree, mut layout) = (Tree::of(repo, commit)?, Layout::default());
        workspace
            .checkout
            .lay(&tree, &mut HashSet::new(), &mut layout)?;
        workspace.missing = layout.missing;
        Ok(workspace)
    }

    fn empty(repo: &Repo) -> Result<Self> {
        catch_interrupts();
        let temporary = TempFolder::new()?;
        let work_tree = repo.git().workdir().map(Path::canonicalize).transpose()?;
        // Some projects take their name from their folder.
        let name = work_tree.as_deref().and_then(Path::file_name);
        let name = name.unwrap_or("project".as_ref());
        let root = temporary.path().canonicalize()?.join("work").join(name);
        Ok(Self {
            repo: repo.clone(),
            checkout: Checkout::new(repo, work_tree.clone(), root.clone()),
            work_tree,
            root,
            timeout: Duration::from_secs(600),
            dependencies: None,
            build_caches: Vec::new(),
            missing: BTreeSet::new(),
            temporary,
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A temporary place outside the checkout.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.temporary.path().join(name)
    }

    /// Makes the folder hold `tree` and the dependencies, and nothing that an earlier run left.
    pub fn lay(&mut self, tree: &Tree) -> Result<()> {
        tracing::debug!(commit = %tree.commit(), mixed = tree.is_edited(), "laying out a tree");
        let mut layout = Layout::default();
        let kept = match &mut self.dependencies {
            Some(dependencies) => &mut dependencies.copied,
            None => &mut HashSet::new(),
        };
        self.checkout.lay(tree, kept, &mut layout)?;
        self.missing.append(&mut layout.missing);
        self.open_build_caches(&layout.folders)?;
        if let Some(dependencies) = &mut self.dependencies {
            dependencies
                .bring(&layout.folders, &self.build_caches)
                .context("cannot bring the installed dependencies along")?;
        }
        Ok(())
    }

    fn open_build_caches(&mut self, folders: &BTreeSet<PathBuf>) -> Result<()> {
        for ecosystem in ecosystems() {
            if let Some(kind) = &ecosystem.build_folder
                && !self
                    .build_caches
                    .iter()
                    .any(|open| open.kind.name == kind.name)
                && folders
                    .iter()
                    .any(|folder| folder.join(kind.manifest).exists())
            {
                let work_tree = self.work_tree.as_deref();
                let cache = BuildCache::open(kind, &self.repo, work_tree, self.temporary.path())?;
                self.build_caches.push(cache);
            }
        }
        Ok(())
    }

    /// The submodules and large files that the trees so far had to do without.
    pub fn missing(&self) -> impl Iterator<Item = &Missing> {
        self.missing.iter()
    }

    /// A sample of [`Self::missing`] that starts with what the change touches, which the verdict rests on.
    pub(crate) fn missing_for_evidence(&self, input: &CheckInput) -> Vec<Missing> {
        let mut missing: Vec<_> = self.missing().cloned().collect();
        missing.sort_by_cached_key(|missing| !incomplete::is_touched(input, missing));
        missing.truncate(MAX_MISSING);
        missing
    }

    /// A shell command in `folder` of the checkout, with the project's own tools on `PATH`, the
    /// settings' time limit, and every known way back to the user's source closed.
    pub fn job(&self, line: &str, folder: &str) -> Job {
        let folder: PathBuf = self.root.join(folder).components().collect();
        let place = Place {
            command: line,
            folder: &folder,
            checkout: &self.root,
            work_tree: self.work_tree.as_deref(),
            support: self.temporary.path(),
        };
        let mut environment = Environment::default();
        let mut search_paths = BTreeMap::from([("PATH", Vec::new())]);
        for ecosystem in ecosystems() {
            (ecosystem.prepare)(&place, &mut environment);
            for name in ecosystem.search_paths {
                search_paths.entry(name).or_default();
            }
        }
        for (name, entry) in environment.search_first {
            search_paths.entry(name).or_default().push(entry);
        }

        let mut job = Job::shell(line, &folder)
            .limit(Some(self.timeout))
            .env("CI", "true")
            .env("PWD", &folder);
        for (name, value) in environment.variables {
            job = job.env(name, value);
        }
        for (name, first) in search_paths {
            if let Some(value) = search_path(name, first, &place) {
                job = job.env(name, value);
            }
        }
        for name in FOLDER_VARIABLES {
            if std::env::var_os(name).is_some() {
                job = job.env(name, &self.root);
            }
        }
        for cache in &self.build_caches {
            for name in cache.kind.variables {
                job = job.env(name, &cache.folder);
            }
        }
        job
    }
}

/// `first`, then the variable's own entries, those in the user's work tree moved to the checkout.
fn search_path(name: &str, first: Vec<PathBuf>, place: &Place) -> Option<OsString> {
    let mut entries = first;
    for entry in std::env::split_paths(&std::env::var_os(name).unwrap_or_default()) {
        if !entry.as_os_str().is_empty() {
            entries.push(place.moved(entry));
        }
    }
    if entries.is_empty() {
        return None;
    }
    std::env::join_paths(entries).ok()
}
