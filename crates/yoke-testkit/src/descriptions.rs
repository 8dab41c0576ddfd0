//! Plays a test program's stories again, held against what GitHub and Cloverleaf have published.
//!
//! Those descriptions are others' work and not in this repository, so a plain `cargo test` cannot
//! have them. One ignored test in each program starts that program again with them.

use std::path::PathBuf;
use std::process::Command;

const VARIABLE: &str = "YOKE_OPENAPI";

/// GitHub's OpenAPI description, in a program that [`play_again`] has started.
pub fn openapi() -> Option<PathBuf> {
    std::env::var_os(VARIABLE).map(PathBuf::from)
}

/// Runs this test program with `arguments`. There, each request to the GitHub stand-in and each
/// reply must fit the OpenAPI description, and each file of the trail must fit its schema.
#[track_caller]
pub fn play_again(arguments: &[&str]) {
    let output = Command::new(std::env::current_exe().unwrap())
        .args(arguments)
        .env(VARIABLE, crate::shared("github/openapi-subset.json"))
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success(),
        "{said}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    assert!(
        !said.contains("ok. 0 passed"),
        "no test matches {arguments:?}"
    );
}
