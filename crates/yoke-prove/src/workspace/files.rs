//! Removing, linking and copying, without following links.

use anyhow::{Context, Result};
use rayon::prelude::*;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;
use yoke_core::process::check_interrupt;

pub(super) fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

pub(super) fn link(target: &Path, at: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, at);
    #[cfg(windows)]
    return if target.is_dir() {
        std::os::windows::fs::symlink_dir(target, at)
    } else {
        std::os::windows::fs::symlink_file(target, at)
    };
}

/// Makes, at the second path, what stands for the link at the first.
pub(super) type CopyLink<'a> = &'a (dyn Fn(&Path, &Path) -> io::Result<()> + Sync);

pub(super) fn same_link(from: &Path, to: &Path) -> io::Result<()> {
    link(&fs::read_link(from)?, to)
}

/// Copies a file or a folder, with the files' times, since build tools go by them. Of the folder's
/// own entries, it leaves out those whose names begin with one of `skipped`.
pub(super) fn copy(from: &Path, to: &Path, skipped: &[&str], copy_link: CopyLink) -> Result<()> {
    check_interrupt()?;
    let metadata = from.symlink_metadata()?;
    if metadata.is_symlink() {
        copy_link(from, to)?;
    } else if metadata.is_file() {
        fs::copy(from, to).with_context(|| format!("cannot copy {}", from.display()))?;
        fs::File::open(to)?.set_modified(metadata.modified()?)?;
    } else if metadata.is_dir() {
        fs::create_dir_all(to)?;
        let mut names = Vec::new();
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            let text = name.to_string_lossy();
            if !skipped.iter().any(|start| text.starts_with(start)) {
                names.push(name);
            }
        }
        names
            .par_iter()
            .try_for_each(|name| copy(&from.join(name), &to.join(name), &[], copy_link))?;
    }
    Ok(())
}
