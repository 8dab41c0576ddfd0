//! The work tree as a commit, so that every check can judge it.
//!
//! Its index and objects go to a temporary folder. So a key that is about to be refused never enters
//! `.git`, and an agent whose sandbox makes `.git` read-only can still ask.

use super::Repo;
use crate::process::{Job, TempFolder};
use anyhow::{Context, Result};
use git2::Oid;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// The same files must give the same commit, whoever asks and when.
const IDENTITY: [(&str, &str); 6] = [
    ("GIT_AUTHOR_NAME", "Yoke"),
    ("GIT_AUTHOR_EMAIL", "yoke@localhost"),
    ("GIT_AUTHOR_DATE", "2000-01-01T00:00:00Z"),
    ("GIT_COMMITTER_NAME", "Yoke"),
    ("GIT_COMMITTER_EMAIL", "yoke@localhost"),
    ("GIT_COMMITTER_DATE", "2000-01-01T00:00:00Z"),
];

/// The first two would write into `.git`. The third would refuse a file that git merely converts.
const SETTINGS: [&str; 3] = [
    "core.hooksPath=/dev/null",
    "core.splitIndex=false",
    "core.safecrlf=false",
];

pub(super) struct Uncommitted {
    commit: Oid,
    folder: TempFolder,
}

impl Repo {
    /// The commit that `git add --all` and `git commit` would make, or `HEAD` if that is none.
    pub fn commit_work_tree(&self) -> Result<Oid> {
        if let Some(made) = self.uncommitted().get() {
            return Ok(made.commit);
        }
        let head = self.resolve("HEAD")?;
        let git = ScratchGit::new(self)?;
        git.run(&["add", "--all", "--sparse"])
            .context("cannot read the work tree; make `git add --all` work here")?;
        let tree = git.run(&["write-tree"])?;
        let mut parents = vec![head.to_string()];
        parents.extend(self.merge_heads()?);
        if parents.len() == 1 && tree == self.tree_of(head)?.to_string() {
            return Ok(head);
        }
        let mut arguments = vec!["commit-tree", "--no-gpg-sign", "-m", "Uncommitted work"];
        arguments.extend(parents.iter().flat_map(|parent| ["-p", parent]));
        arguments.push(&tree);
        let commit = git.run(&arguments)?.parse()?;
        let objects = git.folder.path().join("objects");
        let objects = objects.to_str().context("TMPDIR is not UTF-8")?;
        self.git().odb()?.add_disk_alternate(objects)?;
        let folder = git.folder;
        let made = self.uncommitted();
        Ok(made.get_or_init(|| Uncommitted { commit, folder }).commit)
    }

    /// Whether `commit` is the one that [`Self::commit_work_tree`] made up.
    pub fn is_work_tree(&self, commit: Oid) -> bool {
        matches!(self.uncommitted().get(), Some(made) if made.commit == commit)
    }

    /// The folders from which another repository can read all of this one's objects.
    pub fn object_folders(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.git().commondir().join("objects")];
        if let Some(made) = self.uncommitted().get() {
            folders.push(made.folder.path().join("objects"));
        }
        folders
    }

    /// Whether a file is changed or untracked. It takes no lock, so it never stops another git.
    pub fn has_uncommitted_work(&self) -> Result<bool> {
        let status = Job::new("git", &self.root()?).args([
            "--no-optional-locks",
            "status",
            "--porcelain",
            "--no-renames",
            "--untracked-files=normal",
            "--ignore-submodules=dirty",
        ]);
        Ok(!status.run()?.output("git status")?.is_empty())
    }

    /// What a merge that is under way brings in. That is not the work tree's own doing.
    fn merge_heads(&self) -> Result<Vec<String>> {
        let path = self.git().path().join("MERGE_HEAD");
        let bytes = crate::input::read_file("MERGE_HEAD", &path, crate::input::MAX_FILE)?;
        let text = String::from_utf8(bytes.unwrap_or_default())?;
        Ok(text.lines().map(str::to_owned).collect())
    }
}

/// Git in the user's work tree, with an index and an object folder of its own.
struct ScratchGit {
    root: PathBuf,
    folder: TempFolder,
}

impl ScratchGit {
    fn new(repo: &Repo) -> Result<Self> {
        let folder = TempFolder::new()?;
        let (index, objects) = {
            let git = repo.git();
            (git.path().join("index"), git.commondir().join("objects"))
        };
        let info = folder.path().join("objects/info");
        fs::create_dir_all(&info)?;
        fs::write(info.join("alternates"), format!("{}\n", objects.display()))?;
        if index.exists() {
            copy_index(&index, &folder.path().join("index")).context("cannot copy git's index")?;
        }
        Ok(Self {
            root: repo.root()?,
            folder,
        })
    }

    fn run(&self, arguments: &[&str]) -> Result<String> {
        let mut job = Job::new("git", &self.root)
            .args(SETTINGS.iter().flat_map(|setting| ["-c", setting]))
            .args(arguments)
            .env("GIT_INDEX_FILE", self.folder.path().join("index"))
            .env("GIT_OBJECT_DIRECTORY", self.folder.path().join("objects"));
        for (name, value) in IDENTITY {
            job = job.env(name, value);
        }
        job.run()?.output(&format!("git {}", arguments[0]))
    }
}

/// The copy keeps the time, by which git knows the files that changed just as the index was written.
fn copy_index(from: &Path, to: &Path) -> std::io::Result<()> {
    let mut original = File::open(from)?;
    let mut copy = File::create(to)?;
    std::io::copy(&mut original, &mut copy)?;
    copy.set_modified(original.metadata()?.modified()?)
}
