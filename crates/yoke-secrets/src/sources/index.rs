//! Reads git's index through the `git` program, which knows every format of index, refs and objects.
//! In a container there may be no git, or one that distrusts the checkout; libgit2 then reads the usual formats.

use crate::MAX_FILE;
use anyhow::{Context, Result, bail};
use git2::{DiffFile, FileMode};
use std::cell::RefCell;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use yoke_core::change::{Oid, Repo};
use yoke_core::domain::text::{one_line, tail};
use yoke_core::input;

const SUBMODULE: &str = "160000";

pub(super) struct StagedFile {
    pub path: String,
    pub blob: String,
    /// Its path and blob in each parent that has it.
    pub earlier: Vec<(String, String)>,
}

pub(super) trait Index {
    /// Those of the next commit: `HEAD`, if there is one, and what is being merged.
    fn parents(&self) -> Result<Vec<String>>;
    /// The files that `commit` lacks or has otherwise, with renames followed.
    fn changed_since(&self, commit: Option<&str>) -> Result<Vec<StagedFile>>;
    /// `None` if it is too large to scan.
    fn read(&self, blob: &str) -> Result<Option<Vec<u8>>>;
}

pub(super) fn open(root: &Path, repo: Option<&Repo>) -> Result<Box<dyn Index>> {
    match (Program::start(root), repo) {
        (Ok(program), _) => Ok(Box::new(program)),
        (Err(_), Some(repo)) => Ok(Box::new(repo.clone())),
        (Err(error), None) => Err(error),
    }
}

/// The path of each file in the index, as git wrote it.
pub(super) fn tracked_by_git(root: &Path) -> Result<Vec<Vec<u8>>> {
    let listed = output(root, &["ls-files", "-z"])?;
    let paths = listed
        .split(|byte| *byte == 0)
        .filter(|path| !path.is_empty());
    Ok(paths.map(<[u8]>::to_vec).collect())
}

/// `git commit --all` gives its hooks a temporary index.
fn hooks_index() -> Option<PathBuf> {
    let path = std::path::absolute(input::variable_value("GIT_INDEX_FILE")?).ok()?;
    path.is_file().then_some(path)
}

/// Not a `Job`, whose output is text with its start cut off: a scan needs every byte.
fn git(root: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    command
        .current_dir(root)
        .arg("--no-optional-locks")
        .args(arguments);
    for place in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"] {
        command.env_remove(place);
    }
    command.envs(hooks_index().map(|path| ("GIT_INDEX_FILE", path)));
    command
}

fn output(root: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let ended = git(root, arguments)
        .output()
        .context("cannot start `git`")?;
    if !ended.status.success() {
        let said = input::decode(&ended.stderr);
        bail!(
            "`git {}` failed: {}",
            arguments[0],
            one_line(tail(&said, 500))
        );
    }
    Ok(ended.stdout)
}

fn line(root: &Path, arguments: &[&str]) -> Result<String> {
    Ok(String::from_utf8_lossy(&output(root, arguments)?)
        .trim()
        .to_owned())
}

struct Program {
    root: PathBuf,
    git_folder: PathBuf,
    /// One `git cat-file` for all the blobs. It ends when its input closes.
    objects: RefCell<Child>,
}

impl Program {
    fn start(root: &Path) -> Result<Self> {
        let git_folder = root.join(line(root, &["rev-parse", "--git-dir"])?);
        let mut objects = git(root, &["cat-file", "--batch"]);
        objects
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        Ok(Self {
            root: root.to_owned(),
            git_folder,
            objects: RefCell::new(objects.spawn().context("cannot start `git`")?),
        })
    }
}

impl Index for Program {
    fn parents(&self) -> Result<Vec<String>> {
        // With no `HEAD` to compare with, more is scanned, and not less.
        let Ok(head) = line(&self.root, &["rev-parse", "--verify", "HEAD^{commit}"]) else {
            return Ok(Vec::new());
        };
        with_merged(head, &self.git_folder)
    }

    fn changed_since(&self, commit: Option<&str>) -> Result<Vec<StagedFile>> {
        let commit = match commit {
            Some(commit) => commit.to_owned(),
            None => line(&self.root, &["hash-object", "-t", "tree", "--stdin"])?,
        };
        let flags = [
            "diff-index",
            "--cached",
            "--raw",
            "-z",
            "--no-abbrev",
            "-M",
            "--diff-filter=AMRT",
        ];
        let listed = output(&self.root, &[&flags[..], &[&commit, "--"]].concat())?;
        let listed = String::from_utf8_lossy(&listed);
        let (mut fields, mut files) = (listed.split_terminator('\0'), Vec::new());
        while let Some(header) = fields.next() {
            let words: Vec<_> = header.trim_start_matches(':').split(' ').collect();
            let ([old_mode, mode, old_blob, blob, status], Some(old_path)) =
                (&words[..], fields.next())
            else {
                bail!("`git diff-index` printed a line that Yoke cannot read");
            };
            let path = match status.starts_with('R') {
                true => fields.next().context("`git diff-index` left out a path")?,
                false => old_path,
            };
            let mut earlier = Vec::new();
            if *status != "A" && *old_mode != SUBMODULE {
                earlier.push((old_path.to_owned(), (*old_blob).to_owned()));
            }
            if *mode != SUBMODULE {
                let (path, blob) = (path.to_owned(), (*blob).to_owned());
                files.push(StagedFile {
                    path,
                    blob,
                    earlier,
                });
            }
        }
        Ok(files)
    }

    fn read(&self, blob: &str) -> Result<Option<Vec<u8>>> {
        let objects = &mut *self.objects.borrow_mut();
        let (Some(requests), Some(answers)) = (&mut objects.stdin, &mut objects.stdout) else {
            bail!("`git cat-file` has ended");
        };
        requests.write_all(format!("{blob}\n").as_bytes())?;
        // Each answer is read to its end, so the buffer never holds a part of the next.
        let (mut answer, mut header) = (BufReader::new(answers), String::new());
        answer.read_line(&mut header)?;
        let size = header
            .split_whitespace()
            .nth(2)
            .and_then(|size| size.parse::<usize>().ok());
        let size = size
            .with_context(|| format!("git lacks the object {blob}; fetch it, or run `git fsck`"))?;
        if size > MAX_FILE {
            std::io::copy(&mut answer.take(size as u64 + 1), &mut std::io::sink())?;
            return Ok(None);
        }
        // A line end follows the content.
        let mut bytes = vec![0; size + 1];
        answer.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(Some(bytes))
    }
}

impl Index for Repo {
    fn parents(&self) -> Result<Vec<String>> {
        let Ok(head) = self.resolve("HEAD") else {
            return Ok(Vec::new());
        };
        with_merged(head.to_string(), self.git().path())
    }

    fn changed_since(&self, commit: Option<&str>) -> Result<Vec<StagedFile>> {
        let git = self.git();
        let tree = match commit {
            Some(commit) => Some(git.find_commit(Oid::from_str(commit)?)?.tree()?),
            None => None,
        };
        let index = match hooks_index() {
            Some(path) => git2::Index::open(&path),
            None => git.index(),
        };
        let index = index.context("a sparse or split index needs the `git` program; install it")?;
        let mut diff = git.diff_tree_to_index(tree.as_ref(), Some(&index), None)?;
        diff.find_similar(Some(git2::DiffFindOptions::new().renames(true)))?;
        let mut files = Vec::new();
        for delta in diff.deltas() {
            if let Some((path, blob)) = path_and_blob(&delta.new_file()) {
                let earlier = Vec::from_iter(path_and_blob(&delta.old_file()));
                files.push(StagedFile {
                    path,
                    blob,
                    earlier,
                });
            }
        }
        Ok(files)
    }

    fn read(&self, blob: &str) -> Result<Option<Vec<u8>>> {
        let id = Oid::from_str(blob)?;
        if self.blob_size(blob, id)? > MAX_FILE {
            return Ok(None);
        }
        self.blob(blob, id, MAX_FILE).map(Some)
    }
}

/// `None` where there is no file, or a submodule.
fn path_and_blob(file: &DiffFile) -> Option<(String, String)> {
    if file.id().is_zero() || file.mode() == FileMode::Commit {
        return None;
    }
    let path = String::from_utf8_lossy(file.path_bytes().unwrap_or_default());
    Some((path.into_owned(), file.id().to_string()))
}

/// `head`, and the commits of `MERGE_HEAD`, which is a plain file in every format.
fn with_merged(head: String, git_folder: &Path) -> Result<Vec<String>> {
    let merged = input::read_file(
        "MERGE_HEAD",
        &git_folder.join("MERGE_HEAD"),
        input::MAX_FILE,
    )?;
    let mut parents = vec![head];
    parents.extend(
        input::decode(&merged.unwrap_or_default())
            .lines()
            .map(str::to_owned),
    );
    Ok(parents)
}
