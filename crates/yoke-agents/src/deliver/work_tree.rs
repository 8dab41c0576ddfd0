//! An item's branch and work tree.
//!
//! During a run the work tree is detached, and the branch takes only what Yoke has accepted. So an
//! agent's own commits count for nothing, and a detached work tree marks a run that was cut short.

use crate::project::{Project, WORK_TREES};
use anyhow::{Context, Result, bail};
use std::path::PathBuf;
use yoke_core::change::Oid;
use yoke_core::process::Git;
use yoke_lang::workspace::ecosystems;

pub(crate) struct WorkTree<'a> {
    project: &'a Project,
    pub folder: PathBuf,
    name: String,
}

impl<'a> WorkTree<'a> {
    pub(crate) fn at(project: &'a Project, name: &str) -> Self {
        Self {
            project,
            folder: project.root.join(WORK_TREES).join(name),
            name: name.to_owned(),
        }
    }

    /// Without its `.git` file, git would take the folder for part of the user's own work tree.
    pub(crate) fn exists(&self) -> bool {
        self.folder.join(".git").is_file() && git2::Repository::open(&self.folder).is_ok()
    }

    pub(crate) fn is_detached(&self) -> bool {
        git2::Repository::open(&self.folder).is_ok_and(|git| git.head_detached().unwrap_or(true))
    }

    pub(crate) fn create(&self, at: Oid) -> Result<()> {
        let folder = self.folder.to_string_lossy();
        // Twice forced, it also replaces the entry of a work tree that was cut short while being made.
        let add = [
            "worktree",
            "add",
            "-q",
            "-f",
            "-f",
            "--detach",
            &folder,
            &at.to_string(),
        ];
        git(self.project, &add)?;
        self.follow_submodules()
    }

    fn follow_submodules(&self) -> Result<()> {
        let git = Git::lock(&self.project.repo)?;
        super::submodules::follow_index(&git, &self.project.root, &self.folder)
    }

    /// Removes the work tree. Gives the ref that keeps whatever it held and `branch` lacks.
    pub(crate) fn remove(&self, branch: Option<Oid>) -> Result<Option<String>> {
        let saved = if self.exists() {
            self.set_aside(branch)?
        } else {
            None
        };
        if self.exists() {
            // This goes first, or a removal that is cut short would look like a person's edits.
            crate::project::remove(&self.folder.join(".git"))?;
        }
        if self.folder.exists() {
            std::fs::remove_dir_all(&self.folder)
                .with_context(|| format!("cannot remove {}", self.folder.display()))?;
        }
        // A prune would also forget the user's own work trees on a disk that is not mounted.
        let remove = [
            "worktree",
            "remove",
            "-f",
            "-f",
            &self.folder.to_string_lossy(),
        ];
        Git::lock(&self.project.repo)?.run(&self.project.root, &remove)?;
        Ok(saved)
    }

    /// Keeps the edits and commits that `branch` lacks under a ref of their own, if there are any.
    pub(crate) fn set_aside(&self, branch: Option<Oid>) -> Result<Option<String>> {
        // A git that died with the machine leaves its lock; whoever calls this holds the item.
        let turn = Git::lock(&self.project.repo)?;
        crate::project::remove(&self.git_folder()?.join("index.lock"))?;
        drop(turn);
        let head = Oid::from_str(&self.git(&["rev-parse", "HEAD"])?)?;
        let mut tips = branch.into_iter().chain(self.project.tip().ok());
        if tips.any(|tip| self.project.repo.contains(tip, head)) && !self.is_dirty()? {
            return Ok(None);
        }
        let commit = self.snapshot(&[head], "Keep unfinished work")?.to_string();
        let name = format!(
            "refs/yoke/saved/{}/{}",
            self.name,
            yoke_core::domain::short(&commit)
        );
        self.git(&["update-ref", &name, &commit])?;
        Ok(Some(name))
    }

    fn git_folder(&self) -> Result<PathBuf> {
        Ok(git2::Repository::open(&self.folder)?.path().to_owned())
    }

    pub(crate) fn is_dirty(&self) -> Result<bool> {
        Ok(!self
            .git_without_leftovers(&["status", "--porcelain", "--untracked-files=normal"])?
            .is_empty())
    }

    /// A commit of the files as they are, on no branch.
    pub(crate) fn snapshot(&self, parents: &[Oid], message: &str) -> Result<Oid> {
        // Git would refuse a new file outside the user's sparse patterns, which the work tree inherits.
        let is_sparse = self.git_folder()?.join("info/sparse-checkout").exists();
        self.git_without_leftovers(if is_sparse {
            &["add", "-A", "--sparse"]
        } else {
            &["add", "-A"]
        })?;
        let tree = Oid::from_str(&self.git(&["write-tree"])?)?;
        let git = self.project.repo.git();
        let author = git
            .signature()
            .or_else(|_| git2::Signature::now("Yoke", "yoke@localhost"))?;
        let parents = parents
            .iter()
            .map(|id| git.find_commit(*id))
            .collect::<Result<Vec<_>, _>>()?;
        Ok(git.commit(
            None,
            &author,
            &author,
            message,
            &git.find_tree(tree)?,
            &Vec::from_iter(&parents),
        )?)
    }

    /// Makes the files those of `commit`, detached.
    pub(crate) fn reset(&self, commit: Oid) -> Result<()> {
        self.git(&["checkout", "-q", "-f", "--detach", &commit.to_string()])?;
        self.git_without_leftovers(&["clean", "-q", "-f", "-f", "-d"])?;
        self.follow_submodules()
    }

    /// Marks the start of a run, before any file changes.
    pub(crate) fn detach(&self) -> Result<()> {
        self.git(&["checkout", "-q", "--detach"]).map(drop)
    }

    /// Gives `paths`, which the last snapshot staged, the content that `commit` has.
    pub(crate) fn restore(&self, commit: Oid, paths: &[String]) -> Result<()> {
        let source = format!("--source={commit}");
        for paths in paths.chunks(100) {
            let mut arguments = vec![
                "--literal-pathspecs",
                "restore",
                &source,
                "--staged",
                "--worktree",
                "--",
            ];
            arguments.extend(paths.iter().map(String::as_str));
            self.git(&arguments)?;
        }
        Ok(())
    }

    /// Merges `other` into the files, and gives the paths that conflict.
    pub(crate) fn merge(&self, other: Oid) -> Result<Vec<String>> {
        let merge = ["merge", "--no-commit", "--no-ff", &other.to_string()];
        let merged =
            Git::lock(&self.project.repo)?.run(&self.folder, &[Git::IDENTITY, merge].concat())?;
        self.follow_submodules()?;
        let conflicts = self.git(&["diff", "--name-only", "-z", "--diff-filter=U"])?;
        let conflicts: Vec<_> = conflicts
            .split('\0')
            .filter(|path| !path.is_empty())
            .map(str::to_owned)
            .collect();
        if conflicts.is_empty() {
            merged.output("git merge")?;
        }
        Ok(conflicts)
    }

    /// Git refuses this while the branch is checked out anywhere.
    pub(crate) fn set_branch(&self, branch: &str, commit: Oid) -> Result<()> {
        let moved = git(self.project, &["branch", "-f", branch, &commit.to_string()]);
        moved.map(drop).with_context(|| {
            format!("cannot move `{branch}`; if you have it checked out, switch away")
        })
    }

    /// Leaves the work tree on its branch, for a person to look at.
    pub(crate) fn park(&self, branch: &str) -> Result<()> {
        self.git(&["switch", "-q", branch]).map(drop)
    }

    /// Runs git on all but what running tests leaves behind in a project that has no `.gitignore` yet.
    fn git_without_leftovers(&self, arguments: &[&str]) -> Result<String> {
        let excluded: Vec<_> = ecosystems()
            .flat_map(|ecosystem| ecosystem.leftovers)
            .map(|name| format!(":(exclude,glob)**/{name}/**"))
            .collect();
        let mut arguments = [arguments, &["--", "."]].concat();
        arguments.extend(excluded.iter().map(String::as_str));
        self.git(&arguments)
    }

    fn git(&self, arguments: &[&str]) -> Result<String> {
        if !self.exists() {
            bail!(
                "{} is no longer a work tree; run the command again to make a new one",
                self.folder.display()
            );
        }
        Git::lock(&self.project.repo)?.output(&self.folder, arguments)
    }
}

/// Runs git in the user's work tree, and gives what it printed.
pub(crate) fn git(project: &Project, arguments: &[&str]) -> Result<String> {
    Git::lock(&project.repo)?.output(&project.root, arguments)
}
