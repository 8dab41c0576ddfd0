//! Temporary folders that a later run removes if this one is killed.

use anyhow::{Context, Result};
use std::fs::{self, File};
use std::path::Path;
use std::sync::Once;
use tempfile::TempDir;

const PREFIX: &str = "yoke-";
const SUFFIX: &str = "-scratch";

/// Dropping it removes the folder.
pub struct TempFolder {
    folder: TempDir,
    /// The system frees it when this process dies. That, and not its age, marks a folder as left over.
    _lock: Option<File>,
}

impl TempFolder {
    pub fn new() -> Result<Self> {
        sweep_temp_folders();
        loop {
            let made = tempfile::Builder::new()
                .prefix(PREFIX)
                .suffix(SUFFIX)
                .tempdir();
            let folder = made
                .context("cannot make a temporary folder; set TMPDIR to one that may be written")?;
            // Where a folder cannot be locked, no sweep can take it either.
            let lock = File::open(folder.path()).and_then(|file| file.lock().map(|()| file));
            // Another run's sweep may have come before the lock.
            if folder.path().exists() {
                return Ok(Self {
                    folder,
                    _lock: lock.ok(),
                });
            }
        }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Removes the folders of runs that died, once for each process. What cannot be removed stays.
pub fn sweep_temp_folders() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let Ok(entries) = fs::read_dir(std::env::temp_dir()) else {
            return;
        };
        for entry in entries.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with(PREFIX)
                && name.ends_with(SUFFIX)
                && entry.file_type().is_ok_and(|kind| kind.is_dir())
                && let Ok(lock) = File::open(entry.path())
                && lock.try_lock().is_ok()
            {
                tracing::info!(folder = name, "removing what a killed run left");
                drop(fs::remove_dir_all(entry.path()));
            }
        }
    });
}
