//! A real git repository in a temporary folder.

use std::path::Path;
use tempfile::TempDir;

/// Runs git in `folder` and gives its trimmed output.
#[track_caller]
pub fn git(folder: &Path, args: &[&str]) -> String {
    let mut command = crate::run::git_command();
    let settings = [
        "user.name=Test",
        "user.email=test@example.invalid",
        "gc.auto=0",
        "maintenance.auto=false",
        "core.fsync=none",
    ];
    let output = command
        .current_dir(folder)
        .args(settings.iter().flat_map(|setting| ["-c", setting]))
        .args(args)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "git {args:?}: {}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

pub struct Scratch(TempDir);

impl Scratch {
    /// An empty folder that is no repository.
    pub fn folder() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A repository on `main`, whose one commit holds a README and `files`.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let scratch = Self::folder();
        scratch.git(&["init", "-q", "-b", "main", "--template="]);
        scratch
            .write("README.md", "# Sample\n")
            .commit_files("Start", files);
        scratch
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        git(self.path(), args)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path().join(path))
            .unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// Copies the files under `from` into the folder `to`.
    pub fn copy(&self, from: &Path, to: impl AsRef<Path>) -> &Self {
        for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
            let target = to.as_ref().join(entry.file_name());
            if entry.path().is_dir() {
                self.copy(&entry.path(), target);
            } else {
                self.write(target, std::fs::read(entry.path()).unwrap());
            }
        }
        self
    }

    /// Commits everything and gives the commit's id.
    #[track_caller]
    pub fn commit(&self, message: &str) -> String {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
        self.git(&["rev-parse", "HEAD"])
    }

    #[track_caller]
    pub fn commit_files(&self, message: &str, files: &[(&str, &str)]) -> String {
        for (path, content) in files {
            self.write(path, content);
        }
        self.commit(message)
    }

    /// Starts a branch here and switches to it.
    #[track_caller]
    pub fn branch(&self, name: &str) -> &Self {
        self.git(&["switch", "-q", "-c", name]);
        self
    }

    #[track_caller]
    pub fn switch(&self, name: &str) -> &Self {
        self.git(&["switch", "-q", name]);
        self
    }
}

impl AsRef<Path> for Scratch {
    fn as_ref(&self) -> &Path {
        self.path()
    }
}
