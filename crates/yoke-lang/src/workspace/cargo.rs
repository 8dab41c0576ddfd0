//! Cargo.

use super::{BuildFolder, Ecosystem};

const MANIFEST: &str = "Cargo.toml";

pub(crate) static CARGO: Ecosystem = Ecosystem {
    // Cargo names a package's output by its path inside the workspace, and judges it by time. In a
    // shared folder, the user's next `cargo test` would run a build of the checkout's source.
    build_folder: Some(BuildFolder {
        name: "target",
        manifest: MANIFEST,
        variables: &["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"],
        reusable: &["debug/deps", "debug/build", "debug/.fingerprint"],
    }),
    ..Ecosystem::PLAIN
};
