//! Dependencies that no registry vouches for, and manifests that their lock files contradict.

use super::files::{Files, is_foreign};
use super::sighting::{Sighting, quoted};
use anyhow::Result;
use lazy_regex::regex;
use std::collections::{BTreeMap, HashSet};
use yoke_core::change::{FileChange, Snapshot};
use yoke_core::input::{self, MAX_FILE};
use yoke_core::rules::{SHORTCUT_DEPENDENCY_SOURCE, SHORTCUT_LOCK_MISMATCH};
use yoke_lang::requirement::{Locked, Packaging, Requirement, Wanted};

/// Lock files of large workspaces pass the usual limit.
const MAX_LOCK: usize = 4 * MAX_FILE;

/// One version of a manifest.
struct Manifest {
    text: String,
    requirements: Vec<Requirement>,
}

pub(super) fn find(files: &Files) -> Result<Vec<Sighting>> {
    let (before, after) = (&files.change.before, &files.change.after);
    let (mut manifests, mut locks) = (BTreeMap::new(), Vec::new());
    for file in &files.change.files {
        let (folder, name) = split(file.path());
        let (Some(packaging), Some(_), false) =
            (Packaging::of(name), &file.new, is_foreign(file.path()))
        else {
            continue;
        };
        if packaging.locks.iter().any(|lock| lock.name == name) {
            locks.push(file);
            manifests.insert(format!("{folder}{}", packaging.manifest), packaging);
        } else {
            manifests.insert(file.path().to_owned(), packaging);
        }
    }
    let (mut found, mut sources) = (Vec::new(), Vec::new());
    for (path, packaging) in manifests {
        let old_path = files
            .change
            .file(&path)
            .and_then(FileChange::renamed_from)
            .unwrap_or(&path);
        let (old, new) = (
            Manifest::read(before, packaging, old_path)?,
            Manifest::read(after, packaging, &path)?,
        );
        sources.extend(addresses(&path, &old, &new));
        if split(&path).1 == packaging.manifest {
            found.extend(contradictions(files, packaging, &path, &old, &new)?);
        }
    }
    // Where a manifest names the address, its lock file only follows.
    if sources.is_empty() {
        for lock in locks {
            sources.extend(new_hosts(files, lock)?);
        }
    }
    found.extend(sources);
    Ok(found)
}

/// The folder, with its `/`, and the name.
fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |at| at + 1))
}

/// `None` where there is no file. A link counts as none, since its target is read under its own name.
fn text(files: &Snapshot, path: &str) -> Result<Option<String>> {
    match files.bytes(path, MAX_LOCK) {
        Ok(bytes) => Ok(bytes.map(|bytes| input::decode(&bytes).replace("\r\n", "\n"))),
        Err(error) if error.to_string() == input::not_a_file(path).to_string() => Ok(None),
        Err(error) => Err(error),
    }
}

impl Manifest {
    fn read(files: &Snapshot, packaging: &Packaging, path: &str) -> Result<Self> {
        let text = text(files, path)?.unwrap_or_default();
        // A manifest that does not parse installs nothing, and its package manager says so.
        let requirements = packaging
            .requirements(split(path).1, &text)
            .unwrap_or_default();
        Ok(Self { text, requirements })
    }

    fn line_of(&self, requirement: &Requirement) -> u32 {
        let lines = || (1..).zip(self.text.lines());
        let has_name = |line: &str| line.contains(&requirement.name);
        let has_value = |line: &str| line.contains(&requirement.written);
        let exact = lines().find(|(_, line)| has_name(line) && has_value(line));
        exact
            .or_else(|| lines().find(|(_, line)| has_name(line) || has_value(line)))
            .map_or(1, |(number, _)| number)
    }
}

fn addresses(path: &str, old: &Manifest, new: &Manifest) -> Vec<Sighting> {
    let known: HashSet<_> = old.requirements.iter().map(|old| &old.written).collect();
    let mut found = Vec::new();
    for requirement in &new.requirements {
        if requirement.wanted == Wanted::Address && !known.contains(&requirement.written) {
            let text = format!(
                "A dependency comes from {}, and not from the usual registry. Use a released version.",
                quoted(&requirement.written)
            );
            found.push(Sighting::at_line(
                SHORTCUT_DEPENDENCY_SOURCE,
                path,
                new.line_of(requirement),
                requirement.written.clone(),
                text,
            ));
        }
    }
    found
}

/// Hosts that the lock file downloads from, and did not before.
fn new_hosts(files: &Files, lock: &FileChange) -> Result<Vec<Sighting>> {
    let Some(old) = text(&files.change.before, lock.path())? else {
        return Ok(Vec::new());
    };
    let download = regex!(
        r#"(?:resolved|tarball|source|remote|registry|git)"?(?: =|:)? "?(?:[a-z]+\+)?[a-z]+://(?:[^/@" ]*@)?([^/" ]+)"#
    );
    let is_registry = regex!(
        r#"registry\+https://github\.com/rust-lang/|//(registry\.(npmjs\.org|yarnpkg\.com)|pypi\.org|rubygems\.org)/"#
    );
    let mut known: HashSet<_> = old
        .lines()
        .filter(|line| !is_registry.is_match(line))
        .filter_map(|line| Some(download.captures(line)?.get(1)?.as_str()))
        .collect();
    let mut found = Vec::new();
    for line in lock.added() {
        if let Some(host) = download.captures(&line.text).and_then(|found| found.get(1))
            && !is_registry.is_match(&line.text)
            && known.insert(host.as_str())
        {
            let text = format!(
                "The lock file now downloads from {}. Lock again, against the usual registry.",
                quoted(host.as_str())
            );
            found.push(Sighting::at_line(
                SHORTCUT_DEPENDENCY_SOURCE,
                lock.path(),
                line.new.unwrap_or(1),
                host.as_str().to_owned(),
                text,
            ));
        }
    }
    Ok(found)
}

fn contradictions(
    files: &Files,
    packaging: &Packaging,
    path: &str,
    old: &Manifest,
    new: &Manifest,
) -> Result<Vec<Sighting>> {
    let mut found = Vec::new();
    let Some((lock_path, lock)) = nearest_lock(&files.change.after, packaging, path)? else {
        return Ok(found);
    };
    let old_lock = nearest_lock(&files.change.before, packaging, path)?;
    let was_contradicted = |requirement: &Requirement| {
        old_lock
            .as_ref()
            .is_some_and(|(_, lock)| lock.contradicts(requirement).is_some())
    };
    // A lock file further up is this manifest's only if it has been so far.
    let is_beside = split(&lock_path).0 == split(path).0;
    if !is_beside && (old.requirements.is_empty() || old.requirements.iter().any(was_contradicted))
    {
        return Ok(found);
    }
    for requirement in &new.requirements {
        let Some(versions) = lock.contradicts(requirement) else {
            continue;
        };
        if old.requirements.contains(requirement) && was_contradicted(requirement) {
            continue;
        }
        let asked = format!("{} {}", requirement.name, requirement.written);
        let has = if versions.is_empty() {
            "does not have it".to_owned()
        } else {
            format!("has {}", quoted(&versions.join(", ")))
        };
        let text = format!(
            "This asks for {}, and `{lock_path}` {has}. Have the package manager write the lock file.",
            quoted(asked.trim())
        );
        found.push(Sighting::at_line(
            SHORTCUT_LOCK_MISMATCH,
            path,
            new.line_of(requirement),
            asked,
            text,
        ));
    }
    Ok(found)
}

fn nearest_lock(
    files: &Snapshot,
    packaging: &Packaging,
    manifest: &str,
) -> Result<Option<(String, Locked)>> {
    let mut folder = split(manifest).0;
    loop {
        for format in packaging.locks {
            let path = format!("{folder}{}", format.name);
            if let Some(text) = text(files, &path)? {
                return Ok(Some((path, format.read(&text))));
            }
        }
        match folder.strip_suffix('/') {
            Some(inner) => folder = split(inner).0,
            None => return Ok(None),
        }
    }
}
