//! The kinds `patch-bump`, `minor-bump` and `major-bump`.

use super::mentions::split;
use super::{Fit, Kinds, kept};
use crate::CheckInput;
use anyhow::Result;
use std::collections::BTreeMap;
use yoke_core::change::{Entry, FileChange, MAX_DIFF_FILE};
use yoke_core::input;
use yoke_lang::workspace::holds;
use yoke_lang::{DependencyFile, Rise};

/// The manifests in which versions rose and nothing else changed, by path.
pub(super) type Rises<'a> = BTreeMap<&'a str, (&'static DependencyFile, Rise)>;

pub(super) fn fit(kinds: &Kinds, file: &FileChange, wanted: Rise) -> Result<Fit> {
    let (input, path) = (kinds.input, file.path());
    let Some(format) = DependencyFile::of(path) else {
        return Ok(Fit::Other);
    };
    let rises = kept(kinds.rises.get_or_init(|| rises(input)))?;
    let rise = if format.is_lock() {
        rise_beneath(rises, path, format)
    } else {
        rises.get(path).map(|(_, rise)| *rise)
    };
    let why = match rise {
        None if format.is_lock() => "changes, and no version rose in its manifest",
        None => "changes in more than a rise of versions",
        Some(_) if format.is_lock() && !keeps_its_sources(input, file, format)? => {
            "may name a new source or install script"
        }
        Some(Rise::Patch) if wanted != Rise::Patch => "has a patch bump",
        Some(Rise::Minor) if wanted != Rise::Minor => "has a minor bump",
        Some(Rise::Major) if wanted != Rise::Major => "has a major bump",
        Some(_) => return kinds.suites(),
    };
    Ok(Fit::No(format!("`{path}` {why}")))
}

fn rises(input: &CheckInput) -> Result<Rises<'_>> {
    let mut rises = Rises::new();
    for file in &input.change.files {
        if let Some(format) = DependencyFile::of(file.path())
            && !format.is_lock()
            && let Some((old, new)) = both_texts(input, file)?
            && let Some(rise) = format.rise(&old, &new)
        {
            rises.insert(file.path(), (format, rise));
        }
    }
    Ok(rises)
}

/// The largest rise in the manifests that the lock file at `path` can serve.
fn rise_beneath(rises: &Rises, path: &str, lock: &DependencyFile) -> Option<Rise> {
    let mut largest = None;
    for (manifest, (format, rise)) in rises {
        if holds(split(path).0, manifest) && lock.goes_with(format) {
            largest = largest.max(Some(*rise));
        }
    }
    largest
}

fn keeps_its_sources(input: &CheckInput, file: &FileChange, lock: &DependencyFile) -> Result<bool> {
    let texts = both_texts(input, file)?;
    Ok(texts.is_some_and(|(old, new)| lock.is_bump(Some(&old), &new)))
}

/// `None` for a file that is added, removed or moved.
fn both_texts(input: &CheckInput, file: &FileChange) -> Result<Option<(String, String)>> {
    match (&file.old, &file.new) {
        (Some(old), Some(new)) if old.path == new.path && old.is_file() && new.is_file() => {
            Ok(Some((text_of(input, old)?, text_of(input, new)?)))
        }
        _ => Ok(None),
    }
}

fn text_of(input: &CheckInput, entry: &Entry) -> Result<String> {
    let repo = &input.change.repo;
    let bytes = repo.blob(&entry.path, entry.id, MAX_DIFF_FILE)?;
    Ok(input::text(&entry.path, &bytes)?)
}
