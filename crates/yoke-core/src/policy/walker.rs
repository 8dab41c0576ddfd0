//! Cloverleaf's `walker.json`: how many items a walk runs at a time.

use crate::change::Snapshot;
use crate::input::{self, InputError};
use anyhow::Result;
use etcetera::base_strategy::{BaseStrategy, Xdg};
use serde::Deserialize;

pub const DEFAULT_PARALLEL: usize = 3;
const IN_REPOSITORY: &str = ".cloverleaf/config/walker.json";

#[derive(Deserialize)]
struct Walker {
    max_concurrent: Option<usize>,
}

/// From the repository's file, else from the user's, which is where Cloverleaf keeps it.
pub fn max_concurrent(repository: &Snapshot) -> Result<usize> {
    // Cloverleaf uses this folder on every system.
    let user = Xdg::new().ok().map(|folders| {
        let file = folders.config_dir().join("cloverleaf/walker.json");
        file.display().to_string()
    });
    // Joined to any folder, an absolute path stays as it is, and errors then name it whole.
    for path in [IN_REPOSITORY].into_iter().chain(user.as_deref()) {
        let Some(text) = repository.text(path)? else {
            continue;
        };
        match input::json::<Walker>(path, &text)?.max_concurrent {
            Some(0) => {
                let line = input::json_line(&text, "max_concurrent");
                return Err(
                    InputError::new(path, line, "`max_concurrent` is 0; use 1 or more").into(),
                );
            }
            Some(count) => return Ok(count),
            None => {}
        }
    }
    Ok(DEFAULT_PARALLEL)
}
