//! A git repository's objects and refs.

use super::partial::Partial;
use super::uncommitted::Uncommitted;
use super::{Delta, Snapshot, tree};
use crate::input::{self, InputError};
use anyhow::{Context, Result, anyhow, bail};
use git2::{ErrorCode, Oid, Repository};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, Once, OnceLock, PoisonError};

/// Cheap to clone, and shared between threads.
#[derive(Clone)]
pub struct Repo(Arc<Shared>);

struct Shared {
    git: Mutex<Repository>,
    partial: Partial,
    uncommitted: OnceLock<Uncommitted>,
}

#[derive(Clone, Debug)]
pub struct Commit {
    pub id: Oid,
    pub parents: Vec<Oid>,
    pub message: String,
}

impl Repo {
    /// The repository that holds `folder`.
    pub fn discover(folder: &Path) -> Result<Self> {
        configure_libgit2();
        match Repository::discover(folder) {
            Ok(repository) => {
                let repo = Self::from(repository);
                if let Some(promisor) = super::promisor::Promisor::of(&repo) {
                    repo.fetch_on_demand(promisor);
                }
                Ok(repo)
            }
            Err(error) if error.code() == ErrorCode::NotFound => {
                bail!(
                    "{} is not in a git repository; run Yoke inside one",
                    folder.display()
                )
            }
            Err(error) => bail!(
                "cannot open the git repository at {}: {}",
                folder.display(),
                why_unreadable(error.message())
            ),
        }
    }

    /// The repository that holds the current folder.
    pub fn here() -> Result<Self> {
        Self::discover(&std::env::current_dir().context("the current folder is gone")?)
    }

    pub fn init_bare(folder: &Path) -> Result<Self> {
        configure_libgit2();
        Ok(Repository::init_bare(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?
            .into())
    }

    /// Direct access. The lock is not re-entrant: drop the guard before calling any other method of
    /// this repository or of its snapshots. In a partial clone it sees only what has been fetched.
    pub fn git(&self) -> MutexGuard<'_, Repository> {
        self.0.git.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn partial(&self) -> &Partial {
        &self.0.partial
    }

    pub(super) fn uncommitted(&self) -> &OnceLock<Uncommitted> {
        &self.0.uncommitted
    }

    /// The root of the work tree.
    pub fn root(&self) -> Result<PathBuf> {
        let root = self.git().workdir().map(|root| root.components().collect());
        root.context("this repository is bare; run the command in a checkout")
    }

    /// The commit that a branch, tag or other revision names.
    pub fn resolve(&self, revision: &str) -> Result<Oid> {
        let commit = self
            .git()
            .revparse_single(revision)
            .and_then(|object| object.peel_to_commit())
            .map(|commit| commit.id());
        commit.map_err(|_| match revision {
            "HEAD" => anyhow!("this branch has no commit yet; commit something first"),
            _ => anyhow!(
                "`{revision}` names no commit in this repository; {}",
                self.remedy_for_missing_history("check its spelling, or fetch it")
            ),
        })
    }

    /// The branch that `revision` names, without its remote.
    pub fn branch_name(&self, revision: &str) -> Option<String> {
        let git = self.git();
        let reference = git.revparse_ext(revision).ok()?.1?.resolve().ok()?;
        let name = reference.name().ok()?;
        if let Some(local) = name.strip_prefix("refs/heads/") {
            return Some(local.to_owned());
        }
        let (_remote, branch) = name.strip_prefix("refs/remotes/")?.split_once('/')?;
        Some(branch.to_owned())
    }

    /// The commit at a full name such as `refs/heads/main`. A damaged ref is an error, since taking
    /// it for a missing one would hide what the branch holds.
    fn reference(&self, name: &str) -> Result<Option<Oid>> {
        if name.contains('\0') {
            return Ok(None);
        }
        let git = self.git();
        let commit = match git.find_reference(name) {
            Err(error) if matches!(error.code(), ErrorCode::NotFound | ErrorCode::InvalidSpec) => {
                return Ok(None);
            }
            found => found.and_then(|reference| reference.peel_to_commit()),
        };
        match commit {
            Ok(commit) => Ok(Some(commit.id())),
            Err(error) => bail!(
                "cannot read `{name}`: {}; run `git fsck`, or clone the repository again",
                error.message()
            ),
        }
    }

    /// The default branch's name: the one that `origin` names, else the first usual one that exists.
    pub fn default_branch(&self) -> Option<String> {
        if let Some(named) = self.branch_name("refs/remotes/origin/HEAD") {
            return Some(named);
        }
        for usual in ["main", "master", "trunk", "develop"] {
            // A damaged branch exists too. Whoever reads its tip gets the error, and not another
            // branch's policy.
            if !matches!(self.branch_tip(usual), Ok(None)) {
                return Some(usual.to_owned());
            }
        }
        None
    }

    /// The tip of `branch`: the local one, unless `origin`'s is ahead of it.
    pub fn branch_tip(&self, branch: &str) -> Result<Option<Oid>> {
        let local = self.reference(&format!("refs/heads/{branch}"))?;
        let remote = self.reference(&format!("refs/remotes/origin/{branch}"))?;
        Ok(match (local, remote) {
            (Some(local), Some(remote)) if self.try_contains(remote, local)? => Some(remote),
            _ => local.or(remote),
        })
    }

    /// The commit to compare with: `given`, else the default branch's tip.
    pub fn base(&self, given: Option<&str>) -> Result<Oid> {
        if let Some(revision) = given {
            return self.resolve(revision);
        }
        let tip = match self.default_branch() {
            Some(branch) => self.branch_tip(&branch)?,
            None => None,
        };
        tip.with_context(|| {
            let remedy = self.remedy_for_missing_history("name the base with --base");
            format!("there is no main branch to compare with; {remedy}")
        })
    }

    /// `usual`, unless the clone is shallow: then any other remedy would only lead to the next error.
    pub fn remedy_for_missing_history<'a>(&self, usual: &'a str) -> &'a str {
        if self.git().is_shallow() {
            "the clone is shallow: check out with `fetch-depth: 0`, or run `git remote set-branches origin '*'` and `git fetch --unshallow`"
        } else {
            usual
        }
    }

    /// Whether `commit` is known to be `tip` or one of its ancestors. Only for a caller to whom "no"
    /// is the safe answer; any other needs [`Self::try_contains`].
    pub fn contains(&self, tip: Oid, commit: Oid) -> bool {
        self.try_contains(tip, commit).unwrap_or(false)
    }

    /// Whether `commit` is `tip` or one of its ancestors, in the history that has been fetched.
    pub fn try_contains(&self, tip: Oid, commit: Oid) -> Result<bool> {
        if tip == commit {
            return Ok(true);
        }
        let git = self.git();
        let objects = git.odb()?;
        if objects.exists(tip) && !objects.exists(commit) {
            return Ok(false);
        }
        git.graph_descendant_of(tip, commit).with_context(|| {
            format!("cannot read the history of {tip}; fetch it, or run `git fsck`")
        })
    }

    pub fn merge_base(&self, one: Oid, other: Oid) -> Result<Option<Oid>> {
        match self.git().merge_base(one, other) {
            Ok(base) => Ok(Some(base)),
            Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
            Err(error) => Err(error).context("cannot find the merge base"),
        }
    }

    pub fn commit(&self, id: Oid) -> Result<Commit> {
        let git = self.git();
        let commit = git
            .find_commit(id)
            .with_context(|| format!("commit {id} is missing; fetch it"))?;
        let message = input::decode(commit.message_bytes()).into_owned();
        Ok(Commit {
            id,
            parents: commit.parent_ids().collect(),
            message,
        })
    }

    /// The commits of `head` that `base` lacks, oldest first. More than `limit` is an error.
    pub fn commits(&self, base: Oid, head: Oid, limit: usize) -> Result<Vec<Commit>> {
        let ids: Vec<Oid> = {
            let git = self.git();
            let mut walk = git.revwalk()?;
            walk.set_sorting(git2::Sort::TOPOLOGICAL)?;
            walk.push(head)?;
            walk.hide(base)?;
            walk.take(limit.saturating_add(1))
                .collect::<Result<_, _>>()
                .context("cannot list the commits")?
        };
        if ids.len() > limit {
            bail!("the change has more than {limit} commits; squash it, or split it");
        }
        ids.into_iter().rev().map(|id| self.commit(id)).collect()
    }

    pub fn snapshot(&self, commit: Oid) -> Result<Snapshot> {
        Ok(Snapshot::of_tree(self.clone(), self.tree_of(commit)?))
    }

    /// The entries that differ between two commits, by path, with no rename detection. `None`
    /// stands for the empty tree.
    pub fn deltas(&self, old: Option<Oid>, new: Oid) -> Result<Vec<Delta>> {
        let (old, new) = (
            old.map(|commit| self.tree_of(commit)).transpose()?,
            self.tree_of(new)?,
        );
        tree::compare(&self.git(), old, Some(new))
    }

    /// A blob of at most `limit` bytes; `name` is for errors.
    pub fn blob(&self, name: &str, id: Oid, limit: usize) -> Result<Vec<u8>> {
        if self.blob_size(name, id)? > limit {
            return Err(InputError::too_large(name, limit).into());
        }
        Ok(self
            .git()
            .find_blob(id)
            .with_context(|| missing(name))?
            .content()
            .to_vec())
    }

    pub fn blob_size(&self, name: &str, id: Oid) -> Result<usize> {
        self.prefetch_blobs([id])?;
        Ok(self
            .git()
            .odb()?
            .read_header(id)
            .with_context(|| missing(name))?
            .0)
    }

    pub(super) fn tree_of(&self, commit: Oid) -> Result<Oid> {
        self.prefetch_trees([commit])?;
        Ok(self
            .git()
            .find_commit(commit)
            .with_context(|| format!("commit {commit} is missing; fetch it"))?
            .tree_id())
    }
}

impl From<Repository> for Repo {
    fn from(repository: Repository) -> Self {
        Self(Arc::new(Shared {
            git: Mutex::new(repository),
            partial: Partial::default(),
            uncommitted: OnceLock::new(),
        }))
    }
}

/// Names the formats that libgit2 does not read, which its own words do not.
fn why_unreadable(message: &str) -> &str {
    if message.contains("refstorage") {
        "its refs are in the reftable format, which only `yoke secrets --staged` reads; convert them with `git refs migrate --ref-format=files`"
    } else if message.contains("sha256") || message.contains("objectformat") {
        "its objects are in the SHA-256 format, which only `yoke secrets --staged` reads; copy it to a SHA-1 repository with `git fast-export --all` and `git fast-import`"
    } else {
        message
    }
}

fn missing(name: &str) -> String {
    format!(
        "the content of {name} is not in this clone; if it is a partial clone, clone again without a filter"
    )
}

/// In a container the checkout belongs to another user. Trusting it is safe here, because libgit2
/// runs none of the hooks, filters or helpers that the ownership check guards against.
#[allow(unsafe_code)]
fn configure_libgit2() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // SAFETY: this sets a libgit2 global, once, before any repository is opened.
        drop(unsafe { git2::opts::set_verify_owner_validation(false) });
        // It caches no tree over 4 KiB by default, and would inflate `tasks/` again for each task.
        // SAFETY: as above.
        drop(unsafe { git2::opts::set_cache_object_limit(git2::ObjectType::Tree, 64 << 20) });
        // By default it maps up to 8 GiB of packs, which a cap on memory counts.
        // SAFETY: as above.
        drop(unsafe { git2::opts::set_mwindow_size(32 << 20) });
        // SAFETY: as above.
        drop(unsafe { git2::opts::set_mwindow_mapped_limit(192 << 20) });
    });
}
