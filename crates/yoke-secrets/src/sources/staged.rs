//! Scans what the next commit would add.

use super::Site;
use crate::{Findings, Scan};
use anyhow::{Context, Result};
use git2::{DiffFile, FileMode, Index};
use yoke_core::change::{Oid, Repo};
use yoke_core::domain::CheckResult;
use yoke_core::domain::text::count;
use yoke_core::input;

impl Site {
    pub fn staged(&self) -> Result<CheckResult> {
        let repo = self.repo("--staged")?;
        let mut findings = Findings::new(&self.scanner);
        let mut files = staged_files(repo).context("cannot compare git's index with HEAD")?;
        files.retain(|(path, ..)| self.covers(path) && !findings.skips(path));
        for (path, old, new) in &files {
            let scan = self.scanner.scan_blob(repo, path, *new)?;
            let held = old
                .filter(|_| !scan.is_empty())
                .map(|old| self.scanner.scan_blob(repo, path, old));
            let secrets = scan
                .beyond(&held.transpose()?.unwrap_or_default())
                .into_iter()
                .cloned()
                .collect();
            if old.is_none() {
                findings.in_name(path, None);
            }
            findings.file(
                path,
                &Scan {
                    secrets,
                    unscanned: scan.unscanned,
                },
                None,
            );
        }
        findings.note(format!("Scanned {}.", count(files.len(), "staged file")));
        Ok(findings.section())
    }
}

/// Each staged file's path, its blob in `HEAD` and its blob in the index.
fn staged_files(repo: &Repo) -> Result<Vec<(String, Option<Oid>, Oid)>> {
    let head = repo.resolve("HEAD").ok();
    let git = repo.git();
    // `git commit --all` gives its hooks a temporary index.
    let index = match input::variable_value("GIT_INDEX_FILE") {
        Some(path) if std::path::Path::new(&path).is_file() => Index::open(path.as_ref())?,
        _ => git.index()?,
    };
    let tree = head.map(|head| git.find_commit(head)?.tree()).transpose()?;
    let diff = git.diff_tree_to_index(tree.as_ref(), Some(&index), None)?;
    let blob = |file: DiffFile| {
        (!file.id().is_zero() && file.mode() != FileMode::Commit).then(|| file.id())
    };
    let files = diff.deltas().filter_map(|delta| {
        let path = String::from_utf8_lossy(delta.new_file().path_bytes()?).into_owned();
        Some((path, blob(delta.old_file()), blob(delta.new_file())?))
    });
    Ok(files.collect())
}
