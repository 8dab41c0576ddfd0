//! Scans files on disk, on every core.

use super::ScanTarget;
use super::progress::{OnProgress, Progress};
use crate::{Findings, MAX_FILE, Scan, Unscanned};
use anyhow::{Context, Result, bail};
use rayon::prelude::*;
use std::cell::RefCell;
use std::collections::HashSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use yoke_core::domain::CheckResult;
use yoke_core::domain::text::{clip, count};

thread_local! {
    /// Reused, since fresh memory for each file would cost more than its scan.
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

#[derive(Default)]
struct Listing {
    files: Vec<PathBuf>,
    /// Links, pipes and devices.
    others: Vec<String>,
    unlisted: Vec<UnlistedFolder>,
}

struct UnlistedFolder {
    name: String,
    cause: io::ErrorKind,
}

struct File {
    /// As reports name it.
    name: String,
    path: PathBuf,
}

impl ScanTarget {
    pub fn files(&self, ignored_too: bool, report: OnProgress) -> Result<CheckResult> {
        // An ignored file may be committed all the same, and without git's index there is no telling.
        let mut listing = self.list(ignored_too || self.repo_is_broken)?;
        listing
            .files
            .sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        listing
            .files
            .dedup_by(|a, b| a.as_os_str() == b.as_os_str());
        let mut findings = Findings::new(&self.scanner);
        let mut files = Vec::with_capacity(listing.files.len());
        for path in listing.files {
            let name = self.name(&path);
            if !findings.skips(&name) {
                files.push(File { name, path });
            }
        }

        tracing::info!(files = files.len(), "scanning files for secrets");
        let progress = Progress::new(report, "scanning files", files.len());
        let scans: Vec<Scan> = files
            .par_iter()
            .map(|file| {
                progress.step();
                BUFFER.with_borrow_mut(|buffer| self.scan_file(file, buffer))
            })
            .collect();
        for (file, scan) in files.iter().zip(&scans) {
            findings.in_name(&file.name, None);
            findings.file(&file.name, scan, None);
        }
        for folder in listing.unlisted {
            let reason = format!("the folder cannot be listed ({})", folder.cause);
            findings.file(&folder.name, &Unscanned::failed("", reason).into(), None);
        }

        let hint = if ignored_too {
            ""
        } else if self.repo_is_broken {
            ", with those that git ignores, since the repository cannot be opened"
        } else if self.repo.is_some() {
            ", and none that git ignores (--no-ignore adds those)"
        } else {
            ""
        };
        findings.note(format!("Scanned {}{hint}.", count(files.len(), "file")));
        if !listing.others.is_empty() {
            listing.others.sort();
            let names = clip(&self.scanner.mask(&listing.others.join(", ")), 500);
            findings.note(format!(
                "Not followed, being links, pipes or devices: {names}."
            ));
        }
        Ok(findings.into_result())
    }

    fn scan_file(&self, file: &File, buffer: &mut Vec<u8>) -> Scan {
        match read_into(&file.path, buffer) {
            Ok(()) => self.scanner.scan(&file.name, buffer),
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                Unscanned::too_large().into()
            }
            Err(error) => {
                Unscanned::failed("", format!("it cannot be read ({})", error.kind())).into()
            }
        }
    }

    fn list(&self, ignored_too: bool) -> Result<Listing> {
        let mut walker = ignore::WalkBuilder::new(&self.targets[0]);
        for target in &self.targets[1..] {
            walker.add(target);
        }
        // `.ignore` files are for searching, and say nothing about what gets committed.
        walker
            .standard_filters(!ignored_too)
            .hidden(false)
            .ignore(false)
            .filter_entry(|entry| entry.file_name() != ".git");

        let mut listing = Listing::default();
        for entry in walker.build() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    listing.unlisted.extend(self.unlisted_folder(&error));
                    continue;
                }
            };
            match entry.file_type() {
                Some(kind) if kind.is_file() => listing.files.push(entry.into_path()),
                Some(kind) if kind.is_dir() => {}
                _ if entry.depth() == 0 => bail!(
                    "{} is a pipe or a device; pass `-` to scan standard input",
                    entry.path().display()
                ),
                _ => listing.others.push(self.name(entry.path())),
            }
        }
        if !ignored_too && self.targets.iter().any(|target| target.is_dir()) {
            let missed = self.tracked_beyond(&listing.files)?;
            listing.files.extend(missed);
        }
        Ok(listing)
    }

    /// `None` for a faulty ignore pattern, which leaves more files in, not fewer.
    fn unlisted_folder(&self, error: &ignore::Error) -> Option<UnlistedFolder> {
        Some(UnlistedFolder {
            cause: error.io_error()?.kind(),
            name: self.name(failed_path(error).unwrap_or(&self.root)),
        })
    }

    /// A file added with `git add --force` matches an ignore pattern, and is committed all the same.
    fn tracked_beyond(&self, listed: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let mut missed = Vec::new();
        let Some(repo) = &self.repo else {
            return Ok(missed);
        };
        // With a path outside the repository, the root is not the checkout.
        let Some(checkout) = super::checkout_of(repo) else {
            return Ok(missed);
        };
        let tracked = match repo.git().index() {
            Ok(index) => index.iter().map(|entry| entry.path).collect(),
            // Only git itself reads a sparse or split index.
            Err(_) => super::index::tracked_by_git(&checkout)
                .context("cannot read git's index; pass --no-ignore to scan without it")?,
        };
        let listed: HashSet<_> = listed.iter().map(|path| path.as_os_str()).collect();
        for path in tracked {
            let path = join_git_path(&checkout, &path);
            if !listed.contains(path.as_os_str()) && self.covers(&path) && may_be_a_file(&path) {
                missed.push(path);
            }
        }
        Ok(missed)
    }
}

fn read_into(path: &Path, buffer: &mut Vec<u8>) -> io::Result<()> {
    let file = std::fs::File::open(path)?;
    let size = file.metadata()?.len();
    if size > MAX_FILE as u64 {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    buffer.clear();
    buffer.try_reserve_exact(size as usize + 1)?;
    // It may grow while it is read.
    if file.take(MAX_FILE as u64 + 1).read_to_end(buffer)? > MAX_FILE {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(())
}

/// True also where it cannot be told, so that the failure to read it is reported.
fn may_be_a_file(path: &Path) -> bool {
    match path.symlink_metadata() {
        Ok(metadata) => metadata.is_file(),
        Err(error) => !matches!(
            error.kind(),
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
        ),
    }
}

/// Here a name is any bytes.
#[cfg(unix)]
fn join_git_path(checkout: &Path, path: &[u8]) -> PathBuf {
    use std::os::unix::ffi::OsStrExt;
    checkout.join(std::ffi::OsStr::from_bytes(path))
}

#[cfg(not(unix))]
fn join_git_path(checkout: &Path, path: &[u8]) -> PathBuf {
    checkout.join(&*String::from_utf8_lossy(path))
}

fn failed_path(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::WithPath { path, .. } => Some(path),
        ignore::Error::WithDepth { err, .. } => failed_path(err),
        _ => None,
    }
}
