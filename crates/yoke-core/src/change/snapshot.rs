//! A read-only view of files, so that one reader serves a commit and a work tree alike.

use super::{Delta, Entry, Repo, tree};
use crate::input::{self, MAX_FILE};
use anyhow::{Context, Result};
use git2::{ErrorCode, Oid};
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Cheap to clone, and shared between threads. Paths are relative, with `/`.
#[derive(Clone)]
pub struct Snapshot(Source);

#[derive(Clone)]
enum Source {
    Tree(Repo, Oid),
    Folder(PathBuf),
    /// `None` hides a file.
    Edited(Box<Snapshot>, Arc<BTreeMap<String, Option<Vec<u8>>>>),
    /// The first hides the second.
    Layered(Box<[Snapshot; 2]>),
}

impl Snapshot {
    pub(super) fn of_tree(repo: Repo, tree: Oid) -> Self {
        Self(Source::Tree(repo, tree))
    }

    /// The files on disk under `root`.
    pub fn of_folder(root: impl Into<PathBuf>) -> Self {
        Self(Source::Folder(root.into()))
    }

    /// This view as it would be after writing (`Some`) or removing (`None`) files.
    pub fn edited(&self, edits: impl IntoIterator<Item = (String, Option<Vec<u8>>)>) -> Self {
        Self(Source::Edited(
            Box::new(self.clone()),
            Arc::new(edits.into_iter().collect()),
        ))
    }

    /// This view, with the files of `top` laid over it.
    pub fn under(&self, top: &Snapshot) -> Self {
        Self(Source::Layered(Box::new([top.clone(), self.clone()])))
    }

    /// Says that these files are about to be read. A partial clone then fetches them in one request,
    /// where reading them would take one each. Paths at which there is no file are passed over.
    pub fn prefetch(&self, paths: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        let Some(repo) = self.partial_clone() else {
            return Ok(());
        };
        let mut blobs = Vec::new();
        for path in paths {
            self.collect_blobs(path.as_ref(), &mut blobs)?;
        }
        repo.prefetch_blobs(blobs)
    }

    /// Likewise for all the files under these folders.
    pub fn prefetch_folders(&self, folders: &[&str]) -> Result<()> {
        if self.partial_clone().is_none() {
            return Ok(());
        }
        let mut paths = Vec::new();
        for folder in folders {
            paths.extend(self.walk(folder)?);
        }
        self.prefetch(paths)
    }

    fn partial_clone(&self) -> Option<&Repo> {
        match &self.0 {
            Source::Tree(repo, _) if repo.is_partial() => Some(repo),
            Source::Tree(..) | Source::Folder(_) => None,
            Source::Edited(below, _) => below.partial_clone(),
            Source::Layered(layers) => layers.iter().find_map(Self::partial_clone),
        }
    }

    fn collect_blobs(&self, path: &str, blobs: &mut Vec<Oid>) -> Result<()> {
        match &self.0 {
            Source::Tree(repo, root) => {
                if let Some((mode, id)) = find(repo, *root, path)?
                    && Entry::new(Vec::new(), mode, id).is_some_and(|entry| entry.is_file())
                {
                    blobs.push(id);
                }
            }
            Source::Edited(below, edits) if !edits.contains_key(path) => {
                below.collect_blobs(path, blobs)?;
            }
            Source::Edited(..) | Source::Folder(_) => {}
            Source::Layered(layers) => {
                let shown = if layers[0].has(path)? { 0 } else { 1 };
                layers[shown].collect_blobs(path, blobs)?;
            }
        }
        Ok(())
    }

    /// The bytes of a regular file of at most `limit` bytes; `None` if nothing is there.
    pub fn bytes(&self, path: &str, limit: usize) -> Result<Option<Vec<u8>>> {
        match &self.0 {
            Source::Folder(root) => input::read_file(path, &root.join(path), limit),
            Source::Edited(below, edits) => edits
                .get(path)
                .map_or_else(|| below.bytes(path, limit), |edit| Ok(edit.clone())),
            Source::Layered(layers) => layers[0]
                .bytes(path, limit)?
                .map_or_else(|| layers[1].bytes(path, limit), |top| Ok(Some(top))),
            Source::Tree(repo, root) => {
                let Some((mode, id)) = find(repo, *root, path)? else {
                    return Ok(None);
                };
                Entry::new(Vec::new(), mode, id)
                    .filter(Entry::is_file)
                    .ok_or_else(|| input::not_a_file(path))?;
                repo.blob(path, id, limit).map(Some)
            }
        }
    }

    /// A file as [`input::text`] reads it.
    pub fn text(&self, path: &str) -> Result<Option<String>> {
        Ok(self
            .bytes(path, MAX_FILE)?
            .map(|bytes| input::text(path, &bytes))
            .transpose()?)
    }

    pub fn json<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        Ok(self
            .text(path)?
            .map(|text| input::json(path, &text))
            .transpose()?)
    }

    /// A settings file; `None` also for one that holds only comments.
    pub fn yaml<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        match self.text(path)? {
            Some(text) => Ok(input::yaml_settings(path, &text)?),
            None => Ok(None),
        }
    }

    /// Whether a file, folder or link is there. Not being able to tell is an error, never a "no".
    pub fn has(&self, path: &str) -> Result<bool> {
        match &self.0 {
            Source::Tree(repo, root) => Ok(find(repo, *root, path)?.is_some()),
            Source::Folder(root) => Ok(on_disk(root, path)?.is_some()),
            Source::Layered(layers) => Ok(layers[0].has(path)? || layers[1].has(path)?),
            Source::Edited(below, edits) => {
                if let Some(edit) = edits.get(path) {
                    return Ok(edit.is_some());
                }
                let is_written_into = edits
                    .iter()
                    .any(|(name, edit)| edit.is_some() && inside(path, name).is_some());
                Ok(is_written_into || below.has(path)?)
            }
        }
    }

    /// Whether `path` is a link on disk, which a writer must not replace with a file.
    pub fn is_link(&self, path: &str) -> bool {
        matches!(&self.0, Source::Folder(root) if root.join(path).is_symlink())
    }

    /// The sorted names of the files and folders directly in `folder` (`""` is the root).
    pub fn list(&self, folder: &str) -> Result<Vec<String>> {
        let mut names: Vec<String> = match &self.0 {
            Source::Tree(repo, root) => {
                let Some(id) = subtree(repo, *root, folder)? else {
                    return Ok(Vec::new());
                };
                let git = repo.git();
                git.find_tree(id)?
                    .iter()
                    .map(|entry| String::from_utf8_lossy(entry.name_bytes()).into_owned())
                    .collect()
            }
            Source::Folder(root) if !is_folder(root, folder)? => Vec::new(),
            Source::Folder(root) => std::fs::read_dir(root.join(folder))
                .and_then(|entries| {
                    entries
                        .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
                        .collect()
                })
                .with_context(|| format!("cannot list {folder}"))?,
            Source::Layered(layers) => [layers[0].list(folder)?, layers[1].list(folder)?].concat(),
            Source::Edited(below, edits) => {
                let written = edits.iter().filter(|(_, edit)| edit.is_some());
                let written = written.filter_map(|(path, _)| {
                    inside(folder, path)?.split('/').next().map(str::to_owned)
                });
                let kept = below
                    .list(folder)?
                    .into_iter()
                    .filter(|name| edits.get(&join(folder, name)) != Some(&None));
                kept.chain(written).collect()
            }
        };
        names.sort();
        names.dedup();
        Ok(names)
    }

    /// The sorted paths of the files under `folder` that `other` lacks, or has otherwise. Both
    /// versions of each are prefetched.
    pub fn differing(&self, other: &Snapshot, folder: &str) -> Result<Vec<String>> {
        if let (Source::Tree(repo, own), Source::Tree(_, theirs)) = (&self.0, &other.0) {
            let (own, theirs) = (
                subtree(repo, *own, folder)?,
                subtree(repo, *theirs, folder)?,
            );
            let mut deltas = tree::compare(&repo.git(), theirs, own)?;
            deltas.retain(|delta| delta.new.is_some());
            repo.prefetch(deltas.iter().flat_map(Delta::sides))?;
            let entries = deltas.into_iter().filter_map(|delta| delta.new);
            let mut paths: Vec<_> = entries
                .filter(Entry::is_file)
                .map(|entry| join(folder, &entry.path))
                .collect();
            paths.sort();
            return Ok(paths);
        }
        let mut paths = Vec::new();
        for path in self.walk(folder)? {
            if self.bytes(&path, MAX_FILE)? != other.bytes(&path, MAX_FILE)? {
                paths.push(path);
            }
        }
        Ok(paths)
    }

    /// The sorted paths, from the root, of all files under `folder`. On disk, `.git` and git-ignored
    /// files are left out.
    pub fn walk(&self, folder: &str) -> Result<Vec<String>> {
        let mut paths: Vec<String> = match &self.0 {
            Source::Tree(repo, root) => {
                let id = subtree(repo, *root, folder)?;
                let entries = tree::compare(&repo.git(), None, id)?
                    .into_iter()
                    .filter_map(|delta| delta.new);
                entries
                    .filter(Entry::is_file)
                    .map(|entry| join(folder, &entry.path))
                    .collect()
            }
            Source::Folder(root) if !is_folder(root, folder)? => Vec::new(),
            Source::Folder(root) => {
                let mut walker = ignore::WalkBuilder::new(root.join(folder));
                walker
                    .hidden(false)
                    .filter_entry(|entry| entry.file_name() != ".git");
                let entries = walker.build().collect::<Result<Vec<_>, _>>()?;
                let files = entries
                    .iter()
                    .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
                let relative = files.filter_map(|entry| entry.path().strip_prefix(root).ok());
                relative
                    .map(|path| {
                        path.to_string_lossy()
                            .replace(std::path::MAIN_SEPARATOR, "/")
                    })
                    .collect()
            }
            Source::Layered(layers) => [layers[0].walk(folder)?, layers[1].walk(folder)?].concat(),
            Source::Edited(below, edits) => {
                let written = edits
                    .iter()
                    .filter(|(path, edit)| edit.is_some() && inside(folder, path).is_some());
                let kept = below
                    .walk(folder)?
                    .into_iter()
                    .filter(|path| !edits.contains_key(path));
                kept.chain(written.map(|(path, _)| path.clone())).collect()
            }
        };
        paths.sort();
        paths.dedup();
        Ok(paths)
    }
}

fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() {
        name.to_owned()
    } else {
        format!("{folder}/{name}")
    }
}

/// The rest of `path`, if it lies under `folder`.
fn inside<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    if folder.is_empty() {
        Some(path)
    } else {
        path.strip_prefix(folder)?.strip_prefix('/')
    }
}

/// The mode and id at `path`.
fn find(repo: &Repo, root: Oid, path: &str) -> Result<Option<(i32, Oid)>> {
    if path.is_empty() || path.contains('\0') || path.starts_with('/') {
        return Ok(None);
    }
    match repo.git().find_tree(root)?.get_path(Path::new(path)) {
        Ok(entry) => Ok(Some((entry.filemode(), entry.id()))),
        Err(error)
            if error.code() == ErrorCode::NotFound && error.class() == git2::ErrorClass::Tree =>
        {
            Ok(None)
        }
        Err(error) => Err(error).with_context(|| format!("cannot look up {path}")),
    }
}

fn subtree(repo: &Repo, root: Oid, folder: &str) -> Result<Option<Oid>> {
    if folder.is_empty() {
        return Ok(Some(root));
    }
    let found = find(repo, root, folder)?;
    Ok(found
        .filter(|(mode, _)| *mode == i32::from(git2::FileMode::Tree))
        .map(|(_, id)| id))
}

/// What is at `path` on disk, without following a link.
fn on_disk(root: &Path, path: &str) -> Result<Option<std::fs::Metadata>> {
    use std::io::ErrorKind::{InvalidFilename, InvalidInput, NotADirectory, NotFound};
    match root.join(path).symlink_metadata() {
        Ok(metadata) => Ok(Some(metadata)),
        // No file can have a name that the system refuses.
        Err(error)
            if matches!(
                error.kind(),
                NotFound | NotADirectory | InvalidFilename | InvalidInput
            ) =>
        {
            Ok(None)
        }
        Err(error) => Err(error).with_context(|| format!("cannot look up {path}")),
    }
}

/// Follows a link, as listing the folder will.
fn is_folder(root: &Path, path: &str) -> Result<bool> {
    Ok(on_disk(root, path)?.is_some() && root.join(path).is_dir())
}
