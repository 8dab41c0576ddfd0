//! Moves a local branch, and keeps its checkout in step.
//!
//! As in `git merge`, the files change first and the ref last. A note in the git folder covers the
//! time between, so that a move which a kill or a full disk cuts short can be undone.

use super::{Delta, Oid, Repo};
use crate::domain::short;
use crate::input;
use crate::process::Git;
use anyhow::{Context, Result, bail};
use git2::build::CheckoutBuilder;
use git2::{ErrorCode, Repository};
use lazy_regex::regex;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

const NOTE: &str = "move.json";
const EMPTY_TREE: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

#[derive(Debug, PartialEq, Eq)]
pub enum Moved {
    Done,
    /// The branch is not where the caller saw it.
    Raced,
    /// Uncommitted work in its checkout would be overwritten.
    Blocked,
}

/// A move that was cut short, and is now undone.
pub struct Undone {
    branch: String,
    /// The ref that keeps files which were half written, or edited since.
    saved: Option<String>,
}

impl std::fmt::Display for Undone {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Yoke undid a half-made update of `{}`", self.branch)?;
        match &self.saved {
            Some(name) => write!(f, ", and kept what its files held at {name}"),
            None => Ok(()),
        }
    }
}

/// A move that has begun to change a checkout.
#[derive(Serialize, Deserialize)]
struct Note {
    branch: String,
    old: Option<String>,
    new: String,
}

impl Repo {
    /// The tip of a local branch; `None` only if there is no such branch. One that cannot be read
    /// must not pass for that: the state branch would then have no escalations.
    pub fn local_tip(&self, branch: &str) -> Result<Option<Oid>> {
        match self.git().refname_to_id(&format!("refs/heads/{branch}")) {
            Ok(tip) => Ok(Some(tip)),
            Err(error) if matches!(error.code(), ErrorCode::NotFound | ErrorCode::InvalidSpec) => {
                Ok(None)
            }
            Err(error) => bail!(
                "cannot read the branch `{branch}` ({}); mend it with git",
                error.message()
            ),
        }
    }

    /// Moves `branch` from `old` to `new`. With no `old`, the branch must not exist yet.
    pub fn move_branch(&self, branch: &str, old: Option<Oid>, new: Oid) -> Result<Moved> {
        let git = Git::lock(self)?;
        // Those files may hold the user's edits, so the user must hear of it.
        if let Some(undone @ Undone { saved: Some(_), .. }) = self.undo_noted_move(&git)? {
            bail!("{undone}; run the command again");
        }
        if self.local_tip(branch)? != old {
            return Ok(Moved::Raced);
        }
        let checkout = self.checkout_of(branch)?;
        if !Git::is_installed() {
            return self.move_without_git(branch, checkout, old, new);
        }
        let Some(checkout) = checkout else {
            return self.update_ref(&git, branch, old, new);
        };
        let note = Note {
            branch: branch.to_owned(),
            old: old.map(|id| id.to_string()),
            new: new.to_string(),
        };
        let trees = [note.old.as_deref().unwrap_or(EMPTY_TREE), &note.new];
        if is_blocked(&git, &checkout, trees)? {
            return Ok(Moved::Blocked);
        }
        input::write_atomic(&git.private(NOTE), serde_json::to_vec(&note)?)?;
        let moved = git
            .output(&checkout, &["read-tree", "-m", "-u", trees[0], trees[1]])
            .and_then(|_| self.update_ref(&git, branch, old, new));
        // After a success this only drops the note. If it fails, the note stays for the next run.
        match self.undo_noted_move(&git) {
            Ok(Some(undone)) => moved.context(undone.to_string()),
            Ok(None) | Err(_) => moved,
        }
    }

    /// Takes a checkout back to its branch if a move was cut short.
    pub fn undo_unfinished_move(&self) -> Result<Option<Undone>> {
        self.undo_noted_move(&Git::lock(self)?)
    }

    fn undo_noted_move(&self, git: &Git) -> Result<Option<Undone>> {
        let path = git.private(NOTE);
        let name = path.display().to_string();
        let Some(bytes) = input::read_file(&name, &path, input::MAX_FILE)? else {
            return Ok(None);
        };
        let note: Note = input::json(&name, &input::decode(&bytes))
            .context("delete the file, and see `git status`")?;
        let old = note.old.as_deref().map(Oid::from_str).transpose()?;
        let mut undone = None;
        // Once the branch has moved, or the user has switched away, the checkout is not Yoke's to change.
        if self.local_tip(&note.branch)? == old
            && let Some(checkout) = self.checkout_of(&note.branch)?
        {
            let deltas = self.deltas(old, Oid::from_str(&note.new)?)?;
            let saved = save_other_versions(git, &checkout, &deltas)?;
            let old = note.old.as_deref().unwrap_or(EMPTY_TREE);
            // The index is wholly old or wholly new. Once it is new, going back rewrites every file.
            git.output(&checkout, &["read-tree", "-m", "-i", old, &note.new])
                .and_then(|_| git.output(&checkout, &["read-tree", "--reset", "-u", &note.new, old]))
                .with_context(|| format!("cannot undo a half-made update of `{}`; if you have staged work there, commit or stash it", note.branch))?;
            undone = Some(Undone {
                branch: note.branch,
                saved,
            });
        }
        fs::remove_file(&path).with_context(|| format!("cannot remove {name}"))?;
        Ok(undone)
    }

    fn update_ref(&self, git: &Git, branch: &str, old: Option<Oid>, new: Oid) -> Result<Moved> {
        let folder = self.git().path().to_owned();
        let (name, expected) = (
            format!("refs/heads/{branch}"),
            old.unwrap_or(Oid::ZERO_SHA1),
        );
        let (new, expected) = (new.to_string(), expected.to_string());
        // Naming the folder gets past `safe.bareRepository`.
        let arguments = [
            "--git-dir=.",
            "update-ref",
            "-m",
            "yoke",
            &name,
            &new,
            &expected,
        ];
        match git.output(&folder, &arguments) {
            Ok(_) => Ok(Moved::Done),
            Err(error) if error.is::<crate::process::Interrupted>() => Err(error),
            Err(_) if self.local_tip(branch)? != old => Ok(Moved::Raced),
            Err(error) => Err(error),
        }
    }

    /// `demo` and `new` work with nothing installed. With no git, there are no filters to honour.
    fn move_without_git(
        &self,
        branch: &str,
        checkout: Option<PathBuf>,
        old: Option<Oid>,
        new: Oid,
    ) -> Result<Moved> {
        if let Some(checkout) = checkout {
            let checkout = Repository::open(checkout)?;
            let commit = checkout.find_object(new, None)?;
            match checkout.checkout_tree(&commit, Some(CheckoutBuilder::new().safe())) {
                Err(error) if error.code() == ErrorCode::Conflict => return Ok(Moved::Blocked),
                done => done?,
            }
        }
        let (name, expected) = (
            format!("refs/heads/{branch}"),
            old.unwrap_or(Oid::ZERO_SHA1),
        );
        self.git()
            .reference_matching(&name, new, old.is_some(), expected, "yoke")?;
        Ok(Moved::Done)
    }

    /// The root of the work tree that has `branch` checked out.
    fn checkout_of(&self, branch: &str) -> Result<Option<PathBuf>> {
        let common = self.git().commondir().to_owned();
        let mut trees = vec![Repository::open(&common)?];
        match fs::read_dir(common.join("worktrees")) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
            linked => {
                for entry in linked? {
                    // One that does not open was deleted without `git worktree prune`.
                    trees.extend(Repository::open(entry?.path()).ok());
                }
            }
        }
        let name = format!("refs/heads/{branch}");
        for tree in trees {
            if let Some(root) = tree.workdir()
                && root.exists()
                && let Ok(head) = tree.find_reference("HEAD")
                && head.symbolic_target_bytes() == Some(name.as_bytes())
            {
                return Ok(Some(root.to_owned()));
            }
        }
        Ok(None)
    }
}

/// Whether going from one tree to the other would overwrite uncommitted work.
fn is_blocked(git: &Git, checkout: &Path, [old, new]: [&str; 2]) -> Result<bool> {
    // A file that was only touched would count as edited. The dry run reports any real failure.
    git.run(checkout, &["update-index", "-q", "--refresh"])?;
    let dry_run = git.job(checkout, &["read-tree", "-n", "-m", "-u", old, new])?;
    let tried = dry_run.env("LC_ALL", "C").run()?;
    if !tried.succeeded()
        && regex!("would be|would lose|not uptodate|resolve your").is_match(&tried.stderr)
    {
        return Ok(true);
    }
    tried.output("git read-tree").map(|_| false)
}

/// Keeps the files of `deltas` under a ref, if one is neither version: it is half written, or the
/// user has edited it since. Gives the ref.
fn save_other_versions(git: &Git, checkout: &Path, deltas: &[Delta]) -> Result<Option<String>> {
    let (mut paths, mut known) = (Vec::new(), HashSet::new());
    for entry in deltas
        .iter()
        .flat_map(|delta| delta.old.iter().chain(&delta.new))
    {
        known.insert(entry.id.to_string());
        if checkout
            .join(&entry.path)
            .symlink_metadata()
            .is_ok_and(|file| !file.is_dir())
        {
            paths.push(entry.path.as_str());
        }
    }
    let index = git.private("move.index");
    let with_index = |arguments: &[&str]| -> Result<String> {
        let job = git.job(checkout, arguments)?.env("GIT_INDEX_FILE", &index);
        job.run()?.output(&format!("git {}", arguments[0]))
    };
    with_index(&["read-tree", "--empty"])?;
    for paths in paths.chunks(100) {
        with_index(&[&["update-index", "--add", "--"], paths].concat())?;
    }
    let staged = with_index(&["ls-files", "--stage"])?;
    if staged
        .lines()
        .all(|line| line.split(' ').nth(1).is_some_and(|id| known.contains(id)))
    {
        return Ok(None);
    }
    let tree = with_index(&["write-tree"])?;
    let commit = [
        "commit-tree",
        "-m",
        "Keep the files of an update that was cut short",
        &tree,
    ];
    let commit = git.output(checkout, &[Git::IDENTITY, commit].concat())?;
    let name = format!("refs/yoke/saved/{}", short(&commit));
    git.output(checkout, &["update-ref", &name, &commit])?;
    Ok(Some(name))
}
