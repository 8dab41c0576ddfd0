//! The kinds `patch-bump`, `minor-bump` and `major-bump`.

use super::mentions::split;
use super::{Fit, Kinds, kept};
use crate::CheckInput;
use anyhow::Result;
use lazy_regex::regex_is_match;
use std::collections::BTreeMap;
use yoke_core::change::{Entry, FileChange, MAX_DIFF_FILE};
use yoke_core::input;
use yoke_lang::requirement::Packaging;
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
        match rise_beneath(rises, path, format) {
            Some(declared) => match locked_rise(input, rises, file)? {
                LockedRise::Of(locked) => locked.max(Some(declared)),
                LockedRise::Unknown => {
                    return Ok(Fit::No(format!(
                        "`{path}` lowers a version, or has one that cannot be compared"
                    )));
                }
            },
            None => None,
        }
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
            && !is_a_release(file, &old, &new)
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

/// Whether only the project's own version rose. That may well publish it, and bumps no dependency.
fn is_a_release(file: &FileChange, old: &str, new: &str) -> bool {
    let name = split(file.path()).1;
    let Some(packaging) = Packaging::of(name) else {
        return false;
    };
    packaging.requirements(name, old) == packaging.requirements(name, new)
        && file
            .added()
            .all(|line| regex_is_match!(r#"^\W*version"?\s*[:=]"#, &line.text))
}

enum LockedRise {
    Of(Option<Rise>),
    Unknown,
}

/// How far the lock file takes the packages that the risen manifests name. A range may allow far more
/// than its lower bound says.
fn locked_rise(input: &CheckInput, rises: &Rises, lock: &FileChange) -> Result<LockedRise> {
    let (folder, name) = split(lock.path());
    let packaging = Packaging::of(name);
    let format = packaging.and_then(|it| it.locks.iter().find(|format| format.name == name));
    let (Some(packaging), Some(format), Some((old, new))) =
        (packaging, format, both_texts(input, lock)?)
    else {
        return Ok(LockedRise::Of(None));
    };
    let (old, new) = (format.read(&old), format.read(&new));
    let mut largest = None;
    for manifest in rises.keys().filter(|manifest| holds(folder, manifest)) {
        let text = input.change.after.text(manifest)?.unwrap_or_default();
        for requirement in packaging
            .requirements(split(manifest).1, &text)
            .unwrap_or_default()
        {
            let before = old.versions(&requirement.name);
            for version in new.versions(&requirement.name) {
                if before.is_empty() || before.contains(&version) {
                    continue;
                }
                // Of several locked versions, it took the place of the nearest.
                match before
                    .iter()
                    .filter_map(|from| Rise::between(from, version))
                    .min()
                {
                    Some(rise) => largest = largest.max(Some(rise)),
                    None => return Ok(LockedRise::Unknown),
                }
            }
        }
    }
    Ok(LockedRise::Of(largest))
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
