//! The repository that agents work in: its default branch, its local forge, and Yoke's unversioned files.

use anyhow::{Context, Result, bail};
use std::fs::File;
use std::path::{Path, PathBuf};
use yoke_checks::{CheckInput, Range};
use yoke_core::change::{Moved, Oid, Repo, Snapshot};
use yoke_core::domain::text::{clip, nearest};
use yoke_core::input;
use yoke_core::policy::Policy;
use yoke_core::process::Git;
use yoke_forge::Forge;
use yoke_forge::local::LocalForge;
use yoke_plans::source::issues;
use yoke_plans::work::{Work, WorkItem};

pub const WORK_TREES: &str = ".yoke/worktrees";
pub const REPORTS: &str = ".yoke/proof";
pub const LOCK: &str = ".yoke/loop.lock";
pub const PAUSE: &str = ".yoke/loop.pause";
pub const STATUS: &str = ".yoke/loop-status.json";
/// An agent that leaves this file has stopped, and says why in it.
pub const AMBIGUITY: &str = ".yoke/ambiguity.md";
pub const LEDGER: &str = ".ai/local/ledgers/metrics.jsonl";
/// What a kill leaves of an atomic write of the lock or the status.
const HALF_WRITTEN: &str = ".yoke/.yoke-*";
const UNVERSIONED: [&str; 8] = [
    WORK_TREES,
    REPORTS,
    LOCK,
    PAUSE,
    STATUS,
    AMBIGUITY,
    LEDGER,
    HALF_WRITTEN,
];

pub struct Project {
    pub repo: Repo,
    /// Of the main work tree.
    pub root: PathBuf,
    /// The default branch, which takes the merges.
    pub base: String,
    pub forge: LocalForge,
}

impl Project {
    /// The repository around `folder`. From an item's work tree, that is still the main one.
    pub fn open(folder: &Path) -> Result<Self> {
        let mut repo = Repo::discover(folder)?;
        if repo
            .root()?
            .parent()
            .is_some_and(|parent| parent.ends_with(WORK_TREES))
        {
            let common = repo.git().commondir().to_owned();
            repo = Repo::discover(&common)?;
        }
        let forge = LocalForge::open(repo.clone())?;
        Ok(Self {
            root: repo.root()?,
            base: forge.default_branch()?,
            repo,
            forge,
        })
    }

    /// Keeps Yoke's own files out of `git status`, and starts the state branch from `origin`'s.
    pub fn prepare(&self) -> Result<()> {
        let path = self.repo.git().commondir().join("info/exclude");
        let mut bytes =
            input::read_file("info/exclude", &path, input::MAX_FILE)?.unwrap_or_default();
        let known = input::decode(&bytes).into_owned();
        let lines = UNVERSIONED.map(|path| format!("/{path}"));
        let missing: Vec<_> = lines
            .into_iter()
            .filter(|line| known.lines().all(|old| old != line))
            .collect();
        if !missing.is_empty() {
            bytes.extend(format!("\n{}\n", missing.join("\n")).bytes());
            input::write_atomic(&path, bytes)?;
        }
        let policy = Policy::load(
            &self.repo.snapshot(self.tip()?)?,
            &yoke_lang::KnownLanguages,
        )?;
        let state = policy.settings.state_branch_in(&self.repo)?;
        if state != self.base
            && let Some(tip) = self.repo.branch_tip(state)?
            && self.branch(state) != Some(tip)
        {
            let moved = self.repo.move_branch(state, self.branch(state), tip)?;
            if moved == Moved::Blocked {
                bail!(
                    "uncommitted changes on `{state}` keep it from following origin; commit or stash them"
                );
            }
        }
        Ok(())
    }

    /// The paths that `git status` lists in the user's work tree.
    pub fn uncommitted_paths(&self) -> Result<Vec<String>> {
        let status = [
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=all",
        ];
        let listed = Git::lock(&self.repo)?.run(&self.root, &status)?;
        let entries = listed.stdout.split_terminator('\0');
        // Each path follows two letters and a space.
        let paths = entries
            .map(|entry| entry.chars().skip(3).collect())
            .collect();
        listed.output("git status")?;
        Ok(paths)
    }

    /// The files on disk, which hold the user's own settings for agents.
    pub fn files(&self) -> Snapshot {
        Snapshot::of_folder(&self.root)
    }

    /// The tip of a local branch.
    pub fn branch(&self, name: &str) -> Option<Oid> {
        self.repo.resolve(&format!("refs/heads/{name}")).ok()
    }

    pub fn tip(&self) -> Result<Oid> {
        self.branch(&self.base).with_context(|| {
            format!(
                "there is no local branch `{0}`; run `git switch {0}`",
                self.base
            )
        })
    }

    /// The policy, trail and work as the default branch has them now.
    pub fn present(&self) -> Result<CheckInput> {
        let tip = Some(self.tip()?.to_string());
        CheckInput::local(
            &self.repo,
            &Range {
                base: tip.clone(),
                head: tip,
                ..Range::default()
            },
        )
    }

    /// The item of `present` that a person means by `id`.
    pub fn item(&self, present: &CheckInput, id: &str) -> Result<WorkItem> {
        if let Some(number) = issues::number_in(id)
            && let Some(issue) = self.forge.kept_issue(number)?
        {
            return Ok(issues::item(&issue, &present.policy));
        }
        if let Some(item) = present.work.find(id) {
            return Ok(item.clone());
        }
        let remedy = self.remedy_for_unknown_item(present, id);
        bail!(
            "`{}` is no work item on `{}`; {remedy}",
            clip(id, 80),
            self.base
        )
    }

    fn remedy_for_unknown_item(&self, present: &CheckInput, id: &str) -> String {
        if let Ok(on_disk) = Work::load(&self.files(), &present.policy)
            && on_disk.find(id).is_some()
        {
            return "it is only in your work tree, so commit its plan there first".into();
        }
        if let Some(flaw) = present.work.flaws.iter().find(|flaw| flaw.hides) {
            return format!("a plan cannot be read: {}", flaw.error);
        }
        match nearest(id, present.work.items.iter().map(|item| item.id.as_str())) {
            Some(near) => format!("did you mean {near}?"),
            None => "`yoke plan graph` lists the work".into(),
        }
    }

    /// A place in the git folder, which no work tree sees.
    pub fn private(&self, name: &str) -> PathBuf {
        self.repo.git().commondir().join("yoke").join(name)
    }

    /// A file to lock. The system frees such a lock when its process dies, so it is never stale.
    pub fn lock_file(&self, name: &str) -> Result<File> {
        let path = self.private(name);
        std::fs::create_dir_all(path.parent().unwrap_or(&path))
            .and_then(|()| File::create(&path))
            .with_context(|| format!("cannot make {}", path.display()))
    }
}

/// Removes a file that may be gone already, and says whether it was there.
pub fn remove(path: &Path) -> Result<bool> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(false),
        removed => removed
            .map(|()| true)
            .with_context(|| format!("cannot remove {}", path.display())),
    }
}
