//! One repository's files in a folder, as git would write them. Each submodule is a checkout of its own.

use super::git::{self, Pointers};
use super::lfs::Pointer;
use super::tree::{Content, Leaf, Tree};
use super::{bytecode, files, history, submodule};
use anyhow::{Context, Result};
use git2::{AttrCheckFlags, Oid, Repository};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs::{self, File, Permissions};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use yoke_core::change::{EntryKind, Repo};
use yoke_core::domain::missing::Missing;
use yoke_core::process::check_interrupt;
use yoke_lang::workspace::ecosystems;

/// The size limit of one file of a commit.
const MAX_BLOB: usize = 1 << 30;

type Leaves<'a> = BTreeMap<&'a Path, &'a Leaf>;

pub(super) struct Checkout {
    source: Repo,
    /// The same folder in the user's work tree, if there is one.
    original: Option<PathBuf>,
    root: PathBuf,
    /// The way from the outermost repository's root to this one's.
    prefix: PathBuf,
    written: HashMap<PathBuf, Written>,
    submodules: HashMap<PathBuf, Submodule>,
    /// The index as git left it, out of a test's reach.
    index: Option<Vec<u8>>,
}

struct Written {
    leaf: Leaf,
    stamp: Option<Stamp>,
}

struct Submodule {
    checkout: Checkout,
    tree: Tree,
}

/// Tells whether a run has touched a file.
#[derive(PartialEq)]
struct Stamp {
    size: u64,
    modified: SystemTime,
    permissions: Permissions,
}

impl Stamp {
    /// Without a stamp, a file is written again.
    fn of(path: &Path) -> Option<Self> {
        let metadata = path.symlink_metadata().ok()?;
        Some(Self {
            size: metadata.len(),
            modified: metadata.modified().ok()?,
            permissions: metadata.permissions(),
        })
    }
}

/// What a checkout and its submodules hold.
#[derive(Default)]
pub(super) struct Layout {
    pub folders: BTreeSet<PathBuf>,
    pub missing: BTreeSet<Missing>,
}

impl Checkout {
    pub(super) fn new(source: &Repo, original: Option<PathBuf>, root: PathBuf) -> Self {
        Self {
            source: source.clone(),
            original,
            root,
            prefix: PathBuf::new(),
            written: HashMap::new(),
            submodules: HashMap::new(),
            index: None,
        }
    }

    /// Makes the folder hold `tree` and the paths in `kept`, and nothing that an earlier run left. A
    /// file that is right already is not touched, so that incremental builds stay quick.
    pub(super) fn lay(
        &mut self,
        tree: &Tree,
        kept: &mut HashSet<PathBuf>,
        layout: &mut Layout,
    ) -> Result<()> {
        check_interrupt()?;
        let leaves = tree.leaves();
        let folders: HashSet<&Path> = leaves
            .keys()
            .flat_map(|path| path.ancestors().skip(1))
            .collect();
        if self.root.is_symlink() || !self.root.is_dir() {
            files::remove(&self.root)?;
            fs::create_dir_all(&self.root)?;
        }
        // What a commit holds is no dependency, even where the user has one of that name.
        kept.retain(|path| match path.strip_prefix(&self.root) {
            Ok(inside) => !leaves.contains_key(inside) && !folders.contains(inside),
            Err(_) => true,
        });
        self.sweep(Path::new(""), &leaves, &folders, kept)
            .context("cannot clean the temporary checkout")?;
        if self.attributes_differ(&leaves) {
            self.written.clear();
        }
        self.written
            .retain(|path, _| leaves.contains_key(path.as_path()));
        self.submodules.retain(|path, _| {
            let leaf = leaves.get(path.as_path());
            leaf.is_some_and(|leaf| leaf.kind == EntryKind::Submodule)
        });

        for folder in &folders {
            bytecode::drop_outdated(&self.root, folder, &folders, |path| {
                // A link stays as it is while its target changes.
                leaves.get(path).is_some_and(|leaf| {
                    leaf.kind != EntryKind::Symlink && self.is_up_to_date(path, leaf)
                })
            })
            .context("cannot clean the temporary checkout")?;
        }

        let history = history::create(&self.source, &self.root, tree, self.index.as_deref())
            .context("cannot prepare the temporary checkout")?;
        self.write_files(&history, &leaves, layout)?;
        self.index = Some(fs::read(self.root.join(".git/index"))?);
        for (path, leaf) in &leaves {
            if let (EntryKind::Submodule, Content::Object(commit)) = (leaf.kind, &leaf.content) {
                self.lay_submodule(path, *commit, kept, layout)?;
            }
        }
        layout.folders.insert(self.root.clone());
        let folders = folders.iter().map(|folder| self.root.join(folder));
        layout.folders.extend(folders);
        Ok(())
    }

    /// Removes from `folder` all that is neither wanted nor kept.
    fn sweep(
        &self,
        folder: &Path,
        leaves: &Leaves,
        folders: &HashSet<&Path>,
        kept: &HashSet<PathBuf>,
    ) -> io::Result<()> {
        for entry in fs::read_dir(self.root.join(folder))? {
            let entry = entry?;
            let (path, place) = (folder.join(entry.file_name()), entry.path());
            if leaves.contains_key(path.as_path()) || kept.contains(&place) {
                continue;
            }
            let is_folder = entry.file_type()?.is_dir();
            let is_wanted = folders.contains(path.as_path());
            if is_folder && (is_wanted || kept.iter().any(|kept| kept.starts_with(&place))) {
                self.sweep(&path, leaves, folders, kept)?;
            } else if is_folder && bytecode::is_folder(&path) && folders.contains(folder) {
                // Pruned once it is known which files stay as they are.
            } else if is_wanted || !self.was_installed_by_a_run(&path) {
                files::remove(&place)?;
            }
        }
        Ok(())
    }

    fn was_installed_by_a_run(&self, path: &Path) -> bool {
        let mut names = ecosystems().flat_map(|ecosystem| ecosystem.install_folders);
        names.any(|name| path.ends_with(name))
            && !self.written.keys().any(|file| file.starts_with(path))
    }

    /// Under other attributes, the same blob can give another file.
    fn attributes_differ(&self, leaves: &Leaves) -> bool {
        let mut before = Leaves::new();
        for (path, written) in &self.written {
            if is_attributes(path) {
                before.insert(path, &written.leaf);
            }
        }
        let after = leaves.iter().filter(|(path, _)| is_attributes(path));
        !before.iter().eq(after)
    }

    fn is_up_to_date(&self, path: &Path, leaf: &Leaf) -> bool {
        self.written.get(path).is_some_and(|written| {
            written.leaf == *leaf
                && written.stamp.is_some()
                && written.stamp == Stamp::of(&self.root.join(path))
        })
    }

    fn write_files(
        &mut self,
        history: &Repository,
        leaves: &Leaves,
        layout: &mut Layout,
    ) -> Result<()> {
        let has_attributes = leaves.keys().any(|path| is_attributes(path));
        let (mut paths, mut filtered) = (Vec::new(), Vec::new());
        for (&path, &leaf) in leaves {
            if leaf.kind == EntryKind::Submodule || self.is_up_to_date(path, leaf) {
                continue;
            }
            if let Content::Object(id) = leaf.content {
                let name = path.to_string_lossy();
                if self.source.blob_size(&name, id)? > MAX_BLOB {
                    return Err(yoke_core::input::InputError::too_large(name, MAX_BLOB).into());
                }
            }
            files::remove(&self.root.join(path))?;
            if has_attributes && filter_of(history, path)?.is_some() {
                filtered.push(path);
            } else {
                paths.push(path);
            }
        }
        // These go last, since a filter may be a script of the repository.
        paths.extend(filtered);
        git::write_files(&self.source.git(), &self.root, &paths, Pointers::Keep)?;

        for path in paths {
            check_interrupt()?;
            let leaf = leaves[path];
            if leaf.kind == EntryKind::Symlink {
                self.redirect_link(path)?;
            } else if !self.resolve_pointer(history, path)? {
                let path = self.shown(path);
                layout.missing.insert(Missing::LargeFile { path });
            }
            let written = Written {
                leaf: leaf.clone(),
                stamp: Stamp::of(&self.root.join(path)),
            };
            self.written.insert(path.to_owned(), written);
        }
        Ok(())
    }

    /// A committed link may name the user's work tree by its absolute path.
    fn redirect_link(&self, path: &Path) -> io::Result<()> {
        let place = self.root.join(path);
        if let Some(original) = &self.original
            && place.is_symlink()
            && let Ok(inside) = fs::read_link(&place)?.strip_prefix(original)
        {
            files::remove(&place)?;
            files::link(&self.root.join(inside), &place)?;
        }
        Ok(())
    }

    /// Replaces a pointer of Git LFS by its content. False if that should be there and cannot be had.
    fn resolve_pointer(&self, history: &Repository, path: &Path) -> Result<bool> {
        let place = self.root.join(path);
        let Some(pointer) = Pointer::read(&place)? else {
            return Ok(true);
        };
        let original = self.original.as_ref().map(|folder| folder.join(path));
        let source = self.source.git();
        if let Some(content) = pointer.find(&source, original.as_deref())? {
            io::copy(&mut File::open(content)?, &mut File::create(&place)?)?;
            return Ok(true);
        }
        if filter_of(history, path)? != Some(b"lfs") {
            // To git this is a text like any other, such as a test's sample of a pointer.
            return Ok(true);
        }
        if let Some(original) = &original
            && Pointer::read(original)?.as_ref() == Some(&pointer)
        {
            // The user chose not to download it.
            return Ok(false);
        }
        tracing::info!(path = %path.display(), "fetching from Git LFS");
        files::remove(&place)?;
        if let Err(error) = git::write_files(&source, &self.root, &[path], Pointers::Download) {
            tracing::info!(path = %path.display(), %error, "cannot fetch from Git LFS");
            git::write_files(&source, &self.root, &[path], Pointers::Keep)?;
        }
        Ok(Pointer::read(&place)?.is_none())
    }

    /// `path`, from the outermost repository's root.
    fn shown(&self, path: &Path) -> String {
        let whole = self.prefix.join(path);
        whole
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/")
    }

    fn lay_submodule(
        &mut self,
        path: &Path,
        commit: Oid,
        kept: &mut HashSet<PathBuf>,
        layout: &mut Layout,
    ) -> Result<()> {
        let place = self.root.join(path);
        let known = self.submodules.remove(path);
        let mut submodule = match known {
            Some(known) if known.tree.commit() == commit => known,
            _ => {
                let original = self.original.as_ref().map(|folder| folder.join(path));
                let Some(source) = submodule::find(&self.source, original.as_deref(), commit)?
                else {
                    files::remove(&place)?;
                    fs::create_dir_all(&place)?;
                    let path = self.shown(path);
                    let commit = commit.to_string();
                    layout.missing.insert(Missing::Submodule { path, commit });
                    return Ok(());
                };
                Submodule {
                    tree: Tree::of(&source, commit)?,
                    checkout: Self {
                        prefix: self.prefix.join(path),
                        ..Self::new(&source, original, place)
                    },
                }
            }
        };
        submodule
            .checkout
            .lay(&submodule.tree, kept, layout)
            .with_context(|| format!("cannot lay out the submodule {}", path.display()))?;
        self.submodules.insert(path.to_owned(), submodule);
        Ok(())
    }
}

fn is_attributes(path: &Path) -> bool {
    path.ends_with(".gitattributes")
}

fn filter_of<'r>(history: &'r Repository, path: &Path) -> Result<Option<&'r [u8]>> {
    Ok(history.get_attr_bytes(path, "filter", AttrCheckFlags::INDEX_ONLY)?)
}
