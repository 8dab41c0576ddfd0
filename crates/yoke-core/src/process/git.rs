//! The `git` program. Only it knows the user's filters, sparse patterns and index formats, so it makes
//! every change to their index, work tree and refs.

use super::{Finished, Job};
use crate::change::Repo;
use anyhow::{Context, Result};
use std::fs::File;
use std::path::{Path, PathBuf};

/// The turn to change a repository, which Yoke's threads and processes take one at a time.
///
/// Each git shares its lock. So if Yoke is killed, that git finishes, and the next run waits for it.
pub struct Git {
    lock: File,
    /// Yoke's own place in the git folder.
    folder: PathBuf,
}

impl Git {
    /// For a commit or a merge by a user who has set no name.
    pub const IDENTITY: [&str; 4] = ["-c", "user.name=Yoke", "-c", "user.email=yoke@localhost"];

    /// False in the container's image.
    pub fn is_installed() -> bool {
        which::which("git").is_ok()
    }

    /// Waits for the turn. It is not re-entrant.
    pub fn lock(repo: &Repo) -> Result<Self> {
        let folder = repo.git().commondir().join("yoke");
        let mut options = File::options();
        options.read(true).append(true).create(true);
        let lock = std::fs::create_dir_all(&folder)
            .and_then(|()| options.open(folder.join("git.lock")))
            .and_then(|lock| lock.lock().map(|()| lock))
            .with_context(|| format!("cannot lock {}", folder.display()))?;
        Ok(Self { lock, folder })
    }

    /// A path in the git folder, for a file that only the holder of the turn may use.
    pub fn private(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn job(&self, folder: &Path, arguments: &[&str]) -> Result<Job> {
        // A hook in the work tree may be an agent's edit, and would run outside its sandbox.
        let job = Job::new("git", folder).args(["-c", "core.hooksPath=/dev/null"]);
        Ok(job.args(arguments).holding(self.lock.try_clone()?))
    }

    pub fn run(&self, folder: &Path, arguments: &[&str]) -> Result<Finished> {
        self.job(folder, arguments)?.run()
    }

    /// What git printed, trimmed. A failure is an error.
    pub fn output(&self, folder: &Path, arguments: &[&str]) -> Result<String> {
        let mut words = arguments.iter();
        let command = words.find(|word| !word.starts_with('-') && !word.contains('='));
        self.run(folder, arguments)?
            .output(&format!("git {}", command.unwrap_or(&"")))
    }
}

impl Drop for Git {
    fn drop(&mut self) {
        // Merely closing it would leave it locked by a daemon that some git started.
        drop(self.lock.unlock());
    }
}
