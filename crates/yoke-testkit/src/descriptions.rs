//! Holds the tests' stories against what GitHub and Cloverleaf have published.
//!
//! Those descriptions are others' work and not in this repository, so a plain `cargo test` cannot
//! have them. `.ci/run` names their folder in `YOKE_DESCRIPTIONS`. Each request to the GitHub stand-in
//! and each reply must then fit the OpenAPI description, and each file of the trail its schema.

use std::path::PathBuf;

fn folder() -> Option<PathBuf> {
    std::env::var_os("YOKE_DESCRIPTIONS").map(PathBuf::from)
}

pub fn are_given() -> bool {
    folder().is_some()
}

pub(crate) fn openapi() -> Option<PathBuf> {
    Some(folder()?.join("github/openapi-subset.json"))
}

/// Tests that need these in any case find them in `../shared`.
pub(crate) fn cloverleaf_schemas() -> PathBuf {
    match folder() {
        Some(folder) => folder.join("cloverleaf/schemas"),
        None => crate::shared("cloverleaf/schemas"),
    }
}
