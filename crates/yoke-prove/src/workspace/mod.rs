//! A temporary folder in which any mix of two commits can be laid out and run. The user's work tree
//! is only read, for the dependencies that git ignores.

mod cargo;
mod dependencies;
mod tree;

pub(crate) use tree::Tree;

use anyhow::{Context, Result};
use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use tempfile::TempDir;
use tree::{Content, Leaf};
use yoke_core::change::{EntryKind, Oid, Repo};
use yoke_core::policy::tests::TestConfig;
use yoke_core::process::{Job, catch_interrupts, check_interrupt};

/// The size limit of one file of a commit.
const MAX_BLOB: usize = 1 << 30;

/// Dropping it removes the folder.
pub struct Workspace {
    repo: Repo,
    /// The user's work tree, if the repository has one.
    home: Option<PathBuf>,
    root: PathBuf,
    timeout: Duration,
    carry: Vec<String>,
    /// What each file was written from, and how it looked then.
    laid: HashMap<PathBuf, (Leaf, Stamp)>,
    /// What came from the user's work tree, and stays from run to run.
    carried: HashSet<PathBuf>,
    searched: HashSet<PathBuf>,
    cargo: Option<cargo::Cache>,
    temporary: TempDir,
}

type Stamp = Option<(u64, SystemTime)>;

fn stamp(path: &Path) -> Stamp {
    let metadata = path.symlink_metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

impl Workspace {
    /// The files of `commit`, ready to run.
    pub fn at(repo: &Repo, commit: Oid, config: &TestConfig) -> Result<Self> {
        catch_interrupts();
        let temporary = tempfile::Builder::new()
            .prefix("yoke-")
            .tempdir()
            .context("cannot make a temporary folder")?;
        let home = repo.root().ok().and_then(|root| root.canonicalize().ok());
        // Some projects take their name from their folder.
        let name = home
            .as_deref()
            .and_then(Path::file_name)
            .unwrap_or("project".as_ref());
        let root = temporary.path().canonicalize()?.join("work").join(name);
        share_history(repo, commit, &root).context("cannot prepare the temporary checkout")?;
        let mut workspace = Self {
            repo: repo.clone(),
            home,
            root,
            timeout: config.timeout,
            carry: config.carry.clone(),
            laid: HashMap::new(),
            carried: HashSet::new(),
            searched: HashSet::new(),
            cargo: None,
            temporary,
        };
        fs::create_dir(workspace.beside("python"))?;
        fs::write(
            workspace.beside("python").join("sitecustomize.py"),
            include_str!("sitecustomize.py"),
        )?;
        workspace.lay(&Tree::of(repo, commit)?)?;
        Ok(workspace)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A temporary place outside the checkout.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.temporary.path().join(name)
    }

    /// Makes the folder hold `tree` and the dependencies, and nothing that an earlier run left. A file
    /// that is right already is not touched, so that incremental builds stay quick.
    pub fn lay(&mut self, tree: &Tree) -> Result<()> {
        let wanted: HashMap<_, _> = tree
            .leaves()
            .map(|(path, leaf)| (self.root.join(path), leaf))
            .collect();
        let inside = |path: &&Path| path.starts_with(&self.root);
        let folders = wanted
            .keys()
            .flat_map(|path| path.ancestors().skip(1).take_while(inside));
        let folders: HashSet<PathBuf> = folders
            .map(Path::to_owned)
            .chain([self.root.clone()])
            .collect();
        self.sweep(&self.root, &wanted, &folders)
            .context("cannot clean the temporary checkout")?;
        // A link where a folder is wanted would lead the files below it out of the checkout.
        for (path, leaf) in wanted
            .into_iter()
            .filter(|(path, _)| !folders.contains(path))
        {
            check_interrupt()?;
            if self
                .laid
                .get(&path)
                .is_none_or(|(known, then)| known != leaf || *then != stamp(&path))
            {
                self.write(&path, leaf)
                    .with_context(|| format!("cannot write {}", path.display()))?;
                self.laid.insert(path.clone(), (leaf.clone(), stamp(&path)));
            }
        }
        if self.cargo.is_none() && tree.leaves().any(|(path, _)| path.ends_with("Cargo.toml")) {
            self.cargo = Some(cargo::Cache::open(self));
        }
        self.carry_dependencies(folders)
            .context("cannot bring the installed dependencies along")
    }

    fn sweep(
        &self,
        folder: &Path,
        files: &HashMap<PathBuf, &Leaf>,
        folders: &HashSet<PathBuf>,
    ) -> std::io::Result<()> {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let path = entry.path();
            let installed = [".git", "node_modules", ".venv"]
                .iter()
                .any(|name| entry.file_name() == *name);
            if folders.contains(&path) && entry.file_type()?.is_dir() {
                self.sweep(&path, files, folders)?;
            } else if folders.contains(&path)
                || !(installed || files.contains_key(&path) || self.holds_carried(&path))
            {
                remove(&path)?;
            }
        }
        Ok(())
    }

    fn holds_carried(&self, path: &Path) -> bool {
        self.carried.iter().any(|carried| carried.starts_with(path))
    }

    fn write(&self, path: &Path, leaf: &Leaf) -> Result<()> {
        remove(path)?;
        fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
        let bytes = match (&leaf.content, leaf.kind) {
            (_, EntryKind::Submodule) => {
                let checkout = self.at_home(path).filter(|checkout| checkout.is_dir());
                return Ok(checkout
                    .map_or_else(|| fs::create_dir(path), |checkout| link(&checkout, path))?);
            }
            (Content::Blob(id), _) => self.repo.blob(&path.to_string_lossy(), *id, MAX_BLOB)?,
            (Content::Text(text), _) => text.as_bytes().to_vec(),
        };
        if leaf.kind == EntryKind::Symlink {
            return Ok(link(&tree::path_of(&bytes), path)?);
        }
        // Git holds only a pointer to such a file; the user's checkout has its content.
        let large = self
            .at_home(path)
            .filter(|file| bytes.starts_with(b"version https://git-lfs.") && file.is_file());
        match large {
            Some(file) => drop(fs::copy(file, path)?),
            None => fs::write(path, bytes)?,
        }
        #[cfg(unix)]
        if leaf.kind == EntryKind::Executable {
            fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        }
        Ok(())
    }

    /// The same place in the user's work tree.
    fn at_home(&self, path: &Path) -> Option<PathBuf> {
        Some(
            self.home
                .as_ref()?
                .join(path.strip_prefix(&self.root).ok()?),
        )
    }

    /// A shell command in `folder` of the checkout, with the project's own tools on `PATH`, the
    /// settings' time limit, and every known way back to the user's source closed.
    pub fn job(&self, line: &str, folder: &str) -> Job {
        let folder = self.root.join(folder);
        let above: Vec<_> = folder
            .ancestors()
            .take_while(|above| above.starts_with(&self.root))
            .collect();
        let mut job = Job::shell(line, &folder)
            .limit(Some(self.timeout))
            .env("CI", "true")
            .env("PWD", &folder);
        let mut tools: Vec<_> = above
            .iter()
            .map(|above| above.join("node_modules/.bin"))
            .collect();
        if let Some(environment) = self.python_environment(line, &above) {
            tools.push(environment.join("bin"));
            // A sync would point the user's editable install at this checkout.
            job = job
                .env("VIRTUAL_ENV", &environment)
                .env("UV_PROJECT_ENVIRONMENT", &environment)
                .env("UV_NO_SYNC", "1");
        }
        tools.retain(|tools| tools.is_dir());
        job = job.env("PATH", self.search_path("PATH", tools));
        for name in ["NODE_PATH", "RUBYLIB"]
            .into_iter()
            .filter(|name| std::env::var_os(name).is_some())
        {
            job = job.env(name, self.search_path(name, Vec::new()));
        }
        job = job.env(
            "PYTHONPATH",
            self.search_path("PYTHONPATH", vec![self.beside("python")]),
        );
        // Python takes a cached module for fresh if the source has the same size and second.
        job = job
            .env("PYTHONDONTWRITEBYTECODE", "1")
            .env("YOKE_CHECKOUT", &self.root)
            .env("YOKE_STACK", &folder);
        job = job.env("YOKE_WORK_TREE", self.home.as_ref().unwrap_or(&self.root));
        if std::env::var_os("GITHUB_WORKSPACE").is_some() {
            job = job.env("GITHUB_WORKSPACE", &self.root);
        }
        match &self.cargo {
            Some(cache) => job
                .env("CARGO_TARGET_DIR", &cache.folder)
                .env("CARGO_BUILD_BUILD_DIR", &cache.folder),
            None => job,
        }
    }

    /// `first`, then the variable's own entries, those in the user's work tree moved to the checkout.
    fn search_path(&self, name: &str, first: Vec<PathBuf>) -> OsString {
        let own = std::env::var_os(name).unwrap_or_default();
        let moved = std::env::split_paths(&own)
            .filter(|entry| !entry.as_os_str().is_empty())
            .map(|entry| {
                let inside = self
                    .home
                    .as_ref()
                    .and_then(|home| entry.strip_prefix(home).ok());
                inside
                    .map(|inside| self.root.join(inside))
                    .filter(|moved| moved.exists())
                    .unwrap_or(entry)
            });
        std::env::join_paths(first.into_iter().chain(moved)).unwrap_or(own)
    }
}

/// Makes `root` a repository at `commit` that borrows `repo`'s objects, for tests that call git.
fn share_history(repo: &Repo, commit: Oid, root: &Path) -> Result<()> {
    let common = repo.git().commondir().to_owned();
    let made = git2::Repository::init_opts(
        root,
        git2::RepositoryInitOptions::new().external_template(false),
    )?;
    fs::write(
        made.path().join("objects/info/alternates"),
        format!("{}\n", common.join("objects").display()),
    )?;
    if common.join("shallow").exists() {
        fs::copy(common.join("shallow"), made.path().join("shallow"))?;
    }
    let made = git2::Repository::open(root)?;
    made.set_head_detached(commit)?;
    let mut index = made.index()?;
    index.read_tree(&made.find_commit(commit)?.tree()?)?;
    Ok(index.write()?)
}

fn remove(path: &Path) -> std::io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

fn link(target: &Path, at: &Path) -> std::io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, at);
    #[cfg(windows)]
    return if target.is_dir() {
        std::os::windows::fs::symlink_dir(target, at)
    } else {
        std::os::windows::fs::symlink_file(target, at)
    };
}

/// Copies files with their times, and links as they are.
fn copy(from: &Path, to: &Path) -> Result<()> {
    check_interrupt()?;
    let metadata = from.symlink_metadata()?;
    if metadata.is_symlink() {
        link(&fs::read_link(from)?, to)?;
    } else if metadata.is_dir() {
        fs::create_dir_all(to)?;
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name))?;
        }
    } else if metadata.is_file() {
        fs::copy(from, to)?;
        fs::File::open(to)?.set_modified(metadata.modified()?)?;
    }
    Ok(())
}
