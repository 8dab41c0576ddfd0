//! Copies what the user has installed into the checkout. A link would be quicker, but a test could
//! write through it, and an import could follow it back to the user's source.

use super::build_cache::BuildCache;
use super::files::{self, link};
use anyhow::{Context, Result};
use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use yoke_core::change::Repo;
use yoke_lang::workspace::{Candidate, Installed, ecosystems};

/// A script that starts a tool is short; a larger file is a program.
const MAX_SCRIPT: u64 = 64 << 10;

pub(super) struct Dependencies {
    repo: Repo,
    work_tree: PathBuf,
    checkout: PathBuf,
    /// What `tdd.carry` names.
    requested: Vec<String>,
    searched: HashSet<PathBuf>,
    /// The places in the checkout that were filled. They stay from run to run.
    pub copied: HashSet<PathBuf>,
}

impl Dependencies {
    pub(super) fn new(repo: &Repo, work_tree: &Path, checkout: &Path, carry: &[String]) -> Self {
        Self {
            repo: repo.clone(),
            work_tree: work_tree.to_owned(),
            checkout: checkout.to_owned(),
            requested: carry.to_vec(),
            searched: HashSet::new(),
            copied: HashSet::new(),
        }
    }

    /// Looks, once, in the user's version of each of the checkout's `folders`.
    pub(super) fn bring(
        &mut self,
        folders: &BTreeSet<PathBuf>,
        caches: &[BuildCache],
    ) -> Result<()> {
        for folder in folders {
            let relative = folder.strip_prefix(&self.checkout)?;
            let original = self.work_tree.join(relative);
            if !self.searched.insert(folder.clone()) || !original.is_dir() {
                continue;
            }
            for entry in fs::read_dir(&original)? {
                self.bring_if_needed(&relative.join(entry?.file_name()), caches)?;
            }
        }
        for path in self.requested.clone() {
            self.bring_requested(Path::new(&path))?;
        }
        Ok(())
    }

    fn bring_if_needed(&mut self, path: &Path, caches: &[BuildCache]) -> Result<()> {
        if !self.is_lacking(path) {
            return Ok(());
        }
        let to = self.checkout.join(path);
        for cache in caches {
            // Scripts look for what was built at the usual place.
            if path.ends_with(cache.kind.name) && to.with_file_name(cache.kind.manifest).exists() {
                link(&cache.folder, &to)?;
                self.copied.insert(to);
                return Ok(());
            }
        }
        match self.recognise(path)? {
            Some(installed) => self.copy(path, installed),
            None => Ok(()),
        }
    }

    fn bring_requested(&mut self, path: &Path) -> Result<()> {
        if !self.is_lacking(path) {
            return Ok(());
        }
        let to = self.checkout.join(path);
        fs::create_dir_all(to.parent().unwrap_or(&self.checkout))?;
        let real = self.work_tree.join(path).canonicalize()?;
        if self.in_work_tree(&real).is_some() {
            return self.copy(path, Installed::default());
        }
        // The user keeps it elsewhere, as one does with data that is too large to copy.
        link(&real, &to)?;
        self.copied.insert(to);
        Ok(())
    }

    /// Whether the work tree has `path`, and the checkout has room for it.
    fn is_lacking(&self, path: &Path) -> bool {
        // A link in the change must not steer the copy out of the checkout.
        let mut above = path.ancestors().skip(1);
        self.checkout.join(path).symlink_metadata().is_err()
            && self.work_tree.join(path).exists()
            && !above.any(|folder| self.checkout.join(folder).is_symlink())
    }

    fn recognise(&self, path: &Path) -> Result<Option<Installed>> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let candidate = Candidate {
            path: &self.work_tree.join(path),
            name: &name,
            ignored: self.repo.git().is_path_ignored(path)?,
        };
        // A library often ignores its lock file, which still names what is installed.
        if candidate.ignored && name.ends_with(".lock") {
            return Ok(Some(Installed::default()));
        }
        Ok(ecosystems().find_map(|ecosystem| (ecosystem.installed)(&candidate)))
    }

    fn copy(&mut self, path: &Path, installed: Installed) -> Result<()> {
        let from = self.work_tree.join(path).canonicalize()?;
        let to = self.checkout.join(path);
        tracing::info!(path = %path.display(), "copying into the temporary checkout");
        files::copy(&from, &to, installed.caches, &|original, at| {
            self.copy_link(original, at, &from, &to)
        })
        .with_context(|| format!("cannot copy {}", path.display()))?;
        if let Some(scripts) = installed.scripts {
            self.relocate_scripts(&to.join(scripts), &from, &to)?;
        }
        self.copied.insert(to);
        Ok(())
    }

    /// Makes the link at `at` for the one at `original`, while the folder `from` is copied to `to`.
    fn copy_link(&self, original: &Path, at: &Path, from: &Path, to: &Path) -> io::Result<()> {
        let written = fs::read_link(original)?;
        let named = original.parent().unwrap_or(from).join(&written);
        // A link that leads nowhere today may lead to a package of another commit.
        let target = named.canonicalize().unwrap_or(named);
        if written.is_relative() && target.starts_with(from) {
            link(&written, at)
        } else if let Ok(inside) = target.strip_prefix(from) {
            link(&to.join(inside), at)
        } else if let Some(inside) = self.in_work_tree(&target) {
            // An interpreter that is kept in the work tree finds its library from its real path.
            let is_interpreter = written.is_absolute()
                && target.is_file()
                && matches!(self.repo.git().is_path_ignored(&inside), Ok(true));
            if is_interpreter {
                return link(&target, at);
            }
            link(&self.checkout.join(inside), at)
        } else {
            link(&target, at)
        }
    }

    /// The rest of `real`, if it lies in this work tree or in the one that this was added to.
    fn in_work_tree(&self, real: &Path) -> Option<PathBuf> {
        if let Ok(inside) = real.strip_prefix(&self.work_tree) {
            return Some(inside.to_owned());
        }
        let common = self.repo.git().commondir().canonicalize().ok()?;
        if !common.ends_with(".git") {
            return None;
        }
        Some(real.strip_prefix(common.parent()?).ok()?.to_owned())
    }

    /// Installers write the folder's absolute path into the scripts that start tools.
    fn relocate_scripts(&self, scripts: &Path, from: &Path, to: &Path) -> Result<()> {
        if scripts.is_symlink() || !scripts.is_dir() {
            return Ok(());
        }
        let (old, new) = if from.starts_with(&self.work_tree) {
            (self.work_tree.as_path(), self.checkout.as_path())
        } else {
            (from, to)
        };
        let (old, new) = (format!("{}/", old.display()), format!("{}/", new.display()));
        for entry in fs::read_dir(scripts)? {
            let entry = entry?;
            let metadata = entry.metadata()?;
            if metadata.is_file()
                && metadata.len() <= MAX_SCRIPT
                && let Ok(text) = String::from_utf8(fs::read(entry.path())?)
                && text.contains(&old)
            {
                // The script may be read-only.
                fs::remove_file(entry.path())?;
                fs::write(entry.path(), text.replace(&old, &new))?;
                fs::set_permissions(entry.path(), metadata.permissions())?;
            }
        }
        Ok(())
    }
}
