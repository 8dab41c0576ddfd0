//! What `yoke secrets` scans: folders, standard input, the index and history.

mod files;
mod history;
mod index;
mod progress;
mod staged;

pub use history::Shard;
pub use progress::OnProgress;

use super::{Findings, MAX_FILE, Scanner};
use anyhow::{Context, Result, bail};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use yoke_core::change::{Repo, Snapshot};
use yoke_core::domain::CheckResult;
use yoke_core::domain::text::one_line;
use yoke_core::input;
use yoke_core::policy::secrets::{BASELINE, SecretConfig};
use yoke_core::policy::{SETTINGS, Settings};

/// The paths to scan, and the folder whose settings apply and to which reported paths are relative.
pub struct ScanTarget {
    root: PathBuf,
    repo: Option<Repo>,
    /// There is a `.git` that cannot be opened, so which files are tracked is unknown.
    repo_is_broken: bool,
    /// Absolute.
    targets: Vec<PathBuf>,
    scanner: Scanner,
}

impl ScanTarget {
    /// The root is the repository that holds all of `paths`, else the one folder given, else the
    /// current folder.
    pub fn of(paths: &[PathBuf]) -> Result<Self> {
        let here = std::env::current_dir().context("the current folder is gone")?;
        let mut targets = Vec::new();
        for path in paths {
            targets.push(absolute(path)?);
        }
        if targets.is_empty() {
            targets.push(absolute(&here)?);
        }
        let mut ancestors = targets[0].ancestors();
        let folder = ancestors.find(|path| path.is_dir()).unwrap_or(&here);

        // Opening a repository costs more than scanning a few files, so look for one first.
        let around_dot_git = folder.ancestors().find(|it| it.join(".git").exists());
        let has_dot_git = around_dot_git.is_some();
        let may_be_bare = folder.join("objects").is_dir();
        let mut repo = None;
        if has_dot_git || may_be_bare {
            repo = Repo::discover(folder).ok();
        }
        let checkout = match &repo {
            Some(repo) => checkout_of(repo),
            None => around_dot_git.map(Path::to_owned),
        };
        let root = match checkout {
            Some(checkout) if all_under(&targets, &checkout) => checkout,
            _ if targets.len() == 1 && targets[0].is_dir() => targets[0].clone(),
            _ => absolute(&here)?,
        };

        let files = Snapshot::of_folder(&root);
        let settings: Settings = files.yaml(SETTINGS)?.unwrap_or_default();
        let scanner = Scanner::new(&SecretConfig::load(&files, &settings.secrets)?)?;
        Ok(Self {
            root,
            repo_is_broken: has_dot_git && repo.is_none(),
            repo,
            targets,
            scanner,
        })
    }

    pub fn standard_input(&self) -> Result<CheckResult> {
        let bytes = input::read_limited("standard input", std::io::stdin().lock(), MAX_FILE)?;
        let mut findings = Findings::new(&self.scanner);
        findings.file("-", &self.scanner.scan("", &bytes), None);
        Ok(findings.into_result())
    }

    /// Appends the findings of `result` to the baseline, and gives how many were new.
    pub fn accept(&self, result: &CheckResult) -> Result<usize> {
        let path = self.root.join(BASELINE);
        let original = input::read_file(BASELINE, &path, input::MAX_FILE)?.unwrap_or_default();
        let mut text = input::text(BASELINE, &original)?;
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        let mut added = HashSet::new();
        for finding in &result.findings {
            if let Some(fingerprint) = &finding.fingerprint
                && added.insert(fingerprint)
            {
                let path = finding.path.as_deref().unwrap_or_default();
                let remark = one_line(&format!("{} {path}", finding.rule));
                text += &format!("{fingerprint}  # {remark}\n");
            }
        }
        if !added.is_empty() {
            input::write_atomic(&path, input::encode_like(&original, &text))?;
        }
        Ok(added.len())
    }

    /// `path` as reports name it.
    fn name(&self, path: &Path) -> String {
        path.strip_prefix(&self.root)
            .unwrap_or(path)
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/")
    }

    /// Whether a path of the repository is one of those asked for.
    fn covers(&self, path: impl AsRef<Path>) -> bool {
        let path = self.root.join(path);
        self.targets.iter().any(|target| path.starts_with(target))
    }

    fn repo(&self, flag: &str) -> Result<&Repo> {
        let Some(repo) = &self.repo else {
            // Gives git's own reason where there is a repository that cannot be opened.
            Repo::discover(&self.root)?;
            bail!("{flag} needs paths inside one git repository");
        };
        if !all_under(&self.targets, &self.root) {
            bail!("{flag} needs paths inside one git repository");
        }
        Ok(repo)
    }
}

fn absolute(path: &Path) -> Result<PathBuf> {
    path.canonicalize()
        .with_context(|| format!("cannot scan {}", path.display()))
}

/// `None` for a bare repository.
fn checkout_of(repo: &Repo) -> Option<PathBuf> {
    repo.root().ok()?.canonicalize().ok()
}

fn all_under(paths: &[PathBuf], folder: &Path) -> bool {
    paths.iter().all(|path| path.starts_with(folder))
}
