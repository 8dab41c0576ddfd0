//! Cargo's build folder for the proof.
//!
//! The user's own cannot be shared: Cargo names a package's output by its path inside the workspace
//! and judges it by time, so their next `cargo test` would run a build of the checkout's source.

use super::{Workspace, copy};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use yoke_core::input;

pub(super) struct Cache {
    pub folder: PathBuf,
    /// Two proofs in one folder would take each other's builds for their own.
    _lock: Option<File>,
}

impl Cache {
    /// A folder in `.git` that lasts from proof to proof; a temporary one while that is in use.
    pub(super) fn open(workspace: &Workspace) -> Self {
        let kept = workspace.repo.git().commondir().join("yoke");
        let lock = fs::create_dir_all(&kept)
            .and_then(|()| File::create(kept.join("target.lock")))
            .ok();
        let lock = lock.filter(|lock| lock.try_lock().is_ok());
        let folder = if lock.is_some() {
            kept.join("target")
        } else {
            workspace.beside("target")
        };
        if let Some(home) = workspace.home.as_ref().filter(|_| !folder.exists()) {
            let own =
                home.join(input::variable_value("CARGO_TARGET_DIR").unwrap_or("target".into()));
            if seed(&own, &folder).is_err() {
                // Half a build is worse than none.
                let _ = fs::remove_dir_all(&folder);
            }
        }
        Self {
            folder,
            _lock: lock,
        }
    }
}

/// Starts from the dependencies that the user has built. The project's own packages are built again,
/// as every file of a checkout is newer than this copy.
fn seed(from: &Path, to: &Path) -> anyhow::Result<()> {
    for part in ["debug/deps", "debug/build", "debug/.fingerprint"]
        .into_iter()
        .filter(|part| from.join(part).is_dir())
    {
        copy(&from.join(part), &to.join(part))?;
    }
    Ok(())
}
