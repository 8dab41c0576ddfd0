//! The checkout's own `.git`, for tests that call git.
//!
//! It reads the source repository's objects, and has copies of its tags and branches. It has no
//! remote and no hook, so nothing that a test does with it arrives anywhere else.

use super::files;
use super::tree::{Content, Tree};
use anyhow::Result;
use git2::{Index, IndexEntry, IndexTime, Oid, Repository, RepositoryInitOptions};
use std::fs;
use std::path::Path;
use yoke_core::change::{EntryKind, Repo};

/// The settings without which git would take a file that it wrote for a changed one.
const COPIED_SETTINGS: &str = r"^(core\.(autocrlf|eol|symlinks)|filter\.lfs\..*)$";

/// Makes `root` a repository whose `HEAD` and index hold `tree`, whatever an earlier run did to it.
/// `index` is the last index, which knows the files that need not be read again.
pub(super) fn create(
    source: &Repo,
    root: &Path,
    tree: &Tree,
    index: Option<&[u8]>,
) -> Result<Repository> {
    let folder = root.join(".git");
    files::remove(&folder)?;
    Repository::init_opts(root, RepositoryInitOptions::new().external_template(false))?;
    let mut objects = String::new();
    for path in source.object_folders() {
        objects += &format!("{}\n", path.display());
    }
    let source = &*source.git();
    let common = source.commondir();
    fs::write(folder.join("objects/info/alternates"), objects)?;
    fs::write(folder.join("packed-refs"), packed_refs(source)?)?;
    if common.join("shallow").exists() {
        fs::copy(common.join("shallow"), folder.join("shallow"))?;
    }
    if let Some(index) = index {
        fs::write(folder.join("index"), index)?;
    }

    // Opened anew, so that it sees the files above.
    let repository = Repository::open(root)?;
    copy_settings(source, &repository)?;
    let commit = commit_of(&repository, tree)?;
    repository.set_head_detached(commit)?;
    let mut index = repository.index()?;
    index.read_tree(&repository.find_commit(commit)?.tree()?)?;
    index.write()?;
    Ok(repository)
}

fn packed_refs(source: &Repository) -> Result<Vec<u8>> {
    let mut lines = Vec::new();
    for reference in source.references()? {
        let reference = reference?;
        // Git itself passes over a symbolic reference to a branch that is gone.
        if (reference.is_tag() || reference.is_branch() || reference.is_remote())
            && let Ok(resolved) = reference.resolve()
            && let Some(target) = resolved.target()
        {
            let id = format!("{target} ");
            lines.extend([id.as_bytes(), reference.name_bytes(), b"\n"].concat());
        }
    }
    Ok(lines)
}

fn copy_settings(source: &Repository, copy: &Repository) -> Result<()> {
    let (from, mut to) = (source.config()?, copy.config()?);
    let mut entries = from.entries(Some(COPIED_SETTINGS))?;
    while let Some(entry) = entries.next() {
        let entry = entry?;
        // A key with no value is a true.
        let value = if entry.has_value() {
            entry.value()?
        } else {
            "true"
        };
        to.set_str(entry.name()?, value)?;
    }
    Ok(())
}

/// A mix of two commits gets a commit of its own, so that a test finds the work tree clean.
fn commit_of(repository: &Repository, tree: &Tree) -> Result<Oid> {
    if !tree.is_edited() {
        return Ok(tree.commit());
    }
    let mut index = Index::new()?;
    for (path, leaf) in tree.leaves() {
        let id = match &leaf.content {
            Content::Object(id) => *id,
            Content::Text(text) => repository.blob(text.as_bytes())?,
        };
        index.add(&index_entry(path, leaf.kind, id))?;
    }
    let files = repository.find_tree(index.write_tree_to(repository)?)?;
    let parent = repository.find_commit(tree.commit())?;
    if files.id() == parent.tree_id() {
        return Ok(parent.id());
    }
    let author = git2::Signature::new("Yoke", "yoke@example.invalid", &parent.time())?;
    let message = String::from_utf8_lossy(parent.message_bytes());
    Ok(repository.commit(None, &author, &author, &message, &files, &[&parent])?)
}

fn index_entry(path: &Path, kind: EntryKind, id: Oid) -> IndexEntry {
    let mode = match kind {
        EntryKind::File => 0o100644,
        EntryKind::Executable => 0o100755,
        EntryKind::Symlink => 0o120000,
        EntryKind::Submodule => 0o160000,
    };
    IndexEntry {
        ctime: IndexTime::new(0, 0),
        mtime: IndexTime::new(0, 0),
        dev: 0,
        ino: 0,
        mode,
        uid: 0,
        gid: 0,
        file_size: 0,
        id,
        flags: 0,
        flags_extended: 0,
        path: path.as_os_str().as_encoded_bytes().to_vec(),
    }
}
