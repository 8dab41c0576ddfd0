//! Finds the clone of a submodule that has a given commit.

use anyhow::Result;
use git2::{Oid, Repository};
use std::fs;
use std::path::Path;
use yoke_core::change::Repo;

/// `original` is the submodule's folder in the user's work tree.
pub(super) fn find(parent: &Repo, original: Option<&Path>, commit: Oid) -> Result<Option<Repo>> {
    if let Some(found) = original.and_then(|folder| open_if_it_has(folder, commit)) {
        return Ok(Some(found));
    }
    // Git keeps the clone of a submodule that was moved or removed, under a name of the user's choice.
    let mut folders = {
        let git = parent.git();
        vec![git.commondir().join("modules"), git.path().join("modules")]
    };
    while let Some(folder) = folders.pop() {
        if folder.join("HEAD").is_file() {
            if let Some(found) = open_if_it_has(&folder, commit) {
                return Ok(Some(found));
            }
        } else if folder.is_dir() && !folder.is_symlink() {
            for entry in fs::read_dir(folder)? {
                folders.push(entry?.path());
            }
        }
    }
    Ok(None)
}

/// Whatever goes wrong here, the submodule is reported as missing.
fn open_if_it_has(folder: &Path, commit: Oid) -> Option<Repo> {
    // Opened as bare, a clone works even though its work tree is gone.
    let repository = Repository::open(folder)
        .or_else(|_| Repository::open_bare(folder))
        .ok()?;
    repository.find_commit(commit).ok()?;
    Some(repository.into())
}
