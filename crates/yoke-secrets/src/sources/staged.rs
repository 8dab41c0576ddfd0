//! Scans what the next commit would add.

use super::ScanTarget;
use crate::Findings;
use anyhow::{Context, Result};
use git2::{DiffFile, FileMode, Index};
use yoke_core::change::{Oid, Repo};
use yoke_core::domain::CheckResult;
use yoke_core::domain::text::count;
use yoke_core::input;

struct StagedFile {
    path: String,
    /// Its blob in `HEAD`.
    old: Option<Oid>,
    /// Its blob in the index.
    new: Oid,
}

impl ScanTarget {
    pub fn staged(&self) -> Result<CheckResult> {
        let repo = self.repo("--staged")?;
        let mut findings = Findings::new(&self.scanner);
        let mut files = staged_files(repo).context("cannot compare git's index with HEAD")?;
        files.retain(|file| self.covers(&file.path) && !findings.skips(&file.path));
        tracing::info!(files = files.len(), "scanning staged files for secrets");
        for file in &files {
            let mut scan = self.scanner.scan_blob(repo, &file.path, file.new)?;
            match file.old {
                None => findings.in_name(&file.path, None),
                // What `HEAD` holds already is not this commit's leak.
                Some(old) if !scan.secrets.is_empty() => {
                    let committed = self.scanner.scan_blob(repo, &file.path, old)?;
                    scan.secrets = scan.beyond(&committed).into_iter().cloned().collect();
                }
                Some(_) => {}
            }
            findings.file(&file.path, &scan, None);
        }
        findings.note(format!("Scanned {}.", count(files.len(), "staged file")));
        Ok(findings.into_result())
    }
}

fn staged_files(repo: &Repo) -> Result<Vec<StagedFile>> {
    let head = repo.resolve("HEAD");
    let git = repo.git();
    // With no `HEAD` to compare with, every file in the index is scanned.
    let tree = match head {
        Ok(head) => Some(git.find_commit(head)?.tree()?),
        Err(_) => None,
    };
    // `git commit --all` gives its hooks a temporary index.
    let index = match input::variable_value("GIT_INDEX_FILE") {
        Some(path) if std::path::Path::new(&path).is_file() => Index::open(path.as_ref())?,
        _ => git.index()?,
    };
    let diff = git.diff_tree_to_index(tree.as_ref(), Some(&index), None)?;
    let mut files = Vec::new();
    for delta in diff.deltas() {
        if let Some(new) = blob_of(&delta.new_file()) {
            let path = delta.new_file().path_bytes().unwrap_or_default();
            files.push(StagedFile {
                path: String::from_utf8_lossy(path).into_owned(),
                old: blob_of(&delta.old_file()),
                new,
            });
        }
    }
    Ok(files)
}

/// `None` where there is no file, or a submodule.
fn blob_of(file: &DiffFile) -> Option<Oid> {
    if file.id().is_zero() || file.mode() == FileMode::Commit {
        return None;
    }
    Some(file.id())
}
