//! A commit's files in a temporary folder. The user's work tree and index are never touched.

use anyhow::{Context, Result};
use std::path::Path;
use tempfile::TempDir;
use yoke_core::change::{Oid, Repo};

pub(super) struct Checkout(TempDir);

impl Checkout {
    pub(super) fn new(repo: &Repo, commit: Oid) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("yoke-site-").tempdir()?;
        repo.copy_files(commit, folder.path())
            .context("cannot check out the head")?;
        Ok(Self(folder))
    }

    pub(super) fn path(&self) -> &Path {
        self.0.path()
    }
}
