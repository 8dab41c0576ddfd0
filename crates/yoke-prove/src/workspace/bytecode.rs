//! Keeps compiled modules from run to run, which spares each run much of its start.
//!
//! Python takes a module for fresh if its source has the same size and second, as a mutant may. So
//! only the bytecode of files that have not been touched stays.

use super::files;
use std::collections::HashSet;
use std::path::Path;
use std::{fs, io};
use yoke_lang::workspace::{Bytecode, ecosystems};

fn kinds() -> impl Iterator<Item = &'static Bytecode> {
    ecosystems().filter_map(|ecosystem| ecosystem.bytecode.as_ref())
}

pub(super) fn is_folder(path: &Path) -> bool {
    kinds().any(|kind| path.ends_with(kind.folder))
}

/// All paths start from `root`. A bytecode folder that is among the `committed` is left to the commit.
pub(super) fn drop_outdated(
    root: &Path,
    folder: &Path,
    committed: &HashSet<&Path>,
    is_untouched: impl Fn(&Path) -> bool,
) -> io::Result<()> {
    for kind in kinds() {
        let cache = folder.join(kind.folder);
        let place = root.join(&cache);
        if committed.contains(cache.as_path()) || place.is_symlink() || !place.is_dir() {
            continue;
        }
        for entry in fs::read_dir(place)? {
            let entry = entry?;
            let source = (kind.source_of)(&entry.file_name().to_string_lossy());
            if !source.is_some_and(|source| is_untouched(&folder.join(source))) {
                files::remove(&entry.path())?;
            }
        }
    }
    Ok(())
}
