//! What Yoke's tests share: scratch repositories, the binary in a clean environment, and stand-in servers.

pub mod agent;
pub mod cloverleaf;
pub mod descriptions;
pub mod github;
pub mod http;
pub mod manual;
pub mod model;
pub mod plans;
pub mod process;
mod run;
mod scratch;
pub mod shell;
pub mod terminal;

pub use run::{Ran, Yoke};
pub use scratch::{Scratch, git};

use std::path::{Path, PathBuf};

/// The binary under test, in the folder given, with an environment that holds no key of this machine.
#[macro_export]
macro_rules! yoke {
    ($folder:expr) => {
        $crate::Yoke::new($crate::binary(env!("CARGO_BIN_EXE_yoke")), $folder)
    };
}

/// The binary under test on a pseudo-terminal, with these arguments.
#[macro_export]
macro_rules! terminal {
    ($folder:expr, $args:expr) => {
        $crate::terminal::Terminal::start(env!("CARGO_BIN_EXE_yoke"), $folder, $args)
    };
}

/// The binary that was built, unless `YOKE_BINARY` names another, such as an earlier release.
pub fn binary(built: &str) -> PathBuf {
    std::env::var_os("YOKE_BINARY").map_or(built.into(), PathBuf::from)
}

/// The root of Yoke's own checkout.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .unwrap()
        .to_owned()
}

/// A path under `../shared/data`. A test that calls this must be `#[ignore]`d with that reason.
pub fn shared(path: &str) -> PathBuf {
    let path = root().join("../shared/data").join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

/// A program that `.ci/run` installs under `YOKE_TOOLS`. A test that calls this must be `#[ignore]`d.
pub fn tool(path: &str) -> PathBuf {
    let path =
        Path::new(&std::env::var_os("YOKE_TOOLS").expect("YOKE_TOOLS is unset; see .ci/run"))
            .join(path);
    assert!(path.exists(), "{} is missing; see .ci/run", path.display());
    path
}

/// Random letters and digits.
pub fn random(length: usize) -> String {
    std::iter::repeat_with(fastrand::alphanumeric)
        .take(length)
        .collect()
}

/// A fresh credential in a vendor's live format, which the scan must call a blocker.
pub fn live_key() -> String {
    format!("{}_{}_{}", "sk", "live", random(99))
}
