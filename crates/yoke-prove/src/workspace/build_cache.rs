//! The proof's own build folder, which lasts from proof to proof.

use super::files;
use anyhow::Result;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use yoke_core::change::Repo;
use yoke_core::input;
use yoke_lang::workspace::BuildFolder;

pub(super) struct BuildCache {
    pub kind: &'static BuildFolder,
    pub folder: PathBuf,
    /// Two proofs in one folder would take each other's builds for their own.
    _lock: Option<File>,
}

impl BuildCache {
    /// A folder in `.git`; one in `temporary` while that is in use or cannot be written.
    pub(super) fn open(
        kind: &'static BuildFolder,
        repo: &Repo,
        work_tree: Option<&Path>,
        temporary: &Path,
    ) -> Result<Self> {
        let lasting = repo.git().commondir().join("yoke");
        let lock = lock(&lasting, kind.name);
        let folder = match lock {
            Some(_) => lasting.join(kind.name),
            None => temporary.join(kind.name),
        };
        if let Some(work_tree) = work_tree
            && !folder.exists()
            && let Err(error) = seed(kind, work_tree, &folder)
        {
            // Half a build is worse than none.
            tracing::debug!(%error, "cannot reuse the work tree's build");
            files::remove(&folder)?;
        }
        Ok(Self {
            kind,
            folder,
            _lock: lock,
        })
    }
}

fn lock(folder: &Path, name: &str) -> Option<File> {
    fs::create_dir_all(folder).ok()?;
    let file = File::create(folder.join(format!("{name}.lock"))).ok()?;
    file.try_lock().ok()?;
    Some(file)
}

/// Starts from the dependencies that the user has built. The project's own packages are built again,
/// as every file of a checkout is newer than this copy.
fn seed(kind: &BuildFolder, work_tree: &Path, to: &Path) -> Result<()> {
    let moved = kind.variables.first().copied();
    let moved = moved.and_then(input::variable_value);
    let from = work_tree.join(moved.as_deref().unwrap_or(kind.name));
    for part in kind.reusable {
        if from.join(part).is_dir() {
            files::copy(&from.join(part), &to.join(part), &[], &files::same_link)?;
        }
    }
    Ok(())
}
