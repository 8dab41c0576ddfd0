//! What a commit names and the clone lacks.

use std::path::PathBuf;
use yoke_core::change::Oid;

/// Git leaves an empty folder or a pointer in its place, and so does the checkout.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub(super) enum Missing {
    #[error(
        "this clone lacks commit {commit} of the submodule {}; run `git submodule update --init --recursive` \
         and fetch in that folder, or in a workflow give actions/checkout `submodules: recursive` and `fetch-depth: 0`",
        path.display()
    )]
    Submodule { path: PathBuf, commit: Oid },
    #[error(
        "this clone lacks a version of {}, which is in Git LFS; run `git lfs fetch --all`, \
         or in a workflow give actions/checkout `lfs: true` and fetch the merge base's files too",
        path.display()
    )]
    LargeFile { path: PathBuf },
}

impl Missing {
    /// From the repository's root.
    pub(super) fn path(&self) -> &std::path::Path {
        match self {
            Self::Submodule { path, .. } | Self::LargeFile { path } => path,
        }
    }
}
