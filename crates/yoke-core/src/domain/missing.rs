//! What a commit names and the clone lacks.

use serde::{Deserialize, Serialize};

/// Git leaves an empty folder or a pointer in its place, and so does the temporary checkout.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, thiserror::Error,
)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Missing {
    #[error(
        "the clone lacks commit {commit} of the submodule {path}; run `git submodule update --init --recursive` \
         and fetch in that folder, or in a workflow give actions/checkout `submodules: recursive` and `fetch-depth: 0`"
    )]
    Submodule { path: String, commit: String },
    #[error(
        "the clone lacks a version of {path}, which is in Git LFS; run `git lfs fetch --all`, \
         or in a workflow give actions/checkout `lfs: true` and fetch the merge base's files too"
    )]
    LargeFile { path: String },
}

impl Missing {
    /// From the repository's root.
    pub fn path(&self) -> &str {
        match self {
            Self::Submodule { path, .. } | Self::LargeFile { path } => path,
        }
    }

    /// Whether this is the file at `changed`, or lies in the submodule there.
    pub fn is_at(&self, changed: &str) -> bool {
        std::path::Path::new(self.path()).starts_with(changed)
    }
}
