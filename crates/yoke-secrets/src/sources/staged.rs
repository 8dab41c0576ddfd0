//! Scans what the next commit would add.

use super::ScanTarget;
use super::index::{Index, StagedFile};
use crate::{Findings, Scan, Unscanned};
use anyhow::{Context, Result, bail};
use std::collections::HashMap;
use yoke_core::domain::CheckResult;
use yoke_core::domain::text::count;

impl ScanTarget {
    pub fn staged(&self) -> Result<CheckResult> {
        let index = self.index()?;
        let mut findings = Findings::new(&self.scanner);
        let mut files = staged_files(&*index).context("cannot compare git's index with HEAD")?;
        files.retain(|file| self.covers(&file.path) && !findings.skips(&file.path));
        tracing::info!(files = files.len(), "scanning staged files for secrets");
        for file in &files {
            let mut scan = self.scan_version(&*index, &file.path, &file.blob)?;
            if file.earlier.iter().all(|(path, _)| *path != file.path) {
                findings.in_name(&file.path, None);
            }
            // What a parent holds already is not this commit's leak. Its file is scanned under its own
            // name, so that a move to where the secret counts does not pass.
            for (path, blob) in &file.earlier {
                if !scan.secrets.is_empty() && !self.scanner.excludes(path) {
                    let committed = self.scan_version(&*index, path, blob)?;
                    scan.secrets = scan.beyond(&committed).into_iter().cloned().collect();
                }
            }
            findings.file(&file.path, &scan, None);
        }
        findings.note(format!("Scanned {}.", count(files.len(), "staged file")));
        Ok(findings.into_result())
    }

    fn index(&self) -> Result<Box<dyn Index>> {
        // Git itself may well read a repository that libgit2 cannot.
        let repo = match self.repo_is_broken {
            true => None,
            false => Some(self.repo("--staged")?),
        };
        if !super::all_under(&self.targets, &self.root) {
            bail!("--staged needs paths inside one git repository");
        }
        super::index::open(&self.root, repo)
    }

    fn scan_version(&self, index: &dyn Index, path: &str, blob: &str) -> Result<Scan> {
        let read = index.read(blob);
        match read.with_context(|| format!("cannot read {}", self.scanner.mask(path)))? {
            Some(bytes) => Ok(self.scanner.scan(path, &bytes)),
            None => Ok(Unscanned::too_large().into()),
        }
    }
}

/// The files that differ from every parent of the next commit. A merge merely takes over the others.
fn staged_files(index: &dyn Index) -> Result<Vec<StagedFile>> {
    let parents = index.parents()?;
    // With no parent, every file in the index is new.
    let mut files = index.changed_since(parents.first().map(String::as_str))?;
    for parent in parents.iter().skip(1) {
        let mut changed = HashMap::new();
        for file in index.changed_since(Some(parent))? {
            changed.insert(file.path, file.earlier);
        }
        files.retain(|file| changed.contains_key(&file.path));
        for file in &mut files {
            file.earlier.extend(changed[&file.path].iter().cloned());
        }
    }
    Ok(files)
}
