//! Scans files on disk, on every core.

use super::Site;
use super::progress::{OnProgress, Progress};
use crate::{Findings, MAX_FILE, Scan, Unscanned};
use anyhow::{Context, Result};
use rayon::prelude::*;
use std::cell::RefCell;
use std::io::Read;
use std::path::{Path, PathBuf};
use yoke_core::domain::CheckResult;
use yoke_core::domain::text::{clip, count};

#[derive(Default)]
struct Listing {
    files: Vec<PathBuf>,
    /// Links, pipes and devices.
    others: Vec<String>,
    /// Folders that could not be listed, and why.
    closed: Vec<(String, String)>,
}

impl Site {
    pub fn files(&self, ignored_too: bool, report: OnProgress) -> Result<CheckResult> {
        let mut findings = Findings::new(&self.scanner);
        let Listing {
            files,
            mut others,
            closed,
        } = self.list(ignored_too)?;
        let mut files: Vec<_> = files
            .into_iter()
            .map(|path| (self.name(&path), path))
            .collect();
        files.sort_unstable_by(|a, b| a.1.as_os_str().cmp(b.1.as_os_str()));
        files.dedup_by(|a, b| a.1.as_os_str() == b.1.as_os_str());
        files.retain(|(name, _)| !findings.skips(name));
        let progress = Progress::new(report, "scanning files", files.len());
        thread_local!(static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
        let scan = |(name, path): &(String, PathBuf)| {
            progress.step();
            BUFFER.with_borrow_mut(|buffer| self.file(name, path, buffer))
        };
        let scans: Vec<Scan> = files.par_iter().map(scan).collect();
        for ((name, _), scan) in files.iter().zip(&scans) {
            findings.in_name(name, None);
            findings.file(name, scan, None);
        }
        for (name, reason) in closed {
            findings.file(&name, &Unscanned::failed("", reason).into(), None);
        }
        let ignoring = self.repo.is_some() && !ignored_too;
        let hint = if ignoring {
            ", and none that git ignores (--no-ignore adds those)"
        } else {
            ""
        };
        findings.note(format!("Scanned {}{hint}.", count(files.len(), "file")));
        if !others.is_empty() {
            others.sort();
            let names = clip(&self.scanner.mask(&others.join(", ")), 500);
            findings.note(format!(
                "Not followed, being links, pipes or devices: {names}."
            ));
        }
        Ok(findings.section())
    }

    /// `buffer` is reused, since fresh memory for each file would cost more than its scan.
    fn file(&self, name: &str, path: &Path, buffer: &mut Vec<u8>) -> Scan {
        let mut read = || {
            let file = std::fs::File::open(path)?;
            let size = file.metadata()?.len();
            if size > MAX_FILE as u64 {
                return Ok(false);
            }
            buffer.clear();
            buffer.try_reserve_exact(size as usize + 1)?;
            file.take(MAX_FILE as u64 + 1)
                .read_to_end(buffer)
                .map(|read| read <= MAX_FILE)
        };
        match read() {
            Ok(true) => self.scanner.scan(name, buffer),
            Ok(false) => Unscanned::too_large().into(),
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
            .ignore(false);
        let mut listing = Listing::default();
        for entry in walker
            .filter_entry(|entry| entry.file_name() != ".git")
            .build()
        {
            match entry {
                Ok(entry) => match entry.file_type() {
                    Some(kind) if kind.is_file() => listing.files.push(entry.into_path()),
                    Some(kind) if kind.is_dir() => {}
                    _ if entry.depth() == 0 => anyhow::bail!(
                        "{} is a pipe or a device; pass `-` to scan standard input",
                        entry.path().display()
                    ),
                    _ => listing.others.push(self.name(entry.path())),
                },
                // Any other error is a faulty ignore pattern, which leaves more files in, not fewer.
                Err(error) => listing.closed.extend(error.io_error().map(|cause| {
                    let path = failed_path(&error).unwrap_or(&self.root);
                    (
                        self.name(path),
                        format!("the folder cannot be listed ({})", cause.kind()),
                    )
                })),
            }
        }
        if !ignored_too && self.targets.iter().any(|target| target.is_dir()) {
            self.add_tracked(&mut listing.files)?;
        }
        Ok(listing)
    }

    /// A file added with `git add --force` matches an ignore pattern, and is committed all the same.
    fn add_tracked(&self, files: &mut Vec<PathBuf>) -> Result<()> {
        let Some(repo) = self.repo.as_ref().filter(|repo| repo.root().is_ok()) else {
            return Ok(());
        };
        let index = repo
            .git()
            .index()
            .context("cannot read git's index; pass --no-ignore to scan without it")?;
        let listed: std::collections::HashSet<_> = files
            .iter()
            .map(|path| path.as_os_str().to_owned())
            .collect();
        let tracked = index
            .iter()
            .map(|entry| self.root.join(&*String::from_utf8_lossy(&entry.path)));
        let missed = tracked.filter(|path| !listed.contains(path.as_os_str()) && self.covers(path));
        files.extend(missed.filter(|path| {
            path.symlink_metadata()
                .is_ok_and(|metadata| metadata.is_file())
        }));
        Ok(())
    }
}

fn failed_path(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::WithPath { path, .. } => Some(path),
        ignore::Error::WithDepth { err, .. } => failed_path(err),
        _ => None,
    }
}
