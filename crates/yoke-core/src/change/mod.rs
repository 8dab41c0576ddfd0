//! A pull request as git objects: never the work tree, and never a forge's capped file list.

mod branch;
mod commit;
mod diff;
mod partial;
mod placement;
mod promisor;
mod repo;
mod snapshot;
mod tree;
mod uncommitted;

pub use branch::{Moved, Undone};
pub use commit::{commit_files, file_mode};
pub use diff::{Content, FileChange, Hunk, Line, LineKind, MAX_DIFF_FILE};
pub use git2::Oid;
pub use partial::ObjectSource;
pub use placement::Placement;
pub use repo::{Commit, Repo};
pub use snapshot::Snapshot;
pub use tree::{Delta, Entry, EntryKind};

use crate::domain::{Declarations, Fingerprint, Proposal, digest, short};
use anyhow::{Result, bail};

/// A change with more commits is refused, not cut.
pub const MAX_COMMITS: usize = 10_000;

/// Everything from the merge base to the head.
#[derive(Clone)]
pub struct Change {
    pub repo: Repo,
    pub merge_base: Oid,
    pub head: Oid,
    /// The files at the merge base. Policy and work items come from the base's tip instead.
    pub before: Snapshot,
    /// The files at the head.
    pub after: Snapshot,
    /// Sorted by path. Empty only if the two trees are equal.
    pub files: Vec<FileChange>,
    /// The commits that the base lacks, through every parent, oldest first.
    pub commits: Vec<Commit>,
    /// Whether it takes the default branch elsewhere. The work that its commits name is then done.
    pub is_promotion: bool,
}

impl Change {
    /// What merging `head` would bring to a branch whose tip is `base`.
    pub fn between(repo: &Repo, base: Oid, head: Oid) -> Result<Self> {
        let Some(merge_base) = repo.merge_base(base, head)? else {
            let remedy =
                repo.remedy_for_missing_history("branch from the base and apply the change there");
            bail!(
                "{} and {} share no history; {remedy}",
                short(&base.to_string()),
                short(&head.to_string())
            );
        };
        let commits = repo.commits(base, head, MAX_COMMITS)?;
        repo.prefetch_written(&commits)?;
        Ok(Self {
            commits,
            ..Self::across(repo, merge_base, head)?
        })
    }

    /// What differs between the files of two commits, however they are related. It lists no commits.
    pub fn across(repo: &Repo, old: Oid, new: Oid) -> Result<Self> {
        let (before, after, files) = (
            repo.snapshot(old)?,
            repo.snapshot(new)?,
            diff::files(repo, old, new)?,
        );
        Ok(Self {
            repo: repo.clone(),
            merge_base: old,
            head: new,
            before,
            after,
            files,
            commits: Vec::new(),
            is_promotion: false,
        })
    }

    /// Every changed path; a rename gives both of its names.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().flat_map(FileChange::paths)
    }

    /// The change to `path`, under either of its names.
    pub fn file(&self, path: &str) -> Option<&FileChange> {
        match self.files.binary_search_by(|file| file.path().cmp(path)) {
            Ok(index) => self.files.get(index),
            Err(_) => self
                .files
                .iter()
                .find(|file| file.old.as_ref().is_some_and(|old| old.path == path)),
        }
    }

    pub fn declarations(&self, proposal: &Proposal) -> Declarations {
        let messages = self.commits.iter().map(|commit| commit.message.as_str());
        let mut all = Declarations::read(std::iter::once(proposal.body.as_str()).chain(messages));
        if self.is_promotion {
            all.tasks = Declarations::read(std::iter::once(proposal.body.as_str())).tasks;
        }
        all
    }

    /// What the change does; [`Self::placement`] says where. A rebase that changes neither the lines nor
    /// their context leaves it equal.
    pub fn fingerprint(&self, item: Option<&str>, declarations: &Declarations) -> Fingerprint {
        let tests = declarations
            .changes_tests
            .iter()
            .flat_map(|line| [&line.pattern, &line.reason]);
        let files = digest(self.files.iter().map(|file| &file.digest));
        digest([
            files.as_str(),
            item.unwrap_or(""),
            &digest(&declarations.kinds),
            &digest(tests),
        ])
        .into()
    }
}
