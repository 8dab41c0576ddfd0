//! Writes a commit straight into the object store. No branch, index or work tree is touched.

use anyhow::Result;
use git2::build::TreeUpdateBuilder;
use git2::{FileMode, Oid, Repository, Signature, Tree};
use std::collections::BTreeMap;
use std::path::Path;

/// A commit that has the files of `parent`, with these whole files written over them. With no
/// parent it is a root commit.
pub fn commit_files(
    git: &Repository,
    parent: Option<Oid>,
    files: &BTreeMap<String, Vec<u8>>,
    author: &Signature<'_>,
    message: &str,
) -> Result<Oid> {
    let parent = parent.map(|id| git.find_commit(id)).transpose()?;
    let before = match &parent {
        Some(parent) => parent.tree()?,
        None => git.find_tree(git.treebuilder(None)?.write()?)?,
    };
    let mut update = TreeUpdateBuilder::new();
    for (path, bytes) in files {
        update.upsert(path.as_str(), git.blob(bytes)?, file_mode(&before, path));
    }
    let tree = git.find_tree(update.create_updated(git, &before)?)?;
    let parents = Vec::from_iter(&parent);
    Ok(git.commit(None, author, author, message, &tree, &parents)?)
}

/// The mode to write `path` with. An executable file stays one. Anything else becomes a plain file:
/// written as a link, the content would be taken for its target.
pub fn file_mode(tree: &Tree<'_>, path: &str) -> FileMode {
    match tree.get_path(Path::new(path)) {
        Ok(entry) if entry.filemode() == i32::from(FileMode::BlobExecutable) => {
            FileMode::BlobExecutable
        }
        _ => FileMode::Blob,
    }
}
